"""What the start and the end of an export do to its cases, though the process stays the same.

Near the end a case has had little time. It is cut short, or, if only finished cases were exported,
it is there only if it was quick. Before any case has ended, an export of the cases that ended
within some time has only the slow ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace.log.model import Log

_FIRST_ENDS = 5
"""The export is taken to begin when so many cases have ended, so that no stray date decides."""


@dataclass(frozen=True, eq=False)
class Spans:
    """Each case's start and duration in seconds, and the whole log's `end`.

    Both are NaN for a case without times. An unfinished case's duration is infinite.
    """

    starts: Floats
    durations: Floats
    end: float

    @classmethod
    def of(cls, log: Log) -> "Spans":
        """The spans of a log, or of one of its parts."""
        times = log.durations
        return cls(times.case_starts, np.where(log.unfinished, np.inf, times.cases), log.end)

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        """The spans of a log's parts, one after the other."""
        starts = np.concatenate([part.starts for part in parts])
        return cls(starts, np.concatenate([part.durations for part in parts]), parts[0].end)

    def take(self, cases: Ints | slice) -> "Spans":
        """The spans of these cases."""
        return Spans(self.starts[cases], self.durations[cases], self.end)

    @property
    def opening(self) -> float:
        """The moment before which even a case of the median duration would not be in the log."""
        finished = self.take(np.flatnonzero(np.isfinite(self.durations)))
        if len(finished.starts) < _FIRST_ENDS:
            return -np.inf
        ends = np.partition(finished.starts + finished.durations, _FIRST_ENDS - 1)
        return float(ends[_FIRST_ENDS - 1] - np.median(finished.durations))

    def finishing(self, time_left: Floats) -> Floats:
        """Each case's chance of finishing, if it is given one of these times at random."""
        return 1 - np.searchsorted(np.sort(time_left), self.durations) / len(time_left)
