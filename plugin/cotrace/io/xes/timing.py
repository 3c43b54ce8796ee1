"""The times and the order of events in the formats that store an order: XES, MXML, `EventLog`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cotrace._utils.arrays import Ints, Times
from cotrace._utils.errors import InputError, OptionsNeeded, counted, listing, spell, unknown
from cotrace.io.options import ReadOptions
from cotrace.log.columns import Attributes, Column, taken
from cotrace.log.model import Keys
from cotrace.values import times
from cotrace.values.parsing import NO_TIME
from cotrace.values.times import Dates, Format, Stamps

_TIME_KEY = re.compile(r"(?i)time|date|epoch|zeit|(\b|_)(ts|at)$")
START_KEY = re.compile(r"(?i)start|begin")


@dataclass(frozen=True, eq=False, kw_only=True)
class Timing:
    """The events' `dates`, their other `attributes`, and the keys of the `time` and the `start`.

    If the events were sorted, `order` has each one's place in the source.
    """

    dates: Dates
    start_times: Times | None
    attributes: Mapping[str, Column]
    time: str
    start: str
    order: Ints | None
    notices: tuple[str, ...]

    def keys(self, types: Mapping[str, str]) -> Keys:
        """The log's keys, given its attributes' XES `types`."""
        order = self.dates.format.found_order
        return Keys(time=self.time, start=self.start, types=types, date_order=order)


def may_be_date(kind: str, value: str) -> bool:
    """Whether an attribute of this XES type, with this among its values, may hold dates."""
    return kind == "date" or (kind == "string" and times.resembles_date(value))


def time_events(
    events: Mapping[str, Column],
    offsets: Ints,
    dated: list[str],
    options: ReadOptions,
    *,
    timestamps: Callable[[], Stamps] | None = None,
) -> Timing:
    """Choose and parse the attribute that is the time, and sort by it if `options` ask for that.

    `dated` are the keys of the event attributes that may hold dates. `timestamps` is a
    quicker way to the dates in `time:timestamp`, if the reader has one.
    """
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    start = _named(options.start_column, events) if options.start_column else Keys.start
    key, notices = _time_key(events, owners, dated, start, options)
    given = Format.given(options.date_format)
    if not key:
        dates = Dates.at(np.full(len(owners), NO_TIME), given)
    elif key == Keys.time and timestamps:
        dates = times.read(timestamps(), given, f"the attribute {key!r}", partial(_place, owners))
    else:
        dates = _dates(events[key], key, given, owners)
    notices += [*times.notices(dates.format, given, key), *times.of_events(dates)[1]]
    others = [name for name in events if name != key]
    attributes = Attributes({name: partial(events.__getitem__, name) for name in others})
    if options.sort_by_time and not key:
        raise InputError(f"the events have no times to sort by; leave {spell('sort_by_time')} out")
    order = None
    unsorted = _unsorted_traces(dates, owners)
    if unsorted and options.sort_by_time:
        order = _time_order(dates, owners)
        dates, attributes = dates.take(order), taken(attributes, order)
        notices.append(f"sorted the events of {counted(unsorted, 'trace')} by time")
    elif unsorted:
        notices.append(
            f"kept the stored order of {counted(unsorted, 'trace')} whose events are not in time "
            f"order; {spell('sort_by_time')} sorts them"
        )
    start_times = None
    if start in attributes:
        told = replace(given, order=given.order or dates.format.found_order)
        try:
            starts = _dates(attributes[start], start, told, owners)
            start_times, said = times.of_events(starts, "start time")
            notices += said
        except InputError:
            if options.start_column:
                raise
    return Timing(
        dates=dates,
        start_times=start_times,
        attributes=attributes,
        time=key or Keys.time,
        start=start,
        order=order,
        notices=tuple(notices),
    )


def _named(key: str, events: Mapping[str, Column]) -> str:
    """The attribute that an option names; empty for `none`."""
    if key in events:
        return key
    if key.lower() == "none":
        return ""
    raise unknown("event attribute", key, events)


def _time_key(
    events: Mapping[str, Column], owners: Ints, dated: list[str], start: str, options: ReadOptions
) -> tuple[str, list[str]]:
    """The key of the attribute that is the time, empty if none is, and notices on the choice."""
    if len(options.time_column) > 1:
        raise InputError(f"in this format, {spell('time_column')} takes one event attribute")
    if options.time_column:
        return _named(options.time_column[0], events), []
    if Keys.time in events:
        starts = [key for key in dated if START_KEY.search(key)]
        if not starts or start != Keys.start or start in events:
            return Keys.time, []
        return Keys.time, [
            f"did not use {listing(starts)} as the events' starts; see {spell('start_column')}"
        ]
    varying = [key for key in dated if _varies_in_a_case(events[key], owners)]
    candidates = [key for key in varying if key != start] or varying
    if len(candidates) > 1:
        raise OptionsNeeded(
            f"no event has {Keys.time}, and the time may be any of {listing(candidates)}; name it "
            f"with {spell('time_column')} (which also takes none), and any start with "
            f"{spell('start_column')}",
            {"time_column": (candidates[-1],)},
        )
    if candidates:
        return candidates[0], [f"took the attribute {candidates[0]!r} as the time"]
    for key in filter(_TIME_KEY.search, events):
        counts = times.readings(times.stamps_of(events[key].names[:1]))[0]
        if counts.format.unit and times.are_recent(counts.times):
            raise OptionsNeeded(
                f"no event has {Keys.time}, and {key!r} could be the time; name it with "
                f"{spell('time_column')}, which also takes none",
                {"time_column": (key,)},
            )
    if dated:
        return "", [
            f"no event has {Keys.time}, and the dates in {listing(dated)} never change within a "
            f"case; to take one as the time, name it with {spell('time_column')}"
        ]
    return "", []


def _varies_in_a_case(column: Column, owners: Ints) -> bool:
    present = column.codes >= 0
    codes, cases = column.codes[present], owners[present]
    return bool(((codes[1:] != codes[:-1]) & (cases[1:] == cases[:-1])).any())


def _dates(column: Column, key: str, format: Format, owners: Ints) -> Dates:
    """An attribute's dates. Each distinct value is read once."""

    def place(code: int) -> str:
        return _place(owners, int(np.argmax(column.codes == code)))

    stamps = times.stamps_of([*column.names, ""])
    return times.read(stamps, format, f"the attribute {key!r}", place).take(column.codes)


