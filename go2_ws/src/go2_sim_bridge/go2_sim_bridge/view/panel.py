"""What a page shows around the scene. It is built anew for each frame, and `panel.js` draws it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Callable, Iterable, Mapping, NamedTuple, Sequence

from go2_policy.errors import Go2Error, known


class Row(NamedTuple):
    """Make one with a function below. Only a picture is markup: all else is shown as plain text.

    Attributes:
        name: What a page calls it in an event.
        act: Takes an event's value, and raises Go2Error if that will not do.
    """

    name: str
    shown: dict[str, Any]
    act: Callable[[Any], object] | None = None


class Group(NamedTuple):
    """`open` is how it starts: each tab folds it as it likes."""

    title: str
    rows: Sequence[Row]
    open: bool = True

    def shown(self) -> dict[str, Any]:
        rows = [{"name": row.name, **row.shown} for row in self.rows]
        return {"title": self.title, "open": self.open, "rows": rows}


@dataclass
class Banner:
    """`drives` adds the stop and halt buttons, and `next` is a button for the next step."""

    title: str
    lines: list[str] = field(default_factory=list)
    alarm: bool = False
    drives: bool = False
    next: str = ""

    def __post_init__(self) -> None:
        self.lines = list(dict.fromkeys(filter(None, self.lines)))


def buttons(label: str, actions: Mapping[str, Callable[[], object]], marked: str = "") -> Row:
    shown = {"kind": "buttons", "label": label, "options": list(actions), "value": marked}
    return Row(label or " ".join(actions), shown, lambda text: actions[known("button", str(text), actions)]())


def choice(label: str, options: Sequence[str], value: str, act: Callable[[str], object]) -> Row:
    shown = {"kind": "choice", "label": label, "options": list(options), "value": value}
    return Row(label, shown, lambda text: act(known(label.lower(), str(text), options)))


def number(
    label: str,
    low: float,
    high: float,
    value: float,
    act: Callable[[float], object],
    slider: bool = True,
    moves: bool = False,
) -> Row:
    """One that `moves` the robot is not sent by leaving its box, and no key makes its slider jump."""

    def check(typed: object) -> object:
        if not (isinstance(typed, float) and low <= typed <= high):
            raise Go2Error(f"{label} goes from {low:g} to {high:g}")
        return act(typed)

    limits = {"low": low, "high": high, "slider": slider, "moves": moves}
    return Row(label, {"kind": "number", "label": label, "value": round(value, 3), **limits}, check)


def text(label: str, value: str, act: Callable[[str], object]) -> Row:
    return Row(label, {"kind": "text", "label": label, "value": value}, lambda typed: act(str(typed)))


def switch(label: str, value: bool, act: Callable[[bool], object]) -> Row:
    return Row(label, {"kind": "switch", "label": label, "value": value}, lambda on: act(bool(on)))


def key_help(meanings: Mapping[str, str]) -> Row:
    return Row("keys", {"kind": "keys", "options": list(meanings.items())})


def picture(name: str, svg: str) -> Row:
    """`svg` must hold nothing that a user wrote."""
    return Row(name, {"kind": "picture", "value": svg})


def operate(groups: Iterable[Group], name: str, value: object) -> None:
    """Do what a page asked of a row. One that has gone meanwhile does nothing."""
    for row in (row for group in groups for row in group.rows):
        if row.name == name and row.act:
            row.act(value)
            return
