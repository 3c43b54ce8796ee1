"""What the client needs of a distributed log: the features' ranges, and a sample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cotrace._utils.arrays import Flags, Ints
from cotrace._utils.progress import Progress
from cotrace.clustering.backend import AtHand
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.sample import first_of_each_kind
from cotrace.clustering.transformers import ProfileTransformer, fit_profiles
from cotrace.dask.executor import Future
from cotrace.dask.parts import PLACE, Core, DistributedLog, unpacked
from cotrace.log.model import Log
from cotrace.log.sampling import drawn_order, lots
from cotrace.views.profiles import STANDARD


def fit_transformers(
    log: DistributedLog, names: Sequence[str], ignore: Sequence[str], progress: Progress
) -> dict[str, ProfileTransformer]:
    """The transformer of each profile, with the ranges of the whole log."""

    def over_parts(function: Callable[[Log], Any]) -> list[Any]:
        asked = log.each(partial(_without, ignore, function), whole=needs_whole(names))
        return log.executor.gather(asked, "building views", progress)

    return fit_profiles(names, over_parts)


def needs_whole(names: Sequence[str]) -> bool:
    """Whether these views can need more attributes than those with a role."""
    return not STANDARD.keys() >= set(names)


def first_by_lot(
    log: DistributedLog, counts: Mapping[int, int], ids: frozenset[str] = frozenset()
) -> list[Future]:
    """For each part, which of its cases are among the whole log's first `counts[seed]`.

    The cases with these `ids` are chosen too.
    """
    executor = log.executor
    chosen = [log.each(partial(_has_id, ids), whole=False)] if ids else []
    for seed, count in counts.items():
        drawn = log.each(partial(_lots, seed), whole=False)
        lowest = executor.fold(partial(_lowest, count), drawn)
        chosen.append([executor.submit(_among, own, lowest) for own in drawn])
    return [executor.submit(_any, *own) for own in zip(*chosen, strict=True)]


def with_rare_kinds(
    log: DistributedLog,
    chosen: Sequence[Future],
    transformers: Mapping[str, ProfileTransformer],
    kinds: Sequence[tuple[Sequence[str], int]],
    options: ClusterOptions,
) -> list[Future]:
    """Also choose each part's first cases of `kinds`: so many that these views tell apart."""
    add = partial(_rare_kinds, transformers, kinds, options)
    return log.each(add, chosen, whole=needs_whole(list(transformers)))


def fetch(
    log: DistributedLog, chosen: Sequence[Future], progress: Progress
) -> tuple[Log, list[AtHand]]:
    """Bring the chosen cases here, in the log's order; gives them and where each part's are."""
    pairs = zip(log.parts, chosen, strict=True)
    asked = [log.executor.submit(_sampled, part.rows, part.core, own) for part, own in pairs]
    rows, there, places = zip(*log.executor.gather(asked, "sampling", progress), strict=True)
    in_order = np.sort(np.concatenate(places))
    here = [np.searchsorted(in_order, own) for own in places]
    sample = log.reading.log(unpacked(*rows).sort(PLACE))
    left_out = 0 if log.others is None else len(log.others)
    return replace(sample, notices=log.notices, left_out=left_out), list(map(AtHand, here, there))


# What follows runs on the workers.


def _without(ignore: Sequence[str], function: Callable[[Log], Any], log: Log) -> Any:
    return function(log.without(ignore))


def _has_id(ids: frozenset[str], log: Log) -> Flags:
    return np.array([case in ids for case in log.case_ids])


def _lots(seed: int, log: Log) -> Ints:
    return lots(log.ids, seed)


def _lowest(count: int, *parts: Ints) -> Ints:
    return np.sort(np.concatenate(parts))[:count].copy()


def _among(own: Ints, lowest: Ints) -> Flags:
    return own <= lowest[-1]


def _any(*chosen: Flags) -> Flags:
    return np.any(chosen, axis=0)


def _rare_kinds(
    transformers: Mapping[str, ProfileTransformer],
    kinds: Sequence[tuple[Sequence[str], int]],
    options: ClusterOptions,
    log: Log,
    chosen: Flags,
) -> Flags:
    viewed, chosen = log.without(options.ignore), chosen.copy()
    order = drawn_order(log.ids, options.seed)
    views = {name: transformer.view(viewed) for name, transformer in transformers.items()}
    for names, count in kinds:
        chosen[first_of_each_kind([views[name] for name in names], order)[:count]] = True
    return chosen


def _sampled(rows: bytes, core: Core, chosen: Flags) -> tuple[bytes, Ints, Ints]:
    return core.rows(rows, chosen), np.flatnonzero(chosen), core.places[chosen]
