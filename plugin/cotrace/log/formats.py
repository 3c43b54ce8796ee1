"""Which reader or writer serves a source or a file name."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip, isal_zlib

from cotrace.errors import InputError
from cotrace.files import new_file
from cotrace.log.assemble import assemble, reassign
from cotrace.log.model import Log
from cotrace.log.model import Tag as Tag
from cotrace.log.options import ReadOptions
from cotrace.log.xes import XesOrigin, read_xes
from cotrace.progress import Progress

SUFFIXES = (".xes", ".xes.gz")
"""The endings that `write` takes."""


def read(source: Any, options: ReadOptions, progress: Progress) -> Log:
    """Read a log from a path; a `Log` only gets the roles that `options` name."""
    if isinstance(source, Log):
        return reassign(source, options) if options.changed() else source
    path = Path(source)
    packed = path.suffix.lower() == ".gz"
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if not size:
                raise InputError("it is empty; export the log again")
            stream = igzip.open(file) if packed else file
            contents = read_xes(cast(IO[bytes], _Watched(stream, file, size, progress)))
    except (OSError, EOFError, isal_zlib.error, InputError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    return replace(assemble(contents, options), path=path.absolute(), suffix=SUFFIXES[packed])


def write(log: Log, path: Path, *, tag: Tag | None = None) -> None:
    """Write `log` straight to `path`, in the format that the name ends in."""
    extra = tag and (b'<int key="%s" value="%d"/>' % (tag.key.encode(), v) for v in tag.values)
    with ExitStack() as stack:
        stream: Any = stack.enter_context(path.open("wb"))
        if path.suffix == ".gz":
            stream = stack.enter_context(igzip.IGzipFile(fileobj=stream, mode="wb", mtime=0))
        if isinstance(log.origin, XesOrigin):
            log.origin.write(stream, log.positions, extra)
        else:
            from cotrace.log.tables import flat, markup

            markup.write(flat.flatten(log, tag), stream)


def write_new(log: Log, path: Path) -> None:
    """Write `log` to a new file, whole or not at all."""
    with new_file(path) as draft:
        write(log, draft)


@dataclass(frozen=True)
class _Watched:
    """A stream that reports how much of the underlying file has been read."""

    stream: Any
    file: IO[bytes]
    size: int
    progress: Progress

    def read(self, size: int) -> bytes:
        self.progress("reading", self.file.tell() / self.size)
        return bytes(self.stream.read(size))
