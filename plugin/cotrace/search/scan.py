"""Exact search among distinct sequences: two lower bounds first, edit distance on what is left.

The first bound is the difference in length. The second compares signatures, which hold a
sequence's bag of symbols in 256 bits. A token is a symbol's first, second, ... occurrence, and each
token sets one bit. Of two sequences at distance d, the tokens that only one has, plus the
difference in length, number at most 2d. Tokens that share a bit, or have none, can only hide
differences, so the bound holds.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from cotrace._utils.arrays import Ints, offsets_of, runs, spans
from cotrace._utils.progress import Progress
from cotrace.log.sequences import Sequences
from cotrace.summaries.edit import Texts, letters

Signatures = NDArray[np.uint64]
"""Four words for each sequence, a column each."""

Probe = tuple[str, Signatures]
"""A query as the scanner takes it: its text and its signature."""
Hits = tuple[Ints, Ints]
"""Distances, and the row that lies at each."""
Ranked = list[tuple[int, int]]
"""A few pairs of a distance and a row, nearest first. Python handles few faster than numpy."""

Resolved = int | list[str]
"""A query as a case's position, or as a trace's names."""

_TABLE_SEQUENCES = 2500
_TABLE_SYMBOLS = 160_000
"""Up to these many distinct sequences and symbols in them, all distances are measured at once.

That makes a query up to five times as fast (measured on the sepsis log). The limits keep the table
to 25 MB and about 0.2 CPU seconds; the logs of the BPI Challenges 2011 and 2013 just fit.
"""
_STEP = 2_000_000_000
"""Cells of edit-distance tables between two calls of `progress`; more would delay a cancel."""
_CALL_COST = 64
"""Added to a length when cells are counted, as RapidFuzz fills a word of 64 of them at a time."""

_BITS = 256
_SHARED = 64
"""If there are more tokens than bits, the rarer ones share these. It affects only the speed."""
_SYMBOLS = 1_000_000
"""Symbols that are signed at once, or that choose the bits. It bounds the memory."""
_FITTED = 2000
"""About so many sequences choose the tokens that get bits of their own. More only cost time."""
_FIRST_ROUND, _GROWTH = 16, 5
"""A search for the n nearest first measures 2n + 16 rows, then five times as many as before.

Smaller rounds take more numpy calls; larger ones measure rows that a tighter radius would skip.
"""


@dataclass(frozen=True, eq=False)
class Signer:
    """Symbol `s` has the tokens `starts[s]:starts[s + 1]`, and token `t` sets `bits[t]`."""

    starts: Ints
    bits: Ints

    @classmethod
    def fitted(cls, sequences: Sequences) -> "Signer":
        """Give bits of their own to the tokens that best tell a sample of the sequences apart."""
        step = max(len(sequences) // _FITTED, len(sequences.codes) // _SYMBOLS, 1)
        sample = sequences.take(np.arange(0, len(sequences), step))
        symbols, repeats = _tokens(sample)
        most = np.ones(len(sequences.names), np.int64)
        np.maximum.at(most, symbols, repeats + 1)
        starts = offsets_of(most)
        having = np.bincount(starts[symbols] + repeats, minlength=starts[-1])
        pairs_told_apart = having * (len(sample) - having)
        rank = np.argsort(np.argsort(-pairs_told_apart, kind="stable"))
        bits = np.where(rank < _BITS, rank, _BITS - 1 - rank % _SHARED)
        # A token that most sequences have would fill a shared bit for them all.
        return cls(starts, np.where((rank >= _BITS) & (2 * having > len(sample)), _BITS, bits))

    def sign(self, sequences: Sequences, progress: Progress) -> Signatures:
        """The signatures of these sequences."""
        signatures = np.empty((_BITS // 64, len(sequences)), np.uint64)
        sizes = sequences.lengths + _BITS // 16  # a row of flags weighs as much as some symbols
        for span in spans(sizes, _SYMBOLS):
            progress("indexing", span.start / len(sequences))
            block = sequences.take(np.arange(span.start, span.stop))
            symbols, repeats = _tokens(block)
            tokens = np.minimum(self.starts[symbols] + repeats, self.starts[symbols + 1] - 1)
            flags = np.zeros((len(block), _BITS + 1), bool)
            flags[block.owners, self.bits[tokens]] = True
            packed = np.packbits(flags[:, :_BITS], axis=1, bitorder="little")
            signatures[:, span] = packed.view(np.uint64).T
        return signatures

    def sign_text(self, text: str) -> Signatures:
        """The signature of one string, which may have symbols that the others lack."""
        bits = 0
        for letter, count in Counter(map(ord, text)).items():
            if letter + 1 < len(self.starts):
                start = self.starts.item(letter)
                for token in range(start, min(start + count, self.starts.item(letter + 1))):
                    bits |= 1 << self.bits.item(token)
        bits &= (1 << _BITS) - 1  # drops the bit of the tokens that have none
        return np.frombuffer(bits.to_bytes(_BITS // 8, "little"), np.uint64)[:, None]


def _tokens(sequences: Sequences) -> tuple[Ints, Ints]:
    """Sequence by sequence, each token's symbol and how often that came before in the sequence."""
    keys = np.sort(sequences.owners.astype(np.int64) << 32 | sequences.codes)
    places = np.arange(len(keys))
    firsts = np.maximum.accumulate(np.where(np.diff(keys, prepend=-1), places, 0))
    return keys.astype(np.int32), places - firsts


