"""Which column of a table plays which part: by the options, or else by its name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from cotrace._utils.errors import InputError, unknown
from cotrace.io.options import ReadOptions
from cotrace.io.tabular import names, proposals, roles, time_columns, timestamps
from cotrace.io.tabular.fields import Kind
from cotrace.io.tabular.table import Table
from cotrace.io.tabular.time_columns import Survey, TimeColumns
from cotrace.io.tabular.timestamps import TimestampReader
from cotrace.values.strays import Era

_NONE = "none"
_SORTING = ("_SORTING", "SORTING", ".order", "SEQUENCE_COUNTER_")
"""The columns by which Celonis, bupaR and Camunda order events of the same time."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The columns with a role. One layout serves every table that has these columns.

    For a part of a log, `varying` are the columns that are marked as case attributes but vary
    within a case elsewhere, and `kinds` the types that columns of text have in the whole log.
    `marks` and `era` are the whole log's too. Its rows need no check if that `is_screened`.
    """

    case_columns: tuple[str, ...]
    activity: str
    lifecycle: str | None
    resources: tuple[str, ...]
    time: TimestampReader | None
    start: TimestampReader | None
    sorting: str | None
    decimal_mark: str | None = None
    skip_bad_rows: bool = False
    is_screened: bool = False
    notices: tuple[str, ...] = ()
    varying: frozenset[str] = frozenset()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    marks: Mapping[str, str] = field(default_factory=dict)
    era: Era | None = None

    def mark_of(self, column: str) -> str | None:
        """A column's decimal mark, if the user has given it or the whole log's `marks` have it."""
        return self.decimal_mark or self.marks.get(column)

    @property
    def case(self) -> str:
        """The first of the columns that make up a case's id, which no row may lack."""
        return self.case_columns[0]

    @property
    def names(self) -> set[str]:
        """The columns whose values are names, and so text whatever they look like."""
        return {*self.case_columns, self.activity, *filter(None, [self.lifecycle]), *self.resources}

    @property
    def timestamps(self) -> list[TimestampReader]:
        """The readers of the time and of the start, as far as the table has those."""
        return [reader for reader in (self.time, self.start) if reader]

    @property
    def dated(self) -> set[str]:
        """The columns that the time and the start are read from."""
        return {column for reader in self.timestamps for column in reader.columns}


def infer(table: Table, options: ReadOptions) -> Layout:
    """Find the roles and the format of the dates, or say which option is needed."""
    if table.frame.is_empty():
        raise InputError("the log has no traces: there is no row below the header; export it again")
    columns = table.frame.columns
    roles.check_kind(table, options)
    case, activity = _required(table, options)
    free = [column for column in columns if column not in (*case, activity)]
    found = _time_columns(Survey(table, free, case, activity), options)
    groups = [group for group in (found.time, found.start) if group]
    notices = list(found.notices)
    sorting = next((name for name in _SORTING if name in columns), None)
    if sorting is None and (sorting := roles.counter(table, case, groups, free)):
        notices.append(f"ordered the events of the same time by {sorting!r}, which counts them")
    timed = timestamps.infer(table, groups, options.date_format) if groups else []
    if options.date_format is None:
        notices += [notice for reader in timed for notice in reader.notices()]
    resource = _optional("resource", free, options.resource_column, columns)
    lifecycle = _optional("lifecycle", free, options.lifecycle_column, columns)
    if lifecycle is None and options.lifecycle_column is None:
        lifecycle = roles.lifecycle(table, [name for name in free if name != resource])
    return Layout(
        case_columns=case,
        activity=activity,
        lifecycle=lifecycle,
        resources=(*filter(None, [resource]), *names.recognised("group", free)[:1]),
        time=timed[0] if timed else None,
        start=timed[1] if len(timed) > 1 else None,
        sorting=sorting,
        decimal_mark=options.decimal_mark,
        skip_bad_rows=options.skip_bad_rows,
        notices=tuple(notices),
    )


def _time_columns(survey: Survey, options: ReadOptions) -> TimeColumns:
    columns = survey.table.frame.columns
    if options.time_column == (_NONE,) and _NONE not in columns:
        return TimeColumns()
    time = tuple(_named(name, columns) for name in options.time_column)
    given = options.start_column
    start = None if given is None else _optional("start", survey.free, given, columns)
    return time_columns.choose(survey, time, start, find_start=given is None)


def _required(table: Table, options: ReadOptions) -> tuple[tuple[str, ...], str]:
    """The columns of the case and the activity. Unless both are plain, every role is proposed."""
    columns = table.frame.columns
    cases: list[tuple[str, ...]] = [(name,) for name in names.recognised("case", columns)]
    if options.case_column:
        cases = [tuple(dict.fromkeys(_named(name, columns) for name in options.case_column))]
    activities = names.recognised("activity", columns)
    if options.activity_column is not None:
        activities = [_named(options.activity_column, columns)]
    elif len(activities) != 1 and options.activity:
        activities = [_named(options.activity[0], columns)]
    if len(cases) != 1 or len(activities) != 1:
        raise proposals.question(table, cases, activities, options)
    return cases[0], activities[0]


def _optional(role: str, free: Iterable[str], given: str | None, columns: list[str]) -> str | None:
    """The column that is `given` for a role, or else the `free` one whose name says so."""
    if given is not None:
        return None if given == _NONE and given not in columns else _named(given, columns)
    return names.only(role, free)


def _named(name: str, columns: list[str]) -> str:
    """The column that the user means, whatever its letter case and spacing."""
    alike = [column for column in columns if names.plain(column) == names.plain(name)]
    if name not in columns and len(alike) != 1:
        raise unknown("column", name, columns)
    return name if name in columns else alike[0]
