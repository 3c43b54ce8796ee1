"""Edit distance between sequences, which RapidFuzz computes on strings."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from cotrace._utils.arrays import Floats, Ints, spans
from cotrace._utils.errors import InputError
from cotrace._utils.parallel import thread_map
from cotrace._utils.progress import Progress, silent
from cotrace.log.sequences import Sequences

TILE = 768
"""The most sequences on one side of a tile of distances, which is one task of 2.4 MB."""

TILE_SYMBOLS = 60_000
"""The most symbols on one side, to keep a tile of long traces under a second."""

_MOST_SYMBOLS = 1_000_000
"""Each symbol needs a code point, of which Unicode has 1,114,112."""


@dataclass(frozen=True, eq=False)
class Texts:
    """Sequences as an array of strings: the `Points` of a view under edit distance."""

    strings: NDArray[np.object_]

    @classmethod
    def of(cls, sequences: Sequences, points: Ints | None = None) -> "Texts":
        """These sequences, spelled with each symbol's code point; by default, with `letters`."""
        points = letters(sequences) if points is None else points
        spelled = Sequences(points[sequences.codes], sequences.offsets, ())
        return cls(np.array(spelled.strings(), object))

    def __len__(self) -> int:
        return len(self.strings)

    @cached_property
    def lengths(self) -> Ints:
        """The length of each sequence."""
        return np.fromiter(map(len, self.strings), np.int64, len(self))

    def take(self, rows: Ints | slice) -> "Texts":
        """These sequences."""
        return Texts(self.strings[rows])

    def distances(self, others: "Texts", dtype: DTypeLike = np.float32) -> Floats:
        """The edit distance from each of these sequences to each of the others."""
        rows = self.strings.tolist()
        columns = rows if others is self else others.strings.tolist()
        return process.cdist(rows, columns, scorer=Levenshtein.distance, dtype=dtype)

    def tiles(self) -> list[slice]:
        """Runs of these sequences, each fit to be one side of a tile."""
        return list(spans(np.maximum(self.lengths, TILE_SYMBOLS // TILE), TILE_SYMBOLS))

    def matrix(self, progress: Progress = silent) -> NDArray[Any]:
        """All distances among these sequences, in the smallest type that holds them."""
        dtype = np.min_scalar_type(self.lengths.max(initial=0))
        matrix = np.empty((len(self), len(self)), dtype)
        parts = [(span, self.take(span)) for span in self.tiles()]

        def fill(pair: tuple[int, int]) -> None:
            (rows, these), (columns, those) = parts[pair[0]], parts[pair[1]]
            matrix[rows, columns] = tile = these.distances(those, dtype)
            matrix[columns, rows] = tile.T

        pairs = ((a, b) for a in range(len(parts)) for b in range(a + 1))
        for done, _ in enumerate(thread_map(fill, pairs), 1):
            progress("edit distances", 2 * done / (len(parts) * (len(parts) + 1)))
        return matrix


def letters(sequences: Sequences) -> Ints:
    """A code point for each symbol. The commonest get the first 256, where RapidFuzz is fastest."""
    if len(sequences.names) > _MOST_SYMBOLS:
        raise InputError(
            f"edit distance takes up to {_MOST_SYMBOLS:,} distinct symbols, and these traces have "
            f"{len(sequences.names):,}; choose an attribute with fewer values"
        )
    counts = np.bincount(sequences.codes, minlength=len(sequences.names))
    return np.argsort(np.argsort(-counts, kind="stable")).astype(np.int32)
