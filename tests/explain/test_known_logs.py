"""Logs whose groups are known: the explanation must name what differs."""

import pytest

import cotrace
from cotrace.explain.explanation import Explanation
from tests.explain.made import clustering_of


def said(profile):
    return {str(row.phrase) for d in profile.differences for row in (d, *d.alike)}


def test_the_example_logs_planted_differences_are_named(example):
    found = cotrace.cluster(example, k=4).explain()
    planted = [
        {"planted = standard", "under 10 events"},
        {"planted = made to order", "with Build", "with Agree design", "channel = phone"},
        {"planted = unpaid", "with Send reminder", "with Hand to collector"},
        {"planted = returned", "with Refund", "with Register return"},
    ]
    for profile, expected in zip(found.profiles, planted, strict=True):
        assert expected <= said(profile)
        assert min(profile.rule.precision, profile.rule.recall) > 0.97
    assert any(trait.startswith("amount >") for trait in said(found.profiles[1]))
    assert found.names[1:] == ["with Build", "with Send reminder", "with Refund"]
    assert "The attribute planted gives exactly the same groups" in found.verdict


@pytest.mark.parametrize("method", ["paper", "joint", "ensemble", "hierarchical"])
def test_every_method_is_explained(example, method):
    found = cotrace.cluster(example, k=3, method=method).explain()
    assert len(set(found.names)) == 3
    assert all(profile.differences and profile.rule for profile in found.profiles)


def test_photo_is_print_against_copy_and_scan(logs):
    printing, copying = cotrace.cluster(logs / "photo.xes.gz", k=2).explain().profiles
    assert "Class = Print" in said(printing)
    assert {"Class = Copy/Scan", "with Copy/Scan"} <= said(copying)
    assert printing.name.startswith("with ")


def test_etm_differs_in_its_activities(logs):
    first, second = cotrace.cluster(logs / "etm.xes.gz", k=2).explain().profiles
    assert {"with B", "with B1", "with B2", "with D2"} <= said(first) | said(second)


def test_sepsis_is_told_by_clinical_fields_on_its_events(logs):
    log = cotrace.read(logs / "sepsis.xes.gz")
    untreated = [int("IV Antibiotics" not in log.traces.named(case)) for case in range(len(log))]
    assert "InfectionSuspected = false" in said(
        Explanation(clustering_of(log, untreated)).profiles[1]
    )
    assert "InfectionSuspected" in str(cotrace.cluster(log, k=4).explain())
