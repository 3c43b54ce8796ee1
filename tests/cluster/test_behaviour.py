"""The default criterion, against textbook twins and on logs whose groups are known."""

import json
import math
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import cotrace
from benchmarks import recovery
from benchmarks.process_trees import Recipe, made_log, unrelated_log
from cotrace import InputError
from cotrace._utils import parallel
from cotrace.clustering.behaviour.mixture import Mixture
from cotrace.clustering.behaviour.rows import Rows
from cotrace.clustering.behaviour.sample import separate_groups
from cotrace.clustering.behaviour.separation import Separation
from cotrace.clustering.behaviour.traits import Sources, natural_cuts


def table(traces, **columns):
    """A table of these traces; each further column has a value for each case."""
    rows = [
        {"case": f"c{case}", "activity": activity, **{k: v[case] for k, v in columns.items()}}
        for case, trace in enumerate(traces)
        for activity in trace
    ]
    return pd.DataFrame(rows)


def recovered(result, groups):
    """The adjusted Rand index against the groups of the cases c0, c1 and so on."""
    return adjusted_rand_score([groups[int(i[1:])] for i in result.case_ids], result.labels)


def random_traces(seed, count=40):
    rng = random.Random(seed)
    return ["".join(rng.choices("abcd", k=rng.randint(1, 5))) for _ in range(count)]


@pytest.fixture(scope="module")
def versions():
    """Four versions of one process, and each case's version."""
    events = made_log(Recipe(groups=4, cases=600, changes=5, noise=0.1), seed=7)
    return events.drop(columns="group"), events.groupby("case")["group"].first()


def test_the_probabilities_are_those_of_the_model_written_out():
    traces = random_traces(0)
    labels = np.array([trace[0] in "ab" for trace in traces], int)
    log = cotrace.read(table(traces))
    mixture = Mixture.fit(log, labels, 2)
    weights = mixture.view_weights

    def steps(trace):
        return set(pairwise("^" + trace + "$"))

    def shrunk(members, has, could):
        overall = sum(map(has, traces)) / sum(map(could, traces))
        return (sum(map(has, members)) + overall) / (sum(map(could, members)) + 1)

    def coin(members, trace, has, could):
        if not could(trace) or not any(map(has, traces)):
            return 0
        rate = shrunk(members, has, could)
        return math.log(rate if has(trace) else 1 - rate)

    def score(trace, members):
        total = math.log(len(members))
        for a in "abcd":
            once, twice = (lambda t, a=a, n=n: t.count(a) > n for n in (0, 1))
            total += weights["activity"] * coin(members, trace, once, bool)
            total += weights["repeated activity"] * coin(members, trace, twice, once)
        for step in steps(trace):
            rate = shrunk(
                members,
                lambda t, step=step: step in steps(t),
                lambda t, step=step: sum(source == step[0] for source, _ in steps(t)),
            )
            total += weights["transition"] * math.log(rate)
        return total

    clusters = [[t for t, label in zip(traces, labels, strict=True) if label == c] for c in (0, 1)]
    odds = np.exp([[score(trace, members) for members in clusters] for trace in traces])
    expected = odds / odds.sum(axis=1, keepdims=True)
    assert mixture.probabilities(log) == pytest.approx(expected, abs=1e-4)


def test_the_score_is_the_formula_of_the_manual_written_out():
    traces = random_traces(1, 90)
    rows = Rows.of(cotrace.read(table(traces)), Sources())
    labels = np.arange(len(rows)) % 3
    has, cluster = rows.matrix[rows.index].astype(float), labels[rows.index]
    members = [has[cluster == c] for c in range(3)]
    columns, parents = rows.traits.columns, rows.traits.parents
    kinds = ["step" if t.view == "transition" else "repeat" if t.cut else "act" for t in columns]
    used = np.flatnonzero(rows.importance)
    rates = has.sum(axis=0) / has[:, parents].sum(axis=0)
    residuals = has - has[:, parents] * rates

    def entropy(counts):
        return -sum(count * math.log(count / sum(counts)) for count in counts if count) / 90

    def coin(cases, t):
        return entropy([cases[:, t].sum(), cases[:, parents[t]].sum() - cases[:, t].sum()])

    def chain(cases):
        steps = [t for t in used if kinds[t] == "step"]
        forks = ([t for t in steps if parents[t] == parent] for parent in set(parents))
        return sum(entropy(cases[:, fork].sum(axis=0)) for fork in forks)

    information = decided = 0
    confined = Counter()
    for t in used:
        alike = (other for other in used if kinds[other] == kinds[t])
        u = 1 / sum(np.corrcoef(residuals[:, t], residuals[:, o])[0, 1] ** 4 for o in alike)
        if kinds[t] == "act":
            removed = coin(has, t) - sum(coin(cases, t) for cases in members)
            information += removed
            decided += u * (removed / (coin(has, t) + 0.1)) ** 2
        could = [(cases[:, parents[t]].sum(), cases[:, t].sum()) for cases in members]
        support = sum(n * (h / n / rates[t]) ** 0.25 for n, h in could if n)
        support = (support / has[:, parents[t]].sum()) ** (4 / 3)
        share = has[:, t].mean()
        c = 1.3 * share / (share + 0.3) / (1 - rates[t] / 2) ** 3
        confined[kinds[t] == "act"] += u * c * (1 - support) ** 3
    gain, sizes = chain(has) - sum(map(chain, members)), entropy(list(map(len, members)))
    separation = (
        math.log(1 + decided + confined[True])
        + 0.25 * math.log(1 + information)
        + math.log(1 + confined[False])
        + 0.2 * (gain - sizes)
        + 0.2 * max(0, gain - 1.5 * sizes)
        - 0.5 * math.log(max(sizes, 0.2))
    )
    shares = [cases[:, 1:].mean(axis=0) for cases in members]
    overlap = sum(
        max(p @ q / (p @ p + q @ q - p @ q) for q in shares if q is not p) - 0.2 for p in shares
    )
    found = Separation(rows).score(rows.counts(labels[None], 3)[0], np.array([90]))
    assert found == pytest.approx(separation - 0.4 * overlap, abs=1e-3)


