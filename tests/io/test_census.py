"""The parts of a table are read as they would be within the whole."""

import numpy as np
import polars as pl

from cotrace.io.options import ReadOptions
from cotrace.io.tabular import cases, layout
from cotrace.io.tabular.census import Census, agreed
from cotrace.io.tabular.table import Table


def test_parts_take_the_strays_and_the_decimal_mark_from_the_whole():
    moments = ["2999-12-31 00:00", *(f"2024-05-20 {hour}:00" for hour in range(10, 20))]
    frame = pl.DataFrame({"timestamp": moments, "amount": ["1.234", *["2,5"] * 10]})
    frame = frame.with_columns(case=pl.int_range(11), activity=pl.lit("a"))
    whole, *parts = (
        Table.of(rows, frame.columns, first=2) for rows in (frame, frame[:1], frame[1:], frame[:0])
    )
    own = layout.infer(whole, ReadOptions())
    first = cases.contents(parts[0], agreed(own, [Census.of(part, own) for part in parts]))
    assert np.isnat(first.times).all()
    assert first.event_attributes["amount"].numbers.tolist() == [1234]
