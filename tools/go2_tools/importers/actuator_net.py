"""Walk-These-Ways' actuator nets, such as unitree_go1.pt.

That one is a Go1's motor, at kp 20 and kd 0.5.
"""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml
from go2_policy.pipeline.actuator_net import ActuatorNet, ActuatorNetSpec

# No file says what it was fitted with. For the project's own, the logs beside it do.
_FITTED_WITH = {"unitree_go1.pt": {"dt": 0.02, "kp": 20.0, "kd": 0.5}}


def read_actuator_net(
    path: Path, description: Path | None = None, trust: bool = False
) -> ActuatorNetSpec | None:
    """None unless the file is TorchScript from six inputs to one output."""
    if path.suffix.lower() != ".pt" or not path.is_file():
        return None
    import torch

    from go2_tools.importers.torchscript import open_script

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            original = open_script(path, trust)
        except Go2Error:
            return None
    tensors = [x.detach() for x in original.parameters()]
    if len(tensors) < 2 or tensors[0].shape[1:] != (6,) or tensors[-1].shape != (1,):
        return None
    layers = [{"weight": w.tolist(), "bias": b.tolist()} for w, b in zip(tensors[::2], tensors[1::2])]
    origin = f"imported from Walk-These-Ways' {path.name}"
    fitted = {**_FITTED_WITH.get(path.name, {}), **(read_yaml(description) if description else {})}
    if missing := [key for key in ("dt", "kp", "kd") if key not in fitted]:
        raise Go2Error(
            f"{path} does not say which {', '.join(missing)} it was fitted with: add --description FILE"
        )
    spec = ActuatorNetSpec.parse({**fitted, "origin": origin, "layers": layers}, str(path))

    errors, speeds = np.random.default_rng(0).normal(size=(2, 3, 50, 12)) * np.reshape([0.3, 5], (2, 1, 1, 1))
    net = ActuatorNet(spec, errors[0])
    ours = [net.torque(0.0, errors[age], speeds[age]) for age in (2, 1, 0)][-1]
    inputs = torch.tensor(np.concatenate([errors, speeds]).reshape(6, -1).T, dtype=torch.float32)
    if not np.allclose(original(inputs).detach().numpy().ravel(), ours.ravel(), atol=1e-3):
        raise Go2Error(f"{path} is not layers joined by softsign: fit a net with `go2 fit` instead")
    return spec
