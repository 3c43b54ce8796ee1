"""What is said of one cluster, all of it counted on all of the log's cases."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.wording import Phrase
from cotrace.explain.cases import Cases, median, percentiles
from cotrace.explain.differences import Difference
from cotrace.explain.measured import Measurement
from cotrace.explain.performance import TimeShare
from cotrace.explain.rules import Rule

MOST_VARIANTS = 5
"""The variants that are listed for a cluster."""


@dataclass(frozen=True, kw_only=True)
class Variant:
    """A sequence of activities, with the number and share of the cluster's cases that take it."""

    activities: tuple[str, ...]
    cases: int
    share: float


@dataclass(frozen=True, kw_only=True)
class Example:
    """One case: its id, its position in the log, its activities and its seconds."""

    case: str
    position: int
    activities: tuple[str, ...]
    duration: float

    @property
    def label(self) -> str:
        """Its id, or its number if it has none."""
        return self.case or f"trace {self.position + 1:,}"


@dataclass(frozen=True, kw_only=True)
class Profile:
    """All that an explanation says of one cluster.

    Attributes
    ----------
    number : int
        The cluster's number, from 1.
    title : Phrase
        Its name, with the log's own words marked; `name` is the plain text.
    sentence : Phrase
        The traits that mark it most, each with its share here and among the other cases.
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
    measures : tuple of Measurement
        Its figures for the amounts and outcomes that were asked for.
    differences : tuple of Difference
        The traits that it has more or less of than the other cases, the largest gap first.
    rule, data_rule : Rule or None
        The condition on behaviour that an automatic name states, and the best on attributes.
    variant_count, variants : int, tuple of Variant
        The number of its variants, and the most frequent ones.
    typical : Example or None
        Its typical case, unless it is empty.
    labels : mapping of str to str
        The text to show for each activity.
    """

    number: int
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
    measures: tuple[Measurement, ...]
    differences: tuple[Difference, ...]
    rule: Rule | None
    data_rule: Rule | None
    variant_count: int
    variants: tuple[Variant, ...]
    typical: Example | None
    labels: Mapping[str, str] = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        """The title as plain text."""
        return str(self.title)

    @property
    def duration(self) -> float:
        """The median duration in seconds."""
        return self.durations[2]


class Members:
    """The cases of one cluster: their medians, frequent variants and examples.

    Every tie goes to the first case id, so that the order of the rows has no say.
    """

    def __init__(self, cases: Cases, rows: Ints) -> None:
        self._cases, self._rows = cases, rows
        self._ids = cases.ids.codes
        variants = cases.variants.index[rows]
        counts = np.bincount(variants)
        first_ids = np.full(len(counts), len(self._ids), self._ids.dtype)
        np.minimum.at(first_ids, variants, self._ids[rows])
        present = np.flatnonzero(counts)
        by_frequency = present[np.lexsort((first_ids[present], -counts[present]))]
        self._counts, self._top_variants = counts, by_frequency[:MOST_VARIANTS]
        self.variant_count = len(present)
        self.length = median(cases.log.traces.lengths[self._rows])
        self.durations = percentiles(cases.durations[self._rows])
        self.unfinished = int(np.count_nonzero(~cases.finished[self._rows]))

    def variants(self) -> tuple[Variant, ...]:
        """The most frequent variants."""
        found = []
        for variant in self._top_variants.tolist():
            activities = tuple(self._cases.variants.sequences.named(variant))
            cases = int(self._counts[variant])
            found.append(Variant(activities=activities, cases=cases, share=cases / len(self._rows)))
        return tuple(found)

    def typical(self, rule: Flags | None) -> Example | None:
        """Among the cases that meet the cluster's `rule`, the nearest to the medians.

        These are its length and its duration. If one variant has a fifth of those cases, the
        typical case is of that variant.
        """
        cases, log = self._cases, self._cases.log
        rows = self._rows if rule is None else self._rows[rule[self._rows]]
        if not len(rows):
            return None
        of_top = rows[cases.variants.index[rows] == self._top_variants[0]]
        if len(of_top) >= max(2, len(rows) / 5):
            rows = of_top
        distances = _log_distance(log.traces.lengths[rows], self.length)
        distances += _log_distance(cases.durations[rows], self.durations[2])
        nearest = rows[distances == distances.min()]
        row = int(nearest[self._ids[nearest].argmin()])
        code = log.ids.codes[row]
        return Example(
            case=log.ids.names[code] if code >= 0 else "",
            position=row,
            activities=tuple(log.traces.named(row)),
            duration=float(cases.durations[row]),
        )


def _log_distance(values: Floats | Ints, centre: float) -> Floats:
    """|ln(1 + value) − ln(1 + centre)|, so that lengths and times weigh alike; 1 where unknown."""
    distances: Floats = np.nan_to_num(np.abs(np.log1p(values) - np.log1p(centre)), nan=1)
    return distances
