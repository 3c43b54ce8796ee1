"""Running functions on Dask's workers.

Every task is a pure function of files and of other tasks, and nothing is scattered. So Dask can
make again whatever a worker held when it died.
"""

import importlib.metadata
import logging
import pickle
import time
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, nullcontext
from functools import partial
from itertools import count
from typing import Any

import distributed

from cotrace.crew.local import Local
from cotrace.errors import InputError, spell, spelling
from cotrace.options import flag
from cotrace.parallel import on_one_thread
from cotrace.progress import Progress
from cotrace.version import __version__

Future = Any
"""A value that a worker holds, or is yet to make."""

FAN = 32
"""The most inputs or outputs of one task."""

_BATCH = 16
_TICK = 0.2
_CONNECTING = 10
_PATIENCE = 10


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
            self._client: Any = _client(dask, started)
            self._check_version()
        except BaseException:
            self.close()
            raise

    @property
    def threads(self) -> int:
        """How many tasks run at once."""
        return max(1, sum(worker["nthreads"] for worker in self._workers()))

    @property
    def memory(self) -> float:
        """The bytes that a task has on the smallest worker; infinite if none has a limit."""
        limits = (worker["memory_limit"] / worker["nthreads"] for worker in self._workers())
        return min(filter(None, limits), default=float("inf"))

    def submit(self, function: Callable[..., Any], *inputs: Future | None) -> Future:
        """Start `function` on the values of these futures. Bind its other arguments to it."""
        if self._client.status != "running":
            raise _gone()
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
        try:
            tick()
            while not _is_done(future):
                tick()
            return future.result()
        except distributed.KilledWorker as error:
            raise InputError(
                "Dask's workers died again and again on one task, most likely for lack of memory; "
                "give them more, or split the log's largest files"
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise _gone() from error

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

    def _workers(self) -> list[dict[str, Any]]:
        return list(self._client.scheduler_info(n_workers=-1)["workers"].values())

    def _check_version(self) -> None:
        """Ask a worker, which also makes a cluster that scales on demand start one."""
        probe = self._client.submit(importlib.metadata.version, "cotrace", pure=False)
        late = time.monotonic() + _PATIENCE
        while not _is_done(probe):
            if time.monotonic() > late:
                logging.getLogger("cotrace").warning("waiting for a Dask worker to be free")
                late = float("inf")
        try:
            found = f"cotrace {self.value(probe)}"
        except importlib.metadata.PackageNotFoundError:
            found = "no cotrace"
        if found != f"cotrace {__version__}":
            raise InputError(
                f"Dask's workers have {found}; install cotrace {__version__} on each of them"
            )


_numbers = count()


def batches(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    """The items in runs of `size`; the last may be shorter."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def _client(dask: Any, started: ExitStack) -> Any:
    if isinstance(dask, distributed.Client) and not dask.asynchronous:
        if dask.status != "running":
            raise _gone()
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


def _is_done(future: Future) -> bool:
    try:
        future.exception(timeout=_TICK)
    except TimeoutError:
        return False
    except CancelledError:
        pass
    return True


def _gone() -> InputError:
    return InputError("the Dask cluster is closed or out of reach; start it, and run this again")


def _run(function: Parcel, by_flags: bool, *inputs: Any) -> Any:
    """A task, on a worker. Its messages name options as the user's interface does."""
    call, *values = (
        pickle.loads(each.data) if isinstance(each, Parcel) else each
        for each in (function, *inputs)
    )
    with spelling(flag) if by_flags else nullcontext():
        return on_one_thread(call, *values)


def _same(value: Any) -> Any:
    return value


def _apply(items: Sequence[Any], function: Callable[[Any], Any]) -> list[Any]:
    return list(map(function, items))
