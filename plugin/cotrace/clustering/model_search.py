"""A local search for the split with the best models, within a budget of mined models.

The search maximizes the clusters' F-score, weighted by their sizes, plus a small bonus for the
silhouette. Each round draws random moves, ranks them by a guess that needs no mining, mines the
most promising, and keeps the best gain. The weaker starting splits are dropped in stages.

A split is seen as `counts`, of shape (k, variants). A move has the same shape, and gives the
cluster that those cases go to.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints, first_of_each
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.sample import Sample
from cotrace.models.mining import mine, on_commonest
from cotrace.models.surrogate import Behaviour

# How often a move is of each style. Every style brings gains, so the exact shares matter little.
_EVERYWHERE = 0.15
"""The chosen variants leave all clusters, not one."""
_SCATTER = 0.3
"""Each chosen variant goes to the cluster that suits it best, not all to the same."""
_RENEW = 0.1
"""The receiving cluster is emptied first, which lets the search give up a useless cluster."""


class Moves:
    """Draws moves from one split."""

    def __init__(self, behaviour: Behaviour, counts: Floats, rng: np.random.Generator) -> None:
        self._behaviour, self._counts, self._rng = behaviour, counts, rng

    def draw(self) -> Ints:
        """One move, which may change nothing or leave a cluster too small."""
        rng, (k, variants) = self._rng, self._counts.shape
        source, target = rng.choice(k, 2, replace=False)
        others = np.arange(k) != target
        sources = others if rng.random() < _EVERYWHERE else np.arange(k) == source
        choosers = (self._rare, self._odd, self._with_trait, self._one, self._at_home)
        chosen = choosers[rng.integers(len(choosers))](self._counts[sources].sum(axis=0), target)
        move = np.repeat(np.arange(k)[:, None], variants, axis=1)
        style = rng.random()
        if style < _SCATTER:
            move[source, chosen] = self._best_beside(source)[chosen]
            return move
        if style > 1 - _RENEW:
            heir = rng.choice(np.flatnonzero(others))
            move[target] = heir if rng.random() < 0.5 else self._best_beside(target)
        move[np.ix_(sources, chosen)] = target
        return move

    def _rare(self, counts: Floats, target: int) -> Flags:
        """The least frequent variants, the longest first."""
        return self._first(counts, np.lexsort((-self._behaviour.variants.lengths, counts)))

    def _odd(self, counts: Floats, target: int) -> Flags:
        """The variants with the rarest steps."""
        return self._first(counts, np.argsort(self._behaviour.rarest_step(counts), kind="stable"))

    def _with_trait(self, counts: Floats, target: int) -> Flags:
        """The variants that have some trait, or that lack it."""
        traits = self._behaviour.traits
        having = traits.T @ counts
        dividing = np.flatnonzero((having > 0) & (having < counts.sum()))
        if not len(dividing):
            return self._one(counts, target)
        trait = self._rng.choice(dividing)
        has: Flags = traits @ (np.arange(len(having)) == trait) > 0
        fewer = having[trait] < counts.sum() / 2
        return has if fewer or self._rng.random() < 0.3 else ~has

    def _one(self, counts: Floats, target: int) -> Flags:
        """One variant, more likely a frequent one."""
        return np.arange(len(counts)) == self._rng.choice(len(counts), p=counts / counts.sum())

    def _at_home(self, counts: Floats, target: int) -> Flags:
        """Variants whose steps the target has already, those that suit it best first."""
        known = self._behaviour.rarest_step(self._counts[target]) > 0
        if self._rng.random() < 0.3:
            return known
        per_step = self._surprise[target] / (self._behaviour.variants.lengths + 1)
        return self._first(counts, np.lexsort((per_step, ~known)))

    def _first(self, counts: Floats, order: Ints) -> Flags:
        """The first few of the variants present, their number drawn on a linear or a log scale."""
        present = order[counts[order] > 0]
        share = self._rng.random()
        few = len(present) * share if self._rng.random() < 0.5 else len(present) ** share
        chosen = np.zeros(len(counts), bool)
        chosen[present[: max(int(few), 1)]] = True
        return chosen

    def _best_beside(self, cluster: int) -> Ints:
        others = np.delete(np.arange(len(self._counts)), cluster)
        return others[self._surprise[others].argmin(axis=0)]

    @cached_property
    def _surprise(self) -> Floats:
        return np.array([self._behaviour.surprise(counts) for counts in self._counts])


SILHOUETTE_WORTH = 0.05
"""The F-score that a whole unit of silhouette is worth. At 0, coherence would be given up for
negligible gains; with much more, the search would become one by silhouette."""

_STAGES = ((4, 0.15), (2, 0.35), (1, 1.0))
"""How many splits are worked on, until what share of the budget is spent. The best start often
does not end best, but splits that are kept for long leave the winner too little of the budget."""

_DRAWN, _TRIED = 36, 6
"""The moves that a round draws, and how many of them it mines: enough for a few workers. Drawing
fewer mines poorer moves, and drawing more would take as long as the mining."""

_BOLDNESS = 0.03
"""A move's rank rises by this F-score times the root of the share of the cases that it moves. At 0
the budget goes to moves of a few cases, which are safe and gain little; with much more, it goes to
large moves that lose."""

_SLACK = 0.02
"""A move is not mined if its loss of silhouette costs more F-score than this, as few gain more."""

_TOLERANCE = 0.001
"""A move is dropped if, with only its smallest new cluster mined, it loses more F-score than this.
Few such moves gain in the end, so a larger value wastes models, and 0 would drop harmless ones."""

_ROUND_COST, _BARREN = 4, 8
"""These end a search that finds little new to mine: a round is charged as at least so many models,
and a stage ends after so many rounds in a row with no new cluster."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A split: each case's label, each cluster's count of each variant, and the silhouette."""

    labels: Ints
    counts: Floats
    silhouette: float


