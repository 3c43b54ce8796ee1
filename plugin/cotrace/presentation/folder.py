"""The files of a result's folder. `io.output` has their names, and writes the sublogs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.parallel import meanwhile
from cotrace._utils.progress import Progress
from cotrace.clustering.options import SaveOptions
from cotrace.clustering.partition import Drift
from cotrace.clustering.saved import SavedModel
from cotrace.io import output
from cotrace.io.spreadsheet import write_columns, write_csv
from cotrace.log.columns import Column
from cotrace.log.model import Log
from cotrace.presentation.command import repeating_command
from cotrace.presentation.findings import Findings
from cotrace.views.kernel import one_blas_thread


def save(findings: Findings, place: Path, saving: SaveOptions, progress: Progress) -> list[Path]:
    """Write the whole folder, or nothing. Gives what was written."""
    clustering, log = findings.clustering, findings.clustering.log
    suffix = output.check_saving(log.path, log.suffix, place, saving.format)
    content: dict[str, Any] = {}
    with one_blas_thread(), output.output_folder(place, content, log.path) as draft:
        # The sublogs come first, while little else is held in memory. Writing them and measuring
        # the silhouette both leave the interpreter free, so each has other work beside it.
        key = output.free_key(log.as_read) if saving.one_log else None
        with meanwhile(lambda _: findings.history, progress):
            clustering.backend.write_logs(clustering.partition.parts, draft, suffix, key, progress)
        if clustering.goes_by_silhouette:  # then the report shows it, and cannot go ahead
            clustering.silhouette(progress=progress)
        with meanwhile(partial(_measure, findings), progress):
            _write_without_silhouette(findings, draft, progress)
            if saving.report:
                html = page(findings, saving, place, progress)
                (draft / output.REPORT).write_text(html, encoding="utf-8")
        write_columns(draft / output.CASES, case_columns(findings, progress))
        content.update(summary(findings, saving, place))
        names = sorted(path.name for path in draft.iterdir())
    return [place / name for name in (*names, output.SUMMARY)]


def _measure(findings: Findings, progress: Progress) -> object:
    """Find what the report needs last, and then what only the files after it need."""
    return findings.alternatives, findings.clustering.silhouette(progress=progress)


def _write_without_silhouette(findings: Findings, draft: Path, progress: Progress) -> None:
    clustering = findings.clustering
    stretches = clustering.columns(progress=progress)
    numbered = (each | {"cluster": each["cluster"] + 1} for each in stretches)
    write_columns(draft / output.ASSIGNMENTS, numbered)
    findings.named_model(progress).write(draft / output.MODEL)
    if clustering.examples:
        write_csv(draft / output.EXAMPLES, ["case", "cluster"], clustering.examples.items())
    if findings.mix:
        write_csv(draft / output.MIX, findings.mix.header, findings.mix.rows())


def page(findings: Findings, saving: SaveOptions, place: Path, progress: Progress) -> str:
    """The content of `report.html`."""
    from cotrace.report.page import document

    return document(findings.describe(saving, place, progress), progress)


def summary(findings: Findings, saving: SaveOptions, place: Path) -> dict[str, Any]:
    """The content of `summary.json`."""
    clustering, backend = findings.clustering, findings.clustering.backend
    log, partition, by_behaviour = clustering.log, clustering.partition, findings.score_by_k
    silhouette = clustering.silhouette()
    by_k = {partition.k: silhouette.mean} if by_behaviour else findings.silhouette_by_k
    return {
        "log": log.name,
        "cases": backend.cases,
        "events": backend.events,
        "filtered_out": log.left_out,
        "origin": clustering.origin,
        "k": partition.k,
        "sizes": list(partition.sizes),
        "silhouette": silhouette.mean,
        "silhouette_error": silhouette.error,
        "silhouette_by_view": dict(silhouette.views),
        "silhouette_by_cluster": silhouette.clusters,
        "silhouette_by_k": by_k,
        "score_by_k": by_behaviour,
        "reason": clustering.reason,
        "view_weights": clustering.view_weights,
        "alternatives": [
            {"description": each.description, "options": dict(each.options)}
            for each in findings.alternatives
        ],
        "names": list(findings.explanation().names),
        "agreement": findings.unnamed_model.agreement,
        "drift": _drift_figures(clustering.drift),
        "rounds": partition.rounds,
        "measures": {str(each.label): each.to_dict() for each in findings.measured},
        "models": None if partition.models is None else partition.models.to_dict(),
        "views": clustering.views,
        "mapping": dict(vars(log.roles)),
        "options": {**vars(clustering.options), **log.options},
        "command": repeating_command(clustering, saving, place),
        "notices": (*log.notices, *findings.notices),
    }


def _drift_figures(drift: Drift | None) -> dict[str, Any] | None:
    if drift is None:
        return None
    return {
        **drift.comparison.to_dict(),
        "new_activities": drift.new_activities,
        "misfits": drift.misfit_count,
    }


def case_columns(findings: Findings, progress: Progress) -> Iterator[dict[str, Any]]:
    """The columns of `cases.csv`, for a stretch of the log at a time."""
    clustering = findings.clustering
    log, names, drift = clustering.log, findings.explanation(progress).names, clustering.drift
    details = partial(_case_details, drift.model if drift else findings.unnamed_model, bool(drift))
    silhouette = clustering.silhouette(progress=progress)
    widths = np.full(len(log), np.nan)
    widths[silhouette.cases] = silhouette.widths
    for stretch in clustering.columns(details, progress, silhouette=widths.round(4)):
        labels = stretch.pop("cluster")
        yield {
            "case": stretch.pop("case"),
            "cluster": labels + 1,
            "name": Column(labels, names),
            "probability": stretch.pop("probability"),
            "silhouette": stretch.pop("silhouette"),
            **stretch,
        }


def _case_details(model: SavedModel, is_applied: bool, log: Log, labels: Ints) -> dict[str, Any]:
    """The columns of `cases.csv` that need a case's events."""
    from cotrace.explain.outliers import Outliers

    details = {
        "probability": model.probabilities(log, labels).round(4),
        "unusualness": Outliers(log).scores,
        "unfinished": log.unfinished,
        "events": np.diff(log.as_read.offsets),
        "duration": log.as_read.durations.cases.round(3),
    }
    if is_applied:
        details["misfit"] = model.misfits(log)
    return details
