import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from go2_policy import Go2Error, files
from go2_policy.files import write_atomic, write_folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(params=["exchange", "as on NFS"])
def file_system(request, monkeypatch):
    def refuse(a, b):
        raise OSError(errno.EINVAL, "Invalid argument")

    if request.param != "exchange":
        monkeypatch.setattr(files, "_exchange", refuse)


def test_a_folder_keeps_its_identity_and_all_that_the_user_put_there(tmp_path, monkeypatch, file_system):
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


def test_a_link_among_the_files_is_replaced_and_what_it_points_to_is_not(tmp_path, file_system):
    (tmp_path / "out").mkdir()
    (tmp_path / "latest").symlink_to("out")
    (tmp_path / "mine").write_bytes(b"mine")
    (tmp_path / "out" / "a").symlink_to("../mine")
    write_folder(tmp_path / "latest", {"a": b"new"})
    assert contents(tmp_path) == {"mine": b"mine", "out/a": b"new"}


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
