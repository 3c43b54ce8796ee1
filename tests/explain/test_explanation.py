import random
import statistics
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

import cotrace
from cotrace._utils.wording import Value
from cotrace.explain import cases
from cotrace.explain.explanation import Explanation
from cotrace.log.columns import Column
from cotrace.traits.attributes import column_of, descriptive
from tests.explain.made import START, clustering_of, log_of, timed

HALVES = [0] * 40 + [1] * 40


def explained(traces, labels=HALVES, attributes=None, **details):
    return Explanation(clustering_of(log_of(traces, attributes), labels, **details))


def traits(profile):
    return {str(difference.phrase): difference for difference in profile.differences}


def test_an_activity_names_the_clusters():
    found = explained(["abc"] * 40 + ["ac"] * 40)
    assert found.names == ["with b", "without b"]
    assert str(found.profiles[1].sentence) == "true of 100% of its cases and 0% of the others"
    assert str(found.profiles[0].rule) == "with b (precision 100%, recall 100%)"


def test_order_alone_is_told_as_one_activity_before_another():
    assert explained(["abcd"] * 40 + ["acbd"] * 40).names == ["b before c", "c before b"]


def test_repeats_are_told():
    found = explained(["abbbccd"] * 40 + ["abccccd"] * 40)
    assert found.names == ["b 2+ times", "c 3+ times"]


def test_a_duration_gets_a_round_bound_and_its_medians():
    found = explained([timed("ab", [0, hours]) for hours in [7.3] * 40 + [13.1] * 40])
    assert found.names == ["takes at most 10 h", "takes over 10 h"]
    slow = traits(found.profiles[1])["takes over 10 h"]
    assert slow.medians == pytest.approx((13.1 * 3600, 7.3 * 3600))


def test_a_middle_cluster_is_named_by_a_range():
    traces = [timed("ab", [0, hours]) for hours in (2, 9, 31) for _ in range(30)]
    assert explained(traces, np.repeat([0, 1, 2], 30)).names[1] == "takes over 6 h, at most 20 h"


def test_a_catch_all_cluster_is_named_by_its_rare_variants():
    rng = random.Random(4)
    odd = ["a" + "".join(rng.choices("abc", k=rng.randint(4, 12))) + "c" for _ in range(40)]
    traces = ["abbcabc"] * 100 + ["accbacbbaabc"] * 100 + odd
    assert "variants" in explained(traces, [0] * 200 + [1] * 40).names[1]


def test_traits_that_go_together_share_a_row_and_keep_their_own_figures():
    found = explained(["axyzb"] * 36 + ["axzb"] * 4 + ["ab"] * 40)
    [row] = [d for d in found.profiles[0].differences if d.term.trait.activities]
    assert str(row.phrase) == "with x"
    assert str(row.remark()) == "with z (100% against 0%); with y (90% against 0%)"


def test_a_row_says_without_only_of_a_cluster_in_which_no_case_has_it():
    rows = traits(explained(["ab"] * 33 + ["axb"] * 47).profiles[0])
    assert (rows["with x"].inside, rows["with x"].outside) == (7 / 40, 1)
    assert "without x" in traits(explained(["ab"] * 40 + ["axb"] * 40).profiles[0])


def test_a_comparison_lists_every_activity_that_one_cluster_alone_has():
    rng = random.Random(0)
    own = [["a", *rng.sample([f"x{n}" for n in range(20)], 6), "b"] for _ in range(200)]
    rows = explained(own + ["ab"] * 200, [0] * 200 + [1] * 200).compare(2, 1).differences
    only = {str(row.phrase) for d in rows for row in (d, *d.alike) if row.inside == 0}
    assert {f"with x{n}" for n in range(20)} <= only


def test_a_comparison_keeps_only_a_few_resources():
    resources = [f"r{n % 8}" for n in range(800)] + ["other"] * 800
    traces = [[{"concept:name": "a", "org:resource": resource}] for resource in resources]
    rows = explained(traces, [0] * 800 + [1] * 800).compare(1, 2).differences
    assert sorted(row.effect > 0 for row in rows) == [False, True, True, True, True]


def test_a_split_by_an_attribute_leads_with_other_differences(example):
    found = cotrace.from_labels(example, attribute="channel").explain()
    assert found.profiles[0].differences
    assert "channel" not in str(found)
    assert "halves" not in found.verdict


def test_a_phrase_marks_the_values_of_attributes():
    attributes = [{"amount": n + 900 * half, "owner": "pq"[half]} for n, half in enumerate(HALVES)]
    rows = explained(["a"] * 80, attributes=attributes).profiles[1].differences
    names = [name for row in rows for p in (row.phrase, row.remark()) for name in p.names]
    marked = [(name.attribute, name) for name in names if isinstance(name, Value)]
    assert {("owner", "q"), ("amount", "500"), ("amount", "960")} <= set(marked)


