from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification

from segue import SegueError
from segue.lab.take.cues import CUES
from segue.lab.take.evaluation import Reader
from segue.lab.take.inputs import Pair, Question
from segue.lab.take.layers import MOST_TURNS, AdditiveAttention, Whitening
from segue.lab.take.network import Network
from segue.lab.take.selector import KnowledgeSelector
from segue.lab.take.settings import PRESETS, Settings


@pytest.fixture
def selector(tiny):
    torch.manual_seed(0)
    return KnowledgeSelector(tiny).eval()


@pytest.fixture(scope="module")
def questions(stays):
    return list(map(Reader(stays.passages).question, stays.examples[:6]))


def test_the_history_pairs_each_gold_with_the_utterance_that_it_answered(questions):
    assert questions[0].history == []
    assert questions[2].history == [
        (
            "Can my dog stay at Alder House?",
            "Alder House: Are pets allowed?: Dogs stay for $10 a night.",
        ),
        ("Can I park there?", "Alder House: Is there parking?: The car park has 10 spaces."),
    ]


def test_the_encoder_pools_each_part_of_what_bert_reads(selector):
    encoder = selector.encoder
    states = encoder.bert(**encoder.tokenizer("red fox", "a blue hen", return_tensors="pt"))[0][0]
    wanted = torch.stack([states[0], states[1:3].mean(0), states[4:7].mean(0)])
    longer = Pair("a much longer utterance than that", "and more knowledge too")
    torch.testing.assert_close(encoder([longer, Pair("red fox", "a blue hen")])[1], wanted)


def test_batched_equals_single(selector, questions):
    uneven = [
        Question(q.pool[: 6 - n], q.history, q.cues[: 6 - n]) for n, q in enumerate(questions)
    ]
    for question, batched in zip(uneven, selector.choose(uneven), strict=True):
        [single] = selector.choose([question])
        np.testing.assert_allclose(batched.probabilities, single.probabilities, atol=1e-5)
        assert batched.shift == pytest.approx(single.shift, abs=1e-5)
        assert batched.probabilities.sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("is_shift", [True, False])
def test_the_order_of_the_pool_changes_nothing(selector, questions, is_shift):
    question, order = questions[2], Random(0).sample(range(6), 6)
    reordered = Question([question.pool[at] for at in order], question.history, question.cues)
    [first], [second] = (selector.choose([q], [is_shift]) for q in (question, reordered))
    assert first.probabilities.std() > 1e-4
    np.testing.assert_allclose(first.probabilities[order], second.probabilities, atol=1e-6)
    torch.testing.assert_close(selector([question]).student, selector([reordered]).student)


def test_only_the_inherited_selector_and_the_discriminator_read_the_history(selector, questions):
    told, untold = selector([questions[2]]), selector([questions[2]._replace(history=[])])
    torch.testing.assert_close(told.shifted, untold.shifted)
    assert not torch.allclose(told.inherited, untold.inherited)
    assert not torch.allclose(told.student, untold.student)


def test_the_route_picks_one_selector_and_soft_routing_mixes_them(selector, questions):
    with torch.no_grad():
        output = selector(questions[2:3])
    for is_shift, wanted in ((True, output.shifted), (False, output.inherited)):
        [choice] = selector.choose(questions[2:3], [is_shift])
        np.testing.assert_allclose(choice.probabilities, wanted[0].exp(), atol=1e-6)
    selector.settings = replace(selector.settings, supervision="soft")
    [choice] = selector.choose(questions[2:3])
    mixed = choice.shift * output.shifted.exp() + (1 - choice.shift) * output.inherited.exp()
    np.testing.assert_allclose(choice.probabilities, mixed[0], atol=1e-6)


def test_odd_text_and_a_long_history_are_read(selector):
    pool = [Pair(text, text) for text in ("", "[SEP] [CLS]", "half \ud83d", "word " * 100_000)]
    [choice] = selector.choose([Question(pool, pool * MOST_TURNS, [[0] * CUES] * len(pool))])
    assert np.isfinite(choice.probabilities).all()
    ids, _ = selector.encoder._mix(pool[1])
    assert ids.count(selector.encoder.tokenizer.sep_token_id) == 2


def test_a_frozen_encoder_gives_the_same_vectors_and_encodes_a_pair_once(tiny, selector, questions):
    pairs = questions[0].pool
    live = selector.encoder(pairs)
    selector.encoder.freeze(on_disk=True)
    torch.testing.assert_close(selector.train().encoder(pairs), live, atol=2e-3, rtol=0)

    again = KnowledgeSelector(tiny).encoder
    again.freeze(on_disk=True)
    again.bert.forward = None
    assert torch.equal(again(pairs), selector.encoder(pairs))

    other = KnowledgeSelector(replace(tiny, knowledge_tokens=3)).encoder
    other.freeze(on_disk=True)
    assert not torch.allclose(other(pairs), live, atol=0.01)


