"""What the steps of a run pass on.

A criterion proposes `Candidate`s. The pipeline makes one of them into a `Partition` of the whole
log for each k, and gathers those in a `Clustering`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.errors import InputError
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.backend import AtHand, Backend, PerPart, Reads
from cotrace.clustering.measuring import measure_apart
from cotrace.clustering.options import ClusterOptions
from cotrace.log.model import Log
from cotrace.metrics.silhouette import Silhouette
from cotrace.traits.measures import Measure
from cotrace.views.features import Features

if TYPE_CHECKING:
    from cotrace.models.scores import Evaluation
    from cotrace.timeline.comparison import Comparison


class Extender(Protocol):
    """Labels the cases of any log, each by itself. It holds no log, and can be pickled."""

    @property
    def needs_attributes(self) -> bool:
        """Whether it reads more of a log than the activities, resources and times."""

    def labels(self, log: Log) -> Ints:
        """The label, from 0, of each case of a log as `Log.seen` gives it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Found:
    """What a criterion says of a split, beside the labels.

    Attributes
    ----------
    extender, numbers
        What labels further cases, if the criterion has such a thing. Its label `i` is cluster
        `numbers[i]`; without `numbers`, cluster `i`.
    names, automatic_names
        The names that are settled, with None for a cluster that is to be named by its traits;
        and those of them that no user gave.
    score, rounds, models
        The criterion's score, the rounds of co-training, and the clusters' process models.
    small_groups
        How many clusters may lie under the size floor, as they share no activity with the others.
    notes
        The criterion's own sentences on the split.
    """

    extender: Extender | None = None
    numbers: Ints | None = None
    names: tuple[str | None, ...] = ()
    automatic_names: frozenset[str] = frozenset()
    score: float | None = None
    rounds: int | None = None
    models: "Evaluation | None" = None
    small_groups: int = 0
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate(Found):
    """A split that a criterion proposes: an `extender`, or `labels`, or both.

    `labels` are of the `cases` at these positions, or else of all cases at hand. Any other case is
    labelled by the extender, or like the nearest of these. `pinned` has, by position, cases that go
    into a given cluster whatever the extender says. The `names` are the criterion's own, unless
    they are `named_by_user`.
    """

    labels: Ints | None = None
    cases: Ints | None = None
    pinned: Mapping[int, int] = field(default_factory=dict)
    named_by_user: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Partition(Found):
    """One split of a whole log, with clusters numbered from 0, and any warnings about it.

    `labels` has the cluster of each case at hand, and `parts` is the backend's handle to those of
    all cases. `sizes` counts the whole log's.
    """

    labels: Ints
    parts: PerPart
    sizes: list[int]
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, labels: Ints, **details: Any) -> "Partition":
        """The split of a log in memory that has these labels; `details` are further fields."""
        sizes = np.bincount(labels).tolist()
        return cls(labels=labels, parts=PerPart({0: labels}), sizes=sizes, **details)

    @classmethod
    def counted(cls, backend: Backend, parts: PerPart, progress: Progress) -> "Partition":
        """The split in which the parts of a log have these labels."""
        asked = backend.map(_tally, backend.at_hand, parts, reads="nothing")
        tallies = backend.gather(asked, "placing cases", progress)
        labels = np.empty(len(backend.log), np.int64)
        sizes = np.zeros(max(len(counts) for counts, _, _ in tallies), np.int64)
        for counts, here, own in tallies:
            sizes[: len(counts)] += counts
            labels[here] = own
        return cls(labels=labels, parts=parts, sizes=sizes.tolist())

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.sizes)

    @property
    def floored_sizes(self) -> list[int]:
        """The sizes of the clusters that the size floor applies to, and at least the largest."""
        return sorted(self.sizes)[min(self.small_groups, self.k - 1) :]

    @property
    def user_names(self) -> list[str | None]:
        """Each cluster's name if a user gave it, and otherwise None."""
        names = self.names or (None,) * self.k
        return [None if name in self.automatic_names else name for name in names]

    def index_of(self, cluster: int) -> int:
        """The number from 0 of the cluster that users call `cluster`."""
        if isinstance(cluster, bool) or cluster not in range(1, self.k + 1):
            raise InputError(f"there is no cluster {cluster!r}; choose from 1 to {self.k}")
        return int(cluster) - 1

    def renumbered(self, backend: Backend, numbers: Ints) -> "Partition":
        """The same cases, with cluster `i` now called `numbers[i]`.

        Joined clusters share the names that a user gave them, and lose their automatic ones.
        Empty clusters at the end are dropped.
        """
        sizes = np.trim_zeros(np.bincount(numbers[: self.k], self.sizes).astype(np.int64), "b")
        is_joined = np.bincount(numbers[: self.k]) > 1
        names: list[list[str]] = [[] for _ in sizes]
        for name, number in zip(self.names, numbers.tolist(), strict=False):
            is_lost = number >= len(sizes) or (name in self.automatic_names and is_joined[number])
            if name is not None and not is_lost:
                names[number].append(name)
        parts = backend.map(partial(np.take, numbers), self.parts, reads="nothing")
        return replace(
            self,
            labels=numbers[self.labels],
            parts=parts,
            sizes=sizes.tolist(),
            names=tuple(" + ".join(own) or None for own in names) if any(names) else (),
            numbers=numbers if self.numbers is None else numbers.take(self.numbers, mode="clip"),
        )


def _tally(at_hand: AtHand, labels: Ints) -> tuple[Ints, Ints | slice, Ints]:
    return np.bincount(labels), at_hand.here, labels[at_hand.there]


