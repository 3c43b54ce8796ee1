"""Times at which no event can have happened: marks for "none" or "not yet", and mistyped years.

Long pauses part a log's days into eras, and its own era is the busiest. A time is a stray if it is
further from that era than the era is long, and if such times are few: fewer than the square root
of the number of others. A value that has its day to itself counts once, however often it occurs,
and so do all the times on a day that stands for zero.
"""

from typing import NamedTuple

import numpy as np

from cotrace._utils.arrays import Flags, Ints, Times
from cotrace._utils.errors import Tally
from cotrace.values.parsing import NO_TIME, Dates

Era = tuple[int, int]
"""The microseconds since 1970 before which, and from which, a time is a stray."""

_PLACEHOLDERS = np.array(
    ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01"], "datetime64[us]"
)
"""The zero dates of .NET, SQL Server and spreadsheets."""
_NEVER = np.datetime64("9999-12-30")
_ZERO_DAYS = np.append(_PLACEHOLDERS.astype("datetime64[D]").view(np.int64), [-1, 0])
"""Those days and Unix's, counted from 1970. A time of day without a date lands on one of them."""
_PAUSE = 5 * 365
"""The days between two eras. Fewer would cost slow cases their first events, and more would let a
mistyped decade through."""
_DAY = 86_400_000_000


class Timing(NamedTuple):
    """The events' times and starts, with what the user should know of them."""

    times: Times
    starts: Times | None
    notices: list[str]


def without_strays(ends: Dates, starts: Dates | None = None, *, era: Era | None = None) -> Timing:
    """The events' times and starts, with NaT for the strays. The `era` is a whole log's."""
    era = era or era_of(*(census(dates.times) for dates in (ends, starts) if dates))
    times, notices = of_events(ends, "time", era)
    if starts is None:
        return Timing(times, None, notices)
    start_times, more = of_events(starts, "start time", era)
    return Timing(times, start_times, notices + more)


def of_events(dates: Dates, noun: str = "time", era: Era | None = None) -> tuple[Times, list[str]]:
    """The dates' own array of times, with NaT for the strays, and notices about such a `noun`."""
    times, notices = dates.times, list[str]()
    first, last = era or era_of(census(times))
    moments = times.view(np.int64)
    strays = ((moments < first) | (moments >= last) | are_marks(times)) & ~np.isnat(times)
    times[strays] = NO_TIME
    if strays.any():
        notices.append(Tally("took {} far from all others as missing", int(strays.sum()), noun))
    naive = dates.naive[~np.isnat(times)]
    if naive.any() and not naive.all():
        said = "took {} without an offset as UTC; the others have one"
        notices.append(Tally(said, int(naive.sum()), noun))
    return times, notices


def census(times: Times) -> Ints:
    """A row for each day that has times: the first and the last of them, and their number."""
    moments = np.sort(times[~np.isnat(times) & ~are_marks(times)].view(np.int64))
    days = moments // _DAY
    starts = np.flatnonzero(np.diff(days, prepend=days[:1] - 1))
    counts = np.diff(starts, append=len(days))
    return np.column_stack([moments[starts], moments[starts + counts - 1], counts])


def era_of(*censuses: Ints) -> Era:
    """A log's era, from the censuses of its parts or columns."""
    firsts, lasts, counts = np.concatenate(censuses).T
    if not len(counts):
        return 0, 0
    days, day_of_row = np.unique(firsts // _DAY, return_inverse=True)
    events = np.bincount(day_of_row, counts)
    has_one_value = np.bincount(days.searchsorted(np.union1d(firsts, lasts) // _DAY)) == 1
    weights = np.where(has_one_value | np.isin(days, _ZERO_DAYS), 1, events)
    eras = np.cumsum(np.diff(days, prepend=days[0]) > _PAUSE)
    own = days[eras == np.bincount(eras, weights).argmax()]
    far = (days < own[0] - np.ptp(own)) | (days > own[-1] + np.ptp(own))
    kept = days[~far] if weights[far].sum() ** 2 < events[~far].sum() else days
    return int(kept[0]) * _DAY, int(kept[-1] + 1) * _DAY


def are_marks(times: Times) -> Flags:
    """Which times stand for "none" or "never" in any log, as 1900-01-01 and 9999-12-31 do."""
    marks = times >= _NEVER
    early = np.flatnonzero(times <= _PLACEHOLDERS[-1])
    marks[early] = np.isin(times[early], _PLACEHOLDERS) | (times[early] < _PLACEHOLDERS[0])
    return marks
