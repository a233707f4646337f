"""A whole TAKE model, and the folder that holds it."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from segue.errors import InputError
from segue.models.take.decoder import Decoder
from segue.models.take.selector import KnowledgeSelector
from segue.models.take.settings import Settings
from segue.selection.folder import CONFIG, WEIGHTS, damaged, read_config, write_config

FORMAT = 1  # covers the network and what it reads as well as the files
ENCODER, DECODER = "encoder", "decoder"


@dataclass(frozen=True)
class Take:
    selector: KnowledgeSelector
    decoder: Decoder | None

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Ready to predict, on a GPU if there is one."""
        config = read_config(folder, "take", FORMAT)
        try:
            settings = Settings(**config["settings"])
            selector = KnowledgeSelector(settings, _part(folder, ENCODER))
            selector.network.load_state_dict(load_file(folder / WEIGHTS))
            decoder = Decoder(settings, _part(folder, DECODER)) if settings.decoder_epochs else None
        except (
            OSError,
            LookupError,
            TypeError,
            RuntimeError,
            SafetensorError,
            InputError,
        ) as error:
            raise damaged(folder) from error
        device = "cuda" if torch.cuda.is_available() else "cpu"
        return cls(selector.to(device).eval(), decoder and decoder.to(device).eval())

    def save(self, folder: Path, training: Mapping[str, Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / CONFIG).unlink(missing_ok=True)  # a half-written folder must not pass for a model
        (folder / WEIGHTS).write_bytes(save(self.selector.network.state_dict()))
        self.selector.encoder.save(folder / ENCODER)
        if self.decoder:
            self.decoder.save(folder / DECODER)
        for part in (ENCODER, DECODER):
            for weights in (folder / part).glob("*.safetensors"):
                shutil.copymode(folder / WEIGHTS, weights)  # transformers leaves them private
        settings = asdict(self.selector.settings)
        write_config(folder, "take", FORMAT, settings=settings, training=training)


def _part(folder: Path, name: str) -> str:
    """An absolute path, which cannot be taken for the name of a model on the hub."""
    return str((folder / name).resolve(strict=True))
