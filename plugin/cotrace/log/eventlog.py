"""Reading a pm4py `EventLog`, which needs no import of pm4py, and making one."""

import io
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np

from cotrace.arrays import offsets_of
from cotrace.log.assemble import Contents
from cotrace.log.columns import Attributes, Column
from cotrace.log.model import Keys, Log
from cotrace.log.xes_cells import microseconds


@dataclass(frozen=True, eq=False)
class EventLogOrigin:
    """The user's own `EventLog`."""

    source: Any

    def native(self, log: Log) -> Any:
        """An `EventLog` of the very same `Trace` objects, under the source's header."""
        header = ("attributes", "extensions", "omni_present", "classifiers", "properties")
        return type(self.source)(
            [self.source[position] for position in log.positions.tolist()],
            **{part: dict(getattr(self.source, part)) for part in header},
        )


def read(source: Any) -> Contents:
    """Read an `EventLog` in its stored order."""
    traces = list(source)
    cases, case_texts = _gathered([trace.attributes for trace in traces])
    events, event_texts = _gathered([event for trace in traces for event in trace])
    offsets = offsets_of(np.array([len(trace) for trace in traces], np.int64))
    stamps = events.pop(Keys.time, {})
    times = np.full(offsets[-1], np.datetime64("NaT", "us"))
    times.view(np.int64)[list(stamps)] = list(map(microseconds, stamps.values()))
    return Contents(
        ids=_column(cases.get(Keys.case, {}), len(traces)),
        offsets=offsets,
        times=times,
        event_attributes=_attributes(events, len(times)),
        case_attributes=_attributes(cases, len(traces)),
        keys=Keys(texts=frozenset(case_texts | event_texts)),
        classifiers={name: tuple(keys) for name, keys in source.classifiers.items()},
        origin=EventLogOrigin(source),
    )


def to_event_log(log: Log) -> Any:
    """Any log as an `EventLog`, which is pm4py's own reading of it as XES."""
    if isinstance(log.origin, EventLogOrigin):
        return log.origin.native(log)
    from pm4py.objects.log.importer.xes import importer

    from cotrace.log.formats import write_xes

    document = io.BytesIO()
    write_xes(log, document)
    quiet = {"show_progress_bar": False}
    # This reader takes containers, but drops a list's items if they are wrapped in <values>.
    text = re.sub(rb"</?(\w+:)?values\s*/?>", b"", document.getvalue())
    return importer.deserialize(text, quiet, importer.Variants.ITERPARSE_20)


def _gathered(rows: Sequence[Mapping[str, Any]]) -> tuple[dict[str, dict[int, str]], set[str]]:
    """The text of each key's values by row, and the keys whose values were text already."""
    cells: dict[str, dict[int, str]] = defaultdict(dict)
    texts = set()
    for number, row in enumerate(rows):
        for key in row:
            value = row[key]
            if type(value) is str:
                cells[key][number] = value
                texts.add(key)
            elif (text := text_of(value)) is not None:
                cells[key][number] = text
    return {str(key): found for key, found in cells.items()}, texts


def text_of(value: Any) -> str | None:
    """A value as XES writes it; None for NaN and its like, and for a list or container."""
    if isinstance(value, dict):
        return text_of(value.get("value"))
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    text = value.isoformat() if isinstance(value, datetime) else str(value)
    return text if isinstance(value, str) or text not in ("None", "nan", "NaT", "<NA>") else None


def _attributes(cells: Mapping[str, dict[int, str]], rows: int) -> Attributes:
    return Attributes({key: partial(_column, found, rows) for key, found in cells.items()})


def _column(cells: Mapping[int, str], rows: int) -> Column:
    return Column.of(map(cells.get, range(rows)))
