from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from cotrace.traits.evidence import evidence, needed
from cotrace.traits.facts import holds
from cotrace.traits.table import flow
from cotrace.traits.trait import ALWAYS, AMOUNT, Term, Trait
from cotrace.traits.words import phrase, round_cut
from tests.explain.made import log_of

traces = st.lists(st.text("abc", min_size=1, max_size=6), min_size=1, max_size=8)


def plainly(trait, trace):
    if trait == ALWAYS:
        return True
    if trait.view == "activity":
        return trace.count(trait.key) > trait.cut
    if trait.view == "order":
        return 0 <= trace.find(trait.key[0]) < trace.find(trait.key[1])
    return trait.key in pairwise([None, *trace, None])


@given(traces, traces)
def test_one_logs_traits_are_found_in_another(first, second):
    own, other = flow(log_of(first).traces), flow(log_of(second).traces)
    traits = [ALWAYS, *map(own.trait, range(len(own)))]
    expected = [[plainly(trait, trace) for trait in traits] for trace in second]
    assert other.select(traits).toarray()[other.index].tolist() == expected


@given(traces)
def test_a_groups_counts_are_the_sum_of_its_rows(texts):
    found, labels = flow(log_of(texts).traces), np.arange(len(texts)) % 3 - 1
    rows = found.matrix.toarray()[found.index]
    assert (found.counts(labels, 2) == [rows[labels == c].sum(axis=0) for c in (0, 1)]).all()


@given(traces)
def test_orders_and_repeats_are_as_defined(texts):
    log = log_of(texts)
    for trait in (
        Trait("order", ("a", "b")),
        Trait("order", ("z", "a")),
        Trait("activity", "a", 2),
    ):
        assert holds(log, trait).tolist() == [plainly(trait, text) for text in texts]


def test_a_case_without_a_value_neither_has_a_trait_nor_lacks_it():
    log = log_of("aaaa", [{"x": -7}, {"x": 5}, {"x": 9}, {}])
    over_five, under_minus_five = Trait("case:x", AMOUNT, 5), Trait("case:x", AMOUNT, -5)
    assert holds(log, over_five).tolist() == [False, False, True, False]
    assert holds(log, Term(over_five, present=False)).tolist() == [True, True, False, False]
    assert holds(log, under_minus_five).tolist() == [True, False, False, False]
    assert [str(phrase(t)) for t in (over_five, under_minus_five)] == ["x > 5", "x < -5"]


@given(st.integers(-2000, 2000), st.integers(1, 500))
def test_a_round_cut_parts_its_two_values(low, width):
    values = [low / 8, (low + width) / 8]
    log = log_of("aa", [{"x": f"{value:.4f}"} for value in values])
    assert holds(log, Trait("case:x", AMOUNT, round_cut(AMOUNT, *values))).sum() == 1


def test_the_evidence_is_half_the_statistic_of_the_g_test():
    having, sizes = np.array([3, 20, 9]), np.array([30, 50, 11])
    g = chi2_contingency([having, sizes - having], lambda_="log-likelihood").statistic
    assert evidence(having, sizes) == pytest.approx(g / 2)


def test_groups_that_do_not_differ_seldom_give_the_evidence_needed():
    counts = np.random.default_rng(0).binomial(200, 0.2, (2, 500, 100))
    alarms = (evidence(counts, [200, 200]) >= needed(100)).any(axis=1)
    assert alarms.mean() <= 0.01
