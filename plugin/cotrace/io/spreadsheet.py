"""CSV files in which the user's text stays text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotrace.log.columns import Column

Values = Sequence[str] | Column | NDArray[Any]

FORMULA = r"'*[=+\-@\t\r]"
"""How text that needs a guard starts, unless the whole of it is a `NUMBER`."""
NUMBER = r"[+-]\d+(\.\d+)?"

_LINES_AT_ONCE = 4096
_FORMULA = re.compile(rf"(?!{NUMBER}\Z){FORMULA}")
_SPECIAL = re.compile(r'[",\r\n]')


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """Undo `guarded`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write rows as UTF-8, with their text guarded."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guarded, header))
        writer.writerows([guarded(v) if isinstance(v, str) else v for v in row] for row in rows)


def write_columns(path: Path, blocks: Iterable[Mapping[str, Values]]) -> None:
    """Like `write_csv`, far faster, for blocks of rows that are given by column.

    A column is a list of texts, a `Column`, or an array. Round floats first: each distinct value is
    formatted once. NaN is an empty cell.
    """
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, block in enumerate(blocks):
            if number == 0:
                file.write(",".join(_written(list(block))) + "\r\n")
            lines = map(",".join, zip(*map(_cells, block.values()), strict=True))
            while some := list(islice(lines, _LINES_AT_ONCE)):
                file.write("\r\n".join(some) + "\r\n")


def _cells(values: Values) -> Iterable[str]:
    """A column's cells as they are written."""
    if isinstance(values, Column):
        texts, codes = [*_written(values.names), ""], values.codes
    elif isinstance(values, np.ndarray):
        distinct, codes = np.unique(values, return_inverse=True)
        texts = [str(value) if value == value else "" for value in distinct.tolist()]
    else:
        return _written(values)
    return iter(np.array(texts, object)[codes])


def _written(texts: Sequence[str]) -> Sequence[str]:
    """Texts guarded and quoted. Most columns need neither, which one look at all of them tells."""
    whole = "\0".join(["", *texts])
    if not _SPECIAL.search(whole) and not re.search(f"\0{FORMULA}", whole):
        return texts
    return [_quoted(guarded(text)) for text in texts]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _SPECIAL.search(text) else text
