"""The sample in which examples are asked for and learned from, and its natural groupings."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace.clustering.behaviour import starts
from cotrace.clustering.behaviour.criterion import sources_of
from cotrace.clustering.behaviour.mixture import weightings
from cotrace.clustering.behaviour.rows import Rows
from cotrace.clustering.behaviour.sample import DISTINCT_CASES, first_distinct, first_drawn
from cotrace.clustering.problem import ClusteringProblem
from cotrace.log.sampling import drawn_order

_SCALES = (3, 6, 12, 24)
"""The numbers of clusters in the quick clusterings. Without the small ones, examples of a large
group stand only for their neighbours; without the large ones, a small group has no cluster."""
_MOST_EXAMPLES = 500
"""The examples that are learned from. Time grows with their cube, and further ones add little."""
_STEPS = 3
"""The steps of k-means, and then of EM. The clusterings are many, so none need be exact."""
_SMALL = 0.05
"""Added to a cluster's share in scaling. Lower lets a few odd cases outweigh the large groups."""


@dataclass(frozen=True, eq=False)
class CaseSpace:
    """The positions of some `cases` with their `rows`. The examples come first among them.

    `labels` has each example's group, numbered as by `named_groups`. Unfinished cases are
    included, as a user may well give them a name of their own.
    """

    cases: Ints
    rows: Rows
    labels: Ints
    unfinished: Flags
    seed: int

    @classmethod
    def of(cls, problem: ClusteringProblem) -> "CaseSpace":
        """A random sample of a run's cases, and its examples."""
        log, options, sources = problem.seen, problem.options, sources_of(problem)
        _, groups = named_groups(problem)
        drawn = first_drawn(log, options.sample, options.seed)
        drawn = first_distinct(log, sources, drawn, options.sample or DISTINCT_CASES)
        named = np.flatnonzero(groups >= 0)
        examples = _spread(named[drawn_order(log.ids.take(named), options.seed)], groups)
        cases = np.concatenate([examples, drawn[~np.isin(drawn, examples)]])
        sample = log.take(cases)
        rows = Rows.of(sample, sources.fitted(sample, cases), groups=groups[cases])
        return cls(cases, rows, groups[examples], sample.unfinished, options.seed)

    @cached_property
    def memberships(self) -> Floats:
        """Each row's membership of each cluster of many quick clusterings: (rows, clusters).

        Cases that often share a cluster tend to be of one kind, even if they share few traits.
        """
        rows, rng = self.rows, np.random.default_rng(self.seed)
        points = starts.embed(rows, rng)
        weights = weightings(rows.traits)[[1, 1, 2]]  # the last embedding is that of activities
        found = []
        for k in np.unique(np.minimum(_SCALES, len(rows))).tolist():
            memberships = _k_means(points[..., :k], rows.weights, k, rng)
            for _ in range(_STEPS):
                memberships = rows.memberships(rows.counts_of(memberships), weights)
            found.append(memberships.reshape(-1, len(rows)))
        return np.vstack(found).T

    @cached_property
    def cluster_weights(self) -> Floats:
        """How much each column of `memberships` counts: sharing a small cluster says more."""
        return 1 / (self.rows.weights @ self.memberships / self.rows.totals[0] + _SMALL)


def named_groups(problem: ClusteringProblem) -> tuple[tuple[str, ...], Ints]:
    """The names of the user's groups in order, and each case's place among them or else -1."""
    ids, names = problem.log.ids, tuple(sorted(set(problem.examples.values())))
    number_of = {name: number for number, name in enumerate(names)}
    by_id = np.full(len(ids.names) + 1, -1)
    for case, name in problem.examples.items():
        by_id[bisect_left(ids.names, case)] = number_of[name]
    return names, by_id[ids.codes]


def _spread(examples: Ints, groups: Ints) -> Ints:
    """As many of these examples as are learned from, taken from each group in turn."""
    by_group = np.argsort(groups[examples], kind="stable")
    ordered = groups[examples][by_group]
    turns = np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
    most = max(_MOST_EXAMPLES, groups.max() + 1)
    return examples[by_group][np.argsort(turns, kind="stable")[:most]]


def _k_means(points: Floats, weights: Floats, k: int, rng: np.random.Generator) -> Floats:
    """Weighted k-means++ in each embedding at once, as memberships: (embeddings, k, rows)."""
    each = np.arange(len(points))
    columns = np.ascontiguousarray(points.mT)
    norms = np.square(columns).sum(axis=1)
    centres = np.empty((len(points), k, points.shape[2]), np.float32)
    nearest = np.full(norms.shape, 1e9, np.float32)
    odds = weights / rng.standard_exponential((k, len(weights)), np.float32).clip(min=1e-9)
    for cluster in range(k):
        drawn = (nearest * odds[cluster]).argmax(axis=1)
        centres[:, cluster] = points[each, drawn]
        products = (centres[:, cluster, np.newaxis] @ columns)[:, 0]
        nearest = np.minimum(nearest, norms - 2 * products + norms[each, drawn, np.newaxis])
    for _ in range(_STEPS):
        closeness = centres @ columns - np.square(centres).sum(axis=2, keepdims=True) / 2
        is_member = closeness == closeness.max(axis=1, keepdims=True)
        members = is_member * weights
        centres = members @ points / (members.sum(axis=2, keepdims=True) + 1e-9)
    return is_member.astype(np.float32)
