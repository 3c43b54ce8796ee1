"""The objective of the default criterion. Every term and factor of it is in this file.

    score = separation - 0.4 · overlap - unrelatedness · max(0, k - separate groups)

    separation = Σ over the views of  log(1 + decided + confined) + 0.25 · log(1 + information)
                 + log(1 + confined steps and repeats)
                 + 0.2 · (gain - size entropy) + 0.2 · max(0, gain - 1.5 · size entropy)
                 - 0.5 · log(max(size entropy, 0.2))

For each k, the search keeps the split with the highest separation. Among those, the score chooses
k. The views of the sum are the activities and each further view that the user names.
docs/method.md explains each term, and gives what it adds.

A trait has the entropy H, of which knowing the cluster removes I. Many traits can say one thing,
as do all activities of a long optional branch, so each counts with its `Rows.uniqueness` u.

    information   Σ I over a view's traits
    decided       Σ u · (I / (H + 0.1))²
    confined      Σ u · c · (1 - support)³, with the `support` and the factor c of `Separation`
    gain          what the clusters' own Markov chains gain over one chain, in nats a case
    size entropy  the entropy of the clusters' shares of the cases
    overlap       Σ over the clusters of max(0, the similarity to the most similar other one - 0.2)
    unrelatedness the chance that two cases lie in different `sample.separate_groups`; mostly 0
"""

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace.clustering.behaviour.mixture import x_log_x
from cotrace.clustering.behaviour.rows import Rows
from cotrace.clustering.behaviour.traits import ACTIVITIES, REPEATS

OVERLAP = 0.4
"""Lower gives more clusters, some nearly alike. Higher joins close versions of one process."""
_FREE_SIMILARITY = 0.2
"""Clusters less similar than this cost nothing. Lower joins processes that only share a few common
steps, once there are many; higher splits a process at each of its branches."""
INFORMATION = 0.25
"""Lower prefers a small, sharp difference to a broad one. Higher cuts along long branches."""
DEPENDENCE, LONE_CHOICES = 0.2, 1.5
"""Splitting on one free choice gains the chains exactly the size entropy, so gain beyond that shows
choices that depend on each other. A lower factor overlooks versions that only reorder steps. A
higher one splits on the order of parallel steps, which gains up to about `LONE_CHOICES` times."""
SIZES = 0.5
"""Even clusters decide more traits, which this offsets. Lower cuts large groups in half, and higher
prefers slivers."""
_SLIVER = 0.2
"""The size entropy of 5% against 95%; a more lopsided split gains no more by it. Lower lets a few
odd cases against all others be the result, and higher overlooks a small, real group."""
_FAINT_ENTROPY, _FAINT_SHARE = 0.1, 0.3
"""These damp rare traits, which are decided and confined by chance. Higher values would also
silence the traits of small groups."""


