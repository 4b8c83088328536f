"""The usual mistakes in describing a policy, each as the change to policy.yaml that would undo it."""

from __future__ import annotations

import itertools
from typing import Any, Iterator, NamedTuple

import numpy as np

from go2_policy.bundle.bundle import Bundle, BundleSpec
from go2_policy.errors import Go2Error
from go2_policy.robot.joints import JOINT_NAMES, sdk_indices

_PER_JOINT = ("default_pose", "kp", "kd", "action_scale")
_UNSCALED = {"lin_vel": 1.0, "ang_vel": 1.0, "joint_pos": 1.0, "joint_vel": 1.0, "commands": (1.0, 1.0, 1.0)}
# Isaac Lab's, legged_gym's and unitree_rl_lab's.
_USUAL_SCALES: tuple[dict[str, Any], ...] = (
    _UNSCALED,
    {**_UNSCALED, "lin_vel": 2.0, "ang_vel": 0.25, "joint_vel": 0.05, "commands": (2.0, 2.0, 0.25)},
    {**_UNSCALED, "ang_vel": 0.2, "joint_vel": 0.05},
)
# What a scale is off by when one of those was left out, or applied twice.
_FACTORS = {"lin_vel": (2,), "ang_vel": (4,), "joint_pos": (2,), "joint_vel": (4, 20), "commands": (2, 4)}
_USUAL_GAINS = ((20.0, 0.5), (25.0, 0.5), (30.0, 0.8), (40.0, 1.0), (60.0, 2.0))
# In the SDK's order.
_USUAL_POSES = (
    (-0.1, 0.8, -1.5, 0.1, 0.8, -1.5, -0.1, 1.0, -1.5, 0.1, 1.0, -1.5),
    (0.1, 0.9, -1.8, -0.1, 0.9, -1.8) * 2,
    (0.0, 0.8, -1.5) * 4,
)


class Fix(NamedTuple):
    """`changes` are keys of policy.yaml. Under `observation`, only the keys given are replaced."""

    mistake: str
    changes: dict[str, Any]


def _plain(values: Any) -> Any:
    """One number where all are alike."""
    numbers = [float(f"{value:.6g}") for value in np.ravel(values)]
    return numbers[0] if len(set(numbers)) == 1 else numbers


def _joint_orders(spec: BundleSpec) -> Iterator[Fix]:
    old = sdk_indices(spec.joint_names)
    varying = {key: np.array(getattr(spec, key)) for key in _PER_JOINT if len(set(getattr(spec, key))) > 1}
    for legs in itertools.permutations(np.arange(12).reshape(4, 3)):
        for slots in (np.ravel(legs, order).tolist() for order in ("C", "F")):  # By leg, or all hips first.
            names = {"joint_names": [JOINT_NAMES[slot] for slot in slots]}
            # Each pose and gain was written down for the right joint, or else in the right place.
            for order in ([old.index(slot) for slot in slots], slice(None)):
                yield Fix("joint order", {**names, **{key: x[order].tolist() for key, x in varying.items()}})


def _with_terms(mistake: str, terms: list[dict[str, Any]], **more: Any) -> Fix:
    return Fix(mistake, {"observation": {"terms": terms, **more}})


def _scales(spec: BundleSpec, terms: list[dict[str, Any]]) -> Iterator[Fix]:
    def rescaled(scales: dict[str, Any], factor: float = 1.0) -> list[dict[str, Any]]:
        """Each term in `scales` takes the scale given, or else `factor` times its own."""
        edited = [dict(term) for term in terms]
        for term, entry in zip(spec.observation.terms, edited):
            if term.name in scales:
                parts, given = spec.parts(term), scales[term.name]
                named = dict(zip(("vx", "vy", "yaw_rate"), given)) if isinstance(given, tuple) else {}
                own = np.broadcast_to(term.scale, len(parts)) * factor
                every = given if isinstance(given, float) else None
                entry["scale"] = _plain([named.get(part, every or x) for part, x in zip(parts, own)])
        return edited

    for name in _UNSCALED:
        for scales in _USUAL_SCALES:
            yield _with_terms(f"scale of {name}", rescaled({name: scales[name]}))
        for factor in (x**sign for x in _FACTORS[name] for sign in (1, -1)):
            yield _with_terms(f"scale of {name}", rescaled({name: None}, factor))
    yield from (_with_terms("observation scales", rescaled(scales)) for scales in _USUAL_SCALES)
    yield _with_terms("sign of gravity", rescaled({"gravity": None}, -1.0))
    scale, hips = np.array(spec.action_scale), np.array(["hip" in name for name in spec.joint_names])
    for value in (0.25, 0.5, 1.0, *(scale * x for x in (0.25, 0.5, 2, 4, 1 - hips / 2, 1 + hips))):
        yield Fix("action scale", {"action_scale": _plain(value)})


def _input_orders(spec: BundleSpec, terms: list[dict[str, Any]]) -> Iterator[Fix]:
    observation = spec.observation
    other_layout = {"layout": "term" if observation.layout == "frame" else "frame"}
    backward: dict[str, Any] = {"history": list(observation.history[::-1])}
    if any(len(term.get("history", ())) > 1 for term in terms):
        backward["terms"] = [{**x, "history": x["history"][::-1]} if "history" in x else x for x in terms]
    if any(slot.age for slot in spec.slots()):
        for changes in (backward, other_layout, {**backward, **other_layout}):
            yield Fix("history order", {"observation": changes})
    for i in range(len(terms) - 1):
        yield _with_terms(
            "order of the observation terms", [*terms[:i], terms[i + 1], terms[i], *terms[i + 2 :]]
        )


def _gains(bundle: Bundle) -> Iterator[Fix]:
    kp, kd, slots = np.array(bundle.spec.kp), np.array(bundle.spec.kd), sdk_indices(bundle.spec.joint_names)
    recorded = bundle.vectors["kp"][slots], bundle.vectors["kd"][slots]
    scaled = [pair for x in (0.5, 2) for pair in ((kp * x, kd), (kp, kd * x), (kp * x, kd * x))]
    for pair in (recorded, *_USUAL_GAINS, *scaled):
        yield Fix("gains", dict(zip(("kp", "kd"), map(_plain, pair))))


def _fixes(bundle: Bundle) -> Iterator[Fix]:
    spec = bundle.spec
    terms = [term.model_dump(mode="json", exclude_defaults=True) for term in spec.observation.terms]
    yield from _joint_orders(spec)
    yield from _scales(spec, terms)
    yield from _input_orders(spec, terms)
    if not bundle.hardware().actuator_net:  # Which fixes the gains.
        yield from _gains(bundle)
    yield from (Fix("action delay", {"action_delay_steps": steps}) for steps in range(3))
    yield from (Fix("control rate", {"dt": dt}) for dt in (0.01, 0.02, 0.04))
    for pose in _USUAL_POSES:
        yield Fix("default pose", {"default_pose": [pose[slot] for slot in sdk_indices(spec.joint_names)]})


def candidates(bundle: Bundle) -> Iterator[tuple[Fix, BundleSpec]]:
    """Each fix that gives a valid spec, unlike the bundle's own and unlike any before it."""
    data = bundle.spec.model_dump(mode="json", exclude={"origin", "trained_for"})
    seen = [BundleSpec.parse(data, "policy.yaml")]
    for fix in _fixes(bundle):
        observation = {**data["observation"], **fix.changes.get("observation", {})}
        try:
            spec = BundleSpec.parse({**data, **fix.changes, "observation": observation}, fix.mistake)
        except Go2Error:
            continue
        if spec not in seen:
            seen.append(spec)
            yield fix, spec
