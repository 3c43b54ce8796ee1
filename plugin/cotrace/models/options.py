"""The options for mining and judging process models."""

from dataclasses import dataclass

from cotrace.options import Options, option


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """How a cluster's model is mined."""

    miner: str = option(
        "inductive", "the discovery algorithm", choices=("inductive", "heuristics", "alpha")
    )


@dataclass(frozen=True, kw_only=True)
class ModelSearchOptions(ModelOptions):
    """How the split with the best models is searched for."""
