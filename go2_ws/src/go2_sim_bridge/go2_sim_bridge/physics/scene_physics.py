"""Makes a scene file's physics hold once the robot is in it. Attaching it alone would drop them.

Between two geoms that both set contact values, MuJoCo's own rule holds, and a negative `priority` yields to
all others. In a flex or an attached model, a friction of exactly 1 counts as none.
"""

from __future__ import annotations

from pathlib import Path
from xml.sax.saxutils import quoteattr

import mujoco
import numpy as np

from go2_policy.errors import Go2Error

_CONTACT = ("friction", "solref", "solimp", "solmix", "condim", "priority", "adhesion")
_UNSAID = -1
# A friction of 1 is MuJoCo's default, so only other defaults show whether the file gives it. `fitscale`
# marks the geoms that these defaults reach, which those of an attached model are not.
_PROBE = '<mujoco><default><geom friction="-1" fitscale="-1"/></default><include file={}/></mujoco>'


def parse_scene(path: Path, text: bytes) -> mujoco.MjSpec:
    """MJCF, as if it lay beside `path`. By itself MuJoCo opens no file whose suffix is in capitals."""
    name = f"{path.absolute()}.xml"
    return mujoco.MjSpec.from_file(name, include={name: text})


def adopt_options(spec: mujoco.MjSpec, scene: mujoco.MjSpec, path: Path) -> None:
    """Call this before `scene`, which was read from `path`, is attached to `spec`, which has the robots."""
    if scene.option.timestep != mujoco.MjOption().timestep:
        raise Go2Error(
            f"{path} sets timestep {scene.option.timestep:g}, and the robot's motors set the step: remove it"
        )
    if scene.compiler.settotalmass > 0:
        raise Go2Error(f"{path} sets settotalmass, which would scale the robot too: give each body its mass")
    scene.option.timestep = spec.option.timestep
    scene.option.disableflags |= spec.option.disableflags
    spec.option, spec.memory, spec.stat.meaninertia = scene.option, scene.memory, scene.stat.meaninertia


def rank_contacts(scene: mujoco.MjSpec, robot: mujoco.MjsGeom, path: Path) -> None:
    """Whatever has a contact setting outranks the robot, from which it takes a friction if it has none."""
    if not scene.geoms:  # The probe cannot include an empty file.
        return
    probes = parse_scene(path, _PROBE.format(quoteattr(path.name)).encode()).geoms
    given = [probe.fitscale == _UNSAID and probe.friction[0] != _UNSAID for probe in probes]
    plain = mujoco.MjSpec().default.geom
    for part, has_friction in zip([*scene.geoms, *scene.flexes], given + [False] * len(scene.flexes)):
        usual = (getattr(plain, name) for name in _CONTACT)
        differs = any(np.any(getattr(part, name, value) != value) for name, value in zip(_CONTACT, usual))
        if (has_friction or differs) and part.priority >= 0:
            part.priority += robot.priority + 1
            if not has_friction and part.friction[0] == plain.friction[0]:
                part.friction[0] = robot.friction[0]
