"""Choosing whole cases by their attributes, their times and their activities.

Each filter is tested on a column's distinct values and then looked up for its rows, so the time is
linear in the log. The work is in two steps so that the parts of a large log can share it: `select`
looks at one part, and `notices` judges the selections of all.
"""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.errors import InputError, counted, listing, spell, unknown
from cotrace.io.options import FilterOptions
from cotrace.log.columns import Column
from cotrace.log.model import Keys, Log, activity_names, matching
from cotrace.values import numbers, strays, times

_OPERATOR = re.compile(r"!=|<=|>=|=|<|>")
_ORDERINGS: dict[str, Callable[[Any, Any], Any]]
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ORDER = re.compile(r" +(not +)?(before|after) +")
_EXACT_NUMBER = re.compile(r"(?!\W*0\d)\D*(\d\D*){1,15}")
"""A number that can be tested for equality: no code such as `007`, and short enough for a float."""
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_PERIOD = re.compile(r"\d{4}(-\d\d)?")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_LENGTH = re.compile(
    r"(?i)(\d+(?:\.\d+)?) *(s|secs?|seconds?|mins?|minutes?|h|hours?|d|days?|w|weeks?)"
)
_VALUES_KEPT = 5000
"""The values of an attribute among which a mistyped one is looked for; it bounds that search."""

Misses = dict[tuple[str, str], Sequence[str]]
"""For each key and value that a filter names and no case has, the values that there are."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Which cases pass all filters, how many pass each, and the named values that none has."""

    chosen: Flags
    passing: dict[str, int]
    misses: Misses


def filtered(log: Log, options: FilterOptions) -> Log:
    """The cases that pass the filters, with a notice that counts the others."""
    wanted = options.filters()
    if not wanted:
        return log
    selection = select(log, options)
    said = notices([selection])
    return replace(
        log.take(np.flatnonzero(selection.chosen)),
        unfiltered=log if log.unfiltered is None else log.unfiltered,
        left_out=log.left_out + int((~selection.chosen).sum()),
        notices=(*log.notices, *said),
        options={**log.options, **wanted},
    )


def check(options: FilterOptions) -> None:
    """Raise for a filter that is written wrongly, which needs no log."""
    for condition in options.where:
        if not (_OPERATOR.search(condition) or _ORDER.search(condition)):
            raise InputError(
                f"{spell('where')} takes KEY=VALUE, not {condition!r}; repeat the key for each "
                "value, and put quotes around a condition with spaces, < or >, such as "
                "'duration>30d' or 'Pay before Approve'"
            )
    earliest, latest = _period(options)
    if earliest >= latest:
        raise InputError(f"{spell('since')} is after {spell('until')}; swap them")


def select(log: Log, options: FilterOptions) -> Selection:
    """Test each case. Values of one key are alternatives; all other conditions must hold."""
    passes: dict[str, Flags] = {}
    misses: Misses = {}
    conditions: dict[tuple[str, str], list[str]] = defaultdict(list)
    for condition in options.where:
        if parsed := _parsed(log.as_read, condition):
            conditions[parsed[:2]].append(parsed[2])
        else:
            passes[f"{spell('where')} {condition}"] = _in_order(log, condition, misses)
    for (key, sign), values in conditions.items():
        name = f"{spell('where')} {key}{sign}{' or '.join(values)}"
        passes[name] = _where(log, key, sign, values, misses)
    if options.since is not None or options.until is not None:
        bounds = {"since": options.since, "until": options.until}
        name = " ".join(f"{spell(bound)} {date}" for bound, date in bounds.items() if date)
        earliest, latest = _period(options)
        starts = _timed(log.as_read).durations.case_starts
        passes[name] = (earliest <= starts) & (starts < latest)
    if options.ends_with:
        name = f"{spell('ends_with')} {' or '.join(options.ends_with)}"
        passes[name] = _ending_with(log, options.ends_with, misses)
    passing = {name: int(flags.sum()) for name, flags in passes.items()}
    return Selection(np.logical_and.reduce(list(passes.values())), passing, misses)


