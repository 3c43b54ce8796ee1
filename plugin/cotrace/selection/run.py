"""One run of any method: candidates, the size floor, the silhouettes and the choice of k."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cotrace.arrays import Ints
from cotrace.errors import InputError, counted, spell
from cotrace.log.model import Log
from cotrace.progress import Progress, silent
from cotrace.selection import papers
from cotrace.selection.lenses import own_features
from cotrace.selection.options import ClusterOptions
from cotrace.selection.outcome import Outcome, Split, Tree
from cotrace.selection.pool import pool
from cotrace.selection.setting import Proposal, Setting
from cotrace.space.kernel import one_blas_thread
from cotrace.space.silhouette import measure

TRIED_KS = range(2, 7)
_CLOSE = 0.1
"""The largest k whose silhouette is within this share of the best is chosen."""

_PLACED = 4
"""How many candidates are extended to the whole log, at most, to find one that meets the floor."""

_METHODS = {"pool": pool, "paper": papers.paper, "joint": papers.joint, "ensemble": papers.ensemble}


@dataclass(frozen=True, eq=False)
class _Found:
    """A split of the whole log, before it is measured."""

    labels: Ints
    proposal: Proposal | None = None
    models: Any = None


def run(
    log: Log,
    options: ClusterOptions,
    *,
    own_views: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Split `log` as `options` ask. `own_views` are feature tables by name, a row for each case."""
    setting = Setting(log, replace(options, split=()), own_views or {}, progress)
    with one_blas_thread():
        outcome = _search(setting)
    for cluster in options.split:
        outcome = divide(outcome, cluster, progress)
    return outcome


def divide(outcome: Outcome, cluster: int, progress: Progress = silent) -> Outcome:
    """Divide one cluster (numbered from 1) in two, by the same method on its cases alone."""
    log, options, labels = outcome.log, outcome.options, outcome.split.labels.copy()
    if not 1 <= cluster <= outcome.split.k:
        raise InputError(f"there is no cluster {cluster}; choose from 1 to {outcome.split.k}")
    cases = np.flatnonzero(labels == cluster - 1)
    setting = Setting(log, options, outcome.own_views, progress)
    share = min(options.min_share * len(log) / len(cases), max(options.min_share, 0.25))
    inner = replace(options, k=2, split=(), ignore=(), view_k=(), min_share=share)
    tables = outcome.own_views.items()
    own = {name: own_features(name, table, len(log)).matrix[cases] for name, table in tables}
    try:
        halves = run(setting.viewed.take(cases), inner, own_views=own, progress=progress)
    except InputError as error:
        raise InputError(f"cannot divide cluster {cluster}: {error}") from error
    labels[cases[halves.split.labels > 0]] = outcome.split.k
    k = int(labels.max()) + 1
    return replace(
        outcome,
        options=replace(options, split=(*options.split, cluster)),
        splits=_measured(setting, {k: _Found(labels)}),
        k=k,
        tree=None,
    )


def _search(setting: Setting) -> Outcome:
    options = setting.options
    if options.select == "models":
        from cotrace.models.mining import MOST_WORKERS, WORKERS

        WORKERS.warm(MOST_WORKERS)  # pm4py loads while the candidates are found
    found, tree, notices = _propose(setting, _feasible_ks(setting))
    splits = _measured(setting, found)
    k = options.k or _best_k(setting, splits)
    if options.select == "models":
        splits, tree = _measured(setting, {k: _by_models(setting, k, found[k])}), None
    return Outcome(
        log=setting.log,
        options=options,
        splits=splits,
        k=k,
        views=tuple(view.name for view in setting.views.chosen),
        sample=setting.sample,
        lenses=setting.views.lenses,
        own_views=setting.own_views,
        tree=tree,
        notices=(*setting.views.notices, *notices),
    )


def _feasible_ks(setting: Setting) -> list[int]:
    k, cases, distinct = setting.options.k, len(setting.log), len(setting.distinct)
    if distinct < 2:
        reason = "there is only one case" if cases == 1 else f"all {cases:,} cases are alike"
        remedy = "use a larger log" if cases == 1 else f"add an attribute with {spell('views')}"
        raise InputError(f"{reason}, so there is nothing to split; {remedy}")
    if k is not None and k > distinct:
        raise InputError(
            f"k is {k}, but this log has {distinct} distinct traces; choose {distinct} or fewer"
        )
    return [k] if k else [tried for tried in TRIED_KS if tried <= distinct]


