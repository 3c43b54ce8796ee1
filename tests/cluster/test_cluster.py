import pickle
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import cotrace
from cotrace import InputError
from cotrace._utils import parallel
from examples.make_orders import document
from tests.builders import xes_file


@pytest.fixture(scope="module")
def orders(example):
    return cotrace.read(example)


def made_orders(folder, cases, seed):
    path = folder / f"orders-{seed}.xes"
    path.write_text("\n".join(document(cases, seed)), encoding="utf-8")
    return cotrace.read(path)


def agreement(labels, log):
    return adjusted_rand_score(labels, log.case_attributes["planted"].codes)


def test_the_example_is_what_its_generator_makes(orders, tmp_path):
    made = made_orders(tmp_path, 600, 0)
    assert made.activity.values() == orders.activity.values()
    assert (made.times == orders.times).all()


@pytest.mark.parametrize("method", ["pool", "paper", "joint", "ensemble"])
def test_each_method_finds_the_planted_kinds(orders, method):
    result = cotrace.cluster(orders, k=4, method=method)
    assert agreement(result.labels, orders) > (0.99 if method == "pool" else 0.6)
    assert result.sizes == sorted(result.sizes, reverse=True)
    assert result.sizes == np.bincount(result.labels)[1:].tolist()


@pytest.mark.slow
def test_k_is_the_largest_near_the_best_and_each_split_is_kept(orders):
    result = cotrace.cluster(orders, select="silhouette")
    assert list(result.scores) == [2, 3, 4, 5, 6]
    best = max(result.scores.values())
    assert result.k == max(k for k, score in result.scores.items() if score >= 0.9 * best)
    for k in (3, 7):
        assert (
            result.at(k).labels.tolist()
            == cotrace.cluster(orders, k=k, select="silhouette").labels.tolist()
        )


def test_a_k_that_only_sets_outliers_apart_is_passed_over(tmp_path):
    rng = random.Random(0)
    usual = ["".join(rng.choices(kind, k=8)) for kind in ("abc", "cde") for _ in range(97)]
    result = cotrace.cluster(
        xes_file(tmp_path, usual + ["abcde" * 9 + "uvwxyz"] * 6), select="silhouette"
    )
    assert result.at(2).sizes == [194, 6]
    assert result.scores[2] > 1.2 * result.scores[result.k]
    assert result.sizes[0] < 100


def test_splitting_a_cluster_leaves_the_others_whole(orders):
    before = cotrace.cluster(orders, k=3)
    after = before.split(1)
    pairs = set(zip(before.labels.tolist(), after.labels.tolist(), strict=True))
    assert sorted(old for old, _ in pairs) == [1, 1, 2, 3]
    assert after.labels.tolist() == cotrace.cluster(orders, k=3, split=1).labels.tolist()
    with pytest.raises(InputError, match="choose from 1 to 3"):
        before.split(4)


def test_the_floor_keeps_an_outlier_from_being_a_cluster(tmp_path):
    path = xes_file(tmp_path, ["abc"] * 60 + ["acb"] * 39 + ["abcdefghijklmnopqrstuvwxyz"])
    assert min(cotrace.cluster(path, k=2).sizes) >= 39
    assert min(cotrace.cluster(path, k=2, min_share=0, views="activity").sizes) == 1


def test_a_tight_floor_is_met_by_filling_up_good_clusters(orders):
    result = cotrace.cluster(orders, k=4, min_share=0.24, select="silhouette")
    assert min(result.sizes) >= 144
    assert agreement(result.labels, orders) > 0.5


def test_the_papers_methods_have_no_floor(tmp_path):
    path = xes_file(tmp_path, ["abc"] * 99 + ["xyz"])
    result = cotrace.cluster(path, k=2, method="paper")
    assert result.sizes == [99, 1]
    assert not any("closest" in notice for notice in result.notices)


def test_where_no_split_meets_the_floor_the_closest_is_kept_and_said_to_be(tmp_path):
    result = cotrace.cluster(xes_file(tmp_path, ["ab"] * 197 + ["ad"] * 3), k=2)
    assert result.sizes == [197, 3]
    assert any("closest, whose smallest has 3 cases" in notice for notice in result.notices)


