"""The event log that every other layer works on."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from cotrace._utils.arrays import Flags, Ints, Times, offsets_of, runs
from cotrace._utils.errors import counted, unknown
from cotrace._utils.text import encodable
from cotrace.log.columns import MISSING, Attributes, Column, taken
from cotrace.log.durations import Durations
from cotrace.log.lifecycle import PREPARING, Lifecycle, meaning
from cotrace.log.sampling import sample
from cotrace.log.sequences import Sequences
from cotrace.log.unfinished import SAMPLE_CASES, SAMPLE_SEED, Endings

_CACHED_LOGS = ("_folded", "_seen", "_as_read")


class Origin(Protocol):
    """The source's own traces, from which sublogs are cut so that nothing is lost."""

    def native(self, log: "Log") -> Any:
        """`log` as the kind of object that the user gave: a DataFrame, say, or else itself."""


class Exporter(Protocol):
    """Turns a log into a file or into another library's object. `io/` gives each log one."""

    def write(self, log: "Log", path: Path) -> None:
        """Write a new file."""

    def to_dataframe(self, log: "Log") -> Any:
        """The events as a pandas DataFrame."""

    def to_pm4py(self, log: "Log") -> Any:
        """The log as a pm4py `EventLog`."""


@dataclass(frozen=True, kw_only=True)
class Keys:
    """What a source calls the standard attributes; by default, what XES calls them.

    `types` has the XES types that the source declares; a case attribute's key starts with `case:`.
    `date_order` is the order of day and month that its times were read in, if they needed one.
    `serial_days` is the unit of the dates that it holds as plain numbers of days.
    """

    case: str = "concept:name"
    name: str = "concept:name"
    lifecycle: str = "lifecycle:transition"
    resources: tuple[str, ...] = ("org:resource", "org:group")
    time: str = "time:timestamp"
    start: str = "start_timestamp"
    types: Mapping[str, str] = field(default_factory=dict, hash=False)
    date_order: str | None = None
    serial_days: str = "excel"


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Which attributes play which part."""

    case: str | None
    activity: tuple[str, ...]
    resource: str | None
    time: str | None

    def __str__(self) -> str:
        parts = {**vars(self), "activity": " + ".join(self.activity)}
        return "; ".join(f"{role}: {key or 'none'}" for role, key in parts.items())


@dataclass(frozen=True, eq=False)
class Tag:
    """A whole number to add to each case that is written, under a key that the log lacks."""

    key: str
    values: Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Contents:
    """What a reader found, in columns. Case `i` has the events `offsets[i]:offsets[i + 1]`.

    `times` are UTC in microseconds, NaT where an event has none. `start_times` are the events'
    starts, if the source gives them.
    """

    ids: Column
    offsets: Ints
    times: Times
    event_attributes: Mapping[str, Column]
    case_attributes: Mapping[str, Column]
    start_times: Times | None = None
    keys: Keys = Keys()
    classifiers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    origin: Origin | None = None


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Log(Contents):
    """Cases with their events, each of which has an activity.

    `positions` gives each case's place in the `origin`. `path` is the file read, and `suffix` the
    one that sublogs get. `parent` is the log that this one was made from, with the cases'
    positions in it. A part of a log that lies elsewhere is given the whole log's `endings`.
    If filters chose these cases, `unfiltered` is the log that they chose from, and `left_out`
    counts its other cases. If activities were grouped, `groups` has each pattern with its group's
    name, and `ungrouped` the same cases with their own events.
    """

    activity: Column
    resource: Column | None
    roles: Roles
    positions: Ints
    exporter: Exporter
    parent: "tuple[Log, Ints | slice] | None" = None
    endings: Endings | None = None
    path: Path | None = None
    suffix: str = ".xes"
    options: Mapping[str, Any] = field(default_factory=dict)
    unfiltered: "Log | None" = None
    left_out: int = 0
    groups: tuple[tuple[str, str], ...] = ()
    ungrouped: "Log | None" = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getstate__(self) -> dict[str, Any]:
        """A sublog is sent without its parent, but with what it knows from there."""
        state = {key: value for key, value in vars(self).items() if key not in _CACHED_LOGS}
        if self.parent is not None:
            state.update(parent=None, unfinished=self.unfinished, endings=self.known_endings)
        return state

    def __repr__(self) -> str:
        return f"<Log {self.name}: {self.size}>"

    @property
    def name(self) -> str:
        """The file's name, without its folder."""
        return encodable(self.path.name) if self.path else "log"

    @property
    def events(self) -> int:
        """The number of events."""
        return int(self.offsets[-1])

    @property
    def size(self) -> str:
        """The numbers of cases and of events before any grouping, in words."""
        return f"{counted(len(self), 'case')}, {counted(self.as_read.events, 'event')}"

    @cached_property
    def case_ids(self) -> list[str]:
        """Each case's id, empty where it has none. Ids need not be distinct."""
        return self.ids.values()

    @cached_property
    def traces(self) -> Sequences:
        """Each case's activities."""
        return self.sequences(self.activity)

    @cached_property
    def durations(self) -> Durations:
        """How long the cases take, and their events' waiting and working times."""
        return Durations(
            traces=self.traces, times=self.times, start_times=self.start_times, work=self._lifecycle
        )

    @property
    def has_own_activity(self) -> bool:
        """Whether the user said what an activity is, by a classifier or by attributes."""
        return "activity" in self.options or "classifier" in self.options

    @property
    def folded(self) -> "Log":
        """The same cases, with a start and its completion as one event under the plain name.

        The event stands where the completion stood. `Lifecycle` says what becomes of other
        transitions. It is the log itself if that changes nothing, or if it `has_own_activity`.
        """
        return self if self._folded is None else self._folded

    @property
    def begun(self) -> "Log":
        """`folded`, without the work that is only scheduled or assigned so far."""
        names = self.folded.activity.names
        pending = [n for n in names if "+" in n and meaning(n.split("+")[-1]) in PREPARING]
        return self.folded.without(pending)

    def seen(self, ignore: Iterable[str] = ()) -> "Log":
        """The log as the default criterion, names and maps see it: `folded`, `without` some."""
        patterns = tuple(ignore)
        if not patterns:
            return self.folded
        if patterns not in self._seen:
            self._seen[patterns] = self.without(patterns).folded.without(patterns)
        return self._seen[patterns]

    @property
    def as_read(self) -> "Log":
        """The same cases with every event as the source has it, from which sublogs are cut."""
        return self if self.ungrouped is None else self._as_read

    @cached_property
    def _as_read(self) -> "Log":
        assert self.ungrouped is not None
        return replace(
            self.ungrouped,
            parent=(self, slice(None)),
            notices=self.notices,
            options=self.options,
            unfiltered=None if self.unfiltered is None else self.unfiltered.as_read,
            left_out=self.left_out,
        )

    def spans(self, firsts: Ints) -> tuple[Times, Times]:
        """The earliest start and the latest end of each run of events, given where runs begin."""
        starts = self.times if self.start_times is None else np.fmin(self.start_times, self.times)
        return np.fmin.reduceat(starts, firsts), np.fmax.reduceat(self.times, firsts)

    def with_runs_merged(self) -> "Log":
        """The same cases, with each run of one of the `groups` as one event, from its start."""
        names, codes = {name for _, name in self.groups}, self.activity.codes
        in_group = np.array([name in names for name in self.activity.names], bool)[codes]
        leads = np.ones(self.events, bool)
        after = self.traces.followed + 1
        leads[after] = ~in_group[after] | (codes[after] != codes[after - 1])
        firsts = np.flatnonzero(leads)
        lasts = np.append(firsts, self.events)[1:] - 1
        starts, ends = self.spans(firsts)
        own = np.datetime64("NaT", "us") if self.start_times is None else self.start_times[firsts]
        starts = np.where(in_group[firsts], starts, own)
        steps = self._merged(firsts, lasts, np.searchsorted(firsts, self.offsets), starts)
        return replace(steps, times=ends)

    @cached_property
    def _seen(self) -> dict[tuple[str, ...], "Log"]:
        return {}

    @cached_property
    def _lifecycle(self) -> Lifecycle | None:
        """The events' transitions, unless all are completions."""
        events, keys = self.event_attributes, self.keys
        if keys.lifecycle not in events or keys.name not in events:
            return None
        transitions = events[keys.lifecycle]
        if len(self.roles.activity) == 1 and {*map(meaning, transitions.names)} <= {"complete", ""}:
            return None
        return Lifecycle(
            owners=self.traces.owners,
            tasks=events[keys.name],
            transitions=transitions,
            instances=events.get("concept:instance"),
        )

    @cached_property
    def _folded(self) -> "Log | None":
        work = self._lifecycle
        if work is None or self.has_own_activity:
            return None
        stands, names = work.standing, work.names(statuses=len(self.roles.activity) > 1)
        if stands.all() and names.names == self.activity.names:
            return None
        firsts, lasts, starts = work.steps(self.times, self.start_times)
        offsets = self.traces.where(stands).offsets
        return replace(self, activity=names)._merged(firsts, lasts, offsets, starts)

    def _merged(self, firsts: Ints, lasts: Ints, offsets: Ints, starts: Times) -> "Log":
        """A log without transitions, with one event for each pair of a first and a last one.

        An event has the last one's values, or the first one's where the last has none.
        """
        events, keys, steps = self.event_attributes, self.keys, self._with_events(lasts, offsets)
        makers = {key: partial(_either, events, key, lasts, firsts) for key in events}
        makers.pop(keys.lifecycle, None)
        if self.groups:
            makers[keys.name] = partial(Column, steps.activity.codes, steps.activity.names)
        has_starts = not np.isnat(starts).all()
        if has_starts:
            start = keys.start or Keys.start
            keys = replace(keys, start=start, types={**keys.types, start: "date"})
            makers[start] = partial(written_times, starts)
        merged = Attributes(makers)
        return replace(
            steps,
            event_attributes=merged,
            resource=merged.get(self.roles.resource or ""),
            start_times=starts if has_starts else None,
            keys=keys,
            roles=replace(self.roles, activity=(keys.name,)),
            classifiers={},
            origin=None,
            parent=(self, slice(None)),
        )

    @cached_property
    def end(self) -> float:
        """When the whole log ends, in seconds since 1970; NaN without times."""
        return self.known_endings.log_end

    @cached_property
    def unfinished(self) -> Flags:
        """Whether each case probably goes on after the log's end.

        A sublog asks the whole log, and grouping its activities changes nothing.
        """
        if self.parent is not None:
            whole, cases = self.parent
            return whole.unfinished[cases]
        return self.known_endings.unfinished(self.as_read.begun.durations)

    @cached_property
    def known_endings(self) -> Endings:
        """Where and when the whole log's cases finish: as given, or as learned from a sample."""
        if self.parent is not None:
            return self.parent[0].known_endings
        if self.endings is not None or self.roles.time is None:
            return self.endings or Endings()
        is_large = len(self) > SAMPLE_CASES
        some = self.take(sample(self.ids, SAMPLE_CASES, SAMPLE_SEED)) if is_large else self
        return Endings.of(some.as_read.begun.durations)

    def sequences(self, column: Column) -> Sequences:
        """Each case's values of an event column, skipping the events that have none."""
        every = Sequences(column.codes, self.offsets, column.names)
        return every if column.codes.min(initial=0) >= 0 else every.where(column.codes >= 0)

    def take(self, cases: Ints) -> "Log":
        """The sublog of the cases at these positions."""
        lengths = np.diff(self.offsets)[cases]
        return replace(
            self._with_events(runs(self.offsets[cases], lengths), offsets_of(lengths)),
            ids=self.ids.take(cases),
            case_attributes=taken(self.case_attributes, cases),
            positions=self.positions[cases],
            parent=(self, cases),
            ungrouped=None if self.ungrouped is None else self.ungrouped.take(cases),
        )

    def where(self, keep: Flags) -> "Log":
        """The same cases with only the events marked in `keep`; no longer the source's own."""
        kept = self._with_events(np.flatnonzero(keep), self.traces.where(keep).offsets)
        return replace(kept, origin=None, parent=(self, slice(None)))

    def without(self, patterns: Iterable[str]) -> "Log":
        """The same cases without the activities that match any of the `patterns`.

        In a pattern, `*` is any text and `?` any character. `A` also stands for `A+start`.
        """
        patterns = tuple(patterns)
        if not patterns:
            return self
        named = set(matching(patterns, self.activity.names))
        named |= {name for name, plain in self.plain_names().items() if matching(patterns, [plain])}
        if not named:
            return self
        is_kept = np.array([name not in named for name in self.activity.names])
        kept = self.where(is_kept[self.activity.codes])
        return kept.with_runs_merged() if self.groups else kept

    def plain_names(self) -> dict[str, str]:
        """Each activity with its first part, such as `A` for `A+start`."""
        if not self.events:
            return {}
        first = self.event_attributes[self.roles.activity[0]]
        examples = np.empty(len(self.activity.names), np.int64)
        examples[self.activity.codes] = np.arange(self.events)
        parts = first.take(examples).values()
        return dict(zip(self.activity.names, parts, strict=True))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a new file, in the format that its name ends in."""
        self.exporter.write(self, Path(os.path.expanduser(path)))

    def to_dataframe(self) -> Any:
        """The events as a pandas DataFrame, with the column names and types that pm4py expects."""
        return self.exporter.to_dataframe(self)

    def to_pm4py(self) -> Any:
        """The log as a pm4py `EventLog`."""
        return self.exporter.to_pm4py(self)

    def _with_events(self, rows: Ints, offsets: Ints) -> "Log":
        return replace(
            self,
            offsets=offsets,
            activity=self.activity.take(rows),
            resource=None if self.resource is None else self.resource.take(rows),
            times=self.times[rows],
            start_times=None if self.start_times is None else self.start_times[rows],
            event_attributes=taken(self.event_attributes, rows),
            notices=(),
            unfiltered=None,
            left_out=0,
        )


def unnamed_events(log: Log) -> int:
    """The number of events without a value for the activity's first attribute."""
    if not log.roles.activity:
        return 0
    return int((log.event_attributes[log.roles.activity[0]].codes == MISSING).sum())


def activity_names(log: Log) -> set[str]:
    """The names by which a log's activities can be ignored: `A+start`, and `A` for all its kind."""
    return {*log.activity.names, *log.folded.activity.names, *log.plain_names().values()}


def matching(patterns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The names that match any of the `patterns`, in which only `*` and `?` are special."""
    literal = [pattern.replace("[", "[[]") for pattern in patterns]
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in literal)]


def check_patterns(patterns: Iterable[str], names: Collection[str]) -> None:
    """Refuse a pattern that matches none of these activities."""
    for pattern in patterns:
        if not matching([pattern], names):
            raise unknown("activity", pattern, sorted(names))


def written_times(times: Times) -> Column:
    """Times as an attribute, in ISO 8601."""
    distinct, codes = np.unique(times, return_inverse=True)
    texts = np.datetime_as_string(distinct).tolist()
    return Column.coded(codes, [None if text == "NaT" else f"{text}+00:00" for text in texts])


def _either(columns: Mapping[str, Column], key: str, rows: Ints, others: Ints) -> Column:
    column = columns[key]
    return column.take(np.where(column.codes[rows] == MISSING, others, rows))
