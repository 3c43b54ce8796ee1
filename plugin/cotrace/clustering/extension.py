"""Extending a split from a sample to all cases.

Unless the method has a way of its own, each case gets the cluster of its nearest sampled case.
Nearness is taken between the cases' mean distances to each cluster's landmarks in each view, which
costs a few hundred distances a case.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from cotrace._utils.arrays import Floats, Ints, first_of_each, largest_first
from cotrace._utils.parallel import thread_map
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.backend import AtHand
from cotrace.clustering.behaviour.traits import FLOW
from cotrace.clustering.partition import Candidate, Extender, Found, Partition
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.sample import SAMPLE
from cotrace.clustering.transformers import (
    ProfileTransformer,
    ViewTransformer,
    edit_transformer,
    view_key,
)
from cotrace.log.model import Log
from cotrace.views.distances import Points, View
from cotrace.views.kernel import one_blas_thread, product_across
from cotrace.views.profiles import STANDARD
from cotrace.views.space import alike, tally

_TRIED = 4
"""The candidates extended, at most, to find one that meets the floor. Each costs a pass."""
_LANDMARKS = 512
"""The landmarks of all clusters together: one tile of the kernel."""
_LEAST_OF_A_CLUSTER = 16
"""The landmarks, and the sampled cases, that even a small cluster keeps. With fewer its place is
noisy; more would cost a pass of the kernel for every few clusters."""
_CELLS = 1 << 17
"""The distances to sampled cases that are held at once, so that they stay in the cache."""
_BATCH = 4096
"""The cases that a thread places between two reports of progress."""


def extend(problem: ClusteringProblem, candidates: Sequence[Candidate]) -> Partition:
    """The first candidate that meets the size floor in the whole log, or else the closest."""
    tried = []
    for candidate in candidates[:_TRIED]:
        tried.append(_extended(problem, candidate))
        if min(tried[-1].floored_sizes) >= problem.min_cluster_size:
            break
    return max(
        tried, key=lambda partition: (np.count_nonzero(partition.sizes), min(partition.sizes))
    )


def largest_first_in_log(problem: ClusteringProblem, partition: Partition) -> Partition:
    """Number the clusters by falling size. Of equal ones, that whose case is drawn first leads."""
    first_drawn = np.full(partition.k, len(problem.log))
    if len(set(partition.sizes)) < partition.k:
        np.minimum.at(first_drawn, partition.labels[problem.order], np.arange(len(problem.log)))
    ranking = np.lexsort((first_drawn, np.negative(partition.sizes)))
    return partition.renumbered(problem.backend, np.argsort(ranking))


def labels_at_hand(problem: ClusteringProblem, cases: Ints, labels: Ints) -> Ints:
    """From the labels of some `cases`, in random order, to those of all cases at hand."""
    if len(cases) == len(problem.log):
        return largest_first(labels)[np.argsort(cases)]
    return _placer(problem, cases, labels).place(problem.views.chosen, problem.progress)


def spread(
    problem: ClusteringProblem, labels: Ints, labeller: Callable[[Log], Ints] | None, whole: bool
) -> Partition:
    """The split in which the cases at hand have these `labels`, and a function labels the others.

    `whole` says whether the function reads more than the activities, resources and times.
    """
    backend = problem.backend
    label = partial(_part_labels, labels, labeller)
    parts = backend.map(label, backend.at_hand, reads="everything" if whole else "roles")
    return Partition.counted(backend, parts, problem.progress)


def _part_labels(known: Ints, labeller: Any, log: Log, at_hand: AtHand) -> Ints:
    own = known[at_hand.here]
    labels = labeller(log) if len(own) < len(log) else np.empty(len(log), np.int64)
    labels[at_hand.there] = own
    return labels


def _extended(problem: ClusteringProblem, candidate: Candidate) -> Partition:
    extender, labels, cases = candidate.extender, candidate.labels, candidate.cases
    labeller: Callable[[Log], Ints] | None = None
    whole = False
    if extender is not None:
        labeller = partial(_by_extender, extender, candidate.numbers, problem.options.ignore)
        whole = extender.needs_attributes
        if labels is None or cases is not None:
            labels = labeller(problem.log)
    else:
        assert labels is not None, "a candidate has labels or an extender"
        if problem.backend.is_sample:
            nearest = _nearest_case(problem, cases, labels)
            labeller, whole = nearest.labels, nearest.needs_attributes
        if cases is not None:
            labels = labels_at_hand(problem, cases, labels)
    labels[list(candidate.pinned)] = list(candidate.pinned.values())
    partition = spread(problem, labels, labeller, whole)
    found = {each.name: getattr(candidate, each.name) for each in fields(Found)}
    if not candidate.named_by_user:
        found["automatic_names"] = frozenset(filter(None, candidate.names))
    empty = [0] * (len(candidate.names) - partition.k)
    return replace(partition, sizes=partition.sizes + empty, **found)


def _by_extender(extender: Extender, numbers: Ints | None, ignore: Sequence[str], log: Log) -> Ints:
    labels = extender.labels(log.seen(ignore))
    return labels.astype(np.int64) if numbers is None else numbers[labels]


def _placer(problem: ClusteringProblem, cases: Ints, labels: Ints) -> "Placer":
    return Placer.of([view.take(cases) for view in problem.views.chosen], largest_first(labels))


def _nearest_case(problem: ClusteringProblem, cases: Ints | None, labels: Ints) -> "NearestCase":
    """What extends the labels of some `cases`, or of all at hand by a sample with every cluster."""
    if cases is not None:
        in_use = [problem.views.transformers[view.name] for view in problem.views.chosen]
        return NearestCase(in_use, problem.options.ignore, _placer(problem, cases, labels))
    drawn = labels[problem.order]
    rare = [np.flatnonzero(drawn == cluster)[:_LEAST_OF_A_CLUSTER] for cluster in np.unique(drawn)]
    cases = problem.order[np.union1d(np.arange(len(drawn))[:SAMPLE], np.concatenate(rare))]
    transformers, viewed = _deciding_views(problem), problem.viewed.take(cases)
    placer = Placer.of([each.view(viewed) for each in transformers], labels[cases])
    return NearestCase(transformers, problem.options.ignore, placer)


def _deciding_views(problem: ClusteringProblem) -> list[ViewTransformer]:
    """The views in which the clusters were made, and so in which cases are near."""
    options, chosen = problem.options, problem.views.transformers
    if options.select == "models":
        flow = [each for name, each in chosen.items() if view_key(name, options) in FLOW]
        return flow or list(chosen.values())
    if options.method == "hierarchical":
        return [edit_transformer(problem.viewed, options, problem.progress)]
    return list(chosen.values())


@dataclass(frozen=True, eq=False)
class NearestCase:
    """Gives a case the cluster of its nearest sampled case."""

    transformers: Sequence[ViewTransformer]
    ignore: tuple[str, ...]
    placer: "Placer"

    @property
    def needs_attributes(self) -> bool:
        """Whether some view is not a standard one."""
        return not all(
            isinstance(t, ProfileTransformer) and t.name in STANDARD for t in self.transformers
        )

    def labels(self, log: Log) -> Ints:
        """The cluster, from 0, of each case of `log`."""
        viewed = log.without(self.ignore)
        return self.placer.place([t.view(viewed) for t in self.transformers])


@dataclass(frozen=True, eq=False)
class _Landmarks:
    """Some points of one view, with each one's share of each cluster, of shape (k, points)."""

    points: Points
    shares: Floats
    spread: float

    @classmethod
    def of(cls, view: View, labels: Ints) -> "_Landmarks":
        ones = np.ones(len(labels), np.float32)
        counts = tally(labels[None], labels.max() + 1, view.index, len(view.points), ones)[0]
        shares = counts / counts.sum(axis=1, keepdims=True)
        spread = (product_across(shares, view.points, view.points) @ shares.T).mean()
        return cls(view.points, shares, float(spread) or 1.0)

    def position(self, points: Points, progress: Progress) -> Floats:
        """Each point's mean distances m to the clusters, as m / (mean(m) + 0.1 · spread).

        These are mostly proportions, as the silhouette takes them.
        """
        means = product_across(self.shares, self.points, points, progress)
        return (means / (means.mean(axis=0) + 0.1 * self.spread)).T


