"""The criterion `behaviour`: the split with the best separation, at a k that is worth its clusters.

The traits of a sample are chosen (`traits`), splits of it are searched (`search`, `starts`) for the
best `separation`, and each split's `mixture` then places all cases.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cotrace._utils.arrays import Floats, Ints, first_of_each
from cotrace.clustering import partition
from cotrace.clustering.behaviour.mixture import Mixture
from cotrace.clustering.behaviour.search import Candidate, Level, Search
from cotrace.clustering.behaviour.separation import Rows, differences, distances
from cotrace.clustering.behaviour.traits import FLOW, Sources, Traits, choose_traits
from cotrace.clustering.partition import Choice, Partition, Proposal
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.sample import feasible_ks, sampling_notice
from cotrace.clustering.transformers import EDIT, dropped, edit_transformer, view_names
from cotrace.log.model import Log
from cotrace.metrics.silhouette import MEASURED
from cotrace.views.features import distinct_rows
from cotrace.views.profiles import OF_AMOUNTS, STANDARD

TRIED_KS = range(2, 13)
"""The numbers of clusters tried by default."""

_ROWS = 2000
"""The sample ends at this many distinct cases, which bounds the time. A 2% cluster keeps 40."""

COST_OF_A_CLUSTER = 0.35
"""What a further cluster must add to the score. Chosen on the logs that the separation was."""
_OVERFIT = 0.35
_EVIDENCE = 1.5
_CLOSEST = 1.5
_PER_DIFFERENCE = 0.1
_ONE_PLACE = 1.5
"""The factors in `_score`, chosen with that cost. A single choice makes about 1.5 differences."""
_TIE = 0.05
"""Splits whose separations are this close are told apart by their overfit. A judgement."""
_PATIENCE = 3
"""Without a range, the search ends after so many further clusters that do not pay. A judgement."""


def propose(problem: ClusteringProblem) -> Proposal:
    """The best splits for the k that was asked for, or else for each k that is worth trying."""
    options = problem.options
    ks = options.ks(TRIED_KS)
    sample = _sample_with(problem, kinds=ks[0])
    ks = feasible_ks(problem, ks, len(sample.rows))
    floor = problem.min_size_in_sample(len(sample.cases), deviations=0)
    search = Search(sample.rows, floor, problem.rng(), problem.progress)

    candidates: dict[int, Sequence[partition.Candidate]] = {}
    scores: dict[int, float] = {}
    for level in search.levels(ks[-1]):
        k = level.best.k
        if k < ks[0]:
            continue
        is_sound = level.best.smallest >= floor
        if candidates and not is_sound and not options.k_range:
            break
        candidates[k] = list(_partitions(problem, sample, search, level))
        scores[k] = candidates[k][0].score or 0
        if not options.k_range and k - _best_k(scores) >= _PATIENCE:
            break
    return Proposal(
        candidates=candidates, sample=sample.cases, views=sample.views, notices=sample.notices
    )


def choose(problem: ClusteringProblem, partitions: Mapping[int, Partition]) -> Choice:
    """The k up to which further clusters add `COST_OF_A_CLUSTER` to the score on average."""
    sound = problem.sound(partitions)
    k = _best_k({k: each.score or 0 for k, each in sound.items()})
    return Choice(k, f"{k} clusters, because {' and '.join(_reasons(problem, sound, k))}.")


def _reasons(problem: ClusteringProblem, sound: Mapping[int, Partition], k: int) -> Iterator[str]:
    """Why not fewer clusters, and why not more."""
    if len(sound) == 1:
        yield "no other number was tried or meets the size floor"
        return
    if k > min(sound):
        yield "fewer would lump together cases that behave differently"
    if k + 1 in sound:
        gain = (sound[k + 1].score or 0) - (sound[k].score or 0)
        yield (
            f"one more would {'add little' if gain > 0 else 'be too like another'} "
            f"(it gains {gain:.2f}; further ones must gain {COST_OF_A_CLUSTER:.2f} on average)"
        )
    elif k < problem.options.ks(TRIED_KS)[-1]:
        yield "no split into one more was found that meets the size floor"


def _best_k(scores: Mapping[int, float]) -> int:
    return max(scores, key=lambda k: scores[k] - COST_OF_A_CLUSTER * k)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Sample:
    """The positions of the `cases` searched on, their distinct `rows`, and each case's row.

    `numbers` has a row for each case, if the views are only own tables and attributes of numbers.
    """

    cases: Ints
    rows: Rows
    index: Ints
    numbers: Floats | None
    views: tuple[str, ...]
    notices: tuple[str, ...]


def _sample_with(problem: ClusteringProblem, kinds: int) -> _Sample:
    """A sample with so many distinct rows, if rare traits or the other standard views give them."""
    options, own = problem.options, problem.own_views
    views = view_names(options, own, default=FLOW)
    sample = _sample(problem, views, kinds, rare=False)
    if len(sample.rows) < kinds:
        sample = _sample(problem, views, kinds, rare=True)
    if len(sample.rows) < kinds and not options.views and not own:
        sample = _sample(problem, [*dict.fromkeys([*views, *STANDARD])], kinds, rare=True)
        notice = f"the steps alone cannot give {kinds} clusters, so resources and times count too"
        sample = replace(sample, notices=(notice, *sample.notices))
    return sample


def _sample(problem: ClusteringProblem, views: Sequence[str], kinds: int, rare: bool) -> _Sample:
    cases, is_whole = _drawn(problem, by_variants=set(views) <= set(FLOW), kinds=kinds, rare=rare)
    log = problem.seen.take(cases)
    edit = None
    if EDIT in views:
        edit = edit_transformer(problem.seen, problem.options, problem.progress)
    sources = Sources.of(log, views, problem.own_views, edit)
    traits, importance = choose_traits(log, views, sources.take(cases), rare=rare)
    matrix, index = traits.rows(log)
    matrix = matrix.astype(np.float64)
    matrix.eliminate_zeros()
    distinct, row_of = distinct_rows(matrix)
    index = row_of[index]
    weights = np.bincount(index).astype(np.float32)
    dense = distinct.astype(np.float32).toarray()

    used = {trait.view for trait, counts in zip(traits.columns, importance, strict=True) if counts}
    is_named = bool(problem.options.views or problem.own_views)
    notices = [dropped(problem.seen, view) for view in views if is_named and view not in used]
    if not is_whole:
        notices.append(sampling_notice(cases))
    return _Sample(
        cases=cases,
        rows=Rows(replace(traits, sources=sources), importance, dense, weights),
        index=index,
        numbers=_numbers(log, traits, used),
        views=tuple(view for view in views if view in used),
        notices=tuple(notices),
    )


def _numbers(log: Log, traits: Traits, views: set[str]) -> Floats | None:
    """The features that the traits cut, if all `views` are own tables or attributes of numbers."""
    if not views or views & {*FLOW, EDIT, *OF_AMOUNTS}:
        return None
    if not all(map(traits.sources.has_numbers, views)):
        return None
    tables = []
    for view in sorted(views):
        features = traits.sources.features(log, view)
        keys = {trait.key for trait in traits.columns if trait.view == view}
        places = [place for place, key in enumerate(features.keys) if key in keys]
        tables.append(features.matrix[:, places].toarray())
    return np.hstack(tables)


def _drawn(
    problem: ClusteringProblem, *, by_variants: bool, kinds: int, rare: bool
) -> tuple[Ints, bool]:
    """The first finished cases in the random order, and whether those are all of them.

    With `rare`, unfinished cases count too, and one case of each of the first variants is added.
    """
    order, variant_of = problem.order, problem.seen.traces.variants.index
    is_usable = np.ones(len(order), bool) if rare else ~problem.log.unfinished
    drawn = order[: problem.options.sample or MEASURED]
    drawn = drawn[is_usable[drawn]] if is_usable[drawn].any() else drawn
    most = problem.options.sample or max(_ROWS, 10 * kinds)
    if by_variants:
        new_variants = np.sort(first_of_each(variant_of[drawn]))
        most = int(np.append(new_variants[most:], len(drawn))[0])
    drawn = drawn[:most]
    if rare:
        needed = order[np.sort(first_of_each(variant_of[order]))[:kinds]]
        drawn = np.concatenate([drawn, needed[~np.isin(needed, drawn)]])
    return drawn, len(drawn) + int(np.count_nonzero(~is_usable)) >= problem.cases


def _partitions(
    problem: ClusteringProblem, sample: _Sample, search: Search, level: Level
) -> Iterator[partition.Candidate]:
    """The best split as one of all cases at hand, and one that is safer from the size floor."""
    safe_size = problem.min_size_in_sample(len(sample.cases))
    safe = (candidate for candidate in level.candidates if candidate.smallest >= safe_size)
    best = _least_overfitted(search, level)
    for candidate in dict.fromkeys([best, next(safe, best)]):
        traits, ignore = sample.rows.traits, problem.options.ignore
        mixture = Mixture(traits, candidate.fitted_counts, candidate.weights, ignore)
        score = _score(search, candidate)
        if problem.own_views:
            yield partition.Candidate(labels=mixture.labels(problem.seen), score=score)
        else:
            yield partition.Candidate(extender=mixture, score=score)


def _least_overfitted(search: Search, level: Level) -> Candidate:
    """The best split, unless one that nearly ties with it rests far less on chance.

    That matters for a few long traces, in which any cluster's chain gains much.
    """
    tied = [each for each in level.candidates if each.score >= level.best.score - _TIE]
    overfits = search.separation.overfit(np.array([each.counts for each in tied]))
    scores = np.array([each.score for each in tied]) - _OVERFIT * overfits
    return tied[scores.argmax()] if scores.max() > scores[0] + _TIE else level.best


def _score(search: Search, candidate: Candidate) -> float:
    """separation - 0.35 · overfit + 1.5 · log((0.1 + evidence) · (0.1 + least distinctness)).

    Two clusters' distinctness is their distance + 0.1 · max(0, their differences - 1.5).
    The separation rises with every cluster. The other terms make different ks comparable: a further
    cluster should explain much of the log, and not be nearly one that is there already.
    """
    counts = candidate.counts[candidate.counts[:, 0] > 0]
    evidence = search.separation.evidence(counts)
    beyond_one_place = np.maximum(differences(counts, search.rows) - _ONE_PLACE, 0)
    distinctness = distances(counts, search.rows.importance) + _PER_DIFFERENCE * beyond_one_place
    closest = distinctness.min() if len(counts) > 1 else 0
    separation = candidate.separation - _OVERFIT * search.separation.overfit(counts)
    return round(
        float(separation + _EVIDENCE * np.log(0.1 + evidence) + _CLOSEST * np.log(0.1 + closest)), 4
    )
