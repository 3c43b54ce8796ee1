"""Where each cluster's time goes, and where one cluster is slower than another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints, offsets_of, runs, spans
from cotrace._utils.wording import Phrase, percent
from cotrace.explain.cases import Cases, median
from cotrace.traits.evidence import evidence, needed

MOST_TIME_SHARES = 5
"""The waits and tasks that are listed for a cluster."""
LEAST_TIME_SHARE = 0.01
"""A wait, a task or a delay that takes a smaller share of a cluster's time is not listed."""
SLOWER = 1.5
"""The ratio of two medians from which one is called slower. Nearer to 1, a large log would have
every step slower on one side."""
CROWD, CROWD_SHARE = 10, 0.1
"""A warning needs so many cases with one timestamp, and that share of a cluster's time in the waits
beside it. Fewer cases meet by chance, and a smaller share changes no finding."""
_EVENTS_AT_A_TIME = 1 << 18
"""Their temporary arrays take about 20 MB."""


@dataclass(frozen=True, kw_only=True)
class TimeShare:
    """One place where a cluster's time goes: waiting from `source` to `activity`, or working on it.

    `share` is of all the time of the cluster's finished cases. `mean` and `median` are the seconds
    of one of its `count` occurrences.
    """

    kind: Literal["waiting", "working"]
    source: str | None
    activity: str
    phrase: Phrase
    share: float
    mean: float
    median: float
    count: int


