"""An explanation's tables as DataFrames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cotrace.explain.profile import Profile
from cotrace.explain.verdict import agreement

if TYPE_CHECKING:
    from pandas import DataFrame


def clusters(profiles: Sequence[Profile]) -> "DataFrame":
    """A row for each cluster."""
    columns = "cluster name cases share silhouette stability variants median_events median_seconds"
    rows = (
        (
            *(p.number, p.name, p.size, p.share, p.silhouette, p.stability),
            *(p.variant_count, p.length, p.duration),
        )
        for p in profiles
    )
    return _frame(columns, rows).set_index("cluster")


def differences(profiles: Sequence[Profile]) -> "DataFrame":
    """A row for each difference. Medians of times are in seconds, of dates in days since 1970."""
    columns = "cluster kind trait inside outside effect known median_inside median_outside alike"
    rows = (
        (
            *(p.number, d.trait.measure.kind, str(d.trait.phrase)),
            *(d.inside, d.outside, d.effect, d.known, *(d.medians or (np.nan, np.nan))),
            "; ".join(str(trait.phrase) for trait in d.alike),
        )
        for p in profiles
        for d in p.differences
    )
    return _frame(columns, rows)


def rules(profiles: Sequence[Profile]) -> "DataFrame":
    """A row for each rule."""
    rows = (
        (p.number, basis, str(rule.phrase), rule.precision, rule.recall, rule.is_filter)
        for p in profiles
        for basis, rule in (("behaviour", p.rule), ("attributes", p.data_rule))
        if rule
    )
    return _frame("cluster basis rule precision recall single_filter", rows)


def variants(profiles: Sequence[Profile]) -> "DataFrame":
    """A row for each top variant."""
    rows = ((p.number, v.cases, v.share, v.activities) for p in profiles for v in p.variants)
    return _frame("cluster cases share activities", rows)


def examples(profiles: Sequence[Profile]) -> "DataFrame":
    """A row for each typical or ill-fitting case."""
    rows = (
        (p.number, role, e.case, e.position, e.silhouette, e.duration, e.activities)
        for p in profiles
        for role, found in (("typical", [p.typical]), ("worst", p.worst))
        for e in found
    )
    return _frame("cluster role case position silhouette seconds activities", rows)


def views(silhouettes: Mapping[str, float]) -> "DataFrame":
    """A row for each view."""
    rows = ((view, value, agreement(value)) for view, value in silhouettes.items())
    return _frame("view silhouette verdict", rows).set_index("view")


def _frame(columns: str, rows: Iterable[Sequence[object]]) -> "DataFrame":
    import pandas as pd

    return pd.DataFrame(list(rows), columns=columns.split())
