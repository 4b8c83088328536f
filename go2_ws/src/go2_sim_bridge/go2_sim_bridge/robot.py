"""A whole simulated Go2, with no transport: payloads and calls go in, payloads come out."""

from __future__ import annotations

import math
from typing import Any, Sequence

import numpy as np

from go2_policy.bundle.hardware import Hardware
from go2_policy.link.base import Reply
from go2_policy.link.services import SIMULATED_SOURCES
from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.robot import joints
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.state import MotorCommand
from go2_policy.terrain.scenes import is_mjcf
from go2_policy.wire.codec import decode_command, encode_command
from go2_policy.wire.remote import Remote
from go2_sim_bridge.conditions import Conditions
from go2_sim_bridge.faults.clouds import payloads
from go2_sim_bridge.faults.kinds import Fault, LastingFault, parse_fault
from go2_sim_bridge.faults.network import Pipe
from go2_sim_bridge.faults.schedule import Schedule
from go2_sim_bridge.firmware.built_in import DAMPING, Firmware
from go2_sim_bridge.firmware.sensors import Sensors
from go2_sim_bridge.firmware.services import MODES, Services
from go2_sim_bridge.link import SimLink, Traffic
from go2_sim_bridge.physics.body import STEP_S, Body, Truth
from go2_sim_bridge.physics.lidar import Lidar
from go2_sim_bridge.physics.motors import Motors
from go2_sim_bridge.physics.range_sensors import RangeSensor
from go2_sim_bridge.physics.scenes import build_model
from go2_sim_bridge.physics.sources import read_source
from go2_sim_bridge.physics.world import World
from go2_sim_bridge.scenario import Scenario

_LIMP = MotorCommand.damping(0.0)
_RIVAL = MotorCommand.position(joints.LYING_POSE_RAD, 20.0, 1.0)
_BOOT_TICK_MS = 60_000  # A robot has been on for a while before anybody connects.
_REBOOT_TICK_MS = 20_000  # Of its first state.
_SETTLING_STEPS = 250
_HEALTH_EVERY, _LIDAR_EVERY = 5, 2
# In real robots' logs a knee, with its further reduction, has more friction and inertia than is published.
# The hanging Go2 of iit-DLSLab/sim2real-robot-identification shows such friction too.
_REAL_JOINTS = {"joint_friction_nm": (0.2, 0.2, 0.6) * 4, "rotor_inertia_kg_m2": (0.01, 0.01, 0.02) * 4}


