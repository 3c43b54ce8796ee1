"""The amounts, outcomes and times that a user asks to `measure`, as one number for each case.

How a case's events are counted is decided once, by `decide`, and kept in the `Measure`. So every
part of a log that lies with Dask's workers, and next month's log, is counted in the same way.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self, get_args

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.errors import InputError, spell, unknown
from cotrace._utils.wording import Phrase, Value
from cotrace.log.columns import Column
from cotrace.log.lifecycle import meaning
from cotrace.log.model import Log, activity_names
from cotrace.traits.attributes import column_of
from cotrace.traits.evidence import evidence, needed
from cotrace.traits.facts import per_case
from cotrace.traits.trait import ACTIVITY

NEARLY_ALL = 0.95
"""An amount is the case's own if it stands on this share of the events, unchanged in this share of
the cases. At 1, a single corrected price would turn a clear matter into a question."""
MOST_OUTCOMES = 12
"""An attribute of words gets a row for each value, and more rows than this are not read."""

Kind = Literal["amount", "rate", "time"]

_YES, _NO = {"true", "yes", "y", "1", "1.0"}, {"false", "no", "n", "0", "0.0"}
_UNDER_WAY = {"schedule", "assign", "reassign", "start", "suspend", "resume"}
"""The transitions of XES's standard lifecycle after which the same activity has another event."""
_ARROW = re.compile(r"\s*(?:->|→)\s*")
_PREFIXES = ("case", "event", "sum", "last", "mean")
_COUNTINGS = {
    "sum": ("sum", "{} is summed over each case's events."),
    "steps": ("sum", "{} is summed over each case's activities, once for a start and its end."),
    "last": ("last", "{} is each case's last value."),
    "mean": ("mean", "{} is each case's mean over its events."),
    "once": ("last", "{} is repeated on a case's rows, so it counts once for each case."),
    "any": ("max", "{} counts on any of a case's events."),
}
"""For each way to count a case's events: the reduction, and the sentence that tells the user."""


@dataclass(frozen=True, kw_only=True)
class Measure:
    """A number for each case.

    Attributes
    ----------
    text
        What the user typed.
    kind
        An "amount"; the "rate" of an outcome, where a case counts as 1 or 0; or the "time" in
        seconds from the activity `value` to the activity `until`.
    view, value
        `case:KEY`, `event:KEY` or "activity", and the value whose rate it is. None stands for yes.
    counting
        A key of `_COUNTINGS`, or None if no case had several values to choose from.
    blank_is_no
        Whether a case without a value counts as lacking the outcome. Otherwise it is left out.
    """

    text: str
    kind: Kind
    view: str
    value: str | None = None
    until: str | None = None
    counting: str | None = None
    blank_is_no: bool = False

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The measure that `to_dict` stored. Raises `ValueError` if the data is damaged."""
        try:
            found = cls(**data)
        except TypeError as error:
            raise ValueError(f"not a measure: {error}") from error
        texts = (found.text, found.view, found.value or "", found.until or "")
        is_known = found.kind in get_args(Kind) and found.counting in (None, *_COUNTINGS)
        if not is_known or not all(isinstance(text, str) for text in texts):
            raise ValueError(f"not a measure: {data}")
        return found

    def to_dict(self) -> dict[str, Any]:
        """The measure as JSON's types."""
        return asdict(self)

    @property
    def key(self) -> str:
        """The key of its attribute; empty for a measure of activities."""
        return self.view.partition(":")[2]

    @property
    def label(self) -> Phrase:
        """What is measured, such as `amount`, `status = won` or `time from A to B`."""
        if self.view == ACTIVITY:
            names = tuple(name for name in (self.value, self.until) if name is not None)
            return Phrase("time from {} to {}" if self.kind == "time" else "with {}", names)
        is_told = self.text.startswith(f"{self.counting}:") or self.counting == "last"
        template = f"{self.counting} {{}}" if is_told else "{}"
        if self.value is None:
            return Phrase(template, (self.key,))
        return Phrase(f"{template} = {{}}", (self.key, Value.of(self.key, self.value)))

    @property
    def note(self) -> Phrase | None:
        """How a case's events are counted, if there is a choice."""
        if self.kind == "time":
            return Phrase("The time runs from a case's first {} to its next {}.", self.label.names)
        return Phrase(_COUNTINGS[self.counting][1], (self.key,)) if self.counting else None

    def values(self, log: Log) -> Floats:
        """The number for each case of any log, NaN where it has none."""
        if self.kind == "time":
            return _time_between(log, self.value or "", self.until or "")
        if self.view == ACTIVITY:
            holder, events = _events_of(log, self.value or "")
            return np.nan_to_num(per_case(holder, events.astype(float), "max"))
        log = log.as_read
        values = self._row_values(column_of(log, self.view))
        if self.counting == "steps":
            values = np.where(_restated(log, values), np.nan, values)
        if self.view.startswith("event:"):
            usual = "max" if self.kind == "rate" else "last"
            values = per_case(log, values, _COUNTINGS[self.counting][0] if self.counting else usual)
        return np.nan_to_num(values) if self.blank_is_no else values

    def _row_values(self, column: Column) -> Floats:
        if self.kind == "amount":
            return column.amounts(self.key)
        if self.value is None:
            is_outcome = [name.casefold() in _YES for name in column.names]
        else:
            is_outcome = [name == self.value for name in column.names]
        return np.array([*is_outcome, math.nan])[column.codes]


