"""Pretrained checkpoints, from the Hugging Face hub or from a folder. Never from a pickle."""

from typing import Any

import torch
import transformers
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from segue.errors import InputError

CHARACTERS_PER_TOKEN = 16  # an upper bound, which spares the tokenizer text that would be cut


def load_pretrained(name: str, auto_class: Any) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    # Its loading report lists the heads that we leave out on purpose.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = auto_class.from_pretrained(name, use_safetensors=True, dtype=torch.float32)
        return model, AutoTokenizer.from_pretrained(name)
    except Exception as error:  # the hub, its HTTP client and safetensors share no base class
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot load the pretrained model {name} ({cause}).") from error


def token_ids(tokenizer: PreTrainedTokenizerBase, text: str, most: int) -> list[int]:
    """The first `most` tokens. A marker such as [SEP] that someone typed stays plain text."""
    # A lone surrogate, as half of a cut emoji is, would make the tokenizer raise.
    readable = text[: most * CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
    ids: list[int] = tokenizer.encode(readable, add_special_tokens=False, split_special_tokens=True)
    return ids[:most]


def padded(rows: list[list[int]], fill: int = 0, *, left: bool = False) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence(
        [torch.tensor(row, dtype=torch.long) for row in rows],
        batch_first=True,
        padding_value=fill,
        padding_side="left" if left else "right",
    )
