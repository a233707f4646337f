"""Where the sentences of a text are."""

import sentencex

from segue.language.identification import language_or_english

WINDOW_CHARACTERS = 4000  # the library's time can grow with the square of a paragraph's length


def sentence_spans(text: str) -> list[range]:
    """Returns the characters of each sentence, in order, without the white space round it.

    A paragraph's end or a list's next item ends a sentence, and a wrapped line does not.
    An item of a list stays whole, even if it has several sentences.
    """
    spans: list[range] = []
    at = 0
    language = language_or_english(text)
    while at < len(text):
        window = text[at : at + WINDOW_CHARACTERS]
        sentences = sentencex.get_sentence_boundaries(language, window)
        if at + len(window) < len(text) and len(sentences) > 1:
            window = window[: sentences.pop()["start_index"] or None]  # it may run on
        for sentence in sentences:
            if words := window[sentence["start_index"] : sentence["end_index"]].strip():
                start = text.index(words, at + sentence["start_index"])
                spans.append(range(start, start + len(words)))
        at += len(window)
    return spans
