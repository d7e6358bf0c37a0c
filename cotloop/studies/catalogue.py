"""The list of studies. Each is a module with `run(bench) -> Results`, imported only when it is chosen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Study:
    module: str
    summary: str
    takes_model: bool = False
    trains: bool = True
    question: str = ""
    """The measure that a person at a terminal is asked to predict."""
    word: str = ""
    """A change to suggest afterwards."""


STUDIES = {
    "few-shot": Study("few_shot", "The 2024 paper's recipe against the default, with ablations.", True, trains=False),
    "hanoi": Study("hanoi", "LoRA PPO on the Tower of Hanoi, and the same with a judge's reward.", takes_model=True),
    "puzzles": Study("puzzles", "RecurrReason: T5 and GPT-2 on four puzzles, and on larger sizes than they saw."),
    "keydoor": Study("keydoor", "Post Training Lab: SFT, GRPO, DPO and a reward hacker on a tiny transformer."),
    "lock-in": Study(
        "lab.lock_in",
        "Lab: a learner that never explores, on ten arms and in the loop.",
        takes_model=True,
        trains=False,
        question="greedy: best arm",
        word="optimism=5",
    ),
    "lucky-max": Study(
        "lab.lucky_max",
        "Lab: the best of several noisy scores is too high, behind two doors and among banks.",
        takes_model=True,
        trains=False,
        question="q-learning: losing door",
        word="n_step=0",
    ),
    "deadly-triad": Study(
        "lab.deadly_triad",
        "Lab: values that run to millions on CartPole, and what stops them.",
        question="plain: largest value",
        word="n_step=4",
    ),
    "reward-hack": Study(
        "lab.reward_hack",
        "Lab: the dog that is paid to face the stick, and never fetches it.",
        question="tipped: fetched",
        word="bonus=0.02",
    ),
}
