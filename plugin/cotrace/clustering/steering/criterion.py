"""The criterion `examples`: every case goes into one of the groups that the user named."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from cotrace._utils.arrays import Ints, first_of_each
from cotrace._utils.errors import InputError, listing, spell
from cotrace._utils.wording import percent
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
    classifier = learner.classifier(left_out)
    notes = [_left_out_note(space.labels, placed)]
    if classifier.so_far and space.unfinished.any():
        notes.append(
            f"The groups include cases that are probably still running, "
            f"{percent(problem.seen.unfinished.mean())} of all. Each is counted where cases that "
            "began like it ended up. Name one of them to make them a group of their own."
        )
    found = replace(
        candidate(problem, classifier),
        pinned=dict(zip(pinned.tolist(), groups[pinned].tolist(), strict=True)),
        names=names + (None,) * (labels.max() + 1 - len(names)),
        named_by_user=True,
        notes=tuple(notes),
    )
    return Proposal(
        candidates={k: [found]},
        sample=space.cases,
        views=used_views(space.rows),
        notices=(*dropped_views(problem, space.rows), *_warnings(problem, space, names, placed)),
    )


def choose(problem: ClusteringProblem, partitions: Mapping[int, Partition]) -> Choice:
    """The number of named groups."""
    return Choice(min(partitions))


def _checked_k(problem: ClusteringProblem, names: int) -> int:
    """The number of clusters: that which was asked for, or else that of the `names`."""
    k = problem.options.k or names
    if not names:
        raise InputError("no example has a name; write the names of their groups beside some cases")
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
    return f"Examples were hidden in turn and guessed from the others: {right} of {tested} right."


def _warnings(
    problem: ClusteringProblem, space: CaseSpace, names: tuple[str, ...], placed: Ints
) -> Iterator[str]:
    """Name the examples that are alone in their group, were guessed wrong, or contradict others."""
    labels = space.labels
    ids = problem.log.ids.take(space.cases[: len(labels)]).values()
    shown = [f"{case} ({names[label]})" for case, label in zip(ids, labels, strict=True)]
    is_alone = np.bincount(labels)[labels] == 1
    if is_alone.any():
        alone = listing((names[label] for label in labels[is_alone]), limit=5)
        yield (
            f"only one example is named {alone}, which is too few to trust; check the spelling, "
            "and name more such cases"
        )
    doubted = np.flatnonzero((placed != labels) & ~is_alone & (placed < len(names)))
    if len(doubted):
        guesses = (f"{shown[example]} looks like {names[placed[example]]}" for example in doubted)
        yield f"check these examples, judged by the others: {listing(guesses, limit=5)}"
    _, rows = np.unique(space.rows.index[: len(labels)], return_inverse=True)
    twins = first_of_each(rows)[rows]
    differing = np.flatnonzero(labels != labels[twins])
    if len(differing):
        pairs = (f"{shown[twins[example]]} and {shown[example]}" for example in differing)
        yield (
            f"some examples do the same but are named differently: {listing(pairs, limit=3)}. Each "
            "stays where you put it; if an attribute or the resources tell them apart, add that "
            f"to {spell('views')}"
        )
