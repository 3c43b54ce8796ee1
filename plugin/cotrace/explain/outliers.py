"""How unusual each case's activities are, and why.

The main evidence is a pattern that the log has far less often than chance would give it: one
activity directly after another, or one without another. Its *surprise* is log(expected / observed),
with the case's own part left out of both. A case's score is

    max(step surprise + run - log(steps) + 0.3 repeat, 1.7 lack surprise) + 0.3 early + 0.2 late

where each term is the case's greatest, and the others are -log P: of an activity given the two
before it (run), of an activity following itself (repeat), and of one not having (early) or having
(late) come before another. A longer case has more chances of a rare step, hence -log(steps).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.text import percentage
from cotrace._utils.wording import Phrase, join
from cotrace.log.columns import Column
from cotrace.log.model import Log
from cotrace.log.sequences import Sequences, Steps

ORDINARY = Phrase("nothing unusual")

# These were chosen on the logs that `benchmarks/outliers.py` lists as tuned on.
_RARE_SHARE, _RARE_POWER = 0.01, 0.3
"""Up to this share of the log, n cases with one trace count as n to this power, so that cases with
the same fault do not vouch for each other."""
_SMOOTHING = 0.3
"""Added to each count, so that a pattern which no other case has is not infinitely surprising."""
_REPEAT_WEIGHT, _LACK_WEIGHT, _EARLY_WEIGHT, _LATE_WEIGHT = 0.3, 1.7, 0.3, 0.2
"""The weights in the formula above."""

_LEAST_SURPRISE_TOLD, _LEAST_RARITY_TOLD = 1.2, 4.0
"""A finding is a reason from this surprise on, or from this -log P (1 in 55). Lower, most ordinary
cases get a reason; higher, cases near the top of the ranking get none."""
_LEAST_CASES_TOLD = 30
"""What fewer cases have in common is no norm: one in ten may lack it and not have been seen."""
_USUAL = 0.8
"""A step skips an activity if this share of the ways between its ends has it. Lower, one branch of
a choice would be said to skip the other."""
_RARITY_TOLD = 0.3
"""What a -log P weighs against a surprise when a case's reasons are chosen. It changes no score.
Higher, a rare activity would be told in place of the misplaced one."""
_COMPARED = 64
"""Only this many of the most common activities are compared in pairs: a set is one 64-bit word."""
_BITS_OF_BYTES = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)
_SCORES: WeakKeyDictionary[Log, Floats] = WeakKeyDictionary()
"""Each living log's scores, since the report and `cases.csv` both need them."""


