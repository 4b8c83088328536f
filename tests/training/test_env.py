"""The environment in real physics."""

import pytest
import torch

from go2_policy import Go2Error
from go2_policy.pipeline.terms import TERMS
from go2_policy.terrain.tiles import TILES
from go2_training.env.env import Go2Env
from go2_training.env.privileged import PRIVILEGED_TERMS
from go2_training.walk.guide import guide_action
from support.payload import ARM, assert_carries_the_arm
from support.training import PLAIN, commanded, idle, make_env, place

# Torque is 30 (target - q), as the PD law's is at rest.
SPRING_NET = {"dt": 0.005, "kp": 30, "kd": 0.8, "layers": [{"weight": [[-30, 0, 0, 0, 0, 0]], "bias": [0]}]}


def first_torques(changes, step_rad=0.0, steps=1):
    """On one joint that is held at its default angle, through every physics step."""
    env = make_env(PLAIN, changes, count=1)
    q, torques = env.state.robots.q, []
    for _ in range(steps):
        env.motors.command(q + step_rad)
        torques += [env.motors.torque(substep, q, 0 * q)[0, 0].item() for substep in range(4)]
    return torques


@pytest.mark.parametrize("motors", [{}, {"net": SPRING_NET}], ids=["pd", "actuator_net"])
def test_offset_and_strength_act_alike_on_both_torque_laws(motors):
    changes = {"motors": motors, "randomization": {"motor_offset_rad": 0.1, "motor_strength": 0.5}}
    assert first_torques(changes) == pytest.approx([1.5] * 4)


@pytest.mark.parametrize("delay_ms, late_steps", [(0, 0), (10, 2), (30, 6), (58, 12)])
def test_a_target_arrives_after_the_delay(delay_ms, late_steps):
    torques = first_torques({"randomization": {"delay_ms": delay_ms, "kp_factor": 2}}, 0.1, steps=4)
    assert torques == pytest.approx([0] * late_steps + [6] * (16 - late_steps))


def test_the_motor_saturates_on_its_curve_or_at_its_peak():
    assert first_torques({}, 5.0)[0] == pytest.approx(20.2)
    assert first_torques({"motors": {"curve": False}}, 5.0)[0] == pytest.approx(23.7)


def test_joint_friction_and_damping_oppose_motion():
    env = make_env(PLAIN, {"randomization": {"joint_friction_nm": 0.3, "joint_damping": 0.1, "kd_factor": 0}})
    env.motors.command(env.state.robots.q)
    assert env.motors.torque(0, env.state.robots.q, idle(env) + 2)[0, 0] == pytest.approx(-0.5)


def test_an_actuator_net_for_other_gains_or_another_rate_is_refused():
    with pytest.raises(Go2Error, match="holds kp 20"):
        make_env(PLAIN, {"motors": {"net": {**SPRING_NET, "kp": 20}}})
    with pytest.raises(Go2Error, match="cannot run on physics steps"):
        make_env({"motors": {"net": {**SPRING_NET, "dt": 0.002}}})


WALKING_TERMS = [name for name, term in TERMS.items() if set(term.needs) <= {*Go2Env.supplied, "height_scan"}]


def every_term():
    terms = [{"name": name, **({"points": 187} if name == "height_scan" else {})} for name in WALKING_TERMS]
    return {"policy": {"observation": {"terms": terms, "history": [0]}}}


@pytest.mark.parametrize("noisy", WALKING_TERMS)
def test_noise_lands_on_its_own_term_whichever_terms_are_observed(noisy):
    clean, env = (make_env(PLAIN, every_term(), {"noise": {noisy: level}}, count=32) for level in (0, 0.5))
    error = (env.observation.policy - clean.observation.policy).abs().amax(0)
    for slot, largest in zip(env.config.policy.slots(), error.tolist()):
        assert 0.3 < largest <= 0.5001 if slot.term == noisy else largest == 0


def test_every_privileged_term_maps_its_range_to_plus_and_minus_one():
    fixed = {
        "friction": 3,
        "ground_friction": 1,
        "restitution": 0.4,
        "payload_kg": 2,
        "com_offset_m": 0.04,
        "motor_strength": 0.8,
        "motor_offset_rad": 0.02,
        "kp_factor": 1.2,
        "kd_factor": 1.4,
        "delay_ms": 4,
        "gravity_m_s2": 1,
    }
    ranges = {name: [0, 4] for name in PRIVILEGED_TERMS}
    env = make_env(PLAIN, {"privileged": None}, {"privileged": ranges, "randomization": fixed}, count=1)
    values = env.step(idle(env)).observation.privileged[0]
    first = {term: value for (term, _), value in reversed(list(zip(env.privileged.slots, values.tolist())))}
    # Gravity is multiplied by its scale like the rest, not divided by it.
    expected = [0.5, -0.5, -0.8, 0, -0.98, -0.6, -0.99, -0.4, -0.3, 1, -0.5]
    assert [first[name] for name in list(PRIVILEGED_TERMS)[:11]] == pytest.approx(expected, abs=1e-6)
    assert first["body_height"] == first["height_scan"] == pytest.approx(-0.83, abs=0.005)


