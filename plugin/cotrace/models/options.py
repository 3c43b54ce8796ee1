"""The options for mining and judging process models."""

from dataclasses import dataclass
from typing import Any

from cotrace._utils.options import Options, option
from cotrace.log.model import Log, activity_names, check_patterns

_PAGE_OF_ACTIVITIES = 25
"""So many activities in a row fill a page. Fewer would leave out more of the events."""


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """How a cluster's model is mined."""

    miner: str = option(
        "inductive",
        "the discovery algorithm",
        choices=("inductive", "split", "heuristics", "alpha"),
    )
    activities: int | None = option(
        None,
        "mine on only this many of each cluster's commonest activities",
        minimum=1,
        metavar="N",
    )
    noise: float = option(
        0.2, "the Inductive Miner's noise threshold", minimum=0, maximum=1, metavar="S"
    )
    time_limit: float = option(
        30.0, "the seconds after which mining one model is given up", minimum=0.01, metavar="S"
    )

    def for_smaller_models(self) -> dict[str, Any]:
        """The options to try when these gave no model, or one that is too large to read."""
        activities = min(self.activities or _PAGE_OF_ACTIVITIES, _PAGE_OF_ACTIVITIES)
        if (self.miner, self.activities) == ("split", activities):
            activities = max(1, activities * 2 // 3)
        return {"miner": "split", "activities": activities}


@dataclass(frozen=True, kw_only=True)
class ModelSearchOptions(ModelOptions):
    """How the split with the best models is searched for."""

    evaluations: int | None = option(
        None,
        "how many models to mine (default: up to 900, fewer for a log with many long variants)",
        minimum=1,
        metavar="N",
    )
    coherence: float = option(
        0.5,
        "the share of the best silhouette that the split must keep",
        minimum=0,
        maximum=1,
        metavar="S",
    )


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(ModelOptions):
    """How a split is judged."""

    fold: bool = option(
        False, "mine a start and its completion as one activity, as the maps show them"
    )
    ignore: tuple[str, ...] = option(
        (), "leave these activities out of the models; * stands for any text", metavar="ACTIVITY"
    )
    exact: bool = option(False, "compute the silhouette exactly, even above 20,000 cases")

    def to_mine(self, log: Log) -> Log:
        """The log with the events that the models are mined on."""
        if self.ignore:
            check_patterns(self.ignore, activity_names(log))
        return log.seen(self.ignore) if self.fold else log.without(self.ignore)
