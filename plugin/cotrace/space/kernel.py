"""The one quadratic step: distances times weights, tile by tile.

Tiles are spread over threads and summed in a fixed order, and BLAS is held to one thread, so
results do not depend on the number of cores.
"""

import functools
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from cotrace.arrays import Floats, Ints
from cotrace.parallel import thread_map
from cotrace.progress import Progress, silent
from cotrace.space.view import Points

TILE = 512


def one_blas_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread within a block."""
    return _controller().limit(limits=1, user_api="blas")


@functools.cache
def _controller() -> Any:
    return ThreadpoolController()


class Kernel:
    """The distances `D` among distinct points. With `keep` they are computed once and held."""

    def __init__(self, points: Points, *, keep: bool, progress: Progress = silent) -> None:
        self.points = points
        self._progress = progress
        self._spans = _spans(len(points))
        self._tiles = [points.take(np.arange(span.start, span.stop)) for span in self._spans]
        self._held = self._whole() if keep else None

    def block(self, rows: Ints, columns: Ints | None = None) -> Floats:
        """`D[rows][:, columns]`; without `columns`, whole rows."""
        if self._held is not None:
            return self._held[rows] if columns is None else self._held[rows].take(columns, axis=1)
        others = self.points if columns is None else self.points.take(columns)
        block = self.points.take(rows).distances(others)
        block[rows[:, None] == (np.arange(len(others)) if columns is None else columns)] = 0
        return block

    def product(self, weights: Floats) -> Floats:
        """`weights · D` for float32 weights of shape (K, points), in O(K · points) memory."""
        if (held := self._held) is not None:
            if weights.size * len(held) < TILE**3:
                return weights @ held
            return np.hstack(list(thread_map(lambda span: weights @ held[span].T, self._spans)))
        total = np.zeros(weights.shape)
        for band, part in enumerate(self._over_bands(functools.partial(self._band, weights))):
            total[:, self._spans[band].start :] += part
        return total.astype(np.float32)

    def _band(self, weights: Floats, band: int) -> Floats:
        """What one band of tiles right of the diagonal, and its mirror image, add to a product."""
        own = self._spans[band]
        part = np.zeros((len(weights), len(self.points) - own.start))
        for span, tile in self._row_of_tiles(band):
            part[:, span.start - own.start : span.stop - own.start] += weights[:, own] @ tile
            if span is not own:
                part[:, : own.stop - own.start] += weights[:, span] @ tile.T
        return part

    def _whole(self) -> Floats:
        whole = np.empty((len(self.points), len(self.points)), np.float32)

        def fill(band: int) -> None:
            for span, tile in self._row_of_tiles(band):
                whole[span, self._spans[band]] = tile.T
                whole[self._spans[band], span] = tile

        list(self._over_bands(fill))
        return whole

    def _row_of_tiles(self, band: int) -> Iterator[tuple[slice, Floats]]:
        for other in range(band, len(self._tiles)):
            tile = self._tiles[band].distances(self._tiles[other])
            if other == band:
                np.fill_diagonal(tile, 0)  # rounding would leave up to 1e-3 there
            yield self._spans[other], tile

    def _over_bands(self, work: Any) -> Iterator[Any]:
        bands = len(self._spans)
        for band, part in enumerate(thread_map(work, range(bands))):
            self._progress("measuring distances", 1 - (1 - band / bands) ** 2)
            yield part


def product_across(
    weights: Floats, points: Points, others: Points, progress: Progress = silent
) -> Floats:
    """`weights · D`, where `D` has a row for each of `points` and a column for each of `others`."""
    spans = _spans(len(points))
    tiles = [points.take(np.arange(span.start, span.stop)) for span in spans]

    def band(span: slice) -> Floats:
        some = others.take(np.arange(span.start, span.stop))
        parts = (
            weights[:, own] @ tile.distances(some) for own, tile in zip(spans, tiles, strict=True)
        )
        return sum(parts, np.zeros((len(weights), len(some)), np.float32))

    total = np.empty((len(weights), len(others)), np.float32)
    bands = _spans(len(others))
    for span, part in zip(bands, thread_map(band, bands), strict=True):
        progress("placing cases", span.start / len(others))
        total[:, span] = part
    return total


def _spans(count: int) -> list[slice]:
    return [slice(start, min(start + TILE, count)) for start in range(0, count, TILE)]
