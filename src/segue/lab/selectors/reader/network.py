"""The reader's network in PyTorch: a pretrained encoder with a few small heads.

For English it is DeBERTa-v3 (He et al., 2021), made smaller and quicker in two ways. Its vocabulary
is lower-case and a quarter of the size, and far distances between tokens share a position vector.
For other languages it is a MiniLM of XLM-RoBERTa, in which each place has a position vector.

Shapes: P pairs, L tokens, W width, H heads, D = W / H, B buckets of distance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from segue.selection.pairs import MARKS, MOST_TOKENS, ROLES, VERDICTS

BUCKETS, EXACT_DISTANCES, BUCKETS_PER_DOUBLING = 64, 16, 4
TOKENS_AT_ONCE = {"cpu": 2**10, "cuda": 2**14}
LENGTH_STEP = 16  # a GPU's attention kernel needs aligned rows


class Architecture(NamedTuple):
    head_width: int
    norm_epsilon: float
    has_relative_positions: bool

    @property
    def scale(self) -> float:
        products = 3 if self.has_relative_positions else 1  # that attention sums
        return float((products * self.head_width) ** -0.5)


DEBERTA, XLM_ROBERTA = Architecture(64, 1e-7, True), Architecture(32, 1e-5, False)


class Shape(NamedTuple):
    vocabulary: int
    width: int
    layers: int
    architecture: Architecture = DEBERTA


def bucket_of(distances: NDArray[np.int64]) -> NDArray[np.int64]:
    """The position vector for each signed distance: exact when near, and logarithmic when far."""
    size = np.abs(distances)
    doublings = np.log2(np.maximum(size, EXACT_DISTANCES) / EXACT_DISTANCES)
    steps = np.minimum(size, EXACT_DISTANCES) + np.ceil(BUCKETS_PER_DOUBLING * doublings)
    buckets: NDArray[np.int64] = np.sign(distances) * steps.astype(np.int64) + BUCKETS // 2
    return buckets.clip(0, BUCKETS - 1)


class Layer(nn.Module):
    def __init__(self, width: int, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, epsilon = architecture, architecture.norm_epsilon
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.attention_norm, self.norm = (nn.LayerNorm(width, epsilon) for _ in range(2))
        self.dropout = nn.Dropout(0)

    def forward(
        self, x: Tensor, positions: Tensor, buckets: Tensor | None, padding: Tensor
    ) -> Tensor:
        """`positions` is (B, W), `buckets` one-hot (L, L, B), and `padding` a bias (P, 1, 1, L)."""

        def heads(projected: Tensor) -> Tensor:
            return torch.unflatten(projected, -1, (-1, self.architecture.head_width)).transpose(
                -2, -3
            )

        query, key, value = (heads(part(x)) for part in (self.query, self.key, self.value))
        bias, scale = padding.to(query.dtype), self.architecture.scale
        if buckets is not None:
            # Disentangled attention. A one-hot product picks buckets: a gather's gradient is slow.
            to_position = query @ heads(self.key(positions) * scale).mT  # (P, H, L, B)
            from_position = key @ heads(self.query(positions) * scale).mT
            bias = bias + torch.einsum("phib,ijb->phij", to_position, buckets)
            bias = bias + torch.einsum("phjb,ijb->phij", from_position, buckets)
        attended = functional.scaled_dot_product_attention(
            query, key, value, bias.contiguous(), scale=scale
        )
        x = self.attention_norm(x + self.dropout(self.out(attended.transpose(1, 2).flatten(2))))
        out: Tensor = self.norm(x + self.dropout(self.down(functional.gelu(self.up(x)))))
        return out


class ReaderNetwork(nn.Module):
    buckets: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, width, architecture = shape, shape.width, shape.architecture
        # Frozen, so that words which training never meets stay in step with those that it does.
        self.words = nn.Embedding(shape.vocabulary, width).requires_grad_(False)
        self.roles = nn.Parameter(torch.zeros(ROLES, width))
        self.marks = nn.Parameter(torch.zeros(MARKS, width))
        self.norm = nn.LayerNorm(width, architecture.norm_epsilon)
        positions = BUCKETS if architecture.has_relative_positions else MOST_TOKENS
        self.positions = nn.Parameter(torch.randn(positions, width))
        self.layers = nn.ModuleList(Layer(width, architecture) for _ in range(shape.layers))
        self.pooler = nn.Linear(width, width)
        self.verdicts = nn.Linear(width, VERDICTS)
        self.answering = nn.Linear(width, 1)
        places = np.arange(MOST_TOKENS)
        buckets = torch.from_numpy(bucket_of(places[:, None] - places))
        self.register_buffer("buckets", buckets, persistent=False)

    def forward(self, ids: Tensor, roles: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
        """The verdicts' logits (P, VERDICTS), and each token's logit of answering (P, L).

        The inputs are (P, L), and an id of -1 is padding.
        """
        kinds = torch.cat([functional.one_hot(roles, ROLES), functional.one_hot(marks, MARKS)], -1)
        added = kinds.float() @ torch.cat([self.roles, self.marks])
        length, buckets = ids.shape[1], None
        if is_deberta := self.shape.architecture.has_relative_positions:
            buckets = functional.one_hot(self.buckets[:length, :length], BUCKETS).to(added.dtype)
        else:
            added = added + self.positions[:length]
        x = self.norm(self.words(ids.clamp(min=0)) + added)
        padding = (ids < 0)[:, None, None, :] * -1e4
        for layer in self.layers:
            x = layer(x, self.positions, buckets, padding)
        with torch.autocast(ids.device.type, enabled=False):  # half precision would tie scores
            x = x.float()
            pooled = (functional.gelu if is_deberta else torch.tanh)(self.pooler(x[:, 0]))
            return self.verdicts(pooled), self.answering(x)[..., 0]

    def read(self, pairs: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """As `forward` for pairs that are each (3, tokens), with L = MOST_TOKENS."""
        device = self.roles.device
        # Pairs of like length run together, so that little of a batch is padding.
        order = np.argsort([-pair.shape[1] for pair in pairs], kind="stable")
        table = np.zeros((3, len(pairs), MOST_TOKENS), np.int32)
        table[0] = -1
        for line, at in enumerate(order):
            table[:, line, : pairs[at].shape[1]] = pairs[at]
        inputs, places = (torch.from_numpy(a).to(device).long() for a in (table, order.argsort()))
        verdicts, answering, start = [], [], 0
        while start < len(pairs):
            length = -(-pairs[order[start]].shape[1] // LENGTH_STEP) * LENGTH_STEP
            end = start + max(TOKENS_AT_ONCE[device.type] // length, 1)
            of_pairs, of_tokens = self(*inputs[:, start:end, :length])
            verdicts.append(of_pairs)
            answering.append(functional.pad(of_tokens, (0, MOST_TOKENS - length)))
            start = end
        return torch.cat(verdicts)[places], torch.cat(answering)[places]

    def set_dropout(self, share: float) -> None:
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.p = share
