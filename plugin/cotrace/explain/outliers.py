"""How unusual each case's activities are, and why.

A pattern's *rarity* is -log P, where P is its share of the other cases that could have it. Its
*surprise* is log(expected / observed), where the expected count is that of independent activities.
A case's score is

    step + run - log(steps) + max(lack, early, again)

where each term is the case's greatest: the surprise of a `step`, the rarity of a `run` of two steps
given the first, the surprise of one activity with the `lack` of another, and the rarity of an
activity that comes `early`, with no other one before it, or that comes `again`. A longer case has
more chances of a rare step, hence -log(steps).
"""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.text import percentage
from cotrace._utils.wording import Phrase, join
from cotrace.log.columns import Column
from cotrace.log.model import Log
from cotrace.log.sequences import Sequences
from cotrace.traits.table import flow

ORDINARY = Phrase("nothing unusual")

RARE = 0.02
"""A pattern is given as a reason up to this share of the cases that could have it. Higher, ordinary
cases get a reason; lower, cases near the top of the ranking get none."""
_DAMPING = 0.3
"""In the scores, n cases with one rare trace count as n to this power. At 1, cases with the same
fault would vouch for each other."""
_SMOOTHING = 0.3
"""Added to each count, so that a pattern which no other case has is not infinitely rare."""
_COMPARED = 64
"""So many of the most common activities are compared in pairs. The time grows with their square."""


class _Oddest(NamedTuple):
    """The oddest pattern of one kind in each trace, with its `strength`; 0 if the trace has none.

    A row of `facts` has the number of cases with that pattern, the number that could have it, and
    the codes of its activities.
    """

    strength: Floats
    facts: Ints


_FOUND: WeakKeyDictionary[Log, dict[str, _Oddest]] = WeakKeyDictionary()
"""Each living log's patterns, since the report and `cases.csv` both need them."""


