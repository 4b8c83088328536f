import pytest

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import load_limits
from go2_tools.evaluate.check import check
from go2_tools.evaluate.diagnosis import diagnose, with_spec
from go2_tools.evaluate.mistakes import candidates
from support.bundles import misdescribed

LIMITS = load_limits()


@pytest.mark.slow
def test_a_reversed_history_is_named_though_the_policy_has_another_fault(monkeypatch):
    sound = Bundle.load("default")
    observation = sound.spec.observation
    (term,) = (term for term in observation.terms if term.name == "commands")
    deaf = misdescribed(sound, terms={"commands": {"scale": [term.scale[0], 1e-6, *term.scale[2:]]}})
    tried = "history order", "action delay"
    monkeypatch.setattr(
        "go2_tools.evaluate.diagnosis.candidates",
        lambda x: [y for y in candidates(x) if y[0].mistake in tried][::3],
    )
    spoiled = with_spec(deaf, next(spec for fix, spec in candidates(deaf) if fix.mistake == tried[0]))
    found = diagnose(spoiled, LIMITS, Hardware(), check(spoiled, LIMITS, Hardware(), only_judged=True).runs)
    assert found.mistake == "history order" and "ignores the command to step" in found.message
    assert tuple(found.changes["observation"]["history"]) == observation.history
