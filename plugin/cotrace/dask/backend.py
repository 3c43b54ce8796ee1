"""The `Backend` of a log that the workers hold.

The sample at hand has every case that the search and an estimated silhouette look at. So the labels
are those of a run on one machine, which also searches on a sample and then places the other cases.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from cotrace._utils.errors import InputError, spell
from cotrace._utils.parallel import spreading
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.backend import AtHand, PerPart, Reads, is_sample
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.sample import Sample, kinds_needed
from cotrace.clustering.transformers import (
    EDIT,
    ProfileTransformer,
    profile_names,
    view_names,
)
from cotrace.dask import sampling, writing
from cotrace.dask.executor import Future
from cotrace.dask.parts import DistributedLog
from cotrace.log.model import Log
from cotrace.metrics.silhouette import MEASURED, MEASURING_SEED


@dataclass(frozen=True, eq=False)
class DaskBackend:
    """The `whole` log, its `sample` for a run with these `options`, and the whole log's ranges."""

    whole: DistributedLog
    options: ClusterOptions
    sample: sampling.Fetched
    transformers: Mapping[str, ProfileTransformer]
    flags: tuple[str, ...] = ("--dask", "local")

    @classmethod
    def of(
        cls,
        whole: DistributedLog,
        options: ClusterOptions,
        progress: Progress,
        ids: Collection[str] = (),
    ) -> Self:
        """Find each feature's range, and fetch the sample with the cases that have these `ids`."""
        names = view_names(options, {})
        fitted = sampling.fit_transformers(whole, profile_names(names), options.ignore, progress)
        counts = {MEASURING_SEED: MEASURED, options.seed: max(MEASURED, options.sample or 0)}
        chosen = sampling.first_by_lot(whole, counts, frozenset(ids))
        backend = cls(whole, options, sampling.fetch(whole, chosen, progress), fitted)
        if not is_sample(backend):
            return backend
        if options.exact and EDIT in names:
            raise InputError(
                f"{spell('exact')} cannot measure the edit view of a log that only the workers "
                f"hold; leave out one of the two, or {spell('dask')}"
            )
        kinds = list(backend._lacking_kinds(progress))
        if not kinds:
            return backend
        more = sampling.with_rare_kinds(whole, chosen, fitted, kinds, options.ignore, options.seed)
        return replace(backend, sample=sampling.fetch(whole, more, progress))

    @cached_property
    def at_hand(self) -> PerPart:
        """Which cases of each part are in the sample."""
        pairs = map(AtHand, self.sample.here, self.sample.there)
        return self._handle([self.whole.executor.share(pair) for pair in pairs])

    @property
    def log(self) -> Log:
        """The sample."""
        return self.sample.log

    @property
    def cases(self) -> int:
        """The number of cases in the whole log."""
        return len(self.whole)

    @property
    def events(self) -> int:
        """The number of events in the whole log."""
        return self.whole.events

    @property
    def notices(self) -> tuple[str, ...]:
        """What differs from a run on one machine."""
        if not is_sample(self):
            return ()
        sample = f"a sample of {len(self.log):,} cases"
        causes = {
            "the hierarchy was built": self.options.method == "hierarchical",
            "the models were mined": self.options.select == "models",
            "the edit view was made": EDIT in view_names(self.options, {}),
        }
        effect = f"on {sample}, so a run without Dask can give other clusters"
        return (
            f"the clusters' names and the report, but for the sizes, come from {sample}",
            *(f"{cause} {effect}" for cause, holds in causes.items() if holds),
        )

    def working(self) -> AbstractContextManager[object]:
        """A block in which distances and mining run on the workers."""
        return spreading(self.whole.executor.map)

    def map(self, function: Callable[..., Any], *inputs: PerPart, reads: Reads) -> PerPart:
        """Start `function` on the workers, for each part."""
        futures = [self._futures(each) for each in inputs]
        if reads == "nothing":
            submit = self.whole.executor.submit
            return self._handle([submit(function, *own) for own in zip(*futures, strict=True)])
        return self._handle(self.whole.each(function, *futures, whole=reads == "everything"))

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
    ) -> Self:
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

    def _handle(self, futures: Sequence[Future]) -> PerPart:
        numbers = (part.number for part in self.whole.parts)
        return PerPart(dict(zip(numbers, futures, strict=True)))

    def _futures(self, handle: PerPart) -> list[Future]:
        return [handle.values.get(part.number) for part in self.whole.parts]

    def _lacking_kinds(self, progress: Progress) -> Iterator[tuple[Sequence[str], int]]:
        """Views in which the sample has too few kinds of cases, with the number that it needs."""
        varying = {name for name, fitted in self.transformers.items() if len(fitted.scale.varying)}
        named = [name for name in view_names(self.options, {}) if name in varying]
        sample = Sample(ClusteringProblem(self, self.options, {}, progress))
        yield from (([name], 2) for name in named if name not in sample.view_keys)
        needed = kinds_needed(self.options)
        if named and len(sample.distinct) < needed:
            yield named, needed
