"""CSV files in which the user's text stays text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotrace.log.columns import Column

Values = Sequence[str] | Column | NDArray[Any]

FORMULA = r"'*[=+\-@\t\r]"
"""How text that needs a guard starts, unless the whole of it is a `NUMBER`."""
NUMBER = r"[+-]\d+(\.\d+)?"

_FORMULA = re.compile(rf"(?!{NUMBER}\Z){FORMULA}")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_SPECIAL = re.compile(rf"{_NEEDS_QUOTES.pattern}|\0{FORMULA}")
_ROWS_AT_ONCE = 50_000
"""Rows that are joined into one text, which bounds the memory."""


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
    """Like `write_csv`, several times as fast, for blocks of rows that are given by column.

    A column is a list of texts, a `Column`, or an array. Round floats first: each distinct value is
    formatted once. NaN is an empty cell.
    """
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, block in enumerate(blocks):
            if number == 0:
                file.write(",".join(_text_cells(list(block))) + "\r\n")
            columns = list(map(_cells, block.values()))
            for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
                parts = [column[start : start + _ROWS_AT_ONCE].tolist() for column in columns]
                file.write("\r\n".join(map(",".join, zip(*parts, strict=True))) + "\r\n")


def _cells(values: Values) -> NDArray[Any]:
    """A column's cells as they are written, in an array of objects."""
    if isinstance(values, Column):
        return np.array([*_text_cells(values.names), ""], object)[values.codes]
    if not isinstance(values, np.ndarray):
        return np.array(_text_cells(values), object)
    distinct, codes = np.unique(values, return_inverse=True)
    texts = np.array(list(map(str, distinct.tolist())), object)
    texts[distinct != distinct] = ""
    return texts[codes]


def _text_cells(texts: Sequence[str]) -> Sequence[str]:
    """Texts with guards and quotes. One search shows that most columns need neither."""
    if not _SPECIAL.search("\0" + "\0".join(texts)):
        return texts
    cells = {text: _quoted(guarded(text)) for text in set(texts)}
    return list(map(cells.__getitem__, texts))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
