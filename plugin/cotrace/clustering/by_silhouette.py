"""The criterion `silhouette`: the best split of a method, at a k that scores near the best."""

from collections.abc import Callable, Mapping, Sequence
from statistics import mean

from cotrace.clustering.measuring import silhouettes
from cotrace.clustering.partition import Choice, Partition, Proposal
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.registry import method_entry
from cotrace.clustering.sample import TRIED_KS, Sample, feasible_ks

_CLOSE = 0.1
"""A larger k is preferred while its silhouette is within this share of the best. At 0 nearly
every log would get two clusters, and far above this every log the most that are tried."""
_LOPSIDED = 0.9
"""A split with more than this share of the cases in one cluster only sets outliers apart. A lower
limit would also pass over a main flow beside a few real exceptions."""
_RIVAL = 1 / 3
"""A lopsided split is kept only if no other reaches this share of its silhouette. Outliers score
high, so at 1 they would always win; at 0 any even split would, however poor."""


def propose(problem: ClusteringProblem) -> Proposal:
    """The candidates of the method that the options name."""
    return propose_on(Sample(problem))


def propose_on(sample: Sample) -> Proposal:
    """The same, for a caller that goes on to use the sample's distances."""
    method: Callable[[Sample, Sequence[int]], Proposal]
    method = method_entry(sample.problem.options.method).load()
    ks = sample.problem.options.ks(TRIED_KS)
    return method(sample, feasible_ks(sample.problem, ks, len(sample.distinct)))


def choose(problem: ClusteringProblem, partitions: Mapping[int, Partition]) -> Choice:
    """The largest k whose silhouette in the chosen views is close to the best.

    Splits that miss the floor or have too few clusters are passed over, and so are lopsided ones.
    """
    splits = {each.parts: each.labels for each in partitions.values()}
    found = silhouettes(problem.backend, problem.options, problem.views, splits, problem.progress)
    measured = dict(zip(splits, found, strict=True))
    sound = problem.sound(partitions)
    views = [view.name for view in problem.views.chosen]
    scores = {k: mean(measured[p.parts].views[view] for view in views) for k, p in sound.items()}
    even = {k: scores[k] for k, p in sound.items() if max(p.sizes) <= _LOPSIDED * sum(p.sizes)}
    if even and max(even.values()) >= _RIVAL * max(scores.values()):
        scores = even
    best = max(scores.values())
    k = max(k for k in scores if scores[k] >= best - _CLOSE * abs(best))
    reason = f"{k} is the largest k whose silhouette is within {_CLOSE:.0%} of the best"
    if passed_over := [str(other) for other in partitions if other not in scores]:
        reason += f", passing over {', '.join(passed_over)} for too small or too uneven clusters"
    return Choice(k, f"{reason}.", measured)
