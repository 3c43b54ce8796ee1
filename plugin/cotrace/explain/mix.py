"""Each cluster's share of the cases that start in each period."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints, Times
from cotrace._utils.wording import DAY
from cotrace.clustering.partition import Clustering
from cotrace.log.model import Log
from cotrace.timeline.edges import Spans
from cotrace.timeline.eras import Eras, eras
from cotrace.timeline.history import Change, History

_MOST_PERIODS = 24
"""The unit is the shortest that gives no more periods. More columns leave no room for labels."""
_CASES_A_PERIOD = 20
"""A small log gets fewer periods, with about this many cases each. With fewer, shares are noise."""
_DISTORTED = 0.05
"""A period is complete unless the log's edges can bear on more than this share of its cases."""
_MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}


@dataclass(frozen=True, eq=False, kw_only=True)
class Mix:
    """The cases of each cluster (column of `counts`) by the period (row) in which they start.

    Periods are in UTC. One is not `complete` if the log may lack its slow cases or have them cut
    short, or lacks its quick ones. `marks` has each large change with its start and end among the
    periods, where 2.5 is halfway through the third.
    """

    unit: str
    periods: tuple[str, ...]
    counts: Ints
    complete: Flags
    marks: list[tuple[Change, float, float]]
    eras: Eras | None

    @property
    def shares(self) -> Floats:
        """Each cluster's share of each period's cases; 0 in a period that has none."""
        shares: Floats = self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)
        return shares

    @property
    def caption(self) -> str:
        """How to read a chart of it."""
        caption = f"Each cluster's share of the cases that start in each {self.unit}, in UTC."
        pale = " The pale columns are distorted by the log's start or end."
        return caption if self.complete.all() else caption + pale

    @property
    def header(self) -> list[str]:
        """The names of the columns of `rows`."""
        clusters = (f"cluster {number + 1}" for number in range(self.counts.shape[1]))
        return [self.unit, "cases", *clusters, "complete"]

    def rows(self) -> list[list[object]]:
        """A row for each period, with the clusters' shares."""
        columns = self.counts.sum(axis=1).tolist(), self.shares.round(4).tolist(), self.complete
        return [
            [period, cases, *shares, bool(complete)]
            for period, cases, shares, complete in zip(self.periods, *columns, strict=True)
        ]


def mix_of(clustering: Clustering, history: History) -> Mix | None:
    """The mix of a split's whole log; None unless its cases start in two periods or more."""
    spans, labels = zip(*clustering.collect(_spans_and_labels), strict=True)
    return mix_along(Spans.joined(spans), np.concatenate(labels), clustering.partition.k, history)


def _spans_and_labels(log: Log, labels: Ints) -> tuple[Spans, Ints]:
    return Spans.of(log), labels


def mix_along(spans: Spans, labels: Ints, k: int, history: History) -> Mix | None:
    """The mix of cases with these spans, and with labels from 0 for `k` clusters."""
    timed = np.flatnonzero(~np.isnan(spans.starts))
    if not len(timed):
        return None
    spans, labels = spans.take(timed), labels[timed]
    days = (spans.starts // DAY).astype(np.int64).astype("datetime64[D]")
    most = min(max(len(days) // _CASES_A_PERIOD, 4), _MOST_PERIODS)
    unit, edges = _periods(days.min(), days.max(), most)
    size = len(edges) - 1
    if size < 2:
        return None
    periods = np.searchsorted(edges, days, side="right") - 1
    counts = np.bincount(periods * k + labels, minlength=size * k).reshape(-1, k)
    distorted = np.bincount(periods, _near_an_edge(spans, labels), size)
    ticks = edges.astype("datetime64[us]").view(np.int64)
    marks = []
    for change in history.large:
        start, end = np.interp(np.array(change.span).view(np.int64), ticks, range(size + 1))
        marks.append((change, start, end))
    return Mix(
        unit=unit,
        periods=tuple(_label(day, unit) for day in edges[:-1]),
        counts=counts,
        complete=distorted <= _DISTORTED * counts.sum(axis=1),
        marks=marks,
        eras=eras(spans.starts, labels, history),
    )


def _periods(first: np.datetime64, last: np.datetime64, most: int) -> tuple[str, Times]:
    """A unit for the days from `first` to `last`, and the days that bound its periods."""
    monday = first - (first - np.datetime64("1970-01-05")) % np.timedelta64(7, "D")
    for unit, start, days in (("day", first, 1), ("week", monday, 7)):
        edges = np.arange(start, last + days + 1, days)
        if len(edges) <= most + 1:
            return unit, edges
    earliest, latest = np.array([first, last], "datetime64[M]").view(np.int64)
    for unit, months in _MONTHS.items():  # noqa: B007  (the last unit serves if none does)
        edges = np.arange(earliest - earliest % months, latest + months + 1, months)
        if len(edges) <= most + 1:
            break
    return unit, edges.astype("datetime64[M]").astype("datetime64[D]")


def _label(first_day: np.datetime64, unit: str) -> str:
    day = date.fromisoformat(str(first_day))
    labels = {
        "month": f"{day:%Y-%m}",
        "quarter": f"{day.year} Q{(day.month + 2) // 3}",
        "year": f"{day.year}",
        "decade": f"{day.year}s",
    }
    return labels.get(unit, day.isoformat())


def _near_an_edge(spans: Spans, labels: Ints) -> Flags:
    """The cases that are unfinished, too late to be of the slowest cluster, or too early."""
    finished = np.isfinite(spans.durations)
    durations = (spans.durations[finished & (labels == c)] for c in np.unique(labels[finished]))
    needed = max((np.quantile(each, 1 - _DISTORTED) for each in durations), default=0)
    near: Flags = ~finished | (spans.starts > spans.end - needed) | (spans.starts < spans.opening)
    return near
