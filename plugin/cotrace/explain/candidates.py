"""The traits that may tell a cluster from the others, with their counts in every cluster."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.partition import Clustering
from cotrace.explain.cases import Cases
from cotrace.traits import words
from cotrace.traits.attributes import column_of, descriptive, is_quantity
from cotrace.traits.evidence import evidence, needed
from cotrace.traits.facts import cells, per_case, quantity, table
from cotrace.traits.table import flow
from cotrace.traits.trait import (
    ACTIVITY,
    AMOUNT,
    DURATION,
    FILLED,
    MEAN,
    ORDER,
    PERFORMANCE,
    RESOURCE,
    SIZE,
    START,
    TRANSITION,
    VARIANT,
    Trait,
)

LEAST_GAP = 0.1
"""Two shares that lie closer are not worth a reader's time, however certain the difference is."""
OBVIOUS = 0.7
"""From this correlation a trait describes a group, even in a log too small for any test."""
REPEATS = (1, 2, 4, 9, 19, 49)
"""The cuts on how often a case has an activity. They read as 2+, 3+, 5+ times and so on."""

# These bound time and memory. Below them, a rarer difference goes unnoticed.
MOST_COUNTED = 5000
"""Of one view, only so many of the most frequent traits are counted by cluster."""
MOST_ORDERED = 32
"""The order of two activities is tried among so many of the most frequent."""
MOST_KEPT = {ACTIVITY: 30_000, TRANSITION: 600, ORDER: 100, RESOURCE: 40}
"""The traits of a view that the clusters share out among them. An attribute gets `_KEPT_EACH`."""
_KEPT_EACH = 4
"""The traits of a view that each cluster may put forward, however many clusters there are."""
_PLATEAU = 0.015
"""The gap that a bound may give up in order to be a rounder number."""

_COSTS: Mapping[str, float] = {
    "activity": 0,
    "duration": 0.02,
    "case attribute": 0.02,
    "event attribute": 0.02,
    "repeat": 0.04,
    "end": 0.05,
    "length": 0.05,
    "resource": 0.06,
    "order": 0.07,
    "transition": 0.12,
    "variant": 0.15,
    "start date": 0.15,
}
"""For each kind of trait, the gap that it must gain on an activity to be said in its place. At 0,
names would cite any pair of steps that fits one case more; no figure depends on these."""
_QUANTITIES = {DURATION: "duration", SIZE: "length", VARIANT: "variant", START: "start date"}


def kind(trait: Trait) -> str:
    """What a trait is about, as the tables name it."""
    if trait.attribute is not None:
        return f"{trait.view.partition(':')[0]} attribute"
    return _QUANTITIES[str(trait.key)] if trait.view == PERFORMANCE else trait.view


