import json

import pytest

from go2_policy.cli.main import main


@pytest.fixture
def fit(tmp_path, capsys):
    """`go2 fit`'s report, or with `status=2` its message."""

    def run(log, *options, status=0):
        capsys.readouterr()
        assert main(["fit", str(log), "--out", str(tmp_path / "fit"), "--json", *options]) == status
        out, errors = capsys.readouterr()
        return errors if status == 2 else json.loads(out)

    return run
