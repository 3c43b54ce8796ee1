"""Judging splits by their silhouettes and by their clusters' process models."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import announce, spell
from cotrace._utils.progress import Progress
from cotrace.log.model import Log
from cotrace.metrics.silhouette import Silhouette, silhouettes
from cotrace.models import mining
from cotrace.models.conformance import Language, language
from cotrace.models.mining import Model
from cotrace.models.options import EvaluateOptions, ModelOptions
from cotrace.models.scores import Evaluation, Score
from cotrace.models.splits import Assignment

OtherMiner = Callable[[Sequence[str], Sequence[Language]], Sequence[Model]]
"""Given what to call some clusters, and their variants, it gives a scored model for each."""


def evaluate(
    log: Log,
    split: Assignment,
    names: Mapping[str, str],
    options: EvaluateOptions,
    progress: Progress,
    mine: OtherMiner | None = None,
) -> Evaluation:
    """Judge a split by pm4py's models or by those of `mine`. `names` has the user's, by label."""
    mined = options.to_mine(log)
    if mine is None:
        mining.prepare()  # pm4py loads while the silhouette is measured
    if mined.folded.events < mined.events:
        announce(
            [
                "the models have an activity's start and its completion as two steps, as in the "
                f"papers; set {spell('fold')} to make them one, as in the maps"
            ]
        )
    viewed = log.without(options.ignore)
    measured = silhouettes(viewed, [split.labels], exact=options.exact, progress=progress)
    [found] = judge(mined, [split], measured, options, progress, mine)
    clusters = tuple(replace(each, name=names.get(each.label, "")) for each in found.clusters)
    return replace(found, clusters=clusters, options=options)


def judge(
    log: Log,
    splits: Sequence[Assignment],
    silhouettes: Sequence[Silhouette | None],
    options: ModelOptions,
    progress: Progress,
    mine: OtherMiner | None = None,
) -> list[Evaluation]:
    """Mine the whole log and each cluster. A cluster that several splits have is mined once."""
    if mine is None:
        options = ModelOptions.among(vars(options))
    whole = language(log.traces)
    clusters_of = [_languages(whole, log.traces.variants.index, split.labels) for split in splits]
    titles = {tuple(whole.items()): "the whole log"}
    for split, clusters in zip(splits, clusters_of, strict=True):
        for label, variants in zip(split.names, clusters, strict=True):
            titles.setdefault(tuple(variants.items()), f"cluster {label}")
    by_pm4py = partial(mining.mine, options=options, progress=progress)
    miner = partial(mine, list(titles.values())) if mine else by_pm4py
    mined = mining.on_commonest(miner, list(map(dict, titles)), options.activities)
    models = dict(zip(titles, mined, strict=True))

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
