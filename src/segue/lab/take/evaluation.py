"""TAKE over a data set's examples, with the routings of Table 7 and the variants of Table 6."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from segue.batching import chunks
from segue.index.encoder import Encoder
from segue.index.outline import outline_of
from segue.index.search import top
from segue.lab.datasets import Dataset, Example, Kind, Turn
from segue.lab.metrics.pools import seeded_rng, shuffled, with_pools
from segue.lab.metrics.predictions import DEPTH, Prediction
from segue.lab.take.cues import Placed
from segue.lab.take.decoder import Prompt, passage_count
from segue.lab.take.inputs import Question, question_of
from segue.lab.take.model import Take
from segue.progress import progress
from segue.types import Passage

REPLIES_AT_ONCE = 16


def with_distant_labels(dataset: Dataset) -> Dataset:
    """Section 2.6: a turn inherits if its topic was that of any earlier reply, and else shifts."""
    ids = [passage.id for passage in dataset.passages]
    topic_of = dict(zip(ids, outline_of(dataset.passages)[0].subject.tolist(), strict=True))

    def labelled(example: Example) -> Example:
        earlier = {topic_of[turn.passage] for turn in example.turns if turn.passage}
        topic = topic_of[example.source]
        kind: Kind = "inherited" if topic in earlier else "shifted"
        return example if example.kind == "first" else replace(example, kind=kind)

    examples, development = (
        list(map(labelled, e)) for e in (dataset.examples, dataset.development)
    )
    return replace(dataset, examples=examples, development=development)


class Reader:
    """Turns examples into what the model reads."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = {passage.id: passage for passage in passages}
        self._places = dict(
            zip(self.passages, outline_of(passages)[0].position.tolist(), strict=True)
        )

    def question(self, example: Example) -> Question:
        ranks = {id_: rank for rank, id_ in enumerate(example.found)}
        used = [self.placed(turn.passage) if turn.passage else None for turn in example.turns]
        pool = [self.placed(id_)._replace(rank=ranks.get(id_)) for id_ in example.pool]
        return question_of(example.said, used, pool, example.chosen_topic)

    def placed(self, id_: str) -> Placed:
        return Placed(self.passages[id_], self._places[id_])

    def prompt(self, example: Example, knowledge: Sequence[str]) -> Prompt:
        texts = (self.passages[id_].text or self.passages[id_].title for id_ in knowledge)
        return Prompt(tuple(texts), tuple(example.said))


@dataclass(frozen=True)
class TakePredictor:
    """Predicts with TAKE. A variant made with `dataclasses.replace` shares its caches."""

    take: Take
    reader: Reader
    right_routes: float | None = None  # the share of turns routed by their label; None is learned
    top_two: str = "inherited"  # the turns on which the decoder gets two passages, or "all", "none"
    written: dict[Prompt, str] = field(default_factory=dict)

    def prepare(self, examples: Sequence[Example], encoder: Encoder) -> list[Example]:
        selector, passages = self.take.selector, list(self.reader.passages.values())
        pooled = with_pools(examples, passages, encoder, selector.settings.pool_size)
        selector.encoder.prepare([p for e in pooled for p in self.reader.question(e).pool])
        return list(map(shuffled, pooled))

    def predict(self, examples: Sequence[Example]) -> list[Prediction]:
        shifts = None
        if self.right_routes is not None:
            is_right = [seeded_rng(example).random() < self.right_routes for example in examples]
            shifts = [
                (e.kind != "inherited") == right
                for e, right in zip(examples, is_right, strict=True)
            ]
        choices = self.take.selector.choose(list(map(self.reader.question, examples)), shifts)
        return [
            Prediction([example.pool[at] for at in top(choice.probabilities, DEPTH)], choice.shift)
            for example, choice in zip(examples, choices, strict=True)
        ]

    def reply(self, examples: Sequence[Example], made: Sequence[Prediction]) -> list[str]:
        prompts = [
            self.reader.prompt(
                example, prediction.ranking[: passage_count(prediction.shift or 0, self.top_two)]
            )
            for example, prediction in zip(examples, made, strict=True)
        ]
        if self.take.decoder is None:
            return [prompt.knowledge[0] for prompt in prompts]
        new = [prompt for prompt in dict.fromkeys(prompts) if prompt not in self.written]
        new.sort(key=lambda prompt: sum(map(len, prompt.knowledge)))  # for less padding
        with progress("Writing replies", len(new), "replies") as bar:
            for batch in chunks(new, REPLIES_AT_ONCE):
                self.written.update(zip(batch, self.take.decoder.generate(batch), strict=True))
                bar.update(len(batch))
        return [self.written[prompt] for prompt in prompts]

    def with_own_choice(self, turn: Turn, made: Prediction) -> Turn:
        return turn._replace(passage=made.ranking[0])

    def routed(self, right_routes: float | None) -> Self:
        return replace(self, right_routes=right_routes)


def prepare(take: Take, dataset: Dataset, encoder: Encoder) -> tuple[TakePredictor, list[Example]]:
    """The predictor, and the examples with their pools and distant labels."""
    # A tuned encoder's vectors serve no other model, and are not worth their room on the disk.
    take.selector.encoder.freeze(on_disk=take.selector.settings.is_frozen)
    predictor = TakePredictor(take, Reader(dataset.passages))
    return predictor, predictor.prepare(with_distant_labels(dataset).examples, encoder)
