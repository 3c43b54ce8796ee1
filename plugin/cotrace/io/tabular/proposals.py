"""Proposing the roles of a table whose column names do not show them.

A role is proposed only if the contents support it (`direction`) and leave no rival. Words in a
column's name only decide between columns that the contents support alike. Otherwise the user is
shown the columns and asked.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby, pairwise

import numpy as np

from cotrace._utils.arrays import Ints, Times
from cotrace._utils.errors import InputError, OptionsNeeded, counted, listing, spell
from cotrace.io.options import ReadOptions
from cotrace.io.tabular import names, roles, time_columns, timestamps
from cotrace.io.tabular.direction import RIVAL, ROWS, Candidate, Steps, contenders, needed, times_in
from cotrace.io.tabular.fields import as_text
from cotrace.io.tabular.table import Table
from cotrace.io.tabular.time_columns import Group, Survey

_COLUMNS = 60
"""The first columns, which a message shows."""
_TRIED = 500
"""The first columns, which are tried. It bounds the time that a refusal takes."""
_CASES = 12
"""The columns with the least `spread`, for each of which every other is tried as the activity."""
_TIMES = 4
"""The columns with the most distinct dates, by each of which the rows are ordered in turn."""
_FILLED = 0.9
"""The share of rows in which a case or an activity has a value. A few bad rows are usual."""
_LEAST = 0.05
"""The evidence for each row, of at most log 2, below which a direction is only a trend in time."""
_BRIEFER = 0.8
"""Cases come and go while activities recur, so a case's `spread` is at most this share of an
activity's. With more, the two get swapped; with less, logs of long cases get no proposal."""

_HINTS = {
    "activity": r"a[ck]ti[vo]|a[cç][cçã]|stat|[eé]tat|estado|event|step|schritt|stage|phase|task"
    r"|[eé]tap|operat|tcode|new",
    "resource": r"user|usu[aá]r|us(e|r)?nam|ernam|by|assign|owner|agent|author|re(s|ss)ource|recurs"
    r"|bearbeit|employ|respons|operator|perform|who|utilisat|medewerk|staff|clerk",
}


def question(
    table: Table, cases: Sequence[Group], activities: Sequence[str], options: ReadOptions
) -> InputError:
    """The error that proposes the roles, given the columns whose names suit the first two."""
    table, columns = table.head(ROWS), table.frame.columns
    named = {"case": [" + ".join(group) for group in cases], "activity": activities}
    open_roles = {role: found for role, found in named.items() if len(found) != 1}
    cause = ", and ".join(
        f"any of {listing(found)} could be the {role}" if found else f"no name marks the {role}"
        for role, found in open_roles.items()
    )
    transitions = roles.lifecycle(table, [name for name in columns if name not in activities])
    free = [name for name in columns[:_TRIED] if name != transitions]
    undated = [name for name in free if timestamps.kind_of(table.frame[name]) in ("", "counts")]
    known = [column for name in undated if len((column := Candidate.of(table, name)).values)]
    dated = Survey(table, free).groups
    likely = _supported(table, known, dated, cases, activities)
    if not likely["case"] and not activities:
        _refuse_one_row_a_case(table, known, [group[0] for group in dated])
    if any(len(rivals) != 1 for rivals in likely.values()):
        return _asking(table, cause, {role: likely[role] for role in open_roles})
    found = {role: rivals[0].group for role, rivals in likely.items()}
    found |= _other_roles(table, known, found, transitions, options)
    lines = [f"{cause}. The columns are {listing(columns, limit=_COLUMNS)}. By their contents:"]
    lacking = {}
    for role, group in found.items():
        shown = f"{' + '.join(map(repr, group))}, with values such as {_examples(table, group[0])}"
        lines.append(f"  {role + ':':11}{shown}")
        if not getattr(options, f"{role}_column"):  # a command cannot hold a line break
            typed = tuple(name if name.isprintable() else " ".join(name.split()) for name in group)
            lacking[f"{role}_column"] = typed if role == "time" or len(typed) > 1 else typed[0]
    return OptionsNeeded("\n".join(lines), lacking)


def _hints(column: Candidate, role: str) -> bool:
    return re.search(_HINTS[role], column.name.casefold()) is not None


