import numpy as np
import pytest

pytest.importorskip("mjbatch")

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_policy.control.options import Options
from go2_policy.recording.recorder import Recorder
from go2_policy.robot.dynamics import Dynamics
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from go2_sim_bridge.session import Session
from go2_tools.identify import excerpt, prediction
from go2_tools.identify.excitation import DURATION_S
from support.logs import HEADER, cells, hanging, plain_walk, simulate, walker, write_csv
from support.rig import HASTY, standing_bundle

TOLERANCES = {
    "delay_ms": 2,
    "joint_friction_nm": 0.08,
    "joint_damping": 0.05,
    "payload_kg": 0.5,
    "motor_strength": 0.05,
    "rotor_inertia_kg_m2": 0.002,
    "com_offset_m": 0.01,
}


def assert_found(report, truth):
    written = Dynamics.read(report["dynamics"])
    for name, value in truth.items():
        assert abs(np.subtract(report[name], value)).max() <= TOLERANCES[name], report
        np.testing.assert_array_equal(getattr(written, name), report[name])


@pytest.mark.parametrize(
    "delay_ms, friction, damping, payload_kg, others",
    [
        (0, 0.05, 0.4, 0, {"motor_strength": [1] * 7 + [0.75] + [1] * 4}),
        (20, 0.8, 0.05, 4, {"com_offset_m": [0.02, -0.015, 0]}),
        pytest.param(35, 0.45, 0.2, 6, {"motor_strength": [1, 1, 0.7] * 4}, marks=pytest.mark.slow),
    ],
)
def test_a_fit_finds_the_dynamics_of_the_robot_that_walked(
    fit, tmp_path, delay_ms, friction, damping, payload_kg, others
):
    truth = dict(zip(TOLERANCES, (delay_ms, friction, damping, payload_kg)), **others)
    report = fit(
        write_csv(tmp_path / "log.csv", simulate(walker(kp=80, lift_rad=0.5, sway_rad=0.08), 7, **truth)),
        "--no-net",
    )
    assert_found(report, truth)
    assert report["swing_rmse_rad_s"]["fitted"] < 0.5 * report["swing_rmse_rad_s"]["nominal"]
    assert report["floor_friction"] is None and "floor_friction" in report["undetermined"]


