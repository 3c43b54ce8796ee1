"""Reading a column of times, whatever file it came from.

The values are grouped by shape, `spellings.py` says which digit of a shape means what, and numpy
does the arithmetic. What one value leaves open, such as whether the day or the month comes first,
is settled by the whole column, or else the user is asked.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cache, partial
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from cotrace._utils.arrays import Flags, Floats, Ints, Times
from cotrace._utils.errors import InputError, OptionsNeeded, Tally, spell
from cotrace.values import calendars
from cotrace.values.numbers import is_gap
from cotrace.values.spellings import COUNT, DIGITS, Spelling, spelling_of
from cotrace.values.twins import twins

Stamps = NDArray[np.bytes_]
"""Texts as UTF-8 of one width. An empty one is no time."""
Digits = NDArray[np.uint8]

UNITS = {
    "excel": ("days since 1900, as Excel counts", 86_400e6, 25_569),
    "excel-1904": ("days since 1904, as this workbook counts", 86_400e6, 24_107),
    "unix": ("seconds since 1970", 1e6, 0),
    "unix-ms": ("milliseconds since 1970", 1e3, 0),
    "unix-us": ("microseconds since 1970", 1.0, 0),
    "ticks": ("ticks since the year 1, as .NET counts", 0.1, 621_355_968e9),
    "filetime": ("ticks since 1601, as Windows counts", 0.1, 116_444_736e9),
    "unix-ns": ("nanoseconds since 1970", 1e-3, 0),
}
"""What numbers can count: in words, the microseconds in a unit, and the count on 1 January 1970."""
ORDERS = {"d": "day-first", "m": "month-first", "y": "year-first"}
LONGEST = 100
"""The bytes of a text that are looked at; twice those of any real time."""
NO_TIME = np.datetime64("NaT", "us")

_SIZES = {
    "excel": (2e4, 8e4), "ticks": (6.2e17, 6.5e17), "filetime": (1.1e17, 1.4e17),
    "unix": (0, 1e11), "unix-ms": (0, 1e14), "unix-us": (0, 1e17), "unix-ns": (0, np.inf),
}  # fmt: skip
"""Counts are in the first unit whose range holds their median. Each range has the years 1974 to
2040."""
_OUR_AGE = np.array(["1990", "2040"], "datetime64[us]")
"""Only numbers that would be times in these years are taken for times unasked. A wider range would
take in more amounts and ids."""
_PLACEHOLDERS = np.array(["0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01"], "datetime64[us]")
"""The zero dates of .NET, SQL Server and spreadsheets."""
_FAR_DAYS = 5 * 365
"""No time is a stray unless this long a pause parts it from the others. A shorter one would cost
slow cases their first events, and a longer one would let a mistyped decade through."""
_ROWS_AT_ONCE = 1 << 15
"""A block of this many times stays in the processor's cache."""
_SAMPLE = 1000
"""Enough values to tell what a column holds, and the unit of its counts."""
_DAY = 86_400_000_000
_LIKE_A_DATE = re.compile(
    r"\W*([^\W\d]+\W+)?(\d\d?\W{0,2}(\d\d?\W+|([^\W\d]++\W*){1,3})(19|20)\d\d\b"
    r"|\d\d?[-/. ][^\W\d]{3,9}\.?[-/. ]\d\d\b|[^\W\d]{3,9}\.? \d\d?\w{0,2},? (19|20)\d\d\b)"
    r"|\W*(19|20)\d\d\D{1,2}[01]?\d\D{1,2}[0-3]?\d(?!\d)|.{5,30}\b\d\d?:\d\d:\d\d\b.{0,20}$"
)


