"""Workers read the files, and bring each case's rows together on one of them."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cotrace._utils.arrays import Flags, Ints
from cotrace._utils.errors import InputError
from cotrace._utils.progress import Progress
from cotrace.dask.executor import DaskExecutor, Future, Parcel
from cotrace.dask.parts import (
    PLACE,
    TARGET,
    Core,
    DistributedLog,
    Part,
    Reading,
    packed,
    shuffle,
    unpacked,
)
from cotrace.dask.sampling import fetch, first_by_lot
from cotrace.dask.schema_sample import fractions, schema_sample
from cotrace.io import filters, opening
from cotrace.io.assemble import Contents, assemble, transitions_of
from cotrace.io.grouping import check_groups, groupable, grouped, rules_of
from cotrace.io.options import ReadOptions
from cotrace.io.parts import files_of, names_of, suffix_of
from cotrace.io.tabular import layout
from cotrace.io.tabular.census import Census, agreed
from cotrace.io.tabular.joined import Joined, summed
from cotrace.io.tabular.rows import screened
from cotrace.io.tabular.table import Table
from cotrace.log.columns import Column
from cotrace.log.model import Keys, Log, Roles
from cotrace.log.unfinished import SAMPLE_CASES, SAMPLE_SEED

_LARGEST_PART = 128e6
"""The most bytes of rows in a part. Larger parts strain a worker, smaller ones the scheduler."""
_HEADROOM = 25
"""A task has this many times a part's bytes, for its log and views. With less, workers pause."""
_CELL = 16
"""The bytes that a cell takes beside its text."""


@dataclass(frozen=True, kw_only=True)
class _Survey:
    """What one part shows of the things that the whole log decides."""

    cases: int
    keys: Keys
    timed: bool
    values: Mapping[str, Sequence[str]]
    transitions: Sequence[str]
    constant: frozenset[str]
    notices: tuple[str, ...]


@dataclass(frozen=True)
class _Screening:
    """The check of one file's rows: the numbers of the bad ones, those rows, and notices."""

    bad: Ints
    skipped: pl.DataFrame | None
    notices: tuple[str, ...]
    census: Census


def scatter(
    executor: DaskExecutor,
    path: Path,
    options: ReadOptions,
    progress: Progress,
    case_rows: Table | None = None,
) -> DistributedLog:
    """Read the folder or the pattern at an absolute path."""
    filters.check(options)
    with opening.blamed(path):
        files = files_of(path)
        stamps = list(map(_stamp, files))
    loaded = [
        executor.submit(partial(_load, options, number, *file))
        for number, file in enumerate(zip(files, names_of(files), stamps, strict=True))
    ]
    measured = [executor.submit(_first, each) for each in loaded]
    heights, sizes = zip(*executor.gather(measured, "reading", progress), strict=True)
    with opening.blamed(path):
        reading = _inferred(executor, loaded, path, suffix_of(files[0]), options, case_rows)
        shared = executor.share(reading)
        count = _part_count(executor, sum(sizes))
        filled = [each for each, height in zip(loaded, heights, strict=True) if height]
        checked = [executor.submit(_screen, shared, each) for each in filled]
        screenings = executor.gather(checked, "checking rows", progress)
        sources = [(shared, *pair) for pair in zip(filled, checked, strict=True)]
        rows = shuffle(executor, sources, range(count), partial(_targeted, count))
        del loaded, measured, filled, sources  # the workers drop each file as soon as it is dealt
        log = _surveyed(executor, _screened(reading, screenings), rows, heights, progress)
    skipped = [each.skipped for each in screenings if each.skipped is not None]
    if skipped:
        log = replace(log, skipped=pl.concat(skipped), events=log.events - sum(map(len, skipped)))
    log = _with_match_counts(_with_endings(log, progress), progress)
    return _filtered(_with_groups(log, progress), progress)


def _with_groups(log: DistributedLog, progress: Progress) -> DistributedLog:
    """The log whose parts have the groups of activities that the options ask for."""
    group = log.reading.options.group
    if not group:
        return log
    names = log.executor.gather(log.each(groupable, whole=False), "grouping", progress)
    check_groups(group, set().union(*names))
    return log.adapted(partial(grouped, rules=rules_of(group)))


def _with_endings(log: DistributedLog, progress: Progress) -> DistributedLog:
    """The log whose parts mark the same cases unfinished as one machine would."""
    if log.roles is None or log.roles.time is None:
        return log
    sample, _ = fetch(log, first_by_lot(log, {SAMPLE_SEED: SAMPLE_CASES}), progress)
    reading = replace(log.reading, endings=sample.known_endings)
    return log.read_as(reading)


