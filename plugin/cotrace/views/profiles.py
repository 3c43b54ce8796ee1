"""The trace profiles of the paper's section 4.1, and profiles of any attribute."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Floats, Ints, offsets_of
from cotrace._utils.errors import unknown
from cotrace._utils.parallel import thread_map
from cotrace.log.columns import Column
from cotrace.log.model import Log
from cotrace.log.sequences import Sequences
from cotrace.views.distances import View, vector_view
from cotrace.views.features import Features, Scale

_PERFORMANCE = ("duration", "max gap", "mean gap", "median gap", "min gap", "size")
_CODE = re.compile(r"[^\W\d]\d")
"""A value such as `M11` shows that the numbers beside it are codes."""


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
    if log.durations.start_times is not None:  # the case began before its first event ended
        values[:, 0] = np.nan_to_num(log.durations.cases)
    values[:, -1] = log.traces.lengths
    return Features.of(_PERFORMANCE, values)


def transition(log: Log) -> Features:
    """How often each activity is directly followed by each other (Example 4.4)."""
    steps, names = log.traces.inner_steps, log.traces.names
    pairs = zip(steps.pairs.sources.tolist(), steps.pairs.targets.tolist(), strict=True)
    keys = [(names[source], names[target]) for source, target in pairs]
    return Features.counts(keys, steps.pairs.index, steps.offsets)


STANDARD: Mapping[str, Callable[[Log], Features]] = {
    profile.__name__: profile for profile in (activity, resource, performance, transition)
}
"""The paper's views. The silhouette is their average, so one more would change every result."""

PROFILES: dict[str, Callable[[Log], Features]] = {**STANDARD}
"""The views that are computed from a log, by name. Any other name is an attribute's."""

OF_AMOUNTS = {"performance"}
"""The `PROFILES` whose features are amounts. Of the others, the behaviour criterion only asks
whether a case has a feature."""


def profile(log: Log, name: str, fill: float | None = None) -> Features:
    """One of `PROFILES`, or an attribute's: `KEY`, or `case:KEY` or `event:KEY` to be exact.

    An attribute gives counts of each value or, for numbers, each case's mean and whether it has
    any. `fill` is the attribute's `usual` number, by default in this log; NaN asks for counts.
    """
    if name in PROFILES:
        return PROFILES[name](log)
    fill = usual(case_numbers(log, name)) if fill is None else fill
    _, column, cells = _attribute(log.as_read, name)
    if np.isnan(fill):
        return _counts(cells.where(column.codes >= 0))
    means = _case_means(cells, column.amounts(name, words_are_gaps=True))
    known = ~np.isnan(means)
    keys = [("number", "known"), ("number", "mean")]
    return Features.of(keys, np.column_stack([known, np.where(known, means, fill)]))


def case_numbers(log: Log, name: str) -> Floats | None:
    """The means of the cases that have this attribute, or None unless it is one of numbers.

    A stray value such as `12 kg` raises, so that it does not turn all the amounts into names.
    """
    if name in PROFILES:
        return None
    key, column, cells = _attribute(log.as_read, name)
    if key in (*log.roles.activity, log.roles.resource) or key.startswith(("org:", "concept:")):
        return None
    has_few_others = column.is_nearly_numeric or (column.is_numeric and len(column.unread) == 1)
    if not has_few_others or any(map(_CODE.search, column.unread)):
        return None
    means = _case_means(cells, column.amounts(key, words_are_gaps=True))
    return means[~np.isnan(means)] if column.is_nearly_numeric else None


def usual(means: Floats | None) -> float:
    """The number that a case without one gets: the median of `case_numbers`, or NaN."""
    return np.nan if means is None or not len(means) else float(np.median(means))


def standard_views(log: Log) -> list[View]:
    """The standard views that vary within this log."""

    def build(name: str) -> View:
        features = profile(log, name)
        return vector_view(name, features, Scale.of(features))

    return varying(thread_map(build, STANDARD))


def varying(views: Iterable[View]) -> list[View]:
    """The views in which not all cases are alike."""
    return [view for view in views if len(view.points) > 1]


def _attribute(log: Log, name: str) -> tuple[str, Column, Sequences]:
    """The key that a view's name stands for, its column, and each case's cells in it."""
    scopes = {"event": log.event_attributes, "case": log.case_attributes}
    scope, _, rest = name.partition(":")
    for where, key in [*((where, name) for where in scopes), (scope, rest)]:
        if key in scopes.get(where, ()):
            column = scopes[where][key]
            offsets = log.offsets if where == "event" else np.arange(len(log) + 1)
            return key, column, Sequences(column.codes, offsets, column.names)
    others = [*log.event_attributes, *log.case_attributes]
    raise unknown("view", name, dict.fromkeys([*PROFILES, "standard", "edit", *others]))


def _case_means(cells: Sequences, values: Floats) -> Floats:
    known = ~np.isnan(values)
    counts = np.bincount(cells.owners[known], minlength=len(cells))
    totals = np.bincount(cells.owners[known], values[known], len(cells))
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)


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
