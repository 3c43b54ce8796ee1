"""Which cases are most worth naming, and which are like no example."""

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace.clustering.steering.learning import Learner
from cotrace.clustering.steering.space import CaseSpace

_CANDIDATES = 500
"""The rows among which questions are chosen. Time grows with them; with fewer, the rows that are
chosen are less typical."""
_STAND_INS = 10
"""The cases that serve as examples of a further cluster. With fewer it loses cases to the named
groups by chance, and with many more it outweighs them."""


def most_telling(space: CaseSpace, count: int) -> tuple[Ints, Ints]:
    """Up to `count` rows to ask about, and for each row the place of the nearest among them.

    One at a time, the row is taken that most shortens the distance from each case to the nearest
    row that is asked about or named (greedy k-medoids). With examples, a case counts by how unsure
    they leave it. A row that is nearest to an example gets the place -1.
    """
    rows, named = space.rows, np.unique(space.rows.index[: len(space.labels)])
    weights = rows.weights * _doubts(space)
    rng = np.random.default_rng(space.seed)
    drawn = np.argsort(rng.standard_exponential(len(rows)) / weights)
    candidates = drawn[~np.isin(drawn, named)][: max(_CANDIDATES, 2 * count)]

    points = _points(space)
    distances = _distances(points[candidates], points)
    nearest = _distances(points[named], points).min(axis=0, initial=distances.max(initial=0) + 1)
    owners, chosen = np.full(len(rows), -1), list[int]()
    for place in range(min(count, len(candidates))):
        remaining = np.minimum(distances, nearest) @ weights
        remaining[chosen] = np.inf
        chosen.append(best := int(remaining.argmin()))
        owners[distances[best] < nearest] = place
        nearest = np.minimum(nearest, distances[best])
    owners[candidates[chosen]] = range(len(chosen))
    return candidates[chosen], owners


def with_further_clusters(space: CaseSpace, k: int) -> tuple[Ints, Ints]:
    """The examples' rows and labels, with stand-ins for as many more clusters as make up to k.

    The candidates are the quick clusters that hold no example, and the cases with an activity that
    no example has. The next is always the one whose cases score lowest for the groups so far, and
    lie nearest to its own centre compared with the nearest example or group.
    """
    rows, labels = space.rows, space.labels
    examples, shares = rows.index[: len(labels)], rows.weights / rows.totals[0]
    sets = np.hstack([space.memberships, rows.matrix[:, ~rows.traits.is_step_or_repeat]])
    members = (sets.T > 0.5) * rows.weights
    for label in range(labels.max() + 1, k):
        members = members[members.any(axis=1) & ~members[:, examples].any(axis=1)]
        if not len(members):
            break
        points, groups = _points(space), np.eye(label, dtype=np.float32)[labels].T
        known = np.vstack([points[examples], _centres(groups, points[examples])])
        to_known = np.square(_distances(known, points)).min(axis=0)
        to_own = np.square(_distances(_centres(members, points), points))
        fit = Learner(space, examples, labels).scores().max(axis=1)
        fit -= shares @ fit
        fit /= np.sqrt(shares @ np.square(fit) + 1e-9)
        best = (members * (to_known - to_own - fit)).sum(axis=1).argmax()
        stand_ins = rows.index[members[best, rows.index] > 0][:_STAND_INS]
        examples = np.append(examples, stand_ins)
        labels = np.append(labels, [label] * len(stand_ins))
    return examples, labels


def _centres(members: Floats, points: Floats) -> Floats:
    return members @ points / members.sum(axis=1, keepdims=True)


def _doubts(space: CaseSpace) -> Floats:
    """For each row, from near 0 to 1, how close its two likeliest groups are; 1 without any."""
    if not space.labels.any():
        return np.ones(len(space.rows), np.float32)
    learner = Learner(space, space.rows.index[: len(space.labels)], space.labels)
    second, first = np.sort(learner.scores(), axis=1)[:, -2:].T
    return np.square(np.clip(1 - first + second, 0.01, 1))


def _points(space: CaseSpace) -> Floats:
    """Each row's traits other than steps, and its clusters, as two blocks of equal variance.

    A last column sets unfinished cases apart by about as much as two cases usually differ.
    """
    rows = space.rows
    is_step = rows.traits.is_step_or_repeat
    blocks = [rows.matrix[:, ~is_step], space.memberships * np.sqrt(space.cluster_weights)]
    centred = [block - rows.weights @ block / rows.totals[0] for block in blocks]
    variances = [rows.weights @ np.square(block).sum(axis=1) / rows.totals[0] for block in centred]
    scaled = [block / np.sqrt(v + 1e-6) for block, v in zip(centred, variances, strict=True)]
    running = np.bincount(rows.index, space.unfinished) / rows.weights
    return np.column_stack([*scaled, 2 * running.astype(np.float32)])


def _distances(some: Floats, points: Floats) -> Floats:
    squares = np.square(some).sum(axis=1)[:, np.newaxis] + np.square(points).sum(axis=1)
    return np.sqrt(np.maximum(squares - 2 * some @ points.T, 0))
