"""Who has the robot. What the robot says and does counts for more than what we remember."""

from __future__ import annotations

from go2_policy.control.limits import Limits
from go2_policy.link.base import Link
from go2_policy.safety.health import Health
from go2_policy.safety.writers import OtherWriters
from go2_policy.status.modes import Owner
from go2_policy.supervision.handover import Handover, HandoverError, Steps

_DOUBT_S = 0.5  # Anything may have happened in a silence this long.
_LOST_S = 1.0  # Another writer that stays for this long has the robot.
_ASK_AGAIN_S = 0.2
_POLL_S = 1.0


class Ownership:
    """Call `update` on every tick. Only OURS may write, and only a take-over leads there from outside.

    | owner | doing meanwhile | becomes |
    |---|---|---|
    | UNKNOWN, BUILT_IN | asking for the active mode | each other, by the answer; RELEASING |
    | RELEASING | the take-over | OURS; UNKNOWN if it fails |
    | OURS | asking again after any doubt | BUILT_IN, UNKNOWN; RETURNING |
    | RETURNING | the hand-back | BUILT_IN; OURS, in doubt, if it fails |

    Attributes:
        activity: What a take-over or a hand-back is waiting for.
        reason: Why the robot was last lost, or a take-over or hand-back failed.
        stop_outcome: What came of the last stop that was asked of the built-in controller.
    """

    def __init__(self, link: Link, limits: Limits, health: Health, writers: OtherWriters) -> None:
        self._link, self._limits, self._health, self._writers = link, limits, health, writers
        self._handover = Handover(link, limits, health, writers)
        self._damping: Steps[bool] | None = None
        self._steps: Steps[None] | None
        self._now_s = link.now()
        self.stop_outcome = ""
        self._lose(Owner.UNKNOWN, "")

    @property
    def ours(self) -> bool:
        return self.owner is Owner.OURS

    @property
    def in_doubt(self) -> bool:
        """It was ours, and the robot has yet to confirm that it still is."""
        return self.ours and self._steps is not None

    @property
    def may_write(self) -> bool:
        if not self.ours or self._writers.must_give_way:
            return False
        if not self.in_doubt:
            return True
        # After a long silence the robot has sunk or is off, and may come back under its own controller.
        if self._health.age_s(self._now_s) > self._limits.guard_damping_s:
            return False
        return not (self._unheard and self._writers.busy)

    def take_over(self) -> None:
        self._link.prepare_to_send()
        self._become(Owner.RELEASING, self._release())

    def hand_back(self) -> None:
        self._become(Owner.RETURNING, self._return())

    def interrupt(self) -> None:
        """Give up a take-over or a hand-back. Its last call may have been obeyed all the same."""
        if self.owner is Owner.RELEASING:
            self._lose(Owner.UNKNOWN, "")
        elif self.owner is Owner.RETURNING:
            self._doubt("", unheard=True)

    def damp_built_in(self) -> None:
        """The only stop there is while the robot is not ours."""
        self._damping, self.stop_outcome = self._handover.damp_built_in(), "asking the robot to damp"
        self._follow_damping()

    def update(self, now_s: float) -> None:
        self._now_s = now_s
        if self.owner in (Owner.OURS, Owner.RETURNING):
            self._weigh_evidence()
        self._follow_damping()
        if self._steps is not None:
            activity = next(self._steps, "")
            self.activity = activity if self.owner in (Owner.RELEASING, Owner.RETURNING) else ""

    def _weigh_evidence(self) -> None:
        health = self._health
        if health.restarted_s == self._now_s:
            self._lose(Owner.UNKNOWN, "the robot has restarted")
        elif self.ours and self._writers.present_for_s > _LOST_S:
            self._lose(Owner.UNKNOWN, "a second writer has taken the robot")
        elif self.ours and health.age_s(self._now_s) > _DOUBT_S:
            self._doubt(self.reason, unheard=True)
        elif self.ours and not self.in_doubt and (self._writers.present or health.jumped_s == self._now_s):
            self._doubt(self.reason, unheard=False)

    def _become(self, owner: Owner, steps: Steps[None] | None, reason: str = "") -> None:
        self.owner, self._steps, self.reason, self.activity = owner, steps, reason, ""

    def _lose(self, owner: Owner, reason: str) -> None:
        self._become(owner, self._poll(), reason)

    def _doubt(self, reason: str, unheard: bool) -> None:
        """`unheard`: we would have missed a new owner's arrival, so give way to any writer at once."""
        self._unheard = unheard
        self._become(Owner.OURS, self._confirm(), reason)

    def _follow_damping(self) -> None:
        try:
            if self._damping is not None:
                next(self._damping)
        except StopIteration as end:
            self._damping = None
            self.stop_outcome = "" if end.value else "the robot did not confirm the stop: press L2+B"

    # What goes on in each state.

    def _ask(self) -> Steps[str | None]:
        while self._health.silent(self._now_s):
            yield ""
        return (yield from self._handover.active_mode())

    def _poll(self) -> Steps[None]:
        while True:
            self.owner = Owner.BUILT_IN if (yield from self._ask()) else Owner.UNKNOWN
            yield from self._handover.pause(_POLL_S, "")

    def _confirm(self) -> Steps[None]:
        while True:
            name = yield from self._ask()
            if name:
                return self._lose(Owner.BUILT_IN, "the built-in controller has the robot again")
            if name == "" and not self._writers.busy:
                return self._become(Owner.OURS, None, self.reason)
            yield from self._handover.pause(_ASK_AGAIN_S, "")

    def _release(self) -> Steps[None]:
        try:
            yield from self._handover.take_over()
            self._become(Owner.OURS, None)
        except HandoverError as error:
            self._lose(Owner.UNKNOWN, f"take-over failed: {error}")

    def _return(self) -> Steps[None]:
        try:
            yield from self._handover.hand_back()
            self._lose(Owner.BUILT_IN, "")
        except HandoverError as error:
            self._doubt(f"hand-back failed: {error}", unheard=True)
