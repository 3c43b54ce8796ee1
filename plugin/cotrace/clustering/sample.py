"""The cases that a method searches on, and their distances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotrace._utils.arrays import Floats, Ints, first_of_each
from cotrace._utils.errors import InputError, spell, unknown
from cotrace.clustering.cotraining import Plan
from cotrace.clustering.medoids import Effort
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.partition import Candidate, Proposal
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.transformers import view_key
from cotrace.metrics.silhouette import EXACT_UP_TO, scores
from cotrace.views.distances import View
from cotrace.views.space import Space, alike

SAMPLE = 4000
"""The cases searched on by default. docs/performance.md has what sampling loses."""

TRIED_KS = range(2, 7)
"""The numbers of clusters tried by default. Each costs a search of its own."""

_HELD_UP_TO = 5000
"""The distances of a larger sample are never held: one view's would take over 100 MB."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The part of a problem that a distance-based method sees."""

    problem: ClusteringProblem

    @cached_property
    def distinct(self) -> Ints:
        """One case of each kind that the views tell apart, in random order."""
        views, order = self.problem.views.chosen, self.problem.order
        return first_of_each_kind(views, order) if views else order[:1]

    @cached_property
    def cases(self) -> Ints:
        """The positions of the sampled cases, in random order. Rare kinds are added if k needs."""
        problem, options = self.problem, self.problem.options
        as_in_the_paper = not options.has_floor and problem.cases <= EXACT_UP_TO
        drawn = problem.order[: options.sample or (EXACT_UP_TO if as_in_the_paper else SAMPLE)]
        needed = self.distinct[: kinds_needed(options)]
        return np.concatenate([drawn, needed[~np.isin(needed, drawn)]])

    @cached_property
    def space(self) -> Space:
        """The sample's distinct points in the chosen views."""
        views = [view.take(self.cases) for view in self.problem.views.chosen]
        return Space(views, keep=len(self.cases) <= _HELD_UP_TO, progress=self.problem.progress)

    @property
    def view_keys(self) -> list[str]:
        """What the user calls each chosen view."""
        return [view_key(view.name, self.problem.options) for view in self.problem.views.chosen]

    def plan(self, k: int, effort: Effort) -> Plan:
        """Co-training for `k` clusters, as the options ask."""
        options, names = self.problem.options, self.view_keys
        for name in options.view_ks:
            if name not in names:
                raise unknown("view in use named", name, names)
        view_ks = [options.view_ks.get(name, k) for name in names]
        return Plan(k=k, view_ks=view_ks, rounds=options.rounds, effort=effort)

    def silhouettes(self, splits: Sequence[Ints]) -> Floats:
        """The silhouettes among the sampled cases, in the chosen views, of splits of all cases."""
        first = self.cases[self.space.first]
        return scores(self.space, np.array([labels[first] for labels in splits]))

    def candidate(self, labels: Ints, rounds: int | None = None) -> Candidate:
        """The split of the sample that gives the points of `space` these labels."""
        return Candidate(labels=labels[self.space.index], cases=self.cases, rounds=rounds)

    def proposal(self, candidates: Mapping[int, Sequence[Candidate]], *notices: str) -> Proposal:
        """A proposal of these candidates, with the notices on the views and the sample."""
        views = self.problem.views
        is_sampled = any(each[0].cases is not None for each in candidates.values())
        if is_sampled and len(self.cases) < self.problem.cases:
            notices += (sampling_notice(self.cases),)
        return Proposal(
            candidates=candidates,
            sample=self.cases,
            views=tuple(view.name for view in views.chosen),
            notices=(*views.notices, *notices),
        )

    def cotraining_notices(self) -> list[str]:
        """The notice that there is no co-training, if only one view is in use."""
        views = self.problem.views.chosen
        if len(views) > 1:
            return []
        return [f"only the {views[0].name} view is in use, so there is no co-training"]


def sampling_notice(cases: Ints) -> str:
    """The notice that a search saw only these cases of the log."""
    return f"searched on {len(cases):,} sampled cases, then placed the others"


def first_of_each_kind(views: Sequence[View], order: Ints) -> Ints:
    """Of the cases in `order`, the first of each kind that the views tell apart."""
    return order[np.sort(first_of_each(alike(views)[order]))]


def kinds_needed(options: ClusterOptions) -> int:
    """How many kinds of cases the sample must have, if the log has them."""
    return max(options.ks(TRIED_KS)[-1], TRIED_KS[-1])


def feasible_ks(problem: ClusteringProblem, ks: range, distinct: int) -> range:
    """Those of `ks` that a log with so many `distinct` cases allows. Raises if there are none."""
    cases = problem.cases
    if distinct < 2:
        reason = "there is only one case" if cases == 1 else f"all {cases:,} cases are alike"
        remedy = "use a larger log" if cases == 1 else f"add an attribute with {spell('views')}"
        raise InputError(f"{reason}, so there is nothing to split; {remedy}")
    if ks[0] > distinct:
        raise InputError(
            f"k is {ks[0]}, but this log has {distinct} distinct traces in the views used; "
            f"choose {distinct} or fewer"
        )
    return ks[: distinct - ks[0] + 1]