def test_attention_starts_by_preferring_the_key_most_like_the_query():
    torch.manual_seed(0)
    keys = torch.randn(20, 8, 64)
    scores = AdditiveAttention(64)(keys[:, 3], keys, torch.zeros(20, 8))
    assert scores.argmax(-1).tolist() == [3] * 20


def test_whitening_centres_and_tames_a_loud_direction():
    torch.manual_seed(0)
    pairs = 5 + torch.randn(2000, 3, 16) * torch.tensor([100.0] + [10.0] * 15)
    whitening = Whitening(16)
    whitening.fit(pairs)
    even = whitening(pairs)
    assert even.mean(0).abs().max() < 1e-4
    assert even.std(0).max() / even.std(0).min() < 3.2  # it was 10


def test_half_precision_keeps_the_ranking():
    torch.manual_seed(0)
    network = Network(768, Settings(history_layers=1)).eval()
    pool, history = 0.3 * torch.randn(20, 32, 3, 768), 0.3 * torch.randn(20, 2, 3, 768)
    inputs = pool, torch.ones(20, 32, dtype=torch.bool), history, torch.full((20,), 2)
    inputs += (torch.zeros(20, 32, CUES),)
    with torch.autocast("cpu", torch.bfloat16):
        halved = network(*inputs)
    for selector in ("shifted", "inherited"):
        wanted = getattr(network(*inputs), selector)
        torch.testing.assert_close(
            getattr(halved, selector), wanted, atol=0.05 * wanted.std().item(), rtol=0
        )


def test_an_encoder_of_another_kind_is_refused(tiny):
    with pytest.raises(SegueError, match="not like BERT"):
        KnowledgeSelector(replace(tiny, encoder=tiny.decoder))


def test_a_damaged_cache_is_named(selector, tmp_path, monkeypatch):
    monkeypatch.setenv("SEGUE_CACHE", str(tmp_path))
    selector.encoder.freeze(on_disk=True)
    [cache] = tmp_path.iterdir()
    cache.write_text("junk " * 100)
    with pytest.raises(SegueError, match=cache.name):
        selector.encoder.freeze(on_disk=True)


@pytest.mark.parametrize(("keeps_end", "kept"), [(True, "hen"), (False, "red")])
def test_either_end_of_a_long_utterance_is_kept(tiny, keeps_end, kept):
    settings = replace(tiny, utterance_tokens=1, keeps_utterance_end=keeps_end)
    encoder = KnowledgeSelector(settings).eval().encoder
    long, short = encoder([Pair("red fox blue hen", "a"), Pair(kept, "a")])
    torch.testing.assert_close(long, short)


def test_the_papers_preset_has_three_history_transformers_and_no_extension():
    network = Network(32, Settings(history_layers=1))
    assert len([network.history, *network.histories]) == 3
    assert not list(network.priors.parameters())


def test_the_prior_is_the_rerankers_own_score():
    settings = PRESETS["small"]
    selector, pair = KnowledgeSelector(settings).eval(), Pair("Can dogs stay?", "Dogs stay free.")
    reranker = AutoModelForSequenceClassification.from_pretrained(settings.encoder)
    wanted = reranker(**selector.encoder.tokenizer(*pair, return_tensors="pt")).logits
    got = selector.network.priors.reranker(selector.encoder([pair])[:, 0])
    torch.testing.assert_close(got, wanted, atol=1e-3, rtol=0)


def test_a_prior_needs_a_reranker(tiny):
    with pytest.raises(SegueError, match="no BERT reranker"):
        KnowledgeSelector(replace(tiny, reranker_prior=True))


def test_cues_follow_the_history_and_not_the_pools_order_or_the_gold(stays):
    reader, second = Reader(stays.passages), stays.examples[1]
    cues = dict(zip(second.pool, reader.question(second).cues, strict=True))
    other = replace(second, pool=second.pool[::-1], gold=frozenset(["Birch/2"]))
    assert reader.question(other).cues == [cues[id_] for id_ in other.pool]
    is_used, is_next, is_first_unused = 1, 6, 9
    assert [id_ for id_ in cues if cues[id_][is_used]] == ["Alder/0"]
    assert [id_ for id_ in cues if cues[id_][is_next]] == ["Alder/1"]
    assert [id_ for id_ in cues if cues[id_][is_first_unused]] == ["Alder/1", "Birch/0"]
