"""Our launch files beside other people's, under ROS 2's `launch` or its stand-in.

The nodes are scripts that note how they were started. test_network.py runs the real ones, before a robot.
"""

import json
import re
from types import SimpleNamespace

import pytest
import yaml

from go2_policy.bringup.plan import make_plan
from go2_policy.bringup.settings import TARGETS, launch_arguments
from go2_policy.resources import shipped
from support.dds import eventually
from support.parents import EVERY_NAME, install, write_parent
from support.ros import GO2, ROS2, Running, new_domain

THE_NODES = {"go2_policy": ("guard", "policy_node", "lidar_node"), "go2_sim_bridge": ("sim_bridge_node",)}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Launches a parent that has these actions, or else the given file, until `count` nodes have started."""
    notes = tmp_path / "notes"
    notes.mkdir()
    script = f'printf "%s\\n" "$@" "$(env)" >{tmp_path}/$$; mv {tmp_path}/$$ {notes}/${{0##*/}}.$$'
    for package, executables in THE_NODES.items():
        install(tmp_path, package, *executables, script=f"{script}; exec sleep 600")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("ROS_DOMAIN_ID", str(new_domain()))

    def run(actions, *typed, count=2):
        file = write_parent(tmp_path, actions) if isinstance(actions, str) else actions
        with Running([*ROS2, "launch", file, *typed]) as running:
            eventually(lambda: running.process.poll() is not None or len(list(notes.iterdir())) >= count)
            status, output = running.process.poll(), running.output
        started = [(note.stem, note.read_text().splitlines()) for note in notes.iterdir()]
        controllers = [words for name, words in started if name == "policy_node"]
        return SimpleNamespace(status=status, output=output, started=dict(started), controllers=controllers)

    return run


def parameters(words):
    """As ROS reads them: the last of a name counts."""
    pairs = [word.split(":=", 1) for flag, word in zip(words, words[1:]) if flag == "-p"]
    return {name: yaml.safe_load(text) for name, text in pairs}


def planned(target="robot", **arguments):
    return next(x for x in make_plan(target, arguments).processes if x.executable == "policy_node").parameters


def ours(target="robot", **arguments):
    """An include of one of our files, on loopback and a domain of its own, and what it should start with."""
    arguments = {"interface": "lo", "dds_domain": str(new_domain()), **arguments}
    return f"include(OURS[{target!r}], **{arguments})", planned(target, **arguments)


@pytest.mark.parametrize(
    "others",
    [
        "include(THEIRS)",
        "*[DeclareLaunchArgument(name, default_value=text) for name, text in EVERY_NAME.items()]",
        "*[SetLaunchConfiguration(*pair) for pair in EVERY_NAME.items()]",
        "*[SetParameter(*pair) for pair in EVERY_NAME.items() if pair[0] != 'namespace']",
    ],
)
def test_nothing_that_another_file_set_reaches_the_robot_and_the_launch_says_so(others, run):
    include, expected = ours()
    opened = "SetEnvironmentVariable('ROS_STATIC_PEERS', 'the lab')"
    launched = run(f"{others}, {opened}, {include}")
    assert set(launched.started) == {"guard", "policy_node"}
    words = launched.started["policy_node"]
    assert parameters(words) == expected and not expected["autostart"] and expected["localhost_only"]
    assert "ROS_STATIC_PEERS=" in words and not [word for word in words if word.startswith("__ns")]
    assert re.search("not for the robot.*(autostart:=true|SetParameter).*launch_arguments", launched.output)


def test_what_is_typed_for_a_parent_is_the_parents_unless_it_hands_it_on(run):
    domain = str(new_domain())
    include = f"include(OURS['robot'], interface='lo', dds_domain={domain!r}, max_speed=value('max_speed'))"
    launched = run(include, "autostart:=true", "params_file:=nav2.yaml", "shadow:=false", "max_speed:=0.2")
    assert parameters(launched.controllers[0]) == planned(interface="lo", dds_domain=domain, max_speed="0.2")


@pytest.mark.parametrize("word", ["shadow:=true", "max_speed:=0.2", "limits_file:=gentle.yaml"])
def test_a_restraint_that_is_typed_for_a_parent_and_not_handed_on_is_refused(word, run):
    launched = run(ours()[0], word)
    assert launched.status == 1 and not launched.started
    assert re.search(f"{word} was given to another launch file.*launch_arguments", launched.output)


@pytest.mark.parametrize(
    ("name", "typed"), [("autostart", []), ("autostart", ["autostart:=true"]), ("go", [])]
)
def test_an_autostart_that_is_handed_on_must_be_typed_or_have_a_name_of_its_own(name, typed, run):
    own = f"DeclareLaunchArgument({name!r}, default_value='{name == 'go'}')"
    include = (
        f"include(OURS['robot'], interface='lo', dds_domain='{new_domain()}', autostart=value({name!r}))"
    )
    launched = run(f"include(THEIRS), {own}, {include}", *typed)
    if typed or name == "go":
        assert parameters(launched.controllers[0])["autostart"]
    else:
        assert launched.status == 1 and not launched.started and "a name of its own" in launched.output


def test_a_parent_sets_our_arguments_on_purpose_and_the_next_file_gets_none_of_them(run, tmp_path):
    (tmp_path / "go2.yaml").write_text("/**: {ros__parameters: {max_speed: 0.2}}")
    include, expected = ours(autostart="true", use_sim_time="false", params_file=str(tmp_path / "go2.yaml"))
    before = "DeclareLaunchArgument('use_sim_time', default_value='yes'), SHOW"
    launched = run(f"{before}, {include}, SHOW, include(THEIRS), SHOW")
    assert parameters(launched.controllers[0]) == expected
    assert expected["autostart"] and expected["max_speed"] == 0.2
    first, second, third = map(json.loads, re.findall("^shown (.*)", launched.output, re.MULTILINE))
    assert second == first and third["configurations"] == {**EVERY_NAME, "use_sim_time": "yes"}


def test_a_simulations_arguments_do_not_reach_the_robot_that_is_included_next(run):
    simulation, _ = ours("sim", namespace="twin", autostart="true", headless="true", use_sim_time="false")
    robot, expected = ours()
    started = [parameters(words) for words in run(f"{simulation}, {robot}", count=5).controllers]
    assert [each for each in started if each["on_robot"]] == [expected]


def test_two_robots_share_one_source_under_pushed_namespaces(run):
    domains = {"left": new_domain(), "right": new_domain()}
    groups = [
        f"GroupAction([PushRosNamespace({name!r}), IncludeLaunchDescription(ROBOT, launch_arguments="
        f"[('interface', 'lo'), ('dds_domain', '{domain}')])])"
        for name, domain in domains.items()
    ]
    controllers = run(", ".join(groups), count=4).controllers
    found = {w[7:]: parameters(words)["dds_domain"] for words in controllers for w in words if "__ns:=" in w}
    assert found == domains


def test_a_parents_misspelt_argument_is_refused(run):
    launched = run("include(OURS['robot'], interface='lo', shadw='true')")
    assert launched.status == 1 and not launched.started and "did you mean 'shadow'" in launched.output


def test_what_is_typed_for_our_own_file_counts(run):
    typed = {"interface": "lo", "dds_domain": str(new_domain()), "autostart": "true", "max_speed": "0.2"}
    launched = run(shipped("launch", "robot.launch.py"), *(f"{name}:={text}" for name, text in typed.items()))
    assert parameters(launched.controllers[0]) == planned(**typed) and "not for" not in launched.output


@pytest.mark.parametrize("target", TARGETS)
def test_show_args_lists_every_argument(target, run):
    shown = run(shipped("launch", f"{target}.launch.py"), "--show-args").output
    assert re.findall(r"^    '(\w+)':", shown, re.MULTILINE) == list(launch_arguments(target))


def test_a_parent_shows_only_what_can_be_typed_for_it(run):
    shown = run(f"DeclareLaunchArgument('own', default_value='1'), {ours()[0]}", "--show-args").output
    assert re.findall(r"^    '(\w+)':", shown, re.MULTILINE) == ["own"]


def test_go2_launch_gives_ros2_launch_a_terminal_so_that_it_does_not_repeat_ctrl_c(
    run, tmp_path, monkeypatch
):
    pytest.importorskip("cyclonedds")
    install(tmp_path, "bin", "ros2", script="test -t 0")
    monkeypatch.setenv("PATH", str(tmp_path / "lib/bin"), prepend=":")
    words = ["sim", "--prefer-ros2", "headless:=true", f"dds_domain:={new_domain()}"]
    with Running([*GO2, "launch", *words]) as running:
        assert running.wait() == 0


def test_the_manuals_parent_gives_the_robot_what_it_says(run, tmp_path, pytestconfig):
    page = (pytestconfig.rootpath / "docs/ros.md").read_text()
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "share/go2_policy").mkdir(parents=True)
    (tmp_path / "share/go2_policy/launch").symlink_to(shipped("launch"))
    pytest.importorskip("ament_index_python")
    domain = str(new_domain())
    (tmp_path / "mine.launch.py").write_text(code.replace('"enp3s0"', f'"lo", "dds_domain": "{domain}"'))
    launched = run(tmp_path / "mine.launch.py", "max_speed:=0.2")
    assert parameters(launched.controllers[0]) == planned(interface="lo", dds_domain=domain, max_speed="0.2")
