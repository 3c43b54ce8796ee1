"""Where a log's cases are: in this process, or in parts on Dask's workers.

Some cases are always *at hand*: all of them, or else a large sample. Work on every case is a
function that `Backend.map` runs on each part, so it is written once for both places.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.progress import Progress
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.transformers import ProfileTransformer
from cotrace.io.output import write_logs
from cotrace.log.model import Log

Reads = Literal["nothing", "roles", "everything"]
"""How much of its part's log a function needs. "roles" is the activities, resources and times."""


@dataclass(frozen=True, eq=False)
class PerPart:
    """A handle to one value for each part of a log, by the part's number.

    The values stay where the parts are. Only the backend that made the handle looks inside.
    """

    values: Mapping[int, Any]


class AtHand(NamedTuple):
    """A part's cases at the positions `there` are the cases at hand at the positions `here`."""

    here: Ints | slice = slice(None)
    there: Ints | slice = slice(None)


@dataclass(frozen=True, eq=False)
class Backend:
    """A log in memory: one part, with every case at hand. `DaskBackend` is one of many parts.

    Attributes
    ----------
    log, at_hand
        The cases at hand, which are all that a search looks at, and each part's `AtHand`.
    transformers
        Each profile with the whole log's ranges; empty if `log` itself gives them.
    notices, flags
        What differs from a run on one machine, and the words of a command that ask for it.
    """

    log: Log
    at_hand: PerPart = field(default_factory=lambda: PerPart({0: AtHand()}))
    transformers: Mapping[str, ProfileTransformer] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()

    @property
    def cases(self) -> int:
        """The number of cases in the whole log."""
        return len(self.log)

    @property
    def events(self) -> int:
        """The number of events in the whole log."""
        return self.log.as_read.events

    @property
    def is_sample(self) -> bool:
        """Whether some of the log's cases are not at hand."""
        return len(self.log) < self.cases

    def map(self, function: Callable[..., Any], *inputs: PerPart, reads: Reads) -> PerPart:
        """Call `function` for each part: with its log, unless it `reads` nothing, and its inputs.

        An input that has no value for a part gives None.
        """
        log = [] if reads == "nothing" else [self.log]
        return PerPart({0: function(*log, *(each.values[0] for each in inputs))})

    def gather(self, handle: PerPart, stage: str, progress: Progress) -> list[Any]:
        """Bring the values here, in the order of the parts."""
        return [handle.values[0]]

    def in_order(self, columns: PerPart, progress: Progress) -> Iterator[dict[str, Any]]:
        """Bring arrays with a value a case here, in stretches of the log, after a column `case`."""
        yield {"case": self.log.case_ids, **columns.values[0]}

    def survey(self, function: Callable[[Log], Any]) -> list[Any]:
        """A function's value for each part of the log as it was before any filter."""
        return [function(self.log.unfiltered or self.log)]

    def for_run(
        self,
        options: ClusterOptions,
        progress: Progress,
        *,
        only: PerPart | None = None,
        ids: Collection[str] = (),
    ) -> "Backend":
        """The log, or `only` its flagged cases, with what a run needs at hand, and these `ids`."""
        return self if only is None else Backend(self.log.take(np.flatnonzero(only.values[0])))

    def working(self) -> AbstractContextManager[object]:
        """A block in which distances and mining use this backend's machines."""
        return nullcontext()

    def write_logs(
        self, labels: PerPart, folder: Path, suffix: str, key: str | None, progress: Progress
    ) -> None:
        """Write each cluster's log or, with a `key`, one log that has the clusters under it."""
        write_logs(self.log, labels.values[0], folder, suffix, key, progress)


def collect(
    backend: Backend, function: Callable[[Log], Any], progress: Progress, reads: Reads = "roles"
) -> list[Any]:
    """A function's value for each part of the log."""
    return backend.gather(backend.map(function, reads=reads), "reading", progress)