def notices(selections: Sequence[Selection]) -> list[str]:
    """What the user should know of the selections in a log's parts. Raises if no case is left."""
    total = sum(len(selection.chosen) for selection in selections)
    kept = sum(int(selection.chosen.sum()) for selection in selections)
    missed = list(_missed_everywhere(selections))
    if not kept:
        passing = {name: sum(s.passing[name] for s in selections) for name in selections[0].passing}
        counts = ", ".join(f"{count:,} pass {name}" for name, count in passing.items())
        reasons = missed or [f"of {counted(total, 'case')}, {counts}"]
        raise InputError(f"the filters leave no case: {'; '.join(reasons)}")
    return [*missed, f"the filters chose {kept:,} of {counted(total, 'case')}"]


def _missed_everywhere(selections: Sequence[Selection]) -> Iterator[str]:
    for named in selections[0].misses:
        if all(named in selection.misses for selection in selections):
            known = sorted({name for selection in selections for name in selection.misses[named]})
            folded = {name.casefold(): name for name in known}
            close = get_close_matches(named[1].casefold(), folded, n=1)
            hint = f"there are {listing(known, limit=10)}"
            hint = f"did you mean {folded[close[0]]!r}?" if close else hint
            yield f"no case has the {named[0]} {named[1]!r} ({hint})"


def _parsed(log: Log, condition: str) -> tuple[str, str, str] | None:
    """The key, the sign and the value; None for an order of activities.

    A key or an activity may hold a sign itself, as in `Amount (>0)`.
    """
    readings = [
        (condition[: sign.start()].strip(), sign[0], condition[sign.end() :].strip())
        for sign in _OPERATOR.finditer(condition)
    ]
    keys = {"case", "activity", "resource", *log.case_attributes, *log.event_attributes}
    keys = {key.casefold() for key in keys}
    known = (each for each in readings if each[0].casefold().removeprefix("case:") in keys)
    return next(known, None if _ORDER.search(condition) else readings[0])


def _column(log: Log, key: str) -> tuple[Column, bool]:
    """The attribute that a key means, and whether it belongs to the events."""
    own = {name: False for name in log.case_attributes if name != Keys.case}
    of_events = dict.fromkeys(log.event_attributes, True) | own
    if key not in of_events and key.removeprefix("case:") in own:
        key = key.removeprefix("case:")
    alike = [name for name in of_events if name.casefold() == key.casefold()]
    if key in of_events or len(alike) == 1:
        name = key if key in of_events else alike[0]
        columns = log.event_attributes if of_events[name] else log.case_attributes
        return columns[name], of_events[name]
    if key in ("case", log.keys.case, f"case:{Keys.case}"):
        return log.ids, False
    if key == "activity":
        return log.event_attributes[log.roles.activity[0]], True
    if key == "resource" and log.resource is not None:
        return log.resource, True
    raise unknown("attribute", key, of_events)


def _where(log: Log, key: str, sign: str, values: Sequence[str], misses: Misses) -> Flags:
    """The cases that meet a condition: by their own value, or by that of any of their events."""
    whole = log.as_read
    is_own = key in whole.case_attributes or key in whole.event_attributes
    is_duration = key.lower() == "duration" and (not is_own or _LENGTH.fullmatch(values[0]))
    if is_duration and sign in _ORDERINGS:
        lengths = _timed(whole).durations.cases
        return np.all([_ORDERINGS[sign](lengths, _seconds(value)) for value in values], axis=0)
    column, of_events = _column(whole, key)

    def having(rows: Flags) -> Flags:
        owners = whole.traces.owners
        return np.bincount(owners[rows], minlength=len(log)) > 0 if of_events else rows

    if sign in _ORDERINGS:
        return np.all([having(_compared(whole, column, key, sign, v)) for v in values], axis=0)
    equal = np.zeros(len(log), bool)
    for value in values:
        if not value:
            gaps = set(filter(numbers.is_gap, column.names)) if column.is_numeric else set()
            equal |= ~having(column.having(bool) & ~column.having(gaps.__contains__))
            continue
        found = having(_equal(whole, column, key, value))
        if key in ("activity", *whole.roles.activity[:1]):
            for form, names in _namings(log):
                found |= _first_places(form, names, value) >= 0
        if not found.any():
            misses[key, value] = column.names[:_VALUES_KEPT]
        equal |= found
    return equal if sign == "=" else ~equal


