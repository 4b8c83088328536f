"""What a page of the manual tells its reader to save and to type."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parents[2] / "docs"


class Step(NamedTuple):
    """One command, or with `file`, what to save there."""

    text: str
    file: str = ""

    @property
    def words(self):
        return shlex.split(self.text, comments=True)


def steps(name):
    page = (DOCS / name).read_text()
    for block in re.finditer(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        language, code = block.groups()
        if language == "sh":
            yield from map(Step, code.replace("\\\n", " ").splitlines())
        else:
            saved = re.search(r"Save [^`]* as `([\w.]+)`:\s*$", page[: block.start()])
            assert saved, f"{name} does not say where to save:\n{code}"
            yield Step(code, saved[1])