class Outliers:
    """The unusualness of a log's cases. Time and memory are linear in its distinct traces.

    A case that is probably unfinished is not blamed for where it stops or for what it still lacks,
    unless so few are that this is itself unusual.
    """

    def __init__(self, log: Log) -> None:
        self.log = log = log.folded
        self._variants = variants = log.traces.variants
        is_cut = log.unfinished.mean() >= _RARE_SHARE
        self._excused = log.unfinished & is_cut
        self._finished = np.bincount(variants.index, ~self._excused, len(variants.counts))

    @property
    def scores(self) -> Floats:
        """Each case's score: near 0 if it is ordinary, and higher the odder it is. Read-only."""
        if self.log not in _SCORES:
            _SCORES[self.log] = self._scores()
            _SCORES[self.log].flags.writeable = False
        return _SCORES[self.log]

    def _scores(self) -> Floats:
        traces, index = self._variants.sequences, self._variants.index
        rare = max(_RARE_SHARE * len(self.log), 1)
        counts = self._variants.counts
        weights = np.minimum(counts, rare) ** _RARE_POWER + np.maximum(counts - rare, 0)
        sets = _ActivitySets(traces, weights, weights * self._finished / counts)
        order = _EARLY_WEIGHT * sets.not_earlier.value + _LATE_WEIGHT * sets.earlier.value
        surprises = self._steps.surprises(weights)
        whole = np.maximum(self._steps.scores(surprises), _LACK_WEIGHT * sets.lacking.value)
        scores = (whole + order)[index]
        running = np.flatnonzero(self._excused)
        if len(running):
            so_far = self._steps.scores(surprises, ended=False).clip(0)
            scores[running] = (so_far + order)[index[running]]
        rounded: Floats = scores.astype(float).round(3)
        return rounded

    @cached_property
    def ranking(self) -> Ints:
        """The cases' positions, the most unusual first; equal scores go by case id."""
        return np.lexsort((self.log.ids.codes, -self.scores))

    def top(self, most: int) -> Ints:
        """The first cases of the ranking, as far as there is a reason for them."""
        first = self.ranking[:most]
        return first[np.array([phrase != ORDINARY for phrase in self.phrases(first)], bool)]

    def columns(self, positions: Ints) -> dict[str, list[Any]]:
        """The id, score and reason of each of these cases. A case without an id gets its number."""
        ids = Column(self.log.ids.codes[positions], self.log.ids.names).values()
        return {
            "case": [name or f"trace {at + 1}" for name, at in zip(ids, positions, strict=True)],
            "score": self.scores[positions].tolist(),
            "reason": self.reasons(positions),
        }

    def reason(self, position: int) -> Phrase:
        """What is unusual about one case."""
        return self.phrases(np.array([position]))[0]

    def reasons(self, positions: Ints) -> list[str]:
        """What is unusual about each of these cases, with the activities in quotes."""
        as_text = cache(lambda phrase: phrase.filled(str, "'{}'".format))
        return list(map(as_text, self.phrases(positions)))

    def phrases(self, positions: Ints) -> list[Phrase]:
        """For each of these cases, its two weightiest findings, with the log's true counts."""
        kinds = 2 * self._variants.index[positions] + self._excused[positions]
        distinct, index = np.unique(kinds, return_inverse=True)
        traces, ended = distinct // 2, distinct % 2 == 0
        steps, sets = self._steps, self._sets
        findings = *steps.findings(traces, ended), sets.lacks(traces, ended), *sets.orders(traces)
        phrases = list(map(cache(_told), *findings))
        found = [phrases[kind] for kind in index.tolist()]
        for row in np.flatnonzero(self.log.unfinished[positions] & ~self._excused[positions]):
            if found[row] != ORDINARY:
                found[row] = found[row].within("{} (probably unfinished)")
        return found

    @cached_property
    def _steps(self) -> "_StepCounts":
        return _StepCounts(self._variants.sequences, self._variants.counts)

    @cached_property
    def _sets(self) -> "_ActivitySets":
        return _ActivitySets(self._variants.sequences, self._variants.counts, self._finished)


@dataclass(frozen=True, eq=False)
class _Finding:
    """A reason, its weight among a case's others, and the activity that it is about."""

    weight: float
    activity: int
    phrase: Phrase


def _told(*findings: _Finding | None) -> Phrase:
    """The two weightiest findings that are about different activities."""
    told: dict[int, Phrase] = {}
    for finding in sorted(filter(None, findings), key=lambda finding: -finding.weight):
        told.setdefault(finding.activity, finding.phrase)
    return join(list(told.values())[:2], "; ") if told else ORDINARY


def _each(
    describe: Callable[..., _Finding], told: Flags, *columns: Ints | Floats
) -> list[_Finding | None]:
    """A finding for each row of the `columns` that is to be `told`; equal rows share one."""
    once = cache(describe)
    rows = zip(told.tolist(), *(column.tolist() for column in columns), strict=True)
    return [once(*row) if is_told else None for is_told, *row in rows]


@dataclass(frozen=True, eq=False)
class _Greatest:
    """The greatest of each trace's `values`, which are laid out by `offsets`; 0 if it has none."""

    values: Floats
    offsets: Ints

    @cached_property
    def value(self) -> Floats:
        found, filled = np.zeros(len(self.offsets) - 1), np.diff(self.offsets) > 0
        found[filled] = np.maximum.reduceat(self.values, self.offsets[:-1][filled])
        return found

    @cached_property
    def place(self) -> Ints:
        """Where the greatest value first occurs; any place for a trace that has none."""
        hits = np.flatnonzero(self.values == np.repeat(self.value, np.diff(self.offsets)))
        return hits[np.minimum(np.searchsorted(hits, self.offsets[:-1]), len(hits) - 1)]


