"""The layers that TAKE's network is made of.

The paper does not say how they start. From random weights, additive attention all but ignores its
query, and a few thousand turns do not teach it to compare. So here each layer starts near the
identity, and the attention starts as a measure of likeness.
"""

import torch
from torch import Tensor, nn

from segue.lab.take.cues import CUES
from segue.lab.take.settings import Settings

MOST_TURNS = 16  # of history
INIT_SCALE = 0.1  # scales the first weights of what should start out of the way
TANH_BEND = 0.66  # where tanh bends most
ABSENT = -1e4  # the logit of padding
CUE_UNITS, FIRST_TRUST = 128, 0.3
GAIN = 5  # a few weights must move far, at a learning rate that suits many


class Whitening(nn.Module):
    """A fixed linear map that evens out a frozen encoder's vectors. Until `fit`, the identity."""

    mean: Tensor
    matrix: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(3, width))
        self.register_buffer("matrix", torch.eye(width).repeat(3, 1, 1))

    def fit(self, pairs: Tensor) -> None:
        """Fits the map to the vectors of some pairs, (N, 3, W)."""
        self.mean.copy_(pairs.mean(0))
        centred = (pairs - self.mean).transpose(0, 1)  # (3, N, W)
        variances, axes = torch.linalg.eigh(centred.mT @ centred / len(pairs))
        # The mean variance damps the faint directions, which are mostly noise.
        scales = (variances + variances.mean(-1, keepdim=True) + 1e-8).rsqrt()
        self.matrix.copy_(axes * scales[:, None] @ axes.mT)

    def forward(self, pairs: Tensor) -> Tensor:
        return torch.einsum("...pw,pwv->...pv", pairs - self.mean, self.matrix)


class Perceptron(nn.Module):
    """The paper's MLP over joined vectors, added to the first of them."""

    def __init__(self, width: int, inputs: int = 1) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs * width, width)
        self.out = _scaled_down(nn.Linear(width, width))

    def forward(self, *vectors: Tensor) -> Tensor:
        change: Tensor = self.out(self.hidden(torch.cat(vectors, -1)).relu())
        return vectors[0] + change


class AttentionPooling(nn.Module):
    """Eq. 3: (B, D, W) to (B, W)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w = nn.Linear(width, width, bias=False)
        self.v = nn.Linear(width, 1, bias=False)

    def forward(self, vectors: Tensor, present: Tensor) -> Tensor:
        logits: Tensor = self.v(self.w(vectors).tanh()).masked_fill(~present[..., None], ABSENT)
        return (logits.softmax(1) * vectors).sum(1)


class AdditiveAttention(nn.Module):
    """Eqs. 7 and 10: a query (B, W) and keys (B, D, W) to log-probabilities (B, D)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w = nn.Linear(width, width)
        self.u = nn.Linear(width, width, bias=False)
        self.v = nn.Linear(width, 1, bias=False)
        with torch.no_grad():
            # Units come in pairs, tanh(b + x) + tanh(b - x), which peak where key and query meet.
            half = width // 2
            self.w.weight[half : 2 * half] = -self.w.weight[:half]
            self.u.weight.copy_(-self.w.weight)
            self.w.bias.fill_(TANH_BEND)
            self.v.weight.fill_(width**-0.5)

    def forward(self, query: Tensor, keys: Tensor, prior: Tensor) -> Tensor:
        """`prior` (B, D) is added to the logits, and is ABSENT for padding."""
        # The logits share a large offset, beside which half precision would lose their differences.
        with torch.autocast(keys.device.type, enabled=False):
            hidden = self.w(keys.float()) + self.u(query.float())[:, None]
            logits: Tensor = self.v(hidden.tanh())[..., 0]
        return (logits + prior).log_softmax(-1)


class Priors(nn.Module):
    """The extensions: what each of the two selectors adds to a candidate's logit, (B, D, 2)."""

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        self.reranker, self.cues = None, None
        if settings.reranker_prior:  # the head that the encoder was pretrained with
            self.reranker = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))
            self.reranker.requires_grad_(False)
            self.trust = nn.Parameter(torch.full((2,), FIRST_TRUST / GAIN))
        if settings.cues:
            out = _scaled_down(nn.Linear(CUE_UNITS, 2))
            self.cues = nn.Sequential(nn.Linear(CUES, CUE_UNITS), nn.ReLU(), out)

    def forward(self, cls: Tensor, cues: Tensor) -> Tensor:
        priors = cues.new_zeros(*cues.shape[:2], 2)
        if self.reranker:
            priors = priors + self.trust * self.reranker(cls)
        if self.cues:
            priors = priors + self.cues(cues)
        return GAIN * priors


class HistoryEncoder(nn.Module):
    """Eq. 8: the knowledge of earlier turns (B, T, W) to the topic that they hand down (B, W)."""

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        self.start = nn.Parameter(
            INIT_SCALE * torch.randn(width)
        )  # all that an empty history holds
        self.positions = nn.Parameter(INIT_SCALE**2 * torch.randn(1 + MOST_TURNS, width))
        self.layers = nn.ModuleList()
        for _ in range(settings.history_layers):
            layer = nn.TransformerEncoderLayer(
                width,
                settings.history_heads,
                2 * width,
                settings.dropout,
                batch_first=True,
                norm_first=True,
            )
            _scaled_down(layer.self_attn.out_proj)
            _scaled_down(layer.linear2)
            self.layers.append(layer)

    def forward(self, earlier: Tensor, turns: Tensor) -> Tensor:
        states = torch.cat([self.start.expand(len(earlier), 1, -1), earlier], 1)
        length = states.shape[1]
        states = states + self.positions[:length]
        # The causal mask also hides the padding, which comes last.
        later = torch.ones(length, length, dtype=torch.bool, device=states.device).triu(1)
        for layer in self.layers:
            states = layer(states, later, is_causal=True)
        return states[torch.arange(len(states)), turns]


@torch.no_grad()
def _scaled_down(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        parameter.mul_(INIT_SCALE)
    return layer
