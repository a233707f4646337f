"""From a ranking to a reply: the action, the quotes, and the words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from segue.conversation import Message
from segue.index.outline import Rows
from segue.index.search import top
from segue.language.analysis import ENGLISH, Analyzer
from segue.language.locale import ENGLISH_LOCALE, Locale
from segue.replying import clarifying, quoting
from segue.replying.excerpts import excerpts
from segue.replying.quoting import Quote
from segue.replying.responder import Generator, Responder
from segue.selection.judging import are_twins
from segue.selection.selector import MIN_CONFIDENCE, Decision, Judgement, Ranking
from segue.types import Passage, Reply, Source

RELATED, RELATED_AMONG = 3, 12
GENERATOR_PASSAGES = 8
CLOSE = 0.2  # of the best probability, for a twin of the best passage to count


@dataclass(frozen=True)
class Turn:
    messages: Sequence[Message]
    passages: Sequence[Passage]  # of the index, by row
    candidates: Rows
    ranking: Ranking
    last_source: int | None = None  # the row that the last reply rested on, by its words alone
    analyzer: Analyzer = ENGLISH
    locale: Locale = ENGLISH_LOCALE  # for segue's own words

    @property
    def shift(self) -> float:
        had_topic = any(message.role == "user" for message in self.messages[:-1])
        return self.ranking.shift if had_topic else 0.0

    @property
    def best(self) -> Passage:
        return self.passages[self.likeliest(1)[0]]

    def likeliest(self, count: int) -> list[int]:
        rows: list[int] = self.candidates[top(self.ranking.probabilities, count)].tolist()
        return rows

    def probability(self, row: int) -> float:
        return float(self.ranking.probabilities[self.candidates == row].sum())

    def source(self, row: int, quote: str | None = None) -> Source:
        return Source.of(self.passages[row], self.probability(row), quote)

    def twins(self) -> list[int]:
        """The best passage, and those of its twins that rank close to it."""
        best, *others = self.likeliest(RELATED_AMONG)
        close = (row for row in others if self.probability(row) >= CLOSE * self.probability(best))
        return [best, *(row for row in close if are_twins(self.best, self.passages[row]))]

    def quotes(self) -> list[Quote]:
        """What an answer would give."""
        ranking = self.ranking
        if isinstance(ranking, Decision):  # a paper's model has made its own choice
            rows = self.candidates[list(ranking.chosen)].tolist()
            return [Quote(row, self.passages[row].text) for row in rows]
        if not isinstance(ranking, Judgement):
            return quoting.whole(self.passages, self.likeliest(1)[0])
        quotes: dict[int, Quote] = {}
        twins = self.twins()
        named = clarifying.named(
            [self.passages[row] for row in twins], self.messages[-1].text, self.analyzer
        )
        compared = [twins[place] for place in named] if len(named) == 2 and 0 in named else []
        for answer in compared or ranking.answers:
            # Beside the answer to a question's other part, each is judged as if it were the best.
            scale = self.probability(self.likeliest(1)[0]) / self.probability(answer)
            chances = {
                row: shares * min(self.probability(row) * scale, 1)
                for row, shares in ranking.focus.items()
            }
            run = quoting.answering(
                self.passages, answer, chances, ranking.word_price, self.messages
            )
            quotes |= {quote.row: quote for quote in run}
        return list(quotes.values())

    def excerpts(self, rows: Sequence[int], words: int) -> list[Source]:
        """These passages, cut to the sentences that matter. Some may be left out."""
        focus = self.ranking.focus if isinstance(self.ranking, Judgement) else {}
        quotes = excerpts(self.passages, {row: self.probability(row) for row in rows}, focus, words)
        return [self.source(*quote) for quote in quotes]

    def choices(self) -> list[str]:
        """What to ask the user to choose between, if the message leaves that open."""
        if isinstance(self.ranking, Decision):
            return []
        best = self.likeliest(1)[0]
        if len(subheadings := clarifying.subheadings(self.passages, best)) > 1:
            return subheadings
        rivals = self.ranking.rivals if isinstance(self.ranking, Judgement) else []
        if len(rivals) < 2:
            rivals = self.twins()
        said = [text for role, text in self.messages[-3:] if role == "user"]
        if self.last_source is not None:
            said += [*self.passages[self.last_source].topic, self.passages[self.last_source].title]
        return clarifying.choices_between(
            [self.passages[row] for row in rivals], " ".join(said), self.analyzer
        )

    def related(self, quoted: Iterable[int] = ()) -> list[Source]:
        """The likeliest passages that were not quoted, and that say different things."""
        said = {self.passages[row].text for row in quoted}
        rows: dict[str, int] = {}
        for row in self.likeliest(RELATED_AMONG):
            if self.passages[row].text not in said:
                rows.setdefault(self.passages[row].text, row)
        return [self.source(row) for row in list(rows.values())[:RELATED]]


@dataclass(frozen=True)
class Replier:
    responder: Responder
    min_confidence: float | None  # None leaves it to the model
    generator: Generator | None = None

    def to_question(self, turn: Turn, *, may_clarify: bool = True) -> Reply:
        ranking, least = turn.ranking, self.min_confidence
        if least is None:
            least = ranking.min_confidence if isinstance(ranking, Judgement) else MIN_CONFIDENCE
        if ranking.confidence < least:
            return _abstention(turn)
        if may_clarify and (choices := turn.choices()):
            question = clarifying.question_about(choices, turn.locale)
            return Reply(
                question, "clarify", [], turn.shift, ranking.confidence, choices, turn.related()
            )
        quotes = turn.quotes()
        if self.generator:
            sources = {quote.row: turn.source(*quote) for quote in quotes}
            for row in turn.likeliest(GENERATOR_PASSAGES):
                if len(sources) < GENERATOR_PASSAGES:
                    sources.setdefault(row, turn.source(row))
            if draft := self.generator.draft(turn.messages, list(sources.values())):
                cited = dict(list(sources.items())[place] for place in draft.cited)
                return _answer(turn, draft.text, cited) if cited else _abstention(turn)
        return self._quoted(turn, quotes)

    def to_request_for_more(self, turn: Turn) -> Reply:
        quotes = []
        if (last_source := turn.last_source) is not None:
            # Look-alikes may share a quote, so of those that hold it the likeliest wins.
            last_reply = next(text for role, text in turn.messages[::-1] if role == "assistant")
            ending, rows = last_reply.rpartition("\n\n")[2], turn.likeliest(len(turn.candidates))
            row = next((row for row in rows if ending in turn.passages[row].text), last_source)
            quotes = quoting.continuing(turn.passages, row, turn.messages)
        if not quotes:
            return Reply(turn.locale.nothing_more, "abstain", [], shift=0.0, confidence=0.0)
        reply = replace(self._quoted(turn, quotes), shift=0.0, confidence=1.0, related=[])
        # A generator is shown only what is new, or it would repeat its last reply.
        unsaid = [replace(source, passage=source.quote) for source in reply.sources]
        if (
            self.generator
            and (draft := self.generator.draft(turn.messages, unsaid))
            and draft.cited
        ):
            return replace(reply, text=draft.text, sources=[reply.sources[n] for n in draft.cited])
        return reply

    def _quoted(self, turn: Turn, quotes: list[Quote]) -> Reply:
        sources = {quote.row: turn.source(*quote) for quote in quotes}
        text = self.responder.respond(turn.messages, list(sources.values()), turn.ranking)
        return _answer(turn, text, sources)


def _answer(turn: Turn, text: str, sources: Mapping[int, Source]) -> Reply:
    reply = Reply(text, "answer", list(sources.values()), turn.shift, turn.ranking.confidence)
    return replace(reply, related=turn.related(sources))


def _abstention(turn: Turn) -> Reply:
    refusal = Reply(turn.locale.abstention, "abstain", [], turn.shift, turn.ranking.confidence)
    return replace(refusal, related=turn.related())
