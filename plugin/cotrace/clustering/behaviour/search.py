"""The search for the split with the highest separation, one k after the other.

The splits into k + 1 clusters come from halving a cluster of the best split into k. Merging two
clusters of those may in turn give a better split into k. Every such trial is refined by co-EM, the
probabilistic form of co-training: each view's model is fitted to the memberships that all views
gave together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.progress import Progress
from cotrace.clustering.behaviour import starts
from cotrace.clustering.behaviour.mixture import weightings
from cotrace.clustering.behaviour.sample import Sample
from cotrace.clustering.behaviour.separation import Separation
from cotrace.clustering.behaviour.traits import ACTIVITIES

MOST_CLUSTERS = 30
"""The largest k that is tried by default. Above it, many clusters are halved at once, which is
quicker and less careful."""

_EM_STEPS, _HALVINGS, _MERGES, _DIVIDING_TRAITS = 2, 4, 2, 12
"""The effort: the steps of co-EM, the halvings and the merges of a split that are refined, and the
single traits by which a cluster is halved. Less finds worse splits, and more only takes time."""
_ACTIVITIES_FIRST = 4
"""How much an activity is preferred as such a trait. At 1, the far more numerous steps crowd the
activities out."""
_GROWTH = 1.5
"""A half may lie under the size floor by this factor, as refining can fill it. At 1 small groups
are never tried, and far higher the trials are spent on slivers."""
_UNSOUND = 10
"""What a split loses for each fault: more than any two separations differ."""


@dataclass(frozen=True, eq=False)
class Split:
    """The `labels` that the mixture of `fitted` counts and `weights` gives the rows.

    `counts` are those of the labels, and `terms` the sum of the clusters' terms of the separation.
    `merit` is the separation, less a penalty unless the split `is_sound`: every cluster meets the
    size floor, and every separate group has a cluster.
    """

    labels: Ints
    counts: Floats
    terms: Floats
    fitted: Floats
    weights: Floats
    merit: float
    is_sound: bool

    @property
    def k(self) -> int:
        """The number of clusters, empty ones included."""
        return len(self.counts)


class Search:
    """Finds splits of a sample in which every cluster has `floor` cases, or is a separate group."""

    def __init__(
        self, sample: Sample, floor: float, rng: np.random.Generator, progress: Progress
    ) -> None:
        rows = sample.rows
        self.rows, self.separation = rows, Separation(rows)
        self._floor, self._progress = floor, progress
        self._groups = np.equal.outer(np.unique(sample.groups), sample.groups)
        parts = np.arange(len(rows.traits.part_names))
        in_use = np.isin(parts, rows.traits.parts[rows.importance > 0])
        self._weights = weightings(rows.traits)[0] * in_use
        self._points = starts.embed(rows, rng)
        cotrained = starts.cotrained(rows, self._points, self.separation, rng)
        self._cotrained = np.equal.outer(np.unique(cotrained), cotrained)
        self._halves: dict[bytes, Floats] = {}

    def levels(self, first: int, last: int) -> Iterator[Split]:
        """The best splits into `first` to `last` clusters. None depends on which are asked for."""
        groups = len(self._groups)
        everything = self.rows.totals[np.newaxis]
        best = self._placed(everything[np.newaxis], self._weights)[0]
        pool = self._halved([best])
        for k in range(groups if 1 < groups <= first else 2, min(last, MOST_CLUSTERS) + 1):
            self._progress("finding clusters", k / (last + 1))
            if k == groups:
                pool = [self._forced(self.rows.counts_of(self._groups))]
            elif not pool or not pool[0].is_sound:
                pool = _ranked([*pool, self._grown(best, k)])
            finer = self._finer(pool)
            best = max(pool[:1] + self._merged(finer, pool[0]), key=lambda split: split.merit)
            if k >= first:
                yield best
            pool = finer if best is pool[0] else _ranked([*self._halved([best]), *finer])
        if last > MOST_CLUSTERS:
            start = self.rows.counts_of(self._groups) if best.k < groups <= last else best.counts
            yield self._many(self._forced(start), last)

    def _finer(self, pool: Sequence[Split]) -> list[Split]:
        """Splits with one more cluster than the pool's, by halving a cluster of its best.

        The split whose chains gain the most is halved too. Versions that differ in the order of
        their steps often take the lead only when several of them are apart.
        """
        best = pool[0]
        sound = [each for each in pool if each.is_sound] or [best]
        rival = max(sound, key=lambda each: float(self.separation.gain_beyond_a_choice(each.terms)))
        return self._halved([best] if rival is best else [best, rival])

    def _halved(self, splits: Sequence[Split]) -> list[Split]:
        """The refined best halvings of each split, taken from different clusters first."""
        trials = []
        for split in splits:
            clusters, halves = self._halvings(split)
            earlier = np.tril(clusters == clusters[:, np.newaxis], -1).sum(axis=1)
            is_spare = earlier * split.k >= _HALVINGS
            for way in np.argsort(is_spare, kind="stable")[:_HALVINGS]:
                trials.append(_with_halves(split.counts, clusters[[way]], halves[[way]]))
        return self._refined(trials)

    def _halvings(self, split: Split) -> tuple[Ints, Floats]:
        """All ways to halve a cluster, best first: which it is, and the counts of one half."""
        ways = [self._halves_of(split.labels == cluster) for cluster in range(split.k)]
        clusters = np.repeat(np.arange(split.k), [len(way) for way in ways])
        halves = np.vstack(ways)
        both = np.stack([halves, split.counts[clusters] - halves])
        before = self.separation.terms(split.counts)[clusters]
        after = split.terms - before + self.separation.terms(both).sum(axis=0)
        faults = self._shortfall(both[..., 0].min(axis=0) * _GROWTH)
        order = np.argsort(_UNSOUND * faults - self.separation.of_terms(after), kind="stable")
        return clusters[order], halves[order]

    def _halves_of(self, members: Flags) -> Floats:
        """The counts of one half of these rows, for each way to halve them."""
        key = np.packbits(members).tobytes()
        if key not in self._halves:
            matrix, weights = self.rows.matrix[members], self.rows.weights[members]
            self._halves[key] = matrix[:0]
            if len(weights) > 1:
                by_direction = starts.halves(self._points[:, members], weights)
                by_trait = matrix[:, self._dividing_traits(weights @ matrix)].T
                sides = np.vstack([by_direction, self._cotrained[:, members], by_trait])
                halves = (sides * weights) @ matrix
                self._halves[key] = _distinct_halves(halves, weights @ matrix)
        return self._halves[key]

    def _dividing_traits(self, counts: Floats) -> Ints:
        """The traits that divide a cluster most evenly and say the most, activities first."""
        shares = counts / counts[0]
        priority = self.rows.uniqueness * np.sqrt(shares * (1 - shares))
        priority *= np.where(self.rows.traits.parts == ACTIVITIES, _ACTIVITIES_FIRST, 1)
        is_small = np.minimum(counts, counts[0] - counts) * _GROWTH < self._floor
        return np.lexsort((-priority, is_small))[:_DIVIDING_TRAITS]

    def _merged(self, splits: Sequence[Split], known: Split) -> list[Split]:
        """The refined best merges of two clusters of these splits, other than `known`."""
        if not splits:
            return []
        counts = np.array([split.counts for split in splits[:_HALVINGS]])
        first, second = np.triu_indices(counts.shape[1], 1)
        terms = self.separation.terms(counts)
        merged = counts[:, first] + counts[:, second]
        others = terms.sum(axis=1, keepdims=True) - terms[:, first] - terms[:, second]
        separations = self.separation.of_terms(others + self.separation.terms(merged))
        trials: list[Floats] = []
        seen = {np.sort(known.counts[:, 0]).tobytes()}
        for place in np.argsort(-separations, axis=None, kind="stable"):
            split, pair = divmod(place, len(first))
            trial = np.delete(counts[split], second[pair], axis=0)
            trial[first[pair]] = merged[split, pair]
            sizes = np.sort(trial[:, 0]).tobytes()
            if sizes not in seen:
                seen.add(sizes)
                trials.append(trial)
            if len(trials) == _MERGES:
                break
        return self._refined(trials)

    def _many(self, split: Split, k: int) -> Split:
        """Grow a split to k clusters by half at a time, for as long as that fills more of them."""
        while split.k < k:
            self._progress("finding clusters", split.k / k)
            counts = self._grown(split, min(k, split.k * 3 // 2 + 1)).fitted
            grown = self._forced(counts)
            grown = self._forced(counts[grown.counts[:, 0] > 0])
            if grown.k <= split.k:
                break
            split = grown
        return split

    def _grown(self, split: Split, k: int) -> Split:
        """A split into up to k clusters by the best halving of each of some of them, unrefined."""
        clusters, halves = self._halvings(split)
        ways = np.sort(np.unique(clusters, return_index=True)[1])[: k - split.k]
        return self._forced(_with_halves(split.counts, clusters[ways], halves[ways]))

    def _forced(self, counts: Floats) -> Split:
        """The split for these counts, unrefined.

        Far higher weights keep a small cluster from being drained, but can also draw strays into
        it. So both those and the usual ones are tried.
        """
        high, usual = (self._placed(counts[np.newaxis], f * self._weights) for f in (10, 1))
        return _ranked(high + usual)[0]

    def _refined(self, trials: Sequence[Floats]) -> list[Split]:
        """The splits, best first, that co-EM reaches from each of these counts."""
        if not trials:
            return []
        counts = np.array(trials, np.float32)
        for _ in range(_EM_STEPS - 1):
            counts = self.rows.counts_of(self.rows.memberships(counts, self._weights))
        return self._placed(counts, self._weights)

    def _placed(self, fitted: Floats, weights: Floats) -> list[Split]:
        """The splits, best first, that the mixtures of these counts and weights give."""
        k = fitted.shape[1]
        labels = self.rows.log_odds(fitted, weights).argmax(axis=1)
        counts = self.rows.counts(labels, k)
        terms = self.separation.terms(counts).sum(axis=1)
        faults = self._faults(labels, counts[..., 0])
        merits = self.separation.of_terms(terms) - _UNSOUND * faults
        fields = (labels, counts, terms, fitted, repeat(weights), merits, faults == 0)
        return _ranked(list(map(Split, *fields)))

    def _faults(self, labels: Ints, sizes: Floats) -> Floats:
        """For each split: how far it misses the floor, its empty clusters, and its lost groups."""
        k, groups = sizes.shape[1], len(self._groups)
        empty = (sizes == 0).sum(axis=1)
        if not 1 < groups <= k:
            return self._shortfall(sizes.min(axis=1)) + empty
        is_member = labels[:, np.newaxis] == np.arange(k)[:, np.newaxis]
        main_group = ((is_member * self.rows.weights) @ self._groups.T).argmax(axis=2)
        clusters_of_group = (main_group[:, :, np.newaxis] == np.arange(groups)).sum(axis=1)
        is_whole_group = np.take_along_axis(clusters_of_group, main_group, axis=1) == 1
        smallest = np.where(is_whole_group, self._floor, sizes).min(axis=1)
        return self._shortfall(smallest) + empty + 3 * (clusters_of_group == 0).sum(axis=1)

    def _shortfall(self, sizes: Floats) -> Floats:
        """0 for a size that meets the floor, and otherwise from 1 to 2, the further it is off."""
        missing = np.maximum(1 - sizes / self._floor, 0)
        return np.ceil(missing) + missing


def _ranked(splits: Sequence[Split]) -> list[Split]:
    return sorted(splits, key=lambda split: -split.merit)


def _with_halves(counts: Floats, clusters: Ints, halves: Floats) -> Floats:
    """The counts after these `halves` have left their `clusters` to form new ones."""
    counts = np.vstack([counts, halves])
    counts[clusters] -= halves
    return counts


def _distinct_halves(halves: Floats, whole: Floats) -> Floats:
    """The halves that leave cases on both sides, without any that repeats or mirrors another."""
    smaller = np.where(2 * halves[:, :1] <= whole[0], halves, whole - halves)
    distinct = {half.tobytes(): half for half in smaller if half[0]}
    return np.array(list(distinct.values()), np.float32).reshape(-1, len(whole))
