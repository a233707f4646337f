"""A conversation turned into the pairs and labels that the reader learns from."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segue.conversation import Message
from segue.index.search import top
from segue.lab.datasets import Dataset, LabelledDataset
from segue.lab.datasets.example import Evidence, Invention, Labels
from segue.lab.selectors.augmentation import Conversation
from segue.lab.selectors.reader import edits
from segue.language.analysis import ENGLISH
from segue.selection.candidates import find_candidates
from segue.selection.context import Context
from segue.selection.judging import priors_of
from segue.selection.pairs import Mark, Pair, PairWriter, Role
from segue.selection.selector import Selector
from segue.selection.sentences import sentences_of
from segue.types import Passage

SHORTLIST, HARDEST = 16, 3  # wrong passages come from the first, and always include the second
MOST_RIGHT = 2  # passages for each part of a question
MOST_MEANINGS = 4
CROPPED_HISTORY = 38  # tokens
WRONG, UNLABELLED = -1, -1
# How often a passage is edited.
REMOVED_SHARE, SHORTENED_SHARE, DECOY_SHARE = 0.6, 0.2, 0.2
LEAST_SHARED = 0.3  # of a reply's terms, for its passage's sentences to be told apart by it
DISTINCTIVE_WORDS = 6  # an answer this long is no coincidence where another passage holds it


class Entry(NamedTuple):
    """One passage of an example."""

    passage: Passage
    prior: float  # the first stage's log-probability
    group: int = WRONG  # a right reply needs one passage of each group
    part: int = 0  # which part of the question it answers: 1 or 2, or 0 for the whole
    answers: Sequence[str] = ()  # its words that answer, where they are known
    is_edited: bool = False


class TrainingExample(NamedTuple):
    # Each is (4, tokens): a pair's three rows, and then 1 where a token answers, 0, or UNLABELLED.
    pairs: list[NDArray[np.int32]]
    teacher: list[NDArray[np.int32]]  # the same passages with the complete question; may be empty
    labels: NDArray[np.float32]  # (4, pairs): each entry's prior, group, part and is_edited
    is_open: bool  # the documents have no answer, though one may have been written in
    is_ambiguous: bool


class ExampleWriter:
    """Writes the examples of one data set."""

    def __init__(
        self, dataset: Dataset, first_stage: Selector, writer: PairWriter, rng: Random
    ) -> None:
        self._first_stage, self._writer, self._rng = first_stage, writer, rng
        self._replies = {(e.turns[-1].text, e.source): e.answer.text for e in dataset.examples}
        self._inventions: defaultdict[str, list[Invention]] = defaultdict(list)
        for example in dataset.near_misses if isinstance(dataset, LabelledDataset) else ():
            if invention := example.labels and example.labels.invention:
                self._inventions[invention.after.passage].append(invention)

    def example(
        self, conversation: Conversation, context: Context, wrong: int, teacher_share: float
    ) -> TrainingExample | None:
        """With `wrong` wrong passages. None where the answer was not among the candidates."""
        rows = find_candidates(context)
        priors = priors_of(self._first_stage.rank(context, rows))
        ranked = [
            Entry(context.index.passages[rows[at]], priors[at]) for at in top(priors, len(rows))
        ]
        labels = conversation.labels or self._guessed(conversation, ranked)
        right = _right(ranked, labels)
        others = self._wrong(ranked, conversation.gold, labels, wrong)
        if (conversation.answerable and not right) or not (right or others):
            return None
        if conversation.labels:
            right, others = self._edited(ranked, right, others, labels)

        entries, message = [*right, *others], Message("user", labels.complete)
        is_taught = labels.complete != conversation.messages[-1].text
        alone = replace(context, messages=[message], matches=context.matches[-1:])
        return TrainingExample(
            self._pairs(context, entries),
            self._pairs(alone, entries) if is_taught and self._chance(teacher_share) else [],
            np.array([(e.prior, e.group, e.part, e.is_edited) for e in entries], np.float32).T,
            not conversation.answerable,
            labels.is_ambiguous,
        )

    def _guessed(self, conversation: Conversation, ranked: list[Entry]) -> Labels:
        """For a set that names only passages: the sentences that its recorded reply draws on."""
        asked = conversation.messages[-1].text
        found = [
            Evidence(passage.id, words)
            for passage, *_ in ranked
            if passage.id in conversation.gold
            for words in drawn_on(passage.text, self._replies.get((asked, passage.id), "")) or [""]
        ]
        return Labels(asked, (tuple(found),) if conversation.gold else ())

    def _wrong(
        self, ranked: list[Entry], gold: frozenset[str], labels: Labels, count: int
    ) -> list[Entry]:
        """A passage that has the answer's very words may be right too, and is left out."""
        answers = [e.text for part in labels.parts for e in part]
        answers = [words for words in answers if len(words.split()) >= DISTINCTIVE_WORDS]
        pool = [
            entry
            for entry in ranked[:SHORTLIST]
            if entry.passage.id not in gold and not any(a in entry.passage.text for a in answers)
        ]
        hardest, rest = pool[: min(HARDEST, count)], pool[HARDEST:]
        return hardest + self._rng.sample(rest, min(count - len(hardest), len(rest)))

    def _edited(
        self, ranked: list[Entry], right: list[Entry], wrong: list[Entry], labels: Labels
    ) -> tuple[list[Entry], list[Entry]]:
        own = labels.invention
        home = next((e for e in ranked if own and e.passage.id == own.after.passage), None)
        wrong = [self._with_decoy(entry, own) for entry in wrong if entry is not home]
        if own and home:
            written_in = edits.with_invention(home.passage, own)
            right = [Entry(written_in, home.prior, 0, 0, [own.sentence], is_edited=True)]
            return right, [home, *wrong]
        if right and not labels.is_ambiguous:
            first = right[0]
            answering = edits.answering_sentences(first.passage, first.answers)
            if self._chance(REMOVED_SHARE) and (
                left := edits.without_answer(first.passage, answering)
            ):
                wrong = [*wrong[:-1], Entry(left, first.prior, is_edited=True)]
            if self._chance(SHORTENED_SHARE):
                shortened = edits.without_another(first.passage, answering, self._rng)
                right = [first._replace(passage=shortened), *right[1:]]
        return right, wrong

    def _with_decoy(self, entry: Entry, own: Invention | None) -> Entry:
        """With another question's answer written in, so that an invented sentence is no clue."""
        decoys = [each for each in self._inventions[entry.passage.id] if each != own]
        if not (decoys and self._chance(DECOY_SHARE)):
            return entry
        return entry._replace(passage=edits.with_invention(entry.passage, self._rng.choice(decoys)))

    def _pairs(self, context: Context, entries: Iterable[Entry]) -> list[NDArray[np.int32]]:
        question = self._writer.question(context)
        return [_labelled(self._writer.pair(question, entry.passage), entry) for entry in entries]

    def _chance(self, probability: float) -> bool:
        return self._rng.random() < probability


