"""The traits in which two groups of cases differ, with one row for those that go together."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from cotrace._utils.arrays import Flags, Ints, factorize
from cotrace._utils.wording import Phrase, Value, join, percent
from cotrace.explain.candidates import LEAST_GAP, Candidates, Sides, correlation, count, kind
from cotrace.explain.cases import median
from cotrace.traits.facts import quantity, table
from cotrace.traits.trait import ACTIVITY, Term, Trait
from cotrace.traits.words import figure, phrase

ALIKE = 0.8
"""Two traits share a row from this correlation. Each keeps its own figures, so a lower one would
only bury more traits in the small print, and a higher one give more rows."""
MOST_OF_A_KIND, MOST_ALIKE = 4, 8
"""The rows of one kind, and the further traits that a row of a cluster's own list holds."""
MOST_ROWS = 200
"""The rows of a comparison. Thousands of activities would otherwise give a page of many MB."""


@dataclass(frozen=True, kw_only=True)
class Difference:
    """A statement with its share `inside` one group of cases and `outside`, in another.

    These are of the cases where it is known, which are the shares `known` and `known_outside` of
    the groups. A bound on a quantity has that quantity's `medians` in both. `alike` are the
    statements that are true of nearly the same cases, each with its own figures.
    """

    term: Term
    phrase: Phrase
    inside: float
    outside: float
    known: float
    known_outside: float
    medians: tuple[float, float] | None = None
    alike: tuple["Difference", ...] = ()

    @property
    def effect(self) -> float:
        """The share inside less the share outside."""
        return self.inside - self.outside

    @property
    def kind(self) -> str:
        """What it is about, such as "activity" or "case attribute"."""
        return kind(self.term.trait)

    def figures(self, outside: str = "") -> Phrase:
        """The statement with its two shares, any words on the second, and the base of both."""
        base = "" if self.known == self.known_outside == 1 else ", where known"
        shares = f"{percent(self.inside)} against {percent(self.outside)}{outside}{base}"
        return self.phrase.within(f"{{}} ({shares})")

    def remark(self, most: int | None = None) -> Phrase:
        """The medians, the base of the shares, and the first traits that go with it, or all."""
        parts, trait = [], self.term.trait
        if self.medians and trait.attribute is not None:
            values = (Value.of(trait.attribute, figure(trait, each)) for each in self.medians)
            parts.append(Phrase("median {} against {}", tuple(values)))
        elif self.medians:
            inside, outside = (figure(trait, each) for each in self.medians)
            parts.append(Phrase(f"median {inside} against {outside}"))
        if min(self.known, self.known_outside) < 1:
            parts.append(
                Phrase(f"known for {percent(self.known)} and {percent(self.known_outside)}")
            )
        return join([*parts, *(other.figures() for other in self.alike[:most])], "; ")


