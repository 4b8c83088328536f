"""Left-right symmetry, built into the weights: each sample also teaches its mirror image, at no cost."""

from __future__ import annotations

from typing import Hashable, NamedTuple, Sequence

import torch
from torch import Tensor, nn

from go2_policy.errors import Go2Error
from go2_policy.robot.joints import LEGS
from go2_training.env.env import Go2Env
from go2_training.learn.networks import Actor, ActorCritic

_OTHER_LEG = dict(zip(LEGS, ("FL", "FR", "RL", "RR")))


class Mirror(NamedTuple):
    """The image of x is `x[..., order] * signs`."""

    order: Tensor
    signs: Tensor

    def __call__(self, values: Tensor) -> Tensor:
        return values[..., self.order] * self.signs

    def of(self, columns: Tensor) -> Mirror:
        """For these columns alone, which are in rising order and hold each other's images."""
        return Mirror(torch.searchsorted(columns, self.order[columns]), self.signs[columns])


def join(mirrors: Sequence[Mirror]) -> Mirror:
    orders, start = [], 0
    for mirror in mirrors:
        orders.append(mirror.order + start)
        start += len(mirror.order)
    return Mirror(torch.cat(orders), torch.cat([mirror.signs for mirror in mirrors]))


def _image(term: str, part: str, scan_points_m: Tensor) -> tuple[str, float]:
    """Which part of the term takes this one's place, and its sign."""
    if term in ("cycle", "cycle_sin_cos", "clock_half", "depth"):
        raise Go2Error(f"observation term {term} has no mirror image: set network.mirror to false")
    if term == "height_scan":
        x, y = scan_points_m[int(part)].tolist()
        return str(int((scan_points_m.cpu() - torch.tensor([x, -y])).norm(dim=1).argmin())), 1.0
    if part[:2] in LEGS:
        return _OTHER_LEG[part[:2]] + part[2:], -1.0 if "hip" in part and term != "motor_strength" else 1.0
    flipped = ("x", "z") if term.endswith("ang_vel") else ("y", "mark_y", "vy", "yaw", "yaw_rate", "roll")
    return part, -1.0 if part.split("+")[0] in flipped else 1.0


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


def paired(width: int) -> Mirror:
    """For units that come in pairs, each the other's image."""
    return Mirror(torch.arange(width).flip(0), torch.ones(width))


def action_mirror(env: Go2Env) -> Mirror:
    """The mirror of the joints' actions. A lopsided environment is refused."""
    names = env.config.policy.joint_names
    action = mirror_of([("action", name, 0) for name in names], env.ground.scan_points_m)
    _check_symmetric(env, action)
    return action


class WeightMirror:
    """Builds the mirror of a model's flattened weights. Weights equal to their image make a symmetric model.

    The critic is tied at once. Tie the actor's layers, then take `whole`.
    """

    def __init__(
        self, model: ActorCritic, env: Go2Env, critic_columns: list[int], estimated: list[int], action: Mirror
    ) -> None:
        points = env.ground.scan_points_m
        seen: list[tuple[str, str, Hashable]] = [slot[:3] for slot in env.config.policy.slots()]
        secret: list[tuple[str, str, Hashable]] = [(*slot, "true") for slot in env.privileged.slots]
        self._model, self._device = model, env.device
        self._mirrors: dict[Tensor, Mirror] = {model.log_std: Mirror(action.order, action.signs.abs())}
        self.observation = mirror_of(seen, points)
        self._estimate = mirror_of([secret[i] for i in estimated], points)
        self.tie(list(model.critic), mirror_of([seen[i] for i in critic_columns] + secret, points), paired(1))
        if model.probe is not None:
            self.tie([model.probe], paired(model.probe.in_features), self._estimate)

    def tie(self, modules: Sequence[nn.Module], before: Mirror, output: Mirror | None = None) -> None:
        """A chain of layers. Its hidden units are paired, and so are its outputs unless `output` is given."""
        layers = [module for module in modules if isinstance(module, nn.Linear)]
        for layer in layers:
            after = output if output and layer is layers[-1] else paired(layer.out_features)
            order = after.order[:, None] * layer.in_features + before.order
            signs = torch.outer(after.signs, before.signs)
            self._mirrors[layer.weight] = Mirror(order.flatten(), signs.flatten())
            self._mirrors[layer.bias], before = after, after

    def tie_actor(self, observation: Mirror, action: Mirror) -> None:
        """For a plain `Actor`."""
        actor = self._model.actor
        assert isinstance(actor, Actor)
        if actor.estimator is not None:
            self.tie(list(actor.estimator), observation, self._estimate)
            observation = join([observation, self._estimate])
        self.tie([*actor.body, actor.head], observation, action)

    def whole(self) -> Mirror:
        whole = join([self._mirrors[parameter] for parameter in self._model.parameters()])
        return Mirror(whole.order.to(self._device), whole.signs.to(self._device))
