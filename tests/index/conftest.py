import pytest

from segue import Passage
from segue.types import Document


@pytest.fixture(scope="session")
def passages():
    """Those of the files format-*.sqlite."""
    return [
        Passage(
            "a",
            "Dogs stay free.",
            "Are pets allowed?",
            ("hotel", "Alder House"),
            file="a.csv",
            row=2,
        ),
        Passage("b", "The café opens at seven.", file="b.pdf", page=3),
    ]


@pytest.fixture(scope="session")
def write(encoder):
    """Makes these passages a store's only ones, and counts the texts that it embedded."""

    def write(store, passages):
        documents = {}
        for passage in passages:
            documents.setdefault(passage.file or "", Document("", [], [])).passages.append(passage)
        return store.update(lambda _: documents, encoder)

    return write