class SimulatedRobot:
    """Time passes only in `step`. One thread drives it; any thread may `inject`, or set `remote`.

    Attributes:
        remote: What the operator's hands are doing, or None with the remote switched off.
        motor_command: What the motors are acting on.
        lidar_heard: Whether anybody reads the clouds. Rays are cast only then.
    """

    def __init__(
        self,
        scenario: Scenario | None = None,
        dynamics: Dynamics | None = None,
        actuator_net: ActuatorNetSpec | None = None,
        body: Body | None = None,
    ) -> None:
        self.scenario = scenario = scenario or Scenario()
        dynamics = dynamics or Dynamics()
        rng = self._rng = np.random.default_rng(scenario.seed)
        self._first_pose = pose = (
            joints.STAND_POSE_RAD if scenario.start == "standing" else joints.LYING_POSE_RAD
        )
        self.body = body or _bodies(scenario, dynamics, 1)[0]
        self._start_m = self.body.position_m.copy()
        self.motors = Motors(dynamics.motor_strength, actuator_net, scenario.battery_percent)
        self.sensors = Sensors(rng, scenario.sensor_noise)
        noise, self.lidar_heard = (scenario.seed, scenario.sensor_noise), False
        self._lidar = Lidar(scenario.lidar, *noise) if scenario.lidar else None
        self.range_sensors = [RangeSensor(settings, *noise) for settings in scenario.range_sensors]
        self.firmware = Firmware(self.body, "" if scenario.released else MODES[scenario.firmware][0], pose)
        self.services = Services(self.firmware, scenario.firmware)
        self.schedule = Schedule(scenario.events)
        self.remote = Remote() if scenario.remote else None
        self.motor_command = _LIMP
        self.steps, self.tick_ms = 0, _BOOT_TICK_MS
        self._states, self._commands = Pipe(rng), Pipe(rng, (dynamics.delay_ms or 0.0) / 1000)
        self._commanded_at_s = math.inf
        self._was_released = scenario.released
        self._links: list[SimLink] = []
        if body is None:  # Robots that share a world must settle together.
            _settle([self])

    @property
    def time_s(self) -> float:
        return self.steps * STEP_S

    def truth(self) -> Truth:
        return self.body.truth(self.time_s)

    def connect(self) -> SimLink:
        return SimLink(self, self._links)

    def inject(self, fault: Fault | dict[str, Any]) -> None:
        self.schedule.add(parse_fault(fault))

    def hold(self, fault: LastingFault) -> None:
        self.schedule.hold(fault, self.time_s)

    def clear(self, only: str | None) -> None:
        self.schedule.clear(only)

    def set_upright(self) -> None:
        """Lay the robot on its belly where it started, as a person would."""
        self.body.position_m[:] = self._start_m
        self.body.place(joints.LYING_POSE_RAD)

    def reboot(self, off_s: float, late_s: float) -> None:
        self.firmware.reboot(MODES[self.scenario.firmware][0], off_s, late_s)

    def receive(self, payload: bytes) -> None:
        """Take in an `rt/lowcmd` payload from the network."""
        self._commands.put(payload, self.time_s, self.schedule.conditions.commands)

    def call(self, service: str, api_id: int, parameter: str = "{}") -> Reply | None:
        """Answer a remote call, unless nobody would."""
        self._strike()
        if service == SIMULATED_SOURCES:
            return read_source(self.body, parameter)
        silent = self.schedule.conditions.services_silent
        return None if silent else self.services.call(service, api_id, parameter)

    def live_remote(self) -> Remote | None:
        """The remote as the robot hears it."""
        faults = self.schedule.conditions
        return None if faults.remote_lost else faults.remote or self.remote

    def step(self) -> Traffic:
        """Advance by `STEP_S`."""
        return step_together([self])[0]

    def _drive(self, command: MotorCommand, faults: Conditions) -> None:
        self.body.torque_nm[:] = self.motors.torque(command, self.body.q, self.body.dq, faults)

    def _before_physics(self) -> list[MotorCommand]:
        """Set the torques. Gives what the robot itself wrote to `rt/lowcmd`."""
        self._strike()
        faults = self.schedule.conditions
        own = [self.firmware.step(self.live_remote()), _RIVAL if faults.second_writer else None]
        written = [command for command in own if command]
        self._obey(written)
        self._drive(self.motor_command, faults)
        return written

    def _after_physics(self, written: list[MotorCommand]) -> Traffic:
        faults, body = self.schedule.conditions, self.body
        self.steps, self.tick_ms = self.steps + 1, (self.tick_ms + round(STEP_S * 1000)) % 2**32
        if self.steps % _HEALTH_EVERY == 0:
            self.motors.wear(body.dq, _HEALTH_EVERY * STEP_S)
        if not faults.sensors_frozen:
            self._sense(faults, changed=faults is not self._sensed_under)
        if self.firmware.powered:
            self._states.put(self.sensors.payload(self.tick_ms, faults), self.time_s, faults.states)
        else:
            self.tick_ms = _REBOOT_TICK_MS
        commands = [encode_command(command) for command in written]
        clouds = self._clouds(self._lidar, faults) if self._lidar and self.lidar_heard else []
        others = [
            (sensor, payload) for sensor in self.range_sensors for payload in self._clouds(sensor, faults)
        ]
        traffic = Traffic(self._states.arrived(self.time_s), commands, clouds, others)
        for link in self._links:
            link.deliver(traffic)
        return traffic

    def _clouds(self, sensor: Lidar | RangeSensor, faults: Conditions) -> list[bytes]:
        if not self.firmware.powered or self.steps % _LIDAR_EVERY:
            return []
        body = self.body
        return payloads(sensor.scan(body.model, body.data, body.trunk.id, self.time_s), faults.clouds)

    def _strike(self) -> None:
        for fault in self.schedule.due(self.time_s):
            fault.strike(self)

    def _obey(self, own: list[MotorCommand]) -> None:
        """Choose `motor_command`: the last to arrive, or else what becomes of it in silence."""
        released = not self.firmware.mode
        if released and not self._was_released:
            self.motor_command, self._commanded_at_s = _LIMP, math.inf
        self._was_released = released
        rivals = list(own)
        for payload in reversed(self._commands.arrived(self.time_s)):
            command = decode_command(payload)
            if command:
                rivals.append(_finite(command))
                break
        if not self.firmware.powered:
            self.motor_command, self._commanded_at_s = _LIMP, math.inf
        elif rivals:
            # Between writers it is a race, which is what makes a real robot's legs twitch.
            self.motor_command = rivals[self._rng.integers(len(rivals)) if len(rivals) > 1 else 0]
            self._commanded_at_s = self.time_s
        elif self._timed_out():
            reactions = {"hold": self.motor_command, "damp": DAMPING, "limp": _LIMP}
            self.motor_command = reactions[self.scenario.silence]

    def _timed_out(self) -> bool:
        return self.time_s - self._commanded_at_s > self.scenario.silence_after_s

    def _sense(self, faults: Conditions, changed: bool) -> None:
        self._sensed_under = faults
        self.sensors.measure(self.body, self.motors, faults)
        self.sensors.report_inputs(self.live_remote(), self._timed_out(), self.scenario.idle_remote)
        if changed or self.steps % _HEALTH_EVERY == 0:
            self.sensors.report_health(self.motors, faults)


