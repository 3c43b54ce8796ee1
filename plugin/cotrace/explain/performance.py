"""Where each cluster's time goes, and where one cluster is slower than another."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cotrace._utils.arrays import Floats, Ints, offsets_of, runs
from cotrace._utils.wording import Phrase, percent
from cotrace.explain.cases import Cases, median
from cotrace.traits.evidence import evidence, needed

LEAST_TIME_SHARE = 0.01
"""A wait, a task or a delay that takes a smaller share of a cluster's time is not listed."""
SLOWER = 1.5
"""The ratio of two medians from which one is called slower. Nearer to 1, a large log would have
every step slower on one side."""
CROWD = 10
"""A warning needs so many cases with one timestamp, and so many per cent of a cluster's time in the
waits beside it. Fewer cases meet by chance, and a smaller share changes no finding."""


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
    """The time of the finished cases among some `rows`, by place.

    A place is a directly-follows pair, for waiting, or an activity, for working; the pairs come
    first. Sums are of whole milliseconds, which are exact, and so the same in any order of the
    cases. `total` is in seconds, and the two shares of it are NaN if the log does not tell them.
    """

    def __init__(self, cases: Cases, rows: Ints) -> None:
        self._cases = cases
        self._pairs = cases.log.traces.variants.sequences.inner_steps.pairs
        self._waits = len(self._pairs.sources)
        width = self._waits + len(cases.log.activity.names)
        sums, repeated = np.zeros(width), 0.0
        self._seconds: list[tuple[Ints, Floats]] = []
        for codes, seconds, counted in self._stretches(rows[cases.finished[rows]]):
            by_code = np.bincount(codes, np.rint(1000 * counted), 2 * width).reshape(width, 2)
            sums += by_code.sum(axis=1)
            repeated += by_code[:, 1].sum()
            offsets = offsets_of(np.bincount(codes, minlength=2 * width))[::2]
            self._seconds.append((offsets, seconds[np.argsort(codes, kind="stable")]))
        total = float(sums.sum()) or math.nan
        self.total, self._shares = total / 1000, sums / total
        self.repeated_share = float(repeated / total)
        is_told = cases.log.durations.tells_working
        self.working_share = float(sums[self._waits :].sum() / total) if is_told else math.nan
        listed = np.flatnonzero(self._shares >= LEAST_TIME_SHARE)
        self._listed: list[int] = listed[np.argsort(-sums[listed], kind="stable")].tolist()

    def _stretches(self, rows: Ints) -> Iterator[tuple[Ints, Floats, Floats]]:
        """The known waits and tasks of some cases, a part at a time to spare memory.

        Each has a code, its seconds, and those seconds with parallel work counted once. The code is
        twice its place, plus one if its case has had the activity before.
        """
        log = self._cases.log
        durations, variants = log.durations, log.traces.variants
        distinct = variants.sequences
        waits = np.zeros(len(distinct.codes), np.int64)
        waits[distinct.followed + 1] = self._pairs.index
        kinds: list[tuple[Ints, Floats, Floats]] = [(waits, durations.waiting, durations.waiting)]
        if durations.tells_working:
            kinds.append((self._waits + distinct.codes, durations.working, durations.busy))
        for places, seconds, counted in kinds:
            codes = 2 * places + ~distinct.firsts
            codes = codes.astype(np.min_scalar_type(codes.max(initial=0)))
            for part in np.array_split(rows, len(rows) // 50_000 + 1):
                lengths = log.traces.lengths[part]
                events = runs(log.offsets[part], lengths)
                in_variants = runs(distinct.offsets[variants.index[part]], lengths)
                known = ~np.isnan(seconds[events])
                yield codes[in_variants[known]], seconds[events[known]], counted[events[known]]

    def largest(self) -> tuple[TimeShare, ...]:
        """The five places that take most of the time, the largest share first."""
        return tuple(map(self._at, self._listed[:5]))

    def slower_than(self, quick: "TimeUse") -> Iterator[tuple[TimeShare, TimeShare]]:
        """The places where these cases take much longer than others, with the figures of both.

        The test is of the shares of their occurrences that last longer than a time between the
        two medians.
        """
        for place in self._listed:
            own, other = self._at(place), quick._at(place)
            if not own.median > SLOWER * other.median:
                continue
            between = math.sqrt(own.median * other.median)
            longer = [np.count_nonzero(side._values(place) > between) for side in (self, quick)]
            is_real = evidence(longer, [own.count, other.count]) >= needed(len(self._listed))
            if is_real and (own.median - other.median) * own.count >= LEAST_TIME_SHARE * self.total:
                yield own, other

    def _values(self, place: int) -> Floats:
        return np.concatenate([seconds[at[place] : at[place + 1]] for at, seconds in self._seconds])

    def _at(self, place: int) -> TimeShare:
        log, values = self._cases.log, self._values(place)
        names, source = log.activity.names, None
        if place < self._waits:
            source, activity = names[self._pairs.sources[place]], names[self._pairs.targets[place]]
            said = Phrase("waiting {} → {}", (source, activity))
        else:
            activity = names[place - self._waits]
            is_group = any(activity == name for _, name in log.groups)
            said = Phrase("within {}" if is_group else "working on {}", (activity,))
        return TimeShare(
            kind="working" if source is None else "waiting",
            source=source,
            activity=activity,
            phrase=said.relabelled(self._cases.labels),
            share=float(self._shares[place]),
            mean=float(np.rint(1000 * values).sum() / 1000 / max(len(values), 1)),
            median=median(values),
            count=len(values),
        )


def crowded(cases: Cases, labels: Ints, totals: Sequence[float]) -> Iterator[Phrase]:
    """A warning if many cases share a timestamp beside which much of a cluster's total lies."""
    log, rows = cases.log, cases.sample(labels)
    ends, waiting, owners = log.durations.event_ends, log.durations.waiting, log.traces.owners
    sampled = runs(log.offsets[rows], log.traces.lengths[rows])
    sampled = sampled[cases.finished[owners[sampled]] & (waiting[sampled] > 0)]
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
        sums = np.bincount(labels[owners[waits]], waiting[waits], len(totals))
        is_many = np.bincount(labels[owners[waits]], minlength=len(totals)) >= CROWD
        shares = np.where(is_many, sums / totals, 0)
        if shares.max() >= CROWD / 100:
            when = str(np.datetime64(round(ends[there[0]]), "s")).replace("T", " ")
            yield Phrase(
                f"{len(np.unique(owners[there])):,} cases have an event at the very same time, "
                f"{when} UTC. The waits that {verb} there are {percent(shares.max())} of "
                f"cluster {shares.argmax() + 1}'s time, and may be due to a batch job."
            )
            return
