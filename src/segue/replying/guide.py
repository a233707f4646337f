"""Recognises "What can I ask?" by its meaning, and keeps the overviews that answer it."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

from segue.index.corpus import CACHED_FILTERS, Corpus
from segue.index.encoder import Encoder, Floats
from segue.index.multilingual import language_of_passage
from segue.index.search import Match
from segue.language.identification import LEAST_SHARE
from segue.replying.overview import Overview, answered_questions, main_topics
from segue.types import Passage, Reply

SAMPLE = 1000  # passages that an overview is made from
NEAR = 0.52  # of the way from an ordinary question's cosine with a request to 1

# Both lists are model-written. A message is taken for what it is nearest to.
REQUESTS = (
    "What can I ask?",
    "What can I ask you about?",
    "What topics do you cover?",
    "Which areas do you cover?",
    "Which subjects do you know about?",
    "What do you know about?",
    "What can you help me with?",
    "How can you help me?",
    "What can you do?",
    "What kind of questions can you answer?",
    "What are you able to answer?",
    "Show me some example questions.",
    "Suggest some questions to ask.",
    "What are these documents about?",
    "What is in the documentation?",
    "What do the docs cover?",
    "Show me the available topics.",
    "What information do you have?",
    "I don't know what to ask.",
    "What can we talk about?",
    "Give me an overview of what you know.",
    "What is in your knowledge base?",
    "What questions do you handle?",
    "What can this bot answer?",
    "What can I use you for?",
    "List your topics.",
    "So what do you know?",
    "Any ideas for questions?",
    "Hello, what do you cover?",
    "What subjects can you help with?",
    "What kind of information can you give me?",
    "What are your capabilities?",
    "What are you an expert in?",
    "Which questions are supported?",
    "Show topics.",
)
LOOK_ALIKES = (
    "What topics does the course cover?",
    "What does it cover?",
    "What is it about?",
    "What can it do?",
    "What can I do?",
    "What should I do?",
    "Who can I ask?",
    "Where can I ask questions?",
    "Can I ask a question?",
    "What questions will they ask me?",
    "What should I ask my doctor?",
    "Can you help me?",
    "Can you help me with my order?",
    "Who are you?",
    "Give me an example.",
    "Show me an example.",
    "Tell me more.",
    "How do I list topics?",
    "Where is the documentation?",
    "What documents do I need?",
    "What information do you need?",
    "What information do you collect about me?",
    "Which areas do you deliver to?",
    "Which subjects can I study?",
    "How can I help?",
    "Where are the docs?",
)


class Guide:
    def __init__(self, encoder: Encoder | None) -> None:
        self._encoder, self._lock = encoder, threading.Lock()
        self._overviews: OrderedDict[int, Overview] = OrderedDict()

    def is_wanted(self, match: Match) -> bool:
        """Whether a message asks what can be asked, and no passage is nearer to it than that."""
        if not self._examples:
            return False
        requests, others, least = self._examples
        rival = max(least, match.peaks["dense"], (others @ match.vector).max())
        return bool((requests @ match.vector).max() > rival)

    def overview(
        self,
        corpus: Corpus,
        ask: Callable[[str], Reply],
        suggestions: Sequence[str] = (),
        language: str | None = None,
    ) -> Overview:
        """Returns it with those of the `suggestions` that are answered, or else with its own."""
        passages = corpus.sample(SAMPLE)
        if language:  # or a page would be offered once for each of its translations
            passages = _by_language(tuple(passages)).get(language, passages)
        # Keyed by what may be seen, so it follows updates and never serves another audience.
        key = hash((*passages, *suggestions))
        if overview := self._overviews.get(key):
            return overview
        with self._lock:  # visitors who arrive together wait for one search
            if not (overview := self._overviews.get(key)):
                given = [text for text in suggestions if ask(text).action != "abstain"]
                questions = given or answered_questions(passages, ask)
                self._overviews[key] = overview = Overview(main_topics(passages), questions)
                if len(self._overviews) > CACHED_FILTERS:
                    self._overviews.popitem(last=False)
            return overview

    @cached_property
    def _examples(self) -> tuple[Floats, Floats, float] | None:
        if not self._encoder:
            return None
        requests, others = self._encoder.embed(REQUESTS), self._encoder.embed(LOOK_ALIKES)
        usual = float((requests @ others.T).mean())  # each encoder has its own scale
        return requests, others, usual + NEAR * (1 - usual)


@lru_cache(CACHED_FILTERS)
def _by_language(passages: tuple[Passage, ...]) -> dict[str | None, list[Passage]]:
    """Those in each language that a fair share of them are in."""
    groups = defaultdict(list)
    for passage in passages:
        groups[language_of_passage(passage)].append(passage)
    return {name: own for name, own in groups.items() if len(own) > LEAST_SHARE * len(passages)}
