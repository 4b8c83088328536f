"""What a launch would start. None of this needs ROS."""

import contextlib
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml

from go2_policy.bringup.plan import make_plan
from go2_policy.bringup.settings import SETTINGS, as_text, launch_arguments
from go2_policy.cli.main import main
from go2_policy.errors import Go2Error
from go2_policy.link import host
from go2_policy.resources import shipped
from go2_policy.robot.meshes import mesh_folder
from go2_policy.robot.urdf import urdf

CONTRACT = "policy namespace params_file rviz headless autostart interface dds_domain record lockstep shadow"


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """Installs a stand-in for a ROS package's executable, on a machine that has no other."""
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))

    def install(name):
        (tmp_path / "lib" / name).mkdir(parents=True)
        (tmp_path / "lib" / name / name).touch(0o755)

    return install


def processes(target, **arguments):
    typed = {name: str(value) for name, value in arguments.items()}
    return {process.executable: process for process in make_plan(target, typed).processes}


def policy_node(target, **arguments):
    return processes(target, **arguments)["policy_node"].parameters


@pytest.mark.parametrize("target", ["sim", "robot"])
def test_both_launches_take_the_agreed_arguments(target):
    assert set(CONTRACT.split()) <= set(launch_arguments(target))


def test_simulation_starts_by_itself_on_loopback_and_domain_1():
    started = processes("sim")
    assert list(started) == ["view_node", "sim_bridge_node", "guard", "policy_node"]
    for node in ("sim_bridge_node", "policy_node"):
        assert (started[node].parameters["interface"], started[node].parameters["dds_domain"]) == ("lo", 1)
    assert started["guard"].options == ("--interface=lo", "--domain=1")
    assert policy_node("sim")["autostart"]


def test_the_robot_waits_for_an_operator_under_the_strict_rules():
    assert list(processes("robot", interface="lo")) == ["guard", "policy_node"]
    values = policy_node("robot", interface="lo")
    assert values["on_robot"] and values["require_remote"] and values["dds_domain"] == 0
    assert not (values["autostart"] or values["allow_unchecked"] or values["use_sim_time"])


def test_a_simulation_takes_the_waivers_that_a_program_gives_the_robot():
    waivers = {"require_remote": "false", "require_onboard_guard": "false", "allow_unchecked": "true"}
    values = policy_node("sim", **waivers, allow_jumps="true", allow_host_torque="true")
    assert values["allow_unchecked"] and not (values["require_remote"] or values["on_robot"])


def test_a_simulation_off_loopback_treats_what_it_meets_as_a_real_robot(monkeypatch):
    monkeypatch.setattr("go2_policy.bringup.settings.find_interface", lambda name: None)
    values = policy_node("sim", interface="cable0", dds_domain="0")
    assert values["on_robot"] and not values["autostart"]


def test_a_shadow_has_no_guard_since_a_guard_can_write():
    assert list(processes("robot", interface="lo", shadow="true")) == ["policy_node"]


def test_robot_state_publisher_takes_the_links_over_where_it_is_installed(installed):
    assert policy_node("sim")["publish_link_tf"]
    installed("robot_state_publisher")
    assert not policy_node("sim")["publish_link_tf"]
    assert "FR_hip_joint" in processes("sim")["robot_state_publisher"].parameters["robot_description"]


