"""A team policy on disk: team.yaml, team.onnx and vectors.npz."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Dict, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat
from typing_extensions import Annotated

from go2_policy.bundle.bundle import MAX_FILE_BYTES
from go2_policy.bundle.network import Network, open_session
from go2_policy.bundle.vectors import Vectors, pack_vectors, unpack_vectors
from go2_policy.errors import BundleError, Go2Error
from go2_policy.files import read_bytes, read_yaml, write_folder
from go2_policy.resources import find_bundle
from go2_policy.schema import Schema
from go2_policy.team.conventions import action_of, spread_observation
from go2_policy.team.features import features

FILES = ("team.yaml", "team.onnx", "vectors.npz")
_TOLERANCES = {"features": 1e-5, "push": 1e-3}  # Matrix kernels differ between processors.


class Arena(Schema):
    """The sizes of a task. The defaults suit Go2s.

    Attributes:
        half_width_m: Agents and landmarks start in a square of twice this.
        spacing_m: No two agents start closer than this, and no two landmarks.
        radius_m: Agents closer than twice this are penalised, and points repel.
        speed_m_s: What a full action settles at.
        steps: Of 0.1 s, in an episode.
    """

    half_width_m: Annotated[float, Field(gt=0, le=1000)] = 2.0
    spacing_m: NonNegativeFloat = 1.2
    radius_m: PositiveFloat = 0.5
    speed_m_s: PositiveFloat = 0.5
    steps: Annotated[int, Field(ge=1, le=1_000_000)] = 150


class TeamSpec(Schema):
    """The contents of team.yaml: the arena that the policy was trained in, and how it was made."""

    format_version: Literal[1] = 1
    arena: Arena
    origin: Dict[str, Any] = {}


def record_vectors(actor: Callable[[np.ndarray], np.ndarray]) -> Vectors:
    """What the trainer's own network makes of a few teams of three."""
    position, velocity, landmarks = np.random.default_rng(0).uniform(-1, 1, (3, 4, 6)).view(complex)
    observation = spread_observation(1.5 * position, 0.5 * velocity, 2 * landmarks).reshape(-1, 18)
    return {
        "observation": observation,
        "features": features(observation),
        "push": actor(features(observation)),
    }


class TeamPolicy:
    """One network that every agent runs. It has reproduced its recorded vectors."""

    def __init__(self, spec: TeamSpec, model: bytes, vectors: Vectors, path: Path | None = None) -> None:
        self.spec, self.model, self.vectors, self.path = spec, model, vectors, path
        try:
            self._network = Network(open_session(model))
        except BundleError as error:
            raise BundleError(str(error).replace("policy.onnx", FILES[1])) from None
        try:
            found = {"features": features(vectors["observation"])}
            found["push"] = self._network(found["features"])
            errors = {name: abs(values - vectors[name]).max() for name, values in found.items()}
        except Exception as error:  # Arrays or tensors that are absent, or of another shape or type.
            raise BundleError(f"vectors.npz does not fit {FILES[1]}: {error!r}") from None
        for name, tolerance in _TOLERANCES.items():
            if not errors[name] <= tolerance:
                raise BundleError(f"the recorded {name} and the computed differ by {errors[name]:.2g}")

    @classmethod
    def load(cls, folder: str | Path = "team") -> TeamPolicy:
        """Open one by its folder, or a shipped one by its name. Runs no pickle."""
        path = find_bundle(folder)
        if (path / "bundle" / FILES[0]).is_file():
            raise BundleError(f"{path} is a training run: its team policy is {path / 'bundle'}")
        if not (path / FILES[0]).exists():
            raise BundleError(f"no team policy at {path}: name a folder that holds {', '.join(FILES)}")
        try:
            spec = TeamSpec.parse(read_yaml(path / FILES[0]), FILES[0])
            model, vectors = (read_bytes(path / name, MAX_FILE_BYTES) for name in FILES[1:])
            return cls(spec, model, unpack_vectors(vectors), path)
        except Go2Error as error:
            raise BundleError(f"team policy {path}: {error}; restore the file or train again") from None

    def save(self, folder: str | Path) -> None:
        write_folder(folder, dict(zip(FILES, (self.spec.to_yaml(), self.model, pack_vectors(self.vectors)))))

    def act(self, observation: np.ndarray) -> np.ndarray:
        """Continuous actions (rows, 5) for either task's observations, of one team size and not padded."""
        push = self._network(features(observation))
        return action_of(push[:, 0] + 1j * push[:, 1])
