"""Which cases were probably still running when the log was exported.

A case's *state* is where it stands after an event, and its *silence* is the time from its last
event to the log's end. Of the cases that stayed as long in the same state, some went on later and
the others had finished. With S the life-table estimate of staying in a state, a silent case goes
on with the chance 1 - S(forever) / S(silence), as in a mixture cure model. A state's *patience* is
the silence after which that chance has become small.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints, first_of_each, runs, scrambled
from cotrace.log.columns import Column
from cotrace.log.durations import Durations
from cotrace.log.sequences import Sequences

SAMPLE_CASES, SAMPLE_SEED = 5000, 0
"""Endings are learned from this many cases, in which a state that 1% reach still has 50 stays."""
_LEAST_CHANCE = 0.7
"""A case is marked above this chance of going on. On public logs cut at a date, 0.5 gave two
thirds more false alarms; a higher one misses more running cases."""
_PRIOR_CASES = 2
"""The weight, in cases, of a coarser state's estimate within a finer one's. With none, a single
stay would decide a rare state; with many, rare states could not differ from their activity."""
_MOST_STATES = 2000
"""Only the commonest fine states have a patience of their own, which keeps `model.json` small."""
_FOREVER = 64
"""The number of spans that times are counted in, two to each doubling from a second on."""


@dataclass(frozen=True, eq=False)
class Endings:
    """Where and when a log's cases finish. It judges each case alone, so it serves any other log.

    Attributes
    ----------
    log_end, as_of
        In seconds since 1970: the end of the log in use, and of the one that was learned from.
        Silences run to the second, so a case of a later log counts as having just been active.
    patience
        By the hash of a state, the span of silence from which a case counts as finished.
    running
        Whether the user declared all cases to be running.
    """

    log_end: float = np.nan
    as_of: float = np.nan
    patience: Mapping[int, int] = field(default_factory=dict)
    running: bool = False

    @classmethod
    def of(cls, sample: Durations) -> "Endings":
        """Learn from a log's cases.

        Nothing is learned if most finished cases would look unfinished had they just ended, as in
        patients' open-ended records.
        """
        end = _log_end(sample.case_ends)
        nothing = cls(log_end=end, as_of=end)
        if np.isnan(end):
            return nothing
        learned = replace(nothing, patience=_patience(sample, end))
        patience = learned._patience_of(sample.traces)
        is_finished = learned._silences(sample) >= patience
        look_unfinished = patience[is_finished] > 0
        return learned if 2 * look_unfinished.sum() <= is_finished.sum() else nothing

    def unfinished(self, cases: Durations) -> Flags:
        """Whether each of these cases probably goes on."""
        if self.running or not self.patience or not len(cases.traces.codes):
            return np.full(len(cases.traces), self.running)
        return self._silences(cases) < self._patience_of(cases.traces)

    def to_json(self) -> dict[str, Any]:
        """What judges the cases of another log, as plain values."""
        patience = {f"{state:x}": span for state, span in self.patience.items()}
        return {"as_of": self.as_of if patience else None, "patience": patience}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Endings":
        """The endings that `to_json` gave."""
        patience = {int(state, 16): int(span) for state, span in data["patience"].items()}
        return cls(as_of=float(data["as_of"]) if patience else np.nan, patience=patience)

    def _silences(self, cases: Durations) -> Ints:
        return _spans(np.nan_to_num(self.as_of - cases.case_ends))

    def _patience_of(self, traces: Sequences) -> Ints:
        """The patience of each case's last state: the fine one if that has its own."""
        variants = traces.variants.sequences
        last_events = np.maximum(variants.offsets[1:] - 1, 0)
        known = np.array([0, *sorted(self.patience)], np.uint64)
        spans = np.array([self.patience.get(state, 0) for state in known.tolist()])
        found = np.zeros(len(variants), np.int64)
        for states in _states(variants):
            places = np.searchsorted(known, states[last_events], "right") - 1
            found = np.where(known[places] == states[last_events], spans[places], found)
        return (found * (variants.lengths > 0))[traces.variants.index]


