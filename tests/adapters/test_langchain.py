import asyncio

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnablePassthrough

from segue.adapters.langchain import create_retriever
from segue.errors import InputError

QUESTION = "Is there parking?"


def history(inn):
    return [
        SystemMessage("Be brief."),
        HumanMessage(f"Can my dog stay at {inn}?"),
        AIMessage("Yes."),
    ]


@pytest.mark.parametrize("tree", ["Birch", "Cedar"])
def test_the_history_steers_a_chain(inns, tree):
    chain = RunnablePassthrough.assign(context=create_retriever(inns, k=2))
    query = {"input": QUESTION, "chat_history": history(f"{tree} House")}
    best, second = chain.invoke(query)["context"]
    assert (best.id, best.metadata["topic"]) == (f"{tree}/1", ("hotel", f"{tree} House"))
    assert best.page_content.startswith("The car park")
    assert best.metadata["score"] > second.metadata["score"]


def test_messages_and_a_bare_question_are_taken_too(inns):
    retriever = create_retriever(inns)
    assert asyncio.run(retriever.ainvoke([*history("Birch House"), QUESTION]))[0].id == "Birch/1"
    assert retriever.invoke("Is there a gym at Cedar House?")[0].id == "Cedar/4"
    assert retriever.invoke(HumanMessage("Is there a gym at Cedar House?"))[0].id == "Cedar/4"


@pytest.mark.parametrize(
    "query", [{"question": QUESTION}, {"input": QUESTION, "chat_history": "Human: Birch House?"}]
)
def test_a_query_of_another_shape_is_explained(inns, query):
    with pytest.raises(InputError, match="chat_history"):
        create_retriever(inns).invoke(query)
