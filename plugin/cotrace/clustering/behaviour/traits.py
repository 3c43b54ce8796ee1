"""Choosing the traits that the default criterion works on.

Every view gives traits of one form, "this feature lies beyond this cut": the case has an activity,
has it twice, takes a step, meets a resource, costs over 500. A step or a repeat can only be had by
a case with its activity, so that activity's trait is its *parent*.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints, first_of_each
from cotrace._utils.errors import InputError
from cotrace.clustering.transformers import EDIT, ViewTransformer
from cotrace.log.model import Log
from cotrace.traits.table import beyond, flow
from cotrace.traits.trait import ACTIVITY, ALWAYS, TRANSITION, Trait
from cotrace.traits.trait import FLOW as FLOW
from cotrace.views.distances import Points
from cotrace.views.features import Features
from cotrace.views.profiles import OF_AMOUNTS, STANDARD, case_numbers, profile, usual

ACTIVITIES, STEPS, REPEATS = range(3)
"""The numbers of the first three *parts*: groups of traits that share a weight. Each view other
than the flow's is one further part."""

_LEAST_SHARE = 0.004
"""A trait is used if this share of the cases has it, and as many lack it. Rarer ones are mostly
noise. At the default size floor of 2%, the smallest cluster would have no trait to show."""
_MOST_OF_THE_FLOW, _MOST_OF_A_VIEW = 500, 250
"""The traits kept, most evenly divided first. Time grows with their square; with fewer, small
groups in a log of many activities lose theirs."""
_CUTS_OF_A_VIEW, _CUTS_OF_A_NUMBER = 48, 15
"""The cuts that a view's numbers share, and that one number may have. Fewer cannot tell 16 bands
apart, and more only take time."""
_LEAST_CUT = 0.02
"""A cut must explain this share of what its number's first does. Finer ones would outvote a gap."""
_LANDMARKS = 24
"""The traces to which the edit view measures distances. A cluster needs one or two of its own, and
each costs a pass over the log."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Sources:
    """Some `views`, and what it takes beside a log to give their features.

    `own` are the user's tables, which have rows for one log only. `edit` shows a log under edit
    distance. `fitted` adds the traces that it measures to, and for each profile the `usual` number
    that fills its gaps, or NaN if it counts names.
    """

    views: Sequence[str] = FLOW
    own: Mapping[str, Features] = field(default_factory=dict)
    edit: ViewTransformer | None = None
    landmarks: Points | None = None
    fills: Mapping[str, float] = field(default_factory=dict)

    @property
    def is_flow(self) -> bool:
        """Whether cases with the same trace are alike in all views."""
        return set(self.views) <= set(FLOW)

    def fitted(self, sample: Log, cases: Ints) -> "Sources":
        """The sources for a `sample` in random order, which is the `cases` of the whole log."""
        profiles = [view for view in self.views if view not in (*FLOW, EDIT, *self.own)]
        fills = {view: usual(case_numbers(sample, view)) for view in profiles}
        own = {view: table.take(cases) for view, table in self.own.items()}
        landmarks = None
        if self.edit:
            traces = self.edit.view(sample)
            landmarks = traces.points.take(np.argsort(first_of_each(traces.index))[:_LANDMARKS])
        return replace(self, own=own, landmarks=landmarks, fills=fills)

    def features(self, log: Log, view: str) -> Features:
        """A row for each case of `log`, in a view other than the flow's."""
        if view in self.own:
            return self.own[view]
        if view == EDIT and self.edit and self.landmarks:
            traces = self.edit.view(log)
            distances = traces.points.distances(self.landmarks)[traces.index]
            return Features.of(range(len(self.landmarks)), distances)
        return profile(log, view, self.fills[view])

    def has_numbers(self, view: str) -> bool:
        """Whether the view's features are amounts, which need cuts, and not counts of names."""
        return view in OF_AMOUNTS or not np.isnan(self.fills.get(view, 0))


