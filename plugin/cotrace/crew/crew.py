"""Running functions on Dask's workers.

Every task is a pure function of files and of other tasks, and nothing is scattered. So Dask can
make again whatever a worker held when it died.
"""

import pickle
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from itertools import count
from typing import Any

from cotrace.crew.connection import awaited, connected, gone, workers
from cotrace.crew.memory import return_memory
from cotrace.errors import spell, spelling
from cotrace.options import flag
from cotrace.parallel import on_one_thread
from cotrace.progress import Progress

Future = Any
"""A value that a worker holds, or is yet to make."""

FAN = 32
"""The most inputs or outputs of one task."""

_BATCH = 16


class Parcel:
    """A value held as its pickle: Dask knows its size, and no task can change it or let it grow.

    A task that is given a parcel gets the value.
    """

    def __init__(self, value: object) -> None:
        self.data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

    def __sizeof__(self) -> int:
        return len(self.data)


class Crew:
    """The workers behind `local`, a scheduler's address or a `Client`, which is left open."""

    def __init__(self, dask: Any) -> None:
        started = ExitStack()
        self.close = weakref.finalize(self, started.close)
        try:
            self._client: Any = connected(dask, started)
        except BaseException:
            self.close()
            raise

    @property
    def threads(self) -> int:
        """How many tasks run at once."""
        return max(1, sum(each["nthreads"] for each in workers(self._client)))

    @property
    def memory(self) -> float:
        """The bytes that a task has on the smallest worker; infinite if none has a limit."""
        limits = ((w["memory_limit"] or 0) / w["nthreads"] for w in workers(self._client))
        return min(filter(None, limits), default=float("inf"))

    def submit(self, function: Callable[..., Any], *inputs: Future | None) -> Future:
        """Start `function` on the values of these futures. Bind its other arguments to it."""
        if self._client.status != "running":
            raise gone()
        name = getattr(getattr(function, "func", function), "__name__", "task").strip("_")
        task = partial(_run, Parcel(function), spell("k") == flag("k"))
        key = f"cotrace-{name}-{self._client.id[-12:]}{next(_numbers):020x}"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(task, *inputs, key=key)

    def share(self, value: object) -> Future:
        """A value that many tasks need, sent once."""
        return self.submit(partial(Parcel, value))

    def fold(self, function: Callable[..., Any], inputs: Sequence[Future]) -> Future:
        """Combine many values in their order, by a function of any number of them."""
        groups = [self.submit(function, *group) for group in batches(inputs, FAN)]
        return groups[0] if len(groups) == 1 else self.fold(function, groups)

    def gather(self, futures: Sequence[Future], stage: str, progress: Progress) -> list[Any]:
        """The values, in order. Of several errors, the first is raised."""
        return [
            self.value(future, partial(progress, stage, done / len(futures)))
            for done, future in enumerate(futures)
        ]

    def value(self, future: Future, tick: Callable[[], None] = lambda: None) -> Any:
        """Wait for a value; meanwhile `tick` is called, and can cancel by raising."""
        return awaited(self._client, future, tick)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Like `map`, on the workers. Very many items go in batches, of which a few run ahead."""
        shared, threads, items = self.submit(partial(_same, function)), self.threads, list(items)
        pending: deque[Future] = deque()
        for batch in batches(items, min(1 + len(items) // (100 * threads), _BATCH)):
            pending.append(self.submit(partial(_apply, batch), shared))
            if len(pending) > 4 * threads:
                yield from self.value(pending.popleft())
        while pending:
            yield from self.value(pending.popleft())


_numbers = count()


def batches(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    """The items in runs of `size`; the last may be shorter."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def _run(function: Parcel, by_flags: bool, *inputs: Any) -> Any:
    """A task, on a worker. Its messages name options as the user's interface does."""
    call, *values = (
        pickle.loads(each.data) if isinstance(each, Parcel) else each
        for each in (function, *inputs)
    )
    with spelling(flag) if by_flags else nullcontext():
        try:
            return on_one_thread(call, *values)
        finally:
            del call, values
            return_memory()


def _same(value: Any) -> Any:
    return value


def _apply(items: Sequence[Any], function: Callable[[Any], Any]) -> list[Any]:
    return list(map(function, items))
