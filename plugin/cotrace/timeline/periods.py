"""What a period's cases are like, and in what two periods differ."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from cotrace._utils.arrays import Flags, Floats
from cotrace._utils.wording import Phrase, number, percent, span
from cotrace.traits.evidence import evidence, needed
from cotrace.traits.trait import ACTIVITY, ALWAYS, Trait
from cotrace.traits.words import phrase

WAITING, WORKING, AMOUNT, RATE, TIME = "waiting", "working", "amount", "rate", "time"
"""The kinds of number that a case has: on a step, on an activity, and the three of a measure. A
number is known by a `Trait` with that kind as its view."""
DURATION = Trait("duration", "")
_TIMES = (WAITING, WORKING, TIME, DURATION.view)

LARGE = 1 / 3
"""The size from which a shift is large. Much lower, a report would mark a log's seasons."""
_LEAST_EFFECT = 0.2
"""Cohen's h of a small effect: 50% against 60%, 10% against 17%, or none against 1%. In a large
log far less is beyond chance."""
_LEAST_FACTOR = 4 / 3
"""A median must move by this factor. Below it, a timer that fires an hour later after 30 days
would count; above it, a step that takes half as long again could be missed."""
_LEAST_TIME = 0.01
"""A step must gain or lose this part of a case's time. Below it are a server's milliseconds."""
_QUANTILES = 20


def matters(one: Any, other: Any) -> Flags:
    """Whether two shares, or arrays of them, differ by enough to be told."""
    first, second = (2 * np.arcsin(np.sqrt(np.clip(share, 0, 1))) for share in (one, other))
    differ: Flags = np.abs(first - second) >= _LEAST_EFFECT
    return differ


