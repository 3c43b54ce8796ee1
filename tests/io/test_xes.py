import gzip
import pickle
import random
import re
import subprocess
import sys
from datetime import datetime

import numpy as np
import pytest
from lxml import etree

import cotrace
from cotrace.io import writing
from cotrace.io.xes import tokens
from cotrace.log.model import Tag
from tests.builders import xes
from tests.io.samples import XES, events, zipped

EXPECTED = {
    "é1": [
        ("a & b", datetime(2024, 3, 31, 0, 30, 0, 250_000), "clerk 1"),
        ("c", datetime(2024, 3, 31, 1, 30), "clerk 2"),
    ],
    "2": [("c", datetime(2024, 4, 1), "clerk 1")],
}
PREFIXED = re.sub(r"<(/?)(?=[a-z])", r"<\1x:", XES).replace("xmlns=", "xmlns:x=")
FORMS = {
    "plain": XES.encode(),
    "no namespace": XES.replace(' xmlns="http://www.xes-standard.org/"', "").encode(),
    "prefix": PREFIXED.encode(),
    "BOM": XES.encode("utf-8-sig"),
    "UTF-16": XES.replace("UTF-8", "UTF-16").encode("utf-16"),
    "Latin-1": XES.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "CRLF": XES.replace("\n", "\r\n").encode(),
    "blank first line": b"\n" + XES.encode(),
    "comments": XES.replace("<event>", "<!-- <event> --><?x y?><event>").encode(),
    "value first": re.sub(r'(key="[^"]*") (value="[^"]*")', r"\2 \1", XES).encode(),
    "entity": XES.replace("<log", '<!DOCTYPE log [<!ENTITY c "clerk">]><log')
    .replace('"clerk ', '"&c; ')
    .encode(),
    "single quotes": XES.replace('key="urgent"', "key='urgent'").encode(),
    "spaces in tags": XES.replace('"/>', '" />').encode(),
    "more spaces in tags": XES.replace("<event>", "<event\n>")
    .replace(" value=", "  value =")
    .encode(),
    "line break in a value": XES.replace("clerk 2", "clerk\n2").encode(),
    "references": XES.replace("é", "&#233;").replace("&amp;", "&#x26;").encode(),
    "reference in a time": XES.replace("+01", "&#43;01").encode(),
    "end tag in a comment": XES.replace("<event>", "<!-- </trace><trace> --><event>").encode(),
    "trace in a comment": XES.replace("<global", "<!-- <trace></trace> --><global").encode(),
    "gzip under a plain name": gzip.compress(XES.encode()),
    "zip under a plain name": zipped({"a.xes": XES}),
}


def shape(element):
    return etree.QName(element).localname, dict(element.attrib), list(map(shape, element))


def children(path):
    return list(map(shape, etree.parse(path).getroot().iterchildren("*")))


@pytest.mark.parametrize("form", FORMS)
def test_every_spelling_of_a_document_reads_and_writes_alike(read, tmp_path, form):
    log = read(FORMS[form], "log.xes")
    assert events(log) == EXPECTED
    log.write(tmp_path / "again.xes")
    renamed = XES.replace('"orders"', '"again (orders)"')
    assert children(tmp_path / "again.xes") == list(map(shape, etree.fromstring(renamed.encode())))


def test_other_elements_among_and_within_traces_do_not_shift_the_cases(read, tmp_path):
    inner = '<container key="c"><trace></trace><trace></trace></container><event>'
    for between in ("<trace/>", '<string key="k" value="v"/>', "<trace></trace><event/>", ""):
        for document in (xes([["a"], ["b"]]), xes([["a"], ["b"]]).replace("<event>", inner)):
            log = read(document.replace("</trace>\n", "</trace>" + between, 1), "log.xes")
            assert len(log) == 2 + ("trace" in between)
            log.take(np.array([len(log) - 1])).write(path := tmp_path / "last.xes")
            assert events(cotrace.read(path)) == {"c1": [("b", None, None)]}
            path.unlink()


def test_only_top_level_values_are_attributes(read):
    log = read(XES, "log.xes")
    assert set(log.event_attributes) == {
        "concept:name",
        "org:resource",
        "cost centre",
        "amount",
        "urgent",
    }
    assert log.case_attributes["size"].values() == ["3", ""]