def drawn_on(text: str, reply: str) -> list[str]:
    """The sentences that a reply draws on. Empty if it is too free a paraphrase to tell."""
    wanted = set(ENGLISH.terms(reply))
    sentences = [text[start:stop].strip() for start, stop, _ in sentences_of(text)]
    terms = [set(ENGLISH.terms(sentence)) for sentence in sentences]
    shared = [len(wanted & held) for held in terms]
    if max(shared) < max(LEAST_SHARED * len(wanted), 2):
        return []
    return [
        sentence
        for sentence, count, held in zip(sentences, shared, terms, strict=True)
        if count >= 2 and (count > 0.6 * max(shared) or count > 0.7 * len(held))
    ]


def cropped(pair: NDArray[np.int32], size: int) -> NDArray[np.int32]:
    """With less history, and the `size` tokens of text that hold most of the answer."""
    _, roles, marks, answering = pair
    kept = np.ones(len(roles), bool)
    kept[np.flatnonzero((roles > Role.MESSAGE) & (roles < Role.HEADING))[CROPPED_HISTORY:]] = False
    if len(text := np.flatnonzero(roles >= Role.TEXT)[:-1]) > size:
        worth = 3 * (answering[text] == 1) + (marks[text] == Mark.IN_MESSAGE)
        sums = np.convolve(worth, np.ones(size), "valid")
        start = random.choice(np.flatnonzero(sums == sums.max()).tolist())
        kept[text[:start]] = kept[text[start + size :]] = False
    return pair[:, kept]


def _right(ranked: list[Entry], labels: Labels) -> list[Entry]:
    """The likeliest right passages of each part. Empty unless every part has one."""
    holders = [{place.passage for place in part} for part in labels.parts]
    right: dict[str, Entry] = {}
    for group, ids in enumerate(holders):
        found = [entry for entry in ranked if entry.passage.id in ids]
        if not found:
            return []
        for number, entry in enumerate(
            found[: MOST_MEANINGS if labels.is_ambiguous else MOST_RIGHT]
        ):
            id_ = entry.passage.id
            right[id_] = entry._replace(
                group=number if labels.is_ambiguous else group,
                part=0 if all(id_ in each for each in holders) else group + 1,
                answers=[
                    e.text for part in labels.parts for e in part if e.passage == id_ and e.text
                ],
            )
    return list(right.values())


def _labelled(pair: Pair, entry: Entry) -> NDArray[np.int32]:
    answering = np.full((1, pair.tokens.shape[1]), UNLABELLED, np.int32)
    if entry.answers and any(labels := edits.answering_sentences(entry.passage, entry.answers)):
        answering[0, pair.sentences[0] : pair.sentences[-1]] = np.repeat(
            labels, np.diff(pair.sentences)
        )
    return np.concatenate([pair.tokens, answering])
