"""The systems that speed.py compares. Each imports only what it needs, since that is timed too.

`build` indexes passages into a folder. `open` reads it, and gives a function from messages to ids.
"""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from measuring import Messages

from segue import Passage
from segue.documents.links import without_addresses

Search = Callable[[Messages], list[str]]

DEPTH, KEPT, RANK_SMOOTHING = 20, 5, 60


def query_of(messages: Messages) -> str:
    """The last three messages, newest first, so that it is the oldest that a model cuts off."""
    return " ".join(message["content"] for message in messages[:-4:-1])


def text_of(passage: Passage) -> str:
    """The peers get the same headings as segue does, and no links' addresses either."""
    return "\n".join(filter(None, [*passage.topic, passage.title, without_addresses(passage.text)]))


class Segue:
    def __init__(self, model: str, method: str = "select") -> None:
        self._model, self._method = model, method

    def build(self, passages: list[Passage], folder: Path) -> None:
        from segue.documents import Collection
        from segue.index.encoder import load_encoder
        from segue.index.store import store_at

        store_at(folder / "kb.segue").update(
            lambda _: Collection.of(passages), lambda *_: load_encoder()
        )

    def open(self, folder: Path) -> Search:
        from segue import Assistant

        bot = Assistant.open(folder / "kb.segue", model=self._model)
        if self._method == "reply":
            return lambda messages: [source.id for source in bot.reply(messages).sources]
        return lambda messages: [source.id for source in bot.select(messages, KEPT)]


class Haystack:
    """In-memory BM25 and dense search, reciprocal rank fusion, and a cross-encoder."""

    def __init__(
        self,
        encoder: str = "sentence-transformers/all-MiniLM-L6-v2",
        reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2",
        depth: int = DEPTH,
    ) -> None:
        self.encoder, self.reranker, self.depth = encoder, reranker, depth
        os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"

    def build(self, passages: list[Passage], folder: Path, embed: Callable | None = None) -> None:
        """`embed` gives the same model's vectors from a cache, where indexing is not timed."""
        from haystack import Document
        from haystack.document_stores.in_memory import InMemoryDocumentStore
        from haystack_integrations.components.embedders.sentence_transformers import (
            SentenceTransformersDocumentEmbedder,
        )

        documents = [Document(id=passage.id, content=text_of(passage)) for passage in passages]
        if embed:
            vectors = embed([document.content for document in documents]).tolist()
            documents = [replace(d, embedding=v) for d, v in zip(documents, vectors, strict=True)]
        else:
            embedder = SentenceTransformersDocumentEmbedder(model=self.encoder, progress_bar=False)
            embedder.warm_up()
            documents = embedder.run(documents)["documents"]
        store = InMemoryDocumentStore()
        store.write_documents(documents)
        store.save_to_disk(str(folder / "haystack.json"))

    def open(self, folder: Path) -> Search:
        search = self.open_for_text(folder, KEPT)
        return lambda messages: search(query_of(messages))

    def open_for_text(self, folder: Path, kept: int) -> Callable[[str], list[str]]:
        from haystack import Pipeline
        from haystack.components.joiners import DocumentJoiner
        from haystack.components.retrievers import in_memory
        from haystack.document_stores.in_memory import InMemoryDocumentStore
        from haystack_integrations.components.embedders.sentence_transformers import (
            SentenceTransformersTextEmbedder,
        )
        from haystack_integrations.components.rankers.sentence_transformers import (
            SentenceTransformersSimilarityRanker,
        )

        store = InMemoryDocumentStore.load_from_disk(str(folder / "haystack.json"))
        pipeline = Pipeline()
        for name, component in {
            "encoder": SentenceTransformersTextEmbedder(model=self.encoder, progress_bar=False),
            "dense": in_memory.InMemoryEmbeddingRetriever(store, top_k=self.depth),
            "bm25": in_memory.InMemoryBM25Retriever(store, top_k=self.depth),
            "fusion": DocumentJoiner(join_mode="reciprocal_rank_fusion", top_k=self.depth),
            "reranker": SentenceTransformersSimilarityRanker(model=self.reranker, top_k=kept),
        }.items():
            pipeline.add_component(name, component)
        pipeline.connect("encoder.embedding", "dense.query_embedding")
        pipeline.connect("dense", "fusion")
        pipeline.connect("bm25", "fusion")
        pipeline.connect("fusion", "reranker")

        def search(query: str) -> list[str]:
            found = pipeline.run({"text": query, "query": query})
            return [document.id for document in found["reranker"]["documents"]]

        return search


class Lean:
    """bm25s, a dot product on segue's encoder, and reciprocal rank fusion."""

    def build(self, passages: list[Passage], folder: Path) -> None:
        import bm25s
        import numpy as np

        from segue.index.encoder import load_encoder

        texts = list(map(text_of, passages))
        np.save(folder / "vectors.npy", load_encoder().embed(texts))
        lexical = bm25s.BM25()
        lexical.index(self._terms(texts), show_progress=False)
        lexical.save(folder / "bm25s")
        (folder / "ids.json").write_text(json.dumps([passage.id for passage in passages]))

    def open(self, folder: Path) -> Search:
        import bm25s
        import numpy as np

        from segue.index.encoder import load_encoder
        from segue.index.search import top

        encoder, vectors = load_encoder(), np.load(folder / "vectors.npy")
        lexical = bm25s.BM25.load(folder / "bm25s")
        ids = json.loads((folder / "ids.json").read_text())

        def search(messages: Messages) -> list[str]:
            query, fused = query_of(messages), np.zeros(len(ids))
            known = lexical.get_tokens_ids(self._terms([query])[0])
            for scores in (lexical.get_scores_from_ids(known), vectors @ encoder.embed_one(query)):
                fused[top(scores, DEPTH)] += 1 / (RANK_SMOOTHING + 1 + np.arange(DEPTH))
            return [ids[row] for row in top(fused, KEPT)]

        return search

    def _terms(self, texts: list[str]) -> list[list[str]]:
        import bm25s
        import Stemmer

        stemmer = Stemmer.Stemmer("english")
        return bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False)


class Floor:
    """The encoder alone: on the texts that segue's index holds, and on a turn's new messages."""

    def build(self, passages: list[Passage], folder: Path) -> None:
        from segue.index.encoder import load_encoder

        labels = (label for passage in passages for label in (passage.title, *passage.topic))
        load_encoder().embed(list(dict.fromkeys([*map(text_of, passages), *labels])))

    def open(self, folder: Path) -> Search:
        from segue.index.corpus import gist
        from segue.index.encoder import load_encoder

        encoder = load_encoder()

        def embed(messages: Messages) -> list[str]:
            for message in messages[-2:]:
                encoder.embed_one(gist(message["content"]))
            return []

        return embed


SYSTEMS = {
    "Haystack": Haystack(),
    "lean peer": Lean(),
    "encoder alone": Floor(),
    "fast": Segue("fast"),
    "default": Segue("default"),
    "default, reply": Segue("default", "reply"),
}