@dataclass(frozen=True, eq=False)
class Trial:
    """A move, the split that it starts from, and the split that it gives."""

    move: Ints
    before: Candidate
    after: Candidate


class Scorer:
    """The F-scores of clusters, each mined once. A cluster that has none scores 0."""

    def __init__(self, problem: ClusteringProblem, budget: int) -> None:
        self._problem, self.budget = problem, budget
        variants = problem.log.traces.variants
        drawn = np.argsort(first_of_each(variants.index[problem.order]))
        self.variant_of = np.argsort(drawn)[variants.index]
        self.behaviour = Behaviour(variants.sequences.take(drawn))
        self._traces = [tuple(variants.sequences.named(variant)) for variant in drawn]
        self._known: dict[bytes, float] = {}
        self._guesses: dict[bytes, float] = {}
        self.failures = 0

    @property
    def spent(self) -> int:
        """How many models were mined."""
        return len(self._known)

    def counts(self, labels: Ints, k: int) -> Floats:
        """Each cluster's cases of each variant."""
        cells = labels.astype(np.int64) * len(self._traces) + self.variant_of
        return np.bincount(cells, minlength=k * len(self._traces)).reshape(k, -1).astype(np.float32)

    def unmined(self, counts: Floats) -> list[Floats]:
        """The clusters of a split that are yet to be mined, the fewest variants first."""
        rows = (row for row in counts if row.tobytes() not in self._known)
        return sorted(rows, key=np.count_nonzero)

    def mine(self, groups: Iterable[Sequence[Floats]]) -> None:
        """Mine each group of clusters that the budget has room for, and the very first anyway."""
        wanted: dict[bytes, Floats] = {}
        for group in groups:
            more = wanted | {row.tobytes(): row for row in group}
            if self.spent + len(more) <= max(self.budget, len(group)):
                wanted = more
        rows = sorted(wanted.values(), key=np.count_nonzero, reverse=True)  # the slowest first
        clusters = [{self._traces[v]: int(row[v]) for v in np.flatnonzero(row)} for row in rows]
        options = self._problem.options
        models = on_commonest(lambda c: mine(c, options, self.report), clusters, options.activities)
        for row, model in zip(rows, models, strict=True):
            f_score = model.conformance.f_score if model.conformance else None
            self._known[row.tobytes()] = f_score or 0.0
            self.failures += model.conformance is None

    def f_score(self, counts: Floats) -> float:
        """The size-weighted F-score of a split whose clusters were mined."""
        return _weighted([self._known[row.tobytes()] for row in counts], counts)

    def estimate(self, before: Floats, after: Floats, *, guessing: bool) -> float:
        """The F-score after a move, if each cluster that is not mined yet keeps its own.

        With `guessing`, such a cluster's F-score changes as the surrogate's does.
        """
        scores = []
        for old, new in zip(before, after, strict=True):
            score = self._known.get(new.tobytes())
            if score is None:
                score = self._known[old.tobytes()]
                if guessing:
                    score = min(score + self._guess(new) - self._guess(old), 1)
            scores.append(score)
        return _weighted(scores, after)

    def report(self, *_: object) -> None:
        """Pass on how much of the budget is spent."""
        self._problem.progress("comparing models", min(self.spent / self.budget, 1))

    def _guess(self, row: Floats) -> float:
        """A surrogate for a cluster's F-score: 2·p / (1 + p), with full fitness and precision p."""
        key = row.tobytes()
        if key not in self._guesses:
            precision = self.behaviour.precision(row)
            self._guesses[key] = 2 * precision / (1 + precision)
        return self._guesses[key]


