import csv
import tempfile
import unicodedata
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import cotrace
from cotrace.io import spreadsheet, writing
from cotrace.io.tabular import flat, table
from cotrace.log.columns import Column
from cotrace.log.model import Tag
from tests.builders import xes
from tests.io.samples import EXPECTED, HEADER, ROWS, XES, events, files, mxml, text

AWKWARD = st.sampled_from(
    ["NA", "007", "1e3", "=1+1", "'=x", "-5", "+a", "'", 'a"b', "a,b;c\td\ne", "<&>", "nan"]
)
LETTERS = st.characters(exclude_categories=["Cs", "Cc", "Cn"], exclude_characters="\ufeff\xa0")
NAMES = (AWKWARD | st.text(LETTERS, max_size=6)).map(
    lambda name: unicodedata.normalize("NFC", name).strip() or "x"
)
# One log stays within a few years, since a time far from all others counts as missing.
TIMES = st.shared(st.sampled_from([1890, 1968, 2022, 2196])).flatmap(
    lambda year: st.datetimes(datetime(year, 1, 1), datetime(year + 4, 1, 1))
)
EVENTS = st.lists(st.tuples(NAMES, TIMES, NAMES), min_size=1, max_size=4).map(
    lambda found: sorted(found, key=lambda event: event[1])
)
LOGS = st.dictionaries(NAMES, EVENTS, min_size=1, max_size=4)


def attributes(path):
    found = etree.parse(path).iterfind(".//{*}event")
    return [{a.get("key"): (etree.QName(a).localname, a.get("value")) for a in e} for e in found]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", writing.SUFFIXES)
@settings(max_examples=15)
@given(cases=LOGS, onward=st.sampled_from(writing.SUFFIXES))
def test_what_is_written_is_read_back_and_so_is_its_conversion(suffix, cases, onward):
    with tempfile.TemporaryDirectory() as folder:
        first, second, third = (
            Path(folder, name) for name in ("a.mxml", "b" + suffix, "c" + onward)
        )
        first.write_text(mxml(cases).replace("\t", "&#9;"), encoding="utf-8")
        cotrace.read(first).write(second)
        assert cotrace.read(second).suffix == suffix
        cotrace.read(second).write(third)
        for path in (first, second, third):
            log = cotrace.read(path, resource="org:resource")
            assert list(events(log).items()) == list(cases.items())


def test_sublogs_of_a_csv_file_are_its_own_rows(read, tmp_path):
    rows = [[" case", *HEADER[1:], "cost", ""], *([*row, "=A1", " x "] for row in ROWS[::-1])]
    log = read("\ufeff" + text(rows, delimiter=";", lineterminator="\r\n"))
    log.take(np.array([0, 2])).write(tmp_path / "part.csv")
    own = [row for row in rows if row[0] != "007"]
    assert (tmp_path / "part.csv").read_bytes() == (
        "\ufeff" + text(own, delimiter=";", lineterminator="\r\n")
    ).encode()


def test_sublogs_of_parquet_keep_its_schema(read, tmp_path):
    read(files()["log.parquet"], "log.parquet").take(np.array([1])).write(tmp_path / "part.parquet")
    assert pl.read_parquet(tmp_path / "part.parquet").equals(
        pl.read_parquet(tmp_path / "log.parquet")[[1, 5]]
    )


def test_rearranged_cases_are_written_in_their_new_order(read, tmp_path):
    read(text()).take(np.array([2, 0])).write(tmp_path / "part.csv")
    assert cotrace.read(tmp_path / "part.csv").case_ids == ["1e3", "007"]


def test_a_zip_file_gives_zip_sublogs(read, tmp_path):
    log = read(files()["log.zip"], "log.zip")
    log.write(tmp_path / f"part{log.suffix}")
    assert zipfile.ZipFile(tmp_path / "part.csv.zip").read("part.csv").decode() == text()


@pytest.mark.parametrize("suffix", [".xes", ".csv", ".parquet", ".xlsx"])
@pytest.mark.parametrize("name", ["log.csv", "log.parquet", "log.mxml"])
def test_a_tag_reaches_every_format(read, tmp_path, name, suffix):
    path = tmp_path / f"tagged{suffix}"
    writing.write(read(files()[name], name), path, tag=Tag("cluster", np.array([2, 1, 3])))
    log = cotrace.read(path)
    assert events(log) == EXPECTED
    if "cluster" in log.case_attributes:
        assert log.case_attributes["cluster"].values() == ["2", "1", "3"]
    else:
        assert log.event_attributes["cluster"].values() == list("222113")


