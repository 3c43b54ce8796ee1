"""Topics: groups of activities that occur in the same cases and follow each other (section 5.2).

They are found here, and named after their most frequent activities.
"""

import re

import numpy as np
from threadpoolctl import threadpool_limits

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.progress import Progress
from cotrace._utils.text import unused
from cotrace.log.columns import Column
from cotrace.log.sampling import sample
from cotrace.log.sequences import Sequences
from cotrace.summaries.linkage import agglomerate
from cotrace.summaries.options import SummaryOptions

MOST_SYMBOLS = 5000
"""Finding topics takes memory for each pair of activities: 100 MB a matrix at this many."""

_CELLS = 16_000_000
"""The largest tf-idf matrix, 64 MB. A larger log is represented by a sample."""
_SVD_ROUNDS, _SVD_SPARE = 4, 10
"""Rounds of subspace iteration, and spare dimensions: usual values for a randomized SVD."""
_NMF_ROUNDS = 60
"""Multiplicative updates from the SVD's start. Fewer stay closer to the SVD; more cost time."""
_LONGEST = 60
"""Characters beyond which a topic's name shows one activity instead of two, to fit a line."""
_LIFECYCLE = re.compile(r"\+(start|complete|schedule|assign|suspend|resume)$", re.IGNORECASE)
_STAGE = "finding topics"
_REFUSED = 2.0
"""The height of a merge that would make a topic too large; all true distances are at most 1."""


def topic_hierarchy(
    traces: Sequences, ids: Column, k: int, options: SummaryOptions, progress: Progress
) -> Floats:
    """The hierarchy over the symbols whose cut gives k topics, as scipy's linkage matrix.

    It is average linkage on Formula 2's similarity, but no merge may hold more than 2/(k + 1)
    of the events: the tightest cap under which the two smallest of k + 1 can always merge.
    """
    drawn = traces.take(sample(ids, _CELLS // len(traces.names), options.seed))
    variants = drawn.variants.sorted()  # the cases' order must not change the rounding
    ordered = variants.sequences.take(np.sort(variants.index))
    with threadpool_limits(1, "blas"):
        factorize = _nmf if options.topic_model == "nmf" else _svd
        vectors = factorize(tf_idf(ordered), k, progress)
        units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        cosines = units @ units.T
    cosines = np.maximum(cosines, cosines.T)  # the hierarchy needs exact symmetry
    balance = options.topic_balance
    distances = 1 - (balance * cosines.clip(0, 1) + (1 - balance) * adjacency(traces))
    loads = np.bincount(traces.codes, minlength=len(traces.names))
    cap = 2 * len(traces.codes) // (k + 1)
    distances[loads[:, None] > cap - loads] = _REFUSED

    def veto(kept: int, gone: int, row: Floats) -> None:
        loads[kept] += loads[gone]
        row[loads > cap - loads[kept]] = _REFUSED

    return agglomerate(distances, np.ones_like(loads), veto=veto, progress=progress)


def tf_idf(traces: Sequences) -> Floats:
    """Formula 1, read as (1 + log tf) · log(1 + cases / df), with a row for each case."""
    width = len(traces.names)
    counts = np.bincount(traces.owners * width + traces.codes, minlength=len(traces) * width)
    counts = counts.reshape(-1, width)
    damped = np.concatenate([[0], 1 + np.log(np.arange(1, counts.max() + 1))]).astype(np.float32)
    matrix: Floats = damped[counts]
    matrix *= np.log1p(len(traces) / np.maximum(np.count_nonzero(counts, axis=0), 1))
    return matrix


def adjacency(traces: Sequences) -> Floats:
    """How often two symbols are neighbours, over the geometric mean of their totals."""
    steps, counts = traces.inner_steps, np.zeros((len(traces.names),) * 2, np.float32)
    counts[steps.pairs.sources, steps.pairs.targets] = steps.counts()
    both = counts + counts.T
    np.fill_diagonal(both, 0)
    roots = np.sqrt(np.maximum(both.sum(axis=1), 1))
    return both / np.outer(roots, roots)


def _svd(matrix: Floats, k: int, progress: Progress) -> Floats:
    """Each symbol's k coordinates in the truncated SVD, by subspace iteration."""
    width = min(k + _SVD_SPARE, *matrix.shape)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], width), np.float32)
    for done in range(_SVD_ROUNDS):
        progress(_STAGE, done / _SVD_ROUNDS)
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    projected = matrix @ basis
    values, vectors = np.linalg.eigh((projected.T @ projected).astype(float))
    return (basis @ vectors[:, -k:] * np.sqrt(values[-k:].clip(0))).astype(np.float32)


def _nmf(matrix: Floats, k: int, progress: Progress) -> Floats:
    """Each symbol's k non-negative loadings, by Lee and Seung's updates from the SVD."""
    tiny = np.float32(1e-6)
    symbols = np.abs(_svd(matrix, k, progress)) + tiny
    cases = np.ones((len(matrix), symbols.shape[1]), np.float32)
    for done in range(_NMF_ROUNDS):
        progress(_STAGE, done / _NMF_ROUNDS)
        cases *= (matrix @ symbols + tiny) / (cases @ (symbols.T @ symbols) + tiny)
        symbols *= (matrix.T @ cases + tiny) / (symbols @ (cases.T @ cases) + tiny)
    return symbols * np.linalg.norm(cases, axis=0)


def topic_names(symbols: Column, groups: Ints) -> dict[str, str]:
    """For each of the symbols' names, that of its group, such as `Pick, Pack and 3 more`."""
    members: list[list[str]] = [[] for _ in range(int(groups.max()) + 1)]
    for symbol in np.argsort(-np.bincount(symbols.codes), kind="stable").tolist():
        members[groups[symbol]].append(symbols.names[symbol])
    taken = set(symbols.names)
    topic_of: dict[str, str] = {}
    for group in members:
        name = group[0] if len(group) == 1 else unused(_joined(group), taken)
        taken.add(name)
        topic_of |= dict.fromkeys(group, name)
    return topic_of


def _joined(members: list[str]) -> str:
    """The first one or two members, with an activity's lifecycle steps counted as one."""
    words = list(dict.fromkeys(_LIFECYCLE.sub("", member) for member in members))
    shown = words[:2] if len(", ".join(words[:2])) <= _LONGEST else words[:1]
    rest = len(words) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")
