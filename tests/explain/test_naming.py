import random
import re
from dataclasses import replace

import numpy as np
import pytest

import cotrace
from cotrace.explain import cases
from cotrace.explain.explanation import Explanation
from tests.explain.made import clustering_of, explained, log_of, timed


def test_steps_name_a_cluster_although_its_time_tells_it_better():
    quick = [timed("ab", [0, 1])] * 55 + [timed("axb", [0, 1, 1])] * 5
    slow = [timed("axb", [0, 1, 90])] * 36 + [timed("ab", [0, 90])] * 4
    assert explained(quick, slow).names == ["seldom with x", "mostly with x"]


def test_a_cluster_that_several_steps_mark_is_named_by_any_of_them():
    others = ["ab"] * 60
    assert explained(others, ["axb"] * 16 + ["ayb", "aby"] * 7).names[1] == "with x or y"


@pytest.mark.parametrize("sampled", [300, 8000])
def test_a_name_never_fits_mostly_other_clusters_cases(monkeypatch, sampled):
    monkeypatch.setattr(cases, "SAMPLE_CASES", sampled)
    large, small = ["ab"] * 2900 + ["axb"] * 100, ["axb"] * 60
    assert explained(large, small).names[1] == "mixed cases 2"


def test_every_name_of_a_random_split_is_distinct_and_mostly_its_own():
    rng = random.Random(3)
    groups = [
        [rng.choices("abcdef", [9 if n == g else 1 for n in range(6)], k=3) for _ in range(size)]
        for g, size in enumerate([400, 200, 60, 30, 10])
    ]
    found = explained(*groups)
    assert len(set(found.names)) == 5
    rules = [profile.rule for profile in found.profiles if profile.rule]
    assert len(rules) >= 2
    assert all(rule.precision > 0.5 for rule in rules)


def test_where_nothing_fits_half_of_a_cluster_its_own_step_is_mentioned():
    assert explained(["ab"] * 400, ["ab"] * 70 + ["axb"] * 30).names[1] == "30% with x"


def test_an_activity_is_named_without_its_completion():
    def events(*tasks):
        phases = ("start", "complete")
        return [{"concept:name": t, "lifecycle:transition": p} for t in tasks for p in phases]

    found = explained([events("Open", "Pay")] * 40, [events("Open")] * 30)
    assert found.names == ["with Pay", "without Pay"]
    assert str(found.profiles[0].rule.phrase) == "with Pay"


def test_without_is_said_only_if_no_case_has_it():
    others = ["axb"] * 100
    assert explained(["ab"] * 100, others).names[0] == "without x"
    assert explained(["ab"] * 99 + ["axb"], others).names[0] == "seldom with x"
    assert explained(["ab"] * 70 + ["axb"] * 30, others).names[0] == "only 30% with x"


def test_an_activity_is_preferred_to_a_step_that_fits_a_little_better():
    assert explained(["axb"] * 100, ["ab"] * 95 + ["abx"] * 5).names[0] == "with x"


def test_an_order_is_named_whatever_lies_between():
    early, late = ["tabp", "atbp", "abtp", "tapb"] * 15, ["pabt", "apbt", "abpt", "patb"] * 15
    assert explained(early, late).names == ["t before p", "p before t"]


def test_the_names_of_another_k_are_those_of_a_run_at_that_k(example):
    result = cotrace.cluster(example)
    assert list(map(str, result.explain().titles(2))) == result.at(2).names


def test_given_names_are_kept_as_text_and_no_other_name_repeats_them():
    clustering = clustering_of(
        log_of(["ab"] * 30 + ["ax"] * 30 + ["ay"] * 30), np.repeat([0, 1, 2], 30)
    )
    named = replace(clustering.partition, names=("<b>{0} {}", "with y", None))
    found = Explanation(replace(clustering, partitions={3: named}))
    assert found.names == ["<b>{0} {}", "with y", "with y (3)"]
    assert "&lt;b&gt;{0} {}" in found._repr_html_()


def test_two_bounds_on_one_measure_read_as_a_range():
    found = explained(*(["a" * length] * 30 for length in (7, 8, 9)))
    assert found.names[1] == "8 events"


@pytest.mark.parametrize(("low", "high"), [(45.5, 50.2), (0.95, 1.2), (49.99999, 50.00003)])
def test_a_bound_on_a_time_has_few_digits(low, high):
    found = explained(*([timed("ab", [0, hours])] * 30 for hours in (low, high)))
    assert not re.search(r"\.\d{4}", str(found))


def test_no_row_says_more_beside_a_lower_median():
    spread = [timed("ab", [0, 1])] * 110 + [timed("ab", [0, 40])] * 90
    even = [timed("ab", [0, 5])] * 100
    early = [timed("ab", [0, 0.5])] * 90
    rows = explained(spread, even + early).differences.dropna(subset="median_inside")
    more = rows[rows.trait.str.contains("over")]
    assert (more.median_inside >= more.median_outside).all()
    under = rows[rows.trait.str.contains("at most")]
    assert (under.median_inside <= under.median_outside).all()


def test_a_name_that_says_what_cases_lack_also_says_what_they_do():
    found = explained(["ad"] * 50, ["apd"] * 20 + ["ap"] * 10 + ["apx"] * 30)
    assert found.names[0] == "with d, without p"


def test_an_ending_is_named_after_the_activities_that_may_stand_for_it():
    others = ["aeb", "eab", "eba", "bea"] * 20
    ending, with_x = ["abe", "bae"] * 20, ["xaeb", "exab", "ebxa", "bexa"] * 6
    assert explained(others, ending + with_x).names[1] == "with x or ends with e"


def test_without_is_not_said_of_what_only_the_sample_at_hand_lacks():
    whole = clustering_of(log_of(["ab"] * 99 + ["axb"] * 101), [0] * 100 + [1] * 100)
    at_hand = np.arange(0, 200, 2)
    partition = replace(whole.partition, labels=whole.partition.labels[at_hand])
    sampled = replace(whole, log=whole.log.take(at_hand), partitions={2: partition})
    assert Explanation(sampled).names == ["seldom with x", "with x"]