def _screened(reading: Reading, screenings: Sequence[_Screening]) -> Reading:
    """The reading of a log whose files have been checked, with the notices of that."""
    said = summed(notice for screening in screenings for notice in screening.notices)
    blank = replace(reading.blank, notices=(*reading.blank.notices, *said))
    whole = agreed(reading.layout, [screening.census for screening in screenings])
    return replace(reading, blank=blank, layout=replace(whole, is_screened=True))


def _with_match_counts(log: DistributedLog, progress: Progress) -> DistributedLog:
    """The log with the notices of its case table, if it has one."""
    table = log.reading.case_table
    if table is None:
        return log
    asked = [log.executor.submit(_matches, log.shared, part.core) for part in log.parts]
    matches = sum(log.executor.gather(asked, "joining cases", progress))
    return replace(log, notices=(*log.notices, *table.notices(len(log), matches)))


def _filtered(log: DistributedLog, progress: Progress) -> DistributedLog:
    """The cases that pass the filters, with the others beside them."""
    options, executor = log.reading.options, log.executor
    if not options.filters():
        return log
    asked = log.each(partial(_select, options), whole=bool(options.where))
    selections, events = zip(*executor.gather(asked, "filtering", progress), strict=True)
    notices = (*log.notices, *filters.notices(selections))
    chosen = [executor.submit(_chosen, each) for each in asked]
    others = [executor.submit(np.logical_not, each) for each in chosen]
    kept = [int(selection.chosen.sum()) for selection in selections]
    left = [part.cases - count for part, count in zip(log.parts, kept, strict=True)]
    return replace(
        log.only(chosen, kept),
        events=sum(events),
        notices=notices,
        others=log.only(others, left) if any(left) else None,
        skipped=log.skipped,
    )


def _part_count(executor: DaskExecutor, size: int) -> int:
    return max(executor.threads, math.ceil(size / min(_LARGEST_PART, executor.memory / _HEADROOM)))


def _inferred(
    executor: DaskExecutor,
    loaded: Sequence[Future],
    path: Path,
    suffix: str,
    options: ReadOptions,
    case_rows: Table | None,
) -> Reading:
    few = executor.fold(_fewer, [executor.submit(_second, each) for each in loaded])
    blank, inferred = executor.value(executor.submit(partial(_infer, options), few))
    reading = Reading(blank=blank, layout=inferred, options=options, path=path, suffix=suffix)
    if options.cases is None:
        return reading
    ids = executor.value(executor.submit(partial(_ids, inferred.case_columns), few))
    return replace(
        reading,
        case_table=opening.read_case_table(
            options, " + ".join(inferred.case_columns), ids, case_rows
        ),
    )


def _surveyed(
    executor: DaskExecutor,
    reading: Reading,
    rows: Sequence[Future],
    heights: Sequence[int],
    progress: Progress,
) -> DistributedLog:
    """Make each part's log, and infer what only the logs can tell."""
    shared = executor.share(reading)
    built = [executor.submit(_build, shared, each) for each in rows]
    cores = [executor.submit(_second, each) for each in built]
    asked = [executor.submit(_first, each) for each in built]
    del built
    found = executor.gather(asked, "bringing cases together", progress)
    surveys = [survey for survey in found if survey]
    constant = [survey.constant for survey in surveys]
    varying = frozenset.union(*constant) - frozenset.intersection(*constant)
    notices = (*reading.blank.notices, *reading.layout.notices)
    reading = replace(
        reading,
        layout=replace(reading.layout, varying=varying),
        roles=_roles(surveys, reading.options),
        transitions=sorted({name for survey in surveys for name in survey.transitions}),
    )
    return DistributedLog(
        executor=executor,
        reading=reading,
        shared=executor.share(reading),
        parts=[Part(n, rows[n], cores[n], each.cases) for n, each in enumerate(found) if each],
        rows=heights,
        events=sum(heights),
        notices=(*notices, *summed(notice for s in surveys for notice in s.notices)),
    )


def _roles(surveys: Sequence[_Survey], options: ReadOptions) -> Roles:
    """The roles of a log of one case, whose attributes vary if the whole log's do."""
    events = {}
    for key in surveys[0].values:
        seen = sorted({value for survey in surveys for value in survey.values[key]})
        if key == surveys[0].keys.lifecycle:
            seen = sorted({value.casefold() for value in seen})
        events[key] = Column.of([*seen, None, None][:2])
    moment = 0 if any(survey.timed for survey in surveys) else "NaT"
    contents = Contents(
        ids=Column.of(["1"]),
        offsets=np.array([0, 2]),
        times=np.array([moment, moment], "datetime64[us]"),
        event_attributes=events,
        case_attributes={},
        keys=surveys[0].keys,
    )
    return assemble(contents, options).roles


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, int(status.st_mtime)


