"""The error model (section 6): what a summary does to the edit distances of one log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.progress import Progress
from cotrace._utils.text import table
from cotrace.log.sequences import Sequences
from cotrace.summaries.edit import Texts
from cotrace.summaries.options import RangeOptions

MOST_CASES = 2000
MOST_EVENTS = 1_000_000
"""A log with more cases or events is measured on a random sample of its cases.

The work grows with the square of either; these keep it to seconds.
"""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Accuracy:
    """What a summary does to the edit distances of a log, from `Summary.accuracy`.

    Attributes
    ----------
    cases, total
        How many cases were measured, and how many the log has.
    raised
        The pairs whose summaries are further apart than their traces, which breaks contraction.
    proved
        The pairs for which Theorem 6.2 rules that out from the lengths alone.
    original, summarized, both
        For each distance, the pairs within it on the traces, on their summaries and on both.

    Examples
    --------
    >>> accuracy = cotrace.summarize("examples/orders.xes.gz", topics=6, reduce=False).accuracy()
    >>> accuracy.violations, accuracy.recall(2)
    (0.0, 1.0)
    """

    cases: int
    total: int
    raised: int
    proved: int
    original: Ints
    summarized: Ints
    both: Ints

    @property
    def pairs(self) -> int:
        """The number of pairs measured."""
        return self.cases * (self.cases - 1) // 2

    @property
    def violations(self) -> float:
        """The share of pairs whose summaries are further apart than their traces."""
        return self.raised / max(self.pairs, 1)

    def recall(self, within: int) -> float | None:
        """The share of the pairs within this distance whose summaries are too; None without any."""
        true = _at(self.original, within)
        return _at(self.both, within) / true if true else None

    def false_positive_rate(self, within: int) -> float | None:
        """The share of the pairs with summaries within this distance whose traces are not."""
        found = _at(self.summarized, within)
        return 1 - _at(self.both, within) / found if found else None

    def to_dict(self, thresholds: Iterable[int]) -> dict[str, Any]:
        """The measures at these thresholds, as plain data."""
        rows = [
            {
                "within": within,
                "pairs": _at(self.original, within),
                "summary_pairs": _at(self.summarized, within),
                "recall": self.recall(within),
                "false_positive_rate": self.false_positive_rate(within),
            }
            for within in thresholds
        ]
        counts = {"cases": self.cases, "pairs": self.pairs}
        return {**counts, "violations": self.violations, "thresholds": rows}

    def describe(self, thresholds: Iterable[int] = (1, 2, 5, 10)) -> str:
        """The measures at these thresholds, as text."""
        header = ("within", "pairs of traces", "pairs of summaries", "recall", "false positives")
        rows = [list(row.values()) for row in self.to_dict(thresholds)["thresholds"]]
        scope = "all" if self.cases == self.total else "a sample of"
        return (
            f"Of the {self.pairs:,} pairs among {scope} {self.cases:,} cases, {self.raised:,} "
            f"({self.violations:.3%}) are further apart when summarized.\n"
            f"Their lengths alone rule that out for {self.proved / max(self.pairs, 1):.1%}.\n\n"
            + table(header, rows)
        )

    def __repr__(self) -> str:
        return self.describe()


def measure(
    originals: Sequences, summaries: Sequences, order: Ints, progress: Progress
) -> Accuracy:
    """Compare the distances between each two cases, before and after summarizing.

    Of a large log, only the cases that come first in `order` are measured.
    """
    drawn = order[:MOST_CASES]
    fitting = int((originals.lengths[drawn].cumsum() <= MOST_EVENTS).sum())
    cases = drawn[: max(2, fitting)]
    long, long_lengths = _pair_distances(originals.take(cases), progress)
    short, short_lengths = _pair_distances(summaries.take(cases), progress)
    gaps = np.abs(long_lengths[0] - long_lengths[1])
    return Accuracy(
        cases=len(cases),
        total=len(originals),
        raised=int((short > long).sum()),
        proved=int((gaps >= short_lengths.max(axis=0)).sum()),
        original=np.bincount(long, minlength=1).cumsum(),
        summarized=np.bincount(short, minlength=1).cumsum(),
        both=np.bincount(np.maximum(long, short), minlength=1).cumsum(),
    )


def _pair_distances(sequences: Sequences, progress: Progress) -> tuple[Ints, Ints]:
    """Each pair's distance, and its two lengths."""
    variants = sequences.variants
    pairs = np.array(np.triu_indices(len(sequences), 1))
    first, second = variants.index[pairs]
    return Texts.of(variants.sequences).matrix(progress)[first, second], sequences.lengths[pairs]


def _at(counts: Ints, within: int) -> int:
    """The count of pairs within a distance, from cumulative counts."""
    RangeOptions(within=within)  # refuses a negative distance
    return int(counts[min(within, len(counts) - 1)])
