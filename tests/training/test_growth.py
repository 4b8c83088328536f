"""`--from` into a wider actor with a longer history."""

import pytest
import torch

from go2_policy import Go2Error
from go2_policy.bundle.bundle import Bundle
from go2_training.config import load_config
from go2_training.networks.mirror import action_mirror, observation_mirror
from support.training import fine_tuner, make_learner

WIDER, LONGER = "network.actor=[20,10]", "env.policy.observation.history=[0,2,1,7,3]"


def child_of(parent, *changes):
    return fine_tuner(parent, "env.count=8", *changes)


@pytest.fixture(scope="module", params=[None, [6]], ids=["plain", "with an estimator"])
def parent(request, tmp_path_factory):
    folder, network = tmp_path_factory.mktemp("parent"), {"actor": [12, 8], "estimator": request.param}
    ppo = make_learner(load_config("quick", {"env": {"count": 8}, "ppo": {"steps": 6}, "network": network}))
    ppo.learn(ppo.collect())
    ppo.average *= 3
    ppo.export({"network": ppo.task.network.model_dump(mode="json")}).save(folder)
    return folder


def test_a_grown_actor_starts_with_its_parents_actions_and_symmetry(parent):
    ppo, old = child_of(parent, WIDER, LONGER), Bundle.load(parent)
    slots = [slot[:3] for slot in ppo.env.config.policy.slots()]
    seen = torch.randn(5, len(slots))
    expected = old.network(5)(seen[:, [slots.index(slot[:3]) for slot in old.spec.slots()]].numpy())
    actor = ppo.averaged_actor().requires_grad_(False)
    assert abs(expected).mean() > 0.01 and actor(seen).numpy() == pytest.approx(expected, abs=1e-5)
    image = observation_mirror(ppo.env.config.policy)
    torch.testing.assert_close(actor(image(seen)), action_mirror(ppo.env)(actor(seen)))


def test_every_new_weight_comes_into_use(parent):
    ppo = child_of(parent, WIDER, LONGER, "ppo.critic_warmup=0", "ppo.steps=6")
    assert not ppo.model.actor.head.weight.all()
    ppo.learn(ppo.collect())
    assert all(weights.all() for weights in (ppo.model.actor.body[0].weight, ppo.model.actor.head.weight))


@pytest.mark.parametrize(
    "change, cause",
    [
        ("network.actor=[10,8]", "layer of 12 units"),
        ("network.actor=[12,9]", "an even number"),
        ("network.actor=[12,8,8]", "keep their number"),
        ("env.policy.observation.history=[0,1,2]", "at age 3"),
    ],
)
def test_what_would_lose_part_of_the_parent_is_refused(parent, change, cause):
    with pytest.raises(Go2Error, match=cause):
        child_of(parent, change)
