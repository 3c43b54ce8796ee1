"""The cases that the default criterion searches on, and the groups that stand apart among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cotrace._utils.arrays import Flags, Ints, first_of_each
from cotrace.clustering.behaviour.rows import Rows
from cotrace.clustering.behaviour.traits import Sources, least_cases
from cotrace.log.model import Log
from cotrace.log.sampling import drawn_order
from cotrace.metrics.silhouette import MEASURED
from cotrace.traits.table import flow, members
from cotrace.traits.trait import ACTIVITY

DISTINCT_CASES = 2000
"""The sample ends at this many distinct cases. More cost time in proportion. Fewer would leave a
cluster of 2% under 40 cases, too few to tell its traits."""
_SHARED_BY_ALL = 0.9
"""An activity of over this share of the cases, such as "register", links no groups. At 1, one case
that lacks it would make it a link; much lower, a process would fall apart into its branches."""
_STRAYS = 0.1
"""What two groups may share, as a part of what the smaller does, and still be separate. At 0 one
misplaced event would link two processes; at 0.2 the branches of a real process come apart."""
_LEAST_REST = 0.02
"""The share from which the cases outside a log's only large group are a group too. Lower makes a
cluster of a few that stop at once; higher puts a short process into an unrelated one's cluster."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The positions of some `cases`, their `rows`, and each row's `separate_groups` number."""

    cases: Ints
    rows: Rows
    groups: Ints

    @property
    def group_sizes(self) -> Ints:
        """The number of cases in each separate group. Most logs are one group."""
        return np.bincount(self.groups[self.rows.index])

    @classmethod
    def of(cls, log: Log, sources: Sources, *, size: int | None, k: int, seed: int) -> "Sample":
        """Finished cases in random order, with at least k distinct rows if the log has them."""
        most = size or max(DISTINCT_CASES, 10 * k)
        # Where all cases are taken by their flow alone, their order changes nothing.
        takes_all = sources.is_flow and len(log) <= min(most, MEASURED)
        order = np.arange(len(log)) if takes_all else first_drawn(log, size, seed)
        is_finished = ~log.unfinished[order]
        finished = order[is_finished] if is_finished.any() else order
        sample = cls.of_cases(log, sources, first_distinct(log, sources, finished, most))
        if len(sample.rows) >= k:
            return sample
        # So many clusters take every case and every trait, and a case of each rare variant.
        cases = first_distinct(log, sources, order, most)
        every = drawn_order(log.ids, seed)
        needed = every[np.sort(first_of_each(log.traces.variants.index[every]))[:k]]
        cases = np.concatenate([cases, needed[~np.isin(needed, cases)]])
        return cls.of_cases(log, sources, cases, rare=True)

    @classmethod
    def of_cases(cls, log: Log, sources: Sources, cases: Ints, rare: bool = False) -> "Sample":
        """The sample of the cases at these positions: in random order, unless by the flow alone."""
        # A whole log has its flow's traits already.
        is_whole = len(cases) == len(log) and sources.is_flow
        cases = np.arange(len(log)) if is_whole else cases
        some = log if is_whole else log.take(cases)
        groups = separate_groups(some) if ACTIVITY in sources.views else np.zeros(len(some), int)
        rows = Rows.of(some, sources.fitted(some, cases), groups=groups, rare=rare)
        _, of_rows = np.unique(groups[first_of_each(rows.index)], return_inverse=True)
        return cls(cases, rows, of_rows)


def first_drawn(log: Log, size: int | None, seed: int) -> Ints:
    """The first cases in random order: `size` of them, or as many as are at hand even on Dask."""
    return drawn_order(log.ids, seed, size or MEASURED)


def first_distinct(log: Log, sources: Sources, cases: Ints, most: int) -> Ints:
    """These cases up to the point where more than `most` of them could differ in their traits."""
    if not sources.is_flow or len(cases) <= most:
        return cases[:most]
    _, new_variants = np.unique(log.traces.variants.index[cases], return_index=True)
    return cases[: np.append(np.sort(new_variants)[most:], len(cases))[0]]


def separate_groups(log: Log) -> Ints:
    """For each case, the number from 0 of its group, where groups share next to no activity.

    Activities that nearly all cases have are passed over. A group counts only if it is not rare,
    and most of what its cases do is its own. The cases of all other groups are taken as one,
    which joins the largest if it is rare.
    """
    table = flow(log.traces)
    activities = len(table.names)
    has = table.occurrences.sign()
    is_link: Flags = table.having[:activities] <= _SHARED_BY_ALL * len(log)
    links = np.flatnonzero(is_link & (table.having[:activities] > 1))
    commonest_first = links[np.argsort(-table.having[links], kind="stable")]
    groups = _linked(has[:, commonest_first], table.weights)[table.index]
    sizes = np.bincount(groups)
    if len(sizes) == 1:
        return groups
    done = members(groups, len(sizes), table.index) @ has
    least = max(2, least_cases(len(log)))
    is_separate = (sizes >= least) & (done @ is_link > done @ ~is_link)
    has_own, is_one_of_many = (done @ is_link)[~is_separate].any(), is_separate.sum() > 1
    least_rest: float
    if has_own and is_one_of_many:
        least_rest = least
    elif has_own or is_one_of_many:
        least_rest = _LEAST_REST * len(log)
    else:  # a minority of such cases has merely stopped early
        least_rest = len(log) / 2
    rest = len(sizes) if sizes[~is_separate].sum() >= least_rest else sizes.argmax()
    return np.unique(np.where(is_separate[groups], groups, rest), return_inverse=True)[1]


def _linked(has: Any, weights: Ints) -> Ints:
    """Number the sets of rows that share more than stray activities.

    `has` is a sparse matrix of ones with a column for each activity, commonest first, and
    `weights` are the rows' cases. The rows start in groups by their commonest activity. An activity
    is at home in the group that has it most. A group joins the larger one with which it shares the
    most, until none shares more than `_STRAYS` of what is at home in it.
    """
    has.sort_indices()
    firsts = np.append(has.indices, -1)[has.indptr[:-1]]
    groups = np.where(np.diff(has.indptr) > 0, firsts, -1)
    weighted = has * weights[:, np.newaxis]
    while True:
        labels, groups = np.unique(groups, return_inverse=True)
        count = len(labels)
        if count == 1:
            return groups
        done = (members(groups, count) @ weighted).toarray()
        by_home = members(done.argmax(axis=0), count) @ done.T
        own = by_home.diagonal()
        ranks = np.argsort(np.argsort(own, kind="stable"))
        shared = (by_home + by_home.T) * (ranks > ranks[:, np.newaxis])
        joins = shared.max(axis=1) > _STRAYS * own
        if not joins.any():
            return groups
        targets = np.arange(count)
        for group in np.flatnonzero(joins)[np.argsort(-ranks[joins])]:  # the largest first
            targets[group] = targets[shared[group].argmax()]
        groups = targets[groups]
