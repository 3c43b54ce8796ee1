"""From the views that a user names to views of a log, and of further logs on the same scale."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, Protocol

import numpy as np

from cotrace._utils.errors import InputError, spell
from cotrace._utils.parallel import thread_map
from cotrace._utils.progress import Progress
from cotrace.clustering.options import ClusterOptions
from cotrace.log.model import Log
from cotrace.summaries.options import SummaryOptions
from cotrace.views.distances import View, vector_view
from cotrace.views.features import Features, Scale
from cotrace.views.profiles import PROFILES, STANDARD, case_numbers, profile, usual, varying

EDIT = "edit"
_COSINE = " (cosine)"


class ViewTransformer(Protocol):
    """Shows any log in one view, so that its cases can be compared with the first log's."""

    def view(self, log: Log) -> View:
        """The view of this log."""


@dataclass(frozen=True, eq=False)
class ProfileTransformer:
    """A profile, with the ranges that its features had in the first log, and its `fill` there."""

    name: str
    scale: Scale
    cosine: bool = False
    fill: float | None = None

    def view(self, log: Log) -> View:
        """The view of this log."""
        return self.of(self.features(log))

    def features(self, log: Log) -> Features:
        """The unscaled features of this log."""
        return profile(log, self.name, self.fill)

    def of(self, features: Features) -> View:
        """The view of these features."""
        name = self.name + _COSINE if self.cosine else self.name
        return vector_view(name, features, self.scale, cosine=self.cosine)


@dataclass(frozen=True, eq=False)
class Views:
    """The views to cluster on, the standard ones, and why any was dropped.

    `transformers` has one for each chosen view, by name, except for the user's own tables.
    """

    chosen: Sequence[View]
    standard: Sequence[View]
    transformers: Mapping[str, ViewTransformer]
    notices: tuple[str, ...]

    @property
    def scored(self) -> Sequence[View]:
        """The views that the silhouette is averaged over: the standard ones, if any varies."""
        return self.standard or self.chosen

    @property
    def unscored(self) -> list[View]:
        """The other chosen views, whose silhouettes are only listed."""
        return [view for view in self.chosen if view not in self.scored]


def build_views(
    log: Log,
    options: ClusterOptions,
    own: Mapping[str, Features],
    progress: Progress,
    fitted: Mapping[str, ProfileTransformer],
) -> Views:
    """The views of `log`, which no longer has the ignored activities.

    For a sample, `fitted` has the whole log's transformer for each of the `profile_names`.
    """
    names = view_names(options, own)

    def build(name: str) -> tuple[ProfileTransformer, View, View]:
        """The transformer and the view under the chosen distance, and the Euclidean view."""
        fill = None
        if name not in own:
            fill = fitted[name].fill if fitted else usual(case_numbers(log, name))
        features = own[name] if name in own else profile(log, name, fill)
        euclidean = fitted.get(name) or ProfileTransformer(name, Scale.of(features), fill=fill)
        view = euclidean.of(features)
        if options.distance == "cosine":
            cosine = replace(euclidean, cosine=True)
            return cosine, cosine.of(features), view
        return euclidean, view, view

    wanted = profile_names(names)
    transformers: dict[str, ViewTransformer] = {}
    views: dict[str, View] = {}
    standard = []
    for name, (transformer, view, euclidean) in zip(wanted, thread_map(build, wanted), strict=True):
        progress("building views", len(views) / len(wanted))
        transformers[name], views[name] = transformer, view
        if name in STANDARD and len(transformer.scale.varying):
            standard.append(euclidean)
    if EDIT in names:
        transformers[EDIT] = edit_transformer(log, options, progress)
        views[EDIT] = transformers[EDIT].view(log)
    chosen = varying(views[name] for name in names)
    reusable = [name for name in views if views[name] in chosen and name not in own]
    return Views(
        chosen=chosen,
        standard=standard,
        transformers={views[name].name: transformers[name] for name in reusable},
        notices=tuple(dropped(log, name) for name in names if len(views[name].points) < 2),
    )


