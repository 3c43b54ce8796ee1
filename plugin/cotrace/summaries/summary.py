"""Summaries: each event becomes its attribute values or its topic (Definitions 1, 3, 5 and 6)."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cotrace._utils.arrays import Flags, Floats, first_of_each
from cotrace._utils.errors import InputError, announce, counted, listing, spell, unknown
from cotrace._utils.progress import Progress, silent
from cotrace._utils.text import printable, table
from cotrace.io.assemble import assemble
from cotrace.io.options import RoleOptions
from cotrace.io.topic_file import TopicFile, read_topics
from cotrace.log.columns import MISSING, Column, joined
from cotrace.log.model import Contents, Keys, Log, written_times
from cotrace.log.sampling import drawn_order
from cotrace.log.sequences import Sequences
from cotrace.summaries.accuracy import Accuracy, measure
from cotrace.summaries.linkage import cut
from cotrace.summaries.options import SummaryOptions
from cotrace.summaries.topics import MOST_SYMBOLS, topic_hierarchy, topic_names

NO_VALUE = "(none)"
_SHOWN_SYMBOLS, _SHOWN_MEMBERS = 100, 12
"""How many symbols, and members of each, the text shows: a few screens. `to_dict` has them all."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Summary:
    """A log's traces in fewer symbols, as `cotrace.summarize` gives them.

    Attributes
    ----------
    log, options
        What was summarized, and how.
    by
        The event attributes that were summarized; empty for the activity.
    values
        Each event's activity, or its values of the attributes `by`.
    mapping
        The symbol for each of those values.
    hierarchy
        If topics were found, scipy's linkage matrix over `values.names` that they were cut from.
    notices
        What the user should know, such as activities that a topic file lacks.

    Examples
    --------
    >>> summary = cotrace.summarize("examples/orders.xes.gz", topics=6)
    >>> summary.figures["symbols"][1]
    6
    >>> summary.to_log().events < summary.log.events
    True
    """

    log: Log
    options: SummaryOptions
    by: tuple[str, ...]
    values: Column
    mapping: Mapping[str, str]
    hierarchy: Floats | None = None
    notices: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, log: Log, options: SummaryOptions, by: tuple[str, ...], mapping: Mapping[str, str]
    ) -> "Summary":
        """The summary under a given mapping, in which any other value stands for itself."""
        keys = _keys(log, by)
        values = _values(log, keys) if keys else log.activity
        whole = {**dict(zip(values.names, values.names, strict=True)), **mapping}
        return cls(log=log, options=options, by=keys, values=values, mapping=whole)

    @property
    def reduced(self) -> bool:
        """Whether runs of one symbol are collapsed."""
        return self.options.summarizes and self.options.reduce

    @cached_property
    def symbols(self) -> Column:
        """Each event's symbol."""
        names = Column.of(self.mapping[value] for value in self.values.names)
        return Column(names.codes[self.values.codes], names.names)

    @cached_property
    def kept(self) -> Flags:
        """The events that stand in the summary: when it is reduced, the first of each run."""
        keep = np.ones(self.log.events + 1, bool)
        if self.reduced:
            keep[1:-1] = self.symbols.codes[1:] != self.symbols.codes[:-1]
            keep[self.log.offsets] = True
        return keep[:-1]

    @cached_property
    def sequences(self) -> Sequences:
        """Each case's summary."""
        if not self.options.summarizes:
            return self.log.traces
        return self.log.sequences(self.symbols).where(self.kept)

    @cached_property
    def originals(self) -> Sequences:
        """The traces that were summarized: activities, joined with the attributes `by`."""
        others = [key for key in self.by if key not in self.log.roles.activity]
        if not others:
            return self.log.traces
        return self.log.sequences(joined([self.log.activity, _values(self.log, tuple(others))]))

    @cached_property
    def original_mapping(self) -> dict[str, str]:
        """The symbol for each name in `originals`."""
        symbols = self.symbols.take(first_of_each(self.originals.codes)).values()
        own = dict(zip(self.originals.names, symbols, strict=True))
        return own if self.by else {**self.mapping, **own}

    @cached_property
    def topics(self) -> dict[str, list[str]]:
        """Each symbol's activities or values; both the symbols and these, most frequent first."""
        counts = np.bincount(self.values.codes, minlength=len(self.values.names))
        found: dict[str, list[str]] = {name: [] for name in self.events}
        for code in np.argsort(-counts, kind="stable").tolist():
            found[self.mapping[self.values.names[code]]].append(self.values.names[code])
        return found

    @cached_property
    def events(self) -> dict[str, int]:
        """How many events each symbol stands for, most first."""
        counts = np.bincount(self.symbols.codes).tolist()
        return dict(sorted(zip(self.symbols.names, counts, strict=True), key=lambda p: -p[1]))

    @property
    def figures(self) -> dict[str, tuple[float, float]]:
        """The number of symbols, the mean length and the distinct traces, before and after."""
        before, after = self.log.traces, self.sequences
        return {
            "symbols": (len(before.names), len(after.names)),
            "mean_length": (float(before.lengths.mean()), float(after.lengths.mean())),
            "distinct": (len(before.variants.counts), len(after.variants.counts)),
        }

    @property
    def title(self) -> str:
        """What the symbols are, in a few words."""
        source = " + ".join(self.by)
        if self.options.topics is None and self.options.topic_file is None:
            return source or "activities"
        kind = "random topic" if self.options.topic_model == "random" else "topic"
        return counted(len(self.symbols.names), kind) + (f" of {source}" if source else "")

    def accuracy(self, *, progress: Progress = silent) -> Accuracy:
        """Measure how well edit distances on this summary stand in for the original ones.

        Returns
        -------
        Accuracy
            Violations, recall and false positives over all pairs of cases, or of a sample.
        """
        order = drawn_order(self.log.ids, self.options.seed)
        return measure(self.originals, self.sequences, order, progress)

    def to_log(self) -> Log:
        """Make the summarized log.

        Returns
        -------
        Log
            The same cases, with one event for each run of a symbol.
        """
        return _summarized_log(self.log, self.symbols, self.kept)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the summarized log.

        Parameters
        ----------
        path
            A new file, whose ending gives the format.
        """
        self.to_log().write(path)

    def save_topics(self, path: str | os.PathLike[str]) -> None:
        """Write the topics, to be edited and passed back as `topic_file`.

        Parameters
        ----------
        path
            A new TOML file.
        """
        TopicFile(self.topics, self.by).write(Path(os.path.expanduser(path)))

    def to_dict(self) -> dict[str, Any]:
        """The topics and figures as plain data."""
        figures = {name: {"before": a, "after": b} for name, (a, b) in self.figures.items()}
        return {"by": list(self.by), "reduced": self.reduced, **figures, "topics": self.topics}

    def __repr__(self) -> str:
        return f"<Summary of {self.log.name} by {self.title}>"

    def __str__(self) -> str:
        lines = [f"Summary by {self.title}{'' if self.reduced else ', not reduced'}", ""]
        for name, members in list(self.topics.items())[:_SHOWN_SYMBOLS]:
            lines.append(f"{self.events[name] / self.log.events:6.1%}  {name}")
            if members != [name]:
                lines.append(f"{'':10}{listing(members, limit=_SHOWN_MEMBERS)}")
        if len(self.topics) > _SHOWN_SYMBOLS:
            lines.append(f"and {len(self.topics) - _SHOWN_SYMBOLS:,} more")
        labels = ("symbols", "mean length", "distinct traces")
        rows = [(label, *pair) for label, pair in zip(labels, self.figures.values(), strict=True)]
        return "\n".join([*map(printable, lines), "", table(("", "before", "after"), rows)])


def summarize(log: Log, options: SummaryOptions, progress: Progress = silent) -> Summary:
    """Summarize as `options` say, and announce any notices. By default, change nothing."""
    progress("summarizing", 0)
    file = options.topic_file
    saved = None if file is None else read_topics(Path(os.path.expanduser(file)))
    summary = Summary.of(log, options, options.by or (saved.by if saved else ()), {})
    if saved is not None:
        summary = _with_saved_topics(summary, saved)
    elif options.topics is not None:
        summary = _with_found_topics(summary, options.topics, progress)
    announce(summary.notices)
    progress("summarizing", 1)
    return summary


def _keys(log: Log, by: tuple[str, ...]) -> tuple[str, ...]:
    """The attributes' keys; `activity` and `resource` stand for those with that role."""
    roles = {"activity": log.roles.activity}
    if log.roles.resource:
        roles["resource"] = (log.roles.resource,)
    keys: list[str] = []
    for key in by:
        if key not in log.event_attributes and key not in roles:
            raise unknown("event attribute", key, log.event_attributes)
        keys += [key] if key in log.event_attributes else roles[key]
    return tuple(dict.fromkeys(keys))


