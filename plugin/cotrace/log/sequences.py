"""Sequences of symbols laid end to end: a log's traces, its variants, or their summaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints, factorize, first_of_each, offsets_of, runs

_DENSE_PAIRS = 1 << 22
"""Up to this many possible pairs, a table of all (20 MB) stands in for a sort."""


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence `i` is `codes[offsets[i]:offsets[i + 1]]`; the codes index `names`."""

    codes: Ints
    offsets: Ints
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Ints:
        return self.codes[self.offsets[index] : self.offsets[index + 1]]

    @cached_property
    def lengths(self) -> Ints:
        """The length of each sequence."""
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> Ints:
        """For each symbol, the sequence that it belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @cached_property
    def followed(self) -> Ints:
        """The positions of the symbols that have a successor in their own sequence."""
        return np.flatnonzero(self.owners[:-1] == self.owners[1:])

    @cached_property
    def steps(self) -> "Steps":
        """The directly-follows pairs, with one from each sequence's start and one to its end."""
        boundary = len(self.names)
        return Steps(
            sources=np.insert(self.codes, self.offsets[:-1], boundary),
            targets=np.insert(self.codes, self.offsets[1:], boundary),
            offsets=self.offsets + np.arange(len(self.offsets)),
            boundary=boundary,
        )

    @cached_property
    def inner_steps(self) -> "Steps":
        """The directly-follows pairs, without the start and the end."""
        return Steps(
            sources=self.codes[self.followed],
            targets=self.codes[self.followed + 1],
            offsets=offsets_of(np.maximum(self.lengths - 1, 0)),
            boundary=len(self.names),
        )

    @cached_property
    def firsts(self) -> Flags:
        """Whether each symbol is the first of its kind in its sequence."""
        narrow = self.codes.astype(np.min_scalar_type(self.codes.max(initial=0)))
        order = np.argsort(narrow, kind="stable")  # a radix sort, up to 65,536 symbols
        codes, owners = narrow[order], self.owners[order]
        firsts = np.ones(len(order), bool)
        firsts[order[1:]] = (codes[1:] != codes[:-1]) | (owners[1:] != owners[:-1])
        return firsts

    def running_sums(self, values: Ints) -> Ints:
        """For each symbol, the sum of the `values` of its sequence so far, modulo 2 ** 64."""
        totals = np.cumsum(values, dtype=np.uint64)
        before = np.concatenate([np.zeros(1, np.uint64), totals])[self.offsets[:-1]]
        sums: Ints = totals - np.repeat(before, self.lengths)
        return sums

    def named(self, index: int) -> list[str]:
        """One sequence, as names."""
        return [self.names[code] for code in self[index].tolist()]

    def take(self, rows: Ints) -> "Sequences":
        """These sequences, with unchanged codes."""
        lengths = self.lengths[rows]
        codes = self.codes[runs(self.offsets[rows], lengths)]
        return Sequences(codes, offsets_of(lengths), self.names)

    def where(self, keep: Flags) -> "Sequences":
        """The same sequences, with only the symbols at the positions marked in `keep`."""
        return Sequences(self.codes[keep], offsets_of(keep)[self.offsets], self.names)  # type: ignore[arg-type]

    def strings(self) -> list[str]:
        """Each sequence as a string whose code points are the codes."""
        text = self.codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        return [text[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    @cached_property
    def variants(self) -> "Variants":
        """The distinct sequences, in order of first appearance."""
        index, _ = factorize(self.strings())
        first = first_of_each(index)
        return Variants(self.take(first), index, np.bincount(index), first)


@dataclass(frozen=True, eq=False)
class Variants:
    """Distinct `sequences`; `index` gives each original's variant, `first` each one's original."""

    sequences: Sequences
    index: Ints
    counts: Ints
    first: Ints

    def sorted(self) -> "Variants":
        """The same variants, in an order that does not depend on that of the originals."""
        strings = self.sequences.strings()
        order = np.array(sorted(range(len(strings)), key=strings.__getitem__), np.int64)
        index = np.argsort(order)[self.index]
        return Variants(self.sequences.take(order), index, self.counts[order], self.first[order])


@dataclass(frozen=True, eq=False, kw_only=True)
class Steps:
    """Directly-follows pairs in order; sequence `i` has those in `offsets[i]:offsets[i + 1]`.

    The code `boundary`, one above the last symbol's, is the start as a source and the end as a
    target.
    """

    sources: Ints
    targets: Ints
    offsets: Ints
    boundary: int

    @cached_property
    def owners(self) -> Ints:
        """For each step, the sequence that it belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def pairs(self) -> "Pairs":
        """The distinct steps, ordered by source and then by target."""
        width = self.boundary + 1
        keys = self.sources.astype(np.int64) * width + self.targets
        if width**2 <= min(_DENSE_PAIRS, 16 * len(keys)):
            occurs = np.zeros(width**2, bool)
            occurs[keys] = True
            distinct = np.flatnonzero(occurs)
            index = (np.cumsum(occurs, dtype=np.int32) - 1)[keys]
        else:
            distinct, index = np.unique(keys, return_inverse=True)
        return Pairs(sources=distinct // width, targets=distinct % width, index=index)

    def counts(self, weights: Ints | Floats | None = None) -> Floats:
        """How often each of the `pairs` occurs, where sequence `i` counts `weights[i]` times."""
        each = None if weights is None else weights[self.owners]
        return np.bincount(self.pairs.index, each, len(self.pairs.sources)).astype(float)


@dataclass(frozen=True, eq=False, kw_only=True)
class Pairs:
    """Distinct steps. Step `j` of the sequences is the pair `index[j]`."""

    sources: Ints
    targets: Ints
    index: Ints
