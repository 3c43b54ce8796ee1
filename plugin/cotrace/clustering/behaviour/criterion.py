"""The criterion `behaviour`: `TraceClustering` with the views and options of a run."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from cotrace._utils.errors import counted, spell
from cotrace.clustering.behaviour.estimator import TraceClustering
from cotrace.clustering.behaviour.mixture import TraitModel
from cotrace.clustering.behaviour.rows import Rows
from cotrace.clustering.behaviour.sample import Sample
from cotrace.clustering.behaviour.search import MOST_CLUSTERS
from cotrace.clustering.behaviour.traits import Sources
from cotrace.clustering.partition import Candidate, Choice, Partition, Proposal
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.sample import feasible_ks, sampling_notice
from cotrace.clustering.transformers import EDIT, dropped, edit_transformer, view_names
from cotrace.traits.trait import FLOW
from cotrace.views.profiles import STANDARD

TRIED_KS = range(2, MOST_CLUSTERS + 1)
"""The numbers of clusters tried by default."""


def propose(problem: ClusteringProblem) -> Proposal:
    """The best split for the k that was asked for, or else for each k that is worth trying."""
    options, sources = problem.options, sources_of(problem)
    ks, notices = options.ks(TRIED_KS), []
    sample = Sample.of(problem.seen, sources, size=options.sample, k=ks[0], seed=options.seed)
    if len(sample.rows) < ks[0] and not options.views and not problem.own_views:
        sources = replace(sources, views=[*dict.fromkeys([*sources.views, *STANDARD])])
        sample = Sample.of(problem.seen, sources, size=options.sample, k=ks[0], seed=options.seed)
        notices.append(
            f"the steps alone cannot give {ks[0]} clusters, so resources and times count too"
        )
    ks = feasible_ks(problem, ks, len(sample.rows))
    asked = ks if options.k or options.k_range else None
    estimator = TraceClustering(asked, problem.min_cluster_size / problem.cases, options.seed)
    estimator.search(sample, problem.cases, problem.progress)

    group_sizes = sample.group_sizes
    small = int(np.count_nonzero(group_sizes < problem.min_size_in_sample(len(sample.cases))))
    candidates = {}
    for k, mixture in estimator.mixtures_.items():
        small_groups = small if 1 < len(group_sizes) <= k else 0
        found = candidate(problem, mixture)
        candidates[k] = [replace(found, score=estimator.scores_[k], small_groups=small_groups)]
    if len(sample.cases) + np.count_nonzero(problem.seen.unfinished) < problem.cases:
        notices.append(sampling_notice(sample.cases))
    return Proposal(
        candidates=candidates,
        sample=sample.cases,
        views=used_views(sample.rows),
        notices=(*dropped_views(problem, sample.rows), *notices),
    )


def sources_of(problem: ClusteringProblem) -> Sources:
    """The views that the user named, or else the flow's."""
    views = view_names(problem.options, problem.own_views, default=FLOW)
    if EDIT not in views:
        return Sources(views=views, own=problem.own_views)
    edit = edit_transformer(problem.seen, problem.options, problem.progress)
    return Sources(views=views, own=problem.own_views, edit=edit)


def candidate(problem: ClusteringProblem, model: TraitModel) -> Candidate:
    """The split that a model gives. With the user's own tables it serves no other log."""
    if not problem.own_views:
        return Candidate(extender=model)
    whole = replace(model, traits=model.traits.with_tables(problem.own_views))
    return Candidate(labels=whole.labels(problem.seen))


def used_views(rows: Rows) -> tuple[str, ...]:
    """The views that tell some of these cases apart."""
    used = {trait.view for trait in compress(rows.traits.columns, rows.importance)}
    return tuple(view for view in rows.traits.sources.views if view in used)


def dropped_views(problem: ClusteringProblem, rows: Rows) -> list[str]:
    """A notice for each view that the user named, and that tells no cases apart."""
    if not problem.options.views and not problem.own_views:
        return []
    used = used_views(rows)
    return [dropped(problem.seen, view) for view in rows.traits.sources.views if view not in used]


def choose(problem: ClusteringProblem, partitions: Mapping[int, Partition]) -> Choice:
    """The k with the highest score."""
    scores = {k: each.score or 0 for k, each in problem.sound(partitions).items()}
    k = max(scores, key=scores.__getitem__)
    return Choice(k, " ".join(_reasons(problem, scores, k, min(partitions))))


def _reasons(
    problem: ClusteringProblem, scores: Mapping[int, float], k: int, first: int
) -> Iterator[str]:
    """Which numbers of clusters were compared, and why no others were."""
    ks = problem.options.ks(TRIED_KS)
    if len(scores) > 1:
        yield f"{k} clusters score highest of the numbers from {min(scores)} to {max(scores)}."
    else:
        yield f"{k} clusters."
    if first > ks[0]:
        yield f"Fewer were not tried, as {counted(first, 'group')} of cases do unrelated things."
    if k == ks[-1]:
        yield f"No more were tried, so the log may have more groups; try a larger {spell('k')}."
    elif k == max(scores):
        yield "No split into more was found that meets the size floor."
