import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree, html

import cotrace
from cotrace._utils.arrays import largest_first
from cotrace.cli.main import main
from cotrace.document import Case, Command, Noted, Table, as_text
from cotrace.report import cases, parts
from cotrace.result import Result
from tests.explain.made import clustering_of, log_of, timed
from tests.report.pages import HALVES, packed, result_of, words


@pytest.fixture(scope="module")
def result(example):
    return cotrace.cluster(example)


@pytest.fixture(scope="module")
def page(result):
    return result.report()


def squeezed(text):
    return "".join(text.split())


def test_the_findings_come_first_and_the_scores_last(page, example):
    tree = html.fromstring(page)
    sections = tree.xpath("//section[not(starts-with(@id, 'cluster-'))]/@id")
    assert sections[:3] == ["clusters", "mix", "time"]
    assert sections.index("maps") + 1 == sections.index("compare")
    assert sections[-2:] == ["other-k", "run"]
    by_silhouette = cotrace.cluster(example, k=2, method="joint").report()
    assert html.fromstring(by_silhouette).xpath("//section/@id")[-2:] == ["scores", "run"]
    assert "ilhouette" not in tree.find_class("opening")[0].text_content()


def test_every_link_has_one_target(page):
    tree = html.fromstring(page)
    ids = tree.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in tree.xpath("//a[not(@download)]/@href")} <= set(ids)


def test_the_page_the_notebook_and_the_terminal_say_the_same(result, page):
    [clusters, *_] = result.describe().opening
    [table, verdict, *_] = clusters.blocks
    said = [verdict.words, *(row[0].remark for row in table.rows), *result.names]
    notebook = html.fromstring(result._repr_html_()).text_content()
    for drawn in map(squeezed, (words(page), notebook, str(result))):
        assert all(squeezed(str(part)) in drawn for part in said)


def test_a_case_in_the_description_can_be_opened(result):
    tables = (block for block in result.describe().cluster(2).blocks if isinstance(block, Table))
    cells = [cell for table in tables for row in table.rows for cell in row]
    [case] = [c.cell for c in cells if isinstance(c, Noted) and isinstance(c.cell, Case)]
    assert result.case_ids[case.position] == case.id
    assert result.labels[case.position] == 2


def test_the_same_run_gives_the_same_page(example, page):
    assert cotrace.cluster(example).report() == page


@pytest.mark.slow
def test_each_command_gives_the_split_that_it_stands_beside(result, tmp_path):
    [other] = [section for section in result.describe().details if section.key == "other-k"]
    commands = [block.line for block in other.blocks if isinstance(block, Command)]
    for k, line in zip((result.k - 1, result.k + 1), commands, strict=True):
        assert main([*shlex.split(line)[1:-1], str(tmp_path)]) == 0
        assert cotrace.from_labels(result.log, tmp_path).sizes == result.at(k).sizes
        assert all(squeezed(name) in squeezed(as_text([other])) for name in result.at(k).names)


def test_a_split_by_an_attribute_says_so():
    log = log_of(["ab"] * 30 + ["ac"] * 30, [{"region": "NS"[half]} for half in HALVES])
    page = cotrace.from_labels(log, attribute="region").report()
    assert html.fromstring(page).findtext(".//h1") == "log split by region into 2 groups"
    assert "region" not in words(page, "clusters")


def test_the_dendrogram_has_the_named_clusters_as_its_branches(example):
    result = cotrace.cluster(example, k=4, method="hierarchical")
    tree = html.fromstring(result.report()).get_element_by_id("hierarchy")
    tips = sorted(tip.text_content() for tip in tree.find_class("named"))
    assert tips == [f"{number}{name}" for number, name in enumerate(result.names, 1)]
    assert len(tree.xpath(".//text")) == 3


def test_two_clusters_are_compared_by_what_they_have_and_by_their_times():
    quick = [timed("abd", [0, 1, 2])] * 30
    slow = [timed("abcd", [0, 9, 10, 11])] * 20 + [timed("abd", [0, 9, 10])] * 10
    pair = html.fromstring(result_of(quick + slow).report()).get_element_by_id("pair")
    drawn, listed = (part.text_content() for part in pair[0])
    assert all(part in drawn for part in ("0% | 67%", "1 h | 9 h"))
    assert all(part in listed for part in ("Only in cluster 2", "with c", "Slower in cluster 2"))


def test_the_mix_shows_empty_periods_and_marks_a_large_change():
    days = [*np.linspace(0, 89, 200), *np.linspace(150, 240, 200)]
    plans = ["abcd"] * 200 + ["axyd"] * 200
    traces = [timed(plan, 24 * day + np.arange(4)) for plan, day in zip(plans, days, strict=True)]
    page = result_of(traces, [0] * 200 + [1] * 200).report()
    mix = html.fromstring(page).get_element_by_id("mix")
    assert [len(stack) for stack in mix.find_class("stack")] == [1, 1, 1, 0, 1, 1, 1, 1]
    assert len(mix.find_class("mark")) == 1
    assert "--since 2025-05-31" in words(page, "clusters")


def test_an_odd_case_has_its_place():
    page = result_of(
        ["abcd"] * 200 + ["axyd"] * 200 + ["abd"], [0] * 200 + [1] * 200 + [0]
    ).report()
    assert "c400 1 skips c" in words(page, "odd")


