import json

import polars as pl
import pytest

import cotrace
from cotrace.document import as_text
from cotrace.timeline.baseline import Baseline
from cotrace.traits.trait import Trait
from tests.timeline.stories import NEW, OLD, drawn, events


def with_amounts(table, factor=1):
    return table.with_columns(amount=factor * (100 + pl.col("case").hash() % 50))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("january") / "out"
    cotrace.cluster(with_amounts(events(drawn((OLD, 400)))), k=2, measure="amount").save(
        out, report=False
    )
    return out


def february(folder, version=OLD, factor=1, running=False, **timing):
    table = events(drawn((version, 300), seed=1), start="2024-02-01", seed=1, **timing)
    result = cotrace.load(folder).apply(with_amounts(table, factor), running=running)
    comparison = result.clustering.drift.comparison
    return comparison, " ".join(as_text([comparison.section()]).split())


def test_a_like_month_names_both_periods_and_no_difference(folder):
    comparison, text = february(folder)
    assert "300 cases that started from 2024-02-01 to 2024-02-13" in text
    assert "400 cases that started from 2024-01-01 to 2024-01-17" in text
    assert "none has changed." in text
    assert not list(comparison.notices())


def test_times_and_measures_are_compared(folder):
    comparison, text = february(folder, factor=2, hours=lambda case, activity: 3)
    ratios = {str(shift.subject): shift.after / shift.before for shift in comparison.shifts}
    assert ratios["the whole case"] == pytest.approx(3, rel=0.1)
    assert ratios["amount"] == pytest.approx(2, rel=0.05)
    assert "the whole case became slower" in text
    assert "amount rose" in text


def test_activities_that_came_and_went_are_told(folder):
    _, text = february(folder, NEW)
    assert "audit came (from 0% to 100% of the cases)" in text
    assert "check went (from 100% to 0% of the cases)" in text


def test_a_name_that_no_longer_fits_is_told(tmp_path):
    january = events(drawn(({"open pay close": 2, "open veto fix redo send close": 1}, 300)))
    result = cotrace.cluster(january, k=2)
    result.save(tmp_path / "out", report=False)
    later = " ".join(
        f"new_{a}" if a in result.names[1] else a for a in ("veto", "fix", "redo", "send")
    )
    table = events(drawn(({"open pay close": 2, f"open {later} close": 1}, 300), seed=1))
    applied = cotrace.load(tmp_path / "out").apply(table)
    [notice] = (n for n in applied.notices if "fits:" in n)
    assert "held for 100% of its cases, and holds for 0%" in notice
    # The name stays, but it is nowhere shown as if it were true.
    assert applied.names == result.names
    assert f"formerly {result.names[1]} The name of cluster 2 no" in " ".join(str(applied).split())
    assert applied.describe().maps.title(2).startswith("Cluster 2: formerly ")
    assert "formerly" not in applied.report(anonymous=True)


def test_the_declarations_of_2018_against_those_of_2017(logs):
    table = pl.read_parquet(logs / "groups/bpic20_documents.parquet")
    table = table.filter(group="DomesticDeclarations")
    first = cotrace.cluster(cotrace.read(table, until="2017-12-31"))
    later = first.apply(cotrace.read(table, since="2018-01-01"))
    said = " ".join(str(later).split())
    assert "APPROVED by ADMINISTRATION became more common (from 1% to 97% of the cases)" in said
    for profile in later.explain().profiles:
        if profile.size and profile.name.startswith("with Declaration REJECTED by PRE_APPROVER"):
            assert str(profile.title).startswith("formerly ")


def test_a_step_that_was_rare_is_not_said_to_be_new(tmp_path):
    swapped = "open pay check close"
    january = events([*drawn((OLD, 399)), swapped])
    cotrace.cluster(january, k=2).save(tmp_path / "out", report=False)
    _, text = february(tmp_path / "out", {swapped: 1})
    assert "pay → check became more common (from <1% to 100% of the cases)" in text


def test_open_cases_are_no_change(folder):
    comparison, text = february(folder, {"open check": 1}, running=True)
    assert (comparison.shifts, comparison.shifted, comparison.misnamed) == ([], (), {})
    assert "100% are unfinished" in text


def test_a_damaged_baseline_is_refused(folder, tmp_path):
    content = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    content["baseline"]["whole"]["spreads"][0][1]["quantiles"] = []
    (tmp_path / "model.json").write_text(json.dumps(content), encoding="utf-8")
    with pytest.raises(cotrace.InputError, match="damaged"):
        cotrace.load(tmp_path / "model.json")


def test_format_1_gives_its_shares_and_what_its_names_say():
    traits = [["", "", 0], *(["activity", name, 0] for name in ("pay", "pay late", "check"))]
    names = ("with pay late, without check", "mostly with check and pay")
    baseline = Baseline.of_format_1(
        {
            "mixture": {"traits": traits, "counts": [[60, 50, 0, 60], [40, 10, 40, 0]]},
            "component_clusters": [2, 1],
            "clusters": [{"name": name, "named_by_user": False} for name in names],
            "vocabulary": {"activities": ["pay", "pay late", "check", "open"]},
        }
    )
    said = {(c.cluster, c.terms[0].trait.key, c.terms[0].present) for c in baseline.claims}
    assert said == {
        (0, "pay late", True),
        (0, "check", False),
        (1, "check", True),
        (1, "pay", True),
    }
    assert baseline.whole.share(Trait("activity", "pay")) == 0.6
    assert [baseline.having(Trait("activity", name)) for name in ("open", "new")] == [None, 0]
