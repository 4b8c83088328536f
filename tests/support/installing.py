"""A plugin's package, installed for one test."""

import contextlib
import os
import subprocess
import sys

import pytest

from go2_policy import registry


@contextlib.contextmanager
def installed(source, site):
    """Into the folder `site`, where this process and its children find it. Use it with `own_plugins`."""
    pip = ["-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, *pip], check=True)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(site)
            patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
            registry._installed.cache_clear()
            yield
    finally:
        registry._installed.cache_clear()
        for module in site.glob("*.py"):
            sys.modules.pop(module.stem, None)
