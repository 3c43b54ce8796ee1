"""The model of a split: a mixture with one membership for each case and a model for each view.

In a cluster, a case's steps follow a Markov chain, with each distinct step counted once. Each other
trait is a coin of its own, tossed if the case has the trait's parent. With the parts' weights w,

    log P(cluster | case) = log share + Σ over parts of w · log P(the part's traits | cluster) + c.

All of this is linear in the case's traits, and its coefficients follow from `counts`: for each
cluster, the number of its cases with each trait. Column 0 of the counts is the cluster's size.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace.clustering.behaviour.traits import REPEATS, STEPS, Sources, Traits, choose_traits
from cotrace.clustering.transformers import unfilled
from cotrace.log.model import Log
from cotrace.traits.table import members
from cotrace.traits.trait import FLOW
from cotrace.views.profiles import STANDARD

WEIGHTINGS = np.array([[0.6, 0.8, 0.4, 0.7], [0.3, 1, 0.3, 0.5], [1, 0.7, 0.5, 1]], np.float32)
"""Weights for activities, steps, repeats and any other view. The search uses the first row.

Leaning to the steps, as in the second, EM undoes a split by a single activity. Leaning to the
activities, as in the third, it undoes one by the order of steps. Those two serve where several
mixtures are tried."""

_TINY = np.float32(1e-9)


def weightings(traits: Traits) -> Floats:
    """The `WEIGHTINGS` with a column for each part of these traits."""
    parts = np.arange(len(traits.part_names))
    return WEIGHTINGS[:, np.minimum(parts, REPEATS + 1)]


def x_log_x(values: Floats) -> Floats:
    """x · log x, which is 0 at 0."""
    return values * np.log(values + _TINY)


class Likelihood:
    """From counts to log-probabilities. Counts may have any axes before that of the traits.

    Every estimate is shrunk to the whole log's by one case, so that nothing is impossible.
    """

    def __init__(self, traits: Traits, totals: Floats) -> None:
        self.parts, self.parents = traits.parts, traits.parents
        self.varying: Flags = np.minimum(totals, totals[self.parents] - totals) > 0.5
        first_step = int(np.count_nonzero(self.parts != STEPS))
        self.coins, self.steps = slice(0, first_step), slice(first_step, None)
        self._to_parents = np.eye(self.parents.max() + 1, dtype=np.float32)[self.parents]
        self._to_parents[~self.varying] = 0
        self._overall = (totals / (self._chances(totals) + _TINY)).clip(1e-6, 1 - 1e-6)

    def coefficients(self, counts: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """What each trait adds to a cluster's score by being there, and what absences add.

        The second is to be added to the first for a finished case. `weights`, by part, have the
        axes of `counts` before that of the clusters.
        """
        trait_weights = (weights[..., self.parts] * self.varying)[..., np.newaxis, :]
        rates = ((counts + self._overall) / (self._chances(counts) + 1)).clip(max=1 - 1e-7)
        present = np.log(rates) * trait_weights
        present[..., 0] = np.log(counts[..., 0] + _TINY)
        # A coin that fell "no" is its parent less the trait itself.
        lacking = np.log1p(-rates[..., self.coins]) * trait_weights[..., self.coins]
        absent = np.zeros_like(present)
        absent[..., self.coins] = -lacking
        absent[..., : self._to_parents.shape[1]] += lacking @ self._to_parents[self.coins]
        return present, absent

    def coin_entropies(self, counts: Floats) -> Floats:
        """For each coin, its tosses times its entropy, in nats."""
        having, tosses = counts[..., self.coins], counts[..., self.parents[self.coins]]
        return x_log_x(tosses) - x_log_x(having) - x_log_x(np.maximum(tosses - having, 0))

    def chain_entropy(self, counts: Floats) -> Floats:
        """The steps taken times the entropy of the next step, in nats."""
        taken = x_log_x(counts[..., self.steps]) @ self.varying[self.steps].astype(np.float32)
        return x_log_x(self._leaving(counts)).sum(axis=-1) - taken

    def _leaving(self, counts: Floats) -> Floats:
        """The steps taken from each activity, and from the start."""
        return counts[..., self.steps] @ self._to_parents[self.steps]

    def _chances(self, counts: Floats) -> Floats:
        """How often each trait could have been had."""
        coins = counts[..., self.parents[self.coins]]
        steps = self._leaving(counts)[..., self.parents[self.steps]]
        return np.concatenate([coins, steps], axis=-1)


@dataclass(frozen=True, eq=False)
class TraitModel:
    """Gives a case the cluster with the highest score, where scores are linear in its traits.

    It holds no case, and is the `Extender` of a split by behaviour or by examples.
    """

    traits: Traits

    @property
    def views(self) -> list[str]:
        """The views that it reads beside the flow's."""
        return self.traits.other_views

    @property
    def needs_attributes(self) -> bool:
        """Whether it reads more of a log than the activities, resources and times."""
        return any(view not in STANDARD for view in self.views)

    @property
    def is_storable(self) -> bool:
        """Whether JSON can hold it, which the edit view and a user's own tables prevent."""
        return self.traits.sources.edit is None and not self.traits.sources.own

    def labels(self, log: Log) -> Ints:
        """The likeliest cluster, from 0, of each case of `log`."""
        scores, index = self.scores(log)
        return scores.argmax(axis=1)[index]

    def probabilities(self, log: Log) -> Floats:
        """Each case's probability of belonging to each cluster, of shape (cases, k)."""
        scores, index = self.scores(log)
        return softmax(scores)[index]

    def scores(self, log: Log) -> tuple[Floats, Ints]:
        """Rows of each cluster's log-probability up to a constant, and each case's row."""
        raise NotImplementedError


