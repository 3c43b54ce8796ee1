"""From any reader's columns to a `Log`: the activity and the resource are chosen here."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cotrace._utils.errors import InputError, Tally, listing, spell, unknown
from cotrace.io.options import RoleOptions
from cotrace.io.writing import LogExporter
from cotrace.log.columns import MISSING, Attributes, Column, joined
from cotrace.log.lifecycle import meaning
from cotrace.log.model import Contents as Contents
from cotrace.log.model import Keys as Keys
from cotrace.log.model import Log, Roles, unnamed_events

_NULL_IDS = ("NULL", "(null)", "\\N", "#N/A")
"""How databases and spreadsheets write that a row has no case."""


def assemble(contents: Contents, options: RoleOptions) -> Log:
    """Give the attributes their roles, and count in notices whatever is missing."""
    if not len(contents.ids):
        raise InputError("the log has no traces; export it again with its cases")
    keys = contents.keys
    events = _with_one_spelling(contents.event_attributes, keys.lifecycle)
    contents = replace(contents, event_attributes=events)
    roles = Roles(
        case=keys.case,
        activity=_activity_keys(contents, options),
        resource=options.resource or next((k for k in keys.resources if _varies(events, k)), None),
        time=None if np.isnat(contents.times).all() else keys.time,
    )
    log = Log(
        **vars(contents),
        **_playing(events, roles),
        positions=np.arange(len(contents.ids)),
        exporter=LogExporter(),
        options=options.changed(),
    )
    return replace(log, notices=(*contents.notices, *_gaps(log)))


def reassign(log: Log, options: RoleOptions) -> Log:
    """The same log with another activity or resource; a role that is not named stays."""
    roles = replace(log.roles, resource=options.resource or log.roles.resource)
    recorded = {**log.options, "resource": roles.resource}
    if options.activity or options.classifier is not None:
        roles = replace(roles, activity=_activity_keys(log, options))
        recorded["activity"] = roles.activity
        recorded.pop("classifier", None)
    return replace(log, **_playing(log.event_attributes, roles), options=recorded)


def _playing(events: Mapping[str, Column], roles: Roles) -> dict[str, Any]:
    """The fields of a log whose attributes play these roles."""
    if roles.resource is not None and roles.resource not in events:
        raise unknown("event attribute", roles.resource, events)
    parts = [events[key] for key in roles.activity]
    activity = joined(parts) if parts else Column.of([])
    resource = None if roles.resource is None else events[roles.resource]
    return {"roles": roles, "activity": activity, "resource": resource}


def transitions_of(log: Log) -> Sequence[str]:
    """The lifecycle transitions that a log has."""
    lifecycle = log.event_attributes.get(log.keys.lifecycle)
    return () if lifecycle is None else lifecycle.names


def with_transitions(log: Log, spellings: Sequence[str]) -> Log:
    """The same log with its lifecycle transitions spelled as another log or part spells them."""
    events = _with_one_spelling(log.event_attributes, log.keys.lifecycle, spellings)
    if events is log.event_attributes:
        return log
    return replace(log, event_attributes=events, **_playing(events, log.roles))


def _with_one_spelling(
    events: Mapping[str, Column], key: str, preferred: Sequence[str] = ()
) -> Mapping[str, Column]:
    """The attributes, with one spelling for each transition in the lifecycle attribute `key`.

    Of several spellings with one meaning the `preferred` one stays, or else the last in order,
    which is the lower case. A blank transition is a completion, as in XES's standard lifecycle,
    if the log has a word for that.
    """
    if key not in events:
        return events
    column = events[key]
    spellings = [*sorted(map(str.strip, column.names)), *sorted(preferred)]
    chosen = {meaning(name): name for name in spellings if meaning(name)}
    blank = chosen.get("complete")
    names = [chosen.get(meaning(name), blank) for name in column.names]
    has_gaps = blank is not None and column.codes.min(initial=0) == MISSING
    if names == list(column.names) and not has_gaps:
        return events
    codes = np.where(column.codes == MISSING, len(names), column.codes)
    makers = {name: partial(events.__getitem__, name) for name in events}
    return Attributes({**makers, key: partial(Column.coded, codes, [*names, blank])})


def _activity_keys(contents: Contents, options: RoleOptions) -> tuple[str, ...]:
    events, keys = contents.event_attributes, contents.keys
    chosen = options.activity
    if options.classifier is not None:
        if options.classifier not in contents.classifiers:
            raise unknown("classifier", options.classifier, contents.classifiers)
        chosen = contents.classifiers[options.classifier]
    for key in chosen:
        if key not in events:
            raise unknown("event attribute", key, events)
    if chosen or not len(contents.times):
        return chosen
    if keys.name not in events:
        raise InputError(
            f"no event has an activity ({keys.name}); name its attribute with "
            f"{spell('activity')}. The events have: {listing(events)}"
        )
    return (keys.name, keys.lifecycle) if _varies(events, keys.lifecycle) else (keys.name,)


def _varies(columns: Mapping[str, Column], key: str) -> bool:
    return key in columns and len(columns[key].names) > 1


def _gaps(log: Log) -> Iterator[str]:
    nameless = int((log.ids.codes == MISSING).sum())
    ids = log.ids.names
    places = {name: bisect_left(ids, name) for name in _NULL_IDS}
    null_ids = [place for name, place in places.items() if name in ids[place : place + 1]]
    stray = int(log.traces.lengths[np.isin(log.ids.codes, null_ids)].sum())
    untimed = int(np.isnat(log.times).sum()) if log.roles.time else 0
    gaps = [
        (nameless, "trace", "without a case id"),
        (len(log) - nameless - len(log.ids.names), "trace", "with the id of an earlier one"),
        (int((log.traces.lengths == 0).sum()), "trace", "without events"),
        (unnamed_events(log), "event", "without an activity name"),
        (stray, "event", "under a case id such as NULL, which may stand for none"),
        (untimed, "event", "without a time"),
    ]
    yield from (Tally(f"kept {{}} {gap}", count, noun) for count, noun, gap in gaps if count)
    single = int((log.traces.lengths == 1).sum())
    if single > 10 * (len(log) - single + 1):  # a few ids recur even in a column of event ids
        yield (
            "all or nearly all cases have one event, so there are no steps to compare; check that "
            f"{log.roles.case!r} names the cases, and that the log has a row for each event"
        )
