"""All pairs of cases within a distance, found block by block among the distinct sequences."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from cotrace._utils.arrays import Ints, offsets_of, runs, spans
from cotrace._utils.errors import InputError, spell
from cotrace._utils.parallel import spread_map
from cotrace._utils.progress import Progress
from cotrace.search.scan import Catalog, Scanner, differing_bits

if TYPE_CHECKING:
    import pandas as pd

MOST_PAIRS = 20_000_000
"""The most pairs of distinct sequences to hold, and of cases to put in a table: a gigabyte each."""

Block = tuple[slice, slice]
"""A range of a scanner's rows, and a range of the same or later ones."""

_STRIP = 32
"""Rows whose signatures are compared with a block's at once: 2 MB, to stay in the cache."""
_SIDE = 2048
_SIDE_SYMBOLS = 150_000
"""The most sequences and symbols on one side of a block, which is one task. A larger task delays a
cancel, and a smaller one is not worth sending to a worker."""
_DENSE_SHARE = 0.2
"""If the bounds leave this share of a strip, all its pairs are measured, which RapidFuzz does
several times as fast as chosen ones."""
_PAIRS_AT_ONCE = 200_000
"""Bounds the memory while pairs of cases are listed."""


def blocks(scanner: Scanner, limit: int) -> list[Block]:
    """Ranges of rows and of later rows that cover every pair whose lengths are near enough."""
    parts = list(spans(np.maximum(scanner.lengths, _SIDE_SYMBOLS // _SIDE), _SIDE_SYMBOLS))
    return [
        (rows, columns)
        for number, rows in enumerate(parts)
        for columns in parts[number:]
        if scanner.lengths[columns.start] - scanner.lengths[rows.stop - 1] <= limit
    ]


def pairs_in(scanner: Scanner, limit: int, block: Block) -> Ints:
    """The pairs of rows in a block that are within `limit`: both rows and the distance, 3 × n."""
    rows, columns = block
    found: list[Ints] = [np.empty((3, 0), np.int32)]
    for start in range(rows.start, rows.stop, _STRIP):
        stop = min(start + _STRIP, rows.stop)
        _, reach = scanner.window(0, scanner.lengths.item(stop - 1) + limit)
        others = slice(max(columns.start, start + 1), min(columns.stop, reach))
        if others.start < others.stop:
            found.append(_strip(scanner, limit, slice(start, stop), others))
    return np.concatenate(found, axis=1)


def _strip(scanner: Scanner, limit: int, rows: slice, columns: slice) -> Ints:
    """Like `pairs_in`, for a few rows."""
    these, those = scanner.signatures[:, rows, None], scanner.signatures[:, None, columns]
    near = differing_bits(those, these) <= min(2 * limit, 255)
    first, second = np.divmod(np.flatnonzero(near), near.shape[1])
    if len(first) > _DENSE_SHARE * near.size:
        sides = scanner.strings[rows].tolist(), scanner.strings[columns].tolist()
        distances = process.cdist(*sides, scorer=Levenshtein.distance, score_cutoff=limit)[near]
    else:
        distances = _distances(scanner.strings, first + rows.start, second + columns.start, limit)
    pairs = np.array([first + rows.start, second + columns.start, distances], np.int32)
    return pairs[:, (distances <= limit) & (pairs[0] < pairs[1])]


def close_rows(catalog: Catalog, limit: int, progress: Progress) -> Ints:
    """All pairs of different rows within `limit`, each once, 3 × n."""
    scanner = catalog.scanner
    tasks = blocks(scanner, limit)
    found, total = [], 0
    for pairs in spread_map(partial(pairs_in, scanner, limit), tasks):
        found.append(pairs)
        progress("searching", len(found) / len(tasks))
        total += pairs.shape[1]
        if total > MOST_PAIRS:
            raise InputError(
                f"more than {MOST_PAIRS:,} pairs of distinct traces are within {limit} edits; "
                f"choose a smaller {spell('within')}"
            )
    return np.concatenate(found, axis=1)


@dataclass(frozen=True, slots=True)
class Pair:
    """Two cases that are close.

    Attributes
    ----------
    first, second
        Their ids.
    distance
        The edit distance between them.
    positions
        Their places in the log, counted from 0.
    """

    first: str
    second: str
    distance: int
    positions: tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class Pairs:
    """Pairs of cases, each once, by the first case's position, then distance, then the second's.

    Only `links`, the pairs of the catalog's rows, are held. The pairs of cases, which can be far
    more, are made as they are read.

    Examples
    --------
    >>> pairs = cotrace.TraceIndex("examples/orders.xes.gz").pairs(0)
    >>> len(pairs) == len(pairs.to_frame()) and all(pair.distance == 0 for pair in pairs)
    True
    """

    ids: list[str]
    catalog: Catalog
    links: Ints

    def __len__(self) -> int:
        counts = self.catalog.counts
        across = counts[self.links[0]] @ counts[self.links[1]]
        return int(across + (counts * (counts - 1) // 2).sum())

    def __repr__(self) -> str:
        return f"<Pairs: {len(self):,}>"

    def __iter__(self) -> Iterator[Pair]:
        for block in self.arrays():
            for first, second, distance in zip(*block.tolist(), strict=True):
                yield Pair(self.ids[first], self.ids[second], distance, (first, second))

    def arrays(self) -> Iterator[Ints]:
        """The pairs in blocks of three rows: the two positions and the distance."""
        catalog = self.catalog
        (_, targets, distances), starts = self._neighbours()
        reach = np.add.reduceat(catalog.counts[targets], starts[:-1])
        degrees = np.diff(starts)
        # A pair is sorted as one number, whose bits are its first case, distance and second case.
        case_bits = len(self.ids).bit_length()
        distance_bits = int(distances.max()).bit_length()
        places = catalog.rows[catalog.cases].astype(np.int64) << case_bits | catalog.cases
        for span in spans(reach[catalog.rows], _PAIRS_AT_ONCE):
            rows = catalog.rows[span]
            links = runs(starts[rows], degrees[rows])
            first = np.repeat(np.arange(span.start, span.stop), degrees[rows])
            near = targets[links].astype(np.int64)
            later = places.searchsorted(near << case_bits | first, "right")
            sizes = catalog.starts[near + 1] - later
            leading = (first - span.start) << distance_bits | distances[links]
            keys = (leading << case_bits).repeat(sizes)
            keys |= catalog.cases.take(runs(later, sizes))
            keys.sort()
            block = np.empty((3, len(keys)), np.int64)
            np.bitwise_and(keys, (1 << case_bits) - 1, out=block[1])
            keys >>= case_bits
            np.bitwise_and(keys, (1 << distance_bits) - 1, out=block[2])
            np.add(keys >> distance_bits, span.start, out=block[0])
            yield block

    def to_frame(self) -> "pd.DataFrame":
        """A pandas DataFrame with the ids, the distance and the positions."""
        import pandas as pd

        if len(self) > MOST_PAIRS:
            raise InputError(
                f"a table takes {MOST_PAIRS:,} pairs, and these are {len(self):,}; "
                "loop over them, or over their `arrays()`"
            )
        first, second, distance = np.concatenate(list(self.arrays()), axis=1)
        ids = np.array(self.ids, object)
        names = {"first": ids[first], "second": ids[second], "distance": distance}
        return pd.DataFrame({**names, "first_position": first, "second_position": second})

    def _neighbours(self) -> tuple[Ints, Ints]:
        """The links both ways and from each row to itself, by source, and where sources start."""
        own = np.arange(len(self.catalog.counts), dtype=np.int32)
        backwards, loops = self.links[[1, 0, 2]], [own, own, np.zeros_like(own)]
        links = np.concatenate([self.links, backwards, loops], axis=1)
        return links[:, np.argsort(links[0])], offsets_of(np.bincount(links[0]))


def also_close(
    links: Ints, traces: Catalog, summaries: Catalog, limit: int, progress: Progress
) -> Ints:
    """The links between traces whose summaries are within `limit` too: the paper's answer."""
    row_of = summaries.rows[traces.cases[traces.starts[:-1]]]
    strings = summaries.scanner.strings[row_of]
    kept = [links[:, :0]]
    for start in range(0, links.shape[1], _PAIRS_AT_ONCE):
        progress("searching", start / links.shape[1])
        part = links[:, start : start + _PAIRS_AT_ONCE]
        kept.append(part[:, _distances(strings, part[0], part[1], limit) <= limit])
    return np.concatenate(kept, axis=1)


def _distances(strings: NDArray[np.object_], first: Ints, second: Ints, limit: int) -> Ints:
    """The distance of each pair of rows, or more than `limit`."""
    these, those = strings[first].tolist(), strings[second].tolist()
    return process.cpdist(these, those, scorer=Levenshtein.distance, score_cutoff=limit)
