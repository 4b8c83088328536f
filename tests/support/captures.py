"""Two messages echoed from a real, standing Go2, with the checksums that they carried."""

from go2_policy.robot.state import MotorCommand
from go2_policy.wire.codec import decode_state
from go2_policy.wire.layout import LOW_STATE, Message

COMMAND_CRC, STATE_CRC = 0xFA09BA30, 0xA28A0FE7


# fmt: off
def real_command():
    q = [0.023129866, 0.74806327, -1.3831152, 0.040774405, 0.7935238, -1.4443995,
         0.12983304, 0.7800336, -1.3389173, -0.04581166, 0.6999299, -1.2882818]
    return MotorCommand.position(q, 40, 1)


def real_state_payload():
    message = Message(LOW_STATE)
    top = message.fields
    top["head"] = 0xFE, 0xEF
    top["imu_state"] = (
        (-0.94954824, 0.011745867, 0.0023463448, -0.31339234), (-0.008522115, 0.0074568503, 0.009587379),
        (-0.18195933, -0.37229836, 9.5492735), (-0.023779526, 0.0029061988, 0.63753927), 79,
    )
    motors = top["motor_state"][:12]
    motors["mode"], motors["reserve"] = 1, (0, 525)
    motors["q"] = (0.04810357, 0.7854134, -1.5252063, 0.037339628, 0.83182895, -1.5557417,
                   0.08582428, 0.6889887, -1.5667839, -0.015762031, 0.58596987, -1.5222996)
    motors["dq"] = (0.015502095, -0.019377619, 0.03437421, 0, 0.034879714, -0.02426415,
                    0.03100419, 0.04263076, 0.02426415, -0.038755238, 0.04263076, -0.0040440247)
    motors["tau_est"] = (-1.1626992, -1.5090352, 5.83205, 0.074214846, -1.7069415, 4.646674,
                         1.9295859, 3.9828634, 9.435593, -1.1626992, 4.6260586, 9.957158)
    motors["temperature"] = 35, 37, 45, 33, 36, 42, 58, 64, 72, 54, 61, 78
    motors["lost"] = 5, 8, 9, 10, 6, 7, 12, 6, 5, 5, 5, 5
    cells = (3825, 3836, 3837, 3837, 3836, 3837, 3836, 3824) + (0,) * 7
    top["bms_state"] = (1, 16, 8, 63, -3630, 17, (31, 30), (32, 32), cells)
    top["foot_force"], top["tick"], top["bit_flag"] = (16, 29, 33, 13), 5129489, 36
    top["adc_reel"], top["temperature_ntc1"], top["temperature_ntc2"] = 0.008056641, 45, 41
    top["power_v"], top["power_a"] = 29.543966, 2.5294502
    return message.pack()
# fmt: on


def real_state():
    return decode_state(real_state_payload())
