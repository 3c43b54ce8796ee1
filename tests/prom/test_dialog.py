"""Dialogs, the viewer's buttons and their results, through the request handler, without Java."""

import html as markup
import re
import uuid
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cotrace
from cotrace import document
from cotrace._utils.progress import silent
from cotrace.log.columns import Column
from cotrace_prom import wire
from cotrace_prom.plugin import handler, swing
from cotrace_prom.plugin.call import Recent
from tests.builders import xes_file

ODD = "<html><img src=x>"
TRACES = [["a", "b", ODD], ["a", "b", "b", ODD], ["a", "c"], ["c"], ["d", "e"], ["e", "d"]] * 6


def cells(values):
    column = Column.of(values)
    none = {"rows": column.codes[:0], "values": column.codes[:0]}
    codes = {"rows": None, "values": column.codes}
    return {"names": "\0".join(column.names), "codes": codes, "dates": none}


class Window:
    """Asks as `Task.java` does."""

    def __init__(
        self, activity="concept:name", resource="org:group", progress=silent, traces=TRACES
    ):
        activities = [step for trace in traces for step in trace]
        self.id, self.progress, self.xes = str(uuid.uuid4()), progress, None
        self.numbers = count(1)
        self.columns = {
            "name": "a/b",
            "parts": [],
            "offsets": np.cumsum([0, *map(len, traces)]),
            "classifiers": {"Who": [resource]},
            "cases": {"concept:name": cells(f"c{number}" for number in range(len(traces)))},
            "events": {
                activity: cells(activities),
                resource: cells(a[0].upper() for a in activities),
            },
        }

    def ask(self, mode, task, options=None, on=None):
        request = {"task": task, "mode": mode, "options": options or {}, "log": self.id}
        request |= {
            "history": on and on["history"],
            "prom": ".",
            "java": ".",
            "number": next(self.numbers),
        }
        while True:
            answer = wire.decode(handler.handle(wire.encode(request), self.progress))
            if "needs" not in answer:
                return answer
            assert answer["needs"] not in request
            request[answer["needs"]] = getattr(self, answer["needs"])

    def finish(self, task, changes=None, on=None, preset=None):
        """Open a dialog, change some entries, and press Finish."""
        answer = self.ask("open", task, preset, on)
        if "tabs" not in answer:
            return answer
        return self.ask("submit", task, untouched(answer) | (changes or {}), on)

    def press(self, label, result, changes=None, page=0):
        buttons = [*result["buttons"], *result["pages"][page]["buttons"]]
        [button] = [each for each in buttons if each["label"].startswith(label)]
        return self.finish(button["task"], changes, result, button["options"])


def fields(page):
    return {field["name"]: field for tab in page["tabs"] for field in tab["fields"]}


def untouched(page):
    """What `Form.java` sends back when nothing is changed."""
    return {name: "" if f["value"] is None else f["value"] for name, f in fields(page).items()}


def enabled(page):
    return {name for name, field in fields(page).items() if field["enabled"] == "True"}


@pytest.fixture(scope="module")
def window():
    return Window()


@pytest.fixture(scope="module")
def split(window):
    return window.finish("cluster", {"k": "3"})


