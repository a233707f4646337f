"""all-MiniLM-L6-v2 on onnxruntime: texts in, unit vectors out."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from segue.errors import PretrainedError
from segue.index.hub import Published
from segue.index.runtime import start_session
from segue.inputs import path_of, well_formed
from segue.language.analysis import ENGLISH, Analyzer
from segue.progress import progress
from segue.types import Passage

Floats = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Floats]

MINILM = Published("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
DIMENSIONS = 384
MAX_TOKENS = 256  # the length that the model's authors use
MAX_CHARACTERS = 16 * MAX_TOKENS  # spares the tokenizer text that would be cut anyway
BATCH_TOKENS = 1024
TOKENIZED_AT_ONCE = 8192


class Encoder:
    name = MINILM.name

    def __init__(self, model: Path, tokenizer: Path) -> None:
        try:
            self._session = self._start(model)
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
        except Exception as error:  # neither library has a narrower base class
            raise PretrainedError(
                f"The encoder in {tokenizer.parent} is damaged: delete it and download it again."
            ) from error
        if self._session.get_outputs()[0].shape[-1] != DIMENSIONS:
            raise PretrainedError(f"The model in {tokenizer.parent} is not {self.name}.")
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector for each text: (texts, DIMENSIONS)."""
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for rows, batch in self.embed_in_batches(texts):
            vectors[rows] = batch
        return vectors

    def embed_in_batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Floats]]:
        """The places of some texts, and their vectors."""
        with progress("Embedding", len(texts), "texts") as bar:
            for start in range(0, len(texts), TOKENIZED_AT_ONCE):
                tokens = [self._tokens(text) for text in texts[start : start + TOKENIZED_AT_ONCE]]
                for rows in _batches_of_one_length(tokens):
                    yield [start + row for row in rows], self._run([tokens[row] for row in rows])
                    bar.update(len(rows))

    def embed_one(self, text: str) -> Floats:
        vector: Floats = self._run([self._tokens(text)])[0]
        return vector

    def knows(self, word: str) -> bool:
        """Whether a word in lower case is common enough to be one token."""
        return self._tokenizer.token_to_id(word) is not None

    def analyzer_for(self, passages: Sequence[Passage]) -> Analyzer:
        """The stems and stop words that go with its vectors."""
        return ENGLISH

    def _start(self, model: Path) -> Any:
        return start_session(model)

    def _tokens(self, text: str) -> list[int]:
        readable = well_formed(text[:MAX_CHARACTERS])
        tokens: list[int] = self._tokenizer.encode(readable).ids
        return tokens

    def _run(self, tokens: list[list[int]]) -> Floats:
        ids = np.array(tokens, np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        pooled = self._session.run(None, inputs)[0].mean(axis=1)
        vectors: Floats = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return vectors


def load_encoder(folder: str | os.PathLike[str] | None = None) -> Encoder:
    """The English one: from `folder`, else $SEGUE_ENCODER, else the hub, which is asked once."""
    folder = folder or os.environ.get("SEGUE_ENCODER")
    return _load(*(_files_in(path_of(folder)) if folder else _files_from_hub()))


@cache
def _load(model: Path, tokenizer: Path) -> Encoder:
    return Encoder(model, tokenizer)


def _files_in(folder: Path) -> tuple[Path, Path]:
    tokenizer = folder / "tokenizer.json"
    for model in (folder / "onnx" / "model.onnx", folder / "model.onnx"):
        if model.is_file() and tokenizer.is_file():
            return model, tokenizer
    raise PretrainedError(
        f"The encoder folder {folder} must hold tokenizer.json and model.onnx, "
        f"from https://huggingface.co/{MINILM.repository}."
    )


def _files_from_hub() -> tuple[Path, Path]:
    otherwise = (
        f"put tokenizer.json and onnx/model.onnx from https://huggingface.co/{MINILM.repository} "
        f"in a folder and name it with --encoder or SEGUE_ENCODER"
    )
    model, tokenizer = (
        MINILM.fetch(file, "the encoder", otherwise)
        for file in ("onnx/model.onnx", "tokenizer.json")
    )
    return model, tokenizer


def _batches_of_one_length(tokens: list[list[int]]) -> list[list[int]]:
    """Without padding no work is wasted, and no text's vector depends on its batch."""
    rows_by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        rows_by_length[len(ids)].append(row)
    return [
        rows[start : start + BATCH_TOKENS // length]
        for length, rows in rows_by_length.items()
        for start in range(0, len(rows), BATCH_TOKENS // length)
    ]