def softmax(scores: Floats) -> Floats:
    """From log-probabilities up to a constant to probabilities, along the last axis."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Mixture(TraitModel):
    """A fitted mixture: each cluster's `counts`, and the parts' `weights`.

    An unfinished case is judged by what it has done so far, not by its end or by what it lacks.
    """

    counts: Floats
    weights: Floats

    def __post_init__(self) -> None:
        # Short numbers, so that the stored model is small and gives the very same labels.
        object.__setattr__(self, "counts", np.round(self.counts.astype(np.float64), 2))
        object.__setattr__(self, "weights", np.round(self.weights.astype(np.float64), 4))

    @classmethod
    def fit(cls, log: Log, labels: Ints, k: int, views: Sequence[str] = FLOW) -> "Mixture":
        """The mixture over these profiles that best tells any `k` given clusters apart."""
        sources = Sources(views=views).fitted(log, np.arange(len(log)))
        traits, _ = choose_traits(log, sources)
        rows, index = traits.rows(log)
        finished_in = np.bincount(labels[~log.unfinished], minlength=k)
        teaches = ~log.unfinished | (finished_in == 0)[labels]
        counts = (members(np.where(teaches, labels, -1), k, index) @ rows).toarray()
        mixtures = [cls(traits, counts, weights) for weights in weightings(traits)]
        return max(mixtures, key=lambda each: np.count_nonzero(each.labels(log) == labels))

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.counts)

    @property
    def view_weights(self) -> dict[str, float]:
        """The weight of each part that has traits."""
        parts = np.unique(self.traits.parts[self._likelihood.varying]).tolist()
        names = self.traits.part_names
        return {names[part]: float(self.weights[part]) for part in parts if self.weights[part]}

    def scores(self, log: Log) -> tuple[Floats, Ints]:
        """Rows of each cluster's log-probability up to a constant, and each case's row."""
        rows, index = self.traits.rows(log)
        is_filled = [name not in unfilled(log) for name in self.traits.part_names]
        present, absent = self._likelihood.coefficients(self.counts, self.weights * is_filled)
        present[self.counts[:, 0] == 0, 0] = -1e9
        finished = rows @ (present + absent).T
        if not log.unfinished.any():
            return finished, index
        open_rows, open_index = np.unique(index[log.unfinished], return_inverse=True)
        so_far = rows[open_rows] @ np.where(self.traits.ends, 0, present).T
        index = index.copy()
        index[log.unfinished] = len(finished) + open_index
        return np.vstack([finished, so_far]), index

    def to_json(self) -> dict[str, Any]:
        """The mixture as plain lists and numbers, if it `is_storable`."""
        numbers = {"counts": self.counts.tolist(), "weights": self.weights.tolist()}
        return self.traits.to_json() | numbers

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Mixture":
        """The mixture that `to_json` gave. Raises a `ValueError` if its parts do not fit."""
        traits = Traits.from_json(data)
        counts, weights = np.array(data["counts"], float), np.array(data["weights"], float)
        fits = counts.shape[1:] == (len(traits),) and weights.shape == (len(traits.part_names),)
        if not (fits and all(np.isfinite(a).all() and (a >= 0).all() for a in (counts, weights))):
            raise ValueError("the mixture's traits, counts and weights do not fit together")
        return cls(traits, counts, weights)

    @cached_property
    def _likelihood(self) -> Likelihood:
        return Likelihood(self.traits, self.counts.sum(axis=0))