class TimeUse:
    """The time of each cluster's finished cases, by place.

    A place is a directly-follows pair, for waiting, or an activity, for working; the pairs come
    first. A cell is one cluster's place. Sums are of whole milliseconds, which are exact, and so
    the same in any order of the cases.
    """

    def __init__(self, cases: Cases, labels: Ints, k: int) -> None:
        self._cases, self._labels, self._k = cases, labels, k
        self._pairs = cases.variants.sequences.inner_steps.pairs
        self._waits = len(self._pairs.sources)
        self._width = self._waits + len(cases.log.activity.names)
        sums, self._repeated = np.zeros(k * self._width), np.zeros(k)
        self._cells: list[tuple[Ints, Floats]] = []
        for clusters, places, seconds, counted, is_again in self._stretches():
            cells, milliseconds = clusters * self._width + places, np.rint(1000 * counted)
            sums += np.bincount(cells, milliseconds, len(sums))
            self._repeated += np.bincount(clusters, milliseconds * is_again, k)
            self._cells.append((cells.astype(np.min_scalar_type(len(sums))), seconds))
        table = sums.reshape(k, self._width)
        self._totals, self._working = table.sum(axis=1), table[:, self._waits :].sum(axis=1)
        self._shares = table / np.maximum(self._totals, 1)[:, None]
        self._found: dict[tuple[int, int], TimeShare] = {}

    def _stretches(self) -> Iterator[tuple[Ints, Ints, Floats, Floats, Flags]]:
        """The known waits and tasks of the finished cases, a few cases at a time to spare memory.

        Each has its cluster, its place, its seconds, those seconds with parallel work counted
        once, and whether its case has had the activity before.
        """
        log, variants = self._cases.log, self._cases.variants
        durations, distinct = log.durations, variants.sequences
        waits = np.zeros(len(distinct.codes), np.int64)
        waits[distinct.followed + 1] = self._pairs.index
        kinds: list[tuple[Ints, Floats, Floats]] = [(waits, durations.waiting, durations.waiting)]
        if durations.tells_working:
            kinds.append((self._waits + distinct.codes, durations.working, durations.busy))
        for rows in spans(log.traces.lengths, _EVENTS_AT_A_TIME):
            lengths = log.traces.lengths[rows]
            events = slice(log.offsets[rows.start], log.offsets[rows.stop])
            in_variants = runs(distinct.offsets[variants.index[rows]], lengths)
            labels = np.where(self._cases.finished[rows], self._labels[rows].astype(int), -1)
            clusters = np.repeat(labels, lengths)
            for places, seconds, counted in kinds:
                kept = np.flatnonzero((clusters >= 0) & ~np.isnan(seconds[events]))
                own = in_variants[kept]
                times = seconds[events][kept], counted[events][kept]
                yield clusters[kept], places[own], *times, ~distinct.firsts[own]

    def working_share(self, cluster: int) -> float:
        """The share of a cluster's time in which an activity runs; NaN if that is not told."""
        is_told = self._cases.log.durations.tells_working and self._totals[cluster]
        return float(self._working[cluster] / self._totals[cluster]) if is_told else math.nan

    def repeated_share(self, cluster: int) -> float:
        """The share of a cluster's time that goes to activities which the case has had before."""
        total = self._totals[cluster]
        return float(self._repeated[cluster] / total) if total else math.nan

    def largest(self, cluster: int) -> tuple[TimeShare, ...]:
        """The places that take most of a cluster's time, the largest share first."""
        return tuple(self._at(cluster, place) for place in self._listed(cluster)[:MOST_TIME_SHARES])

    def slower(self, slow: int, quick: int) -> Iterator[tuple[TimeShare, TimeShare]]:
        """The places where one cluster takes much longer than another, with the figures of both.

        The test is of the shares of their occurrences that last longer than a time between the
        two medians.
        """
        places = self._listed(slow)
        for place in places:
            own, other = self._at(slow, place), self._at(quick, place)
            if not own.median > SLOWER * other.median:
                continue
            sides = self._values(slow, place), self._values(quick, place)
            between = math.sqrt(own.median * other.median)
            longer = [np.count_nonzero(values > between) for values in sides]
            is_real = evidence(longer, [own.count, other.count]) >= needed(len(places))
            lost = 1000 * (own.median - other.median) * own.count / self._totals[slow]
            if is_real and lost >= LEAST_TIME_SHARE:
                yield own, other

    def crowded(self) -> Iterator[Phrase]:
        """A warning if many cases share a timestamp beside which much of a cluster's time lies."""
        if not self._totals.any():
            return
        cases, log, labels = self._cases, self._cases.log, self._labels
        ends, waiting, owners = log.durations.event_ends, log.durations.waiting, log.traces.owners
        rows = cases.sample(labels)
        rows = rows[cases.finished[rows]]
        sampled = runs(log.offsets[rows], log.traces.lengths[rows])
        sampled = sampled[waiting[sampled] > 0]
        clusters = labels[owners[sampled]]
        weights = waiting[sampled] / np.bincount(clusters, waiting[sampled])[clusters]
        for back, verb in enumerate(("end", "start")):
            # Choose the shared time that holds the most waiting in the sample, then count on all.
            instants, index, counts = np.unique(ends[sampled - back], False, True, True)
            held = np.bincount(index, weights) * (counts >= max(2, CROWD * len(rows) / len(log)))
            if not held.any():
                continue
            there = np.flatnonzero(ends == instants[held.argmax()])
            waits = there[there + back < log.events] + back
            waits = waits[cases.finished[owners[waits]] & (waiting[waits] > 0)]
            sums = np.bincount(labels[owners[waits]], 1000 * waiting[waits], self._k)
            is_many = np.bincount(labels[owners[waits]], minlength=self._k) >= CROWD
            shares = is_many * sums / np.maximum(self._totals, 1)
            if shares.max() >= CROWD_SHARE:
                when = str(np.datetime64(round(ends[there[0]]), "s")).replace("T", " ")
                yield Phrase(
                    f"{len(np.unique(owners[there])):,} cases have an event at the very same time, "
                    f"{when} UTC. The waits that {verb} there are {percent(shares.max())} of "
                    f"cluster {shares.argmax() + 1}'s time, and may be due to a batch job."
                )
                return

    def _listed(self, cluster: int) -> list[int]:
        shares = self._shares[cluster]
        places = np.flatnonzero(shares >= LEAST_TIME_SHARE)
        return places[np.argsort(-shares[places], kind="stable")].tolist()

    @cached_property
    def _by_cell(self) -> tuple[Ints, list[tuple[Ints, Floats]]]:
        """The places that some cluster lists, and each stretch's seconds by cell, with offsets."""
        places = np.flatnonzero((self._shares >= LEAST_TIME_SHARE).any(axis=0))
        count = self._k * len(places)
        rank_of = np.full((self._k, self._width), count, np.min_scalar_type(count))
        rank_of[:, places] = np.arange(count).reshape(self._k, -1)
        stretches = []
        while self._cells:
            cells, seconds = self._cells.pop()
            ranks = rank_of.ravel()[cells]
            offsets = offsets_of(np.bincount(ranks, minlength=count))
            stretches.append((offsets, seconds[np.argsort(ranks, kind="stable")[: offsets[count]]]))
        return places, stretches

    def _values(self, cluster: int, place: int) -> Floats:
        places, stretches = self._by_cell
        rank = cluster * len(places) + np.searchsorted(places, place)
        return np.concatenate([seconds[at[rank] : at[rank + 1]] for at, seconds in stretches])

    def _at(self, cluster: int, place: int) -> TimeShare:
        if (cluster, place) not in self._found:
            log, values = self._cases.log, self._values(cluster, place)
            names, source = log.activity.names, None
            if place < self._waits:
                source = names[self._pairs.sources[place]]
                activity = names[self._pairs.targets[place]]
                said = Phrase("waiting {} → {}", (source, activity))
            else:
                activity = names[place - self._waits]
                is_group = any(activity == name for _, name in log.groups)
                said = Phrase("within {}" if is_group else "working on {}", (activity,))
            self._found[cluster, place] = TimeShare(
                kind="working" if source is None else "waiting",
                source=source,
                activity=activity,
                phrase=said.relabelled(self._cases.labels),
                share=float(self._shares[cluster, place]),
                mean=float(np.rint(1000 * values).sum() / 1000 / max(len(values), 1)),
                median=median(values),
                count=len(values),
            )
        return self._found[cluster, place]
