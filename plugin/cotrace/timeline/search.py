"""The search for a timeline's changes: first in the control flow, then in each version's times."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Floats
from cotrace._utils.progress import Progress
from cotrace.timeline.cases import Timeline
from cotrace.timeline.cuts import LEAST_CASES, Table, find_cuts
from cotrace.timeline.periods import Period, Shift, shifts
from cotrace.timeline.transitions import Passage, passages, without_the_end

LASTING = 1 / 20
"""A version with this share of the cases lasts. A shorter one's times are taken for a holiday or a
backlog, and its changes count for less."""
_SHORTEST = 1 / 2000
"""The least share of the cases in any version. A large log has many batches that are smaller."""
_QUEUED = 2
"""Above this dispersion, cases that are in progress together wait in the same queues. A version of
the times must then see two generations of them through, or every rush hour would be one."""
_QUARTILES = np.array([0.25, 0.5, 0.75])


class Version(NamedTuple):
    """The steady stretch from `first` to before `stop`, after a change that `came` at a position.

    Once described, it has its cases' `period`, and their `shifts` from the version before.
    """

    came: int
    first: int
    stop: int
    period: Period = Period.of(0, {})
    shifts: Sequence[Shift] = ()


def versions(timeline: Timeline, progress: Progress) -> list[Version]:
    """The versions in order.

    Between two lies a gradual change, if anything. Outside them lie the log's distorted edges.
    """
    stretches = _by_flow(timeline, progress)
    return _distinct(_by_time(timeline, stretches, progress), timeline.period)


def _by_flow(timeline: Timeline, progress: Progress) -> list[Version]:
    spans, flow = timeline.spans, timeline.flow
    first, stop = np.searchsorted(spans.starts, [spans.opening, np.inf]).tolist()
    first = first if first >= LEAST_CASES else 0  # every log begins with a few such cases
    ends = np.append(np.zeros(2 * len(flow.names), bool), flow.targets == len(flow.names))
    common = timeline.common
    parents = np.where(flow.parents[common] < 0, -1, np.searchsorted(common, flow.parents[common]))
    table = Table.of(flow.matrix[:, common], timeline.rows, parents, spans.starts[:stop])
    table = replace(table, least=max(LEAST_CASES, int(_SHORTEST * stop)))
    bounds = find_cuts(table, first, stop, progress)
    bounds = without_the_end(table, bounds, spans, np.append(ends[common], False))
    return _between(Version(first, first, bounds[-1]), passages(table, bounds))


def _by_time(timeline: Timeline, stretches: list[Version], progress: Progress) -> Iterable[Version]:
    """Divide each stretch where its times change."""
    timed = timeline.timed[~np.isnan(timeline.spans.starts[timeline.timed])]
    spans = timeline.spans.take(timed)
    if len(timed) < 2 * LEAST_CASES:
        yield from stretches
        return
    table = _table_of_times(timeline.seconds[: len(timed)], spans.starts)
    least = max(LEAST_CASES, LASTING * len(timed))
    if table.dispersion.max() > _QUEUED:
        ends = spans.starts + np.quantile(spans.durations, 0.75, method="lower")
        together = np.searchsorted(spans.starts, ends) - np.arange(len(ends))
        least = max(least, 2 * float(np.median(together)))
    table = replace(table, least=int(least))
    positions = np.append(np.searchsorted(timeline.spans.starts, spans.starts), len(timeline.rows))
    for stretch in stretches:
        lowest, beyond = np.searchsorted(timed, [stretch.first, stretch.stop]).tolist()
        bounds = find_cuts(table, lowest, beyond, progress)
        bounds = without_the_end(table, bounds, spans, np.zeros(len(table.parents), bool))
        found = [Passage(*positions[list(each)].tolist()) for each in passages(table, bounds)]
        yield from _distinct(_between(stretch, found), timeline.times) if found else [stretch]


def _table_of_times(seconds: Floats, starts: Floats) -> Table:
    """A time's traits are that a case has it, and that it lies above each of its quartiles."""
    known = ~np.isnan(seconds)
    ranks = (_QUARTILES[:, None] * known.sum(axis=0)).astype(int)
    quartiles = np.take_along_axis(np.sort(seconds, axis=0), ranks, axis=0)
    matrix = sparse.csr_array(np.hstack([known, *(seconds > row for row in quartiles)]))
    # To have a time is its own parent, so it is not tested: that is a matter of the control flow.
    parents = np.tile(np.arange(seconds.shape[1]), len(quartiles) + 1)
    return Table.of(matrix, np.arange(len(seconds)), parents, starts)


def _between(whole: Version, changes: list[Passage]) -> list[Version]:
    """The parts of a stretch that these changes leave."""
    starts = [(whole.came, whole.first), *((change.middle, change.stop) for change in changes)]
    stops = [*(change.first for change in changes), whole.stop]
    return [Version(*start, stop) for start, stop in zip(starts, stops, strict=True)]


def _distinct(
    stretches: Iterable[Version], describe: Callable[[int, int], Period]
) -> list[Version]:
    """The stretches as versions, with neighbours joined of which no difference can be told."""
    kept: list[Version] = []
    for came, first, stop, *_ in stretches:
        version = Version(came, first, stop, describe(first, stop))
        while kept and not (found := shifts(kept[-1].period, version.period)):
            earlier = kept.pop()
            version = earlier._replace(stop=stop, period=describe(earlier.first, stop))
        kept.append(version._replace(shifts=found) if kept else version)
    return kept
