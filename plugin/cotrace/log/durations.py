"""How long cases take, and how much of that is waiting and how much is working.

A log tells working time in one of two ways: an event has a start beside its time, or an activity
has a `start` event and a `complete` event. Otherwise every event is an instant. A case waits
while none of its activities runs, so its `waiting` and `busy` times add up to its duration.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotrace._utils.arrays import Floats, Ints, Times
from cotrace.log.lifecycle import Lifecycle
from cotrace.log.sequences import Sequences


@dataclass(frozen=True, eq=False, kw_only=True)
class Durations:
    """A log's times and spans in seconds, NaN where unknown. Get it as `log.durations`."""

    traces: Sequences
    times: Times
    start_times: Times | None = None
    work: Lifecycle | None = None

    @cached_property
    def event_ends(self) -> Floats:
        """Each event's time since 1970."""
        return _seconds(self.times)

    @cached_property
    def event_starts(self) -> Floats:
        """Each event's own start since 1970; its end if it has no start before that."""
        if self.start_times is None:
            return self.event_ends
        return np.fmin(_seconds(self.start_times), self.event_ends)

    @cached_property
    def case_starts(self) -> Floats:
        """Each case's first start since 1970."""
        return self._per_case(np.fmin, self.event_starts)

    @cached_property
    def case_ends(self) -> Floats:
        """Each case's last end since 1970."""
        return self._per_case(np.fmax, self.event_ends)

    @cached_property
    def cases(self) -> Floats:
        """Each case's throughput time, from its first start to its last end."""
        return _elapsed(self.case_starts, self.case_ends)

    @cached_property
    def waiting(self) -> Floats:
        """For each event, the time since the event before it in which no activity was running.

        It is unknown for a case's first event, for the `complete` of a `start`, and for an event
        whose time lies before that of an earlier one.
        """
        owners, ends, starts = self.traces.owners, self.event_ends, self._work_starts
        if self.tells_working:  # work that ends later in the trace may have begun already
            lasting = np.where(starts < ends, starts, np.nan)
            starts = np.fmin(starts, -_latest(-owners[::-1], -lasting[::-1])[::-1])
        reached = _latest(owners, ends)[:-1]
        waiting = np.full(len(ends), np.nan)
        known = (owners[1:] == owners[:-1]) & (ends[1:] >= reached) & np.isfinite(reached)
        np.subtract(starts[1:], reached, out=waiting[1:], where=known)
        np.maximum(waiting.round(3, out=waiting), 0, out=waiting)
        if self.work is not None:
            waiting[self.work.pairs[1]] = np.nan
        return waiting

    @cached_property
    def working(self) -> Floats:
        """For each event, the time from its start to its end, whatever else ran meanwhile."""
        if self.start_times is None and self.work is None:
            return np.broadcast_to(np.nan, len(self.times))
        working = _elapsed(self._told_starts, self.event_ends)
        working[working < 0] = np.nan
        return working

    @cached_property
    def busy(self) -> Floats:
        """For each event, its part of the time in which its case was worked on.

        Time in which several activities run goes to the one that started first.
        """
        if not self.tells_working:
            return self.working
        lasting = np.flatnonzero(self.working > 0)
        owners = self.traces.owners
        lasting = lasting[np.lexsort((self._work_starts[lasting], owners[lasting]))]
        owners, ends = owners[lasting], self.event_ends[lasting]
        starts = self._work_starts[lasting]
        later = np.flatnonzero(owners[1:] == owners[:-1]) + 1
        starts[later] = np.maximum(starts[later], _latest(owners, ends)[later - 1])
        busy = self.working.copy()
        busy[lasting] = np.maximum(_elapsed(starts, ends), 0)
        return busy

    @cached_property
    def tells_working(self) -> bool:
        """Whether the log tells working apart from waiting."""
        return bool((self.working > 0).any())

    @cached_property
    def _told_starts(self) -> Floats:
        """Each event's own start, or the time of the `start` event that it completes, or NaN."""
        own = self.start_times
        starts = np.full(len(self.times), np.nan) if own is None else _seconds(own)
        if self.work is not None:
            opening, closing = self.work.pairs
            starts[closing] = self.event_starts[opening]
        return starts

    @property
    def _work_starts(self) -> Floats:
        if not self.tells_working:
            return self.event_ends
        return np.fmin(self._told_starts, self.event_ends)

    def _per_case(self, reduction: np.ufunc, values: Floats) -> Floats:
        found = np.full(len(self.traces), np.nan)
        filled = self.traces.lengths > 0
        found[filled] = reduction.reduceat(values, self.traces.offsets[:-1][filled])
        return found


def _seconds(times: Times) -> Floats:
    seconds = times.view(np.int64) / 1e6
    seconds[np.isnat(times)] = np.nan
    return seconds


def _elapsed(start: Floats, end: Floats) -> Floats:
    """The difference to the millisecond, which drops the rounding error of seconds since 1970."""
    return np.round(end - start, 3)


def _latest(owners: Ints, seconds: Floats) -> Floats:
    """The greatest of the `seconds` so far in each run of the rising `owners`, if it is finite."""
    if ((seconds[1:] >= seconds[:-1]) | (owners[1:] != owners[:-1])).all():
        return seconds
    pairs = owners.astype(complex)  # numpy orders complex numbers by their real part first
    pairs.imag = np.where(np.isnan(seconds), -np.inf, seconds)
    return np.maximum.accumulate(pairs).imag
