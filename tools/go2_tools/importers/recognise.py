"""From whatever the user names (a folder, a config or a network) to the reader of its format.

A file is known by what it holds. Its name only settles a choice between several.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple, Sequence

from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml
from go2_tools.importers import (
    description,
    env_yaml,
    genesis,
    go2_rl_gym,
    mjlab,
    onnx_file,
    playground,
    rl_sar,
    unitree,
    walk_these_ways,
)
from go2_tools.importers.accounting import compare, settle
from go2_tools.importers.contents import kind_of, network_of_run, networks_in, runs_below, what_it_is
from go2_tools.importers.inert_pickle import read_first_record
from go2_tools.importers.source import Import, read_foreign_yaml

_USUAL_NAMES = ("config.yaml", "deploy.yaml", "env.yaml", "go2.yaml", "cfgs.pkl", "parameters.pkl")
_CONFIG_SUFFIXES = (".yaml", ".yml", ".json", ".pkl")
_GYM_FOLDERS = [f"{top}deploy_{on}/configs" for on in ("mujoco", "real") for top in ("", "deploy/")]
# Of the files in one folder, those of an earlier format describe the policy, and the others bear witness.
_FORMATS = (
    "bundle",
    "rl_sar",
    "ros2_control",
    "deploy",
    "gym",
    "genesis",
    "walk_these_ways",
    "env",
    "description",
)


class _Config(NamedTuple):
    format: str
    path: Path
    data: Any


def _format_of(data: Any) -> str | None:
    if isinstance(data, list):
        return "genesis" if data and isinstance(data[0], dict) and "default_joint_angles" in data[0] else None
    keys = set(data) if isinstance(data, dict) else set()
    inner = data[next(iter(keys))] if len(keys) == 1 else None
    found = {
        "bundle": {"format_version", "origin", "observation"} <= keys,
        "rl_sar": isinstance(inner, dict) and "model_name" in inner,
        "ros2_control": {"model_name", "observations"} <= keys,
        "deploy": "joint_ids_map" in keys,
        "gym": "policy_path" in keys or {"kps", "default_angles"} <= keys,
        "walk_these_ways": "Cfg" in keys,
        "env": {"sim", "scene", "decimation"} <= keys,
        "description": {"network", "preset", "observation"} & keys,
    }
    return next((name for name in _FORMATS if found.get(name)), None)


def _open(path: Path) -> _Config | None:
    data = read_first_record(path) if kind_of(path) == "pickle" else read_foreign_yaml(path)
    return _Config(name, path, data) if (name := _format_of(data)) else None


def _configs_in(*folders: Path) -> list[_Config]:
    configs = []
    for path in (path for folder in folders for path in sorted(folder.glob("*"))):
        try:
            if path.suffix.lower() in _CONFIG_SUFFIXES and (config := _open(path.resolve())):
                configs.append(config)
        except Go2Error:
            if path.name in _USUAL_NAMES:  # Any other may have nothing to do with the policy.
                raise
    return [x for x in configs if x.format != "description" or "network" in x.data]


def _choose(configs: list[_Config], network: Path | None = None) -> _Config:
    first = min((x.format for x in configs), key=_FORMATS.index)
    alike = [x for x in configs if x.format == first]
    alike = [x for x in alike if network and network.name in str(x.data)] or alike
    alike = [x for x in alike if x.path.name in _USUAL_NAMES] or alike
    if any(x.data != alike[0].data for x in alike):
        names = ", ".join("/".join(x.path.parts[-2:]) for x in alike[:12])
        raise Go2Error(f"{alike[0].path.parent} is not one policy: name one of {names}")
    return alike[0]


def _unreadable(path: Path) -> Go2Error:
    return Go2Error(
        f"{path} is {what_it_is(path)}, which holds no network that can run, nor says what one observes: "
        "export it as ONNX with its own project, and import that with --description FILE"
    )


def _find_in(folder: Path) -> _Config | Path:
    """The config of the one policy in a folder, or failing that its network."""
    networks = networks_in(folder) or networks_in(folder / "exported") or networks_in(folder / "checkpoints")
    for names in ((".", "params"), ("configs",), *zip(_GYM_FOLDERS)):
        if configs := _configs_in(*(folder / name for name in names)):
            return _choose(configs)
    if len({file.stem for file in networks}) == 1:  # One policy, perhaps both as ONNX and as TorchScript.
        return networks[0]
    choices = [*networks, *runs_below(folder)]
    if len(choices) == 1:
        return _find_in(choices[0])
    if choices:
        paths = sorted((str(x.relative_to(folder)) for x in choices), key=lambda x: "go2" not in x.lower())
        raise Go2Error(f"{folder} is not one policy: name one of {', '.join(paths[:12])} in it")
    for path in sorted(folder.glob("*")):
        if path.is_file() and kind_of(path) in ("pickle", "archive"):
            raise _unreadable(path)
    raise Go2Error(f"{folder} holds no network, nor a config that `go2 import --help` lists: name the file")


def _metadata(network: Path | None) -> dict[str, str]:
    """mjlab's, if the network has it."""
    is_onnx = network and network.is_file() and kind_of(network) == "onnx"
    found = onnx_file.load(network).metadata if network and is_onnx else {}
    return found if "observation_names" in found else {}


