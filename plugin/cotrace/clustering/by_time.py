"""A run's log over time: its changes, its baseline, and the criterion `time`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, Protocol

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.errors import InputError, counted, spell
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.backend import Backend, collect
from cotrace.clustering.partition import Candidate, Choice, Clustering, Partition, Proposal
from cotrace.clustering.problem import ClusteringProblem
from cotrace.log.model import Log
from cotrace.timeline import counting
from cotrace.timeline.baseline import Baseline, Claim
from cotrace.timeline.cases import Part, Timeline
from cotrace.timeline.comparison import Comparison
from cotrace.timeline.history import Change, History, dates, history_along
from cotrace.traits.measures import Measure
from cotrace.traits.trait import FLOW, Term, Trait

_TRIED_KS = range(2, 11)


def timeline_of(backend: Backend, ignore: Sequence[str], progress: Progress = silent) -> Timeline:
    """All cases of a log in the order of their start, wherever they are held."""
    take = partial(Part.of, ignore=ignore, cases=backend.cases)
    return Timeline.of(collect(backend, take, progress))


def history_of(clustering: Clustering, progress: Progress = silent) -> History:
    """The changes of a split's whole log. There are none if it has no times."""
    if clustering.log.roles.time is None:
        return History()
    timeline = timeline_of(clustering.backend, clustering.options.ignore, progress)
    return history_along(timeline, progress)


def changes_in(backend: Backend, ignore: Sequence[str], progress: Progress) -> History:
    """The changes of a log that was asked for them, and so must have times."""
    found = history_along(timeline_of(backend, ignore, progress), progress)
    if found.span is None:
        raise InputError(
            "the log has no times, so its cases have no order in which to look for changes; if a "
            f"table has them, name their column with {spell('time_column')}"
        )
    return found


class _Rule(Protocol):
    @property
    def terms(self) -> tuple[Term, ...]: ...

    @property
    def either(self) -> bool: ...


def saved_baseline(clustering: Clustering, rules: Sequence[_Rule | None]) -> Baseline:
    """What `model.json` keeps of a split's whole log. `rules` are what the clusters' names say.

    Names that are dates or an attribute's values say nothing of the cases. Those of an applied
    model go on saying what they did.
    """
    if clustering.drift is not None:
        earlier = clustering.drift.comparison.before.claims
        return replace(_baseline(clustering, clustering.measures, ()), claims=earlier)
    are_given = clustering.criterion == "time" or clustering.attribute is not None
    claims = [
        Claim(cluster=cluster, terms=rule.terms, either=rule.either)
        for cluster, rule in enumerate(rules)
        if rule is not None and not are_given
    ]
    return _baseline(clustering, clustering.measures, claims)


def _baseline(
    clustering: Clustering,
    measures: Sequence[Measure],
    claims: Sequence[Claim],
    earlier: Collection[Trait] = (),
) -> Baseline:
    cites_attributes = any(term.trait.attribute for claim in claims for term in claim.terms)
    each_part = partial(clustering.collect, whole=bool(measures) or cites_attributes)
    sizes, ignore = clustering.partition.sizes, clustering.options.ignore
    return counting.baseline_of(each_part, sizes, ignore, measures, claims, earlier)


def compared(
    clustering: Clustering, before: Baseline, expected: Sequence[int], measures: Sequence[Measure]
) -> Comparison:
    """Compare the log that a model was applied to with the model's own.

    `expected` has the number of cases that the model puts into each cluster there.
    """
    return Comparison(
        before=before,
        after=_baseline(clustering, measures, before.claims, before.whole.having),
        expected=expected,
        labels={counting.key_of(measure): measure.label for measure in measures},
    )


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
    found = changes_in(problem.backend, options.ignore, problem.progress)
    apart, others = _ranked(found, problem)
    ks = options.ks(_TRIED_KS)
    if ks[0] > len(found.changes) + 1 and (options.k or options.k_range):
        raise InputError(
            f"{ks[0]} versions need {counted(ks[0] - 1, 'change')} over time, but these cases have "
            f"{len(found.changes) or 'none'}; ask for fewer clusters, or leave out {spell('k')}"
        )
    if options.k or options.k_range:
        ks = range(ks[0], max(min(ks[-1], len(apart) + 1), ks[0]) + 1)
    else:
        ks = range(min(ks[0], len(apart) + 1), min(ks[-1], len(apart) + 1) + 1)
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
