"""Everything that can be chosen about a TAKE model. docs/lab/take.md explains each setting."""

from dataclasses import dataclass
from typing import Any

from segue.errors import InputError
from segue.lab.settings import check_settings

SUPERVISIONS = ("labels", "soft", "hard")
SHARES = ("warm_up", "own_history")
MAY_BE_ZERO = (
    "encoder_learning_rate",
    "dialogues",
    "decoder_epochs",
    "decoder_turns",
    "dropout",
    "alpha",
    "own_history",
)
MOST_TOKENS = 512  # that BERT reads, and half of what GPT-2 does


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's or, where that is silent, those of its authors' code."""

    encoder: str = "google-bert/bert-base-uncased"
    utterance_tokens: int = 33
    keeps_utterance_end: bool = True
    knowledge_tokens: int = 34
    pool_size: int = 32
    history_layers: int = 5
    history_heads: int = 2
    shares_history: bool = False  # if not, each discriminator has a transformer of its own
    inherited_association: bool = True  # eq. 9 leaves it out of the keys, but the code has it
    dropout: float = 0.1

    # Extensions.
    reranker_prior: bool = False
    cues: bool = False
    own_history: float = 0

    dialogues: int = 0  # to train on; 0 is all
    epochs: int = 10
    batch_size: int = 2  # dialogues
    accumulation: int = 16
    encoder_learning_rate: float = 1e-5  # 0 freezes the encoder
    learning_rate: float = 6e-5
    warm_up: float = 0.5
    max_gradient_norm: float = 0.4
    alpha: float = 0.5
    curriculum: bool = True
    distillation: bool = True
    supervision: str = "labels"

    decoder: str = "openai-community/gpt2"
    decoder_knowledge_tokens: int = 62
    decoder_context_tokens: int = 127
    decoder_reply_tokens: int = 50
    decoder_speakers: bool = True
    decoder_epochs: int = 5  # 0 trains no decoder, and the model quotes
    decoder_turns: int = 0  # to train on; 0 is all
    decoder_by_dialogue: bool = True
    decoder_batch_size: int = 4  # dialogues, or else turns
    decoder_accumulation: int = 16
    decoder_learning_rate: float = 3e-5

    def __post_init__(self) -> None:
        check_settings(self, MAY_BE_ZERO, SHARES, {"supervision": SUPERVISIONS})
        if self.utterance_tokens + self.knowledge_tokens + 3 > MOST_TOKENS:
            raise InputError(f"The encoder reads at most {MOST_TOKENS - 3} tokens of text in all.")
        decoded = self.decoder_context_tokens + self.decoder_reply_tokens
        if 2 * self.decoder_knowledge_tokens + decoded + 4 > 2 * MOST_TOKENS:
            raise InputError(
                f"The decoder reads at most {2 * MOST_TOKENS - 4} tokens of text in all."
            )

    @property
    def is_frozen(self) -> bool:
        return self.encoder_learning_rate == 0

    @property
    def has_teacher(self) -> bool:
        return self.distillation and self.supervision == "labels"


PRESETS = {
    "paper": Settings(),
    "small": Settings(
        # Pretrained on pairs in the very form of eq. 1, so it is of use without tuning.
        encoder="cross-encoder/ms-marco-MiniLM-L6-v2",
        encoder_learning_rate=0,
        knowledge_tokens=64,
        pool_size=10,
        history_layers=1,
        shares_history=True,
        dropout=0.2,
        reranker_prior=True,
        cues=True,
        own_history=0.5,
        epochs=3,
        warm_up=0.05,
        batch_size=8,
        accumulation=1,
        learning_rate=3e-4,
        decoder="distilbert/distilgpt2",
        decoder_knowledge_tokens=96,
        decoder_context_tokens=48,
        decoder_epochs=1,
        decoder_turns=1200,
        decoder_by_dialogue=False,
        decoder_accumulation=2,
        decoder_learning_rate=1e-4,
    ),
}

TABLE_4: dict[str, dict[str, Any]] = {
    "no-curriculum": {"curriculum": False},
    "no-distillation": {"curriculum": False, "distillation": False},
    "soft": {"supervision": "soft"},
    "hard": {"supervision": "hard"},
}
WITHOUT_EXTENSIONS: dict[str, dict[str, Any]] = {
    "no-prior": {"reranker_prior": False},
    "no-cues": {"cues": False},
    "gold-history": {"own_history": 0},
    "no-extensions": {"reranker_prior": False, "cues": False, "own_history": 0},
}
ABLATIONS = TABLE_4 | WITHOUT_EXTENSIONS

# Table 7: the share of turns that are routed by their label. A coin is right half of the time.
ROUTINGS = {"learned": None, "random": 0.5, "80": 0.8, "90": 0.9, "100": 1.0}
