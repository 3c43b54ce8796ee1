"""Which columns of a table hold the events' times and starts.

The candidates are the columns of dates, each joined with its column of times of day if it has
one. A candidate is used if its name says so, if it is the only likely one, or if it makes an
interval with one other. In any other case the user is asked, and also if the activities have far
more `direction` in another order.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import permutations, product

import numpy as np
import polars as pl

from cotrace._utils.arrays import Floats, Times
from cotrace._utils.errors import InputError, OptionsNeeded, listing, spell
from cotrace.io.tabular import names, timestamps
from cotrace.io.tabular.direction import (
    RIVAL,
    ROWS,
    Candidate,
    Steps,
    contenders,
    needed,
    numeric,
    times_in,
)
from cotrace.io.tabular.fields import as_text
from cotrace.io.tabular.table import Table

Group = tuple[str, ...]
"""One column of times, or a column of dates and one of times of day."""

# Parts of names. They only tip the balance where the contents allow two readings.
_TIME_HINT = r"tim|dat|epoch|unix|zeit|zet|uhr|hora|heure|\b(ts|at|on|t|tm)\b"
_TIME = r"(time|date|datum|zeit|stamp)\b|\b(ts|dt|data|fecha|h?ora|heure|hour|stunde)\b"
_HOUR = r"^(hour|stunde|heure|h?ora|time|(uhr)?zeit)$"
_START = r"start|begin|anfang|inici|inizi|d[eé]but"
_END = r"complet|finish|stop|done|clos|\bend|\bfin\b"
_DEADLINE = r"due|deadline|plan|target|expect|frist|f[aä]llig"
_DURATION = r"dura|dur[eé]e|dauer|elapsed|spent|taken|\b(dur|seconds|secs|minutes|mins|hours)\b"
_QUANTITY = rf"{_DURATION}|amount|price|cost|hours|wait|length"

_NEIGHBOURS = {1: 0.3, -1: 0.15}
"""What a time of day just after or before a date adds to their names' likeness, which is 0 to 1.
It is small, so that a shared word outweighs it."""
_IN_ORDER = 0.95
"""The least share of rows whose start is not after their end. Higher, a few typos would hide a
start; lower, any two dates of an order would pass for a start and an end."""
_ONE_AFTER_ANOTHER = 0.7
"""The least share of a case's events that start once the one before has ended, for two columns to
count as start and end by their contents alone. Higher, parallel work would fail this; lower,
deadlines would pass."""


@dataclass(frozen=True)
class TimeColumns:
    """The columns of the time and of the start, each empty if there is none, and notices."""

    time: Group = ()
    start: Group = ()
    notices: tuple[str, ...] = ()


def choose(survey: "Survey", time: Group, start: str | None, find_start: bool) -> TimeColumns:
    """Complete the `time` and the `start` that the user named, or ask."""
    starts = survey.group_of(start) if start else ()
    if time:
        return _as_given(survey, time, starts, find_start)
    named = names.recognised("time", (name for name in survey.free if name not in starts[-1:]))
    if len(named) > 1:
        raise _question(survey, [(name,) for name in named])
    time = survey.group_of(named[0]) if named else ()
    starts = survey.named_start(time) if find_start else starts
    if time and names.plain(time[0]) == "timetimestamp":
        return TimeColumns(time, starts)
    if time:
        chosen = _by_name(survey, time, starts, find_start)
    else:
        chosen = _by_contents(survey, starts, find_start)
    _check_unused(survey, chosen)
    _check_direction(survey, chosen, is_named=bool(time or chosen.start or starts))
    return chosen


def _as_given(survey: "Survey", time: Group, start: Group, find_start: bool) -> TimeColumns:
    """The user's choice. A time of day gets its date, but a date alone stays so."""
    whole = survey.group_of(time[0]) if len(time) == 1 else time
    time = time if whole[0] == time[0] else whole
    start = survey.named_start(time) if find_start else start
    pairs = survey.starts_for(time) if find_start and not start else []
    return survey.interval(pairs, []) or TimeColumns(time, start)


def _by_name(survey: "Survey", time: Group, start: Group, find_start: bool) -> TimeColumns:
    """A column is named like the time. Believe that, unless another column fits better."""
    others = survey.others(time, start)
    if others and time not in survey.groups and "timestamp" not in names.plain(time[0]):
        raise _question(survey, [time, *others])
    rivals = [group for group in others if survey.is_certain(group) and survey.varies(group)]
    if rivals and not survey.varies(time):
        raise _question(survey, [time, *rivals])
    if find_start and not start:
        ends = [(time, end) for end in rivals if _says(_END, end) and not _says(_END, time)]
        if found := survey.interval([*ends, *survey.starts_for(time)], rivals):
            return found
    return TimeColumns(time, start, _passing_over(rivals))


