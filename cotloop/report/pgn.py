"""A run's games in Portable Game Notation."""

from cotloop.errors import BadInput
from cotloop.report.tables import OpenRun
from cotloop.text import printable


def pgn_games(run: OpenRun) -> list[str]:
    games, seats, learner = [], run.plan.facts.seats, run.plan.settings.model.name
    for episode in run.database.episodes():
        query = "SELECT position, move FROM turns WHERE cycle = ? AND episode = ? ORDER BY ply"
        turns, first = run.database.rows(query, episode.cycle, episode.episode), episode.seat == seats[0]
        result = {1: "1-0", 0.5: "1/2-1/2", 0: "0-1"}[episode.score if first else 1 - episode.score]
        tags = {"Event": f"cotloop {run.name}", "Round": f"{episode.cycle}.{episode.episode}"}
        tags |= dict(zip(seats, (learner, episode.opponent) if first else (episode.opponent, learner), strict=False))
        tags |= {"Result": "*" if episode.result == "capped" else result, "Termination": episode.ending}
        try:
            game = run.game.pgn(run.game.position(turns[0][0]), [move for _, move in turns if move], tags)
        except ValueError as error:
            raise BadInput(f"{error}, and this run played {run.plan.settings.game}.") from error
        games.append(f"{printable(game)}\n\n")
    return games