def _values(log: Log, keys: tuple[str, ...]) -> Column:
    """Each event's values of these attributes, joined with `+`."""
    column = joined([log.event_attributes[key] for key in keys])
    return Column.coded(column.codes, [name or NO_VALUE for name in column.names])


def _with_found_topics(summary: Summary, k: int, progress: Progress) -> Summary:
    """The summary with its values grouped into k topics."""
    values, options = summary.values, summary.options
    has = f"{len(values.names):,} {_kind(summary)}"
    if k > len(values.names):
        raise InputError(
            f"{spell('topics')} is {k}, but this log has {has}; choose that many or fewer. "
            f"They are: {listing(values.names)}"
        )
    if options.topic_model == "random":  # the paper's baseline
        dealt = np.random.default_rng(options.seed).permutation(len(values.names))
        return replace(summary, mapping=topic_names(values, dealt % k))
    if len(values.names) > MOST_SYMBOLS:
        raise InputError(
            f"topics are found among at most {MOST_SYMBOLS:,} symbols, and this log has {has}; "
            f"name a coarser attribute with {spell('by')}"
        )
    traces = summary.log.sequences(values)
    hierarchy = topic_hierarchy(traces, summary.log.ids, k, options, progress)
    return replace(summary, mapping=topic_names(values, cut(hierarchy, k)), hierarchy=hierarchy)


