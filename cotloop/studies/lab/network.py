"""Small networks side by side, one for each learner, so that five seeds cost what one does."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from cotloop.studies.lab.stores import Array

HIDDEN = (32, 32)
LONGEST_GRADIENT = 10
USUAL_STEP = 1e-3


class Networks(torch.nn.Module):
    def __init__(self, count: int, sizes: Sequence[int], bend: Callable[[Tensor], Tensor], seed: int) -> None:
        super().__init__()
        luck, self._bend = torch.Generator().manual_seed(seed), bend

        def drawn(rows: int, inputs: int, outputs: int) -> Tensor:
            return torch.empty(count, rows, outputs).uniform_(-(inputs**-0.5), inputs**-0.5, generator=luck)

        self.weights = torch.nn.ParameterList(drawn(inputs, inputs, outputs) for inputs, outputs in pairwise(sizes))
        self.biases = torch.nn.ParameterList(drawn(1, inputs, outputs) for inputs, outputs in pairwise(sizes))
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, seen: Array) -> Tensor:
        states = torch.as_tensor(seen, dtype=torch.float32)
        for depth, (weight, bias) in enumerate(self._layers):
            states = bias.baddbmm(self._bend(states) if depth else states, weight)
        return states


class NetworkStore:
    def __init__(self, learners: int, inputs: int, actions: int, start: float, step: float, seed: int) -> None:
        self._networks = Networks(learners, (inputs, *HIDDEN, actions), torch.relu, seed)
        self._parameters = list(self._networks.parameters())
        self._start = start
        self._adam = torch.optim.Adam(self._parameters, step or USUAL_STEP, fused=True)

    @torch.no_grad()
    def values(self, seen: Array) -> Array:
        found: Array = self._networks(seen).numpy() + self._start
        return found

    def fit(self, seen: Array, actions: Array, targets: Array, used: Array) -> None:
        chosen = self._networks(seen).gather(2, torch.from_numpy(actions)[..., None])[..., 0]
        shares = torch.from_numpy(used / used.sum(1, keepdims=True).clip(1))
        loss = (shares * (chosen + self._start - torch.from_numpy(targets)).square()).sum()
        gradients = torch.autograd.grad(loss, self._parameters)
        lengths = torch.cat([gradient.flatten(1) for gradient in gradients], 1).norm(dim=1)
        shrink = (LONGEST_GRADIENT / lengths).clamp(max=1)[:, None, None]
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient * shrink
        self._adam.step()
