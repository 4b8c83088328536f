"""Makes cyclonedds's Python binding use one copy of the C library, when ROS has loaded its own.

The binding opens the library twice: its C layer by soname, which finds any copy already loaded, and ctypes by
path. With two copies, one is handed the other's entities, and answers DDS_RETCODE_BAD_PARAMETER.
"""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import os
import runpy
import sys
import tempfile
from pathlib import Path

from go2_policy.errors import Go2Error
from go2_policy.link.host import cyclonedds_version

_FIX = "use ROS on Fast DDS (unset RMW_IMPLEMENTATION), or see 'CycloneDDS' in docs/install.md"


def _loaded_copies() -> list[tuple[range, Path]]:
    """The addresses and file of each piece of a libddsc in this process. A wheel's has a name of its own."""
    rows = [line.split(maxsplit=5) for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()]
    return [
        (range(*(int(end, 16) for end in row[0].split("-"))), Path(row[-1]))
        for row in rows
        if Path(row[-1]).name.startswith("libddsc.so")
    ]


def _copy_under_c_layer(package: Path) -> Path:
    try:
        function = ctypes.CDLL(str(next(package.glob("_clayer*.so")))).dds_create_participant
    except OSError as error:
        raise Go2Error(f"ROS has loaded a Cyclone DDS other than 0.10 ({error}): {_FIX}") from None
    address = ctypes.cast(function, ctypes.c_void_p).value
    return next(path for addresses, path in _loaded_copies() if address in addresses)


def _check_alike(loaded: Path, built_for: Path) -> None:
    """The C layer embeds the library's structs, whose layout depends on its version and on shared memory."""
    version = loaded.name.partition(".so.")[2]
    if version.count(".") > 1 and not version.startswith("0.10."):
        raise Go2Error(f"ROS has loaded Cyclone DDS {version}, but the robot needs 0.10: {_FIX}")
    if built_for.exists() and len({b"libiceoryx" in path.read_bytes() for path in (loaded, built_for)}) > 1:
        raise Go2Error(f"ROS has loaded {loaded}, which differs in shared memory from {built_for}: {_FIX}")


def import_binding() -> None:
    """Call before anything imports cyclonedds, so that a missing or wrong library gets its own message."""
    cyclonedds_version()
    spec = importlib.util.find_spec("cyclonedds")
    if "cyclonedds" in sys.modules or not (spec and spec.origin and _loaded_copies()):
        return
    package = Path(spec.origin).parent
    build = runpy.run_path(str(package / "__library__.py"))
    if build["in_wheel"]:
        return
    library, before = _copy_under_c_layer(package), os.environ.get("CYCLONEDDS_HOME")
    _check_alike(library, Path(build["library_path"]))
    with tempfile.TemporaryDirectory() as home:  # The binding takes a path in no other way.
        Path(home, "lib").mkdir()
        Path(home, "lib", "libddsc.so").symlink_to(library)
        os.environ["CYCLONEDDS_HOME"] = home
        try:
            importlib.import_module("cyclonedds")
        finally:
            del os.environ["CYCLONEDDS_HOME"]
            if before is not None:
                os.environ["CYCLONEDDS_HOME"] = before
