"""The options for summaries, search and clustering by edit distance."""

from dataclasses import dataclass

from cotrace.options import Options, option


@dataclass(frozen=True, kw_only=True)
class SummaryOptions(Options):
    """Which summary of the traces is meant; with none of these, the traces themselves."""

    by: tuple[str, ...] = option((), "summarize by these event attributes", metavar="KEY")
    topics: int | None = option(None, "summarize by this many topics", minimum=1, metavar="N")
    seed: int = option(0, "the seed of every random choice", minimum=0, metavar="N")


@dataclass(frozen=True, kw_only=True)
class HierarchyOptions(SummaryOptions):
    """How traces are clustered by edit distance."""

    linkage: str = option(
        "average", "how the distance between clusters is taken", choices=("average", "complete")
    )
