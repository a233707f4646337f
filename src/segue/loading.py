"""Loads a model of any kind, and the generator that words its replies."""

import os
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from segue.errors import InputError
from segue.extras import require
from segue.generation.citing import CitingGenerator
from segue.generation.numbers import NumberCheck
from segue.index.choice import EncoderChoice
from segue.index.encoder import MINILM, Encoder
from segue.index.multilingual import GRANITE
from segue.inputs import path_of
from segue.replying.intents import Intents
from segue.replying.responder import Generator, QuoteResponder, Responder
from segue.selection.default import FIRST_STAGE, DefaultSelector
from segue.selection.fast import SHIPPED
from segue.selection.folder import encoder_of, kind_of
from segue.selection.multilingual import MultilingualSelector
from segue.selection.registry import KINDS, load_selector, require_libraries
from segue.selection.selector import Selector

PathLike = str | os.PathLike[str]

DEFAULT = SHIPPED.parent
MULTILINGUAL = DEFAULT / "multilingual"


class Model(NamedTuple):
    selector: Selector
    responder: Responder
    intents: Intents
    generator: Generator | None = None  # one that the user named, and not the model's own decoder
    encoder: Encoder | None = None  # whose vocabulary tells a rare word from a misspelt one


def load_model(model: PathLike | None, encoder: str = MINILM.name) -> Model:
    """`encoder` names that of the index, which decides between the shipped models."""
    kind = available_kind(folder := folder_of(model, encoder))
    selector = _multilingual() if folder == MULTILINGUAL else load_selector(kind, folder)
    responder = NumberCheck(selector) if isinstance(selector, Responder) else QuoteResponder()
    intents = Intents.load(folder if kind == "default" else folder_of(None, encoder_of(folder)))
    return Model(selector, responder, intents)


def _multilingual() -> Selector:
    english = cache(partial(DefaultSelector.load, DEFAULT))
    return MultilingualSelector(DefaultSelector.load(MULTILINGUAL), english)


def folder_of(model: PathLike | None, encoder: str = MINILM.name) -> Path:
    suited = MULTILINGUAL if encoder == GRANITE.name else DEFAULT
    named: dict[object, Path] = {None: suited, "fast": suited / FIRST_STAGE}
    named |= {"default": DEFAULT, "multilingual": MULTILINGUAL}
    return named.get(model) or path_of(model or "")


def encoder_choice(model: PathLike | None, folder: PathLike | None) -> EncoderChoice:
    """`fast` comes for either encoder, so only another model, or a folder, settles which."""
    if model in (None, "fast"):
        return EncoderChoice(MINILM.name if folder else None, folder)
    return EncoderChoice(encoder_of(folder_of(model)), folder)


def available_kind(folder: Path) -> str:
    """The model's kind, if the libraries that it needs are installed."""
    if (kind := kind_of(folder)) not in KINDS:
        raise InputError(f"The model in {folder} needs a newer segue.")
    require_libraries(kind)
    return kind


def load_generator(generator: str, name: str | None) -> Generator | None:
    if "://" in generator:
        from segue.generation.endpoint import Endpoint

        return CitingGenerator(Endpoint(generator, name))
    if name:
        raise InputError("A generator model's name is for a generator that is an endpoint's URL.")
    if generator:
        require("A local generator", "torch", "transformers")
        from segue.generation.local import LocalModel

        return CitingGenerator(LocalModel(generator))
    return None
