"""Opponents that need no model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from cotloop.games import State, minimax
from cotloop.judge import Judge
from cotloop.players.base import Decision, Key, Player
from cotloop.seeds import keyed_random
from cotloop.settings import Opponent


@dataclass(frozen=True)
class ScriptedPlayer:
    preset: Opponent
    seed: int
    judge: Judge

    async def decide(self, state: State, key: Key) -> Decision:
        return Decision(await self.judge.aside(partial(self.choose, state, keyed_random(self.seed, str(key)))))

    def choose(self, state: State, random: Random) -> str:
        moves = self.preferred_moves(state)
        if random.random() < self.preset.blunder_rate:
            moves = [move for move in state.legal_moves if move not in moves] or moves
        return random.choice(moves)

    def preferred_moves(self, state: State) -> Sequence[str]:
        match self.preset.kind:
            case "minimax" if self.judge.exact and self.preset.depth is None:
                return self.judge(state).best_moves
            case "minimax":
                return minimax.best_moves(state, self.preset.depth or self.judge.game.depth)
            case "engine":
                return [self.judge.engine.choose(state, self.preset)]
            case "heuristic":
                return state.heuristic_moves()
        return state.legal_moves


@dataclass(frozen=True)
class RandomFallbackPlayer:
    """An opponent that never forfeits, which would give the learner a win that it had not earned."""

    player: Player
    seed: int

    async def decide(self, state: State, key: Key) -> Decision:
        decision = await self.player.decide(state, key)
        if decision.move is None:
            return replace(decision, move=keyed_random(self.seed, str(key)).choice(state.legal_moves))
        return decision
