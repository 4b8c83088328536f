"""The package's executables."""

from go2_policy.nodes.executables import run_node


def sim_bridge_node() -> int:
    return run_node("go2_sim_bridge.nodes.sim_bridge_node")


def view_node() -> int:
    return run_node("go2_sim_bridge.nodes.view_node")
