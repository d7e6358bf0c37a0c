"""Master weights, gradients and optimizer state for a network whose trained weights are sharded."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, distribute_tensor

from cotloop.training.team import Team
from cotloop.training.weights import Weights


class ShardedWeights(Weights):
    """Each process holds the state of its own shards, and every method that touches the network is a collective.

    A checkpoint holds whole tensors, so a run can resume with any number of processes.
    """

    is_sharded = True

    def __init__(self, parameters: Sequence[Tensor], team: Team, reshard: Callable[[], None], *, decay: float) -> None:
        """Sharded `parameters` must come before replicated ones. `reshard` drops any gathered copy of the weights."""
        self._reshard = reshard
        super().__init__(parameters, team, muon=False, decay=decay)
        self._sharded_size = sum(len(each.to_local().flatten()) for each in parameters if isinstance(each, DTensor))

    def export_state(self) -> dict[str, Tensor]:
        """Return the whole state in the leader's host memory, and nothing on other processes."""
        exported = {}
        with self._team.enter_collective():
            for name, flat in self.state.items():
                parts = [flat.flatten().cpu()]
                if flat.shape == self._master.shape:
                    parts = list(map(self._gather_part, self._parameters, self._parts(flat)))
                exported[name] = torch.cat(parts) if flat.dim() else flat.cpu()
        return exported

    def import_state(self, read_tensor: Callable[[str], Tensor] | None) -> None:
        """The leader passes `read_tensor`, and the other processes pass None."""
        sizes = [parameter.numel() for parameter in self._parameters]
        for name, flat in self.state.items():
            if flat.shape != self._master.shape:
                flat.copy_(self._team.leaders(read_tensor and read_tensor(name)))
                continue
            sources = read_tensor(name).split(sizes) if read_tensor else map(torch.empty, sizes)
            for parameter, part, source in zip(self._parameters, self._parts(flat), sources, strict=True):
                self._team.copy_leaders(whole := source.view(parameter.shape).to(self._team.device))
                if isinstance(parameter, DTensor):
                    whole = distribute_tensor(whole, parameter.device_mesh, parameter.placements, src_data_rank=None)
                part.copy_(self._get_local(whole))
        self.publish()

    def copy_from_leader(self) -> None:
        """Shards differ between processes, so there is nothing to copy."""

    def _gather_part(self, parameter: Tensor, part: Tensor) -> Tensor:
        if isinstance(parameter, DTensor):
            layout: dict[str, Any] = {"shape": parameter.shape, "stride": parameter.stride()}
            shard = part.to(self._team.device)
            part = DTensor.from_local(shard, parameter.device_mesh, parameter.placements, **layout).full_tensor()
        return part.flatten().cpu() if self._team.rank == 0 else torch.empty(0)

    def _get_local(self, tensor: Tensor) -> Tensor:
        return (tensor.to_local() if isinstance(tensor, DTensor) else tensor).detach()

    def _reduce_gradient(self) -> Tensor:
        self._team.sum_in_place(replicated := self._gradient[self._sharded_size :])
        self._team.sum_in_place(squared_norm := self._gradient[: self._sharded_size].norm().square())
        return torch.sqrt(squared_norm + replicated.norm().square())

    def _put(self, flat: Tensor) -> None:
        with self._team.enter_collective():
            self._reshard()
            super()._put(flat)