@dataclass(frozen=True, eq=False, kw_only=True)
class Scanner:
    """Distinct sequences as strings, shortest first; `starts[n]` is the first row of length n.

    `ranks` orders the rows that are equally near: by their first case.
    """

    strings: NDArray[np.object_]
    lengths: Ints
    starts: list[int]
    ranks: Ints
    signer: Signer
    signatures: Signatures

    def window(self, shortest: int, longest: int) -> tuple[int, int]:
        """The range of the rows with these lengths."""
        last = len(self.starts) - 1
        return self.starts[min(max(shortest, 0), last)], self.starts[min(longest + 1, last)]

    def within(self, text: str, signature: Signatures, limit: int, progress: Progress) -> Hits:
        """Every row within `limit` edits of the text."""
        start, stop = self.window(len(text) - limit, len(text) + limit)
        differing = differing_bits(self.signatures[:, start:stop], signature)
        rows = (differing <= min(2 * limit, _BITS - 1)).nonzero()[0]
        rows += start
        return self.measured(text, rows, limit, progress)

    def nearest(
        self, text: str, signature: Signatures, count: int, weights: Ints, progress: Progress
    ) -> Ranked:
        """Rows that include those of the `count` nearest cases, where row `r` has `weights[r]`.

        Rows are measured in order of their lower bounds, until a bound exceeds the radius.
        """
        gaps = np.abs(self.lengths - len(text))
        twice_bounds = np.maximum(gaps, differing_bits(self.signatures, signature))
        twice_bounds += gaps
        rows_up_to = np.bincount(twice_bounds).cumsum()
        highest = len(rows_up_to) - 1
        radius = max(len(text), len(self.starts))
        found: Ranked = []
        done, wanted = -1, 2 * count + _FIRST_ROUND
        while done < min(2 * radius, highest):
            reach = min(int(rows_up_to.searchsorted(wanted)), 2 * radius)
            chosen = (twice_bounds > done) & (twice_bounds <= reach)
            found += self._best(text, chosen.nonzero()[0], radius, count, progress)
            found.sort()
            weight = 0
            for distance, row in found:
                weight += weights.item(row)
                if weight >= count:
                    radius = distance
                    break
            done, wanted = reach, _GROWTH * rows_up_to.item(min(reach, highest))
        return found

    def _best(self, text: str, rows: Ints, limit: int, count: int, progress: Progress) -> Ranked:
        """Of these rows within `limit` edits, at least the first `count` by distance and rank."""
        if len(rows) > self._rows_at_once(text):
            return ranked(self.measured(text, rows, limit, progress))
        rows = rows[self.ranks[rows].argsort()]  # RapidFuzz breaks ties by this order
        choices = self.strings[rows].tolist()
        found = process.extract(
            text, choices, scorer=Levenshtein.distance, score_cutoff=limit, limit=count
        )
        return [(distance, rows.item(place)) for _, distance, place in found]

    def _rows_at_once(self, text: str) -> int:
        """How many rows can be measured between two calls of `progress`."""
        return 1 + _STEP // (len(self.starts) * (len(text) + _CALL_COST))

    def measured(self, text: str, rows: Ints, limit: int, progress: Progress) -> Hits:
        """Those of these rows that are within `limit` edits of the text."""
        distances, size = np.empty(len(rows), np.int32), self._rows_at_once(text)
        for start in range(0, len(rows), size):
            progress("searching", start / len(rows))
            choices = self.strings[rows[start : start + size]].tolist()
            distances[start : start + size] = process.cdist(
                [text], choices, scorer=Levenshtein.distance, score_cutoff=limit, dtype=np.int32
            )[0]
        close = (distances <= limit).nonzero()[0]
        return distances[close], rows[close]


def ranked(hits: Hits) -> Ranked:
    """Hits as pairs, nearest first."""
    return sorted(zip(hits[0].tolist(), hits[1].tolist(), strict=True))