def fit_profiles(
    names: Sequence[str],
    over_parts: Callable[[Callable[[Log], Any]], Iterable[Any]],
) -> dict[str, ProfileTransformer]:
    """Each profile's transformer for a log whose features are never all held at once.

    `over_parts` gives a function's value for each part of the log.
    """
    fills: dict[str, float | None] = dict.fromkeys(names)
    for name in fills.keys() - STANDARD.keys():
        numbers = list(over_parts(partial(case_numbers, name=name)))
        is_text = any(part is None for part in numbers)
        fills[name] = usual(None if is_text else np.concatenate(numbers))
    parts = list(over_parts(partial(_scales, fills)))
    scales = {name: Scale.merged([part[name] for part in parts]) for name in names}
    return {name: ProfileTransformer(name, scales[name], fill=fills[name]) for name in names}


def _scales(fills: Mapping[str, float | None], log: Log) -> dict[str, Scale]:
    return {name: Scale.of(profile(log, name, fill)) for name, fill in fills.items()}


def view_names(
    options: ClusterOptions, own: Mapping[str, object], default: Sequence[str] = ("standard",)
) -> list[str]:
    """The views asked for. In co-training, naming a summary adds the edit view."""
    taken = sorted(own.keys() & {*PROFILES, EDIT, "standard"})
    if taken:
        raise InputError(f"{taken[0]!r} is a view of cotrace; give your own view another name")
    named = options.views or (() if own else default)
    names = [part for name in named for part in (STANDARD if name == "standard" else [name])]
    names.extend(own)
    if options.summarizes and options.method != "hierarchical":
        names.append(EDIT)
    return list(dict.fromkeys(names))


def profile_names(names: Sequence[str]) -> list[str]:
    """The views that have features: the standard ones, which every run needs, and `names`."""
    return [name for name in dict.fromkeys([*STANDARD, *names]) if name != EDIT]


def view_key(name: str, options: ClusterOptions) -> str:
    """What the user calls a chosen view, whose `name` also tells its distance."""
    return name.removesuffix(_COSINE) if options.distance == "cosine" else name


@dataclass(frozen=True, eq=False, kw_only=True)
class EditTransformer:
    """Shows any log under edit distance, in the summary and the letters of the first log."""

    options: SummaryOptions
    by: tuple[str, ...]
    mapping: Mapping[str, str]
    letters: Mapping[str, int]

    def view(self, log: Log) -> View:
        """The view of this log. A symbol that the first log lacked gets a letter of its own."""
        from cotrace.summaries.edit import Texts
        from cotrace.summaries.summary import Summary

        variants = Summary.of(log, self.options, self.by, self.mapping).sequences.variants
        fresh = count(len(self.letters))
        names = variants.sequences.names
        points = [self.letters[name] if name in self.letters else next(fresh) for name in names]
        return View(EDIT, Texts.of(variants.sequences, np.array(points, int)), variants.index)


def edit_transformer(log: Log, options: ClusterOptions, progress: Progress) -> ViewTransformer:
    """The view of edit distance on the summary that `options` name."""
    from cotrace.summaries.edit import letters
    from cotrace.summaries.summary import summarize

    summary = summarize(log, options, progress)
    points = dict(zip(summary.sequences.names, letters(summary.sequences).tolist(), strict=True))
    return EditTransformer(options=options, by=summary.by, mapping=summary.mapping, letters=points)


def unfilled(log: Log) -> dict[str, str]:
    """The standard views that this log has no data for, with the reason."""
    reasons = {}
    if log.roles.resource is None:
        remedy = f"to name one, use {spell('resource')}"
        reasons["resource"] = f"the log has no resource that varies; {remedy}"
    if log.roles.time is None:
        reasons["performance"] = "the log has no times"
    return reasons


def dropped(log: Log, view: str) -> str:
    """The notice that a view tells no cases apart, and why."""
    return f"dropped the {view} view: {unfilled(log).get(view, 'all cases are alike in it')}"
