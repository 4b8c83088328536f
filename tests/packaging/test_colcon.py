"""The Python packages under plain `colcon build`. The messages are built by the set-up of every test run."""

import os
import shutil
import subprocess
import sys

import pytest

pytest.importorskip("colcon_ros")

SHOW = (
    "import os, go2_policy.resources as r, go2_sim_bridge\n"
    "print(os.path.realpath(r.__file__), os.path.realpath(go2_sim_bridge.__file__))\n"
    "print(r.shipped('config', 'safety.yaml'), r.find_bundle('default') / 'policy.onnx')"
)


@pytest.mark.parametrize("options", [[], ["--symlink-install"]], ids=["copied", "linked"])
def test_colcon_installs_the_executables_and_the_shared_files(
    options, tmp_path, pytestconfig, bare_environment
):
    for folder in ("go2_ws/src/go2_policy", "go2_ws/src/go2_sim_bridge", "config", "launch", "models"):
        shutil.copytree(pytestconfig.rootpath / folder, tmp_path / folder, symlinks=True)
    workspace = tmp_path / "go2_ws"

    def run(*command):
        shell = ["bash", "-c", '[ ! -d install ] || source install/setup.bash; exec "$@"', "--", *command]
        return subprocess.run(shell, cwd=workspace, env=bare_environment, capture_output=True, text=True)

    built = run(sys.executable, "-m", "colcon", "build", *options)
    assert built.returncode == 0, built.stderr
    if not options:
        for source in ("go2_ws/src", "config", "launch", "models"):
            shutil.rmtree(tmp_path / source)
    paths = run(sys.executable, "-c", SHOW).stdout.split()
    assert len(paths) == 4 and all(path.startswith(str(tmp_path)) and os.path.exists(path) for path in paths)
    assert paths[0].startswith(str(workspace / ("src" if options else "install")))
    install = workspace / "install"
    for name in ("launch/sim.launch.py", "launch/navigation.launch.py", "config/ros/nav2.yaml"):
        assert (install / "go2_policy/share/go2_policy" / name).is_file()
    assert "--interface" in run(install / "go2_policy/lib/go2_policy/guard", "--help").stdout
    for package, executable in (("go2_policy", "policy_node"), ("go2_sim_bridge", "sim_bridge_node")):
        assert os.access(install / package / "lib" / package / executable, os.X_OK)
