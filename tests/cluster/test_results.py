"""A result is right whatever the caller's tables, names and later edits."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import cotrace
from cotrace import InputError
from tests.builders import xes_file

QUICK = {"k": 2, "restarts": 2}


@pytest.fixture(scope="module")
def orders(example):
    return cotrace.read(example)


def with_odd_cases(cases, odd):
    """One trace at many speeds, but for `odd` cases that are slow and have other steps."""
    case, step = np.divmod(np.arange(4 * cases), 4)
    seconds = 1_700_000_000 + step * np.random.default_rng(0).integers(1, 999, cases)[case]
    seconds += step * 5000 * (case < odd)
    columns = {"case": case, "activity": step + 10 * (case < odd), "timestamp": seconds}
    return cotrace.read(pl.DataFrame(columns).with_columns(pl.from_epoch("timestamp")))


def random_log(cases):
    """Cases of random steps by random people."""
    rng = np.random.default_rng(0)
    case = np.repeat(np.arange(cases), 4)
    activity = rng.integers(3, size=len(case))
    resource = rng.integers(4, size=len(case))
    return cotrace.read(pl.DataFrame({"case": case, "activity": activity, "resource": resource}))


@pytest.mark.parametrize(
    "form",
    [
        lambda s: s,
        lambda s: s.to_frame(),
        lambda s: s.to_dict(),
        lambda s: s.rename_axis("Case ID").reset_index(),
        lambda s: pl.DataFrame({"x": s.to_numpy(), "case": list(s.index)}),
        lambda s: pd.concat([s, pd.Series({"no such case": 9})]),
    ],
)
def test_a_view_that_names_its_cases_is_matched_by_id(orders, form):
    third = np.arange(len(orders)) % 3 == 0
    shuffled = pd.Series(third.astype(int), orders.case_ids).sample(frac=1, random_state=0)
    result = cotrace.cluster(orders, views={"mine": form(shuffled)}, **QUICK)
    assert (result.labels == 1 + third).all()


def test_a_view_that_cannot_be_matched_is_refused(tmp_path):
    path = xes_file(tmp_path, ["ab", "cd", "ef"], ids=["2", "0", "1"])
    for index, message in [
        (None, "row numbers or case ids"),
        ([0, 1, 7], "no row for 1 case"),
        ([0, 1, 2, 2], "several rows for '2'"),
    ]:
        with pytest.raises(InputError, match=message):
            cotrace.cluster(path, views={"v": pd.Series(range(len(index or "abc")), index)})


def test_a_result_shares_nothing_with_its_caller(orders, tmp_path):
    frame, own = orders.to_dataframe(), np.arange(len(orders), dtype=float) % 7
    frame["cost"] = 1.0
    result = cotrace.cluster(frame, views=["activity", {"own": own}], **QUICK)

    def state(folder):
        result.save(tmp_path / folder, report=False, format="csv")
        files = [path.read_bytes() for path in sorted((tmp_path / folder).glob("*.csv"))]
        return files, result.sublogs()[0].to_csv(), result.at(3).sizes, str(result.log.roles)

    before = state("before")
    for given in (result.case_ids, result.log.case_ids, result.labels[::-1], result.sizes, own):
        given.sort()
    result.case_ids.reverse()
    result.summary()["mapping"].clear()
    frame.loc[:, "cost"] = 2.0
    assert state("after") == before


@pytest.mark.parametrize("seed", range(3))
def test_the_samples_margin_does_not_pad_a_cluster_that_meets_the_floor(seed):
    result = cotrace.cluster(with_odd_cases(10_000, 210), sample=1000, seed=seed, **QUICK)
    assert result.sizes == [9790, 210]


def test_a_cluster_just_under_the_floor_is_still_filled_up():
    assert min(cotrace.cluster(with_odd_cases(10_000, 190), sample=1000, **QUICK).sizes) >= 200


@pytest.mark.slow
def test_cluster_and_evaluate_estimate_one_silhouette(orders, monkeypatch):
    monkeypatch.setattr("cotrace.metrics.silhouette.EXACT_UP_TO", 100)
    monkeypatch.setattr("cotrace.metrics.silhouette.MEASURED", 300)
    result = cotrace.cluster(orders, seed=3, **QUICK)
    assert result.silhouette_error > 0
    backwards = orders.take(np.arange(len(orders))[::-1])
    assert cotrace.evaluate(backwards, result).silhouette == pytest.approx(result.silhouette)


def test_the_name_of_an_own_view_changes_nothing():
    log = random_log(300)
    table = np.random.default_rng(1).random((300, 2))
    first, *others = (
        cotrace.cluster(log, k=5, restarts=2, views={name: table}).labels
        for name in ("mine", "transition_costs", "transition (cosine)")
    )
    assert [adjusted_rand_score(first, other) for other in others] == [1, 1]


def test_a_result_can_be_pickled_after_it_was_explained(orders):
    result = cotrace.cluster(orders, k=4).rename({1: "Mine"})
    result.report()
    again = pickle.loads(pickle.dumps(result))
    assert (again.names, again.silhouette) == (result.names, result.silhouette)
