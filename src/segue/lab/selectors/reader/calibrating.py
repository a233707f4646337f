"""Fits the constants that turn the reader's outputs into a reply, on held-out turns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from segue.batching import chunks
from segue.index.encoder import Floats
from segue.index.outline import Rows
from segue.index.search import top
from segue.lab.selectors.augmentation import Conversation
from segue.lab.selectors.reader.network import ReaderNetwork
from segue.language.text import word_count
from segue.progress import progress
from segue.replying.replier import Turn
from segue.selection.candidates import find_candidates
from segue.selection.context import Context
from segue.selection.judging import (
    SUREST,
    Calibration,
    confidence_signals,
    judge,
    mixed,
    priors_of,
    read_contenders,
)
from segue.selection.pairs import Pair, PairWriter
from segue.selection.reader import Reading, reading_of
from segue.selection.selector import Ranking, Selector
from segue.types import Passage

# What the product promises, and the fit keeps to.
MEDIAN_READ = 4  # passages in a turn
MEAN_WORDS = 100  # in an answer
REFUSED_SHARE = 0.07  # of those with an answer. Live, on hard documents, it is twice that.
# In a small corpus any passage stands out, so only absolute signals say whether there is an answer.
ANSWERABLE_SIGNALS = ("constant", "best_score", "all_scores", "first_stage")
RIGHT_SIGNALS = ("constant", "best_score", "best_share", "best_prior")
FACT_CHARACTERS = 60  # of an answer's start, which a quote must hold to count as right
TURNS_AT_ONCE = 64
SHRINKAGE = 1e-3  # keeps a fit finite on a few turns


class Trial(NamedTuple):
    """A turn with every passage of its shortlist read, so that any constants can be tried on it."""

    conversation: Conversation
    passages: Sequence[Passage]
    candidates: Rows
    first: Ranking
    pairs: dict[int, Pair]  # these two are by row
    readings: dict[int, Reading]
    last_source: int | None

    @property
    def priors(self) -> Floats:
        return priors_of(self.first)

    def read(self, calibration: Calibration) -> dict[int, Reading]:
        return read_contenders(
            self.priors, self.candidates, self.passages, self.readings.__getitem__, calibration
        )

    def turn(self, calibration: Calibration) -> Turn:
        judgement = judge(
            self.first, self.candidates, self.passages, self.readings.__getitem__, calibration
        )
        return Turn(
            self.conversation.messages, self.passages, self.candidates, judgement, self.last_source
        )

    def is_gold(self, row: int) -> bool:
        return self.passages[row].id in self.conversation.gold

    def is_answered_by(self, turn: Turn) -> bool:
        quotes, labels = turn.quotes(), self.conversation.labels
        if not (labels and labels.parts):
            return any(self.is_gold(quote.row) for quote in quotes)
        text = "\n".join(quote.text for quote in quotes)
        return all(any(e.text[:FACT_CHARACTERS] in text for e in part) for part in labels.parts)


def trials_of(
    turns: Iterable[tuple[Conversation, Context]], first_stage: Selector, writer: PairWriter
) -> list[Trial]:
    """Not yet read."""
    trials = []
    for conversation, context in turns:
        rows, passages = find_candidates(context), context.index.passages
        trial = Trial(
            conversation,
            passages,
            rows,
            first_stage.rank(context, rows),
            {},
            {},
            context.last_source,
        )
        question = writer.question(context)
        for row in rows[top(trial.priors, Calibration.most_read)].tolist():
            trial.pairs[row] = writer.pair(question, passages[row])
        trials.append(trial)
    return trials


@torch.no_grad()
def read_by(network: ReaderNetwork, trials: Sequence[Trial]) -> list[Trial]:
    """The trials, with this network's readings."""
    network.eval()
    read = [trial._replace(readings={}) for trial in trials]
    with progress("Reading", len(read), "turns") as bar:
        for some in chunks(read, TURNS_AT_ONCE):
            pairs = [(trial, row, pair) for trial in some for row, pair in trial.pairs.items()]
            outputs = (out.cpu().numpy() for out in network.read([p.tokens for *_, p in pairs]))
            for (trial, row, pair), verdicts, answering in zip(pairs, *outputs, strict=True):
                trial.readings[row] = reading_of(pair, verdicts, answering)
            bar.update(len(some))
    return read


