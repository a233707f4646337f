"""Wizard of Wikipedia: the wizard chooses one sentence, or none, from a pool for each reply."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from segue.index.lexical import Postings
from segue.index.search import top
from segue.lab.datasets.example import Dataset, Example, Exchange, examples_of
from segue.lab.datasets.files import read_json, read_json_lines
from segue.lab.datasets.wow_articles import (
    BANK,
    NOTHING,
    Articles,
    titles_by_sentence,
    withheld_titles,
)
from segue.lab.datasets.wow_fragments import with_fragments
from segue.language.analysis import ENGLISH
from segue.types import Passage

SPLITS = ("unseen", "seen")
OFFICIAL = {"unseen": "test_topic_split.json", "seen": "test_random_split.json"}

RETRIEVED = 7  # articles for each of the last two messages, as when the set was collected
LEAST_SHARED_TERMS = 2

Record = dict[str, Any]


def training(folder: Path) -> Dataset:
    sentences, development = _Sentences(), []
    if (folder / "gold_only").is_dir() and not (folder / "train.json").exists():
        examples = list(_with_synthetic_pools(folder, sentences))
    else:
        examples = list(_official(folder / "train.json", sentences))
        if (validation := folder / "valid_random_split.json").exists():
            development = list(_official(validation, sentences))
    return Dataset("wow", list(sentences.values()), examples, development=development)


def evaluation(folder: Path, split: str) -> Dataset:
    sentences, sample = _Sentences(), folder / "pooled" / f"test_{split}_wowpp.jsonl"
    if sample.exists() and not (folder / OFFICIAL[split]).exists():
        examples = [_single_turn(row, sentences) for row in read_json_lines(sample)]
    else:
        examples = list(_official(folder / OFFICIAL[split], sentences))
    return Dataset("wow", list(sentences.values()), examples)


class _Sentences(dict[str, Passage]):
    """Every sentence met so far, once. Its article is its topic."""

    def id_of(self, title: str, sentence: str) -> str:
        if sentence == NOTHING:
            passage = Passage(NOTHING, "no passages used")
        else:
            passage = Passage(f"{title}/{sentence.strip()}", sentence.strip(), topic=(title,))
        return self.setdefault(passage.id, passage).id

    def pool(self, articles: Articles) -> tuple[str, ...]:
        ids = [self.id_of(title, s) for title, text in articles.items() for s in text if s.strip()]
        return tuple(dict.fromkeys([self.id_of("", NOTHING), *ids]))


def _official(path: Path, sentences: _Sentences) -> Iterator[Example]:
    for number, dialogue in enumerate(read_json(path)):
        examples = examples_of(f"{path.stem}/{number}", _exchanges(dialogue, sentences))
        yield from (replace(e, chosen_topic=dialogue["chosen_topic"]) for e in examples)


def _exchanges(dialogue: Record, sentences: _Sentences) -> Iterator[Exchange]:
    topic, turns = dialogue["chosen_topic"], dialogue["dialog"]
    for position, turn in enumerate(turns):
        if not turn["speaker"].endswith("Wizard"):
            continue
        earlier = turns[:position][::-1]
        articles = {topic: dialogue["chosen_topic_passage"]}
        for retrieved in (
            found for before in earlier[:2] for found in before["retrieved_passages"]
        ):
            articles = retrieved | articles
        sentence = next(iter(turn.get("checked_sentence", {}).values()), NOTHING)
        # The checked passage is not always the one that holds the checked sentence.
        titles = [*turn.get("checked_passage", {}).values(), *reversed(articles)]
        title = next((t for t in titles if sentence in articles.get(t, ())), titles[0])
        offered = sentences.pool(articles)  # first, so that sentences keep their article's order
        gold = sentences.id_of(title, sentence)
        pool = tuple(dict.fromkeys([*offered, gold]))
        # A wizard who speaks first answers the topic itself.
        question = (earlier and earlier[0]["text"].strip()) or topic
        yield Exchange(question, turn["text"], (gold,), title, pool)


def _with_synthetic_pools(folder: Path, sentences: _Sentences) -> Iterator[Example]:
    """Yields the examples of a copy that has only gold sentences, with pools that BM25 finds."""
    dialogues = list(read_json_lines(folder / "gold_only" / "valid_seen.jsonl"))
    articles = with_fragments(read_json(folder / BANK), dialogues)
    withheld = withheld_titles(folder)
    bank = {title: text for title, text in articles.items() if title not in withheld}
    titles, title_of = list(bank), titles_by_sentence(bank)
    postings = Postings.of(ENGLISH.terms(" ".join([title, *text])) for title, text in bank.items())

    def exchanges(turns: Iterable[Record], topic: str) -> Iterator[Exchange]:
        reply = ""
        for turn in turns:
            question, sentence = turn["apprentice"], turn["gold_sentence"].strip()
            title = title_of.get(sentence, topic)
            offered = [topic, title]
            for message in filter(None, [question, reply]):
                scores = postings.find(ENGLISH.terms(message)).bm25()
                offered += [titles[row] for row in top(scores, RETRIEVED)]
            reply = turn["response"]
            if sentence == NOTHING or sentence in title_of:
                pool = sentences.pool({title: bank[title] for title in offered})
                yield Exchange(question, reply, (sentences.id_of(title, sentence),), title, pool)
            else:
                yield Exchange(question, reply)

    for dialogue in dialogues:
        used = (title_of.get(turn["gold_sentence"].strip()) for turn in dialogue["turns"])
        if topic := next(filter(None, used), None):
            examples = examples_of(dialogue["dialogue_id"], exchanges(dialogue["turns"], topic))
            yield from (replace(example, chosen_topic=topic) for example in examples)


def _single_turn(row: Record, sentences: _Sentences) -> Example:
    """Returns a WoW++ record as an example. Earlier replies get their nearest sentence."""
    pool = tuple(dict.fromkeys(sentences.id_of(e["title"], e["sentence"]) for e in row["pool"]))
    messages = [row["topic"], *row["history"]][len(row["history"]) % 2 :]

    def exchange(question: str, reply: str, gold: str | None) -> Exchange:
        topic = "".join(sentences[gold].topic) if gold else ""
        return Exchange(question, reply, (gold,) if gold else (), topic, pool)

    exchanges = [
        exchange(question, reply, _likeliest_source(reply, [sentences[id_] for id_ in pool]))
        for question, reply in zip(messages[:-1:2], messages[1::2], strict=True)
    ]
    if row["gold_index"] is None:  # it stays outside the pool, and the turn counts as a miss
        gold = sentences.id_of(row["gold_title"] or "", row["gold_sentence"] or NOTHING)
    else:
        gold = sentences.id_of(**row["pool"][row["gold_index"]])
    exchanges.append(exchange(messages[-1], row["response"] or "", gold))
    *_, example = examples_of(row["dialogue_id"], exchanges)
    return replace(example, has_gold_history=False, chosen_topic=row["topic"])


def _likeliest_source(reply: str, pool: list[Passage]) -> str | None:
    said = set(ENGLISH.terms(reply))
    shared = {passage.id: len(said.intersection(ENGLISH.terms(passage.text))) for passage in pool}
    best = max(shared, key=shared.__getitem__)  # of equals the first, so the chosen topic's
    return best if shared[best] >= LEAST_SHARED_TERMS else None
