"""What the reader reads: the conversation, newest message first, and then one passage.

    [CLS] last message [SEP] last reply [SEP] the message before [SEP] ... headings : text [SEP]

Each token also has a role, and a mark that says where else its word stands. Trained weights depend
on every number here, so a change needs a new model format.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np
import regex
from numpy.typing import NDArray
from tokenizers import Tokenizer

from segue.documents.links import unlinked
from segue.inputs import well_formed
from segue.language.analysis import Analyzer
from segue.language.text import PAIRED_LETTER, logograms
from segue.selection.context import Context
from segue.selection.sentences import sentences_of
from segue.types import Passage

MESSAGE_TOKENS, EARLIER_TOKENS, QUOTE_TOKENS, HISTORY_TOKENS = 64, 24, 8, 54
TOPIC_TOKENS, TITLE_TOKENS, SOURCE_TOKENS, PASSAGE_TOKENS = 20, 36, 14, 248
MOST_TOKENS = 384
READ_CHARACTERS = 2048  # at each end of a text, which spares the tokenizer what would be cut
QUOTED_SHARE = 0.5  # of a reply's phrases in one passage, for the reply to be a quote of it
CACHED_TEXTS = 2**14

# The reader's outputs for a pair: its score, three for the part that it answers, and ambiguity.
VERDICTS = 5

Item = TypeVar("Item")

_WORD = regex.compile(
    rf"(?V1)(?P<paired>{PAIRED_LETTER}+)|[[\p{{L}}\p{{M}}]--{PAIRED_LETTER}]+|\d+"
)
_MARKDOWN = re.compile(r"[*`]|-{4,}")


class Role(IntEnum):
    MESSAGE = 0
    PREVIOUS_MESSAGE = 1
    OLDER_MESSAGE = 2
    REPLY = 3
    REPLY_HEADING = 4
    # A passage's headings, by how near it is to the passage that was last quoted.
    HEADING = 5
    HEADING_IN_FILE = 6
    HEADING_IN_TOPIC = 7
    HEADING_IN_SECTION = 8
    TEXT = 9
    QUOTED_TEXT = 10  # an earlier reply gave this sentence


class Mark(IntEnum):
    NONE = 0
    # A word of the conversation.
    IN_PASSAGE = 1
    IN_OTHER_PASSAGES = 2
    IN_NO_PASSAGE = 3
    # A word of the passage, by where it was last said.
    IN_MESSAGE = 4
    IN_PREVIOUS_MESSAGE = 5
    IN_LAST_REPLY = 6
    IN_OLDER_MESSAGE = 7
    IN_OLDER_REPLY = 8


ROLES, MARKS = len(Role), len(Mark)


class Token(NamedTuple):
    id: int
    term: str = ""  # the stem of its word, unless that is a stop word


class Question(NamedTuple):
    """The conversation's side of a pair."""

    tokens: list[tuple[Token, Role]]
    unseen: set[str]  # its terms that no passage holds
    said: dict[str, Mark]
    replies: str
    source: Passage | None  # the passage that was last quoted
    analyzer: Analyzer


class Pair(NamedTuple):
    tokens: NDArray[np.int32]  # (3, tokens): their ids, roles and marks
    sentences: NDArray[np.int32]  # the bounds of each one's tokens; equal ones if it was left out


