"""Which attributes say something of a case, and which of those hold quantities."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace.log.columns import Column
from cotrace.log.model import Log
from cotrace.values.times import resembles_date

MOST_KEYS = 200
"""The case attributes, and the event attributes, that are read. Each takes a pass over the log."""
EXCEPTIONS = 0.1
"""An attribute restates the activity if knowing that leaves this share of the wrong guesses at it.
Near 0, a few renamed steps let a translation of the activities fill every list of differences."""

_NUMBERING = re.compile(
    r"concept:instance|identity:id|@@.*|Unnamed: 0|column 1|"
    r"_?SORTING|\.order|[Vv]ariant([ -]index)?"
)
"""The keys under which XES, pm4py, pandas, Celonis, bupaR and Disco number rows and variants."""
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_CODE_WORDS = {"id", "code", "key", "nr", "no", "zip", "postcode", "org", "resource", "user"}


def column_of(log: Log, view: str) -> Column:
    """The values of `case:KEY` or `event:KEY`; all missing if the log lacks the attribute.

    The `nan` that pm4py writes for a missing value, and an empty text, count as missing.
    """
    scope, _, key = view.partition(":")
    attributes = log.event_attributes if scope == "event" else log.case_attributes
    if key not in attributes:
        return Column(np.full(log.events if scope == "event" else len(log), -1), [])
    column = attributes[key]
    if "nan" not in column.names and "" not in column.names[:1]:
        return column
    names = [None if name in ("nan", "") else name for name in column.names]
    return replace(Column.coded(column.codes, names), point=column.point)


def descriptive(log: Log) -> Iterator[str]:
    """The views of the attributes that vary and say something new: no role, date or numbering."""
    roles = (*log.roles.activity, log.roles.resource, log.roles.time, log.keys.lifecycle)
    event_keys = [key for key in log.event_attributes if key not in roles]
    for scope, keys in (("case", log.case_attributes), ("event", event_keys)):
        for key in sorted(keys)[:MOST_KEYS]:
            if _NUMBERING.fullmatch(key):
                continue
            column = column_of(log, f"{scope}:{key}")
            names = column.names
            if len(names) < 2 or names == log.ids.names or resembles_date(names[len(names) // 2]):
                continue
            if scope == "case" or not _restates(column, log.activity):
                yield f"{scope}:{key}"


def is_quantity(log: Log, view: str) -> bool:
    """Whether an attribute holds amounts, which can be compared, and not words or codes.

    Codes are told by their key, or by being whole numbers of six or more digits throughout.
    """
    column = column_of(log, view)
    words = {word.lower() for word in _WORD.findall(view.partition(":")[2])}
    if len(column.names) < 3 or words & _CODE_WORDS:
        return False
    are_long = all(name.isdigit() and len(name) > 5 for name in column.names)
    return not are_long and column.numbers is not None


def _restates(column: Column, activity: Column) -> bool:
    """Whether the activity determines the value, or the value is a slightly finer code for it."""
    known = column.codes >= 0
    codes, activities = column.codes[known], activity.codes[known]
    if _determines(activities, codes):
        return True
    may_be_code = known.all() and len(column.names) < 1.5 * len(activity.names)
    return bool(may_be_code and _determines(codes, activities))


def _determines(first: Ints, second: Ints) -> bool:
    """Whether each code of `first` nearly tells that of `second` (Goodman and Kruskal's λ)."""
    width = int(second.max()) + 1
    pairs, counts = np.unique(first.astype(np.int64) * width + second, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // width, prepend=-1))
    agreeing = np.maximum.reduceat(counts, starts).sum()
    return bool(len(first) - agreeing <= EXCEPTIONS * (len(second) - np.bincount(second).max()))
