"""A sequence's bag of symbols in 256 bits, which bound edit distance from below.

A token is a symbol's first, second, ... occurrence, and each token sets one bit. Of two
sequences at distance d, the tokens that only one has, plus the difference in length, number at
most 2d. Tokens that share a bit, or have none, can only hide differences, so the bound holds.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cotrace.arrays import Ints, offsets_of
from cotrace.log.sequences import Sequences
from cotrace.progress import Progress
from cotrace.summaries.edit import spans

Signatures = NDArray[np.uint64]
"""Four words for each sequence, a column each."""

_BITS = 256
_SHARED = 64
"""The bits among which the rarer tokens are spread, when there are more tokens than bits."""

_SYMBOLS = 1_000_000
_FITTED = 2000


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
        _, symbols, repeats = _tokens(sample)
        most = np.ones(len(sequences.names), np.int64)
        np.maximum.at(most, symbols, repeats + 1)
        starts = offsets_of(most)
        having = np.bincount(starts[symbols] + repeats, minlength=starts[-1])
        rank = np.argsort(np.argsort(-having * (len(sample) - having), kind="stable"))
        bits = np.where(rank < _BITS, rank, _BITS - 1 - rank % _SHARED)
        # A token that most sequences have would fill a shared bit for them all.
        return cls(starts, np.where((rank >= _BITS) & (2 * having > len(sample)), _BITS, bits))

    def sign(self, sequences: Sequences, progress: Progress) -> Signatures:
        """The signatures of these sequences."""
        return np.concatenate(list(self._blocks(sequences, progress))).T.copy()

    def sign_text(self, text: str) -> Signatures:
        """The signature of one string, which may have symbols that the others lack."""
        bits = 0
        for letter, count in Counter(map(ord, text)).items():
            if letter + 1 < len(self.starts):
                start = self.starts.item(letter)
                for token in range(start, min(start + count, self.starts.item(letter + 1))):
                    bits |= 1 << self.bits.item(token)
        return np.frombuffer(bits.to_bytes(33, "little")[:32], np.uint64)[:, None]

    def _blocks(self, sequences: Sequences, progress: Progress) -> Iterator[Signatures]:
        for span in spans(sequences.lengths + 16, _SYMBOLS):
            progress("indexing", span.start / len(sequences))
            block = sequences.take(np.arange(span.start, span.stop))
            owners, symbols, repeats = _tokens(block)
            tokens = np.minimum(self.starts[symbols] + repeats, self.starts[symbols + 1] - 1)
            flags = np.zeros((len(block), _BITS + 1), bool)
            flags[owners, self.bits[tokens]] = True
            yield np.packbits(flags[:, :_BITS], axis=1, bitorder="little").view(np.uint64)


def _tokens(sequences: Sequences) -> tuple[Ints, Ints, Ints]:
    """Each token's sequence, its symbol, and how often the symbol came before in that sequence."""
    keys = sequences.owners.astype(np.int64) << 21 | sequences.codes
    keys.sort()
    places = np.arange(len(keys))
    firsts = np.maximum.accumulate(places * (np.diff(keys, prepend=-1) != 0))
    return sequences.owners, keys & (1 << 21) - 1, places - firsts
