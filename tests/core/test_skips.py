"""A test that does not run must not pass for one that did."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
SKIPS = """
import pytest

def test_import():
    pytest.importorskip("not_installed")

@pytest.mark.skipif(True, reason="later")
def test_marked(): ...

def test_excused():
    pytest.skip("needs ffmpeg")
"""


def test_under_make_test_a_skip_with_no_excuse_fails(tmp_path):
    shutil.copy(TESTS / "conftest.py", tmp_path)
    (tmp_path / "test_each.py").write_text(SKIPS)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('not_installed')")
    (name,) = re.findall(r"(\w+)=1 scripts/with-env pytest", (TESTS.parent / "Makefile").read_text())
    environment = {**os.environ, name: "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 1 and "1 failed, 1 skipped, 2 errors" in result.stdout
