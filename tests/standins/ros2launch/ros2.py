"""`ros2 launch [PACKAGE] FILE name:=value ...`, with the same exit statuses and handling of Ctrl-C."""

import functools
import os
import signal
import sys
import time
from types import SimpleNamespace

from launch.actions import IncludeLaunchDescription, OpaqueFunction
from launch.launch_context import LaunchContext
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.logging import get_logger
from launch.utilities import visit_all_entities_and_collect_futures

from go2_policy.resources import shipped


def failed(entity, context):
    try:
        visit_all_entities_and_collect_futures(entity, context)
    except Exception as error:
        get_logger("launch").error("Caught exception in launch: %s", error)
        context.shut_down()
        return True
    return False


def after_exit(on_exit, process, context):
    return filter(None, [on_exit(SimpleNamespace(returncode=process.returncode), context)])


def run(source, words):
    context = LaunchContext(argv=words)
    # The terminal has sent it to the nodes too.
    signal.signal(signal.SIGINT, lambda *_: setattr(context, "is_shutdown", True))
    typed = [word.split(":=", 1) for word in words]
    status = failed(IncludeLaunchDescription(source, launch_arguments=typed), context)
    while context.running:
        time.sleep(0.05)
        for process in [process for process in context.running if process.poll() is not None]:
            handler = functools.partial(after_exit, context.running.pop(process), process)
            status |= failed(OpaqueFunction(function=handler), context)
    return int(status)


if __name__ == "__main__":
    first, *words = sys.argv[2:]
    source = PythonLaunchDescriptionSource(
        first if os.path.isfile(first) else shipped("launch", words.pop(0))
    )
    if "--show-args" not in words:
        sys.exit(run(source, words))
    for each in source.try_get_launch_description_without_context().get_launch_arguments():
        print(f"\n    '{each.name}':\n        {each.description}\n        (default: '{each.default_value}')")
