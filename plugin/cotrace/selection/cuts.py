"""Splits built one cut at a time, from clusters that the runs found."""

from collections.abc import Sequence

import numpy as np

from cotrace.arrays import Flags, Ints
from cotrace.cotraining.projection import one_hot
from cotrace.progress import Progress
from cotrace.selection.merit import Merit

_CUTS = 24
_OVERLAP = 0.8
_DIVIDED = 3


def cuts_from(clusterings: Sequence[Ints], merit: Merit) -> Flags:
    """The best clusters, each taken against the rest, without those that nearly repeat one."""
    weights = merit.space.weights
    sides = one_hot(clusterings)
    sides = np.abs(sides - (sides @ weights > weights.sum() / 2)[:, None])
    sides = sides[sides @ weights >= merit.floor]
    kept: list[Flags] = []
    for side in merit.ranked(_distinct(sides).astype(np.int64), 2) > 0 if len(sides) else ():
        others = np.array(kept, bool).reshape(-1, len(weights))
        if ((others & side) @ weights <= _OVERLAP * ((others | side) @ weights)).all():
            kept.append(side)
        if len(kept) == _CUTS:
            break
    return np.array(kept, bool).reshape(-1, len(weights))


def grown(cuts: Flags, k: int, merit: Merit, progress: Progress) -> Ints:
    """Splits into `k`, each made by cutting one cluster of the best splits into one fewer.

    There are none if the cuts cannot give `k` clusters above the floor.
    """
    splits: Ints = np.zeros((1, cuts.shape[1]), np.int64)
    for new in range(1, k):
        progress("dividing clusters", new / k)
        parents = splits[: 2 if new < 6 else 1]
        largest = np.argsort(-merit.space.sizes(parents, new), kind="stable")[:, :_DIVIDED]
        splits = np.vstack(
            [
                np.where(cuts & (parent == cluster), new, parent)
                for parent, clusters in zip(parents, largest, strict=True)
                for cluster in clusters
            ]
        )
        splits = splits[merit.smallest(splits, new + 1) >= merit.floor] if len(splits) else splits
        if not len(splits):
            break
        splits = merit.ranked(splits, new + 1)
    return splits


def _distinct(rows: Flags) -> Flags:
    return np.array(list({row.tobytes(): row for row in rows}.values()))
