"""A log whose cases are divided among the workers, and moving its rows between them.

Rows travel and wait as compressed Arrow bytes, which Dask can measure and spill to disk.
"""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cotrace._utils.arrays import Flags, Ints
from cotrace._utils.errors import counted
from cotrace.dask.executor import FAN, DaskExecutor, Future, Parcel, batches
from cotrace.io.assemble import assemble, reassign, with_transitions
from cotrace.io.options import ReadOptions, RoleOptions
from cotrace.io.tabular import cases
from cotrace.io.tabular.cases import CaseTable
from cotrace.io.tabular.joined import Joined
from cotrace.io.tabular.layout import Layout
from cotrace.log.model import Log, Roles
from cotrace.log.unfinished import Endings

PLACE = "\0place"
"""The column with each row's place in the log: its file's number and its own."""
TARGET = "\0target"
"""The column with the number of the part that a row goes to."""


def packed(frame: pl.DataFrame) -> bytes:
    """Rows as bytes."""
    buffer = io.BytesIO()
    frame.write_ipc(buffer, compression="lz4")
    return buffer.getvalue()


def unpacked(*pieces: bytes) -> pl.DataFrame:
    """The rows of these pieces, one below the other."""
    return pl.concat(list(map(pl.read_ipc, pieces)), rechunk=True)


