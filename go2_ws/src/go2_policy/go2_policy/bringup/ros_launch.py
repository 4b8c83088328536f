"""A plan as a description for `ros2 launch`."""

from __future__ import annotations

import atexit
import contextlib
from dataclasses import replace
from typing import Any, Mapping

import launch.actions
import launch.launch_description
import launch.logging
import launch_ros.actions

from go2_policy.bringup.claims import launch_claims
from go2_policy.bringup.executable import Process
from go2_policy.bringup.inclusion import (
    configurations_so_far,
    is_being_included,
    is_from_the_table,
    own_arguments,
)
from go2_policy.bringup.network import terminal_advice
from go2_policy.bringup.plan import Plan, make_plan
from go2_policy.bringup.settings import launch_arguments
from go2_policy.errors import Go2Error
from go2_policy.team.limits import under

# Whoever types one of these counts on it to hold the robot back.
_RESTRAINTS = ("shadow", "max_speed", "limits_file")
# Where SetParameter keeps what it adds to every node, over the node's own; on Foxy and since.
_PARAMETERS_FOR_ALL = ("ros_params", "global_params")
_PUSHED_NAMESPACE = "ros_namespace"


def _report_unread(target: str, given: Mapping[str, str], context: Any) -> None:
    """Say which values of other launch files go by our names, since they look as if they counted."""
    table = context.launch_configurations
    fix = f"put it in the launch_arguments of {target}.launch.py's include"
    unread = [name for name in launch_arguments(target) if name in table and name not in given]
    for name, _, text in (word.partition(":=") for word in context.argv):
        if name in unread and name in _RESTRAINTS and launch_arguments(target)[name].parse(text):
            raise Go2Error(
                f"{name}:={text} was given to another launch file, and would not hold the robot: {fix}"
            )
    values = [f"{name}:={table[name]}" for name in unread]
    values += ["SetParameter's values"] * any(table.get(key) for key in _PARAMETERS_FOR_ALL)
    if values:
        launch.logging.get_logger("go2").warning(
            f"not for the robot, as other launch files set them: {', '.join(values)}. To give it one, {fix}"
        )


def _refuse_borrowed_autostart(plan: Plan, description: Any, context: Any) -> None:
    """A parent's own default of false loses to slam_toolbox's true, if that file is included first."""
    moves = plan.settings["on_robot"] and plan.settings["autostart"]
    typed = any(word.startswith("autostart:=") for word in context.argv)
    if moves and not typed and is_from_the_table("autostart", description, context):
        raise Go2Error(
            "the robot would walk because a launch file's `autostart` defaults to true, as Nav2's and "
            "slam_toolbox's do: hand it an argument with a name of its own, such as go2_autostart"
        )


def _give_back(names: Mapping[str, str], before: Mapping[str, Any], context: Any) -> None:
    """An include leaves its arguments in the table, where the next file would read them as its own."""
    for name in names:
        del context.launch_configurations[name]
    context.launch_configurations.update({name: before[name] for name in names if name in before})


def _shield_nodes(context: Any) -> None:
    """The plan has said all that the nodes take, their whole namespace included."""
    for key in (*_PARAMETERS_FOR_ALL, _PUSHED_NAMESPACE):
        context.launch_configurations.pop(key, None)


def _node(plan: Plan, process: Process) -> Any:
    def on_exit(event: Any, context: Any) -> Any:
        if context.is_shutdown or not process.ends_launch(event.returncode):
            return None
        if event.returncode:
            # An exception is the only way to make `ros2 launch` exit with a failure.
            raise Go2Error(f"{process.name} failed: its own message is above")
        return launch.actions.Shutdown(reason=f"{process.name} has ended")

    return launch_ros.actions.Node(
        package=process.package,
        executable=process.executable,
        namespace=plan.namespace_of(process.robot) or None,
        arguments=process.arguments(),
        additional_env=plan.environment,
        output="screen",
        sigterm_timeout=str(plan.stop_timeout_s),
        on_exit=on_exit,
    )


def describe(target: str) -> Any:
    """The LaunchDescription of `target`'s launch file."""
    before = configurations_so_far()

    def start(context: Any) -> list[Any]:
        given = own_arguments(description, context)
        _give_back(given, before, context)
        _report_unread(target, given, context)
        if pushed := context.launch_configurations.get(_PUSHED_NAMESPACE, "").rstrip("/"):
            if "namespace" not in launch_arguments(target):
                raise Go2Error(f"{target}.launch.py takes no namespace: include it outside {pushed}")
            given["namespace"] = under(pushed, given.get("namespace", ""))
        plan, held = make_plan(target, given), contextlib.ExitStack()
        _refuse_borrowed_autostart(plan, description, context)
        atexit.register(held.close)
        plan = replace(plan, environment=held.enter_context(launch_claims(plan)))
        if advice := terminal_advice(plan.environment):
            launch.logging.get_logger("go2").info(advice)
        nodes = [_node(plan, process) for process in plan.processes]
        return [launch.actions.GroupAction([launch.actions.OpaqueFunction(function=_shield_nodes), *nodes])]

    # These are only for --show-args, which must not offer them for a parent's command line.
    shown = {} if is_being_included() else launch_arguments(target)
    declarations = [
        launch.actions.DeclareLaunchArgument(name, default_value=default, description=text)
        for name, setting in shown.items()
        for default, text in [setting.shown_for(target)]
    ]
    description = launch.launch_description.LaunchDescription(
        [launch.actions.OpaqueFunction(function=start), launch.actions.GroupAction(declarations)]
    )
    return description
