import pytest

from go2_policy import Command
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import require_checked
from go2_policy.control.limits import load_limits
from go2_policy.resources import shipped
from go2_training.evaluate.check import check
from go2_training.evaluate.rollout import simulate
from go2_training.evaluate.trials import Trial

LIMITS = load_limits()
SHIPPED = sorted(file.parent.name for file in shipped("models").glob("*/policy.yaml"))
DEFAULT = [name for name in SHIPPED if name == "default"]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_policy_comes_checked(name):
    assert require_checked(Bundle.load(shipped("models", name)), LIMITS).verdict in ("pass", "warn")


@pytest.mark.parametrize("name", [name for name in SHIPPED if name != "tracker"])
def test_a_shipped_policy_walks_for_a_minute_with_20_ms_of_delay(name):
    trial = Trial(command=Command(vx=0.5), delay_ms=20)
    (run,) = simulate(Bundle.load(shipped("models", name)), [trial], LIMITS, Hardware(), 60.0)
    assert not run.stop
    assert run.velocity[:, 0].mean() == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("name", DEFAULT)
def test_the_default_policy_earns_its_verdict_and_odometry_follows_it(name):
    result = check(Bundle.load(shipped("models", name)), LIMITS, Hardware())
    assert result.verdict != "fail", result.reasons
    assert result.measures.odometry_rmse_m_s <= 0.08
    assert result.measures.odometry_drift <= 0.05


@pytest.mark.parametrize("name", DEFAULT)
def test_the_default_policy_fails_with_its_front_legs_swapped(name):
    bundle = Bundle.load(shipped("models", name))
    swapped = [{"FR": "FL", "FL": "FR"}.get(x[:2], x[:2]) + x[2:] for x in bundle.spec.joint_names]
    bundle.spec = bundle.spec.model_copy(update={"joint_names": tuple(swapped)})
    assert check(bundle, LIMITS, Hardware()).verdict == "fail"
