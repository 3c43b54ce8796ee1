"""The three ways to a split: a search, the user's labels, and a saved model."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cotrace._utils import files
from cotrace._utils.errors import InputError, OptionsNeeded, announce, listing, spell
from cotrace._utils.progress import Progress
from cotrace._utils.workers import executor_of, working
from cotrace.backends import backend_of, open_on
from cotrace.clustering import by_time, editing, pipeline
from cotrace.clustering.assigning import applied, has_attribute
from cotrace.clustering.backend import Backend, collect
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.partition import Clustering
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.saved import SavedModel
from cotrace.clustering.steering import answers
from cotrace.io import output
from cotrace.io.grouping import grouped
from cotrace.log.model import Log
from cotrace.models import splits
from cotrace.models.options import EvaluateOptions
from cotrace.models.splits import Assignment
from cotrace.timeline.history import History
from cotrace.traits.measures import Measure, decide
from cotrace.views import tables

if TYPE_CHECKING:
    from cotrace.models.evaluation import OtherMiner
    from cotrace.models.scores import Evaluation


def searched(
    log: Any, options: ClusterOptions, own: Mapping[str, Any], examples: Any, progress: Progress
) -> Clustering:
    """Split a log that `open_on` gave. `own` are the user's tables of features, by name."""
    problem = _problem(log, options, own, examples, progress)
    measures = decide(problem.log, options.measure)
    announce(early := pipeline.floor_notices(problem))
    clustering = pipeline.run(problem)
    announce([*clustering.notices[len(early) :], *clustering.partition.notices])
    if options.exact or options.select == "silhouette":  # now, while any workers can help
        clustering.silhouette(progress=progress)
    return replace(clustering, measures=measures)


def asked(
    log: Any,
    options: ClusterOptions,
    own: Mapping[str, Any],
    examples: Any,
    count: int,
    progress: Progress,
) -> tuple[dict[str, list[Any]], ClusteringProblem]:
    """The columns of the table of cases to name, and the log with the `examples` so far."""
    from cotrace.clustering.steering.questions import questions

    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"n is {count!r}; ask for a whole number of cases from 1 up")
    problem = _problem(log, options, own, examples, progress)
    return questions(problem, count), problem


def _problem(
    log: Any, options: ClusterOptions, own: Mapping[str, Any], examples: Any, progress: Progress
) -> ClusteringProblem:
    """A log with the user's tables and examples, each in any form that the public calls take."""
    if own and not isinstance(log, Log):
        raise InputError(
            f"your own view {next(iter(own))!r} has a row a case, but with {spell('dask')} the "
            "cases of several files stay with the workers; add its features to the files, and "
            "name those"
        )
    named: Mapping[str, str] = {}
    if answers.is_attribute(examples):
        read = partial(answers.of_attribute, examples)
        parts = collect(backend_of(log, options, progress), read, progress, "everything")
        named = answers.gathered(chain(*parts))
    elif examples is not None:
        named = answers.of_table(examples)
    backend = backend_of(log, options, progress, named)
    named = (
        answers.in_log(named, backend.log.ids.names, bool(backend.log.left_out)) if named else {}
    )
    features = {name: tables.own_features(name, each, backend.log) for name, each in own.items()}
    return pipeline.prepare(backend, options, features, progress, named)


def history(log: Any, options: ClusterOptions, progress: Progress) -> History:
    """The changes over time of a log that `open_on` gave."""
    problem = pipeline.prepare(backend_of(log, options, progress), options, {}, progress)
    return by_time.changes_in(problem.backend, options.ignore, progress)


def labelled(
    log: Log,
    labels: Any,
    names: Sequence[str | None],
    attribute: str | None,
    options: ClusterOptions,
    progress: Progress,
) -> Clustering:
    """Split by labels or by an attribute. Labels that are a result come with its `names`."""
    if (labels is None) == (attribute is None):
        raise InputError(f"give either labels or {spell('attribute')}")
    saved = _saved_with(labels)
    log = _grouped_as(log, labels, saved)
    measures = decide(log, options.measure)
    problem = pipeline.prepare(Backend(log), options, {}, progress)
    source = Path(labels).expanduser().absolute() if isinstance(labels, str | os.PathLike) else None
    known: dict[str, str] = {}
    if attribute is not None:
        partition = editing.of_attribute(log, attribute)
    else:
        assignment = splits.assign(log, labels, progress)
        known = {str(number): name for number, name in enumerate(names, start=1) if name}
        if saved:
            known = _saved_names(log, saved, _folder_of(labels), assignment, progress)
        partition = editing.of_labels(assignment, known)
    announce(partition.notices)
    clustering = replace(pipeline.given(problem, partition), measures=measures)
    return replace(clustering, source=source, attribute=attribute)


