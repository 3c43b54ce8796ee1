"""Plain-text tables, for the terminal and for the results' own `str`."""

import math
import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Show control characters as escapes, so that a log's text cannot drive a terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Align the rows under the header: columns of text to the left, all others to the right."""
    body = list(rows)
    lines = [[printable(name) for name in header], *([_cell(v) for v in row] for row in body)]
    for column in range(len(header)):
        width = max(len(line[column]) for line in lines)
        words = any(_is_text(row[column]) for row in body)
        for line in lines:
            line[column] = line[column].ljust(width) if words else line[column].rjust(width)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not value.endswith("%") and value != ""


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, float):
        return f"{value:,.3f}"
    return f"{value:,}" if type(value) is int else printable(str(value))
