"""The child-process transport, which the stub starts with the hash of its sources.

Java sends a request. The worker sends any number of frames with a `stage`
and its `share`, then an empty message, then the answer.
"""

import os
import queue
import sys
import threading
from typing import BinaryIO

from cotrace import __version__
from cotrace_prom import wire
from cotrace_prom.wire import source_hash

REFUSED = 3
"""The exit status after a sentence on stderr that is meant for the user."""


def main(stub: str) -> int:
    """Answer requests until Java hangs up."""
    if stub != source_hash():
        print(
            f"ProM's cotrace package does not match cotrace {__version__} at {sys.executable}; "
            "run `cotrace prom install` on this ProM folder again, and restart ProM.",
            file=sys.stderr,
        )
        return REFUSED
    requests, answers = _private_streams()
    from cotrace_prom.plugin import handler

    def progress(stage: str, share: float) -> None:
        wire.send(answers, wire.encode({"stage": stage, "share": float(share)}))

    frames: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, frames), daemon=True).start()
    answers.write(wire.GREETING)
    answers.flush()
    while True:
        answer = handler.handle(frames.get(), progress)
        wire.send(answers, wire.encode({}))
        wire.send(answers, answer)


def _private_streams() -> tuple[BinaryIO, BinaryIO]:
    """Move the protocol off the standard streams, out of reach of prints and child processes.

    This also keeps Windows from hanging on loading a library while a thread reads stdin.
    """
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return streams


def _listen(requests: BinaryIO, frames: queue.SimpleQueue[bytes]) -> None:
    """Pass frames on. At their end ProM is gone, and so is the reason for any work under way."""
    try:
        for frame in wire.frames(requests):
            frames.put(frame)
    finally:
        os._exit(0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