@dataclass(frozen=True, eq=False, kw_only=True)
class Tree:
    """A dendrogram: scipy's linkage matrix over the leaves, and each sampled case's leaf."""

    merges: Floats
    leaves: Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Proposal:
    """The `candidates` for each k, best first, and what else the search found.

    Clusters are numbered by size, unless the candidates have them `ordered` in a way of their own.
    The other fields become those of the `Clustering`.
    """

    candidates: Mapping[int, Sequence[Candidate]]
    sample: Ints
    views: tuple[str, ...]
    ordered: bool = False
    tree: Tree | None = None
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Choice:
    """A number of clusters, in a sentence why, and any silhouettes that were measured for it."""

    k: int
    reason: str = ""
    silhouettes: Mapping[PerPart, Silhouette] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Drift:
    """How a log differs from the one whose clusters it was put into.

    `model` is the `SavedModel` of that log. `misfits` are the positions of the cases at hand that
    fit no cluster, of which the whole log has `misfit_count`.
    """

    model: Any
    comparison: "Comparison"
    new_activities: tuple[str, ...]
    misfits: Ints
    misfit_count: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustering:
    """All that a run found, and the backend that holds its log. `Result` wraps it for users.

    Attributes
    ----------
    log
        The cases at hand.
    partitions, k, reason
        The split for each number of clusters that was tried, the number that was asked for or
        chosen, and why it was chosen.
    views, own_views
        The names of the views in use, and the user's own tables.
    examples
        By case id, the names of the groups that the user put cases in.
    measures
        What the option `measure` means in this log, with the way in which each is counted.
    sample
        The positions of the cases that were searched on.
    origin, source, attribute, drift
        Whether the split was searched for, given as labels, or made by a saved model; the path or
        the attribute that it came from, if any; and for a model, what has changed.
    measured
        The silhouettes that have been measured so far, by their split's handle.
    """

    log: Log
    backend: Backend
    options: ClusterOptions
    partitions: Mapping[int, Partition]
    k: int
    views: tuple[str, ...]
    sample: Ints
    reason: str = ""
    own_views: Mapping[str, Features] = field(default_factory=dict)
    examples: Mapping[str, str] = field(default_factory=dict)
    measures: Sequence[Measure] = ()
    tree: Tree | None = None
    origin: Literal["search", "labels", "model"] = "search"
    source: Path | None = None
    attribute: str | None = None
    drift: Drift | None = None
    notices: tuple[str, ...] = ()
    measured: dict[PerPart, Silhouette] = field(default_factory=dict)

    @property
    def partition(self) -> Partition:
        """The split at `k`."""
        return self.partitions[self.k]

    @property
    def criterion(self) -> str | None:
        """The name of the criterion that chose the split; None for labels and saved models."""
        return self.options.select if self.origin == "search" else None

    @property
    def view_weights(self) -> dict[str, float]:
        """The weight that the split's extender gives each view, if it has such weights."""
        return dict(getattr(self.partition.extender, "view_weights", {}))

    @property
    def goes_by_silhouette(self) -> bool:
        """Whether the silhouette had a part in choosing the split, and so is worth showing."""
        return self.criterion in ("silhouette", "models")

    @property
    def seen(self) -> Log:
        """The cases at hand as names and maps see them."""
        return self.log.seen(self.options.ignore)

    @property
    def cases(self) -> int:
        """The number of cases in the whole log."""
        return self.backend.cases

    def with_only(self, partition: Partition) -> "Clustering":
        """The same run with another split, and without what was true only of the former ones."""
        partitions = {partition.k: partition}
        return replace(self, partitions=partitions, k=partition.k, reason="", tree=None, drift=None)

    def silhouette(self, k: int | None = None, progress: Progress = silent) -> Silhouette:
        """The silhouette of the split at `k`, or of the chosen one. The first call measures it."""
        partition = self.partitions[k or self.k]
        if partition.parts not in self.measured:
            split = {partition.parts: partition.labels}
            [found] = measure_apart(self.backend, self.options, self.own_views, split, progress)
            self.measured[partition.parts] = found
        return self.measured[partition.parts].padded(partition.k)

    def collect(
        self,
        function: Callable[[Log, Ints], Any],
        progress: Progress = silent,
        *,
        whole: bool = False,
    ) -> list[Any]:
        """A function's value for each part of the whole log and that part's labels.

        Unless it is `whole`, a part may have only its activities, resources and times.
        """
        reads: Reads = "everything" if whole else "roles"
        asked = self.backend.map(function, self.partition.parts, reads=reads)
        return self.backend.gather(asked, "counting", progress)

    def columns(
        self,
        details: Callable[[Log, Ints], Mapping[str, Any]] | None = None,
        progress: Progress = silent,
        **known: Floats,
    ) -> Iterator[dict[str, Any]]:
        """The columns `case` and `cluster` of the whole log, in its order and in stretches.

        `details` gives further arrays by name, for a part of the log and its labels. The `known`
        columns have values for the cases at hand, and get NaN for the others.
        """
        backend, make = self.backend, partial(_columns, details, known)
        reads: Reads = "everything" if details else "roles"
        columns = backend.map(make, self.partition.parts, backend.at_hand, reads=reads)
        return backend.in_order(columns, progress)


def _columns(
    details: Any, known: Mapping[str, Floats], log: Log, labels: Ints, at_hand: AtHand
) -> dict[str, Any]:
    columns = {"cluster": labels, **(details(log, labels) if details else {})}
    for name, values in known.items():
        columns[name] = np.full(len(log), np.nan)
        columns[name][at_hand.there] = values[at_hand.here]
    return columns


@dataclass(frozen=True, eq=False)
class Alternative:
    """Another split of a log, in words such as "by speed", and the options that set it apart."""

    clustering: Clustering
    description: str
    options: Mapping[str, Any]