def test_labels_do_not_depend_on_the_cores(tmp_path, monkeypatch):
    log = made_orders(tmp_path, 1500, 1)
    found = []
    for cores in (1, 2, 5):
        monkeypatch.setattr(parallel, "cores", lambda cores=cores: cores)
        results = [cotrace.cluster(log, k=6, sample=1200, method=m) for m in ("pool", "paper")]
        found.append([(result.labels.tolist(), result.silhouette) for result in results])
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("sample", [None, 200])
def test_labels_do_not_depend_on_the_order_of_the_cases(orders, sample):
    shuffle = np.random.default_rng(0).permutation(len(orders))
    plain, shuffled = (
        cotrace.cluster(log, k=7, sample=sample).labels for log in (orders, orders.take(shuffle))
    )
    assert plain[shuffle].tolist() == shuffled.tolist()


def test_a_sampled_search_places_the_other_cases(orders):
    result = cotrace.cluster(orders, k=4, sample=100)
    assert agreement(result.labels, orders) > 0.99
    assert result.silhouette_error == 0
    assert "searched on 100 sampled cases" in result.notices[0]


def test_a_kind_too_rare_for_the_sample_still_makes_up_k(tmp_path):
    path = xes_file(tmp_path, ["ab"] * 998 + ["cd", "ef"])
    assert cotrace.cluster(path, k=3, sample=50).sizes == [998, 1, 1]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"distance": "cosine", "ignore": "Change address"},
        {"method": "hierarchical"},
        {"views": ["activity", "amount"], "topics": 8},
    ],
    ids=str,
)
def test_new_cases_are_assigned_to_the_clusters_found(orders, tmp_path, options):
    result = cotrace.cluster(orders, k=4, **options)
    assert (result.assign(orders) == result.labels).all()
    kinds = orders.case_attributes["planted"].values()
    seen = set(zip(kinds, result.labels.tolist(), strict=True))
    new = made_orders(tmp_path, 40, 5)
    new_kinds = new.case_attributes["planted"].values()
    assert set(zip(new_kinds, result.assign(new).tolist(), strict=True)) <= seen


def test_assigning_says_what_the_new_log_lacks(orders, tmp_path, caplog):
    result = cotrace.cluster(orders, k=4, select="silhouette")
    bare = xes_file(tmp_path, [[*orders.traces.named(0), "Sing"]])
    assert result.assign(bare).tolist() == [result.labels[0]]
    assert "never saw: 'Sing'" in caplog.text
    cotrace.cluster(orders, k=4, views=["activity", "performance"]).assign(bare)
    assert "without the performance view" in caplog.text
    with pytest.raises(InputError, match="know none of this log's activities"):
        result.assign(xes_file(tmp_path, ["xyz"]))


def test_an_attribute_is_a_view_and_the_standard_views_still_score(orders):
    result = cotrace.cluster(orders, k=2, views="channel")
    assert adjusted_rand_score(result.labels, orders.case_attributes["channel"].codes) == 1
    views = result.summary()["silhouette_by_view"]
    assert views.pop("channel") == pytest.approx(1)
    assert result.silhouette == pytest.approx(np.mean(list(views.values())))
    assert list(views) == ["activity", "resource", "performance", "transition"]


def test_own_views_alone_and_beside_named_ones(orders):
    parity = np.arange(len(orders)) % 2
    assert (
        adjusted_rand_score(cotrace.cluster(orders, k=2, views={"p": parity}).labels, parity) == 1
    )
    mixed = cotrace.cluster(orders, k=2, views=["activity", {"p": parity}], view_k={"activity": 5})
    assert mixed.split(1).summary()["views"] == ("activity", "p")


def test_ignored_activities_leave_the_views_but_not_the_sublogs(tmp_path):
    path = xes_file(tmp_path, ["abxyz", "ab", "acxyz", "ac"] * 5)
    assert cotrace.cluster(path, k=2).labels[0] != cotrace.cluster(path, k=2).labels[1]
    result = cotrace.cluster(path, k=2, ignore=["x", "y", "z"])
    assert result.labels[0] == result.labels[1] != result.labels[2] == result.labels[3]
    assert sum(sublog.events for sublog in result.sublogs()) == 70