def test_a_table_becomes_typed_xes_with_its_offsets(read, tmp_path):
    log = read(
        "Case,Activity,Start,End,User,n,x,ok,zip,due,time:timestamp2\n"
        "1,7,13/01/2024 09:00+01:00,13/07/2024 09:00+02:00,5,3,NaN,TRUE,01,2024-01-01 10:00:00,\n"
        "1,8,,14/07/2024 09:00-03:30,6,,1.5,false,2,,\n"
    )
    log.write(tmp_path / "out.xes")
    first, second = attributes(tmp_path / "out.xes")
    assert first == {
        "concept:name": ("string", "7"),
        "org:resource": ("string", "5"),
        "start_timestamp": ("date", "2024-01-13T09:00:00.000+01:00"),
        "time:timestamp": ("date", "2024-07-13T09:00:00.000+02:00"),
        "n": ("int", "3"),
        "ok": ("boolean", "true"),
        "zip": ("string", "01"),
        "due": ("date", "2024-01-01T10:00:00.000+00:00"),
    }
    assert second["x"] == ("float", "1.5")
    assert second["time:timestamp"] == ("date", "2024-07-14T09:00:00.000-03:30")


def test_a_column_has_one_type_in_all_sublogs(read, tmp_path):
    read("case,activity,code\n1,a,5\n2,a,x\n").take(np.array([0])).write(tmp_path / "out.xes")
    assert attributes(tmp_path / "out.xes")[0]["code"] == ("string", "5")


def test_xes_is_written_from_the_columns_alone_in_any_number_of_blocks(read, tmp_path, monkeypatch):
    monkeypatch.setattr(flat, "_CELLS_AT_ONCE", 3)
    log = read(xes([[], ["a", "b", "c"], ["b"], [], ["c", "a"], ["b"]]), "log.xes").without(["b"])
    assert log.origin is None
    log.write(tmp_path / "out.xes")
    assert events(cotrace.read(tmp_path / "out.xes")) == events(log)


def test_characters_that_xml_forbids_are_replaced_with_a_notice(read, tmp_path, caplog):
    read("case,activity\n1,a\x01b\n").write(tmp_path / "out.xes")
    assert cotrace.read(tmp_path / "out.xes").activity.names == ["a\ufffdb"]
    assert "control characters" in caplog.text


def test_xes_becomes_a_table_in_pm4pys_form(read, tmp_path):
    read(XES, "log.xes").write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines()[:2] == [
        "case:concept:name,concept:name,org:resource,time:timestamp,"
        "cost centre,amount,urgent,case:size",
        "é1,a & b,clerk 1,2024-03-31T01:30:00.250+01:00,12,,,3",
    ]


def test_cases_stay_apart_in_a_table_and_losses_are_announced(read, tmp_path, caplog):
    read(xes([["a"], ["b"], ["c"], []], ids=["1", "1", None, "2"]), "log.xes").write(
        tmp_path / "out.csv"
    )
    assert cotrace.read(tmp_path / "out.csv").case_ids == ["1", "1 #2", "trace #3"]
    assert "2 traces with a missing or repeated id" in caplog.text
    assert "1 trace without events: left out" in caplog.text


def test_text_put_into_a_csv_file_is_guarded(read, tmp_path):
    read(xes([[{"concept:name": "@a", "=k": "-1"}]], ids=["=1+1"]), "log.xes").write(
        tmp_path / "out.csv"
    )
    with (tmp_path / "out.csv").open() as file:
        assert list(csv.reader(file)) == [
            ["case:concept:name", "concept:name", "'=k"],
            ["'=1+1", "'@a", "-1"],
        ]


@given(st.lists(st.text("'=+-@\t\n1.a", max_size=5)))
def test_columns_are_guarded_as_single_values_are(values):
    assert table.guarded(pl.Series(values, dtype=pl.String)).to_list() == list(
        map(spreadsheet.guarded, values)
    )


@pytest.mark.parametrize("suffix", writing.SUFFIXES)
def test_writing_again_gives_the_same_bytes_and_never_replaces_a_file(read, tmp_path, suffix):
    log, path = read(text()), tmp_path / f"out{suffix}"
    log.write(path)
    log.write(path)
    with pytest.raises(cotrace.InputError, match="exists already"):
        log.take(np.array([0])).write(path)
    assert events(cotrace.read(path)) == EXPECTED


def test_the_convert_command(run, tmp_path):
    source, target = tmp_path / "log.csv", tmp_path / "new" / "log.xes.gz"
    source.write_text(text([["Order", *HEADER[1:]], *ROWS]), encoding="utf-8")
    status, _, error = run("convert", source, target)
    assert (status, "--case-column" in error) == (2, True)
    status, output, _ = run("convert", source, target, "--case-column", "Order")
    assert (status, "3 cases, 6 events" in output) == (0, True)
    assert events(cotrace.read(target)) == EXPECTED
    status, _, error = run("convert", source, tmp_path / "log.pdf")
    assert (status, "end the name in one of .xes" in error) == (2, True)


def test_columns_are_written_as_their_rows_would_be(tmp_path):
    texts, numbers = ["=1", 'a,"b"', "x\ny", "-3", ""], [0.5, 2.0, 0.5, -1.25, 7.0]
    block = {"@text": texts, "coded": Column.of(texts), "number": np.array(numbers)}
    spreadsheet.write_columns(tmp_path / "columns.csv", [block, block])
    rows = list(zip(texts, texts, numbers, strict=True))
    spreadsheet.write_csv(tmp_path / "rows.csv", list(block), rows * 2)
    assert (tmp_path / "columns.csv").read_bytes() == (tmp_path / "rows.csv").read_bytes()
