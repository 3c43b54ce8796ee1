"""Each case's id and cluster in the log's order, a stretch of the log at a time."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from cotrace.arrays import Ints, offsets_of
from cotrace.crew.crew import Future
from cotrace.distributed.parts import Core, ScatteredLog
from cotrace.distributed.shuffling import PLACE, TARGET, packed, shuffle, unpacked
from cotrace.log.tables.flat import series
from cotrace.log.tables.joined import file_of
from cotrace.progress import Progress

_STRETCH = 1_000_000
"""A stretch has the cases that begin in a run of files with about this many rows."""


def assignments(
    log: ScatteredLog, labels: Sequence[Future], progress: Progress
) -> Iterator[pl.DataFrame]:
    """Frames with the columns `case` and `cluster`, which counts from 1."""
    _, stretches = np.unique(offsets_of(np.array(log.rows))[:-1] // _STRETCH, return_inverse=True)
    sources = [(part.core, own) for part, own in zip(log.parts, labels, strict=True)]
    mixed = shuffle(log.crew, sources, range(stretches[-1] + 1), partial(_rows, stretches))
    ordered = [log.crew.submit(_in_order, each) for each in mixed]
    for done, each in enumerate(ordered):
        yield unpacked(log.crew.value(each, partial(progress, "listing cases", done / len(mixed))))


def _rows(stretches: Ints, core: Core, labels: Ints) -> pl.DataFrame:
    targets = stretches[file_of(core.places)]
    own = {"case": series(core.log.ids), "cluster": labels + 1}
    return pl.DataFrame({**own, PLACE: core.places, TARGET: targets})


def _in_order(rows: bytes) -> bytes:
    return packed(unpacked(rows).sort(PLACE).drop(PLACE, TARGET))
