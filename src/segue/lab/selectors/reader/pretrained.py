"""A pretrained cross-encoder, turned into the reader's network and tokenizer."""

import json
from collections import defaultdict
from itertools import product

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoModelForSequenceClassification
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from segue.errors import InputError
from segue.lab.pretrained import load_pretrained
from segue.lab.selectors.reader.network import (
    BUCKETS,
    DEBERTA,
    XLM_ROBERTA,
    ReaderNetwork,
    Shape,
    bucket_of,
)
from segue.selection.pairs import MOST_TOKENS
from segue.selection.reader import MMARCO, published_vocabulary

VOCABULARY = 32_000
SPECIAL = ("[PAD]", "[CLS]", "[SEP]", "[UNK]")
LAYER_NAMES = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "out": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "norm": "output.LayerNorm",
}


@torch.no_grad()
def from_cross_encoder(name: str) -> tuple[ReaderNetwork, Tokenizer]:
    """A network that scores a passage as the cross-encoder does. Its other heads are zero."""
    if name == MMARCO.repository:
        return _multilingual()
    model, cased = load_pretrained(name, AutoModelForSequenceClassification)
    config = model.config
    if (
        config.model_type != "deberta-v2"
        or config.hidden_size != config.num_attention_heads * DEBERTA.head_width
    ):
        raise InputError(f"The model {name} is not a DeBERTa-v3 cross-encoder.")
    tokenizer, kept = _lower_cased(json.loads(cased.backend_tokenizer.to_str())["model"]["vocab"])
    network = ReaderNetwork(Shape(len(kept), config.hidden_size, config.num_hidden_layers))
    source = model.get_submodule

    network.words.weight.copy_(
        model.get_parameter("deberta.embeddings.word_embeddings.weight")[kept]
    )
    network.norm.load_state_dict(source("deberta.embeddings.LayerNorm").state_dict())
    network.pooler.load_state_dict(source("pooler.dense").state_dict())
    for number, layer in enumerate(network.layers):
        for ours, theirs in LAYER_NAMES.items():
            weights = source(f"deberta.encoder.layer.{number}.{theirs}").state_dict()
            layer.get_submodule(ours).load_state_dict(weights)
    for parameter in (*network.verdicts.parameters(), *network.answering.parameters()):
        parameter.zero_()
    network.verdicts.weight[:1] = model.get_parameter("classifier.weight")
    network.verdicts.bias[:1] = model.get_parameter("classifier.bias")

    # Each of our position vectors is the mean of those that it stands for.
    distances, span = np.arange(-MOST_TOKENS, MOST_TOKENS), config.position_buckets
    fine = make_log_bucket_position(
        torch.from_numpy(distances), span, config.max_position_embeddings
    )
    positions = source("deberta.encoder.LayerNorm")(
        source("deberta.encoder.rel_embeddings")(fine.long() + span)
    )
    for bucket in range(BUCKETS):
        network.positions[bucket] = positions[bucket_of(distances) == bucket].mean(0)
    return network, tokenizer


def _multilingual() -> tuple[ReaderNetwork, Tokenizer]:
    """From the very files that the product takes its table of words from."""
    weights, tokenizer = published_vocabulary()
    names = {"words": "embeddings.word_embeddings", "norm": "embeddings.LayerNorm"}
    layers = sum(name.endswith(".query.weight") for name in weights.names())
    for number, (ours, theirs) in product(range(layers), LAYER_NAMES.items()):
        names[f"layers.{number}.{ours}"] = f"encoder.layer.{number}.{theirs.removesuffix('_proj')}"
    names = {ours: f"roberta.{theirs}" for ours, theirs in names.items()}
    names["pooler"] = "classifier.dense"

    def tensor(name: str) -> torch.Tensor:
        return torch.from_numpy(weights.rows(name))

    # Places count from 2, and every token is of the one type.
    positions = tensor("roberta.embeddings.position_embeddings.weight")[2 : 2 + MOST_TOKENS]
    positions += tensor("roberta.embeddings.token_type_embeddings.weight")
    width = positions.shape[1]
    network = ReaderNetwork(Shape(tokenizer.get_vocab_size(), width, layers, XLM_ROBERTA))
    for name, parameter in network.named_parameters():
        module, _, kind = name.rpartition(".")
        parameter.copy_(tensor(f"{names[module]}.{kind}") if module in names else torch.zeros(()))
    network.positions.copy_(positions)
    network.verdicts.weight[:1] = tensor("classifier.out_proj.weight")
    network.verdicts.bias[:1] = tensor("classifier.out_proj.bias")
    return network, tokenizer


def _lower_cased(pieces: list[tuple[str, float]]) -> tuple[Tokenizer, list[int]]:
    """A tokenizer of the commonest pieces, and the old id of each one's commonest spelling."""
    spellings = defaultdict(list)
    for old_id, (piece, log_probability) in enumerate(pieces):
        if log_probability:  # special tokens have none
            spellings[piece.lower()].append((log_probability, old_id))
    scores = {piece: np.logaddexp.reduce([p for p, _ in each]) for piece, each in spellings.items()}
    # Letters and signs come first, so that any English text can be spelled.
    ranked = sorted(
        scores, key=lambda piece: (len(piece) > 1 or not piece.isascii(), -scores[piece])
    )
    common = ranked[: VOCABULARY - len(SPECIAL)]
    vocabulary = [(piece, 0.0) for piece in SPECIAL] + [(p, float(scores[p])) for p in common]
    tokenizer = Tokenizer(models.Unigram(vocabulary, SPECIAL.index("[UNK]"), False))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.NFKD(), normalizers.StripAccents(), normalizers.Lowercase()]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    return tokenizer, [*range(len(SPECIAL)), *(max(spellings[piece])[1] for piece in common)]
