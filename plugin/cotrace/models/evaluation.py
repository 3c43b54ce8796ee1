"""Judging a split by its silhouette and by its clusters' process models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cotrace.arrays import Ints
from cotrace.log.model import Log
from cotrace.models.mining import WORKERS, mine
from cotrace.models.options import EvaluateOptions, ModelOptions
from cotrace.models.replay import Language, language
from cotrace.models.scores import Evaluation, Score
from cotrace.models.splits import Assignment, assign
from cotrace.progress import Progress
from cotrace.space.profiles import standard_views
from cotrace.space.silhouette import Silhouette, measure


def evaluate(log: Log, split: Any, options: EvaluateOptions, progress: Progress) -> Evaluation:
    """Judge any split that `splits.assign` takes."""
    assignment = assign(log, split, progress)
    WORKERS.warm()
    silhouette = None
    if len(assignment.names) > 1 and (views := standard_views(log)):
        [silhouette] = measure(views, [assignment.labels], exact=options.exact, progress=progress)
    return judge(log, assignment, silhouette, options, progress)


def judge(
    log: Log,
    assignment: Assignment,
    silhouette: Silhouette | None,
    options: ModelOptions,
    progress: Progress,
) -> Evaluation:
    """Mine the whole log and each cluster."""
    parts = languages(log, assignment.labels)
    languages_to_mine = [language(log.traces), *parts] if len(parts) > 1 else parts
    models = mine(languages_to_mine, options, progress)
    widths: Sequence[float | None] = silhouette.clusters if silhouette else [None] * len(parts)
    clusters = [
        Score(label=name, cases=sum(v.values()), variants=len(v), silhouette=width, model=model)
        for name, v, width, model in zip(
            assignment.names, parts, widths, models[-len(parts) :], strict=True
        )
    ]
    variants = len(languages_to_mine[0])
    return Evaluation(
        clusters=tuple(clusters),
        whole=Score(label="", cases=len(log), variants=variants, silhouette=None, model=models[0]),
        silhouette=silhouette.mean if silhouette else None,
        options=ModelOptions.among(vars(options)),
    )


def languages(log: Log, labels: Ints) -> list[Language]:
    """Each cluster's variants."""
    clusters = range(int(labels.max()) + 1)
    return [language(log.traces.take(np.flatnonzero(labels == cluster))) for cluster in clusters]