def calibrate(trials: Sequence[Trial]) -> Calibration:
    """Each constant in turn, given those before it."""
    answerable = [trial for trial in trials if trial.conversation.answerable]
    fitted = _fit_mix(answerable)

    def tried(name: str, values: Iterable[float]) -> list[Calibration]:
        return [replace(fitted, **{name: float(f"{value:.3g}")}) for value in values]  # type: ignore[arg-type]

    def median_read(calibration: Calibration) -> float:
        return float(np.median([len(trial.read(calibration)) for trial in trials]))

    def mean_words(calibration: Calibration) -> float:
        quotes = (quote for trial in answerable for quote in trial.turn(calibration).quotes())
        return sum(word_count(quote.text) for quote in quotes) / len(answerable)

    def rightly_asked_back(calibration: Calibration) -> int:
        asking = (trial for trial in answerable if trial.turn(calibration).choices())
        labels = (trial.conversation.labels for trial in asking)
        return sum(1 if each and each.is_ambiguous else -1 for each in labels)

    options = tried("min_ambiguity", [4, 2, 1, 0, -1])
    fitted = max(options, key=rightly_asked_back)
    options = tried("hopeful_score", np.arange(8, -4, -0.25))
    fitted = next((each for each in options if median_read(each) <= MEDIAN_READ), options[-1])
    options = tried("word_price", np.geomspace(2e-4, 1e-2, 12))
    fitted = next((each for each in options if mean_words(each) <= MEAN_WORDS), options[-1])
    has_answer = [trial.conversation.answerable for trial in trials]
    is_right = [trial.is_answered_by(trial.turn(fitted)) for trial in answerable]
    fitted = replace(
        fitted,
        answerable=_regression(trials, fitted, ANSWERABLE_SIGNALS, has_answer),
        right_if_answerable=_regression(answerable, fitted, RIGHT_SIGNALS, is_right),
    )
    confidences = [trial.turn(fitted).ranking.confidence for trial in answerable]
    return replace(fitted, min_confidence=round(float(np.quantile(confidences, REFUSED_SHARE)), 3))


def _fit_mix(trials: Sequence[Trial]) -> Calibration:
    """The weights under which the right passages are likeliest, and an unread passage's score."""
    table = np.zeros((3, len(trials), Calibration.most_read))
    table[1] = np.log(SUREST) * 10
    for line, trial in enumerate(trials):
        priors = dict(zip(trial.candidates.tolist(), trial.priors, strict=True))
        columns = [
            (each.score, priors[row], trial.is_gold(row)) for row, each in trial.readings.items()
        ]
        table[:, line, : len(columns)] = np.transpose(columns)
    scores, priors_, gold = torch.from_numpy(table[:, table[2].any(1)])

    def loss(weights: torch.Tensor) -> torch.Tensor:
        chances: torch.Tensor = (weights[0] * scores + weights[1] * priors_).softmax(1)
        return torch.neg((chances * gold).sum(1).log().mean())

    score_weight, prior_weight = _minimised(loss, 2)
    unread_score = round(float(scores[:, 1:].median()), 2)
    return Calibration(score_weight, prior_weight, unread_score)


def _regression(
    trials: Sequence[Trial], calibration: Calibration, names: Sequence[str], outcomes: list[bool]
) -> dict[str, float]:
    """The weights of a logistic regression of the outcomes on these signals."""
    rows = []
    for trial in trials:
        readings = trial.read(calibration)
        signals = confidence_signals(
            trial.first, readings, mixed(trial.priors, readings, calibration)
        )
        rows.append([signals[name] for name in names])
    inputs = torch.tensor(rows, dtype=torch.float64)

    def loss(weights: torch.Tensor) -> torch.Tensor:
        logits = inputs @ weights
        return functional.binary_cross_entropy_with_logits(logits, inputs.new_tensor(outcomes))

    return dict(zip(names, _minimised(loss, len(names)), strict=True))


def _minimised(loss: Callable[[torch.Tensor], torch.Tensor], size: int) -> list[float]:
    weights = torch.zeros(size, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        value = loss(weights) + SHRINKAGE * weights.square().sum()
        value.backward()
        return value

    optimizer.step(step)
    return [round(weight, 4) for weight in weights.tolist()]