class Search:
    """Improves several starting splits by moves, dropping the weaker ones in stages.

    Every cluster has at least `min_size` cases. A split is coherent if it keeps the share
    `coherence` of the best start's silhouette. The search may pass through others, at a cost, but
    only a coherent one can be the result.
    """

    def __init__(self, sample: Sample, scorer: Scorer, k: int, min_size: int) -> None:
        self._sample, self._scorer, self._k, self._min_size = sample, scorer, k, min_size
        self._rng = sample.problem.rng(k, 0, 0, 1)
        self._least, self._rounds = 0.0, 0
        self._runners_up: dict[Candidate, list[Ints]] = {}

    def best(self, starts: Sequence[Ints]) -> Ints:
        """The best labels found from these, which are mined in turn while the budget lasts."""
        candidates = self._measured(starts)
        top = max(candidates, key=lambda candidate: candidate.silhouette)
        coherence = self._sample.problem.options.coherence
        self._least = top.silhouette - (1 - coherence) * abs(top.silhouette)
        for candidate in dict.fromkeys([top, *candidates]):
            if not self.hopeless:
                self._scorer.mine([self._scorer.unmined(candidate.counts)])
        current = [each for each in candidates if not self._scorer.unmined(each.counts)]
        self._found = self._best_coherent(current)
        for kept, share in _STAGES:
            current = self._stage(sorted(current, key=self._objective, reverse=True)[:kept], share)
        return self._found.labels

    @property
    def hopeless(self) -> bool:
        """Whether the miner has failed too often to go on."""
        return self._scorer.failures > self._scorer.spent // 10

    def _stage(self, current: list[Candidate], share: float) -> list[Candidate]:
        """Improve these splits until this share of the budget is spent."""
        barren = 0
        while barren < _BARREN and not self.hopeless:
            spent = self._scorer.spent
            if max(spent, _ROUND_COST * self._rounds) >= share * self._scorer.budget:
                break
            trials = self._mined([trial for each in current for trial in self._trials(each)])
            barren = 0 if self._scorer.spent > spent else barren + 1
            current = [self._improved(each, trials) for each in current]
            self._found = self._best_coherent([self._found, *(trial.after for trial in trials)])
        return current

    def _trials(self, candidate: Candidate) -> list[Trial]:
        """A few moves that are worth trying: last round's runners-up, and new ones."""
        self._scorer.report()
        self._rounds += 1
        counts = candidate.counts
        again = [m for m in self._runners_up.pop(candidate, []) if self._is_sound(m, counts)]
        moves = Moves(self._scorer.behaviour, counts, self._rng)
        drawn = (moves.draw() for _ in range(8 * _DRAWN))
        sound = islice((move for move in drawn if self._is_sound(move, counts)), _DRAWN)
        ranked = sorted(sound, key=lambda move: -self._promise(move, counts))
        new = self._applied(ranked[: 2 * _TRIED], candidate)  # silhouettes take longer than guesses
        new.sort(key=lambda trial: -self._promise(trial.move, counts) - self._bonus(trial.after))
        return [*self._applied(again, candidate), *new][:_TRIED]

    def _promise(self, move: Ints, counts: Floats) -> float:
        """The F-score that the surrogate expects of a move, and more for a bold one."""
        after = _after(move, counts)
        moved = np.abs(after - counts).sum() / 2 / counts.sum()
        return self._scorer.estimate(counts, after, guessing=True) + _BOLDNESS * math.sqrt(moved)

    def _applied(self, moves: Sequence[Ints], before: Candidate) -> list[Trial]:
        """The trials of those moves that lose little silhouette."""
        splits = self._measured([move[before.labels, self._scorer.variant_of] for move in moves])
        trials = (Trial(move, before, after) for move, after in zip(moves, splits, strict=True))
        bar = self._bonus(before) - _SLACK
        return [trial for trial in trials if self._bonus(trial.after) > bar]

    def _is_sound(self, move: Ints, counts: Floats) -> bool:
        """Whether a move keeps the size floor, and is not known already to gain nothing."""
        after = _after(move, counts)
        if after.sum(axis=1).min() < self._min_size:
            return False
        if self._scorer.unmined(after):
            return True
        return self._scorer.f_score(after) > self._scorer.f_score(counts)

    def _mined(self, trials: list[Trial]) -> list[Trial]:
        """Mine each trial's cheapest new cluster, then the others of those that still may win."""
        scorer = self._scorer
        scorer.mine(scorer.unmined(trial.after.counts)[:1] for trial in trials)
        hopeful = []
        for trial in trials:
            estimate = scorer.estimate(trial.before.counts, trial.after.counts, guessing=False)
            if estimate + self._bonus(trial.after) > self._objective(trial.before) - _TOLERANCE:
                hopeful.append(trial)
        scorer.mine(scorer.unmined(trial.after.counts) for trial in hopeful)
        return [trial for trial in hopeful if not scorer.unmined(trial.after.counts)]

    def _improved(self, candidate: Candidate, trials: list[Trial]) -> Candidate:
        """The best split that a trial made of this one. Other gains are tried again from there."""
        bar = self._objective(candidate)
        gains = [t for t in trials if t.before is candidate and self._objective(t.after) > bar]
        if not gains:
            return candidate
        best, *others = sorted(gains, key=lambda trial: -self._objective(trial.after))
        self._runners_up[best.after] = [trial.move for trial in others]
        return best.after

    def _measured(self, splits: Sequence[Ints]) -> list[Candidate]:
        if not splits:
            return []
        silhouettes = self._sample.silhouettes(splits)
        return [
            Candidate(labels, self._scorer.counts(labels, self._k), float(silhouette))
            for labels, silhouette in zip(splits, silhouettes, strict=True)
        ]

    def _bonus(self, candidate: Candidate) -> float:
        """What the silhouette adds to the F-score, less any shortfall from being coherent."""
        return SILHOUETTE_WORTH * candidate.silhouette - max(self._least - candidate.silhouette, 0)

    def _objective(self, candidate: Candidate) -> float:
        return self._scorer.f_score(candidate.counts) + self._bonus(candidate)

    def _best_coherent(self, candidates: Sequence[Candidate]) -> Candidate:
        return max((c for c in candidates if c.silhouette >= self._least), key=self._objective)


def _after(move: Ints, counts: Floats) -> Floats:
    """The counts of the split that a move gives."""
    return np.array([(counts * (move == cluster)).sum(axis=0) for cluster in range(len(counts))])


def _weighted(values: Sequence[float] | Floats, counts: Floats) -> float:
    sizes = counts.sum(axis=1, dtype=np.float64)
    return float(np.dot(values, sizes) / sizes.sum())