def test_classifiers_and_keys_choose_the_activity(read, refusal):
    assert read(XES, "log.xes", classifier="Who").traces.named(0) == ["clerk 1+12", "clerk 2+"]
    assert read(XES, "log.xes", activity="org:resource").traces.named(1) == ["clerk 1"]
    assert "did you mean 'Who'" in refusal(XES, "log.xes", classifier="who")
    assert "is for tables" in refusal(XES, "log.xes", case_column="id")


def test_lifecycle_and_resource_count_only_when_they_vary(read):
    def log(*pairs):
        trace = [
            {"concept:name": "a", "lifecycle:transition": t, "org:resource": "x", "org:group": g}
            for t, g in pairs
        ]
        return read(xes([trace]), "log.xes")

    varied, constant = log(("start", "g"), ("complete", "h")), log(("complete", "g"))
    assert (varied.traces.named(0), varied.roles.resource) == (
        ["a+start", "a+complete"],
        "org:group",
    )
    assert (constant.traces.named(0), constant.roles.resource) == (["a"], None)


def test_gaps_are_kept_and_counted(read):
    late, early = (
        {"concept:name": n, "time:timestamp": f"{y}-01-01T00:00:00"}
        for n, y in [("b", 2024), ("a", 2020)]
    )
    log = read(
        xes([[late, early, "c"], [], ["a"], [{"x": 1}]], ids=["1", "1", None, "2"]), "log.xes"
    )
    assert log.case_ids == ["1", "1", "", "2"]
    assert log.traces.named(0) == ["b", "a", "c"]
    assert log.notices == (
        "kept the stored order of 1 trace whose events are not in time order; "
        "sort_by_time= sorts them",
        "kept 1 trace without a case id",
        "kept 1 trace with the id of an earlier one",
        "kept 1 trace without events",
        "kept 1 event without an activity name",
        "kept 3 events without a time",
    )


@pytest.mark.parametrize("declaration", ['<!ENTITY x SYSTEM "{}">', '<!ENTITY % p SYSTEM "{}">%p;'])
def test_external_entities_are_never_loaded(refusal, tmp_path, declaration):
    outside = tmp_path / "outside.xml"
    outside.write_text('<!ENTITY x "private">' if "%" in declaration else "<trace>private</trace>")
    document = f"<!DOCTYPE log [{declaration.format(outside.as_uri())}]>" + xes(
        [["a"]], header="&x;"
    )
    assert "private" not in refusal(document, "log.xes").replace(str(tmp_path), "")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "log.xes", "is empty"),
        (XES[:-40], "log.xes", "cut short"),
        (XES[:-7], "log.xes", "cut short"),
        (gzip.compress(XES.encode())[:-6], "log.xes.gz", "cut short"),
        (zipped({"a.xes": XES})[:-30], "log.zip", "cut short"),
        (zipped({"a.xes": XES, "b.xes": XES}), "log.zip", "'a.xes', 'b.xes'"),
        (XES.replace("</event>", "</evnt>", 1), "log.xes", "line 11"),
        (XES.replace("&amp;", "&nbsp;"), "log.xes", "damaged"),
        (XES.replace("clerk 2", "clerk\1"), "log.xes", "damaged"),
        (XES.replace('org/">', 'org^">'), "log.xes", "line 2 is damaged"),
        ("<pnml><net/></pnml>", "log.xes", "not XES"),
        ("<a><log/></a>", "log.xml", "not XES"),
        ("case,activity\n1,a\n", "log.xes", "not XES"),
        ("{}", "log.json", "type is not known"),
        ("<log/>", "log.xes", "no traces"),
        (XES.encode("latin-1"), "log.xes", "encoding"),
        (XES.replace("2024-04-01T", "1/4/24 "), "log.xes", "as in '1/4/24 00:00:00Z' (trace 2)"),
        (xes([[{"task": "a"}]]), "log.xes", "The events have: 'task'"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_file_gets_its_cause(refusal, content, name, cause):
    assert cause in refusal(content, name)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "none.xes", tmp_path):
        with pytest.raises(cotrace.InputError, match=re.escape(str(path))):
            cotrace.read(path)