def decide(log: Log, texts: Sequence[str]) -> list[Measure]:
    """What each text means in a log: `[PREFIX:]KEY[=VALUE]`, an activity, or `A -> B`.

    An attribute of words gives a measure for each of its values. Raises `InputError` with a
    question where the log does not show how an amount is to be counted.
    """
    found = [measure for text in texts for measure in _measures(log, text)]
    return list({measure.label: measure for measure in found}.values())


def _measures(log: Log, text: str) -> Iterator[Measure]:
    read = log.as_read
    if request := _request(read, text):
        yield from _of_attribute(read, request)
        return
    activities = activity_names(log) | activity_names(read)
    if text in activities:
        yield Measure(text=text, kind="rate", view=ACTIVITY, value=text)
        return
    ends = [(text[: arrow.start()], text[arrow.end() :]) for arrow in _ARROW.finditer(text)]
    if not ends:
        choices = dict.fromkeys(
            [*read.case_attributes, *read.event_attributes, *sorted(activities)]
        )
        raise unknown("attribute or activity to measure", text.partition("=")[0], list(choices))
    first, second = max(ends, key=lambda names: len(activities.intersection(names)))
    for name in (first, second):
        if name not in activities:
            raise unknown("activity", name, sorted(activities))
    if log.roles.time is None:
        raise InputError(f"cannot measure {text!r}: this log has no times")
    yield Measure(text=text, kind="time", view=ACTIVITY, value=first, until=second)


def _request(log: Log, text: str) -> Measure | None:
    """The first reading that names an attribute, as keys may hold `:` and `=` themselves."""
    key, _, value = text.partition("=")
    for left, wanted in ((text, None), (key, value)):
        prefix, _, rest = left.partition(":")
        for given, name in [("", left), (prefix, rest)][: 2 if prefix in _PREFIXES else 1]:
            asked = Measure(text=text, kind="amount", view=f"case:{name}", value=wanted)
            if name in log.case_attributes and given != "event":
                return asked
            if name in log.event_attributes:
                counting = given if given in _COUNTINGS else None
                return replace(asked, view=f"event:{name}", counting=counting)
    return None


def _of_attribute(log: Log, asked: Measure) -> Iterator[Measure]:
    column = column_of(log, asked.view)
    names = column.names
    is_yes_or_no = bool(names) and {name.casefold() for name in names} <= _YES | _NO
    are_words = bool(names) and not column.is_numeric
    if asked.value is not None and asked.value not in names:
        raise unknown(f"value of {asked.key!r}", asked.value, names)
    if asked.value is not None or (is_yes_or_no and asked.counting not in ("sum", "mean")):
        yield _outcome(log, asked)
    elif are_words and len(names) <= MOST_OUTCOMES and asked.counting in (None, "last"):
        yield from (_outcome(log, replace(asked, value=name, counting="last")) for name in names)
    elif are_words:
        raise InputError(
            f"cannot measure {asked.key!r} as an amount: {names[-1]!r} is not a number. For the "
            f"rate of one of its {len(names):,} values, measure {f'{asked.key}={names[-1]}'!r}"
        )
    else:
        values = column.amounts(asked.key)
        is_open = asked.counting is None and asked.view.startswith("event:")
        yield replace(asked, counting=_counting(log, asked.key, values)) if is_open else asked


def _outcome(log: Log, asked: Measure) -> Measure:
    """Whether a case has an outcome: on any of its events, or else on its last."""
    column, rate = column_of(log, asked.view), replace(asked, kind="rate", counting=None)
    if np.nanmin(rate._row_values(column)) == 1:  # a mark that is either set or left blank
        return replace(rate, blank_is_no=True)
    if asked.view.startswith("case:"):
        return rate
    known = column.codes >= 0
    if not np.diff(column.codes[known])[np.diff(log.traces.owners[known]) == 0].any():
        return rate
    return replace(rate, counting="last" if asked.counting == "last" else "any")


