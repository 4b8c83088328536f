import mujoco
import numpy as np
import pytest
import torch

from go2_policy import Go2Error
from go2_policy.bundle.bundle import Bundle
from go2_policy.robot.rotations import quat_from_rpy, quat_multiply, rotation_matrix
from go2_policy.terrain.shapes import Box
from go2_training.config import load_config
from go2_training.env.random import Random
from go2_training.latent.config import DepthConfig, TransformConfig
from go2_training.latent.depth import DepthCamera
from go2_training.latent.tracker import Tracker
from go2_training.latent.transform import ActionTransform


@pytest.fixture(scope="module")
def parts():
    return Tracker.load(Bundle.load("tracker")), load_config("goal").env.policy


def act(parts, meta_action, teachers=None, **settings):
    """Actions and tokens for robots that all see the same."""
    transform = ActionTransform(parts[0], TransformConfig(**settings), parts[1])
    seen = 0.3 * torch.randn(1, len(parts[1].slots()), generator=torch.Generator().manual_seed(0))
    return transform(meta_action, transform.groups(seen.expand(len(meta_action), -1)), teachers)


def on_levels(tokens):
    steps = (tokens + 1) * 31 / 2
    return torch.allclose(steps, steps.round(), atol=1e-4)


def test_a_residual_after_quantising_is_added_scaled_and_clipped(parts):
    tokens = act(parts, torch.tensor([[0.0], [0.1], [99.0]]).expand(3, 24), scale=0.25, clip=2)[1]
    assert on_levels(tokens[0])
    assert torch.allclose(tokens[1:] - tokens[0], torch.tensor([[0.025], [0.5]]), atol=1e-6)


def test_a_residual_before_quantising_stays_on_the_levels(parts):
    meta_action = torch.tensor([[0.0], [0.4]]).expand(2, 24)
    tokens = act(parts, meta_action, residual="before")[1]
    assert on_levels(tokens) and (tokens[1] >= tokens[0]).all() and (tokens[1] > tokens[0]).any()
    assert torch.equal(tokens[0], act(parts, meta_action, residual="after")[1][0])


def test_a_direct_latent_owes_nothing_to_the_encoder(parts):
    tokens = act(parts, torch.full((1, 24), 1.0), mode="direct", scale=0.5)[1]
    assert torch.allclose(tokens, torch.tensor(15 / 31))  # tanh 0.5 is 0.462, between 13/31 and 15/31.


def test_in_mixed_mode_the_mask_picks_each_rows_meaning(parts):
    meta_action, mask = torch.linspace(-1, 1, 24).expand(2, 24), torch.tensor([True, False])
    mixed = act(parts, meta_action, mask, mode="mixed")[0]
    assert torch.allclose(mixed[0], act(parts, meta_action, mode="residual")[0][0], atol=1e-5)
    assert torch.allclose(mixed[1], act(parts, meta_action, mode="direct")[0][1], atol=1e-5)
    assert not torch.allclose(*mixed, atol=0.1)


@pytest.mark.parametrize("mode, shares", [("blended", [0, 0.25, 0.5, 1]), ("discrete", [0, 0, 1, 1])])
@pytest.mark.parametrize("rest", [None, (0.0, 1.0, -2.0)])
def test_a_primitive_moves_its_leg_alone_from_rest_to_its_pose(parts, mode, shares, rest):
    pose, default = np.array([0.2, -0.4, -1.1]), np.array([0.0, 0.8, -1.5])
    meta_action = torch.zeros(4, 25)
    meta_action[:, 24] = torch.tensor([-3, -0.5, 0, 3])
    paw = {"leg": "FL", "pose": tuple(pose), "rest": rest, "mode": mode}
    targets = default + 0.25 * act(parts, meta_action, primitives={"paw": paw})[0].numpy().reshape(4, 4, 3)
    plain = default + 0.25 * act(parts, meta_action[:, :24])[0].numpy().reshape(4, 4, 3)
    start = plain[0, 1] if rest is None else np.array(rest)
    assert targets[:, 1] == pytest.approx(start + np.outer(shares, pose - start), abs=1e-5)
    assert targets[:, [0, 2, 3]] == pytest.approx(plain[:, [0, 2, 3]])