def differing_bits(signatures: Signatures, signature: Signatures) -> NDArray[np.uint8]:
    """How many bits differ. All 256 count as none, which is still a lower bound."""
    return np.add.reduce(np.bitwise_count(signatures ^ signature), 0, np.uint8)


@dataclass(frozen=True, eq=False, kw_only=True)
class Catalog:
    """The cases of a log, grouped by their sequence and ready to be searched.

    Case `i` is the scanner's row `rows[i]`; row `r` has `cases[starts[r]:starts[r + 1]]`,
    which `members[r]` has again as a list.

    If the rows are few, `neighbours` has for each row the distances to all rows and those rows,
    nearest first and otherwise in the order of their first cases.
    """

    sequences: Sequences
    scanner: Scanner
    letters: dict[str, str]
    rows: Ints
    counts: Ints
    cases: Ints
    starts: Ints
    members: list[list[int]]
    neighbours: Hits | None

    @classmethod
    def of(cls, sequences: Sequences, progress: Progress, *, ahead: bool = True) -> "Catalog":
        """Index one sequence for each case. Only with `ahead` are `neighbours` measured."""
        variants = sequences.variants
        progress("indexing", 0)
        order = np.argsort(variants.sequences.lengths, kind="stable")
        distinct = variants.sequences.take(order)
        points = letters(distinct)
        spelled = Sequences(points[distinct.codes], distinct.offsets, distinct.names)
        row_of_variant = np.argsort(order)
        rows = row_of_variant[variants.index]
        signer = Signer.fitted(spelled)
        scanner = Scanner(
            strings=np.array(spelled.strings(), object),
            lengths=spelled.lengths.astype(np.int32),
            starts=offsets_of(np.bincount(spelled.lengths)).tolist(),
            ranks=order,
            signer=signer,
            signatures=signer.sign(spelled, progress),
        )
        cases, starts = np.argsort(rows, kind="stable"), offsets_of(variants.counts[order])
        listed = cases.tolist()
        is_small = len(distinct) <= _TABLE_SEQUENCES and len(distinct.codes) <= _TABLE_SYMBOLS
        return cls(
            sequences=sequences,
            scanner=scanner,
            letters=dict(zip(sequences.names, map(chr, points.tolist()), strict=True)),
            rows=rows,
            counts=variants.counts[order],
            cases=cases,
            starts=starts,
            members=[listed[start:stop] for start, stop in pairwise(starts.tolist())],
            neighbours=_neighbours(scanner, row_of_variant) if ahead and is_small else None,
        )

    def probe(self, query: int | Iterable[str]) -> Probe:
        """The probe for a case's position, or for names. An unknown name matches nothing."""
        if isinstance(query, int):
            row = self.rows.item(query)
            return self.scanner.strings[row], self.scanner.signatures[:, row : row + 1]
        other = chr(len(self.letters))
        text = "".join([self.letters.get(name, other) for name in query])
        return text, self.scanner.signer.sign_text(text)

    def nearest(self, query: Resolved, count: int, progress: Progress) -> Ranked:
        """Rows among which are those of the `count` nearest cases."""
        if isinstance(query, int):
            row = self.rows.item(query)
            if len(self.members[row]) >= count:
                return [(0, row)]
            if self.neighbours is not None:
                distances, rows = self.neighbours
                return ranked((distances[row, :count], rows[row, :count]))
        return self.scanner.nearest(*self.probe(query), count, self.counts, progress)

    def within(self, query: Resolved, limit: int, progress: Progress) -> Hits:
        """The rows within `limit` edits."""
        if self.neighbours is None or not isinstance(query, int):
            return self.scanner.within(*self.probe(query), limit, progress)
        row = self.rows.item(query)
        distances, rows = self.neighbours[0][row], self.neighbours[1][row]
        stop = bisect_right(memoryview(distances), limit)
        return distances[:stop], rows[:stop]

    def first_cases(self, hits: Ranked, count: int) -> Ranked:
        """The distances and positions of the `count` nearest cases, ties in log order."""
        members = self.members
        found = [(distance, case) for distance, row in hits for case in members[row][:count]]
        found.sort()
        return found[:count]

    def all_cases(self, hits: Hits) -> Hits:
        """The distance and the position of every case in these rows."""
        distances, rows = hits[0], hits[1].astype(np.intp)
        counts = self.counts[rows]
        return distances.repeat(counts), self.cases[runs(self.starts[rows], counts)]


def _neighbours(scanner: Scanner, row_of_variant: Ints) -> Hits:
    """For each row, all distances and rows in order. Variants are numbered by their first case."""
    distances = Texts(scanner.strings).matrix()[:, row_of_variant]
    order = np.argsort(distances, axis=1, kind="stable")
    in_order = np.take_along_axis(distances, order, axis=1)
    return in_order, row_of_variant.astype(np.int16)[order]
