"""Reading a column of times, whatever file it came from.

What one value leaves open, such as whether the day or the month comes first, is settled by the
whole column: each answer is tried, and the one that reads the most values wins. If several read
them all, and differently, the user is asked.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from cotrace._utils.arrays import Flags, Times
from cotrace._utils.errors import InputError, OptionsNeeded, spell
from cotrace.values import calendars
from cotrace.values.doubts import doubts
from cotrace.values.numbers import is_gap
from cotrace.values.parsing import ORDERS, UNITS, by_shape, counts_of, parse
from cotrace.values.parsing import Dates as Dates
from cotrace.values.parsing import Format as Format
from cotrace.values.parsing import Stamps as Stamps
from cotrace.values.spellings import COUNT, DIGITS, Spelling, spelling_of
from cotrace.values.strays import of_events as of_events

LONGEST = 100
"""The bytes of a text that are looked at; twice those of any real time."""

_SIZES = {
    "excel": (2e4, 8e4), "ticks": (6.2e17, 6.5e17), "filetime": (1.1e17, 1.4e17),
    "unix": (0, 1e11), "unix-ms": (0, 1e14), "unix-us": (0, 1e17), "unix-ns": (0, np.inf),
}  # fmt: skip
"""Counts are in the first unit whose range holds four in five of the distinct ones. With fewer, a
simulation's seconds would pass for Excel's days. Each range has the years 1974 to 2040."""
_OUR_AGE = np.array(["1990", "2040"], "datetime64[us]")
"""Only numbers that would be times in these years are taken for times unasked. A wider range would
take in more amounts and ids."""
_SAMPLE = 1000
"""Enough values to tell the unit of a column's counts, or that it holds no times at all."""
_SPREAD = 50
"""Enough values for a majority to tell dates from other text. More would slow wide logs."""
_LIKE_A_DATE = re.compile(
    r"\W*([^\W\d]+\W+)?(\d\d?\W{0,2}(\d\d?\W+|([^\W\d]++\W*){1,3})(19|20)\d\d\b"
    r"|\d\d?[-/. ][^\W\d]{3,9}\.?[-/. ]\d\d\b|[^\W\d]{3,9}\.? \d\d?\w{0,2},? (19|20)\d\d\b)"
    r"|\W*(19|20)\d\d\D{1,2}[01]?\d\D{1,2}[0-3]?\d(?!\d)|.{5,30}\b\d\d?:\d\d:\d\d\b.{0,20}$"
)


def stamps_of(texts: Sequence[str]) -> Stamps:
    """Texts in the form that `read` takes."""
    return np.array([text.encode(errors="replace")[:LONGEST] for text in texts], np.bytes_)


def resembles_date(text: str) -> bool:
    """Whether a text is a date, or would be taken for one by people. Mere counts are not."""
    return share_of_dates([text]) == 1


