"""Threads whose results come back in a fixed order, so the core count changes nothing."""

import contextvars
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 8
_nested = contextvars.ContextVar("nested", default=False)


def cores() -> int:
    """How many threads to use: the cores that this process may run on, up to a limit."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, MOST_THREADS)


def thread_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on threads. Only a few items run ahead, and a nested call runs in place."""
    threads = cores()
    if threads == 1 or _nested.get():
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            context = contextvars.copy_context()
            context.run(_nested.set, True)
            pending.append(pool.submit(context.run, function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
