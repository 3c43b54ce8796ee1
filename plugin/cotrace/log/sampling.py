"""A seeded random order of the cases, whose beginnings are the samples."""

import math

import numpy as np

from cotrace._utils.arrays import Ints, scrambled
from cotrace.log.columns import Column


def lots(ids: Column, seed: int) -> Ints:
    """A random number for each case that depends on its id and the seed, not on its place.

    So a log gives the same sample in any row order and however it is cut into parts. Cases that
    share an id are told apart by their rank among themselves.
    """
    keys = ids.checksums.astype(np.uint64)
    if len(ids.names) < len(ids):
        by_id = np.argsort(ids.codes, kind="stable")
        codes = ids.codes[by_id]
        rank = np.arange(len(codes)) - np.searchsorted(codes, codes)
        keys[by_id] += rank.astype(np.uint64) << np.uint64(32)
    return scrambled(keys ^ scrambled(np.array([seed % 2**63])))


def drawn_order(ids: Column, seed: int, size: int | None = None) -> Ints:
    """The positions of the cases in the order of their lots; with a `size`, only of the first.

    The few cases with equal lots go by id.
    """
    drawn = lots(ids, seed)
    if size is None or size >= len(ids):
        cases = np.argsort(drawn)
    else:
        cases = np.flatnonzero(drawn <= np.partition(drawn, size)[size])
        cases = cases[np.argsort(drawn[cases])]
    equal = np.diff(drawn[cases]) == 0
    tied = np.flatnonzero(np.append(equal, False) | np.insert(equal, 0, False))
    among = cases[tied]
    cases[tied] = among[np.lexsort((among, ids.codes[among], drawn[among]))]
    return cases[:size]


def sample(ids: Column, size: int, seed: int) -> Ints:
    """The positions, in the log's order, of the `size` cases with the lowest lots."""
    return np.arange(len(ids)) if size >= len(ids) else np.sort(drawn_order(ids, seed, size))


def floor_in_sample(floor: int, drawn: int, cases: int, deviations: float = 2) -> float:
    """The size in a sample at which a cluster very likely has `floor` cases in the whole log.

    For n of N cases, that is the expected size m, plus so many standard deviations of a small
    cluster's count, √(m · (1 - n / N)).
    """
    expected = floor * drawn / cases
    return expected + deviations * math.sqrt(expected * (1 - drawn / cases))
