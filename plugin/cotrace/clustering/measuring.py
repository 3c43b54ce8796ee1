"""The silhouettes of splits, in the views of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Ints, offsets_of
from cotrace._utils.progress import Progress
from cotrace.clustering.backend import Backend, PerPart, collect, is_sample
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.transformers import ProfileTransformer, Views
from cotrace.log.model import Log
from cotrace.metrics.silhouette import Silhouette, measure
from cotrace.views.distances import View
from cotrace.views.features import Features, distinct_rows


def silhouettes(
    backend: Backend,
    options: ClusterOptions,
    views: Views,
    splits: Mapping[PerPart, Ints],
    progress: Progress,
) -> list[Silhouette]:
    """The silhouette of each split, given as its handle and the labels of the cases at hand.

    An estimate looks only at cases that are at hand. An exact silhouette needs every case's point
    in each view here, though none of its events.
    """
    with backend.working():
        if options.exact and is_sample(backend):
            return _of_all_cases(backend, options.ignore, views, list(splits), progress)
        return measure(
            views.scored,
            list(splits.values()),
            beside=views.unscored,
            ids=backend.log.ids,
            exact=options.exact,
            progress=progress,
        )


def _of_all_cases(
    backend: Backend,
    ignore: Sequence[str],
    views: Views,
    splits: Sequence[PerPart],
    progress: Progress,
) -> list[Silhouette]:
    """Exact silhouettes, which keep the widths of the cases at hand only."""
    transformers: Mapping[str, Any] = {**backend.transformers, **views.transformers}
    scored, beside = (
        [_whole_view(backend, transformers[view.name], ignore, progress) for view in some]
        for some in (views.scored, views.unscored)
    )
    by_part = [backend.gather(split, "measuring", progress) for split in splits]
    labels = [np.concatenate(parts) for parts in by_part]
    found = measure(scored, labels, beside=beside, exact=True, progress=progress)

    at_hand = backend.map(tuple, backend.at_hand, reads="nothing")
    here, there = zip(*backend.gather(at_hand, "measuring", progress), strict=True)
    in_log = _end_to_end(there, [len(part) for part in by_part[0]])
    return [replace(each, cases=np.concatenate(here), widths=each.widths[in_log]) for each in found]


def _whole_view(
    backend: Backend, transformer: ProfileTransformer, ignore: Sequence[str], progress: Progress
) -> View:
    """The view of all cases, part after part."""
    parts = collect(backend, partial(_points, transformer, ignore), progress, "everything")
    rows, indexes = zip(*parts, strict=True)
    keys = [transformer.scale.keys[code] for code in transformer.scale.varying]
    view = transformer.of(Features(keys, sparse.vstack(rows, format="csr")))
    return replace(view, index=view.index[_end_to_end(indexes, [each.shape[0] for each in rows])])


def _end_to_end(positions: Sequence[Ints], lengths: Sequence[int]) -> Ints:
    """Positions within several arrays of these lengths, as positions in their concatenation."""
    starts = offsets_of(np.array(lengths))[:-1]
    return np.concatenate([own + start for own, start in zip(positions, starts, strict=True)])


def _points(transformer: ProfileTransformer, ignore: Sequence[str], log: Log) -> tuple[Any, Ints]:
    return distinct_rows(transformer.scale.select(transformer.features(log.without(ignore))))
