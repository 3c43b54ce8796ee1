"""The baseline of a whole log, whether it is in memory or with Dask's workers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace.log.model import Log
from cotrace.timeline.baseline import RARE, Baseline, Claim
from cotrace.timeline.cases import Part, Timeline
from cotrace.timeline.edges import Spans
from cotrace.timeline.history import moment
from cotrace.timeline.periods import DURATION, Period
from cotrace.traits.measures import Measure
from cotrace.traits.trait import Trait


def baseline_of(
    collect: Callable[[Callable[[Log, Ints], Any]], list[Any]],
    sizes: Sequence[int],
    ignore: Sequence[str],
    measures: Sequence[Measure],
    claims: Sequence[Claim],
    earlier: Collection[Trait] = (),
) -> Baseline:
    """Count a split log with clusters of these `sizes`, and how far the `claims` hold in it.

    `collect` gives a function's value for each part of the log and its labels. The traits of an
    `earlier` log are kept even if they are rare in this one.
    """
    take = partial(_take, ignore, sum(sizes), measures, claims)
    parts, labels, values, tallies = zip(*collect(take), strict=True)
    timeline, spans = Timeline.of(parts), Spans.joined([part.spans for part in parts])
    numbers = {DURATION: spans.durations}
    numbers |= dict(zip(map(key_of, measures), np.hstack(values), strict=True))
    members = (np.concatenate(labels) == cluster for cluster in range(len(sizes)))
    clusters = [
        Period.of(size, {key: each[own] for key, each in numbers.items()})
        for size, own in zip(sizes, members, strict=True)
    ]
    flow, times = timeline.flow, timeline.times(0, sum(sizes)).spreads
    having = timeline.having(0, sum(sizes))
    is_kept = having > RARE * sum(sizes)
    is_kept[: len(flow.names)] = True
    columns = flow.columns(list(earlier))
    is_kept[columns[columns >= 0]] = True
    kept = np.flatnonzero(is_kept & (having > 0)).tolist()
    whole = Period(
        cases=sum(sizes),
        having={flow.trait(column): float(having[column]) for column in kept},
        spreads={**times, **Period.of(sum(sizes), numbers).spreads},
    )
    starts = spans.starts[~np.isnan(spans.starts)]
    ends = (starts.min(), starts.max()) if len(starts) else ()
    counted = zip(claims, np.sum(tallies, axis=0).tolist(), strict=True)
    return Baseline(
        dates=tuple(str(moment(time).astype("datetime64[D]")) for time in ends),
        whole=whole,
        clusters=clusters,
        unfinished=float(np.isinf(spans.durations).mean()),
        claims=[
            replace(claim, meeting=meeting, cases=cases) for claim, (meeting, cases) in counted
        ],
    )


def key_of(measure: Measure) -> Trait:
    """What a period knows a measure by."""
    return Trait(measure.kind, str(measure.label))


def _take(
    ignore: Sequence[str],
    cases: int,
    measures: Sequence[Measure],
    claims: Sequence[Claim],
    log: Log,
    labels: Ints,
) -> tuple[Part, Ints, Floats, Ints]:
    """Of one part: its timeline, its labels, a row for each measure, and each claim's counts."""
    values = np.array([measure.values(log) for measure in measures]).reshape(
        len(measures), len(log)
    )
    tallies = np.zeros((len(claims), 2), int)
    for tally, claim in zip(tallies, claims, strict=True):
        met = claim.is_met(log, ignore)[(labels == claim.cluster) & ~log.unfinished]
        tally[:] = met.sum(), len(met)
    return Part.of(log, ignore, cases), labels, values, tallies
