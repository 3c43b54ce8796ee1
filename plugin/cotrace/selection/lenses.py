"""From the views that a user names to views of a log, and of further logs on the same scale."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cotrace.errors import InputError, spell
from cotrace.log.model import Log
from cotrace.parallel import thread_map
from cotrace.progress import Progress
from cotrace.selection.options import ClusterOptions
from cotrace.space.features import Features, Scale
from cotrace.space.profiles import STANDARD, profile, varying
from cotrace.space.vectors import vector_view
from cotrace.space.view import View

EDIT = "edit"


@dataclass(frozen=True, eq=False)
class Views:
    """The views to cluster on, those that every run is scored on, and why any was dropped."""

    chosen: Sequence[View]
    standard: Sequence[View]
    features: Mapping[str, Features]
    scales: Mapping[str, Scale]
    notices: tuple[str, ...]


def view_names(options: ClusterOptions, own: Mapping[str, Any]) -> list[str]:
    """The views asked for. A summary that is named adds the edit view to the standard ones."""
    summarized = options.summarized and options.method != "hierarchical"
    named = options.views or (() if own else ("standard",))
    names = [part for name in named for part in (STANDARD if name == "standard" else [name])]
    return list(dict.fromkeys([*names, *own, *[EDIT] * summarized]))


def build_views(
    log: Log, options: ClusterOptions, own: Mapping[str, Any], progress: Progress
) -> Views:
    """The views of `log`, which no longer has the ignored activities."""
    names = view_names(options, own)
    wanted = list(dict.fromkeys([*STANDARD, *(n for n in names if n != EDIT or n in own)]))
    for name in STANDARD.keys() & own.keys():
        raise InputError(f"{name!r} is a standard view; give your own view another name")
    cosine = options.distance == "cosine"

    def build(name: str) -> tuple[Features, Scale, View]:
        features = _own_features(name, own[name], len(log)) if name in own else profile(log, name)
        scale = Scale.of(features)
        return features, scale, vector_view(name, features, scale)

    features, scales, plain = {}, {}, {}
    for name, built in zip(wanted, thread_map(build, wanted), strict=True):
        progress("building views", len(plain) / len(wanted))
        features[name], scales[name], plain[name] = built

    def chosen(name: str) -> View:
        if name not in plain:
            from cotrace.summaries.edit import edit_view

            return edit_view(log, options, progress)
        if cosine:
            return vector_view(f"{name} (cosine)", features[name], scales[name], cosine=True)
        return plain[name]

    views = list(map(chosen, names))
    standard = varying(plain[name] for name in STANDARD)
    return Views(varying(views), standard, features, scales, tuple(_dropped(log, names, views)))


def _own_features(name: str, values: Any, cases: int) -> Features:
    try:
        table = values if hasattr(values, "tocsr") else np.asarray(values, np.float64)
        features = Features.of((), table[:, None] if table.ndim == 1 else table)
    except (TypeError, ValueError) as error:
        raise InputError(f"the view {name!r} must be a table of numbers ({error})") from error
    rows, columns = features.matrix.shape
    if rows != cases:
        raise InputError(
            f"the view {name!r} has {rows:,} rows; give one for each of {cases:,} cases"
        )
    if not np.isfinite(features.matrix.data).all():
        raise InputError(f"the view {name!r} has missing or infinite values; fill them in")
    return Features(range(columns), features.matrix)


def _dropped(log: Log, names: Sequence[str], views: Sequence[View]) -> Iterator[str]:
    lacking = {
        "resource": log.resource is None
        and f"no resource varies; name one with {spell('resource')}",
        "performance": log.roles.time is None and "the log has no times",
    }
    for name, view in zip(names, views, strict=True):
        if len(view.points) < 2:
            yield f"dropped the {name} view: {lacking.get(name) or 'all cases are alike in it'}"
