"""The method `pool`: the best of many candidates that meets the size floor.

The silhouette alone favours a few slivers of outliers beside one cluster as tangled as the log. So

    objective = silhouette - Σ_c p_c · (VARIETY_WEIGHT · log v_c / log V + CROWDING_WEIGHT · p_c)

where cluster c has the share p_c of the cases and v_c of the log's V variants. The most promising
candidates then `climb`: their cases move, many at a time, along the silhouette's gradient.

The counts below bound the time that one k takes. Raising one costs time in proportion, and
lowering it makes the search more likely to miss the best split.
"""

import copy
import math
from collections.abc import Sequence

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints, first_seen
from cotrace._utils.progress import Progress
from cotrace.clustering.baselines import by_frequency
from cotrace.clustering.cotraining import cotrain, one_hot
from cotrace.clustering.medoids import QUICK, k_medoids
from cotrace.clustering.partition import Candidate, Proposal
from cotrace.clustering.sample import Sample
from cotrace.metrics.silhouette import means, scores
from cotrace.views.space import Space, tally

# Both weights were tuned on the public logs; docs/method.md has their effect.
VARIETY_WEIGHT = 0.3
CROWDING_WEIGHT = 0.15

_ESTIMATED_ON = 600
"""The cases behind an estimate, whose time grows with their square and error with 1 / √n."""
_BATCH = 64
"""The splits whose variants are counted at once, which bounds memory and changes no result."""