def test_a_walk_at_50_hz_gives_the_joints_and_the_payload_but_no_delay_or_net(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(prediction, "_STARTS", 30)
    truth = {"joint_friction_nm": 0.3, "rotor_inertia_kg_m2": [0.01, 0.01, 0.02] * 4, "payload_kg": 2}
    report = fit(write_csv(tmp_path / "log.csv", plain_walk()[::10]))
    assert_found(report, {"joint_friction_nm": 0.3, "payload_kg": 2})
    for name, value in truth.items():
        assert abs(np.subtract(report[name], value)).max() < 2 * report["standard_errors"][name], report
    assert Dynamics.read(report["dynamics"]).delay_ms is None and report["actuator_net"] is None
    assert "every 5 ms" in report["undetermined"]["delay_ms"]


@pytest.mark.slow
def test_the_excitation_routine_runs_under_the_safety_layer_on_the_spot_and_determines_all(fit, tmp_path):
    truth = {"delay_ms": 12, "joint_friction_nm": 0.5, "joint_damping": 0.2, "payload_kg": 4}
    assert main(["excite", "--out", str(tmp_path / "excite")]) == 0
    robot = SimulatedRobot(Scenario(start="standing", released=True), Dynamics(**truth))
    session = Session(robot, Bundle.load(tmp_path / "excite"), HASTY, Options(on_robot=False, autostart=True))
    with Recorder(session.runner.core, tmp_path / "log.mcap"):
        while session.elapsed_s < DURATION_S and robot.time_s < DURATION_S + 5:
            session.advance(0.1)
            assert robot.body.quat_wxyz[1:3] @ robot.body.quat_wxyz[1:3] < np.sin(0.25 / 2) ** 2
    outcome = session.report()
    assert outcome["mode"] == "walking" and outcome["distance_m"] < 0.15
    assert_found(fit(tmp_path / "log.mcap", "--no-net"), truth)


def test_with_every_foot_down_the_fit_says_what_it_cannot_determine(fit, tmp_path):
    shuffling = simulate(walker(lift_rad=0.0, stride_rad=0.12), 5, delay_ms=10)
    report = fit(write_csv(tmp_path / "log.csv", shuffling), "--no-net")
    assert Dynamics.read(report["dynamics"]) == Dynamics(delay_ms=10)
    assert "no leg swings" in report["undetermined"]["joint_friction_nm"]
    assert report["payload_kg"] is None and "weak motors" in report["undetermined"]["payload_kg"]


@pytest.mark.slow
def test_a_spreadsheets_csv_gives_the_same_fit(fit, tmp_path):
    rows = "\r\n\r\n".join(";".join(row[::-1]) for row in cells(plain_walk()))
    (tmp_path / "saved.csv").write_text("My walk\r\n" + rows.upper().replace(".", ","))
    clean = fit(write_csv(tmp_path / "clean.csv", plain_walk()), "--no-net")
    assert fit(tmp_path / "saved.csv", "--no-net") == clean


def test_a_gap_or_nan_is_named_and_neither_they_nor_jitter_and_lost_states_move_the_fit(fit, tmp_path):
    table = np.delete(plain_walk(), slice(1101, 1300), 0)
    assert "a gap of 0.400 s after 2.200 s" in fit(write_csv(tmp_path / "gap.csv", table), status=2)
    table[500, HEADER.index("FL_calf_tau_est")] = np.nan
    path = write_csv(tmp_path / "nan.csv", table)
    assert "FL_calf_tau_est is NaN or empty at 1.000 s" in fit(path, status=2)
    rng = np.random.default_rng(0)
    table = table[(rng.random(len(table)) > 0.01) | np.isnan(table).any(1)]
    table[:, 0] += 1.7e9 + rng.uniform(-2e-4, 2e-4, len(table))
    report = fit(write_csv(tmp_path / "jittered.csv", table), "--skip-bad", "--no-net", status=1)
    assert len(report["warnings"]) == 2
    assert_found(report, {"delay_ms": 8, "payload_kg": 2, "joint_friction_nm": 0.3})


def test_a_log_with_no_movement_or_too_slow_a_rate_is_refused(fit, tmp_path):
    still = simulate(standing_bundle(), 3)[1000:]
    assert "no movement" in fit(write_csv(tmp_path / "still.csv", still), status=2)
    assert "every 40 ms" in fit(write_csv(tmp_path / "slow.csv", hanging(6, 10)[::20]), status=2)
    assert not (tmp_path / "fit").exists()


def test_of_a_long_log_only_the_liveliest_part_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(excerpt, "KEPT_BLOCKS", 2)
    table = plain_walk().copy()
    table[1000:2000, HEADER.index("FR_hip_dq") : HEADER.index("FR_hip_tau_est")] = 0
    kept = excerpt.read_excerpt(write_csv(tmp_path / "log.csv", table))
    assert len(kept.samples) == 2000 and set(kept.samples.time_s // 2) == {0, 2} and set(kept.run) == {0, 1}


def test_a_fit_does_not_replace_a_file_written_by_hand(fit, tmp_path):
    (tmp_path / "fit").mkdir()
    (tmp_path / "fit" / "dynamics.yaml").write_text("delay_ms: 5\n")
    assert "not written by `go2 fit`" in fit(tmp_path / "any.csv", status=2)


def test_a_second_fit_replaces_no_earlier_one_unasked_and_no_edit_at_all(fit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = write_csv(tmp_path / "walk.csv", simulate(walker(lift_rad=0.0, stride_rad=0.12), 5, delay_ms=10))
    assert [main(["fit", str(log), "--no-net"]) for _ in range(2)] == [0, 0]
    assert sorted(path.name for path in (tmp_path / "runs").iterdir()) == ["fit-walk", "fit-walk-2"]
    assert fit(log, "--no-net") == fit(log, "--no-net")
    with open(tmp_path / "fit" / "dynamics.yaml", "a") as file:
        file.write("floor_friction: 0.6\n")
    assert "was edited" in fit(log, status=2)


HANGING = {
    "joint_friction_nm": [0.15, 0.2, 0.8] * 4,
    "joint_damping": 0.08,
    "rotor_inertia_kg_m2": [0.01, 0.01, 0.03] * 4,
    "motor_strength": 1,
}


def test_rubbing_knees_are_not_called_weak_in_a_chirp_to_10_hz_with_a_pause(fit, tmp_path):
    report = fit(write_csv(tmp_path / "log.csv", np.delete(hanging(6, 10), slice(900, 935), 0)), "--no-net")
    assert_found(report, {"delay_ms": 4, **HANGING})


def test_the_errors_cover_the_truth_for_a_robot_with_effects_that_the_fit_has_no_model_of(fit, tmp_path):
    flaws = {"calf_mass": 1.05, "speed_filter_ms": 2, "torque_lag_ms": 2, "stiction": 0.4, "cogging_nm": 0.1}
    report = fit(write_csv(tmp_path / "log.csv", hanging(8, **flaws)), "--no-net")
    for name, truth in HANGING.items():
        assert abs(np.subtract(report[name], truth)).max() < 3 * report["standard_errors"][name], report


def test_what_the_model_does_not_explain_is_left_out(fit, tmp_path):
    report = fit(write_csv(tmp_path / "log.csv", hanging(6, cogging_nm=3)), "--no-net")
    assert Dynamics.read(report["dynamics"]) == Dynamics(delay_ms=4)
    assert "unexplained" in report["undetermined"]["motor_strength"]


@pytest.mark.parametrize("suffix", [".PT", pytest.param(".csv", marks=pytest.mark.slow)])
def test_angles_and_targets_alone_give_friction_and_say_what_they_cannot(fit, tmp_path, suffix):
    table, log = hanging(8)[::2], tmp_path / f"log{suffix}"
    columns = [i for i, name in enumerate(HEADER) if name == "time" or name.endswith(("_q", "_q_des"))]
    if suffix == ".csv":
        header = ",".join(HEADER[i] for i in columns)
        np.savetxt(log, table[:, columns], "%.5f", ",", header=header, comments="")
    else:
        torch, by_kind = pytest.importorskip("torch"), np.array([3, 0, 9, 6, 4, 1, 10, 7, 5, 2, 11, 8])
        parts = {"time": 0, "dof_pos": by_kind + columns[1], "des_dof_pos": by_kind + columns[13]}
        torch.save({name: torch.tensor(table[:, at]) for name, at in parts.items()}, log)
    assert "--kp" in fit(log, status=2)
    report = fit(log, "--kp=20", "--kd=1")
    assert_found(report, {"joint_friction_nm": HANGING["joint_friction_nm"]})
    assert "no torques" in report["undetermined"]["motor_strength"] and report["actuator_net"] is None
    assert report["swing_rmse_rad"]["fitted"] < 0.5 * report["swing_rmse_rad"]["nominal"]


def test_rows_that_begin_with_a_spreadsheets_error_are_counted(tmp_path):
    rows = cells(plain_walk())
    rows[100][0] = rows[200][0] = "#N/A"
    (tmp_path / "log.csv").write_text("\n".join([*map(",".join, rows), "# a remark\n"]))
    kept = excerpt.read_excerpt(tmp_path / "log.csv")
    assert kept.damaged and kept.warnings == ["2 rows that begin with # were skipped, from line 101"]
