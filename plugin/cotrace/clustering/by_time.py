"""A run's log over time: its changes, its baseline, and the criterion `time`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.errors import InputError, counted, spell
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.backend import Backend, collect
from cotrace.clustering.partition import Candidate, Choice, Clustering, Partition, Proposal
from cotrace.clustering.problem import ClusteringProblem
from cotrace.log.model import Log
from cotrace.timeline.baseline import Baseline, Claim, Tally
from cotrace.timeline.cases import Part, Timeline
from cotrace.timeline.comparison import Comparison
from cotrace.timeline.history import Change, History, dates, history_along
from cotrace.traits.measures import Measure
from cotrace.traits.trait import FLOW

_TRIED_KS = range(2, 11)


def history_of(clustering: Clustering) -> History:
    """The changes of a split's whole log. There are none if it has no times."""
    return _history(clustering.backend, clustering.options.ignore, silent)


def changes_in(backend: Backend, ignore: Sequence[str], progress: Progress) -> History:
    """The changes of a log that was asked for them, and so must have times."""
    found = _history(backend, ignore, progress)
    if found.span is None:
        raise InputError(
            "the log has no times, so its cases have no order in which to look for changes; if a "
            f"table has them, name their column with {spell('time_column')}"
        )
    return found


def _history(backend: Backend, ignore: Sequence[str], progress: Progress) -> History:
    if backend.log.roles.time is None:
        return History()
    parts = collect(backend, partial(Part.of, ignore=ignore, cases=backend.cases), progress)
    return history_along(Timeline.of(parts), progress)


def saved_baseline(clustering: Clustering, rules: Sequence[Any]) -> Baseline:
    """What `model.json` keeps of a split's whole log, given each cluster's `Rule` or None.

    Names that are dates or an attribute's values say nothing of the cases. Those of an applied
    model go on saying what they did.
    """
    if clustering.drift is not None:
        earlier = clustering.drift.comparison.before.claims
        return replace(_counted(clustering, clustering.measures, Baseline()), claims=earlier)
    are_given = clustering.criterion == "time" or clustering.attribute is not None
    claims = [
        Claim(cluster=cluster, terms=rule.terms, either=rule.either)
        for cluster, rule in enumerate(rules)
        if rule is not None and not are_given
    ]
    return _counted(clustering, clustering.measures, Baseline(claims=claims))


def compared(
    clustering: Clustering, before: Baseline, expected: Sequence[int], measures: Sequence[Measure]
) -> Comparison:
    """Compare the log that a model was applied to with the model's own.

    `expected` has the number of cases that the model puts into each cluster there.
    """
    after = _counted(clustering, measures, before)
    return Comparison(
        before=before,
        after=after,
        expected=expected,
        sizes=clustering.partition.sizes,
        measures=measures,
    )


def _counted(clustering: Clustering, measures: Sequence[Measure], like: Baseline) -> Baseline:
    """The baseline of a split's whole log, with the claims and the traits of another."""
    cites_attributes = any(term.trait.attribute for claim in like.claims for term in claim.terms)
    take = partial(Tally.of, clustering.options.ignore, clustering.cases, measures, like.claims)
    tallies = clustering.collect(take, whole=bool(measures) or cites_attributes)
    return like.recounted(tallies)


@dataclass(frozen=True)
class ByStart:
    """Labels a case by how many of the `cuts`, in microseconds since 1970, precede its start.

    A case without a time gets the last label.
    """

    cuts: tuple[int, ...]

    needs_attributes: ClassVar[bool] = False
    is_storable: ClassVar[bool] = True
    views: ClassVar[tuple[str, ...]] = ()

    @property
    def k(self) -> int:
        """The number of versions."""
        return len(self.cuts) + 1

    def labels(self, log: Log) -> Ints:
        """The version in which each case starts, with any of its events that are ignored."""
        while log.parent is not None and isinstance(log.parent[1], slice):
            log = log.parent[0]
        return np.searchsorted(self.cuts, np.round(log.durations.case_starts * 1e6), "right")

    def probabilities(self, log: Log) -> Floats:
        """A row for each case, with a 1 for its version."""
        return np.eye(self.k)[self.labels(log)]

    def to_json(self) -> dict[str, Any]:
        """The cuts as times in UTC."""
        return {"cuts": [str(np.datetime64(cut, "us")) for cut in self.cuts]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "ByStart":
        """What `to_json` gave. Raises `ValueError` for a time that cannot be read."""
        return cls.at(np.array(data["cuts"], "datetime64[us]"))

    @classmethod
    def at(cls, times: Any) -> "ByStart":
        """Cut at these times."""
        return cls(tuple(sorted(np.array(times, "datetime64[us]").view(np.int64).tolist())))


def propose(problem: ClusteringProblem) -> Proposal:
    """For each k, the versions between the k - 1 largest changes."""
    options = problem.options
    if "views" in options.changed() or problem.own_views:
        raise InputError(f"{spell('views')} has no effect where {spell('select')} is time")
    found = changes_in(problem.backend, options.ignore, problem.progress)
    apart, others = _ranked(found, problem)
    ks = options.ks(_TRIED_KS)
    fewest = ks[0] if options.k or options.k_range else min(ks[0], len(apart) + 1)
    if fewest > len(found.changes) + 1:
        raise InputError(
            f"{fewest} versions need {counted(fewest - 1, 'change')} over time, but these cases "
            f"have {len(found.changes) or 'none'}; ask for fewer, or leave out {spell('k')}"
        )
    ks = range(fewest, max(min(ks[-1], len(apart) + 1), fewest) + 1)
    candidates = {k: [_versions([*apart, *others][: k - 1], found)] for k in ks}
    notices = () if found.changes else ("found no change over time, so the log is one version",)
    sample = np.arange(len(problem.log))
    return Proposal(candidates=candidates, sample=sample, views=FLOW, ordered=True, notices=notices)


def choose(problem: ClusteringProblem, partitions: Mapping[int, Partition]) -> Choice:
    """As many versions as were proposed."""
    return Choice(max(partitions), "The clusters are the versions between the log's changes.")


def _ranked(found: History, problem: ClusteringProblem) -> tuple[list[Change], list[Change]]:
    """Largest first, the changes that keep each version at the size floor, and the others.

    A small change beside a version that is too short is only that version's edge.
    """
    apart: list[Change] = []
    others: list[Change] = []
    for change in found.by_size:
        neighbours = apart if change.large else found.changes
        bounds = [0, problem.cases, *(each.position for each in neighbours if each is not change)]
        room = min(abs(change.position - bound) for bound in bounds)
        (apart if room >= problem.min_cluster_size else others).append(change)
    return apart, others


def _versions(changes: Sequence[Change], found: History) -> Candidate:
    """The split at these changes, with the dates as its names."""
    assert found.span is not None
    times = sorted(change.time for change in changes)
    first, *cuts, last = dates([found.span[0], *times, found.span[1]])
    names = [f"{first} to {last}"]
    if cuts:
        between = (f"{since} to {until}" for since, until in pairwise(cuts))
        names = [f"before {cuts[0]}", *between, f"since {cuts[-1]}"]
    notes = [
        f"In cluster {times.index(change.time) + 2} the process returned to {change.returns_to}."
        for change in found.changes
        if change.returns_to and change.time in times
    ]
    if unused := len(found.changes) - len(changes):
        notes.append(f"The log has {counted(unused, 'further change')} within these versions.")
    return Candidate(extender=ByStart.at(times), names=tuple(names), notes=tuple(notes))
