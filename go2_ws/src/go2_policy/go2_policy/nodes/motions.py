"""The action `play_motion`."""

from __future__ import annotations

import threading
from typing import Any

from go2_msgs.action import PlayMotion
from rclpy.action import ActionServer, CancelResponse
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future

from go2_policy.behaviours.motion_player import Performance
from go2_policy.errors import Go2Error
from go2_policy.supervision.runner import Runner

_PERIOD_S = 0.1


class MotionServer:
    """Every goal is accepted, and one that may not play is aborted: only a result can say why."""

    def __init__(self, node: Node, runner: Runner) -> None:
        self._node, self._runner = node, runner
        self._goals: dict[Performance, tuple[Any, Future]] = {}
        try:
            runner.core.player.load_tracker()
        except Go2Error as error:
            node.get_logger().warning(f"play_motion will refuse: {error}")
        self._server = ActionServer(
            node, PlayMotion, "play_motion", self._execute, cancel_callback=self._cancel
        )
        self._timer = node.create_timer(
            _PERIOD_S, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self._timer.cancel()

    def close(self) -> None:
        self._server.destroy()

    async def _execute(self, goal: Any) -> PlayMotion.Result:
        performance, ended = Performance(goal.request.clip), Future(executor=self._node.executor)
        performance.cancelled = goal.is_cancel_requested
        self._goals[performance] = goal, ended
        self._timer.reset()
        # Reading the clip takes a while, and this thread also serves `estop`.
        threading.Thread(target=self._runner.perform, args=(performance,), daemon=True).start()
        success, message = await ended
        (goal.succeed if success else goal.canceled if goal.is_cancel_requested else goal.abort)()
        return PlayMotion.Result(success=success, message=message)

    def _cancel(self, cancelled: Any) -> CancelResponse:
        for performance, (goal, _) in self._goals.items():
            if goal == cancelled:
                performance.cancel()
        return CancelResponse.ACCEPT

    def _report(self) -> None:
        for performance, (goal, ended) in list(self._goals.items()):
            if performance.result is not None:
                del self._goals[performance]
                ended.set_result(performance.result)
            elif performance.duration_s:
                times = {name: float(getattr(performance, name)) for name in ("elapsed_s", "duration_s")}
                goal.publish_feedback(PlayMotion.Feedback(**times))
        if not self._goals:
            self._timer.cancel()
