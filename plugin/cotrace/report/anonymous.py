"""A log without the values that could name a person or a case, for a report that is shared.

Nothing tells which attributes hold names, so every word is replaced but for yes and no.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from cotrace.arrays import first_of_each
from cotrace.explain.attributes import is_date, is_quantity, names_people, numbers
from cotrace.log.columns import MISSING, Attributes, Column, joined
from cotrace.log.model import Log

_PLAIN = frozenset({"true", "false", "yes", "no", "y", "n", "0", "1", "0.0", "1.0", ""})


def anonymised(log: Log) -> Log:
    """The same cases without ids, with `resource 1` and `value 1` in order of appearance."""
    roles = log.roles
    kept = [key for key in roles.activity if not _personal(log, key)]
    events = _masked(log.event_attributes, kept, roles.resource)
    return replace(
        log,
        ids=_empty(len(log)),
        activity=joined([events[key] for key in roles.activity])
        if has_people_in_activities(log)
        else log.activity,
        resource=None if roles.resource is None else events[roles.resource],
        event_attributes=events,
        case_attributes=_masked(log.case_attributes, [], None),
        notices=without_quotes(log.notices),
        origin=None,
    )


def has_people_in_activities(log: Log) -> bool:
    """Whether the resource, or an attribute like it, is part of the activity."""
    return any(_personal(log, key) for key in log.roles.activity)


def without_quotes(notices: Iterable[str]) -> tuple[str, ...]:
    """Notices without the values that they quote."""
    quoted = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
    return tuple(re.sub(quoted, "…", notice) for notice in notices)


def _personal(log: Log, key: str) -> bool:
    return key == log.roles.resource or names_people(key)


def _masked(columns: Mapping[str, Column], kept: list[str], resource: str | None) -> Attributes:
    def column(key: str) -> Column:
        own = columns[key]
        if key == resource:
            return _numbered(own, "resource")
        if key in kept or all(name.lower() in _PLAIN for name in own.names):
            return own
        if is_date(own.names):
            return _empty(len(own))
        return _amounts(own) if is_quantity(key, own.names) else _numbered(own, "value")

    return Attributes({key: partial(column, key) for key in columns})


def _empty(rows: int) -> Column:
    return Column(np.full(rows, MISSING, np.int32), [])


def _amounts(column: Column) -> Column:
    """The numbers, without any words among them."""
    words = np.isnan(numbers(column.names))
    return Column.coded(np.where(words[column.codes], MISSING, column.codes), column.names)


def _numbered(column: Column, noun: str) -> Column:
    ranks = np.argsort(np.argsort(first_of_each(column.codes[column.codes >= 0]))) + 1
    return Column.coded(column.codes, [f"{noun} {rank}" for rank in ranks.tolist()])
