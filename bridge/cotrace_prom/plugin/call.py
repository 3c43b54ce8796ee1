"""What a task is given: the log that ProM sent, the user's options, and the result so far."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any

from cotrace import Log, Result
from cotrace.hosting import DeferredXes, Options, option
from cotrace_prom import logs
from cotrace_prom.wire import Message, Progress

KEPT = 2
"""Bounds the worker's memory: the logs that it keeps, and the results for each. What it has
dropped is sent or computed again. Two let the user go back and forth between a pair."""

Given = Mapping[str, Any]


class Needs(BaseException):
    """ProM must repeat its request with the log, as `columns` or as an `xes` file."""


class Recent:
    """The `KEPT` values that were used last. ProM can run several plugins at once."""

    def __init__(self) -> None:
        self._values: dict[object, Any] = {}
        self._lock = threading.Lock()

    def get(self, key: object, make: Callable[[], Any]) -> Any:
        """The value for a key, made if it is not kept."""
        value = self._values.get(key)
        if value is None:
            value = make()
        with self._lock:
            self._values.pop(key, None)
            self._values[key] = value
            if len(self._values) > KEPT:
                del self._values[next(iter(self._values))]
        return value


class Source:
    """One of ProM's logs. `xes` is its file, during a request that brings one.

    If it was joined from several logs, `parts` has each one's name and size.
    """

    def __init__(self, columns: Message | None) -> None:
        if columns is None:
            raise Needs("columns")
        self.xes: str | None = None
        self.origin = DeferredXes(self._opened_xes)
        self._held = logs.held(columns, self.origin)
        self.contents = self._held.contents
        self.parts: Sequence[Message] = columns["parts"]
        self.results = Recent()
        self.questions = Recent()
        self._logs = Recent()

    def log(self, given: Given) -> Log:
        """The log with the roles and the groups that these options name."""
        options = LogOptions.among(given)
        log: Log = self._logs.get(options, lambda: self._held.read(**options.changed()))
        return log

    def _opened_xes(self) -> IO[bytes]:
        if self.xes is None:
            raise Needs("xes")
        return open(self.xes, "rb")


@dataclass(frozen=True, kw_only=True)
class Call:
    """One run of a task.

    Attributes
    ----------
    given
        The options that the user set, in their own types.
    number
        What a new split is numbered in ProM's window; None in a script.
    history
        The tasks, each with its options, that made the split which this one goes on from.
    restore
        Gives the split that a call's history describes.
    prom, java
        The folders of the ProM that asks, and of its Java.
    """

    source: Source
    progress: Progress
    number: str | None
    history: Sequence[Message]
    restore: Callable[["Call"], Result]
    prom: str
    java: str
    given: Given = field(default_factory=dict)

    @property
    def windowed(self) -> bool:
        """Whether ProM's window will show the answer, so that pages and maps are worth making."""
        return self.number is not None

    @property
    def log(self) -> Log:
        """The log, with the roles that the options name."""
        return self.source.log(self.given)

    @cached_property
    def earlier(self) -> Result:
        """The split that the task goes on from."""
        return self.restore(self)


@dataclass(frozen=True, kw_only=True)
class LogOptions(Options):
    """How an XLog is read."""

    classifier: str | None = option(None, "a classifier that the log declares")
    activity: tuple[str, ...] = option((), "or the activity's attributes", metavar="KEY")
    resource: str | None = option(None, "the resource's attribute", metavar="KEY")
    group: tuple[str, ...] = option((), "make several activities one, as PATTERN=NAME")


@dataclass(frozen=True, kw_only=True)
class ExampleOptions(Options):
    """The cases that the user is asked to name."""

    n: int = option(20, "how many cases to ask about", minimum=1)


@dataclass(frozen=True, kw_only=True)
class ReportOptions(Options):
    """Whether a script's clustering comes with its report."""

    report: bool = option(False, "make the full report")
    anonymous: bool = option(
        False, "hide ids and attribute values in the report; read its activities before sharing"
    )
    reveal: tuple[str, ...] = option((), "the attributes that an anonymous report may show")


@dataclass(frozen=True, kw_only=True)
class QueryOptions(Options):
    """What a search starts from, and how far it reaches."""

    case: str | None = option(None, "the id of the case to start from", metavar="ID")
    position: int | None = option(None, "or that case's place in the log, from 0", minimum=0)
    trace: tuple[str, ...] = option((), "or the activities of a trace to start from")
    nearest: int | None = option(None, "how many of the most similar cases", minimum=1)
    within: int | None = option(None, "or the largest edit distance", minimum=0)


@dataclass(frozen=True, kw_only=True)
class TopOptions(Options):
    """How many unusual cases are wanted."""

    top: int = option(50, "the most cases to list", minimum=1)


@dataclass(frozen=True, kw_only=True)
class EditOptions(Options):
    """What one of the viewer's corrections is about."""

    k: int | None = option(None, "the number of clusters", minimum=2)
    cluster: int | None = option(None, "a cluster's number", minimum=1)
    clusters: tuple[int, ...] = option((), "the clusters that become one", minimum=1)
    name: str | None = option(None, "the cluster's new name")
    alternative: int | None = option(None, "an alternative's number", minimum=1)
    other: int | None = option(None, "the cluster to compare with", minimum=1)
    maps: tuple[int, ...] = option((), "the clusters to draw, 0 for the whole log", minimum=0)
    level: int | None = option(None, "their level of detail", minimum=0)


@dataclass(frozen=True, kw_only=True)
class PlaceOptions(Options):
    """Where a result is kept."""

    folder: str | None = option(None, "an output folder", metavar="DIR")
    file: str | None = option(None, "a zip file of an output folder", metavar="FILE")
    running: bool = option(False, "all of the log's cases are still running")
