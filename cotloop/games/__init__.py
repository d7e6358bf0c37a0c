"""Rules, notation, symmetry, motifs and solvers."""

from cotloop.games.base import Game
from cotloop.games.catalogue import GameSpec, game_summaries, load_game
from cotloop.games.state import Outcome, State, Turning
from cotloop.games.verdict import Solver, Verdict

__all__ = ["Game", "GameSpec", "Outcome", "Solver", "State", "Turning", "Verdict", "game_summaries", "load_game"]
