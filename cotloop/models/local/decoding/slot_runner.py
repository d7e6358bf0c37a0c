"""Forward passes of an unmodified transformers model over the slot cache, replayed as CUDA graphs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves
from transformers import PreTrainedModel
from transformers.modeling_layers import GradientCheckpointingLayer

from cotloop.models.local.decoding.fused_linear import FusedProjection, fuse_linear_layers
from cotloop.models.local.decoding.slot_attention import SlotStorage, TokenBatch
from cotloop.models.local.decoding.slot_table import SCRATCH_ROW
from cotloop.models.local.decoding.token_sampler import BlockReducer, compute_block_log_masses

GRAPH_SIZES = (8, 16, 32, 48, 64, 96, 128, 192, 256, 320, 384, 448, 512)
"""A batch is padded to one of these token counts. A larger one runs without a graph."""


class TokenInput(NamedTuple):
    token_id: int
    position: int
    table_row: int
    shared_length: int
    """Consecutive tokens with one `block_key` must agree on the keys before each one's `shared_length`."""
    max_position: int
    """`feed_back` stops advancing the position here."""
    block_key: int


_Override = tuple[dict[str, Any], str, Any]
"""A dictionary of attributes or submodules, a key, and the value to use during decoding."""
_PADDING = TokenInput(0, 0, SCRATCH_ROW, 0, 0, -1)


class SlotRunner:
    def __init__(self, network: PreTrainedModel) -> None:
        self.storage = SlotStorage(network.device)
        self.uses_graphs = False
        self.reduce_blocks: BlockReducer = compute_block_log_masses
        self._network = network
        self._graph_inputs = self._allocate_inputs(GRAPH_SIZES[-1])
        self._batch, self._token_count = TokenBatch(*self._graph_inputs), 0
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor]] = {}
        self._projections: list[tuple[nn.Module, str, FusedProjection]] = []
        self._overrides: list[_Override] = []

    def configure(self, *, use_graphs: bool, use_compile: bool) -> None:
        self.uses_graphs, self._graphs, self._overrides = use_graphs, {}, []
        self.reduce_blocks = _compile(compute_block_log_masses, 0) if use_compile else compute_block_log_masses
        if not use_compile:
            return
        layers = [layer for layer in self._network.modules() if isinstance(layer, GradientCheckpointingLayer)]
        with torch.inference_mode(False), torch.no_grad():
            self._projections = self._projections or [each for layer in layers for each in fuse_linear_layers(layer)]
        self._overrides += [(parent._modules, name, projection) for parent, name, projection in self._projections]
        # Layers of one class share one compiled graph.
        self._overrides += [(vars(each), "forward", partial(_compile(type(each).forward, 1), each)) for each in layers]

    def warm_up(self) -> None:
        """Run the largest graph first, since the compiler tunes its kernels on the first batch that it sees."""
        self.load_tokens([_PADDING] * GRAPH_SIZES[-1])
        self.reduce_blocks(self.compute_logits(), torch.ones((), device=self._network.device))

    def refresh_adapter(self) -> None:
        fusions = dict.fromkeys(projection.fusion for *_, projection in self._projections)
        if copies := [pair for fusion in fusions for pair in fusion.adapter_copies]:
            targets, sources = zip(*copies, strict=True)
            torch._foreach_copy_(targets, sources)

    def load_tokens(self, tokens: Sequence[TokenInput]) -> None:
        graph_size = next((size for size in GRAPH_SIZES if size >= len(tokens)), len(tokens))
        padding = [_PADDING] * (graph_size - len(tokens)) if self.uses_graphs else []
        self._token_count = len(tokens) + len(padding)
        *columns, block_keys = np.array([*tokens, *padding], np.int64).T
        indices = np.arange(self._token_count)
        run_starts = np.maximum.accumulate(indices * (block_keys != np.roll(block_keys, 1)))
        block_starts = np.flatnonzero((indices - run_starts) % self.storage.tokens_per_block == 0)
        is_small = self._token_count <= GRAPH_SIZES[-1]
        inputs = self._graph_inputs if is_small else self._allocate_inputs(self._token_count)
        values = np.zeros(inputs.shape, np.int64)
        for row, column in zip(
            values, (*columns, (*block_starts, self._token_count), [len(block_starts)]), strict=True
        ):
            row[: len(column)] = column
        self._batch = TokenBatch(*inputs.copy_(torch.from_numpy(values)))

    def compute_logits(self) -> Tensor:
        """Return a row for each loaded token and each padding token, valid until the next call."""
        if not self.uses_graphs:
            return self._run_network()
        if self._token_count not in self._graphs:
            self._graphs[self._token_count] = self._capture_graph()
        graph, logits = self._graphs[self._token_count]
        graph.replay()
        return logits

    def fill_cache(self) -> None:
        if self.uses_graphs and self._token_count <= GRAPH_SIZES[-1]:
            self.compute_logits()
        else:
            self._run_network(logits_to_keep=1)

    def feed_back(self, token_ids: Tensor) -> None:
        """Make `token_ids` the next inputs, without leaving the device."""
        self._batch.token_ids[: len(token_ids)] = token_ids.clamp(min=0)
        self._batch.positions.add_(self._batch.positions < self._batch.max_positions)

    def _allocate_inputs(self, token_count: int) -> Tensor:
        # One more column ends the last block, and an even count keeps every row 16-byte aligned.
        size = (len(TokenBatch._fields), token_count + 2 - token_count % 2)
        return torch.zeros(size, dtype=torch.int64, device=self._network.device)

    def _run_network(self, logits_to_keep: int = 0) -> Tensor:
        token_ids, positions = (row[None, : self._token_count] for row in self._batch[:2])
        with self.storage.bind(self._batch), _apply_overrides(self._overrides):
            outputs = self._network(token_ids, position_ids=positions, use_cache=False, logits_to_keep=logits_to_keep)
        logits: Tensor = outputs.logits[0]
        return logits

    def _capture_graph(self) -> tuple[torch.cuda.CUDAGraph, Tensor]:
        self._run_network()  # Compiles kernels, which cannot happen during capture.
        if not self._graphs:
            # A failed capture can leave the stream unusable, so an architecture that synchronizes is found first.
            with _forbid_synchronization():
                self._run_network()
        graph = torch.cuda.CUDAGraph()
        pool = next((other.pool() for other, _ in self._graphs.values()), None)
        with torch.cuda.graph(graph, pool=pool, capture_error_mode="thread_local"):
            return graph, self._run_network()


def _compile(function: Callable[..., Any], token_dim: int) -> Callable[..., Any]:
    """Compile once for every token count. The first tensor argument has the tokens on `token_dim`."""
    compiled = torch.compile(function, fullgraph=True)

    def call(*arguments: Any, **options: Any) -> Any:
        tensors = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, Tensor)]
        leading_shape = tensors[0].shape[: token_dim + 1]
        for tensor in tensors:
            if tensor.shape[: token_dim + 1] == leading_shape:
                torch._dynamo.maybe_mark_dynamic(tensor, token_dim)
        return compiled(*arguments, **options)

    return call


@contextmanager
def _apply_overrides(overrides: Sequence[_Override]) -> Iterator[None]:
    """Training calls the same modules, and needs them as they were."""
    with ExitStack() as stack:
        for attributes, name, value in overrides:
            if name in attributes:
                stack.callback(attributes.update, {name: attributes[name]})
            else:
                stack.callback(attributes.pop, name)
            attributes[name] = value
        yield


@contextmanager
def _forbid_synchronization() -> Iterator[None]:
    previous_mode = torch.cuda.get_sync_debug_mode()
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode(previous_mode)
