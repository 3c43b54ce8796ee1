"""One reader of times serves tables and XES alike."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from babel.dates import format_datetime
from hypothesis import given
from hypothesis import strategies as st

import cotrace
from cotrace.values import times

HOURLY = [(datetime(2024, 5, 20) + timedelta(hours=n)).isoformat() for n in range(30)]


@pytest.fixture(params=["csv", "xes"])
def read(request, tmp_path):
    """Read a log with a case for each of these times."""

    def read(values, **options):
        path = tmp_path / f"log.{request.param}"
        rows = (f'{n},a,"{value}"\n' for n, value in enumerate(values))
        event = '<string key="concept:name" value="a"/><date key="time:timestamp" value="{}"/>'
        traces = (f"<trace><event>{event.format(value)}</event></trace>" for value in values)
        xes, csv = f"<log>{''.join(traces)}</log>", "case,activity,timestamp\n" + "".join(rows)
        path.write_text(xes if request.param == "xes" else csv, encoding="utf-8")
        return cotrace.read(path, **options)

    return read


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2024-03-31T24:00:00", "2024-04-01T00:00"),
        ("21.5.2024 7:3:0", "2024-05-21T07:03"),
        ("2024-05-21 07:03:00 GMT+2", "2024-05-21T05:03"),
        ("2024-05-21 07:03 UTC-03:30", "2024-05-21T10:33"),
        ("2024-05-21+02:00", "2024-05-20T22:00"),
        ("2024-05-21 07:03:00 Europe/Berlin", "2024-05-21T05:03"),
        ("21.05.2024 07:03 MESZ", "2024-05-21T05:03"),
        ("2024-05-21 07:03 SGT", "2024-05-20T23:03"),
        ("2024-01-21 07:03 PST", "2024-01-21T15:03"),
        ("Sun Mar 31 14:05:00 CEST 2024", "2024-03-31T12:05"),
        ("2024-01-21 07:03 (CET)", "2024-01-21T06:03"),
        ("20240521070300Z", "2024-05-21T07:03"),
        ("20240521070300250", "2024-05-21T07:03:00.250"),
        ("31 октября 2024 г. в 14:05", "2024-10-31T14:05"),
        ("13. Jänner 2024", "2024-01-13"),
        ("31 mars 2024 à 14h05", "2024-03-31T14:05"),
        ("31-MAR-24 14.05.00", "2024-03-31T14:05"),
        ("May 21, 2024 7 PM", "2024-05-21T19:00"),
        ("5/21/2024 7:03p", "2024-05-21T19:03"),
        ("5/21/2024 12:03 a", "2024-05-21T00:03"),
        ("2024-03-31 오후 2:05", "2024-03-31T14:05"),
        ("31/03/2024 12:05 a. m.", "2024-03-31T00:05"),
        ("31/3/2024 2:05 μ.μ.", "2024-03-31T14:05"),
        ("31/3/2024 2:05 م", "2024-03-31T14:05"),
        ("7. listopada 2024. 08:00", "2024-10-07T08:00"),
        ("7 listopada 2024 08:00", "2024-11-07T08:00"),
        ("7. listopadu 2024 08:00", "2024-11-07T08:00"),
    ],
)
def test_spellings(read, text, utc):
    assert read([text]).times.tolist() == [datetime.fromisoformat(utc)]


@pytest.mark.parametrize("pattern", ["EEEE, d MMMM y HH:mm", "d MMM y HH:mm"])
@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb",
                                      "pl", "ru", "tr", "cs", "hr", "fi", "el", "uk"])  # fmt: skip
def test_every_month_of_a_language(language, pattern):
    moments = [datetime(2024, month, month + 3, 9, 5) for month in range(1, 13)]
    texts = [format_datetime(moment, pattern, locale=language) for moment in moments]
    dates = times.read(times.stamps_of(texts), times.Format(), "it", str)
    assert dates.times.tolist() == moments


def test_a_month_that_languages_disagree_on_can_be_told(read):
    assert "as Polish" in read(["7 listopada 2024"]).notices[0]
    assert read(["7 listopada 2024"], date_format="hr").times[0].item().month == 10
    assert read(["7 listopada 2024", "9 rujna 2024"]).times[0].item().month == 10
    with pytest.raises(cotrace.InputError, match="date_format= to cs or hr"):
        read(["7. srp 2024"])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["07-LIS-24"], "depends on the language"),
        (["2024-05-21 07:03 PT"], "PT is not the name of just one time zone"),
        (["1403/01/15 10:00"], "Persian"),
        (["1,70929E+12", "1,7093E+12"], "rounded by a spreadsheet"),
        (["240521", "240522"], "may be dates or counts"),
        (["240521070300"], "may be dates or counts"),
        (["2024052107"], "may be dates or counts"),
        ([1709287200, 1709287300, 1709287400000, 1709287500000], "several units"),
        (
            ["2024-10-03", "2024-11-03", "2024-12-03", "13/03/2024", "14/03/2024", "15/03/2024"],
            "has swapped day and month",
        ),
    ],
)
def test_times_that_would_be_misread_are_refused(read, values, cause):
    with pytest.raises(cotrace.InputError, match=cause):
        read(values)


def test_excels_day_zero_is_no_time(read):
    assert read(["21/05/2024", "00/01/1900"]).times.tolist() == [datetime(2024, 5, 21), None]


def test_several_zones_are_read_or_given(read):
    log = read(["2024-03-01 09:00 NST", "2024-04-01 09:00 NDT"])
    assert [f"{moment:%H:%M}" for moment in log.times.tolist()] == ["12:30", "11:30"]
    log = read(
        ["2024-03-01 09:00 IST", "2024-04-01 09:00 CST"], date_format="IST=+02:00 CST=+08:00"
    )
    assert [moment.hour for moment in log.times.tolist()] == [7, 1]


@pytest.mark.parametrize(
    "strays",
    [
        ["1970-01-01T01:00:00"],
        ["1900-01-01T00:00:00"],
        ["0024-05-20T10:00:00", "2042-05-20T10:00:00", "2014-05-21T03:00:00"],
        ["2999-12-31T00:00:00"] * 40,
        [
            f"{day}T09:{minute}:00"
            for day in ("1970-01-01", "1899-12-30")
            for minute in range(10, 30)
        ],
    ],
)
def test_a_few_far_times_are_none(read, strays):
    log = read([*HOURLY, *strays])
    assert log.times.tolist() == [*map(datetime.fromisoformat, HOURLY), *[None] * len(strays)]
    assert any(f"took {len(strays)} time" in notice for notice in log.notices)


@pytest.mark.parametrize(
    "values",
    [
        [*HOURLY, "2021-01-01T00:00:00"],
        [*HOURLY, *(text.replace("2024", "2009") for text in HOURLY[:12])],
        [text.replace("2024-05-20", "1970-01-01") for text in HOURLY[:24]],
    ],
)
def test_slow_cases_other_eras_and_simulations_keep_their_times(read, values):
    assert read(values).times.tolist() == list(map(datetime.fromisoformat, values))


def test_a_simulations_seconds_are_not_excels_days(read):
    log = read(range(0, 100_000, 5000))
    assert log.times[-1].item() == datetime(1970, 1, 1) + timedelta(seconds=95_000)


def test_only_an_order_that_the_values_show_is_remembered(read):
    assert read(["01.02.2024", "13.02.2024"]).keys.date_order == "day-first"
    assert read(["01.01.2024"]).keys.date_order is None
    assert read(HOURLY, date_format="day-first").keys.date_order is None


def test_rows_that_a_sample_misses_still_raise_the_question(read):
    with pytest.raises(cotrace.InputError, match="day-first or month-first"):
        read([*["01/01/2024"] * 3001, "01/02/2024", "01/01/2024"])


ZONES = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))


@given(st.lists(st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=ZONES), min_size=1))
def test_iso_times_agree_with_the_standard_library(moments):
    dates = times.parse(times.stamps_of([m.isoformat() for m in moments]), times.Format())
    assert dates.times.tolist() == [m.astimezone(UTC).replace(tzinfo=None) for m in moments]