def holds_dates(texts: Sequence[str]) -> bool:
    """Whether most of a column's distinct values, gaps aside, resemble dates."""
    some = [text for text in texts[:: len(texts) // _SPREAD + 1] if not is_gap(text)]
    return bool(some) and share_of_dates(some) > 0.5


def share_of_dates(texts: Sequence[str]) -> float:
    """The share of texts that look like dates, or that are dates in the format that fits most."""
    share = np.mean([bool(_LIKE_A_DATE.match(text[:LONGEST])) for text in texts])
    if share > 0.5:
        return float(share)
    found = (dates for dates in readings(stamps_of(texts)) if not dates.format.unit)
    return float(max([share, *(np.mean(~np.isnat(dates.times)) for dates in found)]))


def readings(stamps: Stamps) -> list[Dates]:
    """The values in each format that the first of them allows, with others left unread."""
    dates = parse(stamps, Format())
    formats = rivals(stamps, dates) if dates.unread.any() else []
    return [parse(stamps, format) for format in formats] or [dates]


def read(stamps: Stamps, format: Format, name: str, place: Callable[[int], str]) -> Dates:
    """Read every value, or raise. Messages call the column `name`, and a row its `place`."""
    for row in np.flatnonzero(parse(stamps[:_SAMPLE], format).unread)[:1].tolist():
        if not _spelling(stamps[row]).readings:  # so a million words are not all tried first
            raise _not_a_date(stamps, row, name, place)
    dates = settle(stamps, format, name, place)
    if dates.unread.any():
        raise _not_a_date(stamps, int(dates.unread.argmax()), name, place)
    return dates


def settle(stamps: Stamps, format: Format, name: str, place: Callable[[int], str]) -> Dates:
    """Like `read`, but at a value that is no time it stops, and leaves that one unread."""
    dates = parse(stamps, format)
    while dates.unread.any():
        best = fittest([parse(stamps, rival) for rival in rivals(stamps, dates)])
        if not best:
            break
        dates = _agreed(stamps, best, name, place)
    spread = stamps[:: len(stamps) // _SAMPLE + 1]
    for doubt in doubts(spread, dates.format, format):
        raise InputError(f"the times in {name} {doubt}")
    return dates


def rivals(stamps: Stamps, dates: Dates) -> list[Format]:
    """The formats that answer what the first unread value leaves open; none if it is no time."""
    format, first = dates.format, int(dates.unread.argmax())
    spelling = _spelling(stamps[first])
    if spelling.zone and spelling.zone not in format.zones:
        minutes = calendars.offset(spelling.zone, dates.words)
        minutes = calendars.offset(spelling.zone) if minutes is None else minutes
        if minutes is not None:
            return [replace(format, zones={**format.zones, spelling.zone: minutes})]
    if spelling.month and not format.language:
        return [replace(format, language=each) for each in calendars.months(spelling.month)]
    if spelling.family in format.settled or spelling.month:
        return []
    orders = [order for order in spelling.readings if order != COUNT]
    wanted = [o for o in orders if format.order in (None, ORDERS.get(o[0], format.order))]
    found = [replace(format, settled={**format.settled, spelling.family: o}) for o in wanted]
    if spelling.family != DIGITS or format.unit:
        return found
    rows = np.flatnonzero(dates.unread)
    some = stamps[rows[:: len(rows) // _SAMPLE + 1]]
    return _for_digits(some, found, format, bool(np.isnat(dates.times).all()))


def _for_digits(stamps: Stamps, dated: list[Format], format: Format, alone: bool) -> list[Format]:
    """Runs of digits are dates such as 20240331 if most can be, and else counts.

    Unless they are `alone` in their column, counts must be of our age.
    """
    centuries = np.array(["1900", "2100"], "datetime64[us]")
    if fitting := [f for f in dated if _within(parse(stamps, f).times, centuries).mean() > 0.5]:
        return fitting
    groups = ((spelling_of(shape), digits) for shape, _, digits in by_shape(stamps))
    counts = np.unique([n for own, d in groups if COUNT in own.readings for n in counts_of(d, own)])
    counts = counts[counts > 0]
    outside = {
        unit: ((counts <= low) | (counts > high)).sum() for unit, (low, high) in _SIZES.items()
    }
    unit = next((unit for unit in _SIZES if outside[unit] < len(counts) / 5), "unix")
    unit = format.serial_days if unit == "excel" else unit
    counted = replace(format, unit=unit, settled={**format.settled, DIGITS: COUNT})
    return [counted] if alone or are_recent(parse(stamps[:1], counted).times) else []


def are_recent(times: Times) -> bool:
    """Whether all these times are in the years in which a number may be taken for a time."""
    return bool(_within(times, _OUR_AGE).all())


def _within(times: Times, bounds: Times) -> Flags:
    return (times >= bounds[0]) & (times < bounds[1])


def fittest(readings: list[Dates]) -> list[Dates]:
    """The readings that leave the fewest values unread.

    Most dates with a short year also fit year-first, scattered over decades. So that order stays
    in question only where it puts the times closer together than the others do.
    """
    fewest = min((each.unread.sum() for each in readings), default=0)
    best = sorted((each for each in readings if each.unread.sum() == fewest), key=_span)
    if best and "ymd" not in best[0].format.settled.values():
        return [each for each in best if "ymd" not in each.format.settled.values()]
    return best


def _span(dates: Dates) -> int:
    known = dates.times[~np.isnat(dates.times)].view(np.int64)
    return int(np.ptp(known)) if len(known) else 0


def _agreed(stamps: Stamps, readings: list[Dates], name: str, place: Callable[[int], str]) -> Dates:
    """The one reading, or the first of several that give the same times. Otherwise ask."""
    first = readings[0]
    if any((other.unread != first.unread).any() for other in readings):  # none fits every value
        return max(readings, key=lambda each: each.unread.argmax())
    moments = np.array([each.times.view(np.int64) for each in readings])
    differs = (moments != moments[0]).any(axis=0)
    if not differs.any():
        return replace(first, format=replace(first.format, is_tied=len(readings) > 1))
    row = int(differs.argmax())
    text = _text(stamps[row])
    if _spelling(stamps[row]).month:
        has_dot = bool(re.search(r"\d\. ?[^\W\d]", text))
        by_language = {str(each.format.language): each for each in readings}
        alike = [
            each for key, each in by_language.items() if calendars.dots_the_day(key) == has_dot
        ]
        if 0 < len(alike) < len(readings) and (has_dot or re.search(r"\d [^\W\d]", text)):
            return _agreed(stamps, alike, name, place)
        raise InputError(
            f"the month in {text!r} ({place(row)} of {name}) depends on the language; set "
            f"{spell('date_format')} to {' or '.join(by_language)}"
        )
    orders = [ORDERS.get([*each.format.settled.values()][-1][0], ORDERS["y"]) for each in readings]
    raise OptionsNeeded(
        f"day and month cannot be told apart in {name}, as in {text!r} ({place(row)}); set "
        f"{spell('date_format')} to {' or '.join(sorted(set(orders)))}",
        {"date_format": orders[0]},
    )


def _not_a_date(stamps: Stamps, row: int, name: str, place: Callable[[int], str]) -> InputError:
    where = f"{place(row)} has {_text(stamps[row])[:60]!r} in {name}"
    zone = _spelling(stamps[row]).zone
    if zone.isupper() and calendars.offset(zone) is None:
        return InputError(
            f"{where}, and {zone} is not the name of just one time zone; give its offset with "
            f"{spell('date_format')}, as in {zone}=+05:30 or {zone}=-06:00"
        )
    return InputError(
        f"{where}, which is not a date, or not in the format of the others; correct it, give the "
        f"format with {spell('date_format')}, or choose other times with {spell('time_column')}"
    )


def _text(stamp: bytes) -> str:
    return stamp.decode(errors="replace")


def _spelling(stamp: bytes) -> Spelling:
    return spelling_of(_text(re.sub(rb"\d", b"0", stamp)))


def notices(format: Format, given: Format, name: str) -> Iterator[str]:
    """What the user should know of the answers that were not `given`, for a column of this name."""
    if format.unit and not given.unit:
        yield f"read the numbers in {name!r} as {UNITS[format.unit][0]}"
    if "y" in "".join(format.settled.values()) and format.found_order and not given.order:
        yield f"read the dates in {name!r} as {format.found_order}, with years of two digits"
    if format.language and not given.language:
        language = calendars.name_of(format.language)
        yield f"read the months in {name!r} as {language}; see {spell('date_format')}"
    if len(format.zones) == 1 and not given.zones:  # no summer time confirms the meaning
        ((zone, minutes),) = format.zones.items()
        yield f"read {zone} in {name!r} as UTC{offset_text(minutes)}; see {spell('date_format')}"


def offset_text(minutes: int) -> str:
    """An offset as in `+05:30`."""
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
