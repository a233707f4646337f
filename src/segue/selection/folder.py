"""What the folder of every trained model has: a config that names its kind and its format."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from segue.errors import InputError
from segue.index.encoder import MINILM
from segue.selection.registry import KINDS

CONFIG, WEIGHTS = "config.json", "model.safetensors"


def kind_of(folder: Path) -> str:
    kind: str = _config(folder)["model"]
    return kind


def encoder_of(folder: Path) -> str:
    """The name of the encoder whose index the model searches."""
    return str(_config(folder).get("encoder", MINILM.name))


def read_config(folder: Path, kind: str, newest_format: int) -> dict[str, Any]:
    config = _config(folder)
    if config["model"] in KINDS.keys() - {kind}:
        raise InputError(f"The model in {folder} is a {config['model']} model, not a {kind} one.")
    if config["model"] != kind or config["format"] > newest_format:
        raise InputError(f"The model in {folder} needs a newer segue.")
    return config


def write_config(folder: Path, kind: str, version: int, **more: Mapping[str, Any] | str) -> None:
    config = {"model": kind, "format": version, **more}
    (folder / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def damaged(folder: Path) -> InputError:
    return InputError(f"The model in {folder} is damaged: train it again.")


def _config(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        return {**config, "model": str(config["model"]), "format": int(config["format"])}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{folder} is not a model: give 'default', 'multilingual', 'fast' "
            f"or a folder that `segue train` wrote."
        ) from error
