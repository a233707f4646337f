import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from segue import Assistant, Passage, SegueError
from segue.lab.targ.generator import Prompt
from segue.lab.targ.inputs import Question, Utterance, document_of
from segue.lab.targ.model import Targ
from segue.lab.targ.spans import Span

QUESTION = [{"role": "user", "content": "Is there parking at Oak House?"}]
VARIANTS = {"paper": {}, "in context": {"in_context": True}, "bilstm": {"backbone": "bilstm"}}


@pytest.fixture(scope="module", params=[*VARIANTS, "two backbones"])
def targ(request, make, tiny):
    return make(**VARIANTS.get(request.param, {"encoder": tiny.encoder, "in_context": True}))


@pytest.fixture(scope="module")
def folder(make, tmp_path_factory):
    folder = tmp_path_factory.mktemp("targ")
    make().save(folder, {})
    return folder


def choosing(bot, monkeypatch, places, answerable):
    """Has the model choose these factoids, and returns the questions that it is asked."""
    asked, choose = [], bot._selector._model.choose

    def overruled(questions):
        asked.extend(questions)
        [choice] = choose(questions)
        return [choice._replace(span=Span(places, choice.span.probabilities, answerable))]

    monkeypatch.setattr(bot._selector._model, "choose", overruled)
    return asked


def test_batched_equals_single(targ, questions):
    for question, batched in zip(questions, targ.choose(questions), strict=True):
        [single] = targ.eval().choose([question])  # with an empty cache
        assert batched.span.places == single.span.places
        np.testing.assert_allclose(batched.span.probabilities, single.span.probabilities, atol=1e-4)
        np.testing.assert_allclose(batched.fused, single.fused, atol=1e-4)
        assert batched.span.answerable == pytest.approx(single.span.answerable, abs=1e-4)
        assert batched.shift == pytest.approx(single.shift, abs=1e-4)


def test_save_and_load_agree(targ, questions, tmp_path):
    targ.save(tmp_path, {})
    loaded, prompts = Targ.load(tmp_path), [Prompt("Dogs stay free.", [("user", "Dogs?")])]
    np.testing.assert_equal(targ.eval().choose(questions), loaded.choose(questions))
    fused = torch.ones(1, 32)
    assert targ.generator(fused, prompts, ["Yes."]) == loaded.generator(fused, prompts, ["Yes."])
    assert targ.generator.generate(fused, prompts) == loaded.generator.generate(fused, prompts)

    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".safetensors", ".json"}
    assert len({path.stat().st_mode for path in files}) == 1
    assert (tmp_path / "decoder").exists() != targ.settings.has_one_backbone


def test_odd_text_and_a_long_history_are_read(targ):
    texts = ("", "<s> </s> [SEP]", "half \ud83d", "word " * 100_000)
    passages = [Passage(text, text, text) for text in texts]
    history = [Utterance("user", text, text) for text in texts] * 20
    [choice] = targ.choose([Question(history, document_of(passages, range(4)))])
    assert np.isfinite(choice.span.probabilities).all()
    assert targ.encoder.backbone.end not in targ.encoder.tokens(texts[1], 50)


def test_the_shift_is_the_weight_on_other_topics_than_the_last(make, questions):
    [(span, shift, _)] = make().choose(questions[1:2])  # three factoids of Alder, two of Birch
    assert shift == pytest.approx(span.probabilities[3:].sum() / span.probabilities.sum())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", json.dumps({"model": "targ", "format": 99}), "newer segue"),
        ("config.json", json.dumps({"model": "targ", "format": 1}), "damaged"),
        ("model.safetensors", "junk", "damaged"),
        ("encoder/model.safetensors", "junk", "damaged"),
        ("encoder/tokenizer.json", "{", "damaged"),
    ],
)
def test_an_unusable_model_is_refused(folder, hotels, tmp_path, name, content, cause):
    copy = shutil.copytree(folder, tmp_path / "model")
    (copy / name).write_text(content)
    with pytest.raises(SegueError, match=cause):
        Assistant.from_passages(hotels, model=copy)


def test_a_reply_cites_its_whole_span_in_order(folder, hotels, monkeypatch):
    bot = Assistant.from_passages(hotels[99:], model=folder)
    choosing(bot, monkeypatch, range(1, 3), 0.9)
    reply = bot.reply(QUESTION)
    assert [source.id for source in reply.sources] == ["Oak/1", "Oak/2"]
    assert reply.sources[0].quote not in reply.text


def test_the_non_relevant_factoid_abstains(folder, hotels, monkeypatch):
    bot = Assistant.from_passages(hotels[99:], model=folder)
    choosing(bot, monkeypatch, range(1), 0.4)
    assert (bot.reply(QUESTION).action, len(bot.select(QUESTION))) == ("abstain", 5)


def test_in_a_chat_earlier_topics_are_recovered_from_the_replies(folder, hotels, monkeypatch):
    bot = Assistant.from_passages(hotels[99:], model=folder)
    asked = choosing(bot, monkeypatch, range(1), 1)
    reply = {"role": "assistant", "content": "The car park has 21 spaces."}
    bot.select([*QUESTION, reply, {"role": "user", "content": "And a gym at Pine House?"}])
    assert [u.topic for u in asked[0].history] == ["hotel, Oak House", "hotel, Oak House", None]


def test_threads_get_the_replies_that_they_would_get_alone(folder, hotels):
    asked = [[{"role": "user", "content": passage.title}] for passage in hotels[:4]]
    busy, idle = (Assistant.from_passages(hotels[108:], model=folder) for _ in range(2))
    with ThreadPoolExecutor(4) as threads:
        together = [reply.text for reply in threads.map(busy.reply, asked)]
    assert together == [idle.reply(messages).text for messages in asked]


def test_without_a_decoder_it_quotes(make, hotels, tmp_path):
    make(selection_weight=1, candidates=10).save(tmp_path, {})
    bot = Assistant.from_passages(hotels[99:], model=tmp_path, min_confidence=0)
    reply = bot.reply(QUESTION)
    assert (reply.action, reply.text) == ("answer", "\n\n".join(s.quote for s in reply.sources))
    assert len(bot.select(QUESTION, k=15)) == 15  # more than its candidates
