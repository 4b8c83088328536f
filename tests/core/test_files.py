import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from go2_policy import Go2Error
from go2_policy.files import parse_yaml
from go2_policy.robot.dynamics import Dynamics

CLEAN = "delay_ms: 10\njoint_damping: 0.001\nmotor_strength: [0.9]\n"
LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("10", "'010'").replace(": ", ":\t").encode(),
        CLEAN.replace("0.001", "1e-3").replace("[0.9]", "0.9").replace("10", "'10'").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, saved):
    (tmp_path / "a.yaml").write_bytes(saved)
    expected = Dynamics(delay_ms=10, joint_damping=0.001, motor_strength=(0.9,) * 12)
    assert Dynamics.read(tmp_path / "a.yaml") == expected


@pytest.mark.parametrize(
    "text, cause",
    [
        ("delay_ms: 1\ndelay_ms: 2", "line 2.*given twice"),
        ("delay: 1", "did you mean 'delay_ms'"),
        ("delay_ms: 0,5", "delay_ms.*'0,5'"),
        ("a: &a {b: 1}\nc: {<<: *a, d: [b, b], e: d,\n  d: 2}", "line 3.*'d' is given twice"),
        *((f"\ndelay_ms: {x}", f"line 2.*write {x} as a number") for x in ("010", "-0_70", "1:30", "0:1.5")),
        ("- 1", "found a list"),
        ("a: " + "[" * 100_000, "nest"),
        (LAUGHS, "more than 200000 values"),
        ("a: &a [*a]", "more than 200000 values"),
        ("#" * 2_000_000, "larger than the limit"),
        ("a: !!python/name:os.getcwd", "not valid YAML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_gets_its_cause_named(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(Go2Error, match=cause):
        Dynamics.read(tmp_path / "a.yaml")


def test_what_only_looks_like_another_base_is_read():
    assert parse_yaml("[0, 007, 0.10, 010.5, 0:30, '1:30', 09]", "") == [
        0,
        7,
        0.1,
        10.5,
        "0:30",
        "1:30",
        "09",
    ]


@given(
    st.lists(st.sampled_from([*"[]{}:,-?&*!|>'\" \n\t\0é", "delay_ms", "1", "2026-13-01", "!!int", "!!bool"]))
)
def test_any_text_gives_a_value_or_a_one_line_error(pieces):
    with contextlib.suppress(Go2Error):
        assert isinstance(Dynamics.parse(parse_yaml("".join(pieces), "text"), "text"), Dynamics)