def _place(owners: Ints, event: int) -> str:
    return f"trace {owners[event] + 1}"


def _unsorted_traces(dates: Dates, owners: Ints) -> int:
    """How many traces have an event that is earlier than one stored before it."""
    timed = ~np.isnat(dates.times)
    moments, cases = dates.times[timed], owners[timed]
    backwards = (moments[1:] < moments[:-1]) & (cases[1:] == cases[:-1])
    return int(np.count_nonzero(np.bincount(cases[1:][backwards])))


def _time_order(dates: Dates, owners: Ints) -> Ints:
    """The events by trace and time. One without a time stays behind the one that precedes it.

    Events of equal time keep their order, but in a trace that is stored newest first they turn
    round with the rest.
    """
    places = np.arange(len(owners))
    opens_trace = np.diff(owners, prepend=-1) > 0
    leaders = np.maximum.accumulate(np.where(~np.isnat(dates.times) | opens_trace, places, 0))
    moments = dates.times[leaders]
    within, traces = ~opens_trace[1:], int(owners[-1]) + 1
    rises = np.bincount(owners[1:][within & (moments[1:] > moments[:-1])], minlength=traces) > 0
    falls = np.bincount(owners[1:][within & (moments[1:] < moments[:-1])], minlength=traces) > 0
    newest_first = (falls & ~rises)[owners]
    ties = np.where(newest_first, -leaders, leaders)
    return np.lexsort((ties, moments.view(np.int64), owners))
