"""One reader of numbers serves filters, measures, views and converting."""

import io
from datetime import timedelta
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import cotrace
from cotrace.views import profiles

NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def read(values, separator=";", **options):
        rows = [("case", "activity", "amount")]
        rows += [(f"c{n}", "pay", f'"{value}"') for n, value in enumerate(values)]
        (tmp_path / "log.csv").write_text("\n".join(map(separator.join, rows)), encoding="utf-8")
        return cotrace.read(tmp_path / "log.csv", time_column="none", **options)

    return read


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["12,5", "1.234", "-1 000,25", "NA"], [12.5, 1234, -1000.25, NAN]),
        (["$1,234.50", "-$7", "($3)", "#DIV/0!"], [1234.5, -7, -3, NAN]),
        (["3,400", "75"], [3400, 75]),
        (["3.400", "75"], [3400, 75]),
        (["1.200 kr.", "950 kr."], [1200, 950]),
        (["1 200,50 zł", "3 zł"], [1200.5, 3]),
        (["Rs. 1,20,000", "Rs. 50"], [120_000, 50]),
        (["1200円", "5円"], [1200, 5]),
        (["0.125", "13.400"], [0.125, 13.4]),
        (["CHF 2'500.50", "CHF 80.-", "−4"], [2500.5, 80, -4]),
        (["1\u202f200,5 €", "3 €"], [1200.5, 3]),
        (["1,25,000", "12"], [125_000, 12]),
        (["35.10-", "+2", "1e3", "0042"], [-35.1, 2, 1000, 42]),
        (["12,5 %", "3%"], [12.5, 3]),
        (["36:30:00", "0:45:00"], [36.5, 0.75]),
    ],
)
def test_filters_measures_and_views_see_the_same_numbers(read, written, expected):
    log = read(written)
    np.testing.assert_array_equal(log.event_attributes["amount"].amounts("amount"), expected)
    known = [value for value in expected if not np.isnan(value)]
    assert profiles.case_numbers(log, "amount").tolist() == known
    assert len(read(written, where="amount>=10")) == sum(value >= 10 for value in known)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (["12 €", "13 €", "7 $"], "7 $"),
        (["1", "2", "ca. 5"], "ca. 5"),
        (["1", "2", "open"], "open"),
    ],
)
def test_a_value_that_is_no_number_is_shown(read, written, shown):
    with pytest.raises(cotrace.InputError) as caught:
        read(written, where="amount>0")
    assert repr(shown) in str(caught.value)


@pytest.mark.parametrize("count", [3, 40])
def test_a_view_stops_at_a_stray_value_but_counts_codes_as_names(read, count):
    amounts = list(range(count))
    for fill in (None, 2.0):  # as for this log, and for a later one
        with pytest.raises(cotrace.InputError, match="'12 kg'"):
            profiles.profile(read([*amounts, "12 kg"]), "amount", fill)
    assert profiles.case_numbers(read([*amounts, "M11"]), "amount") is None


@pytest.mark.parametrize("where", ["amount>100", "amount=1234"])
@pytest.mark.parametrize(("value", "mark"), [("1.234", "comma"), ("1,234", "point")])
def test_a_mark_that_may_be_either_is_a_question(read, value, mark, where):
    with pytest.raises(cotrace.InputError, match="decimal_mark= to point or comma"):
        read([value, "7"], where=where)
    assert read([value, "7"], where=where, decimal_mark=mark).case_ids == ["c0"]


def test_a_file_with_commas_between_its_values_has_decimal_points(read):
    assert read(["1.234", "7"], ",").event_attributes["amount"].numbers.tolist() == [1.234, 7]
    with pytest.raises(cotrace.InputError, match="decimals or thousands"):
        read(["25.000", "1.234"], ",", where="amount>100")


@pytest.mark.parametrize(
    "written", [["3,400", "7500", "80"], ["12.500", "1500"], ["1,234", "2345"], ["1.234 €", "7 €"]]
)
def test_neither_unmarked_thousands_nor_a_currency_show_decimals(read, written):
    with pytest.raises(cotrace.InputError, match="decimals or thousands"):
        read(written, ",", where="amount>100")


