"""`go2 import`."""

from __future__ import annotations

import itertools
import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence, Tuple

import tyro

from go2_policy.bundle.bundle import FILES, Bundle
from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic
from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.robot.joints import sdk_indices
from go2_tools.importers.actuator_net import read_actuator_net
from go2_tools.importers.description import draft
from go2_tools.importers.source import Import


@dataclass
class Arguments:
    """Turn another project's Go2 policy into a bundle.

    Reads runs of Isaac Lab, Genesis, MuJoCo Playground, mjlab, Walk-These-Ways and Go2Py; the configs of
    rl_sar, quadruped_ros2_control, unitree_rl_lab, unitree_rl_mjlab, unitree_rl_gym and go2_rl_gym; and bare
    TorchScript, ONNX or rsl_rl checkpoints.
    A Walk-These-Ways actuator net, such as unitree_go1.pt, becomes OUT/actuator_net.yaml.
    """

    source: tyro.conf.Positional[Path]
    """The policy's folder, its config file, its network, or a description in YAML."""
    out: Path
    """The bundle's folder."""
    network: Optional[Path] = None
    """The network, in place of the one that the config names."""
    preset: Optional[str] = None
    """For a bare network from a stock task: legged_gym or isaac_lab."""
    description: Optional[Path] = None
    """A YAML file with keys of policy.yaml, which describe a bare network or override what was read."""
    ignore: Tuple[str, ...] = ()
    """Unknown settings that are harmless, or that the description expresses. * stands for any text."""
    trust: bool = False
    """Run a TorchScript file's code even if it may touch more than tensors."""
    force: bool = False
    """Replace a policy that is already in the bundle's folder."""
    json: bool = False
    """Print one JSON object."""


def _numbers(values: Sequence[float]) -> str:
    return " ".join(f"{value:g}" for value in (values[:1] if len(set(values)) == 1 else values))


def _summary(bundle: Bundle, out: Path) -> str:
    spec, origin = bundle.spec, bundle.spec.origin
    lines = [f"{origin['format']}: {', '.join(origin['sha256'])}, at {1 / spec.dt:g} Hz", ""]
    lines.append(f"  {'joint':16}{'motor':>6}{'default':>9}{'kp':>7}{'kd':>7}{'scale':>8}")
    joints = (spec.joint_names, sdk_indices(spec.joint_names), spec.default_pose, spec.kp, spec.kd)
    for name, motor, angle, kp, kd, scale in zip(*joints, spec.action_scale):
        lines.append(f"  {name:16}{motor:6}{angle:9.4g}{kp:7.4g}{kd:7.4g}{scale:8.4g}")
    lines += ["", f"  {'term':20}{'values':>6}{'frames':>8}  scale"]
    for term in spec.observation.terms:
        frames = len(term.history or spec.observation.history)
        lines.append(f"  {term.name:20}{len(spec.parts(term)):6}{frames:8}  {_numbers(term.scale)}")
    slots = spec.slots()
    inputs = f"{len(slots)} inputs"
    if any(slot.age for slot in slots):
        order = "oldest" if slots[0].age else "newest"
        inputs += f", {spec.observation.layout} by {spec.observation.layout}, {order} first"
    ranges = ", ".join(f"{name} {low:g} to {high:g}" for name, (low, high) in spec.commands.ranges.items())
    lines += [f"  {inputs}", "", f"commands: {ranges}", *(f"note: {note}" for note in origin["notes"])]
    lines.append(
        f"proof: on random sequences, "
        f"actions differ from the original's by at most {origin['largest_action_difference']:g}"
    )
    return "\n".join([*lines, f"wrote {out}; next: go2 check {shlex.quote(str(out))}"])


def _save_actuator_net(net: ActuatorNetSpec, args: Arguments) -> None:
    path = args.out if args.out.suffix.lower() in (".yaml", ".yml") else args.out / "actuator_net.yaml"
    if path.exists() and not args.force:
        raise Go2Error(f"{path} exists: choose another --out, or add --force")
    net.write(path)
    assumed = net.model_dump(include={"dt", "kp", "kd"})
    text = f"wrote {path}: an actuator net, fitted with dt {net.dt}, kp {net.kp} and kd {net.kd}"
    print(json.dumps({"actuator_net": str(path), **assumed}) if args.json else text)


def _incomplete(source: Import, out: Path) -> Go2Error:
    """Nothing that decides how the robot moves is assumed."""
    text, places = draft(source)
    names = (f"{out.resolve().name}-description{f'-{n}' * (n > 1)}.yaml" for n in itertools.count(1))
    paths = (out.resolve().with_name(name) for name in names)
    path = next(x for x in paths if not x.exists() or x.read_bytes() == text.encode())
    write_atomic(path, text.encode())
    return Go2Error(
        f"the files ({source.format}) do not give {', '.join(places)}: all that is known is in {path}; "
        "complete those lines from your training config, and import that file"
    )


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "import", argv)
    # Late, so that --help needs no extra.
    from go2_tools.importers import convert
    from go2_tools.importers.recognise import recognise

    if net := read_actuator_net(args.source, args.description, args.trust):
        _save_actuator_net(net, args)
        return 0
    source = recognise(args.source, args.network, args.preset, args.description, args.ignore)
    if source.unknown:
        raise _incomplete(source, args.out)
    if source.network and source.network.resolve() == (args.out / "policy.onnx").resolve():
        raise Go2Error(f"the bundle would overwrite {source.network}: choose another --out")
    if not args.force and any((args.out / name).exists() for name in FILES):
        raise Go2Error(f"{args.out} already holds a policy: choose another --out, or add --force")
    bundle = convert.make_bundle(source, args.trust)
    bundle.save(args.out)
    if args.json:
        print(json.dumps({"bundle": str(args.out), **bundle.spec.model_dump(mode="json", exclude_none=True)}))
    else:
        print(_summary(bundle, args.out))
    return 0
