"""A language model as a policy."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_model_state_dict
from torch.distributed.fsdp import FSDPModule

from cotloop.models.local import scoring
from cotloop.models.local.loading import load_checkpoint
from cotloop.models.local.model import LocalModel
from cotloop.models.local.scores import Scores
from cotloop.models.types import Pick, Row
from cotloop.settings.training import ALL_WEIGHTS_RATE
from cotloop.store.plan import Plan
from cotloop.training.adapters import choose_training_dtype, make_trainable
from cotloop.training.model_files import save_preprocessors
from cotloop.training.policy import Policy, Worked
from cotloop.training.sharded_weights import ShardedWeights
from cotloop.training.sharding import PassSynchronizer, shard_network
from cotloop.training.team import Team
from cotloop.training.weights import Weights

_EMPTY_ROW = Row((1, 1), 1, (Pick(2, 1),))


class TextPolicy(Policy):
    model: LocalModel

    def __init__(self, plan: Plan, team: Team, notify: Callable[[str], None]) -> None:
        model, train = plan.settings.model, plan.settings.train
        if model.device == "auto":
            model = model.model_copy(update={"device": team.device})
        loaded = load_checkpoint(choose_training_dtype(model), "training", on_host=team.is_sharded)
        self._checkpoint = make_trainable(loaded, plan.settings, notify)
        self.vocabulary, network = self._checkpoint.vocabulary, self._checkpoint.network
        if team.is_sharded:
            shard_network(network, team, shard_trainable=train.weights == "all")
        self.model = LocalModel(model, notify, self._checkpoint)
        self._scorer = scoring.Scorer(network, self.model.decoder.packing)
        self.vocabulary_size = self._scorer.vocabulary_size
        self.rate_scale = ALL_WEIGHTS_RATE if train.weights == "all" else 1.0
        self._gathered_state: dict[str, Any] | None = None
        if team.is_sharded:
            PassSynchronizer(network, team, self._run_empty_pass)
            self._reshard()  # So that the parameters listed next are the shards.
        muon = train.optimiser == "muon" and train.weights == "lora"
        super().__init__(plan, team, network, network.get_output_embeddings().weight.shape[1], muon=muon)

    def row(self, answer: Worked) -> Row | None:
        asking = self.prompter.settings.model_copy(update={"reasoning": bool(answer.reasoning)})
        prompt = replace(self.prompter, settings=asking).prompt(answer.state)
        spelled = self.prompter.spelled(answer.state, answer.move)
        row = self.vocabulary.row(prompt.text, answer.reasoning, self.prompter.label, spelled)
        return row if len(row.tokens) < (self._checkpoint.context or float("inf")) else None

    def score(self, rows: Sequence[Row], temperature: float) -> Scores:
        with_format = torch.is_grad_enabled() and self.plan.settings.train.format_weight > 0
        return self._scorer.score(rows, temperature, with_format=with_format)

    def cost(self, row: Row, previous: Row | None) -> int:
        return scoring.cost(row, previous, self.model.decoder.packing)

    def gather_weights(self) -> None:
        self._reshard()
        options = StateDictOptions(full_state_dict=True, cpu_offload=True)
        network = self._checkpoint.network
        state = get_model_state_dict(network, options=options)
        # Tied weights are gathered as separate tensors, and would be saved twice.
        self._gathered_state = {name: state[network.all_tied_weights_keys.get(name, name)] for name in state}

    def write(self, folder: Path) -> None:
        """As a PEFT adapter, or a whole model."""
        if self._checkpoint.adapter is not None:
            # Embeddings and a tokenizer that came with a loaded adapter must stay with it.
            self._checkpoint.adapter.save_pretrained(
                str(folder), save_embedding_layers=self._checkpoint.has_own_embeddings
            )
            (folder / "README.md").unlink()  # peft writes an empty form.
            if self._checkpoint.has_own_tokenizer:
                self.vocabulary.tokenizer.save_pretrained(folder)
        else:
            state, self._gathered_state = self._gathered_state, None
            self._checkpoint.network.save_pretrained(folder, state_dict=state)
            save_preprocessors(self._checkpoint, folder)

    def _create_weights(self, parameters: Sequence[Tensor], team: Team, *, muon: bool) -> Weights:
        train = self.plan.settings.train
        if team.is_sharded and train.weights == "all":
            return ShardedWeights(parameters, team, self._reshard, decay=train.weight_decay)
        return super()._create_weights(parameters, team, muon=muon)

    def _reshard(self) -> None:
        """The embeddings and the head stay gathered after a forward pass."""
        cast(FSDPModule, self._checkpoint.network).reshard()

    def _run_empty_pass(self) -> None:
        log_probs = self.score([_EMPTY_ROW], 1.0).log_probs
        if torch.is_grad_enabled():
            (0 * log_probs.sum()).backward()
            self.weights.collect()
