"""The public object, and the only place that joins the parts."""

import copy
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypedDict, Unpack

from segue.conversation import (
    ABSTENTIONS,
    Message,
    Messages,
    clean_history,
    is_clarifying,
    read_messages,
    with_usual_refusal,
)
from segue.documents import ReadOptions, read_paths
from segue.documents.collection import ReadKeywords
from segue.errors import InputError, NoPassagesError
from segue.index.building import Summary, open_index, open_passages, update_index
from segue.index.choice import EncoderChoice
from segue.index.corpus import Corpus, FilteredCorpus
from segue.index.encoder import MINILM, Encoder
from segue.index.filters import Where, filter_of
from segue.index.search import top
from segue.index.store import store_at
from segue.inputs import path_of
from segue.language.identification import language_of_user
from segue.language.locale import ENGLISH_LOCALE, locale_for
from segue.loading import Model, PathLike, encoder_choice, load_generator, load_model
from segue.replying.clarifying import completed
from segue.replying.guide import SAMPLE, Guide
from segue.replying.overview import Overview, main_topics
from segue.replying.replier import Replier, Turn
from segue.replying.responder import QuoteResponder
from segue.selection.candidates import find_candidates
from segue.selection.context import Context, read_context
from segue.selection.translations import likely_languages, without_translations
from segue.selection.wording import in_documents_words
from segue.types import Passage, Reply, Source

if TYPE_CHECKING:
    from segue.corrections.corrector import Corrector, FollowedFile


class Options(TypedDict, total=False):
    """The keywords of every constructor."""

    model: PathLike | None  # "default", "multilingual", "fast", or a trained model's folder
    encoder: PathLike | None  # a folder with all-MiniLM-L6-v2 as ONNX, in place of the download
    min_confidence: float | None  # below it the reply is an abstention; each model has its own
    generator: PathLike | None  # a Hugging Face chat model, or an OpenAI-compatible base URL
    generator_model: str | None  # the model to ask that endpoint for
    where: Where | None  # the only passages that it may use; a turn's own filter narrows them
    corrections: PathLike | None  # a TOML file of answers that win, and of synonyms
    refusal: str | None  # what to say where the documents hold no answer


class FileOptions(Options, ReadKeywords, total=False):
    """The keywords of `from_files`."""


class Selection(NamedTuple):
    sources: list[Source]  # best first
    shift: float


