"""Running functions on Dask's workers, with a message for each way that can fail.

Every task is a pure function of files and of other tasks, and nothing is scattered. So Dask can
make again whatever a worker held when it died. With shorter limits than those below, a busy
cluster would be given up; with longer ones, a lost one would keep the user waiting.
"""

import ctypes
import importlib.metadata
import logging
import pickle
import sys
import time
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from typing import Any

import distributed

from cotrace._utils.errors import InputError, spell, spelling, spelling_in_use
from cotrace._utils.parallel import on_one_thread
from cotrace._utils.progress import Progress
from cotrace._utils.version import __version__
from cotrace.dask.local import Local

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def return_memory() -> None:
    """Release the free pages within glibc's heaps. Without this, a worker can pause for good."""
    if _TRIM is not None:
        _TRIM(0)


_TICK = 0.2
"""The seconds between two chances to cancel."""
_CONNECTING = 10
"""The seconds that a scheduler has to answer."""
_CHECK_EVERY = 5
"""The seconds between two checks on the workers."""
_STALLED = 6
"""Workers count as stalled when they are so at this many checks in a row."""
_DEATHS = 4
"""The deaths for each worker that are put up with while one value is awaited."""


def connected(dask: Any, started: ExitStack) -> Any:
    """A `Client` whose workers have this cotrace. What had to be started is added to `started`."""
    client = _client(dask, started)
    # A task, not `Client.run`, so that a cluster that scales on demand starts a worker.
    probe = client.submit(importlib.metadata.version, "cotrace", pure=False)
    try:
        found = f"cotrace {awaited(client, probe, lambda: None)}"
    except importlib.metadata.PackageNotFoundError:
        found = "no cotrace"
    if found != f"cotrace {__version__}":
        raise InputError(
            f"Dask's workers have {found}; give each of them this cotrace, {__version__}"
        )
    return client


def awaited(client: Any, future: Any, tick: Callable[[], None]) -> Any:
    """A future's value. `tick` is called now and then until it is there."""
    try:
        _wait(client, future, tick)
        return future.result()
    except distributed.KilledWorker as error:
        raise _short_of_memory() from error
    except (CancelledError, distributed.comm.CommClosedError) as error:
        raise gone() from error


def workers(client: Any) -> list[dict[str, Any]]:
    """What the scheduler knows of each worker."""
    if client.status != "running":
        raise gone()
    return list(client.scheduler_info(n_workers=-1)["workers"].values())


def gone() -> InputError:
    """The error for a cluster that is no longer there."""
    return InputError("the Dask cluster is closed or out of reach; start it, and run this again")


def _wait(client: Any, future: Any, tick: Callable[[], None]) -> None:
    """Dask itself waits for ever on workers that lack memory, whether they pause or restart."""
    stalled, checks, earlier = 0, 0, None
    while not _is_done(future, tick):
        found, deaths, checks = workers(client), _deaths(client), checks + 1
        earlier = deaths if earlier is None else earlier
        busy = any(each["metrics"]["task_counts"].get("executing") for each in found)
        if paused := any(each["status"] == "paused" for each in found):
            client.run(return_memory, on_error="ignore")
        stalled = stalled + 1 if paused and not busy else 0
        if stalled == _STALLED or len(deaths - earlier) > _DEATHS * (len(found) + 1):
            raise _short_of_memory()
        if checks == 2 and not found and not deaths:
            logging.getLogger("cotrace").warning("waiting for Dask to have a worker")


def _deaths(client: Any) -> set[str]:
    events = (event for _, event in client.get_events("all"))
    return {e["worker"] for e in events if e["action"] == "remove-worker" and not e["expected"]}


def _short_of_memory() -> InputError:
    return InputError(
        "Dask's workers pause or die again and again, most likely for lack of memory; give them "
        "more, or split the log's largest files"
    )


def _is_done(future: Any, tick: Callable[[], None]) -> bool:
    """Wait until the next check is due."""
    due = time.monotonic() + _CHECK_EVERY
    while time.monotonic() < due:
        tick()
        with suppress(TimeoutError):
            future.exception(timeout=_TICK)
            return True
    return False


def _client(dask: Any, started: ExitStack) -> Any:
    if isinstance(dask, distributed.Client) and not dask.asynchronous:
        if dask.status != "running":
            raise gone()
        return dask
    if not isinstance(dask, str) or not (dask == "local" or ":" in dask.rpartition("/")[2]):
        raise InputError(
            f"{spell('dask')} is {dask!r}; give local, a scheduler's address such as "
            "tcp://HOST:8786, or in Python a synchronous Client"
        )
    address, security = dask, None
    if dask == "local":
        local = Local()
        started.callback(local.close)
        address, security = local.address, local.security
    connect: Any = distributed.Client
    try:
        client = connect(address, security=security, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address} ({error}); check that it runs there"
        ) from error
    started.callback(client.close)
    return client


Future = Any
"""A value that a worker holds, or is yet to make."""

FAN = 32
"""The most inputs or outputs of one task."""

_BATCH = 16
"""The most items of a `map` in one task."""


class Parcel:
    """A value held as its pickle: Dask knows its size, and no task can change it or let it grow.

    A task that is given a parcel gets the value.
    """

    def __init__(self, value: object) -> None:
        self.data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

    def __sizeof__(self) -> int:
        return len(self.data)


class DaskExecutor:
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
        task = partial(_run, Parcel(function), spelling_in_use())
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


def _run(function: Parcel, style: Callable[[str], str], *inputs: Any) -> Any:
    """A task, on a worker. Its messages name options as the user's interface does."""
    call, *values = (
        pickle.loads(each.data) if isinstance(each, Parcel) else each
        for each in (function, *inputs)
    )
    with spelling(style):
        try:
            return on_one_thread(call, *values)
        finally:
            del call, values
            return_memory()


def _same(value: Any) -> Any:
    return value


def _apply(items: Sequence[Any], function: Callable[[Any], Any]) -> list[Any]:
    return list(map(function, items))
