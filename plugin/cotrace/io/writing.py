"""Choosing the writer for a file name, and handing a log to pandas or pm4py.

A new format gets its ending in `SUFFIXES` and a branch in `write`. Polars and pm4py are imported
on use, so that a run on XES does without them.
"""

import io
import re
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from cotrace._utils.errors import InputError
from cotrace._utils.files import new_file
from cotrace._utils.text import encodable
from cotrace.io import eventlog
from cotrace.io.eventlog import EventLogOrigin
from cotrace.io.packing import PACKINGS, endings, packed
from cotrace.io.spreadsheet import write_csv
from cotrace.io.xes.document import XesOrigin
from cotrace.log.model import Log, Tag

if TYPE_CHECKING:
    from polars import DataFrame

SUFFIXES = (
    *(kind + packing for kind in (".xes", ".csv", ".tsv") for packing in ("", *PACKINGS)),
    ".parquet",
    ".xlsx",
)
"""The endings that `write` takes."""


class LogExporter:
    """What stands behind a log's `write`, `to_dataframe` and `to_pm4py`."""

    def write(self, log: Log, path: Path) -> None:
        """Write `log` to a new file, whole or not at all."""
        check_name(path)
        with new_file(path) as draft:
            _write(log, draft, None, mended=True)

    def to_dataframe(self, log: Log) -> Any:
        """The events as a pandas DataFrame in pm4py's form."""
        from cotrace.io.tabular.frames import to_pandas

        return to_pandas(log)

    def to_pm4py(self, log: Log) -> Any:
        """The log as an `EventLog`, which is pm4py's own reading of it as XES."""
        if isinstance(log.origin, EventLogOrigin):
            return log.origin.native(log)
        from pm4py.objects.log.importer.xes import importer

        document = io.BytesIO()
        write_xes(log, document, mended=True)
        # This reader takes containers, but drops a list's items if they are wrapped in <values>.
        text = re.sub(rb"</?(\w+:)?values\s*/?>", b"", document.getvalue())
        quiet = {"show_progress_bar": False}
        event_log = importer.deserialize(text, quiet, importer.Variants.ITERPARSE_20)
        for name, keys in event_log.classifiers.items():
            if any(key.endswith("\\") for key in keys):  # pm4py split a key at its apostrophe
                event_log.classifiers[name] = list(log.classifiers.get(name, log.roles.activity))
        return event_log


def write(log: Log, path: Path, *, tag: Tag | None = None, mended: bool = False) -> None:
    """Write a sublog straight to `path`, with its events as they were before any grouping."""
    _write(log.as_read, path, tag, mended=mended)


def _write(log: Log, path: Path, tag: Tag | None, *, mended: bool) -> None:
    kind = check_name(path)
    with packed(path) as stream:
        if kind == ".xes":
            write_xes(log, stream, tag, mended=mended, title=_stem(path.name))
        else:
            from cotrace.io.tabular import writing

            writing.write(log, stream, kind, tag)


def write_xes(
    log: Log,
    stream: IO[bytes],
    tag: Tag | None = None,
    *,
    mended: bool = False,
    title: str | None = None,
) -> None:
    """Write XES: the source's own traces if it has them, or else traces made from the columns.

    If they are to be `mended`, the source's values are respelled where ProM cannot read them.
    With a `title`, the log is named by that and by its source, so that ProM tells it from others.
    """
    name = None if title is None else _name(log, title)
    if isinstance(log.origin, XesOrigin):
        log.origin.write(stream, log.positions, tag, mended=mended, name=name)
    elif isinstance(log.origin, EventLogOrigin):
        eventlog.write_xes(log.origin, log, stream, tag, name)
    else:
        from cotrace.io.tabular import flat, table

        table.check_not_forked()
        flat.write_xes(flat.flatten(log, tag), stream, name)


def _name(log: Log, title: str) -> str:
    """`title`, with the source's own name or else its file's, as in `cluster-1 (orders)`."""
    own = log.origin.name if isinstance(log.origin, XesOrigin | EventLogOrigin) else ""
    source = own or (_stem(log.name) if log.path else "")
    return title if source in ("", title) else f"{title} ({source})"


def _stem(name: str) -> str:
    """A file's name without the endings of its format and packing."""
    return encodable(name[: len(name) - len("".join(endings(name)))])


def check_name(path: Path) -> str:
    """The format that `path` asks for, such as `.xes`, if it can be written."""
    kind, packing = endings(path.name)
    if kind + packing not in SUFFIXES:
        raise InputError(f"cannot write {path}: end the name in one of {', '.join(SUFFIXES)}")
    return kind


def skipped_rows(log: Log) -> "DataFrame | None":
    """The rows that `skip_bad_rows` set aside, each with its place and its problem, if any."""
    return getattr(log.as_read.origin, "skipped", None)


def write_skipped(rows: "DataFrame", path: Path) -> None:
    """Write such rows as CSV."""
    write_csv(path, rows.columns, rows.iter_rows())
