"""The order of a log's events by case and time, for tables and for `sort_by_time`."""

from collections.abc import Sequence

import numpy as np

from cotrace._utils.arrays import Flags, Ints, Times

_NEWEST_FIRST = 2
"""A table runs from newest to oldest if time falls from row to row of a case more than this many
times as often as it rises. A shuffled table has about 1, and a sorted one no rises."""


def event_order(owners: Ints, times: Times, ties: Sequence[Ints] = ()) -> tuple[Ints, bool]:
    """The rows by case (`owners`), time and `ties`; and whether they ran from newest to oldest.

    Rows that are still tied keep their order, and a row without a time stays after the one before
    it. Rows that run from newest to oldest are first turned round.
    """
    rows = np.arange(len(owners), dtype=np.int32)
    keys = [times.view(np.int64), *ties]
    if (owners[1:] < owners[:-1]).any():
        packed = np.sort(owners.astype(np.int64) << 32 | rows)
        owners, rows = (packed >> 32).astype(np.int32), packed.astype(np.int32)
        keys = [key[rows] for key in keys]
    untimed = np.isnat(keys[0].view(times.dtype))
    if not _is_newest_first(owners, keys[0], untimed):
        return _by_keys(owners, rows, keys, untimed), False
    first, last = np.searchsorted(owners, owners), np.searchsorted(owners, owners, "right") - 1
    mirror = first + last - np.arange(len(rows))
    return _by_keys(owners, rows[mirror], [key[mirror] for key in keys], untimed[mirror]), True


def _is_newest_first(owners: Ints, times: Ints, untimed: Flags) -> bool:
    if untimed.any():
        owners, times = owners[~untimed], times[~untimed]
    same_case = owners[1:] == owners[:-1]
    falls = np.count_nonzero(same_case & (times[1:] < times[:-1]))
    rises = np.count_nonzero(same_case & (times[1:] > times[:-1]))
    return bool(falls > _NEWEST_FIRST * rises)


def _by_keys(owners: Ints, rows: Ints, keys: list[Ints], untimed: Flags) -> Ints:
    """Sort the `rows` of each owner by the `keys`, stably.

    Only unsorted cases are touched, and those of one length are sorted together as the rows of a
    matrix. On shuffled rows, that takes a sixth of the time of one sort of all.
    """
    same = owners[1:] == owners[:-1]
    if untimed.any():
        leads = ~untimed | np.concatenate([[True], ~same])
        leader = np.maximum.accumulate(np.where(leads, np.arange(len(rows)), 0))
        keys = [key[leader] for key in keys]
    unsorted = np.zeros(owners[-1] + 1, bool)
    for key in keys:
        unsorted[owners[1:][same & (key[1:] < key[:-1])]] = True
        same &= key[1:] == key[:-1]
    cases = np.flatnonzero(unsorted).astype(owners.dtype)
    starts = owners.searchsorted(cases)
    lengths = owners.searchsorted(cases, "right") - starts
    for length in np.unique(lengths):
        places = starts[lengths == length, None] + np.arange(length)
        rows[places] = rows[places[:, :1] + np.lexsort([key[places] for key in reversed(keys)])]
    return rows