def _propose(
    setting: Setting, ks: Sequence[int]
) -> tuple[dict[int, _Found], Tree | None, tuple[str, ...]]:
    if setting.options.method == "hierarchical":
        from cotrace.selection.hierarchical import propose

        cuts = propose(setting.viewed, setting.options, ks, setting.floor, setting.progress)
        tree = replace(cuts.tree, leaves=cuts.tree.leaves[setting.sample])
        return {k: _Found(labels) for k, labels in cuts.labels.items()}, tree, tuple(cuts.notices)
    method = _METHODS[setting.options.method]
    found = {k: _first_above_floor(setting, method(setting, k)) for k in ks}
    return found, None, tuple(_on_the_search(setting))


def _first_above_floor(setting: Setting, proposal: Proposal) -> _Found:
    """The best candidate that meets the floor on the whole log, or else the closest."""
    placed = []
    for candidate in proposal.candidates[:_PLACED]:
        placed.append(setting.extend(candidate))
        if np.bincount(placed[-1]).min() >= setting.floor:
            break
    most = max(placed, key=lambda labels: (labels.max(), np.bincount(labels).min()))
    return _Found(most, proposal)


def _by_models(setting: Setting, k: int, found: _Found) -> _Found:
    from cotrace.selection.by_models import choose

    candidates = found.proposal.candidates if found.proposal else found.labels[None, setting.sample]
    labels, evaluation = choose(setting, k, candidates)
    return _Found(labels, found.proposal, evaluation)


def _measured(setting: Setting, found: Mapping[int, _Found]) -> dict[int, Split]:
    """Number each split's clusters by size, and take its silhouette in the standard views."""
    views = setting.views
    numbered = [setting.numbered(each.labels) for each in found.values()]
    scored = views.standard or views.chosen
    silhouettes = measure(
        scored,
        numbered,
        beside=[view for view in views.chosen if view not in scored],
        order=setting.order,
        exact=setting.options.exact,
        progress=setting.progress,
    )
    splits = {}
    for (k, each), labels, silhouette in zip(found.items(), numbered, silhouettes, strict=True):
        restarts = each.proposal.restarts if each.proposal else None
        splits[k] = Split(
            labels=labels,
            silhouette=silhouette,
            restarts=np.empty((0, len(setting.sample)), np.int64) if restarts is None else restarts,
            rounds=each.proposal.rounds if each.proposal else None,
            models=each.models,
            notices=tuple(_shortfalls(setting, k, np.bincount(labels))),
        )
    return splits


def _best_k(setting: Setting, splits: Mapping[int, Split]) -> int:
    """The largest k that scores close to the best, among the splits that lack nothing."""
    sound = {k: split for k, split in splits.items() if not split.notices} or splits
    names = [view.name for view in setting.views.chosen]
    score = {k: np.mean([each.silhouette.views[n] for n in names]) for k, each in sound.items()}
    best = max(score.values())
    return max(k for k in sound if score[k] >= best - _CLOSE * abs(best))


def _on_the_search(setting: Setting) -> Iterator[str]:
    views = setting.views.chosen
    if len(views) == 1 and setting.options.method in ("pool", "paper"):
        yield f"only the {views[0].name} view is in use, so there is no co-training"
    if len(setting.sample) < len(setting.log):
        yield f"searched on {len(setting.sample):,} sampled cases, then placed the others"


def _shortfalls(setting: Setting, k: int, sizes: Ints) -> Iterator[str]:
    if len(sizes) < k:
        yield f"the method found only {counted(len(sizes), 'cluster')}, not {k}"
    if sizes.min() < setting.floor:
        yield (
            f"found no split into {k} with {100 * setting.options.min_share:g}% of the cases in "
            f"every cluster; this is the closest, whose smallest has {counted(sizes.min(), 'case')}"
        )
