import os
import subprocess
from pathlib import Path


class Node:
    def __init__(
        self, *, package, executable, namespace, arguments, additional_env, output, sigterm_timeout, on_exit
    ):
        assert output == "screen" and isinstance(sigterm_timeout, str)
        prefixes = os.environ["AMENT_PREFIX_PATH"].split(":")
        path = next(filter(Path.exists, (Path(prefix, "lib", package, executable) for prefix in prefixes)))
        remap = ["-r", f"__ns:=/{namespace.lstrip('/')}"] if namespace else []
        self._command = [path, *arguments, "--ros-args", *remap]
        self._environment, self._on_exit = {**os.environ, **additional_env}, on_exit

    def execute(self, context):
        context.running[subprocess.Popen(self._command, env=self._environment)] = self._on_exit
