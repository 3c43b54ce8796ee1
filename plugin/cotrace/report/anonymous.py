"""A log without the values that could name a person or a case, for a report that is shared.

Nothing tells which attributes hold names, so every word is replaced but for yes and no.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from cotrace.arrays import first_of_each, numbering
from cotrace.explain.attributes import is_date, is_quantity, names_people, numbers, repeats_ids
from cotrace.log.columns import MISSING, Attributes, Column, joined
from cotrace.log.model import Log
from cotrace.selection.outcome import Outcome

_PLAIN = frozenset({"true", "false", "yes", "no", "y", "n", "0", "1", "0.0", "1.0", ""})
_WORD = re.compile(r"[^\W_]+")
_CHANCE = re.compile(r".{,2}|\d{,4}")
"""Names that occur in an activity by chance, as in `Release A` and `Form 100`."""


def anonymised(log: Log) -> Log:
    """The same cases without ids, with `resource 1` and `value 1` in order of appearance."""
    roles = log.roles
    events = _masked(log, log.event_attributes, _steps(log), roles.resource)
    return replace(
        log,
        ids=_empty(len(log)),
        activity=joined([events[key] for key in roles.activity]) if log.events else log.activity,
        resource=None if roles.resource is None else events[roles.resource],
        event_attributes=events,
        case_attributes=_masked(log, log.case_attributes, [], None),
        notices=without_quotes(log.notices),
        origin=None,
    )


def shared_command(command: str, outcome: Outcome) -> str:
    """The command, unless it has free text other than the keys of attributes."""
    if outcome.options.ignore or outcome.options.topic_file or "sheet" in outcome.log.options:
        return "The command is left out, as its options could name people."
    return command


def without_quotes(notices: Iterable[str]) -> tuple[str, ...]:
    """Notices without the values that they quote."""
    quoted = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
    return tuple(re.sub(quoted, "…", notice) for notice in notices)


def _steps(log: Log) -> list[str]:
    """The parts of the activity that are kept: its name and its lifecycle."""
    keys, parts = log.keys, log.roles.activity
    name = (keys.name,) if keys.name in parts else parts[:1]
    people = (log.roles.resource, *keys.resources)
    return [key for key in (*name, keys.lifecycle) if key not in people and not names_people(key)]


def _masked(
    log: Log, columns: Mapping[str, Column], steps: list[str], resource: str | None
) -> Attributes:
    def column(key: str) -> Column:
        own = columns[key]
        if key == resource:
            return _numbered(own, "resource")
        if key in steps:
            return _without_names(own, log)
        if is_date(own.names) or repeats_ids(own, log):
            return _empty(len(own))
        if all(name.lower() in _PLAIN for name in own.names):
            return own
        is_amount = key not in log.keys.resources and is_quantity(key, own.names)
        return _amounts(own) if is_amount else _numbered(own, "value")

    return Attributes({key: partial(column, key) for key in columns})


def _without_names(steps: Column, log: Log) -> Column:
    """Activities such as `Assign to clerk 7`, with a number for each resource or id they cite."""
    keys = (log.roles.resource, *log.keys.resources[:1])
    people = (log.event_attributes[key] for key in keys if key and key in log.event_attributes)
    known = (n for column in (*people, log.ids) for n in column.names if not _CHANCE.fullmatch(n))
    words = set(_WORD.findall(" ".join(steps.names)))
    cited = [n for n in known if words.issuperset(_WORD.findall(n) or " ")]
    if not cited:
        return steps
    longest_first = "|".join(map(re.escape, sorted(cited, key=len, reverse=True)))
    pattern, ranks = re.compile(rf"(?<![^\W_])(?:{longest_first})(?![^\W_])"), numbering()
    names = [pattern.sub(lambda m: f"name {ranks[m[0]] + 1}", name) for name in steps.names]
    return Column.coded(steps.codes, names)


def _empty(rows: int) -> Column:
    return Column(np.full(rows, MISSING, np.int32), [])


def _amounts(column: Column) -> Column:
    """The numbers, without any words among them."""
    words = np.isnan(numbers(column.names))
    return Column.coded(np.where(words[column.codes], MISSING, column.codes), column.names)


def _numbered(column: Column, noun: str) -> Column:
    ranks = np.argsort(np.argsort(first_of_each(column.codes[column.codes >= 0]))) + 1
    return Column.coded(column.codes, [f"{noun} {rank}" for rank in ranks.tolist()])
