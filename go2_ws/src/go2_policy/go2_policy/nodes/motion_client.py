"""Asks a `policy_node` to play a clip."""

from __future__ import annotations

from typing import Any, Callable

from go2_msgs.action import PlayMotion
from rclpy.action import ActionClient
from rclpy.node import Node

from go2_policy.errors import Go2Error
from go2_policy.nodes.lifetime import executor_for, ros_node
from go2_policy.status.modes import Answer

_FINDING_S, _TURN_S = 10.0, 0.1


class MotionClient:
    """Nothing here waits: spin the node, and look at `result`."""

    def __init__(self, node: Node) -> None:
        self.action = ActionClient(node, PlayMotion, "play_motion")
        self.result: Answer | None = None
        self._goal: Any = None

    def send(self, clip: str) -> None:
        self.result = None
        self.action.send_goal_async(PlayMotion.Goal(clip=clip)).add_done_callback(self._on_accepted)

    def cancel(self) -> None:
        goal, self._goal = self._goal, None
        if goal is not None:
            goal.cancel_goal_async()

    def _on_accepted(self, future: Any) -> None:
        self._goal = future.result()
        self._goal.get_result_async().add_done_callback(self._on_result)

    def _on_result(self, future: Any) -> None:
        result = future.result().result
        self.result = Answer(result.success, result.message)


def play_motion(clip: str, namespace: str, interrupted: Callable[[], bool]) -> Answer:
    """Until the robot stands again. Once `interrupted`, the goal is cancelled."""
    with ros_node("motion_client", namespace=namespace) as node:
        client, executor = MotionClient(node), executor_for(node)
        try:
            if not client.action.wait_for_server(_FINDING_S):
                raise Go2Error("nothing serves play_motion: start `go2 launch sim`, or give its --namespace")
            if interrupted():
                return Answer(False, "cancelled")
            client.send(clip)
            while client.result is None:
                executor.spin_once(timeout_sec=_TURN_S)
                if interrupted():
                    client.cancel()
                if client.result is None and not client.action.server_is_ready():
                    return Answer(False, "the policy node has gone")
            return client.result
        finally:
            client.action.destroy()
