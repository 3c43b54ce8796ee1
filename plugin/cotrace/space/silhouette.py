"""Rousseeuw's silhouette, on each view's original distances, averaged over the views."""

from collections.abc import Mapping
from dataclasses import dataclass

from cotrace.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Silhouette:
    """A split's silhouette: the `mean`, and the means by view, by cluster and by both.

    `widths` are those of the measured `cases`, averaged over the views. When these are only a
    sample of the log, `error` is the mean's standard error; otherwise it is 0.
    """

    mean: float
    error: float
    views: Mapping[str, float]
    clusters: tuple[float, ...]
    view_clusters: Mapping[str, tuple[float, ...]]
    cases: Ints
    widths: Floats