@dataclass(frozen=True, kw_only=True)
class Format:
    """The answers to what a column's values leave open.

    The user may have named the `order` of day and month, the `unit` of counts, the `language` of
    months and the offsets of `zones`. `settled` has the reading of each family of spellings.
    `serial_days` is the unit of days in the source. A format `is_tied` if another would have given
    the same times, so that it says nothing about further values.
    """

    order: str | None = None
    unit: str | None = None
    language: str | None = None
    zones: Mapping[str, int] = field(default_factory=dict)
    settled: Mapping[str, str] = field(default_factory=dict)
    serial_days: str = "excel"
    is_tied: bool = False

    @classmethod
    def given(cls, option: str | None) -> "Format":
        """The format that the option `date_format` names. Of a pattern, only the order counts."""
        format = cls()
        for word in (option or "").split():
            if zone := re.fullmatch(r"([A-Z]+)=([+-])(\d\d?):?(\d\d)?,?", word):
                minutes = int(zone[2] + "1") * (60 * int(zone[3]) + int(zone[4] or 0))
                format = replace(format, zones={**format.zones, zone[1]: minutes})
            elif word in ORDERS.values():
                format = replace(format, order=word)
            elif word in UNITS:
                format = replace(format, unit=word)
            elif word in calendars.LANGUAGES:
                format = replace(format, language=word)
            elif "%" not in (option or ""):
                raise InputError(
                    f"{spell('date_format')} is {option!r}; give a pattern such as %d/%m/%Y, or "
                    f"one of {', '.join([*ORDERS.values(), *UNITS])}"
                )
        lead = re.search("%-?([dmyYF])", option or "")
        return replace(format, order=ORDERS.get(lead[1])) if lead else format

    @property
    def found_order(self) -> str | None:
        """The order of day and month that the values are in, if they have just one."""
        orders = {ORDERS[order[0]] for order in self.settled.values() if order[0] in ORDERS}
        return orders.pop() if len(orders) == 1 and not self.is_tied else None


@dataclass(frozen=True, eq=False)
class Dates:
    """UTC `times` with their offsets in minutes (`zones`), as read in a `format`.

    `naive` are the times that had no offset, and `unread` the values that are neither a time nor a
    gap. `words` are the names of zones that occur.
    """

    times: Times
    zones: Ints
    naive: Flags
    unread: Flags
    format: Format
    words: frozenset[str] = frozenset()

    @classmethod
    def at(cls, times: Times, format: Format) -> "Dates":
        """The dates for UTC times that needed no reading."""
        never = np.zeros(len(times), bool)
        return cls(times, np.zeros(len(times), np.int16), never, never, format)

    def take(self, rows: Ints) -> "Dates":
        """The dates in these rows."""
        columns = (self.times, self.zones, self.naive, self.unread)
        times, zones, naive, unread = (column[rows] for column in columns)
        return Dates(times, zones, naive, unread, self.format, self.words)


def stamps_of(texts: Sequence[str]) -> Stamps:
    """Texts in the form that `read` takes."""
    return np.array([text.encode(errors="replace")[:LONGEST] for text in texts], np.bytes_)


