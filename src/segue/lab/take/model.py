"""A whole TAKE model, and the folder that holds it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from safetensors.torch import load_file

from segue.generation.pytorch import best_device
from segue.lab.folder import DECODER, ENCODER, Part, part_of, reading, save_model
from segue.lab.take.decoder import Decoder
from segue.lab.take.selector import KnowledgeSelector
from segue.lab.take.settings import Settings
from segue.selection.folder import WEIGHTS, read_config

FORMAT = 2  # covers the network and what it reads as well as the files
# What the settings that format 1 lacks must be, for its models to choose as they did.
FORMAT_1 = {
    "keeps_utterance_end": False,
    "shares_history": True,
    "inherited_association": False,
    "decoder_speakers": False,
}


@dataclass(frozen=True)
class Take:
    selector: KnowledgeSelector
    decoder: Decoder | None

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Returns the model in the folder, ready to predict, on a GPU if there is one."""
        config = read_config(folder, "take", FORMAT)
        with reading(folder):
            settings = Settings(**FORMAT_1 | config["settings"])
            selector = KnowledgeSelector(settings, part_of(folder, ENCODER))
            selector.network.load_state_dict(load_file(folder / WEIGHTS))
            has_decoder = settings.decoder_epochs
            decoder = Decoder(settings, part_of(folder, DECODER)) if has_decoder else None
        device = best_device()
        return cls(selector.to(device).eval(), decoder and decoder.to(device).eval())

    def save(self, folder: Path, training: Mapping[str, Any]) -> None:
        parts: dict[str, Part] = {ENCODER: self.selector.encoder}
        if self.decoder:
            parts[DECODER] = self.decoder
        config = {"settings": asdict(self.selector.settings), "training": training}
        save_model(folder, "take", FORMAT, self.selector.network.state_dict(), parts, config)