def _equal(log: Log, column: Column, key: str, value: str) -> Flags:
    """The rows that have a value, also if it is the same flag, number or day in other words."""
    is_flag = value.lower() in ("true", "false")
    spellings = {value.lower(), value.title(), value.upper()} if is_flag else {value}
    rows = column.having(spellings.__contains__)
    if column is log.ids:
        return rows
    if _DAY.fullmatch(value) and times.holds_dates(column.names):
        return rows | (_against_date(log, column, key, value) == 0)
    number = _number(value, column)
    if number is None or not _EXACT_NUMBER.fullmatch(value):
        return rows
    if column.is_doubtful and not rows.any():
        column.amounts(key)  # which asks for the decimal mark
    is_same = (column.name_numbers == number)[column.codes]
    return rows | (is_same & column.having(_EXACT_NUMBER.fullmatch))


def _compared(log: Log, column: Column, key: str, sign: str, value: str) -> Flags:
    """The rows that are below or above a number or a date. No value is passed over but a gap."""
    bound = _number(value, column)
    is_date = _PERIOD.fullmatch(value) or times.resembles_date(value)
    if is_date and (bound is None or (not column.is_numeric and times.holds_dates(column.names))):
        return _ORDERINGS[sign](_against_date(log, column, key, value), 0)
    if bound is None:
        raise InputError(
            f"{key}{sign}{value} needs a number such as 1200.5, without a mark for thousands, or "
            "a date such as 2024-03-31"
        )
    if not (column.is_numeric or any(map(numbers.is_gap, column.names)) or len(column.names) < 2):
        raise InputError(
            f"{key!r} has values such as {listing(column.names[:3])}, which cannot be compared "
            f"with {value}; choose some with ="
        )
    return _ORDERINGS[sign](column.amounts(key), bound)


def _number(value: str, column: Column) -> float | None:
    """The number in a condition. It is None for `1.250` beside a column with decimal commas."""
    point = numbers.decimal_mark([value], "" if column.point == "," else None)
    number = next(numbers.read([value], point)) if point else None
    return None if number is None or np.isnan(number) else number


def _against_date(log: Log, column: Column, key: str, value: str) -> Floats:
    """For each row -1, 0 or 1 if it is before, within or after a day or another span; or NaN.

    Where the attribute leaves the order of day and month open, it is that of the log's times.
    """
    given = times.Format.given(log.options.get("date_format"))
    order = given.order or log.keys.date_order
    told = replace(given, order=order, unit=None, serial_days=log.keys.serial_days)
    stamps, name = times.stamps_of([*column.names, ""]), f"the attribute {key!r}"
    try:
        dates = times.read(stamps, replace(told, order=None), name, lambda _: "a case")
    except InputError:
        dates = times.read(stamps, told, name, lambda _: "a case")
    if dates.format.unit and not times.are_recent(dates.times[~np.isnat(dates.times)]):
        raise InputError(f"{key!r} has numbers, which cannot be compared with the date {value}")
    order = dates.format.found_order or told.order
    first, after, has_offset = _span("where", value, replace(told, order=order))
    moments = dates.times if has_offset else dates.times + dates.zones.astype("timedelta64[m]")
    sides = (moments >= after).astype(float) - (moments < first)
    return np.where(np.isnat(moments) | strays.are_marks(moments), np.nan, sides)[column.codes]


def _seconds(length: str) -> float:
    found = _LENGTH.fullmatch(length)
    if found is None:
        raise InputError(
            f"a duration needs a number and a unit, not {length!r}: as in 90s, 45min, 1.5h, 30d "
            "or 2w"
        )
    return float(found[1]) * _SECONDS[found[2][0].lower()]


