"""The worker's side of `processes`: pickled tasks come in on stdin, answers leave on stdout."""

import gc
import importlib
import os
import pickle
import queue
import sys
import threading
import traceback
from typing import IO, NoReturn

_RECURSION_LIMIT = 5000
"""The Inductive Miner recurses several frames for each level of its tree, which can be as deep as
the log has activities. Less fails on deep trees, and far more could overflow the C stack."""


def private_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Take the pipes from and to the parent away from standard input and output.

    Prints then cannot mix with the answers. And on Windows, a library that loads, here or in a
    child process, would hang on a standard input that a thread is waiting to read.
    """
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def serve(modules: list[str]) -> None:
    """Import the modules, say what went wrong if anything, then answer tasks for good."""
    requests, answers = private_pipes()
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks), daemon=True).start()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    answer: object = _load(modules)
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        answer = _perform(tasks.get())


def _listen(requests: IO[bytes], tasks: queue.SimpleQueue[bytes]) -> NoReturn:
    """The pipe closes however the parent ends, and then this process ends too, even mid-task."""
    try:
        while True:
            tasks.put(pickle.load(requests))
    finally:
        os._exit(0)


def _load(modules: list[str]) -> str:
    gc.disable()  # imports make many objects and no garbage
    try:
        for name in modules:
            importlib.import_module(name)
    except Exception as error:
        return repr(error)
    gc.freeze()
    gc.enable()
    return ""


def _perform(task: bytes) -> bytes:
    try:
        return pickle.dumps((True, pickle.loads(task)()))
    except Exception as error:
        plain = type(error).__module__.partition(".")[0] in ("builtins", "cotrace")
        portable = error if plain else RuntimeError(repr(error))
        portable.add_note(traceback.format_exc())
        return pickle.dumps((False, portable))


if __name__ == "__main__":
    serve(sys.argv[1:])
