"""The clustering behind a page that is shared.

That page is made from a copy of the log, so what is not copied cannot appear. The copy has the
activities, the times, and the numbers that were asked for. Its resources and text values are
numbered, and it has no case ids. The few findings that cannot be made from the copy pass through
`Mask.within`, which lets a name through only if it knows what that name is.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from cotrace._utils.arrays import numbering
from cotrace._utils.errors import counted, unknown
from cotrace._utils.wording import Phrase, Value
from cotrace.clustering.backend import Backend, PerPart
from cotrace.clustering.partition import Clustering, Partition
from cotrace.document import Case, Cluster, Steps
from cotrace.log.columns import MISSING, Column, joined
from cotrace.log.model import Log, activity_names
from cotrace.views.profiles import STANDARD

NAMES = "cluster"
"""What the option `reveal` calls the names that the user gave the clusters."""
ADVICE = (
    "before you share the report, read its activities: a name in them is replaced only if it is a "
    "resource, a case id or an address. Only report.html is anonymous"
)
SHORTEST_RESOURCE, SHORTEST_ID, SHORTEST_NUMBER = 2, 3, 4
"""The characters from which a value is sought in the activities. Shorter ones occur there by
chance, as in `Release A`, `ER Triage` and `Form 100`."""

LONGEST_RUN = 40
"""The words of a value that is sought. Each letter and each number of a UUID may be one."""
_UNKNOWN = "(left out)"
_UNSPACED = "\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u3040-\ud7af\uf900-\ufaff"
"""Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean, where no space need end a word."""
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|[A-Z]?[a-z]+(?=[A-Z])|[^\W\d_{_UNSPACED}]+")
_ADDRESS = re.compile(r"[\w.+'-]*@[\w-]+(\.[\w-]+)+|\+\d[\d ()/-]{7,}\d")
"""A mail address or an international phone number."""
_SEPARATORS = re.compile(r"[^\w\0]|_")


class Mask:
    """Makes the shared copy of a clustering. The attributes to `reveal` keep their values."""

    def __init__(self, clustering: Clustering, reveal: Collection[str] = ()) -> None:
        self._clustering, self._reveal = clustering, reveal
        log = clustering.log.as_read
        self._columns = {*log.event_attributes, *log.case_attributes}
        for key in reveal:
            if key != NAMES and key not in self._columns:
                raise unknown("attribute to reveal", key, [*sorted(self._columns), NAMES])
        self._activities = {*activity_names(log), *clustering.seen.activity.names}
        self._activities.update(clustering.drift.new_activities if clustering.drift else ())
        runs = {run for name in self._activities for run, _ in _runs(_normal(name))}
        cited = partial(_cited, runs, reveal)
        self._cited = set().union(*clustering.backend.survey(cited))
        self._numbers = numbering()
        self._shown: dict[str, dict[str, str]] = {}

    def clustering(self) -> Clustering:
        """The same split of the shared log, without the notices, which may quote the log."""
        source, log = self._clustering, self._log()
        partitions = {k: self._partition(each) for k, each in source.partitions.items()}
        notices = {*source.log.notices, *source.notices, *source.partition.notices}
        left_out = f"{counted(len(notices), 'notice')} of the run left out: see summary.json"
        measured = {
            partitions[k].parts: source.measured[each.parts]
            for k, each in source.partitions.items()
            if each.parts in source.measured
        }
        hidden = tuple("PATTERN" for _ in source.options.ignore)
        return Clustering(
            log=log,
            backend=Backend(log),
            options=replace(source.options, ignore=hidden, measure=()),
            partitions=partitions,
            k=source.k,
            views=source.views,
            sample=source.sample,
            reason=source.reason,
            own_views=source.own_views,
            tree=source.tree,
            origin=source.origin,
            attribute=source.attribute,
            notices=(left_out,) if notices else (),
            measured=measured,
        )

    def within(self, found: Any) -> Any:
        """Plain data, such as a section, without ids or given names, and with its names masked."""
        match found:
            case Phrase(template, names):
                return Phrase(template, tuple(map(self._name, names)))
            case Steps(activities):
                return Steps(list(map(self._name, activities)))
            case Cluster(number):
                return Cluster(number)
            case Case(_, position):
                return Case("A case", position)
            case list() | tuple():
                return type(found)(map(self.within, found))
            case _ if is_dataclass(found) and not isinstance(found, type):
                parts = {
                    part.name: self.within(getattr(found, part.name)) for part in fields(found)
                }
                return replace(found, **parts)
        return found

    def activity(self, name: str) -> str:
        """An activity with `name 1` and so on for each resource, case id or address in it."""
        name = _normal(name)
        spans = [found.span() for found in _ADDRESS.finditer(name)]
        spans += [span for run, span in _runs(name) if run in self._cited]
        pieces, done = [], 0
        for start, stop in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start >= done:
                pieces += [name[done:start], f"name {self._numbers[name[start:stop]] + 1}"]
            done = max(done, stop)
        return "".join([*pieces, name[done:]])

    def _name(self, name: str) -> str:
        """A value is numbered, a key stays, and any other name must be one of the activities."""
        if isinstance(name, Value):
            return self._values(name.attribute).get(name, _UNKNOWN)
        if name in self._columns:
            return name
        return self.activity(name) if name in self._activities else _UNKNOWN

    def _values(self, key: str) -> dict[str, str]:
        """What is shown for each value of an attribute: `value 1` for the commonest, and so on."""
        if key not in self._shown:
            log, counts = self._clustering.log.as_read, Counter[str]()
            for columns in (log.case_attributes, log.event_attributes):
                if key in columns:
                    codes, names = columns[key].codes, columns[key].names
                    counts.update(dict(zip(names, np.bincount(codes[codes >= 0]), strict=True)))
            noun = "resource" if key == log.roles.resource else "value"
            self._shown[key] = {
                value: value if key in self._reveal else f"{noun} {rank}"
                for rank, (value, _) in enumerate(counts.most_common(), 1)
            }
        return self._shown[key]

    def _partition(self, partition: Partition) -> Partition:
        names = self._cluster_names(partition)
        return replace(partition, parts=PerPart({0: partition.labels}), names=names, notices=())

    def _cluster_names(self, partition: Partition) -> tuple[str | None, ...]:
        """The settled names that may be shown, with None for those that are to be made anew."""
        key, names = self._clustering.attribute, partition.names
        if key in self._reveal:
            return names
        if key is not None:
            values = self._values(key)
            named = ((name or "").removeprefix(f"{key} = ") for name in names)
            return tuple(values.get(name, f"group {n}") for n, name in enumerate(named, 1))
        allowed = set(partition.user_names) if NAMES in self._reveal else set()
        if self._clustering.criterion == "time":
            allowed |= partition.automatic_names  # dates
        return tuple(name if name in allowed else None for name in names)

    def _log(self) -> Log:
        source, seen = self._clustering, self._clustering.seen
        asked = {view.removeprefix("case:").removeprefix("event:") for view in source.views}
        asked = {*asked.difference(STANDARD), *self._reveal}
        roles, events = seen.roles, self._copied(seen.event_attributes, asked)
        resource = None
        if seen.resource is not None and roles.resource is not None:
            resource = events[roles.resource] = self._numbered(roles.resource, seen.resource)
        activity = self._activity_column(seen)
        shared = Log(
            ids=Column(np.full(len(seen), MISSING, np.int32), []),
            offsets=seen.offsets,
            activity=activity,
            resource=resource,
            times=seen.times,
            start_times=seen.start_times,
            event_attributes=events | dict.fromkeys(roles.activity, activity),
            case_attributes=self._copied(seen.case_attributes, asked),
            roles=roles,
            positions=seen.positions,
            exporter=seen.exporter,
            options={"activity": roles.activity},  # it is folded already
            groups=tuple(("PATTERN", self.activity(name)) for _, name in seen.groups),
            left_out=source.log.left_out,
        )
        # These were judged on all events and cases, also those that are ignored or filtered out.
        vars(shared).update(unfinished=source.log.unfinished, end=source.log.end)
        whole = source.log.durations
        times = {name: getattr(whole, name) for name in ("cases", "case_starts", "case_ends")}
        vars(shared.durations).update(times)
        return shared

    def _activity_column(self, log: Log) -> Column:
        """The activities. Of several attributes, only the name and the transition stay text."""

        def masked(column: Column) -> Column:
            return Column.coded(column.codes, list(map(self.activity, column.names)))

        keys, parts = log.keys, log.roles.activity
        texts = {keys.name if keys.name in parts else parts[0], keys.lifecycle}
        if texts.issuperset(parts):
            return masked(log.activity)
        columns = {key: log.event_attributes[key] for key in parts}
        return joined(
            [masked(c) if k in texts else self._numbered(k, c) for k, c in columns.items()]
        )

    def _copied(self, columns: Mapping[str, Column], keys: Collection[str]) -> dict[str, Column]:
        """Those of the columns that have these keys. Numbers stay, unless they name someone."""
        log, copies = self._clustering.log, {}
        for key in (key for key in columns if key in keys):
            column = columns[key]
            names_someone = key in _resource_keys(log) or column.names == log.ids.names
            if key in self._reveal or names_someone or column.numbers is None:
                copies[key] = self._numbered(key, column)
            else:
                numbers, codes = np.unique(column.numbers, return_inverse=True)
                texts = [None if np.isnan(number) else f"{number:.15g}" for number in numbers]
                copies[key] = Column.coded(codes, texts)
        return copies

    def _numbered(self, key: str, column: Column) -> Column:
        return Column.coded(column.codes, list(map(self._values(key).get, column.names)))


def _resource_keys(log: Log) -> set[str]:
    return {key for key in (log.roles.resource, *log.keys.resources) if key is not None}


def _cited(runs: set[str], reveal: Collection[str], log: Log) -> set[str]:
    """Those of the activities' runs of words that are a resource or a case id of a log."""
    log, keys = log.as_read, _resource_keys(log.as_read).difference(reveal)
    scopes = log.event_attributes, log.case_attributes
    resources = [name for scope in scopes for key in keys & set(scope) for name in scope[key].names]
    return {
        run
        for values, shortest in ((resources, SHORTEST_RESOURCE), (log.ids.names, SHORTEST_ID))
        for run in runs.intersection(_letters(values))
        if len(run) >= (SHORTEST_NUMBER if run.isdigit() else shortest)
    }


def _runs(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """The letters of each run of whole words in a text, and where that run starts and stops."""
    words = list(_WORD.finditer(text))
    letters = _letters(word[0] for word in words)
    for first, start in enumerate(words):
        run = ""
        for stop, more in zip(words[first : first + LONGEST_RUN], letters[first:], strict=False):
            run += more
            yield run, (start.start(), stop.end())


def _letters(texts: Iterable[str]) -> list[str]:
    """Each text's letters and digits, so that neither capitals nor separators tell texts apart."""
    whole = "\0".join(text.replace("\0", "") for text in texts)
    return _SEPARATORS.sub("", unicodedata.normalize("NFKD", whole).casefold()).split("\0")


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text)
