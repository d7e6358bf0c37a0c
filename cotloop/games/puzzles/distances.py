"""Shortest paths, which judge every built-in puzzle."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from cotloop.games.state import State
from cotloop.games.verdict import Solver, Verdict, distance_verdict

Node = TypeVar("Node", bound=Hashable)
SHORTEST_PATH = "shortest-path/1"


class Distances(Solver):
    instant = True

    def __init__(self, distance: Callable[[Any], int | None], name: str = SHORTEST_PATH) -> None:
        self.name = name
        self._distance = distance

    def verdict(self, state: State) -> Verdict:
        return distance_verdict({move: self._distance(state.play(move)) for move in state.legal_moves})


def steps_from(roots: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> dict[Node, int]:
    """Every node that can be reached, nearest first."""
    found = dict.fromkeys(roots, 0)
    queue = list(found)
    for node in queue:
        steps = found[node] + 1
        for neighbour in neighbours(node):
            if neighbour not in found:
                found[neighbour] = steps
                queue.append(neighbour)
    return found
