import shutil

import pytest

from go2_policy import Go2Error
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.verdict import require_checked, store_verdict
from go2_policy.control.limits import load_limits
from support.bundles import make_bundle

LIMITS = load_limits()


@pytest.fixture
def checked(tmp_path):
    folder = make_bundle(tmp_path / "bundle one")
    store_verdict(Bundle.load(folder), LIMITS, "warn", ["it drifts"])
    return folder


def test_a_verdict_survives_copying_comments_and_line_endings(checked, tmp_path):
    copy = shutil.copytree(checked, tmp_path / "elsewhere")
    for file in copy.glob("*.yaml"):
        file.write_bytes(b"# Mine.\r\n" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert require_checked(Bundle.load(copy), LIMITS).reasons == ("it drifts",)


@pytest.mark.parametrize(
    "change", [{"gain": 0.01}, {"kp": 31}, {"commands": {"ranges": {"vx": [-3, 3]}}}], ids=str
)
def test_a_changed_bundle_is_unchecked_again(checked, change):
    with pytest.raises(Go2Error, match=r"changed since it was checked: run `go2 check '.*bundle one'`"):
        require_checked(Bundle.load(make_bundle(checked, **change)), LIMITS)


def test_other_limits_a_failure_damage_and_no_verdict_are_each_refused(checked):
    bundle = Bundle.load(checked)
    with pytest.raises(Go2Error, match="other safety limits"):
        require_checked(bundle, LIMITS.model_copy(update={"tilt_rad": 0.5}))
    store_verdict(bundle, LIMITS, "fail", ["it falls"])
    with pytest.raises(Go2Error, match=r"failed.*it falls"):
        require_checked(bundle, LIMITS)
    (checked / "verdict.yaml").write_text("verdict: pass")
    with pytest.raises(Go2Error, match="unreadable"):
        require_checked(bundle, LIMITS)
    (checked / "verdict.yaml").unlink()
    with pytest.raises(Go2Error, match="is unchecked"):
        require_checked(bundle, LIMITS)