def test_tilted_gravity_pulls_the_robot_and_is_what_it_observes():
    gravity = {"gravity_m_s2": 1, "gravity_interval_s": 0.1, "gravity_share": 0.6}
    env = make_env(PLAIN, {"randomization": gravity, "episode": {"start_height_m": 3}}, count=1)
    env.step(idle(env))
    assert env.state.robots.lin_vel_world[0].tolist() == pytest.approx([0.02, 0.02, -0.1762], abs=1e-3)
    assert env.sensors.gravity[0].tolist() == pytest.approx([0.1121, 0.1121, -0.9874], abs=1e-3)
    for _ in range(3):
        env.step(idle(env))
    assert env.sensors.gravity[0].tolist() == pytest.approx([0, 0, -1], abs=1e-3)


def test_pushes_and_new_commands_come_at_their_intervals():
    settings = {"randomization": {"push_m_s": 2, "push_interval_s": 0.06}, "commands": {"interval_s": 0.08}}
    env, pushed, commanded = make_env(PLAIN, settings, {"episode": {"start_height_m": 3}}), [], []
    for step in range(1, 9):
        before = env.state
        env.step(idle(env))
        pushed += [step] * bool((env.state.lin_vel - before.lin_vel)[:, :2].abs().max() > 0.1)
        commanded += [step] * (not torch.equal(env.state.commands, before.commands))
    assert (pushed, commanded) == ([3, 6], [4, 8])


def test_feet_that_resist_twisting_slow_a_turn():
    def yaw_rate(torsion_m):
        env, rates = make_env(PLAIN, {"randomization": {"foot_torsion_m": torsion_m}}, count=1), []
        env.commands.values = commanded(env, yaw_rate=0.8)
        for _ in range(75):
            env.step(guide_action(env))
            rates.append(env.state.robots.gyro[0, 2])
        return torch.stack(rates[25:]).mean()

    assert 0 < yaw_rate(0.02) < yaw_rate(0) - 0.1


def test_pushes_grow_and_spare_the_robots_on_uneven_tiles():
    terrain = {"kind": "mesh", "levels": 1, "shares": {**dict.fromkeys(TILES, 0), "flat": 1, "rough": 1}}
    terrain.update(max_push_m_s=0.5, max_speed_m_s=0.2)
    env = make_env(
        PLAIN, {"terrain": terrain, "randomization": {"push_m_s": 3, "push_ramp_s": 0.06}}, count=40
    )
    flat, uneven = env.commands.values[:, :2].norm(dim=1).view(2, -1)
    assert flat.max() > 0.8 and 0.1 < uneven.max() <= 0.2
    for expected in (1, 2, 3, 3):
        env.step(idle(env))
        assert env._push_m_s()[[0, -1], 0].tolist() == pytest.approx([expected, 0.5])


def test_friction_is_redrawn_on_every_shape():
    env = make_env({"randomization": {"redraw_bodies": True, "ground_friction": 1.0}})
    before = env.randomization.values["friction"].clone()
    env.reset()
    friction = env.randomization.values["friction"]
    assert (friction != before).all()
    shapes = torch.tensor(env.backend.batch.expand("geom_friction")[:, :, 0]).float()
    assert shapes.shape[1] > 19 and torch.allclose(shapes, ((friction + 1) / 2).expand_as(shapes))


def test_known_dynamics_replace_their_ranges_and_leave_the_rest():
    dynamics = {"delay_ms": 35, "payload_kg": 6, "motor_strength": [1, 1, 0.5] * 4, "floor_friction": 0.5}
    values = make_env({"randomization": {"dynamics": dynamics}}, count=200).randomization.values
    spans = {name: [column[:, -1].min(), column[:, -1].max()] for name, column in values.items()}
    assert spans["delay_ms"] == pytest.approx([31.5, 38.5], abs=0.3)
    assert spans["payload_kg"] == pytest.approx([5.4, 6.6], abs=0.05)
    assert spans["motor_strength"] == pytest.approx([0.45, 0.55], abs=0.01)
    assert spans["friction"] == pytest.approx([0.45, 0.55], abs=0.01)
    assert spans["joint_damping"] == pytest.approx([0.02, 0.2], abs=0.01)


def test_friction_can_be_drawn_for_each_kind_of_joint_or_known_for_each_joint():
    kinds = {"hip": 0.1, "thigh": [0, 0.2], "calf": [0.3, 1.1]}
    changes = {"joint_friction_nm": kinds, "dynamics": {"joint_damping": [0.1] * 11 + [0.5]}, "spread": 0}
    values = make_env({"randomization": changes}, count=200).randomization.values
    low, high = values["joint_friction_nm"].aminmax(dim=0)
    assert low.tolist() == pytest.approx([0.1, 0, 0.3] * 4, abs=0.03)
    assert high.tolist() == pytest.approx([0.1, 0.2, 1.1] * 4, abs=0.03)
    assert values["joint_damping"][7].tolist() == pytest.approx([0.1] * 11 + [0.5])


