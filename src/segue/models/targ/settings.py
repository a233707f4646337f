"""Everything that can be chosen about a TARG model. docs/targ.md explains each setting."""

from dataclasses import dataclass
from typing import Any

from segue.errors import InputError
from segue.models.settings import check_numbers

ATTENTIONS = ("dot", "bilinear", "outer")
CHOICES = {"attention": ("all", *ATTENTIONS, "none"), "backbone": ("transformer", "bilstm")}
SHARES = ("dropout", "topic_noise", "selection_weight")
WINDOW_TOKENS = 512  # that BERT and T5 read
MOST_SENTENCE_TOKENS = MOST_CONTEXT_TOKENS = 192  # so that a window holds a factoid and its topic


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's."""

    encoder: str = "facebook/bart-base"
    decoder: str = "facebook/bart-base"  # one model serves as both if the names are equal
    backbone: str = "transformer"
    attention: str = "all"
    in_context: bool = False
    fused_only: bool = False
    utterances: int = 15
    sentence_tokens: int = 50
    context_tokens: int = 128
    candidates: int = 100
    dropout: float = 0.1

    epochs: int = 5
    batch_size: int = 8  # turns
    accumulation: int = 1
    negatives: int = 31
    topic_noise: float = 0
    selection_weight: float = 0.5  # lambda of eq. 11; 1 trains no decoder, and the model quotes
    encoder_learning_rate: float = 3e-5
    decoder_learning_rate: float = 3e-5
    learning_rate: float = 3e-5

    def __post_init__(self) -> None:
        check_numbers(self, may_be_zero=SHARES)
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"The setting {name} must be one of {', '.join(choices)}.")
        bounds = {"sentence_tokens": MOST_SENTENCE_TOKENS, "context_tokens": MOST_CONTEXT_TOKENS}
        for name, most in (bounds | dict.fromkeys(SHARES, 1)).items():
            if getattr(self, name) > most:
                raise InputError(f"The setting {name} must be at most {most}.")

    @property
    def attentions(self) -> tuple[str, ...]:
        return ATTENTIONS if self.attention == "all" else (self.attention,)

    @property
    def has_decoder(self) -> bool:
        return self.selection_weight < 1

    @property
    def has_one_backbone(self) -> bool:
        return self.backbone == "bilstm" or self.encoder == self.decoder


PRESETS = {
    "paper": Settings(),
    "small": Settings(
        encoder="sentence-transformers/all-MiniLM-L6-v2",
        decoder="google/flan-t5-small",
        sentence_tokens=64,
        epochs=4,
        batch_size=16,
        topic_noise=0.3,
        encoder_learning_rate=1e-4,
        decoder_learning_rate=3e-4,
        learning_rate=1e-3,
    ),
}

# Section 5.1, and eq. 9 as it is printed.
ABLATIONS: dict[str, dict[str, Any]] = {
    **{name: {"attention": name} for name in ATTENTIONS},
    "no-attention": {"attention": "none"},
    "bilstm": {"backbone": "bilstm", "encoder_learning_rate": 1e-3},  # its layers start at random
    "fused-only": {"fused_only": True},
}