def test_a_page_without_ids_says_where_to_look(monkeypatch):
    result = result_of(["ab"] * 30 + ["ac"] * 30)
    pages = [result.report(anonymous=True)]
    monkeypatch.setattr(cases, "MOST_CASES", 59)
    for page in (*pages, result.report()):
        assert "assignments.csv" in words(page, "find")
        assert "case-ids" not in packed(page)


def test_a_page_without_room_keeps_what_can_be_read(result, monkeypatch):
    monkeypatch.setattr(parts, "MOST_BYTES", 0)
    page = result.report()
    assert packed(page) == {}
    assert "Receive order" in words(page, "pair")


@pytest.mark.slow
def test_models_are_shown_where_they_were_mined(example):
    result = cotrace.cluster(example, k=2)
    evaluation = cotrace.evaluate(result.log, result.labels)
    mined = {2: replace(result.clustering.partition, models=evaluation)}
    page = Result(replace(result.clustering, partitions=mined)).report()
    assert f"{evaluation.f_score:.3f}" in words(page, "models")
    nets = html.fromstring(page).get_element_by_id("models").xpath(".//figure/@id")
    assert nets == ["cluster-1-net", "cluster-2-net", "whole-log-net"]


def test_a_sample_of_a_larger_log_says_so_and_has_the_true_sizes():
    clustering = clustering_of(log_of(["ab"] * 30 + ["ac"] * 30), HALVES)
    large = {2: replace(clustering.partition, sizes=[7_000_000, 3_000_000])}
    page = Result(replace(clustering, partitions=large, notices=("read 60 cases",))).report()
    assert all(part in words(page) for part in ("Read 60 cases", "7,000,000 cases (70%)"))
    assert all("a sample of 60 cases" in words(page, key) for key in ("maps", "compare", "each"))


def test_a_notebook_shows_the_maps_and_leaves_its_own_styles_alone(result):
    fragment = html.fromstring(result._repr_html_())
    assert len(fragment.xpath("//img[starts-with(@src, 'data:image/svg')]")) == result.k + 1
    rules = [line for line in fragment.findtext("style").splitlines() if "{" in line]
    assert all(rule.startswith(".cotrace") for rule in rules)


events = st.fixed_dictionaries(
    {"concept:name": st.sampled_from(["a", "b", "", "{", '"\\', "\x00\ufffe", "long name " * 30])},
    optional={
        "hour": st.floats(0, 1e5),
        "org:resource": st.sampled_from("xy"),
        "cost": st.sampled_from(["1", "-2.5", "1e400", "nan", "7", ""]),
    },
)


@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.lists(events, max_size=4), st.integers(0, 2)), min_size=2, max_size=12),
    st.booleans(),
)
@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_any_small_log_gets_a_page(small, anonymous):
    traces, labels = zip(*small, strict=True)
    result = result_of(traces, largest_first(np.array(labels)))
    assert "nan" not in words(result.report(anonymous=anonymous)).split()
    assert etree.fromstring(result.describe().maps.svg(0, 0)) is not None


@pytest.mark.slow
def test_5000_activities_and_40_clusters_stay_within_5_mb():
    rng = np.random.default_rng(3)
    labels = np.arange(400) % 40
    walks = [120 * label + np.cumsum(rng.choice([1, 1, 2, -1], 400)) for label in labels]
    traces = [[f"A long name for the activity {n % 5000}" for n in walk] for walk in walks]
    page = result_of(traces, labels).report()
    assert len(page.encode()) < 5e6
    assert "Only the first 30 clusters" in words(page, "maps")


@pytest.mark.slow
def test_the_report_loads_no_heavy_library(example):
    code = (
        "import sys, cotrace; cotrace.cluster(sys.argv[1], k=2).report();"
        "print({'pandas', 'sklearn', 'scipy.stats', 'pm4py'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, example], text=True) == "set()\n"


def test_long_activities_that_differ_in_the_middle_never_look_alike():
    names = [f"{'Request for payment ' * 2}{verb}{' by the employee' * 2}" for verb in ("A", "B")]
    tree = html.fromstring(result_of([names] * 30 + [names[:1]] * 30).report())
    assert len({chip.text for chip in tree.find_class("chip")}) == 2
    nodes = tree.get_element_by_id("whole-log").find_class("node")
    assert len({"".join(node.xpath("text[@class]/text()")) for node in nodes}) == 2


def test_an_applied_model_shows_the_change_and_copes_with_an_empty_cluster():
    first = cotrace.from_labels(log_of(["abc"] * 30 + ["axy"] * 30), HALVES)
    page = first.apply(log_of(["axy"] * 40 + ["axq"])).report()
    assert "50% 0%" in words(page, "change")
    assert "no cases" in words(page, "clusters")
    assert html.fromstring(page).xpath("//*[@id='maps']//figure/@id") == [
        "whole-log",
        "cluster-2-map",
    ]


def test_one_cluster_gets_a_page():
    merged = cotrace.from_labels(log_of(["abc"] * 30 + ["axy"] * 30), HALVES).merge(1, 2)
    assert "in 1 cluster" in words(merged.report())
