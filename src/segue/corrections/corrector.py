"""Finds the correction that a message asks for, and what it says."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from threading import Lock

import numpy as np

from segue.corrections.file import Correction, CorrectionsFile
from segue.corrections.likeness import Asking, likeness
from segue.corrections.synonyms import Synonyms
from segue.documents.toml_files import read_toml
from segue.errors import NoPassagesError, SegueError
from segue.index.corpus import Corpus, FilteredCorpus, message_vectors
from segue.index.encoder import Encoder
from segue.index.filters import permits
from segue.index.search import top
from segue.language.text import word_count, words
from segue.replying.quoting import ENTRY_WORDS, section_of
from segue.selection.context import Context
from segue.types import Passage, Source

SAME = 0.85  # the least likeness that counts, chosen with benchmarks/corrections.py
COMPARED = 4  # wordings, by the message's vector, and again with its conversation's
MOST_WORDS = 60  # a longer message asks more than a correction does

log = logging.getLogger(__name__)


class Corrector:
    """One version of the file."""

    def __init__(self, written: CorrectionsFile, path: Path, encoder: Encoder) -> None:
        self.synonyms, self._path = Synonyms(written.synonyms), path
        self._corrections = written.corrections
        self._wordings = [
            (place, self.synonyms.unified(question))
            for place, correction in enumerate(written.corrections)
            if correction.answer or correction.section
            for question in correction.questions
        ]
        self._vectors = encoder.embed([wording for _, wording in self._wordings])
        self._vector = message_vectors(encoder)

    def sources(
        self, readings: Sequence[Context], selected: Passage, corpus: FilteredCorpus
    ) -> list[Source]:
        """Returns what the owner has said to answer the last message with, if anything.

        `readings` are the conversation as it was typed, and in the documents' spelling. `selected`
        is the passage that would answer otherwise.
        """
        distinct = {context.messages[-1].text: context for context in readings}.values()
        found = [
            each for context in distinct for each in self.likenesses(context, selected, corpus)
        ]
        for score, place in sorted(found, reverse=True):
            if score >= SAME and (passages := self._passages(place, corpus)):
                return [Source.of(passage, min(score, 1.0)) for passage in passages]
        return []

    def likenesses(
        self, context: Context, selected: Passage, corpus: FilteredCorpus
    ) -> Iterator[tuple[float, int]]:
        """Yields how alike each near wording is, with its correction's place in the file."""
        text = self.synonyms.unified(context.messages[-1].text)
        if not self._wordings or word_count(text) > MOST_WORDS:
            return
        asked = [said for role, said in context.messages[:-1] if role == "user"][-1:]
        before = frozenset(context.index.analyzer.terms(self.synonyms.unified("".join(asked))))
        asking = Asking(text, before, selected, corpus)
        is_seen = np.array([self._is_seen(place, corpus) for place, _ in self._wordings])
        alone = np.where(is_seen, self._vectors @ self._vector(text), -np.inf)
        together = alone + sum(self._vectors @ self._vector(said) / 2 for said in asked)
        for near in {*top(alone, COMPARED), *top(together, COMPARED)}:
            place, wording = self._wordings[near]
            correction = self._corrections[place]
            known = self.synonyms.unified(" ".join([*correction.questions, correction.answer]))
            if is_seen[near]:
                yield likeness(asking, wording, known, self._vector), place

    def has_written(self, reply: str, corpus: FilteredCorpus) -> bool:
        said = reply.split()
        return any(
            each.answer.split() == said and self._is_seen(place, corpus)
            for place, each in enumerate(self._corrections)
        )

    def warn_of_idle(self, corpus: Corpus) -> None:
        for correction in self._corrections:
            if correction.section and not _section(correction, corpus):
                log.warning("%s: there is no section %r.", self._path, correction.section)
        if drafts := sum(not (each.answer or each.section) for each in self._corrections):
            log.warning("%s: %d of its questions have no answer or section.", self._path, drafts)

    def _is_seen(self, place: int, corpus: FilteredCorpus) -> bool:
        """A section needs no test here: it is looked for among the passages that may be seen."""
        correction = self._corrections[place]
        metadata = {key: list(values) for key, values in correction.metadata.items()}
        return bool(correction.section) or permits(corpus.whole_filter, metadata)

    def _passages(self, place: int, corpus: Corpus) -> list[Passage]:
        if (correction := self._corrections[place]).section:
            return _section(correction, corpus)
        return [correction.as_passage(self._path, place + 1)]


class FollowedFile:
    """The file's latest version that had no mistake."""

    def __init__(self, path: Path, encoder: Encoder, corpus: Corpus) -> None:
        self._path, self._encoder, self._corpus, self._lock = path, encoder, corpus, Lock()
        self._stamp, self._corrector = self._look(), self._read()
        self._corrector.warn_of_idle(corpus)

    def current(self) -> Corrector:
        with self._lock:
            if (stamp := self._look()) != self._stamp:
                self._stamp = stamp
                try:
                    self._corrector = self._read()
                    self._corrector.warn_of_idle(self._corpus)
                except (SegueError, OSError) as error:
                    log.warning("Still using the corrections as they were. %s", error)
            return self._corrector

    def _read(self) -> Corrector:
        return Corrector(read_toml(self._path, CorrectionsFile), self._path, self._encoder)

    def _look(self) -> object:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns


def check_file(path: Path) -> None:
    read_toml(path, CorrectionsFile)


def _section(correction: Correction, corpus: Corpus) -> list[Passage]:
    """Returns the start of the section that a correction names, as far as a reply has room."""
    file, _, heading = correction.section.replace("\\", "/").partition("#")
    file = file.strip().removeprefix("./")
    try:
        index, _ = corpus.match([f"{PurePosixPath(file).stem} {heading}", correction.question])
    except NoPassagesError:
        return []
    passages, wanted = index.passages, words(heading)
    rows = [row for row, p in enumerate(passages) if f"/{p.file or p.id}".endswith(f"/{file}")]
    if wanted:  # a heading with no text of its own stands for the first section under it
        titled = [row for row in rows if words(passages[row].title) == wanted]
        rows = titled or [row for row in rows if wanted in map(words, passages[row].topic)]
    if not rows:
        return []
    section = [passages[row] for row in section_of(passages, rows[0])]
    lengths = np.cumsum([word_count(passage.text) for passage in section])
    return section[: max(int((lengths <= ENTRY_WORDS).sum()), 1)]
