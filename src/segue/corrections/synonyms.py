"""Words and phrases that the owner says mean the same."""

from collections.abc import Sequence

import regex

from segue.index.corpus import Corpus
from segue.language.text import SPACED_LETTER
from segue.selection.context import Context, read_context


class Synonyms:
    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self._groups = {_key(phrase): group for group in groups for phrase in group}
        longest_first = sorted(self._groups, key=len, reverse=True)
        either = "|".join(r"\s+".join(map(regex.escape, key.split())) for key in longest_first)
        whole = rf"(?<!{SPACED_LETTER})({either or '(?!)'})(?:e?s)?(?!{SPACED_LETTER})"
        self._pattern = regex.compile(whole, regex.IGNORECASE | regex.V1)

    def unified(self, text: str) -> str:
        """Returns the text with each synonym replaced by the first of its list."""
        return self._pattern.sub(lambda found: self._group(found)[0], text)

    def applied(self, context: Context, corpus: Corpus, least: int = 0) -> Context:
        """Returns the context with its last message in the documents' choice of synonyms."""
        *earlier, last = context.messages
        if (text := self._reworded(last.text, corpus)) == last.text:
            return context
        return read_context(corpus, [*earlier, last._replace(text=text)], least)

    def _reworded(self, text: str, corpus: Corpus) -> str:
        phrases = [
            phrase for found in self._pattern.finditer(text) for phrase in self._group(found)
        ]
        if not phrases:
            return text
        phrases = list(dict.fromkeys(phrases))
        index, [match] = corpus.match([" ".join(phrases)])
        unseen = index.tables.terms.unseen(match.terms)

        def reworded(found: regex.Match[str]) -> str:
            used = [
                each for each in self._group(found) if unseen.isdisjoint(index.analyzer.terms(each))
            ]
            others = [each for each in used if _key(each) != _key(found[1])]
            first, *rest = others if others and others == used else [found[0], *others]
            return f"{first} ({', '.join(rest)})" if rest else first

        return self._pattern.sub(reworded, text)

    def _group(self, found: regex.Match[str]) -> Sequence[str]:
        return self._groups.get(_key(found[1]), [found[0]])


def _key(phrase: str) -> str:
    return " ".join(phrase.lower().split())
