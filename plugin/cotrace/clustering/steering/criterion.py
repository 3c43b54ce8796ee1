"""The criterion `examples`: every case goes into one of the groups that the user named."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from cotrace._utils.arrays import Ints, first_of_each
from cotrace._utils.errors import InputError, counted, listing, spell
from cotrace.clustering.behaviour.criterion import candidate, dropped_views, used_views
from cotrace.clustering.partition import Choice, Partition, Proposal
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.sample import feasible_ks
from cotrace.clustering.steering.choosing import with_further_clusters
from cotrace.clustering.steering.learning import Learner
from cotrace.clustering.steering.space import CaseSpace, named_groups


def propose(problem: ClusteringProblem) -> Proposal:
    """The split into the named groups, and into further ones if k asks for more."""
    names, groups = named_groups(problem)
    k = _checked_k(problem, len(names))
    space = CaseSpace.of(problem)
    feasible_ks(problem, range(2, 3), len(space.rows))
    named = len(space.labels)
    examples, labels = with_further_clusters(space, k)

    problem.progress("learning from the examples", 0)
    learner = Learner(space, examples, labels)
    left_out = learner.left_out()
    placed = left_out[:named].argmax(axis=1)
    pinned = np.flatnonzero(groups >= 0)
    found = replace(
        candidate(problem, learner.classifier(left_out)),
        pinned=dict(zip(pinned.tolist(), groups[pinned].tolist(), strict=True)),
        names=names + (None,) * (labels.max() + 1 - len(names)),
        named_by_user=True,
        notes=(_left_out_note(space.labels, placed),),
    )
    return Proposal(
        candidates={k: [found]},
        sample=space.cases,
        views=used_views(space.rows),
        notices=(*dropped_views(problem, space.rows), *_contradictions(problem, space, names)),
    )


def choose(problem: ClusteringProblem, partitions: Mapping[int, Partition]) -> Choice:
    """The number of named groups."""
    return Choice(min(partitions))


def _checked_k(problem: ClusteringProblem, names: int) -> int:
    """The number of clusters: that which was asked for, or else that of the `names`."""
    k = problem.options.k or names
    if not names:
        raise InputError(f"give {spell('examples')}: some cases, with the names of their groups")
    if problem.options.k_range:
        raise InputError(f"with examples, give {spell('k')} in place of {spell('k_range')}")
    if k < names:
        raise InputError(f"k is {k}, but the examples name {names} groups; choose {names} or more")
    if k < 2:
        raise InputError(
            "all examples have the same name; name cases of another group too, or ask for further "
            f"clusters with {spell('k')}"
        )
    return k


def _left_out_note(labels: Ints, placed: Ints) -> str:
    """How often an example is `placed` in its own group when it is left out."""
    is_tested = np.bincount(labels)[labels] > 1
    right, tested = int((placed == labels)[is_tested].sum()), int(is_tested.sum())
    if not tested:
        return "Each group has one example, so none could be left out to test the others."
    note = f"When left out, {right} of {tested} examples are placed in the group that you named."
    if tested < len(labels):
        note += f" Not tested: {counted(len(labels) - tested, 'group')} with only one example."
    return note


def _contradictions(
    problem: ClusteringProblem, space: CaseSpace, names: tuple[str, ...]
) -> Iterator[str]:
    """A warning of examples that have the same traits and different names."""
    _, rows = np.unique(space.rows.index[: len(space.labels)], return_inverse=True)
    twins = first_of_each(rows)[rows]
    ids = problem.log.ids.take(space.cases[: len(rows)]).values()
    shown = [f"{case} ({names[label]})" for case, label in zip(ids, space.labels, strict=True)]
    differing = np.flatnonzero(space.labels != space.labels[twins])
    if len(differing):
        pairs = (f"{shown[twins[example]]} and {shown[example]}" for example in differing)
        yield (
            f"some examples do the same but are named differently: {listing(pairs, limit=3)}. Each "
            "stays where you put it; if an attribute or the resources tell them apart, add that "
            f"to {spell('views')}"
        )