def _cost(trait: Trait) -> float:
    if trait.view == ACTIVITY and trait.cut:
        return _COSTS["repeat"]
    is_end = trait.view == TRANSITION and len(trait.activities) == 1
    return _COSTS["end" if is_end else kind(trait)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidates:
    """Some `traits` of a split of the `cases`, out of so many that were `tried`.

    `having` and `known` have a row for each cluster and a column for each trait, and count all
    cases. `holds` and `lacks` have a row for each trait, and `members` one for each cluster: each
    is a set of the sampled cases, 64 to a word, so that overlaps are cheap to count.
    """

    cases: Cases
    labels: Ints
    sizes: Floats
    traits: Sequence[Trait]
    tried: int
    having: Floats
    known: Floats
    holds: Ints
    lacks: Ints
    members: Ints

    @cached_property
    def costs(self) -> Floats:
        """How much less well each trait reads than an activity."""
        return np.array([_cost(trait) for trait in self.traits])

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        """Each trait's `kind`."""
        return np.array([kind(trait) for trait in self.traits], str)

    @cached_property
    def activities(self) -> Flags:
        """Which traits say no more than that a case has an activity."""
        return np.array([trait.view == ACTIVITY and not trait.cut for trait in self.traits], bool)

    def are_real(self, having: Floats, known: Floats) -> Flags:
        """Whether two groups differ by more than chance, or obviously. Each has a row of counts."""
        phi = correlation(having[0], having[0] + having[1], known[0], known[0] + known[1])
        real: Flags = (evidence(having, known) >= needed(self.tried)) | (np.abs(phi) >= OBVIOUS)
        return real


class Sides:
    """The candidates' counts in two clusters, or in the `first` and all other cases.

    `having`, `known` and `shares` have a row for each side. `gaps` are the differences in the
    shares, and `differs` marks those that are large and beyond chance.
    """

    def __init__(self, candidates: Candidates, first: int, second: int | None = None) -> None:
        self.first, self.second = first, second
        self.having, self.known = self.of(candidates.having), self.of(candidates.known)
        self.sizes = self.of(candidates.sizes)
        self.shares = self.having / np.maximum(self.known, 1)
        self.gaps = (self.shares[0] - self.shares[1]) * self.known.all(axis=0)
        large = np.abs(self.gaps) >= LEAST_GAP
        self.differs = large.copy()
        self.differs[large] = candidates.are_real(self.having[:, large], self.known[:, large])

    def of(self, counts: Floats) -> Floats:
        """The two sides' rows, from counts with a row for each cluster."""
        own = counts[self.first]
        other = counts.sum(axis=0) - own if self.second is None else counts[self.second]
        return np.array([own, other])


def find_candidates(
    cases: Cases, clustering: Clustering, progress: Progress = silent, *, names_only: bool = False
) -> Candidates:
    """The traits that some cluster has much more or much less of than the other cases.

    With `names_only`, the only attributes that are read are those that were clustered on. The one
    that a split was made by is never read, since it would be every cluster's first difference.
    """
    labels, k = clustering.partition.labels, clustering.partition.k
    rows = cases.sample(labels)
    traits: list[Trait] = []
    counts: list[tuple[Floats, Floats]] = [(np.zeros((k, 0)),) * 2]
    sets = [(bits(np.zeros((0, len(rows)), bool)),) * 2]
    tried = 0
    proposals = _Proposals(cases, rows, labels[rows], k)
    for group in proposals.groups(clustering.options.views, not names_only, clustering.attribute):
        progress("explaining", 0.3)
        # Versions are cut by the start date, so it would be every cluster's first difference.
        if not group or (clustering.criterion == "time" and group[0][:2] == (PERFORMANCE, START)):
            continue
        found = table(cases.source(group[0]), group)
        having, known = found.counts(labels, k)
        kept = _telling(having, known, group[0])
        distinct, index = np.unique(found.index[rows], return_inverse=True)
        has = found.matrix[distinct][:, kept].astype(bool).T.toarray(order="C").take(index, axis=1)
        traits += [group[column] for column in kept.tolist()]
        counts.append((having[:, kept], known[:, kept]))
        sets.append((bits(has), bits(found.known[found.index[rows]]) & ~bits(has)))
        tried += len(group)
    having, known = map(np.hstack, zip(*counts, strict=True))
    holds, lacks = map(np.vstack, zip(*sets, strict=True))
    return Candidates(
        cases=cases,
        labels=labels,
        sizes=np.bincount(labels, minlength=k).astype(float),
        traits=traits,
        tried=tried,
        having=having,
        known=known,
        holds=holds,
        lacks=lacks,
        members=bits(labels[rows] == np.arange(k)[:, None]),
    )


def _telling(having: Floats, known: Floats, example: Trait) -> Ints:
    """The columns of the traits in which each cluster differs most from the other cases."""
    others = (having.sum(axis=0) - having) / np.maximum(known.sum(axis=0) - known, 1)
    gaps = np.abs(having / np.maximum(known, 1) - others) * (known > 0)
    most = max(_KEPT_EACH, MOST_KEPT.get(example.view, 0) // len(having))
    best = np.argsort(-gaps, axis=1, kind="stable")[:, :most]
    # Two clusters can lie a whole gap apart when each differs by a part of it from all others.
    return np.unique(best[np.take_along_axis(gaps, best, axis=1) >= LEAST_GAP / 4])


class _Proposals:
    """The traits that are worth counting, judged on the sampled `rows`, which have `labels`."""

    def __init__(self, cases: Cases, rows: Ints, labels: Ints, k: int) -> None:
        self._cases, self._log = cases, cases.log
        self._rows, self._labels, self._k = rows, labels, k
        forms = {cases.log, cases.read.as_read}
        samples = {log: log if len(rows) == len(log) else log.take(rows) for log in forms}
        self._seen, self._read = samples[cases.log], samples[cases.read.as_read]

    def groups(
        self, views: Collection[str], others: bool, unwanted: str | None
    ) -> Iterator[list[Trait]]:
        """Lists of traits, each of which makes one `table`."""
        flows = flow(self._log.traces)
        m, smallest = len(flows.names), np.bincount(self._labels).clip(1).min()
        least = LEAST_GAP / 2 * smallest  # a rarer trait is in few cases even of one cluster
        common = _most_frequent(flows.having[:m], least)
        repeated = _most_frequent(flows.having[m : 2 * m], least)
        steps = _most_frequent(flows.having[2 * m :], least) + 2 * m
        most = np.zeros(m)
        np.maximum.at(most, flows.occurrences.indices, flows.occurrences.data)
        by_length = sorted(common, key=lambda code: len(flows.names[code]))  # ties go to the first
        yield [flows.trait(column) for column in by_length]
        yield [Trait(ACTIVITY, flows.names[a], c) for a in repeated for c in REPEATS if c < most[a]]
        yield [flows.trait(column) for column in steps]
        yield self._orders([flows.names[code] for code in common[:MOST_ORDERED]])
        if unwanted is None or unwanted != self._log.roles.resource:
            yield self._values(RESOURCE)
        for key in _QUANTITIES:
            yield self._bounds(Trait(PERFORMANCE, key))
        for view in descriptive(self._read) if others or views else ():
            key = view.partition(":")[2]
            if view in views or key in views:
                yield [Trait(view, FILLED)]
            elif not others or unwanted in (view, key):
                continue
            yield from self._of_attribute(view)

    def _of_attribute(self, view: str) -> Iterator[list[Trait]]:
        sample = self._read
        if not is_quantity(sample, view):
            yield self._values(view)
            return
        key = AMOUNT
        if view.startswith("event:") and (values := column_of(sample, view).numbers) is not None:
            varies = per_case(sample, values, "max") > per_case(sample, values, "min")
            key = MEAN if varies.any() else AMOUNT
        yield self._bounds(Trait(view, key))

    def _orders(self, activities: Sequence[str]) -> list[Trait]:
        """The telling pairs among those that occur in both orders."""
        pairs = [Trait(ORDER, pair) for pair in permutations(activities, 2)]
        if not pairs:
            return []
        having, known = table(self._seen, pairs).counts(self._labels, self._k)
        seen = {pair.key for pair, n in zip(pairs, having.sum(axis=0), strict=True) if n}
        is_free = np.array([pair.activities[::-1] in seen for pair in pairs])
        return [pairs[column] for column in _telling(having * is_free, known, pairs[0])]

    def _values(self, view: str) -> list[Trait]:
        """The values that some cases share, and that tell in a sample. One of one case is an id."""
        sample = self._seen if view == RESOURCE else self._read
        values = cells(sample, view)
        cases = np.bincount(values.codes[values.firsts], minlength=len(values.names))
        shared = [Trait(view, values.names[code]) for code in _most_frequent(cases, 2)]
        if not shared or len(sample) == len(self._log):
            return shared
        having, known = table(sample, shared).counts(self._labels, self._k)
        is_promising = evidence(having, known) >= needed(self._k)
        return [shared[column] for column in _telling(having * is_promising, known, shared[0])]

    def _bounds(self, trait: Trait) -> list[Trait]:
        """For each cluster, the bound on a quantity that parts it best from the other cases.

        That is where the two distribution functions differ most: the Kolmogorov-Smirnov point.
        """
        if trait.view == PERFORMANCE:
            values = quantity(self._cases.source(trait), trait)[self._rows]
        else:
            values = quantity(self._read, trait)
        order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
        ordered = values[order]
        rises = np.flatnonzero(ordered[1:] > ordered[:-1])
        if not len(rises):
            return []
        cuts = set()
        for member in self._labels[order] == np.arange(self._k)[:, None]:
            below = np.cumsum(member)
            inside = below[rises] / max(below[-1], 1)
            outside = (rises + 1 - below[rises]) / max(len(order) - below[-1], 1)
            gaps = np.abs(inside - outside)
            if below[-1] and gaps.max() >= LEAST_GAP:
                best, worse = gaps.argmax(), np.flatnonzero(gaps < gaps.max() - _PLATEAU)
                first = worse[worse < best].max(initial=-1) + 1
                last = worse[worse > best].min(initial=len(gaps)) - 1
                low, high = ordered[rises[first]], ordered[rises[last] + 1]
                cuts.add(words.round_cut(trait.key, float(low), float(high)))
        return [trait._replace(cut=cut) for cut in sorted(cuts)]


def _most_frequent(counts: Floats | Ints, least: float) -> Ints:
    """The places of the counts that reach `least`, the greatest first."""
    places = np.flatnonzero((counts >= least) & (counts > 0))
    return places[np.argsort(-counts[places], kind="stable")[:MOST_COUNTED]]


def bits(flags: Flags) -> Ints:
    """Pack flags along the last axis into sets of 64 to a word."""
    packed = np.packbits(flags, axis=-1)
    octets = np.zeros((*flags.shape[:-1], (flags.shape[-1] + 63) // 64 * 8), np.uint8)
    octets[..., : packed.shape[-1]] = packed
    return octets.view(np.uint64)


def count(sets: Ints) -> Floats:
    """The size of each set along the last axis."""
    sizes: Floats = np.bitwise_count(sets).sum(axis=-1, dtype=np.int64).astype(float)
    return sizes


def correlation(
    both: Floats, first: Floats, second: Floats | float, total: Floats | float
) -> Floats:
    """The phi coefficient of sets A and B among n cases; 0 if either is empty or full.

    φ = (n·|A ∩ B| − |A|·|B|) / √(|A|·(n − |A|)·|B|·(n − |B|))
    """
    spread = np.sqrt(first * (total - first) * second * (total - second))
    return (both * total - first * second) / np.maximum(spread, 1)
