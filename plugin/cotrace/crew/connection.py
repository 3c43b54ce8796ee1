"""Connecting to a scheduler and waiting for it, with a message for each way that can fail."""

import importlib.metadata
import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from typing import Any

import distributed

from cotrace.crew.local import Local
from cotrace.crew.memory import return_memory
from cotrace.errors import InputError, spell
from cotrace.version import __version__

_TICK = 0.2
_CONNECTING = 10
_CHECK_EVERY = 5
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