class PairWriter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        ids = map(tokenizer.token_to_id, ("[CLS]", "[SEP]", "<s>", "</s>"))  # DeBERTa's, or XLM-R's
        self._cls, self._sep = [Token(id_) for id_ in ids if id_ is not None][:2]
        tokenizer.encode_special_tokens = True  # one that a user has typed stays plain text
        self._tokens = lru_cache(CACHED_TEXTS)(self._tokenized)

    def question(self, context: Context) -> Question:
        *earlier, (message, _) = zip(context.messages, context.matches, strict=True)
        analyzer = context.index.analyzer
        asked = both_ends(self._tokens(message.text, analyzer), MESSAGE_TOKENS)
        said = dict.fromkeys(_terms(self._tokens(message.text, analyzer)), Mark.IN_MESSAGE)
        history: list[tuple[Token, Role]] = []
        source, seen_roles = None, set()
        for (role, text), match in reversed(earlier):
            parts, is_latest = [], role not in seen_roles
            tokens = self._tokens(text, analyzer)
            seen_roles.add(role)
            if role == "user":
                mark = Mark.IN_PREVIOUS_MESSAGE if is_latest else Mark.IN_OLDER_MESSAGE
                own = Role.PREVIOUS_MESSAGE if is_latest else Role.OLDER_MESSAGE
                parts.append((both_ends(tokens, EARLIER_TOKENS), own))
            else:
                mark = Mark.IN_LAST_REPLY if is_latest else Mark.IN_OLDER_REPLY
                if match.phrase_coverage[match.likeliest_source] < QUOTED_SHARE:
                    parts.append((both_ends(tokens, EARLIER_TOKENS), Role.REPLY))
                elif is_latest:  # its headings say more of a long quote than its own words can
                    source = context.index.passages[match.likeliest_source]
                    headings = both_ends(self._headings(source, analyzer), SOURCE_TOKENS)
                    parts += [(headings, Role.REPLY_HEADING), (tokens[:QUOTE_TOKENS], Role.REPLY)]
                    tokens = tokens + headings
            said = dict.fromkeys(_terms(tokens), mark) | said
            history += [(token, own) for part, own in parts for token in part]
            history += [(self._sep, own) for _, own in parts[-1:]]

        told = [(token, Role.MESSAGE) for token in (self._cls, *asked, self._sep)]
        told += history[:HISTORY_TOKENS]
        unseen = context.index.tables.terms.unseen(_terms(token for token, _ in told))
        replies = "\n".join(text for role, text in context.messages if role == "assistant")
        return Question(told, unseen, said, replies, source, analyzer)

    def pair(self, question: Question, passage: Passage) -> Pair:
        texts = [passage.text[start:stop].strip() for start, stop, _ in sentences_of(passage.text)]
        role = _heading_role(passage, question.source)
        read = [(token, role) for token in self._headings(passage, question.analyzer)]
        whole = [self._tokens(text, question.analyzer) for text in texts]
        sentences = _excerpt(whole, PASSAGE_TOKENS - len(read), question)
        bounds = [len(question.tokens) + len(read)]
        for text, sentence in zip(texts, sentences, strict=True):
            role = Role.QUOTED_TEXT if text in question.replies else Role.TEXT
            read += [(token, role) for token in sentence]
            bounds.append(bounds[-1] + len(sentence))
        read.append((self._sep, Role.TEXT))

        whereabouts = dict.fromkeys(question.unseen, Mark.IN_NO_PASSAGE) | {"": Mark.NONE}
        whereabouts |= dict.fromkeys(_terms(token for token, _ in read), Mark.IN_PASSAGE)
        marks = [whereabouts.get(t.term, Mark.IN_OTHER_PASSAGES) for t, _ in question.tokens]
        marks += [question.said.get(token.term, Mark.NONE) for token, _ in read]
        tokens, roles = zip(*question.tokens, *read, strict=True)
        ids = [token.id for token in tokens]
        return Pair(np.array([ids, roles, marks], np.int32), np.array(bounds, np.int32))

    def _headings(self, passage: Passage, analyzer: Analyzer) -> list[Token]:
        topic = " / ".join(name for name in passage.topic[-3:] if name != passage.title)
        tokens: list[Token] = []
        for heading, most, sign in ((topic, TOPIC_TOKENS, "/"), (passage.title, TITLE_TOKENS, ":")):
            if heading.strip():
                tokens += [
                    *both_ends(self._tokens(heading, analyzer), most),
                    *self._tokens(sign, analyzer),
                ]
        return tokens

    def _tokenized(self, text: str, analyzer: Analyzer) -> list[Token]:
        if len(text) > 2 * READ_CHARACTERS:
            text = f"{text[:READ_CHARACTERS]} {text[-READ_CHARACTERS:]}"
        text = _MARKDOWN.sub("", unlinked(well_formed(text)))
        encoded = self._tokenizer.encode(text, add_special_tokens=False)
        words = list(_WORD.finditer(text))
        starts = [word.start() for word in words]
        tokens = []
        for id_, (start, end) in zip(encoded.ids, encoded.offsets, strict=True):
            at, word = bisect_right(starts, end - 1) - 1, ""
            if at >= 0 and end <= words[at].end():
                own = text[max(start, starts[at]) : end]
                word = _pair_in(own) if words[at]["paired"] else words[at][0]
            tokens.append(Token(id_, _term(word, analyzer)))
        return tokens


def _pair_in(letters: str) -> str:
    """What is searched for of a token in a script without word breaks."""
    return letters[:2] if len(letters) > 1 or logograms(letters) else ""


@lru_cache(CACHED_TEXTS)
def _term(word: str, analyzer: Analyzer) -> str:
    return next(iter(analyzer.terms(word)), "")


def _terms(tokens: Iterable[Token]) -> set[str]:
    return {token.term for token in tokens} - {""}


def _heading_role(passage: Passage, source: Passage | None) -> Role:
    if source and passage.topic == source.topic and passage.file == source.file:
        return Role.HEADING_IN_SECTION if passage.title == source.title else Role.HEADING_IN_TOPIC
    is_in_file = source and passage.file and passage.file == source.file
    return Role.HEADING_IN_FILE if is_in_file else Role.HEADING


def _excerpt(sentences: Sequence[list[Token]], room: int, question: Question) -> list[list[Token]]:
    """The sentences, emptied where there is no room: the first stays, and the most asked for."""
    if sum(map(len, sentences)) <= room:
        return list(sentences)

    def worth(place: int) -> tuple[bool, int, int]:
        marks = [question.said.get(term) for term in _terms(sentences[place])]
        return place == 0, marks.count(Mark.IN_MESSAGE), marks.count(Mark.IN_PREVIOUS_MESSAGE)

    kept: list[list[Token]] = [[] for _ in sentences]
    for place in sorted(range(len(sentences)), key=worth, reverse=True):
        kept[place] = sentences[place][:room]
        room -= len(kept[place])
    return kept


def both_ends(tokens: list[Item], most: int) -> list[Item]:
    """A message names its subject at the start, and asks at the end."""
    if len(tokens) <= most:
        return tokens
    return tokens[: most // 2] + tokens[most // 2 - most :]
