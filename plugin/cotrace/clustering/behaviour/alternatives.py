"""Other ways in which a log divides: by its flow, by teams, by speed.

Each is an ordinary run with other views, so that its options give it again. A cheap test on a
sample comes first, and most logs pass none.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import InputError
from cotrace.clustering.behaviour.criterion import TRIED_KS
from cotrace.clustering.behaviour.sample import DISTINCT_CASES
from cotrace.clustering.behaviour.traits import natural_cuts
from cotrace.clustering.partition import Alternative, Clustering
from cotrace.clustering.problem import ClusteringProblem
from cotrace.log.model import Log
from cotrace.log.sampling import drawn_order
from cotrace.metrics.agreement import agreement, explained_share
from cotrace.traits.trait import FLOW
from cotrace.views.profiles import resource

_MOST_RESOURCES = 250
"""The busiest resources, among whom teams are looked for. Time grows with their cube."""
_DAMPING = 0.002
"""A resource counts as having this share of the cases more. At 0 two who share one case are a
team; much higher, a small team is overlooked."""
_TEAM = 0.8
"""An eigenvalue above this is a team. At 1 its members could meet no others, and much lower any
division of labour would count."""
_TWO_SPEEDS = 0.85
"""The share of the durations' variance that one cut must explain. Lower would cut up one cloud, as
an even distribution has 0.75; higher overlooks two speeds that vary."""
_SAME = 0.7
"""The adjusted Rand index above which a run has found the two speeds. Lower would call another
split "by speed", and higher fails on the cases in between."""


def alternatives(
    problem: ClusteringProblem, chosen: Clustering, run: Callable[[ClusteringProblem], Clustering]
) -> Iterator[Alternative]:
    """The clear splits by other views, of whose entropy the chosen one explains under half."""
    drawn = drawn_order(problem.log.ids, problem.options.seed, DISTINCT_CASES)
    is_finished = ~problem.log.unfinished[drawn]
    cases = drawn[is_finished]
    if not len(cases):
        return
    sample, labels = problem.log.take(cases), chosen.partition.labels[cases]

    def attempt(
        description: str, options: dict[str, Any], expected: Ints | None = None
    ) -> Iterator[Alternative]:
        plain = replace(problem.options, k=None, k_range=(), split=())
        wanted = replace(plain, by=(), topics=None, topic_file=None, **options)
        backend = problem.backend.for_run(wanted, problem.progress)
        other = ClusteringProblem(backend, wanted, {}, problem.progress)
        try:
            found = run(other)
        except InputError:  # the cases are alike in that view
            return
        theirs = found.partition.labels[other.order[:DISTINCT_CASES]][is_finished]
        is_strong = expected is None or agreement(theirs, expected)["ari"] >= _SAME
        meets_floor = min(found.partition.sizes) >= other.min_cluster_size
        if is_strong and meets_floor and explained_share(theirs, labels) < 0.5:
            yield Alternative(found, description, options)

    if not set(FLOW) & set(chosen.views):
        yield from attempt("by what the cases do", {"views": FLOW})
    if "resource" not in chosen.views and (teams := _teams(sample)) > 1:
        options = {"views": ("resource",), "k": min(teams, TRIED_KS[-1])}
        yield from attempt("by the team that does the work", options)
    if "performance" not in chosen.views:
        is_slow = _two_speeds(sample, problem.options.min_share)
        if is_slow is not None and explained_share(is_slow, labels) < 0.5:
            yield from attempt("by speed", {"views": ("performance",), "k": 2}, is_slow)


def _teams(sample: Log) -> int:
    """How many groups of resources seldom share a case, by correspondence analysis."""
    touched = (resource(sample).matrix > 0).astype(np.float32)
    each = touched.sum(axis=1)
    if np.median(each) <= 1:  # where people work alone, any grouping of them looks perfect
        return 1
    busiest = np.argsort(-touched.sum(axis=0), kind="stable")[:_MOST_RESOURCES]
    shares = touched[:, busiest].toarray() / np.maximum(each, 1)[:, np.newaxis]
    scaled = shares / np.sqrt(shares.sum(axis=0) + _DAMPING * len(sample))
    eigenvalues = np.linalg.eigvalsh(scaled.T @ (scaled * each[:, np.newaxis]))
    return int(np.count_nonzero(eigenvalues > _TEAM * eigenvalues[-1]))


def _two_speeds(sample: Log, min_share: float) -> Ints | None:
    """1 for each slow case and 0 for each fast one, if the durations fall into two clear groups."""
    durations = np.nan_to_num(sample.durations.cases)
    ordered = np.sort(durations)
    for below, explained in natural_cuts(ordered, 1):
        smaller_side = min(below, len(sample) - below)
        if explained >= _TWO_SPEEDS and smaller_side >= min_share * len(sample):
            return (durations >= ordered[below]).astype(np.int64)
    return None
