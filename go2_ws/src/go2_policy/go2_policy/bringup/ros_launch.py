"""A plan as a description for `ros2 launch`."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import launch.actions
import launch.launch_description
import launch.logging
import launch_ros.actions

from go2_policy.bringup.claims import launch_claims
from go2_policy.bringup.network import terminal_advice
from go2_policy.bringup.plan import Plan, Process, make_plan
from go2_policy.bringup.settings import as_text, launch_arguments
from go2_policy.errors import Go2Error, known


def _typed_names(context: Any, file: Path) -> list[str]:
    """The arguments typed for this very file. Those of a launch that includes it are not ours to judge."""
    by_package = ("go2_policy", file.name) in zip(sys.argv, sys.argv[1:])
    if not by_package and str(file.resolve()) not in map(os.path.realpath, sys.argv):
        return []
    names = [argument.partition(":=")[0] for argument in context.argv]
    return [name for name in names if not name.startswith("launch-prefix")]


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


def describe(target: str, launch_file: str) -> Any:
    """The LaunchDescription that `launch_file` returns."""
    settings = launch_arguments(target)

    def start(context: Any) -> list[Any]:
        for name in _typed_names(context, Path(launch_file)):
            known("launch argument", name, settings)
        given = {name: text for name, text in context.launch_configurations.items() if name in settings}
        plan, held = make_plan(target, given), contextlib.ExitStack()
        atexit.register(held.close)
        plan = replace(plan, environment=held.enter_context(launch_claims(plan)))
        if advice := terminal_advice(plan.environment):
            launch.logging.get_logger("go2").info(advice)
        return [_node(plan, process) for process in plan.processes]

    declarations = [
        launch.actions.DeclareLaunchArgument(
            name, default_value=as_text(setting.default_for(target)), description=setting.description
        )
        for name, setting in settings.items()
    ]
    # The plan comes first, while a default can still be told from an argument. The scope keeps our defaults
    # from reaching whatever a parent launch includes next.
    actions = [launch.actions.OpaqueFunction(function=start), *declarations]
    return launch.launch_description.LaunchDescription([launch.actions.GroupAction(actions)])
