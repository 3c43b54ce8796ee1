"""The words in dates: months, weekdays and halves of the day from CLDR, zones from the tz database.

Nothing is loaded until a date has such a word, and other languages only if it is not English.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

LANGUAGES = re.findall(
    r"\w+",
    "en en_AU en_SG pl de de_AT fr es it pt nl sv da nb fi is cs sk sl hr bs sr sr_Latn mk hu ro "
    "bg ru uk be tr el et lv lt ca id ms ko zh ja vi ar he",
)
"""The locales that are searched. All of CLDR's would take seconds, and share more words."""
_ZONE_YEAR = 2024
"""Zone names mean what they meant in this year, so that a result does not depend on today."""


@cache
def months(word: str) -> dict[str, int]:
    """For each language with just one month whose name begins with `word`, that month."""
    bare = _bare(word).replace("mrz", "marz")  # as Windows and Oracle shorten März
    found = {}
    for language in LANGUAGES:
        fitting = {n for n, name in _names(language, "months") if name.startswith(bare)}
        if len(fitting) == 1:
            found[language] = fitting.pop()
            if language == "en":
                break
    return found


def is_weekday(word: str) -> bool:
    """Whether some language has a weekday that begins with `word`."""
    bare = _bare(word)
    return any(name.startswith(bare) for each in LANGUAGES for _, name in _names(each, "days"))


def half_of_day(word: str) -> str | None:
    """`am` or `pm`, if `word` says so in some language."""
    names = (pair for language in LANGUAGES for pair in _names(language, "day_periods"))
    return next((key for key, name in names if key in ("am", "pm") and name == _bare(word)), None)


def name_of(language: str) -> str:
    """A language's English name."""
    return _locale(language).english_name


def dots_the_day(language: str) -> bool:
    """Whether a language writes `1. October`, and not `1 October`."""
    return "d." in _locale(language).date_formats["long"].pattern


@cache
def offset(name: str, beside: Collection[str] = ()) -> int | None:
    """The minutes from UTC of a zone name such as `CEST`; None if it has no or several meanings.

    Only places that also use the names `beside` it count, so `CST` beside `CDT` is American. The
    meaning of a single place yields to one that many share, so `PST` is not Manila's.
    """
    for translated in (False, True):
        places = [names for names in _zone_names(translated) if {name, *beside} <= names.keys()]
        meanings = Counter(names[name] for names in places)
        if meanings:
            shared = [minutes for minutes, count in meanings.items() if count > 1] or [*meanings]
            return shared[0] if len(shared) == 1 else None
    return None


@cache
def _zone_names(translated: bool) -> list[dict[str, int]]:
    """For each place, its zone's short names and their offsets: tz's own, or CLDR's."""
    from babel.core import get_global

    places = []
    for place in get_global("zone_territories"):
        try:
            seasons = [datetime(_ZONE_YEAR, month, 1, tzinfo=ZoneInfo(place)) for month in (1, 7)]
        except KeyError:  # CLDR lists a place that this tz database lacks
            continue
        minutes = [(each.utcoffset() or timedelta()) // timedelta(minutes=1) for each in seasons]
        names = {str(each.tzname()): own for each, own in zip(seasons, minutes, strict=True)}
        if translated:
            kinds = {"standard": min(minutes), "daylight": max(minutes)}
            if kinds["standard"] == kinds["daylight"]:
                del kinds["daylight"]
            short = _short_names(get_global("meta_zones").get(place))
            names = {name: kinds[kind] for kind, name in short if kind in kinds}
        places.append(names)
    return places


def _short_names(zone: str | None) -> Iterator[tuple[str, str]]:
    for language in LANGUAGES:
        yield from _locale(language).meta_zones.get(zone, {}).get("short", {}).items()


@cache
def _names(language: str, kind: str) -> set[tuple[Any, str]]:
    """The keys and names of a language's `months`, `days` or `day_periods`, long and short."""
    forms = getattr(_locale(language), kind)
    return {
        (key, _bare(re.sub("^(de |d’)", "", name)))
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for key, name in forms[context][width].items()
    }


@cache
def _locale(language: str) -> Any:
    from babel import Locale

    return Locale.parse(language)


def _bare(text: str) -> str:
    """The letters of a text, in lower case and without accents."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFD", text.upper().lower())))
