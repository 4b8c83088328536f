import contextlib
import json
import os
import pickle

import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from go2_policy import Go2Error
from go2_policy.bundle.verdict import bundle_sha256
from go2_policy.cli.main import main
from go2_tools.importers.inert_pickle import read_first_record
from go2_tools.importers.script_audit import beyond_tensors
from support import foreign

LAB = ("--preset", "isaac_lab")


def write(path, data):
    path.write_bytes(data)
    return path


def described(root, **keys):
    foreign.save_onnx(root / "net.onnx", 48)
    return foreign.save_yaml(root / "mine.yaml", {"network": "net.onnx", "preset": "isaac_lab", **keys})


def checkpoint(root):
    torch.save(foreign.mlp(48).state_dict(), root / "model_500.pt")
    return root / "model_500.pt"


def without(source, name):
    (source / name).unlink()
    return source


def edited(_, root, old, new):
    config = root / "deploy/deploy_mujoco/configs/go2.yaml"
    config.write_text(config.read_text().replace(old, new))
    return config


def with_huge_weights(root):
    model = onnx.load(foreign.save_onnx(root / "net.onnx", 48, external=True), load_external_data=False)
    (length,) = (entry for entry in model.graph.initializer[0].external_data if entry.key == "length")
    length.value = str(271 << 20)
    os.truncate(root / "net.onnx.data", 271 << 20)
    return write(root / "net.onnx", model.SerializeToString())


REFUSALS = {
    "the robot 'a1'": lambda r: [foreign.rl_sar(r, robot="a1")],
    "the robot 'b2'": lambda r: [foreign.ros2_control(r, robot="b2")],
    "the robot 'go1'": lambda r: [foreign.walk_these_ways(r, "go1")],
    "the robot 'a2'": lambda r: [foreign.unitree(r / "deploy/robots/a2/config/policy", robot="dog")],
    "the robot 'b2w'": lambda r: [foreign.unitree(r, robot="b2w")],
    "do not give robot (line": lambda r: [foreign.unitree(r / "go2-stack", robot="dog")],
    "observation.terms (line": lambda r: [foreign.mjlab(r / "runs" / "mine")],
    "(rl_sar) do not give dt": lambda r: [without(foreign.rl_sar(r).parent, "base.yaml") / "mine"],
    "do not give joint_names": lambda r: [foreign.ros2_control(r).rename(r / "renamed")],
    "(description) do not give dt": lambda r: [described(r, preset=None, joint_names=foreign.GYM_NAMES)],
    "'a1': only": lambda r: [edited(foreign.go2_rl_gym(r), r, "pre_train/go2", "pre_train/a1")],
    "describes policy.onnx, not stray.onnx": lambda r: [
        foreign.save_onnx(foreign.rl_sar(r) / "stray.onnx", 45)
    ],
    "limit of 256 MiB": lambda r: [with_huge_weights(r), *LAB],
    "has 29 joints": lambda r: [foreign.unitree(r, joint_ids_map=list(range(29)))],
    "gives 16 actions": lambda r: [foreign.save_onnx(r / "net.onnx", 48, 16), *LAB],
    "term 'phase'": lambda r: [foreign.rl_sar(r, observations=["phase"])],
    "term 'height_scan'": lambda r: [foreign.unitree(r, terms={"height_scan": {}})],
    "term 'foot_height'": lambda r: [foreign.mjlab(r, observation_names="foot_height")],
    "cannot supply observation term height_scan": lambda r: [
        described(r, observation={"terms": [{"name": "height_scan", "points": 48}]})
    ],
    "num_observations is 48": lambda r: [foreign.rl_sar(r, num_observations=48)],
    "takes 270 values": lambda r: [foreign.rl_sar(r, 270)],
    "takes 235 values": lambda r: [foreign.save_script(r / "rough.pt", foreign.mlp(235)), *LAB],
    "lacks 11 (RL_calf_joint)": lambda r: [foreign.rl_sar(r, joint_mapping=[0, *range(11)])],
    "FL_hip_joint is listed twice": lambda r: [described(r, joint_names=["FL_hip"] * 12)],
    "RR_calf_joint is missing": lambda r: [described(r, joint_names=foreign.GYM_NAMES[:-1])],
    "joint_names: missing": lambda r: [described(r, preset=None)],
    "did you mean 'action_scale'": lambda r: [described(r, action_scales=1)],
    "upgrade": lambda r: [described(r, format_version=2)],
    "add --preset": lambda r: [foreign.save_onnx(r / "net.onnx", 48)],
    "did you mean 'isaac_lab'": lambda r: [foreign.save_onnx(r / "net.onnx", 48), "--preset", "isaaclab"],
    "nor an rsl_rl checkpoint": lambda r: [checkpoint(r), *LAB],
    "git lfs pull": lambda r: [write(r / "net.pt", b"version https://git-lfs.github.com/spec/v1\n"), *LAB],
    "not an ONNX": lambda r: [write(r / "net.onnx", b""), *LAB],
    "second file": lambda r: [without(foreign.unitree(r), "exported/policy.onnx.data")],
    "policy.onnx is missing": lambda r: [without(foreign.rl_sar(r), "policy.onnx")],
    "does not exist": lambda r: [r / "nothing"],
    "no format": lambda r: [write(r / "other.yaml", b"a: 1")],
    "nest": lambda r: [write(r / "config.yaml", b"a: " + b"[" * 100_000)],
    "larger than the limit": lambda r: [write(r / "config.yaml", b"#" * (2 << 20))],
    "not a readable pickle": lambda r: [write(r / "parameters.pkl", pickle.dumps({"Cfg": {}})[:-3])],
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_is_one_line_that_names_its_cause(tmp_path, refusal, cause):
    root = tmp_path / "source"
    root.mkdir()
    assert cause in refusal(*REFUSALS[cause](root)).replace(str(root), "")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("0.05", "5e-2").encode(),
        lambda text: text.replace(str([40] * 12), "40").encode(),
    ],
)
def test_yaml_as_people_save_it_gives_the_same_bundle(tmp_path, imported, resave):
    clean, other = foreign.rl_sar(tmp_path / "clean"), foreign.rl_sar(tmp_path / "my policies")
    config = other / "config.yaml"
    config.write_bytes(resave(config.read_text()))
    assert config.read_bytes() != (clean / "config.yaml").read_bytes()
    assert bundle_sha256(imported(other).bundle) == bundle_sha256(imported(clean).bundle)