class Assistant:
    """Answers a conversation from documents. Make one with `from_files`, `from_passages` or `open`.

    The messages are the whole state, so one assistant serves many conversations and threads.
    """

    def __init__(
        self,
        corpus: Corpus,
        model: Model,
        min_confidence: float | None = None,
        refusal: str | None = None,
        corrections: "FollowedFile | None" = None,
    ) -> None:
        self._corpus, self._selector, self._intents = corpus, model.selector, model.intents
        self._replier = Replier(model.responder, min_confidence, model.generator)
        self._is_word = model.encoder.knows if model.encoder else bool
        self._is_multilingual = bool(model.encoder and model.encoder.name != MINILM.name)
        self._guide = Guide(model.encoder)
        self._refusal, self._corrections = refusal, corrections

    @classmethod
    def from_files(
        cls, paths: PathLike | Iterable[PathLike], **options: Unpack[FileOptions]
    ) -> Self:
        """From files, folders and websites. What cannot be read is logged and left out."""
        others: dict[str, Any] = dict(options)
        reading = {name: others.pop(name) for name in ReadKeywords.__optional_keys__ & set(others)}
        collection = read_paths(_listed(paths), ReadOptions.of(**reading))
        return cls.from_passages(collection.passages, **others)

    @classmethod
    def from_passages(cls, passages: Iterable[Passage], **options: Unpack[Options]) -> Self:
        """From passages that you split yourself. Their ids must be unique."""
        return cls(*assemble(partial(open_passages, list(passages)), options))

    @classmethod
    def open(cls, index: PathLike, **options: Unpack[Options]) -> Self:
        """From an index that `segue index` wrote. The assistant follows its later updates."""
        return cls(*assemble(partial(open_index, store_at(index)), options))

    @staticmethod
    def index(
        paths: PathLike | Iterable[PathLike],
        out: PathLike,
        *,
        model: PathLike | None = None,
        encoder: PathLike | None = None,
        forget: bool = False,
        **options: Unpack[ReadKeywords],
    ) -> Summary:
        """Creates an index, or brings it in line with the files, as `segue index` does."""
        reading, store = ReadOptions.of(**options), store_at(out)
        choose = encoder_choice(model, encoder).for_index
        return update_index(store, _listed(paths), reading, choose, forget=forget)

    def within(self, where: Where | None) -> Self:
        """This assistant, kept to the passages that `where` permits. It costs nothing to make."""
        narrowed = copy.copy(self)
        narrowed._corpus = FilteredCorpus(self._corpus, filter_of(where))
        return narrowed

    def select(
        self,
        messages: Messages,
        k: int = 5,
        *,
        where: Where | None = None,
        words: int | None = None,
    ) -> list[Source]:
        """The best `k` passages for the last message, even where `reply` would abstain.

        With `words`, their quotes are cut to the sentences that matter, that many words in all.
        """
        return self.rank(messages, k, where=where, words=words).sources

    def reply(self, messages: Messages, *, where: Where | None = None) -> Reply:
        """What to say to the last message, and the sources that it rests on."""
        told = with_usual_refusal(read_messages(messages), self._refusal)
        reply = self._reply(told, where)
        if self._refusal and reply.text in ABSTENTIONS:
            return replace(reply, text=self._refusal)
        return reply

    def rank(
        self,
        messages: Messages,
        k: int = 5,
        *,
        where: Where | None = None,
        words: int | None = None,
    ) -> Selection:
        """What `select` returns, with the probability that the last message changed the topic."""
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
        if words is not None and (not isinstance(words, Integral) or words < 1):
            raise InputError(f"words must be a whole number of at least 1, not {words!r}.")
        said = clean_history(with_usual_refusal(read_messages(messages), self._refusal), completed)
        corpus, corrector = FilteredCorpus(self._corpus, filter_of(where)), self._corrector()
        try:
            typed = read_context(corpus, said, k)
        except NoPassagesError:
            return Selection([], 0.0)
        context = self._reworded(typed, corpus, corrector, k)
        turn = self._ranked(said, context, self._language(said, typed))
        rows = turn.likeliest(k)
        if k > len(rows):  # the rest follow in the order of plain search
            rows = list(dict.fromkeys([*rows, *top(context.matches[-1].hybrid, k).tolist()]))[:k]
        sources = turn.excerpts(rows, words) if words else list(map(turn.source, rows))
        if corrector and (corrected := corrector.sources([typed, context], turn.best, corpus)):
            ids = {source.id for source in corrected}
            sources = [*corrected, *(source for source in sources if source.id not in ids)][:k]
        return Selection(sources, turn.shift)

    def overview(
        self,
        suggestions: Sequence[str] = (),
        *,
        where: Where | None = None,
        language: str | None = None,
    ) -> Overview:
        """The main topics, and a few questions that it has been seen to answer.

        The questions are those of your `suggestions` that it does not refuse, or else its own.
        Of documents in several languages, it keeps to those in `language`, such as "fr".
        """
        plain = self.within(where)  # a generator would make each trial slow, and may cost money
        plain._replier = replace(self._replier, responder=QuoteResponder(), generator=None)
        plain._guide = Guide(None)  # or a trial of "What can I ask?" would come back here
        return self._guide.overview(
            plain._corpus,
            lambda text: plain.reply([{"role": "user", "content": text}]),
            suggestions,
            language if self._is_multilingual else None,
        )

    def topics(self, *, where: Where | None = None) -> list[str]:
        """The main topics, as `overview` names them, without the cost of trying questions."""
        return main_topics(self._corpus.sample(SAMPLE, filter_of(where)))

    def read(
        self, file: str, around: str | None = None, reach: int = 50, *, where: Where | None = None
    ) -> list[Passage]:
        """A file's passage with the id `around`, or its first, and up to `reach` on either side.

        It reads only the index. The list is empty if that holds no such passage.
        """
        if not isinstance(reach, Integral) or reach < 0:
            raise InputError(f"reach must be a whole number of at least 0, not {reach!r}.")
        return self._corpus.around(file, around, reach, filter_of(where))

    def _reply(self, told: list[Message], where: Where | None) -> Reply:
        corpus, corrector = FilteredCorpus(self._corpus, filter_of(where)), self._corrector()
        said = clean_history(told, completed)
        try:
            typed = read_context(corpus, said)
        except NoPassagesError:
            return Reply(
                locale_for(self._language(told, None)).abstention,
                "abstain",
                [],
                shift=0.0,
                confidence=0.0,
            )
        context = self._reworded(typed, corpus, corrector)
        language = self._language(told, typed)
        locale = locale_for(language, *context.index.analyzer.languages)
        # Small talk needs no ranking.
        ranked = cache(partial(self._ranked, said, context, language))
        if corrector and (sources := corrector.sources([typed, context], ranked().best, corpus)):
            text = "\n\n".join(source.quote for source in sources)
            return Reply(text, "answer", sources, ranked().shift, confidence=sources[0].score)
        if self._guide.is_wanted(typed.matches[-1]):
            return self.overview(where=where, language=language).as_reply(locale)
        intent, chance = self._intents.of(said[-1].text, typed.matches[-1])
        if intent in locale.small_talk:
            return Reply(locale.small_talk[intent], "smalltalk", [], shift=0.0, confidence=chance)
        if intent == "more" and len(said) > 1:
            # The nearest passage is likely the very one that the owner has overruled.
            if corrector and corrector.has_written(said[-2].text, corpus):
                return Reply(locale.nothing_more, "abstain", [], shift=0.0, confidence=0.0)
            return self._replier.to_request_for_more(ranked())
        return self._replier.to_question(ranked(), may_clarify=not is_clarifying(told))

    def _corrector(self) -> "Corrector | None":
        return self._corrections.current() if self._corrections else None

    def _reworded(
        self, context: Context, corpus: Corpus, corrector: "Corrector | None", least: int = 0
    ) -> Context:
        if corrector:
            context = corrector.synonyms.applied(context, corpus, least)
        return in_documents_words(context, corpus, self._is_word, least)

    def _language(self, messages: list[Message], context: Context | None) -> str:
        if not self._is_multilingual:
            return ENGLISH_LOCALE.language
        likely = likely_languages(context.index, context.matches[-1]) if context else ()
        return language_of_user([text for role, text in messages if role == "user"], likely)

    def _ranked(self, said: list[Message], context: Context, language: str) -> Turn:
        index = context.index
        candidates = without_translations(index, find_candidates(context), language)
        ranking = self._selector.rank(context, candidates)
        locale = locale_for(language, *index.analyzer.languages)
        return Turn(
            said, index.passages, candidates, ranking, context.last_source, index.analyzer, locale
        )


