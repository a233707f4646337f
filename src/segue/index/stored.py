"""What every store keeps, and what it checks before it trusts it."""

from collections.abc import Mapping

import numpy as np

from segue.errors import InputError
from segue.index.encoder import NAME, Encoder
from segue.index.vectors import STORED_AS
from segue.types import Document, Passage

Documents = Mapping[str, Document]  # by the name of their file, in order

# Embedded and stored, so that an encoder is known by what it computes rather than by its folder.
PROBE = "Which encoder wrote this index?"
LEAST_LIKENESS = 0.98


def passages_of(documents: Documents) -> list[Passage]:
    return [passage for document in documents.values() for passage in document.passages]


def probe_of(encoder: Encoder) -> bytes:
    return encoder.embed_one(PROBE).astype(STORED_AS).tobytes()


def is_probe_of(probe: bytes, encoder: Encoder) -> bool:
    return bool(np.frombuffer(probe, STORED_AS) @ encoder.embed_one(PROBE) >= LEAST_LIKENESS)


def check_encoder(probe: bytes, encoder: Encoder, index: str) -> None:
    if not is_probe_of(probe, encoder):
        raise InputError(
            f"{index} was built with another encoder than this copy of {NAME}: "
            f"name that one with --encoder, or build a new index."
        )


def check_format(version: int, newest: int, index: str) -> None:
    if version > newest:
        raise InputError(
            f"{index} has index format {version} and this segue reads up to {newest}: "
            f"upgrade segue."
        )
