"""ProM's real scanner and script engine run every plugin, on both transports."""

import json
import zipfile

import numpy as np
import pytest
from lxml import etree

import cotrace
from tests.prom.proms import by_child_process, by_jpype

SCRIPT = """
log = open(EXAMPLE);
save(log, SCRATCH + "/before.xes");

found = cotrace_cluster(log);
say("defaults", Arrays.toString(found[1].getLabels()));
for (int i = 0; i < found[0].getSize(); i++) {
    save(found[0].getLog(i), SCRATCH + "/cluster-" + (i + 1) + ".xes");
    found[0].getLog(i).get(0).get(0).getAttributes().get("concept:name").setValue("edited");
    found[0].getLog(i).remove(1).clear();
    for (trace : found[0].getLog(i)) trace.remove(0);
}

options = new Parameters().set("k", 3).set("seed", 5).set("min_share", 0.1).set("report", true);
found = cotrace_cluster(log, options.set("ignore", new String[] {"Refund"}));
say("parameters", Arrays.toString(found[1].getLabels()));
found[1].saveReport(new File(SCRATCH + "/report.html"));

byResource = new org.deckfour.xes.classification.XEventResourceClassifier();
found = cotrace_cluster(log, new Parameters().set("k", 2).set("activity", byResource));
say("classifier", Arrays.toString(found[1].getLabels()));
say("suggested", Arrays.toString(found[0].getLog(0).getClassifiers().get(0).getDefiningAttributeKeys()));

say("edit", Arrays.toString(cotrace_cluster_by_edit_distance(log)[1].getLabels()));
found = cotrace_cluster_by_edit_distance(log, new Parameters().set("k", 3).set("topics", 5));
say("topics", Arrays.toString(found[1].getLabels()));

say("summary", cotrace_summarize(log)[0].size());
save(cotrace_summarize(log, new Parameters().set("topics", 4))[0], SCRATCH + "/summary.xes");

say("nearest", cotrace_search(log)[0].size());
near = new Parameters().set("case", log.get(7).getAttributes().get("concept:name")).set("within", 2);
save(cotrace_search(log, near)[0], SCRATCH + "/similar.xes");

split = cotrace_cluster(log, new Parameters().set("k", 3))[1];
merged = split.then("merge", new Parameters().set("clusters", new String[] {"2", "3"}));
merged.then("save", new Parameters().set("folder", SCRATCH + "/kept"));
say("merged", Arrays.toString(merged.getLabels()));
save(merged.then("tag", new Parameters()).getLogs().get(0), SCRATCH + "/tagged.xes");
new cotrace.prom.ExportPlugin().export(null, merged, new File(SCRATCH + "/kept.zip"));
saved = new Parameters().set("folder", SCRATCH + "/kept.zip");
say("applied", Arrays.toString(cotrace_apply_saved_clusters(log, saved)[1].getLabels()));
imported = cotrace_import_result(new File(SCRATCH + "/kept.zip"));
say("imported", imported[1].toString().replace("\\n", "|"));
save(imported[0].getLog(1), SCRATCH + "/imported.xes");
say("changes", cotrace_find_changes_over_time(log)[1].toString().replace("\\n", "|"));
unusual = cotrace_find_unusual_cases(log, new Parameters().set("top", 3));
save(unusual[0], SCRATCH + "/unusual.xes");
new cotrace.prom.ExportPlugin().export(null, unusual[1], new File(SCRATCH + "/unusual.zip"));
try { cotrace_evaluate(split); } catch (Exception e) { say("packages", e.getCause()); }

refuse(name, options) {
    try { cotrace_cluster(log, options); } catch (Exception e) { say(name, e.getCause()); }
}
refuse("range", new Parameters().set("k", 1));
refuse("typo", new Parameters().set("minshare", 0.1));
refuse("kind", new Parameters().set("k", "four"));
save(log, SCRATCH + "/after.xes");

made = new Object[] {cotrace_cluster(log)[0].getLog(0), cotrace_summarize(log)[0], cotrace_search(log)[0]};
for (trace : log) {
    trace.getAttributes().get("concept:name").setValue("edited");
    trace.get(0).getAttributes().get("concept:name").setValue("edited");
    trace.remove(trace.size() - 1);
}
say("noticed", cotrace_search(log)[0].get(0).get(0).getAttributes().get("concept:name"));
for (int i = 0; i < made.length; i++) save(made[i], SCRATCH + "/made-" + i + ".xes");
"""  # noqa: E501


@pytest.fixture(scope="module", params=[by_child_process, by_jpype])
def ran(request, pinned, example, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("script")
    places = f"EXAMPLE = {json.dumps(str(example))}; SCRATCH = {json.dumps(str(scratch))};"
    return request.param(pinned, places + SCRIPT, scratch), scratch


@pytest.fixture(scope="module")
def log(example):
    return cotrace.read(example)


def test_the_labels_are_those_of_the_command(ran, example, run, tmp_path):
    run("cluster", example, "-o", tmp_path, "--no-report")
    rows = (tmp_path / "assignments.csv").read_text().splitlines()[1:]
    assert json.loads(ran[0]["defaults"]) == [int(row.rpartition(",")[2]) for row in rows]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("parameters", {"k": 3, "seed": 5, "min_share": 0.1, "ignore": ["Refund"]}),
        ("classifier", {"k": 2, "activity": "org:resource"}),
        ("edit", {"method": "hierarchical"}),
        ("topics", {"method": "hierarchical", "k": 3, "topics": 5}),
    ],
)
def test_parameters_mean_what_they_do_in_python(ran, log, name, options):
    assert json.loads(ran[0][name]) == cotrace.cluster(log, **options).labels.tolist()


