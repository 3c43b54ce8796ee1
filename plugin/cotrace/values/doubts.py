"""Columns in which every value can be read as a time, but not as the time that was meant."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cotrace._utils.errors import spell
from cotrace.values.parsing import Format, Stamps, parse

_ROUNDED = re.compile(rb"\d([.,]\d{1,5})?E\+\d\d")
_SHORT_DATE = re.compile(rb"(\d\d[01]\d[0-3]\d|[0-3]\d[01]\d\d\d)(\d{6})?|20\d\d[01]\d[0-3]\d\d\d")
"""Digits such as 240331, 310324140500 or 2024033114."""
_CALENDARS = {"Persian or Islamic calendar": (1380, 1470), "Buddhist era": (2500, 2600)}
"""The years in which other calendars count our age."""
_LEAST_DAYS = 3
"""Two formats divide so many days each at the 12th by chance in about one column of seventy."""


def doubts(stamps: Stamps, format: Format, given: Format) -> Iterator[str]:
    """What is wrong with a column's times in this `format`, each with a remedy."""
    times = parse(stamps, format).times
    stamps, times = stamps[~np.isnat(times)], times[~np.isnat(times)]
    if not len(times):
        return
    years = times.astype("datetime64[Y]").view(np.int64) + 1970
    for calendar, (first, last) in _CALENDARS.items():
        if np.mean((years >= first) & (years < last)) > 0.5:
            yield f"seem to be of the {calendar}; export them in the Gregorian calendar"
    if format.unit and all(map(_ROUNDED.fullmatch, stamps)):
        yield "were rounded by a spreadsheet; export the log again with that column as text"
    if format.unit and not given.unit and all(map(_SHORT_DATE.fullmatch, stamps)):
        yield f"may be dates or counts; set {spell('date_format')} to unix, or to a pattern"
    if format.unit and not given.unit and np.mean(years == 1970) > 0.2 and years.max() > 1990:
        yield "seem to be counted in several units; export them all alike"

    # A spreadsheet that expects the other order converts the days up to 12, and leaves the rest.
    if format.found_order:
        is_left = parse(stamps, replace(format, settled={})).unread
        converted, left = (np.unique(times[rows].astype("M8[D]")) for rows in (~is_left, is_left))
        last_converted = max((date.day for date in converted.tolist()), default=0)
        first_left = min((date.day for date in left.tolist()), default=0)
        if last_converted <= 12 < first_left and min(len(converted), len(left)) >= _LEAST_DAYS:
            yield (
                "are in one format up to the 12th of a month and in another after it, so a "
                "spreadsheet has swapped day and month in the first; use the original export"
            )