@dataclass(frozen=True, eq=False)
class Traits:
    """The columns of a matrix of traits: `ALWAYS`, activities, other views, repeats, steps."""

    columns: Sequence[Trait]
    sources: Sources

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def other_views(self) -> list[str]:
        """The views with traits, other than the flow's."""
        views = dict.fromkeys(trait.view for trait in self.columns[1:])
        return [view for view in views if view not in FLOW]

    @property
    def part_names(self) -> list[str]:
        """What users call each part."""
        return [ACTIVITY, TRANSITION, "repeated activity", *self.other_views]

    @cached_property
    def parts(self) -> Ints:
        """The part of each trait."""
        numbers = {view: number for number, view in enumerate(self.other_views, REPEATS + 1)}
        numbers |= {ALWAYS.view: ACTIVITIES, ACTIVITY: ACTIVITIES, TRANSITION: STEPS}
        parts = np.array([numbers[trait.view] for trait in self.columns])
        parts[(parts == ACTIVITIES) & (self.parents > 0)] = REPEATS
        return parts

    @cached_property
    def is_step_or_repeat(self) -> Flags:
        """Which traits say how activities follow each other, and not just what a case has."""
        return (self.parts == STEPS) | (self.parts == REPEATS)

    @cached_property
    def parents(self) -> Ints:
        """The column of each trait's parent."""
        column_of = {trait: column for column, trait in enumerate(self.columns)}
        return np.array([column_of[trait.parent] for trait in self.columns])

    @cached_property
    def ends(self) -> Flags:
        """Which traits are steps to the end."""
        keys = (trait.key if trait.view == TRANSITION else None for trait in self.columns)
        return np.array([isinstance(key, tuple) and key[1] is None for key in keys])

    def rows(self, log: Log) -> tuple[Any, Ints]:
        """A sparse matrix of ones, and each case's row in it. Equal traces share a row if they can.

        Features that these traits do not know are passed over.
        """
        table = flow(log.traces)
        matrix = table.select(self.columns)
        if not self.other_views:
            return matrix, table.index
        views = self.other_views
        others = (beyond(self.sources.features(log, view), view, self.columns) for view in views)
        return sum(others, matrix[table.index]), np.arange(len(log))

    def with_tables(self, own: Mapping[str, Features]) -> "Traits":
        """The same traits, for the log that the user's tables `own` have rows for."""
        return replace(self, sources=replace(self.sources, own=own)) if own else self

    def to_json(self) -> dict[str, Any]:
        """The traits as plain lists and numbers. They must not need own tables or the edit view."""
        fills = self.sources.fills.items()
        return {
            "traits": [list(trait) for trait in self.columns],
            "fills": {view: None if np.isnan(fill) else fill for view, fill in fills},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Traits":
        """The traits that `to_json` gave. Raises a `ValueError` if they do not fit together."""
        columns = [
            Trait(str(view), tuple(key) if isinstance(key, list) else key, float(cut))
            for view, key, cut in data["traits"]
        ]
        fills = {v: np.nan if fill is None else float(fill) for v, fill in data["fills"].items()}
        traits = cls(columns, Sources(fills=fills))
        is_ordered = columns[:1] == [ALWAYS] and columns == sorted(columns, key=_place)
        has_parents = {trait.parent for trait in columns} <= set(columns)
        if not (is_ordered and has_parents and set(traits.other_views) <= fills.keys()):
            raise ValueError("its traits do not fit together")
        return traits


class _Choice(NamedTuple):
    """A trait, the number of cases on its smaller side, and how much of its feature it tells."""

    trait: Trait
    minority: float
    importance: float = 1


def least_cases(cases: int) -> float:
    """How many of so many cases must have a trait, and lack it, for the trait to be used."""
    return max(_LEAST_SHARE * cases, 1 if cases < 100 else 2)


def choose_traits(
    sample: Log, sources: Sources, *, groups: Ints | None = None, rare: bool = False
) -> tuple[Traits, Floats]:
    """The traits that divide the sample, and each one's importance from 0 to 1.

    `groups` numbers some known groups of cases from 0, with -1 for a case in none. An activity or
    step that most of a group has is kept first, however small the group is. With `rare`, any cut
    is used, and even a trait of one case. A trait that is only there as a parent has importance 0.
    """
    least = 1 if rare else least_cases(len(sample))
    chosen = _flow_choices(sample, sources.views, groups, least)
    for view in sources.views:
        if view not in FLOW:
            features = sources.features(sample, view)
            choices = _cut_choices if sources.has_numbers(view) else _name_choices
            telling = [c for c in choices(view, features) if rare or c.importance >= _LEAST_CUT]
            if rare and not telling and len(sources.views) == 1 and choices is _name_choices:
                _refuse_ids(view, features)
            common = [choice for choice in telling if choice.minority >= least]
            chosen += sorted(common, key=lambda choice: -choice.minority)[:_MOST_OF_A_VIEW]
    importance = {ALWAYS: 0.0} | {choice.trait.parent: 0.0 for choice in chosen}
    importance |= {choice.trait: choice.importance for choice in chosen}
    columns = sorted(importance, key=_place)
    return Traits(columns, sources), np.array([importance[t] for t in columns], np.float32)


def _refuse_ids(view: str, features: Features) -> None:
    if len(features.keys) > 1:
        raise InputError(
            f"no two cases share a value of {view!r}, so it groups nothing; choose an attribute of "
            "numbers, or one with a few values"
        )


def _place(trait: Trait) -> int:
    """The order of the columns, in which each kind of trait is one slice."""
    if trait.view == ACTIVITY:
        return 3 if trait.cut else 1
    return {ALWAYS.view: 0, TRANSITION: 4}.get(trait.view, 2)


def _flow_choices(
    sample: Log, views: Sequence[str], groups: Ints | None, least: float
) -> list[_Choice]:
    table = flow(sample.traces)
    with_parent = np.append(table.having, len(sample))[table.parents]
    minority = np.minimum(table.having, with_parent - table.having)
    is_step = np.arange(len(table)) >= 2 * len(table.names)
    minority *= np.where(is_step, TRANSITION in views, ACTIVITY in views)
    if groups is not None and groups.any():
        counts = table.counts(groups, groups.max() + 1)
        sizes = np.bincount(groups[groups >= 0])[:, np.newaxis]
        is_typical = (2 * counts > sizes).any(axis=0) & (minority > 0)
        minority += is_typical * len(sample)
    ranked = np.argsort(-minority, kind="stable")[:_MOST_OF_THE_FLOW]
    return [_Choice(table.trait(c), minority[c]) for c in ranked[minority[ranked] >= least]]


def _name_choices(view: str, features: Features) -> Iterator[_Choice]:
    cases, width = features.matrix.shape
    having = np.bincount(features.matrix.indices, minlength=width)
    for key, count in zip(features.keys, having.tolist(), strict=True):
        if count == 1 and view not in STANDARD:
            continue  # a value of one case alone is an id, which groups nothing
        yield _Choice(Trait(view, key), min(count, cases - count))


def _cut_choices(view: str, features: Features) -> Iterator[_Choice]:
    by_column = features.matrix.tocsc()
    filled = np.argsort(-np.diff(by_column.indptr), kind="stable")[:_MOST_OF_A_VIEW]
    cuts = int(np.clip(_CUTS_OF_A_VIEW // max(len(filled), 1), 1, _CUTS_OF_A_NUMBER))
    for column in filled.tolist():
        values = np.sort(by_column[:, [column]].toarray().ravel())
        found = natural_cuts(values, cuts)
        for below, explained in found:
            cut = float(values[below - 1] + values[below]) / 2
            trait = Trait(view, features.keys[column], cut)
            yield _Choice(trait, min(below, len(values) - below), explained / found[0][1])


def natural_cuts(values: Floats, count: int) -> list[tuple[int, float]]:
    """Up to `count` cuts of sorted values, each the one that explains the most variance (Otsu).

    Gives, for each cut, the number of values below it and the share of the variance it explains.
    Amounts with a long upper tail, such as durations, are cut on a logarithmic scale.
    """
    if values[0] == values[-1]:
        return []
    deviations = values - values.mean()
    if values[0] >= 0 and np.mean(deviations**3) > np.mean(deviations**2) ** 1.5:
        unit = 1 if (values % 1 == 0).all() else 0  # in counts, 0 lies close to 1
        values = np.log(values + max(float(np.median(values[values > 0])) / 100, unit))
    total = len(values) * float(values.var())

    def best_cut(start: int, stop: int) -> tuple[float, int, int, int]:
        part = values[start:stop]
        below = np.arange(1, len(part))
        sums = np.cumsum(part - part.mean())[:-1]
        between = sums**2 * len(part) / (below * (len(part) - below)) * (part[1:] > part[:-1])
        place = int(np.append(between, 0).argmax())
        return float(between.max(initial=0)), start, start + place + 1, stop

    found: list[tuple[int, float]] = []
    open_cuts = [best_cut(0, len(values))]
    while len(found) < count and max(open_cuts)[0] > 0:
        between, start, below, stop = max(open_cuts)
        open_cuts.remove(max(open_cuts))
        open_cuts += [best_cut(start, below), best_cut(below, stop)]
        found.append((below, between / total))
    return found
