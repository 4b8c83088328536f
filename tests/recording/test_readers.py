import gzip
import tracemalloc

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from go2_policy.errors import Go2Error
from go2_policy.logs import messages, overview
from go2_policy.logs.blocks import Samples
from go2_policy.logs.log import read_log
from go2_policy.logs.overview import Overview
from go2_policy.robot.state import MotorCommand
from go2_policy.wire.codec import encode_command
from support.captures import real_state
from support.logs import HEADER, cells, write_csv


def random_table(rows):
    table = np.random.default_rng(0).uniform(0.1, 2, (rows, len(HEADER))).round(4)
    table[:, 0] = np.arange(rows) / 500
    return table


TABLE = random_table(30)
CELLS = cells(TABLE)


def text(rows=CELLS, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def read(path):
    return Samples.join([block.samples for block in read_log(path)])


def changed(line, column, value):
    rows = [list(row) for row in CELLS]
    rows[line - 1][HEADER.index(column)] = value
    return text(rows)


SAME = {
    "plain": text(),
    "semicolons and decimal commas": text(delimiter=";").replace(".", ","),
    "quoted decimal commas": text([[f'"{cell}"' for cell in row] for row in CELLS]).replace(".", ","),
    "tabs": text(delimiter="\t"),
    "upper case": text().upper(),
    "reordered": text([row[::-1] for row in CELLS]),
    "empty rows": text(end="\n\n" + "," * 60 + "\n"),
    "a title": "Lab walk, Tuesday; time\n\n" + text(),
    "further columns": text([["note", *row, ""] for row in CELLS]),
    "spaces": text(delimiter=", "),
    "Windows": "\ufeff" + text(end="\r\n"),
    "UTF-16": text().encode("utf-16"),
    "gzip": gzip.compress(text().encode()),
    "a last line cut off": text() + "0.0600,1.0",
}


@pytest.mark.parametrize("form", SAME)
def test_csv_reads_the_same_however_it_was_saved(tmp_path, form):
    path = tmp_path / "log.csv"
    path.write_bytes(SAME[form] if isinstance(SAME[form], bytes) else SAME[form].encode())
    x = read(path)
    columns = x.time_s, x.quat_wxyz, x.gyro, x.accel, x.q, x.dq, x.tau_est, x.q_des, x.kp[:, 7], x.kd[:, 3]
    np.testing.assert_allclose(np.column_stack(columns), TABLE, atol=1e-9)


WRONG = {
    "no column RL_calf_dq": changed(1, "RL_calf_dq", "speed"),
    "no column kd": changed(1, "kd", "damping"),
    "two columns named kp": text([[*row, row[-2]] for row in CELLS]),
    "line 5: gyro_y is 'oops'": changed(5, "gyro_y", "oops"),
    "line 9: time goes backwards": changed(9, "time", "0.001"),
    "line 9: time is NaN": changed(9, "time", ""),
    "line 3: .* not degrees": changed(3, "FR_thigh_q", "45.8"),
    "line 4: 62 values under 61 columns": changed(4, "acc_x", "0,5"),
    "give it in seconds": text(cells(TABLE * ([1000] + [1] * 60))),
    "no rows": text(CELLS[:1]),
    "is not MCAP": "",
    "no CSV log": "0" * 100_000,
}


@pytest.mark.parametrize("message", WRONG)
def test_bad_csv_gets_a_message_that_names_the_cause(tmp_path, message):
    (tmp_path / "log.csv").write_text(WRONG[message])
    with pytest.raises(Go2Error, match=message):
        read(tmp_path / "log.csv")


@settings(max_examples=60)
@given(st.integers(0, len(text())), st.binary(max_size=6))
def test_damaged_csv_is_read_or_refused_and_never_crashes(tmp_path_factory, where, junk):
    path, data = tmp_path_factory.getbasetemp() / "damaged.csv", text().encode()
    path.write_bytes(data[:where] + junk + data[where + 3 :])
    try:
        assert 28 <= len(read(path)) <= 30
    except Go2Error as error:
        assert str(path) in str(error)


def test_an_overview_names_gaps_and_nan_and_goes_on(tmp_path):
    table = np.delete(random_table(400), slice(101, 200), 0)
    table[250, HEADER.index("RR_hip_dq")] = np.nan
    run = Overview.read(write_csv(tmp_path / "log.csv", table))
    assert run.flaws.describe() == ["RR_hip_dq is NaN or empty at 0.698 s", "a gap of 0.200 s after 0.200 s"]
    assert np.isfinite(run.position_m).all() and run.state_period_s.max() == pytest.approx(0.2)


def test_a_long_run_is_thinned_evenly_to_a_fixed_size(tmp_path, monkeypatch):
    monkeypatch.setattr(overview, "MAX_FRAMES", 20)
    run = Overview.read(write_csv(tmp_path / "log.csv", random_table(700)))
    assert len(run.time_s) <= 20 and run.time_s[-1] > 1.3
    np.testing.assert_allclose(np.diff(run.time_s), 0.08)


def test_reading_a_longer_log_takes_no_more_memory(tmp_path):
    def peak(rows):
        path = write_csv(tmp_path / f"{rows}.csv", random_table(rows))
        tracemalloc.start()
        assert sum(len(block.samples) for block in read_log(path)) == rows
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    assert peak(6000) < 1.1 * peak(3000)


def write_bag(path, storage, state_topics=("/lowstate", "/lf/lowstate")):
    """By rosbags' own writer and serialiser. State n has q = n/1000; a command answers every tenth."""
    rosbag2, typesys = pytest.importorskip("rosbags.rosbag2"), pytest.importorskip("rosbags.typesys")
    store = typesys.get_typestore(typesys.Stores.EMPTY)
    for topic in (messages.STATE, messages.COMMAND):
        store.register(typesys.get_types_from_msg(topic.definition, topic.type))
    state = store.deserialize_cdr(messages.StateEncoder()(real_state()), messages.STATE.type)
    command = store.deserialize_cdr(encode_command(MotorCommand.position(0, 25, 0.5)), messages.COMMAND.type)
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage]) as bag:
        states = [bag.add_connection(name, messages.STATE.type, typestore=store) for name in state_topics]
        commands = bag.add_connection("/lowcmd", messages.COMMAND.type, typestore=store)
        for n in range(1020):
            time_ns, state.motor_state[2].q, command.motor_cmd[5].q = 10**18 + 2_000_000 * n, n / 1000, n
            for connection in states[: 1 if n % 25 else 2]:
                bag.write(connection, time_ns, store.serialize_cdr(state, messages.STATE.type))
            if n % 10 == 9:
                bag.write(commands, time_ns + 400_000, store.serialize_cdr(command, messages.COMMAND.type))
    return path


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_ros2_bag_gives_each_state_with_the_command_in_force(tmp_path, storage):
    x, n = read(write_bag(tmp_path / "bag", storage)), np.arange(1020)
    np.testing.assert_allclose([x.time_s, x.q[:, 2]], [n / 500, n / 1000], atol=1e-6)
    np.testing.assert_array_equal(x.tau_est[-1], real_state().tau_est)
    np.testing.assert_array_equal(x.q_des[:, 5], ((n + 1) // 10 * 10 - 1).clip(0))
    np.testing.assert_array_equal(x.kp[:, 0], 25 * (n >= 9))


def test_a_folders_one_log_is_found_though_its_name_is_in_capitals(tmp_path):
    (write_bag(tmp_path / "bag", "MCAP") / "bag.mcap").rename(tmp_path / "BAG.MCAP")
    assert len(read(tmp_path)) == 1020


def test_a_bag_of_two_robots_is_refused(tmp_path):
    with pytest.raises(Go2Error, match="both /a/lowstate and /b/lowstate"):
        read(write_bag(tmp_path / "bag", "MCAP", ("/a/lowstate", "/b/lowstate")))


def test_a_bag_in_several_files_is_joined_as_its_metadata_says_and_only_so(tmp_path):
    bag = write_bag(tmp_path / "bag", "MCAP")
    (bag / "bag.mcap").rename(bag / "bag_0.mcap")
    for name in ("bag_1.mcap", "bag_2.mcap"):
        (bag / name).symlink_to("bag_0.mcap")
    metadata = yaml.safe_load((bag / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = ["bag/bag_0.mcap", "bag_1.mcap"]
    (bag / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert len(read(bag)) == 2 * 1020
    (bag / "bag_1.mcap").unlink()
    with pytest.raises(Go2Error, match=r"cannot read .*bag_1"):
        read(bag)