def test_ignored_activities_are_in_no_name_and_no_time():
    traces = [timed("awxb", [0, 9, 10, 11])] * 40 + [timed("ab", [0, 1])] * 40
    found = explained(traces, ignore=("w",))
    assert found.names == ["with x", "without x"]
    assert "w" not in {*found.time.activity, *found.time.source}


def test_an_attribute_that_gives_the_answer_away_stays_out_of_the_name():
    attributes = [{"class": "first"}] * 40 + [{"class": "second"}] * 40
    traces = ["abc"] * 36 + ["ac"] * 44
    found = explained(traces, attributes=attributes)
    assert found.names[0] == "mostly with b"
    assert str(found.profiles[0].data_rule.phrase) == "class = first"
    assert "The attribute class gives exactly the same groups" in found.verdict
    assert explained(traces, attributes=attributes, views=("class",)).names[0] == "class = first"


def test_event_attributes_are_counted_among_the_cases_that_have_them():
    def trace(**attributes):
        return [{"concept:name": "a", **attributes}, "b"]

    traces = [trace(fever="yes")] * 30 + [trace()] * 10 + [trace(fever="no")] * 40
    fever = traits(explained(traces).profiles[0])["fever = yes"]
    assert (fever.inside, fever.outside, fever.known) == (1, 0, 30 / 40)
    assert "known for 75% and 100%" in str(fever.remark())


def test_amounts_are_compared_but_codes_dates_and_ids_are_not():
    attributes = [
        {"amount": 100 + n + 900 * half, "shop code": n, "on": f"2020-0{1 + half}-11", "x": f"x{n}"}
        for n, half in enumerate(HALVES)
    ]
    attributes[0]["amount"] = "n/a"
    assert list(traits(explained(["a"] * 80, attributes=attributes).profiles[1])) == [
        "amount > 600"
    ]


def test_an_attribute_that_restates_the_activity_is_left_out():
    traces = [[{"concept:name": a, "dutch": a.upper()} for a in t] for t in ["ab", "ac"]]
    assert "dutch" not in str(explained([traces[half] for half in HALVES]))


def test_chance_is_not_reported():
    rng = random.Random(1)
    traces = [rng.choices("abcdef", k=rng.randint(2, 6)) for _ in range(400)]
    attributes = [{"amount": rng.random(), "colour": rng.choice("rgb")} for _ in traces]
    found = explained(traces, [0, 1] * 200, attributes)
    assert [profile.differences for profile in found.profiles] == [(), ()]
    assert found.names == ["mixed cases 1", "mixed cases 2"]
    assert "do not differ clearly" in found.verdict


def test_the_typical_case_and_the_variants():
    traces = [timed("ab", [0, hours]) for hours in (1, 5, 9)] + [timed("acb", [0, 1, 5]), "z"]
    profile = explained(traces, [0, 0, 0, 0, 1]).profiles[0]
    assert profile.typical.case == "c1"
    assert [(v.activities, v.share) for v in profile.variants] == [
        (("a", "b"), 0.75),
        (("a", "c", "b"), 0.25),
    ]


def test_figures_are_exact_although_the_search_is_on_a_sample(monkeypatch):
    monkeypatch.setattr(cases, "SAMPLE_CASES", 300)
    rng = random.Random(2)
    labels = [0] * 2000 + [1] * 1000 + [2] * 4
    plans = [["ab", "abx", "axb"][c] if rng.random() < 0.9 or c == 2 else "abx" for c in labels]
    amounts = [round(rng.gauss(50 + 30 * c, 10)) for c in labels]
    clustering = clustering_of(log_of(plans, [{"amount": amount} for amount in amounts]), labels)
    found = Explanation(clustering)
    first, second, tiny = found.profiles
    assert traits(first)["with x"].inside == (2000 - plans.count("ab")) / 2000
    assert first.rule.recall == plans.count("ab") / 2000
    [dear] = [d for d in second.differences if d.kind == "case attribute"]
    inside, outside = amounts[2000:3000], amounts[:2000] + amounts[3000:]
    assert dear.outside == sum(amount > dear.term.trait.cut for amount in outside) / len(outside)
    assert dear.medians == (statistics.median(inside), statistics.median(outside))
    assert (tiny.rule.precision, tiny.rule.recall) == (1, 1)


def test_the_tables_are_data_frames_ranked_by_effect():
    found = explained(["abc"] * 30 + ["abdc"] * 10 + ["ac"] * 40)
    assert found.clusters.cases.to_dict() == {1: 40, 2: 40}
    for _, rows in found.differences.groupby("cluster"):
        assert rows.effect.abs().is_monotonic_decreasing
        assert (rows.effect == rows.inside - rows.outside).all()
    assert found.rules.single_filter.all()
    assert found.variants.cases.tolist() == [30, 10, 40]
    assert found.examples.role.tolist().count("typical") == 2


