"""The options for clustering, for saving a result and for comparing methods."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from cotrace._utils.errors import InputError, spell
from cotrace._utils.options import Options, option
from cotrace.clustering.registry import (
    CRITERIA,
    METHODS,
    implied_criterion,
    inapplicable,
    refuse_inapplicable,
    summary_of,
)
from cotrace.models.options import ModelSearchOptions
from cotrace.summaries.options import HierarchyOptions


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(HierarchyOptions, ModelSearchOptions):
    """How a log is split."""

    k: int | None = option(None, "the number of clusters (default: chosen)", minimum=2, metavar="N")
    k_range: tuple[int, ...] = option(
        (),
        "the lowest and the highest k to choose from (default: 2 30, or 2 6 by silhouette)",
        minimum=2,
        maximum=30,
        metavar="N",
    )
    examples: str | None = option(
        None,
        "put every case into the groups of these named cases: a table with the columns case and "
        "cluster, as `cotrace examples` writes it, or the key of an attribute that is mostly blank",
        metavar="FILE",
    )
    select: str | None = option(
        None,
        summary_of(CRITERIA) + " (default: behaviour, or silhouette with an option of a method)",
        choices=tuple(CRITERIA),
    )
    method: str | None = option(
        None, summary_of(METHODS) + " (default: pool)", choices=tuple(METHODS)
    )
    views: tuple[str, ...] = option(
        (),
        "the views to cluster on: activity, transition, resource, performance, standard (these "
        "four), edit, or any attribute's key (default: the first two, or by silhouette all four)",
        metavar="VIEW",
    )
    ignore: tuple[str, ...] = option(
        (), "leave these activities out of the views; the sublogs keep them", metavar="ACTIVITY"
    )
    measure: tuple[str, ...] = option(
        (),
        "compare the clusters by these amounts, outcomes or times: an attribute's key, KEY=VALUE, "
        "an activity, or 'A -> B' for the time from one activity to another",
        metavar="KEY",
    )
    min_share: float = option(
        0.02, "the least share of the cases in a cluster", minimum=0, maximum=0.5, metavar="S"
    )
    distance: str = option(
        "euclidean", "the distance within a view", choices=("euclidean", "cosine")
    )
    view_k: tuple[str, ...] = option(
        (), "another number of clusters within a view, such as resource=6", metavar="VIEW=N"
    )
    restarts: int = option(
        16, "how many co-training runs feed the pool", minimum=1, maximum=256, metavar="N"
    )
    rounds: int = option(15, "the most rounds of co-training in a run", minimum=0, metavar="N")
    sample: int | None = option(
        None,
        "search on at most this many cases, then place the others (default: those of 2,000 "
        "variants; 4,000 by silhouette; for the paper's methods all of up to 20,000)",
        minimum=50,
        metavar="N",
    )
    exact: bool = option(False, "compute the silhouette exactly, even above 20,000 cases")
    split: tuple[int, ...] = option(
        (), "afterwards divide these clusters in two, one by one", minimum=1, metavar="CLUSTER"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.select is None:
            object.__setattr__(self, "select", implied_criterion(self.changed()))
        refuse_inapplicable(self.changed(), self.method, self.select)
        if self.k_range and (len(self.k_range) != 2 or self.k_range[0] > self.k_range[1]):
            raise InputError(f"{spell('k_range')} takes two numbers: the lowest k and the highest")
        for entry in self.view_k:
            name, _, number = entry.rpartition("=")
            if not name or not number.isdecimal() or int(number) < 2:
                raise InputError(f"{spell('view_k')} takes VIEW=N, N from 2 up, not {entry!r}")

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults, less a criterion that the others imply."""
        changed = super().changed()
        if self.select == implied_criterion(changed):
            del changed["select"]
        return changed

    def unsteered(self, **changes: Any) -> "ClusterOptions":
        """These options with the `changes`, for a run that has no examples."""
        select = "behaviour" if self.select == "examples" else self.select
        return replace(self, examples=None, select=select, **changes)

    def ks(self, default: range) -> range:
        """The numbers of clusters to try: the one asked for, the user's range, or the default."""
        if self.k:
            return range(self.k, self.k + 1)
        return range(self.k_range[0], self.k_range[1] + 1) if self.k_range else default

    @property
    def view_ks(self) -> dict[str, int]:
        """The number of clusters in each view that has one of its own."""
        entries = (entry.rpartition("=") for entry in self.view_k)
        return {name: int(number) for name, _, number in entries}

    @property
    def has_floor(self) -> bool:
        """Whether `min_share` applies; the paper's methods have no size floor."""
        return "min_share" not in inapplicable(self.method, self.select)

    def floor_is_possible(self, cases: int) -> bool:
        """Whether a log of so many cases has enough for `k` clusters of `min_share` each."""
        return (self.k or 1) * self._share_of(cases) <= cases

    def min_cluster_size(self, cases: int) -> int:
        """The size floor in a log of so many cases.

        Where `min_share` is impossible, it is a quarter of a cluster's mean size, which keeps
        slivers out and still lets the sizes differ.
        """
        if self.k and not self.floor_is_possible(cases):
            return max(1, cases // (4 * self.k))
        return self._share_of(cases)

    def _share_of(self, cases: int) -> int:
        share = self.min_share if self.has_floor else 0
        return max(1, math.ceil(round(share * cases, 6)))


@dataclass(frozen=True, kw_only=True)
class SaveOptions(Options):
    """What a result's folder gets."""

    format: str | None = option(
        None, "the sublogs' format, such as xes or csv.gz (default: the input's)", metavar="F"
    )
    one_log: bool = option(False, "write one log with a cluster attribute, in place of sublogs")
    report: bool = option(True, "write report.html")
    anonymous: bool = option(
        False, "hide ids and attribute values in the report; read its activities before sharing"
    )
    reveal: tuple[str, ...] = option(
        (),
        "the attributes whose values an anonymous report may show; cluster stands for the names "
        "that you gave the clusters",
        metavar="KEY",
    )


BY_MODELS = "models"
COMPARED = tuple(dict.fromkeys(["behaviour", "pool", BY_MODELS, *METHODS]))
SINGLE_VIEWS = ("activity", "resource", "performance", "transition")


def _as_in_cluster(name: str) -> Any:
    field = next(field for field in fields(ClusterOptions) if field.name == name)
    return option(field.default, **field.metadata)


@dataclass(frozen=True, kw_only=True)
class CompareOptions(HierarchyOptions, ModelSearchOptions):
    """Which runs are compared. The options that clustering has too are passed on to every run."""

    k: tuple[int, ...] = option(
        (),
        "the numbers of clusters (default: the one that clustering chooses)",
        minimum=2,
        metavar="N",
    )
    seeds: int = option(
        1, "how many seeds each method runs with, counting up", minimum=1, metavar="N"
    )
    methods: tuple[str, ...] = option(
        COMPARED,
        "the methods of clustering; behaviour and models are those criteria, and a standard "
        "view's name is k-medoids on that view alone; "
        "FILE.py:NAME is your function of log, k and seed",
        choices=COMPARED + SINGLE_VIEWS,
        metavar="METHOD",
    )
    truth: str | None = option(
        None, "add ARI and NMI against the groups in this case attribute", metavar="KEY"
    )
    mining: bool = option(True, "mine models; without them there are only silhouettes and times")
    views: tuple[str, ...] = _as_in_cluster("views")
    ignore: tuple[str, ...] = _as_in_cluster("ignore")
    min_share: float = _as_in_cluster("min_share")
    distance: str = _as_in_cluster("distance")
    restarts: int = _as_in_cluster("restarts")
    rounds: int = _as_in_cluster("rounds")
    sample: int | None = _as_in_cluster("sample")
    exact: bool = _as_in_cluster("exact")

    @property
    def to_run(self) -> list[str]:
        """The methods, each once. Without mining, selecting by models must be asked for."""
        unasked = not self.mining and self.methods == COMPARED
        return [m for m in dict.fromkeys(self.methods) if not (unasked and m == BY_MODELS)]

    def for_run(self, method: str, k: int | None, seed: int) -> ClusterOptions:
        """The options of one run."""
        own: dict[str, Any] = {"method": method, "select": "silhouette"}
        if method in CRITERIA:
            own = {"method": None, "select": method}
        elif method in SINGLE_VIEWS:
            own = {"method": "joint", "select": "silhouette", "views": (method,)}
        values = {**vars(self), "k": k, "seed": seed, **own}
        for name in inapplicable(own["method"], own["select"]):
            values.pop(name, None)
        return ClusterOptions.among(values)
