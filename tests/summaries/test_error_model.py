from itertools import combinations, product
from math import ceil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cotrace
from cotrace.summaries import accuracy
from tests.summaries.oracles import distance, log_of, mutants, reduced

traces = st.text("abcdef", max_size=14)
mappings = st.text("xyz", min_size=6, max_size=6)


def summaries(pair, mapping, *, reduce):
    """The two traces as cotrace summarizes them, when an attribute holds the mapping."""
    every = [*pair, "abcdef"]
    mapped = [trace.translate(str.maketrans("abcdef", mapping)) for trace in every]
    found = cotrace.summarize(log_of(every, part=mapped), by="part", reduce=reduce).sequences
    return found.named(0), found.named(1)


@given(traces, traces, mappings)
def test_theorem_6_1_an_unreduced_summary_contracts(p, q, mapping):
    assert distance(*summaries((p, q), mapping, reduce=False)) <= distance(p, q)


@given(traces, traces, mappings)
def test_theorem_6_2_lengths_can_prove_contraction(p, q, mapping):
    p += "a" * 28 * (len(q) % 2)
    fp, fq = summaries((p, q), mapping, reduce=True)
    if abs(len(p) - len(q)) >= max(len(fp), len(fq)):
        assert distance(fp, fq) <= distance(p, q)
    # The theorem's second rule never applies, since a summary is no longer than its trace.
    assert abs(len(fp) - len(fq)) <= max(len(p), len(q))


@given(traces, traces, mappings)
def test_a_reduced_summary_at_most_doubles_a_distance(p, q, mapping):
    assert ceil(distance(*summaries((p, q), mapping, reduce=True)) / 2) <= distance(p, q)


def test_the_factor_of_two_holds_for_all_short_strings_and_is_reached():
    strings = ["".join(letters) for n in range(5) for letters in product("abc", repeat=n)]
    short = cotrace.summarize(log_of(strings), by="activity").sequences.strings()
    pairs = combinations(zip(strings, short, strict=True), 2)
    assert max(distance(fp, fq) / distance(p, q) for (p, fp), (q, fq) in pairs) == 2


def test_the_measures_match_a_count_over_all_pairs():
    every = mutants(1, 40, symbols=4, length=12, edits=4)
    summary = cotrace.summarize(log_of(every), topics=3)
    short = [reduced(map(summary.mapping.get, trace)) for trace in every]
    pairs = list(combinations(range(40), 2))
    both = [(distance(every[a], every[b]), distance(short[a], short[b])) for a, b in pairs]
    measured = summary.accuracy()
    assert measured.violations == sum(s > d for d, s in both) / len(pairs) > 0
    assert measured.proved == sum(
        abs(len(every[a]) - len(every[b])) >= max(len(short[a]), len(short[b])) for a, b in pairs
    )
    for limit in (0, 1, 3, 99):
        true, found = [s for d, s in both if d <= limit], [d for d, s in both if s <= limit]
        assert measured.recall(limit) == sum(s <= limit for s in true) / len(true)
        wrong = sum(d > limit for d in found) / len(found)
        assert measured.false_positive_rate(limit) == pytest.approx(wrong)


def test_a_summary_by_attributes_is_measured_against_activity_and_attributes():
    log = log_of(["ab", "ab"], who=["xx", "yy"])
    measured = cotrace.summarize(log, by="who", reduce=False).accuracy()
    assert (measured.violations, measured.recall(1), measured.recall(2)) == (0, None, 1)


def test_a_large_log_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(accuracy, "MOST_CASES", 10)
    measured = cotrace.summarize(log_of(["ab", "ba"] * 10), topics=1).accuracy()
    assert measured.pairs == 45
    assert "a sample of 10 cases" in str(measured)


def test_one_case_has_no_pairs():
    measured = cotrace.summarize(log_of(["ab"]), topics=1).accuracy()
    assert (measured.pairs, measured.violations, measured.false_positive_rate(3)) == (0, 0, None)