@dataclass(frozen=True, eq=False)
class Placer:
    """A split of some cases, ready to be extended to any others in the same views."""

    landmarks: Sequence[_Landmarks]
    anchors: Floats
    labels: Ints

    @classmethod
    def of(cls, views: Sequence[View], labels: Ints) -> "Placer":
        """From the sample's views and labels. The sample must be in random order."""
        clusters, labels = np.unique(labels, return_inverse=True)
        k = len(clusters)
        each = max(_LANDMARKS // k, _LEAST_OF_A_CLUSTER)
        marks = np.concatenate([np.flatnonzero(labels == c)[:each] for c in range(k)])
        first = first_of_each(alike(views))
        with one_blas_thread():
            landmarks = [_Landmarks.of(view.take(marks), labels[marks]) for view in views]
            pairs = zip(landmarks, views, strict=True)
            parts = [own.position(view.points, silent)[view.index[first]] for own, view in pairs]
        return cls(landmarks, np.hstack(parts, dtype=np.float64), clusters[labels[first]])

    def place(self, views: Sequence[View], progress: Progress = silent) -> Ints:
        """The cluster of each case of these views."""
        index = alike(views)
        first = first_of_each(index)
        # The nearest anchor a to x has the least ‖a‖² - 2·a·x.
        targets = np.vstack([-2 * self.anchors.T, np.square(self.anchors).sum(axis=1)])
        with one_blas_thread():
            pairs = zip(self.landmarks, views, strict=True)
            parts = [own.position(view.points, progress) for own, view in pairs]

            def nearest(cases: Ints) -> Ints:
                own = [part[view.index[cases]] for part, view in zip(parts, views, strict=True)]
                places = np.column_stack([*own, np.ones(len(cases))])
                pieces = np.array_split(places, 1 + len(cases) * len(self.anchors) // _CELLS)
                return np.concatenate([(piece @ targets).argmin(axis=1) for piece in pieces])

            batches = np.array_split(first, 1 + len(first) // _BATCH)
            found: list[Ints] = []
            for batch in thread_map(nearest, batches):
                progress("placing cases", len(found) / len(batches))
                found.append(batch)
        return self.labels[np.concatenate(found)][index]
