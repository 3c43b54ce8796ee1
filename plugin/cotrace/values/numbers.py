"""Numbers as people and programs write them: `1,234.5`, `1.234,5 €`, `1'200`, `400-`, `21:30:00`.

A column is read as a whole, because only its other values show whether `1,200` is more than a
thousand.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

GAP = (
    r"(?i)^[\W_]*((n\W?[adv]|k\W+a|nan|nat|n|none|null|nil|unknown|missing|empty|blank|undefined)"
    r"[\W_]*)?$|^#[¡¿]?[^\W\d].*$"
)
"""How exports write that a number or a time is missing: `NA`, `n.a.`, `?`, `(null)`, `#DIV/0!`."""
is_gap = re.compile(GAP).match
MARKS = {"point": ".", "comma": ","}
"""The decimal marks, as the user names them."""

_DIGITS = {
    point: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?:[{groups}]\d{{2,3}})*[{groups}]\d{{3}})"
        rf"(?:[{point}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d+)?"
    )
    for point, groups in {".": r",\s'’", ",": r".\s'’"}.items()
}
"""A number without sign or unit, for each decimal mark. India has groups of two digits."""
_PLAIN = re.compile(r"-?\d{1,99}(\.\d*)?")
_AFFIXES = re.compile(r"(\D*?)([.,]?\d(?:.*\d)?)(?:[.,][-–]*)?(\D*)", re.DOTALL)
"""What stands before the digits, the digits, and what follows. `250.-` is a whole amount."""
_FULL_WIDTH = str.maketrans("．，－＋％（）", ".,-+%()")
_SIGNS = re.compile(r"[-−–+()\s]")
_SPELLED_CURRENCY = re.compile(r"(kr|Kr|zł|Kč|Ft|lei|лв|руб|р|грн|TL|S?Fr|Rs|Rp|[円元원])\.?")
"""The currency signs that Unicode takes for letters."""
_HOURS = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_LARGEST = 1e100
"""Sums of squares of larger numbers could overflow."""


def read(texts: Sequence[str], point: str) -> Iterator[float | None]:
    """Each text's number under this decimal mark: NaN for a gap, and None if it is neither.

    Amounts get added up, so one in another currency than the first is not read.
    """
    currency = ""
    for text in texts:
        if point == "." and _PLAIN.fullmatch(text):
            yield float(text)
        elif is_gap(text):
            yield math.nan
        else:
            value, unit = _amount(text, point)
            currency = currency or unit
            yield value if unit in ("", currency) else None


def decimal_mark(texts: Sequence[str], known: str | None = None) -> str:
    """The decimal mark of a column: `.`, `,`, or empty if its values allow both.

    Where they do, `1.234` is taken as programs write it, while `1,234`, `1.200` and `1.234 €` are
    left open. A mark that is `known` is the answer, and an empty one leaves `1.234` open too.
    """
    if known:
        return known
    doubtful = []
    for text in texts:
        if ("." in text or "," in text) and not is_gap(text):
            by_point, by_comma = _amount(text, ".")[0], _amount(text, ",")[0]
            if by_point is None or by_comma is None:
                return "." if by_comma is None else ","
            if by_point != by_comma:
                doubtful.append(text)
    if not doubtful:
        return "."
    wholes = [int(found[1]) for text in texts if (found := re.fullmatch(r"\D*(\d{1,99})\D*", text))]
    if not any(re.search(r"0\D*$", text) for text in doubtful):
        return "." if known is None and all(map(_PLAIN.fullmatch, doubtful)) else ""
    # Whatever writes 250 without decimals would not write 1.25 as 1.250.
    if 0 < max(wholes, default=0) < 1000:
        return "," if re.search(r"\d\.\d", doubtful[0]) else "."
    return ""


def is_doubtful(text: str) -> bool:
    """Whether a text is one number with a decimal point and another with a decimal comma."""
    return len({_amount(text, point)[0] for point in ".,"} - {None}) > 1


def _amount(text: str, point: str) -> tuple[float | None, str]:
    """A text's number, or None, and its currency. `h:mm:ss` counts hours."""
    parts = _AFFIXES.fullmatch(text.translate(_FULL_WIDTH))
    if parts is None:
        return None, ""
    before, body, after = parts.groups()
    unit, signs = _SIGNS.sub("", before + after), "".join((before + after).split())
    if not _is_unit(unit) or re.match(r"[A-Z]{3}-", before):  # such as the id ALL-17
        return None, ""
    if clock := _HOURS.fullmatch(body):
        days, hours, minutes, seconds = map(float, clock.groups("0"))
        value = 24 * days + hours + minutes / 60 + seconds / 3600
    elif digits := _DIGITS[point].fullmatch(body):
        whole = re.sub(r"\D", "", digits["whole"])
        value = float(f"0{whole}.{digits['fraction'] or 0}{digits['exponent'] or ''}")
    else:
        return None, ""
    is_negative = re.search(r"[-−–]|\([^(]*\)", signs)
    return (None if value >= _LARGEST else -value if is_negative else value), unit


@cache
def _is_unit(text: str) -> bool:
    """Whether what stands beside a number is nothing, `%`, or a currency's sign or code."""
    if re.fullmatch("[A-Z]{3}", text):
        from babel.core import get_global

        return text in get_global("all_currencies")
    if _SPELLED_CURRENCY.fullmatch(text):
        return True
    signs = [unicodedata.category(letter) == "Sc" for letter in text]
    return text in ("", "%") or (any(signs) and len(text) <= len("US$"))
