"""MultiDoc2Dial: dialogues that move between US government pages, over Doc2Dial's documents."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from segue.datasets.example import Dataset, Example, Exchange, examples_of
from segue.datasets.files import read_json
from segue.types import Passage

SPLITS = ("validation",)
PASSAGE_WORDS = 90
UNANSWERABLE = "no relevant information"
VALIDATION = "multidoc2dial_dial_validation_rebuilt.json"

Dialogue = dict[str, Any]


def training(folder: Path) -> Dataset:
    """The test dialogues and Doc2Dial's training ones, less any pair in a validation set."""
    doc2dial = folder.parent / "doc2dial"
    evaluated = {
        _pair(question["utterance"], answer["utterance"])
        for path in (folder / VALIDATION, doc2dial / "doc2dial_dial_validation.json")
        for dialogue in _dialogues(path)
        for question, answer in pairwise(dialogue["turns"])
    }
    dataset = _dataset(
        folder,
        folder / "multidoc2dial_dial_test_rebuilt.json",
        doc2dial / "doc2dial_dial_train_partial.json",
        doc2dial / "doc2dial_dial_train_partial_estimated_spans.json",
    )
    kept = [e for e in dataset.examples if _pair(e.turns[-1].text, e.answer.text) not in evaluated]
    return replace(dataset, examples=kept)


def evaluation(folder: Path, split: str) -> Dataset:
    return _dataset(folder, folder / VALIDATION)


def _dataset(folder: Path, *dialogue_files: Path) -> Dataset:
    documents = _Documents(folder.parent / "doc2dial" / "doc2dial_doc.json")
    examples: list[Example] = []
    for path in dialogue_files:
        for dialogue in _dialogues(path):
            examples += examples_of(dialogue["dial_id"], _exchanges(dialogue, documents))
    return Dataset("multidoc2dial", documents.passages, examples)


class _Documents:
    def __init__(self, path: Path) -> None:
        self.passages: list[Passage] = []
        self._holding: dict[tuple[str, str], Passage] = {}
        self._ids_of_text: dict[str, list[str]] = defaultdict(list)
        for domain, documents in read_json(path)["doc_data"].items():
            for doc_id, document in documents.items():
                for number, spans in enumerate(_runs(list(document["spans"].values()))):
                    text = " ".join("".join(span["text_sp"] for span in spans).split())
                    topic = (domain, document["title"])
                    passage = Passage(f"{doc_id}/{number}", text, spans[0]["title"].strip(), topic)
                    self.passages.append(passage)
                    self._ids_of_text[text].append(passage.id)
                    self._holding.update({(doc_id, span["id_sp"]): passage for span in spans})

    def gold(self, spans: list[tuple[str, str]]) -> tuple[str, ...]:
        """The passages that hold these spans, then those with the same text."""
        holding = [self._holding[span] for span in spans]
        twins = [twin for passage in holding for twin in self._ids_of_text[passage.text]]
        return tuple(dict.fromkeys([passage.id for passage in holding] + twins))


def _runs(spans: list[dict[str, str]]) -> Iterator[list[dict[str, str]]]:
    """Spans with one title, closed at the first sentence end past PASSAGE_WORDS."""
    start = words = 0
    for end, span in enumerate(spans, 1):
        words += len(span["text_sp"].split())
        is_full = words > PASSAGE_WORDS and span["text_sp"].strip().endswith((".", "?", "!"))
        if is_full or end == len(spans) or spans[end]["title"] != span["title"]:
            yield spans[start:end]
            start, words = end, 0


def _dialogues(path: Path) -> Iterator[Dialogue]:
    for domain in read_json(path)["dial_data"].values():
        # Doc2Dial groups a domain's dialogues by document; MultiDoc2Dial lists them.
        for dialogues in domain.values() if isinstance(domain, dict) else [domain]:
            yield from dialogues


def _exchanges(dialogue: Dialogue, documents: _Documents) -> Iterator[Exchange]:
    for question, answer in pairwise(dialogue["turns"]):
        if (question["role"], answer["role"]) != ("user", "agent"):
            continue
        spans = [
            (span["doc_id"], span["id_sp"])
            if "id_sp" in span
            else (dialogue["doc_id"], span["sp_id"])
            for span in answer["references"]
            if UNANSWERABLE not in answer["utterance"].lower()
        ]
        document = spans[0][0] if spans else ""
        yield Exchange(question["utterance"], answer["utterance"], documents.gold(spans), document)


def _pair(question: str, answer: str) -> tuple[str, str]:
    return question.strip().lower(), answer.strip().lower()