def _log_end(case_ends: Floats) -> float:
    """The last end but for the latest few, since a mistyped date lies among those."""
    ends = np.sort(case_ends[~np.isnan(case_ends)])
    passed_over = min(2 + len(ends) // 500, len(ends) // 10)
    return float(ends[-1 - passed_over]) if len(ends) else np.nan


def _states(traces: Sequences) -> tuple[Ints, Ints]:
    """Hashes of the state after each event: its activity, and that with all activities so far."""
    activities = scrambled(Column(traces.codes, traces.names).checksums)
    return activities, scrambled(activities) + traces.running_sums(activities * traces.firsts)


def _spans(seconds: Floats) -> Ints:
    return np.minimum(2 * np.log2(1 + seconds.clip(0)), _FOREVER - 1).astype(np.int64)


def _patience(sample: Durations, log_end: float) -> dict[int, int]:
    """The patience of each activity that has one, and of each common fine state that differs."""
    traces, variants = sample.traces, sample.traces.variants
    went_on = np.zeros(len(traces.codes), bool)
    went_on[traces.followed] = True
    seconds = log_end - sample.case_ends[traces.owners]
    seconds[traces.followed] = np.diff(sample.event_ends)[traces.followed]

    # An activity most of whose events end a case is final, and has no patience.
    is_final = 2 * np.bincount(traces.codes, ~went_on) > np.bincount(traces.codes)
    stays = np.flatnonzero(~np.isnan(seconds) & ~is_final[traces.codes])
    spans, went_on = _spans(seconds[stays]), went_on[stays]
    events = runs(variants.sequences.offsets[variants.index], traces.lengths)[stays]
    of_coarse, of_fine = _states(variants.sequences)

    coarse = np.zeros(len(traces.names), np.uint64)
    coarse[variants.sequences.codes] = of_coarse
    no_prior = np.zeros((len(coarse), _FOREVER))
    chances, of_activities = _life_table(traces.codes[stays], spans, went_on, no_prior)

    fine, codes = np.unique(of_fine, return_inverse=True)
    activities = variants.sequences.codes[first_of_each(codes)]
    codes = codes[events]
    counts = np.bincount(codes, minlength=len(fine))
    common = np.flatnonzero(counts > _PRIOR_CASES)  # fewer stays cannot outweigh the prior
    common = common[np.argsort(-counts[common], kind="stable")[:_MOST_STATES]]
    rows = np.full(len(fine), -1)
    rows[common] = np.arange(len(common))
    kept, parents = rows[codes] >= 0, activities[common]
    _, of_states = _life_table(rows[codes][kept], spans[kept], went_on[kept], chances[parents])

    differs = of_states != of_activities[parents]
    states = np.concatenate([coarse[of_activities > 0], fine[common][differs]])
    patience = np.concatenate([of_activities[of_activities > 0], of_states[differs]])
    return dict(zip(states.tolist(), patience.tolist(), strict=True))


def _life_table(states: Ints, spans: Ints, went_on: Flags, prior: Floats) -> tuple[Floats, Ints]:
    """From stays, each state's chance of going on after each span of silence, and its patience.

    The chances are shrunk to the `prior` where few stays compare. One more stay than was seen is
    taken to last forever. A state in which no case has finished has patience without end.
    """
    cells = states * _FOREVER + spans
    stays = np.bincount(cells, minlength=prior.size).reshape(prior.shape)
    left = np.bincount(cells[went_on], minlength=prior.size).reshape(prior.shape)
    at_risk = np.cumsum(stays[:, ::-1], axis=1)[:, ::-1]
    staying_on = np.cumprod((1 - left / (at_risk + 1))[:, ::-1], axis=1)[:, ::-1]
    others = np.maximum(at_risk - 1, 0)
    chances = ((1 - staying_on) * others + prior * _PRIOR_CASES) / (others + _PRIOR_CASES)

    patience = (chances <= _LEAST_CHANCE).argmax(axis=1)
    finished = ((stays - left) * (np.arange(_FOREVER) >= patience[:, None])).sum(axis=1)
    return chances, np.where((finished == 0) & (patience > 0), _FOREVER, patience)
