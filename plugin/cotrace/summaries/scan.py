"""Exact search among distinct sequences: two lower bounds first, edit distance on what is left."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from cotrace.arrays import Ints, offsets_of
from cotrace.log.sequences import Sequences
from cotrace.progress import Progress, silent
from cotrace.summaries.edit import spans
from cotrace.summaries.signatures import Signatures, Signer

Hits = list[tuple[int, int]]
"""Distances, each with the row that lies at it."""

STEP = 2_000_000_000
"""The most cells of edit-distance tables to fill between two calls of `progress`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Scanner:
    """Distinct sequences as strings, shortest first; `starts[n]` is the first row of length n."""

    strings: NDArray[np.object_]
    lengths: Ints
    starts: list[int]
    signer: Signer
    signatures: Signatures

    @classmethod
    def of(cls, sequences: Sequences, progress: Progress = silent) -> "Scanner":
        """Index sequences that are sorted by length; their codes become the code points."""
        signer = Signer.fitted(sequences)
        return cls(
            strings=np.array(sequences.strings(), object),
            lengths=sequences.lengths.astype(np.int32),
            starts=offsets_of(np.bincount(sequences.lengths)).tolist(),
            signer=signer,
            signatures=signer.sign(sequences, progress),
        )

    def window(self, shortest: int, longest: int) -> tuple[int, int]:
        """The range of the rows with these lengths."""
        last = len(self.starts) - 1
        return self.starts[min(max(shortest, 0), last)], self.starts[min(longest + 1, last)]

    def within(self, text: str, signature: Signatures, limit: int, progress: Progress) -> Hits:
        """Every row within `limit` edits of the text."""
        start, stop = self.window(len(text) - limit, len(text) + limit)
        differing = differing_bits(self.signatures[:, start:stop], signature)
        rows = (differing <= min(2 * limit, 255)).nonzero()[0]
        rows += start
        return self.measured(text, rows, limit, progress)

    def nearest(
        self, text: str, signature: Signatures, count: int, weights: Ints, progress: Progress
    ) -> Hits:
        """The nearest rows that together weigh `count`, and all that tie with the last of them.

        Rows are measured in order of their lower bounds, until a bound exceeds the radius.
        """
        gaps = np.abs(self.lengths - len(text))
        doubled = np.maximum(gaps, differing_bits(self.signatures, signature))
        doubled += gaps
        radius = max(len(text), len(self.starts))
        hits: Hits = []
        done, wanted = -1, 4 * count + 16
        reached = np.bincount(doubled).cumsum()
        while done < min(2 * radius, len(reached) - 1):
            reach = min(int(reached.searchsorted(wanted)), 2 * radius)
            rows = ((doubled <= reach) & (doubled > done)).nonzero()[0]
            hits += self.measured(text, rows, radius, progress)
            hits, radius = _closest(hits, weights, count, radius)
            done, wanted = reach, 5 * int(reached[min(reach, len(reached) - 1)])
        return hits

    def measured(self, text: str, rows: Ints, limit: int, progress: Progress) -> Hits:
        """Those of these rows that are within `limit` edits of the text."""
        if len(rows) * len(self.starts) * (len(text) + 64) <= STEP:
            return self._measured(text, rows, limit)
        hits = []
        for span in spans((self.lengths[rows] + 1) * np.int64(len(text) + 64), STEP):
            progress("searching", span.start / len(rows))
            hits += self._measured(text, rows[span], limit)
        return hits

    def _measured(self, text: str, rows: Ints, limit: int) -> Hits:
        choices = self.strings[rows].tolist()
        found = process.extract(
            text, choices, scorer=Levenshtein.distance, score_cutoff=limit, limit=None
        )
        return [(distance, rows.item(place)) for _, distance, place in found]


def differing_bits(signatures: Signatures, signature: Signatures) -> NDArray[np.uint8]:
    """How many bits differ. All 256 count as none, which is still a lower bound."""
    return np.add.reduce(np.bitwise_count(signatures ^ signature), 0, np.uint8)


def _closest(hits: Hits, weights: Ints, count: int, radius: int) -> tuple[Hits, int]:
    """The hits within the least radius at which they weigh `count`, and that radius."""
    hits.sort()
    for distance, row in hits:
        count -= weights.item(row)
        if count <= 0:
            return [hit for hit in hits if hit[0] <= distance], distance
    return hits, radius