def test_a_logs_text_stays_text():
    found = explained([["a", "<b>{0}\x1b[2J"]] * 40 + [["a"]] * 40)
    assert found.names[0] == "with <b>{0}\\x1b[2J"
    assert "\x1b" not in str(found)
    assert "<b>{0}" not in found._repr_html_()
    assert "&lt;b&gt;{0}" in found._repr_html_()


def test_progress_can_cancel():
    def cancel(stage, share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Explanation(clustering_of(log_of(["ab"] * 40 + ["a"] * 40), HALVES), cancel)


def test_ids_and_the_numbering_of_other_tools_explain_nothing(tmp_path):
    rows = [
        f"{n},{n},{'ab'[n > 40]},{n},{n + 7},Variant {1 + (n > 40)},{1 + (n > 40)},{n // 2}"
        for n in range(1, 100)
    ]
    header = ",Case ID,Activity,Order,@@index,Variant,Variant index,fee"
    (tmp_path / "log.csv").write_text("\n".join([header, *rows]))
    assert list(descriptive(cotrace.read(tmp_path / "log.csv"))) == ["event:fee"]


def test_pm4pys_nan_is_no_value():
    log = log_of(["a", "a", "a"], [{"kind": kind} for kind in ("x", "nan", "y")])
    assert [column_of(log, view).values() for view in descriptive(log)] == [["x", "", "y"]]


def varied_clustering(order):
    """The same 900 cases in any order, with ties among variants, examples and attributes."""
    rng = random.Random(5)
    labels = [n % 3 for n in range(900)]
    plans = [rng.choices("abcde", [1 + 2 * c, 1, 1, 3 - c, 1], k=rng.randint(2, 6)) for c in labels]
    traces = [timed(plan, [n * rng.randint(1, 2) for n in range(len(plan))]) for plan in plans]
    attributes = [
        {"concept:name": f"c{n}", **dict.fromkeys(rng.sample("xy", 2), rng.gauss(c, 1))}
        for n, c in enumerate(labels)
    ]
    log = log_of([traces[n] for n in order], [attributes[n] for n in order])
    return clustering_of(log, [labels[n] for n in order])


@pytest.mark.parametrize("sampled", [200, 8000])
def test_row_order_changes_nothing(monkeypatch, sampled):
    monkeypatch.setattr(cases, "SAMPLE_CASES", sampled)
    orders = [random.Random(seed).sample(range(900), 900) for seed in range(3)]
    assert len({str(Explanation(varied_clustering(order))) for order in orders}) == 1


def test_hidden_ids_are_not_shown_and_change_nothing_else(monkeypatch):
    monkeypatch.setattr(cases, "SAMPLE_CASES", 200)
    clustering = varied_clustering(range(900))
    nameless = replace(clustering.log, ids=Column.of([None] * 900))
    found = Explanation(replace(clustering, log=nameless), original=Explanation(clustering))
    for hidden, shown in zip(found.profiles, Explanation(clustering).profiles, strict=True):
        assert (hidden.name, hidden.differences) == (shown.name, shown.differences)
        assert (hidden.typical.case, hidden.typical.position) == ("", shown.typical.position)


@pytest.mark.parametrize("layout", ["columns", "lifecycle"])
def test_a_case_lasts_from_its_first_start_and_working_is_not_waiting(tmp_path, layout):
    def at(hour):
        return (START + timedelta(hours=hour)).isoformat()

    rows = ["case,activity,start time,end time"]
    if layout == "lifecycle":
        rows = ["case,activity,lifecycle:transition,timestamp"]
    for case, hours in enumerate([72] * 40 + [1] * 40):
        for name, start, end in (("Repair", 0, hours), ("Close", hours + 2, hours + 3)):
            if layout == "columns":
                rows.append(f"c{case:02},{name},{at(start)},{at(end)}")
            else:
                rows.append(f"c{case:02},{name},start,{at(start)}")
                rows.append(f"c{case:02},{name},complete,{at(end)}")
    (tmp_path / "log.csv").write_text("\n".join(rows))
    slow, fast = Explanation(clustering_of(cotrace.read(tmp_path / "log.csv"), HALVES)).profiles
    assert (slow.duration, fast.duration) == (75 * 3600, 4 * 3600)
    assert (str(slow.time[0].phrase), slow.time[0].share) == ("working on Repair", 72 / 75)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_small_log_and_split_is_explained():
    for seed in range(30):
        rng = random.Random(seed)
        traces = [
            [
                {"concept:name": rng.choice("abc"), "x": rng.choice([1, 2, 5, "NA"])}
                | ({"hour": rng.randint(0, 9)} if rng.random() < seed % 3 / 2 else {})
                for _ in range(rng.randint(case == 0, 4))
            ]
            for case in range(rng.randint(2, 25))
        ]
        labels = [rng.choice([0, 0, 1, 3]) for _ in traces]
        found = explained(traces, labels)
        assert len(set(found.names)) == max(labels) + 1
        assert "nan" not in str(found)
        assert all(np.isfinite(row.effect) for row in found.compare(1, 1 + max(labels)).differences)
