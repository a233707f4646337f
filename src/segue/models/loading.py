"""A model's name or folder to its parts, whatever its kind."""

import os
from pathlib import Path
from typing import NamedTuple

from segue.errors import InputError
from segue.extras import require
from segue.index.encoder import Encoder
from segue.inputs import path_of
from segue.replying.intents import Intents
from segue.replying.responder import QuoteResponder, Responder
from segue.selection.fast import SHIPPED, FastSelector
from segue.selection.folder import kind_of
from segue.selection.reranked import RerankedSelector
from segue.selection.selector import Selector

PathLike = str | os.PathLike[str]

DEFAULT = SHIPPED.parent
PAPERS = ("take", "targ")  # the kinds of model that run on PyTorch


class Model(NamedTuple):
    selector: Selector
    responder: Responder
    intents: Intents
    has_generator: bool = False  # one that the user named, and not the model's own decoder
    encoder: Encoder | None = None  # to compare a passage's sentences; else it is quoted whole


def load_model(
    model: PathLike | None, generator: PathLike | None = None, generator_model: str | None = None
) -> Model:
    kind = available_kind(folder := folder_of(model))
    named = _generator(os.fspath(generator or ""), generator_model)
    selector, responder = _parts(kind, folder)
    intents = Intents.load(folder if kind == "default" else DEFAULT)
    return Model(selector, named or responder, intents, has_generator=bool(named))


def folder_of(model: PathLike | None) -> Path:
    if model is None or model == "default":
        return DEFAULT
    return SHIPPED if model == "fast" else path_of(model)


def available_kind(folder: Path) -> str:
    """The model's kind, if the libraries that it needs are installed."""
    if (kind := kind_of(folder)) in PAPERS:
        require(f"A {kind} model", "torch", "transformers")
    return kind


def _parts(kind: str, folder: Path) -> tuple[Selector, Responder]:
    match kind:
        case "take":
            from segue.models.take.answering import load_take

            return load_take(folder, judge=FastSelector.load(SHIPPED))
        case "targ":
            from segue.models.targ.answering import load_targ

            return load_targ(folder)
        case "default":
            return RerankedSelector.load(folder), QuoteResponder()
    return FastSelector.load(folder), QuoteResponder()


def _generator(generator: str, name: str | None) -> Responder | None:
    if "://" in generator:
        from segue.replying.endpoint import EndpointResponder

        return EndpointResponder(generator, name)
    if name:
        raise InputError("A generator model's name is for a generator that is an endpoint's URL.")
    if generator:
        require("A local generator", "torch", "transformers")
        from segue.models.chat import ChatResponder

        return ChatResponder(generator)
    return None
