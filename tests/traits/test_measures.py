import json
import math
import random
from itertools import accumulate

import pytest

import cotrace
from cotrace.traits.measures import Measure, decide
from tests.explain.made import log_of, timed


def values(log, measure):
    [found] = decide(log, [measure])
    return [None if math.isnan(value) else value for value in found.values(log).tolist()]


def event(name, **attributes):
    return {"concept:name": name, **attributes}


def test_an_amount_on_every_row_counts_once_and_one_that_varies_is_summed():
    log = log_of(
        [
            [event("a", price=50, cost=1), event("b", price=50, cost=2), event("c", price=50)],
            [event("a", price=70, cost=3), event("b", price=70, cost=5)],
            [event("a", price="NA")],
        ]
    )
    assert values(log, "price") == [50, 70, None]
    assert values(log, "cost") == [3, 8, None]
    assert values(log, "sum:price") == [150, 140, None]
    assert values(log, "last:cost") == [2, 5, None]
    assert values(log, "mean:cost") == [1.5, 4, None]
    assert "counts once" in str(decide(log, ["price"])[0].note)


def test_a_fixed_fee_is_due_each_time():
    log = log_of([["Order", *[event("Remind", fee=5)] * times] for times in (1, 3)])
    assert values(log, "fee") == [5, 15]


def test_equal_instalments_are_a_question_that_a_prefix_answers():
    log = log_of([["Order", event("Card", paid=100), event("Cash", paid=100)]] * 3)
    with pytest.raises(cotrace.InputError, match=r"has 100, 100.*'sum:paid'.*'last:paid'"):
        decide(log, ["paid"])
    assert values(log, "sum:paid") == [200] * 3


def test_a_fine_that_is_raised_is_not_summed_without_asking():
    log = log_of(
        [[event("Fine", due=30 + n), "Send", event("Penalty", due=70 + n)] for n in range(20)]
    )
    with pytest.raises(cotrace.InputError, match="has 30, 70"):
        decide(log, ["due"])


@pytest.mark.parametrize("drift", [0, -1000])
def test_a_running_balance_is_a_question_but_costs_that_depend_on_the_activity_are_not(drift):
    rng = random.Random(0)
    traces = []
    for _ in range(200):
        balances = accumulate(round(rng.gauss(drift, 100)) for _ in range(5))
        costs = [round(rng.gauss(usual, 5)) for usual in (30, 60, 90, 50, 40)]
        rows = zip("abcde", balances, costs, strict=True)
        traces.append([event(a, balance=9000 + b, cost=c) for a, b, c in rows])
    with pytest.raises(cotrace.InputError, match="last:balance"):
        decide(log_of(traces), ["balance"])
    assert decide(log_of(traces), ["cost"])[0].counting == "sum"


def test_durations_are_summed_as_hours_even_if_they_rise():
    efforts = [[f"{case + step}:30:00" for step in range(3)] for case in range(40)]
    log = log_of([[event(a, effort=e) for a, e in zip("abc", own, strict=True)] for own in efforts])
    [decided] = decide(log, ["effort"])
    assert decided.values(log)[:2].tolist() == [4.5, 7.5]


def test_a_stored_measure_counts_another_log_as_it_counted_the_first():
    def month(revised):
        prices = [[50, 50, 60 if case < revised else 50] for case in range(40)]
        return log_of(
            [[event(a, price=p) for a, p in zip("abc", ps, strict=True)] for ps in prices]
        )

    [decided] = decide(month(revised=1), ["price"])
    stored = Measure.from_dict(json.loads(json.dumps(decided.to_dict())))
    assert stored.values(month(revised=30)).sum() == 30 * 60 + 10 * 50
    assert math.isnan(stored.values(log_of(["a"]))[0])


@pytest.mark.parametrize("damage", [{"kind": "size"}, {"view": 3}, {"counting": "x"}, {"x": 1}])
def test_a_damaged_measure_is_refused(damage):
    with pytest.raises(ValueError, match="not a measure"):
        Measure.from_dict({"text": "a", "kind": "amount", "view": "case:a"} | damage)


def test_an_amount_is_read_as_people_write_it_or_the_value_is_shown():
    amounts = ["1,200.50", "400.00-", "35"]
    assert values(log_of("abc", [{"x": x} for x in amounts]), "x") == [1200.5, -400, 35]
    with pytest.raises(cotrace.InputError, match="about 7"):
        decide(log_of("abcd", [{"x": x} for x in [*amounts, "about 7"]]), ["x"])


def test_the_time_from_one_activity_to_the_next_of_another():
    log = log_of([timed("babab", [0, 1, 3, 4, 9]), timed("ba", [0, 0]), timed("ab", [2, 2]), "c"])
    assert values(log, "a -> b") == [7200, None, 0, None]
    assert values(log, "a→a") == [3 * 3600, None, None, None]
    with pytest.raises(cotrace.InputError, match="no activity 'z'"):
        decide(log, ["a -> z"])