def test_each_robot_can_be_given_its_own_dynamics_and_keeps_them():
    env = make_env(PLAIN, {"randomization": {"redraw_bodies": True, "kp_factor": 4, "kd_factor": 3}}, count=2)
    env.randomization.pin(payload_kg=torch.tensor([0.0, 5.0]), motor_strength=[1.0, 0.9])
    env.reset()
    for _ in range(60):
        env.step(idle(env))
    assert env.state.forces_n[:, :, 2].sum(1).diff().item() == pytest.approx(5 * 9.81, abs=3)
    assert env.randomization.values["motor_strength"][:, 7].tolist() == pytest.approx([1.0, 0.9])
    refused = {"payload": [0, 1], "friction": [1], "payload_kg": [0, 99], "delay_ms": [0, 150]}
    for name, values in refused.items():
        with pytest.raises(Go2Error, match=name):
            env.randomization.pin(**{name: values})


def test_staggered_robots_have_their_events_on_a_common_beat_even_after_a_fall():
    env, changed = make_env(PLAIN, {"commands": {"interval_s": 0.2}}, count=16), []
    env.reset(stagger=True)
    for step in range(1, 21):
        if step == 3:
            place(env, [0])
        before = env.commands.values
        env.step(idle(env))
        changed += [step] * (not torch.equal(env.commands.values, before))
    assert changed == [5, 10, 15, 20]


def test_the_trained_robot_carries_the_payloads_and_has_the_rotors_of_its_dynamics():
    dynamics = {**ARM.model_dump(), "rotor_inertia_kg_m2": [0.01, 0.02, 0.03] * 4}
    backend = make_env(PLAIN, {"randomization": {"dynamics": dynamics}}, count=1).backend
    assert_carries_the_arm(backend.model)
    assert backend.batch.expand("body_mass")[0] == pytest.approx(backend.model.body_mass)
    assert backend.model.joint("RL_calf_joint").armature == 0.03


def test_no_history_survives_a_reset():
    changes = PLAIN, {"episode": {"length_s": 0.1}, "randomization": {"delay_ms": 30}}
    env = make_env(*changes, preset="walk_these_ways", count=2)
    for _ in range(5):
        result = env.step(idle(env) + 1)
    assert result.truncated.all() and not result.terminated.any()
    assert result.final.policy[:, -6 * 70 : -70].view(2, 5, 70)[:, :, 2].lt(-0.9).all()
    assert not result.observation.policy[:, :-70].any()
    assert not result.observation.policy[:, -40:-4].any()  # Joint speeds and both past actions.
    assert torch.equal(env.motors.targets, env.state.robots.q.expand_as(env.motors.targets))


def test_a_robot_on_its_back_is_terminated_and_placing_it_leaves_the_others_alone():
    env, twin = make_env(PLAIN, {"episode": {"max_tilt_rad": 3.14, "min_height_m": 0}}), make_env(PLAIN)
    place(env, [2], position_m=[0, 0, 0.055], quat_wxyz=[0.01, 1, 0, 0])
    result = env.step(idle(env))
    assert result.terminated.tolist() == [False, False, True, False] and not result.truncated.any()
    assert torch.equal(result.observation.policy[:2], twin.step(idle(env)).observation.policy[:2])
    assert env.age.tolist() == [1, 1, 0, 1]


@pytest.mark.parametrize("cause", ["speed", "nan", "action"])
def test_a_diverged_robot_is_reset_and_counted_and_poisons_nothing(cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warning to a file.
    env, twin = make_env(PLAIN), make_env(PLAIN)
    action, broken = idle(env), env.backend.read().rows(torch.tensor([1]))
    if cause == "action":
        action[1, 3] = torch.nan
    else:
        broken.dq[:] = 1e12 if cause == "speed" else torch.nan
        env.backend.write(torch.tensor([1]), broken)
    result, sound = env.step(action), twin.step(idle(env))
    assert result.truncated.tolist() == [False, True, False, False] and not result.terminated.any()
    assert torch.equal(result.reward[[0, 2, 3]], sound.reward[[0, 2, 3]])
    after = env.step(idle(env))
    assert all(
        x.isfinite().all() for x in (*result.observation, *result.final, *after.observation, after.reward)
    )
    figures = env.statistics.take()
    assert figures["diverged"] == 1 and torch.tensor(list(figures.values())).isfinite().all()


def test_the_faithful_preset_has_the_papers_sizes_and_moves_hips_half_as_far():
    env = make_env(PLAIN, preset="walk_these_ways", count=1)
    assert [part.shape[1] for part in env.observation] == [2100, 2]
    env.step(idle(env) + 1)
    assert (env.motors.targets[0, 0] - env.pipeline.default_pose).tolist() == pytest.approx(
        [0.125, 0.25, 0.25] * 4
    )


def test_a_share_of_the_robots_has_point_feet():
    feet = {"foot_torsion_m": [0.01, 0.02], "foot_rolling_m": [0.005, 0.01], "point_feet_share": 0.3}
    values = make_env({"randomization": feet}, count=200).randomization.values
    points = values["foot_torsion_m"] == 0
    assert points.equal(values["foot_rolling_m"] == 0) and 40 < points.sum() < 80