def _supported(
    table: Table,
    known: list[Candidate],
    dated: Sequence[Group],
    named_cases: Sequence[Group],
    named_activities: Sequence[str],
) -> dict[str, list[Candidate]]:
    """The columns that may be the case, and the activity. Named ones are the only ones tried.

    Numbers are never proposed as activities, since counters and totals have a direction too.
    """
    height = table.frame.height
    usable = [c for c in known if (c.codes >= 0).mean() >= _FILLED and 1 < len(c.values) < height]
    cases = [Candidate.of(table, *group) for group in named_cases] or usable
    activities = [Candidate.of(table, name) for name in named_activities]
    activities = activities or [column for column in usable if column.share(r"\p{L}")]
    orders = _orders(table, dated)
    evidence: dict[tuple[Candidate, int, Candidate], float] = {}
    for number, order in enumerate(orders):
        spread = {column: column.spread(order) for column in (*cases, *activities)}
        lengthy = [case for case in cases if len(case.values) < _FILLED * height]
        for case in sorted(lengthy, key=spread.__getitem__)[:_CASES]:
            steps = Steps.of(case.codes, order)
            for activity in (column for column in activities if spread[case] < spread[column]):
                evidence[case, number, activity] = steps.direction(activity)
    leading = contenders(evidence, max(needed(len(evidence)), _LEAST * height))
    if not leading:
        return {"case": [], "activity": []}

    # A customer whose orders follow each other shows the same direction as the orders do.
    rivals = [case for case, _, activity in leading if activity is leading[0][2]]
    finest = max(rivals, key=lambda column: (len(column.values), -column.share(r"\s")))
    rivals = [finest] if finest.determines(rivals[0]) else [rivals[0], finest]
    case, number = next((case, number) for case, number, _ in leading if case is rivals[0])
    order = orders[number]
    others = {key[2]: value for key, value in evidence.items() if key[:2] == (case, number)}
    chosen = _likeliest_activities(contenders(others, 0), Steps.of(case.codes, order))
    if case.spread(order) > _BRIEFER * chosen[0].spread(order):
        return {"case": [], "activity": []}
    if len(rivals) == 1 and not named_cases:
        rivals = [Candidate.of(table, case.name, *_subcase(case, chosen[0], usable, order))]
    return {"case": rivals, "activity": chosen}


def _orders(table: Table, dated: Sequence[Group]) -> list[Times | None]:
    """The times to try, less those that are far coarser than another, as a case's own dates are."""
    times = {group: times_in(table, group) for group in dated}
    distinct = {group: len(np.unique(read)) for group, read in times.items() if read is not None}
    return [times[group] for group in contenders(distinct, 0)[:_TIMES]] or [None]


def _likeliest_activities(columns: list[Candidate], steps: Steps) -> list[Candidate]:
    """Of columns that all have a direction, those that most look like activities."""

    def follows_another(column: Candidate) -> bool:
        """Such as `old status`, which repeats another column's value a row later."""
        later = column.values.gather(column.codes[steps.after])
        others = (other for other in columns if other is not column)
        earlier = (other.values.gather(other.codes[steps.before]) for other in others)
        return any((later == values).to_numpy().mean() > _FILLED for values in earlier)

    columns = [column for column in columns if not follows_another(column)] or columns
    columns = [column for column in columns if not _hints(column, "resource")] or columns
    columns = [column for column in columns if _hints(column, "activity")] or columns
    are_synonyms = all(c.determines(columns[0]) and columns[0].determines(c) for c in columns)
    return [min(columns, key=lambda c: c.share(r"[\d_]"))] if are_synonyms else columns


def _subcase(
    case: Candidate, activity: Candidate, columns: list[Candidate], order: Times | None
) -> Group:
    """A column such as an order's item, for each of whose values the process starts anew.

    It cuts the cases into parts that keep the direction, and that begin as most cases do.
    """

    def openings(cases: Ints) -> Ints:
        """The activities of the cases' first rows."""
        return np.delete(activity.codes, Steps.of(cases, order).after)

    whole = openings(case.codes)
    usual = np.bincount(whole + 1).argmax() - 1
    least = RIVAL * Steps.of(case.codes, order).direction(activity)
    for column in columns:
        parts = case.joint(column)
        begun = openings(parts)
        added = len(begun) - len(whole)
        anew = (begun == usual).sum() - (whole == usual).sum()
        restarts = anew > max(_FILLED * added, needed(len(columns)))
        if restarts and Steps.of(parts, order).direction(activity) > least:
            return (column.name,)
    return ()


