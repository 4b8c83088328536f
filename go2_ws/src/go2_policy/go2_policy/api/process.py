"""The controller and its guard in processes of their own, so that a user's program cannot delay them."""

from __future__ import annotations

import contextlib
import pickle
import threading
import time
from typing import IO, Any

from go2_policy.bringup.claims import robot_claim
from go2_policy.bringup.plan import resolve
from go2_policy.bringup.preflight import load_controller
from go2_policy.bringup.settings import as_text
from go2_policy.control.limits import load_limits
from go2_policy.errors import Go2Error, known, say
from go2_policy.helper import start_helper
from go2_policy.link.dds import DdsLink
from go2_policy.link.library import import_binding
from go2_policy.pipeline.commands import Command
from go2_policy.realtime import HELPER_PRIORITY, raise_priority
from go2_policy.recording.recorder import Recorder
from go2_policy.safety.guard import run_guard
from go2_policy.status.modes import Answer
from go2_policy.status.snapshot import Snapshot
from go2_policy.supervision.runner import Runner
from go2_policy.supervision.supervisor import Supervisor

_SETTINGS = (
    "interface", "dds_domain", "lockstep", "policy", "policies", "limits_file", "max_speed", "dynamics",
    "record", "record_weights", "require_remote", "require_onboard_guard", "allow_unchecked", "lidar_mount",
)  # fmt: skip


def _send(pipe: IO[bytes] | None, message: object) -> None:
    assert pipe is not None
    pickle.dump(message, pipe)
    pipe.flush()


class ControllerProcess:
    """The processes outlive a program that dies, for as long as it takes to lie the robot down."""

    def __init__(self, given: dict[str, Any]) -> None:
        arguments = {known("setting", name, _SETTINGS): as_text(x) for name, x in given.items()}
        settings = resolve(
            "sim" if given["interface"] == "lo" else "robot", {**arguments, "autostart": "false"}
        )
        load_controller(settings)
        with contextlib.ExitStack() as cleanup:
            cleanup.enter_context(robot_claim(settings["interface"], settings["dds_domain"]))
            for job in ("_guard", *["_map"] * settings["lidar"], "_control"):
                self._process = start_helper(f"{__name__}:{job}", outlives_parent=True)
                cleanup.callback(self._process.communicate)  # The end of its input tells it to finish.
                _send(self._process.stdin, settings)
            while self.snapshot.estimate is None:
                self.wait(0.02)
            self._cleanup = cleanup.pop_all()

    def _call(self, name: str, *arguments: object) -> Any:
        assert self._process.stdout is not None
        try:
            _send(self._process.stdin, (name, arguments))
            result = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError):
            raise Go2Error("the controller has ended") from None
        if isinstance(result, Go2Error):
            raise result
        return result

    @property
    def snapshot(self) -> Snapshot:
        return self._call("snapshot")

    def request(self, name: str) -> Answer:
        return self._call("request", name)

    def set_velocity(self, vx: float, vy: float, yaw_rate: float) -> None:
        self._call("set_velocity", vx, vy, yaw_rate)

    def set_gait(self, command: Command) -> Answer:
        return self._call("set_gait", command)

    def select_policy(self, policy: str) -> Answer:
        return self._call("select_policy", policy)

    def wait(self, seconds: float) -> None:
        time.sleep(max(seconds, 0.001))

    def close(self) -> None:
        self._cleanup.close()


def _link(settings: dict[str, Any]) -> DdsLink:
    return DdsLink(settings["interface"], settings["dds_domain"], settings["lockstep"])


def _when_closed(inbox: IO[bytes]) -> threading.Event:
    stop = threading.Event()

    def wait_for_the_end() -> None:
        inbox.read()
        stop.set()

    threading.Thread(target=wait_for_the_end, daemon=True).start()
    return stop


def _guard(inbox: IO[bytes], _: IO[bytes]) -> None:
    settings = pickle.load(inbox)
    run_guard(_link(settings), load_limits(settings["limits_file"]), _when_closed(inbox), lambda text: None)


def _map(inbox: IO[bytes], _: IO[bytes]) -> None:
    import_binding()
    from go2_policy.link.mapping import MapServer

    MapServer(pickle.load(inbox)).serve(_when_closed(inbox))


def _control(inbox: IO[bytes], outbox: IO[bytes]) -> None:
    raise_priority(HELPER_PRIORITY)
    settings = pickle.load(inbox)
    bundle, limits, options = load_controller(settings)
    for warning in options.check_warnings(bundle, limits):
        say(f"go2 check warned: {warning}")
    where = f"DDS domain {settings['dds_domain']} on {settings['interface']}"
    runner = Runner(Supervisor(_link(settings), bundle, limits, options), where)
    failure: list[Go2Error] = []

    def serve() -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                name, arguments = pickle.load(inbox)
                if failure or name == "snapshot":
                    _send(outbox, failure[0] if failure else runner.snapshot._replace(step=None))
                else:
                    _send(outbox, getattr(runner, name)(*arguments))
        runner.interrupt()

    server = threading.Thread(target=serve, daemon=True)
    server.start()
    try:
        with Recorder(runner.core, settings["record"], settings["record_weights"], not options.on_robot):
            runner.run()
    except Go2Error as error:
        failure.append(error)
        server.join()
