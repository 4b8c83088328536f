import itertools

import pytest

from go2_policy import Controller
from go2_policy.cli.main import main


@pytest.fixture
def imported(tmp_path, capsys):
    """Runs `go2 import`, and gives the bundle's controller."""
    numbers = itertools.count()

    def run(*arguments):
        out = tmp_path / f"bundle {next(numbers)}"
        status = main(["import", *map(str, arguments), "--out", str(out)])
        assert status == 0, capsys.readouterr().err
        return Controller.load(out)

    return run


@pytest.fixture
def refusal(tmp_path, capsys):
    """Runs a `go2 import` that must write nothing, and gives its one line."""

    def run(*arguments):
        capsys.readouterr()
        assert main(["import", *map(str, arguments), "--out", str(tmp_path / "refused")]) == 2
        assert not (tmp_path / "refused").exists()
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run
