"""Where each cluster's time goes, and where one cluster is slower than another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cotrace._utils.arrays import Ints, runs
from cotrace._utils.wording import Phrase, percent
from cotrace.explain.cases import Cases
from cotrace.explain.flow import Flow, Tally
from cotrace.timeline.periods import DURATION, WAITING, WORKING, Period, Shift, Spread, shifts
from cotrace.traits.trait import Trait

LEAST_TIME_SHARE = 0.01
"""A wait or a task that has a smaller share of a cluster's time is neither listed nor compared."""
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


def time_shares(cases: Cases, flow: Flow) -> Iterator[TimeShare]:
    """The waits and tasks that take much of a flow's time, the largest share first."""
    log = cases.log
    for tally, code in _listed(flow):
        names, spread = _names(cases, flow, tally, code), tally.spread(code)
        is_wait = tally is flow.paths
        is_group = any(names[0] == name for _, name in log.groups)
        words = "waiting {} → {}" if is_wait else "within {}" if is_group else "working on {}"
        yield TimeShare(
            kind="waiting" if is_wait else "working",
            source=names[0] if is_wait else None,
            activity=names[-1],
            phrase=Phrase(words, names).relabelled(cases.labels),
            share=flow.share(tally.seconds[code]),
            mean=spread.mean,
            median=spread.median,
            count=spread.known,
        )


def time_shifts(cases: Cases, flows: Sequence[Flow], durations: Sequence[Spread]) -> list[Shift]:
    """Where one of two clusters is slower than the other, by the test that compares two periods."""
    spreads = [{DURATION: each} for each in durations]
    for flow in flows:
        for tally, code in _listed(flow):
            names = _names(cases, flow, tally, code)
            for own, side in zip(spreads, flows, strict=True):
                if tally is flow.activities:
                    own[Trait(WORKING, names[0])] = side.activities.spread(code)
                elif (path := side.path(*flow.ends(code))) is not None:
                    own[Trait(WAITING, names)] = side.paths.spread(path)
    return shifts(*(Period(cases=0, having={}, spreads=each) for each in spreads))


def _listed(flow: Flow) -> list[tuple[Tally, int]]:
    least, slowest = LEAST_TIME_SHARE * flow.seconds, flow.slowest(int(1 / LEAST_TIME_SHARE))
    return [(tally, code) for tally, code in slowest if tally.seconds[code] >= least]


def _names(cases: Cases, flow: Flow, tally: Tally, code: int) -> tuple[str, ...]:
    """A path's two activities, or the one that is worked on."""
    codes = flow.ends(code) if tally is flow.paths else (code,)
    return tuple(cases.log.activity.names[each] for each in codes)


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
        shares = np.divide(sums, totals, out=np.zeros(len(totals)), where=is_many)
        if shares.max() >= CROWD / 100:
            when = str(np.datetime64(round(ends[there[0]]), "s")).replace("T", " ")
            yield Phrase(
                f"{len(np.unique(owners[there])):,} cases have an event at the very same time, "
                f"{when} UTC. The waits that {verb} there are {percent(shares.max())} of "
                f"cluster {shares.argmax() + 1}'s time, and may be due to a batch job."
            )
            return
