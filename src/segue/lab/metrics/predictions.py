"""What a model says of each turn, with the recorded history or with its own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Protocol

from segue.batching import chunks
from segue.index.encoder import Encoder, Floats, load_encoder
from segue.lab.datasets import Example, Turn
from segue.progress import progress

DEPTH = 20  # of a ranking: a gold passage below it counts as not found
TURNS_AT_ONCE = 32


class Prediction(NamedTuple):
    ranking: Sequence[str]  # passage ids, the best first
    shift: float | None = None
    reply: str | None = None
    answerable: float = 1.0  # the probability that the turn rests on any passage
    span: Sequence[str] = ()  # the run of passages that it rests on, if not the best one alone
    fused: Floats | None = None  # what TARG's selector tells its decoder


class Predictor(Protocol):
    def prepare(self, examples: Sequence[Example], encoder: Encoder) -> list[Example]:
        """Returns the examples with the pools that the model needs, and fills its caches."""

    def predict(self, examples: Sequence[Example]) -> list[Prediction]:
        """Returns a prediction for each example, without a reply."""

    def reply(self, examples: Sequence[Example], made: Sequence[Prediction]) -> list[str]: ...

    def with_own_choice(self, turn: Turn, made: Prediction) -> Turn:
        """Returns an earlier reply as the model would see it, had it rested on its own choice."""


def predict(
    predictor: Predictor, examples: Sequence[Example], history: str, encoder: Encoder | None = None
) -> list[Prediction]:
    """Returns a prediction for each example.

    In "own" history the model chooses for every earlier reply, whether that was grounded or not,
    so no label of an earlier turn can reach it. `encoder` finds the pools of those turns.
    """
    turns = list(examples)
    if history == "own" and (unlabelled := _unlabelled_turns(examples)):
        turns += predictor.prepare(unlabelled, encoder or load_encoder())
    made: dict[int, Prediction] = {}
    own: dict[tuple[str, ...], Prediction] = {}

    def with_own_history(example: Example) -> Example:
        if history == "gold" or not example.has_gold_history:
            return example
        said = list(example.without_sources().turns)
        for place in _replies(example):
            said[place] = predictor.with_own_choice(said[place], own[_key(example.turns, place)])
        return replace(example, turns=tuple(said))

    with progress(f"Evaluating with {history} history", len(turns), "turns") as bar:
        for rows in _shortest_first(turns):
            predictions = predictor.predict([with_own_history(turns[row]) for row in rows])
            for row, prediction in zip(rows, predictions, strict=True):
                made[row] = own[_key_of_answer(turns[row])] = prediction
            bar.update(len(rows))
    return [made[row] for row in range(len(examples))]


def with_replies(
    predictor: Predictor, examples: Sequence[Example], made: Sequence[Prediction], most: int | None
) -> list[Prediction]:
    """Returns the predictions with replies for up to `most` turns that have one recorded."""
    rows = [row for row, example in enumerate(examples) if example.answer.text.strip()]
    if most is not None and most < len(rows):
        rows = [rows[number * len(rows) // most] for number in range(most)]
    texts = predictor.reply([examples[row] for row in rows], [made[row] for row in rows])
    replies = dict(zip(rows, texts, strict=True))
    return [prediction._replace(reply=replies.get(row)) for row, prediction in enumerate(made)]


def _unlabelled_turns(examples: Sequence[Example]) -> list[Example]:
    """Returns an example for each earlier reply that has none."""
    known, added = set(map(_key_of_answer, examples)), {}
    for example in (each for each in examples if each.has_gold_history):
        for place in _replies(example):
            if (key := _key(example.turns, place)) not in known:
                added[key] = Example(
                    example.dialogue,
                    example.turns[:place],
                    Turn("assistant", example.turns[place].text),
                    frozenset(),
                    "first" if place == 1 else "inherited",
                    pool=() if example.found else example.pool,
                    chosen_topic=example.chosen_topic,
                )
    return list(added.values())


def _replies(example: Example) -> Iterator[int]:
    """Yields the places of the earlier turns that answer the user."""
    pairs = enumerate(pairwise(turn.role for turn in example.turns), 1)
    return (place for place, roles in pairs if roles == ("user", "assistant"))


def _key(turns: Sequence[Turn], place: int) -> tuple[str, ...]:
    """Returns a turn's identity by its text, since some sets give each turn its own dialogue id."""
    return tuple(turn.text for turn in turns[: place + 1])


def _key_of_answer(example: Example) -> tuple[str, ...]:
    return _key((*example.turns, example.answer), len(example.turns))


def _shortest_first(examples: Sequence[Example]) -> Iterator[list[int]]:
    """Yields batches of positions, shortest first, so earlier turns are predicted first."""
    by_length = defaultdict(list)
    for row, example in enumerate(examples):
        by_length[len(example.turns)].append(row)
    for _, rows in sorted(by_length.items()):
        yield from chunks(rows, TURNS_AT_ONCE)
