from operator import attrgetter

import pytest

from tests.dask.scattered import both, files
from tests.io.test_unfinished import events, exported


@pytest.mark.usefixtures("small_samples")
def test_workers_mark_the_cases_that_one_machine_marks(tmp_path, client, monkeypatch):
    for module in ("log.model", "dask.loading"):
        monkeypatch.setattr(f"cotrace.{module}.SAMPLE_CASES", 700)
    many, one = both(files(exported(events(1000), day=300), tmp_path), client, k=2)
    whole = many.clustering.backend.whole
    asked = whole.each(attrgetter("case_ids", "unfinished"), whole=False)
    marks = {case: mark for part in client.gather(asked) for case, mark in zip(*part, strict=True)}
    assert [marks[case] for case in one.case_ids] == one.log.unfinished.tolist()
    assert any(marks.values())
