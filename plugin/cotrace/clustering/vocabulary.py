"""What a saved model knows of its log's activities and steps, to hold another log against."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cotrace._utils.arrays import Flags
from cotrace._utils.errors import InputError, listing
from cotrace.io.assemble import reassign, transitions_of, with_transitions
from cotrace.io.options import RoleOptions
from cotrace.log.lifecycle import STANDARD, meaning
from cotrace.log.model import Log
from cotrace.traits.table import Flow, flow
from cotrace.traits.trait import TRANSITION, Trait

_USUAL = 0.99
"""A misfit has more new steps than this share of the first log's cases had steps of their own.
So about one case in a hundred of an unchanged process is marked."""


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """What the activities and resources of a log are made of, so that another can be read alike.

    Attributes
    ----------
    activity_keys, resource_keys
        The attributes that make up the activity, and the one or none that is the resource.
    folds
        Whether a start and its completion are one activity. If not, the `activity_keys` decide.
    transitions
        The spellings of the lifecycle's transitions.
    """

    activity_keys: tuple[str, ...]
    resource_keys: tuple[str, ...]
    transitions: tuple[str, ...]
    activities: tuple[str, ...]
    folds: bool = False

    @classmethod
    def of(cls, log: Log) -> "Vocabulary":
        """The vocabulary of this log."""
        read = log.as_read
        return cls(
            activity_keys=read.roles.activity,
            resource_keys=() if read.roles.resource is None else (read.roles.resource,),
            transitions=tuple(transitions_of(read)),
            activities=tuple(log.folded.activity.names),
            folds=not read.has_own_activity,
        )

    def applied(self, log: Log) -> Log:
        """`log` with its activity and resource from the same attributes, as far as it has them."""
        keys, options = log.event_attributes, log.options
        has_statuses = any(meaning(name) not in STANDARD for name in self.transitions)
        activity = self._own_activity(log) if has_statuses or not self.folds else log.roles.activity
        resource = next((key for key in self.resource_keys if key in keys), log.roles.resource)
        if (activity, resource) != (log.roles.activity, log.roles.resource):
            log = reassign(log, RoleOptions(activity=activity, resource=resource))
        if not self.folds and "classifier" not in options:
            options = {**options, "activity": activity}
        return with_transitions(replace(log, options=options), self.transitions)

    def new_activities(self, activities: Collection[str]) -> list[str]:
        """Those of another log's activities that are new. Raises if all are."""
        new = sorted(set(activities).difference(self.activities))
        if new and len(new) == len(activities):
            raise InputError(
                f"the clusters know none of this log's activities, {listing(new, limit=5)}; "
                f"theirs are {listing(self.activities, limit=5)}. Read both logs the same way"
            )
        return new

    def _own_activity(self, log: Log) -> tuple[str, ...]:
        """In another format the keys differ, and only whether the lifecycle counts carries over."""
        if all(key in log.event_attributes for key in self.activity_keys):
            return self.activity_keys
        if "activity" in log.options or log.keys.lifecycle not in log.event_attributes:
            return log.roles.activity
        return (log.keys.name, log.keys.lifecycle)[: len(self.activity_keys)]


@dataclass(frozen=True, eq=False)
class Steps:
    """The steps that a log has, and the largest share of new ones that is usual in a case.

    A step is numbered source · (n + 1) + target, by the places among the n `activities`, where n
    stands for the start and the end.
    """

    activities: Sequence[str]
    steps: Sequence[int]
    usual_share: float

    @classmethod
    def of(cls, log: Log) -> "Steps":
        """The steps of a log. What is usual follows from those that only one case takes."""
        table = _flow_so_far(log)
        first = 2 * len(table.names)
        taken = table.matrix[:, first:]
        shares = taken @ (table.having[first:] == 1) / taken.sum(axis=1)
        usual = np.quantile(shares, _USUAL, weights=table.weights, method="inverted_cdf")
        numbers = table.sources.astype(np.int64) * (len(table.names) + 1) + table.targets
        return cls(list(table.names), numbers.tolist(), float(usual))

    def misfits(self, log: Log) -> Flags:
        """The cases with an unusual share of new steps. A running case's end does not count."""
        table, names = _flow_so_far(log), [*self.activities, None]
        pairs = (divmod(step, len(names)) for step in self.steps)
        columns = table.columns([Trait(TRANSITION, (names[a], names[b])) for a, b in pairs])
        first = 2 * len(table.names)
        is_new = ~np.isin(np.arange(first, len(table)), columns)
        taken = table.matrix[:, first:]
        new_ends = (taken @ (is_new & (table.targets == len(table.names))))[table.index]
        new = (taken @ is_new)[table.index] - new_ends * log.unfinished
        return new / taken.sum(axis=1)[table.index] > self.usual_share + 1e-6


def _flow_so_far(log: Log) -> Flow:
    """Without work that is only scheduled, which in a folded log no finished case shows."""
    return flow((log if log.has_own_activity else log.begun).traces)
