"""A log's cases in the order of their start, with their traits and times."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cotrace._utils.arrays import Floats, Ints, offsets_of
from cotrace.log.model import Log
from cotrace.log.sampling import lots
from cotrace.log.sequences import Sequences
from cotrace.timeline.cuts import LEAST_CASES
from cotrace.timeline.edges import Spans
from cotrace.timeline.periods import DURATION, WAITING, WORKING, Period
from cotrace.traits.table import Flow, flow
from cotrace.traits.trait import Trait

_TIMED_CASES = 20_000
"""Times are compared on about this many cases, drawn by id, which bounds the memory that they take.
With fewer, a slow stretch of under a thousandth of a large log would go unseen."""
_TIMED_STEPS, _LEAST_TIMED = 60, 0.01
"""The commonest steps have their waits compared, and the commonest activities their work: so many,
that occur in this share of the cases. Each further one costs time and can hardly matter."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    """What a timeline needs of a log, or of one of its parts on Dask.

    Case `i` has the trace `index[i]`. `waiting` and `working` have the seconds of each event of
    the `timed` cases.
    """

    traces: Sequences
    index: Ints
    spans: Spans
    timed: Ints
    waiting: Floats
    working: Floats

    @classmethod
    def of(cls, log: Log, ignore: Sequence[str], cases: int) -> "Part":
        """Take it from a part of a log that has so many `cases` in all."""
        timed: Ints = np.arange(len(log))
        seen = log.seen(ignore)
        traces, index = seen.traces, timed
        if cases > _TIMED_CASES:
            timed = np.flatnonzero(lots(log.ids, 0) < 2.0**64 * _TIMED_CASES / cases)
            seen = seen.take(timed)
        if cases > len(log):  # a worker sends each distinct trace once
            traces, index = traces.variants.sequences, traces.variants.index
        times = seen.durations
        return cls(
            traces=traces,
            index=index,
            spans=Spans.of(log),
            timed=timed,
            waiting=times.waiting,
            working=times.working,
        )

    @classmethod
    def joined(cls, parts: Sequence["Part"]) -> "Part":
        """The parts of a log, one after the other."""
        if len(parts) == 1:
            return parts[0]
        names = sorted({name for part in parts for name in part.traces.names})
        code_of = {name: code for code, name in enumerate(names)}
        codes, index, timed, traces, cases = [], [], [], 0, 0
        for part in parts:
            own_codes = np.array([code_of[name] for name in part.traces.names], np.int32)
            codes.append(own_codes[part.traces.codes])
            index.append(part.index + traces)
            timed.append(part.timed + cases)
            traces, cases = traces + len(part.traces), cases + len(part.index)
        offsets = offsets_of(np.concatenate([part.traces.lengths for part in parts]))
        return cls(
            traces=Sequences(np.concatenate(codes), offsets, names),
            index=np.concatenate(index),
            spans=Spans.joined([part.spans for part in parts]),
            timed=np.concatenate(timed),
            waiting=np.concatenate([part.waiting for part in parts]),
            working=np.concatenate([part.working for part in parts]),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Timeline:
    """Cases by their start, with those that have none last. A *position* is a place in that order.

    Attributes
    ----------
    flow, rows
        The traits of the control flow, and each case's row among them.
    timed, seconds, clocks
        The positions of the cases whose times are compared, and a row of times for each: its
        duration, its mean wait on a step and its mean work on an activity, NaN where it has none.
        `clocks` says which each column is.
    """

    spans: Spans
    flow: Flow
    rows: Ints
    timed: Ints
    seconds: Floats
    clocks: Sequence[Trait]

    @classmethod
    def of(cls, parts: Sequence[Part]) -> "Timeline":
        """The timeline of a log's parts."""
        whole = Part.joined(parts)
        order = np.argsort(whole.spans.starts, kind="stable")
        positions = np.empty_like(order)
        positions[order] = np.arange(len(order))
        timed_order = np.argsort(positions[whole.timed])
        clocks, seconds = _times(whole)
        traits = flow(whole.traces)
        return cls(
            spans=whole.spans.take(order),
            flow=traits,
            rows=traits.index[whole.index[order]],
            timed=positions[whole.timed][timed_order],
            seconds=seconds[timed_order],
            clocks=clocks,
        )

    @property
    def starts(self) -> Floats:
        """The starts of the cases that have one."""
        return self.spans.starts[: np.searchsorted(self.spans.starts, np.inf)]

    @property
    def span(self) -> tuple[np.datetime64, np.datetime64] | None:
        """The first start and the last."""
        return (moment(self.starts[0]), moment(self.starts[-1])) if len(self.starts) else None

    @cached_property
    def common(self) -> Ints:
        """The columns of the traits that enough cases have to tell anything, with their parents."""
        return np.flatnonzero(self.having(0, len(self.rows)) >= LEAST_CASES / 2)

    def period(self, first: int, stop: int) -> Period:
        """What the cases at the positions from `first` to before `stop` are like."""
        having = self.having(first, stop)[self.common].tolist()
        counts = {trait: n for trait, n in zip(self._traits, having, strict=True) if n}
        return replace(self.times(first, stop), having=counts)

    def having(self, first: int, stop: int) -> Floats:
        """How many of those cases have each trait of the `flow`."""
        rows = np.bincount(self.rows[first:stop], minlength=len(self.flow.weights))
        having: Floats = rows.astype(float) @ self.flow.matrix
        return having

    def times(self, first: int, stop: int) -> Period:
        """The same period without its traits."""
        times = self.seconds[slice(*np.searchsorted(self.timed, [first, stop]))]
        return Period.of(stop - first, dict(zip(self.clocks, times.T, strict=True)))

    @cached_property
    def _traits(self) -> list[Trait]:
        return list(map(self.flow.trait, self.common.tolist()))


