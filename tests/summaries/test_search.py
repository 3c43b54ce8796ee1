import pickle
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from cotrace import InputError, TraceIndex
from cotrace.search import matches, pairs, scan
from cotrace.search.matches import Position
from tests.summaries.oracles import distance, log_of, mutants, reduced

logs = st.lists(st.text("abc", max_size=7), min_size=1, max_size=12)


def ranked(traces, query, *, own=None, measure=distance):
    found = sorted((measure(query, t), case) for case, t in enumerate(traces) if case != own)
    return [(f"c{case}", apart, case) for apart, case in found]


def all_pairs(traces, limit, measure=distance):
    every = combinations(range(len(traces)), 2)
    return sorted((a, d, b) for a, b in every if (d := measure(traces[a], traces[b])) <= limit)


def listed(found):
    return [(pair.positions[0], pair.distance, pair.positions[1]) for pair in found]


@given(logs, st.text("abcxy", max_size=9), st.integers(0, 5), st.integers(1, 14))
def test_search_equals_the_textbook_scan(traces, typed, limit, count):
    index, last = TraceIndex(log_of(traces)), len(traces) - 1
    for query, wanted in [
        (list(typed), ranked(traces, typed)),
        (f"c{last}", ranked(traces, traces[last], own=last)),
    ]:
        assert index.nearest(query, count) == wanted[:count]
        assert index.within(query, limit) == [match for match in wanted if match[1] <= limit]


@given(logs, st.integers(0, 4))
def test_all_pairs_equal_the_textbook_scan(traces, limit):
    found = TraceIndex(log_of(traces)).pairs(limit)
    assert listed(found) == all_pairs(traces, limit)
    assert len(found) == len(found.to_frame()) == len(listed(found))


