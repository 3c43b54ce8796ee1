"""The options for comparing methods."""

from dataclasses import dataclass, fields
from typing import Any

from cotrace.models.options import ModelSearchOptions
from cotrace.options import option
from cotrace.selection.options import METHODS, ClusterOptions
from cotrace.summaries.options import HierarchyOptions

BY_MODELS = "models"
COMPARED = (METHODS[0], BY_MODELS, *METHODS[1:])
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
        "the methods of clustering; models is the pool selected by models, and a standard "
        "view's name is k-medoids on that view alone",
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
        own: dict[str, Any] = {"method": method}
        if method == BY_MODELS:
            own = {"select": "models"}
        elif method in SINGLE_VIEWS:
            own = {"method": "joint", "views": (method,)}
        if method != BY_MODELS:
            own |= vars(ModelSearchOptions())
        if method != "hierarchical":
            own |= {"linkage": None, "max_sequences": None}
        return ClusterOptions.among({**vars(self), "k": k, "seed": seed, **own})