def _by_contents(survey: "Survey", start: Group, find_start: bool) -> TimeColumns:
    """No column is named like the time: take the one likely candidate, or the one interval."""
    groups = [*filter(None, [start]), *survey.others(start)]
    varying = list(filter(survey.varies, groups))
    certain = [group for group in groups if group == start or survey.is_certain(group)]
    likely = [group for group in varying if group in certain] or varying or certain
    if start:
        pairs = [(start, end) for end in varying or certain if end != start]
    else:
        pairs = list(permutations(likely, 2)) if find_start and len(likely) == 2 else []
    if found := survey.interval(pairs, likely):
        return found
    if len(likely) > 1 or (likely and likely[0] not in certain):
        raise _question(survey, likely)
    if not likely or likely == [start]:
        return TimeColumns(start)
    notice = f"took the times from {_name(likely[0])!r}; see {spell('time_column')}"
    return TimeColumns(likely[0], (), (notice,))


def _check_unused(survey: "Survey", chosen: TimeColumns) -> None:
    """Ask about a column that is no candidate, but may say more of the times than those chosen."""
    time = chosen.time
    if len(time) < 2 and (not time or timestamps.holds_whole_days(survey.table.frame[time[0]])):
        fitting = (n for n in survey.own if n not in time and survey.may_refine(time, n))
        if finer := [(name,) for name in fitting if survey.varies((name,))]:
            raise _question(survey, [*filter(None, [time]), *finer])
    if not time and (parts := re.search("Ynn|nnY", "".join(map(survey.date_part, survey.own)))):
        raise InputError(
            f"{listing(survey.own[parts.start() : parts.end()])} seem to be the parts of a date; "
            f"join them into one column, or set {spell('time_column')} to 'none' to keep the "
            "rows' order"
        )
    for name in survey.own if _says(_START, time) and not chosen.start else ():
        if _says(_DURATION, (name,)) and "case" not in name.lower() and survey.has(name, r"\d"):
            raise InputError(
                f"{_name(time)!r} and {name!r} seem to be the events' starts and durations, and "
                "durations are not read; add a column 'end' with their sum, or name the starts "
                f"with {spell('time_column')} to count the events as moments"
            )


def _check_direction(survey: "Survey", chosen: TimeColumns, is_named: bool) -> None:
    """Ask if other dates order the events far better than the time does, or numbers than the rows.

    A time that is not named so must also show some direction wherever the rows' own order does.
    """
    time = chosen.time
    rivals = survey.others(time, chosen.start) if time else list(survey.numbers)
    if not rivals and (is_named or not time):
        return
    own = survey.direction(time)
    least = own / RIVAL + needed(len(rivals))
    better = [group for group in rivals if survey.direction(group) > least]
    is_scrambled = not is_named and own < needed(1) and survey.direction(()) > least
    if better or (is_scrambled and survey.varies(time)):
        raise _question(survey, [*filter(None, [time]), *better])


def _question(survey: "Survey", rivals: Sequence[Group]) -> InputError:
    """Name the rivals. One is proposed if the activities follow it and not the others."""
    subject, which = ("any of ", "one") if len(rivals) > 1 else ("", "it")
    reason = (
        f"{subject}{listing(map(_name, rivals))} could be the time; name {which} with "
        f"{spell('time_column')}, or give it 'none' to keep the rows' order"
    )
    best = contenders({group: survey.direction(group) for group in rivals}, needed(len(rivals)))
    return OptionsNeeded(reason, {"time_column": best[0]}) if len(best) == 1 else InputError(reason)


def _passing_over(groups: list[Group]) -> tuple[str, ...]:
    notice = (
        f"did not use the dates in {listing(map(_name, groups), limit=5)} as times; see "
        f"{spell('time_column')} and {spell('start_column')}"
    )
    return (notice,) if groups else ()


def _name(group: Group) -> str:
    return " + ".join(group)