class _StepCounts:
    """How often the other cases take each step of each distinct trace."""

    def __init__(self, traces: Sequences, cases: Ints) -> None:
        self._traces, self._names, self._cases = traces, traces.names, cases
        self._steps = steps = traces.steps
        self._counts = steps.counts(cases)
        self._leaving = np.bincount(steps.pairs.sources, self._counts, steps.boundary + 1)
        as_symbols = Sequences(steps.pairs.index, steps.offsets, [""] * len(self._counts))
        self._own_pairs = as_symbols.repeats
        self._own_sources = np.insert(traces.repeats, traces.offsets[:-1], 1)
        self._observed, self._chances = self._elsewhere(self._counts)
        self._rarity = _rarity_of(self._observed, self._chances)
        self._count_runs(as_symbols.inner_steps, as_symbols.followed)

    def _elsewhere(self, counts: Floats) -> tuple[Floats, Floats]:
        """For each step, how often other cases take it, and how often they leave its source."""
        steps = self._steps
        leaving = np.bincount(steps.pairs.sources, counts, steps.boundary + 1).astype(np.float32)
        observed = counts.astype(np.float32)[steps.pairs.index] - self._own_pairs
        return observed.clip(0), (leaving[steps.sources] - self._own_sources).clip(0)

    def _count_runs(self, runs: Steps, earlier: Ints) -> None:
        """Count each step given the one before, whose places are `earlier`; a first has none."""
        self._runs = runs
        own = Sequences(runs.pairs.index, runs.offsets, ()).repeats
        self._run_observed, self._run_chances = self._observed.copy(), self._chances.copy()
        self._run_observed[earlier + 1] = runs.counts(self._cases)[runs.pairs.index] - own
        self._run_chances[earlier + 1] = self._observed[earlier]
        self._run_rarity = _rarity_of(self._run_observed, self._run_chances)

    def surprises(self, weights: Ints | Floats) -> Floats:
        """Each step's surprise, where each trace counts `weights` times."""
        steps, counts = self._steps, self._steps.counts(weights)
        observed, chances = self._elsewhere(counts)
        shares = np.bincount(steps.pairs.targets, counts, steps.boundary + 1) / counts.sum()
        expected = chances * shares.astype(np.float32)[steps.targets]
        return _surprise_of(observed, expected)

    def scores(self, surprises: Floats, *, ended: bool = True) -> Floats:
        """Each trace's score by its steps; that to the end counts only if it has `ended`."""
        repeats = self._rarity * (self._steps.sources == self._steps.targets)
        terms = (surprises, self._run_rarity, _REPEAT_WEIGHT * repeats)
        total = np.sum([self._greatest(term, ended).value for term in terms], axis=0)
        scores: Floats = total - np.log(np.diff(self._steps.offsets))
        return scores

    def _greatest(self, values: Floats, ended: bool) -> _Greatest:
        if not ended:
            values = values.copy()
            values[self._steps.offsets[1:] - 1] = 0
        return _Greatest(values, self._steps.offsets)

    @cached_property
    def _oddest(self) -> list[tuple[_Greatest, _Greatest]]:
        """The oddest step and run of each trace, as it is and without its end."""
        surprises = self.surprises(self._cases).clip(0)
        is_told = (surprises >= _LEAST_SURPRISE_TOLD) | (self._rarity >= _LEAST_RARITY_TOLD)
        steps = (surprises + _RARITY_TOLD * self._rarity) * is_told
        is_run_told = (self._run_rarity >= _LEAST_RARITY_TOLD) & ~is_told
        runs = _RARITY_TOLD * self._run_rarity * is_run_told
        return [(self._greatest(v, True), self._greatest(v, False)) for v in (steps, runs)]

    def findings(self, traces: Ints, ended: Flags) -> Iterator[list[_Finding | None]]:
        """The oddest step of each of these traces, and then its oddest run of two steps."""
        sources, targets = self._steps.sources, self._steps.targets

        def chosen(whole: _Greatest, so_far: _Greatest) -> tuple[Floats, Ints]:
            weights = np.where(ended, whole.value[traces], so_far.value[traces])
            return weights, np.where(ended, whole.place[traces], so_far.place[traces])

        weights, at = chosen(*self._oddest[0])
        counts = self._observed[at].astype(int), self._chances[at].astype(int)
        skipped = np.full(len(traces), -1)
        for row in np.flatnonzero(weights > 0).tolist():
            skipped[row] = self._skipped(traces[row], at[row])
        yield _each(self._step, weights > 0, weights, sources[at], targets[at], skipped, *counts)
        weights, at = chosen(*self._oddest[1])
        counts = self._run_observed[at].astype(int), self._run_chances[at].astype(int)
        activities = sources[at - 1], sources[at], targets[at]
        yield _each(self._run, weights > 0, weights, *activities, *counts)

    def _run(self, weight: float, a: int, b: int, c: int, seen: int, of: int) -> _Finding:
        """Tell of three activities in a row; the first may be the start, and the last the end."""
        boundary = self._steps.boundary
        names = tuple(self._names[activity] for activity in (a, b, c) if activity != boundary)
        verb = "starts with" if a == boundary else "has"
        ending = " and then ends" if c == boundary else ""
        words = f"{verb} {' → '.join(['{}'] * len(names))}{ending}, {_how_often(seen, of)}"
        return _Finding(weight, b, Phrase(words, names))

    @cached_property
    def _detours(self) -> dict[tuple[int, int], tuple[int, float]]:
        """For two activities, the one that most often lies between them, and how often."""
        steps, runs, counts = self._steps.pairs, self._runs.pairs, self._runs.counts(self._cases)
        rising = np.argsort(counts, kind="stable")
        first, second = runs.sources[rising], runs.targets[rising]
        ends = zip(steps.sources[first].tolist(), steps.targets[second].tolist(), strict=True)
        between = zip(steps.targets[first].tolist(), counts[rising].tolist(), strict=True)
        return dict(zip(ends, between, strict=True))

    def _skipped(self, trace: int, step: int) -> int:
        """The activity that usually lies within a step, if its trace has it nowhere; or -1."""
        ends = int(self._steps.sources[step]), int(self._steps.targets[step])
        between, times = self._detours.get(ends, (-1, 0))
        is_usual = times >= max(_LEAST_CASES_TOLD, _USUAL * (times + self._observed[step] + 1))
        return between if is_usual and between not in self._traces[trace] else -1

    def _step(
        self, weight: float, source: int, target: int, skipped: int, seen: int, of: int
    ) -> _Finding:
        """Say what is wrong with a step that other cases take `seen` times `of` their chances."""
        boundary, rarity = self._steps.boundary, _how_often(seen, of)
        if source == target == boundary:
            words, about = "has no events", []
        elif source == target:
            words, about = f"repeats {{}} at once, {rarity}", [source]
        elif target == boundary:
            words, about = f"ends with {{}}, {rarity}", [source]
        elif self._leaving[target] == 1:
            words, about = "has {}, which no other case has", [target]
        elif skipped >= 0 and source == boundary:
            words, about = f"skips {{}} and starts with {{}}, {rarity}", [skipped, target]
        elif skipped >= 0:
            words, about = f"skips {{}} between {{}} and {{}}, {rarity}", [skipped, source, target]
        elif source == boundary:
            words, about = f"starts with {{}}, {rarity}", [target]
        else:
            words, about = f"has {{}} directly after {{}}, {rarity}", [target, source]
        phrase = Phrase(words, tuple(self._names[activity] for activity in about))
        return _Finding(weight, boundary if target == boundary else about[0], phrase)


