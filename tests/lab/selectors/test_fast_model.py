from random import Random

import numpy as np
import pytest
import torch

from segue.conversation import Message
from segue.index.corpus import LoadedCorpus
from segue.index.encoder import MINILM
from segue.index.search import Index
from segue.lab.run import Run
from segue.lab.selectors.augmentation import UNKNOWN, Conversation
from segue.lab.selectors.fast import REFUSED_SHARE, Settings, fit, set_threshold
from segue.lab.selectors.fast_model import FastModel
from segue.lab.selectors.samples import collate, sample_of, thin
from segue.lab.selectors.sampling import contexts_of
from segue.selection.candidates import find_candidates
from segue.selection.context import read_context
from segue.selection.fast import FastSelector


def conversation(tree, question, number):
    messages = [
        Message("user", f"I am at {tree} House."),
        Message("assistant", "Welcome."),
        Message("user", question),
    ]
    return Conversation(messages, frozenset([f"{tree}/{number}"]), shift=0)


CONVERSATIONS = [
    conversation(tree, question, number)
    for tree in ("Alder", "Elm", "Oak")
    for number, question in enumerate(["Can my dog come?", "Can I park?", "When do we eat?"])
]


def samples_of(conversations, index, encoder):
    return map(sample_of, conversations, contexts_of(conversations, index, encoder))


@pytest.fixture
def model():
    torch.manual_seed(0)
    return FastModel()


@pytest.fixture(scope="module")
def samples(hotel_index, encoder):
    return list(samples_of(CONVERSATIONS, hotel_index, encoder))


def test_every_parameter_gets_a_gradient(model, samples):
    model.loss(collate(samples)).backward()
    assert [name for name, p in model.named_parameters() if not p.grad.isfinite().all()] == []
    # A bias just before a softmax cancels, so only the weights must move.
    assert [n for n, p in model.named_parameters() if p.dim() == 2 and not p.grad.any()] == []


def test_it_overfits_a_few_dialogues(model, samples, tmp_path):
    result = fit(model, samples, samples, Settings(epochs=60, batch_size=9), Run(tmp_path, "x", ""))
    assert (result.steps, result.best_score) == (60, 1.0)


def test_batched_equals_single(model, samples, hotels, encoder):
    [small] = samples_of(CONVERSATIONS[:1], Index.of(hotels[:12], encoder.embed), encoder)
    batched, single = model(collate([small, samples[1]])), model(collate([small]))
    torch.testing.assert_close(batched.inherited[0, :12], single.inherited[0])
    torch.testing.assert_close(batched.route[0], single.route[0])


def test_saved_weights_give_in_numpy_what_pytorch_gave(
    model, samples, hotel_index, encoder, tmp_path
):
    fit(model, samples, samples, Settings(epochs=10), Run(tmp_path, "x", ""))
    model.selector().save(tmp_path, MINILM.name, {})
    context = read_context(LoadedCorpus(hotel_index, encoder), CONVERSATIONS[0].messages)
    ranking = FastSelector.load(tmp_path).rank(context, find_candidates(context))

    def probability(candidate):
        """With no other label, the loss is the negative log-probability of the gold."""
        gold = np.arange(len(ranking.probabilities)) == candidate
        sample = samples[0]._replace(gold=gold, route=UNKNOWN, shift=UNKNOWN, answerable=UNKNOWN)
        return model.loss(collate([sample])).neg().exp().item()

    best = ranking.probabilities.argsort()[-10:]
    wanted = pytest.approx(ranking.probabilities[best], rel=0.02)  # samples are float16
    assert [probability(candidate) for candidate in best] == wanted
    shift = model(collate(samples[:1])).shift.sigmoid().item()
    assert ranking.shift == pytest.approx(shift, abs=2e-3)


def test_thinning_keeps_the_gold_and_the_total_count(samples):
    sample = samples[0]._replace(gold=np.arange(100) == 77)
    thinned = thin(sample, Random(0))
    assert len(thinned.gold) < 40
    np.testing.assert_array_equal(
        thinned.features.pairs[:, thinned.gold], sample.features.pairs[:, [77]]
    )
    assert np.exp(thinned.log_counts).sum() == pytest.approx(100)


def test_the_threshold_is_set_just_under_the_turns_that_have_an_answer(model, samples):
    set_threshold(model, samples)
    logits = model(collate(samples)).answerable
    assert logits.quantile(REFUSED_SHARE).item() == pytest.approx(0, abs=1e-4)