def test_sublogs_partition_a_log_of_many_blocks_without_loss(read, tmp_path):
    traces = [[{"concept:name": "a", "note": f"{n} " * 100}] * (n % 4) for n in range(1500)]
    log = read(xes(traces, header='<string key="source" value="x"/>'), "log.xes")
    head, *whole = children(tmp_path / "log.xes")
    for part in range(3):
        log.take(np.arange(part, len(log), 3)).write(tmp_path / f"{part}.xes")
        name = ("string", {"key": "concept:name", "value": f"{part} (log)"}, [])
        assert children(tmp_path / f"{part}.xes") == [head, name, *whole[part::3]]


@pytest.mark.parametrize("document", [XES, PREFIXED, "<log><trace/><trace></trace></log>"])
def test_a_tag_is_added_to_each_trace(read, tmp_path, document):
    path = tmp_path / "tagged.xes"
    writing.write(read(document, "log.xes"), path, tag=Tag('the "cluster"', np.array([2, 1])))
    assert cotrace.read(path).case_attributes['the "cluster"'].values() == ["2", "1"]
    assert len({etree.QName(element).namespace for element in etree.parse(path).iter()}) == 1


def test_a_log_survives_pickling(read):
    assert events(pickle.loads(pickle.dumps(read(XES, "log.xes")))) == EXPECTED


def test_reading_and_writing_xes_imports_no_table_library(example, tmp_path):
    code = "import sys, cotrace; cotrace.read(sys.argv[1]).write(sys.argv[2]); print(*sys.modules)"
    command = [sys.executable, "-c", code, example, tmp_path / "a.xes"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "lxml" in modules
    assert not {"polars", "pandas", "pm4py"} & set(modules)


def test_pm4pys_missing_time_and_the_end_of_a_day_are_read(read):
    stamps = ["NaT", "2024-02-29T24:00:00+01:00"]
    log = read(xes([[{"concept:name": "a", "time:timestamp": t} for t in stamps]]), "log.xes")
    assert log.times.astype("datetime64[h]").astype(str).tolist() == ["NaT", "2024-02-29T23"]


def test_a_damaged_document_is_refused_only_and_always_if_libxml2_refuses(read):
    chance = random.Random(0)
    text = XES.encode().replace(b"<date", b"<string")  # so that a changed digit is no error
    body = text.index(b"<trace")
    for _ in range(400):
        at = chance.randrange(body, len(text))
        insert = chance.choice([b"", b"<", b">", b'"', b"&", b"/", b"\0", b"\xff", b"x:", b"<a>"])
        damaged = text[:at] + insert + text[at + chance.choice([0, 1, 8]) :]
        try:
            etree.fromstring(damaged)
        except etree.XMLSyntaxError:
            with pytest.raises(cotrace.InputError):
                read(damaged, "log.xes", time_column="none")
        else:
            assert read(damaged, "log.xes", time_column="none").events > 0


def test_chunks_and_percent_signs_change_nothing(read, tmp_path, monkeypatch):
    monkeypatch.setattr(tokens, "_CHUNK", 300)
    stamps = [f"2024-01-01T10:00:{n:02}{zone}" for n in range(20) for zone in ("Z", ".5-01:00")]
    traces = [[{"concept:name": "5%s" * n, "time:timestamp": t}] for n, t in enumerate(stamps)]
    log = read(xes(traces * 6), "log.xes")
    assert log.activity.values() == ["5%s" * n for n in range(40)] * 6
    assert log.times[:2].astype(str).tolist() == [
        "2024-01-01T10:00:00.000000",
        "2024-01-01T11:00:00.500000",
    ]
    log.write(tmp_path / "again.xes")
    assert events(cotrace.read(tmp_path / "again.xes")) == events(log)


@pytest.mark.parametrize(
    ("content", "name", "source"),
    [
        (PREFIXED, "a.xes", "orders"),
        (xes([["a"], ["b"]]), "R&D.xes", "R&D"),
        ("case,activity\n1,a\n2,b\n", "march.csv", "march"),
    ],
    ids=["named", "anonymous", "table"],
)
def test_written_logs_have_names_of_their_own(read, tmp_path, content, name, source):
    log = read(content, name)
    cotrace.cluster(log, k=2).save(tmp_path / "out", format="xes", report=False)
    log.write(tmp_path / "out" / "all.xes")
    for title in ("cluster-1", "cluster-2", "all"):
        root = etree.parse(tmp_path / "out" / f"{title}.xes").getroot()
        names = [child.get("value") for child in root if child.get("key") == "concept:name"]
        assert names == [f"{title} ({source})"]
