"""From whatever the user names (a folder, a config or a network) to the reader of its format."""

from __future__ import annotations

from pathlib import Path

from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml
from go2_training.importers import (
    description,
    genesis,
    go2_rl_gym,
    isaac_lab,
    mjlab,
    onnx_file,
    playground,
    rl_sar,
    unitree,
    walk_these_ways,
)
from go2_training.importers.inert_pickle import read_first_record
from go2_training.importers.source import Import, read_foreign_yaml

_NETWORKS = (".onnx", ".pt", ".pth", ".jit")
_GYM_CONFIG = "deploy_mujoco/configs/go2.yaml"
_CONFIGS_IN_FOLDER = (
    "config.yaml",
    "deploy.yaml",
    "params/deploy.yaml",
    "params/env.yaml",
    "parameters.pkl",
    "cfgs.pkl",
    "go2.yaml",
    "configs/go2.yaml",
    _GYM_CONFIG,
    f"deploy/{_GYM_CONFIG}",
)
_CONFIGS_NEAR_NETWORK = (
    "config.yaml",
    "deploy.yaml",
    "go2.yaml",
    "../params/deploy.yaml",
    "../params/env.yaml",
    "params/env.yaml",
    "cfgs.pkl",
    "../parameters.pkl",
    f"../../{_GYM_CONFIG}",
)


def _first_file(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next(((folder / name).resolve() for name in names if (folder / name).is_file()), None)


def _config_in(folder: Path) -> Path:
    found = _first_file(folder, _CONFIGS_IN_FOLDER)
    if found:
        return found
    if (folder / "policy.yaml").is_file():
        raise Go2Error(f"{folder} is a bundle already: run `go2 check` on it")
    networks = [file for file in sorted(folder.iterdir()) if file.suffix in _NETWORKS]
    if len(networks) == 1:
        return networks[0]
    choices = [file.name for file in networks]
    choices += [file.parent.name for file in sorted(folder.glob("*/config.yaml"))]
    if choices:
        raise Go2Error(f"{folder} is not one policy: name one of {', '.join(choices[:12])} in it")
    raise Go2Error(
        f"{folder} holds no network, nor any of {', '.join(_CONFIGS_IN_FOLDER[:5])}: name the file"
    )


def _read_config(path: Path, network: Path | None) -> Import | None:
    if path.suffix == ".pkl":
        record = read_first_record(path)
        return genesis.read(path, record) if isinstance(record, list) else walk_these_ways.read(path, record)
    data = read_foreign_yaml(path)
    if not isinstance(data, dict):
        return None
    values = list(data.values())
    if len(values) == 1 and isinstance(values[0], dict) and "model_name" in values[0]:
        return rl_sar.read_current(path, data)
    if "model_name" in data:
        return rl_sar.read_older(path, data)
    if "joint_ids_map" in data:
        return unitree.read(path, data)
    if {"sim", "scene", "decimation"} <= set(data) and "mujoco" not in (data["sim"] or ()):
        return isaac_lab.read(path, data)
    if "policy_path" in data:
        return go2_rl_gym.read(path, data, network)
    if {"network", "preset", "observation"} & set(data):
        return description.describe(path, None)
    return None


def _read_near(network: Path) -> Import | None:
    """What a network's neighbours say of it, or failing that its own metadata."""
    config = _first_file(network.parent, _CONFIGS_NEAR_NETWORK)
    source = _read_config(config, network) if config else None
    if config and source:
        of_a_run = config.name in ("env.yaml", "cfgs.pkl")  # Which describe every network of that run.
        if source.network and source.network.stem != network.stem and not of_a_run:
            raise Go2Error(
                f"{config} describes {source.network.name}, not {network.name}: if it fits that too, "
                "import the config with --network FILE; otherwise give --preset or --description"
            )
        source.notes.insert(0, f"the settings are those of {'/'.join(config.parts[-3:])}")
    elif network.suffix == ".onnx":
        opened = onnx_file.load(network)
        if "observation_names" in opened.metadata:
            return mjlab.read(network, opened.metadata)
        source = playground.read(network) if opened.output_names == [playground.OUTPUT] else None
    return source


def recognise(
    path: Path, network: Path | None = None, preset: str | None = None, overrides: Path | None = None
) -> Import:
    """Read a policy's description. Runs nothing from the files."""
    if not path.exists():
        raise Go2Error(f"{path} does not exist: name a policy's folder, config file or network")
    path = _config_in(path) if path.is_dir() else path
    if path.suffix in _NETWORKS:
        if network:
            raise Go2Error(f"{path} is a network already: leave out --network, or name its config instead")
        network = path
        keys = set(read_yaml(overrides)) if overrides else set()
        says_all = "preset" in keys or keys >= description.REQUIRED
        source = description.from_preset(preset, path) if preset else None if says_all else _read_near(path)
        if not source and not overrides:
            raise Go2Error(
                f"nothing says what {path} observes: add --preset {' or '.join(description.PRESETS)}, "
                "or --description FILE"
            )
    elif preset:
        raise Go2Error(f"--preset is for a bare network, and {path} is not one ({', '.join(_NETWORKS)})")
    else:
        source = _read_config(path, network)
        if not source:
            raise Go2Error(f"{path} is in no format that `go2 import --help` lists")
    source = description.describe(overrides, source) if overrides else source
    assert source is not None
    source.network = network or source.network
    return source
