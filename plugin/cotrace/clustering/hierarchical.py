"""Clustering by edit distance: a hierarchy over the distinct traces or summaries."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cotrace._utils.arrays import Ints, first_of_each, largest_first
from cotrace._utils.errors import InputError, counted, spell
from cotrace._utils.parallel import thread_map
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.partition import Candidate, Proposal, Tree
from cotrace.clustering.sample import Sample
from cotrace.log.model import Log
from cotrace.log.sampling import drawn_order
from cotrace.log.sequences import Variants
from cotrace.summaries.edit import TILE, Texts
from cotrace.summaries.linkage import Dendrogram, agglomerate
from cotrace.summaries.options import HierarchyOptions
from cotrace.summaries.summary import summarize

_PLACING = 300_000_000
"""The distances to spend on placing unsampled sequences; each gets at least one tile's.

That takes seconds. With fewer, a sequence more often misses its nearest neighbour.
"""


@dataclass(frozen=True, eq=False, kw_only=True)
class Hierarchy:
    """Each k's labels over all cases, and the tree that they were cut from."""

    labels: dict[int, Ints]
    tree: Tree
    notices: tuple[str, ...] = ()


def propose(sample: Sample, ks: Sequence[int]) -> Proposal:
    """The method `hierarchical`: one cut of the hierarchy for each k."""
    problem = sample.problem
    min_size = problem.options.min_cluster_size(len(problem.log))
    hierarchy = cut_hierarchy(problem.viewed, problem.options, ks, min_size, problem.progress)
    candidates = {k: [Candidate(labels=labels)] for k, labels in hierarchy.labels.items()}
    tree = replace(hierarchy.tree, leaves=hierarchy.tree.leaves[sample.cases])
    return replace(sample.proposal(candidates, *hierarchy.notices), tree=tree)


def cut_hierarchy(
    log: Log,
    options: HierarchyOptions,
    ks: Iterable[int],
    min_size: int,
    progress: Progress = silent,
) -> Hierarchy:
    """Cut one hierarchy at each k that it has leaves for, with `min_size` cases in each cluster.

    Where the tree has no such cut, the labels are those of the cut that comes closest.
    """
    variants = summarize(log, options, progress).sequences.variants.sorted()
    texts = Texts.of(variants.sequences)
    chosen = _sample(log, variants, options)
    possible = _possible(sorted(ks), len(chosen), options)
    leaves = _leaves(texts, chosen, progress)[variants.index]
    by_length = np.argsort(texts.lengths[chosen], kind="stable")
    leaves = np.argsort(by_length)[leaves]
    weights = np.bincount(leaves)
    distances = texts.take(chosen[by_length]).matrix(progress)
    merges = agglomerate(distances, weights, options.linkage, progress=progress)
    dendrogram = Dendrogram(merges, distances, weights)
    labels: dict[int, Ints] = {}
    for k in possible:
        progress("cutting the hierarchy", len(labels) / len(possible))
        labels[k] = largest_first(dendrogram.labels(k, min_size)[leaves])
    notice = (
        f"the hierarchy is built on a sample of {len(chosen):,} of the {len(texts):,} distinct "
        f"sequences (see {spell('max_sequences')}); each other one joins a near one of these"
    )
    notices = (notice,) if len(chosen) < len(texts) else ()
    return Hierarchy(labels=labels, tree=Tree(merges=merges, leaves=leaves), notices=notices)


def _possible(ks: list[int], leaves: int, options: HierarchyOptions) -> list[int]:
    if ks[0] <= leaves:
        return [k for k in ks if k <= leaves]
    noun = "summarized trace" if options.summarizes else "trace"
    finer = ", or a finer summary" if options.summarizes else ""
    remedy = f"choose {leaves} or fewer{finer}" if leaves > 1 else "there is nothing to split"
    raise InputError(
        f"{spell('k')} is {ks[0]}, but the hierarchy has {counted(leaves, f'distinct {noun}')}; "
        + remedy
    )


def _sample(log: Log, variants: Variants, options: HierarchyOptions) -> Ints:
    """All variants, or the first ones that turn up when the cases are drawn at random."""
    if len(variants.counts) <= options.max_sequences:
        return np.arange(len(variants.counts))
    drawn = variants.index[drawn_order(log.ids, options.seed)]
    return np.argsort(first_of_each(drawn))[: options.max_sequences]


def _leaves(texts: Texts, chosen: Ints, progress: Progress) -> Ints:
    """Each sequence's place in `chosen`: its own, or that of the nearest of the first drawn."""
    leaves = np.full(len(texts), -1)
    leaves[chosen] = np.arange(len(chosen))
    others = np.flatnonzero(leaves < 0)
    others = others[np.argsort(texts.lengths[others], kind="stable")]
    rest, anchors = texts.take(others), texts.take(chosen[: max(TILE, _PLACING // len(texts))])
    sides = anchors.tiles()
    tiles = ((rows, columns) for rows in rest.tiles() for columns in sides)
    best = np.full(len(others), np.inf)

    def nearest(tile: tuple[slice, slice]) -> tuple[slice, Ints, Ints]:
        distances = rest.take(tile[0]).distances(anchors.take(tile[1]))
        return tile[0], distances.argmin(axis=1) + tile[1].start, distances.min(axis=1)

    for rows, places, distances in thread_map(nearest, tiles):
        progress("placing the other sequences", rows.start / len(others))
        leaves[others[rows]] = np.where(distances < best[rows], places, leaves[others[rows]])
        best[rows] = np.minimum(best[rows], distances)
    return leaves
