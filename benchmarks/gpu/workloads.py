"""What the GPU check measures. Sizes are prompts x samples x new tokens."""

from benchmarks.training_steps import Workload

SAMPLING_WORKLOADS = {
    "12 x 3 x 32": Workload("grpo", 12, 3, 32, step_count=3),
    "64 x 8 x 256": Workload("grpo", 64, 8, 256, step_count=3),
    "8 x 8 x 2048": Workload("grpo", 8, 8, 2048),
}
TRAINING_WORKLOADS = {
    "SFT, 64 rows": Workload("sft", 64, step_count=3),
    "GRPO, 64 x 8 x 32": Workload("grpo", 64, 8, 32, step_count=2),
    "GRPO, 8 x 8 x 2048": Workload("grpo", 8, 8, 2048),
}
TRL_MICRO_BATCH_SIZES = dict(zip(TRAINING_WORKLOADS, (16, 16, 2), strict=True))
"""About 4,700 tokens, which fit without activation checkpointing."""
TRL_SETUPS = {
    "generate": {"pad_to_multiple_of": None},
    "static cache": {"pad_to_multiple_of": None, "cache_implementation": "static"},
    "continuous batching": {
        "pad_to_multiple_of": None,
        "use_transformers_continuous_batching": True,
        "transformers_continuous_batching_config": {"use_cuda_graph": True, "page_size": 32, "max_batch_tokens": 2048},
    },
}
TRL_DEFAULT_SETUP = "generate"
"""TRL's own default. Which set-up is fastest has not been measured."""
