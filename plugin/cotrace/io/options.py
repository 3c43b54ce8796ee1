"""The options for reading a log."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike
from typing import Any, TypedDict

from cotrace._utils.errors import InputError, spell
from cotrace._utils.options import Options, describe, option


@dataclass(frozen=True, kw_only=True)
class RoleOptions(Options):
    """Which attributes are the activity and the resource, in a log of any format."""

    activity: tuple[str, ...] = option(
        (),
        "the event attributes that make up the activity (default: concept:name, with "
        "lifecycle:transition if that varies)",
        metavar="KEY",
    )
    classifier: str | None = option(
        None, "take the activity from a classifier that the log declares", metavar="NAME"
    )
    resource: str | None = option(
        None,
        "the event attribute that is the resource (default: the first of org:resource and "
        "org:group that varies)",
        metavar="KEY",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.activity and self.classifier is not None:
            raise InputError(f"give {spell('activity')} or {spell('classifier')}, not both")


@dataclass(frozen=True, kw_only=True)
class FilterOptions(Options):
    """Which whole cases of a log are used."""

    where: tuple[str, ...] = option(
        (),
        "use only the cases with this value, in an attribute of theirs or of any of their events; "
        "also !=, <, <=, > and >=. Values of one key are alternatives. 'duration>30d' and "
        "'Pay before Approve' are conditions too",
        metavar="KEY=VALUE",
    )
    since: str | None = option(
        None, "use only the cases that start on or after this date, as 2024-03-01", metavar="DATE"
    )
    until: str | None = option(
        None, "use only the cases that start on or before this day or month", metavar="DATE"
    )
    ends_with: tuple[str, ...] = option(
        (), "use only the cases whose last activity is one of these", metavar="ACTIVITY"
    )

    def __post_init__(self) -> None:
        """Take Python's own forms too: a mapping for `where`, and dates or times."""
        if isinstance(self.where, Mapping):
            object.__setattr__(self, "where", tuple(_conditions(self.where)))
        for name in ("since", "until"):
            if isinstance(moment := getattr(self, name), date):
                object.__setattr__(self, name, moment.isoformat())
        super().__post_init__()

    def filters(self) -> dict[str, object]:
        """The filters that are set."""
        return FilterOptions.among(vars(self)).changed()


def _conditions(where: Mapping[str, object]) -> Iterator[str]:
    for key, wanted in where.items():
        several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        values = list(wanted) if several else [wanted]  # type: ignore[call-overload]
        if not values:
            raise InputError(f"{spell('where')} has no value for {key!r}; give at least one")
        yield from (f"{key}={'' if value is None else value}" for value in values)


def _rule(pattern_and_name: tuple[object, object]) -> str:
    pattern, name = pattern_and_name
    if not isinstance(name, str) or "=" in name:
        raise InputError(
            f"{spell('group')} maps each pattern to a name without '=', as in "
            f"{{'Check*': 'Review'}}, not to {name!r}"
        )
    return f"{pattern}={name}"


@dataclass(frozen=True, kw_only=True)
class ReadOptions(RoleOptions, FilterOptions):
    """How a file or table becomes a log."""

    group: tuple[str, ...] = option(
        (),
        "make the activities that match a pattern such as 'Check*' one, and a run of them one "
        "step; also takes a topic file. Sublogs keep every event",
        metavar="PATTERN=NAME",
    )
    cases: str | None = option(
        None, "a table with a row for each case, whose columns become attributes", metavar="FILE"
    )
    case_column: tuple[str, ...] = option(
        (), "a table's column of case ids, or several that make up an id", metavar="NAME"
    )
    activity_column: str | None = option(None, "a table's column of activities", metavar="NAME")
    time_column: tuple[str, ...] = option(
        (),
        "the column or event attribute with the times (of completion), or a table's date column "
        "and time column; 'none' keeps the rows' order",
        metavar="NAME",
    )
    start_column: str | None = option(
        None, "the column or event attribute with the start times", metavar="NAME"
    )
    sort_by_time: bool = option(False, "sort each trace of XES or MXML by time, as a table's are")
    resource_column: str | None = option(None, "a table's column of resources", metavar="NAME")
    lifecycle_column: str | None = option(
        None, "a table's column of transitions such as start and complete", metavar="NAME"
    )
    date_format: str | None = option(
        None,
        "how the dates are written: day-first, month-first, a pattern such as %d/%m/%Y, "
        "excel, unix or unix-ms",
        metavar="FORMAT",
    )
    decimal_mark: str | None = option(
        None,
        "what stands before the decimals, where 1.234 or 1,234 leaves that open",
        choices=("point", "comma"),
    )
    encoding: str | None = option(
        None,
        "a CSV file's encoding, such as cp1252 (default: utf-8, or as its byte-order mark says)",
        metavar="NAME",
    )
    sheet: str | None = option(
        None, "a workbook's sheet (default: the first that holds a log)", metavar="NAME"
    )
    header: bool = option(
        True, "take a table's column names from its header; without one they are 'column 1' etc."
    )
    skip_bad_rows: bool = option(
        False, "set aside a table's rows that cannot be events, such as those without a case id"
    )

    def __post_init__(self) -> None:
        if isinstance(self.group, Mapping):
            object.__setattr__(self, "group", tuple(map(_rule, self.group.items())))
        super().__post_init__()
        if len(self.time_column) > 2:
            raise InputError(
                f"{spell('time_column')} takes one column, or a date column and a time column; "
                "put quotes around a name with spaces"
            )

    def refuse_table_options(self, source: str, *, timing: bool = False) -> None:
        """Raise if an option is set that only a table can use; `timing` admits those for times."""
        general = {declared.name for declared in describe(RoleOptions, FilterOptions)}
        general |= {"cases", "group"}
        if timing:
            general |= {"time_column", "start_column", "sort_by_time", "date_format"}
            general.add("decimal_mark")
        for name in self.changed():
            if name not in general:
                raise InputError(f"{spell(name)} is for tables, not for {source}; leave it out")


class ReadKeywords(TypedDict, total=False):
    """`ReadOptions` as the keywords of a public call, for editors and type checkers."""

    activity: Sequence[str]
    classifier: str | None
    resource: str | None
    group: Mapping[str, str] | Sequence[str] | str | PathLike[str]
    cases: Any
    case_column: Sequence[str] | None
    activity_column: str | None
    time_column: Sequence[str]
    start_column: str | None
    sort_by_time: bool
    resource_column: str | None
    lifecycle_column: str | None
    date_format: str | None
    decimal_mark: str | None
    encoding: str | None
    sheet: str | None
    header: bool
    skip_bad_rows: bool
    where: Sequence[str] | Mapping[str, object]
    since: str | date | None
    until: str | date | None
    ends_with: Sequence[str]