def moment(seconds: float) -> np.datetime64:
    """A time in seconds since 1970, as a time of day in UTC."""
    return np.datetime64(round(seconds * 1e6), "us")


def _times(whole: Part) -> tuple[list[Trait], Floats]:
    """What is timed, and a row of seconds for each timed case."""
    traces = whole.traces.take(whole.index[whole.timed])
    names, steps = traces.names, traces.inner_steps
    durations = whole.spans.durations[whole.timed]
    waits = whole.waiting[traces.followed + 1]
    pairs, waiting = _means(steps.owners, steps.pairs.index, waits, len(traces))
    activities, working = _means(traces.owners, traces.codes, whole.working, len(traces))
    ends = zip(steps.pairs.sources[pairs], steps.pairs.targets[pairs], strict=True)
    clocks = [
        DURATION,
        *(Trait(WAITING, (names[source], names[target])) for source, target in ends),
        *(Trait(WORKING, names[code]) for code in activities),
    ]
    return clocks, np.column_stack(
        [np.where(np.isinf(durations), np.nan, durations), waiting, working]
    )


def _means(cases: Ints, keys: Ints, seconds: Floats, size: int) -> tuple[Ints, Floats]:
    """The commonest keys of some events, and for each of `size` cases its mean time under each."""
    known = ~np.isnan(seconds)
    counts = np.bincount(keys[known])
    enough = np.count_nonzero(counts >= max(LEAST_CASES, _LEAST_TIMED * size))
    chosen = np.argsort(-counts, kind="stable")[: min(_TIMED_STEPS, enough)]
    column_of = np.full(keys.max(initial=0) + 1, -1)
    column_of[chosen] = np.arange(len(chosen))
    known &= column_of[keys] >= 0
    cells = cases[known].astype(np.int64) * len(chosen) + column_of[keys[known]]
    sums, events = (np.bincount(cells, each, size * len(chosen)) for each in (seconds[known], None))
    means = np.divide(sums, events, out=np.full(len(sums), np.nan), where=events > 0)
    return chosen, means.reshape(size, len(chosen))
