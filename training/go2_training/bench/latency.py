"""From a state leaving the simulated robot to its command arriving there, over DDS on loopback.

The baseline is a process that answers each state with damping and computes nothing. The controller is
timed twice: alone, and running the perceptive policy with the lidar's mapper beside it.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import threading
import time
from typing import Any, Callable, Iterator

import numpy as np

from go2_policy.bringup.plan import resolve
from go2_policy.bundle.bundle import Bundle
from go2_policy.control.limits import Limits, load_limits
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.link.dds import DdsLink
from go2_policy.link.host import cyclonedds_version
from go2_policy.link.library import import_binding
from go2_policy.realtime import CONTROL_PRIORITY, GUARD_PRIORITY, real_time
from go2_policy.safety.gate import Gate
from go2_policy.safety.guard import run_guard
from go2_policy.supervision.runner import Runner
from go2_policy.supervision.supervisor import Supervisor
from go2_policy.wire.remote import Remote
from go2_sim_bridge.robot import STEP_S, SimulatedRobot
from go2_sim_bridge.scenario import Scenario

_DOMAIN = 96  # Apart from a simulation that the user has running.
_START_S, _MEASURED_S = 40.0, 20.0
_GIVE_UP_S = 0.05


def _patient_limits() -> Limits:
    """On a busy machine a stall should show in the figures, and not end the run."""
    deadlines = ("stale_state_s", "overrun_s", "controller_lost_s", "guard_lost_s")
    return load_limits().model_copy(update=dict.fromkeys(deadlines, 2.0))


def _echo() -> None:
    link = DdsLink("lo", _DOMAIN)
    gate = Gate(link, load_limits())
    with real_time(CONTROL_PRIORITY):
        while True:
            link.wait(0.01)
            if link.read():
                gate.damp()


def _map() -> None:
    import_binding()
    from go2_policy.link.mapping import MapServer

    MapServer(resolve("sim", {"dds_domain": str(_DOMAIN)})).serve(threading.Event())


def _control(policy: str, lidar: bool = False) -> None:
    options = Options(on_robot=False, autostart=True, lidar=lidar)
    Runner(Supervisor(DdsLink("lo", _DOMAIN), Bundle.load(policy), _patient_limits(), options)).run()


def _guard() -> None:
    run_guard(DdsLink("lo", _DOMAIN), _patient_limits(), report=lambda _: None)


@contextlib.contextmanager
def _process(target: Callable[..., None], *args: object) -> Iterator[None]:
    process = multiprocessing.get_context("spawn").Process(target=target, args=args, daemon=True)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


class _Robot:
    """The bridge's loop, but it waits for the answer to each state, and times it."""

    def __init__(self) -> None:
        from go2_policy.link.participant import Participant
        from go2_sim_bridge.dds.endpoint import Endpoint

        self.robot = SimulatedRobot(Scenario(released=True, silence_after_s=2.0))
        self.robot.remote = Remote(ly=0.4, rx=0.3)
        self._participant = Participant("lo", _DOMAIN)
        self._endpoint = Endpoint(self._participant, self.robot, f"DDS domain {_DOMAIN} on lo", 0.5)
        self._answer = self._participant.waiter(*self._endpoint.inputs)
        self._due_s = 0.0

    def close(self) -> None:
        self._participant.close()

    def exchange(self, patience_s: float) -> tuple[float, float]:
        """When the next state left, and when its answer came."""
        traffic = self.robot.step()
        self._due_s = max(self._due_s + STEP_S, time.monotonic())
        time.sleep(max(0.0, self._due_s - time.monotonic()))
        self._endpoint.receive()
        sent_s = time.monotonic()
        self._endpoint.publish(traffic)
        self._answer.wait(patience_s)
        answered_s = time.monotonic()
        self._endpoint.receive()
        return sent_s, answered_s

    def measure(self, name: str, running: Callable[[np.ndarray, np.ndarray], bool]) -> dict[str, Any]:
        """`running` tells from the motors' kp and kd whether the process has got going."""

        def is_running() -> bool:
            return running(self.robot.motor_command.kp, self.robot.motor_command.kd)

        with real_time(GUARD_PRIORITY) as raised:
            deadline_s = time.monotonic() + _START_S
            while not is_running() and time.monotonic() < deadline_s:
                self.exchange(STEP_S / 2)
            steps = range(round(_MEASURED_S / STEP_S))
            times_s = np.array([self.exchange(_GIVE_UP_S) for _ in steps if is_running()])
        if not is_running():
            raise Go2Error(f"the {name} did not keep running: measure on an idle machine")
        sent_ms, answered_ms = 1e3 * times_s.T
        series = {"latency": answered_ms - sent_ms, "period_jitter": abs(np.diff(answered_ms) - 1e3 * STEP_S)}
        results: dict[str, Any] = {"real_time_priority": raised}
        for kind, values_ms in series.items():
            for label, percent in (("median", 50), ("p99", 99), ("max", 100)):
                results[f"{name}_{kind}_{label}_ms"] = float(np.percentile(values_ms, percent))
        return results


def _measure_controller(name: str, policy: str, lidar: bool) -> dict[str, Any]:
    policy_kp = max(Bundle.load(policy).spec.kp)
    with contextlib.closing(_Robot()) as robot, _process(_guard), _process(_control, policy, lidar):
        with _process(_map) if lidar else contextlib.nullcontext():
            results = robot.measure(name, lambda kp, kd: bool(np.isclose(kp.max(), policy_kp)))
        if robot.robot.lidar_heard != lidar:
            raise Go2Error("the lidar's mapper did not keep running: measure on an idle machine")
    return results


def run() -> dict[str, Any]:
    cyclonedds_version()
    with contextlib.closing(_Robot()) as robot, _process(_echo):
        results = robot.measure("echo", lambda kp, kd: bool(kd.any()))
    results.update(_measure_controller("controller", "default", lidar=False))
    results.update(_measure_controller("with_lidar", "perceptive", lidar=True))
    return {
        **results,
        "median_latency_over_echo": results["controller_latency_median_ms"]
        / results["echo_latency_median_ms"],
        "p99_latency_over_echo": results["controller_latency_p99_ms"] / results["echo_latency_p99_ms"],
        "p99_with_lidar_over_without": results["with_lidar_latency_p99_ms"]
        / results["controller_latency_p99_ms"],
    }