@dataclass(frozen=True)
class Spread:
    """A number's distribution over the cases in which it is `known`.

    Each of the `quantiles` stands for an equal share of those cases.
    """

    known: int
    mean: float
    median: float
    quantiles: Sequence[float]

    @classmethod
    def of(cls, values: Floats) -> "Spread":
        """The spread of those values that are finite."""
        known = np.sort(values[np.isfinite(values)])
        size = len(known)
        if not size:
            return cls(0, np.nan, np.nan, ())
        middles = ((np.arange(_QUANTILES) + 0.5) * size / _QUANTILES).astype(int)
        median = (known[(size - 1) // 2] + known[size // 2]) / 2
        return cls(size, float(known.mean()), float(median), known[middles].tolist())

    def share_above(self, value: float) -> float:
        """The share of the cases whose number is greater."""
        return 1 - bisect_right(self.quantiles, value) / len(self.quantiles)


@dataclass(frozen=True, kw_only=True)
class Period:
    """So many `cases`: how many are `having` each trait, and the `spreads` of their numbers."""

    cases: int
    having: Mapping[Trait, float]
    spreads: Mapping[Trait, Spread]

    @classmethod
    def of(cls, cases: int, numbers: Mapping[Trait, Floats]) -> "Period":
        """A period without traits, from its cases' numbers. NaN stands where a case has none."""
        spreads = {key: Spread.of(values) for key, values in numbers.items()}
        return cls(cases=cases, having={}, spreads={k: s for k, s in spreads.items() if s.known})

    def share(self, trait: Trait) -> float:
        """The share of the cases that have a trait."""
        return self.having.get(trait, 0) / max(self.cases, 1)


@dataclass(frozen=True)
class Shift:
    """A trait's share of the cases, or a number's median, `before` and `after`.

    `size` runs from 0 to 1. For a share it is the difference. For a number it is the difference
    in the share of the cases that lie high, but for a time no more than the part of its duration
    that an average case gained or lost. A measure has a `label`.
    """

    trait: Trait
    before: float
    after: float
    size: float
    label: Phrase | None = None

    @property
    def is_time(self) -> bool:
        """Whether it is of a time."""
        return self.trait.view in _TIMES

    @property
    def rose(self) -> bool:
        """Whether the figure is greater afterwards."""
        return self.after > self.before

    @property
    def weight(self) -> float:
        """Its size, but twice that for an activity, which tells an owner more than a step."""
        return self.size * (2 if self.trait == Trait(ACTIVITY, self.trait.key) else 1)

    def is_undone(self, then: Period, now: Period) -> bool:
        """Whether two periods differ in this by less than half as much."""
        if not self.is_time:
            gap = then.share(self.trait) - now.share(self.trait)
        elif self.trait in then.spreads and self.trait in now.spreads:
            gap = then.spreads[self.trait].median - now.spreads[self.trait].median
        else:
            return True
        return 2 * abs(gap) < abs(self.after - self.before)

    @property
    def subject(self) -> Phrase:
        """What shifted, such as `Check` or `the step Check → Pay`."""
        if self.label is not None:
            return self.label
        view, key, cut = self.trait
        names = tuple(map(str, key)) if isinstance(key, tuple) else (str(key),)
        if view in _SUBJECTS:
            return Phrase(_SUBJECTS[view], names if key else ())
        if view == ACTIVITY:
            return Phrase("repeating {}" if cut else "{}", names)
        if isinstance(key, tuple) and None in key:
            template = "starting with {}" if key[0] is None else "ending with {}"
            return Phrase(template, self.trait.activities)
        return phrase(self.trait).within("the step {}")

    @property
    def verb(self) -> str:
        """How it shifted."""
        if self.trait.view in _SUBJECTS:
            return "became slower" if self.rose else "became quicker"
        if self.trait.view in (AMOUNT, RATE, TIME):
            return "rose" if self.rose else "fell"
        if not (self.before and self.after):
            return "came" if self.rose else "went"
        return "became more common" if self.rose else "became less common"

    @property
    def figures(self) -> tuple[str, str]:
        """The figures before and after, as text."""
        return figure(self.trait, self.before), figure(self.trait, self.after)

    @property
    def words(self) -> Phrase:
        """All of it, such as `Check came (from 0% to 96% of the cases)`."""
        shift = "from {} to {}".format(*self.figures)
        is_median = self.is_time or self.trait.view == AMOUNT
        figures = f"median {shift}" if is_median else f"{shift} of the cases"
        return self.subject.within(f"{{}} {self.verb} ({figures})")


_SUBJECTS = {
    DURATION.view: "the whole case",
    WAITING: "the step {} → {}",
    WORKING: "the work on {}",
}


def figure(trait: Trait, value: float) -> str:
    """A share, a time or an amount as text."""
    if trait.view in _TIMES:
        return span(value)
    return number(value) if trait.view == AMOUNT else percent(value)


def shifts(before: Period, after: Period) -> list[Shift]:
    """What differs beyond chance and by enough to matter: the most telling first."""
    found = *_shifted_shares(before, after), *_shifted_numbers(before, after)
    return sorted(found, key=lambda shift: (-shift.weight, not shift.rose, str(shift.trait)))


def _shifted_shares(before: Period, after: Period) -> Iterator[Shift]:
    """A step or a repeat is left out where the shift of one of its activities says the same."""
    traits = list(before.having.keys() | after.having.keys())
    having = np.array([[p.having.get(trait, 0) for trait in traits] for p in (before, after)])
    sizes = np.array([[before.cases], [after.cases]])
    shares = having / np.maximum(sizes, 1)
    mattering = np.flatnonzero(matters(*shares))
    parents = [traits[column].parent for column in mattering]
    able = [
        [p.cases if t == ALWAYS else p.having.get(t, 0) for t in parents] for p in (before, after)
    ]
    having = having[:, mattering]
    strength = np.maximum(evidence(having, sizes), evidence(having, np.array(able)))
    found = {traits[c]: shares[:, c].tolist() for c in mattering[strength > needed(len(traits))]}
    for trait, (earlier, later) in found.items():
        activities = {Trait(ACTIVITY, name) for name in trait.activities} - {trait}
        if isinstance(trait.key, tuple) and trait.key[0] == trait.key[1]:
            activities.add(Trait(ACTIVITY, trait.key[0], 1))
        moves = [found[each][1] - found[each][0] for each in activities & found.keys()]
        if not any(move / (later - earlier) > 1 / 2 for move in moves):
            yield Shift(trait, earlier, later, abs(later - earlier))


def _shifted_numbers(before: Period, after: Period) -> Iterator[Shift]:
    """A number is tested as the trait of lying above the middle between the two medians."""
    shared = before.spreads.keys() & after.spreads.keys()
    pairs = {key: (before.spreads[key], after.spreads[key]) for key in shared}
    keys = [key for key, pair in pairs.items() if key.view == RATE or _are_apart(*pair)]
    if not keys:
        return
    shares = np.array([_high_shares(key, *pairs[key]) for key in keys]).T
    sizes = np.array([[spread.known for spread in pairs[key]] for key in keys]).T
    differ = matters(*shares) & (evidence(shares * sizes, sizes) > needed(len(shared)))
    for key, size in compress(zip(keys, np.ptp(shares, axis=0).tolist(), strict=True), differ):
        part = _part_of_a_case(key, before, after) if key.view in (WAITING, WORKING) else 1
        if part >= _LEAST_TIME:
            earlier, later = (each.mean if key.view == RATE else each.median for each in pairs[key])
            yield Shift(key, earlier, later, min(size, part))


def _are_apart(one: Spread, other: Spread) -> bool:
    smaller = min(abs(one.median), abs(other.median))
    return abs(one.median - other.median) > (_LEAST_FACTOR - 1) * smaller


def _high_shares(key: Trait, one: Spread, other: Spread) -> tuple[float, float]:
    """The share of each period's cases that have an outcome, or whose number is high."""
    if key.view == RATE:
        return one.mean, other.mean
    low, high = sorted((one.median, other.median))
    middle = math.sqrt(low * high) if low >= 0 else (low + high) / 2
    return one.share_above(middle), other.share_above(middle)


def _part_of_a_case(clock: Trait, before: Period, after: Period) -> float:
    """The time that an average case gained or lost here, as a part of the shorter duration."""
    periods = before.spreads, after.spreads
    if not all(DURATION in spreads and spreads[DURATION].known for spreads in periods):
        return 1
    concerned = min(spreads[clock].known / spreads[DURATION].known for spreads in periods)
    moved = abs(periods[1][clock].median - periods[0][clock].median) * min(concerned, 1)
    return moved / max(moved, min(spreads[DURATION].median for spreads in periods))
