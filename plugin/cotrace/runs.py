"""The three ways to a split: a search, the user's labels, and a saved model."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cotrace._utils.errors import InputError, OptionsNeeded, announce, spell
from cotrace._utils.progress import Progress
from cotrace._utils.workers import executor_of, working
from cotrace.backends import backend_of, open_on
from cotrace.clustering import by_time, editing, pipeline
from cotrace.clustering.backend import LocalBackend
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.partition import Clustering
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.saved import SavedModel, applied
from cotrace.io import output
from cotrace.log.model import Log
from cotrace.models import splits
from cotrace.timeline.history import History
from cotrace.views import tables


def searched(
    log: Any, options: ClusterOptions, own: Mapping[str, Any], progress: Progress
) -> Clustering:
    """Split a log that `open_on` gave. `own` are the user's tables of features, by name."""
    if own and not isinstance(log, Log):
        raise InputError(
            f"your own view {next(iter(own))!r} has a row a case, but with {spell('dask')} the "
            "cases of several files stay with the workers; add its features to the files, and "
            "name those"
        )
    backend = backend_of(log, options, progress)
    check_measures(backend.log, options)
    features = {name: tables.own_features(name, each, backend.log) for name, each in own.items()}
    clustering = pipeline.run(pipeline.prepare(backend, options, features, progress))
    announce([*clustering.notices, *clustering.partition.notices])
    return clustering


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
    check_measures(log, options)
    problem = pipeline.prepare(LocalBackend(log), options, {}, progress)
    source = Path(labels).expanduser().absolute() if isinstance(labels, str | os.PathLike) else None
    known: dict[str, str] = {}
    if attribute is not None:
        partition = editing.of_attribute(log, attribute)
    else:
        assignment = splits.assign(log, labels, progress)
        known = _names_of_numbers(names, source)
        partition = editing.of_labels(assignment, known)
    announce(partition.notices)
    clustering = pipeline.given(problem, partition)
    return replace(clustering, source=source, attribute=attribute, names_quote_log=bool(known))


def _names_of_numbers(names: Sequence[str | None], source: Path | None) -> dict[str, str]:
    """By cluster number, these names or those that the user gave in the folder of `source`."""
    if source is not None:
        folder = source.parent if source.name == output.ASSIGNMENTS else source
        with suppress(InputError):  # without a model, the clusters get names of their own
            saved = SavedModel.read(folder)
            pairs = zip(saved.names, saved.named_by_user, strict=True)
            names = [name if by_user else None for name, by_user in pairs]
    return {str(number): name for number, name in enumerate(names, start=1) if name is not None}


def assigned(
    model: SavedModel, source: Any, dask: Any, reading: Mapping[str, Any], progress: Progress
) -> Clustering:
    """Put the cases of a log into a saved model's clusters."""
    options = ClusterOptions(ignore=model.ignore)
    with working(executor_of(dask)) as executor:
        log = open_as_before(model, executor, source, reading, progress)
        if isinstance(log, Log):
            log = model.vocabulary.applied(log)
        backend = backend_of(log, options, progress)
        clustering = applied(ClusteringProblem(backend, options, {}, progress), model)
    clustering = _with_measures(clustering, model.measure)
    announce(clustering.notices)
    return clustering


def _with_measures(clustering: Clustering, measures: Sequence[str]) -> Clustering:
    """Add those of a saved model's measures that the new log has, and a notice for each other."""
    options, notices = clustering.options, list(clustering.notices)
    for measure in measures:
        try:
            check_measures(clustering.log, ClusterOptions(measure=(measure,)))
        except InputError as error:
            notices.append(f"left out the saved measure {measure!r}: {error}")
        else:
            options = replace(options, measure=(*options.measure, measure))
    return replace(clustering, options=options, notices=tuple(notices))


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
        has_same_columns = any(saved.get(name) == v for name, v in error.options.items())
        raise (as_before if has_same_columns else error) from None


def check_measures(log: Log, options: ClusterOptions) -> None:
    """Raise for a measure that the log lacks, before any long work."""
    if options.measure:
        from cotrace.explain.indicators import indicators

        indicators(log, options.measure)