def test_a_policy_that_would_mislead_the_decoder_is_refused(parts):
    with pytest.raises(Go2Error, match=r"env\.policy\.kp must be the tracker's"):
        act((parts[0], parts[1].model_copy(update={"kp": (25.0,) * 12})), torch.zeros(1, 24))
    short = load_config("goal", {"env": {"policy": {"observation": {"history": [0, 1]}}}}).env.policy
    with pytest.raises(Go2Error, match="needs the tracker's term"):
        act((parts[0], short), torch.zeros(1, 24))


def test_the_depth_camera_agrees_with_mujocos_rays_and_is_mounted_anew():
    config = DepthConfig(width=8, height=5, position_error_m=0.02, angle_error_rad=0.1)
    camera, ids = DepthCamera(config, 2, Random(0, torch.device("cpu"))), torch.arange(2)
    camera.remount(ids)
    trunk_m, trunk = torch.tensor([[0.0, 0.1, 0.3]] * 2), quat_from_rpy(torch.tensor([[0.1, -0.1, 0.2]] * 2))
    turn = quat_from_rpy(torch.tensor([[0.0, 0.0, 0.5]] * 2))
    box = Box(torch.tensor([[1.0, 0.5, 0.2]] * 2), torch.tensor([[0.15, 0.2, 0.2]] * 2), turn)
    pictures = camera.picture(trunk_m, trunk, [box]).view(2, 5, 8)
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><compiler angle="radian"/><worldbody><geom type="plane" size="0 0 1"/>'
        '<geom type="box" size=".15 .2 .2" pos="1 .5 .2" euler="0 0 .5"/></worldbody></mujoco>'
    )
    data, hit, seen = mujoco.MjData(model), np.zeros(1, np.int32), set()
    mujoco.mj_forward(model, data)
    eye_m = (trunk_m[0] + rotation_matrix(trunk[0]) @ camera.position_m[0]).double().numpy()
    axes = rotation_matrix(quat_multiply(trunk[0], camera.quat_wxyz[0])).double().numpy()
    for row, column in np.ndindex(5, 8):
        ray = axes @ [1, np.tan(0.75) * (3.5 - column) / 4, np.tan(0.75) * (2 - row) / 4]
        length = np.linalg.norm(ray)
        reach_m = mujoco.mj_ray(model, data, eye_m, ray / length, None, 1, -1, hit)
        seen.add(int(hit[0]))
        assert pictures[0, row, column] == pytest.approx(
            3 if reach_m < 0 else min(reach_m / length, 3), abs=1e-4
        )
    assert seen == {-1, 0, 1} and not torch.allclose(*pictures, atol=0.01)
    assert 0 < (camera.position_m - torch.tensor(config.position_m)).abs().max() <= 0.02


def test_a_primitive_that_the_clip_drives_takes_no_action_and_moves_when_the_clips_leg_does(parts, tmp_path):
    tracker, spec = parts
    cycle_s, pose = 1 / spec.commands.defaults["frequency"], [0.0, 0.3, -1.9]
    joints = "{FR_hip: 0.0, FR_thigh: %s, FR_calf: -1.9}"
    frames = [f"- {{time: {i * cycle_s / 2}, joints: {joints % x}}}" for i, x in enumerate((0.9, 0.3, 0.9))]
    (tmp_path / "paw.yaml").write_text("\n".join(["keyframes:", *frames]))

    def made(pose):
        primitives = {"paw": {"leg": "FR", "pose": pose, "mode": "discrete"}}
        config = TransformConfig(base=f"{tmp_path}/paw.yaml", primitives=primitives, clip_primitives=["paw"])
        return ActionTransform(tracker, config, spec)

    transform, slots = made(pose), [slot[:3] for slot in spec.slots()]
    seen = torch.zeros(3, len(slots))
    seen[:, slots.index(("clock_cos", "FR", 0))] = torch.tensor([1.0, -1.0, 0.0])  # Start, middle, standing.
    action = transform(torch.zeros(3, 24), transform.groups(seen))[0].detach().numpy()
    target = (spec.default_pose + spec.action_scale * action)[:, :3]
    assert transform.size == 24 and np.isclose(target, pose, atol=1e-5).all(1).tolist() == [
        False,
        True,
        False,
    ]
    with pytest.raises(Go2Error, match="never takes leg FR half-way"):
        made([0.0, -1.0, -1.9])
