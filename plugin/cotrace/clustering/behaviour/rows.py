"""Cases as the distinct rows of their traits, and the arithmetic that is done on many at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotrace._utils.arrays import Floats, Ints, first_of_each
from cotrace.clustering.behaviour.mixture import Likelihood
from cotrace.clustering.behaviour.traits import Sources, Traits, choose_traits
from cotrace.log.model import Log


@dataclass(frozen=True, eq=False)
class Rows:
    """A dense `matrix` of the distinct rows of traits among some cases, in a fixed order.

    `weights` has each row's number of cases, and `index` each case's row. `importance` says how
    much each trait counts, from 0 for one that is only there as a parent.
    """

    traits: Traits
    importance: Floats
    matrix: Floats
    weights: Floats
    index: Ints

    @classmethod
    def of(
        cls, log: Log, sources: Sources, *, groups: Ints | None = None, rare: bool = False
    ) -> "Rows":
        """These cases, in the traits that `choose_traits` gives for the same arguments."""
        traits, importance = choose_traits(log, sources, groups=groups, rare=rare)
        return cls.in_traits(log, traits, importance)

    @classmethod
    def in_traits(cls, log: Log, traits: Traits, importance: Floats) -> "Rows":
        """These cases in given traits."""
        sparse, index = traits.rows(log)
        matrix = sparse.toarray()
        packed = np.packbits(matrix > 0, axis=1)
        _, row_of = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
        index = row_of[index]
        weights = np.bincount(index).astype(np.float32)
        return cls(traits, importance, matrix[first_of_each(row_of)], weights, index)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def totals(self) -> Floats:
        """The cases with each trait; the first is the number of all."""
        return self.weights @ self.matrix

    @cached_property
    def likelihood(self) -> Likelihood:
        """The mixture's arithmetic for these traits."""
        return Likelihood(self.traits, self.totals)

    @cached_property
    def rates(self) -> Floats:
        """Each trait's share of the cases that have its parent."""
        return self.totals / np.maximum(self.totals[self.traits.parents], 1)

    @cached_property
    def residuals(self) -> Floats:
        """Each row's traits, less the trait's rate where the row has its parent."""
        return self.matrix - self.matrix.take(self.traits.parents, axis=1) * self.rates

    @cached_property
    def covariances(self) -> Floats:
        """The covariances of the `residuals`, of shape (traits, traits)."""
        scaled = self.residuals * np.sqrt(self.weights / self.totals[0])[:, np.newaxis]
        return scaled.T @ scaled

    @cached_property
    def uniqueness(self) -> Floats:
        """For each trait, 1 / Σ r⁴ over its correlations r with the traits of its part.

        That is 1 for a trait that is independent of the others, and 1 / n for each of n that
        always go together. Each trait counts by its importance.
        """
        deviations = np.sqrt(self.covariances.diagonal()) + 1e-6
        squares = np.square(self.covariances / deviations / deviations[:, np.newaxis])
        same_part = self.traits.parts == self.traits.parts[:, np.newaxis]
        redundancy = self.importance @ (np.square(squares) * same_part)
        return self.importance / np.maximum(redundancy, 1) * self.likelihood.varying

    def counts(self, labels: Ints, k: int) -> Floats:
        """Each cluster's cases with each trait: (splits, k, traits) for (splits, rows) labels."""
        return self.counts_of(labels[:, np.newaxis] == np.arange(k)[:, np.newaxis])

    def counts_of(self, memberships: Floats) -> Floats:
        """The same for any sets of rows, given by memberships along the last axis."""
        counts = (memberships * self.weights).reshape(-1, len(self)) @ self.matrix
        return counts.reshape(*memberships.shape[:-1], -1)

    def log_odds(self, counts: Floats, weights: Floats) -> Floats:
        """Each row's score in each cluster of each split's mixture: (splits, k, rows).

        `weights` are by part, the same for all splits or with a row for each.
        """
        present, absent = self.likelihood.coefficients(counts, weights)
        scores = (present + absent).reshape(-1, counts.shape[2]) @ self.matrix.T
        return scores.reshape(*counts.shape[:2], -1)

    def memberships(self, counts: Floats, weights: Floats) -> Floats:
        """The E-step of EM: the `log_odds` as probabilities. `counts_of` is the M-step."""
        odds = self.log_odds(counts, weights)
        odds -= odds.max(axis=1, keepdims=True)
        # The clip keeps subnormal numbers, which are slow, out of the next product.
        np.exp(np.maximum(odds, -30, out=odds), out=odds)
        odds /= odds.sum(axis=1, keepdims=True)
        return odds