def test_each_cluster_is_a_named_log_of_the_whole_traces(ran, log):
    result = cotrace.cluster(log)
    for number, (expected, name) in enumerate(zip(result.sublogs(), result.names, strict=True), 1):
        path = ran[1] / f"cluster-{number}.xes"
        found = cotrace.read(path)
        assert found.case_ids == expected.case_ids
        assert np.array_equal(found.times, expected.times)
        for key, column in expected.event_attributes.items():
            assert not column.names or found.event_attributes[key].values() == column.values()
        title = etree.parse(path).find("{*}string[@key='concept:name']").get("value")
        assert title.startswith(
            f"Cluster {number} of orders, by behaviour ({len(expected):,} cases)"
        )
        assert title.endswith(name)


def test_miners_are_offered_the_classifier_that_was_clustered_on(ran):
    assert ran[0]["suggested"] == "[org:resource]"


def test_the_input_stays_as_it_was_even_when_a_sublog_is_edited(ran):
    assert (ran[1] / "before.xes").read_bytes() == (ran[1] / "after.xes").read_bytes()


def test_the_new_logs_stay_as_they_were_when_the_input_is_edited(ran):
    assert (ran[1] / "made-0.xes").read_bytes() == (ran[1] / "cluster-1.xes").read_bytes()
    for name in ("made-1.xes", "made-2.xes"):
        assert b"edited" not in (ran[1] / name).read_bytes()


def test_the_report_is_made_on_request(ran):
    assert "<svg" in (ran[1] / "report.html").read_text(encoding="utf-8")


def test_the_summary_is_pythons(ran, log):
    found, expected = (
        cotrace.read(ran[1] / "summary.xes"),
        cotrace.summarize(log, topics=4).to_log(),
    )
    assert int(ran[0]["summary"]) == len(log)
    assert (found.case_ids, found.activity.values()) == (log.case_ids, expected.activity.values())
    assert np.array_equal(found.offsets, expected.offsets)
    assert np.array_equal(found.times, expected.times)


def test_the_search_is_pythons(ran, log):
    found = cotrace.read(ran[1] / "similar.xes")
    matches = cotrace.TraceIndex(log).within(log.case_ids[7], 2)
    assert ran[0]["nearest"] == "10"
    assert found.case_ids == [match.case for match in matches]
    assert found.case_attributes["cotrace:distance"].values() == [str(m.distance) for m in matches]


def test_a_corrected_split_is_kept_with_whole_traces(ran, log):
    expected = cotrace.cluster(log, k=3).merge(2, 3)
    assert json.loads(ran[0]["merged"]) == expected.labels.tolist()
    tagged = cotrace.read(ran[1] / "tagged.xes")
    assert list(map(int, tagged.case_attributes["cluster"].values())) == expected.labels.tolist()
    kept = ran[1] / "kept" / "cluster-1.xes"
    assert cotrace.read(kept).case_ids == expected.sublogs()[0].case_ids
    assert b'<date key="time:timestamp"' in kept.read_bytes()
    assert np.mean(json.loads(ran[0]["applied"]) == expected.labels) >= 0.99


def test_an_exported_zip_is_imported_with_its_clusters_and_names(ran, log):
    expected = cotrace.cluster(log, k=3).merge(2, 3)
    assert cotrace.read(ran[1] / "imported.xes").case_ids == expected.sublogs()[1].case_ids
    assert all(name in ran[0]["imported"] for name in expected.names)


def test_a_later_run_sees_the_edits_to_its_log(ran):
    assert ran[0]["noticed"] == "edited"


def test_changes_over_time_are_an_action(ran):
    assert "change" in ran[0]["changes"]
    assert "in the cases that started from" in ran[0]["changes"]


def test_the_unusual_cases_are_pythons(ran, log):
    found, expected = cotrace.read(ran[1] / "unusual.xes"), cotrace.outliers(log)[:3]
    assert found.case_ids == list(expected["case"])
    assert found.case_attributes["cotrace:reason"].values() == list(expected["reason"])
    with zipfile.ZipFile(ran[1] / "unusual.zip") as exported:
        assert found.case_ids[0] in exported.read("result.txt").decode()


def test_evaluate_names_the_packages_that_are_missing(ran):
    assert "lacks AlphaMiner and PNetReplayer" in ran[0]["packages"]


def test_a_bad_option_gets_one_sentence(ran):
    assert ran[0]["range"] == '"k" is 1; choose a value 2 or more'
    assert ran[0]["kind"] == """"k" must be a whole number, not 'four'"""
    assert "did you mean 'min_share'?" in ran[0]["typo"]