def test_a_sublog_keeps_the_mark_that_the_whole_column_showed(read):
    part = read(["1.234", "2,5"]).take(np.array([0]))
    assert part.event_attributes["amount"].numbers.tolist() == [1234]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["3.400", "75", "NA"], [3400, 75, None]),
        (["1'200.5", "3-"], [1200.5, -3]),
        (["0042", "17"], ["0042", "17"]),
        (["4 €", "5 €"], ["4 €", "5 €"]),
        (["1.234", "7"], ["1.234", "7"]),
    ],
)
def test_converting_gives_numbers_unless_something_would_be_lost(read, tmp_path, written, expected):
    read(written).write(tmp_path / "log.parquet")
    assert pl.read_parquet(tmp_path / "log.parquet")["amount"].to_list() == expected


def workbook(values, cell_format="General", **settings):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, settings) as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": cell_format})
        sheet.write_row(0, 0, ["case", "activity", "timestamp", "amount"])
        for row, value in enumerate(values, 1):
            sheet.write_row(row, 0, [row, "pay", 43_890.5])
            sheet.write(row, 3, value, style)
    return stream.getvalue()


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_workbook_has_hours_and_its_own_epoch_also_in_sublogs(tmp_path, from_1904):
    lengths = [timedelta(hours=hours) / timedelta(days=1) for hours in (0.5, 24, 1500.25)]
    (tmp_path / "a.xlsx").write_bytes(workbook([*lengths, "NA"], "[h]:mm", date_1904=from_1904))
    cotrace.read(tmp_path / "a.xlsx").write(tmp_path / "b.xlsx")
    for log in (cotrace.read(tmp_path / name) for name in ("a.xlsx", "b.xlsx")):
        hours = log.event_attributes["amount"].numbers
        np.testing.assert_array_equal(hours, [0.5, 24, 1500.25, NAN])
        assert log.times[0] == np.datetime64("2024-03-01T12" if from_1904 else "2020-02-29T12")


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#BLOCKED!", "#GETTING_DATA"])
def test_a_workbooks_newer_errors_are_gaps(tmp_path, error):
    source = ZipFile(io.BytesIO(workbook([3, 777])))
    with ZipFile(tmp_path / "a.xlsx", "w") as copy:
        for name in source.namelist():
            cell = f' t="e"><f>A1:A9</f><v>{error}<'.encode()
            copy.writestr(name, source.read(name).replace(b"><v>777<", cell))
    amounts = cotrace.read(tmp_path / "a.xlsx").event_attributes["amount"].amounts("amount")
    np.testing.assert_array_equal(amounts, [3, NAN])


def test_durations_are_hours_in_a_frame_and_as_pandas_writes_them(read):
    lengths = [timedelta(days=2, minutes=30), timedelta(minutes=-15), None]
    frame = pl.DataFrame({"case": [1, 2, 3], "activity": "pay", "amount": lengths})
    for log in (cotrace.read(frame), read(["2 days 00:30:00", "-0:15:00", "#¡DIV/0!"])):
        np.testing.assert_array_equal(log.event_attributes["amount"].numbers, [48.5, -0.25, NAN])


def test_an_xes_float_may_have_a_decimal_comma(tmp_path):
    event = '<event><string key="concept:name" value="a"/><float key="x" value="{}"/></event>'
    events = "".join(map(event.format, ["1,250", "0,5"]))
    (tmp_path / "a.xes").write_text(f"<log><trace>{events}</trace></log>")
    assert cotrace.read(tmp_path / "a.xes").event_attributes["x"].numbers.tolist() == [1.25, 0.5]


def test_filters_and_the_date_format_count_from_a_workbooks_own_epoch(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook([43_890, 43_990], date_1904=True))
    log = cotrace.read(tmp_path / "a.xlsx", where="amount<2024-04-01", date_format="excel")
    assert log.case_ids == ["1"]
    assert log.times[0] == np.datetime64("2024-03-01T12")


def test_a_mark_for_none_is_no_value_to_a_filter(read):
    assert read(["5", "NA", "7"], where="amount=").case_ids == ["c1"]
    assert read(["2024-04-01", "1900-01-01"], where="amount<2024-05-01").case_ids == ["c0"]
