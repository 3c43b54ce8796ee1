"""Short rules that pick out a cluster, by a beam search over the traits' bit sets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cotrace.arrays import Floats, Ints
from cotrace.explain.traits import Table, Trait, correlation, count

MOST_TERMS = 3
BEAM = 4
LEAST_RECALL = 0.5
LEAST_SCORE = 0.1


@dataclass(frozen=True)
class Condition:
    """All of the `traits`, or with `either` any of them. The figures are of the sample."""

    traits: tuple[Trait, ...]
    either: bool
    score: float
    recall: float


@dataclass(frozen=True, eq=False)
class _Partial:
    rows: tuple[int, ...]
    either: bool
    picked: Ints
    cost: float
    score: float
    recall: float


def conditions(table: Table, member: Ints, costs: Floats, *, either: bool) -> list[Condition]:
    """Rules for the cases in the bit set `member`, the best first.

    A rule scores its correlation with the cluster, less each term's cost. Terms are joined by
    "and"; with `either`, rules joined by "or" are tried too.
    """
    found = []
    for union in (False, True) if either else (False,):
        start = np.zeros_like(member) if union else ~np.zeros_like(member)
        beam = [_Partial((), union, start, 0, -np.inf, 0)]
        for _ in range(MOST_TERMS):
            grown = (longer for rule in beam for longer in _longer(rule, table, member, costs))
            distinct: dict[frozenset[int], _Partial] = {}
            for rule in grown:
                distinct.setdefault(frozenset(rule.rows), rule)
            beam = sorted(distinct.values(), key=lambda rule: -rule.score)[:BEAM]
            found += [r for r in beam if r.recall >= LEAST_RECALL and r.score >= LEAST_SCORE]
    return [
        Condition(tuple(table.traits[row] for row in r.rows), r.either, r.score, r.recall)
        for r in sorted(found, key=lambda rule: -rule.score)
    ]


def _longer(rule: _Partial, table: Table, member: Ints, costs: Floats) -> Iterator[_Partial]:
    """The best rules that have one more term, and a better score for it."""
    picked = table.holds | rule.picked if rule.either else table.holds & rule.picked
    right, size = count(picked & member), float(count(member))
    scores = correlation(right, count(picked), size, table.cases) - costs - rule.cost
    if not rule.either:
        scores[right < LEAST_RECALL * size] = -np.inf
    for row in np.argsort(-scores, kind="stable")[:BEAM].tolist():
        if scores[row] > rule.score:
            cost, recall = rule.cost + costs[row], right[row] / max(size, 1)
            yield _Partial((*rule.rows, row), rule.either, picked[row], cost, scores[row], recall)
