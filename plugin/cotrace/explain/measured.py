"""Each cluster's figures for the amounts, outcomes and times that a user asks to `measure`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.wording import Phrase, number, percent, span
from cotrace.clustering.partition import Clustering
from cotrace.explain.cases import median
from cotrace.log.model import Log
from cotrace.traits.measures import Kind, Measure

_FIELDS = {"sum": "total", "mean": "mean", "median": "median"}


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """One cluster's figures for a measure, over the `known` cases that have a value.

    An amount or a time has a `total`, `mean` and `median`, an outcome a `rate`. The rest is NaN.
    """

    label: Phrase
    kind: Kind
    known: int
    total: float = math.nan
    mean: float = math.nan
    median: float = math.nan
    rate: float = math.nan

    @classmethod
    def of(cls, measure: Measure, values: Floats) -> "Measurement":
        """The figures of the cases that have these values."""
        known = np.sort(values[~np.isnan(values)])  # sorted, so that row order cannot change a sum
        found = cls(label=measure.label, kind=measure.kind, known=len(known))
        if not len(known):
            return found
        total = float(known.sum())
        if measure.kind == "rate":
            return replace(found, rate=total / len(known))
        return replace(found, total=total, mean=total / len(known), median=median(known))

    @property
    def figures(self) -> dict[str, str]:
        """The figures that suit its kind, by name, as a reader sees them."""
        if self.kind == "rate":
            return {"rate": percent(self.rate)}
        if self.kind == "time":
            return {"median": span(self.median), "mean": span(self.mean)}
        return {name: number(getattr(self, field), 4) for name, field in _FIELDS.items()}


@dataclass(frozen=True)
class Measured:
    """A measure's figures in each of the `clusters`, and a `note` on how it was counted."""

    label: Phrase
    kind: Kind
    note: Phrase | None
    clusters: tuple[Measurement, ...]

    def to_dict(self) -> dict[str, Any]:
        """The figures as lists from cluster 1 on, for `summary.json`."""
        fields = {"rate": "rate"} if self.kind == "rate" else _FIELDS
        content: dict[str, Any] = {"cases": [each.known for each in self.clusters]}
        for key, name in fields.items():
            content[key] = [getattr(each, name) if each.known else None for each in self.clusters]
        if self.note:
            content["note"] = str(self.note)
        return content


def measure_clusters(clustering: Clustering, measures: Sequence[Measure]) -> list[Measured]:
    """Each cluster's figures for the measures, on all of its cases."""
    if not measures:
        return []
    parts = clustering.collect(partial(_values, measures), whole=True)
    labels, *columns = map(np.concatenate, zip(*parts, strict=True))
    rows = members_of(labels, clustering.partition.k)
    found = []
    for measure, values in zip(measures, columns, strict=True):
        clusters = tuple(Measurement.of(measure, values[own]) for own in rows)
        found.append(Measured(measure.label, measure.kind, measure.note, clusters))
    return found


def members_of(labels: Ints, k: int) -> list[Ints]:
    """The positions of each cluster's cases."""
    order = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels, minlength=k))[:-1])


def _values(measures: Sequence[Measure], log: Log, labels: Ints) -> list[Any]:
    return [labels, *(measure.values(log) for measure in measures)]
