"""The times and the order of events in the formats that store an order: XES, MXML, `EventLog`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import InputError, OptionsNeeded, counted, listing, spell, unknown
from cotrace.io.options import ReadOptions
from cotrace.io.ordering import event_order
from cotrace.log.columns import MISSING, Attributes, Column, taken
from cotrace.log.model import Contents, Keys
from cotrace.values import times
from cotrace.values.strays import without_strays
from cotrace.values.times import Dates, Format, Stamps

_TIME_KEY = re.compile(r"(?i)time|date|epoch|zeit|(\b|_)(ts|at)$")
_START_KEY = re.compile(r"(?i)start|begin")


@dataclass(frozen=True, eq=False)
class Timed:
    """`contents` with their times, which were read as these `dates`.

    If the events were sorted, `order` has each one's place in the source.
    """

    contents: Contents
    dates: Dates
    order: Ints | None


def timed(untimed: Contents, options: ReadOptions, timestamps: Stamps | None = None) -> Timed:
    """Choose and parse the attribute that is the time, and sort by it if `options` ask for that.

    `timestamps` are the events' values of `time:timestamp`, if the reader has them at hand.
    """
    events, offsets = untimed.event_attributes, untimed.offsets
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    start = _named(options.start_column, events) if options.start_column else Keys.start
    key, notices = _time_key(untimed, owners, start, options)
    given = Format.given(options.date_format)
    if key == Keys.time and timestamps is not None:
        dates = times.read(timestamps, given, f"the attribute {key!r}", partial(_place, owners))
    else:
        column = events[key] if key else Column(np.full(len(owners), MISSING), [])
        dates = _dates(column, key, given, owners)
    notices += times.notices(dates.format, given, key)
    others = Attributes({name: partial(events.__getitem__, name) for name in events if name != key})
    starts, found_order = None, dates.format.found_order
    if start in others:
        try:
            told = replace(given, order=given.order or found_order)
            starts = _dates(others[start], start, told, owners)
        except InputError:
            if options.start_column:
                raise
    _, start_times, said = without_strays(dates, starts)
    notices += said
    if options.sort_by_time and not key:
        raise InputError(f"the events have no times to sort by; leave {spell('sort_by_time')} out")
    order = None
    unsorted = _unsorted_traces(dates, owners)
    if unsorted and options.sort_by_time:
        order, _ = event_order(owners, dates.times)
        dates, others = dates.take(order), taken(others, order)
        start_times = None if start_times is None else start_times[order]
        notices.append(f"sorted the events of {counted(unsorted, 'trace')} by time")
    elif unsorted:
        notices.append(
            f"kept the stored order of {counted(unsorted, 'trace')} whose events are not in time "
            f"order; {spell('sort_by_time')} sorts them"
        )
    contents = replace(
        untimed,
        times=dates.times,
        start_times=start_times,
        event_attributes=others,
        keys=replace(untimed.keys, time=key or Keys.time, start=start, date_order=found_order),
        notices=(*untimed.notices, *notices),
    )
    return Timed(contents, dates, order)


def _named(key: str, events: Mapping[str, Column]) -> str:
    """The attribute that an option names; empty for `none`."""
    if key in events:
        return key
    if key.lower() == "none":
        return ""
    raise unknown("event attribute", key, events)


def _time_key(
    untimed: Contents, owners: Ints, start: str, options: ReadOptions
) -> tuple[str, list[str]]:
    """The key of the attribute that is the time, empty if none is, and notices on the choice."""
    events, types = untimed.event_attributes, untimed.keys.types

    def is_dated(key: str) -> bool:
        is_text = types[key] == "string"
        return types[key] == "date" or (is_text and times.holds_dates(events[key].names))

    if len(options.time_column) > 1:
        raise InputError(f"in this format, {spell('time_column')} takes one event attribute")
    if options.time_column:
        return _named(options.time_column[0], events), []
    if Keys.time in events:
        starts = [key for key in events if _START_KEY.search(key) and is_dated(key)]
        if not starts or start != Keys.start or start in events:
            return Keys.time, []
        return Keys.time, [
            f"did not use {listing(starts)} as the events' starts; see {spell('start_column')}"
        ]
    dated = list(filter(is_dated, events))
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