def _listed(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def assemble(
    opened: Callable[[EncoderChoice], tuple[Corpus, Encoder]], options: Options
) -> tuple[Corpus, Model, float | None, str | None, "FollowedFile | None"]:
    """An assistant's parts. The options are checked before the corpus, which may take long."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"There is no option {min(unknown)!r}.")
    least = options.get("min_confidence")
    if least is not None and not (isinstance(least, int | float) and 0 <= least <= 1):
        raise InputError(f"min_confidence must be from 0 to 1, not {least!r}.")
    where = filter_of(options.get("where"))
    name, path = options.get("model"), options.get("corrections")
    choice = encoder_choice(name, options.get("encoder"))
    model = load_model(name) if choice.name and name else None
    generator = load_generator(
        os.fspath(options.get("generator") or ""), options.get("generator_model")
    )
    if path:
        from segue.corrections.corrector import FollowedFile, check_file  # pydantic is slow

        check_file(path_of(path))
    corpus, encoder = opened(choice)
    corrections = FollowedFile(path_of(path), encoder, corpus) if path else None
    model = (model or load_model(name, encoder.name))._replace(encoder=encoder)
    if generator:  # it takes the place of a decoder
        model = model._replace(responder=QuoteResponder(), generator=generator)
    return FilteredCorpus(corpus, where), model, least, options.get("refusal"), corrections
