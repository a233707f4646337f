"""What the documents can be asked: their main topics, and questions that they answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from operator import itemgetter

import regex

from segue.documents.topics import NAMELESS_STEMS
from segue.language.identification import analyzer_of
from segue.language.locale import ENGLISH_LOCALE, Locale
from segue.language.text import is_question
from segue.types import Passage, Reply

MOST_TOPICS, MOST_QUESTIONS = 8, 4
MOST_TRIALS = 12  # each costs a turn
BROAD = 0.2  # of all passages: a folder that holds more is named by what is in it
NAME_CHARACTERS, QUESTION_CHARACTERS = 40, 80
FULL_WORDS = 40  # a section with as many makes a good first answer
NAMELESS = {*NAMELESS_STEMS, "home"}

Topic = tuple[str, ...]

_NAME = regex.compile(r"\p{L}[\w ,&'\u2019/+-]*")  # no number, version, code or sentence
_ACTIVITY = re.compile(r"[A-Z][a-z]{2,}ing (?!and |.*\b(?:is|are)\b)[a-z]")  # "Setting the clock"
_PLAIN_OPENING = re.compile(r"(?:How|What|Can|Do) ")  # unlike "But why ...?"


@dataclass(frozen=True, slots=True)
class Overview:
    topics: list[str]
    questions: list[str]

    def as_reply(self, locale: Locale = ENGLISH_LOCALE) -> Reply:
        covered = locale.topics.format("; ".join(self.topics)) if self.topics else ""
        examples = "".join(f"\n- {question}" for question in self.questions)
        text = (
            locale.overview + covered + (f"\n\n{locale.examples}\n{examples}" if examples else "")
        )
        return Reply(text, "smalltalk", [], shift=0.0, choices=list(self.questions))


def main_topics(passages: Sequence[Passage]) -> list[str]:
    """Returns the names of the largest topics."""
    groups = _groups(passages)
    if len(groups) == 1:  # a single page, whose headings are its topics
        sizes = Counter(p.title for p in passages if _is_name(p.title) and p.title not in p.topic)
        if sizes:
            return [name for name, _ in sizes.most_common(MOST_TOPICS)]
    sizes = Counter({_name_of(group): len(group) for group in groups.values()})
    del sizes[""]
    largest = dict(sizes.most_common(MOST_TOPICS))
    return [name for name in sizes if name in largest]


def answered_questions(passages: Sequence[Passage], ask: Callable[[str], Reply]) -> list[str]:
    """Returns questions made from headings, to which `ask` quotes what is under that heading."""
    found: list[str] = []
    for question, passage in islice(_proposals(passages), MOST_TRIALS):
        reply, place = ask(question), (passage.file, passage.topic, passage.title)
        if question not in found and any(
            (s.file, s.topic, s.title) == place for s in reply.sources
        ):
            found.append(question)
        if len(found) == MOST_QUESTIONS:
            break
    return found


def _groups(passages: Sequence[Passage]) -> dict[Topic, list[Passage]]:
    """Returns the passages by their highest topic that is not too broad to say anything."""
    sizes: Counter[Topic] = Counter()
    files: dict[Topic, set[str | None]] = defaultdict(set)
    for passage in passages:
        for topic in _lineage(passage):
            sizes[topic] += 1
            files[topic].add(passage.file)

    def is_broad(topic: Topic) -> bool:
        is_folder = len(files[topic]) > 1
        return sizes[topic] == len(passages) or (is_folder and sizes[topic] > BROAD * len(passages))

    groups = defaultdict(list)
    for passage in passages:
        narrow = (topic for topic in _lineage(passage) if not is_broad(topic))
        groups[next(narrow, passage.topic)].append(passage)
    return groups


def _name_of(group: Sequence[Passage]) -> str:
    """Returns the lowest name that they all stand under: a page's title rather than its file's."""
    levels = zip(*(passage.topic for passage in group), strict=False)
    shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
    return _capitalised(shared[-1]) if shared and _is_name(shared[-1]) else ""


def _proposals(passages: Sequence[Passage]) -> Iterator[tuple[str, Passage]]:
    """Yields a question from each topic in turn, the largest first, and then a second from each."""
    holders = Counter(title for title, _ in {(p.title, p.topic) for p in passages})
    placed = []
    for group in sorted(_groups(passages).values(), key=len, reverse=True):
        best = {p.title: p for p in sorted(filter(_is_askable, group), key=_rank)}
        for turn, passage in enumerate(islice(best.values(), MOST_TRIALS)):
            question = _question(passage, holders[passage.title] > 1)
            wait = turn if is_question(question) else turn + 1  # a bare heading is second best
            placed.append(((wait, *_rank(passage)), question, passage))
    titles = set()
    for _, question, passage in sorted(placed, key=itemgetter(0)):
        if passage.title not in titles:  # or look-alike pages would all offer the same
            titles.add(passage.title)
            yield question, passage


def _is_askable(passage: Passage) -> bool:
    title = passage.title
    is_section = _is_name(title) and passage.topic != (title,) and passage.text != title
    return is_section or _is_good_question(title)


def _rank(passage: Passage) -> tuple[bool, ...]:
    """Puts first what reads as a question, and has something to say."""
    title = passage.title
    is_thin = len(passage.text.split()) < FULL_WORDS
    is_odd = not (_PLAIN_OPENING.match(title) or _ACTIVITY.match(title))
    return not _is_good_question(title), is_odd, title in passage.topic, is_thin


def _question(passage: Passage, is_ambiguous: bool) -> str:
    title = passage.title
    page = next((name for name in passage.topic[::-1] if name != title and _is_name(name)), None)
    if _is_good_question(title):
        question = title
    elif _ACTIVITY.match(title):
        first, *others = title.split()
        names = set(re.findall(r"\w+", passage.text))  # they keep their capitals
        words = [
            first.lower(),
            *(w.lower() if w.istitle() and w not in names else w for w in others),
        ]
        question = f"What should I know about {' '.join(words)}?"
    else:  # no template suits every heading, or every language
        question, is_ambiguous = title, True
    return f"{_capitalised(page)}: {question}" if page and is_ambiguous else question


def _lineage(passage: Passage) -> Iterator[Topic]:
    return (passage.topic[:depth] for depth in range(1, len(passage.topic) + 1))


def _is_good_question(title: str) -> bool:
    is_short = is_question(title) and len(title) <= QUESTION_CHARACTERS
    if not is_short or re.search(r"[`\n\[<]", title):
        return False
    # "What should I do?" means nothing away from its page.
    return len(analyzer_of(title).terms(title)) > 1


def _is_name(title: str) -> bool:
    is_short = len(title) <= NAME_CHARACTERS
    return is_short and bool(_NAME.fullmatch(title)) and title.lower() not in NAMELESS


def _capitalised(name: str) -> str:
    """A folder's or a file's name is often in lower case."""
    return name.capitalize() if name.islower() else name
