"""Moving rows between workers, in their order.

Rows travel and wait as compressed Arrow bytes, which Dask can measure and spill to disk.
"""

import io
import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from cotrace.crew.crew import FAN, Crew, Future, batches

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
    crew: Crew,
    sources: Sequence[Sequence[Future]],
    targets: range,
    rows: Callable[..., pl.DataFrame] = unpacked,
) -> list[Future]:
    """For each target, its packed rows. `rows` makes a frame with a `TARGET` of a source's values.

    Many targets are reached in rounds, so the number of tasks is not sources times targets.
    """
    ways = math.ceil(len(targets) ** (1 / max(1, math.ceil(math.log(len(targets), FAN)))))
    cuts = [targets.start + len(targets) * way // ways for way in range(ways + 1)]
    dealt = [crew.submit(partial(_deal, rows, cuts), *source) for source in sources]
    found = []
    for way, (start, stop) in enumerate(pairwise(cuts)):
        pieces = [crew.submit(partial(_piece, way), each) for each in dealt]
        if stop - start == 1:
            found.append(crew.fold(_merge, pieces))
        else:
            found += shuffle(crew, batches(pieces, ways), range(start, stop))
    return found


def _deal(rows: Callable[..., pl.DataFrame], cuts: Sequence[int], *values: Any) -> list[bytes]:
    frame = rows(*values)
    ways = np.searchsorted(cuts, frame[TARGET].to_numpy(), side="right") - 1
    return [packed(frame.filter(ways == way)) for way in range(len(cuts) - 1)]


def _piece(way: int, pieces: list[bytes]) -> bytes:
    return pieces[way]


def _merge(*pieces: bytes) -> bytes:
    return pieces[0] if len(pieces) == 1 else packed(unpacked(*pieces))
