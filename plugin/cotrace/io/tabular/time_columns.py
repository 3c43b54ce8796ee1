"""Which columns of a table hold the events' times and starts.

A column's name is believed where its contents agree. A column that may hold the time is used, or
named in a question; only beside a column that is plainly the time is a notice enough.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from cotrace._utils.arrays import Times
from cotrace._utils.errors import OptionsNeeded, listing, spell
from cotrace.io.tabular import names, timestamps
from cotrace.io.tabular.fields import as_text
from cotrace.io.tabular.table import Table

Group = tuple[str, ...]
"""One column of times, or a column of dates and one of times of day."""

_STANDARD = "timetimestamp"
_TIME_WORD = re.compile(r"tim|dat|epoch|unix|zeit|zet|uhr|hora|heure|(\b|_)(ts|at|on|t|tm)(\b|_)")
_TIME_NAME = re.compile(
    r"(time|date|datum|zeit|stamp)(\b|_)|(\b|_)(ts|dt|data|fecha|h?ora|heure|hour|stunde)(\b|_)"
)
"""Narrower than `_TIME_WORD`: enough to ask about numbers that fit no format."""
_HOUR_NAME = re.compile("hour|stunde|heure|hora|ora|time|zeit|uhrzeit")
_START_WORD = re.compile(r"start|begin|anfang|inici|inizi|d[eé]but")
_END_WORD = re.compile(r"complet|finish|stop|done|clos|(\b|_)(end|fin\b)")
_DEADLINE_WORD = re.compile(r"due|deadline|plan|target|expect|frist|f[aä]llig")
_DURATION_WORD = re.compile(
    r"dura|dur[eé]e|dauer|elapsed|spent|taken|(\b|_)(dur|seconds|secs|minutes|mins|hours)(\b|_)"
)
_QUANTITY_WORD = re.compile(
    r"amount|price|cost|hours|dura|dur[eé]e|dauer|elapsed|spent|wait|length|taken"
)
"""Parts of names that only tip the balance where the contents allow two readings."""

_NEIGHBOURS = {1: 0.3, -1: 0.15}
"""What a time of day just after or before a date adds to their names' likeness, which is 0 to 1.
It is small, so that a shared word outweighs it."""
_PRICES = 3
"""So few values such as 12.50 may all be prices. Of more, some would end in .60 or above."""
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


def choose(
    table: Table, case: str, free: Sequence[str], time: Group, start: str | None, find_start: bool
) -> TimeColumns:
    """Complete the `time` and the `start` that the user named from the `free` columns, or ask."""
    survey = _Survey(table, case, free)
    starts = survey.group_of(start) if start else ()
    if time:
        return _as_named(survey, time, starts, find_start)
    chosen = _unnamed(survey, starts, find_start)
    if finer := survey.finer_than(chosen.time):
        raise _question(survey, [group for group in (chosen.time, *finer) if group])
    if not chosen.start and _says(_START_WORD, chosen.time) and (lengths := survey.durations()):
        raise OptionsNeeded(
            f"{_name(chosen.time)!r} and {lengths[0]!r} seem to be the events' starts and "
            "durations, and durations are not read; add a column 'end' with their sum, or name "
            f"the starts with {spell('time_column')} to count the events as moments",
            {"time_column": chosen.time},
        )
    return chosen


def _unnamed(survey: "_Survey", starts: Group, find_start: bool) -> TimeColumns:
    """The user has named no time, so go by the columns' names, and then by their contents."""
    named = names.recognised("time", (name for name in survey.free if name not in starts[-1:]))
    if len(named) > 1:
        raise _question(survey, [(name,) for name in named])
    time = survey.group_of(named[0]) if named else ()
    if find_start and not starts:
        starts = survey.named_start(time)
    if time and names.plain(time[0]) == _STANDARD:
        return TimeColumns(time, starts)
    if time:
        return _beside_named(survey, time, starts, find_start)
    if starts and (chosen := _beside_start(survey, starts)):
        return chosen
    return _by_contents(survey, survey.others(starts), find_start)


def ranked(table: Table, case: str | None, free: Sequence[str]) -> list[Group]:
    """The groups of columns that may hold the events' times, the likeliest first."""
    survey = _Survey(table, case, free)
    return sorted(survey.groups, key=survey.plausibility, reverse=True)