def evaluated(
    log: Log,
    labels: Any,
    options: EvaluateOptions,
    progress: Progress,
    mine: "OtherMiner | None" = None,
) -> "Evaluation":
    """Judge a split by its models. A result or its folder keeps its groups, numbers and names."""
    from cotrace.models.evaluation import evaluate

    saved = _saved_with(labels)
    log = _grouped_as(log, labels, saved)
    split = splits.assign(log, labels, progress)
    names: dict[str, str] = {}
    ignored: Sequence[str] = ()
    if hasattr(labels, "sublogs"):
        split, ignored = split.by_own_numbers(), labels.clustering.options.ignore
        given = enumerate(labels.clustering.partition.user_names, start=1)
        names = {str(number): name for number, name in given if name}
    elif saved:
        split, ignored = split.by_own_numbers(), saved.ignore
        names = _saved_names(log, saved, _folder_of(labels), split, progress)
    if ignored and not options.ignore:
        remedy = f"give them to {spell('ignore')} to leave them out"
        announce([f"the models include what the run ignored ({listing(ignored)}); {remedy}"])
    return evaluate(log, split, names, options, progress, mine)


def _folder_of(labels: str | os.PathLike[str]) -> Path:
    """A result's folder, given as itself or by its assignments."""
    path = Path(labels).expanduser()
    return path.parent if path.name == output.ASSIGNMENTS else path


def _saved_with(labels: Any) -> SavedModel | None:
    """The model of a result, if `labels` is that result's folder or its assignments."""
    if isinstance(labels, str | os.PathLike):
        with suppress(InputError):  # any other split has no model
            return SavedModel.read(_folder_of(labels) / output.MODEL)
    return None


def _grouped_as(log: Log, labels: Any, saved: SavedModel | None) -> Log:
    """`log` with the groups of the result that `labels` is or was `saved` as, if it has none."""
    origin = labels.log if hasattr(labels, "sublogs") else saved
    groups = () if origin is None else origin.groups
    if log.groups or not groups:
        return log
    announce(["grouped the activities as they were when these clusters were found"])
    return grouped(log, groups)


def _saved_names(
    log: Log, saved: SavedModel, folder: Path, split: Assignment, progress: Progress
) -> dict[str, str]:
    """By label, the names that the user gave in the result that is `saved` in a folder.

    If the assignments were edited, each name goes to where most of its cases now are, as
    `cases.csv` tells.
    """
    pairs = enumerate(zip(saved.names, saved.named_by_user, strict=True), start=1)
    names = {str(number): name for number, (name, by_user) in pairs if by_user}
    try:
        if not names or not files.was_changed(folder / output.ASSIGNMENTS, output.SUMMARY):
            return names
        if files.was_changed(folder / output.CASES, output.SUMMARY):
            raise InputError(f"{output.CASES} was edited too")
        before = splits.assign(log, folder / output.CASES, progress)
    except InputError:  # the clusters get names of their own
        return {}
    joined: dict[str, list[str]] = {}
    for number, name in names.items():
        if number in before.names:
            members = split.labels[before.labels == before.names.index(number)]
            joined.setdefault(split.names[np.bincount(members).argmax()], []).append(name)
    return {label: " + ".join(own) for label, own in joined.items()}


def assigned(
    model: SavedModel,
    source: Any,
    dask: Any,
    reading: Mapping[str, Any],
    progress: Progress,
    *,
    running: bool,
) -> Clustering:
    """Put the cases of a log into a saved model's clusters."""
    options = ClusterOptions(ignore=model.ignore)
    with working(executor_of(dask)) as executor:
        log = open_as_before(model, executor, source, reading, progress)
        adapt = partial(model.adapted, running=running)
        backend = backend_of(
            adapt(log) if isinstance(log, Log) else log.adapted(adapt), options, progress
        )
        clustering = applied(ClusteringProblem(backend, options, {}, progress), model)
    clustering = _with_saved_measures(clustering, model)
    assert clustering.drift is not None
    compared = set(clustering.drift.comparison.notices())  # the result's own text has these
    announce(notice for notice in clustering.notices if notice not in compared)
    return clustering


def _with_saved_measures(clustering: Clustering, model: SavedModel) -> Clustering:
    """Add those of a model's measures that the new log has, and a notice for each other."""
    log, notices = clustering.log, list(clustering.notices)
    for text in model.measure:
        try:
            found = [m for m in model.measures if m.text == text] or decide(log, [text])
            if found[0].key and not has_attribute(log, found[0].key):
                raise InputError(f"this log has no attribute {found[0].key!r}")
        except InputError as error:
            notices.append(f"left out the saved measure {text!r}: {error}")
        else:
            clustering = with_measures(clustering, found)
    return replace(clustering, notices=tuple(notices))


def with_measures(clustering: Clustering, measures: Sequence[Measure]) -> Clustering:
    """The same run, with these measures too."""
    every = list({each.label: each for each in (*clustering.measures, *measures)}.values())
    texts = tuple(dict.fromkeys(each.text for each in every))
    return replace(clustering, measures=every, options=replace(clustering.options, measure=texts))


def open_as_before(
    model: SavedModel, executor: Any, source: Any, reading: Mapping[str, Any], progress: Progress
) -> Any:
    """Read a log as the model's was, or if it is of another kind, as `reading` alone says."""
    saved = model.reading
    if not saved or isinstance(source, Log):
        return open_on(executor, source, reading, progress)
    try:
        return open_on(executor, source, {**saved, **reading}, progress)
    except OptionsNeeded:
        raise
    except InputError as error:
        as_before = error
    try:
        return open_on(executor, source, reading, progress)
    except OptionsNeeded as error:
        has_same_columns = any(saved.get(name) in (v, (v,)) for name, v in error.options.items())
        raise (as_before if has_same_columns else error) from None
