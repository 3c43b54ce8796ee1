"""Lifecycle transitions: which events of a case are the start and the end of one piece of work."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotrace._utils.arrays import Flags, Ints, Times
from cotrace.log.columns import MISSING, Column, joined

STARTS = (
    *("start", "started", "begin", "beginn", "gestartet", "anfang", "inicio", "início", "inizio"),
    *("début", "debut", "начало", "开始", "開始", "시작"),
)
COMPLETIONS = (
    *("complete", "completed", "end", "ended", "finish", "finished", "done", "stop", "stopped"),
    *("ende", "beendet", "einde", "terminé"),
    *("fin", "fim", "fine", "конец", "结束", "終了", "完了", "完成", "종료", "완료"),
)
"""How logs spell the transitions `start` and `complete`, in lower case."""
_BLANKS = ("", "null", "(null)", "na", "n/a", "nan", "none", "-", "\\n")

# The transitions of XES's standard lifecycle model, by what they do to a piece of work.
PREPARING = ("schedule", "assign", "reassign")
_OPENING = ("start", "resume")
_ABORTING = ("ate_abort", "pi_abort")
_CLOSING = ("complete", "", "suspend", *_ABORTING)
STANDARD = (*PREPARING, *_OPENING, *_CLOSING, "withdraw", "autoskip", "manualskip", "unknown")


def meaning(transition: str) -> str:
    """A transition in lower case, with one word for a start and one for an end; empty for none."""
    word = unicodedata.normalize("NFKC", transition).strip().rstrip(".").casefold()
    if word in STARTS:
        return "start"
    if word in COMPLETIONS:
        return "complete"
    return "" if word in _BLANKS else word


@dataclass(frozen=True, eq=False, kw_only=True)
class Lifecycle:
    """The events of a log, each with its case (`owners`), its plain activity and its transition.

    `instances` is XES's `concept:instance`, which tells overlapping runs of one activity apart.
    """

    owners: Ints
    tasks: Column
    transitions: Column
    instances: Column | None = None

    @cached_property
    def opens(self) -> Flags:
        """Whether each event begins a piece of work."""
        return self._are(_OPENING)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The events that begin a piece of work, and for each the event that ends it.

        Events that name the same instance are paired first, then the others by their activity.
        """
        opens = self.opens
        if not opens.any():
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        free = opens | self._are(_CLOSING)
        found = []
        if self.instances is not None:
            named = free & (self.instances.codes != MISSING)
            found.append(_paired(np.flatnonzero(named), opens, self._keys, self.instances.codes))
            free[np.concatenate(found[0])] = False
        found.append(_paired(np.flatnonzero(free), opens, self._keys))
        return np.concatenate([f[0] for f in found]), np.concatenate([f[1] for f in found])

    @cached_property
    def standing(self) -> Flags:
        """Whether each event stands for a step of its own.

        A start does not if its end follows, nor does `schedule` or `assign` if the case has a
        later event of that activity.
        """
        stands = np.ones(len(self.owners), bool)
        stands[self.pairs[0]] = False
        prepares = self._are(PREPARING)
        if prepares.any():
            order = np.argsort(self._keys, kind="stable")
            followed = order[:-1][np.diff(self._keys[order]) == 0]
            stands[followed[prepares[followed]]] = False
        return stands

    def steps(self, times: Times, start_times: Times | None) -> tuple[Ints, Ints, Times]:
        """For each `standing` step in order: its first event, its last, and its start if known."""
        opening, closing = self.pairs
        firsts = np.arange(len(times))
        firsts[closing] = opening
        starts = np.where(self.opens, times, np.datetime64("NaT", "us"))
        if start_times is not None:
            starts = np.where(np.isnat(start_times), starts, start_times)
        lasts = np.flatnonzero(self.standing)
        lasts = lasts[_ties_by_start(self.owners[lasts], times[lasts], starts[firsts[lasts]])]
        return firsts[lasts], lasts, starts[firsts[lasts]]

    def names(self, *, statuses: bool) -> Column:
        """The step that each event ends: its activity, with any transition that says more.

        So `resume`, an abort and a `schedule` stay, and with `statuses` so does `In Progress`.
        """
        remarks = [_remark(name, statuses) for name in self.transitions.names]
        codes = self.transitions.codes.copy()
        opening, closing = self.pairs
        ordinary = ~self._are(_ABORTING)[closing]
        codes[closing[ordinary]] = codes[opening[ordinary]]
        steps = joined([self.tasks, Column.coded(codes, remarks)])
        return Column.coded(steps.codes, [name.removesuffix("+") for name in steps.names])

    @cached_property
    def _keys(self) -> Ints:
        """A number for each event, which the events of one activity in one case share."""
        return self.owners * np.int64(len(self.tasks.names) + 1) + self.tasks.codes

    def _are(self, meanings: Collection[str]) -> Flags:
        known = [meaning(name) in meanings for name in (*self.transitions.names, "")]
        return np.array(known)[self.transitions.codes]


def _remark(transition: str, statuses: bool) -> str | None:
    """What a transition adds to the name of its activity."""
    word = meaning(transition)
    if word not in STANDARD:
        return transition if statuses else None
    return None if word in ("start", "complete", "", "unknown") else word


def _paired(events: Ints, opens: Flags, *keys: Ints) -> tuple[Ints, Ints]:
    """Among those of the `events` that share all `keys`, the n-th start goes with the n-th end.

    Ends without an earlier start, and starts without a later end, are set aside first.
    """
    events = events[np.lexsort([key[events] for key in reversed(keys)])]
    differs = [np.diff(key[events], prepend=0) != 0 for key in keys]
    runs, opens = np.cumsum(np.logical_or.reduce(differs)), opens[events]
    stray_ends = _unmatched(runs, opens)
    stray_starts = _unmatched(runs[::-1], ~opens[::-1])[::-1]
    return events[opens & ~stray_starts], events[~opens & ~stray_ends]


def _unmatched(keys: Ints, opens: Flags) -> Flags:
    """Read as brackets within each run of one key, the closing ones that find none open.

    These are where the depth falls below 0 and below all earlier depths of the run.
    """
    leads = np.diff(keys, prepend=keys[:1] - 1) != 0
    run = np.cumsum(leads) - 1
    steps = np.where(opens, 1, -1)
    depth = np.cumsum(steps)
    depth -= (depth - steps)[leads][run]
    shift = run * (len(keys) + 1)  # puts each run below the one before, so minima start afresh
    lowest = np.minimum.accumulate(np.minimum(depth, 0) - shift) + shift
    earlier = np.where(leads, 0, np.roll(lowest, 1))
    return lowest < earlier


def _ties_by_start(owners: Ints, ends: Times, starts: Times) -> Ints:
    """An order in which neighbours that end together go by their start, as a table's rows do."""
    order = np.arange(len(ends))
    tied = np.append(False, (owners[1:] == owners[:-1]) & (ends[1:] == ends[:-1]))
    ties, moving = np.cumsum(~tied), np.flatnonzero(tied | np.roll(tied, -1))
    order[moving] = moving[np.lexsort((np.fmin(starts, ends)[moving], ties[moving]))]
    return order
