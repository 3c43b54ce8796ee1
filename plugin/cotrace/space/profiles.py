"""The trace profiles of the paper's section 4.1, and profiles of any attribute."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from scipy import sparse

from cotrace.arrays import Ints, offsets_of
from cotrace.errors import unknown
from cotrace.log.columns import Column
from cotrace.log.model import Log
from cotrace.log.sequences import Sequences
from cotrace.parallel import thread_map
from cotrace.space.features import Features, Scale
from cotrace.space.vectors import vector_view
from cotrace.space.view import View

_PERFORMANCE = ("duration", "max gap", "mean gap", "median gap", "min gap", "size")


def activity(log: Log) -> Features:
    """How often each activity occurs (Example 4.1)."""
    return _counts(log.traces)


def resource(log: Log) -> Features:
    """How many events each resource has (Example 4.2)."""
    return _nothing(log) if log.resource is None else _counts(log.sequences(log.resource))


def performance(log: Log) -> Features:
    """Size, duration, and the least, greatest, mean and lower median gap, in seconds (4.3)."""
    if log.roles.time is None:
        return _nothing(log)
    timed = Sequences(log.times.view(np.int64), log.offsets, ()).where(~np.isnat(log.times))
    counts = np.maximum(timed.lengths - 1, 0)
    offsets = offsets_of(counts)
    gaps = _sorted_within(
        np.diff(_sorted_within(timed.codes, timed.offsets))[timed.followed], offsets
    )
    some = np.flatnonzero(counts)
    first, count = offsets[some], counts[some]
    duration = np.add.reduceat(gaps, first)
    values = np.zeros((len(log), len(_PERFORMANCE)))
    median = gaps[first + (count - 1) // 2]
    columns = [duration, gaps[first + count - 1], duration / count, median, gaps[first]]
    values[some, :-1] = np.column_stack(columns) / 1e6
    values[:, -1] = log.traces.lengths
    return Features.of(_PERFORMANCE, values)


def transition(log: Log) -> Features:
    """How often each activity is directly followed by each other (Example 4.4)."""
    traces = log.traces
    names, width = traces.names, len(traces.names)
    steps = (
        traces.codes[traces.followed].astype(np.int64) * width + traces.codes[traces.followed + 1]
    )
    pairs = np.unique(steps)
    keys = [(names[pair // width], names[pair % width]) for pair in pairs.tolist()]
    offsets = offsets_of(np.maximum(traces.lengths - 1, 0))
    return Features.counts(keys, np.searchsorted(pairs, steps), offsets)


STANDARD: Mapping[str, Callable[[Log], Features]] = {
    profile.__name__: profile for profile in (activity, resource, performance, transition)
}


def profile(log: Log, name: str) -> Features:
    """A standard profile, or an attribute's: `KEY`, or `case:KEY` or `event:KEY` to be exact."""
    if name in STANDARD:
        return STANDARD[name](log)
    scopes = {"event": log.event_attributes, "case": log.case_attributes}
    scope, _, rest = name.partition(":")
    for where, key in [*((where, name) for where in scopes), (scope, rest)]:
        if key in scopes.get(where, ()):
            offsets = log.offsets if where == "event" else np.arange(len(log) + 1)
            return _attribute(key, scopes[where][key], offsets, key in _role_keys(log))
    others = [*log.event_attributes, *log.case_attributes]
    raise unknown("view", name, dict.fromkeys([*STANDARD, "standard", "edit", *others]))


def standard_views(log: Log) -> list[View]:
    """The standard views that vary within this log."""

    def build(name: str) -> View:
        features = profile(log, name)
        return vector_view(name, features, Scale.of(features))

    return varying(thread_map(build, STANDARD))


def varying(views: Iterable[View]) -> list[View]:
    """The views in which not all cases are alike."""
    return [view for view in views if len(view.points) > 1]


def _attribute(key: str, column: Column, offsets: Ints, is_name: bool) -> Features:
    """Counts of each value; for numbers, each case's mean and whether it has any."""
    cells = Sequences(column.codes, offsets, column.names)
    numbers = None if is_name or key.startswith(("org:", "concept:")) else column.numbers
    if numbers is None:
        return _counts(cells.where(column.codes >= 0))
    known = ~np.isnan(numbers)
    counts = np.bincount(cells.owners[known], minlength=len(cells))
    means = np.bincount(cells.owners[known], numbers[known], len(cells)) / np.maximum(counts, 1)
    means[counts == 0] = np.median(means[counts > 0])
    return Features.of(
        [("number", "known"), ("number", "mean")], np.column_stack([counts > 0, means])
    )


def _role_keys(log: Log) -> tuple[str | None, ...]:
    return (*log.roles.activity, log.roles.resource)


def _counts(sequences: Sequences) -> Features:
    return Features.counts(sequences.names, sequences.codes, sequences.offsets)


def _nothing(log: Log) -> Features:
    return Features.of((), np.zeros((len(log), 0)))


def _sorted_within(values: Ints, offsets: Ints) -> Ints:
    """Sort each run of values, which a sparse matrix does for the column numbers of each row."""
    low = values.min(initial=0)
    parts = (np.empty(len(values), bool), values - low, offsets)
    rows = sparse.csr_array(parts, shape=(len(offsets) - 1, 1 << 62))
    rows.sort_indices()
    return rows.indices + low