@pytest.mark.parametrize(("symbols", "length"), [(3, 900), (20, 40), (700, 600)])
def test_no_match_is_missed_when_tokens_share_bits_and_work_is_cut_up(symbols, length, monkeypatch):
    monkeypatch.setattr(scan, "_FITTED", 7)
    monkeypatch.setattr(scan, "_SYMBOLS", 5000)
    monkeypatch.setattr(scan, "_STEP", 20_000)
    monkeypatch.setattr(pairs, "_SIDE_SYMBOLS", 60 * length // 4)
    monkeypatch.setattr(scan, "_TABLE_SEQUENCES", 0)
    traces = mutants(symbols, 120, symbols=symbols, length=length, edits=12)
    index, measure = TraceIndex(log_of(traces)), Levenshtein.distance
    for case in range(0, 120, 15):
        wanted = ranked(traces, traces[case], measure=measure)
        assert index.nearest(traces[case], 40) == wanted[:40]
        for limit in (3, 9, 200):
            assert index.within(traces[case], limit) == [m for m in wanted if m[1] <= limit]
    assert listed(index.pairs(8)) == all_pairs(traces, 8, measure)


@pytest.mark.parametrize("table", [0, 1000])
@pytest.mark.parametrize("kept", [500, 10**6])
def test_repeated_traces_are_listed_in_log_order_every_time(table, kept, monkeypatch):
    monkeypatch.setattr(scan, "_TABLE_SEQUENCES", table)
    monkeypatch.setattr(matches, "_MOST_KEPT", kept)
    traces = mutants(1, 30, symbols=3, length=5) * 8
    index = TraceIndex(log_of(traces))
    for case in (0, 7, 37, 239, 0):
        wanted = ranked(traces, traces[case], own=case)
        for count in (1, 10, 60):
            assert index.nearest(f"c{case}", count) == wanted[:count]
        for limit in (0, 1, 2, 9):
            assert index.within(f"c{case}", limit) == [m for m in wanted if m[1] <= limit]


def test_search_on_a_summary_is_exact_on_the_summaries():
    traces = mutants(3, 50, symbols=8, length=16)
    index = TraceIndex(log_of(traces), topics=3)
    short = [reduced(map(index.summary.mapping.get, trace)) for trace in traces]
    assert index.nearest("c4", 7) == ranked(short, short[4], own=4)[:7]
    assert index.nearest([*traces[4], "new", "new"], 7) == ranked(short, [*short[4], "new"])[:7]
    assert index.description == "exact search on summaries by 3 topics"


def test_the_papers_search_gives_true_distances_and_can_miss(caplog):
    traces = ["aaa", "aba", "aaaa", "aaaaaaa"]
    index = TraceIndex(log_of(traces), by="activity", approximate=True)
    assert "can miss matches" in caplog.text
    assert index.within("c0", 1) == [("c2", 1, 2)]
    assert index.nearest("c0", 2) == [("c2", 1, 2), ("c3", 4, 3)]
    assert index.within(list("aaa"), 1) == [("c0", 0, 0), ("c2", 1, 2)]
    assert listed(index.pairs(1)) == [(0, 1, 2)]
    assert listed(TraceIndex(log_of(traces)).pairs(1)) == [(0, 1, 1), (0, 1, 2)]


@given(st.text("abcxy", max_size=8), st.text("abc", max_size=8))
def test_the_edits_turn_the_query_into_the_match(query, trace):
    edits = TraceIndex(log_of([trace])).edits(list(query), "c0")
    steps = list(query)
    for edit in reversed(edits):
        assert edit.old == (None if edit.kind == "insert" else query[edit.at])
        steps[edit.at : edit.at + (edit.old is not None)] = [edit.new] if edit.new else []
    assert ("".join(steps), len(edits)) == (trace, distance(query, trace))


def test_batches_answer_each_query():
    index = TraceIndex(log_of(["ab", "abc", "cc"], ids=["7", "8", "9"]))
    queries = [7, ["c"], Position(2)]
    assert index.nearest_each(queries, 1) == [[("8", 1, 1)], [("9", 1, 2)], [("7", 2, 0)]]
    assert index.within_each(queries, 1) == [[("8", 1, 1)], [("9", 1, 2)], []]


def test_a_shared_id_is_not_resolved_to_one_trace():
    index = TraceIndex(log_of(["a", "b", "ab", "a"], ids=["x", "y", "x", None]))
    with pytest.raises(InputError, match=r"2 traces have the id 'x'.*0, 2"):
        index.nearest("x", 1)
    assert index.nearest(Position(0), 1) == [("", 0, 3)]
    assert index.nearest("y", 1) == [("x", 1, 0)]


@pytest.mark.parametrize("typed", ["ORDER-7017", "order-7071x", "oder-7017", "7017", "order 7017"])
def test_a_mistyped_id_gets_the_closest_ones(typed):
    ids = [f"order-{number:04}" for number in range(8000)]
    meant = "order-7071" if typed.endswith("x") else "order-7017"
    with pytest.raises(InputError, match=f"the closest ids are '{meant}', "):
        TraceIndex(log_of(["a"] * len(ids), ids=ids)).nearest(typed)


def test_an_unseen_activity_is_noted_with_a_guess(caplog):
    TraceIndex(log_of([["Pay+start", "Pay+complete"]])).nearest(["Pay"], 1)
    assert "'Pay' is not in the log (did you mean 'Pay+complete', 'Pay+start'?)" in caplog.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.nearest("c9"), "no case 'c9'.*'c0', 'c1'"),
        (lambda index: index.nearest(Position(-1)), "at 0 to 1"),
        (lambda index: index.nearest("c0", 0), "1 or more"),
        (lambda index: index.within("c0", 1.5), "whole number"),
        (lambda index: index.within("c0", None), "whole number"),
        (lambda index: index.pairs(-1), "0 or more"),
        (lambda index: index.nearest([1, 2]), "list of activities"),
        (lambda index: index.nearest_each("c0"), "list of queries"),
        (lambda index: TraceIndex(index.log, approximate=True), "add by="),
        (lambda index: TraceIndex(index.log, topic=2), "did you mean 'topics'"),
    ],
)
def test_bad_queries_get_a_message(call, message):
    with pytest.raises(InputError, match=message):
        call(TraceIndex(log_of(["a", "b"])))


def test_too_many_pairs_are_refused_before_memory_runs_out(monkeypatch):
    monkeypatch.setattr(pairs, "MOST_PAIRS", 2)
    monkeypatch.setattr(scan, "_TABLE_SEQUENCES", 0)
    with pytest.raises(InputError, match="smaller within"):
        TraceIndex(log_of("abcd")).pairs(1)


def test_an_index_and_its_blocks_of_pairs_can_be_sent_to_another_process():
    index = pickle.loads(pickle.dumps(TraceIndex(log_of(["ab", "abc", "cc"]), topics=3)))
    scanner = index.pairs(1).catalog.scanner
    task = pickle.loads(pickle.dumps((pairs.pairs_in, scanner, 1, pairs.blocks(scanner, 1)[0])))
    assert task[0](*task[1:]).shape == (3, 1)
