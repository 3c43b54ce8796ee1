"""Where a search starts: ways to halve a cluster, from principal components and from CoTraDiC.

An *embedding* is the principal components of some of the rows' residuals. Different embeddings
bring out different splits.
"""

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.progress import silent
from cotrace.clustering.behaviour.mixture import weightings
from cotrace.clustering.behaviour.rows import Rows
from cotrace.clustering.behaviour.separation import Separation
from cotrace.clustering.cotraining import Plan, cotrain
from cotrace.clustering.medoids import QUICK
from cotrace.views.distances import Vectors, View
from cotrace.views.space import Space

DIMENSIONS = 16
"""The components of an embedding. With fewer, the smaller groups lie on top of each other; each
halving takes time in their square."""
_LEAST_VARIANCE = 0.02
"""Added to a trait's variance in scaling. Lower lets the rarest traits set the components, and
higher hides a group of 2%."""
_COTRAINED_ROWS, _COTRAINED_CLUSTERS = 128, 4
"""The size of CoTraDiC's run. A larger one found no better splits, and took most of the time."""


def embed(rows: Rows, rng: np.random.Generator) -> Floats:
    """Three embeddings, of shape (3, rows, dimensions), by Halko's randomized method.

    The first is of the steps and repeats as they are. The others are of the same, and of all other
    traits, each scaled to count by its uniqueness however rare it is.
    """
    is_flow = rows.traits.is_step_or_repeat
    raw = np.sqrt(rows.importance)
    standard = np.sqrt(rows.uniqueness / (rows.covariances.diagonal() + _LEAST_VARIANCE))
    scales = np.array([raw * is_flow, standard * is_flow, standard * ~is_flow])
    scales[~scales.any(axis=1)] = raw
    scales = scales[:, :, np.newaxis]

    def times_covariance(basis: Floats) -> Floats:
        return scales * (rows.covariances @ (scales * basis))

    basis = rng.standard_normal((len(scales), len(raw), min(len(raw), DIMENSIONS + 4)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(times_covariance(times_covariance(basis))).Q
    axes = np.linalg.eigh(basis.mT @ times_covariance(basis)).eigenvectors[..., ::-1]
    return rows.residuals @ (scales * (basis @ axes[..., :DIMENSIONS]))


def halves(points: Floats, weights: Floats) -> Flags:
    """Ways to halve some rows: 2-means from each embedding's first two principal directions.

    Gives whether each row is on the one side, of shape (ways, rows).
    """
    centred = points - (weights @ points / weights.sum())[:, np.newaxis]
    axes = np.linalg.eigh((centred.mT * weights) @ centred).eigenvectors
    sides = axes[..., -2:].mT @ centred.mT > 0
    for _ in range(2):
        members = sides * weights
        sums, sizes = members @ centred, members.sum(axis=2, keepdims=True)
        inside, outside = sums / (sizes + 1e-9), -sums / (weights.sum() - sizes + 1e-9)
        middle = (np.square(inside) - np.square(outside)).sum(axis=2, keepdims=True) / 2
        sides = (inside - outside) @ centred.mT > middle
    return sides.reshape(-1, len(weights))


def cotrained(rows: Rows, points: Floats, separation: Separation, rng: np.random.Generator) -> Ints:
    """Each row's cluster after a round of CoTraDiC, with the last two embeddings as its views."""
    chosen = np.argsort(rng.standard_exponential(len(rows)) / rows.weights)[:_COTRAINED_ROWS]
    some = Rows(rows.traits, rows.importance, rows.matrix[chosen], rows.weights[chosen], chosen)
    views = []
    for embedded in points[1:, chosen]:
        vectors = Vectors(embedded, None, np.square(embedded).sum(axis=1), cosine=False)
        views.append(View("", vectors, np.arange(len(chosen))))
    k = min(len(chosen), _COTRAINED_CLUSTERS)
    plan = Plan(k=k, view_ks=[k, k], rounds=1, effort=QUICK)
    space = Space(views, keep=True)
    (run,) = cotrain(space, plan, [rng], lambda labels: separation(some.counts(labels, k)), silent)
    counts = some.counts(run.labels[np.newaxis], k)
    return rows.log_odds(counts, weightings(rows.traits)[0])[0].argmax(axis=0)
