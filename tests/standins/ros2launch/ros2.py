"""`ros2 launch PACKAGE FILE name:=value ...`, with the same exit statuses and handling of Ctrl-C."""

import runpy
import signal
import sys
import time
from types import SimpleNamespace

from launch.logging import get_logger

from go2_policy.resources import shipped


class Context:
    def __init__(self, argv):
        self.argv, self.launch_configurations = argv, dict(word.split(":=", 1) for word in argv)
        self.running, self.is_shutdown, self.status = {}, False, 0

    def shut_down(self):
        self.is_shutdown = True
        for process in self.running:
            process.send_signal(signal.SIGINT)

    def follow(self, function, *arguments):
        """Call `function`, and execute the actions that it returns."""
        try:
            actions = function(*arguments, self) or []
            for action in actions if isinstance(actions, list) else [actions]:
                if not self.is_shutdown:
                    self.follow(action.execute)
        except Exception as error:
            get_logger("launch").error("Caught exception in launch: %s", error)
            self.status = 1
            self.shut_down()


if __name__ == "__main__":
    context = Context(sys.argv[4:])
    # The terminal has sent it to the nodes too.
    signal.signal(signal.SIGINT, lambda *_: setattr(context, "is_shutdown", True))
    context.follow(
        runpy.run_path(str(shipped("launch", sys.argv[3])))["generate_launch_description"]().execute
    )
    while context.running:
        time.sleep(0.05)
        for process in [process for process in context.running if process.poll() is not None]:
            context.follow(context.running.pop(process), SimpleNamespace(returncode=process.returncode))
    sys.exit(context.status)
