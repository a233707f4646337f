"""Which encoder to use: the one asked for, the index's own, or the one for its language."""

import logging
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from segue.errors import InputError
from segue.index.encoder import MINILM, Encoder, load_encoder
from segue.index.multilingual import GRANITE, languages_in, load_multilingual
from segue.language.analysis import ENGLISH
from segue.types import Passage

# From the name of the encoder that an index has, if it has one, and the passages to store in it.
ChooseEncoder = Callable[[str | None, Sequence[Passage]], Encoder]

log = logging.getLogger(__name__)


class EncoderChoice(NamedTuple):
    name: str | None = None  # None leaves it to the index, or to the documents
    folder: str | os.PathLike[str] | None = None  # with the English encoder

    def load(self, otherwise: str = MINILM.name) -> Encoder:
        if (name := self.name or otherwise) == GRANITE.name:
            return load_multilingual()
        if name != MINILM.name:
            raise InputError(f"This segue does not have the encoder {name!r:.60}: upgrade segue.")
        return load_encoder(self.folder)

    def for_passages(self, passages: Sequence[Passage]) -> Encoder:
        return self.load(self.name or _suited_to(passages))

    def for_index(self, recorded: str | None, passages: Sequence[Passage]) -> Encoder:
        """An index keeps its encoder, since those who have it open search with that one."""
        if self.name or not recorded:
            return self.for_passages(passages)
        if recorded == MINILM.name != _suited_to(passages):
            log.warning(
                "This index has the English encoder, but many of its passages are in other "
                "languages: index them with --model multilingual."
            )
        return self.load(recorded)


def _suited_to(passages: Sequence[Passage]) -> str:
    is_english = languages_in(passages) == ENGLISH.languages
    return MINILM.name if is_english else GRANITE.name
