from dataclasses import replace

import pytest
import torch

from segue import Passage, SegueError
from segue.lab.targ.encoder import MODES, POSITION_ZERO, Text
from segue.lab.targ.evaluation import Reader
from segue.lab.targ.inputs import Question, Utterance, document_of


def test_a_text_ends_with_its_mode_and_a_topic_with_its_position_too(make):
    encoder = make().encoder
    *text, cls = *encoder.backbone.tokenizer(" red fox").input_ids, 0
    assert encoder._sequence(Text("red fox", "user")) == [*text, MODES["user"], cls]
    topic = [*text, MODES["knowledge"], POSITION_ZERO, cls]
    assert encoder._sequence(Text("red fox", "knowledge", 0)) == topic

    state = encoder.backbone.read(encoder.embed(torch.tensor([topic])), torch.ones(1, len(topic)))
    texts = [Text("a much longer text than that", "user"), Text("red fox", "knowledge", 0)]
    torch.testing.assert_close(encoder._encode(texts)[1], state[0, -1])


def test_one_topic_differs_by_speaker_and_by_position(make):
    history = [Utterance(role, "Hm.", "Fees") for role in ("user", "assistant", "user")]
    [semantics], [topics], _ = make().encoder.utterances([history])
    assert (len(semantics.unique(dim=0)), len(topics.unique(dim=0))) == (2, 3)


def test_factoids_are_encoded_once_until_the_weights_may_change(make, stays, reader, monkeypatch):
    targ, encoded = make(), []
    encode = targ.encoder._encode
    monkeypatch.setattr(targ.encoder, "_encode", lambda t: encoded.extend(t) or encode(t))

    def factoids_encoded(example):
        encoded.clear()
        targ.choose([reader.question(example)])
        return sum(text.mode == "knowledge" and text.position is None for text in encoded)

    first, second = (replace(example, pool=()) for example in stays.examples[:2])
    distinct = 1 + len({(passage.title, passage.text) for passage in stays.passages})
    assert list(map(factoids_encoded, (first, second, stays.examples[5]))) == [distinct, 0, 0]
    targ.train().eval()
    assert factoids_encoded(first) == distinct


@pytest.mark.parametrize("in_context", [False, True])
def test_only_in_context_does_a_factoid_see_its_neighbour(make, questions, in_context):
    targ, (history, document) = make(in_context=in_context), questions[0]
    *factoids, last = document.factoids
    changed = document._replace(factoids=(*factoids, last._replace(text="Something else.")))
    before, after = (targ([Question(history, d)]).pairs[0, -2] for d in (document, changed))
    assert torch.allclose(before, after, atol=1e-5) != in_context


def test_windows_hold_every_factoid_once_and_mark_what_was_said(make):
    targ = make(in_context=True)
    passages = [
        Passage(str(n), "word " * n + "otter", topic=(f"part {n // 9}",)) for n in range(60)
    ]
    history = [Utterance("user", "otter", None), *[Utterance("user", "chat " * 50, None)] * 4]
    question = Question(history, document_of(passages, range(60)))
    windows = list(targ.context._windows(targ.encoder, history, question.document.factoids))

    assert len(windows) > 3
    assert max(len(window.ids) for window in windows) <= targ.settings.window_tokens
    held = [w.ids[first + 1 : last + 1] for w in windows for first, last in w.bounds]
    assert held == [targ.encoder.tokens(f.text, 50) for f in question.document.factoids]
    otter, window = targ.encoder.tokens("otter", 5)[-1], windows[0]
    assert otter not in window.ids[: window.document_start]  # it was said too long ago
    assert window.recency[window.ids.index(otter)] == 5


def test_a_model_of_another_kind_is_refused(make, tiny):
    with pytest.raises(SegueError, match=r"no \[CLS\]"):
        make(encoder=tiny.decoder)
    with pytest.raises(SegueError, match="Cannot load the pretrained model"):
        make(decoder=tiny.encoder)


def test_a_frozen_encoder_reads_each_text_once_even_in_training(make, stays, monkeypatch):
    targ, read = make(encoder_learning_rate=0, selection_weight=1), []
    encode = targ.encoder._encode
    monkeypatch.setattr(targ.encoder, "_encode", lambda texts: read.extend(texts) or encode(texts))
    for _ in range(2):
        targ.train()([Reader(stays.passages).question(stays.examples[1])]).start[0, 1].backward()
    assert len(read) == len(set(read)) > 0
    assert targ.network.ends.weight.grad.any()
    assert all(weight.grad is None for weight in targ.encoder.parameters())
