"""The options for clustering."""

from dataclasses import dataclass

from cotrace.errors import InputError, spell
from cotrace.models.options import ModelSearchOptions
from cotrace.options import Options, option
from cotrace.summaries.options import HierarchyOptions

METHODS = ("pool", "paper", "joint", "ensemble", "hierarchical")


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(HierarchyOptions, ModelSearchOptions):
    """How a log is split."""

    k: int | None = option(
        None, "the number of clusters (default: chosen from 2 to 6)", minimum=2, metavar="N"
    )
    method: str = option(
        "pool",
        "pool: the best of many co-training runs; paper: one run of CoTraDiC as printed; "
        "joint and ensemble: its baselines; hierarchical: by edit distance",
        choices=METHODS,
    )
    select: str = option(
        "silhouette",
        "keep the split with the best silhouette, or with the best process models",
        choices=("silhouette", "models"),
    )
    views: tuple[str, ...] = option(
        (),
        "the views to cluster on: activity, resource, performance, transition (by default, "
        "these four, also called standard), edit, or any attribute's key",
        metavar="VIEW",
    )
    ignore: tuple[str, ...] = option(
        (), "leave these activities out of the views; the sublogs keep them", metavar="ACTIVITY"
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
        "search on at most this many cases, then place the others (default: 4,000; but the "
        "paper's methods take every case of a log of up to 20,000)",
        minimum=50,
        metavar="N",
    )
    exact: bool = option(False, "compute the silhouette exactly, even above 20,000 cases")
    split: tuple[int, ...] = option(
        (), "afterwards divide these clusters in two, one by one", minimum=1, metavar="CLUSTER"
    )

    @property
    def floored(self) -> bool:
        """Whether `min_share` applies; the paper's methods have no size floor."""
        return self.method in ("pool", "hierarchical") or self.select == "models"

    def __post_init__(self) -> None:
        super().__post_init__()
        by_hierarchy, changed = self.method == "hierarchical", self.changed()
        needs = [
            (("linkage", "max_sequences"), by_hierarchy, "method", "hierarchical"),
            (
                ("evaluations", "coherence", "miner", "noise"),
                self.select == "models",
                "select",
                "models",
            ),
        ]
        for names, holds, other, value in needs:
            for name in () if holds else changed.keys() & names:
                raise InputError(f"{spell(name)} has no effect unless {spell(other)} is {value}")


@dataclass(frozen=True, kw_only=True)
class SaveOptions(Options):
    """What a result's folder gets."""

    format: str | None = option(
        None, "the sublogs' format, such as xes or csv.gz (default: the input's)", metavar="F"
    )
    one_log: bool = option(False, "write one log with a cluster attribute, in place of sublogs")
    report: bool = option(True, "write report.html")
    anonymous: bool = option(False, "leave case ids and people's names out of the report")
