"""What an operator may ask of the controller, and when. Each handler returns why not, or "" to accept."""

from __future__ import annotations

from typing import TYPE_CHECKING

from go2_policy.control.status import REQUESTS, Answer, Mode
from go2_policy.errors import suggest

if TYPE_CHECKING:
    from go2_policy.control.supervisor import Supervisor


def _take_over(core: Supervisor) -> str:
    if core.machine.mode is not Mode.WAITING:
        return ""
    if core.errand is not None:
        return "the robot is being handed back"
    if problem := core.health.broken(core.now_s) or core.health.tilted():
        return problem
    core.link.prepare_to_send()
    core.errand = core.handover.take_over()
    core.machine.aim(Mode.PASSIVE)
    core.machine.enter(core.now_s, Mode.TAKING_OVER)
    return ""


def _stand(core: Supervisor) -> str:
    machine = core.machine
    if problem := core.cannot_stand() if machine.ours else core.health.must_rest or _take_over(core):
        return problem
    machine.aim(Mode.STANDING)
    return ""


def _walk(core: Supervisor) -> str:
    if core.machine.goal is Mode.PASSIVE:
        return "the robot is not standing: ask it to stand first"
    if problem := core.cannot_walk():
        return problem
    core.machine.aim(Mode.WALKING)
    return ""


def _lie_down(core: Supervisor) -> str:
    if core.machine.mode is Mode.WAITING:
        return "the robot has not been taken over"
    if core.machine.goal is not Mode.PASSIVE:
        core.machine.aim(Mode.PASSIVE)
    return ""


def _estop(core: Supervisor, reason: str = "emergency stop requested") -> str:
    if not core.machine.ours:
        core.handover.damp_built_in()
    core.stop(reason)
    return ""


def _reset_estop(core: Supervisor) -> str:
    machine = core.machine
    if machine.mode is not Mode.STOPPED:
        return ""
    if core.remote.holds_stop(core.now_s) or core.joy.holds_stop(core.now_s):
        return "L2+B is still held"
    if machine.ours and (problem := core.health.broken(core.now_s) or core.rival()):
        return problem
    machine.aim(Mode.PASSIVE)
    machine.enter(core.now_s, Mode.PASSIVE if machine.ours else Mode.WAITING)
    return ""


def _hand_back(core: Supervisor) -> str:
    machine = core.machine
    if machine.mode is Mode.WAITING:
        return "the robot has not been taken over"
    if machine.mode is not Mode.PASSIVE:
        return f"the robot is {machine.mode.value}: ask it to lie down first"
    if problem := core.health.tilted():
        return problem
    core.errand = core.handover.hand_back()
    machine.aim(Mode.PASSIVE)
    machine.enter(core.now_s, Mode.WAITING)
    return ""


def _allow_cmd_vel(core: Supervisor) -> str:
    if core.options.on_robot and core.machine.goal is Mode.PASSIVE:
        return "the robot is not standing: ask it to stand first"
    core.steering.ros_allowed = True
    return ""


def _deny_cmd_vel(core: Supervisor) -> str:
    core.steering.ros_allowed = False
    return ""


_HANDLERS = {
    "take_over": (_take_over, "taking over"),
    "stand": (_stand, "standing"),
    "walk": (_walk, "walking"),
    "lie_down": (_lie_down, "lying down"),
    "estop": (_estop, "stopped"),
    "reset_estop": (_reset_estop, "reset"),
    "hand_back": (_hand_back, "handing back; the robot may stand up"),
    "allow_cmd_vel": (_allow_cmd_vel, "cmd_vel steers"),
    "deny_cmd_vel": (_deny_cmd_vel, "cmd_vel is ignored"),
}


def handle(core: Supervisor, name: str) -> Answer:
    if name not in REQUESTS:
        return Answer(False, f"unknown request {name!r}; {suggest(name, REQUESTS)}")
    if core.options.shadow:
        return Answer(False, "a shadow never writes to the robot")
    if core.machine.mode is Mode.STOPPED and name not in ("estop", "reset_estop", "deny_cmd_vel"):
        return Answer(False, f"the robot is stopped ({core.machine.reason}): reset it first")
    handler, done = _HANDLERS[name]
    refusal = handler(core)
    return Answer(not refusal, refusal or done)


def press(core: Supervisor, chord: str, pad: str) -> Answer:
    """A chord from `buttons`. Until the take-over, the remote's other keys are the built-in controller's."""
    machine = core.machine
    idle = machine.mode is Mode.WAITING and core.errand is None
    if idle and pad == "the remote" and chord != "take_over":
        return Answer(True, "")
    if chord == "estop":
        return Answer(machine.mode is Mode.STOPPED or not _estop(core, f"L2+B on {pad}"), "")
    if chord in ("next_gait", "previous_gait"):
        core.steering.cycle_gait(1 if chord == "next_gait" else -1)
        return Answer(True, "")
    if chord == "toggle_cmd_vel":
        chord = "deny_cmd_vel" if core.steering.ros_allowed else "allow_cmd_vel"
    return handle(core, chord)