class Differences:
    """Chooses among a split's candidates the rows that compare two groups."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        traits = candidates.traits
        self._bounds = np.array([trait.is_bound for trait in traits], bool)
        self._families = np.array([_family(trait) for trait in traits], str)
        self._subjects = _subjects(candidates)

        # For each step, order and repeat, the cases that have its first and its last activity.
        self._children = [
            c for c, t in enumerate(traits) if t.activities and not candidates.activities[c]
        ]
        ends = [traits[c].activities[end] for end in (0, -1) for c in self._children]
        self._ends, names = factorize(ends)
        parents = table(candidates.cases.log, [Trait(ACTIVITY, name) for name in [*names, ""]])
        self._parents, _ = parents.counts(candidates.labels, len(candidates.sizes))

    def of_cluster(self, cluster: int) -> tuple[Difference, ...]:
        """A few rows of each kind on one cluster against all other cases, the largest gap first.

        A trait that the cluster has less of gets a row only if it is an activity or a quantity.
        """
        sides = Sides(self._candidates, cluster)
        is_listed = (sides.gaps > 0) | self._bounds | (self._candidates.kinds == "activity")
        groups = self._groups(sides, self._news(sides) & is_listed, self._families)
        few = _few_of_each(islice(groups, MOST_ROWS), self._candidates.kinds.tolist())
        rows = (self._row(sides, best, alike[:MOST_ALIKE]) for best, *alike in few)
        return tuple(sorted(filter(_medians_agree, rows), key=lambda row: -abs(row.effect)))

    def between(self, first: int, second: int) -> list[Difference]:
        """The rows on two clusters. An activity needs no test: the clusters are as they are."""
        sides = Sides(self._candidates, first, second)
        is_only = (sides.having == 0).any(axis=0)
        is_large = np.abs(sides.gaps) >= np.where(is_only, LEAST_GAP / 2, LEAST_GAP)
        listed = self._news(sides) | (self._candidates.activities & is_large)
        listed &= self._candidates.kinds != "duration"  # times are compared by their medians
        lists = np.sign(sides.gaps).astype(int) * (1 + is_only)
        families = np.char.add(self._families, lists.astype(str))
        # All steps are listed, but only the first few resources and values of an attribute.
        traits = zip(self._candidates.traits, (sides.gaps > 0).tolist(), strict=True)
        kinds = [trait if trait.activities else (trait.view, side) for trait, side in traits]
        groups = _few_of_each(self._groups(sides, listed, families), kinds)
        rows = (self._row(sides, leader, alike) for leader, *alike in groups)
        return list(islice(filter(_medians_agree, rows), MOST_ROWS))

    def named(self, cluster: int, terms: Sequence[Term]) -> list[Difference]:
        """The figures of the terms in a cluster's rule."""
        sides, traits = Sides(self._candidates, cluster), self._candidates.traits
        return [self._row(sides, traits.index(term.trait), ()) for term in terms]

    def _news(self, sides: Sides) -> Flags:
        """The traits whose shares differ by much, beyond chance, and not through an activity's.

        A step, an order or a repeat must also differ among the cases that have its activities.
        """
        candidates = self._candidates
        is_known = (sides.known >= sides.sizes[:, None] / 4).all(axis=0)
        news: Flags = is_known & sides.differs & (candidates.kinds != "variant")
        parents = sides.of(self._parents)[:, self._ends].reshape(2, 2, len(self._children))
        having = sides.having[:, None, self._children]
        shares = having / np.maximum(parents, 1)
        gaps = (shares[0] - shares[1]) * np.sign(sides.gaps[self._children])
        news[self._children] &= ((gaps >= LEAST_GAP) & candidates.are_real(having, parents)).all(0)
        return news

    def _groups(self, sides: Sides, listed: Flags, families: NDArray[np.str_]) -> Iterator[Ints]:
        """The listed traits, best first, each with the later ones of its family that go with it."""
        candidates = self._candidates
        columns = np.flatnonzero(listed)
        columns = columns[
            np.argsort((candidates.costs - np.abs(sides.gaps))[columns], kind="stable")
        ]
        best: dict[object, int] = {}
        for column in columns.tolist():
            best.setdefault(self._subjects[column], column)
        columns = np.array(list(best.values()), int)
        clusters = slice(None) if sides.second is None else [sides.first, sides.second]
        sampled = np.bitwise_or.reduce(candidates.members[clusters])
        sets, total = candidates.holds[columns] & sampled, count(sampled)
        sizes, family = count(sets), families[columns]
        left = np.arange(len(columns))
        while len(left):
            leader = left[0]
            phi = correlation(count(sets[left] & sets[leader]), sizes[left], sizes[leader], total)
            together = (np.abs(phi) >= ALIKE) & (family[left] == family[leader])
            together[0] = True
            yield columns[left[together]]
            left = left[~together]

    def _row(self, sides: Sides, column: int, alike: Sequence[int]) -> Difference:
        """Against all other cases, what a cluster never has is worded as its absence.

        So is a bound on a quantity that the cluster lies below.
        """
        candidates = self._candidates
        trait, shares = candidates.traits[column], sides.shares[:, column]
        may_deny = sides.second is None and (trait.is_bound or shares[0] == 0)
        term = Term(trait, present=not (may_deny and sides.gaps[column] < 0))
        inside, outside = (shares if term.present else 1 - shares).tolist()
        known, known_outside = (sides.known[:, column] / np.maximum(sides.sizes, 1)).tolist()
        return Difference(
            term=term,
            phrase=phrase(*term).relabelled(candidates.cases.labels),
            inside=inside,
            outside=outside,
            known=known,
            known_outside=known_outside,
            medians=self._medians(sides, trait) if trait.is_bound else None,
            alike=tuple(self._row(sides, other, ()) for other in alike),
        )

    def _medians(self, sides: Sides, trait: Trait) -> tuple[float, float]:
        values = quantity(self._candidates.cases.source(trait), trait)
        labels = self._candidates.labels
        inside = labels == sides.first
        outside = ~inside if sides.second is None else labels == sides.second
        return median(values.compress(inside)), median(values.compress(outside))


def _few_of_each(groups: Iterable[Ints], kinds: Sequence[Hashable]) -> Iterator[Ints]:
    """The first few groups of each kind, which is that of a group's first trait."""
    seen = Counter[Hashable]()
    for group in groups:
        seen[kinds[group[0]]] += 1
        if seen[kinds[group[0]]] <= MOST_OF_A_KIND:
            yield group


def _subjects(candidates: Candidates) -> list[object]:
    """What each trait is about. One row is enough for all cuts of a quantity, or for yes and no."""
    values = defaultdict(list)
    for column, trait in enumerate(candidates.traits):
        if trait.attribute is not None and not trait.is_bound:
            values[trait.view].append(column)
    subjects: list[object] = [(*t[:2], t.view == ACTIVITY and t.cut > 0) for t in candidates.traits]
    for view, columns in values.items():
        is_all = candidates.having[:, columns].sum(axis=1) == candidates.known[:, columns[0]]
        if len(columns) == 2 and is_all.all():
            subjects[columns[0]] = subjects[columns[1]] = view
    return subjects


def _family(trait: Trait) -> str:
    """Traits of one family may share a row."""
    if trait.is_bound:
        return f"{trait.view} {trait.key}"
    return "steps" if trait.attribute is None else "values"


def _medians_agree(row: Difference) -> bool:
    """Whether the medians, if there are any, read differently and point the same way as the row."""
    if row.medians is None:
        return True
    trait, (inside, outside) = row.term.trait, row.medians
    says_higher = (row.effect > 0) == (row.term.present != (trait.cut < 0))
    return figure(trait, inside) != figure(trait, outside) and (inside > outside) == says_higher
