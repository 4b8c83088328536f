import os
import posixpath
import subprocess
from pathlib import Path


def _pushed(context, namespace):
    return posixpath.join("/", context.launch_configurations.get("ros_namespace", ""), namespace).rstrip("/")


class PushRosNamespace:
    def __init__(self, namespace):
        self._namespace = namespace

    def visit(self, context):
        context.launch_configurations["ros_namespace"] = _pushed(context, self._namespace)


class SetParameter:
    def __init__(self, name, value):
        self._pair = name, value

    def visit(self, context):
        context.launch_configurations.setdefault("global_params", []).append(self._pair)


class Node:
    def __init__(
        self, *, package, executable, namespace, arguments, additional_env, output, sigterm_timeout, on_exit
    ):
        assert output == "screen" and isinstance(sigterm_timeout, str)
        prefixes = os.environ["AMENT_PREFIX_PATH"].split(":")
        path = next(filter(Path.exists, (Path(prefix, "lib", package, executable) for prefix in prefixes)))
        self._command, self._namespace = [path, *arguments, "--ros-args"], namespace or ""
        self._environment, self._on_exit = additional_env, on_exit

    def visit(self, context):
        namespace = _pushed(context, self._namespace)
        command = [*self._command, *(["-r", f"__ns:={namespace}"] if namespace else [])]
        for name, value in context.launch_configurations.get("global_params", ()):
            command += ["-p", f"{name}:={value}"]
        context.running[subprocess.Popen(command, env={**os.environ, **self._environment})] = self._on_exit
