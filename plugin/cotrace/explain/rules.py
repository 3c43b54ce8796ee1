"""The short rule that picks out a cluster, found by a greedy search over the sampled cases."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.wording import Phrase, join, percent
from cotrace.explain.candidates import LEAST_GAP, Candidates, correlation, count
from cotrace.traits.facts import holds
from cotrace.traits.trait import ACTIVITY, RESOURCE, Term, Trait
from cotrace.traits.words import phrase

MOST_TERMS = 3
"""A longer rule is no name any more."""
STARTS, MOST_TRIED = 4, 80
"""The terms from which a rule is grown, and those that may be added. They bound the time."""
MOSTLY = 0.8
"""Each term of a rule with "and" holds for this share of its cluster. Below it, "mostly with" and
"seldom with" would mislead."""
NEARLY_ALL = 0.95
"""A name says "with A" of a cluster in which this share has A, and "mostly with A" below it. At 1,
a single faulty case would change the name. "Without A" always means that no case has it."""
TERM_COST = 0.04
"""The score that one more term must gain. At 0, every name would have three terms, of which two
fit a handful of cases."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A condition that picks out a cluster: all of its `terms` or, with `either`, any of them.

    `shares` has the share of the cluster that meets each term. The rule picks the share `recall`
    of the cluster and the share `outside` of the other cases, and the share `precision` of the
    picked cases is in the cluster. All are counted on all cases.
    """

    terms: tuple[Term, ...]
    either: bool
    shares: tuple[float, ...]
    phrase: Phrase
    precision: float
    recall: float
    outside: float

    def __str__(self) -> str:
        return f"{self.phrase} (precision {percent(self.precision)}, recall {percent(self.recall)})"

    @property
    def is_filter(self) -> bool:
        """Whether one trait gives the cluster, but for a few cases in a hundred."""
        least = min(self.precision, self.recall, 1 - self.outside)
        return len(self.terms) == 1 and least >= NEARLY_ALL


class RuleSearch:
    """Finds the rules of a split's clusters. Its terms are the candidates, then their denials.

    Resources and attributes rank with steps if they are among the `views` that were clustered on.
    """

    def __init__(self, candidates: Candidates, views: Collection[str]) -> None:
        self._candidates, cases = candidates, candidates.cases
        self._terms = [Term(t, present) for present in (True, False) for t in candidates.traits]
        self._sets = np.vstack([candidates.holds, candidates.lacks])
        self._meeting = np.hstack([candidates.having, candidates.known - candidates.having])
        self._totals = self._meeting.sum(axis=0)
        self._holds = lru_cache(64)(partial(holds, cases.read, ignore=cases.ignore))

        traits = [term.trait for term in self._terms]
        named = np.array([len(trait.activities) for trait in traits], int)
        is_viewed = np.array([_is_viewed(trait, views) for trait in traits], bool)
        self._denies = np.array([not (t.present or t.trait.is_bound) for t in self._terms], bool)
        self._is_data = np.array([t.attribute is not None for t in traits], bool) & ~is_viewed
        # "Never A → B" does not say what a case does instead.
        self._is_behaviour = ~self._is_data & ~(self._denies & (named == 2))
        self._is_listable = ~self._denies & np.array(list(map(_is_listable, traits)), bool)
        self._is_activity = ~self._denies & np.tile(candidates.activities, 2)
        # Without this cost, "takes over 2 days" would hide the activity that takes them.
        hides_steps = self._is_behaviour & ~is_viewed & (named == 0)
        self._costs = np.tile(candidates.costs, 2) + TERM_COST * (1 + 5 * hides_steps)

    def on_behaviour(self, cluster: int) -> Rule | None:
        """The rule that names a cluster: of steps, unless other behaviour tells it far better."""
        return self._best(cluster, self._is_behaviour)

    def on_attributes(self, cluster: int) -> Rule | None:
        """The rule on the attributes that were not clustered on, if it finds most of a cluster."""
        rule = self._best(cluster, self._is_data)
        return rule if rule and rule.recall - rule.outside > 0.5 else None

    def picks(self, terms: Sequence[Term], *, either: bool) -> Flags:
        """Whether each case meets all of these terms, or any of them."""
        met = [self._holds(term) for term in terms]
        picked: Flags = (np.logical_or if either else np.logical_and).reduce(met)
        return picked

    def _best(self, cluster: int, allowed: Flags) -> Rule | None:
        """The best rule of which it proves true that most cases that meet it are the cluster's."""
        sizes, hits = self._candidates.sizes, self._meeting[cluster]
        inside = hits / max(sizes[cluster], 1)
        outside = (self._totals - hits) / max(sizes.sum() - sizes[cluster], 1)
        # "Without" says less than "with". "Seldom with" says less still, as does a "with" that is
        # true of most other cases too.
        is_vague = np.where(self._denies, inside < 1, self._is_activity & (outside > 0.5))
        costs = self._costs + TERM_COST * np.where(is_vague, 3 / 4, self._denies / 2)
        rows = np.flatnonzero(allowed & (inside > outside))
        rows = rows[np.argsort((costs - inside + outside)[rows], kind="stable")]
        typical, own = rows[inside[rows] >= MOSTLY], rows[2 * hits[rows] > self._totals[rows]]
        found = [
            *self._grown(cluster, typical, costs, MOST_TERMS, either=False),
            *self._grown(cluster, own[self._is_listable[own]], costs, MOST_TERMS, either=True),
            *self._grown(cluster, own, costs, 1, either=False),
        ]
        marks = typical[(self._is_activity & ~is_vague & (inside >= NEARLY_ALL))[typical]]
        for _, chosen, either in sorted(found, key=lambda rule: -rule[0])[: STARTS * MOST_TERMS]:
            only_denies = self._denies[chosen].all() and inside[chosen].min() >= MOSTLY
            if only_denies and len(chosen) < MOST_TERMS:  # also say what the cases do
                chosen[:0] = marks[:1].tolist()
            if rule := self._proved(cluster, chosen, either):
                return rule
        return None

    def _grown(
        self, cluster: int, rows: Ints, costs: Floats, length: int, *, either: bool
    ) -> Iterator[tuple[float, list[int], bool]]:
        """Rules of up to `length` of these terms, each with its score, its terms and `either`.

        A score is the mean of the correlation, counted twice, and the recall, less the costs: a
        name should above all tell its cluster, but also be true of all of it.
        """
        rows = rows[:MOST_TRIED]
        member, total = self._candidates.members[cluster], count(self._candidates.members.ravel())
        size, sets = float(count(member)), self._sets[rows]

        def scores(picked: Ints) -> Floats:
            hits = count(picked & member)
            fits = (2 * correlation(hits, count(picked), size, total) + hits / max(size, 1)) / 3
            return fits - costs[rows]

        alone = scores(sets)
        for best in np.argsort(-alone, kind="stable")[:STARTS]:
            chosen, picked, score = [int(rows[best])], sets[best], alone[best]
            while True:
                if 2 * count(picked & member) > count(picked):
                    yield float(score), list(chosen), either and len(chosen) > 1
                longer = sets | picked if either else sets & picked
                gained = scores(longer) - costs[chosen].sum()
                added = gained.argmax()
                if len(chosen) == length or gained[added] <= score:
                    break
                chosen.append(int(rows[added]))
                picked, score = longer[added], gained[added]

    def _proved(self, cluster: int, rows: list[int], either: bool) -> Rule | None:
        """The rule with its figures on all cases, if these bear it out."""
        candidates = self._candidates
        terms = tuple(self._terms[row] for row in rows)
        picked = self._meeting[:, rows[0]]
        if len(rows) > 1:
            picked = np.bincount(candidates.labels, self.picks(terms, either=either), len(picked))
        having, known = (
            np.array([each[cluster], each.sum() - each[cluster]])
            for each in (picked, candidates.sizes)
        )
        recall, outside = (having / np.maximum(known, 1)).tolist()
        is_telling = having[0] > having[1] and recall - outside >= 2 * LEAST_GAP
        if not is_telling or not candidates.are_real(having, known):
            return None
        spoken = join([phrase(*term) for term in terms], " OR " if either else " AND ")
        return Rule(
            terms=terms,
            either=either,
            shares=tuple((self._meeting[cluster, rows] / known[0]).tolist()),
            phrase=spoken.relabelled(candidates.cases.labels),
            precision=float(having[0] / having.sum()),
            recall=recall,
            outside=outside,
        )


def _is_viewed(trait: Trait, views: Collection[str]) -> bool:
    if trait.attribute is None:
        return trait.view == RESOURCE and RESOURCE in views
    return trait.view in views or trait.attribute in views


def _is_listable(trait: Trait) -> bool:
    """Whether a trait reads well in a list with "or": it says what a case has, in one name."""
    is_repeat = trait.view == ACTIVITY and trait.cut > 0
    return len(trait.activities) < 2 and not trait.is_bound and not is_repeat