def _other_roles(
    table: Table,
    known: list[Candidate],
    found: Mapping[str, Group],
    transitions: str | None,
    options: ReadOptions,
) -> dict[str, Group]:
    """The time, the resource and the lifecycle, as far as they are plain."""
    case, others = found["case"], {}
    taken = {*case, *found["activity"], transitions}
    free = [name for name in table.frame.columns if name not in taken]
    if not options.time_column:
        survey = Survey(table, free, case, found["activity"][0])
        with suppress(InputError):  # that question comes once the case and the activity are known
            others["time"] = time_columns.choose(survey, (), None, find_start=True).time
    if options.resource_column is None and options.resource is None:
        steps = Steps.of(Candidate.of(table, *case).codes)
        people = [c for c in known if c.name in free and _hints(c, "resource")]
        people = [c for c in people if (c.codes[steps.before] != c.codes[steps.after]).any()]
        people = [c for c in people if c.name not in others.get("time", ())]
        resources = names.recognised("resource", free) or [column.name for column in people]
        others["resource"] = tuple(resources) if len(resources) == 1 else ()
    if transitions and options.lifecycle_column is None:
        others["lifecycle"] = (transitions,)
    return {role: group for role, group in others.items() if group}


def _asking(table: Table, cause: str, rivals: Mapping[str, Sequence[Candidate]]) -> InputError:
    """The error that shows the columns, for the user to choose among."""
    lines = [f"{cause}, and the contents leave doubt. The columns are:"]
    for name in table.frame.columns[:_COLUMNS]:
        distinct = counted(len(table.coded(name)[1]), "value")
        lines.append(f"  {name!r}: {distinct}, such as {_examples(table, name)}")
    for role, columns in rivals.items():
        if columns:
            lines.append(f"The {role} may be {' or '.join(repr(c.name) for c in columns)}.")
    flags = " and ".join(spell(f"{role}_column") for role in rivals)
    several = " A case's id may take several columns." if "case" in rivals else ""
    return InputError("\n".join([*lines, f"Choose with {flags}.{several}"]))


def _share_values(neighbours: tuple[Candidate, Candidate]) -> bool:
    left, right = (column.values for column in neighbours)
    shared = int(left.is_in(right.implode()).sum())
    return 2 * shared >= min(len(left), len(right)) and len(left) < len(neighbours[0].codes)


def _refuse_one_row_a_case(table: Table, known: list[Candidate], dated: list[str]) -> None:
    """Raise for a table with a column for each step, with the code that makes it a log.

    The steps are three or more neighbours that share most of their values, or else the dates.
    """
    runs = [list(run) for share, run in groupby(pairwise(known), _share_values) if share]
    steps = {column.name for pair in max(runs, key=len, default=[]) for column in pair}
    ids = [c.name for c in known if len(c.values) == len(c.codes) and c.name not in steps]
    if len(steps) > 2 and (ids or 2 * len(steps) > len(known)):
        title, value = "column", "concept:name"
    elif len(dated) > 1 and ids:
        steps, title, value = set(dated), "concept:name", "time:timestamp"
    else:
        return
    code = [
        "import pandas as pd",
        f"table = {table.in_pandas}",
        f"table['case:concept:name'] = {f'table[{ids[0]!r}]' if ids else 'table.index'}",
        f"steps = {[name for name in table.frame.columns if name in steps]!r}",
        f"log = table.melt(table.columns.drop(steps), steps, {title!r}, {value!r})",
        f"log.dropna(subset={value!r}).to_csv('events.csv', index=False)",
    ]
    raise InputError(
        "this table seems to have one row a case, with a column for each step, and a log has one "
        f"row an event. If it is a log after all, name its {spell('case_column')} and "
        f"{spell('activity_column')}. Otherwise these lines of Python make it one:\n  "
        + "\n  ".join(code)
    )


def _examples(table: Table, name: str) -> str:
    values = as_text(table.frame[name]).drop_nulls().unique(maintain_order=True)
    return listing(value[:30] for value in values.head(3))
