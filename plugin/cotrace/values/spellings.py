"""The grammar of times. It works on a time's shape, which is its text with every digit as 0.

A million times have a handful of shapes, so regular expressions cost nothing here. For each way
to read a shape they give a template, which has a letter for each digit: `00/00/0000 0:00` is
`ddmmYYYYHMM` or `mmddYYYYHMM`. The letters are those of `strftime`, with `z` and `Z` for the hours
and minutes of the UTC offset. A count has `n` for whole units, `f` for decimals and `e` for an
exponent.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from cotrace.values import calendars

COUNT = "count"
"""The reading of a plain number as so many seconds, days or other units."""
DIGITS = "digits"
"""The family of the shapes that begin with a long run of digits."""

_LETTER = r"[^\W\d_]"
_MONTH = rf"(?<!{_LETTER}){_LETTER}{{3,}}+"
_GAP = r"(?:(?<!0)|(?!0))(?:st|nd|rd|th|er|of|del?|[年月년월_]|[^\w:])*"
_DATE = (
    rf"(?:(?P<a>0000|00?|{_MONTH})(?P<gap>{_GAP})(?P<b>00?|{_MONTH}){_GAP}(?P<c>0000|00?)"
    r"|(?P<run>0{7,8}))"
)
_CLOCK = (
    r"(?:(?P<H>00?)(?:(?P<mark>[:.]| ?[hH時时시] ?)(?P<M>00?)"
    r"(?:(?:(?P=mark)| ?[:mM分분] ?)(?P<S>00?))?)?|(?P<packed>0000(?:00)?))"
    r"(?:(?(S)|(?<=0{6}))[.,:](?P<f>0+))?"  # decimals follow seconds only
)
_OFFSET = r"(?P<tail>[^0+-]*)(?:(?P<sign>[+-])(?P<z>00?)(?::?(?P<Z>00))?)?"
_LAYOUTS = [
    rf"(?P<lead>\D*?){_DATE}(?:(?P<sign>[+-])(?P<z>00):(?P<Z>00))?(?P<end>\D*)",
    rf"(?P<lead>\D*?){_DATE}(?P<mid>(?(run)[^0+]*|[^0+]+)){_CLOCK}{_OFFSET}(?P<end>\D*)",
    rf"(?P<lead>\D*?)(?P<a>{_MONTH}) +(?P<b>00?) {_CLOCK}{_OFFSET} (?P<c>0000)",  # C's and Java's
    rf"{_CLOCK}{_OFFSET}(?<!0)(?<![-/.]){_DATE}",
]
_NUMBER = re.compile(
    r"(?:\\?/Date\()?(?P<sign>-)?(?P<n>00?0?(?:[,. ]000){3,}|0+)(?:[.,](?P<f>0*))?"
    r"(?:[eE]\+?(?P<e>00?))?(?:(?:[+-]0000)?\)\\?/)?"
)
"""A count, also as .NET and OData wrap it. They count in UTC, whatever offset follows."""
_ORDERS = {
    "Ynn": ["Ymd"], "nnY": ["dmY", "mdY"], "nnn": ["dmy", "mdy", "ymd"],
    "nwY": ["dmY"], "nwn": ["dmy"], "wnY": ["mdY"], "wnn": ["mdy"], "Ywn": ["Ymd"],
}  # fmt: skip
"""The orders that a date can be in, by its parts: a year of four digits, a word or a number."""
_RUNS = {
    7: {"dmY": "dmmYYYY", "mdY": "mddYYYY"},  # a spreadsheet drops the leading zero
    8: {"Ymd": "YYYYmmdd", "dmY": "ddmmYYYY", "mdY": "mmddYYYY"},
    12: {"Ymd": "YYYYmmddHHMM"},
    14: {"Ymd": "YYYYmmddHHMMSS"},
    17: {"Ymd": "YYYYmmddHHMMSSfff"},
}
"""The templates of dates without separators, by their number of digits."""
_FILLERS = re.compile(
    r"(?i)t|s|at|um|[aà]s?|las?|alle|om?|klo?|uhr|uur|h(rs?)?|[вгrр]|st|nd|rd|th|[日일分분秒초]"
)
"""Words that only join or end the parts of a time. An unknown word might change its meaning."""
_UTC = ("Z", "z", "UTC", "GMT", "UT")


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """What a shape says. `readings` has a template for each order, such as `dmY`, or for `COUNT`.

    All shapes of one `family` in a column are in one order. `month` is a month's name, `half` is
    `am` or `pm`, `zone` is a time zone's name, and `sign` is that of the offset or the count.
    """

    readings: Mapping[str, str] = field(default_factory=dict)
    family: str = ""
    month: str = ""
    half: str | None = None
    zone: str = ""
    sign: int = 1
    is_zoned: bool = False


@lru_cache(maxsize=4096)
def spelling_of(shape: str) -> Spelling:
    """How the times of one shape are read. It has no readings if they are no times."""
    shape = re.sub(r'^="(.*)"$', r"\1", " ".join(shape.split()))  # a spreadsheet's text
    if number := _NUMBER.fullmatch(shape):
        return _counted(number)
    shape = re.sub(r"([+-]00:?00|Z) ?[\[(][\w /]+[\])]$", r"\1", shape)  # a name after the offset
    matches = (re.fullmatch(layout, shape) for layout in _LAYOUTS)
    return next(filter(None, map(_written, filter(None, matches))), Spelling())


def _counted(number: re.Match[str]) -> Spelling:
    template = _template(number, n="n", f="f", e="e")
    whole = template.count("n")
    dates = {} if number["sign"] or number["e"] else _RUNS.get(whole, {})
    readings = {order: date + template[whole:] for order, date in dates.items()}
    sign = -1 if number["sign"] else 1
    return Spelling(readings={**readings, COUNT: template}, family=DIGITS, sign=sign)


def _written(match: re.Match[str]) -> Spelling | None:
    parts = match.groupdict("")
    words = _words(parts)
    if words is None or "Etc/GMT" in parts.get("tail", ""):  # Etc/GMT+2 is UTC-2
        return None
    half, zone = words
    if parts.get("H") and not (parts["M"] or half or parts.get("mid") == "T"):
        return None  # an hour alone may be a time that was cut short
    clock = {letter: letter for letter in "HMSfzZ"} | {"packed": "HHMMSS"}
    date = [parts[name] for name in "abc"]
    if parts.get("run"):
        runs = _RUNS[len(parts["run"])].items()
        readings = {order: _template(match, run=run, **clock) for order, run in runs}
    else:
        kinds = "".join("w" if p.isalpha() else "Y" if len(p) == 4 else "n" for p in date)
        readings = {
            order: _template(match, **dict(zip("abc", order, strict=True)), **clock)
            for order in _ORDERS.get(kinds, [])
        }
    if not readings:
        return None
    return Spelling(
        readings=readings,
        family=DIGITS if parts.get("run") else parts.get("gap", "").strip(),
        month=next(filter(str.isalpha, date), ""),
        half=half,
        zone="" if parts["sign"] or zone in _UTC else zone,
        sign=-1 if parts["sign"] == "-" else 1,
        is_zoned=bool(parts["sign"] or zone),
    )


def _words(parts: Mapping[str, str]) -> tuple[str | None, str] | None:
    """The half of the day and the zone among the words around a time; None if one is unknown."""
    if not all(map(calendars.is_weekday, re.findall(r"\w[\w-]*", parts.get("lead", "")))):
        return None
    mid = parts.get("mid", "").removesuffix("PT")  # OData writes a time of day as PT14H05M
    text = " ".join([mid, parts.get("tail", ""), parts.get("end", "")])
    text = re.sub(r"\b(\w)\. ?([mMμ])\b", r"\1\2", text)  # p. m.
    half, zone = None, ""
    if letter := re.match(r" ?([apAP])\b", parts.get("tail", "")):  # as in 2:30p
        half, text = f"{letter[1].lower()}m", text.replace(letter[1], "", 1)
    for word in re.findall(r"[A-Z]\w+/[\w/-]+|\w+", text):
        if word in _UTC or re.fullmatch(r"[A-Z]{3,5}|[ECMP]T|\w+/.+", word):
            zone = word
        elif not _FILLERS.fullmatch(word):
            found = word.lower() if word.lower() in ("am", "pm") else calendars.half_of_day(word)
            if not (found or calendars.is_weekday(word)):
                return None
            half = found or half
    return half, zone


def _template(match: re.Match[str], **letters: str) -> str:
    """For each digit the letter of its group, or `_`. Several letters stand for one digit each."""
    template = ["_"] * len(match.string)
    for group, own in letters.items():
        if match.groupdict().get(group):
            start, stop = match.span(group)
            template[start:stop] = (own * (stop - start))[: stop - start]
    return "".join(
        letter for letter, sign in zip(template, match.string, strict=True) if sign == "0"
    )
