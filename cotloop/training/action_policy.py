"""An action network as a policy. All its weights are trained, on the CPU, at the learning rates as they are given."""

from collections.abc import Sequence
from pathlib import Path

from cotloop.models.local.actions import ActionModel
from cotloop.models.local.scores import Scores
from cotloop.models.types import Row
from cotloop.store.plan import Plan
from cotloop.training.policy import Policy, Worked
from cotloop.training.team import Team


class ActionPolicy(Policy):
    model: ActionModel

    def __init__(self, plan: Plan, team: Team) -> None:
        self.model = ActionModel(plan.settings.model)
        super().__init__(plan, team, self.model.network, self.model.network.shape.width, muon=False)

    def row(self, answer: Worked) -> Row | None:
        return self.replies(answer.state)[self.prompter.choices(answer.state).index(answer.move)].row

    def score(self, rows: Sequence[Row], temperature: float) -> Scores:
        return self.model.network.score(rows, temperature)

    def cost(self, row: Row, previous: Row | None) -> int:
        return 0 if previous and previous.tokens == row.tokens else len(row.tokens)

    def write(self, folder: Path) -> None:
        self.model.network.save(folder)
