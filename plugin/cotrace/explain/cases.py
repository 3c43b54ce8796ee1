"""The cases to explain, and the sample of them that guides the choice of what to say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.wording import short_labels
from cotrace.log.columns import Column
from cotrace.log.model import Log
from cotrace.log.sampling import lots
from cotrace.traits.facts import quantity, source
from cotrace.traits.trait import DURATION, PERFORMANCE, Trait

SAMPLE_CASES, SAMPLE_EVENTS = 4000, 300_000
"""Bound the time of the search. On 4,000 cases a share's standard error is under 0.008."""
SAMPLE_OF_A_CLUSTER = 60
"""The expected number of sampled cases of even the smallest cluster. What one in 20 of its cases
have is then seen with a probability of 95%."""
SEED = 0x5EED_CA5E
"""Not a small number, so that the sample differs from the one that was clustered."""


@dataclass(frozen=True, eq=False)
class Cases:
    """A log as it was `read`, with the activities to `ignore`, and any ids that were removed."""

    read: Log
    hidden_ids: Column | None = None
    ignore: Sequence[str] = ()

    @property
    def log(self) -> Log:
        """The log as names and maps see it: folded, and without the ignored activities."""
        return self.read.seen(self.ignore)

    def source(self, trait: Trait) -> Log:
        """The form of the log in which a trait is looked for."""
        return source(self.read, trait, self.ignore)

    @property
    def ids(self) -> Column:
        """The ids by which samples are drawn and ties are broken, so that row order has no say."""
        return self.log.ids if self.hidden_ids is None else self.hidden_ids

    @cached_property
    def labels(self) -> Mapping[str, str]:
        """Each activity's full name, spelled out if it would look like another."""
        return short_labels(self.log.activity.names)

    @cached_property
    def finished(self) -> Flags:
        """Whether each case is probably finished, going by the whole log."""
        return ~self.log.unfinished

    @property
    def durations(self) -> Floats:
        """Each case's throughput time in seconds; NaN if it is unfinished or has no times."""
        return quantity(self.read.as_read, Trait(PERFORMANCE, DURATION))

    def sample(self, labels: Ints) -> Ints:
        """The positions of a seeded sample of bounded size, with some cases of every cluster."""
        size, sizes = len(self.log), np.bincount(labels)
        share = min(SAMPLE_CASES / size, SAMPLE_EVENTS / max(self.log.events, 1))
        if share >= 1:
            return np.arange(size)
        of_each = min(SAMPLE_OF_A_CLUSTER, 2 * SAMPLE_CASES / len(sizes))
        shares = np.maximum(share, of_each / np.maximum(sizes, 1))
        return np.flatnonzero(lots(self.ids, SEED) / 2.0**64 < shares[labels])


def members_of(labels: Ints, k: int) -> list[Ints]:
    """The positions of each cluster's cases."""
    order = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels, minlength=k))[:-1])


def percentiles(
    values: Floats | Ints, points: Sequence[int] = (5, 25, 50, 75, 95)
) -> tuple[float, ...]:
    """Linearly interpolated percentiles of the known values, NaN if there are none."""
    ordered = np.sort(values[~np.isnan(values)])  # quicker than the partition in `np.percentile`
    if not len(ordered):
        return (np.nan,) * len(points)
    ranks = np.array(points) * (len(ordered) - 1) / 100
    low, high = ordered[np.floor(ranks).astype(int)], ordered[np.ceil(ranks).astype(int)]
    return tuple((low + (high - low) * (ranks % 1)).tolist())


def median(values: Floats | Ints) -> float:
    """The median of the known values, or NaN."""
    return percentiles(values, [50])[0]
