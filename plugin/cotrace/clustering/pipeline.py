"""A run from start to end. `run` has the order of the work."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import InputError, counted, spell
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.backend import Backend, collect
from cotrace.clustering.extension import extend, largest_first_in_log
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.partition import Alternative, Choice, Clustering, Partition, Proposal
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.registry import criterion_entry
from cotrace.log.model import activity_names, check_patterns
from cotrace.views.features import Features
from cotrace.views.kernel import one_blas_thread

_MOST_SHARE_OF_A_HALF = 0.25
"""The most that the floor may ask of each half of a cluster that is divided. At 0.5 only equal
halves would pass, and near 0 a small cluster would just lose its outliers."""


class Criterion(Protocol):
    """The functions of a module that `registry.CRITERIA` names."""

    def propose(self, problem: ClusteringProblem) -> Proposal:
        """Candidates for the k that was asked for, or else for each k that is worth trying."""

    def choose(self, problem: ClusteringProblem, partitions: Mapping[int, Partition]) -> Choice:
        """The number of clusters, where the user gave none."""


def run(problem: ClusteringProblem) -> Clustering:
    """Split a log: propose candidates, extend them to all cases, and choose k."""
    options = problem.options
    criterion: Criterion = criterion_entry(options.select).load()
    with one_blas_thread(), problem.backend.working():
        proposal = criterion.propose(problem)
        partitions = partitions_of(problem, proposal)
        if not partitions:
            raise InputError(f"found no split into so many clusters; choose a lower {spell('k')}")
        choice = Choice(options.k) if options.k else criterion.choose(problem, partitions)
    clustering = Clustering(
        log=problem.log,
        backend=problem.backend,
        options=replace(options, split=()),
        partitions=partitions,
        k=choice.k,
        reason=choice.reason,
        measured=dict(choice.silhouettes),
        views=proposal.views,
        sample=proposal.sample,
        own_views=problem.own_views,
        examples=problem.examples,
        tree=proposal.tree,
        notices=(*floor_notices(problem), *problem.backend.notices, *proposal.notices),
    )
    for cluster in options.split:
        clustering = divide(clustering, cluster, problem.progress)
    return clustering


def prepare(
    backend: Backend,
    options: ClusterOptions,
    own_views: Mapping[str, Features],
    progress: Progress,
    examples: Mapping[str, str] | None = None,
) -> ClusteringProblem:
    """The problem of splitting a user's log, once the options are checked against it."""
    if options.ignore:
        check_patterns(options.ignore, set().union(*collect(backend, activity_names, progress)))
    return ClusteringProblem(backend, options, own_views, progress, examples or {})


def partitions_of(problem: ClusteringProblem, proposal: Proposal) -> dict[int, Partition]:
    """For each k, the best candidate that meets the size floor, as a split of the whole log."""
    partitions = {}
    for k, candidates in proposal.candidates.items():
        partition = extend(problem, candidates)
        if not proposal.ordered:
            partition = largest_first_in_log(problem, partition)
        partitions[k] = _checked(problem, partition, k)
    return partitions


def _checked(problem: ClusteringProblem, partition: Partition, k: int) -> Partition:
    """The same split, with a notice if it lacks clusters or misses the size floor."""
    filled = [size for size in partition.sizes if size]
    smallest = min(size for size in partition.floored_sizes if size)
    notices = list(partition.notices)
    if len(filled) < k:
        notices.append(f"the method found only {counted(len(filled), 'cluster')}, not {k}")
    if smallest < problem.min_cluster_size:
        notices.append(
            f"found no split into {k} with {counted(problem.min_cluster_size, 'case')} in "
            f"every cluster; this is the closest, whose smallest has {counted(smallest, 'case')}"
        )
    return replace(partition, notices=tuple(notices))


def floor_notices(problem: ClusteringProblem) -> list[str]:
    """The notice that the size floor was lowered, if k clusters cannot all meet it."""
    options, cases = problem.options, problem.cases
    if options.floor_is_possible(cases):
        return []
    return [
        f"{options.k} clusters cannot each have {100 * options.min_share:g}% of the {cases:,} "
        f"cases, so the floor is {counted(problem.min_cluster_size, 'case')}; to set "
        f"another, use {spell('min_share')}"
    ]