def test_views_that_the_log_cannot_fill_are_dropped_with_a_notice(tmp_path):
    result = cotrace.cluster(xes_file(tmp_path, ["abc", "acb"]), select="silhouette")
    assert result.sizes == [1, 1]
    assert result.silhouette == 0
    assert [notice.split(":")[0] for notice in result.notices] == [
        "dropped the activity view",
        "dropped the resource view",
        "dropped the performance view",
        "only the transition view is in use, so there is no co-training",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "k= is 1; choose a value 2 or more"),
        ({"k": 2.5}, "must be a whole number"),
        (
            {"k": 601, "method": "pool"},
            "has 600 distinct traces in the views used; choose 600 or fewer",
        ),
        ({"sed": 1}, "did you mean 'seed'"),
        ({"method": "best"}, "choose from 'pool', 'paper'"),
        ({"min_share": float("nan")}, "from 0 to 0.5"),
        ({"views": "chanel"}, "did you mean 'channel'"),
        ({"views": {"mine": [1, 2]}}, "give one for each of 600 cases"),
        ({"views": {"mine": ["a"] * 600}}, "must be a table of numbers"),
        ({"views": {"mine": [np.nan] * 600}}, "missing or infinite"),
        ({"view_k": "resource"}, "takes VIEW=N"),
        ({"view_k": {"colour": 3}}, "choose from 'activity'"),
        ({"ignore": "Pak"}, "did you mean 'Pack'"),
        ({"method": "hierarchical", "view_k": "a=2"}, "no effect unless method= is pool or paper"),
        ({"method": "paper", "min_share": 0.1}, "or select= is behaviour or "),
        ({"method": "joint", "restarts": 3}, "no effect unless method= is pool"),
        ({"time_limit": 3}, "no effect unless select= is models"),
        ({"linkage": "complete"}, "no effect unless method= is hierarchical"),
    ],
    ids=str,
)
def test_a_bad_option_gets_a_remedy(orders, options, message):
    with pytest.raises(InputError, match=message):
        cotrace.cluster(orders, **options)


@pytest.mark.parametrize("traces", [["ab"], ["ab"] * 3, [[], []]], ids=str)
def test_a_log_of_one_kind_cannot_be_split(tmp_path, traces):
    with pytest.raises(InputError, match="nothing to split"):
        cotrace.cluster(xes_file(tmp_path, traces))


@settings(max_examples=40)
@given(
    st.lists(st.text("abc", max_size=4), min_size=2, max_size=25).filter(
        lambda t: "" in t and any(t)
    ),
    st.sampled_from(["pool", "paper", "joint", "ensemble"]),
)
def test_the_sublogs_partition_any_log_and_equal_traces_stay_together(
    tmp_path_factory, traces, method
):
    result = cotrace.cluster(xes_file(tmp_path_factory.mktemp("log"), traces), method=method)
    found = {
        case: (cluster, "".join(sublog.traces.named(row)))
        for cluster, sublog in enumerate(result.sublogs(), start=1)
        for row, case in enumerate(sublog.case_ids)
    }
    expected = zip(result.labels.tolist(), traces, strict=True)
    assert found == {f"c{number}": pair for number, pair in enumerate(expected)}
    assert sum(result.sizes) == len(traces)
    assert len(set(found.values())) == len(set(traces))


@pytest.mark.slow
def test_memory_does_not_grow_with_the_square_of_the_cases(tmp_path):
    rng = random.Random(0)
    log = cotrace.read(xes_file(tmp_path, [rng.choices("abcdef", k=9) for _ in range(12_000)]))
    tracemalloc.start()
    cotrace.cluster(log, k=3, method="paper")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000**2  # a quarter of one float32 matrix


def test_raising_in_the_progress_callback_cancels(orders):
    def cancel(stage, share):
        assert 0 <= share <= 1
        if stage == "moving cases":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cotrace.cluster(orders, select="silhouette", progress=cancel)


def test_a_result_can_be_pickled(orders):
    result = cotrace.cluster(orders, k=2)
    assert pickle.loads(pickle.dumps(result)).sublogs()[1].case_ids == result.sublogs()[1].case_ids


def test_etm_splits_as_in_the_paper(logs):
    assert abs(cotrace.cluster(logs / "etm.xes.gz", k=2, select="silhouette").sizes[1] - 200) <= 5


@pytest.mark.parametrize("select", ["behaviour", "silhouette"])
def test_photo_splits_into_its_two_classes(logs, select):
    result = cotrace.cluster(logs / "photo.xes.gz", k=2, select=select)
    wrong = int((result.labels - 1 != result.log.case_attributes["Class"].codes).sum())
    assert min(wrong, 100 - wrong) <= 2