class _ActivitySets:
    """Which common activities each distinct trace has, and which it has before each event.

    The common activities are numbered by rank, and a set is a word with a bit for each. In the
    tables, a last row of zeros serves all other activities. `finished` are the `weights` less the
    cases that are unfinished.
    """

    def __init__(self, traces: Sequences, weights: Ints | Floats, finished: Ints | Floats) -> None:
        self._traces = traces
        per_event = weights[traces.owners]
        cases = np.bincount(traces.codes, per_event * traces.firsts, len(traces.names))
        self._common = np.argsort(-cases.round(6), kind="stable")[:_COMPARED]
        self._size = size = len(self._common)
        ranks = np.full(len(traces.names), size, np.uint8)
        ranks[self._common] = np.arange(size)
        self._ranks = ranks[traces.codes]
        bits = np.append(np.uint64(1) << np.arange(size, dtype=np.uint64), np.uint64(0))
        added = bits[self._ranks] * traces.firsts
        after = traces.running_sums(added)
        self._before = after - added
        self._whole = after[traces.offsets[1:][traces.owners] - 1]
        self._count_order(per_event)
        self._count_company(finished)
        self._counted = "cases" if finished.sum() == weights.sum() else "finished cases"

    def _count_order(self, weights: Ints | Floats) -> None:
        """For each activity (row), how often each other one (column) has come before it."""
        self._events = events = np.bincount(self._ranks, weights, self._size + 1)[:, None]
        self._preceded = _bit_counts(self._ranks, self._before, weights, self._size)
        self._if_earlier = _rarity_of(self._preceded - 1, events - 1)
        self._if_not_earlier = _rarity_of(events - self._preceded - 1, events - 1)
        self._if_earlier[-1] = self._if_not_earlier[-1] = 0
        self.earlier = self._greatest(self._if_earlier, self._before)
        self.not_earlier = self._greatest(self._if_not_earlier, ~self._before)

    def _count_company(self, weights: Ints | Floats) -> None:
        """For each activity (row), the finished cases that have it and each other (column)."""
        once = weights[self._traces.owners] * self._traces.firsts
        self._together = _bit_counts(self._ranks, self._whole, once, self._size)
        cases = np.append(self._together.diagonal(), 0)
        expected = np.outer(cases, 1 - cases[:-1] / max(weights.sum(), 1)).clip(0)
        observed = np.maximum(cases[:, None] - self._together - 1, 0)
        self._if_lacking = _surprise_of(observed, expected).clip(0)
        self.lacking = self._greatest(self._if_lacking, ~self._whole)

    def _greatest(self, table: Floats, sets: Ints) -> _Greatest:
        return _Greatest(_greatest_in(table, self._ranks, sets), self._traces.offsets)

    def lacks(self, traces: Ints, ended: Flags) -> list[_Finding | None]:
        """The activity whose lack is most surprising in each of these traces."""
        told = ended & (self.lacking.value[traces] >= _LEAST_SURPRISE_TOLD)
        pairs = self._pairs(self.lacking, self._if_lacking, ~self._whole, traces)
        cases = np.append(self._together.diagonal(), 0)[pairs[0]]
        return _each(self._lack, told & (cases >= _LEAST_CASES_TOLD), *pairs)

    def orders(self, traces: Ints) -> Iterator[list[_Finding | None]]:
        """In each of these traces, the activity that most comes too early, and too late."""
        told = self.not_earlier.value[traces] >= _LEAST_RARITY_TOLD
        pairs = self._pairs(self.not_earlier, self._if_not_earlier, ~self._before, traces)
        yield _each(self._too_early, told, *pairs)
        told = self.earlier.value[traces] >= _LEAST_RARITY_TOLD
        pairs = self._pairs(self.earlier, self._if_earlier, self._before, traces)
        yield _each(self._too_late, told, *pairs)

    def _pairs(self, best: _Greatest, table: Floats, sets: Ints, traces: Ints) -> tuple[Ints, Ints]:
        """The row and the column of `table` that give each trace its greatest value."""
        columns, greatest = np.zeros(len(traces), int), np.zeros(len(traces))
        if not len(self._ranks):
            return columns, columns
        rows, sets = self._ranks[best.place[traces]], sets[best.place[traces]]
        for column in range(self._size):
            values = table[rows, column] * (sets >> np.uint64(column) & np.uint64(1))
            columns[values > greatest] = column
            greatest = np.maximum(greatest, values)
        return rows, columns

    def _lack(self, present: int, lacked: int) -> _Finding:
        share = self._together[present, lacked] / self._together[present, present]
        words = f"skips {{}}, which {percentage(share)} of the {self._counted} with {{}} have"
        weight = _LACK_WEIGHT * self._if_lacking[present, lacked]
        return self._finding(weight, words, lacked, present)

    def _too_early(self, rank: int, other: int) -> _Finding:
        events = int(self._events[rank, 0])
        rarity = _how_often(events - int(self._preceded[rank, other]) - 1, events - 1)
        weight = _RARITY_TOLD * self._if_not_earlier[rank, other]
        return self._finding(weight, f"has no {{}} before {{}}, {rarity}", other, rank)

    def _too_late(self, rank: int, other: int) -> _Finding:
        rarity = _how_often(int(self._preceded[rank, other]) - 1, int(self._events[rank, 0]) - 1)
        weight = _RARITY_TOLD / 2 * self._if_earlier[rank, other]
        if rank == other:
            return self._finding(weight, f"has {{}} again, {rarity}", rank)
        return self._finding(weight, f"has {{}} later than {{}}, {rarity}", rank, other)

    def _finding(self, weight: float, words: str, *ranks: int) -> _Finding:
        activities = self._common[list(ranks)].tolist()
        names = tuple(self._traces.names[activity] for activity in activities)
        return _Finding(weight, activities[0], Phrase(words, names))


