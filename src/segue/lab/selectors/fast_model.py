"""The parameters and the loss of the `fast` selector. Its network is in selection/network.py."""

from pathlib import Path
from typing import NamedTuple, Self

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from segue.selection import network
from segue.selection.fast import FastSelector
from segue.selection.features import Features
from segue.selection.folder import WEIGHTS

TORCH = network.Operations(torch.relu, torch.tanh, torch.softmax, torch.cat)
IMPOSSIBLE = -1e4  # as a logit
ROUTE_WEIGHT = 0.5  # TAKE's alpha (eq. 17)
SHIFT_WEIGHT = 0.2
ROUTED_WEIGHT = 0.3
ANSWERABLE_WEIGHT = 0.5


class Batch(NamedTuple):
    features: Features
    log_counts: Tensor  # (batch, candidates): how many candidates each one stands for
    gold: Tensor  # (batch, candidates)
    route: Tensor  # these three are (batch,): 1, 0, or NaN where it is unknown
    shift: Tensor
    answerable: Tensor


class FastModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in network.LAYERS.values())

    @classmethod
    def load(cls, folder: Path) -> Self:
        FastSelector.load(folder)  # which checks it
        model, stored = cls(), load_file(folder / WEIGHTS)
        with torch.no_grad():
            for name, weight in model.weights().items():
                weight.copy_(stored[name])
        return model

    def weights(self) -> dict[str, Tensor]:
        weights: dict[str, Tensor] = {}
        for name, layer in zip(network.LAYERS, self.layers, strict=True):
            assert isinstance(layer, nn.Linear)
            weights |= {f"{name}.weight": layer.weight.T, f"{name}.bias": layer.bias}
        return weights

    def selector(self) -> FastSelector:
        return FastSelector({name: w.detach().numpy().copy() for name, w in self.weights().items()})

    def forward(self, batch: Batch) -> network.Output:
        return network.forward(self.weights(), batch.features, TORCH, batch.log_counts)

    def loss(self, batch: Batch) -> Tensor:
        output = self(batch)
        shifted, inherited = (
            (logits.log_softmax(-1) + ~batch.gold * IMPOSSIBLE).logsumexp(-1)
            for logits in (output.shifted, output.inherited)
        )  # (batch,): the log-probability of the gold passages
        mixed = torch.logaddexp(
            functional.logsigmoid(output.route) + shifted,
            functional.logsigmoid(-output.route) + inherited,
        )
        # Routing by the label, as in TAKE's first stage (eq. 18), keeps each selector to its job.
        routed = torch.where(
            batch.route.isnan(), mixed, torch.where(batch.route == 1, shifted, inherited)
        )
        selection = -torch.lerp(mixed, routed, ROUTED_WEIGHT) * batch.gold.any(-1)
        return (
            selection.mean()
            + ROUTE_WEIGHT * _cross_entropy_where_known(output.route, batch.route)
            + SHIFT_WEIGHT * _cross_entropy_where_known(output.shift, batch.shift)
            + ANSWERABLE_WEIGHT * _cross_entropy_where_known(output.answerable, batch.answerable)
        )


def _cross_entropy_where_known(logits: Tensor, labels: Tensor) -> Tensor:
    known = (~labels.isnan()).float()
    return functional.binary_cross_entropy_with_logits(logits, labels.nan_to_num(), weight=known)
