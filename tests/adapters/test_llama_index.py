import asyncio

import pytest
from llama_index.core.chat_engine import ContextChatEngine
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.memory import Memory

from segue.adapters.llama_index import SegueRetriever

QUESTION = "Is there parking?"


@pytest.mark.parametrize("tree", ["Birch", "Cedar"])
def test_a_chat_engines_memory_steers_it(inns, tree):
    memory = Memory.from_defaults(tokenizer_fn=str.split)
    retriever = SegueRetriever(inns, memory, k=2)
    engine = ContextChatEngine.from_defaults(retriever, memory=memory, llm=MockLLM(max_tokens=1))
    engine.chat(f"Can my dog stay at {tree} House?")
    best, second = asyncio.run(engine.achat(QUESTION)).source_nodes
    assert (best.node_id, best.metadata["title"]) == (f"{tree}/1", QUESTION)
    assert best.score > second.score


def test_a_question_that_the_history_already_holds_counts_once(inns):
    history = [
        ChatMessage("Can my dog stay at Birch House?"),
        ChatMessage("Yes.", role="assistant"),
    ]
    retriever = SegueRetriever(inns, history)
    nodes = retriever.retrieve(QUESTION)
    history.append(ChatMessage(QUESTION))
    assert nodes[0].node_id == "Birch/1"
    assert retriever.retrieve(QUESTION) == nodes
