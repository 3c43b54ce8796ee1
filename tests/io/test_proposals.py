"""Roles are proposed where the contents support them, and asked for elsewhere."""

import random
from datetime import datetime, timedelta

import pytest

import cotrace
from cotrace._utils.errors import OptionsNeeded
from tests.io import exports
from tests.io.samples import text
from tests.io.test_exports import proposed

FLOWS = [("open", "check", "pay", "close"), ("open", "check", "refuse")]
MONDAY = datetime(2024, 3, 18)


def after(hours):
    return f"{MONDAY + timedelta(hours=hours):%Y-%m-%d %H:%M:%S}"


def asked(read, rows):
    """The message of a refusal that proposes nothing."""
    with pytest.raises(cotrace.InputError) as caught:
        read(text(rows))
    assert not isinstance(caught.value, OptionsNeeded)
    return str(caught.value)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("name", exports.EXPORTS)
def test_one_message_proposes_every_role(read, name, shuffled):
    header, *rows = exports.rows(name)
    if shuffled:
        random.Random(0).shuffle(rows)
    content = text([header, *rows])
    roles = read(content, **proposed(read, content)).roles
    _, case, activity, resource, time = exports.EXPORTS[name]
    assert (roles.case, *roles.activity, roles.time) == (case, activity, time)
    assert roles.resource == (None if name in ("Japanese", "French") else resource)


def test_two_columns_that_could_be_the_activity_are_a_question(read):
    steps = [(n, at, step) for n in range(30) for at, step in enumerate(FLOWS[n % 2])]
    rows = [[n, step, f"floor {at}", after(9 * n + at)] for n, at, step in steps]
    message = asked(read, [["case", "what", "where", "time"], *rows])
    assert "The activity may be 'where' or 'what'." in message


@pytest.mark.parametrize("seed", range(5))
def test_nothing_is_proposed_for_rows_without_a_process(read, seed):
    draw = random.Random(seed)
    rows = [
        [f"c{n // 2}", "fm"[n // 2 % 2], after(draw.randrange(9000)), draw.choice("uvwxyz")]
        for n in range(400)
    ]
    assert "'visitor': 200 values" in asked(read, [["visitor", "sex", "day", "theme"], *rows])


def test_a_time_is_proposed_only_if_the_activities_follow_it(read):
    draw = random.Random(0)
    header = ["case", "activity", "loaded", "written"]
    events = [(n, step, 9 * n + at) for n in range(30) for at, step in enumerate(FLOWS[n % 2])]
    rows = [[n, step, after(draw.randrange(900, 999)), after(at)] for n, step, at in events]
    assert proposed(read, text([header, *rows])) == {"time_column": ("written",)}
    rows = [[*row[:2], after(900 + place), row[3]] for place, row in enumerate(rows)]
    assert "'loaded', 'written' could be the time" in asked(read, [header, *rows])


def test_a_time_that_scrambles_the_process_is_a_question_whatever_its_name(read):
    draw = random.Random(0)
    events = [(n, step, 9 * n + at) for n in range(30) for at, step in enumerate(FLOWS[n % 2])]
    rows = [[n, step, after(draw.randrange(900, 999)), after(at)] for n, step, at in events]
    both = text([["case", "activity", "timestamp", "written"], *rows])
    assert proposed(read, both) == {"time_column": ("written",)}
    alone = [["case", "activity", "loaded"], *(row[:3] for row in rows)]
    assert "'loaded' could be the time" in asked(read, alone)


def test_skipping_is_not_proposed_for_most_of_a_table(read):
    rows = [["" if at else n, step] for n in range(5) for at, step in enumerate(FLOWS[0])]
    assert "row 3 has no case id" in asked(read, [["case", "activity"], *rows])


def test_a_case_may_take_two_columns(read, tmp_path):
    draw = random.Random(0)
    rows = [["order", "item", "activity", "timestamp"]]
    for order in range(40):
        for item in (10, 20, 30):
            hours = [2 * order + item / 100 + step for step in range(4)]
            steps = zip(draw.choice(FLOWS), hours, strict=False)
            rows += [[order, item, step, after(at)] for step, at in steps]
    assert proposed(read, text(rows))["case_column"] == ("order", "item")
    (tmp_path / "items.csv").write_text("item,order,colour\n20,0,red\n")
    log = read(text(rows), case_column=["order", "item"], cases=tmp_path / "items.csv")
    assert (len(log), log.case_ids[:2]) == (120, ["0+10", "0+20"])
    assert len(log.traces.variants.counts) == 2
    assert log.case_attributes["colour"].values()[:3] == ["", "red", ""]
    plus = read("a,b,activity\n1+,2,x\n1,+2,x\n", case_column=["a", "b"])
    assert len(plus) == 2


@pytest.mark.parametrize("blanks", [0, 1])
def test_a_counter_orders_the_events_of_one_time(read, blanks):
    rows = [
        [n, step, after(9 * n + place // 2), 7 * (n + place) % 5, 2 * place + 1]
        for n in range(12)
        for place, step in sorted(enumerate(FLOWS[0]), key=lambda pair: pair[1])
    ]
    rows += [[12, "open", after(500), 1, ""]] * blanks
    log = read(text([["case", "activity", "time", "cost", "tick"], *rows]))
    assert {tuple(log.traces.named(case)) for case in range(12)} == {FLOWS[0]}
    assert "by 'tick'" in log.notices[0]


MILESTONES = [
    ["state", "parcel", "packed", "sent"],
    *(
        [("home", "lost")[n % 2], f"p{n}", after(n), "" if n % 2 else after(n + 5)]
        for n in range(9)
    ),
]
SEQUENCES = [
    ["weight", "May", "June", "July"],
    *(
        [n % 3 + 0.5, "packed", "packed" if n % 2 else "sent", "" if n % 2 else "sent"]
        for n in range(9)
    ),
]


@pytest.mark.parametrize(
    ("rows", "first"), [(MILESTONES, ["packed", "sent"]), (SEQUENCES, ["packed", "sent", "sent"])]
)
@pytest.mark.slow
def test_a_table_with_a_row_a_case_gets_code_that_makes_it_a_log(
    read, rows, first, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    reason, *code = asked(read, rows).splitlines()
    assert "one row a case" in reason
    exec("\n".join(map(str.strip, code)), {})
    log = cotrace.read("events.csv")
    assert (len(log), log.traces.named(0)) == (9, first)


def test_cases_of_one_event_get_a_notice(read):
    log = read(text([["case", "activity"], *([n, "call"] for n in range(20))]))
    assert "have one event" in log.notices[0]
