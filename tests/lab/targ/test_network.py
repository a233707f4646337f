import pytest
import torch
from torch.nn import functional

from segue.lab.targ.inputs import Question, Utterance, document_of
from segue.lab.targ.names import name_matches
from segue.lab.targ.network import Dialogue, Neighbours, Network
from segue.lab.targ.settings import Settings

WIDTH = 8


def run(network, embeddings):
    return network(Dialogue(*embeddings[:3]), network.knowledge(*embeddings[3:]))


@pytest.fixture
def embeddings():
    """One turn of three utterances, and four factoids on two topics."""
    torch.manual_seed(0)
    s_u, t_u, s_k, t_k = (
        functional.layer_norm(torch.randn(*shape, WIDTH), [WIDTH])
        for shape in ((1, 3), (1, 3), (1, 4), (2,))
    )
    return s_u, t_u, torch.ones(1, 3).bool(), s_k, t_k, torch.tensor([[0, 1, 1, 0]])


@torch.no_grad()
def test_it_computes_equations_1_to_7(embeddings, monkeypatch):
    monkeypatch.setattr("segue.lab.targ.network.FACTOIDS_IN_A_BLOCK", 3)
    network = Network(WIDTH, Settings()).eval()
    for weight in network.parameters():
        weight += 0.3 * torch.randn_like(weight)
    [s_u], [t_u], _, [s_k], topics, [topic_of] = embeddings
    dot, bilinear, outer = network.attentions.values()
    joined = torch.cat([dot.utterance.weight, dot.factoid.weight], 1)
    scores = [
        lambda u, k: dot.score.weight[0] @ (joined @ torch.cat([u, k]) + dot.utterance.bias).tanh(),
        lambda u, k: u @ bilinear.form.weight.T @ k / WIDTH**0.5,
        lambda u, k: outer.form.weight.T.flatten() @ torch.outer(u, k).flatten() / WIDTH**0.5,
    ]
    pairs = []
    for semantic, topic in zip(s_k, topics[topic_of], strict=True):
        products = network.utterance(s_u) * network.factoid(semantic)
        interaction = (products + network.interaction_bias).tanh()
        weights = [torch.stack([score(u, topic) for u in t_u]).softmax(0) for score in scores]
        pairs.append(torch.cat([attention @ interaction for attention in weights]))
    start, end = (torch.stack(pairs) @ network.ends.weight.T).log_softmax(0).T

    output = run(network, embeddings)
    torch.testing.assert_close(output.pairs[0], torch.stack(pairs), atol=1e-4, rtol=0)
    torch.testing.assert_close((output.start[0], output.end[0]), (start, end), atol=1e-3, rtol=0)


@pytest.mark.parametrize("attention", ["dot", "bilinear", "outer"])
def test_each_attention_alone_depends_on_the_factoids_topic(embeddings, attention):
    [weights] = run(Network(WIDTH, Settings(attention=attention)).eval(), embeddings).attention
    assert weights.shape == (4, 1, 3)
    assert torch.equal(weights[1], weights[2])
    assert not torch.allclose(weights[0], weights[1], atol=1e-3)


def test_without_attention_every_utterance_counts_alike(embeddings):
    padded = *embeddings[:2], torch.tensor([[True, True, False]]), *embeddings[3:]
    weights = run(Network(WIDTH, Settings(attention="none")), padded).attention
    assert weights.flatten(0, 2).tolist() == [[0.5, 0.5, 0]] * 4


def test_it_starts_by_preferring_the_factoid_most_like_what_was_said():
    torch.manual_seed(0)
    factoids, topics = torch.randn(20, 8, 64), torch.randn(1, 64)
    said = factoids[:, 3:4]
    embeddings = said, said, torch.ones(20, 1).bool(), factoids, topics, torch.zeros(20, 8).long()
    network = Network(64, Settings(dropout=0))
    assert run(network, embeddings).start.argmax(1).tolist() == [3] * 20
    with torch.autocast("cpu", torch.bfloat16):
        assert run(network, embeddings).start.argmax(1).tolist() == [3] * 20


@torch.no_grad()
def test_recency_starts_attention_on_the_current_turn(embeddings):
    s_u, t_u, *others = embeddings
    alike = s_u, t_u[:, :1].expand_as(t_u), *others
    attention = run(Network(WIDTH, Settings(recency=True)).eval(), alike).attention
    assert (attention[..., 0] > 0.7).all()
    assert (attention[..., 1] > attention[..., 2]).all()


def test_the_topic_that_was_named_last_matches_best(hotels):
    said = ["Is Oak House quiet?", "It is.", "And the Larch house?", "That too.", "Any parking?"]
    history = [Utterance("user", text, None) for text in said]
    rows = [at for at, passage in enumerate(hotels) if passage.id in ("Elm/1", "Larch/1", "Oak/1")]
    _, elm, larch, oak = name_matches(Question(history, document_of(hotels, rows))).tolist()
    assert [each[-1] for each in (elm, larch, oak)] == [0, 1, 0]
    assert elm[1] < 0.5 < oak[1] == larch[1]


@torch.no_grad()
def test_neighbours_sway_a_factoids_ends_and_padding_does_not():
    torch.manual_seed(0)
    neighbours, factoids = Neighbours(WIDTH), torch.randn(1, 6, WIDTH)
    torch.nn.init.normal_(neighbours.ends.weight)
    topic_of = torch.tensor([[0, 1, 1, 1, -1, -1]])
    padded, alone = neighbours(factoids, topic_of), neighbours(factoids[:, :4], topic_of[:, :4])
    torch.testing.assert_close(padded[:, :4], alone)
    assert not torch.allclose(neighbours(factoids[:, :3], topic_of[:, :3])[0, 1], alone[0, 1])