def _counting(log: Log, key: str, values: Floats) -> str | None:
    """An amount counts once if every row of a case repeats it, and is summed if it varies freely.

    Only the user can tell equal or ever rising payments from one price that is stated again, or
    from a running balance. A fixed fee on one recurring activity is due each time, and a
    duration such as 1:30:00 is the time spent on its own event.
    """
    restated = _restated(log, values)
    known, summed = ~np.isnan(values), "steps" if restated.any() else "sum"
    events = np.flatnonzero(known & ~restated & (values != 0))
    owners = log.traces.owners[events]
    follows = np.diff(owners) == 0
    changes = follows & (np.diff(values[events]) != 0)
    if not follows.any():
        return summed if (np.diff(log.traces.owners[known]) == 0).any() else None
    changing, repeating = (len(np.unique(owners[1:][flags])) for flags in (changes, follows))
    rows_of_their_cases = log.traces.lengths[np.unique(owners)].sum()
    on_every_row = np.count_nonzero(np.nan_to_num(values)) >= NEARLY_ALL * rows_of_their_cases
    if on_every_row and changing <= (1 - NEARLY_ALL) * repeating:
        return "once"
    tasks = log.event_attributes[log.roles.activity[0]].codes[events]
    is_time_spent = any(":" in name for name in log.event_attributes[key].names)
    is_revised = not is_time_spent and _is_running(values[events], tasks, follows)
    is_fee = tasks.min() == tasks.max()
    if not is_revised and (2 * np.count_nonzero(changes) > follows.sum() or is_fee):
        return summed
    example = owners[1:][changes if is_revised else follows & ~changes][0]
    shown = ", ".join(f"{value:,.15g}" for value in values[events[owners == example]][:6])
    raise InputError(
        f"should {key!r} be summed over a case's events, or count once? Case "
        f"{log.case_ids[example]!r} has {shown}. Give {spell('measure')} {f'sum:{key}'!r} to add "
        f"them up, {f'last:{key}'!r} to take each case's last, or {f'mean:{key}'!r}"
    )


def _is_running(values: Floats, tasks: Ints, follows: Flags) -> bool:
    """Whether each value seems to carry on from the one that it `follows`, as a balance does.

    Then nearly all changes go one way. Or, apart from what is usual for its activity, a value is
    nearer to the last than to the last but one: two times in three for a random walk, but only
    every other time for separate costs.
    """
    moves = np.sign(np.diff(values))[follows]
    own = values - (np.bincount(tasks, values) / np.bincount(tasks).clip(1))[tasks]
    nearer = np.abs(own[2:] - own[:-2]) - np.abs(own[2:] - own[1:-1])
    nearer = np.sign(nearer.round(6))[follows[1:] & follows[:-1]]
    for signs, least in ((moves, NEARLY_ALL), (-moves, NEARLY_ALL), (nearer, 0.6)):
        sides = np.array([np.count_nonzero(signs > 0), np.count_nonzero(signs < 0)])
        beyond_chance = evidence(sides, [sides.sum()] * 2) / 2 >= needed(1)
        if beyond_chance and sides[0] >= least * sides.sum():
            return True
    return False


def _restated(log: Log, values: Floats) -> Flags:
    """The starts and the like whose amount comes again on a later event of the same activity."""
    work, restated = log.durations.work, np.zeros(len(values), bool)
    if work is None:
        return restated
    keys = np.array([values, work.tasks.codes, work.owners])
    order = np.lexsort(keys)
    restated[order[:-1]] = (np.diff(keys[:, order]) == 0).all(axis=0)
    is_under_way = [meaning(name) in _UNDER_WAY for name in work.transitions.names]
    return restated & np.array([*is_under_way, False])[work.transitions.codes]


def _events_of(log: Log, name: str) -> tuple[Log, Flags]:
    """The first form of a log that has an activity, and its events there. `A` includes `A+B`."""
    for holder in (log.folded, log.as_read.folded, log.as_read):
        plain = holder.plain_names()
        is_named = np.array([name in (each, plain[each]) for each in holder.activity.names], bool)
        if is_named.any():
            break
    return holder, is_named[holder.activity.codes]


def _time_between(log: Log, first: str, second: str) -> Floats:
    """The seconds from the end of each case's first `first` to the end of its next `second`."""
    (source, starts), (target, stops) = _events_of(log, first), _events_of(log, second)
    since = per_case(source, np.where(starts, source.durations.event_ends, np.nan), "min")
    owners, ends = target.traces.owners, target.durations.event_ends
    is_later = ends >= since[owners]
    if source is target:  # the order of the events decides between equal times
        places = np.arange(source.events)
        is_later &= places > per_case(source, np.where(starts, places, np.nan), "min")[owners]
    until = per_case(target, np.where(stops & is_later, ends, np.nan), "min")
    return np.round(until - since, 3)
