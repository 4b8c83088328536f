import pytest

from go2_policy import Command
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import require_checked, stored_verdicts
from go2_policy.control.limits import load_limits
from go2_policy.resources import shipped
from go2_tools.evaluate import diagnosis
from go2_tools.evaluate.check import check
from go2_tools.evaluate.rollout import simulate_together
from go2_tools.evaluate.trials import Trial, plan
from support.bundles import misdescribed
from support.trials import thinned

LIMITS = load_limits()
SHIPPED = sorted(file.parent.name for file in shipped("models").glob("*/policy.yaml"))
SHIPPED.remove("get_up")  # It has a check of its own kind, in test_get_up.py.


def _claims():
    """Each must have a verdict from MuJoCo, and may have others."""
    for name in SHIPPED:
        # The others are walked by the tests of the lidar, of clips, of latent tasks and of strides.
        yield pytest.param(name, "mujoco", marks=[pytest.mark.slow] * (name != "default"))
        for verdict in stored_verdicts(Bundle.load(shipped("models", name))):
            if verdict.engine != "mujoco":
                yield pytest.param(name, verdict.engine, marks=pytest.mark.slow)


@pytest.mark.parametrize("name", SHIPPED)
def test_the_robot_admits_each_shipped_policy(name):
    bundle = Bundle.load(shipped("models", name))
    assert require_checked(bundle, LIMITS.for_bundle(bundle.spec))


@pytest.mark.parametrize(("name", "engine"), list(_claims()))
def test_a_shipped_policy_earns_its_stored_verdict_again_and_odometry_follows_it(name, engine):
    bundle = Bundle.load(shipped("models", name))
    limits = LIMITS.for_bundle(bundle.spec)
    result = check(bundle, limits, Hardware(), only_judged=True, engine=engine)
    assert require_checked(bundle, limits)
    assert [x.verdict for x in stored_verdicts(bundle) if x.engine == engine] == [result.verdict], (
        result.reasons
    )
    if name != "tracker":
        assert result.measures.odometry_rmse_m_s <= 0.08 and result.measures.odometry_drift <= 0.05


@pytest.mark.slow
def test_each_shipped_policy_walks_for_a_minute_with_20_ms_of_delay():
    names, trial = (
        [name for name in SHIPPED if name != "tracker"],
        Trial(command=Command(vx=0.5), delay_ms=20),
    )
    jobs = [(Bundle.load(shipped("models", name)), [trial]) for name in names]
    for name, (run,) in zip(names, simulate_together(jobs, LIMITS, Hardware(), 60.0)):
        assert not run.stop and run.velocity[:, 0].mean() == pytest.approx(0.5, abs=0.15), name


@pytest.fixture
def tracking_only(monkeypatch):
    for module in ("check", "diagnosis"):
        monkeypatch.setattr(f"go2_tools.evaluate.{module}.plan", thinned(plan, whole=["track"]))


@pytest.mark.parametrize("short", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_swapped_legs_fail_and_the_diagnosis_names_the_right_order(short, monkeypatch, request):
    if short:
        request.getfixturevalue("tracking_only")
        monkeypatch.setattr(diagnosis, "_FINALISTS", 1)  # Each costs a whole check.
    sound = Bundle.load("default")
    names = sound.spec.joint_names
    spoiled = misdescribed(
        sound, joint_names=[{"FR": "FL", "FL": "FR"}.get(x[:2], x[:2]) + x[2:] for x in names]
    )
    result = check(spoiled, LIMITS, Hardware(), only_judged=True)
    found = diagnosis.diagnose(spoiled, LIMITS, Hardware(), result.runs)
    assert (result.verdict, found.mistake) == ("fail", "joint order")
    assert tuple(found.changes["joint_names"]) == names


def test_a_policy_that_ignores_a_command_which_it_claims_fails(tracking_only):
    sound = Bundle.load("default")
    (term,) = (term for term in sound.spec.observation.terms if term.name == "commands")
    deaf = misdescribed(sound, terms={"commands": {"scale": [*term.scale[:2], 1e-6, *term.scale[3:]]}})
    result = check(deaf, LIMITS, Hardware(), only_judged=True)
    assert result.verdict == "fail" and any("ignores the command to turn" in x for x in result.reasons)