def _read_run(config: _Config, network: Path | None) -> Import:
    """A deploy.yaml, the env.yaml that it was made from, and the network's metadata must all agree."""
    path, network = config.path, network or network_of_run(config.path)
    metadata = _metadata(network)
    own = mjlab.describe(network, metadata) if network and metadata else None
    if config.format == "env":
        source = env_yaml.read(path, config.data, network, own.spec["joint_names"] if own else ())
    else:
        source = unitree.read(path, config.data, network, of_mjlab=bool(own))
        for env in (x for x in _configs_in(path.parent) if x.format == "env" and x.data.get("observations")):
            trained = env_yaml.read(env.path, env.data, network, source.spec["joint_names"])
            compare(source, path.name, trained, env.path.name)
            source.spec.update({key: trained.spec[key] for key in ("gait",) if key in trained.spec})
    if network and own:
        compare(source, path.name, own, f"{network.name}'s metadata")
    return source


def _read(config: _Config, network: Path | None) -> Import:
    name, path, data = config
    if name == "bundle":
        raise Go2Error(f"{path.parent} is a bundle already: run `go2 check` on it")
    if name in ("deploy", "env"):
        return _read_run(config, network)
    if name == "description":
        return description.describe(path, None)
    if name == "gym":
        return go2_rl_gym.read(path, data, network)
    if name == "genesis":
        return genesis.read(path, data)
    if name == "walk_these_ways":
        return walk_these_ways.read(path, data)
    return (rl_sar.read_current if name == "rl_sar" else rl_sar.read_older)(path, data)


def _read_near(network: Path) -> Import | None:
    """What a network's neighbours say of it, or failing that its own metadata."""
    beside = network.resolve().parent
    run = beside.parent if beside.name in ("checkpoints", "exported") else beside
    places = (
        {beside, run, run / "params"},
        {beside.parent / "params"},
        {beside.parent.parent / _GYM_FOLDERS[0]},
    )
    for folders in map(sorted, places):
        configs = [x for x in _configs_in(*folders) if x.format != "bundle"]
        if configs := [x for x in configs if x.format != "description" or network.name in str(x.data)]:
            config = _choose(configs, network)
            source = _read(config, network)
            # A trainer's config describes every network of its run.
            of_a_run = any(x.format in ("env", "genesis") for x in configs)
            named = network_of_run(config.path) if config.format == "deploy" else source.network
            if named and named.stem != network.stem and not of_a_run:
                raise Go2Error(
                    f"{config.path} describes {named.name}, not {network.name}: if it fits that too, "
                    "import the config with --network FILE; otherwise give --preset or --description"
                )
            source.notes.insert(0, f"the settings are those of {'/'.join(config.path.parts[-3:])}")
            return source
    if metadata := _metadata(network):
        return mjlab.read(network, metadata)
    outputs = onnx_file.load(network).output_names if kind_of(network) == "onnx" else []
    return playground.read(network) if outputs == [playground.OUTPUT] else None


def recognise(
    path: Path,
    network: Path | None = None,
    preset: str | None = None,
    overrides: Path | None = None,
    ignore: Sequence[str] = (),
) -> Import:
    """Read a policy's description. Runs nothing from the files."""
    if not path.exists():
        raise Go2Error(f"{path} does not exist: name a policy's folder, config file or network")
    found = _find_in(path) if path.is_dir() else path
    if isinstance(found, Path) and kind_of(found) in ("onnx", "torch"):
        if network:
            raise Go2Error(f"{found} is a network already: leave out --network, or name its config instead")
        network = found
        keys = set(read_yaml(overrides)) if overrides else set()
        says_all = "preset" in keys or keys >= description.REQUIRED
        source = description.from_preset(preset, found) if preset else None if says_all else _read_near(found)
        if not source and not overrides:
            raise Go2Error(
                f"nothing says what {found} observes: add --preset {' or '.join(description.PRESETS)}, "
                "or --description FILE"
            )
    else:
        config = found if isinstance(found, _Config) else kind_of(found) != "archive" and _open(found)
        if not config:
            if kind_of(path) == "text":
                raise Go2Error(f"{path} is in no format that `go2 import --help` lists")
            raise _unreadable(path)
        if preset:
            raise Go2Error(f"--preset is for a bare network, and {config.path} is a config")
        source = _read(config, network)
    source = description.describe(overrides, source) if overrides else source
    assert source is not None
    source.network = network or source.network
    if source.network and path.resolve() in list(source.network.resolve().parents)[2:]:
        source.notes.append(f"the network is {source.network.resolve().relative_to(path.resolve())}")
    settle(source, ignore)
    return source