def _in_order(log: Log, condition: str, misses: Misses) -> Flags:
    """The cases that have both activities of `A before B`, and their first A before their first B.

    A name may have such a word in it, so the condition is cut where both sides are activities.
    """
    known = sorted(activity_names(log) | activity_names(log.as_read))
    cuts = [
        (condition[: word.start()].strip(), word, condition[word.end() :].strip())
        for word in _ORDER.finditer(condition)
    ]
    fitting = (cut for cut in cuts if matching(cut[:1], known) and matching(cut[2:], known))
    one, word, other = next(fitting, cuts[0])
    unseen = (name for name in (one, other) if not matching([name], known))
    misses |= {("activity", name): known[:_VALUES_KEPT] for name in unseen}
    earlier, later = (one, other) if word[2] == "before" else (other, one)
    ordered = np.zeros(len(log), bool)
    for form, column in _namings(log):
        firsts, seconds = (_first_places(form, column, name) for name in (earlier, later))
        if (firsts >= 0).any() and (seconds >= 0).any():
            ordered = (firsts >= 0) & (firsts < seconds)
            break
    return ~ordered if word[1] else ordered


def _namings(log: Log) -> Iterator[tuple[Log, Column]]:
    """The ways to name a log's events: by group, as one step from start to end, and as stored."""
    whole = log.as_read
    yield log.folded, log.folded.activity
    yield whole.folded, whole.folded.activity
    yield whole, whole.activity
    if whole.roles.activity:
        yield whole, whole.event_attributes[whole.roles.activity[0]]


def _first_places(log: Log, column: Column, pattern: str) -> Ints:
    """Each case's first event whose name in `column` fits a pattern, or -1."""
    named = set(matching([pattern], column.names))
    events = np.flatnonzero(column.having(named.__contains__))
    cases, firsts = np.unique(log.traces.owners[events], return_index=True)
    places = np.full(len(log), -1)
    places[cases] = events[firsts]
    return places


def _period(options: FilterOptions) -> tuple[float, float]:
    """The seconds since 1970 from which, and before which, a case must start."""
    bounds = [-np.inf, np.inf]
    for side, option in enumerate(("since", "until")):
        if (date := getattr(options, option)) is not None:
            moment = _span(option, date, times.Format())[:2][side]
            bounds[side] = int(moment.astype("datetime64[us]").astype(np.int64)) / 1e6
    return bounds[0], bounds[1]


def _span(
    option: str, date: str, format: times.Format
) -> tuple[np.datetime64, np.datetime64, bool]:
    """The start of a year, month, day or moment, that of the next, and if it has an offset."""
    unit = {4: "Y", 7: "M"}[len(date)] if _PERIOD.fullmatch(date) else None
    whole = (date + "-01-01")[:10] if unit else date
    try:
        dates = times.read(times.stamps_of([whole]), format, date, str)
    except InputError:
        dates = None
    if dates is None or dates.format.unit or np.isnat(dates.times[0]):
        raise InputError(
            f"{spell(option)} has {date!r}; give the year first, as in 2024-03-31, 2024-03 or "
            "2024-03-31T14:00+02:00"
        )
    unit = unit or ("us" if re.search(r"\d[:T]\d", date) else "D")
    first = dates.times[0].astype(f"datetime64[{unit}]")
    return first, first + np.array(1, f"timedelta64[{unit}]"), not dates.naive[0]


def _timed(log: Log) -> Log:
    if log.roles.time is None:
        raise InputError(f"the filters need times, and there are none; see {spell('time_column')}")
    return log


def _ending_with(log: Log, activities: Sequence[str], misses: Misses) -> Flags:
    """The cases whose last event is one of these. `A` also stands for `A+complete` and the like."""
    chosen = np.zeros(len(log), bool)
    known: set[str] = set()
    for form, column in _namings(log):
        filled = np.flatnonzero(form.traces.lengths)
        ending = column.take(form.offsets[filled + 1] - 1)
        chosen[filled] |= ending.having(activities.__contains__)
        known.update(ending.names)
    some = sorted(known)[:_VALUES_KEPT]
    misses |= {("last activity", name): some for name in activities if name not in known}
    return chosen
