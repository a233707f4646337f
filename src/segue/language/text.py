"""Words, lengths and questions in any script, without knowing the language."""

import re
import unicodedata

import regex

# Scripts that put no space between words, and Korean, which joins its particles to them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
PAIRED_LETTER = rf"[[{_UNSPACED}\p{{Hangul}}]&&[\p{{L}}\p{{M}}]]"
SPACED_LETTER = rf"[\w--{PAIRED_LETTER}]"  # one that a word cannot end before
_RUN = regex.compile(
    rf"(?V1)(?P<paired>{PAIRED_LETTER}+)|[[\p{{L}}\p{{M}}\p{{N}}]--{PAIRED_LETTER}]+"
)

_ASCII_WORD = re.compile(r"[a-z\d]+")
# Not all marks are accents: those of Hindi are its vowels, and Russian's short i is a letter.
_ACCENT = re.compile(r"(?<!\u0438)[\u0300-\u036f]+|[\u064b-\u0652\ufe00-\ufe0f]")
_OTHER_LETTER = regex.compile(r"(?V1)[\p{L}--\p{ASCII}]")
_LOGOGRAM = regex.compile(r"\p{Han}")
_UNSPACED_LETTER = regex.compile(rf"[{_UNSPACED}]")
WORDS_PER_LOGOGRAM, WORDS_PER_LETTER = 0.6, 0.3

QUESTION_MARKS = "?\uff1f\u061f\u037e\u1367"  # also full-width, Arabic, Greek and Ethiopic
# Greek is typed with a semicolon. Japanese and Chinese may ask with a particle alone.
_OTHER_QUESTION = regex.compile(r"(?:\p{Greek} ?;|(?:[すんるたの]か|[吗嗎])。?)\Z")


def words(text: str) -> list[str]:
    """In lower case and without accents, so that "Café" meets "cafe".

    Where spaces do not part words, each two neighbouring letters count as one, as in Lucene.
    """
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).lower())
    bare = bare.replace("\u0131", "i")  # Turkish's dotless i, whose capital is the usual I
    found: list[str] = []
    for match in _RUN.finditer(unicodedata.normalize("NFC", bare)):
        run = match[0]
        pairs = range(len(run) - 1 if match["paired"] else 0)
        found += [run[at : at + 2] for at in pairs] or [run]
    return found


def has_only_ascii_letters(text: str) -> bool:
    return text.isascii() or not _OTHER_LETTER.search(text)


def has_paired_letters(text: str) -> bool:
    return any(match["paired"] for match in _RUN.finditer(text))


def logograms(word: str) -> list[str]:
    """Its Chinese characters, each of which may be a word."""
    return _LOGOGRAM.findall(word)


def word_count(text: str) -> int:
    """Returns the number of words, or where there are no spaces, about as many as English takes."""
    spaced = len(text.split())
    if text.isascii() or not (unspaced := len(_UNSPACED_LETTER.findall(text))):
        return spaced
    dense = len(_LOGOGRAM.findall(text))
    return spaced + int(WORDS_PER_LOGOGRAM * dense + WORDS_PER_LETTER * (unspaced - dense))


def is_question(text: str) -> bool:
    """Whether it ends as a question does."""
    end = text.rstrip()[-4:]
    return end.endswith(tuple(QUESTION_MARKS)) or bool(_OTHER_QUESTION.search(end))


def questions_in(text: str) -> int:
    return sum(map(text.count, QUESTION_MARKS))
