"""`go2 train`, on runs small enough to take a second."""

import contextlib
import io
import json
from unittest import mock

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from go2_policy.cli.main import main

TINY = [
    "--workers=1",
    "env.count=8",
    "ppo.steps=6",
    "imitation.warm_start.iterations=1",
    "network.actor=[16]",
    "network.critic=[16]",
]


def train(folder, *arguments, plots=False):
    """What `--json` prints. Drawing curves.png takes as long as such a run."""
    drawing = contextlib.nullcontext() if plots else mock.patch("go2_training.run.trainer.plot_curves")
    with drawing, contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(["train", "--out", str(folder), "--json", *map(str, arguments)]) == 0
    return json.loads(printed.getvalue())


def refusal(capsys, folder, *arguments):
    """The one line with which a run is refused, after any that said where it trains."""
    capsys.readouterr()
    assert main(["train", "--out", str(folder), *map(str, arguments)]) == 2
    (line,) = (x for x in capsys.readouterr().err.splitlines() if not x.startswith("Training with"))
    return line


def logged(folder, within="tensorboard"):
    return EventAccumulator(str(folder / within)).Reload()


def curve(folder, name, within="tensorboard"):
    return [event.value for event in logged(folder, within).Scalars(name)]
