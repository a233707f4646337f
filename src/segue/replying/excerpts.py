"""Passages cut to the sentences that matter, for a language model to read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from segue.index.encoder import Floats
from segue.language.text import word_count
from segue.replying.quoting import Piece, Quote, pieces_of
from segue.selection.sentences import Break
from segue.types import Passage


class _Growth(NamedTuple):
    worth: float  # the gain in probability for each word
    words: int
    row: int
    run: range  # of the passage's pieces, once it has grown


def excerpts(
    passages: Sequence[Passage],
    probabilities: Mapping[int, float],
    focus: Mapping[int, Floats],
    most_words: int,
) -> list[Quote]:
    """Returns at most one unbroken run of each passage, chosen to hold the answer in few words.

    `probabilities` has the rows, best first. One without a `focus` comes whole or not at all.
    The likeliest sentence of the best passage is always given, even if it is over the budget.
    """
    pieces = {row: _pieces(passages, row, p, focus.get(row)) for row, p in probabilities.items()}
    lengths = {
        row: [word_count(passages[row].text[piece.start : piece.stop]) for piece in own]
        for row, own in pieces.items()
    }

    def growths(row: int) -> Iterator[_Growth]:
        """Yields each way to begin the passage's run, or to extend it on one side."""
        count, run = len(pieces[row]), runs.get(row, range(0))
        sides = [range(run.start - 1, -1, -1), range(run.stop, count)]
        for side in sides if run else (range(at, at + 1) for at in range(count)):
            gain, words = 0.0, 0
            for at in side:
                gain, words = gain + pieces[row][at].chance, words + lengths[row][at]
                grown = range(min(at, run.start), max(at + 1, run.stop)) if run else side
                yield _Growth(gain / max(words, 1), words, row, grown)

    best = next(iter(pieces))
    centre = max(range(len(pieces[best])), key=lambda at: pieces[best][at].chance)
    runs, left = {best: range(centre, centre + 1)}, most_words - lengths[best][centre]
    options = {row: list(growths(row)) for row in pieces}
    while fitting := [each for own in options.values() for each in own if each.words <= left]:
        chosen = max(fitting, key=lambda each: each.worth)
        runs[chosen.row], left = chosen.run, left - chosen.words
        options[chosen.row] = list(growths(chosen.row))
    spans = {
        row: slice(pieces[row][r[0]].start, pieces[row][r[-1]].stop) for row, r in runs.items()
    }
    texts = {row: passages[row].text[spans[row]] for row in pieces if row in spans}
    return [Quote(row, text.strip("\n").rstrip()) for row, text in texts.items()]


def _pieces(
    passages: Sequence[Passage], row: int, probability: float, shares: Floats | None
) -> list[Piece]:
    if shares is None:
        return [Piece(row, 0, len(passages[row].text), probability)]
    return pieces_of(passages, row, Break.SENTENCE, shares * probability)
