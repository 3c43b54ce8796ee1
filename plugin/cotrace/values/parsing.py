"""From text to times in a given format, by arithmetic on the digits of many values at once.

The values are grouped by shape, and `spellings.py` says which digit of a shape means what. So every
spelling is read at about the same speed.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cache, partial
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from cotrace._utils.arrays import Flags, Floats, Ints, Times
from cotrace._utils.errors import InputError, spell
from cotrace.values import calendars
from cotrace.values.numbers import is_gap
from cotrace.values.spellings import COUNT, Spelling, spelling_of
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
NO_TIME = np.datetime64("NaT", "us")
_ROWS_AT_ONCE = 1 << 15
"""A block of this many times stays in the processor's cache."""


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
        naive, unread = self.naive[rows], self.unread[rows]
        return Dates(self.times[rows], self.zones[rows], naive, unread, self.format)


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
    return shape.tobytes().rstrip(b"\0").decode(errors="replace"), rows, digits.T[shape == ord("0")]


def _moments(digits: Digits, spelling: Spelling, format: Format) -> tuple[Times, Ints | int, Flags]:
    """The UTC times of one shape, their offsets, and which of them are times at all."""
    count = digits.shape[1]
    reading = next(iter(spelling.readings), "")
    if len(spelling.readings) > 1 or reading == COUNT:
        is_count = format.unit and COUNT in spelling.readings
        reading = COUNT if is_count else format.settled.get(spelling.family, "")
    named_month = _month(spelling.month, format.language)
    is_place = "/" in spelling.zone
    has_zone = is_place or spelling.zone in ("", *format.zones)
    if reading not in spelling.readings or named_month is None or not has_zone:
        return np.full(count, NO_TIME), 0, np.zeros(count, bool)
    if reading == COUNT:
        times = _counted(counts_of(digits, spelling), str(format.unit))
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
    is_zero = (day == 0) & (months == 1900 * 12)  # how Excel shows a cell without a date
    valid &= ((day > 0) | is_zero) & (days < firsts.take(months + 1, mode="clip"))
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


def counts_of(digits: Digits, spelling: Spelling) -> Floats:
    """The numbers that values of one shape stand for."""
    template = spelling.readings[COUNT]
    power = _number(digits, template, "e") - template.count("f")
    return spelling.sign * _number(digits, template.replace("f", "n"), "n", float) * 10.0**power


def _counted(counts: Floats, unit: str) -> Times:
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
