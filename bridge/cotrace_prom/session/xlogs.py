"""Logs between OpenXES and cotrace, without a call for each event."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import jpype
import numpy as np

from cotrace import InputError, Log
from cotrace.hosting import DeferredXes
from cotrace_prom import logs, wire
from cotrace_prom.session import jvm


class XLogOrigin(DeferredXes):
    """The `XLog` that a `Log` was made from, as a snapshot that later edits do not reach."""

    def __init__(self, xlog: Any) -> None:
        super().__init__(self._written)
        self.snapshot = jvm.stub_class("Snapshot")(xlog)

    @contextmanager
    def _written(self) -> Iterator[IO[bytes]]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "log.xes")
            with jvm.silenced():
                self.snapshot.write(str(path))
            with path.open("rb") as stream:
                yield stream

    def native(self, log: Log) -> Any:
        """An `XLog` of these traces."""
        [xlog] = build(log, [logs.cut(log, log.name)])
        return xlog


def is_xlog(source: Any) -> bool:
    """Whether this is OpenXES's kind of log."""
    return isinstance(source, jpype.JClass("org.deckfour.xes.model.XLog"))


def to_log(xlog: Any, **options: Any) -> Log:
    """cotrace's columns for an `XLog`."""
    origin = XLogOrigin(xlog)
    return logs.held(jvm.from_message(origin.snapshot.message()), origin).read(**options)


def to_xlog(log: Log) -> Any:
    """An `XLog` with all that the log's source has, by way of XES unless it was an `XLog`."""
    log = log.as_read
    if isinstance(log.origin, XLogOrigin):
        return log.origin.native(log)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.xes")
        log.write(path)
        xlog = parse(path)
    names = jpype.JClass("org.deckfour.xes.extension.std.XConceptExtension").instance()
    names.assignName(xlog, getattr(log.origin, "name", "") or log.name)
    return xlog


def parse(path: Path) -> Any:
    """Read a plain XES file with OpenXES, into memory."""
    factory = jpype.JClass("org.deckfour.xes.factory.XFactoryNaiveImpl")()
    parser = jpype.JClass("org.deckfour.xes.in.XesXmlParser")(factory)
    try:
        with jvm.silenced():
            return parser.parse(jpype.JClass("java.io.File")(str(path)))[0]
    except jpype.JClass("java.lang.NoClassDefFoundError") as error:
        raise InputError(
            f"this ProM cannot read XES on Java 11 or later, as it lacks {error.getMessage()}; "
            "use ProM 6.14 or later"
        ) from error
    except jpype.JException as error:
        raise InputError(
            f"ProM cannot read this log ({error.toString()}); export the log again"
        ) from error


def build(log: Log, specs: list[wire.Message]) -> list[Any]:
    """New `XLog`s from the traces of the one that is this log's origin."""
    assert isinstance(log.origin, XLogOrigin)
    return list(
        jvm.stub_class("Sublogs").build(log.origin.snapshot, jvm.to_message({"logs": specs}))
    )


def with_xlog(log: Log) -> Log:
    """The same log as it was read, with an `XLog` as its origin."""
    log = log.as_read
    if isinstance(log.origin, XLogOrigin):
        return log
    return replace(log, origin=XLogOrigin(to_xlog(log)), positions=np.arange(len(log)))
