from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree, html

import cotrace
from cotrace.explain.flow import Flow
from cotrace.report.maps import WIDEST
from cotrace.report.ranking import COMMON, ESSENTIAL_BOXES, Ranking
from cotrace.result import Result
from tests.explain.made import clustering_of, log_of, timed
from tests.report.pages import result_of

small_logs = st.lists(st.text("abcdefg", max_size=8), min_size=1, max_size=25)


def flow_in(log):
    """The flow of all the cases, and each path's number by the names of its ends."""
    flow, names = Flow(log, np.arange(len(log))), [*log.activity.names, None]
    return flow, {tuple(names[code] for code in flow.ends(p)): p for p in range(len(flow.sources))}


def drawn(traces, share):
    log = log_of(traces)
    names = [*log.activity.names, None]
    links = Ranking(flow_in(log)[0]).covering(share)
    return {(names[link.source], names[link.target]) for link in links}


def steps(trace):
    return list(pairwise([None, *trace, None]))


def reached(pairs):
    found = {None}
    while new := {b for a, b in pairs if a in found} - found:
        found |= new
    return found


def atlas_of(traces, labels, **options):
    return result_of(traces, labels, **options).describe().maps


def texts(atlas, number, level, path):
    return etree.fromstring(atlas.svg(number, level).replace(" xmlns=", " x=")).xpath(path)


@given(small_logs)
def test_paths_are_counted_in_steps_and_in_cases(traces):
    flow, paths = flow_in(log_of(traces))
    every = Counter(pair for trace in traces for pair in steps(trace))
    once = Counter(pair for trace in traces for pair in set(steps(trace)))
    assert {pair: flow.paths.occurrences[path] for pair, path in paths.items()} == every
    assert {pair: flow.paths.cases[path] for pair, path in paths.items()} == once


@given(small_logs, st.sampled_from([0, 0.5, 0.8, 1]))
def test_a_map_is_connected_covers_its_share_and_has_what_a_fifth_of_the_cases_have(traces, share):
    pairs = drawn(traces, share)
    counts = Counter(pair for trace in traces for pair in steps(trace))
    shown = {name for pair in pairs for name in pair}
    assert reached(pairs) == reached([(b, a) for a, b in pairs]) == shown
    assert pairs <= set(counts)
    assert sum(counts[pair] for pair in pairs) >= share * counts.total() - 1e-9
    assert max(counts[pair] for pair in pairs) == max(counts.values())
    assert {a for a in "abcdefg" if 5 * sum(a in t for t in traces) >= len(traces)} <= shown


def test_a_long_process_is_cut_short_and_what_it_lacks_is_named():
    trace = [f"step {n:03}" for n in range(200)]
    pairs = drawn([trace], 0)
    assert len(reached(pairs)) == len(reached([(b, a) for a, b in pairs])) == 1 + ESSENTIAL_BOXES
    atlas = atlas_of([trace] * 4, [0, 0, 1, 1])
    for level in range(len(atlas.levels)):
        boxes = texts(atlas, 1, level, "//*[@class='name']/text()")
        assert sorted([*boxes, *atlas.lacking(1, level).names]) == trace
    assert "Dotted" in " ".join(atlas.key(1))
    lacking = str(atlas.lacking(1, 0))
    assert "step 027 100%, step 028, step 029, " in lacking
    assert lacking.endswith("step 197, step 198 100%.")


def test_the_highest_detail_has_every_path_and_each_keeps_its_figures():
    rng = np.random.default_rng(1)
    traces = ["a" + "".join(rng.choice(list("bcdefghijklm"), 3)) + "z" for _ in range(600)]
    atlas = atlas_of(traces, [0] * 300 + [1] * 300)
    first, last = (
        set(texts(atlas, 1, level, "//*[@class='arrow']/title/text()"))
        for level in (atlas.level, len(atlas.levels) - 1)
    )
    assert first < last
    assert len(last) == len({pair for trace in traces[:300] for pair in steps(trace)})


def test_a_rare_path_that_holds_the_time_is_on_the_plainest_map():
    traces = [timed("abc", [0, 1, 2])] * 200 + [timed("axc", [0, 1, 5000])]
    assert ("x", "c") in drawn(traces, 0)


def test_work_that_holds_the_most_time_is_marked_like_a_wait():
    log = log_of([timed("ab", [1, 9])] * 2)
    log = replace(log, start_times=log.times - np.array([0, 6, 0, 6], "timedelta64[h]"))
    atlas = Result(clustering_of(log, [0, 1])).describe().maps
    marked = "//*[@class='{}']/text[contains(., 'of time')]/text()"
    assert texts(atlas, 0, 0, marked.format("node")) == ["75% of time"]
    assert texts(atlas, 0, 0, marked.format("label")) == ["25% of time"]


def test_a_map_sees_the_log_folded_and_without_what_is_ignored():
    stages = [("a", "start"), ("a", "complete"), ("x", "complete"), ("b", "complete")]
    trace = [{"concept:name": name, "lifecycle:transition": stage} for name, stage in stages]
    atlas = atlas_of([trace] * 2, [0, 1], ignore=("x*",))
    assert texts(atlas, 0, 0, "//*[@class='name']/text()") == ["a", "b"]


def test_a_split_that_untangles_says_by_how_much():
    atlas = atlas_of(["abc"] * 30 + ["xyz"] * 30, [0] * 30 + [1] * 30)
    assert atlas.simplicity(2, atlas.level) == "100% of its steps need 4 paths (whole log: 8)"


def test_the_main_flow_runs_down_the_page():
    picture = html.fromstring(atlas_of(["abcbcbcd"] * 4, [0, 0, 1, 1]).picture(0, 0).svg())
    names = sorted(picture.find_class("name"), key=lambda text: float(text.get("y")))
    assert [name.text for name in names] == list("abcd")


def test_a_map_is_drawn_as_png_whatever_its_names():
    atlas = atlas_of([["", " ", "<b>\\", '<<TABLE "'], ["a"]], [0, 1])
    assert atlas.png(0).startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bpic12.xes.gz", "awkward/disco_purchasing.csv.gz"])
def test_public_logs_have_their_common_activities_and_the_explanations_times(logs, name):
    result = cotrace.cluster(logs / name)
    atlas = result.describe().maps
    for number, profile in atlas.profiles.items():
        flow = atlas.flows[number]
        common = np.flatnonzero(flow.activities.cases >= COMMON * flow.size)
        assert set(common) <= set(atlas.activities(atlas.links(number, 0)))
        most = max(flow.paths.seconds.max(), flow.activities.seconds.max())
        assert most / flow.seconds == pytest.approx(profile.time[0].share)
        assert atlas.picture(number, atlas.level).layout.width <= WIDEST
