import numpy as np
import onnx
import pytest
import torch

from go2_policy.bundle.network import ONNX_IR_VERSION, ONNX_OPSET, Network, open_session
from go2_tools.importers.onnx_file import OnnxPolicy
from go2_tools.torch_onnx import to_onnx
from support import foreign

SEQUENCES = np.random.default_rng(5).normal(size=(10, 3, 48)).astype(np.float32)  # Steps, robots, values.


class Gru(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.actor, self.rnn = foreign.mlp(8), torch.nn.GRU(48, 8, 2)

    def forward(self, x, hidden):
        x, hidden = self.rnn(x.unsqueeze(0), hidden)
        return self.actor(x.squeeze(0)), hidden


class CountsCalls(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.actor, self.calls = foreign.mlp(48), 0

    def forward(self, x):
        self.calls += 1
        return self.actor(x) + 0.01 * self.calls


def actions_of(network):
    return np.array([network(rows) for rows in SEQUENCES])


@pytest.mark.parametrize("first", [0.0, 0.3])
def test_a_torchscript_lstm_gives_each_robot_a_memory_of_its_own(tmp_path, imported, first):
    file = foreign.save_script(tmp_path / "lstm.pt", foreign.Lstm(48, first))
    actions = actions_of(imported(file, "--preset", "legged_gym").bundle.network(3))
    for robot in range(3):
        original = foreign.Lstm(48, first)
        with torch.no_grad():
            expected = [original(torch.tensor(row[None]))[0].numpy() for row in SEQUENCES[:, robot]]
        np.testing.assert_allclose(actions[:, robot], expected, atol=1e-5)


class Resets(foreign.Lstm):
    @torch.jit.export
    def reset_memory(self):
        self.hidden[:] = 0.0
        self.cell[:] = 0.0


class Primes(foreign.Lstm):
    @torch.jit.export
    def new_episode(self):
        self.hidden[:] = 0.3
        self.cell[:] = 0.0


@pytest.mark.parametrize(("kind", "first"), [(Resets, 0.0), (Primes, 0.3), (foreign.Lstm, 0.0)])
def test_a_net_that_was_saved_after_some_play_starts_as_an_episode_did(tmp_path, imported, kind, first):
    played, fresh, rows = kind(48), foreign.Lstm(48, first), torch.tensor(SEQUENCES[:, :1])
    with torch.no_grad():
        expected = [(played(row), fresh(row))[1].numpy() for row in rows]
    file = foreign.save_script(tmp_path / "lstm.pt", played)
    actions = actions_of(imported(file, "--preset", "legged_gym").bundle.network(3))
    np.testing.assert_allclose(actions[:, :1], expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore")
def test_a_recurrent_onnx_file_has_its_state_fed_back(tmp_path, imported):
    net, hidden, expected = Gru(), torch.zeros(2, 3, 8), []
    torch.onnx.export(
        net, (torch.zeros(1, 48), hidden[:, :1]), str(tmp_path / "gru.onnx"), dynamo=False, opset_version=11
    )
    for rows in SEQUENCES:
        action, hidden = net(torch.tensor(rows), hidden)
        expected.append(action.detach().numpy())
    network = imported(tmp_path / "gru.onnx", "--preset", "isaac_lab").bundle.network(3)
    np.testing.assert_allclose(actions_of(network), expected, atol=1e-5)


def test_a_new_onnx_file_in_two_parts_becomes_one_that_old_runtimes_read(tmp_path, imported):
    model = onnx.load_from_string(imported(foreign.unitree(tmp_path)).bundle.model)
    assert (model.ir_version, model.opset_import[0].version) == (ONNX_IR_VERSION, ONNX_OPSET)
    assert model.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "batch"
    assert not any(tensor.external_data for tensor in model.graph.initializer)


def test_a_conversion_that_changes_the_actions_is_refused(tmp_path, refusal, monkeypatch):
    other = to_onnx(foreign.mlp(48), 48)
    monkeypatch.setattr(OnnxPolicy, "convert", lambda self: other)
    assert "other actions" in refusal(foreign.save_onnx(tmp_path / "net.onnx", 48), "--preset", "isaac_lab")


def test_state_that_is_not_a_tensor_is_refused(tmp_path, refusal):
    line = refusal(foreign.save_script(tmp_path / "net.pt", CountsCalls()), "--preset", "isaac_lab")
    assert "convert" in line


def test_an_exported_module_with_memory_runs_on_any_number_of_rows():
    class Leaky(torch.nn.Module):
        def forward(self, observation, memory):
            memory = 0.5 * memory + observation[:, :12]
            return 2 * memory, memory

    actions = actions_of(Network(open_session(to_onnx(Leaky(), 48, [12])), 3))
    np.testing.assert_allclose(actions[1], SEQUENCES[0, :, :12] + 2 * SEQUENCES[1, :, :12], atol=1e-6)
