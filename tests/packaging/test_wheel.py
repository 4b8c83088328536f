"""The wheel, installed into new environments with only what it asks for. These need the package index."""

import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.dds import private_domain
from support.ros import GO2, Running

TESTS = Path(__file__).parents[1]


class Installation:
    def __init__(self, python, requirement, folder, environment):
        self.folder, self._environment = folder, environment
        subprocess.run([python, "-m", "venv", "--without-pip", folder / "venv"], check=True, env=environment)
        self.python, self.go2 = folder / "venv/bin/python", folder / "venv/bin/go2"
        self.install(requirement)

    def install(self, requirement):
        """From wheels alone, so no compiler."""
        pip = [sys.executable, "-m", "pip", "--python", self.python]
        self.output(*pip, "install", "--no-compile", "--only-binary=:all:", requirement)

    def run(self, *command):
        words = list(map(str, command))
        return subprocess.run(
            words, cwd=self.folder, env=self._environment, capture_output=True, text=True, timeout=900
        )

    def output(self, *command):
        result = self.run(*command)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, *words):
        result = self.run(self.go2, *words)
        assert result.returncode == 2, result.stderr
        (line,) = result.stderr.splitlines()
        return line


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(command, cwd=TESTS.parent, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def base(wheel, tmp_path_factory, bare_environment):
    return Installation(sys.executable, wheel, tmp_path_factory.mktemp("base"), bare_environment)


@pytest.fixture(scope="module")
def jetson(wheel, tmp_path_factory, bare_environment):
    """Python 3.8, as on the robot's own computer."""
    for python in [*sorted(Path.home().glob(".pyenv/versions/3.8*/bin/python")), shutil.which("python3.8")]:
        if python and not subprocess.run([python, "--version"], capture_output=True).returncode:
            return Installation(python, f"{wheel}[robot]", tmp_path_factory.mktemp("py38"), bare_environment)
    pytest.skip("needs Python 3.8")


def test_the_base_install_walks_in_another_folder(base):
    report = json.loads(base.output(base.go2, "sim", "--headless", "--seconds", "5", "--vx", "0.5", "--json"))
    assert report["fell"] is False and report["distance_m"] > 1.5


def test_the_base_install_has_no_torch_dds_or_sdk(base):
    code = "import sys, importlib.util as u; print([m for m in sys.argv[1:] if u.find_spec(m)])"
    assert base.output(base.python, "-c", code, "torch", "cyclonedds", "unitree_sdk2py", "rclpy") == "[]\n"


def test_the_wheel_gives_the_real_checksums_with_no_compiled_library(base):
    code = (
        f"import sys; sys.path.append({str(TESTS)!r}); from support import captures\n"
        "from go2_policy.wire.codec import encode_command\n"
        "for payload in encode_command(captures.real_command()), captures.real_state_payload():\n"
        "    print(payload[-4:][::-1].hex())"
    )
    assert base.output(base.python, "-c", code).split() == ["fa09ba30", "a28a0fe7"]


@pytest.mark.parametrize(
    ("words", "extra"),
    [
        ("bridge --headless", "robot"),
        ("guard", "robot"),
        ("launch sim", "robot"),
        ("train --out run", "train"),
    ],
)
def test_a_missing_extra_gives_the_line_that_installs_it(base, words, extra):
    assert f"pip install 'go2-stack[{extra}]==" in base.refusal(*words.split())


def test_python_3_8_loads_every_shipped_bundle_and_plans_a_launch(jetson):
    code = (
        "from go2_policy import Controller; from go2_policy.resources import shipped\n"
        "from go2_policy.bringup.plan import make_plan; make_plan('robot', {'interface': 'lo'})\n"
        "assert 'site-packages' in str(shipped()) and shipped('launch', 'robot.launch.py').exists()\n"
        "import ast; [ast.parse(path.read_bytes()) for path in shipped().parent.rglob('*.py')]\n"
        "for path in shipped('models').glob('*/policy.yaml'):\n"
        "    print(Controller.load(path.parent).bundle.path.name)"
    )
    loaded = set(jetson.output(jetson.python, "-c", code).split())
    assert "default" in loaded
    assert loaded == {path.parent.name for path in TESTS.parent.glob("models/*/policy.yaml")}


def test_the_offline_folder_installs_from_its_own_packages(jetson, wheel, tmp_path):
    packages = tmp_path / "a folder/packages"
    jetson.output(sys.executable, "-m", "pip", "download", "--dest", packages, "pip<25.1")
    shutil.copy(wheel, packages)
    (packages.parent / "requirements.txt").touch()
    (packages.parent / "processor").write_text(platform.machine())
    install = shutil.copy(TESTS.parent / "scripts/offline/install", packages.parent)
    jetson.output("env", f"GO2_PYTHON={jetson.python}", install, tmp_path / "env")
    found = jetson.output("bash", "-c", f"source {tmp_path}/env/setup.bash && command -v go2")
    assert found == f"{tmp_path}/env/bin/go2\n"


def test_on_python_3_8_the_simulator_says_what_it_needs(jetson):
    assert "Python 3.10" in jetson.refusal("sim", "--headless")


def test_a_controller_on_python_3_8_walks_a_bridge_that_runs_elsewhere(jetson):
    with private_domain() as domain:
        where = [f"--domain={domain}", "--lockstep"]
        with Running([*GO2, "bridge", *where, "--headless"]) as bridge, Running(
            [*GO2, "guard", *where]
        ) as guard:
            bridge.expect("Ctrl-C")
            guard.expect("ready")
            distance_m = float(jetson.output(jetson.python, Path(__file__).with_name("walk.py"), domain))
    assert distance_m > 0.5
