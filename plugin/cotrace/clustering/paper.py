"""The methods of the CoTraDiC paper, each one run with no size floor."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from cotrace.clustering.cotraining import Plan, cotrain
from cotrace.clustering.medoids import THOROUGH, k_medoids
from cotrace.clustering.partition import Candidate, Proposal
from cotrace.clustering.sample import Sample
from cotrace.metrics.silhouette import scores


def cotradic(sample: Sample, ks: Sequence[int]) -> Proposal:
    """Algorithm 1."""
    candidates = {k: [_one_run(sample, sample.plan(k, THOROUGH))] for k in ks}
    return sample.proposal(candidates, *sample.cotraining_notices())


def ensemble(sample: Sample, ks: Sequence[int]) -> Proposal:
    """eCLUS: the consensus of the views' own clusterings, with no co-training."""
    plans = [replace(sample.plan(k, THOROUGH), rounds=0) for k in ks]
    return sample.proposal({plan.k: [_one_run(sample, plan)] for plan in plans})


def joint(sample: Sample, ks: Sequence[int]) -> Proposal:
    """jCLUS: k-medoids on all the views' features side by side."""
    space, candidates = sample.space, {}
    for k in ks:
        labels = k_medoids(space.joint_block, space.weights, k, THOROUGH, sample.problem.rng(k))
        candidates[k] = [sample.candidate(labels)]
    return sample.proposal(candidates)


def _one_run(sample: Sample, plan: Plan) -> Candidate:
    space, problem = sample.space, sample.problem
    (run,) = cotrain(space, plan, [problem.rng(plan.k)], partial(scores, space), problem.progress)
    return sample.candidate(run.labels, rounds=len(run.silhouettes) - 1)