def test_a_lone_choice_gains_a_chain_nothing_and_tied_choices_do():
    rng = random.Random(0)
    firsts, seconds = rng.choices("ab", k=400), rng.choices("cd", k=400)

    def gain(traces):
        rows = Rows.of(cotrace.read(table(traces)), Sources())
        labels = np.zeros((1, len(rows)), int)
        labels[0, rows.index] = [first == "a" for first in firsts]
        separation = Separation(rows)
        return separation.gain_beyond_a_choice(separation.terms(rows.counts(labels, 2)).sum(axis=1))

    lone = [f"s{a}m{b}e" for a, b in zip(firsts, seconds, strict=True)]
    assert gain(lone) == pytest.approx(0, abs=0.01)
    assert gain([f"s{a}m{'cd'[a == 'b']}e" for a in firsts]) == pytest.approx(0.69, abs=0.01)


@pytest.mark.parametrize("shares", [[1] * 15, [1] * 30, [50, 47, 3], [60, 39, 1]], ids=len)
def test_unrelated_processes_each_get_a_cluster_however_small(shares):
    events = unrelated_log(shares, cases=1500, seed=100 + len(shares))
    result = cotrace.cluster(events.drop(columns="group"))
    groups = events.groupby("case")["group"].first()[result.case_ids]
    assert adjusted_rand_score(groups, result.labels) >= 0.9
    smallest = result.labels[groups.to_numpy() == len(shares) - 1]
    assert result.sizes[smallest[0] - 1] <= len(smallest)
    assert not any("no split" in notice for notice in result.notices)


@pytest.mark.parametrize("shares", [[1] * 25, [50, 47, 3]], ids=len)
def test_stray_events_do_not_link_unrelated_processes(shares):
    events = unrelated_log(shares, cases=2000, seed=200 + len(shares))
    groups = events.groupby("case")["group"].first()
    strays = events.sample(60, random_state=0).index
    events.loc[strays, "activity"] = events["activity"].sample(60, random_state=1).to_numpy()
    result = cotrace.cluster(events.drop(columns="group"))
    assert adjusted_rand_score(groups[result.case_ids], result.labels) >= 0.95
    assert result.k >= len(shares)


def test_the_top_of_the_range_is_said():
    events = unrelated_log([1] * 12, cases=600, seed=0).drop(columns="group")
    assert "may have more groups" in cotrace.cluster(events, k_range=(2, 4)).reason


def test_a_few_cases_that_stop_at_once_are_no_group():
    rng = random.Random(0)
    traces = ["s"] * 6 + ["s" + rng.choice(["abcd", "axyz"]) for _ in range(600)]
    assert min(cotrace.cluster(table(traces)).sizes) > 200


def test_many_cases_that_stop_early_are_no_separate_group_either():
    rng = random.Random(0)
    traces = ["st"] * 45 + ["st" + rng.choice(["abc", "abd", "axy"]) for _ in range(255)]
    assert not separate_groups(cotrace.read(table(traces))).any()


def test_a_tiny_separate_group_is_not_the_only_thing_found():
    rng = random.Random(0)
    traces = ["z"] * 4 + ["s" + rng.choice(["a", "a", "bc"]) + "tuv" for _ in range(600)]
    assert sorted(cotrace.cluster(table(traces)).sizes)[:2] == [4, sum("b" in t for t in traces)]


