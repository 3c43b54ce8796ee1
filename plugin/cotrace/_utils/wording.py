"""Figures, phrases and labels as a reader sees them."""

import glob
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby, zip_longest

from cotrace._utils.lazy import Lazy
from cotrace._utils.text import printable

MINUTE, HOUR, DAY = 60, 3600, 86400
_LISTS = {
    "with {}": " and ",
    "mostly with {}": " and ",
    "without {}": " or ",
    "seldom with {}": " and ",
    "handled by {}": " and ",
    "not handled by {}": " or ",
}
"""The phrases that can share their opening, and the word before the last of their names."""
_UNITS = ((DAY, 2, "days"), (HOUR, 1, "h"), (MINUTE, 1, "min"), (1, 1, "s"), (0.001, 0, "ms"))
"""For each unit of time: its seconds, the least number of it that is written, and its name."""

_SPAN_DIGITS = 4
"""The significant digits of a bound on a time: enough for whole days up to 27 years."""

GAP = "…"
LONGEST_WORD = 14
"""Of a word that tells two names apart, the characters kept on each side of the difference. Fewer
cut ordinary words short, and more let a name without spaces fill a line."""
_SEPARATOR = re.compile(r"[\s_+]")
_ODD_SPACE = re.compile(r"^ | $|(?<= ) ")


class Value(str):
    """A name in a phrase that comes from an `attribute` of the log: a value, or a bound on one."""

    attribute: str

    @classmethod
    def of(cls, attribute: str, text: str) -> "Value":
        """This text, marked as coming from that attribute."""
        value = cls(text)
        value.attribute = attribute
        return value


@dataclass(frozen=True)
class Phrase:
    """Words with a `{}` for each name from the log, so that a page can set those apart."""

    template: str
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.filled(str, printable)

    def filled(self, own: Callable[[str], str], quoted: Callable[[str], str]) -> str:
        """The phrase, with its own words and the log's names each passed through a function."""
        return own(self.template).format(*(quoted(name or "(empty)") for name in self.names))

    def within(self, template: str) -> "Phrase":
        """This phrase in place of the `{}` in `template`."""
        return Phrase(template.replace("{}", self.template), self.names)

    def relabelled(self, labels: Mapping[str, str]) -> "Phrase":
        """The same phrase, with each name that has a label replaced by it. Values stay."""
        names = (name if isinstance(name, Value) else labels.get(name, name) for name in self.names)
        return Phrase(self.template, tuple(names))


def join(phrases: Sequence[Phrase], separator: str, last: str | None = None) -> Phrase:
    """One phrase from several; `last` parts the final two."""
    templates = [phrase.template for phrase in phrases]
    if last is not None:
        templates[-2:] = [last.join(templates[-2:])]
    return Phrase(separator.join(templates), tuple(n for phrase in phrases for n in phrase.names))


def gathered(phrases: Sequence[Phrase], separator: str) -> Phrase:
    """Join phrases, with those of one form as a list: `with A and B, without C or D`."""
    lists = []
    for template, last in _LISTS.items():
        names = [Phrase("{}", phrase.names) for phrase in phrases if phrase.template == template]
        if names:
            lists.append(join(names, ", ", last).within(template))
    others = [phrase for phrase in phrases if phrase.template not in _LISTS]
    return join([*lists, *others], separator)


def percent(share: float) -> str:
    """A share in whole per cent, where 0% and 100% mean none and all."""
    if math.isnan(share):
        return "–"
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def number(value: float, digits: int = 3) -> str:
    """A number with so many significant digits, or whole if it is longer."""
    if math.isnan(value):
        return "–"
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def time_unit(seconds: float) -> tuple[float, str]:
    """The unit that suits a time span: its length in seconds, and its name."""
    return next((size, name) for size, least, name in _UNITS if seconds >= size * least)


def span(seconds: float, digits: int = 2) -> str:
    """A time span, such as `3.5 h` or `12 days`."""
    if not seconds > 0:
        return "0 s" if seconds == 0 else "–"
    size, name = time_unit(seconds)
    return f"{number(seconds / size, digits)} {name}"


