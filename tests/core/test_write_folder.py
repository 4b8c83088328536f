import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from go2_policy import Go2Error
from go2_policy.files import write_atomic, write_folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_keeps_its_identity_and_all_that_the_user_put_there(tmp_path, monkeypatch):
    out = tmp_path / "-a b'$(c)*" / "out"
    write_folder(out, {"a": b"old", "stale": b"old", "never": None})
    (out / "notes").mkdir()
    (out / "notes" / "a").write_bytes(b"mine")
    (out / "link").symlink_to("notes/a")
    (out / "a").chmod(0o600)
    monkeypatch.chdir(out)
    write_folder(".", {"a": b"new", "b": b"new", "stale": None})
    assert contents(out) == {"a": b"new", "b": b"new", "notes/a": b"mine", "link": b"mine"}
    assert os.path.samefile(".", out) and (out / "link").is_symlink()
    assert stat.S_IMODE((out / "a").stat().st_mode) == 0o600
    assert os.listdir(out.parent) == ["out"] and len(os.listdir(tmp_path)) == 1


def test_a_link_among_the_files_is_replaced_and_what_it_points_to_is_not(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "latest").symlink_to("out")
    (tmp_path / "mine").write_bytes(b"mine")
    (tmp_path / "out" / "a").symlink_to("../mine")
    write_folder(tmp_path / "latest", {"a": b"new"})
    assert contents(tmp_path) == {"mine": b"mine", "out/a": b"new"}


KILLED = """
import os, signal, subprocess, sys
from go2_policy.files import write_atomic, write_folder

def kill(*_):
    os.killpg(0, signal.SIGKILL)

def tell_and_kill(process, message):
    process.stdin.write(message[:{told}])
    process.stdin.close()
    kill()

subprocess.Popen.communicate, os.replace = tell_and_kill, kill
"""


def killed(folder, call, told=None):
    """Returns once its helper, too, has let go of stderr."""
    command = [sys.executable, "-c", KILLED.format(told=told) + call]
    result = subprocess.run(command, cwd=folder, start_new_session=True, capture_output=True)
    assert result.returncode == -signal.SIGKILL and not result.stderr


@pytest.mark.parametrize(
    ("told", "left"),
    [(0, {"a": b"old", "b": b"old"}), (-1, {"a": b"old", "b": b"old"}), (None, {"a": b"new"})],
)
def test_a_kill_leaves_the_old_folder_or_the_new_and_nothing_beside_it(tmp_path, told, left):
    write_folder(tmp_path / "out", {"a": b"old", "b": b"old"})
    killed(tmp_path, "write_folder('out', {'a': b'new', 'b': None})", told)
    assert contents(tmp_path / "out") == left and os.listdir(tmp_path) == ["out"]


def test_a_kill_leaves_the_old_file_and_the_next_write_clears_up(tmp_path):
    write_atomic(tmp_path / "a", b"old")
    killed(tmp_path, "write_atomic('a', b'new')")
    assert (tmp_path / "a").read_bytes() == b"old"
    write_atomic(tmp_path / "a", b"newer")
    assert os.listdir(tmp_path) == ["a"]


def test_writers_to_one_place_take_turns(tmp_path):
    def write(number):
        write_folder(tmp_path / "out", dict.fromkeys("abc", bytes([number])))
        write_atomic(tmp_path / "file", bytes([number]) * 1000)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(12)))
    assert len(set(contents(tmp_path / "out").values())) == len(set((tmp_path / "file").read_bytes())) == 1
    assert sorted(os.listdir(tmp_path)) == ["file", "out"]


@pytest.mark.parametrize("name", ["file", "file/below", "x" * 300, "holds_a_folder"], ids=lambda x: x[:20])
def test_a_place_that_cannot_be_written_is_left_as_it_was(tmp_path, name):
    (tmp_path / "file").write_bytes(b"mine")
    (tmp_path / "holds_a_folder" / "b").mkdir(parents=True)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(Go2Error, match="cannot write"):
        write_folder(tmp_path / name, {"a": b"new", "b": b"new"})
    assert sorted(tmp_path.rglob("*")) == before and contents(tmp_path) == {"file": b"mine"}


def test_a_pipe_or_device_is_never_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Go2Error, match="not a plain file"):
        write_atomic(tmp_path / "pipe", b"new")
