"""Choosing the number of clusters."""

from collections.abc import Mapping, Sequence
from statistics import mean

from cotrace.selection.outcome import Split

TRIED_KS = range(2, 7)
_CLOSE = 0.1
_LOPSIDED = 0.9
_RIVAL = 1 / 3


def best_k(splits: Mapping[int, Split], views: Sequence[str]) -> int:
    """The largest k whose silhouette in these views is within a tenth of the best.

    Splits that miss the floor are passed over. So are those with nine tenths of the cases in one
    cluster, which only set outliers apart, unless no other has even a third of their silhouette.
    """
    sound = {k: split for k, split in splits.items() if not split.notices} or splits
    score = {k: mean(split.silhouette.views[view] for view in views) for k, split in sound.items()}
    even = {k: score[k] for k, s in sound.items() if max(s.sizes) <= _LOPSIDED * sum(s.sizes)}
    if even and max(even.values()) >= _RIVAL * max(score.values()):
        score = even
    best = max(score.values())
    return max(k for k in score if score[k] >= best - _CLOSE * abs(best))
