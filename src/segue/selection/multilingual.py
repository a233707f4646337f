"""The shipped multilingual model, which leaves English to the English reader.

That reader is right more often, and it is in the package anyway.
"""

from collections.abc import Callable
from dataclasses import dataclass

from segue.index.multilingual import language_of_passage
from segue.index.outline import Rows
from segue.index.search import top
from segue.language.identification import language_of, language_of_user
from segue.selection.context import Context
from segue.selection.default import DefaultSelector
from segue.selection.judging import Calibration
from segue.selection.selector import Judgement


@dataclass(frozen=True)
class MultilingualSelector:
    own: DefaultSelector
    english: Callable[[], DefaultSelector]  # so that it is loaded only where it is needed

    def rank(self, context: Context, candidates: Rows) -> Judgement:
        first = self.own.first_stage.rank(context, candidates)
        shortlist = candidates[top(first.probabilities, Calibration.most_read)]
        selector = self.english() if is_all_english(context, shortlist) else self.own
        return selector.rerank(context, candidates, first)


def is_all_english(context: Context, rows: Rows) -> bool:
    """Whether the user is writing English, and none of these passages is in another language."""
    languages = context.index.analyzer.languages
    others, passages = set(languages) - {"en"}, (context.index.passages[row] for row in rows)
    said = [text for role, text in context.messages if role == "user"]
    return (
        "en" in languages
        and language_of_user(said, languages) == "en"
        # In doubt the multilingual reader is the safe one, since it reads English too.
        and language_of(said[-1]) in ("en", None)
        # A table or a listing is often in no language, or mistaken for one that the index lacks.
        and (not others or others.isdisjoint(map(language_of_passage, passages)))
    )
