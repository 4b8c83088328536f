"""Batches of multi-agent environments, with EnvPool's Gymnasium interface."""

from go2_policy.team.policy import Arena
from go2_training.pool.factory import make
from go2_training.pool.pool import Pool

__all__ = ["Arena", "Pool", "make"]
