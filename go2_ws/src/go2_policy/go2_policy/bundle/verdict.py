"""What `go2 check` concluded, kept in the bundle's folder and tied to exactly what was checked."""

from __future__ import annotations

import hashlib
import json
import shlex
from pathlib import Path
from typing import Any, Literal, Sequence, Tuple

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import BundleError, Go2Error
from go2_policy.schema import Schema

VERDICT_FILE = "verdict.yaml"
Outcome = Literal["pass", "warn", "fail"]


class Verdict(Schema):
    """The contents of verdict.yaml. The hashes catch a forgotten check; they are no signature."""

    format_version: Literal[1] = 1
    verdict: Outcome
    reasons: Tuple[str, ...] = ()
    bundle_sha256: str
    limits_sha256: str


def _canonical(data: Any) -> bytes:
    return json.dumps(data, sort_keys=True).encode()


def bundle_sha256(bundle: Bundle) -> str:
    """Covers all three files, as loaded: a comment or a line ending changes nothing, and any value does."""
    parts = [_canonical(bundle.spec.model_dump(mode="json", exclude_defaults=True)), bundle.model]
    for name, values in sorted(bundle.vectors.items()):
        parts += [name.encode(), np.asarray(values, "<f8").tobytes()]
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def limits_sha256(limits: Schema) -> str:
    return hashlib.sha256(_canonical(limits.model_dump(mode="json"))).hexdigest()


def _path(bundle: Bundle) -> Path:
    if bundle.path is None:
        raise BundleError("a verdict is kept in a bundle's folder: save this bundle, then load it")
    return bundle.path / VERDICT_FILE


def store_verdict(bundle: Bundle, limits: Schema, verdict: Outcome, reasons: Sequence[str] = ()) -> None:
    Verdict(
        verdict=verdict,
        reasons=tuple(reasons),
        bundle_sha256=bundle_sha256(bundle),
        limits_sha256=limits_sha256(limits),
    ).write(_path(bundle))


def require_checked(bundle: Bundle, limits: Schema) -> Verdict:
    """The verdict, `pass` or `warn`, that this very bundle earned under these very safety limits.

    Raises:
        BundleError: It is unchecked, it or the limits have changed since, or it failed.
    """
    path = _path(bundle)
    name, fix = f"bundle {path.parent}", f"run `go2 check {shlex.quote(str(path.parent))}`"
    if not path.exists():
        raise BundleError(f"{name} is unchecked: {fix}")
    try:
        stored = Verdict.read(path)
    except Go2Error as error:
        raise BundleError(f"{name} has an unreadable verdict ({error}): {fix}") from None
    if stored.bundle_sha256 != bundle_sha256(bundle):
        raise BundleError(f"{name} has changed since it was checked: {fix}")
    if stored.limits_sha256 != limits_sha256(limits):
        raise BundleError(f"{name} was checked under other safety limits: {fix}, giving --limits if need be")
    if stored.verdict == "fail":
        raise BundleError(f"{name} failed `go2 check` ({'; '.join(stored.reasons[:1])}): mend the policy")
    return stored
