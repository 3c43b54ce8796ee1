"""Writing the result of a distributed log: the assignments here, the sublogs on the workers.

Each attempt at a task writes into a folder of its own, and this side alone puts files into the
result. So a worker that dies, or one that was given up and still runs, leaves nothing in it.
"""

import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cotrace._utils.arrays import Ints, offsets_of
from cotrace._utils.errors import InputError, announce
from cotrace._utils.progress import Progress
from cotrace.dask.executor import Future
from cotrace.dask.parts import PLACE, TARGET, Core, DistributedLog, packed, shuffle, unpacked
from cotrace.io import writing
from cotrace.io.output import FILTERED_OUT, SKIPPED_ROWS, log_writers
from cotrace.io.tabular.fields import Kind, inferred
from cotrace.io.tabular.flat import series
from cotrace.io.tabular.joined import file_of
from cotrace.log.model import Log

_STRETCH = 1_000_000
"""A stretch has the cases that begin in a run of files with about this many rows."""


def in_order(
    log: DistributedLog, columns: Sequence[Future], progress: Progress
) -> Iterator[pl.DataFrame]:
    """Each part's `columns`, after a column `case`, as frames in the order of the whole log."""
    _, stretches = np.unique(offsets_of(np.array(log.rows))[:-1] // _STRETCH, return_inverse=True)
    sources = [(part.core, own) for part, own in zip(log.parts, columns, strict=True)]
    mixed = shuffle(log.executor, sources, range(stretches[-1] + 1), partial(_rows, stretches))
    ordered = [log.executor.submit(_in_order, each) for each in mixed]
    for done, each in enumerate(ordered):
        yield unpacked(
            log.executor.value(each, partial(progress, "listing cases", done / len(mixed)))
        )


def _rows(stretches: Ints, core: Core, columns: dict[str, Any]) -> pl.DataFrame:
    targets = stretches[file_of(core.places)]
    own = {"case": series(core.log.ids), **columns}
    return pl.DataFrame({**own, PLACE: core.places, TARGET: targets})


def _in_order(rows: bytes) -> bytes:
    return packed(unpacked(rows).sort(PLACE).drop(PLACE, TARGET))


_EXAMPLES: dict[Kind, str] = {
    "int": "1",
    "float": "0.5",
    "boolean": "true",
    "date": "2000-01-01T00:00:00",
}
"""A value of each type that text can stand for, in the order in which the types are tried."""


def write_parts(
    log: DistributedLog,
    labels: Sequence[Future],
    draft: Path,
    suffix: str,
    key: str | None,
    progress: Progress,
) -> None:
    """Fill a result's `draft` with `cluster-1/part-1.csv` and so on, each with whole cases.

    With a `key`, the folder is `clustered`, and each case has its cluster under that key.
    """
    if log.skipped is not None:
        writing.write_skipped(log.skipped, draft / SKIPPED_ROWS)
    with _scratch(draft) as scratch:
        written = _written(log, partial(_write, scratch, key), [labels], suffix, progress)
        if log.others is not None:
            written += _written(log.others, partial(_write, scratch, None), [], suffix, progress)
        for path in (path for paths, _ in written for path in paths):
            (draft / path.parent.name).mkdir(exist_ok=True)
            path.rename(draft / path.parent.name / path.name)
    announce(dict.fromkeys(notice for _, notices in written for notice in notices))


def _written(
    log: DistributedLog,
    task: Callable[..., Any],
    more: Sequence[Sequence[Future]],
    suffix: str,
    progress: Progress,
) -> list[tuple[list[Path], list[str]]]:
    """Run a task that writes on each part, with its file's name; gives the paths and notices."""
    log = log if _keeps_text(log, suffix) else _typed(log, progress)
    digits = len(str(len(log.parts)))
    names = [f"part-{number:0{digits}}{suffix}" for number in range(1, len(log.parts) + 1)]
    shared = list(map(log.executor.share, names))
    return log.executor.gather(log.each(task, shared, *more, whole=True), "writing", progress)


def _keeps_text(log: DistributedLog, suffix: str) -> bool:
    return not log.reading.blank.untyped or suffix.startswith((".csv", ".tsv"))


def _typed(log: DistributedLog, progress: Progress) -> DistributedLog:
    """The same log, in which each column of text has one type in all parts."""
    found = log.executor.gather(log.each(_possible_kinds, whole=True), "finding types", progress)
    kinds: dict[str, Kind] = {}
    for name in found[0]:
        fitting = [kind for kind in _EXAMPLES if all(kind in part[name] for part in found)]
        kinds[name] = fitting[0] if 0 < len(fitting) < len(_EXAMPLES) else "string"
    reading = replace(log.reading, layout=replace(log.reading.layout, kinds=kinds))
    return log.read_as(reading)


@contextmanager
def _scratch(draft: Path) -> Iterator[Path]:
    """A folder beside the draft, which is removed with it. Late workers no longer find it."""
    scratch = draft.absolute().with_name("attempts")
    scratch.mkdir()
    try:
        yield scratch
    finally:
        scratch.rename(scratch.with_name("spent"))


# What follows runs on the workers.


def _possible_kinds(log: Log) -> dict[str, list[Kind]]:
    origin: Any = log.as_read.origin
    others = origin.table.untyped - origin.layout.names - origin.layout.dated
    texts = {name: origin.table.coded(name)[1] for name in others}
    return {
        name: [k for k, v in _EXAMPLES.items() if inferred(pl.Series([v]).append(own)).kind == k]
        for name, own in texts.items()
    }


def _write(
    scratch: Path, key: str | None, log: Log, name: str, labels: Ints | None = None
) -> tuple[list[Path], list[str]]:
    """Write a part's files within a new folder of this attempt's own; gives them and notices.

    Without `labels`, its cases are those that the filters left out.
    """
    whole = {FILTERED_OUT: partial(writing.write, log)}
    writers = whole if labels is None else log_writers(log, labels, key)
    attempt = scratch / secrets.token_hex(8)
    try:
        attempt.mkdir()
    except FileNotFoundError:
        raise InputError(
            "a worker cannot find the place to write; it must be at the same path on every machine"
        ) from None
    paths = []
    with _noted() as notes:
        for folder, write in writers.items():
            (attempt / folder).mkdir()
            paths.append(attempt / folder / name)
            write(paths[-1])
        return paths, [note.getMessage() for note in notes]


@contextmanager
def _noted() -> Iterator[list[logging.LogRecord]]:
    handler = BufferingHandler(capacity=1 << 30)
    logging.getLogger("cotrace").addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logging.getLogger("cotrace").removeHandler(handler)
