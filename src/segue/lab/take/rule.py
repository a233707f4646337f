"""A baseline for Wizard of Wikipedia: the first unused sentence of the chosen topic's article."""

from segue.lab.datasets import Example
from segue.lab.metrics.predictions import Prediction
from segue.lab.take.evaluation import Reader


def first_unused_sentence(example: Example, reader: Reader) -> Prediction:
    used = {turn.passage for turn in example.turns}

    def order(id_: str) -> tuple[bool, bool, int]:
        passage, place, _ = reader.placed(id_)
        return passage.topic != (example.chosen_topic,), id_ in used, place

    return Prediction(sorted(example.pool, key=order))
