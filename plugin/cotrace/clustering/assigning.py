"""Putting the cases of another log into the clusters of a saved model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cotrace._utils.errors import InputError, counted, listing, spell
from cotrace.clustering.backend import collect
from cotrace.clustering.by_time import compared
from cotrace.clustering.extension import spread
from cotrace.clustering.partition import Clustering, Drift
from cotrace.clustering.pipeline import given
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.saved import FAITHFUL, SavedModel
from cotrace.clustering.transformers import unfilled
from cotrace.log.model import Log
from cotrace.views.profiles import STANDARD


def applied(problem: ClusteringProblem, model: SavedModel) -> Clustering:
    """The cases of a log that the model has `adapted`, in its clusters, with what is new."""
    log = problem.log
    for view in model.extender.views:
        if view not in STANDARD and not has_attribute(log, view):
            raise InputError(f"the clusters go by {view!r}, which this log lacks; export it too")
    surveys = collect(problem.backend, partial(_survey, model), problem.progress)
    activities, misfits = zip(*surveys, strict=True)
    new = model.vocabulary.new_activities(set().union(*activities))

    partition = spread(problem, model.labels(log), model.labels, model.extender.needs_attributes)
    named = zip(model.names, model.named_by_user, strict=True)
    partition = replace(
        partition,
        sizes=partition.sizes + [0] * (len(model.sizes) - partition.k),
        extender=model.extender,
        numbers=model.clusters,
        names=tuple(model.names),
        automatic_names=frozenset(name for name, by_user in named if not by_user),
    )
    clustering = given(problem, partition)
    drift = Drift(
        model=model,
        comparison=compared(clustering, model.baseline, model.assigned, model.measures),
        new_activities=tuple(new),
        misfits=np.flatnonzero(model.misfits(log)),
        misfit_count=sum(misfits),
    )
    notices = (*clustering.notices, *_remarks(model, drift, log))
    return replace(clustering, origin="model", drift=drift, notices=notices)


def _survey(model: SavedModel, log: Log) -> tuple[Sequence[str], int]:
    """A part's activities, and the number of its cases that fit no cluster."""
    return log.begun.activity.names, int(model.misfits(log).sum())


def has_attribute(log: Log, view: str) -> bool:
    """Whether the log has the attribute of this key, which may begin with `case:` or `event:`."""
    keys = {view, view.removeprefix("case:"), view.removeprefix("event:")}
    return not keys.isdisjoint([*log.as_read.case_attributes, *log.as_read.event_attributes])


def _remarks(model: SavedModel, drift: Drift, log: Log) -> Iterator[str]:
    if model.agreement < FAITHFUL:
        yield (
            f"the model gives back only {model.agreement:.1%} of the split that it was made from, "
            "so the clusters and their shares are approximate"
        )
    if model.endings is None and not log.known_endings.running:
        yield (
            "a model of cotrace 0.2.0 takes every case as finished; for open cases use "
            f"{spell('running')}, or cluster the first log again"
        )
    for view, reason in unfilled(log).items():
        if view in model.extender.views:
            yield f"assigned without the {view} view: {reason}"
    yield from drift.comparison.notices()
    if drift.new_activities:
        yield f"activities that the clusters never saw: {listing(drift.new_activities)}"
    if drift.misfit_count:
        examples = listing(log.ids.take(drift.misfits[:3]).values())
        yield (
            f"no cluster fits {counted(drift.misfit_count, 'case')}, such as {examples}; each is "
            "in the likeliest one, and marked in the column misfit of cases.csv"
        )
