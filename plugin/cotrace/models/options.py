"""The options for mining and judging process models."""

from dataclasses import dataclass

from cotrace._utils.options import Options, option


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

    exact: bool = option(False, "compute the silhouette exactly, even above 20,000 cases")
