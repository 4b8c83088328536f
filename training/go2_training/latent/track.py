"""The task `track`: teach the tracker to follow the motion library."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from go2_policy.arrays import columns, indices_like, like
from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.robot.description import GRAVITY_M_S2, MASS_KG
from go2_policy.robot.joints import sdk_indices
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import gravity_in_body
from go2_training.env.env import Go2Env
from go2_training.latent.sweep import sweep
from go2_training.latent.track_env import TrackEnv
from go2_training.latent.tracker import DeployedTracker, Tracker
from go2_training.learn.ranks import Ranks
from go2_training.learn.task import Total
from go2_training.networks.actor import ActorCritic, Policy
from go2_training.networks.bundles import make_bundle
from go2_training.networks.mirror import Mirror, WeightMirror, action_mirror, join, paired
from go2_training.walk.task import WalkTask

_GUIDE_LEAD_S = 0.03  # The command's delay, and half a control step.


class TrackTask(WalkTask):
    env: TrackEnv
    env_class = TrackEnv
    curves = ("reward", "joint_error_rad", "linear_rmse_m_s", "yaw_rmse_rad_s", "falls_per_minute")

    def actor(self) -> Policy:
        if self.network.estimator:
            raise Go2Error("a tracker has no adaptation module: leave out network.estimator")
        return Tracker(self.env.config.policy, self.network, self.env.config.tokens)

    def figures(self, total: Total) -> dict[str, float]:
        env = self.env
        env.sampler.sync(total)
        figures = env.statistics.take(total)
        del figures["gait_match"]
        figures["joint_error_rad"] = float(env.state.joint_rms_rad.mean())
        return {**figures, **{f"sampler/{name}": value for name, value in env.sampler.statistics().items()}}

    def review(self, iteration: int, actor: Policy, ranks: Ranks) -> dict[str, float]:
        env, motions = self.env, self.env.config.motions
        if env.rotation.partial and iteration % motions.reload_every == 0:
            env.reload()
        return (
            sweep(env, actor, ranks)
            if motions.evaluate_every and iteration % motions.evaluate_every == 0
            else {}
        )

    def export(self, actor: Any, origin: dict[str, Any]) -> Bundle:
        config = self.env.config
        origin = {**origin, **config.model_dump(mode="json", include={"tokens", "motions"})}
        return make_bundle(config.policy, DeployedTracker(actor), origin)

    def mirror(self, model: ActorCritic) -> Mirror:
        tracker, action = model.actor, action_mirror(self.env)
        assert isinstance(tracker, Tracker)
        weights = WeightMirror(model, self.env, self.critic_columns, self.estimated_columns, action)
        reference, body = map(weights.observation.of, (tracker.tokenizer_columns, tracker.body_columns))
        tokens = paired(tracker.size)
        weights.tie(list(tracker.encoder), reference)
        weights.tie([tracker.to_latent], join([paired(self.env.config.tokens.encoder[-1]), reference]))
        weights.tie(list(tracker.decoder), join([tokens, body]))
        weights.tie([tracker.head], join([paired(self.network.actor[-1]), tokens]), action)
        return weights.whole()

    def evaluation_env(self) -> Go2Env:
        """The robots take every clip in turn, from its start."""
        self.env.sampler.evaluate()
        self.env.reset()
        return self.env

    def guide(self) -> Tensor:
        """The clip's pose a moment ahead, plus what the motors' damping and the robot's weight take away."""
        env, spec, pipeline = self.env, self.env.config.policy, self.env.pipeline
        frame = env.library.frames(env.clip, env.frame + env.config.steps(_GUIDE_LEAD_S))
        load_n = MASS_KG * GRAVITY_M_S2 * frame.contact / frame.contact.sum(1, keepdim=True).clamp(min=2)
        force_n = load_n[..., None] * gravity_in_body(frame.quat_wxyz)[:, None]
        support_nm = (foot_kinematics(frame.q)[1] * force_n[..., None]).sum(2).flatten(1)
        target = frame.q + (support_nm + pipeline.kd * frame.dq) / pipeline.kp
        order = indices_like(tuple(sdk_indices(spec.joint_names)), target)
        offset = columns(target - pipeline.default_pose, order)
        return torch.clamp(offset / like(spec.action_scale, offset), *spec.action_clip)

    def parent(self, path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
        bundle = Bundle.load(path)
        return Tracker.load(bundle).state_dict(), bundle.spec.origin

    def progress(self, figures: dict[str, float]) -> str:
        return (
            f"reward {figures['reward']:.2f}, off by {figures['joint_error_rad']:.3f} rad "
            f"{figures['linear_rmse_m_s']:.2f} m/s, {figures['falls_per_minute']:.1f} falls a minute"
        )
