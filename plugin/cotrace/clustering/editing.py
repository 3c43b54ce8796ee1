"""Splits that no search made: from given labels, or by correcting another split."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.errors import InputError, counted, listing
from cotrace._utils.progress import silent
from cotrace.clustering.backend import collect
from cotrace.clustering.partition import Clustering, Partition
from cotrace.clustering.pipeline import corrected
from cotrace.log.columns import MISSING, Column
from cotrace.log.model import Keys, Log
from cotrace.metrics.agreement import first_values
from cotrace.models.splits import MOST_CLUSTERS, Assignment

_ANSWERS = {"true", "false", "yes", "no", "y", "n"}
"""Values that, like numbers, say nothing without their attribute's key."""
_MOST_CODES = 50
"""Up to this many distinct numbers are codes, such as those of plants, and more are amounts.
Too low a limit would cut codes into quarters, and too high a one give each price a cluster."""
_FEW_GROUPS = 10
"""Values with under two cases each are taken for ids, but a small log may always have this many."""


def merge(clustering: Clustering, clusters: Iterable[int]) -> Clustering:
    """Join clusters, which are numbered from 1."""
    partition = clustering.partition
    joined = sorted({partition.index_of(cluster) for cluster in clusters})
    if len(joined) < 2:
        raise InputError("merging takes two or more different clusters; give their numbers")
    numbers = np.arange(partition.k)
    numbers[joined] = joined[0]
    return corrected(clustering, partition.renumbered(clustering.backend, numbers))


def move(clustering: Clustering, ids: Sequence[str], to: int) -> Clustering:
    """Put the cases with these ids into the cluster `to`, which may be one above the last."""
    backend, partition, wanted = clustering.backend, clustering.partition, frozenset(ids)
    target = partition.k if to == partition.k + 1 else partition.index_of(to)
    found: set[str] = set().union(*collect(backend, partial(_ids_among, wanted), silent))
    missing = [case for case in dict.fromkeys(ids) if case not in found]
    if missing:
        raise InputError(
            f"the log lacks {counted(len(missing), 'case')} ({listing(missing, limit=3)}); "
            "give ids as `case_ids` has them"
        )
    parts = backend.map(partial(_moved, wanted, target), partition.parts, reads="roles")
    moved = Partition.counted(backend, parts, silent)
    moved = replace(partition, labels=moved.labels, parts=parts, sizes=moved.sizes)
    return corrected(clustering, moved)


def _ids_among(ids: frozenset[str], log: Log) -> frozenset[str]:
    return ids.intersection(log.ids.names)


def _moved(ids: frozenset[str], cluster: int, log: Log, labels: Ints) -> Ints:
    is_moved = np.array([name in ids for name in (*log.ids.names, "")])
    return np.where(is_moved[log.ids.codes], cluster, labels)


def rename(clustering: Clustering, names: Mapping[int, str]) -> Clustering:
    """Give names to clusters, which are numbered from 1."""
    partition = clustering.partition
    if not isinstance(names, Mapping):
        raise InputError("give the names by cluster, as in rename({1: 'Fast lane'})")
    given = list(partition.names or [None] * partition.k)
    for cluster, name in names.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"the name of cluster {cluster} must be text, not {name!r}")
        given[partition.index_of(cluster)] = name.strip()
    repeated = [name for name in given if name is not None and given.count(name) > 1]
    if repeated:
        raise InputError(f"two clusters would be named {repeated[0]!r}; merge them, or rename one")
    automatic = partition.automatic_names.difference(name.strip() for name in names.values())
    renamed = replace(partition, names=tuple(given), automatic_names=automatic)
    return replace(clustering, partitions={**clustering.partitions, clustering.k: renamed})


def of_labels(assignment: Assignment, names: Mapping[str, str]) -> Partition:
    """The user's labels as clusters. Text labels become the names; `names` has those of numbers.

    The numbers 1 to n stay the clusters' numbers, as in an edited `assignments.csv`, and any text
    labels follow them. Otherwise the clusters are numbered by size.
    """
    labels = assignment.names
    numeric = [label for label in labels if label.lstrip("-").isdecimal()]
    texts = [label for label in labels if label not in numeric]
    counting = [str(number) for number in range(1, len(numeric) + 1)]
    order = [*counting, *texts] if set(numeric) == set(counting) else list(labels)
    changes = [
        f"{label} is cluster {number}"
        for number, label in enumerate(order, start=1)
        if label in numeric and label != str(number)
    ]
    notices = (
        [f"the clusters are numbered by size: label {', '.join(changes[:10])}"] if changes else []
    )
    numbers = np.array([order.index(label) for label in labels])
    return Partition.of(
        numbers[assignment.labels],
        names=tuple(names.get(label) if label in numeric else label for label in order),
        notices=tuple(notices),
    )


def of_attribute(log: Log, key: str) -> Partition:
    """A cluster for each value of an attribute, and one for the cases without it, largest first.

    A case counts under its first value. Many distinct numbers are cut into quarters.
    """
    column, varying = first_values(log, key)
    notices = []
    if varying:
        notices.append(f"{key!r} changes within {counted(varying, 'case')}; took the first value")
    with_value = int(np.count_nonzero(column.codes >= 0))
    most_groups = min(max(_FEW_GROUPS, with_value // 2), MOST_CLUSTERS)
    if key.endswith(Keys.case) and column.names == log.ids.names:
        raise InputError(f"{key!r} is the case id; choose an attribute that cases share")
    numbers = column.numbers
    if numbers is not None and len(column.names) > min(_MOST_CODES, most_groups):
        column = _quarters(key, numbers)
        notices.append(f"cut the numbers in {key!r} at their quartiles")
    if len(column.names) > most_groups:
        raise InputError(
            f"{key!r} has {len(column.names):,} values in {counted(len(log), 'case')}; choose an "
            f"attribute with at most {most_groups:,}, or group its values first"
        )
    values = column.names
    if column.numbers is not None or {value.lower() for value in values} <= _ANSWERS:
        values = [f"{key} = {value}" for value in values]
    names = [*(value if value.strip() else f"empty {key}" for value in values), f"no {key}"]
    codes: Ints = np.where(column.codes < 0, len(names) - 1, column.codes)
    sizes = np.bincount(codes)
    order = np.argsort(-sizes, kind="stable")
    return Partition.of(
        np.argsort(order)[codes],
        names=tuple(names[code] for code in order if sizes[code]),
        notices=tuple(notices),
    )


def _quarters(key: str, numbers: Floats) -> Column:
    """Each number's band between the quartiles, named as in `10 ≤ amount < 25`."""
    known = numbers[~np.isnan(numbers)]
    cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="higher"))
    shown = [f"{cut:.15g}" for cut in cuts]
    inner = (f"{low} ≤ {key} < {high}" for low, high in pairwise(shown))
    names = [f"{key} < {shown[0]}", *inner, f"{key} ≥ {shown[-1]}"]
    bands = np.searchsorted(cuts, numbers, side="right")
    return Column.coded(np.where(np.isnan(numbers), MISSING, bands), names)
