"""Guessing the case, activity, resource and lifecycle of a table, and proposing them.

Within a case, the activity changes from row to row in a way that the previous activity predicts.
So the case and the activity are the two columns for which that holds best. Words in a column's name
only tip the scales. Every weight and bound here is a judgement, adjusted on eleven public logs with
their columns' names hidden and on the made-up exports of the tests. A guess is only ever proposed.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cotrace._utils.arrays import Flags, Ints, Times
from cotrace._utils.errors import InputError, OptionsNeeded, listing, spell
from cotrace.io.options import ReadOptions
from cotrace.io.packing import object_centric
from cotrace.io.tabular import names, time_columns, timestamps
from cotrace.io.tabular.fields import as_text
from cotrace.io.tabular.table import Table
from cotrace.log.lifecycle import COMPLETIONS, STARTS

_ROWS = 100_000
"""The first rows, on which the guess is made; it bounds the time that a refusal takes."""
_COLUMNS = 200
"""The first columns that are considered, for the same reason."""
_CASE_CANDIDATES = 8
"""The likeliest case columns, for each of which every other column is tried as the activity."""
_USUAL_ACTIVITIES = 60
"""A column with more distinct values than this is ever less likely to be the activity."""
_FILLED = 0.9
"""The share of rows in which a case or an activity must have a value."""

_HINTS = {
    "case": r"case|fall|caso|ticket|incident|issue|order|auftrag|vorgang|request|dossier|process",
    "id": r"(id|key|nr|no|num|number|nummer|numero|ref|code)$|^(id|n[or°º]|num)",
    "activity": r"a[ck]ti[vo]|a[cç][cçã]|stat|[eé]tat|estado|event|step|schritt|stage|phase|task"
    r"|[eé]tap|operat|tcode|new",
    "resource": r"user|usu[aá]r|us(e|r)?nam|ernam|by|assign|owner|agent|author|re(s|ss)ource|recurs"
    r"|bearbeit|employ|respons|operator|perform|who|utilisat|medewerk|staff|clerk",
}
_PERSON = r"@|^\p{Lu}\p{Ll}*[.,]? \p{Lu}\p{Ll}+$|^\p{L}+\.\p{L}+$|^\p{L}+[ _-]?\d+$"
_STARTS, _ENDS = set(STARTS), set(COMPLETIONS)
_TRANSITIONS = _STARTS | _ENDS | {"schedule", "assign", "reassign", "suspend", "resume", "unknown"}
_TRANSITIONS |= {"withdraw", "autoskip", "manualskip", "ate_abort", "pi_abort"}

_LIST = r"""^[\[{]\s*(['"].*['"]|\d+(,\s*\d+)+)?\s*[\]}]$"""
_ROWS_COMPARED = 200
"""The rows below a header that it is compared with. A judgement, not measured."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column that holds no dates: a code for each row, -1 if blank, into its distinct values."""

    name: str
    codes: Ints
    values: pl.Series

    @property
    def filled(self) -> float:
        """The share of rows with a value."""
        return float((self.codes >= 0).mean())

    def share(self, pattern: str) -> float:
        """The share of distinct values that match a regular expression."""
        return float(self.values.str.contains(pattern).to_numpy().mean())

    def hashes(self, rows: Ints) -> Ints:
        """The values of these rows as numbers that can be compared between columns."""
        return self.values.gather(self.codes[rows]).hash().to_numpy()

    def hints(self, role: str) -> bool:
        """Whether the name has a word that is usual for this role."""
        return re.search(_HINTS[role], self.name.casefold().rstrip(".")) is not None


def candidates(table: Table, names: Iterable[str]) -> dict[str, Candidate]:
    """Those of the named columns that have values, but not dates or times of day."""
    found: dict[str, Candidate] = {}
    for name in names:
        cells = table.frame[name]
        if len(found) == _COLUMNS:
            break
        if cells.count() and not (
            timestamps.holds_dates(cells) or timestamps.holds_times_of_day(cells)
        ):
            found[name] = Candidate(name, *table.coded(name))
    return {name: column for name, column in found.items() if len(column.values)}


def case_and_activity(
    cases: Sequence[Candidate], activities: Sequence[Candidate], times: Times | None
) -> tuple[Candidate, Candidate] | None:
    """The likeliest pair of columns among these, if any pair could be a log."""
    if len(cases) > 1:
        cases = [c for c in cases if c.filled >= _FILLED and 1 < len(c.values) < len(c.codes)]
    if len(activities) > 1:
        activities = [c for c in activities if c.filled >= _FILLED and len(c.values) > 1]
    best, best_score = None, -np.inf
    for case in sorted(cases, key=_like_ids, reverse=True)[:_CASE_CANDIDATES]:
        rows, starts = _by_case(case, times)
        as_case = _like_ids(case) + 1.5 * _brevity(rows, starts, times)
        others = [column for column in activities if column.name != case.name]
        for activity in _without_previous_values(others, rows, starts):
            order = _orderliness(activity.codes[rows], starts)
            score = as_case
            if order > 0:
                score += np.sqrt(order) + _like_activities(activity)
            if score > best_score:
                best, best_score = (case, activity), score
    return best


def resource(others: Sequence[Candidate], case: Candidate) -> Candidate | None:
    """The column that most looks like the people who work on the cases, if any does."""
    rows, starts = _by_case(case, None)

    def score(column: Candidate) -> float:
        if not 1 < len(column.values) <= len(rows) / 2:
            return 0
        changes = min(2 * _change_rate(column.codes[rows], starts), 1)
        looks = column.share(_PERSON) - column.share(r"^[-+\d.,]+$|.{40}")
        many = min(np.log10(len(column.values)) - 1, 1)
        by_contents = 0.6 * changes + 0.5 * looks + 0.1 * float(many)
        return column.filled * by_contents + column.hints("resource")

    best = max(others, key=score, default=None)
    return best if best is not None and score(best) > 0.5 else None


def lifecycle(table: Table, names: Sequence[str]) -> str | None:
    """The first of these columns that holds only transitions, with starts and ends among them."""
    wanted = set(names)
    for cells in table.frame:
        if cells.name not in wanted or cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
            continue
        if (cells[0] or "start").strip().lower() in _TRANSITIONS and cells.count():
            values = cells.drop_nulls().unique()
            words = {value.strip().lower() for value in values} - {""}
            if words <= _TRANSITIONS and words & _STARTS and words & _ENDS:
                return cells.name
    return None


def _like_ids(column: Candidate) -> float:
    """How much a column looks like case ids: many short codes, each on several rows."""
    rows, distinct = len(column.codes), len(column.values)
    many = np.log(min(distinct, rows / 3 + 1)) / np.log(rows / 3 + 2)
    repeated = min(rows / distinct - 1, 1)
    looks = column.share(r"\d") - column.share(r"\s\S*\s|^-?\d+[.,]\d*[1-9]0?$")
    named = column.hints("case") + column.hints("id") - column.hints("resource")
    return float(2 * many * repeated + 0.5 * looks + 0.25 * named)


def _like_activities(column: Candidate) -> float:
    """How much a column looks like activities: words, and not numbers or people."""
    looks = column.share(r"\p{L}") - 0.5 * column.share(r"\d") - 0.3 * column.share(_PERSON)
    too_many = max(np.log10(len(column.values) / _USUAL_ACTIVITIES), 0)
    return float(looks - too_many) + 0.4 * column.hints("activity") - 0.6 * column.hints("resource")


def _by_case(case: Candidate, times: Times | None) -> tuple[Ints, Flags]:
    """The rows by case and time, and which of them starts a case."""
    rows = np.lexsort([case.codes] if times is None else [times, case.codes])
    return rows, np.diff(case.codes[rows], prepend=-2) != 0


def _brevity(rows: Ints, starts: Flags, times: Times | None) -> float:
    """The share of the log that passes outside the case of a typical row; near 1 for true cases."""
    ranks = (rows if times is None else np.argsort(np.argsort(times))[rows]) / len(rows)
    first = np.flatnonzero(starts)
    spans = np.maximum.reduceat(ranks, first) - np.minimum.reduceat(ranks, first)
    return 1 - float(np.average(spans, weights=np.diff(first, append=len(rows))))


def _change_rate(codes: Ints, starts: Flags) -> float:
    """The share of the steps within cases at which the value changes."""
    changes = (codes != np.roll(codes, 1))[~starts]
    return float(changes.mean()) if len(changes) else 0


def _orderliness(codes: Ints, starts: Flags) -> float:
    """The bits that a value tells of the next other one in its case, less if it seldom changes.

    Each step is predicted from the counts of all other steps, so that chance gains nothing.
    """
    kept = starts | (codes != np.roll(codes, 1))
    states = np.insert(codes[kept].astype(np.int64) + 2, np.flatnonzero(starts[kept]), 0)
    before, after = states, np.roll(states, -1)  # state 0 lies between two cases
    totals = np.bincount(states)
    _, pair, pairs = np.unique(
        before * len(totals) + after, return_inverse=True, return_counts=True
    )
    by_chance = totals[after] / (len(states) - totals[before])
    predicted = (pairs[pair] - 1 + by_chance) / totals[before]
    bits = max(float(np.log2(predicted / by_chance).mean()), 0.01)
    return bits * min(2 * _change_rate(codes, starts), 1)


def _without_previous_values(
    columns: Sequence[Candidate], rows: Ints, starts: Flags
) -> list[Candidate]:
    """Leave out a column such as `old status`, which repeats another's value a row later."""
    steps = np.flatnonzero(~starts)[:200]

    now = {column.name: column.hashes(rows[steps]) for column in columns}
    earlier = {column.name: column.hashes(rows[steps - 1]) for column in columns}

    def lags(name: str) -> bool:
        changed = now[name] != earlier[name]
        others = (other for other in earlier if other != name)
        return changed.any() and any(
            (now[name] == earlier[o])[changed].mean() > 0.9 for o in others
        )

    leading = [column for column in columns if not lags(column.name)]
    return leading or list(columns)


def check_kind(table: Table, options: ReadOptions) -> None:
    """Refuse a table of an object-centric log, and one whose first row is an event."""
    _check_not_object_centric(table, options)
    from_file = table.dialect is not None or table.load_typed is not None
    if from_file and options.header and _header_is_event(table):
        raise OptionsNeeded(
            f"there seems to be no header, as the first row ({listing(table.header, limit=4)}) is "
            "like those below it; the columns are then called 'column 1', 'column 2' and so on",
            {"header": False},
        )


def check_order(table: Table, case: str, activity: str, free: Sequence[str]) -> None:
    """Refuse a table without times if a column of numbers orders its events, and its rows don't."""
    table = table.head(_ROWS)
    cases, activities = Candidate(case, *table.coded(case)), table.coded(activity)[0]

    def orderliness(numbers: Times | None) -> float:
        rows, starts = _by_case(cases, numbers)
        return _orderliness(activities[rows], starts)

    for column in candidates(table, free).values():
        numbers = column.values.str.replace(",", ".").cast(pl.Float64, strict=False)
        if numbers.has_nulls() or column.filled < _FILLED:
            continue
        pairs = np.unique(activities.astype(np.int64) * (len(numbers) + 1) + column.codes)
        if len(pairs) == len(np.unique(activities)):
            continue  # a number for each activity, such as its price, orders any log
        if orderliness(numbers.to_numpy()[column.codes]) > 2 * orderliness(None) + 0.5:
            raise OptionsNeeded(
                f"{column.name!r} could be the time, as it orders the events far better than the "
                f"rows do; name it with {spell('time_column')}, or give it 'none' to keep the "
                "rows' order",
                {"time_column": (column.name,)},
            )


def question(
    table: Table, cases: Sequence[str], activities: Sequence[str], options: ReadOptions
) -> InputError:
    """The error that proposes every role, given the columns whose names suit the first two."""
    columns = table.frame.columns
    named = {"case": cases, "activity": activities}
    doubts = [
        f"any of {listing(found)} could be the {role}" if found else f"no name marks the {role}"
        for role, found in named.items()
        if len(found) != 1
    ]
    cause = f"{', and '.join(doubts)}. The columns are {listing(columns, limit=60)}"
    guessed = _guessed(table.head(_ROWS), cases, activities, options)
    if not guessed:
        flags = (spell(f"{role}_column") for role, found in named.items() if len(found) != 1)
        return InputError(f"{cause}; choose with {' and '.join(flags)}")
    lines = [f"  {role + ':':11}{_shown(table, group)}" for role, group in guessed.items()]
    needed = {
        f"{role}_column": tuple(map(_typable, group)) if role == "time" else _typable(group[0])
        for role, group in guessed.items()
        if not getattr(options, f"{role}_column")
    }
    return OptionsNeeded("\n".join([f"{cause}. By their contents:", *lines]), needed)


def _guessed(
    table: Table, cases: Sequence[str], activities: Sequence[str], options: ReadOptions
) -> dict[str, tuple[str, ...]]:
    """The likeliest columns for each role; none if no two columns could be case and activity."""
    columns = table.frame.columns
    transitions = lifecycle(table, [name for name in columns if name not in activities])
    others = [name for name in columns if name != transitions]
    known = candidates(table, dict.fromkeys([*cases, *activities, *others]))
    timed = time_columns.ranked(table, None, others)
    timed.sort(key=lambda group: -table.frame[group[-1]].n_unique())
    pair = case_and_activity(
        [known[name] for name in cases or known if name in known],
        [known[name] for name in activities or known if name in known],
        _times(table, timed[0]) if timed else None,
    )
    if pair is None:
        return {}
    case, activity = pair
    guessed: dict[str, tuple[str, ...]] = {"case": (case.name,), "activity": (activity.name,)}
    free = [name for name in others if name not in (case.name, activity.name)]
    if not options.time_column and (time := _likeliest_time(table, case.name, free)):
        guessed["time"] = time
        free = [name for name in free if name not in time]
    if options.resource_column is None and options.resource is None:
        among = names.recognised("resource", free) or free
        if people := resource([known[name] for name in among if name in known], case):
            guessed["resource"] = (people.name,)
    if transitions and options.lifecycle_column is None:
        guessed["lifecycle"] = (transitions,)
    return guessed


def _likeliest_time(table: Table, case: str, free: Sequence[str]) -> tuple[str, ...]:
    try:
        return time_columns.choose(table, case, free, (), None, find_start=True).time
    except OptionsNeeded:
        return next(iter(time_columns.ranked(table, case, free)), ())


def _times(table: Table, group: tuple[str, ...]) -> Times | None:
    """Each row's time in any format that fits, which is enough to put the rows in order."""
    return next(iter(timestamps.readings(table.frame, group).values()), None)


def _shown(table: Table, group: Sequence[str]) -> str:
    """Columns' names with some of their values."""
    values = as_text(table.frame[group[0]].head(1000)).drop_nulls().unique(maintain_order=True)
    examples = listing(value[:30] for value in values.head(3))
    return f"{' + '.join(map(repr, group))}, with values such as {examples}"


def _typable(name: str) -> str:
    """A column's name without the line breaks that a command cannot hold."""
    return name if name.isprintable() else " ".join(name.split())


def _check_not_object_centric(table: Table, options: ReadOptions) -> None:
    """Refuse OCEL's columns of objects in place of a case, or a case column of lists of ids."""
    columns = table.frame.columns
    if options.case_column is not None:
        suspects = [name for name in columns if name == options.case_column]
    else:
        suspects = names.recognised("case", columns)
        suspects = suspects or [name for name in columns if name.startswith("ocel:type:")]
    for name in suspects:
        values = as_text(table.frame[name].drop_nulls().head(_ROWS_COMPARED))
        if values.str.contains(_LIST).all() and len(values):
            raise object_centric(f"{name!r} holds lists of ids, such as {values[0][:40]}")


def _header_is_event(table: Table) -> bool:
    """Whether a cell of the header is a date above dates, or two recur in their columns."""
    if names.likeness(table.header, ReadOptions()) >= 2:
        return False
    recurring = []
    for title, cells in zip(table.header[:50], table.frame.head(_ROWS_COMPARED), strict=False):
        if any(map(str.isdigit, title)) and timestamps.holds_dates(pl.Series([title])):
            if timestamps.holds_dates(cells):
                return True
        elif title.strip() and (cells == title).any():
            recurring.append(title)
    return len(recurring) >= 2 and not all(map(str.isdigit, recurring))