def shuffle(
    executor: DaskExecutor,
    sources: Sequence[Sequence[Future]],
    targets: range,
    rows: Callable[..., pl.DataFrame] = unpacked,
) -> list[Future]:
    """For each target, its packed rows. `rows` makes a frame with a `TARGET` of a source's values.

    Many targets are reached in rounds, so the number of tasks is not sources times targets.
    """
    ways = math.ceil(len(targets) ** (1 / max(1, math.ceil(math.log(len(targets), FAN)))))
    cuts = [targets.start + len(targets) * way // ways for way in range(ways + 1)]
    dealt = [executor.submit(partial(_deal, rows, cuts), *source) for source in sources]
    found = []
    for way, (start, stop) in enumerate(pairwise(cuts)):
        pieces = [executor.submit(partial(_piece, way), each) for each in dealt]
        if stop - start == 1:
            found.append(executor.fold(_merge, pieces))
        else:
            found += shuffle(executor, batches(pieces, ways), range(start, stop))
    return found


def _deal(rows: Callable[..., pl.DataFrame], cuts: Sequence[int], *values: Any) -> list[bytes]:
    frame = rows(*values)
    ways = np.searchsorted(cuts, frame[TARGET].to_numpy(), side="right") - 1
    return [packed(frame.filter(ways == way)) for way in range(len(cuts) - 1)]


def _piece(way: int, pieces: list[bytes]) -> bytes:
    return pieces[way]


def _merge(*pieces: bytes) -> bytes:
    return pieces[0] if len(pieces) == 1 else packed(unpacked(*pieces))


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What was inferred for the whole log. `blank` is its table without rows.

    The `adapters` are functions that each part's log goes through last, such as a grouping.
    """

    blank: Joined
    layout: Layout
    options: ReadOptions
    path: Path
    suffix: str
    roles: Roles | None = None
    transitions: Sequence[str] = ()
    case_table: CaseTable | None = None
    endings: Endings | None = None
    adapters: tuple[Callable[[Log], Log], ...] = ()

    def log(self, rows: pl.DataFrame) -> Log:
        """The log of the cases whose rows these are."""
        frame = rows.drop(PLACE, TARGET, strict=False)
        table = replace(self.blank, frame=frame, numbers=rows[PLACE].to_numpy())
        log = assemble(cases.contents(table, self.layout), self.options)
        if self.case_table is not None:
            log = self.case_table.joined(log)
        return self.cast(replace(log, path=self.path, suffix=self.suffix))

    def cast(self, log: Log) -> Log:
        """`log` with the whole log's endings and roles, which a part may not show."""
        log = replace(with_transitions(log, self.transitions), endings=self.endings)
        if self.roles is not None and self.roles != log.roles:
            chosen = RoleOptions(activity=self.roles.activity, resource=self.roles.resource)
            log = replace(reassign(log, chosen), roles=self.roles, options=log.options)
        for adapter in self.adapters:
            log = adapter(log)
        return log


@dataclass(frozen=True, eq=False)
class Core:
    """A part's log with only the columns that can have a role, which is all that most work needs.

    `owners` has each row's case, and `places` the place in the whole log of each case's first row.
    """

    log: Log
    owners: Ints
    places: Ints

    @classmethod
    def of(cls, log: Log) -> "Core":
        """The core of a log that was read from a table."""
        origin: Any = log.origin
        owners = np.empty(log.events, np.int32)
        owners[origin.order] = log.traces.owners
        places = origin.table.numbers[np.minimum.reduceat(origin.order, log.offsets[:-1])]
        keys = {*log.roles.activity, log.roles.resource, *origin.layout.names}
        columns = {key: log.event_attributes[key] for key in log.event_attributes if key in keys}
        slim = replace(log, event_attributes=columns, case_attributes={}, origin=None)
        return cls(slim, owners, places)

    def rows(self, rows: bytes, chosen: Flags) -> bytes:
        """Those of the part's `rows` that belong to the chosen cases."""
        return packed(unpacked(rows).filter(chosen[self.owners]))


@dataclass(frozen=True, eq=False)
class Part:
    """Some whole cases on a worker: their packed `rows` and their `Core`.

    The part of a sublog has the `number` of the part that it was cut from.
    """

    number: int
    rows: Future
    core: Future
    cases: int


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class DistributedLog:
    """A log in `parts`. `shared` is `reading`, on the workers; `rows` counts each file's.

    `others` are the cases that filters left out, and `skipped` the rows that were set aside.
    """

    executor: DaskExecutor
    reading: Reading
    shared: Future
    parts: Sequence[Part]
    rows: Sequence[int]
    events: int
    notices: tuple[str, ...]
    others: "DistributedLog | None" = None
    skipped: pl.DataFrame | None = None

    def __len__(self) -> int:
        return sum(part.cases for part in self.parts)

    @property
    def path(self) -> Path:
        """The folder or the pattern."""
        return self.reading.path

    @property
    def suffix(self) -> str:
        """The suffix that sublogs get."""
        return self.reading.suffix

    @property
    def name(self) -> str:
        """The folder's or the pattern's name."""
        return self.path.name

    @property
    def roles(self) -> Roles | None:
        """Which attributes play which part."""
        return self.reading.roles

    @property
    def size(self) -> str:
        """The numbers of cases and events, in words."""
        return f"{counted(len(self), 'case')}, {counted(self.events, 'event')}"

    def read_as(self, reading: Reading) -> "DistributedLog":
        """The same rows, which become a log in another way."""
        return replace(self, reading=reading, shared=self.executor.share(reading))

    def adapted(self, adapter: Callable[[Log], Log]) -> "DistributedLog":
        """The same cases, with each part's log as this function gives it."""
        return self.read_as(replace(self.reading, adapters=(*self.reading.adapters, adapter)))

    def each(
        self, function: Callable[..., Any], *more: Sequence[Future], whole: bool
    ) -> list[Future]:
        """Start `function` on each part's log, and on that part's value from each of `more`.

        Unless it is `whole`, the log has only the attributes with a role.
        """
        call = partial(_on_whole if whole else _on_core, function)
        return [
            self.executor.submit(call, self.shared, part.rows if whole else part.core, *values)
            for part, *values in zip(self.parts, *more, strict=True)
        ]

    def only(self, chosen: Sequence[Future], sizes: Sequence[int]) -> "DistributedLog":
        """The log of the chosen cases, of which the parts have so many."""
        parts = []
        for part, own, size in zip(self.parts, chosen, sizes, strict=True):
            if size:
                rows = self.executor.submit(Core.rows, part.core, part.rows, own)
                core = self.executor.submit(_core, self.shared, rows)
                parts.append(Part(part.number, rows, core, size))
        return replace(self, parts=parts, others=None, skipped=None)


def _on_whole(function: Callable[..., Any], reading: Reading, rows: bytes, *more: Any) -> Any:
    return function(reading.log(unpacked(rows)), *more)


def _on_core(function: Callable[..., Any], reading: Reading, core: Core, *more: Any) -> Any:
    return function(reading.cast(core.log), *more)


def _core(reading: Reading, rows: bytes) -> Parcel:
    return Parcel(Core.of(replace(reading, adapters=()).log(unpacked(rows))))
