"""Sparse tables of a log's variants, and from them a guess at precision that needs no mining."""

import numpy as np
from scipy.sparse import csr_array

from cotrace._utils.arrays import Floats, Ints, numbering
from cotrace.log.sequences import Sequences
from cotrace.traits.table import flow

_PSEUDOCOUNT = 0.01
"""Cases added to every step. At 0 an unseen step would cost infinitely much, and near 1 it would
cost hardly more than one that a single case takes."""


class Behaviour:
    """What the variants do. A cluster is given as `counts`: its number of cases of each variant.

    `steps` (variants × steps) counts the directly-follows pairs, the start and the end included.
    `traits` (variants × traits) marks the activities, those that repeat, and the steps.
    """

    def __init__(self, variants: Sequences) -> None:
        self.variants = variants
        steps, traits = variants.steps, flow(variants)
        self.steps = self._table(steps.owners, steps.pairs.index, len(steps.pairs.sources))
        self.traits = traits.matrix[traits.index]
        self._sources = steps.pairs.sources
        self._onward = steps.pairs.targets < len(variants.names)
        prefix, self._parents, self._lasts = _prefixes(variants)
        self._by_prefix = self._table(variants.owners, prefix - 1, len(self._parents)).T
        self._by_step = self.steps.T

    def precision(self, counts: Floats) -> float:
        """The escaping-edges precision of the cluster's directly-follows graph."""
        used = (self._by_step @ counts > 0) & self._onward
        offered = np.bincount(self._sources[used], minlength=len(self.variants.names) + 1)
        cases = self._by_prefix @ counts
        going_on = np.bincount(self._parents, cases, len(self._lasts))
        taken = np.bincount(self._parents, cases > 0, len(self._lasts))
        allowed = (going_on * offered[self._lasts]).sum()
        return float((going_on * taken).sum() / allowed) if allowed else 1.0

    def surprise(self, counts: Floats) -> Floats:
        """For each variant, minus the log-likelihood under the cluster's Markov chain."""
        seen = self._by_step @ counts + _PSEUDOCOUNT
        return self.steps @ -np.log(seen / (np.bincount(self._sources, seen) + 1)[self._sources])

    def rarest_step(self, counts: Floats) -> Floats:
        """For each variant, how often the cluster takes the step of it that it takes least."""
        seen = self._by_step @ counts
        return np.minimum.reduceat(seen[self.steps.indices], self.steps.indptr[:-1])

    def _table(self, rows: Ints, columns: Ints, width: int) -> csr_array:
        return csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(self.variants), width))


def _prefixes(variants: Sequences) -> tuple[Ints, Ints, Ints]:
    """Number the prefixes, the empty one 0.

    Gives the prefix that each event ends, the parents of prefixes 1 and up, and each prefix's last
    activity.
    """
    numbers = numbering()
    numbers[0, len(variants.names)]  # looking a key up numbers it: this is the empty prefix
    ended = []
    for index in range(len(variants)):
        prefix = 0
        for code in variants[index].tolist():
            prefix = numbers[prefix, code]
            ended.append(prefix)
    parents, lasts = np.array(list(numbers)).T
    return np.array(ended, np.int64), parents[1:], lasts
