"""What every method and criterion is given: a log and its options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.backend import Backend
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.partition import Clustering, Partition
from cotrace.clustering.transformers import Views, build_views
from cotrace.log.model import Log
from cotrace.log.sampling import drawn_order, floor_in_sample
from cotrace.views.features import Features


@dataclass(frozen=True, eq=False)
class ClusteringProblem:
    """A log to split, with the options, views and examples that the user gave, for one run.

    `examples` has a group's name by case id. Those cases are always at hand.
    """

    backend: Backend
    options: ClusterOptions
    own_views: Mapping[str, Features]
    progress: Progress
    examples: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Clustering, progress: Progress = silent) -> "ClusteringProblem":
        """The problem that a finished run solved."""
        return cls(run.backend, run.options, run.own_views, progress, run.examples)

    @property
    def log(self) -> Log:
        """The cases at hand: the whole log, or a large sample of one that Dask's workers hold."""
        return self.backend.log

    @property
    def cases(self) -> int:
        """The number of cases in the whole log."""
        return self.backend.cases

    @property
    def seen(self) -> Log:
        """The cases at hand as traits, names and maps see them."""
        return self.log.seen(self.options.ignore)

    @cached_property
    def viewed(self) -> Log:
        """The cases at hand as the papers' views see them: only without the ignored activities."""
        return self.log.without(self.options.ignore)

    @cached_property
    def views(self) -> Views:
        """The cases at hand as points in each view. They are built on first use."""
        fitted = self.backend.transformers
        return build_views(self.viewed, self.options, self.own_views, self.progress, fitted)

    @cached_property
    def order(self) -> Ints:
        """The positions of the cases at hand, in a random order that depends on their ids."""
        return drawn_order(self.log.ids, self.options.seed)

    @property
    def min_cluster_size(self) -> int:
        """The size floor: the least number of cases in a cluster of the whole log."""
        return self.options.min_cluster_size(self.cases)

    def sound(self, partitions: Mapping[int, Partition]) -> Mapping[int, Partition]:
        """The splits that have their k clusters and meet the size floor, or all if none does."""
        floor = self.min_cluster_size
        sound = {k: p for k, p in partitions.items() if p.k == k and min(p.floored_sizes) >= floor}
        return sound or partitions

    def min_size_in_sample(self, cases: int, deviations: float = 2) -> float:
        """The size floor within a sample of so many cases, with a safety margin."""
        return floor_in_sample(self.min_cluster_size, cases, self.cases, deviations)

    def rng(self, *purpose: int) -> np.random.Generator:
        """A generator of its own for each purpose, so that one k's result needs no other's."""
        return np.random.default_rng([self.options.seed, *purpose])
