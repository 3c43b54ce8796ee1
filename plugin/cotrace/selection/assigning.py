"""Putting another log's cases into the clusters that a run found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cotrace.arrays import Ints
from cotrace.errors import InputError, listing
from cotrace.log.assemble import reassign
from cotrace.log.model import Log
from cotrace.log.opening import announce
from cotrace.log.options import RoleOptions
from cotrace.progress import Progress, silent
from cotrace.selection.lenses import COSINE, Lens, edit_lens, unfilled
from cotrace.selection.options import ClusterOptions
from cotrace.selection.outcome import Outcome
from cotrace.selection.placing import Placer

_FLOW = ("activity", "transition")


@dataclass(frozen=True, eq=False)
class Assigner:
    """All that it takes to give any case a cluster. It holds no log, and can be pickled."""

    lenses: Sequence[Lens]
    ignore: tuple[str, ...]
    placer: Placer

    @classmethod
    def of(
        cls, sample: Log, labels: Ints, lenses: Sequence[Lens], ignore: tuple[str, ...]
    ) -> "Assigner":
        """From sampled cases, in random order, and their labels."""
        viewed = ignoring(sample, ignore)
        return cls(lenses, ignore, Placer.of([lens.view(viewed) for lens in lenses], labels))

    def labels(self, log: Log, progress: Progress = silent) -> Ints:
        """The cluster, from 0, of each case of `log`."""
        viewed = ignoring(log, self.ignore)
        return self.placer.place([lens.view(viewed) for lens in self.lenses], progress)


def assign(outcome: Outcome, log: Log, progress: Progress) -> Ints:
    """The cluster, from 0, of each case of `log`, by the views that both logs can fill."""
    for name in outcome.own_views:
        raise InputError(
            f"new cases have no rows in your own view {name!r}; "
            "add its features to the log as attributes, and name those as views"
        )
    log = _with_roles_of(outcome.log, log)
    lenses = placing_lenses(outcome.log, outcome.options, outcome.lenses, progress)
    lacking = {name: unfilled(log).get(name.removesuffix(COSINE)) for name in lenses}
    reasons = [f"without the {name} view: {reason}" for name, reason in lacking.items() if reason]
    if len(reasons) == len(lenses):
        raise InputError(f"cannot assign cases {reasons[0]}")
    announce(f"assigned {reason}" for reason in reasons)
    usable = [lens for name, lens in lenses.items() if not lacking[name]]
    sample, labels = outcome.log.take(outcome.sample), outcome.split.labels[outcome.sample]
    return Assigner.of(sample, labels, usable, outcome.options.ignore).labels(log, progress)


def placing_lenses(
    log: Log, options: ClusterOptions, chosen: Mapping[str, Lens], progress: Progress
) -> Mapping[str, Lens]:
    """The views in which the clusters of `log` were made."""
    if options.select == "models":
        flow = {name: lens for name, lens in chosen.items() if name.startswith(_FLOW)}
        return flow or chosen
    if options.method == "hierarchical":
        return {"edit": edit_lens(ignoring(log, options.ignore), options, progress)}
    return chosen


def _with_roles_of(first: Log, log: Log) -> Log:
    """Take the activity and the resource from the same attributes as in the first log."""
    roles, keys = first.roles, log.event_attributes
    activity = roles.activity if all(key in keys for key in roles.activity) else ()
    resource = roles.resource if roles.resource in keys else None
    log = reassign(log, RoleOptions(activity=activity, resource=resource))
    known = set(first.activity.names)
    new = [name for name in log.activity.names if name not in known]
    if new and len(new) == len(log.activity.names):
        raise InputError(
            f"the clusters know none of this log's activities, {listing(new, limit=5)}; "
            f"theirs are {listing(first.activity.names, limit=5)}. Read both logs the same way"
        )
    announce([f"activities that the clusters never saw: {listing(new)}"] if new else [])
    return log


def ignoring(log: Log, ignore: Sequence[str]) -> Log:
    """`log` without those of the ignored activities that it has."""
    if not ignore or not log.events:
        return log
    plain = log.event_attributes[log.roles.activity[0]]
    return log.without(n for n in ignore if n in log.activity.names or n in plain.names)
