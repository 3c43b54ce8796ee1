"""The one quadratic step: distances times weights, tile by tile.

Blocks of tiles are spread over threads or machines and summed in a fixed order, and BLAS is held
to one thread, so results do not depend on the number of cores.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.parallel import spread_map, thread_map
from cotrace._utils.progress import Progress, silent
from cotrace.views.distances import Points

TILE = 512
"""The points on a side of a tile, whose 1 MB of distances stays in the cache."""
_WORTH_SENDING = 5000
"""The distances among fewer points are found sooner here than they are sent elsewhere."""
_SPARSE_SHARE = 0.02
"""Weights with fewer non-zeros, as those of over 50 clusters, multiply sooner when sparse."""

Block = tuple[range, range]
"""The tiles of some rows and of some columns."""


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
        total, blocks = np.zeros(weights.shape), _blocks(len(self.points))
        spread = spread_map if len(self.points) > _WORTH_SENDING else thread_map
        by_tile: list[Any] = [weights[:, span] for span in self._spans]
        if np.count_nonzero(weights) < _SPARSE_SHARE * weights.size:
            by_tile = list(map(sparse.csr_array, by_tile))
        parts = spread(functools.partial(_block_product, self._tiles, by_tile), blocks)
        for done, (block, sides) in enumerate(zip(blocks, parts, strict=True)):
            self._progress("measuring distances", done / len(blocks))
            for tiles, side in zip(block, sides, strict=True):
                total[:, tiles.start * TILE : tiles.stop * TILE] += side
        return total.astype(np.float32)

    def _whole(self) -> Floats:
        whole = np.empty((len(self.points), len(self.points)), np.float32)

        def fill(block: Block) -> None:
            for row, column, tile in _distances(self._tiles, block):
                whole[self._spans[column], self._spans[row]] = tile.T
                whole[self._spans[row], self._spans[column]] = tile

        blocks = _blocks(len(self.points))
        for done, _ in enumerate(thread_map(fill, blocks)):
            self._progress("measuring distances", done / len(blocks))
        return whole


def _blocks(points: int) -> list[Block]:
    """Squares of tiles that cover the diagonal and all to the right of it."""
    tiles = math.ceil(points / TILE)
    side = max(1, math.isqrt(tiles))
    sides = [range(start, min(start + side, tiles)) for start in range(0, tiles, side)]
    return list(combinations_with_replacement(sides, 2))


def _distances(tiles: Sequence[Points], block: Block) -> Iterator[tuple[int, int, Floats]]:
    for row, column in product(*block):
        if row <= column:
            tile = tiles[row].distances(tiles[column])
            if row == column:
                np.fill_diagonal(tile, 0)  # rounding would leave up to 1e-3 there
            yield row, column, tile


def _block_product(tiles: Sequence[Points], weights: Sequence[Any], block: Block) -> list[Floats]:
    """What a block and its mirror image add to a product: at its rows, and at its columns."""
    parts = [{t: np.zeros(weights[t].shape) for t in side} for side in block]
    for row, column, tile in _distances(tiles, block):
        parts[1][column] += weights[row] @ tile
        if row != column:
            parts[0][row] += weights[column] @ tile.T
    return [np.hstack(list(side.values())) for side in parts]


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
