"""What every store keeps, and what it checks before it trusts it."""

import json
from collections.abc import Callable
from sys import intern
from typing import Any

import numpy as np

from segue.documents.collection import Collection, ReadOptions
from segue.errors import InputError, SegueError
from segue.index.encoder import Encoder
from segue.index.vectors import STORED_AS
from segue.types import Document, Passage

Read = Callable[[Collection], Collection]  # from what is stored to what should be

# Embedded and stored, so that an encoder is known by what it computes rather than by its folder.
PROBE = "Which encoder wrote this index?"
LEAST_LIKENESS = 0.98


class DamagedIndexError(SegueError):
    def __init__(self, index: object) -> None:
        super().__init__(f"The index {index} is damaged: run `segue index` to build it again.")


def passage_json(passage: Passage) -> str:
    """Returns the fields that are set. JSON holds any text, even NUL or half of an emoji."""
    fields = {k: v for k, v in passage.to_dict().items() if v or v == "" or type(v) is int}
    try:
        return json.dumps(fields, separators=(",", ":"))
    except TypeError as error:
        raise SegueError(f"Passage {passage.id!r} cannot be stored: {error}.") from error


def passage_from(fields: dict[str, Any]) -> Passage:
    # Many passages have the same file and topic, which are then in memory only once.
    fields["topic"] = tuple(map(intern, fields.get("topic", ())))
    fields["file"] = fields.get("file") and intern(fields["file"])
    return Passage(**fields)


def document_json(name: str, document: Document) -> str:
    """Returns all about a document but its passages, which it only counts."""
    fields = {"name": name, **document._asdict(), "passages": len(document.passages)}
    return json.dumps({**fields, "origin": dict(document.origin)})


def document_from(fields: dict[str, Any], passages: list[Passage]) -> Document:
    return Document(fields["fingerprint"], passages, fields["gaps"], fields.get("origin", {}))


def notes_json(collection: Collection) -> str:
    """Returns all about a collection but its documents."""
    notes = {name: getattr(collection, name) for name in ("skipped", "left_out", "copies")}
    return json.dumps({"options": (collection.options or ReadOptions()).to_dict(), **notes})


def collection_from(documents: dict[str, Document], notes: str | None) -> Collection:
    if notes is None:
        return Collection(documents)
    fields = json.loads(notes)
    return Collection(documents, **{**fields, "options": ReadOptions.from_dict(fields["options"])})


def is_same(one: Collection, other: Collection) -> bool:
    return one == other and list(one.documents) == list(other.documents)


def probe_of(encoder: Encoder) -> bytes:
    return encoder.embed_one(PROBE).astype(STORED_AS).tobytes()


def is_probe_of(probe: bytes, encoder: Encoder) -> bool:
    return bool(np.frombuffer(probe, STORED_AS) @ encoder.embed_one(PROBE) >= LEAST_LIKENESS)


def check_encoder(recorded: str, probe: bytes, encoder: Encoder, index: str) -> None:
    if recorded != encoder.name:
        raise InputError(
            f"{index} was built with the encoder {recorded}, and this model needs {encoder.name}: "
            f"open it again without --model, or build a new index."
        )
    if not is_probe_of(probe, encoder):
        raise InputError(
            f"{index} was built with another encoder than this copy of {encoder.name}: "
            f"name that one with --encoder, or build a new index."
        )


def check_format(version: int, newest: int, index: str) -> None:
    if version > newest:
        raise InputError(
            f"{index} has index format {version} and this segue reads up to {newest}: "
            f"upgrade segue."
        )
