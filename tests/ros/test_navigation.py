"""What navigation.launch.py would start, and Nav2's parameters against the robot. Nav2 itself is not run."""

import json
import math
from pathlib import Path

import pytest
import yaml

from go2_policy.bringup.plan import make_plan
from go2_policy.cli.main import main
from go2_policy.control.limits import load_limits
from go2_policy.errors import Go2Error
from go2_policy.resources import shipped
from support.parents import NAV2, install

SERVERS = list(NAV2.values())[:5]
FILE = shipped("config", "ros", "nav2.yaml")
PARAMETERS = {
    node: section.get(node, section)["ros__parameters"]
    for node, section in yaml.safe_load(FILE.read_text()).items()
}


@pytest.fixture(autouse=True)
def prefix(tmp_path, monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("ROS_DISTRO", "jazzy")
    monkeypatch.chdir(tmp_path)
    for package, executable in {**NAV2, "slam_toolbox": "async_slam_toolbox_node", "rviz2": "rviz2"}.items():
        install(tmp_path, package, executable)
    return tmp_path


def started(**arguments):
    return {process.executable: process for process in make_plan("navigation", arguments).processes}


def test_it_simulates_unless_given_an_interface_and_nav2s_autostart_is_not_the_robots():
    simulated, real = started(), started(interface="lo")
    assert "sim_bridge_node" in simulated and "sim_bridge_node" not in real
    for processes, in_sim in ((simulated, True), (real, False)):
        assert {"guard", "lidar_node", "async_slam_toolbox_node", *SERVERS} <= set(processes)
        robot = processes["policy_node"].parameters
        assert (robot["autostart"], robot["on_robot"]) == (in_sim, not in_sim)
        assert processes["lifecycle_manager"].parameters["autostart"]
        for name in ("async_slam_toolbox_node", "lifecycle_manager", *SERVERS):
            assert processes[name].parameters["use_sim_time"] == in_sim
            assert processes[name].options[-2:] == ("--params-file", str(FILE))
            assert not processes[name].ends_launch(0)


@pytest.mark.parametrize(("distribution", "first"), [("humble", []), ("jazzy", ["slam_toolbox"])])
def test_slam_toolbox_is_activated_first_where_it_has_a_lifecycle(distribution, first, monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", distribution)
    assert started()["lifecycle_manager"].parameters["node_names"] == [*first, *SERVERS]


def test_a_saved_map_and_a_parameter_file_of_ones_own_take_effect(prefix):
    Path("lab.yaml").write_text("image: lab.pgm")
    Path("mine.yaml").write_text(FILE.read_text())
    processes = started(map="lab.yaml", nav2_params_file="mine.yaml")
    assert "async_slam_toolbox_node" not in processes
    assert processes["map_server"].parameters["yaml_filename"] == str(prefix / "lab.yaml")
    assert processes["amcl"].options[-1] == str(prefix / "mine.yaml")
    assert processes["lifecycle_manager"].parameters["node_names"] == ["map_server", "amcl", *SERVERS]


def test_rviz_can_send_a_goal_in_the_map():
    _, path, _, frame = started(rviz="true")["rviz2"].options
    tools = yaml.safe_load(Path(path).read_text())["Visualization Manager"]["Tools"]
    assert frame == "map" and {"Class": "rviz_default_plugins/SetGoal"} in tools


@pytest.mark.parametrize(
    ("package", "cause", "deb"),
    [("nav2_planner", "Nav2", "navigation2"), ("slam_toolbox", "slam_toolbox", "slam-toolbox")],
)
def test_a_missing_package_gives_the_line_that_installs_it(package, cause, deb, prefix, capsys):
    next((prefix / "lib" / package).iterdir()).unlink()
    assert main(["launch", "navigation"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{cause} is not installed" in line and f"`sudo apt install ros-jazzy-{deb}`" in line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"params_file": str(FILE)}, "as nav2_params_file"),
        ({"nav2_params_file": str(shipped("config", "ros", "params.yaml"))}, "has no `controller_server`"),
        ({"map": "absent.yaml"}, "cannot read"),
        ({"map": str(FILE)}, "has no `image`"),
        ({"interface": "lo", "scene": "stairs"}, "no effect on a real robot"),
        ({"namespace": "dog"}, "unknown launch argument"),
        ({"params_file": "lidar: false"}, "needs the lidar"),
        ({"params_file": "frame_prefix: dog/"}, "no effect in navigation.launch.py"),
    ],
)
def test_what_it_cannot_do_is_refused(arguments, cause):
    if ": " in arguments.get("params_file", ""):
        Path("go2.yaml").write_text(f"/**: {{ros__parameters: {{{arguments['params_file']}}}}}")
        arguments = {"params_file": "go2.yaml"}
    with pytest.raises(Go2Error, match=cause):
        started(**arguments)


def test_foxy_is_refused(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "foxy")
    with pytest.raises(Go2Error, match="Humble or newer"):
        started()


@pytest.mark.parametrize("name", ["local_costmap", "global_costmap"])
def test_the_controller_checks_the_footprint_and_each_costmap_lets_it(name):
    controller, costmap = PARAMETERS["controller_server"]["FollowPath"], PARAMETERS[name]
    assert "CostCritic" in controller["critics"] and controller["CostCritic"]["consider_footprint"] is True
    corners = json.loads(costmap["footprint"])
    assert "robot_radius" not in costmap and "inflation_layer" in costmap["plugins"]
    # MPPI tries the polygon only where the inflated cost says that a corner could touch.
    reach_m = max(math.hypot(*corner) for corner in corners)
    assert costmap["inflation_layer"]["inflation_radius"] > reach_m + costmap["resolution"]
    ahead_m = controller["time_steps"] * controller["model_dt"] * controller["vx_max"]
    assert min(costmap["width"], costmap["height"]) / 2 > ahead_m + reach_m


def test_nav2_asks_for_no_more_than_the_real_robots_rules_allow():
    limits, controller = load_limits(), PARAMETERS["controller_server"]["FollowPath"]
    recoveries = PARAMETERS["behavior_server"]
    speed_m_s = math.hypot(max(controller["vx_max"], -controller["vx_min"]), controller["vy_max"])
    assert speed_m_s <= limits.robot_speed_m_s
    assert max(controller["wz_max"], recoveries["max_rotational_vel"]) <= limits.robot_yaw_rate_rad_s
    assert max(controller["ax_max"], -controller["ax_min"]) <= limits.acceleration_m_s2
    assert max(controller["az_max"], recoveries["rotational_acc_lim"]) <= limits.yaw_acceleration_rad_s2
    assert 1 / PARAMETERS["controller_server"]["controller_frequency"] < limits.command_timeout_s / 2
