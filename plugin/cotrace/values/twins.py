"""Finding the equal ones among millions of short texts, without a Python object for each."""

import numpy as np
from numpy.typing import NDArray

from cotrace._utils.arrays import Ints, scrambled

WIDEST = 512
"""The most bytes in a text."""
_MULTIPLIERS = scrambled(np.arange(3 * WIDEST // 8)).reshape(3, -1) | np.uint64(1)


def twins(texts: NDArray[np.bytes_]) -> Ints:
    """For each text, the position of an equal one that stands for it and for itself.

    Texts claim the slots of a table by their hash. Those that find an equal text in their slot are
    done, and the others try again with another hash. The few that are left after three rounds
    stand for themselves, so two equal texts may have different twins.
    """
    words = -(-texts.itemsize // 8)
    rows = texts.astype(f"S{8 * words}", copy=False).view(np.uint64).reshape(-1, words)
    found = np.arange(len(rows))
    left = np.arange(len(rows))
    for multipliers in _MULTIPLIERS:
        bits = len(rows).bit_length() + 1
        slots = ((rows @ multipliers[:words]) >> np.uint64(64 - bits)).view(np.int64)
        holders = np.empty(1 << bits, np.int32)
        holders[slots] = np.arange(len(rows), dtype=np.int32)
        held = holders.take(slots)
        found[left] = left.take(held)
        unequal = np.zeros(len(rows), bool)
        unequal[np.flatnonzero(rows != rows.take(held, axis=0)) // words] = True
        rows, left = rows[unequal], left[unequal]
        if not len(left):
            break
    found[left] = left
    return found