def exact_span(seconds: float) -> str:
    """A round time span in the largest unit that keeps it short: `50 h`, not `2.0833 days`."""
    for size, least, name in _UNITS:
        value = seconds / size
        if value >= least and math.isclose(value, float(f"{value:.{_SPAN_DIGITS}g}")):
            return f"{number(value, _SPAN_DIGITS)} {name}"
    return span(seconds, _SPAN_DIGITS)


def roundest_span(low: float, high: float) -> float:
    """The roundest time span from `low` to just under `high`, or a short one near them."""
    size, _ = time_unit(low / 2 + high / 2)
    value = abs(roundest(-high / size, -low / size))
    return round(float(f"{value:.{_SPAN_DIGITS}g}") * size, 6)


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and no more than `high`."""
    if low < 0 <= high:
        return 0.0
    middle = low / 2 + high / 2
    for digits in range(1, 16):
        for value in (middle, high):
            rounded = float(f"{value:.{digits}g}")
            if low < rounded <= high:
                return rounded
    return high


def short_labels(names: Iterable[str], most: int | None = None) -> Mapping[str, str]:
    """A label for each name, of at most `most` characters unless more are needed to tell it apart.

    A shortened label fits none of the other names, so give all of a log's activities and not only
    those to be shown. Names that differ only invisibly get that difference spelled out.
    """
    texts = _spelled_out(names)
    if most is None:
        return texts
    looks = {name: _as_seen(text) for name, text in texts.items()}
    return Lazy({name: partial(_label, name, text, most, looks) for name, text in texts.items()})


def _label(name: str, text: str, most: int, looks: Mapping[str, str]) -> str:
    if len(text) <= most or GAP in text:
        return text
    return _shortened(looks[name], most, [look for other, look in looks.items() if other != name])


def _spelled_out(names: Iterable[str]) -> dict[str, str]:
    """Each name itself, or with escapes if a reader would take it for another."""
    seen = {name: _as_seen(name) for name in names}
    uses = Counter(seen.values())
    return {
        name: name if uses[look] == 1 or name == look else _escaped(name)
        for name, look in seen.items()
    }


def _as_seen(name: str) -> str:
    """What a page shows of a name: no invisible characters, and each run of spaces as one."""
    text = printable(name)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    return " ".join(text.split()) or "(empty)"


def _escaped(name: str) -> str:
    """The name in quotes, with `␣` for a stray space and escapes for all that is not ASCII."""
    escaped = name.encode("unicode_escape").decode()
    return f"“{_ODD_SPACE.sub('␣', escaped)}”"


def _shortened(text: str, most: int, others: list[str]) -> str:
    """The text's start and end, and as many words between as it takes to fit none of `others`."""
    if len(text) <= most:
        return text
    kept = _ends(text, most)
    while True:
        label = _with_gaps(text, kept)
        pattern = "*".join(map(glob.escape, label.split(GAP)))
        others = [other for other in others if fnmatchcase(other, pattern)]
        if not others:
            return label
        differing = (at for at, (a, b) in enumerate(zip_longest(text, others[0])) if a != b)
        word = _word_at(text, next(differing, len(text)))
        if word <= kept:
            return text
        kept |= word


def _ends(text: str, most: int) -> set[int]:
    """The positions of the first and last words that fit in `most` characters with a gap."""
    tail = text[-(most // 2 - 1) :]
    tail = _SEPARATOR.split(tail, maxsplit=1)[-1] or tail
    head = text[: most - len(tail) - len(GAP)]
    whole_words = head.rpartition(" ")[0]
    if len(whole_words) > len(head) / 2:
        head = whole_words
    return {*range(len(head)), *range(len(text) - len(tail), len(text))}


def _word_at(text: str, position: int) -> set[int]:
    """The positions of the word around a position, and of the separator after it."""
    before = _SEPARATOR.split(text[:position][-LONGEST_WORD:])[-1]
    after = _SEPARATOR.split(text[position:][:LONGEST_WORD])[0]
    stop = min(position + len(after) + 1, len(text))
    return set(range(position - len(before), stop))


def _with_gaps(text: str, kept: set[int]) -> str:
    """The kept characters, with a gap for each stretch left out that is more than one character."""
    pieces = []
    for is_kept, places in groupby(range(len(text)), kept.__contains__):
        piece = "".join(text[place] for place in places)
        pieces.append(piece if is_kept or len(piece) == 1 else GAP)
    return "".join(pieces)
