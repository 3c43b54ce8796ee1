"""Which cases have which traits, as a sparse matrix of ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Floats, Ints
from cotrace.log.sequences import Sequences
from cotrace.traits.trait import ACTIVITY, ALWAYS, TRANSITION, Trait
from cotrace.views.features import Features, picked


@dataclass(frozen=True, eq=False, kw_only=True)
class Flow:
    """All traits of a log's control flow. Get it by `flow(log.traces)`.

    The `matrix` (CSR, float32) has a row for each variant. `index` gives each case's row, and
    `weights` each row's number of cases. For m activities, the first m columns say that a case has
    each of the `names`, the next m that it repeats each, and the others that it takes each step
    from `sources` to `targets`. These are codes of activities, with m for the start and the end.
    `occurrences` has how often each variant has each activity.
    """

    matrix: Any
    index: Ints
    weights: Ints
    names: Sequence[str]
    sources: Ints
    targets: Ints
    occurrences: Any

    def __len__(self) -> int:
        return 2 * len(self.names) + len(self.sources)

    def trait(self, column: int) -> Trait:
        """The trait in a column."""
        step = column - 2 * len(self.names)
        if step < 0:
            cut, code = divmod(int(column), len(self.names))
            return Trait(ACTIVITY, self.names[code], cut)
        source, target = self._ends[self.sources[step]], self._ends[self.targets[step]]
        return Trait(TRANSITION, (source, target))

    @cached_property
    def parents(self) -> Ints:
        """The column of each trait's parent, or -1 where that is `ALWAYS`."""
        m = len(self.names)
        of_steps = np.where(self.sources < m, self.sources, -1)
        return np.concatenate([np.full(m, -1), np.arange(m), of_steps])

    @cached_property
    def having(self) -> Floats:
        """The number of cases that have each trait."""
        having: Floats = self.weights.astype(float) @ self.matrix
        return having

    def counts(self, labels: Ints, k: int) -> Floats:
        """How many cases of each of k groups have each trait. A label below 0 is in no group."""
        counts: Floats = (members(labels, k, self.index) @ self.matrix).toarray()
        return counts

    def columns(self, traits: Sequence[Trait]) -> Ints:
        """The column of each of these traits, or -1 for one that is not among this log's."""
        m = len(self.names)
        found = np.full(len(traits), -1)
        places, wanted = [], []
        for place, (view, key, cut) in enumerate(traits):
            if view == ACTIVITY and key in self._codes and cut in (0, 1):
                found[place] = int(cut) * m + self._codes[key]
            elif view == TRANSITION and isinstance(key, tuple) and set(key) <= self._codes.keys():
                places.append(place)
                wanted.append(self._codes[key[0]] * (m + 1) + self._codes[key[1]])
        steps = np.append(self.sources * (m + 1) + self.targets, (m + 1) ** 2)
        nearest = np.searchsorted(steps, wanted)
        found[places] = np.where(steps[nearest] == wanted, 2 * m + nearest, -1)
        return found

    def select(self, traits: Sequence[Trait]) -> Any:
        """A row for each variant and a column for each of these traits, which may be another log's.

        The column of `ALWAYS` is full, and that of a trait of another view is empty.
        """
        always = [place for place, trait in enumerate(traits) if trait == ALWAYS]
        rows = len(self.weights)
        ones = np.ones(rows * len(always), np.float32)
        parts = (ones, np.tile(np.array(always, int), rows), np.arange(rows + 1) * len(always))
        selected = picked(self.matrix, self.columns(traits))
        return selected + sparse.csr_array(parts, shape=selected.shape)

    @cached_property
    def _ends(self) -> list[str | None]:
        return [*self.names, None]

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {name: code for code, name in enumerate(self._ends)}


_FLOWS: WeakKeyDictionary[Sequences, Flow] = WeakKeyDictionary()


def flow(traces: Sequences) -> Flow:
    """The traits of these traces' control flow. They are computed once and kept with the traces."""
    if traces not in _FLOWS:
        _FLOWS[traces] = _extract_flow(traces)
    return _FLOWS[traces]


def _extract_flow(traces: Sequences) -> Flow:
    variants = traces.variants.sequences
    steps = variants.steps
    occurrences = Features.counts(variants.names, variants.codes, variants.offsets).matrix
    taken = Features.counts(range(len(steps.pairs.sources)), steps.pairs.index, steps.offsets)
    blocks = [occurrences > 0, occurrences > 1, taken.matrix > 0]
    return Flow(
        matrix=sparse.hstack(blocks, format="csr", dtype=np.float32),
        index=traces.variants.index,
        weights=traces.variants.counts,
        names=variants.names,
        sources=steps.pairs.sources,
        targets=steps.pairs.targets,
        occurrences=occurrences,
    )


def beyond(features: Features, view: str, traits: Sequence[Trait]) -> Any:
    """A row for each row of a view's `features`, and a column for each of these traits.

    The column of a trait of another view, or of a feature that does not occur, is empty.
    """
    values = features.under([trait.key if trait.view == view else None for trait in traits]).matrix
    cuts = np.array([trait.cut for trait in traits])[values.indices]
    holds = np.where(cuts < 0, values.data < cuts, values.data > cuts)
    matrix = sparse.csr_array(
        (holds.astype(np.float32), values.indices, values.indptr), values.shape
    )
    matrix.eliminate_zeros()
    return matrix


def members(labels: Ints, k: int, index: Ints | None = None) -> Any:
    """A sparse matrix of how many cases of each of k groups lie in each row that `index` gives.

    By default each case has a row of its own. A label below 0 is in no group.
    """
    index = np.arange(len(labels)) if index is None else index
    rows = int(index.max(initial=-1)) + 1
    kept = labels >= 0
    labels, index = labels[kept].astype(np.int64), index[kept]
    if k * rows <= len(labels):  # counting into a dense table spares a sort
        counts = np.bincount(labels * rows + index, minlength=k * rows)
        return sparse.csr_array(counts.reshape(k, rows).astype(float))
    return sparse.csr_array((np.ones(len(labels)), (labels, index)), shape=(k, rows))
