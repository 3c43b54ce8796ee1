"""The `Backend` of a log that the workers hold.

The sample at hand has every case that the search and an estimated silhouette look at. So the labels
are those of a run on one machine, which also searches on a sample and then places the other cases.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cotrace._utils.errors import InputError, spell
from cotrace._utils.parallel import spreading
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.backend import Backend, PerPart, Reads
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.sample import Sample, kinds_needed
from cotrace.clustering.transformers import (
    EDIT,
    profile_names,
    view_names,
)
from cotrace.dask import sampling, writing
from cotrace.dask.executor import Future
from cotrace.dask.parts import DistributedLog
from cotrace.log.model import Log
from cotrace.metrics.silhouette import MEASURED, MEASURING_SEED


@dataclass(frozen=True, eq=False, kw_only=True)
class DaskBackend(Backend):
    """The `whole` log on the workers, with a sample of it at hand."""

    whole: DistributedLog

    @classmethod
    def of(
        cls,
        whole: DistributedLog,
        options: ClusterOptions,
        progress: Progress,
        ids: Collection[str] = (),
    ) -> "DaskBackend":
        """Find each feature's range, and fetch the sample with the cases that have these `ids`."""
        names = view_names(options, {})
        fitted = sampling.fit_transformers(whole, profile_names(names), options.ignore, progress)
        counts = {MEASURING_SEED: MEASURED, options.seed: max(MEASURED, options.sample or 0)}
        chosen = sampling.first_by_lot(whole, counts, frozenset(ids))

        def fetched(chosen: Sequence[Future]) -> "DaskBackend":
            log, pairs = sampling.fetch(whole, chosen, progress)
            return cls(
                log=log,
                at_hand=_handle(whole, list(map(whole.executor.share, pairs))),
                transformers=fitted,
                notices=_notices(options, len(log)) if len(log) < len(whole) else (),
                flags=("--dask", "local"),
                whole=whole,
            )

        backend = fetched(chosen)
        if not backend.is_sample:
            return backend
        if options.exact and EDIT in names:
            raise InputError(
                f"{spell('exact')} cannot measure the edit view of a log that only the workers "
                f"hold; leave out one of the two, or {spell('dask')}"
            )
        kinds = list(_lacking_kinds(ClusteringProblem(backend, options, {}, progress)))
        if not kinds:
            return backend
        return fetched(sampling.with_rare_kinds(whole, chosen, fitted, kinds, options))

    @property
    def cases(self) -> int:
        """The number of cases in the whole log."""
        return len(self.whole)

    @property
    def events(self) -> int:
        """The number of events in the whole log."""
        return self.whole.events

    def working(self) -> AbstractContextManager[object]:
        """A block in which distances and mining run on the workers."""
        return spreading(self.whole.executor.map)

    def map(self, function: Callable[..., Any], *inputs: PerPart, reads: Reads) -> PerPart:
        """Start `function` on the workers, for each part."""
        futures = [self._futures(each) for each in inputs]
        if reads == "nothing":
            submit = self.whole.executor.submit
            return _handle(
                self.whole, [submit(function, *own) for own in zip(*futures, strict=True)]
            )
        return _handle(self.whole, self.whole.each(function, *futures, whole=reads == "everything"))

    def gather(self, handle: PerPart, stage: str, progress: Progress) -> list[Any]:
        """Wait for the values."""
        return self.whole.executor.gather(self._futures(handle), stage, progress)

    def survey(self, function: Callable[[Log], Any]) -> list[Any]:
        """A function's value for each part, and for each of those that the filters left out."""
        logs = filter(None, (self.whole, self.whole.others))
        asked = [future for log in logs for future in log.each(function, whole=True)]
        return self.whole.executor.gather(asked, "reading", silent)

    def in_order(self, columns: PerPart, progress: Progress) -> Iterator[dict[str, Any]]:
        """The columns in the order of the log's files, for about a million rows at a time."""
        for stretch in writing.in_order(self.whole, self._futures(columns), progress):
            arrays = {each.name: each.to_numpy() for each in stretch.drop("case")}
            yield {"case": stretch["case"].to_list(), **arrays}

    def for_run(
        self,
        options: ClusterOptions,
        progress: Progress,
        *,
        only: PerPart | None = None,
        ids: Collection[str] = (),
    ) -> "DaskBackend":
        """The log, or `only` its flagged cases, with the sample that a run needs."""
        whole = self.whole
        if only is not None:
            counts = self.map(np.count_nonzero, only, reads="nothing")
            whole = whole.only(self._futures(only), self.gather(counts, "dividing", progress))
        return self.of(whole, options, progress, ids)

    def write_logs(
        self, labels: PerPart, folder: Path, suffix: str, key: str | None, progress: Progress
    ) -> None:
        """Let the workers write their parts of each cluster's log."""
        writing.write_parts(self.whole, self._futures(labels), folder, suffix, key, progress)

    def _futures(self, handle: PerPart) -> list[Future]:
        return [handle.values.get(part.number) for part in self.whole.parts]


def _handle(whole: DistributedLog, futures: Sequence[Future]) -> PerPart:
    return PerPart({part.number: each for part, each in zip(whole.parts, futures, strict=True)})


def _notices(options: ClusterOptions, sampled: int) -> tuple[str, ...]:
    """What differs from a run on one machine, as only so many cases are at hand."""
    sample = f"a sample of {sampled:,} cases"
    causes = {
        "the hierarchy was built": options.method == "hierarchical",
        "the models were mined": options.select == "models",
        "the edit view was made": EDIT in view_names(options, {}),
    }
    effect = f"on {sample}, so a run without Dask can give other clusters"
    return (
        f"the clusters' names and the report, but for the sizes, come from {sample}",
        *(f"{cause} {effect}" for cause, holds in causes.items() if holds),
    )


def _lacking_kinds(problem: ClusteringProblem) -> Iterator[tuple[Sequence[str], int]]:
    """Views in which the sample has too few kinds of cases, with the number that it needs."""
    fitted, sample = problem.backend.transformers, Sample(problem)
    names = view_names(problem.options, {})
    varying = [name for name in names if name in fitted and len(fitted[name].scale.varying)]
    yield from (([name], 2) for name in varying if name not in sample.view_keys)
    needed = kinds_needed(problem.options)
    if varying and len(sample.distinct) < needed:
        yield varying, needed
