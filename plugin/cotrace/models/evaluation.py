"""Judging splits by their silhouettes and by their clusters' process models."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.progress import Progress
from cotrace.log.model import Log
from cotrace.metrics.silhouette import Silhouette, silhouettes
from cotrace.models import mining
from cotrace.models.conformance import Language, language
from cotrace.models.mining import Mine
from cotrace.models.options import EvaluateOptions, ModelOptions
from cotrace.models.scores import Evaluation, Score
from cotrace.models.splits import Assignment, assign


def evaluate(
    log: Log, split: Any, options: EvaluateOptions, progress: Progress, mine: Mine | None = None
) -> Evaluation:
    """Judge any split that `splits.assign` takes, by pm4py's models or by those of `mine`."""
    assignment = assign(log, split, progress)
    if mine is None:
        mining.prepare()  # pm4py loads while the silhouette is measured
    measured = silhouettes(log, [assignment.labels], exact=options.exact, progress=progress)
    return judge(log, [assignment], measured, options, progress, mine)[0]


def judge(
    log: Log,
    splits: Sequence[Assignment],
    silhouettes: Sequence[Silhouette | None],
    options: ModelOptions,
    progress: Progress,
    mine: Mine | None = None,
) -> list[Evaluation]:
    """Mine the whole log and each cluster. A cluster that several splits have is mined once."""
    if mine is None:
        options = ModelOptions.among(vars(options))
        mine = partial(mining.mine, options=options, progress=progress)
    whole = language(log.traces)
    clusters_of = [_languages(whole, log.traces.variants.index, split.labels) for split in splits]
    distinct = {tuple(variants.items()): variants for variants in chain([whole], *clusters_of)}
    mined = mining.on_commonest(mine, list(distinct.values()), options.activities)
    models = dict(zip(distinct, mined, strict=True))

    def score(label: str, variants: Language, silhouette: float | None) -> Score:
        return Score(
            label=label,
            cases=sum(variants.values()),
            events=mining.events_of(variants),
            variants=len(variants),
            silhouette=silhouette,
            model=models[tuple(variants.items())],
        )

    evaluations = []
    for split, clusters, silhouette in zip(splits, clusters_of, silhouettes, strict=True):
        widths = silhouette.clusters if silhouette else [None] * len(clusters)
        evaluations.append(
            Evaluation(
                clusters=tuple(map(score, split.names, clusters, widths)),
                whole=score("", whole, None),
                silhouette=silhouette.mean if silhouette else None,
                options=options,
            )
        )
    return evaluations


def _languages(whole: Language, variant_of: Ints, labels: Ints) -> list[Language]:
    """Each cluster's variants, in the order in which they first appear in it."""
    traces = list(whole)
    found: list[dict[tuple[str, ...], int]] = [{} for _ in range(int(labels.max()) + 1)]
    cells = labels.astype(np.int64) * len(traces) + variant_of
    pairs, first, counts = np.unique(cells, return_index=True, return_counts=True)
    order = np.argsort(first)
    for pair, count in zip(pairs[order].tolist(), counts[order].tolist(), strict=True):
        found[pair // len(traces)][traces[pair % len(traces)]] = count
    return list(found)
