"""The short rule that picks out a cluster, found by a beam search over the sampled cases."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.wording import Phrase, join, percent
from cotrace.explain.candidates import LEAST_GAP, Candidates, correlation, count
from cotrace.log.model import Log
from cotrace.traits.facts import holds
from cotrace.traits.trait import ACTIVITY, RESOURCE, Term, Trait
from cotrace.traits.words import phrase

MOST_TERMS = 3
"""A longer rule is no name any more."""
BEAM, MOST_TRIED = 4, 80
"""The rules that are extended at each length, and the terms that are tried. They bound the time."""
MOSTLY = 0.8
"""Each term of a rule with "and" holds for this share of its cluster. Below it, "mostly with" and
"seldom with" would mislead."""
NEARLY_ALL = 0.95
"""A name says "with A" of a cluster in which this share has A, and "mostly with A" below it. At 1,
a single faulty case would change the name. "Without A" always means that no case has it."""
TERM_COST = 0.04
"""The correlation that one more term must gain, or that a denial must gain on a statement. At 0,
every name would have three terms, of which two fit a handful of cases."""
CLEARLY_BETTER = 0.25
"""The correlation that a rule with times, lengths or resources must gain on one of steps alone.
At 0, "takes over 2 days" would hide the activity that takes them."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A condition that picks out a cluster: all of its `terms` or, with `either`, any of them.

    `shares` has the share of the cluster that meets each term, and `recall` the share that the
    rule picks. `precision` is the share of the picked cases that are in the cluster, and
    `correlation` the phi coefficient of the two sets. All are counted on all cases.
    """

    terms: tuple[Term, ...]
    either: bool
    shares: tuple[float, ...]
    phrase: Phrase
    precision: float
    recall: float
    correlation: float

    def __str__(self) -> str:
        return f"{self.phrase} (precision {percent(self.precision)}, recall {percent(self.recall)})"

    @property
    def activities(self) -> tuple[str, ...]:
        """The activities that it names."""
        return tuple(name for term in self.terms for name in term.trait.activities)

    @property
    def is_filter(self) -> bool:
        """Whether one trait gives the cluster, but for a few cases in a hundred."""
        return len(self.terms) == 1 and min(self.precision, self.recall, self.correlation) >= 0.97

    def picks(self, log: Log, ignore: Sequence[str] = ()) -> Flags:
        """Whether each case of any log meets the rule."""
        return _met([holds(log, term, ignore) for term in self.terms], self.either)


class _Node(NamedTuple):
    """A rule in the search: its terms' rows, and the set of sampled cases that it picks."""

    score: float
    rows: tuple[int, ...]
    either: bool
    picked: Ints
    cost: float