def test_rviz_opens_the_shipped_view_and_closing_it_stops_nothing(installed):
    installed("rviz2")
    rviz = processes("sim", rviz="True")["rviz2"]
    assert rviz.options[:2] == ("-d", str(shipped("config", "ros", "go2.rviz")))
    assert not rviz.ends_launch(0)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "say what to launch"),
        ("simm", "did you mean 'sim'"),
        ("sim polcy:=x", "unknown launch argument 'polcy'; did you mean 'policy'"),
        ("sim policy=x", "write name:=value"),
        ("sim on_robot:=false", "unknown launch argument"),
        ("sim headless:=maybe", "give true or false"),
        ("sim dds_domain:=233", "from 0 to 232"),
        ("sim dds_domain:=1.5", "whole number"),
        ("sim max_speed:=nan", "max_speed"),
        ("sim torque_mode:=host", "torque_mode"),
        ("sim namespace:=2dogs", "a ROS name"),
        (f"sim record:={__file__}", "it exists"),
        ("sim rviz:=true", "rviz2 is not installed"),
        ("sim params_file:=absent.yaml", "cannot read absent.yaml"),
        ("sim limits_file:=absent.yaml", "cannot read absent.yaml"),
        ("sim policy:=absent", "no bundle at absent"),
        ("sim", "is not built and sourced"),
        ("robot", r"interface:=NAME, one of .*\blo\b"),
        ("robot interface:=absent0", r"no network interface 'absent0'.*\blo\b"),
        ("robot interface:=lo lockstep:=true", "lockstep is for a simulator"),
        ("robot interface:=lo use_sim_time:=true", "no /clock"),
        ("robot interface:=lo scene:=stairs", "unknown launch argument"),
        ("robot interface:=lo view_drives:=true", "add headless:=false"),
        ("robot interface:=lo shadow:=true autostart:=true", "no effect in a shadow"),
        ("robot interface:=lo allow_unchecked:=true dynamics:=x", "no effect with allow_unchecked"),
        ("sim headless:=true view_port:=9000", "no effect without the view"),
        ("sim shadow:=true sport_api:=true", "no effect in a shadow"),
        ("sim lidar:=false lidar_mount:=x", "no effect with lidar:=false"),
        ("sim pose_timeout:=1", "no effect without a team"),
        ("sim tracker:=absent", "no bundle at absent"),
    ],
)
def test_a_bad_launch_is_one_line_and_starts_nothing(words, cause, capsys, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    assert main(["launch", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(cause, line)


def test_a_launch_without_cyclonedds_gives_the_line_that_installs_it(capsys, monkeypatch):
    def absent(name):
        raise host.metadata.PackageNotFoundError(name)

    monkeypatch.setattr(host.metadata, "version", absent)
    assert main(["launch", "sim"]) == 2
    assert "[robot]" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "/**:\n  ros__parameters: {max_speed: 0.3}",
        "policy_node:\n  ros__parameters: {max_speed: 3e-1}",
        "\ufeff/lab/policy_node:\r\n  ros__parameters:\r\n    max_speed: '0.3'\r\n",
        "lab: {policy_node: {ros__parameters: {max_speed: 0.3}}}",
        "/**/policy_node: {ros__parameters: {max_speed: 0.3}}\n/**: {ros__parameters: {max_speed: 2}}",
        "/*/*: {ros__parameters: {max_speed: .3}}\n/b/policy_node: {ros__parameters: {max_speed: 2}}",
        "policy_node: {ros__parameters: {max_speed: 0.3}}\namcl: {ros__parameters: {alpha1: 2}}",
    ],
)
def test_a_parameter_file_is_read_however_ros_users_write_it(text, tmp_path):
    (tmp_path / "my params.yaml").write_bytes(text.encode())
    assert policy_node("sim", namespace="lab", params_file=tmp_path / "my params.yaml")["max_speed"] == 0.3


def test_an_argument_outranks_the_file_and_the_file_reaches_every_node(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("policy_node: {ros__parameters: {autostart: false, dds_domain: 7}}")
    assert not policy_node("sim", params_file=path)["autostart"]
    started = processes("sim", params_file=path, autostart="true")
    assert started["policy_node"].parameters["autostart"]
    assert started["sim_bridge_node"].parameters["dds_domain"] == 7
    assert "--domain=7" in started["guard"].options


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_speed: 0.3", "max_speed is not under a node"),
        ("policy_nod: {ros__parameters: {max_speed: 0.3}}", "nothing in it is for these nodes"),
        ("/**: {ros__parameters: {max_sped: 0.3}}", "did you mean 'max_speed'"),
        ("/**: {ros__parameters: {policy: [a, b]}}", "one line of text"),
        ("/**: {ros__parameters: {on_robot: false}}", "unknown parameter 'on_robot'"),
        ("/**: {ros__parameters: {lockstep: true}}", "lockstep is for a simulator"),
        ("/**: {ros__parameters: {limits_file: null}}", "one line of text"),
        ("/**: {ros__parameters: {scene: stairs}}", "no effect in robot.launch.py"),
        ("/**: {ros__parameters: {}}\npolicy_nod: {ros__parameters: {shadow: true}}", "mean 'policy_node'"),
        ("guard: {ros__parameters: {dds_domain: 1}}\npolicy_node: {ros__parameters: {dds_domain: 2}}", "two"),
    ],
)
def test_a_bad_parameter_file_is_refused_by_its_cause(text, cause, tmp_path):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(Go2Error, match=cause):
        processes("robot", interface="lo", params_file=tmp_path / "params.yaml")


