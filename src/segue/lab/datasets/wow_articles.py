"""Wizard of Wikipedia's chats over whole paragraphs: find the article that the wizard drew on.

This is retrieval from a corpus, not the set's own task of choosing a sentence from a pool.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from segue.lab.datasets.example import Dataset, Example, Exchange, examples_of
from segue.lab.datasets.files import read_json, read_json_lines
from segue.types import Passage

SPLITS = ("seen",)
BANK = "passage_bank.json"
NOTHING = "no_passages_used"

Articles = dict[str, list[str]]  # each title's sentences


def training(folder: Path) -> Dataset:
    return _dataset(folder, "valid_seen", training_articles(folder))


def evaluation(folder: Path, split: str) -> Dataset:
    return _dataset(folder, f"test_{split}", read_json(folder / BANK))


def training_articles(folder: Path) -> Articles:
    bank, withheld = read_json(folder / BANK), withheld_titles(folder)
    return {title: sentences for title, sentences in bank.items() if title not in withheld}


def withheld_titles(folder: Path) -> set[str]:
    """Those of the articles that the unseen test split offers."""
    pools = read_json_lines(folder / "pooled" / "test_unseen_wowpp.jsonl")
    return {entry["title"] for record in pools for entry in record["pool"]}


def titles_by_sentence(articles: Articles) -> dict[str, str]:
    return {sentence.strip(): title for title, text in articles.items() for sentence in text}


def _dataset(folder: Path, split: str, articles: Articles) -> Dataset:
    title_of = titles_by_sentence(articles)

    def exchanges(dialogue: dict[str, Any]) -> Iterator[Exchange]:
        for turn in dialogue["turns"]:
            title = title_of.get(turn["gold_sentence"].strip(), "")
            yield Exchange(turn["apprentice"], turn["response"], (title,) if title else (), title)

    examples: list[Example] = []
    for dialogue in read_json_lines(folder / "gold_only" / f"{split}.jsonl"):
        examples += examples_of(dialogue["dialogue_id"], exchanges(dialogue))
    passages = [Passage(title, " ".join(text), title) for title, text in articles.items()]
    return Dataset("wow-articles", passages, examples)
