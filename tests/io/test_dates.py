from datetime import datetime

import pytest

from tests.io.samples import text

MOMENTS = [datetime(2024, 1, 2, 0, 5), datetime(2024, 1, 31, 14, 30)]


def dated(*values):
    return text([("case", "activity", "timestamp"), *((n, "a", v) for n, v in enumerate(values))])


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S.%f UTC",
        "%Y-%m-%d %H:%M:%S,000",
        "%Y/%m/%d %H:%M:%S.000",
        "%Y%m%d%H%M%S",
        "%Y%m%d %H:%M:%S",
        "%Y%m%dT%H%M%SZ",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%Y, %I:%M\u202f%p",
        "%d.%m.%y %H:%M",
        "%m/%d/%y %H:%M",
        "%d-%b-%y %I.%M.%S.000000000 %p",
        "%B %d, %Y %H:%M",
        "%a, %d %b %Y %H:%M:%S +0000",
        "%Y年%m月%d日 %H:%M",
    ],
)
def test_common_formats_are_recognised(read, pattern):
    assert read(dated(*(m.strftime(pattern) for m in MOMENTS))).times.tolist() == MOMENTS


@pytest.mark.parametrize(
    ("values", "unit"),
    [
        (["45293.0034722222", "45322,6041666667"], "as Excel counts"),
        (["1704153900", "1706711400.0"], "as seconds"),
        (["1704153900000", "1706711400000"], "as milliseconds"),
    ],
)
def test_numbers_are_read_by_their_size_with_a_notice(read, values, unit):
    log = read(dated(*values))
    assert log.times.tolist() == MOMENTS
    assert unit in log.notices[0]


def test_the_time_of_day_and_the_offset_may_vary(read):
    values = ["2024-10-27T02:30:00+02:00", "2024-10-27 02:10:00.5+01:00", "2024-10-27 1:00 -0130"]
    log = read(dated(*values, "2024-10-28", "NaT", ""))
    assert log.times.tolist() == [
        datetime(2024, 10, 27, 0, 30),
        datetime(2024, 10, 27, 1, 10, 0, 500_000),
        datetime(2024, 10, 27, 2, 30),
        datetime(2024, 10, 28),
        None,
        None,
    ]
    assert log.notices == (
        "took 1 time without an offset as UTC; the others have one",
        "kept 2 events without a time",
    )


def test_day_and_month_are_never_guessed(read, refusal):
    content = dated("01/01/2024 10:00", "01/02/2024 10:00")
    message = refusal(content)
    assert "'01/02/2024 10:00' (row 3); set date_format= to day-first or month-first" in message
    for given_format, month in [
        ("day-first", 2),
        ("%d/%m/%Y", 2),
        ("%m/%d/%Y %H:%M", 1),
        ("month-first", 1),
    ]:
        assert read(content, date_format=given_format).times[1].item().month == month
    assert read(dated("01/01/2024", "02/02/2024")).times[1].item() == datetime(2024, 2, 2)


def test_one_row_anywhere_settles_the_whole_column(read):
    log = read(dated(*["01/02/2024"] * 5001, "01/13/2024", *["01/02/2024"] * 10))
    assert log.times[0].item() == datetime(2024, 1, 2)


def test_a_short_year_that_could_come_first_is_a_question(read, refusal):
    content = dated("24-01-15", "24-01-30")
    assert "day-first or year-first" in refusal(content)
    assert read(content, date_format="year-first").times[0].item() == datetime(2024, 1, 15)


@pytest.mark.parametrize(
    ("values", "bad"),
    [
        (["13/01/2024", "14/01/2024", "01/13/2024"], 2),
        (["2024-01-13", "2024"], 1),
        (["13/01/2024", "13/01/24"], 1),
        (["2024-02-01", "2024-02-30"], 1),
        (["2024-02-01 10:00:00", "2024-02-01 10:00:00 XYZ"], 1),
        (["2024-02-01 10:00:00+01:00", "2024-02-01 10:00:00+01:77"], 1),
        (["2024-02-01 10:00:00 Etc/GMT+2"], 0),
        (["", "soon", "2024-02-01"], 1),
        (["12:30.5"], 0),
        (["1704153900", "1e300"], 1),
    ],
)
def test_a_value_that_does_not_fit_is_named(refusal, values, bad):
    assert f"row {bad + 2} has {values[bad]!r} in the column 'timestamp'" in refusal(dated(*values))


def test_any_pattern_can_be_given(read, refusal):
    log = read(
        dated("05h00 2024|02|01 +0100"),
        date_format="%Hh%M %Y|%m|%d %z",
    )
    assert log.times.tolist() == [datetime(2024, 2, 1, 4)]
    log = read(dated("2024.02.01-05:00:01.25"), date_format="%Y.%m.%d-%H:%M:%S.%f")
    assert log.times.tolist() == [datetime(2024, 2, 1, 5, 0, 1, 250_000)]
    assert "give a pattern" in refusal(dated("2024-02-01"), date_format="dd/MM/yyyy")
    assert "not a date" in refusal(dated("01/13/2024"), date_format="%d/%m/%Y")
    assert read(dated("240102 10:00"), date_format="%y%m%d").times[0].item().day == 2