class RuleSearch:
    """Finds the rules of a split's clusters. Its terms are the candidates, then their denials.

    Resources and attributes rank with steps if they are among the `views` that were clustered on.
    """

    def __init__(self, candidates: Candidates, views: Collection[str]) -> None:
        self._candidates = candidates
        traits, cases = candidates.traits, candidates.cases
        self._terms = [Term(trait, present) for present in (True, False) for trait in traits]
        self._sets = np.vstack([candidates.holds, candidates.lacks])
        self._meeting = np.hstack([candidates.having, candidates.known - candidates.having])
        self._totals = self._meeting.sum(axis=0)
        self._denies = np.array([not (t.present or t.trait.is_bound) for t in self._terms], bool)
        self._costs = np.tile(candidates.costs, 2) + TERM_COST * (1 + self._denies / 2)

        def marked(flags: list[bool]) -> Flags:
            return np.tile(np.array(flags, bool), 2)

        viewed = marked([_is_viewed(trait, views) for trait in traits])
        # "Never A → B" does not say what a case does instead.
        reads_well = ~self._denies | marked([len(trait.activities) < 2 for trait in traits])
        self._attributes = marked([trait.attribute is not None for trait in traits]) & ~viewed
        self._behaviour = reads_well & ~self._attributes
        self._steps = self._behaviour & (viewed | marked([bool(t.activities) for t in traits]))
        self._listable = ~self._denies & marked([_is_listable(trait) for trait in traits])
        self._affirms = ~self._denies & np.tile(candidates.activities, 2)
        self._holds = lru_cache(64)(partial(holds, cases.read, ignore=cases.ignore))

    def on_behaviour(self, cluster: int) -> Rule | None:
        """The rule that names a cluster: of steps, unless other behaviour tells it far better."""
        of_steps = self._best(cluster, self._steps)
        to_beat = of_steps.correlation + CLEARLY_BETTER if of_steps else 0
        if to_beat >= 1:
            return of_steps
        of_anything = self._best(cluster, self._behaviour)
        return of_anything if of_anything and of_anything.correlation > to_beat else of_steps

    def on_attributes(self, cluster: int) -> Rule | None:
        """The rule on the attributes that were not clustered on, if it finds most of a cluster."""
        rule = self._best(cluster, self._attributes)
        return rule if rule and min(rule.recall, rule.correlation) > 0.5 else None

    def picks(self, terms: Sequence[Term], *, either: bool) -> Flags:
        """Whether each case meets all of these terms, or any of them."""
        return _met([self._holds(term) for term in terms], either)

    def _best(self, cluster: int, allowed: Flags) -> Rule | None:
        """The best rule of which it proves true that most cases that meet it are the cluster's."""
        sizes = self._candidates.sizes
        size, total, hits = sizes[cluster], sizes.sum(), self._meeting[cluster]
        gaps = hits / max(size, 1) - (self._totals - hits) / max(total - size, 1)
        inexact = self._denies & (hits < size)  # "seldom with" says less than "without"
        costs = self._costs + TERM_COST / 4 * inexact
        rows = np.flatnonzero(allowed & (gaps > 0))
        rows = rows[np.argsort(costs[rows] - gaps[rows], kind="stable")]
        typical = rows[hits[rows] >= MOSTLY * size]
        own = rows[2 * hits[rows] > self._totals[rows]]
        nodes = [
            *self._grown(cluster, typical, costs, MOST_TERMS, either=False),
            *self._grown(cluster, own[self._listable[own]], costs, MOST_TERMS, either=True),
            *self._grown(cluster, own, costs, 1, either=False),
        ]
        nodes.sort(key=lambda node: -node.score)
        # A rule that only denies also gets an activity that says what the cases do.
        marks = (hits[typical] >= NEARLY_ALL * size) & (gaps[typical] >= 2.5 * LEAST_GAP)
        affirming = typical[marks & self._affirms[typical]][:1].tolist()
        for node in nodes[:BEAM]:
            only_denies = self._denies[list(node.rows)].all() and len(node.rows) < MOST_TERMS
            rows_of_rule = [*affirming, *node.rows] if only_denies else list(node.rows)
            is_typical = hits[rows_of_rule].min() >= MOSTLY * size
            if rule := self._proved(
                cluster, rows_of_rule if is_typical else list(node.rows), node.either
            ):
                return rule
        return None

    def _grown(
        self, cluster: int, rows: Ints, costs: Floats, length: int, *, either: bool
    ) -> Iterator[_Node]:
        """The best rules of each length up to `length`, each better than the one that it extends.

        A score is the mean of the correlation, counted twice, and the recall, less the costs: a
        name should above all tell its cluster, but also be true of all of it.
        """
        rows = rows[:MOST_TRIED]
        member, total = self._candidates.members[cluster], count(self._candidates.members.ravel())
        size, sets = float(count(member)), self._sets[rows]
        nobody = np.zeros_like(member)
        beam = [_Node(-np.inf, (), either, nobody if either else ~nobody, 0)]
        for _ in range(length if len(rows) else 0):
            before = np.array([node.picked for node in beam])[:, None]
            picked = sets | before if either else sets & before  # of shape (beam, terms, words)
            hits, all_picked = count(picked & member), count(picked)
            spent = np.array([node.cost for node in beam])[:, None] + costs[rows]
            fits = (2 * correlation(hits, all_picked, size, total) + hits / max(size, 1)) / 3
            scores = fits - spent
            scores[scores <= np.array([node.score for node in beam])[:, None]] = -np.inf
            longer: dict[frozenset[int], _Node] = {}
            for cell in np.argsort(-scores, axis=None, kind="stable").tolist():
                at = parent, term = divmod(cell, len(rows))
                if len(longer) == BEAM or scores[at] == -np.inf:
                    break
                terms = (*beam[parent].rows, int(rows[term]))
                node = _Node(scores[at], terms, either, picked[at], spent[at])
                if (
                    longer.setdefault(frozenset(terms), node) is node
                    and 2 * hits[at] > all_picked[at]
                ):
                    yield node
            beam = [node for node in longer.values() if 1 - node.cost - TERM_COST > node.score]
            if not beam:
                break

    def _proved(self, cluster: int, rows: list[int], either: bool) -> Rule | None:
        """The rule with its figures on all cases, if these bear it out."""
        candidates = self._candidates
        size, total = candidates.sizes[cluster], candidates.sizes.sum()
        terms = tuple(self._terms[row] for row in rows)
        hits, picked = self._meeting[cluster, rows[0]], self._totals[rows[0]]
        if len(rows) > 1:
            labels = candidates.labels[self.picks(terms, either=either)]
            hits, picked = np.float64(np.count_nonzero(labels == cluster)), np.float64(len(labels))
        having, known = np.array([hits, picked - hits]), np.array([size, total - size])
        gap = hits / size - (picked - hits) / max(total - size, 1)
        if 2 * hits <= picked or gap < 2 * LEAST_GAP or not candidates.are_real(having, known):
            return None
        spoken = join([phrase(*term) for term in terms], " OR " if either else " AND ")
        return Rule(
            terms=terms,
            either=either and len(terms) > 1,
            shares=tuple((self._meeting[cluster, rows] / size).tolist()),
            phrase=spoken.relabelled(candidates.cases.labels),
            precision=float(hits / picked),
            recall=float(hits / size),
            correlation=float(correlation(hits, picked, size, total)),
        )


def _met(terms: Sequence[Flags], either: bool) -> Flags:
    met: Flags = (np.logical_or if either else np.logical_and).reduce(terms)
    return met


def _is_viewed(trait: Trait, views: Collection[str]) -> bool:
    if trait.attribute is None:
        return trait.view == RESOURCE and RESOURCE in views
    return trait.view in views or trait.attribute in views


def _is_listable(trait: Trait) -> bool:
    """Whether a trait reads well in a list with "or": it says what a case has, in one name."""
    is_repeat = trait.view == ACTIVITY and trait.cut > 0
    return len(trait.activities) < 2 and not trait.is_bound and not is_repeat
