"""The directly-follows graph of some cases, with its counts and times, for maps and for words.

A *path* is a pair of activities of which one directly follows the other, and a *step* is one
passage of a case along a path. The code after the last activity's stands for the start and the end.
"""

import math

import numpy as np

from cotrace._utils.arrays import Floats, Ints, offsets_of, runs
from cotrace.log.model import Log
from cotrace.timeline.periods import Spread


class Tally:
    """The figures of each path, or of each activity, among some cases.

    Attributes
    ----------
    occurrences, cases
        How often each occurs, and in how many cases.
    seconds
        The time that each holds in the finished cases.
    """

    def __init__(self, codes: Ints, owners: Ints, weights: Ints, size: int) -> None:
        """Count `codes` below `size`, each in a variant among `owners` that has `weights` cases."""
        pairs = np.sort(owners.astype(np.int64) * size + codes)
        variants, distinct = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], max(size, 1))
        self.occurrences = np.bincount(codes, weights[owners], size)
        self.cases = np.bincount(distinct, weights[variants], size)
        self.seconds: Floats = np.zeros(size)
        self._spans: Floats = np.empty(0)
        self._offsets: Ints = np.zeros(size + 1, np.int64)
        self._spreads: dict[int, Spread] = {}

    def time(self, codes: Ints, spans: Floats, held: Floats) -> None:
        """Add the `spans` of single occurrences, NaN if unknown, and the time that each `held`."""
        known, size = ~np.isnan(spans), len(self.cases)
        codes = codes[known].astype(np.min_scalar_type(size))  # numpy sorts small types by radix
        self.seconds = np.bincount(codes, _milliseconds(held[known]), size) / 1000
        self._spans = spans[known][np.argsort(codes, kind="stable")]
        self._offsets = offsets_of(np.bincount(codes, minlength=size))

    def spread(self, code: int) -> Spread:
        """The seconds that the single occurrences of one path or activity take."""
        if code not in self._spreads:
            first, stop = self._offsets[code : code + 2]
            self._spreads[code] = Spread.of(self._spans[first:stop])
        return self._spreads[code]


class Flow:
    """The paths that some of a log's cases take: path `p` leads from `sources[p]` to `targets[p]`.

    Its times are those of `Log.durations` in the finished cases: a path holds the waiting, and an
    activity the working. `seconds` is all of that time. `repeated` is the part that goes to
    activities which the case has had before, with the waits that lead up to them.
    """

    def __init__(self, log: Log, rows: Ints) -> None:
        self.size, self.end = len(rows), len(log.activity.names)
        variants = log.traces.variants
        weights = np.bincount(variants.index[rows])
        used = np.flatnonzero(weights)
        traces, weights = variants.sequences.take(used), weights[used]
        steps = traces.steps
        self.sources, self.targets = steps.pairs.sources, steps.pairs.targets
        self._keys = self.sources * (self.end + 1) + self.targets
        self.paths = Tally(steps.pairs.index, steps.owners, weights, len(self.sources))
        self.activities = Tally(traces.codes, traces.owners, weights, self.end)

        finished = rows[~log.unfinished[rows]]
        lengths, durations = log.traces.lengths[finished], log.durations
        events = runs(log.offsets[finished], lengths)
        in_traces = runs(traces.offsets[np.searchsorted(used, variants.index[finished])], lengths)
        arriving = steps.pairs.index[steps.targets != self.end]
        waiting, is_repeat = durations.waiting[events], ~traces.firsts[in_traces]
        self.paths.time(arriving[in_traces], waiting, waiting)
        repeated = np.nansum(_milliseconds(waiting[is_repeat]))
        if durations.tells_working:
            busy = durations.busy[events]
            self.activities.time(traces.codes[in_traces], durations.working[events], busy)
            repeated += np.nansum(_milliseconds(busy[is_repeat]))
        self.repeated = float(repeated) / 1000
        self.seconds = float(self.paths.seconds.sum() + self.activities.seconds.sum())

    def ends(self, path: int) -> tuple[int, int]:
        """A path's source and target."""
        return int(self.sources[path]), int(self.targets[path])

    def path(self, source: int, target: int) -> int | None:
        """The path between two activities, if any of these cases takes it."""
        key = source * (self.end + 1) + target
        path = int(self._keys.searchsorted(key))
        return path if path < len(self._keys) and self._keys[path] == key else None

    def share(self, seconds: float) -> float:
        """So many seconds as a share of all the time; NaN if there is none."""
        return float(seconds) / self.seconds if self.seconds else math.nan

    def slowest(self, most: int) -> list[tuple[Tally, int]]:
        """The paths and activities that hold the most time, each as its tally and its code."""
        seconds, paths = np.append(self.paths.seconds, self.activities.seconds), len(self.sources)
        places = np.argsort(-seconds, kind="stable")[:most]
        return [
            (self.paths, place) if place < paths else (self.activities, place - paths)
            for place in places[seconds[places] > 0].tolist()
        ]


def _milliseconds(seconds: Floats) -> Floats:
    """Whole milliseconds, whose sums are exact, and so the same in any order of the cases."""
    return np.rint(1000 * seconds)
