"""Putting another log's cases into the clusters that a run found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cotrace._utils.arrays import Ints, numbering, scrambled
from cotrace._utils.errors import InputError, announce, listing
from cotrace._utils.progress import Progress
from cotrace.clustering.extension import NearestCase, deciding_views
from cotrace.clustering.partition import Clustering, Extender
from cotrace.clustering.transformers import ProfileTransformer, unfilled, view_key
from cotrace.io.assemble import reassign, transitions_of, with_transitions
from cotrace.io.options import RoleOptions
from cotrace.log.model import Log
from cotrace.log.sampling import drawn_order, lots
from cotrace.log.sequences import Sequences
from cotrace.views.features import row_digests


def assign(
    clustering: Clustering, model: Callable[[], Extender], log: Log, progress: Progress
) -> Ints:
    """The cluster, from 0, of each case of `log`. A case of the run itself keeps its own.

    Where distances made the clusters, the nearest case decides; otherwise the split's `model`.
    """
    if clustering.own_views:
        raise InputError(
            f"new cases have no rows in your own view {next(iter(clustering.own_views))!r}; "
            "add its features to the log as attributes, and name those as views"
        )
    vocabulary = Vocabulary.of(clustering.log)
    log = vocabulary.applied(log)
    new = vocabulary.new_activities(log.activity.names)
    if new:
        announce([f"activities that the clusters never saw: {listing(new)}"])
    if clustering.transformers:
        labels = _by_distance(clustering, log, progress)
    else:
        labels = model().labels(log, progress)
    first = clustering.log
    variants = _shared_variants([first.traces, log.traces])
    ids = np.concatenate([lots(first.ids, 0), lots(log.ids, 0)])
    same = _equal_cases(clustering, scrambled(ids) + variants.astype(np.uint64))
    is_known = (same >= 0) & (log.ids.codes >= 0)
    return np.where(is_known, clustering.partition.labels[same], labels)


def _by_distance(clustering: Clustering, log: Log, progress: Progress) -> Ints:
    """The cluster of an equal or else the nearest case, by the views that both logs can fill."""
    options, labels = clustering.options, clustering.partition.labels
    views = deciding_views(clustering.log, options, clustering.transformers, progress)
    lacking = {name: unfilled(log).get(view_key(name, options)) for name in views}
    reasons = [f"without the {name} view: {reason}" for name, reason in lacking.items() if reason]
    if len(reasons) == len(views):
        raise InputError(f"cannot assign cases {reasons[0]}")
    announce(f"assigned {reason}" for reason in reasons)
    usable = [transformer for name, transformer in views.items() if not lacking[name]]
    sample = clustering.log.take(clustering.sample)
    nearest = NearestCase.of(sample, labels[clustering.sample], usable, options.ignore)
    twins = _twins(clustering, log)
    return np.where(twins >= 0, labels[twins], nearest.labels(log, progress))


def _twins(clustering: Clustering, log: Log) -> Ints:
    """For each case of `log`, a case of the run with the same trace and features, or else -1.

    The nearest sampled case need not be in a twin's cluster: distances tie, and some methods
    give the cases outside the sample their clusters by other means.
    """
    first, options = clustering.log, clustering.options
    viewed = [each.without(options.ignore) for each in (first, log)]
    parts = [_shared_variants([first.traces, log.traces])]
    for key in options.by:
        if all(key in each.event_attributes for each in viewed):
            parts.append(_shared_variants([v.sequences(v.event_attributes[key]) for v in viewed]))
    absent = unfilled(log).keys() - unfilled(first).keys()
    for transformer in clustering.transformers.values():
        if isinstance(transformer, ProfileTransformer) and transformer.name not in absent:
            features = [transformer.scale.select(transformer.features(each)) for each in viewed]
            parts.append(np.concatenate([row_digests(rows) for rows in features]))
    digests = np.zeros(len(first) + len(log), np.uint64)
    for part in parts:
        digests = scrambled(digests) + part.astype(np.uint64)
    return _equal_cases(clustering, digests)


def _equal_cases(clustering: Clustering, digests: Ints) -> Ints:
    """Given digests of the run's cases and then of others: each other's equal in the run, or -1."""
    order = drawn_order(clustering.log.ids, clustering.options.seed)
    known, first_drawn = np.unique(digests[order], return_index=True)
    new = digests[len(clustering.log) :]
    places = np.searchsorted(known, new).clip(max=len(known) - 1)
    return np.where(known[places] == new, order[first_drawn[places]], -1)


def _shared_variants(logs: Sequence[Sequences]) -> Ints:
    """A number for each sequence of these logs, which equal sequences share."""
    number_of, numbers = numbering(), []
    for variants in (sequences.variants for sequences in logs):
        named = map(variants.sequences.named, range(len(variants.counts)))
        own = np.array([number_of[tuple(names)] for names in named], np.uint64)
        numbers.append(own[variants.index])
    return np.concatenate(numbers)


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """What the activities and resources of a log are made of, so that another can be read alike.

    `resource_keys` has one key or none, and `transitions` the spellings of the lifecycle.
    """

    activity_keys: tuple[str, ...]
    resource_keys: tuple[str, ...]
    transitions: tuple[str, ...]
    activities: tuple[str, ...]

    @classmethod
    def of(cls, log: Log) -> "Vocabulary":
        """The vocabulary of this log."""
        return cls(
            activity_keys=log.roles.activity,
            resource_keys=() if log.roles.resource is None else (log.roles.resource,),
            transitions=tuple(transitions_of(log)),
            activities=tuple(log.activity.names),
        )

    def applied(self, log: Log) -> Log:
        """`log` with its activity and resource from the same attributes, as far as it has them.

        In another format the keys differ, and only whether the lifecycle counts is carried over.
        """
        keys, activity = log.event_attributes, self.activity_keys
        if not all(key in keys for key in activity):
            activity = log.roles.activity
            if "activity" not in log.options and log.keys.lifecycle in keys:
                both = (log.keys.name, log.keys.lifecycle)
                activity = both if len(self.activity_keys) > 1 else both[:1]
        resource = next((key for key in self.resource_keys if key in keys), log.roles.resource)
        if (activity, resource) != (log.roles.activity, log.roles.resource):
            log = reassign(log, RoleOptions(activity=activity, resource=resource))
        return with_transitions(log, self.transitions)

    def activities_in(self, log: Log) -> Sequence[str]:
        """The activities of another log, in this vocabulary."""
        return self.applied(log).activity.names

    def new_activities(self, activities: Sequence[str]) -> list[str]:
        """Those of another log's activities that are new. Raises if all are."""
        known = set(self.activities)
        new = [name for name in activities if name not in known]
        if new and len(new) == len(activities):
            raise InputError(
                f"the clusters know none of this log's activities, {listing(new, limit=5)}; "
                f"theirs are {listing(self.activities, limit=5)}. Read both logs the same way"
            )
        return new
