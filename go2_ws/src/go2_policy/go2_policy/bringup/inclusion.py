"""The arguments that were given to one of our launch files, and to no other.

`launch` keeps the arguments of all files in one table, where slam_toolbox's `autostart` looks like ours.
Only the IncludeLaunchDescription knows which are whose, and `ros2 launch` makes one too, of what was typed.
`launch` does not hand it to the included file, but visits that file from inside it: it is on the call stack.

In XML, an `<arg>` is therefore ours only inside the `<include>`. The launch lists what it has left unread,
and refuses to start if `shadow`, `max_speed` or `limits_file` was typed in vain.
"""

from __future__ import annotations

import inspect
from typing import Any, Iterator

import launch.actions
import launch.launch_context
import launch.substitutions
import launch.utilities


def _in_callers(kind: type) -> Iterator[Any]:
    """The callers' variables of this kind, from the nearest outwards."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield from [value for value in frame.f_locals.values() if isinstance(value, kind)]


def is_being_included() -> bool:
    return any(_in_callers(launch.actions.IncludeLaunchDescription))


def configurations_so_far() -> dict[str, Any]:
    """Asked while a launch file loads: the table before its include has written to it."""
    context = next(_in_callers(launch.launch_context.LaunchContext), None)
    return dict(context.launch_configurations) if context else {}


def _own_pairs(description: Any, context: Any) -> dict[str, Any]:
    for include in _in_callers(launch.actions.IncludeLaunchDescription):
        if include.launch_description_source.try_get_launch_description_without_context() is description:
            return {_text(context, name): value for name, value in include.launch_arguments}
    return {}


def own_arguments(description: Any, context: Any) -> dict[str, str]:
    """Asked while `description` is visited: the arguments of the include that names it."""
    # `ros2 launch` adds its own --launch-prefix.
    names = [name for name in _own_pairs(description, context) if not name.startswith("launch-prefix")]
    return {name: context.launch_configurations[name] for name in names}


def is_from_the_table(name: str, description: Any, context: Any) -> bool:
    """Whether the include gives `name` as LaunchConfiguration(name), which is whatever was declared first."""
    parts = launch.utilities.normalize_to_list_of_substitutions(
        _own_pairs(description, context).get(name, "")
    )
    return any(
        isinstance(part, launch.substitutions.LaunchConfiguration)
        and _text(context, part.variable_name) == name
        for part in parts
    )


def _text(context: Any, parts: Any) -> str:
    substitutions = launch.utilities.normalize_to_list_of_substitutions(parts)
    return launch.utilities.perform_substitutions(context, substitutions)
