"""The one test of whether groups of cases differ in a trait."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from cotrace._utils.arrays import Floats

FALSE_ALARMS = 0.01
"""The accepted chance that a search among groups that do not differ reports any difference."""


def evidence(having: Iterable[Any], sizes: Iterable[Any]) -> Floats:
    """The log-likelihood ratio, in nats, of a share for each group against one share for all.

    That is half the statistic of the G-test. `having` has, for each group, the number of its cases
    with a trait, and `sizes` the number of all its cases. These are numbers or arrays that
    broadcast: `evidence((before, after), (n_before, n_after))`, or a matrix of groups by traits
    with a vector of sizes.
    """
    groups = list(zip(having, sizes, strict=True))
    apart = sum(_log_likelihood(count, size) for count, size in groups)
    together = _log_likelihood(sum(count for count, _ in groups), sum(size for _, size in groups))
    ratio: Floats = np.maximum(apart - together, 0)
    return ratio


def needed(tests: float) -> float:
    """The `evidence` between two groups that chance seldom exceeds in any of so many tests.

    One test exceeds t with a probability below exp(-t), and Bonferroni's bound adds these up.
    """
    return math.log(max(tests, 1) / FALSE_ALARMS)


def _log_likelihood(count: Any, size: Any) -> Any:
    return _x_log_x(count) + _x_log_x(size - count) - _x_log_x(size)


def _x_log_x(x: Any) -> Any:
    return x * np.log(np.maximum(x, 1e-300, dtype=float))
