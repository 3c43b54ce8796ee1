"""The start of every public call: choose the reader for a path or an object, and read the log.

Every reader gives `Contents`, from which `assemble` makes the log. A new format gets a branch in
`_from_file`, or its ending in `_TABLES`. Polars is imported on use, so that XES does without it.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cotrace._utils.errors import InputError, OptionsNeeded, announce
from cotrace._utils.options import Options, refuse_unknown
from cotrace._utils.progress import Progress, silent
from cotrace.io import eventlog, filters, grouping, parts
from cotrace.io.assemble import assemble, reassign
from cotrace.io.options import ReadOptions, RoleOptions
from cotrace.io.packing import Unpacked, refuse_foreign, unpacked
from cotrace.io.writing import SUFFIXES
from cotrace.io.xes.reading import read_xes
from cotrace.log.model import Contents, Log

if TYPE_CHECKING:
    from cotrace.io.tabular.cases import CaseTable
    from cotrace.io.tabular.table import Table

_TABLES = {".csv": ".csv", ".txt": ".csv", ".tsv": ".tsv", ".tab": ".tsv"}
_TABLES |= {".parquet": ".parquet", ".pq": ".parquet", ".xlsx": ".xlsx", ".xlsm": ".xlsx"}
"""The endings of table files, each with the one that its sublogs get."""
_ARCHIVES = (".xlsx", ".xlsm", ".xlsb", ".ods")
_FRAMES = {("pandas", "DataFrame"), ("polars", "DataFrame"), ("polars", "LazyFrame")}
_READABLE = ".xes, .mxml, .csv, .tsv, .xlsx or .parquet"

T = TypeVar("T")


def open_log(
    source: Any, given: Mapping[str, Any], progress: Progress, *others: type[Options]
) -> Log:
    """Read `source` with the reading options in `given`; the rest must belong to `others`."""
    refuse_unknown(given, *others, ReadOptions)
    options, case_rows = options_and_case_rows(given)
    log = with_all_questions(lambda tried: read(source, tried, progress, case_rows), options)
    announced = len(source.notices) if isinstance(source, Log) else 0
    announce(log.notices[announced:])
    return log


def options_and_case_rows(given: Mapping[str, Any]) -> "tuple[ReadOptions, Table | None]":
    """The reading options, and the rows of `cases` if that is a DataFrame, which no option holds.

    The option then has a placeholder, for the command that repeats the run.
    """
    frame = given.get("cases")
    if not _kinds(frame) & _FRAMES:
        return ReadOptions.among(given), None
    from cotrace.io.tabular import frames

    return ReadOptions.among({**given, "cases": "CASES"}), frames.table_of(frames.own_copy(frame))


def with_all_questions(attempt: Callable[[ReadOptions], T], options: ReadOptions) -> T:
    """Call `attempt`. If it needs further options, find them all, and ask for them at once.

    Each proposal is tried, so the message has options that work, or says what remains.
    """
    try:
        return attempt(options)
    except OptionsNeeded as error:
        reasons = [error.reason]
        proposed: dict[str, Any] = error.options
    while True:
        try:
            attempt(replace(options, **proposed))
            break
        except InputError as error:
            unblamed = error.__cause__ if isinstance(error.__cause__, type(error)) else error
            if not isinstance(unblamed, OptionsNeeded):
                reasons.append(f"Then this remains to be mended: {unblamed}")
                break
            if unblamed.options.keys() <= proposed.keys():
                break
            reasons.append(f"Also, {unblamed.reason}")
            proposed |= unblamed.options
    raise OptionsNeeded("\n".join(reasons), proposed)


def read(
    source: Any, options: ReadOptions, progress: Progress, case_rows: "Table | None" = None
) -> Log:
    """Read a path, a DataFrame or an EventLog; a `Log` only gets the roles that `options` name."""
    filters.check(options)
    rules = grouping.rules_of(options.group)
    log = _read_events(source, options, progress)
    if options.cases is not None:
        table = read_case_table(options, log.keys.case, log.ids.names, case_rows)
        notices = (*log.notices, *table.notices(len(log.ids.names), table.matches(log)))
        recorded = {**log.options, "cases": options.cases}
        log = replace(table.joined(log.as_read), notices=notices, options=recorded)
    if rules:
        log = grouping.grouped_by_option(log, options.group, rules)
    elif isinstance(source, Log) and source.groups and not log.groups:
        log = grouping.grouped(log, source.groups)
    return filters.filtered(log, options)


def _read_events(source: Any, options: ReadOptions, progress: Progress) -> Log:
    if isinstance(source, Log):
        options.refuse_table_options("a log that is read already")
        names_roles = RoleOptions.among(vars(options)).changed()
        return reassign(source.as_read, options) if names_roles else source
    if not isinstance(source, str | os.PathLike):
        return assemble(_from_object(source, options), options)
    path = Path(os.path.expanduser(source))
    if parts.are_several(path):
        return _from_several(path, options, progress)
    with blamed(path):
        return _from_file(path, options, progress)


def _from_file(path: Path, options: ReadOptions, progress: Progress) -> Log:
    with unpacked(path, progress, archives=_ARCHIVES) as content:
        refuse_foreign(content.peek(), content.suffix)
        if content.suffix in _TABLES:
            table = _table(content, options)
            contents = _from_table(replace(table, in_pandas=_in_pandas(path, table)), options)
        else:
            contents = _from_markup(content, options)
    log = assemble(contents, options)
    suffix = _TABLES.get(content.suffix, ".xes")
    if suffix + content.packing in SUFFIXES:
        suffix += content.packing
    return replace(log, path=path.absolute(), suffix=suffix)


def _in_pandas(path: Path, table: "Table") -> str:
    """The call by which pandas reads the same rows."""
    arguments = [repr(str(path))]
    if table.dialect is None and table.load_typed is None:
        return f"pd.read_parquet({arguments[0]})"
    if table.dialect is not None:
        arguments += [f"sep={table.dialect.separator!r}", f"encoding={table.dialect.encoding!r}"]
    if len(table.numbers) and (above := int(table.numbers[0]) - 2) > 0:
        arguments.append(f"skiprows={above}")
    return f"pd.read_{'csv' if table.dialect else 'excel'}({', '.join(arguments)}, dtype=str)"


def read_table(path: Path, options: ReadOptions, progress: Progress = silent) -> "Table":
    """The rows of a CSV, TSV, Parquet or Excel file, before any column has a role."""
    with blamed(path), unpacked(path, progress, archives=_ARCHIVES) as content:
        if content.suffix not in _TABLES:
            raise InputError("it is not a table; give a .csv, .tsv, .xlsx or .parquet file")
        return _table(content, options)


def read_lookup(path: Path, options: ReadOptions) -> "Table":
    """Like `read_table`, for a table of something else than events; a row too long is refused."""
    table = read_table(path, options)
    with blamed(path):
        rows, widths = table.ragged_rows()
        too_long = rows[widths > table.frame.width]
        if len(too_long):
            raise InputError(
                f"{table.place(too_long[0])} has more values than the header; put quotes around a "
                "value that holds the separator"
            )
    return table


@contextmanager
def blamed(path: Path | str) -> Iterator[None]:
    """Name `path` in the message for whatever is wrong with reading it."""
    try:
        yield
    except OptionsNeeded as error:
        raise OptionsNeeded(f"cannot read {path}: {error.reason}", error.options) from error
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise InputError(f"cannot read {path}: {reason}; give the path of a log file") from error


def read_case_table(
    options: ReadOptions, case_column: str, ids: Sequence[str], rows: "Table | None"
) -> "CaseTable":
    """These `rows`, or else the file `cases`, for a log with these ids in `case_column`."""
    from cotrace.io.tabular.cases import CaseTable

    if rows is not None:
        with blamed("the table of cases"):
            return CaseTable.of(rows, "the table of cases", case_column, ids)
    path = Path(options.cases or "").expanduser()
    table = read_lookup(path, ReadOptions(case_column=(case_column,), encoding=options.encoding))
    with blamed(path):
        return CaseTable.of(table, path.name, case_column, ids)


def _from_several(path: Path, options: ReadOptions, progress: Progress) -> Log:
    from cotrace.io.tabular.joined import Joined, join

    with blamed(path):
        files = parts.files_of(path)
    tables = []
    for number, (file, name) in enumerate(zip(files, parts.names_of(files), strict=True)):
        progress("reading", number / len(files))
        tables.append(Joined.part(read_table(file, options), number, name))
    with blamed(path):
        log = assemble(_from_table(join(tables), options), options)
    return replace(log, path=path.absolute(), suffix=parts.suffix_of(files[0]))


def _from_markup(content: Unpacked, options: ReadOptions) -> Contents:
    start = content.peek().replace(b"\0", b"")
    if content.suffix not in (".xes", ".mxml", ".xml") and b"<" not in start[:4]:
        raise InputError(f"its type is not known; save it as {_READABLE}, and name it so")
    options.refuse_table_options("XES or MXML", timing=True)
    if b"<WorkflowLog" in start or (content.suffix == ".mxml" and b"<log" not in start):
        from cotrace.io import mxml

        return mxml.read(content, options)
    return read_xes(content, options)


def _table(content: Unpacked, options: ReadOptions) -> "Table":
    from cotrace.io.tabular import delimited, excel, frames, table

    table.check_not_forked()
    readers = {".parquet": frames.read_parquet, ".xlsx": excel.read}
    reader = readers.get(_TABLES[content.suffix], delimited.read)
    return reader(content.whole(), options)


def _from_table(table: "Table", options: ReadOptions) -> Contents:
    from cotrace.io.tabular import cases, layout

    return cases.contents(table, layout.infer(table, options))


def _kinds(source: Any) -> set[tuple[str, str]]:
    """The package and name of each of an object's classes, which tell it without an import."""
    return {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(source).__mro__}


def _from_object(source: Any, options: ReadOptions) -> Contents:
    kinds = _kinds(source)
    if ("pm4py", "EventLog") in kinds:
        options.refuse_table_options("an EventLog", timing=True)
        return eventlog.read(source, options)
    if kinds & _FRAMES:
        from cotrace.io.tabular import frames

        return frames.read(source, options)
    raise InputError(
        f"cannot read a {type(source).__name__}; give a file's path, a pandas or Polars DataFrame, "
        "or a pm4py EventLog"
    )
