"""Giving freed memory back to the system, as Dask takes all that a process holds for used."""

import ctypes
import sys

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def return_memory() -> None:
    """Release the free pages within glibc's heaps. Without this, a worker can pause for good."""
    if _TRIM is not None:
        _TRIM(0)