def test_a_tiny_separate_group_does_not_end_the_search():
    events = made_log(Recipe.drawn(10), seed=10).drop(columns="group")
    result = cotrace.cluster(events)
    assert separate_groups(result.log).any()
    assert "size floor" not in result.reason
    assert len(result.gains) >= 3


def test_the_first_natural_cut_is_the_gap_however_uneven():
    values = np.sort(np.r_[np.linspace(10, 12, 90), np.linspace(500, 600, 10)])
    (below, explained), *_ = natural_cuts(values, 3)
    assert below == 90
    assert explained > 0.95
    assert natural_cuts(np.ones(5), 3) == []


def test_versions_of_a_process_are_found_and_counted(versions):
    events, groups = versions
    result = cotrace.cluster(events)
    assert result.k == 4
    assert adjusted_rand_score(groups[result.case_ids], result.labels) > 0.9
    assert set(result.view_weights) >= {"activity", "transition"}
    assert result.reason.startswith("4 clusters score highest")


def test_each_k_is_what_asking_for_it_gives_and_cases_stay_together(versions):
    result = cotrace.cluster(versions[0], k_range=(3, 6))
    assert list(result.clustering.partitions) == [3, 4, 5, 6]
    assert result.at(5).labels.tolist() == cotrace.cluster(versions[0], k=5).labels.tolist()
    together = pd.crosstab(result.at(4).labels, result.at(5).labels).max(axis=0).sum()
    assert together > 0.95 * 600


def test_the_order_of_the_cases_and_the_cores_change_nothing(versions, monkeypatch):
    events = versions[0]
    first = cotrace.cluster(events, sample=300)
    monkeypatch.setattr(parallel, "cores", lambda: 1)
    second = cotrace.cluster(events.sample(frac=1, random_state=0), sample=300)
    assert dict(zip(first.case_ids, first.labels, strict=True)) == dict(
        zip(second.case_ids, second.labels, strict=True)
    )


def test_long_and_short_cases_of_one_variant_stay_together():
    rng = random.Random(0)
    groups = rng.choices([0, 1], k=400)
    traces = [["sab", "sxy"][g] + "lm" * rng.randint(1, 30) + "cz"[g] for g in groups]
    assert recovered(cotrace.cluster(table(traces), k=2), groups) == 1


def test_unfinished_cases_join_the_cluster_that_fits_their_steps_so_far():
    rng, end = random.Random(0), pd.Timestamp("2025-01-01")
    groups = rng.choices([0, 1], k=600)
    rows = []
    for case, group in enumerate(groups):
        start = end - pd.Timedelta(days=rng.uniform(2, 40))
        steps = enumerate(["sabcdefghij", "sxyz"][group])
        rows += [(f"c{case}", activity, start + pd.Timedelta(days=day)) for day, activity in steps]
    events = pd.DataFrame(rows, columns=["case", "activity", "timestamp"])
    result = cotrace.cluster(events[events["timestamp"] < end])
    assert result.log.unfinished.sum() > 50
    assert recovered(result, groups) == 1


def test_a_rare_group_just_over_the_floor_is_found_whole_in_a_large_log():
    rng = random.Random(0)
    groups = [int(case < 1080) for case in range(50_000)]
    traces = [["a" + rng.choice("bc"), "xy"][group] for group in groups]
    assert cotrace.cluster(table(traces), k=3).sizes[2] == 1080


def teams():
    """One flow for all, three teams whose members share cases, and two speeds."""
    rng, rows = random.Random(0), []
    team_of, is_slow = rng.choices(range(3), k=450), rng.choices([False, True], k=450)
    for case, team in enumerate(team_of):
        moment = pd.Timestamp("2024-01-01") + pd.Timedelta(days=case)
        for activity in rng.choice(["sabce", "sxyze"]):
            moment += pd.Timedelta(minutes=rng.uniform(1, 2) * (300 if is_slow[case] else 1))
            rows.append((f"c{case}", activity, f"r{team}-{rng.randrange(6)}", moment))
    return (
        pd.DataFrame(rows, columns=["case", "activity", "resource", "timestamp"]),
        team_of,
        is_slow,
    )


def test_teams_and_speeds_are_offered_unasked_with_options_that_give_them():
    events, team_of, is_slow = teams()
    result = cotrace.cluster(events)
    by_team, by_speed = result.alternatives
    assert recovered(by_team, team_of) == recovered(by_speed, is_slow) == 1
    for found in result.alternatives:
        again = cotrace.cluster(events, **found.clustering.options.changed())
        assert again.labels.tolist() == found.labels.tolist()
    assert "--views resource" in by_team.command


def test_the_flow_is_offered_when_other_views_were_named():
    alternatives = cotrace.cluster(teams()[0], views="resource").alternatives
    assert alternatives[0].reason == "by what the cases do"