def resembles_date(text: str) -> bool:
    """Whether a text is a date, or would be taken for one by people. Mere counts are not."""
    return share_of_dates([text]) == 1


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
    years = dates.times[:_SAMPLE].astype("datetime64[Y]").view(np.int64) + 1970
    if len(years) and np.mean(years // 100 == 25) > 0.5:
        raise InputError(
            f"the years in {name} seem to be of the Buddhist era; subtract 543 from them, or "
            "export the dates in the Gregorian calendar"
        )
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
    counts = np.concatenate([_counts(d, own) for own, d in groups if COUNT in own.readings] or [[]])
    typical = np.median(counts[counts > 0]) if (counts > 0).any() else 1
    unit = next(unit for unit, (low, high) in _SIZES.items() if low < typical <= high)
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
    differs = np.any(
        [each.times.view(np.int64) != first.times.view(np.int64) for each in readings], 0
    )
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
        if 0 < len(alike) < len(readings):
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


def parse(stamps: Stamps, format: Format) -> Dates:
    """Read the values that leave nothing open in this format, and mark the others as unread."""
    size = len(stamps)
    times, zones = np.full(size, NO_TIME), np.zeros(size, np.int16)
    naive, unread = np.zeros(size, bool), np.zeros(size, bool)
    words = set()
    for shape, rows, digits in by_shape(stamps):
        if is_gap(shape):
            continue
        spelling = spelling_of(shape)
        words.add(spelling.zone)
        moments, zones[rows], valid = _moments(digits, spelling, format)
        times[rows], naive[rows] = moments, not spelling.is_zoned
        if not valid.all():
            times[rows] = np.where(valid, moments, NO_TIME)
            unread[rows] = ~valid & (digits.any(axis=0) | (not len(digits)))  # zeros are a gap
    return Dates(times, zones, naive, unread, format, frozenset(words - {""}))


def by_shape(stamps: Stamps) -> Iterator[tuple[str, Ints | slice, Digits]]:
    """Groups of values: their shape, their rows, and a matrix with a row for each digit."""
    for start in range(0, len(stamps), _ROWS_AT_ONCE):
        block = np.ascontiguousarray(stamps[start : start + _ROWS_AT_ONCE])
        text = block.view(np.uint8).reshape(len(block), -1)
        digits = text - np.uint8(ord("0"))
        digits *= digits < 10
        shapes = text - digits
        if not (shapes[1:] != shapes[:-1]).any():
            yield _group(shapes[0], slice(start, start + len(block)), digits)
            continue
        codes = twins(shapes.view(block.dtype)[:, 0]).astype(np.uint16)
        order = np.argsort(codes, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            yield _group(shapes[rows[0]], start + rows, digits.take(rows, axis=0))


def _group(shape: Digits, rows: Ints | slice, digits: Digits) -> tuple[str, Ints | slice, Digits]:
    return _text(shape.tobytes().rstrip(b"\0")), rows, digits.T[shape == ord("0")]


def _moments(digits: Digits, spelling: Spelling, format: Format) -> tuple[Times, Ints | int, Flags]:
    """The UTC times of one shape, their offsets, and which of them are times at all."""
    count = digits.shape[1]
    reading = next(iter(spelling.readings), None)
    if len(spelling.readings) > 1 or reading == COUNT:
        is_count = format.unit and COUNT in spelling.readings
        reading = COUNT if is_count else format.settled.get(spelling.family)
    named_month = _month(spelling.month, format.language)
    is_place = "/" in spelling.zone
    has_zone = is_place or spelling.zone in ("", *format.zones)
    if reading not in spelling.readings or named_month is None or not has_zone:
        return np.full(count, NO_TIME), 0, np.zeros(count, bool)
    if reading == COUNT:
        times = counted(_counts(digits, spelling), str(format.unit))
        return times, 0, ~np.isnat(times)
    template = spelling.readings[reading]
    number = partial(_number, digits, template)
    year = number("Y") if "Y" in template else 1970 + (number("y") + 30) % 100
    month, day = number("m") + named_month, number("d")
    hour, minute, second = number("H"), number("M"), number("S")
    valid = (year > 0) & (month > 0) & (month <= 12) & (minute < 60) & (second <= 60)
    if spelling.half:
        valid &= (hour <= 12) | (spelling.half == "pm") & (hour < 24)
        hour = hour % 12 + (12 if spelling.half == "pm" else 0)
    valid &= (hour < 24) | (hour == 24) & (minute + second == 0)
    firsts = _first_days()
    months = year * 12 + month - 1
    days = firsts.take(months, mode="clip") + day - 1
    valid &= (day > 0) & (days < firsts.take(months + 1, mode="clip"))
    seconds = days.astype(np.int64) * 86_400 + (hour * 3600 + minute * 60 + second)
    zones = spelling.sign * (number("z") * 60 + number("Z")) + format.zones.get(spelling.zone, 0)
    valid &= (abs(zones) < 24 * 60) & (number("Z") < 60)
    if is_place:
        zones, valid = _local_offsets(seconds * valid, spelling.zone, valid)
    decimals = min(template.count("f"), 6)
    fraction = _number(digits, template.replace("f", "F", decimals), "F") * 10 ** (6 - decimals)
    return ((seconds - zones * 60) * 10**6 + fraction).view("datetime64[us]"), zones, valid


def _number(digits: Digits, template: str, letter: str, kind: type = np.int32) -> Ints:
    """The number that the digits under one letter of the template make; 0 if there are none."""
    number: Ints = np.zeros(digits.shape[1], kind)
    for digit, own in zip(digits, template, strict=True):
        if own == letter:
            number *= 10
            number += digit
    return number


def _counts(digits: Digits, spelling: Spelling) -> Floats:
    template = spelling.readings[COUNT]
    power = _number(digits, template, "e") - template.count("f")
    return spelling.sign * _number(digits, template.replace("f", "n"), "n", float) * 10.0**power


def counted(counts: Floats, unit: str) -> Times:
    """The times that are so many of one of `UNITS` after its epoch; NaT for NaN or a huge count."""
    _, length, epoch = UNITS[unit]
    step = 1000 if epoch else 1  # counted from so long ago, floats are exact to the millisecond
    moments = np.round((counts - epoch) * (length / step)) * step
    return np.where(abs(moments) < 2.0**62, moments, -(2.0**63)).astype(np.int64).view("M8[us]")


def _month(word: str, language: str | None) -> int | None:
    """The number of a month's name: 0 for no name, and None if it is unknown or still open."""
    months = calendars.months(word) if word else {"en": 0}
    if language and "en" not in months:
        return months.get(language)
    return next(iter(months.values())) if len(set(months.values())) == 1 else None


@cache
def _first_days() -> Ints:
    """The day since 1970 on which each month from the year 0 to 10000 begins."""
    months = np.arange(12 * 10_000 + 1) - 12 * 1970
    return months.view("datetime64[M]").astype("datetime64[D]").astype(np.int32)


def _local_offsets(seconds: Ints, place: str, valid: Flags) -> tuple[Ints, Flags]:
    """The offsets that a place such as `Europe/Berlin` had at these local times."""
    try:
        zone = ZoneInfo(place)
    except (KeyError, ValueError, OSError):
        return np.zeros(len(seconds), int), np.zeros(len(seconds), bool)
    hours, which = np.unique(seconds.view("M8[s]").astype("M8[h]"), return_inverse=True)
    offsets = [(zone.utcoffset(hour) or timedelta()).total_seconds() for hour in hours.tolist()]
    return (np.array(offsets, int) // 60)[which], valid


def notices(format: Format, given: Format, name: str) -> Iterator[str]:
    """What the user should know of the answers that were not `given`, for a column of this name."""
    if format.unit and not given.unit:
        yield f"read the numbers in {name!r} as {UNITS[format.unit][0]}"
    if (
        format.found_order
        and not given.order
        and any("y" in order for order in format.settled.values())
    ):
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


def of_events(dates: Dates, noun: str = "time") -> tuple[Times, list[str]]:
    """The dates' own array of times, with NaT where no event can have happened, and notices."""
    times = dates.times
    strays = np.flatnonzero(_are_strays(times))
    times[strays] = NO_TIME
    notices: list[str] = []
    if len(strays):
        notices.append(Tally("took {} far from all others as missing", len(strays), noun))
    if dates.naive.any() and not dates.naive.all():
        naive = dates.naive[~np.isnat(times)]
        if naive.any() and not naive.all():
            said = "took {} without an offset as UTC; the others have one"
            notices.append(Tally(said, int(naive.sum()), noun))
    return times, notices


def _are_strays(times: Times) -> Flags:
    """Which times stand for "none" or "not yet", or are mistyped.

    Long pauses part the times into eras, and the log's own era has the most distinct times. A time
    is a stray if it is further from that era than the era is long, and if such times are few: no
    more distinct ones than the square root of the era's events.
    """
    strays = np.zeros(len(times), bool)
    first, last = (f.reduce(times, initial=NO_TIME) for f in (np.fmin, np.fmax))
    if are_recent(np.array([first, last])) and last - first < np.timedelta64(_FAR_DAYS, "D"):
        return strays
    days = times.view(np.int64) // _DAY
    odd = np.flatnonzero(~_within(times, _OUR_AGE) & ~np.isnat(times))
    local = np.abs(times[odd, None] - _PLACEHOLDERS).min(axis=1) == np.timedelta64(0)
    strays[odd] = (
        local | (times[odd] >= np.datetime64("9999-12-30")) | (times[odd] < _PLACEHOLDERS[0])
    )
    known = ~strays & ~np.isnat(times)
    if not known.any():
        return strays
    earliest = days[known].min()
    busy = np.flatnonzero(np.bincount(days[known] - earliest)) + earliest
    cuts = [0, *np.flatnonzero(np.diff(busy) > _FAR_DAYS) + 1, len(busy)]
    if len(cuts) == 2:
        return strays
    distinct = np.unique(times[known]).view(np.int64) // _DAY
    eras = [(busy[start], busy[stop - 1]) for start, stop in pairwise(cuts)]
    start, end = max(eras, key=lambda era: np.ptp(distinct.searchsorted([era[0], era[1] + 1])))
    far = known & ((days < start - (end - start)) | (days > end + (end - start)))
    is_few = len(np.unique(times[far])) ** 2 < np.count_nonzero(known & ~far)
    return strays | far if is_few else strays
