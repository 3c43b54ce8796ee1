"""A log's changes: when each came, what it was, and how that reads."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from cotrace._utils.errors import counted
from cotrace._utils.progress import Progress
from cotrace._utils.wording import DAY, Phrase, join
from cotrace.document.blocks import Block, Bullets, Paragraph, Section
from cotrace.timeline.cases import Timeline, moment
from cotrace.timeline.periods import LARGE, Shift, figure, shifts
from cotrace.timeline.search import LASTING, Version, versions

_IN_A_SENTENCE, _IN_A_LIST = 2, 6
"""The most shifts that are spelled out for one change."""
_SWINGS = 3
"""From so many small changes of one thing, up and down, they are told together."""


def dates(times: Sequence[np.datetime64]) -> list[str]:
    """Times in order as their dates, or to the minute or second if two would share a date."""
    for unit in ("D", "m", "s"):
        texts = [str(time.astype(f"datetime64[{unit}]")).replace("T", " ") for time in times]
        if len(set(texts)) == len(set(times)):
            break
    return texts


@dataclass(frozen=True, kw_only=True)
class Change:
    """One version of a process giving way to the next.

    Attributes
    ----------
    time, position
        The start of the first case after the change, in UTC, and the number of cases that started
        before. For a gradual change these are of its middle, or its largest stage.
    span, when
        The starts of the first case in the change and of the first after it, and that in words.
    shifts
        What differs between the two versions.
    size
        The size of the largest shift, from 0 to 1. It is less if that does not last.
    returns_to
        If the new version is an earlier one, that one in words.
    """

    time: np.datetime64
    position: int
    span: tuple[np.datetime64, np.datetime64]
    when: str
    shifts: Sequence[Shift]
    size: float
    returns_to: str | None

    @property
    def large(self) -> bool:
        """Whether it moves a third of the cases, and lasts."""
        return self.size >= LARGE

    @property
    def sentence(self) -> Phrase:
        """When it came, and its main shifts."""
        return self.words(_IN_A_SENTENCE).within(f"{self._opening}: {{}}.")

    def words(self, most: int) -> Phrase:
        """The main shifts, and any return to an earlier version."""
        phrases = [shift.words for shift in leading(self.shifts, most)]
        return join([*phrases, *self._return], "; ")

    def bullets(self) -> Bullets:
        """When it came, over a list of its shifts."""
        items = listed(leading(self.shifts, _IN_A_LIST), len(self.shifts))
        title = f"{self._opening}, after {counted(self.position, 'case')}"
        return Bullets([*self._return, *items], title)

    @property
    def _opening(self) -> str:
        return self.when[0].upper() + self.when[1:]

    @property
    def _return(self) -> list[Phrase]:
        return [Phrase(f"the process returned to {self.returns_to}")] if self.returns_to else []


def leading(found: Sequence[Shift], most: int) -> list[Shift]:
    """The first of each kind (rising shares, falling shares, times), then the second, and so on.

    A kind waits its turn only if it is at least a third as telling as the first.
    """
    largest = max((shift.weight for shift in found), default=0)
    turns: dict[tuple[bool, bool], int] = {}
    keys = []
    for place, shift in enumerate(found):
        kind = shift.is_time, shift.is_time or shift.rose
        turns[kind] = turns.get(kind, 0) + 1
        keys.append((3 * shift.weight < largest, turns[kind], place))
    return [found[place] for *_, place in sorted(keys)[:most]]


def listed(main: Sequence[Shift], total: int) -> list[Phrase]:
    """The words for the main shifts out of a total, and the number of the others."""
    items = [shift.words for shift in main]
    rest = Phrase(f"and {counted(total - len(main), 'further difference')}")
    return [*items, rest] if total > len(main) else items


@dataclass(frozen=True, kw_only=True)
class History:
    """The `changes` of a log in time order, and the `span` from its first start to its last.

    `notes` say which cases were not compared.
    """

    changes: Sequence[Change] = ()
    span: tuple[np.datetime64, np.datetime64] | None = None
    notes: Sequence[str] = ()

    @cached_property
    def by_size(self) -> list[Change]:
        """The changes, largest first."""
        return sorted(self.changes, key=lambda change: -change.size)

    @property
    def large(self) -> list[Change]:
        """The large changes, largest first."""
        return [change for change in self.by_size if change.large]

    @property
    def headline(self) -> str:
        """How many changes there are, and in which period."""
        assert self.span is not None
        period = "in the cases that started from {} to {} (UTC)".format(*dates(self.span))
        if not self.changes:
            return f"There is no change {period}."
        small = len(self.changes) > len(self.large)
        if not self.large:
            return f"There is no large change {period}, only small or short-lived ones."
        verb = "is" if len(self.large) == 1 else "are"
        beside = ", beside small or short-lived ones" if small else ""
        return f"There {verb} {counted(len(self.large), 'large change')} {period}{beside}."

    def blocks(self, most: int = 3) -> list[Block]:
        """The headline, and a sentence for each of the largest changes."""
        if self.span is None:
            return []
        told = sorted(self.large[:most], key=lambda change: change.position)
        title = f"The {most} largest" if len(self.large) > most else ""
        items = [Bullets([change.sentence for change in told], title)] if told else []
        return [Paragraph(self.headline), *items]

    def section(self) -> Section:
        """Every change: the large ones with their shifts, then the small ones in brief."""
        small = _in_brief([change for change in self.changes if not change.large])
        blocks: list[Block] = [
            Paragraph(self.headline, "finding"),
            *(change.bullets() for change in self.changes if change.large),
            *([Bullets(small, "Small or short-lived")] if small else []),
            *(Paragraph(note, "note") for note in self.notes),
        ]
        return Section("changes", "Changes over time", blocks)

    def columns(self) -> dict[str, Any]:
        """The table of `cotrace.changes`, with a row for each change."""
        changes = self.changes
        return {
            "time": np.array([change.time for change in changes], "datetime64[us]"),
            "position": np.array([change.position for change in changes], int),
            "change": [str(change.words(len(change.shifts))) for change in changes],
            "size": np.array([change.size for change in changes]).round(4),
            "large": np.array([change.large for change in changes], bool),
            "start": np.array([change.span[0] for change in changes], "datetime64[us]"),
            "end": np.array([change.span[1] for change in changes], "datetime64[us]"),
            "returns_to": [change.returns_to or "" for change in changes],
        }


def _in_brief(changes: Sequence[Change]) -> list[Phrase]:
    """A sentence for each change, but one for all those in which the same thing swings."""
    mains = [{s.trait: s for s in leading(change.shifts, _IN_A_SENTENCE)} for change in changes]
    swings, single = {}, set(range(len(changes)))
    for trait, _ in Counter(trait for main in mains for trait in main).most_common():
        places = sorted(place for place in single if trait in mains[place])
        moves = [mains[place][trait] for place in places]
        if len(moves) < _SWINGS or len({move.rose for move in moves}) == 1:
            continue
        values = [value for move in moves for value in (move.before, move.after)]
        low, high = figure(trait, min(values)), figure(trait, max(values))
        reach = (
            f"medians of {low} and {high}" if moves[0].is_time else f"{low} and {high} of the cases"
        )
        first, last = dates([changes[places[0]].span[0], changes[places[-1]].span[1]])
        said = f"From {first} to {last}, {len(moves)} changes: {{}} swung between {reach}."
        swings[places[0]] = moves[0].subject.within(said)
        single.difference_update(places)
    return [swings.get(place) or changes[place].sentence for place in sorted({*single, *swings})]


def history_along(timeline: Timeline, progress: Progress) -> History:
    """Find a timeline's changes and describe them."""
    if timeline.span is None:
        return History()
    starts = timeline.starts
    found = versions(timeline, progress)
    bounds = [0, *(position for version in found for position in (version.first, version.stop))]
    times = [moment(starts[min(position, len(starts) - 1)]) for position in bounds]
    texts = dates(times[2:-1]) if starts[-1] - starts[0] > 2 * DAY else dates(times)[2:-1]
    changes = []
    for place, (old, new) in enumerate(pairwise(found)):
        since, until = texts[2 * place : 2 * place + 2]
        earlier, returns_to = _earlier_version(found[: place + 2]), None
        if earlier is not None:
            since_then = f"{texts[2 * earlier - 1]} to" if earlier else "before"
            returns_to = f"the version of {since_then} {texts[2 * earlier]}"
        change = Change(
            time=moment(starts[new.came]),
            position=new.came,
            span=(moment(starts[old.stop]), moment(starts[new.first])),
            when=f"on {since}" if since == until else f"gradually, from {since} to {until}",
            shifts=new.shifts,
            size=_lasting_size(timeline, old, new),
            returns_to=returns_to,
        )
        changes.append(change)
    notes = _notes(len(timeline.rows), len(starts), found[0].first, found[-1].stop)
    return History(changes=changes, span=timeline.span, notes=notes)


