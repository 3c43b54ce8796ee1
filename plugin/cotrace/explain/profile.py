"""What is said of one cluster, all of it counted on all of the log's cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.wording import Phrase
from cotrace.explain.cases import Cases, median
from cotrace.explain.differences import Difference
from cotrace.explain.performance import TimeShare
from cotrace.explain.rules import Rule
from cotrace.timeline.periods import Shift


class Variant(NamedTuple):
    """A sequence of activities, with the number and share of the cluster's cases that take it."""

    activities: tuple[str, ...]
    cases: int
    share: float


class Example(NamedTuple):
    """One case: its id, its position in the log, its activities and its seconds."""

    case: str
    position: int
    activities: tuple[str, ...]
    duration: float


class Comparison(NamedTuple):
    """Two clusters against each other.

    In the `differences`, the first cluster is inside and the second outside. `times` has the
    medians that differ, with the first cluster's as `before` and the second's as `after`.
    """

    differences: Sequence[Difference]
    times: Sequence[Shift]


@dataclass(frozen=True, kw_only=True)
class Profile:
    """All that an explanation says of one cluster.

    Attributes
    ----------
    number : int
        The cluster's number, from 1.
    name, title : str, Phrase
        Its name, and that as it is shown: with the log's own words marked, and after "formerly" if
        it comes from a saved model and no longer fits.
    sentence : Phrase
        How well its name fits it and the other cases, or the shares of the traits that mark it.
    size, share : int, float
        Its number of cases, and their share of the log.
    length : float
        The median number of events in a case.
    durations : tuple of float
        The 5th, 25th, 50th, 75th and 95th percentiles of its finished cases' throughput times, in
        seconds; NaN without times.
    unfinished : int
        Its cases that are probably unfinished.
    time : tuple of TimeShare
        The waits and tasks that take most of its time, the largest first.
    working_share, repeated_share : float
        The share of its time that is working, and that which goes to waiting for and working on
        activities that the case has had before; NaN if the log does not tell.
    differences : tuple of Difference
        The traits that it has more or less of than the other cases, the largest gap first.
    rule, data_rule : Rule or None
        The condition on behaviour that an automatic name states, and the best on attributes.
    variant_count, variants : int, tuple of Variant
        The number of its variants, and the most frequent ones.
    typical : Example or None
        A typical one of the cases that meet its rule, unless it is empty.
    labels : mapping of str to str
        The text to show for each activity.
    """

    number: int
    name: str
    title: Phrase
    sentence: Phrase
    size: int
    share: float
    length: float
    durations: tuple[float, ...]
    unfinished: int
    time: tuple[TimeShare, ...]
    working_share: float
    repeated_share: float
    differences: tuple[Difference, ...]
    rule: Rule | None
    data_rule: Rule | None
    variant_count: int
    variants: tuple[Variant, ...]
    typical: Example | None
    labels: Mapping[str, str] = field(compare=False, repr=False)

    @property
    def duration(self) -> float:
        """The median duration in seconds."""
        return self.durations[2]


def top_variants(cases: Cases, rows: Ints) -> tuple[int, tuple[Variant, ...]]:
    """The number of variants among these cases, and the five most frequent. Ties go by case id."""
    variants, ids = cases.log.traces.variants.index[rows], cases.ids.codes
    counts = np.bincount(variants)
    first_ids = np.full(len(counts), len(ids), ids.dtype)
    np.minimum.at(first_ids, variants, ids[rows])
    present = np.flatnonzero(counts)
    top = present[np.lexsort((first_ids[present], -counts[present]))[:5]].tolist()
    named, sizes = cases.log.traces.variants.sequences.named, counts[top].tolist()
    found = (Variant(tuple(named(v)), n, n / len(rows)) for v, n in zip(top, sizes, strict=True))
    return len(present), tuple(found)


def typical_case(cases: Cases, rows: Ints) -> Example | None:
    """Of these cases, the nearest to their median length and duration. Ties go by case id.

    If one variant has a fifth of them, it is a case of that variant.
    """
    if not len(rows):
        return None
    log, variants = cases.log, cases.log.traces.variants.index[rows]
    distances = _log_distance(log.traces.lengths[rows]) + _log_distance(cases.durations[rows])
    counts = np.bincount(variants)
    if counts.max() >= max(2, len(rows) / 5):
        distances[counts[variants] < counts.max()] = np.inf
    nearest = rows[distances == distances.min()]
    row = int(nearest[cases.ids.codes[nearest].argmin()])
    case = log.ids.take(np.array([row])).values()[0]
    return Example(case, row, tuple(log.traces.named(row)), float(cases.durations[row]))


def _log_distance(values: Floats | Ints) -> Floats:
    """|ln(1 + value) − ln(1 + median)|, so that lengths and times weigh alike; 1 where unknown."""
    distances: Floats = np.nan_to_num(np.abs(np.log1p(values) - np.log1p(median(values))), nan=1)
    return distances
