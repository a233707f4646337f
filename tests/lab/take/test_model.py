import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from segue import Assistant, SegueError
from segue.lab.take.decoder import Decoder
from segue.lab.take.evaluation import Reader
from segue.lab.take.model import Take
from segue.lab.take.selector import KnowledgeSelector

QUESTION = [{"role": "user", "content": "Is there parking at Oak House?"}]


@pytest.fixture(scope="module")
def take(tiny):
    torch.manual_seed(0)
    take = Take(KnowledgeSelector(tiny).eval(), Decoder(tiny).eval())
    with torch.no_grad():  # so that no part is as it was when loaded
        for part in (take.selector, take.decoder):
            for tensor in part.state_dict().values():
                tensor += 0.05 * torch.randn_like(tensor)
    return take


@pytest.fixture(scope="module")
def folder(take, tmp_path_factory):
    folder = tmp_path_factory.mktemp("take")
    take.save(folder, {})
    return folder


def test_save_and_load_agree(take, folder, stays):
    loaded, reader = Take.load(folder), Reader(stays.passages)
    questions = [reader.question(example) for example in stays.examples[:3]]
    before, after = take.selector.choose(questions), loaded.selector.choose(questions)
    np.testing.assert_equal(before, after)
    prompts = [reader.prompt(example, example.pool[:2]) for example in stays.examples[:3]]
    assert torch.equal(take.decoder(prompts, ["Yes."] * 3), loaded.decoder(prompts, ["Yes."] * 3))
    assert take.decoder.generate(prompts) == loaded.decoder.generate(prompts)


def test_a_model_is_safetensors_and_json_that_others_can_read(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".safetensors", ".json"}
    assert len({path.stat().st_mode for path in files}) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", json.dumps({"model": "take", "format": 99}), "newer segue"),
        ("config.json", json.dumps({"model": "other", "format": 1}), "newer segue"),
        ("config.json", json.dumps({"model": "take", "format": 1}), "damaged"),
        ("model.safetensors", "junk", "damaged"),
        ("encoder/model.safetensors", "junk", "damaged"),
        ("decoder/tokenizer.json", "{", "damaged"),
    ],
)
def test_an_unusable_model_is_refused(folder, hotels, tmp_path, name, content, cause):
    copy = shutil.copytree(folder, tmp_path / "model")
    (copy / name).write_text(content)
    with pytest.raises(SegueError, match=cause):
        Assistant.from_passages(hotels, model=copy)


@pytest.mark.parametrize(("logit", "sources"), [(20, 1), (-20, 2)])
def test_an_inherited_turn_rests_on_two_passages(folder, hotels, logit, sources):
    bot = Assistant.from_passages(hotels[81:], model=folder)
    torch.nn.init.constant_(bot._selector._model.network.student.bias, logit)
    reply = bot.reply(QUESTION)
    assert reply.action == "answer"
    assert reply.sources == bot.select(QUESTION, k=sources)
    assert reply.text not in ("", reply.sources[0].quote)


def test_without_a_decoder_it_quotes_abstains_and_serves_threads(tiny, hotels, tmp_path):
    Take(KnowledgeSelector(replace(tiny, decoder_epochs=0)), None).save(tmp_path, {})
    bot = Assistant.from_passages(hotels[81:], model=tmp_path)
    with ThreadPoolExecutor(4) as threads:
        reply, *others = threads.map(bot.reply, [QUESTION] * 8)
    assert [source.quote for source in reply.sources] == [reply.text]
    assert others == [reply] * 7
    assert len(bot.select(QUESTION, k=20)) == 20  # more than its pool
    assert bot.reply([{"role": "user", "content": "Who won the chess final?"}]).action == "abstain"


def test_in_a_chat_the_history_is_recovered_from_the_replies(folder, hotels, monkeypatch):
    bot, read = Assistant.from_passages(hotels[81:], model=folder), []
    choose = bot._selector._model.choose
    monkeypatch.setattr(bot._selector._model, "choose", lambda q: read.extend(q) or choose(q))
    reply = {"role": "assistant", "content": "The car park has 21 spaces."}
    bot.select([*QUESTION, reply, {"role": "user", "content": "And a gym?"}])
    [(pool, [(utterance, knowledge)], _)] = read
    assert (utterance, knowledge[:9]) == (QUESTION[0]["content"], "Oak House")
    assert [pair.utterance for pair in pool] == ["And a gym?"] * 6
