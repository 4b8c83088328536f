import pytest

pytest.importorskip("go2_sim_bridge.robot")

from go2_policy.behaviours.motion_player import MotionPlayer
from go2_policy.behaviours.passive import Stopped
from go2_policy.control.status import Mode
from go2_policy.safety import gate
from support.campaign import STARTS, Sequence, prepare
from support.mannequin import Mannequin
from support.rig import HASTY, Rig, bundle_with


@pytest.mark.parametrize("seed", range(len(STARTS)))
def test_random_faults_and_requests_break_no_promise(seed):
    tally = Sequence(prepare(STARTS[seed]), seed).play()
    assert tally["sequences"] == 1


def test_the_campaign_notices_a_clip_that_outlives_a_stop(monkeypatch):
    sequence = Sequence(prepare(STARTS[-2]), 0)
    monkeypatch.setattr(MotionPlayer, "finish", lambda *_: None)
    sequence.rig.ask("estop")
    with pytest.raises(AssertionError, match="outlived a stop"):
        sequence.run(0.002)


def test_the_auditor_notices_a_gate_that_does_not_clip(monkeypatch):
    rig = Rig(Mannequin(), bundle_with(bias=10), HASTY).stand()
    monkeypatch.setattr(gate, "limit_target", lambda q_target, *_: q_target + 5)
    with pytest.raises(AssertionError, match="out of range"):
        rig.step()


def test_the_auditor_notices_a_target_that_outlives_a_latch(monkeypatch):
    rig = Rig(Mannequin(), limits=HASTY).stand()
    command = rig.wire[-1].command
    monkeypatch.setattr(Stopped, "step", lambda *_: command)
    assert rig.ask("estop").mode is Mode.STOPPED
    rig.auditor.latched = True
    with pytest.raises(AssertionError, match="followed a latch"):
        rig.run(0.01)