def _as_named(survey: "_Survey", time: Group, start: Group, find_start: bool) -> TimeColumns:
    """The user's choice. A time of day gets its date; a date alone stays so, with a notice."""
    whole = survey.group_of(time[0]) if len(time) == 1 else time
    notices: tuple[str, ...] = ()
    if whole[0] != time[0]:
        time = whole
    elif whole != time:
        notices = (
            f"did not use the times of day in {whole[1]!r}; to use them, name both columns with "
            f"{spell('time_column')}",
        )
    if find_start and not start:
        start = survey.named_start(time)
    if find_start and not start and (start := survey.start_for(time, survey.others(time))):
        notices += (_interval_notice(start, time),)
    return TimeColumns(time, start, notices)


def _beside_named(survey: "_Survey", time: Group, start: Group, find_start: bool) -> TimeColumns:
    """A column is named like the time. Check it against the other columns of dates."""
    others = survey.others(time, start)
    rivals = [group for group in others if survey.is_plain(group)]
    is_vague = "timestamp" not in names.plain(time[0])
    if is_vague and time not in survey.groups and others:
        raise _question(survey, [time, *others])
    rivals = [group for group in rivals if survey.varies(group)]
    if rivals and not survey.varies(time):
        raise _question(survey, [time, *rivals])
    notices = [*_joining(time)]
    if find_start and not start:
        ends = [g for g in rivals if _says(_END_WORD, g) and survey.is_interval(time, g)]
        if len(ends) == 1 and not _says(_END_WORD, time):
            time, start = ends[0], time
        else:
            start = survey.start_for(time, rivals)
        if start:
            notices.append(_interval_notice(start, time))
    unused = [group for group in rivals if group not in (time, start)]
    return TimeColumns(time, start, (*notices, *_passing_over(unused)))


def _beside_start(survey: "_Survey", start: Group) -> TimeColumns | None:
    """Only a start is named: find its end. None if it is the cases' start, and no event's."""
    found = survey.likeliest(survey.others(start))
    if survey.varies(start):
        found = [group for group in found if survey.varies(group)]
    ends = [group for group in found if survey.is_interval(start, group)]
    if len(ends) == 1:
        return _interval(start, ends[0], found)
    if not any(map(survey.is_plain, found)):
        return TimeColumns(start, (), tuple(_joining(start)))
    if survey.varies(start) or len(found) > 1:
        raise _question(survey, [start, *found])
    return None


def _by_contents(survey: "_Survey", groups: list[Group], find_start: bool) -> TimeColumns:
    """No name helps, so choose among these `groups` by what they hold."""
    found = survey.likeliest(groups)
    if len(found) == 2 and find_start:
        pairs = [(a, b) for a, b in (found, found[::-1]) if survey.is_interval(a, b)]
        if len(pairs) == 1:
            return _interval(*pairs[0], found)
    if len(found) == 1 and survey.is_plain(found[0]):
        notice = f"took the times from {_name(found[0])!r}; see {spell('time_column')}"
        return TimeColumns(found[0], (), (notice,))
    doubtful = found or [(name,) for name in survey.times_of_day]
    if doubtful:
        raise _question(survey, doubtful)
    if parts := survey.date_parts():
        raise OptionsNeeded(
            f"{listing(parts)} seem to be the parts of a date; join them into one column, or set "
            f"{spell('time_column')} to 'none' to keep the rows' order",
            {"time_column": ("none",)},
        )
    return TimeColumns()


def _interval(start: Group, end: Group, found: list[Group]) -> TimeColumns:
    unused = [group for group in found if group not in (start, end)]
    return TimeColumns(end, start, (_interval_notice(start, end), *_passing_over(unused)))


def _interval_notice(start: Group, end: Group) -> str:
    return (
        f"took the events' starts from {_name(start)!r} and their ends from {_name(end)!r}; "
        f"see {spell('start_column')} and {spell('time_column')}"
    )


def _joining(group: Group) -> list[str]:
    """A notice for two columns whose names do not show that they belong together."""
    if len(group) == 1 or names.plain(group[0]).replace("date", "time") == names.plain(group[1]):
        return []
    return [f"joined the dates in {group[0]!r} with the times of day in {group[1]!r}"]


def _passing_over(groups: list[Group]) -> list[str]:
    if not groups:
        return []
    return [
        f"did not use the dates in {listing(map(_name, groups), limit=5)} as times; see "
        f"{spell('time_column')} and {spell('start_column')}"
    ]


