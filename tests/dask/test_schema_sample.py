"""A few rows of each file settle the layout that all rows would."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotrace._utils.errors import InputError
from cotrace.dask.schema_sample import schema_sample
from cotrace.io.options import ReadOptions
from cotrace.io.tabular.joined import Joined, join
from cotrace.io.tabular.layout import infer
from cotrace.io.tabular.table import Table

PART = st.sampled_from(["01", "01", "01", "02", "13", "24"])
DATES = st.lists(st.tuples(PART, PART, PART).map("/".join) | st.just("NA"), max_size=4)


def table(number, dates):
    """The dates, below more equal ones than are kept for being first."""
    times = ["01/01/01"] * 1001 + dates
    frame = pl.DataFrame({"time": times}).with_columns(case=pl.lit("1"), activity=pl.lit("a"))
    return Joined.part(Table.of(frame, frame.columns, first=2), number, f"{number}.csv")


def outcome(rows):
    """The layout, or None if the dates are refused, when it is settled or when they are read."""
    try:
        layout = infer(rows, ReadOptions())
        _ = layout.time.read(rows).times
    except InputError:
        return None
    return layout


@given(st.lists(DATES, min_size=2, max_size=3))
@pytest.mark.slow
def test_samples_of_samples_decide_the_dates(files):
    tables = [table(number, dates) for number, dates in enumerate(files)]
    few = schema_sample(*map(schema_sample, tables))
    assert few.frame.height < 1020
    assert outcome(few) == outcome(join(tables))