def test_outcomes_have_rates():
    traces = [
        [event("a", state="open"), event("b", state="won", late="yes")],
        [event("a", state="won"), event("c", state="lost")],
        [event("a")],
    ]
    log = log_of(traces, [{"paid": "True"}, {"paid": "false"}, {}])
    assert values(log, "paid") == [1, 0, None]
    assert values(log, "late") == [1, 0, 0]
    assert values(log, "state=won") == [1, 1, None]
    assert values(log, "last:state=won") == [1, 0, None]
    assert values(log, "c") == [0, 1, 0]
    each = {str(found.label): found.values(log)[:2].tolist() for found in decide(log, ["state"])}
    assert each == {
        "last state = lost": [0, 1],
        "last state = open": [0, 0],
        "last state = won": [1, 0],
    }


def test_a_key_may_hold_the_signs_of_the_syntax():
    log = log_of(["a", "b"], [{"sum:net=gross": 4}, {"sum:net=gross": 6}])
    assert values(log, "sum:net=gross") == [4, 6]


@pytest.mark.parametrize(
    ("measure", "message"),
    [("amuont", "amount"), ("note", "is not a number"), ("note=maybe", "maybe")],
)
def test_what_cannot_be_measured_is_named(measure, message):
    log = log_of(["a"] * 20, [{"amount": n, "note": f"note {n}"} for n in range(20)])
    with pytest.raises(cotrace.InputError, match=message):
        decide(log, [measure])


def test_the_figures_reach_the_table_the_explanation_and_the_summary(tmp_path):
    rows = [
        f"c{n},{activity},{100 + n if n < 30 else 1000},{'yes' if n % 3 == 0 else 'no'}"
        for n in range(50)
        for activity in ("ab" if n < 30 else "axb")
    ]
    (tmp_path / "log.csv").write_text("\n".join(["case,activity,price,late", *rows]))
    result = cotrace.cluster(tmp_path / "log.csv", k=2, measure=["price", "late"])
    result.save(tmp_path / "out", report=False)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["measures"]["price"]["sum"] == [3435, 20_000]
    assert summary["measures"]["price"]["median"] == [114.5, 1000]
    assert summary["measures"]["late"]["rate"] == [10 / 30, 7 / 20]
    assert "--measure price late" in summary["command"]
    assert "3,435" in str(result)
    assert "20,000" in str(result.explain())
    assert result.measures.query("measure == 'price'")["mean"].tolist() == [114.5, 1000]


def test_a_mistyped_measure_is_refused_before_the_search(example):
    def progress(stage, share):
        assert stage == "reading"

    with pytest.raises(cotrace.InputError, match="amount"):
        cotrace.cluster(example, measure=["amuont"], progress=progress)


def test_a_shared_page_has_no_rate_that_names_a_person():
    traces = [
        [event(name, **{"org:resource": who, "kind": "rush"}) for name in ("Open", step)]
        for who, step in [("Clerk Alpha", "Ask Clerk Beta"), ("Clerk Beta", "Close")] * 20
    ]
    measures = ["org:resource", "Ask Clerk Beta", "kind=rush", "Close"]
    result = cotrace.from_labels(log_of(traces), [1, 2] * 20, measure=measures)
    page = result.report(anonymous=True)
    assert "Alpha" not in page
    assert "Beta" not in page
    assert "Close" in page


def test_any_result_can_be_measured_afterwards_and_shared(example):
    result = cotrace.from_labels(example, attribute="channel").measure("amount", "Refund")
    assert result.command.endswith("--measure amount Refund -o clusters")
    frame = result.log.to_dataframe().groupby("case:concept:name").first()
    expected = frame.groupby("case:channel")["case:amount"].sum()
    sums = result.measures.query("measure == 'amount'")["sum"]
    assert sums.tolist() == pytest.approx(expected[result.names].tolist())
    assert f"{sums.iloc[0]:,.0f}" in result.report(anonymous=True)


def test_a_cost_on_both_the_start_and_the_completion_counts_once():
    def step(name, **attributes):
        return [
            event(name, **attributes, **{"lifecycle:transition": transition})
            for transition in ("start", "complete")
        ]

    order, remind = step("Order", cost=3, price=50), step("Remind", cost=4, price=50, fee=5)
    log = log_of([order + remind, order + remind + remind])
    assert values(log, "cost") == [7, 11]
    assert values(log, "fee") == [5, 10]
    assert values(log, "price") == [50, 50]
    assert values(log, "sum:cost") == [14, 22]


def test_an_attribute_without_any_value_has_no_rate():
    assert values(log_of(["ab", "ac"], [{"price": ""}, {}]), "price") == [None, None]