def _bodies(scenario: Scenario, dynamics: Dynamics, count: int) -> list[Body]:
    unknown = {name: value for name, value in _REAL_JOINTS.items() if getattr(dynamics, name) is None}
    dynamics = dynamics.model_copy(update=unknown)
    world = World(build_model(scenario.scene, STEP_S, dynamics, count), None, count, scenario.engine)
    return [Body(scenario.scene, dynamics, world, index) for index in range(count)]


def make_fleet(scenario: Scenario, count: int, hardware: Hardware | None = None) -> list[SimulatedRobot]:
    """Robots abreast in one world, for `step_together`. Each lives the scenario with a seed of its own."""
    hardware = hardware or Hardware()
    dynamics, net = hardware.dynamics, hardware.actuator_net
    robots = [
        SimulatedRobot(scenario.model_copy(update={"seed": scenario.seed + i}), dynamics, net, body)
        for i, body in enumerate(_bodies(scenario, dynamics, count))
    ]
    _settle(robots)
    return robots


def step_together(robots: Sequence[SimulatedRobot]) -> list[Traffic]:
    """Advance all the robots of one world by `STEP_S`."""
    written = [robot._before_physics() for robot in robots]
    robots[0].body.world.engine.step()
    return [robot._after_physics(commands) for robot, commands in zip(robots, written)]


def _settle(robots: Sequence[SimulatedRobot]) -> None:
    scenario, pose, healthy = robots[0].scenario, robots[0]._first_pose, Conditions()
    limp = scenario.released and scenario.start == "lying"
    command = DAMPING if limp else MotorCommand.position(pose, 60.0, 5.0)
    for robot in robots:
        robot.body.place(pose)
    for _ in range(_SETTLING_STEPS):
        for robot in robots:
            robot._drive(command, healthy)
        robots[0].body.world.engine.step()
    for robot in robots:
        if is_mjcf(scenario.scene):
            robot.body.refuse_perch()
        robot._sense(healthy, changed=True)


def _finite(command: MotorCommand) -> MotorCommand:
    """What a real drive makes of NaN is unknown. Here it goes limp, and the physics stays sound."""
    sound = np.isfinite(np.array([command.q, command.dq, command.kp, command.kd, command.tau]))
    if sound.all():
        return command
    return MotorCommand(**{name: np.where(sound.all(0), value, 0.0) for name, value in vars(command).items()})
