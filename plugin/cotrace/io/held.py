"""A log that another program holds in memory, and hands over as arrays."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import fields, replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from cotrace._utils.arrays import Ints, Times
from cotrace._utils.errors import InputError, announce
from cotrace._utils.options import refuse_unknown
from cotrace.io import grouping
from cotrace.io.assemble import assemble
from cotrace.io.options import ReadOptions, RoleOptions
from cotrace.io.tabular.names import recognised
from cotrace.io.xes.document import XesOrigin
from cotrace.io.xes.reading import read_xes
from cotrace.io.xes.values import parse_dates
from cotrace.log.columns import MISSING, Attributes, Column
from cotrace.log.model import Contents, Keys, Log
from cotrace.values.strays import without_strays
from cotrace.values.times import Dates, Format

Values = Callable[[], tuple[Ints, list[str | None], Times | None]]
"""Gives an attribute: each row's place among some texts, or -1; those texts; and each row's date
or NaT, unless none has a date. It is called only if the attribute is needed."""


class DeferredXes(XesOrigin):
    """A held log as an XES document, which is opened when the log is first saved.

    With it, saved sublogs have the types and nested attributes that the arrays lack.
    """

    def __init__(self, opened: Callable[[], AbstractContextManager[IO[bytes]]]) -> None:
        def read() -> Any:
            with opened() as stream:
                return read_xes(stream).origin

        self.load = cache(read)

    def __getattr__(self, name: str) -> Any:
        if name not in {field.name for field in fields(XesOrigin)}:
            raise AttributeError(name)
        return getattr(self.load(), name)


class HeldLog:
    """The `contents` that the XES reader would find in the file of a log with these attributes.

    Case `i` has the events from `offsets[i]` to `offsets[i + 1]`. `name` stands in for a file's.
    """

    def __init__(
        self,
        name: str,
        offsets: Ints,
        cases: Mapping[str, Values],
        events: Mapping[str, Values],
        classifiers: Mapping[str, tuple[str, ...]],
        origin: DeferredXes,
    ) -> None:
        self._path = Path(re.sub(r"[/\\\0]", "_", name))
        ends = Dates.at(np.full(offsets[-1], "NaT", "datetime64[us]"), Format())
        if Keys.time in events:
            ends = _dates(events[Keys.time])
        begins = None
        if Keys.start in events:
            with suppress(InputError):  # then it is an attribute like any other
                begins = _dates(events[Keys.start])
        times, starts, notices = without_strays(ends, begins)
        of_cases = Attributes({key: partial(_column, cases[key]) for key in cases})
        keys = [key for key in events if key != Keys.time]
        # A table that the program imported may have kept a column's name, such as Resource.
        resources = dict.fromkeys([*Keys.resources, *recognised("resource", keys)])
        self.contents = Contents(
            ids=of_cases[Keys.case] if Keys.case in cases else Column.of([None] * len(offsets[1:])),
            offsets=offsets,
            times=times,
            start_times=starts,
            notices=tuple(notices),
            event_attributes=Attributes({key: partial(_column, events[key]) for key in keys}),
            case_attributes=of_cases,
            classifiers=classifiers,
            origin=origin,
            keys=Keys(resources=tuple(resources)),
        )

    def read(self, **options: Any) -> Log:
        """The log with the `activity`, `classifier`, `resource` and `group` of `cotrace.read`."""
        refuse_unknown(options.keys() - {"group"}, RoleOptions)
        log = replace(assemble(self.contents, RoleOptions.among(options)), path=self._path)
        announce(log.notices)
        group = ReadOptions(**options).group
        if not group:
            return log
        return grouping.grouped_by_option(log, group, grouping.rules_of(group))


def _column(values: Values) -> Column:
    """An attribute as text, with its dates in ISO 8601."""
    codes, texts, dates = values()
    if dates is None:
        return Column.coded(codes, texts)
    dated = ~np.isnat(dates)
    distinct, which = np.unique(dates[dated], return_inverse=True)
    codes[dated] = len(texts) + which
    written = [f"{text}+00:00" for text in np.datetime_as_string(distinct, "ms").tolist()]
    return Column.coded(codes, [*texts, *written])


def _dates(values: Values) -> Dates:
    """An attribute as dates, including those given as text."""
    codes, texts, dates = values()
    times = (np.full(len(codes), "NaT", "M8[us]") if dates is None else dates).astype(
        "datetime64[us]"
    )
    if any(texts):
        written = parse_dates([text or "" for text in texts]).times
        times = np.where(np.isnat(times) & (codes != MISSING), written[codes], times)
    return Dates.at(times, Format())
