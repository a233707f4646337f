"""The public object, and the only place that joins the parts."""

import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import NamedTuple, Self

from segue.documents import read_paths
from segue.errors import InputError
from segue.extras import require
from segue.index.corpus import Corpus, LoadedCorpus
from segue.index.encoder import load_encoder
from segue.index.search import Index, top
from segue.index.store import store_at
from segue.replying.actions import ABSTENTION, should_abstain, without_asides
from segue.replying.responder import QuoteResponder, Responder
from segue.replying.smalltalk import smalltalk_reply
from segue.selection.candidates import find_candidates
from segue.selection.context import read_context
from segue.selection.conversation import Messages, read_messages
from segue.selection.fast import SHIPPED, FastSelector
from segue.selection.folder import kind_of
from segue.selection.selector import Ranking, Selector
from segue.types import Message, Passage, Reply, Source

PathLike = str | os.PathLike[str]

PAPERS = ("take", "targ")  # the kinds of model that run on PyTorch


class Model(NamedTuple):
    selector: Selector
    responder: Responder


class Assistant:
    """Answers a conversation from documents. Make one with `from_files`, `from_passages` or `open`.

    Each of those takes `model` ("fast", or a folder that `segue train` wrote) and `encoder` (a
    folder with all-MiniLM-L6-v2 as ONNX, in place of the download).

    The messages are the whole state, so one assistant serves many conversations and threads.
    """

    def __init__(self, corpus: Corpus, model: Model) -> None:
        self._corpus = corpus
        self._selector, self._responder = model

    @classmethod
    def from_files(
        cls,
        paths: PathLike | Iterable[PathLike],
        *,
        model: PathLike | None = None,
        encoder: PathLike | None = None,
    ) -> Self:
        """From files and folders. Files that cannot be read are logged and left out."""
        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        return cls.from_passages(read_paths(listed).passages, model=model, encoder=encoder)

    @classmethod
    def from_passages(
        cls,
        passages: Iterable[Passage],
        *,
        model: PathLike | None = None,
        encoder: PathLike | None = None,
    ) -> Self:
        """From passages that you split yourself. Their ids must be unique."""
        chosen, loaded = load_model(model), load_encoder(encoder)
        return cls(LoadedCorpus(Index.of(list(passages), loaded.embed), loaded), chosen)

    @classmethod
    def open(
        cls, index: PathLike, *, model: PathLike | None = None, encoder: PathLike | None = None
    ) -> Self:
        """From an index that `segue index` wrote. The assistant follows its later updates."""
        store, chosen = store_at(index), load_model(model)
        return cls(store.open(load_encoder(encoder)), chosen)

    def select(self, messages: Messages, k: int = 5) -> list[Source]:
        """The best `k` passages for the last message, even where `reply` would abstain."""
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
        sources, _ = self._rank(without_asides(read_messages(messages)), k)
        return sources

    def reply(self, messages: Messages) -> Reply:
        """What to say to the last message, and the sources that it rests on."""
        said = without_asides(read_messages(messages))
        if courtesy := smalltalk_reply(said[-1].text):
            return Reply(courtesy, "smalltalk", [], shift=0.0)
        sources, ranking = self._rank(said)
        had_topic = any(message.role == "user" for message in said[:-1])
        shift = ranking.shift if had_topic else 0.0
        if should_abstain(ranking):
            return Reply(ABSTENTION, "abstain", [], shift)
        return Reply(self._responder.respond(said, sources, ranking), "answer", sources, shift)

    def _rank(self, messages: list[Message], k: int | None = None) -> tuple[list[Source], Ranking]:
        """The best `k` sources, or those that the selector would have a reply rest on."""
        context = read_context(self._corpus, messages, k or 0)
        candidates = find_candidates(context)
        ranking = self._selector.rank(context, candidates)
        is_chosen = k is None and ranking.grounds
        k = k or len(ranking.grounds) or 1
        best = list(ranking.grounds) if is_chosen else top(ranking.probabilities, k).tolist()
        scores = dict(zip(candidates[best], ranking.probabilities[best].tolist(), strict=True))
        if k > len(candidates):  # the rest follow in the order of plain search
            for row in top(context.matches[-1].hybrid, k):
                scores.setdefault(row, 0.0)
        sources = [_source(context.index.passages[row], score) for row, score in scores.items()]
        return sources[:k], ranking


def folder_of(model: PathLike | None) -> Path:
    return SHIPPED if model in (None, "fast") else Path(model).expanduser()


def available_kind(folder: Path) -> str:
    """The model's kind, if the libraries that it needs are installed."""
    if (kind := kind_of(folder)) in PAPERS:
        require(f"A {kind} model", "torch", "transformers")
    return kind


def load_model(model: PathLike | None) -> Model:
    match available_kind(folder := folder_of(model)):
        case "take":
            from segue.models.take.answering import load_take

            return Model(*load_take(folder, judge=FastSelector.load(SHIPPED)))
        case "targ":
            from segue.models.targ.answering import load_targ

            return Model(*load_targ(folder))
    return Model(FastSelector.load(folder), QuoteResponder())


def _source(passage: Passage, score: float) -> Source:
    return Source(
        id=passage.id,
        quote=passage.text,
        title=passage.title,
        topic=passage.topic,
        file=passage.file,
        page=passage.page,
        row=passage.row,
        score=score,
        passage=passage.text,
    )
