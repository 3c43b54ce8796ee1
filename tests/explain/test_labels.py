import re
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from cotrace._utils.text import printable
from cotrace._utils.wording import short_labels
from cotrace.explain.explanation import Explanation
from tests.explain.made import clustering_of, log_of

CLAIMS = [
    f"Claim For Travel Expenses {verb} by {role}"
    for verb, role in product(["SUBMITTED", "REJECTED", "SAVED"], ["EMPLOYEE", "SUPERVISOR"])
]
words = st.lists(st.sampled_from(["check", "checks", "the", "order", "x", " ", "…", "_", "\n"]))


@given(st.text("abc _+", max_size=90), st.integers(10, 60))
def test_a_name_without_rivals_fits(name, most):
    assert len(short_labels([name], most)[name]) <= most


@given(st.sets(words.map(" ".join)), st.integers(10, 30))
def test_no_two_labels_look_alike_on_a_page(names, most):
    shown = {" ".join(printable(label).split()) for label in short_labels(names, most).values()}
    assert len(shown) == len(names)


def test_the_word_that_differs_is_kept():
    labels = short_labels(CLAIMS, 28)
    assert labels[CLAIMS[0]] == "Claim For…SUBMITTED by EMPLOYEE"
    for name, label in labels.items():
        verb, _, role = name.split()[-3:]
        assert verb in label
        assert role in label
        assert len(label) < len(name)


def test_a_difference_deep_in_a_long_name_without_spaces_gives_a_short_label():
    names = ["x" * 5000 + digit + "x" * 5000 for digit in "12"]
    first, second = short_labels(names, 28).values()
    assert ("1" in first, "2" in second) == (True, True)
    assert len(first) < 60


def test_invisible_differences_are_spelled_out_only_where_they_matter():
    labels = short_labels(["Pay", "Pay ", "Pay\u200b", "é", "e\u0301", "Ship  it "])
    expected = ["Pay", "“Pay␣”", "“Pay\\u200b”", "é", "“e\\u0301”", "Ship  it "]
    assert list(labels.values()) == expected


def test_a_name_with_two_long_activities_tells_them_apart():
    first, second = CLAIMS[0], CLAIMS[2]
    traces = (
        [[first, second]] * 30 + [[first, "b"]] * 30 + [[second]] * 30 + [[first, second, "b"]] * 9
    )
    name = Explanation(
        clustering_of(log_of(traces), [0] * 30 + [1] * 30 + [2] * 30 + [0] * 9)
    ).names[0]
    assert "SUBMITTED" in name
    assert "REJECTED" in name


def test_rules_and_variants_tell_an_activity_from_its_twin_with_a_space():
    found = Explanation(
        clustering_of(log_of([["Pay"]] * 40 + [["Pay "]] * 40), [0] * 40 + [1] * 40)
    )
    assert [str(p.rule.phrase) for p in found.profiles] != ["with Pay", "with Pay "]
    assert re.search(r"100% take these steps\) +“Pay␣”", str(found))
    assert found.profiles[1].variants[0].activities == ("Pay ",)
