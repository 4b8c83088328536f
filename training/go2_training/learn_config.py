"""Settings of imitation, of PPO and of the motion prior. PPO's defaults are Walk-These-Ways'."""

from __future__ import annotations

from typing import Literal, Optional, Tuple

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from typing_extensions import Annotated

from go2_policy.schema import Range, Schema, Share
from go2_training.networks.config import Widths


class CloningConfig(Schema):
    """Behaviour cloning bears more and larger steps than PPO. Its rate falls to PPO's as it goes on."""

    minibatches: PositiveInt = 16
    learning_rate: PositiveFloat = 6e-3


class WarmStartConfig(Schema):
    """For its first `iterations` a new actor only copies, and learns nothing from rewards.

    Attributes:
        teacher: A bundle that `go2 train` made; a preset's `$parent` is the one that `--from` names.
            If left out, the task's own model-based guide.
        cloning: How it learns in those iterations, if not with PPO's settings.
    """

    iterations: NonNegativeInt = 0
    teacher: Optional[str] = None
    cloning: Optional[CloningConfig] = None


class LessonConfig(Schema):
    """A bundle that `go2 train` made, whose actions the actor copies while it learns from rewards."""

    teacher: str
    weight: PositiveFloat = 0.5


class ImitationConfig(Schema):
    """Each key is a rule for where its teacher applies.

    Attributes:
        after_kick: While the robot can feel a kick, which is rare and ends in a fall.
        near_steps: Wherever the rewards are eased for a step, in the teacher's own gait.
        undisturbed: Wherever the rewards are not eased, so that new skills do not cost old ones.
    """

    warm_start: WarmStartConfig = WarmStartConfig()
    after_kick: Optional[LessonConfig] = None
    near_steps: Optional[LessonConfig] = None
    undisturbed: Optional[LessonConfig] = None


class PpoConfig(Schema):
    """An iteration collects `steps` from each robot, then learns from them.

    Attributes:
        advantage_scaling: Divide each advantage by the usual spread in its state, to this power.
            Otherwise the noise of hard states drowns what is left to learn in easy ones.
        target_kl: The learning rate is steered to it, after each minibatch or each iteration (`steer`).
        kl_halved_at: The target is divided by 1 + (iteration / this)², down to `min_kl`. It follows
            iterations and not the clock, so that a seed gives one run however long it is left.
        min_critic_rate: The critic shares the steered rate, but never goes below this. A trained actor needs
            so low a rate that a new critic could not catch up, and its errors would mislead the actor.
        average_over: The bundle's weights are a moving average over about this many iterations.
        critic_warmup: When fine-tuning, iterations in which only the new critic learns.
        min_start_std: When fine-tuning, the actions' noise starts at the parent's, but at no less than this.
    """

    steps: Annotated[int, Field(ge=1, le=1024)] = 24
    epochs: PositiveInt = 5
    minibatches: PositiveInt = 4
    gamma: Share = 0.99
    gae_lambda: Share = 0.95
    advantage_scaling: Share = 0.0
    clip: PositiveFloat = 0.2
    clip_value: bool = True
    value_weight: PositiveFloat = 1.0
    entropy_weight: NonNegativeFloat = 0.01
    estimator_weight: NonNegativeFloat = 1.0
    estimator_rate: PositiveFloat = 1e-3
    max_gradient_norm: PositiveFloat = 1.0
    optimizer: Literal["adam", "soap"] = "adam"
    learning_rate: PositiveFloat = 1e-3
    rate_limits: Range = (1e-5, 1e-2)
    steer: Literal["minibatch", "iteration"] = "minibatch"
    target_kl: PositiveFloat = 0.01
    kl_halved_at: Optional[PositiveInt] = None
    min_kl: NonNegativeFloat = 0.0
    min_critic_rate: NonNegativeFloat = 0.0
    average_over: PositiveInt = 1
    critic_warmup: NonNegativeInt = 15
    min_start_std: NonNegativeFloat = 0.0


class AmpConfig(Schema):
    """The `algorithm_settings` of `amp`.

    Attributes:
        clips: Files, or the names of shipped ones. With `network.mirror`, their mirror images count too.
        weight: The reward for each second of moving just like them. It is added to the task's.
        discriminator: Its hidden layers. It takes `updates` steps in each iteration, each on `batch_size`
            moves of the robots and as many of the clips.
    """

    clips: Annotated[Tuple[str, ...], Field(min_length=1)]
    weight: NonNegativeFloat = 3.0
    discriminator: Widths = (128, 64)
    gradient_penalty: NonNegativeFloat = 5.0
    learning_rate: PositiveFloat = 1e-3
    updates: PositiveInt = 8
    batch_size: Annotated[int, Field(ge=1, le=1 << 20)] = 512
