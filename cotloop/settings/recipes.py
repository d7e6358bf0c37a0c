"""Recipes are presets of ordinary settings, and nothing more."""

from typing import Any

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    "wins": {"bank.keep": "won", "repair.enabled": False},
    "paper": {
        "cycles": 40,
        "games": 2,
        "opponents": ["random", "minimax", "model-move-only", "model-analysis", "model-checklist"],
        "concurrency": 64,
        "prompt.template": "checklist",
        "vote.attempts": 5,
        "bank.memory": "previous-cycle",
        "bank.candidates": "played",
        "bank.from_opponents": True,
        "bank.match": "features",
        "bank.symmetry": False,
        "bank.prefer_legal": False,
        "repair.enabled": False,
        "critic.enabled": True,
        "probe.every": 10,
    },
}

PRESETS: dict[str, dict[str, Any]] = {
    "laptop": {},
    "gpu": {
        "prompt.reasoning": True,
        "model.reasoning_tokens": 256,
        "train.micro_tokens": 16_384,
        "train.checkpointing": True,
        "train.sft.batch": 64,
        "train.sft.learning_rate": 5e-4,
        "train.dpo.batch": 64,
        "train.dpo.learning_rate": 1e-4,
        "train.rl.batch": 64,
        "train.rl.group": 8,
        "train.rl.learning_rate": 1e-4,
    },
}
