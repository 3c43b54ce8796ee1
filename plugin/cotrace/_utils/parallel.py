"""Maps whose results come back in a fixed order, so the number of workers changes nothing."""

import contextvars
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from cotrace._utils.progress import Progress

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 8
"""Each thread holds a block of its own, so more would cost memory, and fewer leave cores idle."""

_nested = contextvars.ContextVar("nested", default=False)

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
_mapper = contextvars.ContextVar[Mapper | None]("mapper", default=None)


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
            pending.append(pool.submit(_inner_context().run, function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(work: Callable[[Progress], object], progress: Progress) -> Iterator[None]:
    """Do `work` on another thread during a block, which waits for it at its end.

    Only this thread calls `progress`. If the block fails or is cancelled, the work is stopped.
    """
    latest, is_stopped = ("working", 0.0), False

    def note(stage: str, share: float) -> None:
        nonlocal latest
        if is_stopped:
            raise CancelledError
        latest = (stage, share)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(contextvars.copy_context().run, work, note)
        try:
            yield
            while not wait([future], timeout=0.2).done:
                progress(*latest)
        finally:
            is_stopped = True
        future.result()


def spread_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `thread_map`, but within `spreading` it runs on other machines.

    So the function, the items and the results must pickle. The function travels only once: bind
    what the items share to it.
    """
    return (_mapper.get() or thread_map)(function, items)


@contextmanager
def spreading(mapper: Mapper) -> Iterator[None]:
    """Let `mapper` do the work of `spread_map` within this block."""
    token = _mapper.set(mapper)
    try:
        yield
    finally:
        _mapper.reset(token)


def is_spread() -> bool:
    """Whether `spread_map` runs on other machines."""
    return _mapper.get() is not None


def on_one_thread(function: Callable[..., R], *args: Any) -> R:
    """Call `function` with its maps run in place, for a caller that keeps the cores busy itself."""
    return _inner_context().run(function, *args)


def _inner_context() -> contextvars.Context:
    context = contextvars.copy_context()
    context.run(_nested.set, True)
    context.run(_mapper.set, None)
    return context