class Separation:
    """Scores splits from their counts: for each cluster, its number of cases with each trait.

    The separation is a function of the sum of the clusters' `terms`. So scoring a split in which
    one cluster is halved, or two are merged, costs only the terms of those.

    A trait's *support* is about the share of the cases in whose clusters it occurs:
    (Σ over the clusters of share · (rate / overall rate) ^ 1/4) ^ 4/3. Shares and rates are among
    the cases that have the trait's parent. With s the trait's share of all cases and r its overall
    rate, c = 1.3 · s / (s + 0.3) / (1 - r / 2)³, as a common trait cannot be confined far.
    """

    def __init__(self, rows: Rows) -> None:
        self._likelihood, self._parents = rows.likelihood, rows.traits.parents
        self._cases = rows.totals[0]
        self._whole = self.terms(rows.totals)
        coins, parts = self._likelihood.coins, rows.traits.parts
        self._supports = slice(coins.stop, -2)

        views = [ACTIVITIES, *range(REPEATS + 1, len(rows.traits.part_names))]
        in_view = (parts[:, np.newaxis] == views) * (rows.importance > 0)[:, np.newaxis]
        is_step_or_repeat = rows.traits.is_step_or_repeat
        shares = rows.totals / self._cases
        c = (1 + _FAINT_SHARE) * shares / (shares + _FAINT_SHARE) / (1 - rows.rates / 2) ** 3
        decidable = rows.uniqueness[coins] / np.square(self._whole[coins] + _FAINT_ENTROPY)

        # Each has a row for each trait and a column for each view, so that a product sums by view.
        self._confined = (rows.uniqueness * c)[:, np.newaxis] * np.c_[in_view, is_step_or_repeat]
        self._decided = decidable[:, np.newaxis] * in_view[coins]
        self._informative = rows.importance[coins, np.newaxis] * in_view[coins]

    def __call__(self, counts: Floats) -> Floats:
        """The separation of each split, given counts of shape (..., k, traits)."""
        return self.of_terms(self.terms(counts).sum(axis=-2))

    def score(self, counts: Floats, group_sizes: Ints) -> float:
        """The score of one split with counts of shape (k, traits), given the separate groups.

        In a log of unrelated processes those are the clusters meant, so dividing one costs more.
        """
        filled = counts[counts[:, 0] > 0]
        if len(filled) < 2:
            return 0.0
        unrelatedness = 1 - np.square(group_sizes / group_sizes.sum()).sum()
        further = max(len(filled) - len(group_sizes), 0)
        return float(self(filled) - OVERLAP * overlap(filled) - unrelatedness * further)

    def terms(self, counts: Floats) -> Floats:
        """Each cluster's part in the entropies left, the supports, and the last two entropies."""
        with_parent = counts[..., self._parents]
        entropies_left = self._likelihood.coin_entropies(counts) / self._cases
        supports = np.sqrt(with_parent * np.sqrt(with_parent * counts))
        chain_entropy = self._likelihood.chain_entropy(counts)[..., np.newaxis] / self._cases
        size_entropy = -x_log_x(counts[..., :1] / self._cases)
        return np.concatenate([entropies_left, supports, chain_entropy, size_entropy], axis=-1)

    def of_terms(self, terms: Floats) -> Floats:
        """The separation of each split, given the sum of its clusters' terms."""
        coins = self._likelihood.coins
        removed = np.maximum(self._whole[coins] - terms[..., coins], 0)
        information = removed @ self._informative
        decided = np.square(removed) @ self._decided
        support = terms[..., self._supports] / self._whole[self._supports]
        outside = np.maximum(1 - support * np.cbrt(support), 0)
        confined = (outside * outside * outside) @ self._confined
        gain, size_entropy = self._whole[-2] - terms[..., -2], terms[..., -1]

        views = np.log1p(decided + confined[..., :-1]) + INFORMATION * np.log1p(information)
        dependence = gain - size_entropy + np.maximum(gain - LONE_CHOICES * size_entropy, 0)
        return (
            views.sum(axis=-1)
            + np.log1p(confined[..., -1])
            + DEPENDENCE * dependence
            - SIZES * np.log(np.maximum(size_entropy, _SLIVER))
        )

    def gain_beyond_a_choice(self, terms: Floats) -> Floats:
        """Each split's gain less its size entropy, given the sum of its clusters' terms."""
        return self._whole[-2] - terms[..., -2] - terms[..., -1]


def overlap(counts: Floats) -> float:
    """The sum, over the clusters, of how far the most similar other one is over 0.2 similar.

    With p and q two clusters' shares of cases with each trait, their similarity is Tanimoto's,
    p·q / (p·p + q·q - p·q): 1 if they are alike, and 0 if they share no trait. So unrelated
    processes cost nothing, however many there are.
    """
    shares = counts[:, 1:] / counts[:, :1]
    products = shares @ shares.T
    own = products.diagonal()
    similarities = products / (own + own[:, np.newaxis] - products + 1e-9)
    np.fill_diagonal(similarities, 0)
    return float(np.maximum(similarities.max(axis=1) - _FREE_SIMILARITY, 0).sum())
