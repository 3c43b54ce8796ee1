"""Warm child processes that run module-level functions, and are ended when one overruns.

They are started with `subprocess`, since no pool at hand fits. `multiprocessing` would run an
unguarded script again. Neither it nor loky (3.7) starts from a Python embedded in a JVM or from a
Dask worker, and loky's busy workers outlive a parent that is killed. `serve.py` is the other side.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from cotrace._utils.progress import Progress

T = TypeVar("T")

_TICK = 0.1
"""Seconds between looks at a task. More would make a cancel feel slow, and less wastes CPU."""

_PATIENCE = 0.5
"""Seconds that a task waits for a busy worker before another is started. A start costs a second or
two of imports, so less would slow small jobs down, and more would leave cores idle."""


class Unfinished(Exception):
    """A task gave no result: it passed its time limit, or its process died."""


class _Cancelled(Exception):
    """The caller has left, so nobody waits for the task."""


class Workers:
    """Up to `most` processes, started on demand, each of which first imports `modules`.

    A worker has a fixed hash seed, prints nothing, and ends when this process does.
    """

    def __init__(self, *modules: str, most: int = 1) -> None:
        self._modules, self._most = modules, most
        self._forget()
        atexit.register(self.stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disown)

    def warm(self, count: int = 1) -> None:
        """Start workers until there are `count`, without waiting for them."""
        with self._lock:
            while len(self._all) < min(count, self._most):
                self._all.append(_Worker(self._modules, self._idle.put))

    def map(
        self, tasks: Sequence[Callable[[], T]], *, limit: float, progress: Progress, stage: str
    ) -> list[T | Unfinished]:
        """Run picklable tasks, each for at most `limit` seconds. What a task raises is raised."""
        cancelled = threading.Event()
        with ThreadPoolExecutor(self._most) as threads:
            try:
                futures = [threads.submit(self._run, task, limit, cancelled) for task in tasks]
                while pending := wait(futures, _TICK).not_done:
                    progress(stage, 1 - len(pending) / len(futures))
                return [future.result() for future in futures]
            finally:
                cancelled.set()

    def stop(self) -> None:
        """End every worker. A later task starts a new one."""
        for worker in list(self._all):
            self._end(worker)

    def _run(self, task: Callable[[], T], limit: float, cancelled: threading.Event) -> Any:
        request = pickle.dumps(task)
        worker = self._borrow(cancelled)
        try:
            succeeded, answer = worker.ask(request, limit, cancelled)
        except (Unfinished, _Cancelled) as error:
            self._end(worker)
            return error
        self._idle.put(worker)
        if not succeeded:
            raise answer
        return answer

    def _borrow(self, cancelled: threading.Event) -> "_Worker":
        """The first worker to be free. While all are busy, one more is started now and then."""
        since = time.monotonic()
        while not cancelled.is_set():
            self.warm()
            with suppress(queue.Empty):
                worker = self._idle.get(timeout=_TICK)
                if worker.process.poll() is None and not worker.failure:
                    return worker
                if self._end(worker) and worker.failure:
                    raise RuntimeError(f"a worker process could not start: {worker.failure}")
            if not all(worker.started for worker in self._all):
                since = time.monotonic()
            elif time.monotonic() - since > _PATIENCE:
                self.warm(len(self._all) + 1)
        raise _Cancelled

    def _end(self, worker: "_Worker") -> bool:
        """End a worker, and say whether it was still one of the pool."""
        with self._lock:
            known = worker in self._all
            if known:
                self._all.remove(worker)
        worker.end()
        return known

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._all: list[_Worker] = []
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()

    def _disown(self) -> None:
        """In a forked child: the workers are the parent's, and must see its pipes close."""
        for worker in self._all:
            worker.requests.raw.close()
        self._forget()


class _Worker:
    """One process. It passes itself to `ready` when it has started, or failed to."""

    def __init__(self, modules: Sequence[str], ready: Callable[["_Worker"], None]) -> None:
        self.process = subprocess.Popen(
            [_python(), "-P", "-m", "cotrace._utils.serve", *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
            start_new_session=True,  # Ctrl-C is for the parent to act on
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.requests: Any = self.process.stdin
        self.started, self.failure = False, ""
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(ready,), daemon=True).start()

    def ask(self, request: bytes, limit: float, cancelled: threading.Event) -> tuple[bool, Any]:
        """Whether the task succeeded, and its result or its exception."""
        with suppress(OSError, ValueError):  # a dead worker is noticed by its listener
            pickle.dump(request, self.requests)
            self.requests.flush()
        deadline = time.monotonic() + limit
        while not cancelled.is_set():
            left = deadline - time.monotonic()
            if left <= 0:
                raise Unfinished(f"stopped at the time limit of {limit:g} s")
            with suppress(queue.Empty):
                answer = self._answers.get(timeout=min(left, _TICK))
                if answer is None:
                    raise Unfinished("its process died, perhaps for lack of memory")
                return pickle.loads(answer)
        raise _Cancelled

    def end(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.requests.close()  # ends the interpreter behind a Windows venv's launcher, too
        self.process.wait()

    def _listen(self, ready: Callable[["_Worker"], None]) -> None:
        answers: Any = self.process.stdout
        with answers, suppress(EOFError, pickle.UnpicklingError):
            try:
                self.failure = f"{_python()} ended at once, or cannot import cotrace"
                self.failure = pickle.load(answers)
            finally:
                self.started = True
                ready(self)
            while True:
                self._answers.put(pickle.load(answers))
        self._answers.put(None)


def _python() -> str:
    """This environment's interpreter. In an embedded Python, `sys.executable` may be the host."""
    if Path(sys.executable or "").name.lower().startswith(("python", "pypy")):
        return sys.executable
    names = ("bin/python{}.{}".format(*sys.version_info), "Scripts/python.exe", "python.exe")
    found = (path for name in names if (path := Path(sys.prefix, name)).exists())
    return str(next(found, sys.executable))


def _environment() -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PM4PY_")}
    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
    path = os.pathsep.join(str(entry) for entry in sys.path if entry)
    return {**inherited, **threads, "PYTHONHASHSEED": "0", "PYTHONPATH": path}
