"""Random moves of variants between clusters.

A split is seen as `counts`, of shape (k, variants). A move has the same shape, and gives the
cluster that those cases go to.
"""

from functools import cached_property

import numpy as np

from cotrace.arrays import Flags, Floats, Ints
from cotrace.models.stand_in import Behaviour

_EVERYWHERE = 0.2
"""How often the variants leave all clusters, not one."""

_SCATTER = 0.3
"""How often each variant goes to the cluster that suits it best, not all to the same."""

_RENEW = 0.2
"""How often the receiving cluster is emptied first."""


class Moves:
    """Draws moves from one split."""

    def __init__(self, behaviour: Behaviour, counts: Floats, rng: np.random.Generator) -> None:
        self._behaviour, self._counts, self._rng = behaviour, counts, rng

    def draw(self) -> Ints:
        """One move, which may change nothing or leave a cluster too small."""
        rng, (k, variants) = self._rng, self._counts.shape
        source, target = rng.choice(k, 2, replace=False)
        others = np.arange(k) != target
        sources = others if rng.random() < _EVERYWHERE else np.arange(k) == source
        choosers = (self._rare, self._odd, self._with_trait, self._one, self._at_home)
        chosen = choosers[rng.integers(len(choosers))](self._counts[sources].sum(axis=0), target)
        move = np.repeat(np.arange(k)[:, None], variants, axis=1)
        style = rng.random()
        if style < _SCATTER:
            move[source, chosen] = self._best_beside(source)[chosen]
            return move
        if style > 1 - _RENEW:
            heir = rng.choice(np.flatnonzero(others))
            move[target] = heir if rng.random() < 0.5 else self._best_beside(target)
        move[np.ix_(sources, chosen)] = target
        return move

    def _rare(self, counts: Floats, target: int) -> Flags:
        """The least frequent variants, the longest first."""
        return self._first(counts, np.lexsort((-self._behaviour.variants.lengths, counts)))

    def _odd(self, counts: Floats, target: int) -> Flags:
        """The variants with the rarest steps."""
        return self._first(counts, np.argsort(self._behaviour.rarest_step(counts), kind="stable"))

    def _with_trait(self, counts: Floats, target: int) -> Flags:
        """The variants that have some trait, or that lack it."""
        traits = self._behaviour.traits
        having = traits.T @ counts
        dividing = np.flatnonzero((having > 0) & (having < counts.sum()))
        if not len(dividing):
            return self._one(counts, target)
        trait = self._rng.choice(dividing)
        has: Flags = traits @ (np.arange(len(having)) == trait) > 0
        fewer = having[trait] < counts.sum() / 2
        return has if fewer or self._rng.random() < 0.3 else ~has

    def _one(self, counts: Floats, target: int) -> Flags:
        """One variant, more likely a frequent one."""
        return np.arange(len(counts)) == self._rng.choice(len(counts), p=counts / counts.sum())

    def _at_home(self, counts: Floats, target: int) -> Flags:
        """Variants whose steps the target has already, those that suit it best first."""
        known = self._behaviour.rarest_step(self._counts[target]) > 0
        if self._rng.random() < 0.3:
            return known
        per_step = self._surprise[target] / (self._behaviour.variants.lengths + 1)
        return self._first(counts, np.lexsort((per_step, ~known)))

    def _first(self, counts: Floats, order: Ints) -> Flags:
        """The first few of the variants present, their number drawn on a linear or a log scale."""
        present = order[counts[order] > 0]
        share = self._rng.random()
        few = len(present) * share if self._rng.random() < 0.5 else len(present) ** share
        chosen = np.zeros(len(counts), bool)
        chosen[present[: max(int(few), 1)]] = True
        return chosen

    def _best_beside(self, cluster: int) -> Ints:
        others = np.delete(np.arange(len(self._counts)), cluster)
        return others[self._surprise[others].argmin(axis=0)]

    @cached_property
    def _surprise(self) -> Floats:
        return np.array([self._behaviour.surprise(counts) for counts in self._counts])
