"""Named features of the cases, and their scaling to [0, 1] (footnote 1 of the paper)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Floats, Ints, factorize, first_of_each, offsets_of, scrambled


@dataclass(frozen=True, eq=False)
class Features:
    """A sparse `matrix` (CSR) with a row for each case and a column for each of `keys`."""

    keys: Sequence[Hashable]
    matrix: Any

    @classmethod
    def counts(cls, keys: Sequence[Hashable], codes: Ints, offsets: Ints) -> "Features":
        """How often each key occurs in each case's run of `codes`."""
        parts = (np.ones(len(codes)), codes, offsets)
        matrix = sparse.csr_array(parts, shape=(len(offsets) - 1, len(keys)), copy=True)
        matrix.sum_duplicates()
        return cls(keys, matrix)

    @classmethod
    def of(cls, keys: Sequence[Hashable], values: Any) -> "Features":
        """The features in a dense or sparse matrix."""
        if isinstance(values, np.ndarray):  # several times as quick as scipy's way through COO
            filled = values != 0
            columns = np.broadcast_to(np.arange(values.shape[1], dtype=np.int32), values.shape)
            parts = (values[filled], columns[filled], offsets_of(filled.sum(axis=1)))
            return cls(keys, sparse.csr_array(parts, values.shape, np.float64))
        matrix = sparse.csr_array(values, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return cls(keys, matrix)

    def take(self, cases: Ints) -> "Features":
        """The features of these cases."""
        return Features(self.keys, self.matrix[cases])

    def under(self, keys: Sequence[Hashable]) -> "Features":
        """The features under another log's keys: zero where one is lacking, and no new ones."""
        column_of = {key: column for column, key in enumerate(self.keys)}
        columns = np.array([column_of.get(key, -1) for key in keys], np.int64)
        return Features(keys, picked(self.matrix, columns))


@dataclass(frozen=True, eq=False)
class Scale:
    """Each feature's range over some `cases`, and in how many of them it is not zero."""

    keys: Sequence[Hashable]
    low: Floats
    high: Floats
    present: Ints
    cases: int

    @classmethod
    def of(cls, features: Features) -> "Scale":
        """The ranges within these features."""
        matrix = features.matrix
        ones = np.ones(matrix.nnz, np.int64)
        return cls._over(
            features.keys, matrix.indices, matrix.data, matrix.data, ones, matrix.shape[0]
        )

    @classmethod
    def merged(cls, parts: Sequence["Scale"]) -> "Scale":
        """The ranges over all the parts' cases together."""
        codes, keys = factorize(chain.from_iterable(part.keys for part in parts))
        order = sorted(range(len(keys)), key=keys.__getitem__)  # type: ignore[arg-type]
        low, high, present = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("low", "high", "present")
        )
        cases = sum(part.cases for part in parts)
        return cls._over(
            [keys[i] for i in order], np.argsort(order)[codes], low, high, present, cases
        )

    @classmethod
    def _over(
        cls,
        keys: Sequence[Hashable],
        codes: Ints,
        lows: Floats,
        highs: Floats,
        counts: Ints,
        cases: int,
    ) -> "Scale":
        present = np.bincount(codes, counts, len(keys)).astype(np.int64)
        low, high = (np.where(present < cases, 0.0, start) for start in (np.inf, -np.inf))
        np.minimum.at(low, codes, lows)
        np.maximum.at(high, codes, highs)
        return cls(keys, low, high, present, cases)

    @cached_property
    def varying(self) -> Ints:
        """The features that are not constant."""
        return np.flatnonzero(self.high > self.low)

    def select(self, features: Features) -> Any:
        """The varying features of any log, unscaled. Features unknown to this scale are dropped."""
        if features.keys is self.keys:
            return features.matrix[:, self.varying]
        return features.under([self.keys[code] for code in self.varying.tolist()]).matrix


def picked(matrix: Any, columns: Ints) -> Any:
    """These columns of a sparse matrix, with an empty one for each -1."""
    places = np.flatnonzero(columns >= 0)
    entries = (np.ones(len(places), matrix.dtype), (columns[places], places))
    chosen = matrix @ sparse.csr_array(entries, shape=(matrix.shape[1], len(columns)))
    chosen.sort_indices()
    return chosen


def distinct_rows(matrix: Any) -> tuple[Any, Ints]:
    """A CSR matrix's distinct rows, and each row's place among them.

    Rows are told apart by a 64-bit digest, so their order depends on their content alone.
    """
    _, index = np.unique(row_digests(matrix), return_inverse=True)
    return matrix[first_of_each(index)], index


def row_digests(matrix: Any) -> Ints:
    """A 64-bit digest of each row of a CSR matrix."""
    cells = scrambled(scrambled(matrix.indices) + matrix.data.view(np.uint64))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(cells)])
    return np.diff(running[matrix.indptr])