def _lasting_size(timeline: Timeline, old: Version, new: Version) -> float:
    """The size of the largest shift, where a short version is diluted with the cases beyond it."""
    cases = len(timeline.rows)
    reach = math.ceil(LASTING * cases)
    first = max(min(old.first, old.stop - reach), 0)
    stop = min(max(new.stop, new.first + reach), cases)
    before = timeline.having(first, old.stop) / (old.stop - first)
    after = timeline.having(new.first, stop) / (stop - new.first)
    columns = timeline.flow.columns([shift.trait for shift in new.shifts])
    moves = (after - before)[columns] * min(old.stop - first, stop - new.first, reach) / reach
    least = min(old.stop - old.first, new.stop - new.first, reach) / reach
    sizes = [
        shift.size * least if shift.is_time else min(shift.size, move if shift.rose else -move)
        for shift, move in zip(new.shifts, moves.tolist(), strict=True)
    ]
    return max(0, *sizes)


def _earlier_version(until_now: Sequence[Version]) -> int | None:
    """The first earlier version that is like the last, and since which every shift was undone."""
    now = until_now[-1].period
    for earlier, version in enumerate(until_now[:-2]):
        since = (shift for later in until_now[earlier + 1 :] for shift in later.shifts[:1])
        are_undone = all(shift.is_undone(version.period, now) for shift in since)
        if are_undone and not shifts(version.period, now):
            return earlier
    return None


def _notes(cases: int, timed: int, first: int, stop: int) -> list[str]:
    """Say which of the `cases` lie outside the positions that were compared, and why."""
    left_out = {
        "{} without a time": cases - timed,
        "the first {}, where the log holds only slow ones": first,
        "the last {}, where the log's end leaves unfinished or quick ones": timed - stop,
    }
    parts = [why.format(counted(number, "case")) for why, number in left_out.items() if number]
    return [f"Left out of the comparison: {'; '.join(parts)}."] if parts else []
