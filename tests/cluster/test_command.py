import csv
import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lxml import etree

import cotrace
from tests.builders import words_of, xes_file

TABLES = ("assignments.csv", "cases.csv", "mix.csv", "model.json", "summary.json")
QUICK = ("--restarts", 2, "--no-report")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def traces_in(path):
    root = etree.fromstring(gzip.decompress(path.read_bytes()))
    return [etree.tostring(t, method="c14n", with_tail=False) for t in root.iter("{*}trace")]


def test_the_folder_has_the_assignments_the_sublogs_the_summary_and_the_report(
    run, example, tmp_path
):
    status, out, err = run("cluster", example, "-k", 3, "-o", tmp_path / "new" / "out")
    folder = tmp_path / "new" / "out"
    assert (status, err) == (0, "")
    assert "activity: concept:name; resource: org:resource" in out
    sublogs = [f"cluster-{number}.xes.gz" for number in (1, 2, 3)]
    assert sorted(contents(folder)) == sorted([*TABLES, *sublogs, "report.html"])
    header, *rows = csv.reader((folder / "assignments.csv").read_text().splitlines())
    assert header == ["case", "cluster"]
    assert [case for case, _ in rows] == cotrace.read(example).case_ids
    for number, name in enumerate(sublogs, start=1):
        own = [t for t, row in zip(traces_in(example), rows, strict=True) if row[1] == str(number)]
        assert traces_in(folder / name) == own
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["cases"], summary["k"], sum(summary["sizes"])) == (600, 3, 600)
    assert summary["silhouette"] == pytest.approx(cotrace.from_labels(example, folder).silhouette)
    assert "silhouette" not in out


def test_the_summary_repeats_the_run(run, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(example, tmp_path)
    options = (
        "--seed",
        7,
        "--ignore",
        "Change address",
        "--resource",
        "concept:name",
        "--split",
        2,
    )
    run("cluster", example, "-k", 6, *options, *QUICK, "-o", "first")
    summary = json.loads(Path("first/summary.json").read_text())
    Path("first").rename("second")
    run(*words_of(summary["command"])[1:])
    assert contents(tmp_path / "first") == contents(tmp_path / "second")
    assert cotrace.cluster(example, **summary["options"]).sizes == summary["sizes"]


def test_the_command_keeps_patterns_folders_and_anonymity(run, example, tmp_path, monkeypatch):
    (tmp_path / "alice" / "events" / "2024").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "alice")
    log = cotrace.read(example)
    log.write("events/2024/all.csv")
    cotrace.summarize(log, topics=3).save_topics("kept/topics.json")
    words = ["cluster", "events/**/*.csv", "-k", "2", "--restarts", "1"]
    words += ["--topic-file", "kept/topics.json", "--anonymous", "-o", "out/a"]
    assert run(*words)[0] == 0
    command = json.loads(Path("out/a/summary.json").read_text())["command"]
    assert words_of(command) == ["cotrace", *words]

    result = cotrace.cluster("events/**/*.csv", k=2, restarts=1)
    monkeypatch.chdir(example.parent)
    assert "alice/events/**/*.csv" in result.command
    page = result.report(anonymous=True)
    assert "--anonymous" in page
    assert "*.csv" not in page
    assert "events/" not in page
    assert "alice" not in page


def test_a_rerun_leaves_no_stale_sublog_and_keeps_other_files(run, example, tmp_path):
    run("cluster", example, "-k", 4, *QUICK, "-o", tmp_path)
    (tmp_path / "cluster-9.xes.gz").write_text("mine")
    assert run("cluster", example, "-k", 2, *QUICK, "--format", "xes", "-o", tmp_path)[0] == 0
    kept = ["cluster-1.xes", "cluster-2.xes", "cluster-9.xes.gz"]
    assert sorted(contents(tmp_path)) == sorted([*TABLES, *kept])


