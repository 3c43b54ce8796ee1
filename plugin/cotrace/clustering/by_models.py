"""The criterion `models`: the split whose clusters have the best process models.

CoTraDiC leaves this as future work. The silhouette chooses k, as mining every k takes too long.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from cotrace._utils.arrays import Ints, largest_first
from cotrace._utils.errors import InputError, announce
from cotrace.clustering import by_silhouette
from cotrace.clustering.baselines import by_frequency
from cotrace.clustering.by_silhouette import choose
from cotrace.clustering.extension import labels_at_hand
from cotrace.clustering.hierarchical import cut_hierarchy
from cotrace.clustering.model_search import Scorer, Search
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.partition import Candidate, Proposal
from cotrace.clustering.pipeline import partitions_of, run
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.sample import Sample
from cotrace.log.model import Log
from cotrace.metrics.silhouette import Silhouette, silhouettes
from cotrace.models.evaluation import judge
from cotrace.models.mining import MOST_WORKERS, prepare
from cotrace.models.scores import advice
from cotrace.models.splits import Assignment
from cotrace.summaries.options import HierarchyOptions

__all__ = ["choose", "propose"]

# The default budget of mined models. It was set by timing the public logs, for some seconds a run.
_MOST, _FEWEST = 900, 40
_PER_VARIANT = 25
"""A log of few variants has few splits, so it gets at most this many models for each."""
_WORK = 1.3e8
"""The work that a default budget allows, in the units of `default_budget`."""

_SHARED = ("views", "ignore", "min_share", "sample", "seed")
"""The options that the start by behaviour takes over."""
_POOLED = 5
"""The method's candidates that the search starts from, at most. Later ones repeat the earlier."""
_SEQUENCES = 2000
"""The leaves of a hierarchy that gives a start. With more it would take longer than the search."""


def propose(problem: ClusteringProblem) -> Proposal:
    """One candidate: the best that a search by models finds, starting from the method's."""
    prepare(MOST_WORKERS)  # pm4py loads while the method searches
    sample = Sample(problem)
    proposal = by_silhouette.propose_on(sample)
    k = problem.options.k or choose(problem, partitions_of(problem, proposal)).k
    candidates = proposal.candidates[k]
    labels = _best_labels(sample, k, candidates)
    splits = [Assignment.numbered(labels)]
    [models] = judge(
        problem.log, splits, silhouettes_in(problem, splits), problem.options, problem.progress
    )
    best = Candidate(labels=labels, rounds=candidates[0].rounds, models=models)
    return replace(proposal, candidates={k: [best]}, tree=None)


def silhouettes_in(
    problem: ClusteringProblem, splits: Sequence[Assignment]
) -> list[Silhouette | None]:
    """The silhouettes that a run on this problem reports for splits of the cases at hand."""
    return silhouettes(
        problem.log,
        [split.labels for split in splits],
        views=problem.views.scored,
        exact=problem.options.exact,
        progress=problem.progress,
    )


def default_budget(log: Log) -> int:
    """Fewer models where each takes longer: mining grows with variants' events and activities."""
    variants = log.traces.variants.sequences
    activities = max(len(variants.names), 1)
    work = activities * (len(variants.codes) / 2 + 200 * activities)
    return int(np.clip(min(_WORK / work, _PER_VARIANT * len(variants)), _FEWEST, _MOST))


def _best_labels(sample: Sample, k: int, candidates: Sequence[Candidate]) -> Ints:
    """The labels of the cases at hand, largest cluster first."""
    problem = sample.problem
    budget = problem.options.evaluations or default_budget(problem.log)
    starts = list(islice(_starts(sample, k, candidates), max(3, budget // (4 * k))))
    k = max(int(labels.max()) + 1 for labels in starts)
    smallest = [np.bincount(labels, minlength=k).min() for labels in starts]
    min_size = min(problem.options.min_cluster_size(len(problem.log)), max(smallest))
    starts = [labels for labels, size in zip(starts, smallest, strict=True) if size >= min_size]
    labels = _search(sample, budget, k, min_size, starts) if k > 1 else starts[0]
    numbered = np.empty(len(labels), np.int64)
    numbered[problem.order] = largest_first(labels[problem.order])
    return numbered


def _search(sample: Sample, budget: int, k: int, min_size: int, starts: list[Ints]) -> Ints:
    search = Search(sample, Scorer(sample.problem, budget), k, min_size)
    labels = search.best(starts)
    if search.hopeless:
        remedy = advice(sample.problem.options.for_smaller_models())
        announce([f"the search by models ended early, as some clusters got no model. {remedy}"])
    return labels


def _starts(sample: Sample, k: int, candidates: Sequence[Candidate]) -> Iterator[Ints]:
    """Splits of the cases at hand, from the method, frequencies, behaviour and summaries."""
    problem = sample.problem
    min_size = problem.options.min_cluster_size(len(problem.log))
    of_sample = (
        each.labels[sample.cases] if each.cases is None else each.labels
        for each in candidates
        if each.labels is not None
    )
    pooled = (labels_at_hand(problem, sample.cases, each) for each in islice(of_sample, _POOLED))
    yield next(pooled)
    yield by_frequency(problem.log, problem.order, k, min_size)
    yield from _by_behaviour(problem, k)
    yield from _from_summaries(problem, k, min_size)
    yield from pooled


def _by_behaviour(problem: ClusteringProblem, k: int) -> list[Ints]:
    """The default criterion's split, unless the cases do too few different things for it."""
    options = ClusterOptions(k=k, **{name: getattr(problem.options, name) for name in _SHARED})
    try:
        return [run(replace(problem, options=options)).partition.labels]
    except InputError:
        return []


def _from_summaries(problem: ClusteringProblem, k: int, min_size: int) -> Iterator[Ints]:
    """Hierarchical splits by edit distance: on the user's summary or the traces, and on topics."""
    log = problem.viewed
    options = HierarchyOptions.among({**vars(problem.options), "max_sequences": _SEQUENCES})
    topics = replace(options, by=(), topic_file=None, topics=max(2, len(log.activity.names) // 3))
    for each in (options, topics):
        try:
            hierarchy = cut_hierarchy(log, each, [k], min_size, problem.progress)
        except InputError:  # too few distinct summaries for k clusters
            continue
        yield from hierarchy.labels.values()
