import contextlib
import threading
import warnings

import numpy as np
import pytest

pytest.importorskip("mjbatch")
pytest.importorskip("torch")

import torch

from go2_policy.cli.main import main
from go2_policy.control.options import Options
from go2_policy.pipeline.actuator_net import ActuatorNet, ActuatorNetSpec
from go2_policy.safety.guard import Guard
from go2_policy.supervision.supervisor import Supervisor
from go2_sim_bridge.robot import SimulatedRobot
from go2_tools.identify.actuator import fit_net
from go2_tools.identify.excerpt import read_excerpt
from go2_tools.identify.timing import fit_timing
from support.logs import HEADER, plain_walk, simulate, walker, write_csv
from support.rig import HASTY
from support.training import idle, make_env

TORQUES = slice(HEADER.index("FR_hip_tau_est"), HEADER.index("FR_hip_q_des"))


def net_for(path, table):
    excerpt = read_excerpt(write_csv(path, table))
    return fit_net(excerpt, fit_timing(excerpt), 0.02, "fitted to simulated data")


@pytest.fixture(scope="module")
def net_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("net")
    assert main(["fit", str(write_csv(folder / "log.csv", plain_walk())), "--out", str(folder)]) == 0
    return folder / "actuator_net.yaml"


def test_a_net_keeps_its_step_and_gains_and_has_learned_the_motors_law(net_file):
    spec = ActuatorNetSpec.read(net_file)
    assert (spec.dt, spec.kp, spec.kd) == (0.02, 50, 1.2)
    net, zero = ActuatorNet(spec, np.zeros((1, 12))), np.zeros((1, 12))
    targets = np.linspace(-0.15, 0.15, 12)[None]
    torque = [net.torque(targets, zero, zero) for _ in range(3)][-1]
    np.testing.assert_allclose(torque, 50 * targets, atol=0.4)


def test_on_a_motor_that_is_not_plain_pd_the_net_is_closer_on_held_out_time(tmp_path):
    table = plain_walk().copy()
    table[:, TORQUES] = 6 * np.tanh(table[:, TORQUES] / 6)
    found = net_for(tmp_path / "log.csv", table)
    assert found.net_nm < 0.5 * found.pd_nm


def test_the_net_never_sees_the_stretches_that_it_is_judged_on(tmp_path):
    table = plain_walk().copy()
    table[650:870, TORQUES] += 2.0  # Within the third tenth.
    table[2130:2350, TORQUES] += 2.0  # The eighth.
    assert net_for(tmp_path / "log.csv", table).net_nm > 1.6


def test_the_one_file_drives_the_trainers_motors_and_the_bridges(net_file):
    spec = ActuatorNetSpec.read(net_file)
    poses = []
    for motors in ({}, {"net": spec.model_dump(mode="json")}):
        env = make_env({"motors": motors, "policy": {"kp": 50, "kd": 1.2}}, count=1)
        for _ in range(25):
            env.step(idle(env))
        poses.append(env.backend.read().q)
    assert 0 < abs(poses[0] - poses[1]).max() < 0.02
    angles = slice(HEADER.index("FR_hip_q"), HEADER.index("FR_hip_dq"))
    plain, learned = (simulate(walker(), 1, net)[:, angles] for net in (None, spec))
    assert 0 < np.sqrt(np.mean((plain - learned) ** 2)) < 0.02


def test_the_robot_stands_and_walks_in_actuator_net_mode_over_dds(net_file):
    pytest.importorskip("cyclonedds")
    from go2_policy.link.dds import DdsLink
    from go2_sim_bridge.dds.bridge import Bridge
    from support.dds import eventually, private_domain, running

    options = Options(on_robot=False, autostart=True, torque_mode="actuator_net", torque_net=net_file)
    with contextlib.ExitStack() as stack:
        domain = stack.enter_context(private_domain())
        bridge = stack.enter_context(running(Bridge(SimulatedRobot(), domain=domain, lockstep=True)))
        done = threading.Event()

        def guard_loop():
            with contextlib.closing(DdsLink("lo", domain, lockstep=True)) as own:
                guard = Guard(own, HASTY)
                while not done.is_set():
                    own.wait(0.01)
                    guard.tick()

        thread = threading.Thread(target=guard_loop)
        thread.start()
        stack.callback(thread.join)
        stack.callback(done.set)
        link = stack.enter_context(contextlib.closing(DdsLink("lo", domain, lockstep=True)))
        core = Supervisor(link, walker(), HASTY, options)
        commands = core.events.tap(10**5, ["command"])

        def tick():
            before_s = core.now_s
            link.wait(0.01)
            core.tick()
            assert core.machine.mode != "stopped", core.machine.reason
            return core.now_s > before_s

        def run(reached):
            while not reached():
                eventually(tick)
                assert core.now_s < 15

        run(lambda: core.machine.mode == "walking")
        start = bridge.truth
        run(lambda: core.now_s > start.time_s + 2)
        end, last = bridge.truth, commands.drain()[-1].data
    assert min(start.position_m[2], end.position_m[2]) > 0.25
    assert np.linalg.norm((end.position_m - start.position_m)[:2]) > 0.3
    assert not last.kp.any() and last.tau.any()


def save_script(path, activation):
    torch.manual_seed(0)
    linear = torch.nn.Linear
    net = torch.nn.Sequential(linear(6, 32), activation(), linear(32, 32), activation(), linear(32, 1))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.jit.script(net).save(str(path))
    return net


def test_a_walk_these_ways_net_imports_and_gives_the_same_torques(tmp_path):
    original = save_script(tmp_path / "unitree_go1.pt", torch.nn.Softsign)
    assert main(["import", str(tmp_path / "unitree_go1.pt"), "--out", str(tmp_path)]) == 0
    net = ActuatorNet(ActuatorNetSpec.read(tmp_path / "actuator_net.yaml"), np.zeros((1, 12)))
    for q, dq in ((0.3, 4.0), (0.2, 5.0), (0.1, 6.0)):
        torque = net.torque(0.5, np.full((1, 12), q), np.full((1, 12), dq))
    assert torque == pytest.approx(original(torch.tensor([-0.4, -0.3, -0.2, 6, 5, 4])).item(), abs=1e-5)


def test_a_net_of_another_shape_is_refused(tmp_path, capsys):
    save_script(tmp_path / "other.PT", torch.nn.ReLU)
    command = ["import", str(tmp_path / "other.PT"), "--out", str(tmp_path)]
    assert main(command) == 2 and "which dt, kp, kd" in capsys.readouterr().err
    (tmp_path / "said.yaml").write_text("{dt: 0.02, kp: 20, kd: 0.5}")
    assert main([*command, "--description", str(tmp_path / "said.yaml")]) == 2
    assert "softsign" in capsys.readouterr().err