def _question(survey: "_Survey", rivals: Sequence[Group]) -> OptionsNeeded:
    """Name the rivals, and propose the likeliest if it can be read."""
    best = max(rivals, key=survey.plausibility)
    subject, which = ("any of ", "one") if len(rivals) > 1 else ("", "it")
    return OptionsNeeded(
        f"{subject}{listing(map(_name, rivals))} could be the time; name {which} with "
        f"{spell('time_column')}, or give it 'none' to keep the rows' order",
        {"time_column": best if best in survey.groups or survey.counts_up(best[0]) else ("none",)},
    )


def _date_part(values: pl.Series) -> str:
    """`Y` for a column of recent years, `n` for one of months or days, and else a space."""
    if values.dtype != pl.String and not values.dtype.is_integer():
        return " "
    numbers = values.cast(pl.Int64, strict=False)
    if numbers.has_nulls():
        return " "
    if numbers.is_between(1990, 2039).all():
        return "Y"
    return "n" if numbers.is_between(1, 31).all() else " "


def _name(group: Group) -> str:
    return " + ".join(group)


def _says(word: re.Pattern[str], group: Group) -> bool:
    """Whether the name of one of a group's columns has such a word."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) for name in group)
    return any(word.search(name.casefold()) for name in spaced)


@dataclass(frozen=True, eq=False)
class _Survey:
    """What the contents of a table's `free` columns show, each worked out when first needed."""

    table: Table
    case: str | None
    free: Sequence[str]

    @cached_property
    def _own(self) -> list[str]:
        """The columns that are not marked as case attributes, or whose digits belie the mark."""
        return [
            name
            for name in self.free
            if not names.case_key(name) or (self._has_digits(name) and self._changes((name,)))
        ]

    def _has_digits(self, name: str) -> bool:
        return timestamps.sample(self.table.frame[name], re.compile(r"\d")).len() > 0

    def durations(self) -> list[str]:
        """The columns that seem to say how long each event took."""
        named = (name for name in self._own if _says(_DURATION_WORD, (name,)))
        return [name for name in named if "case" not in name.lower() and self._has_digits(name)]

    @cached_property
    def _samples(self) -> dict[str, pl.Series]:
        """The first values of each column that passes a quick test for times."""
        samples = {name: timestamps.sample(self.table.frame[name]) for name in self._own}
        return {name: values for name, values in samples.items() if len(values)}

    @cached_property
    def _dated(self) -> list[str]:
        return [name for name, values in self._samples.items() if timestamps.holds_dates(values)]

    @cached_property
    def _counted(self) -> list[str]:
        """The columns of numbers that would be dates of our age, as Unix or Excel counts them."""
        rest = (name for name in self._samples if name not in self._dated)
        return [name for name in rest if timestamps.are_counted_dates(self._samples[name])]

    @cached_property
    def times_of_day(self) -> list[str]:
        """The columns of times without a date, less those that are named like a quantity."""
        found = (
            name for name, cells in self._samples.items() if timestamps.holds_times_of_day(cells)
        )
        return [name for name in found if not _says(_QUANTITY_WORD, (name,))]

    @cached_property
    def groups(self) -> list[Group]:
        """Whatever may hold times. Each column of times of day is joined with its dates."""
        days = [name for name in self._dated if timestamps.holds_whole_days(self._samples[name])]
        days = days or [n for n in self._counted if timestamps.are_serial_days(self._samples[n])]
        pairs: list[Group] = []
        rest = [name for name in self._own if days and name not in days]
        for name in rest:
            day = max(days, key=lambda day: self._affinity(day, name))
            if name in self.times_of_day or self._is_packed_time(name, day):
                pairs.append((day, name))
        paired = {name for pair in pairs for name in pair}
        singles = [(name,) for name in (*self._dated, *self._counted) if name not in paired]
        return [*pairs, *singles]

    def finer_than(self, time: Group) -> list[Group]:
        """The unused columns that may order the events, if `time` is none or has only days."""
        frame = self.table.frame
        if len(time) > 1 or (time and not self._has_only_days(time[0])):
            return []
        if time:
            counted = [name for name in self._counted if not self._has_only_days(name)]
            following = frame.columns[frame.get_column_index(time[0]) + 1 :][:1]
            found = [name for name in counted if self._falls_on(name, time[0])]
            found += [name for name in following if self._holds_hours(name)]
        else:
            found = [name for name in self._own if self._may_be_time(name)]
        return [(name,) for name in found if self.varies((name,))]

    def _has_only_days(self, name: str) -> bool:
        values = timestamps.sample(self.table.frame[name])
        if timestamps.are_counted_dates(values):
            return timestamps.are_serial_days(values)
        return timestamps.holds_dates(values) and timestamps.holds_whole_days(values)

    def _falls_on(self, name: str, day: str) -> bool:
        """Whether a column's times are mostly within a day of another's, in some reading."""
        first = self.table.frame.head(timestamps.ROWS_SEARCHED)
        pairs = product(*(timestamps.readings(first, (each,)).values() for each in (name, day)))
        return any((abs(a - b) <= np.timedelta64(1, "D")).mean() > 0.5 for a, b in pairs)

    def _holds_hours(self, name: str) -> bool:
        if name not in self._own or not _HOUR_NAME.fullmatch(names.plain(name)):
            return False
        return self._has_digits(name)

    def _may_be_time(self, name: str) -> bool:
        """Whether a column that fits no format looks like times, or is named so and counts up."""
        cells = self.table.frame[name]
        if name in self._samples and timestamps.resembles_times(cells):
            return True
        if not _says(_TIME_NAME, (name,)) or _says(_QUANTITY_WORD, (name,)):
            return False
        long = timestamps.sample(cells, re.compile(r"\d{6}"))
        return self.counts_up(name) or (len(long) > 0 and long.str.contains(r"\d{5}").all())

    def counts_up(self, name: str) -> bool:
        """Whether a column has numbers that, unlike durations, run one way within the cases."""
        first = self.table.frame.head(timestamps.ROWS_SEARCHED)
        if self.case is None or not (
            first[name].dtype.is_numeric() or first[name].dtype == pl.String
        ):
            return False
        rows = pl.DataFrame(
            {
                "case": as_text(first[self.case]),
                "number": first[name].cast(pl.Float64, strict=False),
            }
        )
        steps = rows.select(pl.col("number").diff().over("case")).to_series()
        return (steps > 0).any() != (steps < 0).any()

    def date_parts(self) -> Sequence[str]:
        """Three neighbouring columns that hold a year, a month and a day in some order, if any."""
        first = self.table.frame.head(timestamps.ROWS_SEARCHED)
        shapes = "".join(_date_part(first[name]) for name in self._own)
        found = re.search("Ynn|nnY", shapes)
        return self._own[found.start() : found.end()] if found else ()

    def group_of(self, column: str) -> Group:
        """A column, with its other half if dates and times of day are apart."""
        values = timestamps.sample(self.table.frame[column])
        if timestamps.holds_dates(values) and not timestamps.holds_whole_days(values):
            return (column,)
        found = [group for group in self.groups if column in group]
        ends = [group for group in found if not _says(_START_WORD, group[1:])]
        if len(ends or found) > 1:
            raise _question(self, found)
        return (ends or found or [(column,)])[0]

    def others(self, *taken: Group) -> list[Group]:
        """The groups that are not among these."""
        last_columns = {group[-1] for group in taken if group}
        return [group for group in self.groups if last_columns.isdisjoint(group[-1:])]

    def plausibility(self, group: Group) -> tuple[bool | int, ...]:
        """A key by which the likeliest time of the events is the greatest."""
        values = timestamps.joined(self.table.frame.head(timestamps.ROWS_SEARCHED), group)
        return (
            group in self.groups,
            self.varies(group),
            self.is_plain(group),
            not _says(_DEADLINE_WORD, group),
            not timestamps.holds_whole_days(values),
            values.count(),
            not _says(_START_WORD, group),
        )

    def likeliest(self, groups: list[Group]) -> list[Group]:
        """The dates that vary within cases; failing any, the numbers that do, or other dates."""
        varying = [group for group in groups if self.varies(group)]
        plain = [group for group in groups if self.is_plain(group)]
        return [group for group in varying if group in plain] or varying or plain

    def is_plain(self, group: Group) -> bool:
        """Whether a group holds dates for certain; mere numbers need a name that says so."""
        return group[0] in self._dated or _says(_TIME_WORD, group)

    def varies(self, group: Group) -> bool:
        """Whether the values differ within some case, or no case has two rows to show it."""
        if self.case is None or self._changes(group):
            return True
        return self.table.frame[self.case].n_unique() == self.table.frame.height

    def _changes(self, group: Group) -> bool:
        """Whether some case is known to have two different values."""
        if self.case is None:
            return False
        frame = pl.DataFrame([self.table.frame[name] for name in (self.case, *group)])
        for rows in (frame.head(timestamps.ROWS_SEARCHED), frame):
            filled = rows.drop_nulls()
            if filled.n_unique() > filled[self.case].n_unique():
                return True
        return False

    def named_start(self, time: Group) -> Group:
        """The columns that are named like the start, if they hold what the `time` does."""
        found = names.recognised("start", (name for name in self.free if name not in time))
        if len(found) > 1:
            raise OptionsNeeded(
                f"any of {listing(found)} could be the start; name one with "
                f"{spell('start_column')}, or give it 'none'",
                {"start_column": found[0]},
            )
        if not found or not self.table.frame[found[0]].count():
            return ()
        start = self.group_of(found[0])
        if not time:
            return start
        dated = [timestamps.holds_dates(self.table.frame[group[0]]) for group in (start, time)]
        if dated[0] != dated[1] or start == time:
            return ()
        is_the_cases_start = not self.varies(start) and self.varies(time)
        return () if is_the_cases_start and not _says(_END_WORD, time) else start

    def start_for(self, time: Group, groups: list[Group]) -> Group:
        """The one among `groups` that holds the starts of events which end at `time`, if any."""
        may_be_end = _says(_END_WORD, time) or not names.recognised("time", time)
        likely = [g for g in groups if (may_be_end or _says(_START_WORD, g)) and self.varies(g)]
        found = [group for group in likely if self.is_interval(group, time)]
        return found[0] if len(found) == 1 else ()

    def is_interval(self, start: Group, end: Group) -> bool:
        """Whether, in some format that fits both, these are the events' starts and ends."""
        if _says(_DEADLINE_WORD, end) != _says(_DEADLINE_WORD, start):
            return False
        first = self.table.frame.head(timestamps.ROWS_SEARCHED)
        readings = [timestamps.readings(first, group) for group in (start, end)]
        shared = [format for format in readings[0] if format in readings[1]]
        pairs = [(readings[0][format], readings[1][format]) for format in shared]
        pairs = pairs or list(product(readings[0].values(), readings[1].values()))
        is_named = _says(_END_WORD, end) and _says(_START_WORD, start)
        return any(self._fit(starts, ends, is_named) for starts, ends in pairs)

    def _fit(self, starts: Times, ends: Times, is_named: bool) -> bool:
        """Whether starts precede ends and, unless their names say it, spans follow each other."""
        rows = np.flatnonzero(~np.isnat(starts) & ~np.isnat(ends))
        starts, ends = starts[rows], ends[rows]
        if not (starts < ends).any() or (starts <= ends).mean() < (0.5 if is_named else _IN_ORDER):
            return False
        if is_named or self.case is None:
            return True
        cases = as_text(self.table.frame[self.case].gather(rows)).rank("dense").to_numpy()
        order = np.lexsort((ends, starts, cases))
        same_case = cases[order][1:] == cases[order][:-1]
        after = (starts[order][1:] >= ends[order][:-1])[same_case]
        return bool(len(after) and after.mean() >= _ONE_AFTER_ANOTHER)

    def _affinity(self, day: str, time: str) -> float:
        """How well two columns go together: by the likeness of their names, then by nearness."""
        likeness = SequenceMatcher(None, names.plain(day), names.plain(time)).ratio()
        return likeness + _NEIGHBOURS.get(self._distance(day, time), 0)

    def _distance(self, day: str, time: str) -> int:
        return self.table.frame.get_column_index(time) - self.table.frame.get_column_index(day)

    def _is_packed_time(self, name: str, day: str) -> bool:
        """Whether a column holds times of day such as 093000 or 09.30, and not just any numbers."""
        if name in self._dated or _says(_QUANTITY_WORD, (name,)):
            return False
        is_named = _says(_TIME_WORD, (name,))
        cells, is_next = self.table.frame[name], self._distance(day, name) == 1
        if is_named or is_next:
            if timestamps.holds_day_fractions(cells, exact=not is_named):
                return True
            if timestamps.holds_dotted_times(cells):
                return is_named or cells.head(timestamps.ROWS_SEARCHED).n_unique() > _PRICES
        digits = timestamps.packed_times(cells)
        if digits is None or is_named:
            return digits is not None
        full = digits.filter(digits.str.len_bytes() == len("235959"))
        hours, minutes = full.str.slice(0, 2).n_unique(), full.str.slice(2, 2).n_unique()
        return min(hours, minutes) > (1 if is_next else _PRICES)