@pytest.mark.parametrize("target", ["sim", "robot"])
def test_the_shipped_parameter_file_holds_the_defaults(target):
    path = shipped("config", "ros", "params.yaml")
    assert policy_node(target, interface="lo", params_file=path) == policy_node(target, interface="lo")


def another_value(setting):
    texts = {"namespace": "dog", "frame_prefix": "dog/", "interface": "cable0", "torque_mode": "host_pd"}
    if isinstance(setting.default, str):
        return texts.get(setting.name, "other")
    return int(setting.span[1]) if setting.span[1] else None


@pytest.mark.parametrize("in_file", [False, True], ids=["typed", "in a file"])
@pytest.mark.parametrize("target", ["sim", "robot"])
def test_every_setting_changes_what_is_started_or_is_refused(target, in_file, tmp_path, monkeypatch):
    monkeypatch.setattr("go2_policy.bringup.settings.find_interface", lambda name: None)

    def outcome(**arguments):
        plan = make_plan(target, {"interface": "lo", **arguments})
        return plan.processes, plan.namespace

    usual, defaults = outcome(), make_plan(target, {"interface": "lo"}).settings
    for name, setting in SETTINGS.items():
        value, path = another_value(setting) or not defaults[name], tmp_path / "params.yaml"
        if in_file and name == "interface":
            continue  # The argument above outranks it.
        path.write_text(yaml.safe_dump({"/**": {"ros__parameters": {name: value}}}))
        with contextlib.suppress(Go2Error):
            assert outcome(**({"params_file": str(path)} if in_file else {name: as_text(value)})) != usual, (
                name
            )


@pytest.mark.parametrize("path", ["001", "true", "a: b", "my 'best' \"run\" #2", "狗"])
def test_a_path_reaches_the_node_as_the_text_it_was(path):
    (word,) = [
        w for w in processes("sim", policy=path)["policy_node"].arguments() if w.startswith("policy:=")
    ]
    assert yaml.safe_load(word.split(":=", 1)[1]) == path


def test_the_plan_needs_nothing_that_only_pip_provides():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['pydantic', 'tyro', 'onnxruntime', 'rich']))\n"
        "from go2_policy.bringup.plan import make_plan; make_plan('sim', {})"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manual_lists_every_argument_with_its_defaults(pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "ros.md").read_text()
    for name, setting in SETTINGS.items():
        if setting.targets:
            (row,) = re.findall(rf"^\| `{name}` \|([^|]*)\|", page, re.MULTILINE)
            assert all(as_text(setting.default_for(target)) in row for target in setting.targets)


def test_the_lidar_starts_when_asked_or_when_a_policy_reads_it():
    assert "lidar_node" not in processes("sim")
    for arguments in ({"lidar": True}, {"policy": "perceptive"}, {"policies": "agile, perceptive"}):
        started = processes("sim", **arguments)
        assert "lidar_node" in started and started["policy_node"].parameters["lidar"]
    with pytest.raises(Go2Error, match="leave out lidar:=false"):
        processes("sim", policy="perceptive", lidar=False)


def test_rviz_shows_every_robot_in_one_tree(installed, tmp_path, monkeypatch):
    installed("rviz2")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    started = processes("sim", rviz=True, robots=2)
    _, path, _, frame = started["rviz2"].options
    displays = yaml.safe_load(Path(path).read_text())["Visualization Manager"]["Displays"]
    models = {x["TF Prefix"]: x["Description Topic"]["Value"] for x in displays if "Description Topic" in x}
    assert models == {"go2_1": "go2_1/robot_description", "go2_2": "go2_2/robot_description"}
    assert {"go2_1/scan", "go2_2/odom"} <= {x["Topic"]["Value"] for x in displays if "Topic" in x}
    assert frame == "world" and started["sim_bridge_node"].parameters["publish_world_tf"]


def test_the_description_names_the_meshes_that_are_installed():
    if mesh_folder() is None:
        pytest.skip("needs example-robot-data")
    files = re.findall(r'filename="file://([^"]+)"', urdf(meshes=True))
    assert len(files) == 17 and all(Path(unquote(file)).is_file() for file in files) and "file:" not in urdf()
