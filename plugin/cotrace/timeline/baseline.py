"""What a log was like, in the few figures that `model.json` keeps for comparing the next log."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.wording import Phrase, join
from cotrace.log.model import Log
from cotrace.timeline.cases import Part, Timeline
from cotrace.timeline.periods import DURATION, Period, Spread
from cotrace.traits.facts import holds
from cotrace.traits.measures import Measure
from cotrace.traits.trait import ACTIVITY, FLOW, Term, Trait
from cotrace.traits.words import phrase

_RARE = 0.005
"""Steps and repeats up to this share are not kept, and read as "<1%". A log can have millions."""


@dataclass(frozen=True, kw_only=True)
class Claim:
    """What a cluster's name says: all of some `terms`, or `either` of them.

    Of the finished `cases` in the `cluster`, numbered from 0, so many were `meeting` that.
    """

    cluster: int
    terms: tuple[Term, ...]
    either: bool = False
    meeting: float = 0
    cases: float = 0

    @property
    def share(self) -> float:
        """The share of the cases that meet it."""
        return self.meeting / self.cases if self.cases else math.nan

    @property
    def words(self) -> Phrase:
        """The claim as a name states it."""
        return join([phrase(*term) for term in self.terms], " or " if self.either else ", ")


class Tally(NamedTuple):
    """Of a part of a split log: each case's measures, and each claim's two counts."""

    part: Part
    numbers: Mapping[Trait, Floats]
    claims: Ints

    @classmethod
    def of(
        cls,
        ignore: Sequence[str],
        cases: int,
        measures: Sequence[Measure],
        claims: Sequence[Claim],
        log: Log,
        labels: Ints,
    ) -> "Tally":
        """Count a part of a log that has so many `cases` in all."""
        part, counts = Part.of(log, ignore, cases), np.zeros((len(claims), 2), int)
        for row, claim in zip(counts, claims, strict=True):
            met = np.array([holds(log, term, ignore) for term in claim.terms])
            own = met[:, (labels == claim.cluster) & ~log.unfinished]
            row[:] = np.sum(own.any(axis=0) if claim.either else own.all(axis=0)), own.shape[1]
        numbers = {key_of(measure): measure.values(log) for measure in measures}
        return cls(part, {DURATION: part.spans.durations, **numbers}, counts)


def key_of(measure: Measure) -> Trait:
    """What a period knows a measure by."""
    return Trait(measure.kind, str(measure.label))


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """A split log without its cases.

    Attributes
    ----------
    dates
        Those of its first and last start, in UTC; empty if unknown.
    whole
        Its traits, times and measures.
    unfinished
        The share of its cases that were probably unfinished.
    activities
        Given only for a model of release 0.2.0, whose `whole` lacks some of them.
    """

    dates: tuple[str, ...] = ()
    whole: Period = field(default_factory=lambda: Period.of(0, {}))
    unfinished: float = 0
    claims: Sequence[Claim] = ()
    activities: frozenset[str] | None = None

    def having(self, trait: Trait) -> float | None:
        """How many cases had a trait of the flow, at most if it was rare. None if unknown."""
        listed = self.whole.having
        if trait in listed:
            return listed[trait]
        if self.activities is not None:
            return None if self.activities.issuperset(trait.activities) else 0
        was_possible = all(Trait(ACTIVITY, name) in listed for name in trait.activities)
        return int(_RARE * self.whole.cases) if was_possible else 0

    def recounted(self, tallies: Sequence[Tally]) -> "Baseline":
        """The baseline of another log, with these claims, and these traits even if rare there."""
        parts, values, counts = zip(*tallies, strict=True)
        timeline = Timeline.of(parts)
        cases = len(timeline.rows)
        numbers = {key: np.concatenate([each[key] for each in values]) for key in values[0]}
        flow, having = timeline.flow, timeline.having(0, cases)
        is_kept = having > _RARE * cases
        is_kept[: len(flow.names)] = True
        is_kept |= np.isin(np.arange(len(flow)), flow.columns(list(self.whole.having)))
        kept = np.flatnonzero(is_kept & (having > 0)).tolist()
        whole = Period.of(cases, numbers)
        claims = zip(self.claims, np.sum(counts, axis=0).tolist(), strict=True)
        return Baseline(
            dates=tuple(str(time.astype("datetime64[D]")) for time in timeline.span or ()),
            whole=Period(
                cases=whole.cases,
                having={flow.trait(column): float(having[column]) for column in kept},
                spreads={**timeline.times(0, whole.cases).spreads, **whole.spreads},
            ),
            unfinished=float(np.isinf(numbers[DURATION]).mean()),
            claims=[replace(claim, meeting=met, cases=among) for claim, (met, among) in claims],
        )

    def to_json(self) -> dict[str, Any]:
        """The figures as JSON's types."""
        whole = self.whole
        having = sorted(([*trait, round(n)] for trait, n in whole.having.items()), key=str)
        spreads = [[trait, vars(spread)] for trait, spread in whole.spreads.items()]
        return {
            "dates": self.dates,
            "whole": {"cases": whole.cases, "having": having, "spreads": spreads},
            "unfinished": self.unfinished,
            "claims": [vars(claim) for claim in self.claims],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Baseline":
        """What `to_json` gave. Damage raises `ValueError`, `TypeError` or `LookupError`."""
        whole = data["whole"]
        having = {_trait(*trait): float(count) for *trait, count in whole["having"]}
        spreads = {_trait(*trait): _spread(**spread) for trait, spread in whole["spreads"]}
        return cls(
            dates=tuple(str(np.datetime64(date, "D")) for date in data["dates"]),
            whole=Period(cases=int(whole["cases"]), having=having, spreads=spreads),
            unfinished=float(data["unfinished"]),
            claims=[_claim(**each) for each in data["claims"]],
        )

    @classmethod
    def of_format_1(cls, content: Mapping[str, Any]) -> "Baseline":
        """What a `model.json` of release 0.2.0 tells: its mixture counts the commoner traits."""
        traits = [_trait(*trait) for trait in content["mixture"]["traits"]]
        components = np.array(content["mixture"]["counts"], float)
        owners = np.array(content["component_clusters"]) - 1
        total = components.sum(axis=0)
        columns = {t: c for c, t in enumerate(traits) if t.view in FLOW and t.cut in (0, 1)}
        claims = []
        for cluster, named in enumerate(content["clusters"]):
            own = components[owners == cluster].sum(axis=0)
            for trait in () if named["named_by_user"] else _cited(named["name"], list(columns)):
                having, size = own[columns[trait]], own[0]
                present = bool(having * total[0] >= total[columns[trait]] * size)
                meeting = having if present else size - having
                terms = (Term(trait, present),)
                claims.append(Claim(cluster=cluster, terms=terms, meeting=meeting, cases=size))
        counts = {trait: float(total[column]) for trait, column in columns.items()}
        return cls(
            whole=Period(cases=round(total[0]), having=counts, spreads={}),
            claims=claims,
            activities=frozenset(content["vocabulary"]["activities"]),
        )


def _cited(name: str, traits: Sequence[Trait]) -> Iterator[Trait]:
    """The traits that an automatic name spells out. Longer words go first, as they hold shorter."""
    texts = [(str(phrase(t, present)), t) for t in traits for present in (True, False)]
    texts += [(str(t.key), t) for t in traits if t == Trait(ACTIVITY, t.key)]
    name = f" {name} ".replace(", ", " , ")
    for text, trait in sorted(texts, key=lambda each: -len(each[0])):
        if f" {text} " in name:
            name = name.replace(f" {text} ", " , ")
            yield trait


def _spread(known: int, mean: float, median: float, quantiles: Sequence[float]) -> Spread:
    if known < 1 or not quantiles:
        raise ValueError("a spread is empty")
    return Spread(int(known), float(mean), float(median), list(map(float, quantiles)))


def _claim(cluster: int, terms: Any, either: bool, meeting: float, cases: float) -> Claim:
    return Claim(
        cluster=int(cluster),
        terms=tuple(Term(_trait(*trait), bool(present)) for trait, present in terms),
        either=bool(either),
        meeting=float(meeting),
        cases=float(cases),
    )


def _trait(view: str, key: Any, cut: float) -> Trait:
    return Trait(str(view), tuple(key) if isinstance(key, list) else key, float(cut))
