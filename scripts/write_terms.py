"""Prints docs/terms.md, from the terms' docstrings: `python scripts/write_terms.py > docs/terms.md`."""

import importlib

from go2_policy.pipeline.terms import TERMS
from go2_policy.plugins import REWARDS, TERMINATIONS

HEAD = """# Observations, rewards and terminations

Made by `scripts/write_terms.py`. [Plugins](plugins.md) add more, and getting up has
[rewards of its own](../training/go2_training/get_up/rewards.py).

q, dq and τ are joint angles, speeds and torques. v, ω and g are the trunk's velocity, angular
velocity and downward direction, in its own frame, and h is its height. For each foot, F is its force,
c is 1 if it touches the ground, C is 1 if the gait wants it to, and φ is its place in the gait's cycle.

A reward's weight gives it its sign. Names such as `tracking_sigma` are keys under `env.rewards`.
A foot term takes a choice of feet: `env.rewards.params.feet_slip: {feet: [RR, RL]}`.
"""


def table(title, functions):
    rows = [f"\n## {title}\n\n| term | value [unit] |\n|---|---|\n"]
    for name, function in functions:
        text = function.__doc__.splitlines()[0].removesuffix(" [1]")
        rows.append(f"| `{name}` | {text} |\n")
    return "".join(rows)


def page():
    for module in ("reward_terms", "terminations"):
        importlib.import_module(f"go2_training.env.{module}")
    observations = [(name, term.compute) for name, term in TERMS.items() if not TERMS.plugin(name)]
    rewards, endings = (
        [(name, x) for name, x in kind.items() if x.__module__.startswith("go2_training.env.")]
        for kind in (REWARDS, TERMINATIONS)
    )
    return (
        HEAD
        + table("Observations", observations)
        + table("Rewards", rewards)
        + table("Terminations", endings)
    )


if __name__ == "__main__":
    print(page(), end="")
