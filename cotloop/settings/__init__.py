"""Frozen settings, and how they are read and written."""

from cotloop.settings.loading import (
    amend,
    build_settings,
    dotted,
    flatten,
    is_operational,
    load_opponent,
    load_settings,
    parse_assignments,
    settings_over,
)
from cotloop.settings.model import ModelSettings
from cotloop.settings.opponent import Opponent
from cotloop.settings.schema import (
    BankSettings,
    JudgeSettings,
    ProbeSettings,
    PromptSettings,
    RetrySettings,
    Settings,
    VoteSettings,
)
from cotloop.settings.writing import settings_toml

__all__ = [
    "BankSettings",
    "JudgeSettings",
    "ModelSettings",
    "Opponent",
    "ProbeSettings",
    "PromptSettings",
    "RetrySettings",
    "Settings",
    "VoteSettings",
    "amend",
    "build_settings",
    "dotted",
    "flatten",
    "is_operational",
    "load_opponent",
    "load_settings",
    "parse_assignments",
    "settings_over",
    "settings_toml",
]
