"""The weights being trained, as one flat float32 vector.

The network computes in its own precision from a rounded copy. One vector makes summing over processes, clipping,
saving, and swapping in the reference policy the same work for an adapter as for a whole model.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

import torch
from torch import Tensor

from cotloop.errors import ModelFailure
from cotloop.training.team import Team

BETAS = (0.9, 0.99)
NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS = (3.4445, -4.775, 2.0315), 5
ADAM_SIZED = 0.2
"""A typical entry of an AdamW step, in learning rates. Muon's are scaled to match, so one rate suits both."""


class Weights:
    is_sharded = False

    def __init__(self, parameters: Sequence[Tensor], team: Team, *, muon: bool, decay: float = 0.0) -> None:
        """With `muon`, matrices are stepped by it, and must come first. AdamW steps all else."""
        self._parameters = list(parameters)
        self._team = team
        self._master = torch.cat([self._get_local(parameter).flatten() for parameter in parameters]).float()
        self._gradient = torch.zeros_like(self._master)
        self._gradients = self._parts(self._gradient)
        self._matrices = list(takewhile(lambda part: muon and part.dim() == 2, self._parts(self._master)))
        self._momentum = self._master.new_zeros(sum(matrix.numel() for matrix in self._matrices))
        rest = self._master[len(self._momentum) :]
        rest.grad = self._gradient[len(self._momentum) :]
        self._adam = torch.optim.AdamW([rest], betas=BETAS, weight_decay=decay, fused=True)
        moments = {name: torch.zeros_like(rest) for name in ("exp_avg", "exp_avg_sq")}
        self._adam.state[rest] = {"step": rest.new_zeros(()), **moments}
        self._moments = {"momentum": self._momentum, **self._adam.state[rest]}
        # The reference is seldom read, so it stays in host memory.
        self.state = {"weights": self._master, "reference": self._master.to("cpu", copy=True), **self._moments}

    def export_state(self) -> dict[str, Tensor]:
        """Return all that a checkpoint holds."""
        return {name: tensor.cpu() for name, tensor in self.state.items()}

    def import_state(self, read_tensor: Callable[[str], Tensor] | None) -> None:
        assert read_tensor is not None
        for name, tensor in self.state.items():
            tensor.copy_(read_tensor(name))
        self.publish()

    def copy_from_leader(self) -> None:
        for tensor in self.state.values():
            self._team.copy_leaders(tensor)
        self.publish()

    def begin_stage(self) -> None:
        """The weights as they stand become the reference, so a loaded adapter is compared with itself."""
        self.state["reference"].copy_(self._master)
        for moment in self._moments.values():
            moment.zero_()

    def publish(self) -> None:
        self._put(self._master)

    @contextmanager
    def as_reference(self) -> Iterator[None]:
        self._put(self.state["reference"])
        try:
            yield
        finally:
            self.publish()

    def collect(self) -> None:
        """Add the last backward pass to the float32 gradient."""
        for parameter, gradient in zip(self._parameters, self._gradients, strict=True):
            if parameter.grad is not None:
                gradient += self._get_local(parameter.grad)
                parameter.grad = None

    def forget(self) -> None:
        self.collect()
        self._gradient.zero_()

    def step(self, learning_rate: float, longest: float) -> float:
        """Returns the length of the gradient before clipping."""
        length = self._reduce_gradient()
        if not length.isfinite():
            raise ModelFailure("The gradient is not finite. Start again with a lower learning rate, or in float32.")
        self._gradient *= (longest / length).clamp(max=1)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        self._step_matrices(learning_rate)
        self._gradient.zero_()
        self.publish()
        return float(length)

    def _step_matrices(self, learning_rate: float) -> None:
        """Muon. torch's own takes one matrix at a time, and in bfloat16, whose rounding processes would not share."""
        gradient = self._gradient[: len(self._momentum)]
        gradient.lerp_(self._momentum.lerp_(gradient, 1 - BETAS[0]), BETAS[0])
        alike = defaultdict(list)
        for matrix, direction in zip(self._matrices, self._gradients, strict=False):
            alike[matrix.shape].append((matrix, direction))
        for shape, pairs in alike.items():
            steps = _orthogonalised(torch.stack([direction for _, direction in pairs]))
            for (matrix, _), step in zip(pairs, steps, strict=True):
                matrix.add_(step, alpha=-learning_rate * ADAM_SIZED * max(shape) ** 0.5)

    def _reduce_gradient(self) -> Tensor:
        """Sum the gradient over the processes, and return its norm."""
        self._team.sum_in_place(self._gradient)
        norm: Tensor = self._gradient.norm()
        return norm

    def _get_local(self, tensor: Tensor) -> Tensor:
        return tensor.detach()

    def _parts(self, flat: Tensor) -> list[Tensor]:
        shapes = [self._get_local(parameter).shape for parameter in self._parameters]
        return list(map(Tensor.view, flat.split([shape.numel() for shape in shapes]), shapes))

    @torch.no_grad()
    def _put(self, flat: Tensor) -> None:
        for parameter, part in zip(self._parameters, self._parts(flat), strict=True):
            self._get_local(parameter).copy_(part)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """With singular values near 1, so that every direction of a low-rank adapter learns, not only the strongest."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    matrices = torch.nn.functional.normalize(matrices, dim=(1, 2))  # type: ignore[arg-type]
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
