"""Means that can be pooled across micro-batches and processes."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from torch import Tensor


@dataclass
class Tally:
    sums: dict[str, tuple[float, float]] = field(default_factory=dict)

    def add(self, name: str, total: float, count: float = 1) -> None:
        before, seen = self.sums.get(name, (0.0, 0.0))
        self.sums[name] = (before + total, seen + count)

    def add_each(self, name: str, values: Tensor, counts: Tensor) -> None:
        self.add(name, (values * counts).sum().item(), counts.sum().item())

    def count(self, name: str) -> float:
        return self.sums.get(name, (0.0, 0.0))[1]

    def absorb(self, others: Iterable["Tally"]) -> "Tally":
        for other in others:
            for name, (total, count) in other.sums.items():
                self.add(name, total, count)
        return self

    def means(self) -> dict[str, float]:
        return {name: total / count for name, (total, count) in self.sums.items() if count}