class Objective:
    """Ranks rows of labels of a space's points. Without their `variants`, by silhouette alone.

    `min_size` is the size floor among the space's cases.
    """

    def __init__(self, space: Space, variants: Ints | None, min_size: float) -> None:
        self.space, self.min_size, self._variants = space, min_size, variants
        points = space.index if len(space) <= _ESTIMATED_ON else space.index[:_ESTIMATED_ON]
        self._subspace = Space([view.take(points) for view in space.views], keep=True)
        self._subspace_points = points[self._subspace.first]

    def with_min_size(self, min_size: float) -> "Objective":
        """The same ranking under another floor."""
        other = copy.copy(self)
        other.min_size = min_size
        return other

    def estimate(self, labels: Ints) -> Floats:
        """Each row's silhouette among the first few hundred cases."""
        return scores(self._subspace, labels[:, self._subspace_points])

    def smallest(self, labels: Ints, k: int) -> Floats:
        """Each row's smallest of `k` clusters, counted only up to the floor."""
        return self.space.sizes(labels, k).min(axis=1).astype(np.float64).clip(max=self.min_size)

    def ranked(self, labels: Ints, k: int, silhouettes: Floats | None = None) -> Ints:
        """The rows, best first: those that meet the floor by the objective, then the closest."""
        values = self.estimate(labels) if silhouettes is None else silhouettes
        if self._variants is not None and self._variants.any():
            batches = np.array_split(labels, 1 + len(labels) // _BATCH)
            values = values - np.concatenate([self._penalty(b, k, self._variants) for b in batches])
        return labels[np.lexsort((-values, -self.smallest(labels, k)))]

    def _penalty(self, labels: Ints, k: int, variants: Ints) -> Floats:
        count = int(variants.max()) + 1
        cases = tally(labels, k, variants, count, self.space.weights)
        shares = cases.sum(axis=2) / self.space.cases
        variety = np.log(np.maximum(np.count_nonzero(cases, axis=2), 1)) / np.log(count)
        return (shares * (VARIETY_WEIGHT * variety + CROWDING_WEIGHT * shares)).sum(axis=1)


_FINALISTS = 8
"""The candidates that are improved by moving cases."""
_DIFFERENT = 0.04
"""Finalists differ in at least this share of the cases."""
_KEPT = 40
"""The candidates kept of those built from cuts, and of the whole pool as reserves."""
_ALL_RUNS_UP_TO = 20
"""Up to this many clusters, a run's time grows no faster than k; measured on `bpic12`."""
_CUT_RUNS = 8
"""The runs whose clusters serve as cuts."""
_CUTS = 24
"""The cuts that splits are built from."""
_OVERLAP = 0.8
"""A cut whose Jaccard index with a better one is above this is dropped."""
_DIVIDED = 3
"""Only so many of a split's largest clusters are cut."""
_TWO_PARENTS_UP_TO = 6
"""Up to this many clusters the two best splits are cut further; above it, the best alone."""


def propose(sample: Sample, ks: Sequence[int]) -> Proposal:
    """For each k, candidates ranked by the `Objective`."""
    objective = _objective(sample)
    candidates = {k: _candidates(sample, objective, k) for k in ks}
    return sample.proposal(candidates, *sample.cotraining_notices())


def _objective(sample: Sample) -> Objective:
    """How splits are ranked. The variety of a cluster counts only if transitions are a view."""
    problem, space = sample.problem, sample.space
    variants = None
    if "transition" in sample.view_keys:
        variants = problem.viewed.traces.take(sample.cases[space.first]).variants.index
    return Objective(space, variants, problem.min_size_in_sample(len(sample.cases)))


def _candidates(sample: Sample, objective: Objective, k: int) -> list[Candidate]:
    """Gather splits into `k`, improve the most promising ones by moving cases, and rank them.

    The pool has every round's consensus and view clusterings from several runs, the joint
    clustering, the most frequent variants against the rest, and splits built from cuts.
    """
    problem, space, min_size = sample.problem, sample.space, objective.min_size
    rngs = [problem.rng(k, restart) for restart in range(_restarts(problem.options.restarts, k))]
    runs = cotrain(space, sample.plan(k, QUICK), rngs, objective.estimate, problem.progress)
    rounds = [step for run in runs for step in run.rounds]
    cotrained = [labels for step in rounds for labels in (step.consensus, *step.clusterings)]
    joint = k_medoids(space.joint_block, space.weights, k, QUICK, rngs[0])
    frequent = _by_frequency(sample, k, min_size)
    sources = [
        labels for run in runs[:_CUT_RUNS] for labels in (run.labels, *run.rounds[0].clusterings)
    ]
    cuts = _cuts([*sources, frequent], objective)
    grown = _grown(cuts, k, objective, problem.progress)
    pool = _distinct_splits(k, [*cotrained, joint, frequent, *grown[:_KEPT]])

    ranked = objective.ranked(pool, k)
    starts = filled(space, _varied(ranked, space.weights), min_size)
    finalists, silhouettes = climb(space, starts, min_size, problem.progress)
    best = objective.ranked(finalists, k, silhouettes)
    unpadded = _within_margin(sample, objective, best[0], pool)

    splits = _distinct_splits(k, [*unpadded, *best, *ranked[:_KEPT]])
    return [sample.candidate(labels) for labels in splits]


def _restarts(asked: int, k: int) -> int:
    """Fewer runs for a large k, as a run's time grows with k² and the pool's is to grow with k."""
    return asked if k <= _ALL_RUNS_UP_TO else max(1, round(asked * (_ALL_RUNS_UP_TO / k) ** 1.5))


def _within_margin(sample: Sample, objective: Objective, best: Ints, pool: Ints) -> Ints:
    """Splits better than `best` whose smallest cluster may or may not meet the log's floor.

    In a sample the floor has a safety margin, up to which `best` may have been padded. Here
    clusters may shrink below it; placing the other cases will tell whether they are large enough.
    """
    space, safe, k = sample.space, objective.min_size, int(best.max()) + 1
    least = max(sample.problem.min_size_in_sample(len(sample.cases), deviations=-3), 1)
    if least >= safe:
        return pool[:0]
    lenient = objective.with_min_size(least)
    smallest = space.sizes(pool, k).min(axis=1)
    doubtful = pool[(least <= smallest) & (smallest < safe)]
    starts = [lenient.ranked(doubtful, k)[0]] if len(doubtful) else []
    if space.sizes(best[np.newaxis], k).min() < 2 * safe:
        starts.append(best)
    if not starts:
        return pool[:0]
    climbed, _ = climb(space, np.array(starts), least, sample.problem.progress)
    smallest = space.sizes(climbed, k).min(axis=1)
    # A cluster that shrank to the very limit is a sliver, not a group of about the floor's size.
    rivals = np.vstack([best, climbed[(np.ceil(least) < smallest) & (smallest < safe)]])
    ranked = lenient.ranked(rivals, k, scores(space, rivals))
    place_of_best = (ranked == best).all(axis=1).argmax()
    return ranked[:place_of_best]


def _by_frequency(sample: Sample, k: int, min_size: float) -> Ints:
    """The sample's most frequent variants in k - 1 clusters, and the rest in one."""
    log = sample.problem.viewed.take(sample.cases)
    labels = by_frequency(log, np.arange(len(log)), k, math.ceil(min_size))
    return labels[sample.space.first]


def _cuts(clusterings: Sequence[Ints], objective: Objective) -> Flags:
    """The best clusters, each taken against the rest, without those that nearly repeat one.

    A cut is a row that marks the points on its smaller side.
    """
    weights = objective.space.weights
    clusters = one_hot(clusterings)
    is_majority = clusters @ weights > weights.sum() / 2
    sides = np.abs(clusters - is_majority[:, None])
    sides = sides[sides @ weights >= objective.min_size]
    kept = np.empty((0, len(weights)), bool)
    if not len(sides):
        return kept
    for side in objective.ranked(_distinct(sides.astype(np.int64)), 2) > 0:
        shared, either = (kept & side) @ weights, (kept | side) @ weights
        if (shared <= _OVERLAP * either).all():
            kept = np.vstack([kept, side])
        if len(kept) == _CUTS:
            break
    return kept


def _grown(cuts: Flags, k: int, objective: Objective, progress: Progress) -> Ints:
    """Splits into `k`, each made by cutting one cluster of the best splits into one fewer.

    There are none if the cuts cannot give `k` clusters above the floor.
    """
    splits: Ints = np.zeros((1, cuts.shape[1]), np.int64)
    for new in range(1, k):
        progress("dividing clusters", new / k)
        parents = splits[: 2 if new < _TWO_PARENTS_UP_TO else 1]
        largest = np.argsort(-objective.space.sizes(parents, new), kind="stable")[:, :_DIVIDED]
        splits = np.vstack(
            [
                np.where(cuts & (parent == cluster), new, parent)
                for parent, clusters in zip(parents, largest, strict=True)
                for cluster in clusters
            ]
        )
        if len(splits):
            splits = splits[objective.smallest(splits, new + 1) >= objective.min_size]
        if not len(splits):
            break
        splits = objective.ranked(splits, new + 1)
    return splits


def _varied(ranked: Ints, weights: Floats) -> Ints:
    """The best few splits, passing over those that nearly repeat a better one."""
    k, kept = int(ranked.max()) + 1, [ranked[0]]
    for labels in ranked[1:]:
        tables = (np.bincount(labels * k + other, weights, k * k).reshape(k, k) for other in kept)
        shared = (min(table.max(axis=0).sum(), table.max(axis=1).sum()) for table in tables)
        if max(shared) <= (1 - _DIFFERENT) * weights.sum():
            kept.append(labels)
        if len(kept) == _FINALISTS:
            break
    return np.array(kept)


def _distinct_splits(k: int, splits: Sequence[Ints]) -> Ints:
    """The distinct splits that have exactly `k` clusters."""
    renumbered = [first_seen(labels) for labels in splits]
    return _distinct([labels for labels in renumbered if labels.max() == k - 1])


def _distinct(rows: Sequence[Ints] | Ints) -> Ints:
    return np.array(list({row.tobytes(): row for row in rows}.values()))


_STEPS = 10
"""The most steps, each of which costs a pass over the distances."""
_WORTHWHILE = 5e-4
"""A row is finished once a step raises its silhouette by less: half the last digit printed."""


def climb(space: Space, start: Ints, min_size: float, progress: Progress) -> tuple[Ints, Floats]:
    """Improve each row of `start`; gives the new rows and their silhouettes.

    No move takes a cluster under the floor. A step that does not help is tried again, smaller.
    """
    labels, k = start.copy(), int(start.max()) + 1
    sums = space.all_sums(labels, k)
    score = means(space, sums, labels)
    boldness, active = np.ones(len(labels)), np.arange(len(labels))
    for step in range(_STEPS):
        progress("moving cases", step / _STEPS)
        gains = zip(active, _gains(space, sums[:, active], labels[active]), strict=True)
        trial = np.array(
            [_moved(space, labels[r], gain, boldness[r], min_size) for r, gain in gains]
        )
        trial_sums = space.all_sums(trial, k)
        rise = means(space, trial_sums, trial) - score[active]
        changed = (trial != labels[active]).any(axis=1)
        better = changed & (rise > 0)
        rows = active[better]
        labels[rows], sums[:, rows] = trial[better], trial_sums[:, better]
        score[rows] += rise[better]
        boldness[active[~better]] /= 4
        active = active[changed & np.where(better, rise > _WORTHWHILE, boldness[active] > 0.1)]
        if not len(active):
            break
    return labels, score


def filled(space: Space, start: Ints, min_size: float) -> Ints:
    """Bring each row's small clusters up to the floor, with the points that lose least by moving.

    No cluster gives up so many that it falls under the floor itself.
    """
    labels, k = start.copy(), int(start.max()) + 1
    if space.sizes(start, k).min() >= min_size:
        return labels
    for row, gains in zip(labels, _gains(space, space.all_sums(start, k), start), strict=True):
        sizes = np.bincount(row, space.weights, k)
        for cluster in np.flatnonzero(sizes < min_size):
            for point in np.argsort(gains[row, np.arange(len(row))] - gains[cluster], stable=True):
                if sizes[cluster] >= min_size:
                    break
                if sizes[row[point]] - (weight := space.weights[point]) >= min_size:
                    sizes[[row[point], cluster]] += (-weight, weight)
                    row[point] = cluster
    return labels


def _gains(space: Space, sums: Floats, labels: Ints) -> Floats:
    """What a case adds to the total width by being in each cluster, of shape (L, k, points).

    That is its own width there, and to first order its pull on every other case's mean distances.
    The width s = (b - a) / max(a, b) has the slopes ∂s/∂a = -b / max² and ∂s/∂b = a / max².
    """
    k = sums.shape[2]
    sizes = np.maximum(space.sizes(labels, k), 1)[:, :, None]
    own = labels[:, None] == np.arange(k)[:, None]
    total = np.zeros(own.shape, np.float32)
    for view, view_sums in enumerate(sums):
        mean = view_sums / np.maximum(sizes - own, 1)
        nearest = mean.min(axis=1, keepdims=True)
        is_nearest = mean == nearest
        second = np.where(is_nearest, mean.max(axis=1, keepdims=True), mean).min(1, keepdims=True)
        outside = np.where(is_nearest, second, nearest)
        larger = np.maximum(np.maximum(mean, outside), 1e-9)
        a, b, top = ((part * own).sum(axis=1, keepdims=True) for part in (mean, outside, larger))
        slopes = (a * ((mean == b) & ~own) - b * own) * (space.weights / top**2) / sizes
        pull = space.product(view, slopes) - (slopes * mean).sum(axis=2, keepdims=True)
        total += (outside - mean) / larger + pull
    return total


def _moved(space: Space, labels: Ints, gains: Floats, boldness: float, min_size: float) -> Ints:
    """Move the share `boldness` of the points that gain by it, the keenest first."""
    gain = gains.max(axis=0) - gains[labels, np.arange(len(labels))]
    keen = np.flatnonzero(gain > 1e-6)
    keen = keen[np.argsort(-gain[keen], kind="stable")][: int(np.ceil(boldness * len(keen)))]
    moved = labels.copy()
    moved[keen] = gains[:, keen].argmax(axis=0)
    least = np.minimum(min_size, np.bincount(labels, space.weights, len(gains)))
    while (short := least - np.bincount(moved, space.weights, len(gains))).max() > 0:
        cluster = short.argmax()
        leaving = keen[(labels[keen] == cluster) & (moved[keen] != cluster)][::-1]
        needed = 1 + np.searchsorted(np.cumsum(space.weights[leaving]), short[cluster])
        moved[leaving[:needed]] = cluster
    return moved
