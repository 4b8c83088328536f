"""Proximal policy optimisation, with a privileged critic and an estimator."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, Callable, Iterator

import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_training.env.env import Observation, Transition
from go2_training.learn.algorithm import Algorithm
from go2_training.learn.imitation import Imitation
from go2_training.learn.ranks import Ranks
from go2_training.learn.rollout import Batch, Frames
from go2_training.learn.soap import Soap
from go2_training.learn.spread import relative_spread
from go2_training.learn.task import Task
from go2_training.learn_config import PpoConfig
from go2_training.networks.actor import ActorCritic, Policy, flatten

if TYPE_CHECKING:
    from go2_training.config import TrainConfig

_SAVED = ("rate", "iteration", "guided_until", "actor_starts_at")


def advantages(
    reward: Tensor,
    value: Tensor,
    next_value: Tensor,
    terminated: Tensor,
    truncated: Tensor,
    config: PpoConfig,
) -> Tensor:
    """Generalised advantage estimation over (steps, robots). Only a fall forfeits `next_value`."""
    result = reward + config.gamma * next_value * ~terminated - value
    carry = config.gamma * config.gae_lambda * ~(terminated | truncated)
    for step in range(len(result) - 2, -1, -1):
        result[step] += carry[step] * result[step + 1]
    return result


class Ppo(Algorithm):
    """The ranks keep equal weights by equal gradients.

    A method that builds on PPO is a subclass. It changes the rewards in `step`, adds to the actor's `losses`,
    trains networks of its own in `learn`, and keeps them in `state_dict`.
    """

    curves = ("std",)

    def __init__(self, task: Task, run: TrainConfig, ranks: Ranks) -> None:
        super().__init__(task, run, ranks)
        self.config = config = run.ppo
        env, network = task.env, task.network
        self._seen, self._estimated = (
            torch.tensor(columns, dtype=torch.long, device=env.device)
            for columns in (task.critic_columns, task.estimated_columns)
        )
        critic_inputs = len(self._seen) + env.observation.privileged.shape[1]
        self.model = ActorCritic(network, task.actor(), task.action_size, critic_inputs, len(self._estimated))
        self.weights, self._gradients = flatten(self.model.to(env.device))
        self._mirror = task.mirror(self.model) if network.mirror else None
        self._symmetrize(self.weights)
        self.actor, self.average = self.model.actor, self.weights.clone()

        kind = Soap if config.optimizer == "soap" else torch.optim.Adam
        steered = [weight for name, weight in self.model.named_parameters() if not name.startswith("critic.")]
        groups: Any = [{"params": steered}, {"params": self.model.critic.parameters()}]
        self._optimizers = [kind(groups, lr=config.learning_rate)]
        self._estimator = getattr(self.model.actor, "estimator", None)
        if self._estimator is not None:
            self._optimizers.append(torch.optim.Adam(self._estimator.parameters(), config.estimator_rate))
        self._memory = getattr(self.model.actor, "memory", None)
        self._state = torch.zeros(
            env.count, self._memory.state_size if self._memory else 0, device=env.device
        )
        # Spread evenly, as neighbours share a kind of terrain.
        told = (torch.arange(env.count + 1, device=env.device) * network.privileged_share).ceil().diff()
        self._told = told[:, None] if network.privileged_share else None
        self._finite = torch.ones((), dtype=torch.bool, device=env.device)
        self._imitation, self._cloning = Imitation(task, run.imitation), run.imitation.warm_start.cloning
        self.rate = config.learning_rate
        self.guided_until = self.actor_starts_at = run.imitation.warm_start.iterations

    @property
    def _warming(self) -> bool:
        return self.iteration < self.guided_until

    def iterate(self, after_step: Callable[[], None]) -> tuple[int, dict[str, float]]:
        batch = self.collect(after_step)
        return len(batch.value), self.learn(batch)

    def step(self, action: Tensor) -> Transition:
        """One step of every robot, while it collects."""
        return self.task.step(action)

    def losses(self, part: Batch, mean: Tensor) -> dict[str, Tensor]:
        """Added to PPO's own on each minibatch, and logged. `mean` is the actor's output."""
        return self._imitation.losses(mean, part.advice, False)

    def averaged_actor(self) -> Policy:
        model = copy.deepcopy(self.model)
        torch.nn.utils.vector_to_parameters(self.average.clone(), model.parameters())
        return model.actor.cpu().eval()

    def start_from(self, weights: dict[str, Tensor], origin: dict[str, Any]) -> None:
        """A new critic learns alone for a while."""
        self.actor.load_state_dict(weights)
        if "action_std" in origin:
            self.model.log_std.data.copy_(
                torch.tensor(origin["action_std"]).clamp(min=self.config.min_start_std).log()
            )
        self._symmetrize(self.weights)
        self.average.copy_(self.weights)
        self.guided_until, self.actor_starts_at = 0, self.config.critic_warmup

    def export(self, origin: dict[str, Any]) -> Any:
        stds = [round(std, 4) for std in self.model.log_std.exp().tolist()]
        return super().export({**origin, "action_std": stds})

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "average": self.average,
            "optimizers": [optimizer.state_dict() for optimizer in self._optimizers],
            "first_rate": self.config.learning_rate,
            **{name: getattr(self, name) for name in _SAVED},
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.model.load_state_dict(saved["model"])
        self.average.copy_(saved["average"])
        for optimizer, state in zip(self._optimizers, saved["optimizers"]):
            optimizer.load_state_dict(state)
        for name in _SAVED:
            setattr(self, name, saved[name])
        if saved["first_rate"] != self.config.learning_rate:  # A new one takes the steered one's place.
            self.rate = self.config.learning_rate

    def _critic_features(self, observation: Observation) -> Tensor:
        seen = observation.policy.index_select(1, self._seen)
        return self.model.critic[:-1](torch.cat([seen, observation.privileged], 1))

    def _value(self, observation: Observation) -> Tensor:
        return self.model.critic[-1](self._critic_features(observation))[:, 0]

    @torch.no_grad()
    def _emphasis(self, batch: Batch) -> Tensor:
        """How much each sample counts."""
        if not self.config.advantage_scaling:
            return torch.ones_like(batch.value)
        seen = batch.observation.index_select(0, torch.arange(len(batch.value), device=self.env.device))
        features = self._critic_features(Observation(seen, batch.privileged))
        return relative_spread(features, batch.advantage) ** -self.config.advantage_scaling

    def _standardized(self, values: Tensor) -> Tensor:
        mean, square = self.ranks.mean(torch.stack([values.mean(), values.square().mean()]))
        return (values - mean) / ((square - mean**2).clamp(min=0).sqrt() + 1e-8)

    def _act(self, seen: Tensor, privileged: Tensor) -> tuple[Tensor, Tensor]:
        """The mean actions, and the batch's `context`."""
        actor: Any = self.actor
        if self._memory is not None:
            fresh = self.task.fresh()[:, None]
            state = self._state * ~fresh
            output, self._state = self._memory(seen, state)
            return actor.head(actor.features(seen, output)), torch.cat([state, fresh], 1)
        context = self._state if self._told is None else self._told
        return actor.head(self._features(seen, privileged, context)), context

    def _features(self, seen: Tensor, privileged: Tensor, context: Tensor) -> Tensor:
        """The actor's. With a memory, the rows are whole sequences."""
        actor: Any = self.actor
        if self._memory is not None:
            seen_in_turn, context = (x.unflatten(0, (self.config.steps, -1)) for x in (seen, context))
            outputs = self._memory.unroll(seen_in_turn, context[0, :, :-1], context[..., -1] > 0)
            return actor.features(seen, outputs.flatten(0, 1))
        if self._told is not None:
            truth = privileged.index_select(1, self._estimated)
            return actor.features(seen, truth.where(context > 0, actor.estimator(seen)))
        return actor.features(seen)

    def _minibatches(self, samples: int, count: int) -> Iterator[Tensor]:
        """The rows of each. A memory learns from all the steps of some robots."""
        env, length = self.env, self.config.steps if self._memory else 1
        order = torch.randperm(samples // length, generator=env.random.generator, device=env.device)
        later = env.count * torch.arange(length, device=env.device)[:, None]
        return ((first + later).flatten() for first in order.tensor_split(count))

    @torch.no_grad()
    def collect(self, after_step: Callable[[], None] = lambda: None) -> Batch:
        env, model, steps = self.env, self.model, self.config.steps
        plain = type(model.actor).pin is Policy.pin
        frames = Frames(env, steps) if plain and Frames.worthwhile(env) else None  # type: ignore[arg-type]
        std, seen, rows, endings = model.log_std.exp(), [], [], []
        for step in range(steps):
            observation = env.observation
            pinned = model.actor.pin(observation.policy)
            if frames:
                frames.add()
            else:
                seen.append(pinned)
            mean, context = self._act(pinned, observation.privileged)
            action = mean + std * torch.randn(mean.shape, generator=env.random.generator, device=env.device)
            advice = self._imitation.advise(self._warming)
            _, reward, terminated, truncated, final = self.step(action)
            after_step()
            value = self._value(observation)
            rows.append(
                (observation.privileged, mean, action, value, reward, terminated, truncated, advice, context)
            )
            if final is not env.observation:
                ids = truncated.nonzero()[:, 0]
                endings.append((step * env.count + ids, *(part.index_select(0, ids) for part in final)))
        privileged, mean, action, value, reward, terminated, truncated, *rest = map(torch.stack, zip(*rows))
        next_value = torch.cat([value[1:], self._value(env.observation)[None]])
        if endings:
            samples, *last = map(torch.cat, zip(*endings))
            next_value.view(-1).index_copy_(0, samples, self._value(Observation(*last)))
        reward = self.task.priced(reward, terminated, self.config.gamma)
        advantage = advantages(reward, value, next_value, terminated, truncated, self.config)
        observations: Any = frames or torch.cat(seen)
        return Batch(
            observations, *(x.flatten(0, 1) for x in (privileged, mean, action, value, advantage, *rest))
        )

    def learn(self, batch: Batch) -> dict[str, float]:
        """Update the networks from one iteration's samples. Gives figures to log."""
        config = self.config
        old_log_std = self.model.log_std.detach().clone()
        emphasis = self._emphasis(batch)
        advantage = self._standardized(emphasis * batch.advantage)
        history: list[Tensor] = []
        # An actor that was held still has left the optimizer no measure of its gradients, and full steps
        # would wreck it: start the optimizer afresh, and gently.
        waking = self.iteration == self.actor_starts_at > self.guided_until
        if waking:
            self._optimizers[0].state.clear()
        cloning = self._cloning if self._warming else None
        minibatches = min(cloning.minibatches, len(batch.value) // 2) if cloning else config.minibatches
        if self._memory is not None:
            minibatches = min(minibatches, self.env.count)
        updates = config.epochs * minibatches
        for _ in range(config.epochs):
            for rows in self._minibatches(len(batch.value), minibatches):
                part = Batch(*(values.index_select(0, rows) for values in batch))
                loss, figures = self._loss(part, advantage[rows], emphasis[rows], old_log_std)
                metrics = self._backward(loss, torch.stack(list(figures.values())).detach())
                if config.steer == "minibatch":
                    self._steer_by_minibatch(float(metrics[0]))
                rate, share = self.rate, (len(history) + 1) / (4 * updates) if waking else 1.0
                if cloning:  # The rate rises over the first iteration, then falls to PPO's.
                    done = self.iteration + (len(history) + 1) / updates
                    rate += (cloning.learning_rate - rate) * (1 - done / self.guided_until)
                    share = min(done, 1.0)
                steered, critic = self._optimizers[0].param_groups
                steered["lr"], critic["lr"] = share * rate, share * max(rate, config.min_critic_rate)
                self._descend(self._optimizers[0])
                if self._estimator is not None:
                    metrics[2] = self._fit_estimator(part, self._estimator)
                history.append(metrics)
        if not self._finite:
            raise Go2Error("the gradient is not finite: lower the reward weights, then go on with --resume")
        kl = float(torch.stack(history[-minibatches:])[:, 0].mean())
        if config.steer == "iteration":
            self._steer(min(max((self._target_kl() / (kl + 1e-12)) ** 0.25, 0.7), 1.2))
        self.iteration += 1
        self.average.lerp_(self.weights, 1 / min(config.average_over, 1 + self.iteration / 10))
        means = dict(zip(figures, torch.stack(history).mean(0).tolist()))
        std = float(self.model.log_std.detach().exp().mean())
        return {**means, "kl": kl, "rate": self.rate, "std": std}

    def _loss(
        self, part: Batch, advantage: Tensor, emphasis: Tensor, old_log_std: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and figures: the KL divergence, the value's loss, the estimator's, and the added ones."""
        config, model = self.config, self.model
        features, log_std = self._features(part.observation, part.privileged, part.context), model.log_std
        mean, std, old_std = model.actor.head(features), log_std.exp(), old_log_std.exp()
        surprise = ((part.action - mean) / std).square() - ((part.action - part.mean) / old_std).square()
        ratio = torch.exp((-0.5 * surprise.sum(1) - (log_std - old_log_std).sum()).clamp(max=10))
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - config.clip, 1 + config.clip) * advantage)

        change = self._value(Observation(part.observation, part.privileged)) - part.value
        errors = (change - part.advantage).square()
        if config.clip_value:
            errors = torch.maximum(
                errors, (change.clamp(-config.clip, config.clip) - part.advantage).square()
            )
        value_loss, estimator_loss = (emphasis * errors).mean(), errors.new_zeros(())
        if model.probe is not None:
            probed = features[:, : model.probe.in_features]
            estimator_loss = (model.probe(probed) - self._truth(part)).square().mean()
        loss, added = config.value_weight * value_loss, {}
        if self.iteration >= self.actor_starts_at:
            loss = loss - gain.mean() - config.entropy_weight * log_std.sum()
            loss = loss + config.estimator_weight * estimator_loss
            added = self.losses(part, mean)
        elif self._warming:
            added = self._imitation.losses(mean, part.advice, True)
            loss = loss + config.estimator_weight * estimator_loss
        elif model.probe is not None:
            loss = loss + (model.probe(probed.detach()) - self._truth(part)).square().mean()
        with torch.no_grad():
            distance = (old_std.square() + (part.mean - mean).square().mean(0)) / (2 * std.square())
            kl = (log_std - old_log_std + distance - 0.5).sum()
        figures = {"kl": kl, "value_loss": value_loss, "estimator_loss": estimator_loss}
        return sum(added.values(), loss), {**figures, **{f"loss/{name}": x for name, x in added.items()}}

    def _truth(self, part: Batch) -> Tensor:
        return part.privileged.index_select(1, self._estimated)

    def _fit_estimator(self, part: Batch, estimator: torch.nn.Module) -> Tensor:
        """One supervised step on four fifths of the minibatch. Returns the error on the rest."""
        errors = (estimator(part.observation) - self._truth(part)).square()
        cut = max(1, len(errors) * 4 // 5)
        held_out = self._backward(errors[:cut].mean(), errors[cut:].mean().detach()[None])
        self._descend(self._optimizers[1])
        return held_out[0]

    def _backward(self, loss: Tensor, metrics: Tensor) -> Tensor:
        """Set the gradients to their mean over the ranks, and return that of `metrics`."""
        self._gradients.zero_()
        loss.backward()
        if self.ranks.size == 1:
            return metrics
        shared = self.ranks.mean(torch.cat([metrics, self._gradients]))
        self._gradients.copy_(shared[len(metrics) :])
        return shared[: len(metrics)].clone()

    def _descend(self, optimizer: torch.optim.Optimizer) -> None:
        self._symmetrize(self._gradients)
        norm = self._gradients.norm()
        self._finite &= norm.isfinite()  # Read once an iteration, so that a GPU need not wait here.
        self._gradients.mul_((self.config.max_gradient_norm / (norm + 1e-12)).clamp(max=1)).nan_to_num_()
        optimizer.step()
        self._symmetrize(self.weights)

    def _symmetrize(self, values: Tensor) -> None:
        if self._mirror:
            values.add_(values.index_select(0, self._mirror.order) * self._mirror.signs).mul_(0.5)

    def _target_kl(self) -> float:
        config = self.config
        slowing = 1 + (self.iteration / config.kl_halved_at) ** 2 if config.kl_halved_at else 1
        return max(config.target_kl / slowing, config.min_kl)

    def _steer_by_minibatch(self, kl: float) -> None:
        if kl > 2 * self._target_kl():
            self._steer(1 / 1.5)
        elif 1e-6 < kl < self._target_kl() / 2:  # The first minibatch has none, bar rounding.
            self._steer(1.5)

    def _steer(self, factor: float) -> None:
        if self.iteration >= self.actor_starts_at:
            low, high = self.config.rate_limits
            self.rate = min(max(self.rate * factor, low), high)