class Outliers:
    """The unusualness of a log's cases. Time and memory are linear in its distinct traces.

    A case that is probably unfinished is not blamed for where it stops or for what it still lacks,
    unless so few are that this is itself unusual.
    """

    def __init__(self, log: Log) -> None:
        self.log = log = log.folded
        variants = log.traces.variants
        self._excused = log.unfinished & (log.unfinished.mean() >= RARE / 2)
        kinds, self._index = np.unique(2 * variants.index + self._excused, return_inverse=True)
        if log not in _FOUND:
            traces = variants.sequences.take(kinds // 2)
            _FOUND[log] = dict(_oddest(traces, np.bincount(self._index), ended=kinds % 2 == 0))
        self._found = _FOUND[log]

    @cached_property
    def scores(self) -> Floats:
        """Each case's score, which is higher the odder the case is."""
        of = {kind: found.strength for kind, found in self._found.items()}
        total = of["step"] + of["run"] + np.max([of["lack"], of["early"], of["again"]], axis=0)
        scores: Floats = (total[self._index] - np.log1p(self.log.traces.lengths)).round(3)
        return scores

    @cached_property
    def ranking(self) -> Ints:
        """The cases' positions, the most unusual first; equal scores go by case id."""
        return np.lexsort((self.log.ids.codes, -self.scores))

    def top(self, most: int) -> Ints:
        """The first cases of the ranking, as far as there is a reason for them."""
        first = self.ranking[:most]
        return first[np.array([self.reason(at) != ORDINARY for at in first.tolist()], bool)]

    def columns(self, positions: Ints) -> dict[str, list[Any]]:
        """The id, score and reason of each of these cases. A case without an id gets its number."""
        ids = Column(self.log.ids.codes[positions], self.log.ids.names).values()
        return {
            "case": [name or f"trace {at + 1}" for name, at in zip(ids, positions, strict=True)],
            "score": self.scores[positions].tolist(),
            "reason": self.reasons(positions),
        }

    def reasons(self, positions: Ints) -> list[str]:
        """What is unusual about each of these cases, with the activities in quotes."""
        kinds = 2 * self._index[positions] + self.log.unfinished[positions]
        _, first, index = np.unique(kinds, return_index=True, return_inverse=True)
        as_text = cache(lambda phrase: phrase.filled(str, "'{}'".format))
        texts = [as_text(self.reason(at)) for at in positions[first].tolist()]
        return [texts[kind] for kind in index.tolist()]

    def reason(self, position: int) -> Phrase:
        """A case's two rarest patterns that are about different activities, with true counts."""
        row, rare = self._index[position], []
        for place, (kind, found) in enumerate(self._found.items()):
            having, among, *codes = found.facts[row].tolist()
            if having and having - 1 + _SMOOTHING <= RARE * among:
                rare.append(((having - 1) / among, place, kind, having, among, codes))
        told: dict[int, tuple[int, Phrase]] = {}
        for _, place, kind, having, among, codes in sorted(rare):
            subject = min(codes[-2:]) if codes[-1] == len(self.log.traces.names) else codes[-1]
            if subject not in told and len(told) < 2:
                told[subject] = place, self._worded(kind, having, among, codes, position)
        if not told:
            return ORDINARY
        said = join([phrase for _, phrase in sorted(told.values())], "; ")
        is_blamed = self.log.unfinished[position] and not self._excused[position]
        return said.within("{} (probably unfinished)") if is_blamed else said

    @cached_property
    def _usual_before(self) -> Ints:
        """For each activity, the one that comes just before it in most of its cases; else none."""
        table = flow(self.log.traces)
        boundary = len(table.names)
        with_target = np.append(table.having[:boundary], len(self.log))[table.targets]
        is_usual = 2 * table.having[2 * boundary :] > with_target
        usual = np.full(boundary + 1, boundary)
        usual[table.targets[is_usual]] = table.sources[is_usual]
        return usual

    def _worded(
        self, kind: str, having: int, among: int, codes: list[int], position: int
    ) -> Phrase:
        """Say that a case has a pattern, like so many cases `among` those that could have it."""
        traces = self.log.traces
        boundary = len(traces.names)
        names = tuple(traces.names[code] for code in codes if code != boundary)
        premise = tuple(traces.names[code] for code in codes[:-1] if code != boundary)
        if kind == "lack":
            cases = "finished cases" if self._excused.any() else "cases"
            share = percentage(1 - having / among)
            return Phrase(f"skips {{}}, which {share} of the {cases} with {{}} have", names[::-1])
        if kind == "again":
            said = Phrase("has {} more than once", premise)
        elif kind == "early":
            verb = "has no" if codes[1] in traces[position] else "skips"
            said = Phrase(f"{verb} {{}} before {{}}", names[::-1])
        elif kind == "activity":
            said = Phrase("has {}", names)
        elif not names:
            said = Phrase("has no events")
        elif codes[-1] == boundary:
            said = _chain(names).within("is only {}" if codes[0] == boundary else "ends with {}")
        elif codes[0] == boundary:
            said = _chain(names).within("starts with {}")
        elif len(codes) == 2 and codes[0] == codes[1]:
            said = Phrase("repeats {} at once", premise)
        else:
            said = _chain(names).within("has {}")
            usual = self._usual_before[codes[-1]]
            if kind == "step" and usual != boundary and usual not in traces[position]:
                said = join([Phrase("skips {}", (traces.names[usual],)), said], "; ")
        if having == 1:
            unlike = "which no other case has" if kind == "activity" else "unlike any other case"
            return said.within(f"{{}}, {unlike}")
        like = said.within(f"{{}}, like only {having - 1:,} of the {among - 1:,} other cases")
        relation = " that start with " if codes[0] == boundary else " with "
        return join([like, _chain(premise)], relation) if premise else like


def _chain(names: tuple[str, ...]) -> Phrase:
    return Phrase(" → ".join(["{}"] * len(names)), names)


def _oddest(traces: Sequences, cases: Ints, ended: Flags) -> Iterator[tuple[str, _Oddest]]:
    """For each kind of pattern, the oddest in each of these traces, which so many `cases` have.

    Weights and counts have two rows: the damped ones for the scores, and the true ones.
    """
    rare = max(RARE / 2 * cases.sum(), 1)
    weights = np.array([np.minimum(cases, rare) ** _DAMPING + np.maximum(cases - rare, 0), cases])
    boundary, everyone = len(traces.names), weights.sum(axis=1, keepdims=True)
    codes = np.arange(boundary)
    with_activity = _having(traces, weights, boundary)
    among = np.broadcast_to(everyone, with_activity.shape)
    yield "activity", _rarest(traces, with_activity, among, [codes])
    yield from _of_pairs(traces, weights, ended, with_activity[0])

    pairs = traces.steps.pairs
    is_taken = (traces.steps.targets != boundary) | ended[traces.steps.owners]
    steps = Sequences(pairs.index, traces.steps.offsets, ()).where(is_taken)
    with_step = _having(steps, weights, len(pairs.sources))
    with_source = np.hstack([with_activity, everyone])[:, pairs.sources]
    leaving = np.bincount(pairs.sources, with_step[0])[pairs.sources] - 1
    arriving = np.bincount(pairs.targets, with_step[0])[pairs.targets] / with_step[0].sum()
    expected = (leaving * arriving).clip(0) + _SMOOTHING
    ends = [pairs.sources, pairs.targets]
    yield "step", _rarest(steps, with_step, np.array([expected, with_source[1]]), ends)

    repeats = traces.where(~traces.firsts)
    with_repeat = _having(repeats, weights, boundary)
    yield "again", _rarest(repeats, with_repeat, with_activity, [codes, codes])

    doubles = Sequences(steps.codes, steps.offsets, [""] * len(pairs.sources)).inner_steps
    first, second = doubles.pairs.sources, doubles.pairs.targets
    runs = Sequences(doubles.pairs.index, doubles.offsets, ())
    ends = [pairs.sources[first], pairs.targets[first], pairs.targets[second]]
    yield "run", _rarest(runs, _having(runs, weights, len(first)), with_step[:, first], ends)


def _having(patterns: Sequences, weights: Floats, count: int) -> Floats:
    """For each row of the traces' `weights`, the cases that have each of `count` patterns."""
    once = patterns.where(patterns.firsts)
    return np.round([np.bincount(once.codes, row[once.owners], count) for row in weights], 6)


def _strength(having: Floats, against: Floats | float) -> Floats:
    """log(against / having), with the case itself left out of those `having` a pattern."""
    ratio = against / (np.maximum(having - 1, 0) + _SMOOTHING)
    strength: Floats = np.log(np.maximum(ratio, 1))
    return strength


def _rarest(patterns: Sequences, having: Floats, among: Floats, codes: list[Ints]) -> _Oddest:
    """The strongest of each trace's `patterns`. The other arguments have a column for each."""
    facts = np.column_stack([having[1], among[1], *codes]).astype(np.int32)
    found = _Oddest(np.zeros(len(patterns)), np.zeros((len(patterns), facts.shape[1]), np.int32))
    strengths = _strength(having[0], among[0])
    order = np.argsort(strengths, kind="stable")
    filled = patterns.lengths > 0
    ranks = np.maximum.reduceat(np.argsort(order)[patterns.codes], patterns.offsets[:-1][filled])
    found.strength[filled], found.facts[filled] = strengths[order[ranks]], facts[order[ranks]]
    return found


def _of_pairs(
    traces: Sequences, weights: Floats, ended: Flags, cases: Floats
) -> Iterator[tuple[str, _Oddest]]:
    """In each trace, the oddest activity that it has without another: at all, and before it."""
    common = np.argsort(-cases, kind="stable")[:_COMPARED]
    never = traces.lengths.max(initial=0)
    columns = np.full(len(cases), len(common))  # a last column takes all other activities
    columns[common] = np.arange(len(common))
    once = traces.where(traces.firsts)
    places = np.full((len(traces), len(common) + 1), never, np.min_scalar_type(never))
    places[once.owners, columns[once.codes]] = (
        np.arange(len(once.codes)) - once.offsets[once.owners]
    )
    places = places[:, :-1]
    share_lacking = (weights[0] * ended) @ (places == never) / max(weights[0] @ ended, 1)
    for kind in ("lack", "early"):
        found = _Oddest(np.zeros(len(traces)), np.zeros((len(traces), 4), np.int32))
        for column, code in enumerate(common):
            rows = np.flatnonzero((places[:, column] < never) & (ended | (kind == "early")))
            own = places[rows]
            missing = own == never if kind == "lack" else own > own[:, [column]]
            having, among = (weights[:, rows] @ missing).round(6), weights[:, rows].sum(axis=1)
            against = among[0] * share_lacking + _SMOOTHING if kind == "lack" else among[0]
            strengths = _strength(having[0], against).round(6)
            order = np.argsort(-strengths, kind="stable")
            other = order[missing[:, order].argmax(axis=1)]
            is_odder = missing.any(axis=1) & (strengths[other] > found.strength[rows])
            rows, other = rows[is_odder], other[is_odder]
            facts = np.broadcast_arrays(having[1], among[1], code, common)
            found.strength[rows], found.facts[rows] = strengths[other], np.transpose(facts)[other]
        yield kind, found
