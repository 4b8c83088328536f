"""A hand-made policy that trots backwards by its clock alone, whatever it is told."""

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.vectors import record_vectors
from go2_policy.robot.joints import LEGS
from support.bundles import linear_model, make_spec


def make_trotter(frequency=3.0, stride_rad=0.1, lift_rad=0.2, kp=60, kd=1.5, reads=(), sway_rad=0.0):
    """`reads` are further terms, which it observes and ignores."""
    terms = [{"name": name} for name in (*reads, "clock", "clock_cos")]
    commands = {"defaults": {"frequency": frequency}, "gaits": ["trot"]}
    spec = make_spec(observation={"terms": terms}, commands=commands, kp=kp, kd=kd, action_scale=1)
    weight = np.zeros((len(spec.slots()), 12), np.float32)
    for row, slot in enumerate(spec.slots()):
        if slot.term in ("clock", "clock_cos"):
            thigh = 3 * LEGS.index(slot.part) + 1
            weight[row, thigh : thigh + 2] = (
                (-lift_rad / 2, lift_rad) if slot.term == "clock" else (stride_rad, 0)
            )
            weight[row, thigh - 1] = sway_rad * (slot.term == "clock_cos")
    vectors = record_vectors(spec, lambda observation: observation @ weight)
    return Bundle.create(spec, linear_model(weight, np.zeros(12, np.float32)), vectors, {})