def _how_often(times: int, chances: int) -> str:
    """How often something happens elsewhere in the log, as a clause."""
    if not times:
        return "unlike any other case"
    return f"as in only {times:,} of {chances:,} chances elsewhere"


def _surprise_of(observed: Floats, expected: Floats) -> Floats:
    """log(expected / observed) of a pattern's counts."""
    surprise: Floats = np.log((expected + _SMOOTHING) / (observed + _SMOOTHING))
    return surprise


def _rarity_of(times: Floats, chances: Ints | Floats) -> Floats:
    """-log P of what the other cases did so many `times` in so many `chances`."""
    rarity: Floats = np.log((np.maximum(chances, 0) + 1) / (np.maximum(times, 0) + _SMOOTHING))
    return rarity.clip(0)


def _by_bytes(rows: Ints, sets: Ints, size: int) -> Iterator[tuple[slice, Ints]]:
    """For each byte of the sets: its members, and each item's cell in a table of rows by bytes."""
    octets = sets.astype("<u8", copy=False).view(np.uint8).reshape(-1, 8)
    first_cells = rows.astype(np.int32) * 256
    for first in range(0, size, 8):
        yield slice(first, first + 8), first_cells + octets[:, first // 8]


def _bit_counts(rows: Ints, sets: Ints, weights: Ints | Floats, size: int) -> Floats:
    """`counts[r, i]`, the weight of the items in row `r` whose set has the member `i`."""
    counts = np.zeros((size + 1, _COMPARED))
    for members, cells in _by_bytes(rows, sets, size):
        by_byte = np.bincount(cells, weights, (size + 1) * 256).reshape(-1, 256)
        counts[:, members] = by_byte @ _BITS_OF_BYTES
    return counts[:, :size]


def _greatest_in(table: Floats, rows: Ints, sets: Ints) -> Floats:
    """For each item, the greatest `table[its row, i]` over the members `i` of its set, or 0."""
    size = table.shape[1]
    padded = np.pad(table, ((0, 0), (0, _COMPARED - size))).astype(np.float32)
    found = np.zeros(len(rows), np.float32)
    for members, cells in _by_bytes(rows, sets, size):
        by_byte = (padded[:, None, members] * _BITS_OF_BYTES).max(axis=2)
        np.maximum(found, by_byte.ravel()[cells], out=found)
    return found
