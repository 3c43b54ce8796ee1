"""Algorithm 1, CoTraDiC. Several runs advance together and share each pass over the distances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cotrace.arrays import Floats, Ints, first_seen
from cotrace.cotraining.consensus import consensus
from cotrace.cotraining.projection import Projected
from cotrace.progress import Progress
from cotrace.space.medoids import Effort, k_medoids
from cotrace.space.space import Space

_AHEAD = 4
"""Where distances are not held, rounds are far cheaper than scoring: so many share one pass."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`k` clusters in the consensus and `view_ks` in the views, for at most `rounds` rounds."""

    k: int
    view_ks: Sequence[int]
    rounds: int
    effort: Effort


@dataclass(frozen=True, eq=False)
class Round:
    """The views' clusterings after a round, and their consensus."""

    clusterings: Sequence[Ints]
    consensus: Ints


@dataclass(eq=False)
class Run:
    """One run. Round 0 is the ensemble; `silhouettes` ends at the round where the run stopped."""

    rng: np.random.Generator
    rounds: list[Round] = field(default_factory=list)
    silhouettes: list[float] = field(default_factory=list)
    projected: list[Projected] = field(default_factory=list)

    @property
    def worsened(self) -> bool:
        """Whether the last round lowered the silhouette (line 17)."""
        return len(self.silhouettes) > 1 and self.silhouettes[-1] < self.silhouettes[-2] - 1e-6

    @property
    def settled(self) -> bool:
        """Whether the last round left the consensus as it was."""
        last = [first_seen(step.consensus) for step in self.rounds[: len(self.silhouettes)][-2:]]
        return len(last) == 2 and np.array_equal(last[0], last[1])

    @property
    def labels(self) -> Ints:
        """The result: the last consensus, or the one before if that was better (lines 18-22)."""
        return self.rounds[len(self.silhouettes) - 1 - self.worsened].consensus


def cotrain(
    space: Space,
    plan: Plan,
    rngs: Sequence[np.random.Generator],
    score: Callable[[Ints], Floats],
    progress: Progress,
) -> list[Run]:
    """Run Algorithm 1 once for each random generator. With one view there is no co-training.

    `score` gives the silhouette of each row of labels, for the stopping rule.
    """
    runs = [Run(rng) for rng in rngs]
    for run in runs:
        progress("co-training", 0)
        first = [_cluster_view(space, view, plan, run.rng) for view in range(len(space.views))]
        run.rounds.append(Round(first, consensus(first, space.weights, plan.k, run.rng)))
    last = plan.rounds if len(space.views) > 1 else 0
    if last:
        _project(space, runs)
    active = runs
    while active:
        for run in active:
            progress("co-training", 1 - len(active) / len(runs))
            for _ in range(min(1 if space.held else _AHEAD, last + 1 - len(run.rounds))):
                _advance(run, space, plan)
        _judge(active, score)
        active = [r for r in active if not (r.worsened or r.settled or len(r.rounds) > last)]
    return runs


def _cluster_view(space: Space, view: int, plan: Plan, rng: np.random.Generator) -> Ints:
    index = space.views[view].index
    weights = np.bincount(index, space.weights).astype(np.float32)
    k = plan.view_ks[view]
    return k_medoids(space.kernels[view].block, weights, k, plan.effort, rng)[index]


def _project(space: Space, runs: Sequence[Run]) -> None:
    """Lines 12-13 of the first round: the only step that reads the original distances."""
    for view in range(len(space.views)):
        others = [_others(run.rounds[0].clusterings, view) for run in runs]
        labels = np.array(others).reshape(-1, len(space))
        sums = iter(space.sums(view, labels, int(labels.max()) + 1))
        for run, clusterings in zip(runs, others, strict=True):
            own = np.vstack([next(sums)[: labels.max() + 1] for labels in clusterings])
            run.projected.append(Projected.of(own, clusterings, space.weights))


def _advance(run: Run, space: Space, plan: Plan) -> None:
    """Lines 11-16: cluster each view's co-trained distances, then project them again."""
    clusterings = [
        k_medoids(projected.block, space.weights, k, plan.effort, run.rng)
        for projected, k in zip(run.projected, plan.view_ks, strict=True)
    ]
    run.rounds.append(Round(clusterings, consensus(clusterings, space.weights, plan.k, run.rng)))
    run.projected = [
        projected.onto(_others(clusterings, view), space.weights)
        for view, projected in enumerate(run.projected)
    ]


def _judge(runs: Sequence[Run], score: Callable[[Ints], Floats]) -> None:
    """Score the new rounds of all runs at once, and take each run as far as its stopping rule."""
    fresh = [(run, step) for run in runs for step in run.rounds[len(run.silhouettes) :]]
    found = score(np.array([step.consensus for _, step in fresh]))
    for (run, _), silhouette in zip(fresh, found.tolist(), strict=True):
        if not (run.worsened or run.settled):
            run.silhouettes.append(silhouette)


def _others(clusterings: Sequence[Ints], view: int) -> list[Ints]:
    return [labels for other, labels in enumerate(clusterings) if other != view]
