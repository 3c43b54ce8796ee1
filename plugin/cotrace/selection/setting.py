"""What every method is given: the views, a sample to search on, and the size floor."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cotrace.arrays import Floats, Ints, first_of_each, largest_first
from cotrace.cotraining.algorithm import Plan
from cotrace.errors import InputError, spell, unknown
from cotrace.log.model import Log
from cotrace.progress import Progress
from cotrace.selection.lenses import COSINE, Views, build_views
from cotrace.selection.merit import Merit
from cotrace.selection.options import ClusterOptions
from cotrace.selection.placing import Placer
from cotrace.selection.sampling import drawn_order
from cotrace.space.medoids import Effort
from cotrace.space.silhouette import EXACT_UP_TO, scores
from cotrace.space.space import Space, alike
from cotrace.space.view import View

SAMPLE = 4000


@dataclass(frozen=True, eq=False, kw_only=True)
class Proposal:
    """A method's `candidates`, best first, and its `restarts`: rows of labels over the sample."""

    candidates: Ints
    restarts: Ints | None = None
    rounds: int | None = None


@dataclass(frozen=True, eq=False)
class Setting:
    """One log with its options. Everything else is made when it is first needed."""

    log: Log
    options: ClusterOptions
    own_views: Mapping[str, Any]
    progress: Progress

    @cached_property
    def viewed(self) -> Log:
        """The log without the ignored activities."""
        return self.log.without(self.options.ignore) if self.options.ignore else self.log

    @cached_property
    def views(self) -> Views:
        """The views of all cases."""
        return build_views(self.viewed, self.options, self.own_views, self.progress)

    @cached_property
    def order(self) -> Ints:
        """All cases' positions, in random order."""
        return drawn_order(self.log.ids, self.options.seed)

    @cached_property
    def distinct(self) -> Ints:
        """One case of each kind that the views tell apart, in random order."""
        if not self.views.chosen:
            return self.order[:1]
        return self.order[np.sort(first_of_each(alike(self.views.chosen)[self.order]))]

    @cached_property
    def sample(self) -> Ints:
        """The cases to search on, in random order. Rare kinds are added if k needs them."""
        whole = not self.options.floored and len(self.log) <= EXACT_UP_TO
        drawn = self.order[: self.options.sample or (EXACT_UP_TO if whole else SAMPLE)]
        needed = self.distinct[: max(self.options.k or 0, 6)]
        return np.concatenate([drawn, needed[~np.isin(needed, drawn)]])

    @cached_property
    def sample_views(self) -> list[View]:
        """The chosen views of the sample."""
        return [view.take(self.sample) for view in self.views.chosen]

    @cached_property
    def space(self) -> Space:
        """The sample's distinct points."""
        return Space(self.sample_views, keep=len(self.sample) <= 5000, progress=self.progress)

    @cached_property
    def merit(self) -> Merit:
        """How the pool ranks splits of `space`. Variety counts only if transitions are a view."""
        flow = any(view.name.startswith("transition") for view in self.views.chosen)
        return Merit(
            self.space, self.variants if flow else None, self.floor_among(len(self.sample))
        )

    @cached_property
    def variants(self) -> Ints:
        """The variant of each point of `space`."""
        return self.viewed.traces.take(self.sample[self.space.first]).variants.index

    @property
    def floor(self) -> int:
        """The least number of cases in a cluster."""
        share = self.options.min_share if self.options.floored else 0
        return max(1, math.ceil(round(share * len(self.log), 6)))

    def floor_among(self, cases: int) -> float:
        """The size that a cluster needs in a sample to be likely to meet the floor in the log."""
        expected = self.floor * cases / len(self.log)
        return expected + 2 * math.sqrt(expected * (1 - cases / len(self.log)))

    def plan(self, k: int, effort: Effort) -> Plan:
        """Co-training for `k` clusters, as the options ask."""
        names = [view.name.removesuffix(COSINE) for view in self.views.chosen]
        view_ks = dict.fromkeys(names, k)
        for entry in self.options.view_k:
            name, _, number = entry.rpartition("=")
            if not name or not number.isdecimal() or int(number) < 2:
                raise InputError(f"{spell('view_k')} takes VIEW=N, N from 2 up, not {entry!r}")
            if name not in view_ks:
                raise unknown("view in use named", name, names)
            view_ks[name] = int(number)
        return Plan(k=k, view_ks=list(view_ks.values()), rounds=self.options.rounds, effort=effort)

    def rng(self, *purpose: int) -> np.random.Generator:
        """A generator of its own for each purpose, so that one k's result needs no other's."""
        return np.random.default_rng([self.options.seed, *purpose])

    def score(self, splits: Sequence[Ints] | Ints) -> Floats:
        """The silhouettes, in the chosen views, of splits of the sample's cases."""
        return scores(self.space, np.asarray(splits)[:, self.space.first])

    def numbered(self, labels: Ints) -> Ints:
        """Labels of all cases, renumbered largest first. Ties do not depend on the log's order."""
        numbered = np.empty(len(labels), np.int64)
        numbered[self.order] = largest_first(labels[self.order])
        return numbered

    def extend(self, labels: Ints) -> Ints:
        """From labels of the sample's cases to labels of all cases."""
        labels = largest_first(labels)
        if len(self.sample) == len(self.log):
            return labels[np.argsort(self.sample)]
        return Placer.of(self.sample_views, labels).place(self.views.chosen, self.progress)