@pytest.mark.parametrize("name", ["assignments.csv", "summary.json", "cluster-2.xes.gz"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_file_that_cotrace_did_not_write_is_never_replaced(
    run, example, tmp_path, name, after_a_run
):
    if after_a_run:
        run("cluster", example, "-k", 2, *QUICK, "-o", tmp_path)
    (tmp_path / name).write_text('{"my": "notes"}')
    before = contents(tmp_path)
    status, _, err = run("cluster", example, "-k", 3, *QUICK, "-o", tmp_path)
    assert status == 2
    assert "move it away" in err
    assert contents(tmp_path) == before


def test_an_edited_file_is_kept_even_if_its_date_is_older(run, example, tmp_path):
    run("cluster", example, "-k", 2, *QUICK, "-o", tmp_path)
    (tmp_path / "cases.csv").write_text("my notes")
    os.utime(tmp_path / "cases.csv", (0, 0))
    before = contents(tmp_path)
    status, _, err = run("cluster", example, "-k", 3, *QUICK, "-o", tmp_path)
    assert status == 2
    assert "cases.csv was changed" in err
    assert contents(tmp_path) == before


def test_a_sublog_used_as_input_is_not_removed(run, example, tmp_path):
    run("cluster", example, "-k", 3, *QUICK, "-o", tmp_path)
    before = contents(tmp_path)
    status, _, err = run("cluster", tmp_path / "cluster-3.xes.gz", "-k", 2, "-o", tmp_path)
    assert (status, contents(tmp_path)) == (2, before)
    assert "is the input" in err


def test_a_summary_cannot_name_files_outside_its_folder(run, example, tmp_path):
    run("cluster", example, "-k", 2, *QUICK, "-o", tmp_path / "out")
    outside = Path(shutil.copy(tmp_path / "out" / "assignments.csv", tmp_path))
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    summary["files"]["../assignments.csv"] = summary["files"]["assignments.csv"]
    (tmp_path / "out" / "summary.json").write_text(json.dumps(summary))
    assert run("cluster", example, "-k", 3, *QUICK, "-o", tmp_path / "out")[0] == 0
    assert outside.exists()


@pytest.mark.parametrize("renames", [0, 3, 7, 11, 14, 15])
def test_an_interrupted_save_leaves_the_earlier_result_whole(
    example, tmp_path, monkeypatch, renames
):
    result = cotrace.cluster(example, k=3, restarts=1)
    result.at(2).save(tmp_path, report=False)
    before, left, real = contents(tmp_path), [renames], Path.rename

    def rename(self, target):
        left[0] -= 1
        if left[0] == -1:
            raise KeyboardInterrupt
        return real(self, target)

    monkeypatch.setattr(Path, "rename", rename)
    if renames < 15:  # seven files leave and eight arrive
        with pytest.raises(KeyboardInterrupt):
            result.save(tmp_path, report=False)
        assert contents(tmp_path) == before
    else:
        assert len(result.save(tmp_path, report=False)) == len(contents(tmp_path)) == 8


def test_a_cancelled_first_save_leaves_nothing(example, tmp_path):
    def cancel(stage, share):
        if share > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cotrace.cluster(example, k=2, restarts=1).save(tmp_path / "out", progress=cancel)
    assert contents(tmp_path) == {}


def test_one_log_has_a_cluster_attribute_and_keeps_an_earlier_one(run, example, tmp_path):
    run("cluster", example, "-k", 2, *QUICK, "--one-log", "-o", tmp_path / "a")
    tagged = tmp_path / "a" / "clustered.xes.gz"
    run("cluster", tagged, "-k", 4, *QUICK, "--one-log", "-o", tmp_path / "b")
    attributes = cotrace.read(tmp_path / "b" / "clustered.xes.gz").case_attributes
    for key, k in (("cluster", 2), ("cluster_2", 4)):
        expected = cotrace.cluster(example, k=k, restarts=2).labels
        assert attributes[key].numbers.tolist() == expected.tolist()


def test_equal_missing_and_formula_ids_each_get_a_row(run, tmp_path):
    path = xes_file(tmp_path, ["ab", "ab", "cd", "cd", "ab"], ids=["1", "1", None, "=A1", "a,\n"])
    run("cluster", path, "-o", tmp_path / "out")
    with (tmp_path / "out" / "assignments.csv").open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [["1", "1"], ["1", "1"], ["", "2"], ["'=A1", "2"], ["a,\n", "1"]]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-k", "many"], "invalid int value"),
        (["--min-share", 3], "--min-share is 3.0; choose a value from 0 to 0.5"),
        (["--resource", "who"], "choose from"),
        (["--classifier", "x"], "choose from 'Activity'"),
        (["--format", "pdf", "-o", "out"], "no format 'pdf'"),
        (["--colour"], "unrecognized arguments"),
    ],
    ids=str,
)
def test_bad_options_get_one_message_and_status_2(run, example, words, message):
    status, out, err = run("cluster", example, *words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("content", [b"", b"<html/>", b"hello", b"<log><trace><event>"])
def test_bad_files_get_one_message_and_no_result(run, tmp_path, content):
    (tmp_path / "log.xes").write_bytes(content)
    status, _, err = run("cluster", tmp_path / "log.xes", "-o", tmp_path / "out")
    assert (status, err.count("\n")) == (2, 1)
    assert "log.xes" in err
    assert list(contents(tmp_path)) == ["log.xes"]


def test_clustering_loads_none_of_the_heavy_libraries(example, tmp_path):
    script = (
        "import sys; from cotrace.cli.main import main; main(sys.argv[1:]);"
        "print({'pandas', 'pm4py', 'polars', 'sklearn', 'jpype', 'cotrace.dask'}"
        " & sys.modules.keys())"
    )
    words = [sys.executable, "-c", script, "cluster", example, "-k", "2", "-o", tmp_path]
    assert subprocess.run(words, capture_output=True, text=True).stdout.endswith("set()\n")


def test_a_silhouette_says_that_it_ignores_activities(run, example):
    _, out, _ = run("cluster", example, "-k", 2, "--ignore", "Change address", *QUICK)
    assert "without the ignored activities (activity" in out


def test_small_counts_with_zeros_stay_together_below_a_gap(run, tmp_path):
    rows = [f"{case},a,{case % 3 + 100 * (case < 20)}" for case in range(200)]
    source = tmp_path / "log.csv"
    source.write_text("\n".join(["case,activity,items", *rows]))
    run("cluster", source, "-k", 2, "--views", "items", "-o", tmp_path / "out")
    assignments = (tmp_path / "out/assignments.csv").read_text().split()[1:]
    assert [row.split(",")[1] for row in assignments] == ["2"] * 20 + ["1"] * 180


def test_an_alternatives_command_gives_that_very_split(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{case},{step},team {case % 2} member {(case // 2 + place) % 3}"
        for case in range(300)
        for place, step in enumerate(("abc", "axy", "apq")[case % 3])
    ]
    Path("log.csv").write_text("\n".join(["case,activity,resource", *rows]))
    result = cotrace.cluster("log.csv", k=3, measure=["x"])
    [teams] = result.alternatives
    assert teams.sizes == [150, 150]
    assert len(teams.measures)
    assert run(*words_of(teams.command)[1:], "--no-report")[0] == 0
    assert (cotrace.from_labels("log.csv", "clusters").labels == teams.labels).all()
