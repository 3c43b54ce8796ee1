"""Where each cluster's time goes, and where one cluster is slower than another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from cotrace._utils.arrays import Floats, Ints, offsets_of, runs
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


@dataclass(frozen=True, kw_only=True)
class TimeShare:
    """One place where a cluster's time goes.

    Attributes
    ----------
    kind : {"waiting", "working"}
        From the end of `source` to the start of `activity`, or from its start to its end. In a log
        that has only one time for each activity, all time is waiting.
    source : str or None
        The activity before a wait.
    activity : str
        The activity that is waited for, or worked on.
    phrase : Phrase
        The place in words.
    share : float
        Of all the time of the cluster's finished cases.
    mean, median : float
        Of one occurrence, in seconds.
    count : int
        The occurrences.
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
        self._cases, self._labels, self._k = cases, labels.astype(np.int64), k
        traces, durations = cases.log.traces, cases.log.durations
        self._pairs = traces.inner_steps.pairs
        self._waits = len(self._pairs.sources)
        self._width = self._waits + len(traces.names)
        events, places = traces.followed + 1, self._pairs.index
        seconds = counted = durations.waiting[events]
        if durations.tells_working:
            events = np.append(events, np.arange(len(traces.codes)))
            places = np.append(places, self._waits + traces.codes)
            counted = np.append(seconds, durations.busy)  # parallel work counts once
            seconds = np.append(seconds, durations.working)
        owners = traces.owners[events]
        kept = np.flatnonzero(cases.finished[owners] & ~np.isnan(seconds))
        clusters, milliseconds = self._labels[owners[kept]], np.rint(1000 * counted[kept])
        self._cells, self._seconds = clusters * self._width + places[kept], seconds[kept]
        sums = np.bincount(self._cells, milliseconds, k * self._width).reshape(k, self._width)
        self._totals, self._working = sums.sum(axis=1), sums[:, self._waits :].sum(axis=1)
        self._shares = sums / np.maximum(self._totals, 1)[:, None]
        variants = traces.variants
        distinct = variants.sequences
        is_again = ~distinct.firsts[runs(distinct.offsets[variants.index], traces.lengths)]
        self._repeated = np.bincount(clusters, milliseconds * is_again[events[kept]], k)
        self._found: dict[tuple[int, int], TimeShare] = {}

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
            sides = self._values(slow, place), self._values(quick, place)
            if not len(sides[1]):
                continue
            own, other = self._at(slow, place), self._at(quick, place)
            if not own.median > SLOWER * other.median:
                continue
            between = math.sqrt(own.median * other.median)
            longer = [np.count_nonzero(values > between) for values in sides]
            is_real = evidence(longer, [own.count, other.count]) >= needed(len(places))
            lost = 1000 * (own.median - other.median) * own.count / self._totals[slow]
            if is_real and lost >= LEAST_TIME_SHARE:
                yield own, other

    def crowded(self) -> Phrase | None:
        """A warning if many cases share a timestamp at which much of a cluster's time ends."""
        cases, log = self._cases, self._cases.log
        if not self._totals.any():
            return None
        rows = cases.sample(self._labels)
        rows = rows[cases.finished[rows]]
        events = runs(log.offsets[rows], log.traces.lengths[rows])
        found = [self._crowd(events, before) for before in (0, 1)]
        share, size, cluster, instant, before = max(found)
        if size < CROWD or share < CROWD_SHARE:
            return None
        when = str(np.datetime64(round(instant), "s")).replace("T", " ")
        return Phrase(
            f"{size:,} cases have an event at the very same time, {when} UTC. The waits that "
            f"{'start' if before else 'end'} there are {percent(share)} of cluster {cluster + 1}'s "
            "time, and may show a batch job or a clean-up rather than the process."
        )

    def _crowd(self, sampled: Ints, before: int) -> tuple[float, int, int, float, int]:
        """The shared time at which most waiting ends, or starts with `before`, among some events.

        Gives the greatest share of a cluster's time in those waits, the number of all cases with an
        event at that time, that cluster, the time, and `before`.
        """
        log, labels = self._cases.log, self._labels
        ends, waiting, owners = log.durations.event_ends, log.durations.waiting, log.traces.owners
        events = sampled[waiting[sampled] > 0]
        clusters = labels[owners[events]]
        weights = waiting[events] / np.bincount(clusters, waiting[events], self._k)[clusters]
        instants, index, counts = np.unique(
            ends[events - before], return_inverse=True, return_counts=True
        )
        sampled_share = len(sampled) / log.events
        shared = np.bincount(index, weights) * (counts >= max(2, CROWD * sampled_share))
        if not shared.any():
            return 0, 0, 0, 0, before
        instant = float(instants[shared.argmax()])
        there = np.flatnonzero(ends == instant)
        waits = there[there + before < log.events] + before
        waits = waits[self._cases.finished[owners[waits]] & (waiting[waits] > 0)]
        sums = np.bincount(labels[owners[waits]], 1000 * waiting[waits], self._k)
        is_many = np.bincount(labels[owners[waits]], minlength=self._k) >= CROWD
        shares = is_many * sums / np.maximum(self._totals, 1)
        return (
            float(shares.max()),
            len(np.unique(owners[there])),
            int(shares.argmax()),
            instant,
            before,
        )

    def _listed(self, cluster: int) -> list[int]:
        shares = self._shares[cluster]
        places = np.flatnonzero(shares >= LEAST_TIME_SHARE)
        return places[np.argsort(-shares[places], kind="stable")].tolist()

    @cached_property
    def _by_cell(self) -> tuple[Ints, Ints, Floats]:
        """The places that some cluster lists, and their cells' seconds in order, with offsets."""
        places = np.flatnonzero((self._shares >= LEAST_TIME_SHARE).any(axis=0))
        count = self._k * len(places)
        ranks = np.full((self._k, self._width), count, np.min_scalar_type(count))
        ranks[:, places] = np.arange(count).reshape(self._k, -1)
        ranks = ranks.ravel()[self._cells]
        ordered = self._seconds[np.argsort(ranks, kind="stable")]
        return places, offsets_of(np.bincount(ranks, minlength=count)), ordered

    def _values(self, cluster: int, place: int) -> Floats:
        places, offsets, ordered = self._by_cell
        rank = cluster * len(places) + np.searchsorted(places, place)
        return ordered[offsets[rank] : offsets[rank + 1]]

    def _at(self, cluster: int, place: int) -> TimeShare:
        if (cluster, place) not in self._found:
            log, values = self._cases.log, self._values(cluster, place)
            names, source = log.activity.names, None
            if place < self._waits:
                source, activity = (
                    names[self._pairs.sources[place]],
                    names[self._pairs.targets[place]],
                )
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
                mean=float(np.rint(1000 * values).sum() / 1000 / len(values)),
                median=median(values),
                count=len(values),
            )
        return self._found[cluster, place]
