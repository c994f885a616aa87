"""The network that stands in for multiple scattering, and its training."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from aerostrata.arrays import Floats
from aerostrata.physics.polarized.emulator import PATH_OUTPUTS
from aerostrata_training.export import as_tensor

_HIDDEN = (160, 160, 160)
_BATCH = 512
_RATE = 4e-3
# A polarimeter knows Q / I six times better than I.
_POLARIZED_WEIGHT = 3.0


class DiffuseNetwork(nn.Module):
    """A perceptron that also returns its Jacobian, so that the daemon needs no autograd."""

    def __init__(self, inputs: Tensor, outputs: Tensor) -> None:
        super().__init__()
        # The moments move together. Partial whitening keeps their differences within reach.
        self.centre, spread = inputs.mean(0), inputs.std(0) + 1e-3
        variance, axes = torch.linalg.eigh(((inputs - self.centre) / spread).T.cov())
        self.whitening = (axes * (variance + 0.02) ** -0.25) @ axes.T / spread
        self.mean, self.spread = outputs.mean(0), outputs.std(0)
        sizes = (inputs.shape[1], *_HIDDEN)
        self.hidden = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(sizes))
        self.last = nn.Linear(sizes[-1], outputs.shape[1])

    def values(self, inputs: Tensor) -> Tensor:
        """Return the outputs alone."""
        state = (inputs - self.centre) @ self.whitening.T
        for layer in self.hidden:
            state = nn.functional.silu(layer(state))
        outputs: Tensor = self.last(state) * self.spread + self.mean
        return outputs

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the outputs and their (batch, output, input) Jacobian."""
        state, slope = (inputs - self.centre) @ self.whitening.T, self.whitening
        for layer in self.hidden:
            assert isinstance(layer, nn.Linear)  # noqa: S101
            total = layer(state)
            gate = torch.sigmoid(total)
            state = total * gate
            slope = (gate + state * (1 - gate)).unsqueeze(-1) * (layer.weight @ slope)
        outputs = self.last(state) * self.spread + self.mean
        return outputs, self.spread.unsqueeze(-1) * self.last.weight @ slope


def error_scale(outputs: Floats) -> Floats:
    """Return (case, output): what an error counts against. It is about the whole intensity."""
    # Single scattering, which is exact, adds this much in the outputs' units.
    intensity = np.repeat(outputs[:, :PATH_OUTPUTS:3] + 0.25, 3, axis=1)
    return np.pad(intensity, ((0, 0), (0, outputs.shape[1] - PATH_OUTPUTS)), constant_values=1.0)


def fit(
    inputs: Floats, outputs: Floats, steps: int, seed: int, progress: Callable[[int, int], None]
) -> DiffuseNetwork:
    """Return a network trained by Muon on its matrices and Adam on the rest."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    weight = 1 / error_scale(outputs)
    weight[:, :PATH_OUTPUTS] *= np.tile(
        [1, _POLARIZED_WEIGHT, _POLARIZED_WEIGHT], PATH_OUTPUTS // 3
    )
    x, y, w = map(as_tensor, (inputs, outputs, weight))
    network = DiffuseNetwork(x, y)
    matrices = [p for p in network.parameters() if p.ndim == 2]
    optimizers = [
        torch.optim.Muon(matrices, _RATE, weight_decay=0.01, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([p for p in network.parameters() if p.ndim == 1], _RATE),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(one, 1.0, 0.0, steps) for one in optimizers]
    for step in range(steps):
        rows = torch.randint(len(x), (_BATCH,))
        error = (network.values(x[rows]) - y[rows]) * w[rows]
        network.zero_grad()
        torch.autograd.backward(error.square().mean(1).sqrt().mean())
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        progress(step + 1, steps)
    return network
