"""The table of cases to name, as a person reads it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from cotrace._utils.arrays import Flags, first_of_each
from cotrace.clustering.behaviour.rows import Rows
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.steering.choosing import most_telling
from cotrace.clustering.steering.space import CaseSpace, named_groups
from cotrace.traits.words import phrase
from cotrace.views.kernel import one_blas_thread

_MOST_STEPS, _MOST_MARKS = 40, 3
"""What a cell shows. More no longer fits a row of a spreadsheet."""


def questions(problem: ClusteringProblem, count: int) -> dict[str, list[Any]]:
    """The columns of the table, with a row for each of up to `count` cases, most telling first."""
    problem.progress("choosing cases", 0)
    with one_blas_thread():
        space = CaseSpace.of(problem)
        chosen, owners = most_telling(space, count)
    rows, log = space.rows, problem.seen
    cases = space.cases[first_of_each(rows.index)[chosen]]
    marks = [list(_marks(rows, row, owners == place)) for place, row in enumerate(chosen)]
    for own, is_unfinished in zip(marks, log.unfinished[cases], strict=True):
        own += ["probably still running"] if is_unfinished else []
    shares = np.bincount(owners + 1, rows.weights)[1:] / rows.totals[0]
    return {
        "case": log.ids.take(cases).values(),
        "steps": [_readable(log.traces.named(case)) for case in cases],
        "marks": ["; ".join(own) for own in marks],
        "share": shares.round(4).tolist(),
        "cluster": [""] * len(cases),
    }


def answered(problem: ClusteringProblem) -> list[tuple[Any, ...]]:
    """The rows of the same table for the examples so far."""
    names, groups = named_groups(problem)
    log, cases = problem.seen, np.flatnonzero(groups >= 0)
    return [
        (case_id, _readable(log.traces.named(case)), "named earlier", None, names[groups[case]])
        for case_id, case in zip(log.ids.take(cases).values(), cases.tolist(), strict=True)
    ]


def _readable(trace: Sequence[str]) -> str:
    """A trace with each run as one step. A long one has each activity once, where it begins."""
    steps = [(name, len(list(run))) for name, run in groupby(trace)]
    lead = ""
    if len(steps) > _MOST_STEPS // 2 and len(set(trace)) < len(steps):
        steps, lead = list(Counter(trace).items()), "(repeats gathered) "
    words = [name if times == 1 else f"{name} (x{times})" for name, times in steps]
    if len(words) > _MOST_STEPS:
        words[_MOST_STEPS // 2 : -_MOST_STEPS // 2] = [f"... {len(words) - _MOST_STEPS} more ..."]
    return lead + " > ".join(words) or "(no events)"


def _marks(rows: Rows, row: int, is_like: Flags) -> Iterator[str]:
    """Traits of a row that together tell the rows like it from the others, activities first.

    Each next trait is the one that most of the rows like it share, and most of the others that
    the traits so far have not ruled out do not.
    """
    has = rows.matrix[row] > 0
    is_step = rows.traits.is_step_or_repeat
    # What a case has reads better than what it lacks, and that it lacks a step says little.
    priority = rows.importance * np.where(is_step, has / 2, np.where(has, 1, 0.9))
    like, others = rows.weights * is_like, rows.weights * ~is_like
    shares_of_like = like @ rows.matrix / like.sum()
    for _ in range(_MOST_MARKS):
        gaps = (shares_of_like - others @ rows.matrix / max(others.sum(), 1)) * np.where(has, 1, -1)
        best = int((gaps * priority).argmax())
        if gaps[best] * priority[best] <= 0:
            return
        yield str(phrase(rows.traits.columns[best], bool(has[best]))).replace("→", ">")
        others = others * (rows.matrix[:, best] == has[best])
        if not others.any():
            return