def test_people_who_work_alone_are_no_teams():
    rng = random.Random(0)
    traces = rng.choices(["sabe", "sxye"], k=200)
    events = table(traces, resource=rng.choices("pqr", k=200))
    assert cotrace.cluster(events).alternatives == []


@pytest.mark.parametrize("view", ["region", "amount", "own", "edit"])
def test_a_named_view_steers_the_split(view):
    rng = random.Random(0)
    groups = rng.choices([0, 1], [4, 1], k=300)
    traces = [rng.choice(["ab", "cd"]) + "x" * (9 * group * (view == "edit")) for group in groups]
    region = [rng.choice(["north", "south"][group : group + 1]) for group in groups]
    amount = [rng.lognormvariate(3 + 4 * group, 0.3) for group in groups]
    own = {"own": [[rng.gauss(-5 * group, 0.5), rng.gauss(3 * group, 0.3)] for group in groups]}
    events = table(traces, region=region, amount=amount)
    result = cotrace.cluster(events, k=2, views=own if view == "own" else view)
    assert recovered(result, groups) == 1
    assert result.clustering.views == (view,)


def test_times_decide_where_all_cases_take_the_same_steps():
    start, rows = pd.Timestamp("2024-01-01"), []
    for case in range(20):
        hours = 72 if case < 8 else 1
        rows += [(f"c{case}", "a", start), (f"c{case}", "b", start + pd.Timedelta(hours=hours))]
    result = cotrace.cluster(pd.DataFrame(rows, columns=["case", "activity", "timestamp"]), k=2)
    assert result.sizes == [12, 8]
    assert "the steps alone" in result.notices[0]


@settings(max_examples=40)
@given(st.lists(st.text("abc", min_size=1, max_size=3), min_size=2, max_size=25), st.integers(2, 6))
@pytest.mark.slow
def test_any_small_log_gets_k_clusters_or_a_reason(traces, k):
    events = table(traces)
    kinds = {
        (frozenset(pairwise(f"^{t}$")), frozenset(Counter(t) - Counter(set(t)))) for t in traces
    }
    if len(kinds) < k:
        with pytest.raises(InputError, match=r"distinct traces|nothing to split"):
            cotrace.cluster(events, k=k)
        return
    result = cotrace.cluster(events, k=k)
    assert result.k == k
    assert len(set(zip(traces, result.labels, strict=True))) == len(set(traces))


def test_many_clusters_are_all_filled(versions):
    assert cotrace.cluster(versions[0], k=60, min_share=0).k == 60


def test_a_stored_mixture_gives_the_same_probabilities(example):
    log = cotrace.read(example)
    mixture = cotrace.cluster(log, k=4, views=["standard", "amount"]).clustering.partition.extender
    stored = json.loads(json.dumps(mixture.to_json(), allow_nan=False))
    assert (Mixture.from_json(stored).probabilities(log) == mixture.probabilities(log)).all()
    with pytest.raises(ValueError, match="do not fit together"):
        Mixture.from_json(stored | {"weights": [1]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": "behaviour", "method": "paper"}, "method= has no effect"),
        ({"select": "behaviour", "restarts": 3}, "restarts= has no effect"),
        ({"k_range": (5, 3)}, "the lowest k and the highest"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(example, options, message):
    with pytest.raises(InputError, match=message):
        cotrace.cluster(example, **options)


def test_the_default_is_ahead_of_k_means_on_logs_that_it_was_not_tuned_on(logs):
    held_out = [recovery.prepared(pd.read_parquet(path)) for path in recovery.held_out(logs)]
    ours, theirs = (recovery.means(held_out, f) for f in (recovery.unaided, recovery.by_k_means))
    assert len(held_out) == 5
    assert all(mine > rival + 0.1 for mine, rival in zip(ours, theirs, strict=True))


def test_the_largest_k_that_a_message_advises_is_no_error(logs):
    log = cotrace.read(logs / "sepsis.xes.gz")
    with pytest.raises(InputError, match="or fewer") as refusal:
        cotrace.cluster(log, k=1049)
    advised = int(str(refusal.value).split()[-3])
    assert cotrace.cluster(log, k=advised).k > 0.9 * advised


def test_the_municipalities_are_found_asked_and_unasked(logs):
    events = pd.read_parquet(logs / "groups" / "teams_wabo.parquet")
    log = cotrace.read(events.drop(columns="group"))
    groups = events.groupby("case")["group"].first().rename(str)[log.case_ids]
    for result in cotrace.cluster(log, views="resource", k=5), cotrace.cluster(log).alternatives[0]:
        assert adjusted_rand_score(groups, result.labels) >= 0.9


def test_clusters_of_an_own_table_are_named_after_it():
    result = cotrace.cluster(table(["ab"] * 40), k=2, views={"risk": [0, 9] * 20})
    assert result.explain().names == ["group 1 by risk", "group 2 by risk"]
