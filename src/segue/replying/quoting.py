"""Which words of the documents a reply gives: always one unbroken run of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np

from segue.conversation import Message
from segue.index.encoder import Floats
from segue.language.text import is_question, word_count, words
from segue.selection.sentences import Break, is_lead_in, sentences_of
from segue.types import Passage

ENTRY_WORDS = 300  # of a longer entry of an FAQ, one passage is enough for a reply
MORE_WORDS = 60
MOST_LEAD_INS = 3  # in a row, that a quote runs on through
SAID_SHARE = 0.9  # of a text's words in one reply, for it to count as given
REPEAT_PRICES = (4, 8, 16, 64, 4096)  # times the price of a word that the user has not seen yet


class Quote(NamedTuple):
    row: int
    text: str


class Piece(NamedTuple):
    """A run of one passage's sentences that is quoted whole or not at all."""

    row: int
    start: int
    stop: int
    chance: float = 0.0  # that it holds the answer


def whole(passages: Sequence[Passage], row: int) -> list[Quote]:
    """The passage, or the whole of a short entry of an FAQ."""
    entry = section_of(passages, row) if _is_entry(passages[row]) else [row]
    is_short = sum(word_count(passages[at].text) for at in entry) <= ENTRY_WORDS
    rows = entry if is_short else [row]
    return _quotes(passages, [Piece(at, 0, len(passages[at].text)) for at in rows])


def answering(
    passages: Sequence[Passage],
    row: int,
    chances: Mapping[int, Floats],
    word_price: float,
    earlier: Sequence[Message],
) -> list[Quote]:
    """The paragraphs around the answer that are worth their length, also past the passage's ends.

    `chances` holds, by row, each sentence's probability of being the answer. Where the user has
    seen those paragraphs, the quote is cut to the sentences that answer this question, and
    further while it would only repeat the last reply.
    """

    def best_run(rows: list[int], at: Break, price: float) -> list[Quote]:
        pieces = [p for each in rows for p in pieces_of(passages, each, at, chances.get(each))]
        own = (place for place, piece in enumerate(pieces) if piece.row == row)
        centre = max(own, key=lambda place: pieces[place].chance)
        gains = [piece.chance - price * word_count(_text(passages, piece)) for piece in pieces]
        before = int(np.cumsum([0, *gains[:centre][::-1]]).argmax())
        after = int(np.cumsum([0, *gains[centre + 1 :]]).argmax())
        return _quotes(passages, pieces[centre - before : centre + after + 1])

    if _is_entry(passages[row]):
        quotes = whole(passages, row)
    else:
        around = [at for at in section_of(passages, row) if abs(at - row) <= 1]
        quotes = best_run(around, Break.PARAGRAPH, word_price)
    if all(was_said(quote.text, earlier) for quote in quotes):
        last_reply = next((text for role, text in earlier[::-1] if role == "assistant"), "")
        for price in REPEAT_PRICES:
            quotes = best_run([row], Break.SENTENCE, price * word_price)
            if "\n\n".join(quote.text for quote in quotes) != last_reply.strip():
                break
    return quotes


def continuing(passages: Sequence[Passage], row: int, earlier: Sequence[Message]) -> list[Quote]:
    """What has not been said yet of this passage, or else of those around it. It may be nothing."""
    for at in _onward(passages, row):
        pieces = pieces_of(passages, at, Break.SENTENCE)
        texts = [_text(passages, piece) for piece in pieces]
        is_new = [text != passages[at].title and not was_said(text, earlier) for text in texts]
        if not any(is_new):
            continue
        # It goes on from the last quote, and only then back to what came before that.
        resumed = [n for n in range(1, len(pieces)) if is_new[n] and not is_new[n - 1]]
        first = last = resumed[0] if resumed else is_new.index(True)
        while is_new[last + 1 : last + 2] == [True]:
            if word_count(" ".join(texts[first : last + 1])) >= MORE_WORDS:
                break
            last += 1
        return _quotes(passages, pieces[first : last + 1])
    return []


def section_of(passages: Sequence[Passage], row: int) -> list[int]:
    """The run of passages that were cut from under one heading."""

    def place(at: int) -> tuple[object, ...]:
        return passages[at].title, passages[at].topic, passages[at].file, passages[at].row

    def is_part(at: int) -> bool:
        return place(at) == place(row)

    if not passages[row].file:  # passages that the user split are each their own
        return [row]
    before = list(takewhile(is_part, range(row - 1, -1, -1)))
    return [*before[::-1], *takewhile(is_part, range(row, len(passages)))]


def was_said(text: str, messages: Sequence[Message]) -> bool:
    """Word for word, or nearly so, as a generator or a chat's front end may have left it."""
    own = set(words(text))
    replies = (words(m.text) for m in messages if m.role == "assistant")
    return any(len(own.intersection(reply)) >= SAID_SHARE * len(own) for reply in replies)


def pieces_of(
    passages: Sequence[Passage], row: int, at: Break, chances: Floats | None = None
) -> list[Piece]:
    """A passage's pieces, which are parted only at such a break or a stronger one."""
    pieces: list[Piece] = []
    for number, (start, stop, after) in enumerate(sentences_of(passages[row].text)):
        chance = 0.0 if chances is None else float(chances[number])
        if after < at:
            _, start, _, earlier_chance = pieces.pop()
            chance += earlier_chance
        pieces.append(Piece(row, start, stop, chance))
    return pieces


def _quotes(passages: Sequence[Passage], pieces: list[Piece]) -> list[Quote]:
    """A quote for each passage of the run. After a lead-in or a bare heading, the run goes on."""
    for _ in range(MOST_LEAD_INS):
        text, row = _text(passages, pieces[-1]), pieces[-1].row
        is_open = text == passages[row].title or (is_lead_in(text) and not _is_entry(passages[row]))
        if not (is_open and row + 1 in _onward(passages, row)):
            break
        pieces = [*pieces, pieces_of(passages, row + 1, Break.PARAGRAPH)[0]]
    runs = (list(run) for _, run in groupby(pieces, lambda piece: piece.row))
    return [Quote(run[0].row, _text(passages, run[0]._replace(stop=run[-1].stop))) for run in runs]


def _onward(passages: Sequence[Passage], row: int) -> Iterator[int]:
    """Its section from here on, the section's start, and then what follows within its topic."""
    section, own = section_of(passages, row), passages[row]
    yield from sorted(section, key=lambda at: at < row)
    # In an FAQ without topics the next entry is on another subject.
    is_flat_faq = _is_entry(own) and passages[0].topic == passages[-1].topic
    for at in () if is_flat_faq else range(section[-1] + 1, len(passages)):
        other = passages[at]
        if not own.topic or other.file != own.file or other.topic[: len(own.topic)] != own.topic:
            break
        yield at


def _is_entry(passage: Passage) -> bool:
    return passage.row is not None or is_question(passage.title)


def _text(passages: Sequence[Passage], piece: Piece) -> str:
    return passages[piece.row].text[piece.start : piece.stop].strip("\n").rstrip()
