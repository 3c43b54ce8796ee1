"""The default method: the best of a pool of candidates that meets the size floor."""

import numpy as np

from cotrace.cotraining.algorithm import cotrain
from cotrace.selection.setting import Proposal, Setting
from cotrace.space.medoids import QUICK, k_medoids
from cotrace.space.silhouette import scores


def pool(setting: Setting, k: int) -> Proposal:
    """Rank every round's consensus of several runs."""
    space = setting.space
    rngs = [setting.rng(k, restart) for restart in range(setting.options.restarts)]
    runs = cotrain(space, setting.plan(k, QUICK), rngs, setting.progress)
    joint = k_medoids(space.joint_block, space.weights, k, QUICK, rngs[0])
    found = np.array([joint, *(step.consensus for run in runs for step in run.rounds)])
    smallest = np.minimum(space.sizes(found, k).min(axis=1), setting.floor_among(space.cases))
    best = np.lexsort((-scores(space, found), -smallest))
    restarts = np.array([run.labels for run in runs])
    return Proposal(candidates=found[best][:, space.index], restarts=restarts[:, space.index])