def _kind(summary: Summary) -> str:
    return f"values of {' + '.join(summary.by)}" if summary.by else "activities"


def _with_saved_topics(summary: Summary, saved: TopicFile) -> Summary:
    """The summary with its values grouped as in a topic file."""
    path, names = summary.options.topic_file, summary.values.names
    topic_of = saved.topic_of()
    left = [name for name in names if name not in topic_of]
    absent = [name for name in topic_of if name not in summary.mapping]
    if len(left) == len(names):
        raise InputError(
            f"the topics in {path} hold none of this log's {_kind(summary)}: {listing(names)}; "
            "use a file that was saved for them"
        )
    if clash := [name for name in left if saved.topics.get(name)]:
        raise InputError(
            f"{clash[0]!r} names a topic in {path}, and also occurs in the log but in no topic; "
            "add it to a topic, or rename that topic"
        )
    notices = []
    if left:
        notices.append(f"in no topic of {path}, so kept as they are: {listing(left)}")
    if absent:
        notices.append(f"in {path} but not in the log: {listing(absent)}")
    return replace(summary, mapping={**summary.mapping, **topic_of}, notices=tuple(notices))


def _summarized_log(log: Log, symbols: Column, kept: Flags) -> Log:
    """One event for each run that starts at a `kept` event, lasting from its start to its end.

    `events` counts the run's events, and the resource is kept where they all have the same.
    """
    starts = np.flatnonzero(kept)
    sizes = np.diff(starts, append=log.events)
    counts = Column.coded(sizes, [str(size) for size in range(sizes.max(initial=0) + 1)])
    complete = Column.coded(np.zeros_like(starts), ["complete"])
    attributes = {"concept:name": symbols.take(starts), "lifecycle:transition": complete}
    attributes["events"] = counts
    if log.resource is not None:
        least = np.minimum.reduceat(log.resource.codes, starts)
        shared = least == np.maximum.reduceat(log.resource.codes, starts)
        resource = Column.coded(np.where(shared, least, MISSING), log.resource.names)
        if resource.names:
            attributes["org:resource"] = resource
    begun, ended = log.spans(starts)
    lasts = bool((begun < ended).any())
    if lasts:
        attributes[Keys.start] = written_times(begun)
    contents = Contents(
        ids=log.ids,
        offsets=np.searchsorted(starts, log.offsets),
        times=ended,
        start_times=begun if lasts else None,
        event_attributes=attributes,
        case_attributes=log.case_attributes,
        keys=Keys(types={**log.keys.types, "events": "int", Keys.start: "date"}),
    )
    return assemble(contents, RoleOptions())