# What follows runs on the workers.


def _load(
    options: ReadOptions, number: int, file: Path, name: str, stamp: tuple[int, int]
) -> tuple[tuple[int, int], Parcel, bytes]:
    """A file's height and bytes in memory, its schema sample, and its rows."""
    if not file.exists():
        raise InputError(
            f"a worker cannot find {file}; the log must be at the same path on every machine"
        )
    table = Joined.part(opening.read_table(file, options), number, name)
    if _stamp(file) != stamp:
        raise InputError(f"{file} changed while the log was in use; run this again")
    frame = table.frame
    size = int(frame.estimated_size()) + _CELL * frame.height * frame.width
    rows = packed(frame.with_columns(pl.Series(PLACE, table.numbers)))
    return (frame.height, size), Parcel(schema_sample(table)), rows


def _first(values: Sequence[Any]) -> Any:
    return values[0]


def _second(values: Sequence[Any]) -> Any:
    return values[1]


def _fewer(*tables: Joined) -> Parcel:
    return Parcel(schema_sample(*tables))


def _infer(options: ReadOptions, table: Joined) -> tuple[Joined, layout.Layout]:
    split = frozenset(c.name for c in table.frame if c.dtype.is_float() and len(fractions(c)))
    blank = replace(table, frame=table.frame.clear(), numbers=table.numbers[:0], fractional=split)
    return blank, layout.infer(table, options)


def _ids(case_columns: Sequence[str], table: Joined) -> list[str]:
    return table.coded_together(case_columns)[1].to_list()


def _file_table(reading: Reading, loaded: Sequence[Any]) -> Joined:
    """A file's rows in the whole log's columns and types."""
    schema, own = reading.blank.frame.schema, unpacked(loaded[2])
    typed = {n: own[n].cast(t) if own[n].count() else pl.lit(None, t) for n, t in schema.items()}
    frame = own.with_columns(**typed)[list(schema)]
    return replace(reading.blank, frame=frame, numbers=own[PLACE].to_numpy(), notices=())


def _screen(reading: Reading, loaded: Sequence[Any]) -> _Screening:
    table = _file_table(reading, loaded)
    good, skipped = screened(table, reading.layout)
    bad = np.zeros(0, int) if skipped is None else np.setdiff1d(table.numbers, good.numbers)
    return _Screening(bad, skipped, good.notices, Census.of(good, reading.layout))


def _matches(reading: Reading, core: Core) -> int:
    return 0 if reading.case_table is None else reading.case_table.matches(core.log)


def _select(options: ReadOptions, log: Log) -> tuple[filters.Selection, int]:
    """A part's selection, and the events of the cases that it keeps."""
    selection = filters.select(log, options)
    return selection, int(log.as_read.traces.lengths[selection.chosen].sum())


def _chosen(selected: tuple[filters.Selection, int]) -> Flags:
    return selected[0].chosen


def _targeted(
    count: int, reading: Reading, loaded: Sequence[Any], screening: _Screening
) -> pl.DataFrame:
    """A file's good rows, each with its place and the part of its case.

    The part comes from a CRC of the id, which unlike Polars' hash is the same on every machine.
    """
    whole = _file_table(reading, loaded)
    bad = np.searchsorted(whole.numbers, screening.bad)
    table = whole.without(bad) if len(bad) else whole
    frame = table.frame.with_columns(pl.Series(PLACE, table.numbers))
    codes, ids = table.coded_together(reading.layout.case_columns)
    digests = np.fromiter(map(zlib.crc32, [*ids.cast(pl.Binary).to_list(), b""]), np.uint32)
    return frame.with_columns(pl.Series(TARGET, (digests % count).astype(np.int32)[codes]))


def _build(reading: Reading, rows: bytes) -> tuple[_Survey | None, Parcel | None]:
    frame = unpacked(rows)
    if frame.is_empty():
        return None, None
    log = reading.log(frame)
    core, origin = Core.of(log), vars(log.origin)
    common = {*reading.blank.notices, *reading.layout.notices}
    survey = _Survey(
        cases=len(log),
        keys=log.keys,
        timed=log.roles.time is not None,
        values={key: column.names[:2] for key, column in core.log.event_attributes.items()},
        transitions=transitions_of(log),
        constant=frozenset(name for name, _ in origin["case_cells"].values()),
        notices=tuple(notice for notice in log.notices if notice not in common),
    )
    return survey, Parcel(core)
