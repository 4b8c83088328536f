"""Left-right symmetry, built into the weights: each sample also teaches its mirror image, at no cost."""

from __future__ import annotations

from typing import Hashable, NamedTuple, Sequence

import torch
from torch import Tensor, nn

from go2_policy.errors import Go2Error
from go2_policy.robot.joints import LEGS
from go2_training.env.env import Go2Env
from go2_training.learn.networks import ActorCritic

_OTHER_LEG = dict(zip(LEGS, ("FL", "FR", "RL", "RR")))


class Mirror(NamedTuple):
    """The image of x is `x[..., order] * signs`."""

    order: Tensor
    signs: Tensor

    def __call__(self, values: Tensor) -> Tensor:
        return values[..., self.order] * self.signs


def join(mirrors: Sequence[Mirror]) -> Mirror:
    orders, start = [], 0
    for mirror in mirrors:
        orders.append(mirror.order + start)
        start += len(mirror.order)
    return Mirror(torch.cat(orders), torch.cat([mirror.signs for mirror in mirrors]))


def _image(term: str, part: str, scan_points_m: Tensor) -> tuple[str, float]:
    """Which part of the term takes this one's place, and its sign."""
    if term in ("cycle", "cycle_sin_cos", "clock_half"):
        raise Go2Error(f"observation term {term} has no mirror image: set network.mirror to false")
    if term == "height_scan":
        x, y = scan_points_m[int(part)].tolist()
        return str(int((scan_points_m.cpu() - torch.tensor([x, -y])).norm(dim=1).argmin())), 1.0
    if part[:2] in LEGS:
        return _OTHER_LEG[part[:2]] + part[2:], -1.0 if "hip" in part and term != "motor_strength" else 1.0
    flipped = ("x", "z") if term == "ang_vel" else ("y", "vy", "yaw", "yaw_rate", "roll")
    return part, -1.0 if part in flipped else 1.0


def mirror_of(slots: Sequence[tuple[str, str, Hashable]], scan_points_m: Tensor) -> Mirror:
    """For a vector whose values are each a term's part at some age."""
    places = {slot: place for place, slot in enumerate(slots)}
    order, signs = [], []
    for term, part, age in slots:
        other, sign = _image(term, part, scan_points_m)
        if (term, other, age) not in places:
            raise Go2Error(f"term {term} has {part} but not {other}: set network.mirror to false")
        order.append(places[term, other, age])
        signs.append(sign)
    return Mirror(torch.tensor(order, dtype=torch.long), torch.tensor(signs))


def _check_symmetric(env: Go2Env, action: Mirror) -> None:
    spec, points = env.config.policy, env.ground.scan_points_m
    unsigned = Mirror(action.order, action.signs.abs())
    checks = {"default_pose": (action, spec.default_pose)}
    checks.update({name: (unsigned, getattr(spec, name)) for name in ("kp", "kd", "action_scale")})
    for term in spec.observation.terms:
        mirror = mirror_of([(term.name, part, 0) for part in spec.parts(term)], points)
        repeats = len(mirror.order)
        checks[f"{term.name}'s center"] = mirror, (term.center * repeats)[:repeats]
        checks[f"{term.name}'s scale"] = (
            Mirror(mirror.order, mirror.signs.abs()),
            (term.scale * repeats)[:repeats],
        )
    privileged = mirror_of([(*slot, 0) for slot in env.privileged.slots], points)
    checks["a range of env.privileged"] = privileged, tuple(env.privileged.center.tolist())
    checks["motor_strength"] = unsigned, env.config.randomization.dynamics.motor_strength or (1.0,) * 12
    for name, (mirror, values) in checks.items():
        if not torch.allclose(mirror(torch.tensor(values)), torch.tensor(values)):
            raise Go2Error(f"{name} is not left-right symmetric: set network.mirror to false")
    timed = any(slot.part in ("phase", "offset", "bound") for slot in spec.slots())
    if timed and not env.config.commands.binary_phases:
        raise Go2Error("gaits between the named ones have no mirror image: set network.mirror to false")


def weight_mirror(model: ActorCritic, env: Go2Env, critic_columns: Tensor, estimated: Tensor) -> Mirror:
    """The mirror of the model's flattened weights. Weights equal to their image make a symmetric model."""
    spec, points = env.config.policy, env.ground.scan_points_m
    action = mirror_of([("action", name, 0) for name in spec.joint_names], points)
    _check_symmetric(env, action)
    seen: list[tuple[str, str, Hashable]] = [slot[:3] for slot in spec.slots()]
    secret: list[tuple[str, str, Hashable]] = [(*slot, "true") for slot in env.privileged.slots]
    observation = mirror_of(seen, points)
    estimate = mirror_of([secret[i] for i in estimated.tolist()], points)
    mirrors: dict[Tensor, Mirror] = {model.log_std: Mirror(action.order, torch.ones(12))}

    def chain(modules: Sequence[nn.Module], before: Mirror, output: Mirror) -> None:
        layers = [module for module in modules if isinstance(module, nn.Linear)]
        for layer in layers:
            # Hidden units come in pairs, each the other's image.
            width = layer.out_features
            after = output if layer is layers[-1] else Mirror(torch.arange(width).flip(0), torch.ones(width))
            order = after.order[:, None] * layer.in_features + before.order
            mirrors[layer.weight] = Mirror(order.flatten(), torch.outer(after.signs, before.signs).flatten())
            mirrors[layer.bias], before = after, after

    actor, inputs = model.actor, observation
    if actor.estimator is not None:
        chain(list(actor.estimator), observation, estimate)
        inputs = join([observation, estimate])
    if model.probe is not None:
        chain([*actor.body, model.probe], inputs, estimate)
    chain([*actor.body, actor.head], inputs, action)
    critic_inputs = mirror_of([seen[i] for i in critic_columns.tolist()] + secret, points)
    chain(list(model.critic), critic_inputs, Mirror(torch.zeros(1, dtype=torch.long), torch.ones(1)))
    whole = join([mirrors[parameter] for parameter in model.parameters()])
    return Mirror(whole.order.to(env.device), whole.signs.to(env.device))
