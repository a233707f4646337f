"""Everything that can be chosen about a TARG model. docs/lab/targ.md explains each setting."""

from dataclasses import dataclass, replace
from typing import Any

from segue.errors import InputError
from segue.lab.settings import check_settings

ATTENTIONS = ("dot", "bilinear", "outer")
CHOICES = {
    "attention": ("all", *ATTENTIONS, "none"),
    "backbone": ("transformer", "bilstm"),
    "pooling": ("cls", "mean"),
}
SHARES = ("topic_noise", "selection_weight", "ungrounded_share")
MAY_BE_ZERO = (*SHARES, "dropout", "excerpt", "encoder_learning_rate")
MOST_TOKENS = 512  # that BERT and T5 read
TOPIC_TOKENS = 24  # of a heading in a window


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's."""

    encoder: str = "facebook/bart-base"
    decoder: str = "facebook/bart-base"  # one model serves as both if the names are equal
    backbone: str = "transformer"
    attention: str = "all"
    fused_only: bool = False
    names_topic: bool = True  # whether an entry of an FAQ is read with its entity's name
    utterances: int = 15
    sentence_tokens: int = 50
    context_tokens: int = 128
    window_tokens: int = 512
    candidates: int = 100
    dropout: float = 0.1

    # Extensions.
    pooling: str = "cls"
    recency: bool = False
    name_match: bool = False
    neighbours: bool = False
    in_context: bool = False

    epochs: int = 5
    batch_size: int = 8  # turns
    accumulation: int = 1
    negatives: int = 4
    excerpt: int = 0  # factoids of a given pool that a training turn reads; 0 is all
    ungrounded_share: float = 1  # of the turns that need no passage, to train on
    topic_noise: float = 0
    selection_weight: float = 0.5  # lambda of eq. 11; 1 trains no decoder, and the model quotes
    encoder_learning_rate: float = 3e-5  # 0 freezes the encoder
    decoder_learning_rate: float = 3e-5
    learning_rate: float = 3e-5

    def __post_init__(self) -> None:
        check_settings(self, MAY_BE_ZERO, SHARES, CHOICES)
        if self.is_frozen and self.has_decoder and self.has_one_backbone:
            raise InputError("An encoder that is also the decoder cannot be frozen.")
        least = self.context_tokens + self.sentence_tokens + TOPIC_TOKENS + 5
        if not least <= self.window_tokens <= MOST_TOKENS:
            raise InputError(
                f"The setting window_tokens must be at most {MOST_TOKENS} and, with these "
                f"context_tokens and sentence_tokens, at least {least}."
            )

    @property
    def attentions(self) -> tuple[str, ...]:
        return ATTENTIONS if self.attention == "all" else (self.attention,)

    @property
    def is_frozen(self) -> bool:
        return self.encoder_learning_rate == 0

    @property
    def has_decoder(self) -> bool:
        return self.selection_weight < 1

    @property
    def has_one_backbone(self) -> bool:
        return self.backbone == "bilstm" or self.encoder == self.decoder


_SMALL = Settings(
    encoder="sentence-transformers/all-MiniLM-L6-v2",
    decoder="google/flan-t5-small",
    sentence_tokens=64,
    context_tokens=64,
    dropout=0,  # one epoch does not overfit, and on a CPU dropout takes a third of the time
    pooling="mean",
    recency=True,
    epochs=1,
    batch_size=16,
    ungrounded_share=0.15,
    topic_noise=0.3,
    encoder_learning_rate=5e-5,
    decoder_learning_rate=3e-4,
    learning_rate=5e-4,
)
PRESETS = {
    "paper": Settings(),
    "small": _SMALL,
    "small-in-context": replace(
        _SMALL,
        encoder="cross-encoder/ms-marco-MiniLM-L6-v2",  # pretrained to read two texts together
        in_context=True,
        name_match=True,
        utterances=7,
        window_tokens=320,
        candidates=30,
        epochs=2,
        batch_size=8,
        negatives=8,
        excerpt=14,
        encoder_learning_rate=1.5e-4,
        learning_rate=1e-3,
    ),
}

# Section 5.1, eq. 9 as it is printed, and the paper's model with a preset's sizes.
ABLATIONS: dict[str, dict[str, Any]] = {
    **{name: {"attention": name} for name in ATTENTIONS},
    "no-attention": {"attention": "none"},
    "bilstm": {"backbone": "bilstm", "encoder_learning_rate": 1e-3},  # its layers start at random
    "fused-only": {"fused_only": True},
    "no-extensions": {
        "pooling": "cls",
        **dict.fromkeys(("recency", "name_match", "neighbours", "in_context"), False),
    },
}