def given(problem: ClusteringProblem, partition: Partition) -> Clustering:
    """The clustering that a split of the whole log is, with no search."""
    return Clustering(
        log=problem.log,
        backend=problem.backend,
        options=problem.options,
        partitions={partition.k: partition},
        k=partition.k,
        views=(),
        sample=np.empty(0, np.int64),
        origin="labels",
        notices=problem.backend.notices,
    )


def corrected(before: Clustering, partition: Partition) -> Clustering:
    """The run with this split alone, numbered by size, as one whose labels the user gave."""
    bare = replace(partition, score=None, rounds=None, models=None, notes=(), notices=())
    numbered = largest_first_in_log(ClusteringProblem.of(before), bare)
    return replace(before.with_only(numbered), origin="labels", source=None, attribute=None)


def rerun(clustering: Clustering, cases: Ints, progress: Progress = silent) -> Ints:
    """Cluster only the cases at these positions, by the same criterion and k; gives their labels.

    Raises `InputError` if they are too much alike for that.
    """
    options = replace(clustering.options, k=clustering.k, k_range=(), split=())
    own = {name: features.take(cases) for name, features in clustering.own_views.items()}
    backend = Backend(clustering.log.take(cases))
    return run(ClusteringProblem(backend, options, own, progress)).partition.labels


def alternatives(clustering: Clustering, progress: Progress = silent) -> list[Alternative]:
    """Search for other ways in which a log divides, if it was split by behaviour."""
    if clustering.criterion != "behaviour" or clustering.options.split:
        return []
    from cotrace.clustering.behaviour.alternatives import alternatives

    with one_blas_thread():
        found = list(alternatives(ClusteringProblem.of(clustering, progress), clustering, run))
    measures = clustering.measures
    return [replace(each, clustering=replace(each.clustering, measures=measures)) for each in found]


def divide(clustering: Clustering, cluster: int, progress: Progress) -> Clustering:
    """Divide one cluster (numbered from 1) in two, by the same method on its cases alone."""
    backend, partition = clustering.backend, clustering.partition
    index = partition.index_of(cluster)
    if not partition.sizes[index]:
        raise InputError(f"cannot divide cluster {cluster}: it has no case")
    try:
        halves = run(_halving(clustering, index, progress)).partition
    except InputError as error:
        raise InputError(f"cannot divide cluster {cluster}: {error}") from error
    move = partial(_with_half_moved, index, partition.k)
    parts = backend.map(move, partition.parts, halves.parts, reads="nothing")
    divided = replace(
        Partition.counted(backend, parts, progress),
        names=tuple(None if c == index else name for c, name in enumerate(partition.names)),
        automatic_names=partition.automatic_names,
    )
    if clustering.origin != "search":
        return corrected(clustering, divided)
    problem = ClusteringProblem.of(clustering, progress)
    numbered = _checked(problem, largest_first_in_log(problem, divided), divided.k)
    options = replace(clustering.options, split=(*clustering.options.split, cluster))
    return replace(clustering.with_only(numbered), options=options)


def _halving(clustering: Clustering, cluster: int, progress: Progress) -> ClusteringProblem:
    """The problem of halving one cluster, under the whole log's size floor where that can hold."""
    backend, partition = clustering.backend, clustering.partition
    options = clustering.options.unsteered(k=2, k_range=(), split=(), view_k=())
    if options.has_floor:
        share = options.min_share * backend.cases / partition.sizes[cluster]
        most = max(options.min_share, _MOST_SHARE_OF_A_HALF)
        options = replace(options, min_share=min(share, most))
    members = np.flatnonzero(partition.labels == cluster)
    own = {name: features.take(members) for name, features in clustering.own_views.items()}
    is_member = backend.map(partial(np.equal, cluster), partition.parts, reads="nothing")
    inner = backend.for_run(options, progress, only=is_member)
    return ClusteringProblem(inner, options, own, progress)


def _with_half_moved(cluster: int, new: int, labels: Ints, halves: Ints | None) -> Ints:
    """Move the members of `cluster` whose half is 1 to the cluster `new`."""
    labels = labels.copy()
    if halves is not None:
        labels[np.flatnonzero(labels == cluster)[halves > 0]] = new
    return labels