def _says(word: str, group: Group) -> bool:
    """Whether the name of one of a group's columns has such a word."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name) for name in group)
    return any(re.search(word, name.casefold()) for name in spaced)


@dataclass(frozen=True, eq=False)
class Survey:
    """What the contents of a table's `free` columns show, each worked out when first needed.

    Only its `groups` can be asked for without the columns of the `case` and the `activity`.
    """

    table: Table
    free: Sequence[str]
    case: Group = ()
    activity: str = ""

    @cached_property
    def first(self) -> pl.DataFrame:
        """The rows on which columns are compared."""
        return self.table.frame.head(timestamps.ROWS_SEARCHED)

    @cached_property
    def own(self) -> list[str]:
        """The columns that are not marked as case attributes, or whose digits belie the mark."""
        return [
            name
            for name in self.free
            if not names.case_key(name) or (self.has(name, r"\d") and self._changes((name,)))
        ]

    @cached_property
    def _kinds(self) -> dict[str, str]:
        return {name: timestamps.kind_of(self.table.frame[name]) for name in self.own}

    @cached_property
    def groups(self) -> list[Group]:
        """The candidates. Each column of times of day is joined with the dates that suit it."""
        frame, position = self.table.frame, self.table.frame.get_column_index
        dates, counts = ([n for n in self.own if self._kinds[n] == k] for k in ("dates", "counts"))
        days = [name for name in dates if timestamps.holds_whole_days(frame[name])]
        days = days or [name for name in counts if timestamps.holds_whole_days(frame[name])]

        def affinity(pair: Group) -> float:
            likeness = SequenceMatcher(None, names.plain(pair[0]), names.plain(pair[1])).ratio()
            return likeness + _NEIGHBOURS.get(position(pair[1]) - position(pair[0]), 0)

        pairs: list[Group] = []
        for name in self.own if days else ():
            if name in dates or name in days or _says(_QUANTITY, (name,)):
                continue
            pair = max(((day, name) for day in days), key=affinity)
            is_named, is_next = _says(_TIME_HINT, (name,)), position(name) - position(pair[0]) == 1
            is_clock = self._kinds[name] == "clocks"
            if is_clock or timestamps.holds_bare_clocks(frame[name], is_named, is_next):
                pairs.append(pair)
        paired = {name for pair in pairs for name in pair}
        return [*pairs, *((name,) for name in (*dates, *counts) if name not in paired)]

    def group_of(self, column: str) -> Group:
        """A column, with its other half if dates and times of day are apart."""
        values = self.table.frame[column]
        if timestamps.holds_dates(values) and not timestamps.holds_whole_days(values):
            return (column,)
        found = [group for group in self.groups if column in group]
        likely = [group for group in found if not _says(_START, group[1:])] or found
        if len(likely) > 1:
            raise _question(self, found)
        return likely[0] if likely else (column,)

    def others(self, *taken: Group) -> list[Group]:
        """The candidates that are not among these."""
        last_columns = {group[-1] for group in taken if group}
        return [group for group in self.groups if group[-1] not in last_columns]

    @cached_property
    def numbers(self) -> dict[Group, Floats]:
        """The columns of numbers. One with a number for each activity would order any log."""
        head, (_, activities) = self.table.head(ROWS), self._events
        found = numeric(head, self.free, pl.Float64).items()
        return {(n,): own for n, own in found if not activities.determines(Candidate.of(head, n))}

    def direction(self, group: Group) -> float:
        """The evidence that the activities run one way by a group's values, or else by the rows."""
        cases, activities = self._events
        is_dated = bool(group) and (group in self.groups or group not in self.numbers)
        times = times_in(self.table.head(ROWS), group) if is_dated else self.numbers.get(group)
        steps = Steps.of(cases.codes, times)
        if group and (
            times is None or not np.greater(times[steps.after], times[steps.before]).any()
        ):
            return 0
        return steps.direction(activities)

    @cached_property
    def _events(self) -> tuple[Candidate, Candidate]:
        head = self.table.head(ROWS)
        return Candidate.of(head, *self.case), Candidate.of(head, self.activity)

    def is_certain(self, group: Group) -> bool:
        """Whether a group holds dates for certain; mere numbers need a name that says so."""
        return self._kinds.get(group[0]) == "dates" or _says(_TIME_HINT, group)

    def has(self, name: str, pattern: str) -> bool:
        """Whether most of a column's first values match a regular expression."""
        first = timestamps.sample(self.table.frame[name], pattern)
        return 2 * first.str.contains(pattern).sum() > len(first)

    def varies(self, group: Group) -> bool:
        """Whether the values differ within some case, or no case has two rows to show it."""
        return self._changes(group) or self.table.frame[self.case[0]].is_unique().all()

    def _changes(self, group: Group) -> bool:
        frames = (self.first, self.table.frame) if self.case else ()
        filled = (rows[[self.case[0], *group]].drop_nulls() for rows in frames)
        return any(rows.n_unique() > rows[self.case[0]].n_unique() for rows in filled)

    def may_refine(self, days: Group, name: str) -> bool:
        """Whether a column may give the hours on these `days`, or times where there are none."""
        if days and self._kinds[name] == "counts":
            near = (abs(a - b) <= np.timedelta64(1, "D") for a, b in self._readings((name,), days))
            is_finer = not timestamps.holds_whole_days(self.first[name])
            return is_finer and any(rows.mean() > 0.5 for rows in near)
        if days:
            return _says(_HOUR, (name,)) and self.has(name, r"\d")
        if _says(_QUANTITY, (name,)):
            return False
        if self._kinds[name] == "clocks" or self.has(name, r"^.{0,12}\d\D+\d\d?:\d\d.{0,12}$"):
            return True
        return _says(_TIME, (name,)) and (self.counts_up(name) or self.has(name, r"\d{6}"))

    def counts_up(self, name: str) -> bool:
        """Whether a column has numbers that, unlike durations, run one way within the cases."""
        numbers = as_text(self.first[name]).cast(pl.Float64, strict=False).to_numpy()
        steps = Steps.of(self._events[0].codes[: len(numbers)])
        changes = numbers[steps.after] - numbers[steps.before]
        return bool((changes > 0).any() != (changes < 0).any())

    def date_part(self, name: str) -> str:
        """`Y` for a column of recent years, `n` for one of months or days, and else a space."""
        numbers = as_text(self.first[name]).cast(pl.Int64, strict=False).fill_null(0)
        if numbers.is_between(1990, 2039).all():
            return "Y"
        return "n" if numbers.is_between(1, 31).all() else " "

    def named_start(self, time: Group) -> Group:
        """The columns that are named like the start, if they hold what the `time` does."""
        found = names.only("start", (name for name in self.free if name not in time))
        start = self.group_of(found) if found and self.table.frame[found].count() else ()
        if not (start and time):
            return start
        dated = {timestamps.holds_dates(self.table.frame[group[0]]) for group in (start, time)}
        is_the_cases = not self.varies(start) and self.varies(time) and not _says(_END, time)
        return () if len(dated) > 1 or start == time or is_the_cases else start

    def starts_for(self, time: Group) -> list[tuple[Group, Group]]:
        """Each candidate that its name allows to be the start, paired with `time`."""
        may_be_end = _says(_END, time) or not names.recognised("time", time)
        allowed = (group for group in self.others(time) if may_be_end or _says(_START, group))
        return [(group, time) for group in allowed if self.varies(group)]

    def interval(self, pairs: list[tuple[Group, Group]], rivals: list[Group]) -> TimeColumns | None:
        """The one of these pairs that holds starts and ends, with a notice of unused `rivals`."""
        found = [pair for pair in pairs if self._is_interval(*pair)]
        if len(found) != 1:
            return None
        start, end = found[0]
        notice = (
            f"took the events' starts from {_name(start)!r} and their ends from {_name(end)!r}; "
            f"see {spell('start_column')} and {spell('time_column')}"
        )
        unused = [group for group in rivals if group not in (start, end)]
        return TimeColumns(end, start, (notice, *_passing_over(unused)))

    def _is_interval(self, start: Group, end: Group) -> bool:
        if _says(_DEADLINE, end) != _says(_DEADLINE, start):
            return False
        is_named = _says(_END, end) and _says(_START, start)
        return any(self._fit(*pair, is_named) for pair in self._readings(start, end))

    def _readings(self, *groups: Group) -> list[tuple[Times, Times]]:
        """The first times of two groups in each format that fits both, or else in any that fit."""
        one, other = (timestamps.readings(self.first, group) for group in groups)
        shared = [(one[format], other[format]) for format in one if format in other]
        return shared or list(product(one.values(), other.values()))

    def _fit(self, starts: Times, ends: Times, is_named: bool) -> bool:
        """Whether starts precede ends and, unless their names say it, spans follow each other."""
        rows = np.flatnonzero(~np.isnat(starts) & ~np.isnat(ends))
        starts, ends = starts[rows], ends[rows]
        if not (starts < ends).any() or (starts <= ends).mean() < (0.5 if is_named else _IN_ORDER):
            return False
        if is_named:
            return True
        steps = Steps.of(self._events[0].codes[rows], starts, ends)
        after = starts[steps.after] >= ends[steps.before]
        return bool(len(after) and after.mean() >= _ONE_AFTER_ANOTHER)