VALUES = st.recursive(
    st.none() | st.text() | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
@pytest.mark.slow
def test_a_message_survives_the_wire(value):
    assert wire.decode(wire.encode({"value": value})) == {"value": value}


def test_the_first_tab_has_few_fields_and_shows_what_will_run(window):
    page = window.ask("open", "cluster")
    assert [f["name"] for f in page["tabs"][0]["fields"]] == ["select", "k", "views"]
    assert {"activity", "transition"} <= set(fields(page)["views"]["value"])
    assert "Splits 36 cases" in page["note"]
    assert fields(page)["classifier"]["labels"] == ["automatic: concept:name", "Who (org:group)"]


def test_an_untouched_dialog_gives_the_default_split(window):
    default = window.ask("script", "cluster")["labels"]
    assert window.finish("cluster")["labels"].tolist() == default.tolist()


def test_fields_that_do_not_apply_are_disabled_and_have_no_effect(window):
    assert {"miner", "linkage", "topics"}.isdisjoint(enabled(window.ask("open", "cluster")))
    assert "miner" in enabled(window.ask("open", "cluster", {"select": "models"}))
    assert "labels" in window.finish("cluster", {"k": "2", "miner": "alpha", "noise": "x"})


def test_the_activities_to_ignore_follow_the_classifier(window):
    entries = untouched(window.ask("open", "cluster")) | {"classifier": "Who"}
    page = fields(window.ask("update", "cluster", {**entries, "edited fields": ["classifier"]}))
    assert page["ignore"]["choices"] == ["<", "A", "B", "C", "D", "E"]
    assert "control" not in page["k"]


def test_entries_are_remembered_as_far_as_the_next_log_has_them(window):
    remembered = window.finish("cluster", {"k": "2", "ignore": ["b"]})["remember"]
    page = fields(window.ask("open", "cluster", {**remembered, "ignore": ["b", "gone"]}))
    assert (page["k"]["value"], page["ignore"]["value"]) == ("2", ["b"])


def test_a_refusal_opens_its_tab_and_keeps_the_entry(window):
    page = window.finish("cluster", {"min_share": "0,05"})
    assert page["note"] == "\"Smallest cluster\" must be a number, not '0,05'."
    assert page["tabs"][int(page["tab"])]["title"] == "Search"
    assert fields(page)["min_share"]["value"] == "0,05"


def test_a_log_without_names_can_be_given_its_activity():
    window = Window(activity="step")
    page = window.ask("open", "cluster")
    assert (page["objection"], page["tabs"][int(page["tab"])]["title"]) == ("True", "Log")
    assert "labels" in window.finish("cluster", {"activity": ["step"]})


def test_a_csv_that_prom_imported_keeps_its_resource():
    page = fields(Window(resource="Resource").ask("open", "cluster"))
    assert page["resource"]["labels"][0] == "automatic: Resource"


@pytest.mark.parametrize("task", ["cluster_by_edit_distance", "summarize", "search", "outliers"])
def test_each_dialog_runs_as_it_opens(window, task):
    answer = window.finish(task)
    assert answer.get("logs"), answer
    assert "<img" not in "".join(page["html"] for page in answer["pages"])


def test_the_viewer_has_each_clusters_map_beside_the_whole_logs(split):
    assert re.fullmatch(r"#\d+ a_b, by behaviour: 3 clusters", split["title"])
    assert [each["png"][:4] for each in split["maps"]] == [b"\x89PNG"] * 4
    for number, (log, page) in enumerate(zip(split["logs"], split["pages"][2:-1], strict=True), 1):
        origin = split["title"].partition(":")[0]
        assert log["name"].startswith(f"Cluster {number} of {origin} (12 cases): ")
        assert page["colour"] == document.colour(number)
        assert page["maps"].tolist() == [number, 0]
        assert f"{len(log['traces'])} cases" in page["html"]
    html = "".join(page["html"] for page in split["pages"])
    assert "&lt;html&gt;" in html
    assert "<img" not in html


def test_a_chosen_k_comes_with_its_table(window):
    chosen = window.finish("cluster")
    assert "chosen" in chosen["pages"][-1]["html"]
    assert fields(window.ask("open", "at", on=chosen))["k"]["value"] == str(len(chosen["logs"]))
    assert len(window.press("Another k", chosen, {"k": "2"})["logs"]) == 2


def test_the_buttons_refine_a_split(window, split):
    assert len(window.press("Another k", split, {"k": "2"})["logs"]) == 2
    assert len(window.press("Split in two", split, page=2)["logs"]) == 4
    merged = window.press("Merge", split, {"clusters": ["2", "3"]})
    assert sorted(len(log["traces"]) for log in merged["logs"]) == [12, 24]
    renamed = window.press("Rename", merged, {"name": "Fast lane"}, page=3)
    name = r"Cluster 2 of #\d+ a_b, 2 renamed in #\d+ \(12 cases\): Fast lane"
    assert re.fullmatch(name, renamed["logs"][1]["name"])
    assert re.fullmatch(r"#\d+ a_b, 2\+3 merged in #\d+: 2 clusters", merged["title"])
    assert window.press("Merge", split, {"clusters": ["2"]})["objection"] == "True"


def test_a_new_worker_goes_on_from_the_history(window, split, monkeypatch):
    renamed = window.press("Rename", split, {"name": "007"}, page=2)
    monkeypatch.setattr(handler, "_SOURCES", Recent())
    [log] = window.press("One log", renamed)["logs"]
    numbers, names = ([tag["names"][code] for code in tag["codes"]] for tag in log["tags"])
    assert list(map(int, numbers)) == split["labels"].tolist()
    assert names[numbers.index("1")] == "007"


def test_a_saved_folder_and_an_exported_zip_can_be_applied(window, split, tmp_path):
    window.xes = str(xes_file(tmp_path, TRACES))
    window.press("Save the folder", split, {"folder": str(tmp_path / "out")})
    window.ask("script", "export", {"file": str(tmp_path / "out.zip")}, split)
    assert len(cotrace.read(tmp_path / "out" / "cluster-1.xes")) == len(split["logs"][0]["traces"])
    for place in ("out", "out.zip"):
        applied = Window().finish("apply", {"folder": str(tmp_path / place)})
        assert applied["labels"].tolist() == split["labels"].tolist()
    assert Window().finish("apply", {"folder": str(tmp_path / "none")})["objection"] == "True"


def test_the_report_says_where_it_is(window, split, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    answer = window.press("Open the report", split)
    [report] = tmp_path.iterdir()
    assert (opened, answer["temporary"]) == ([report.as_uri()], str(report))
    assert str(report) in answer["text"]


def test_only_a_split_can_be_evaluated(window):
    assert "no clusters" in window.ask("open", "evaluate", on=window.finish("search"))["error"]


def test_no_prefilled_field_of_a_search_blocks_another(window):
    changes = {"trace": ["a", "c"], "within": "0"}
    assert window.finish("search", changes)["logs"][0]["traces"].tolist() == [2, 8, 14, 20, 26, 32]
    assert "like c4" in window.finish("search", {"position": "4"})["logs"][0]["name"]
    assert "not both" in window.ask("script", "search", {"trace": "a", "case": "c1"})["error"]


def test_a_search_lists_the_edits_to_each_match(window):
    found = window.finish("search", {"trace": ["a", "e"], "nearest": "1"})
    assert "c2 1 replace step 2, 'e', with 'c'" in " ".join(found["text"].split())
    assert 'href="case:2"' in found["pages"][0]["html"]


def test_one_cluster_and_an_empty_one_can_be_viewed(window, split, tmp_path):
    assert len(window.press("Merge", split, {"clusters": ["1", "2", "3"]})["pages"]) == 4
    others = [trace for trace in TRACES if "d" not in trace]
    cotrace.cluster(xes_file(tmp_path, TRACES), k=3).save(tmp_path / "out", report=False)
    applied = Window(traces=others).finish("apply", {"folder": str(tmp_path / "out")})
    assert sorted(len(log["traces"]) for log in applied["logs"]) == [0, 12, 12]
    assert sorted(len(page["maps"]) for page in applied["pages"][2:-1]) == [0, 2, 2]
    assert "33%" in applied["pages"][0]["html"]


def test_saved_clusters_bring_their_own_activity(window, tmp_path):
    by_group = window.finish("cluster", {"k": "2", "classifier": "Who"})
    window.xes = str(xes_file(tmp_path, TRACES))
    window.press("Save the folder", by_group, {"folder": str(tmp_path / "out")})
    applied = Window().finish("apply", {"folder": str(tmp_path / "out")})
    assert applied["labels"].tolist() == by_group["labels"].tolist()
    assert applied["logs"][0]["activity"] == ["org:group"]


def test_the_papers_method_is_a_first_choice_by_its_name(window, tmp_path):
    assert "CoTraDiC, as published" in fields(window.ask("open", "cluster"))["select"]["labels"]
    found = window.finish("cluster", {"k": "2"}, preset={"select": "paper"})
    scripted = window.ask("script", "cluster", {"k": "2", "method": "paper"})
    assert found["labels"].tolist() == scripted["labels"].tolist()
    assert "by CoTraDiC" in found["title"]


@pytest.mark.parametrize("select", ["behaviour", "paper", "time", "silhouette", "models"])
def test_whatever_is_off_says_what_turns_it_on(window, select):
    page = window.ask("open", "cluster", {"select": select})
    assert page["objection"] == "False"
    tabs = {tab["title"]: tab["off"] for tab in page["tabs"]}
    assert ("The best process models" in tabs["Models"]) == (select != "models")
    assert "edit distance" in tabs["Edit distance"]
    assert "proposed by hierarchical" in fields(page)["linkage"]["help"] or tabs["Edit distance"]


def test_patterns_group_and_ignore_activities(window):
    entries = untouched(window.ask("open", "cluster")) | {"group": "d=Late, or not\ne=Late, or not"}
    page = fields(window.ask("update", "cluster", {**entries, "edited fields": ["group"]}))
    assert page["ignore"]["choices"] == [ODD, "Late, or not", "a", "b", "c"]
    found = window.finish("cluster", {"k": "3", "group": entries["group"], "patterns": "<h*"})
    drawn = b"".join(each["svg"] for each in found["maps"])
    assert b"Late, or not" in drawn
    assert b"img" not in drawn
    assert found["logs"][0]["activity"] == ["concept:name"]
    refused = window.finish("cluster", {"group": "d"})
    assert refused["tabs"][int(refused["tab"])]["title"] == "Activities"


def test_saving_replaces_an_earlier_result_only_when_that_is_ticked(window, split, tmp_path):
    window.xes = str(xes_file(tmp_path, TRACES))
    folder = tmp_path / "out"
    cotrace.cluster(window.xes, k=2).save(folder, report=False)
    before = (folder / "summary.json").read_bytes()
    asked = window.press("Save the folder", split, {"folder": str(folder)})
    assert "holds the 2 clusters of" in asked["note"]
    assert (folder / "summary.json").read_bytes() == before
    saved = window.press("Save the folder", split, {"folder": str(folder), "replace": "true"})
    assert "replace" not in saved["remember"]
    assert (folder / "cluster-3.xes").exists()


def test_the_maps_come_at_any_level_of_detail(window, split):
    top = str(len(split["levels"]) - 1)
    drawn = window.ask("script", "maps", {"maps": ["2", "0"], "level": top}, split)["maps"]
    assert [(each["cluster"], each["level"]) for each in drawn] == [("2", top), ("0", top)]
    assert all(b"<svg" in each["svg"] and each["caption"] for each in drawn)


def test_a_case_id_links_to_its_trace(window):
    found = window.finish("outliers", {"top": "3"})
    links = re.findall(r'href="case:(\d+)">c(\d+)<', found["pages"][0]["html"])
    assert [int(place) for place, _ in links] == found["logs"][0]["traces"].tolist()
    assert all(place == case for place, case in links)


def test_two_clusters_can_be_compared(window, split):
    assert "Only in cluster" in window.press("Compare", split, page=2)["text"]


def test_named_cases_give_the_clusters_and_more_can_be_named(window):
    table = fields(window.ask("open", "examples"))["examples"]
    asked = [row["key"] for row in table["rows"]]
    names = {case: "late" if "d" in TRACES[int(case[1:])] else "early" for case in asked}
    assert window.finish("examples")["objection"] == "True"
    found = window.finish("examples", {"examples": {**names, asked[0]: " "}, "patterns": "<h*"})
    assert [log["name"].rpartition(": ")[2] for log in found["logs"]] == ["early", "late"]
    assert found["labels"].tolist() == [2 if "d" in trace else 1 for trace in TRACES]
    [more] = [each for each in found["buttons"] if each["task"] == "examples"]
    reopened = fields(window.ask("open", "examples", more["options"], found))
    again = reopened["examples"]
    assert reopened["patterns"]["value"] == "<h*"
    assert again["value"] == {case: names[case] for case in asked[1:]}
    assert again["value"].keys() <= {row["key"] for row in again["rows"]}


def test_a_mistyped_pattern_loses_no_name_that_was_typed(window):
    entries = untouched(window.ask("open", "examples")) | {"examples": {"c0": "first"}}
    page = window.ask(
        "update", "examples", {**entries, "patterns": "z*", "edited fields": ["patterns"]}
    )
    assert "there is no activity 'z*'" in page["note"].lower()
    assert [row["key"] for row in fields(page)["examples"]["rows"]] == ["c0"]
    assert fields(page)["examples"]["value"] == {"c0": "first"}


def test_a_sentence_does_not_point_to_a_command_that_is_left_out():
    blocks = [document.Paragraph("They are eras. This clusters one:"), document.Command("cotrace")]
    html = swing.page("", [document.Section("", "", blocks)])["html"]
    assert ">They are eras.</p>" in html
    assert "cotrace" not in html


def timed(window, days_apart):
    """Give a window's cases times, each starting so many days after the last."""
    lengths = np.diff(window.columns["offsets"])
    days = np.repeat(np.arange(len(lengths)) * days_apart, lengths).astype("timedelta64[D]")
    dates = {"rows": None, "values": np.datetime64("2024-01-01", "ms") + days}
    none = cells([])
    window.columns["events"]["time:timestamp"] = {**none, "dates": dates}
    return window


def test_the_findings_have_the_mix_over_time():
    page = timed(Window(), days_apart=3).finish("cluster", {"k": "3"})["pages"][0]["html"]
    assert "share of the cases that start in each month" in page
    assert re.findall(r">(2024-0\d)<", page) == ["2024-01", "2024-02", "2024-03", "2024-04"]
    assert "pale" not in page


def test_evaluate_starts_with_the_activities_that_the_clusters_were_found_by():
    window = Window(traces=[["a", "a", "b", "b"], ["c", "c", "b", "b"]] * 6)
    window.columns["events"]["lifecycle:transition"] = cells(["start", "complete"] * 24)
    found = window.finish("cluster", {"k": "2", "ignore": ["b"]})
    page = fields(window.ask("open", "evaluate", on=found))
    assert (page["fold"]["value"], page["ignore"]["value"]) == ("True", "b")
    by_paper = window.finish("cluster", {"k": "2"}, preset={"select": "paper"})
    assert fields(window.ask("open", "evaluate", on=by_paper))["fold"]["value"] == "False"


CODE = re.compile(r"--[a-z]|\s-[a-z]\b|\w=(\s|$|')|\w\(|\[|`|\bNone\b|[a-z]_[a-z]")
ON_A_LOG = "cluster cluster_by_edit_distance examples apply changes summarize search outliers"
ON_A_SPLIT = "evaluate at merge rename compare save"


@pytest.mark.parametrize("task", [*ON_A_LOG.split(), *ON_A_SPLIT.split()])
def test_no_help_or_refusal_in_a_dialog_has_pythons_or_the_shells_syntax(
    window, split, task, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    window.xes = str(xes_file(tmp_path, TRACES))
    on = split if task in ON_A_SPLIT.split() else None
    page = window.ask("open", task, on=on)
    said = [page["note"], *(field["help"] for field in fields(page).values())]
    for name in enabled(page):
        if fields(page)[name]["control"] in ("text", "lines", "path"):
            for entry in ("-1", "x"):
                said.append(window.ask("update", task, untouched(page) | {name: entry}, on)["note"])
    if task in ("merge", "apply"):
        said.append(window.finish(task, {"folder": "."}, on)["note"].replace(str(tmp_path), ""))
    assert not [text for text in said if CODE.search(text)]


def test_no_page_of_a_split_has_pythons_or_the_shells_syntax():
    window = timed(Window(), days_apart=3)
    window.columns["name"] = "log"
    for select in ("behaviour", "paper"):
        for page in window.finish("cluster", preset={"select": select})["pages"]:
            text = markup.unescape(re.sub("<[^>]*>", " ", page["html"].partition("<body>")[2]))
            assert not CODE.search(text), text
