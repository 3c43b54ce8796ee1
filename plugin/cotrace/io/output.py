"""The output folder of a result: what may be written there, and its sublogs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cotrace._utils import files
from cotrace._utils.arrays import Ints
from cotrace._utils.errors import InputError, announce, unknown
from cotrace._utils.parallel import thread_map
from cotrace._utils.progress import Progress
from cotrace.io import writing
from cotrace.io.parts import are_several, files_of
from cotrace.log.model import Log, Tag

SUMMARY = "summary.json"
ASSIGNMENTS = "assignments.csv"
CASES = "cases.csv"
MIX = "mix.csv"
EXAMPLES = "named-cases.csv"
MODEL = "model.json"
REPORT = "report.html"
SKIPPED_ROWS = "skipped-rows.csv"
FILTERED_OUT = "filtered-out"
SET_ASIDE = (SKIPPED_ROWS, FILTERED_OUT)


def check_saving(source: Path | None, suffix: str, folder: Path, format: str | None) -> str:
    """Raise what can be known before any work is done, for a log with this path and suffix.

    Gives the sublogs' suffix, which `format` may change.
    """
    if format is not None:
        suffix = "." + format.lower().lstrip(".")
    if suffix not in writing.SUFFIXES:
        raise unknown("format", suffix[1:], [known[1:] for known in writing.SUFFIXES])
    files.replaceable(folder, SUMMARY, names=[ASSIGNMENTS, CASES, MODEL], inputs=_inputs(source))
    if source and source.is_dir() and folder.exists() and folder.samefile(source):
        raise InputError(
            f"{folder} is the log, and the sublogs would become part of it; choose another place"
        )
    return suffix


@contextmanager
def output_folder(folder: Path, summary: Mapping[str, Any], source: Path | None) -> Iterator[Path]:
    """Yield a scratch folder, whose files and `summary` replace the earlier result on success."""
    with files.result_folder(folder, SUMMARY, summary, inputs=_inputs(source)) as draft:
        yield draft


def write_logs(
    log: Log, labels: Ints, folder: Path, suffix: str, key: str | None, progress: Progress
) -> None:
    """Write `cluster-1` and so on or, with a `key`, `clustered` with the clusters under it."""
    progress("writing", 0)
    _write_set_aside(log, folder, suffix)
    writers = log_writers(log, labels, key)
    written = thread_map(lambda name: writers[name](folder / f"{name}{suffix}"), writers)
    for done, _ in enumerate(written, start=1):
        progress("writing", done / len(writers))


def log_writers(log: Log, labels: Ints, key: str | None) -> dict[str, Callable[[Path], None]]:
    """By the name of each log that a split gives, a function that writes it to a path."""
    if key is not None:
        return {"clustered": partial(writing.write, log, tag=Tag(key, labels + 1))}

    def write(cluster: int, path: Path) -> None:
        writing.write(log.take(np.flatnonzero(labels == cluster)), path)

    clusters = np.flatnonzero(np.bincount(labels)).tolist()
    return {f"cluster-{cluster + 1}": partial(write, cluster) for cluster in clusters}


def _write_set_aside(log: Log, folder: Path, suffix: str) -> None:
    """Write what is in no cluster: the cases that filters left out, and the rows skipped."""
    if (others := filtered_out(log)) is not None:
        writing.write(others, folder / f"{FILTERED_OUT}{suffix}")
    if (rows := writing.skipped_rows(log)) is not None:
        writing.write_skipped(rows, folder / SKIPPED_ROWS)


def filtered_out(log: Log) -> Log | None:
    """The cases that filters left out of a log, if any."""
    whole = log.unfiltered
    if whole is None or not log.left_out:
        return None
    return whole.take(np.flatnonzero(~np.isin(whole.positions, log.positions)))


def free_key(log: Log) -> str:
    """`cluster`, or `cluster_2` and so on if the log has that attribute already."""
    key, number = "cluster", 1
    while key in log.case_attributes or key in log.event_attributes:
        number += 1
        key = f"cluster_{number}"
    if number > 1:
        announce([f"the log has an attribute 'cluster' already, so the new one is {key!r}"])
    return key


def _inputs(source: Path | None) -> list[Path]:
    if source and are_several(source):
        with suppress(InputError):  # the files are gone, so none can be lost
            return files_of(source)
    return [source] if source else []
