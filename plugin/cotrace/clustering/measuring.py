"""The silhouettes of splits, in the views of a run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Ints, offsets_of
from cotrace._utils.parallel import thread_map
from cotrace._utils.progress import Progress
from cotrace.clustering.backend import Backend, PerPart, collect
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.transformers import (
    ProfileTransformer,
    Views,
    build_views,
    fit_profiles,
    profile_names,
    view_names,
)
from cotrace.log.model import Log
from cotrace.metrics.silhouette import Silhouette, measure, measured_cases
from cotrace.views.distances import View
from cotrace.views.features import Features, Scale, distinct_rows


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
        if options.exact and backend.is_sample:
            return _of_all_cases(backend, options.ignore, views, list(splits), progress)
        return measure(
            views.scored,
            list(splits.values()),
            beside=views.unscored,
            ids=backend.log.ids,
            exact=options.exact,
            progress=progress,
        )


def measure_apart(
    backend: Backend,
    options: ClusterOptions,
    own: Mapping[str, Features],
    splits: Mapping[PerPart, Ints],
    progress: Progress,
) -> list[Silhouette]:
    """The same, for a caller that has no views. An estimate builds them for its sample alone."""
    log, fitted = backend.log.without(options.ignore), backend.transformers
    only = measured_cases(log.ids, options.exact)
    if only is None:
        views = build_views(log, options, own, progress, fitted)
        return silhouettes(backend, options, views, splits, progress)

    def over_parts(function: Callable[[Log], Any]) -> Iterator[Any]:
        parts = np.array_split(np.arange(len(log)), len(log) // len(only))
        for done, value in enumerate(thread_map(lambda part: function(log.take(part)), parts)):
            progress("building views", done / len(parts))
            yield value

    names = [name for name in profile_names(view_names(options, own)) if name not in own]
    fitted = fitted or fit_profiles(names, over_parts)
    fitted = {**fitted, **{n: ProfileTransformer(n, Scale.of(each)) for n, each in own.items()}}
    sample = Backend(log.take(only))
    views = build_views(
        sample.log, options, {n: f.take(only) for n, f in own.items()}, progress, fitted
    )
    sampled = {handle: labels[only] for handle, labels in splits.items()}
    found = silhouettes(sample, options, views, sampled, progress)
    return [replace(each, cases=only[each.cases]) for each in found]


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