def test_a_policy_is_replaced_only_when_asked_and_never_the_source(tmp_path, capsys):
    source, out = foreign.rl_sar(tmp_path), str(tmp_path / "out")
    statuses = [main(["import", str(source), "--out", out, *force]) for force in ([], [], ["--force"])]
    assert statuses == [0, 2, 0]
    assert main(["import", str(source), "--out", str(source), "--force"]) == 2
    assert "would overwrite" in capsys.readouterr().err


def test_import_says_what_it_understood(tmp_path, capsys):
    command = ["import", str(foreign.go2_rl_gym(tmp_path)), "--out", str(tmp_path / "out"), "--force"]
    main(command)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"FL_calf_joint 5 -1.5 20 0.5 0.25", "commands 3 1 2 2 0.25"} <= set(lines)
    main([*command, "--json"])
    assert json.loads(capsys.readouterr().out)["joint_names"] == foreign.GYM_NAMES


def test_what_the_files_leave_open_is_drafted_and_the_completed_draft_imports(tmp_path, imported, refusal):
    line, draft = refusal(foreign.mjlab(tmp_path / "runs" / "mine")), tmp_path / "refused-description.yaml"
    marked = [number for number, text in enumerate(draft.read_text().splitlines(), 1) if ": TODO" in text]
    assert str(draft) in line and len(marked) == 4 and all(f"(line {number})" in line for number in marked)
    assert "replace the TODO in" in refusal(draft)
    draft.write_text(draft.read_text().replace("TODO  # ", ""))
    assert imported(draft).bundle.spec.kp[2] == 40


class Rewrites(torch.nn.Module):
    def __init__(self, path):
        super().__init__()
        self.actor, self.path = foreign.mlp(48), str(path)

    def forward(self, x):
        return self.actor(x) + torch.from_file(self.path, True, 4, dtype=torch.uint8).fill_(33).sum()


def test_torchscript_that_reaches_for_a_file_runs_only_when_trusted(tmp_path, refusal):
    mine = write(tmp_path / "mine.txt", b"mine")
    network = foreign.save_script(tmp_path / "net.pt", Rewrites(mine))
    assert "(from_file)" in refusal(network, *LAB) and mine.read_bytes() == b"mine"
    main(["import", str(network), *LAB, "--trust", "--out", str(tmp_path / "out")])
    assert mine.read_bytes() == b"!!!!"


@pytest.mark.parametrize(
    "line",
    [
        "x.save(name)",
        "getattr(torch, '\\x73ave')(x, name)",
        "ops.debugprims.load_tensor(name)",
        "x = ops",
        "x y",
    ],
)
def test_no_spelling_gets_such_code_past_the_audit(line):
    assert beyond_tensors({"code/__torch__.py": line.encode()})
    assert not beyond_tensors({"code/__torch__.py": b"ops.prim.RaiseException(torch.format('{}', x.pad(1)))"})


def test_nothing_in_a_runs_pickle_is_executed(tmp_path, imported):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    run = foreign.walk_these_ways(tmp_path / "run", extra=MakesFolder())
    imported(run)
    assert not (tmp_path / "ran").exists()
    pickle.loads((run / "parameters.pkl").read_bytes())
    assert (tmp_path / "ran").exists()


def test_an_endless_or_exploding_pickle_is_refused(tmp_path):
    endless, exploding = [], [0]
    endless.append(endless)
    for _ in range(30):
        exploding = [exploding] * 9
    for value in (endless, exploding, list(range(300_000))):
        with pytest.raises(Go2Error, match="more than"):
            read_first_record(write(tmp_path / "parameters.pkl", pickle.dumps(value)))


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=4),
    max_leaves=12,
)


@given(PLAIN, st.integers(2, 5), st.integers(0, 10_000), st.integers(0, 255))
def test_plain_data_reads_as_pickle_reads_it_and_damage_is_never_a_crash(
    tmp_path_factory, value, protocol, place, byte
):
    file, data = tmp_path_factory.getbasetemp() / "plain.pkl", bytearray(pickle.dumps(value, protocol))
    assert read_first_record(write(file, data)) == value
    data[place % len(data)] = byte
    with contextlib.suppress(Go2Error):
        read_first_record(write(file, data))
