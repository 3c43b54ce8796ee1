"""Each cluster's figures for the amounts, outcomes and times that a user asks to `measure`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.wording import Phrase
from cotrace.clustering.partition import Clustering
from cotrace.explain.cases import median, members_of
from cotrace.log.model import Log
from cotrace.traits.measures import Kind, Measure


@dataclass(frozen=True)
class Measured:
    """A measure's figures in each cluster, and a `note` on how it was counted.

    A cluster's figures are the number of `cases` that have a value, and their `rate` of an outcome
    or else their `sum`, `mean` and `median`. These are NaN if no case has a value.
    """

    label: Phrase
    kind: Kind
    note: Phrase | None
    clusters: Sequence[Mapping[str, float]]

    def to_dict(self) -> dict[str, Any]:
        """The figures as lists from cluster 1 on, for `summary.json`."""
        content = {
            name: [None if math.isnan(each[name]) else each[name] for each in self.clusters]
            for name in self.clusters[0]
        }
        return {**content, "note": str(self.note)} if self.note else content


def measure_clusters(clustering: Clustering) -> list[Measured]:
    """The figures of a split's measures, on all of its cases."""
    measures = clustering.measures
    if not measures:
        return []
    parts = clustering.collect(partial(_values, measures), whole=True)
    labels, *columns = map(np.concatenate, zip(*parts, strict=True))
    rows = members_of(labels, clustering.partition.k)
    return [
        Measured(each.label, each.kind, each.note, [_figures(each, values[own]) for own in rows])
        for each, values in zip(measures, columns, strict=True)
    ]


def _values(measures: Sequence[Measure], log: Log, labels: Ints) -> list[Any]:
    return [labels, *(measure.values(log) for measure in measures)]


def _figures(measure: Measure, values: Floats) -> dict[str, float]:
    known = np.sort(values[~np.isnan(values)])  # sorted, so that row order cannot change a sum
    total = float(known.sum()) if len(known) else math.nan
    mean = total / max(len(known), 1)
    if measure.kind == "rate":
        return {"cases": len(known), "rate": mean}
    return {"cases": len(known), "sum": total, "mean": mean, "median": median(known)}
