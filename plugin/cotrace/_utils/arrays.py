"""Array types, and the few array idioms that several layers share."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Times = NDArray[np.datetime64]

H = TypeVar("H", bound=Hashable)


def numbering() -> defaultdict[Any, int]:
    """A dictionary that gives each new key the next number."""
    return defaultdict(count().__next__)


def factorize(items: Iterable[H]) -> tuple[Ints, list[H]]:
    """Number the items in order of first appearance; gives the codes and the distinct items."""
    numbers = numbering()
    codes = np.fromiter(map(numbers.__getitem__, items), np.int32)
    return codes, list(numbers)


def first_of_each(codes: Ints) -> Ints:
    """For codes that cover 0..m-1, the position where each first appears."""
    first = np.full(int(codes.max(initial=-1)) + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def offsets_of(lengths: Ints) -> Ints:
    """Where runs of these lengths start when laid end to end, with the total last."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def runs(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, joined into one array."""
    ends = np.add.accumulate(lengths, dtype=np.int64)
    joined: Any = (starts - (ends - lengths)).repeat(lengths)
    joined += np.arange(len(joined))
    return joined


def spans(costs: Ints, budget: float) -> Iterator[slice]:
    """Cut a range into runs that each cost at most `budget`, or hold a single item."""
    totals = offsets_of(costs)
    start = 0
    while start < len(costs):
        stop = max(start + 1, int(totals.searchsorted(totals[start] + int(budget), "right")) - 1)
        yield slice(start, stop)
        start = stop


def largest_first(labels: Ints) -> Ints:
    """Renumber labels from 0 by falling size; of equal clusters, the one seen first leads."""
    _, first, dense, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[dense]


def scrambled(values: Ints) -> NDArray[np.uint64]:
    """A fixed pseudo-random number for each value: SplitMix64's output function."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def first_seen(labels: Ints) -> Ints:
    """Renumber labels from 0 in order of appearance, so that equal partitions become equal."""
    first = first_of_each(labels)
    return np.argsort(np.argsort(first))[labels]
