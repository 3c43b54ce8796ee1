"""What a search is asked and what it answers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from cotrace._utils.arrays import Flags, Ints, factorize
from cotrace.log.columns import MISSING, Column
from cotrace.log.model import Keys, Log

_MOST_KEPT = 2_000_000
"""Bounds the matches that an index keeps for reuse, of about 80 bytes each."""
_MOST_KEYS = 200
"""Bounds the event attributes that are tried as case attributes, each a pass over all."""


@dataclass(frozen=True, slots=True)
class Position:
    """A query for the case at a place in the log, for ids that are shared or absent.

    Parameters
    ----------
    position
        The case's place in the log, counted from 0.

    Examples
    --------
    >>> index = cotrace.TraceIndex("examples/orders.xes.gz")
    >>> index.trace(cotrace.Position(0)) == index.trace("order-0001")
    True
    """

    position: int


class _MatchFields(NamedTuple):
    case: str
    distance: int
    position: int


class Match(_MatchFields):
    """A case that a search found. As a tuple it is the first three of these.

    Attributes
    ----------
    case
        The case's id.
    distance
        Its edit distance from the query.
    position
        Its place in the log, counted from 0.

    Examples
    --------
    >>> [match] = cotrace.TraceIndex("examples/orders.xes.gz").nearest("order-0001", 1)
    >>> match.distance, match.length > 0, match.duration > 0
    (0, True, True)
    """

    _maker: ClassVar["MatchMaker"]

    @cached_property
    def length(self) -> int:
        """The number of the case's events."""
        return int(self._maker.log.traces.lengths[self.position])

    @cached_property
    def duration(self) -> float | None:
        """The seconds from the case's first start to its last end; None without times."""
        seconds = float(self._maker.log.durations.cases[self.position])
        return None if math.isnan(seconds) else seconds

    @cached_property
    def attributes(self) -> dict[str, str]:
        """The case's attributes as text, and the event attributes that have one value a case."""
        return {
            key: column.names[code]
            for key, column in self._maker.attributes.items()
            if (code := column.codes.item(self.position)) != MISSING
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has its own details, and so leaves the log behind."""
        details = {"length": self.length, "duration": self.duration, "attributes": self.attributes}
        return Match, tuple(self), details


@dataclass(frozen=True, slots=True)
class Edit:
    """One edit that brings the query nearer to a match.

    Attributes
    ----------
    kind
        "insert", "delete" or "replace".
    at
        The query's step, counted from 0. An insertion goes before it.
    old, new
        The activity that goes and the one that comes, or None.
    """

    kind: Literal["insert", "delete", "replace"]
    at: int
    old: str | None
    new: str | None

    def __str__(self) -> str:
        if self.kind == "insert":
            return f"insert {self.new!r} " + (f"after step {self.at}" if self.at else "first")
        change = f"{self.kind} step {self.at + 1}, {self.old!r}"
        return change if self.new is None else f"{change}, with {self.new!r}"


Query = str | int | Position | Match | Iterable[str]
"""A case's id (a number stands for its digits), a case by its position, or a trace's names."""


class MatchMaker:
    """Makes the matches of one log, of which a query can have many thousands.

    Where traces repeat, query after query finds the same cases at the same distances. So long
    answers are put together from matches that are made once and kept, which is two to five
    times as fast on the helpdesk log and those of the BPI Challenges 2012 and 2013.
    """

    def __init__(self, log: Log) -> None:
        self.log = log
        self._ids = log.case_ids
        self._kept: tuple[NDArray[np.object_], Flags] = np.empty(0, object), np.empty(0, bool)
        # Through a class of their own, the matches know their log at no cost for each.
        self._match = type("Match", (Match,), {"_maker": self})

    def __reduce__(self) -> tuple[Any, ...]:
        return MatchMaker, (self.log,)

    @cached_property
    def attributes(self) -> dict[str, Column]:
        """The attributes that describe whole cases, each with a row a case."""
        log = self.log
        found = {key: log.case_attributes[key] for key in log.case_attributes if key != Keys.case}
        roles = (*log.roles.activity, log.roles.resource, log.keys.lifecycle, log.keys.start)
        others = [key for key in log.event_attributes if key not in roles and key not in found]
        for key in others[:_MOST_KEYS]:
            column = log.event_attributes[key]
            values = log.sequences(column)
            per_case = np.full(len(log), MISSING, np.int32)
            per_case[values.owners] = values.codes
            if (per_case[values.owners] == values.codes).all():
                found[key] = Column(per_case, column.names)
        return found

    def few(self, found: Iterable[tuple[int, int]], own: object) -> list[Match]:
        """The matches for these pairs of a distance and a position, but for the position `own`."""
        ids, new, match = self._ids, tuple.__new__, self._match
        return [new(match, (ids[at], distance, at)) for distance, at in found if at != own]

    def many(self, distances: Ints, positions: Ints) -> list[Match]:
        """The matches at these distances and positions, nearest first and then in log order."""
        keys = distances.astype(np.int64) * len(self._ids) + positions
        keys.sort()
        size = keys.item(-1) + 1 if len(keys) else 0
        if size > _MOST_KEPT:
            return list(self._made(keys))
        matches, is_made = self._kept
        if size > len(matches):
            more = min(2 * size, _MOST_KEPT) - len(matches)
            matches = np.concatenate([matches, np.empty(more, object)])
            is_made = np.concatenate([is_made, np.zeros(more, bool)])
            self._kept = matches, is_made
        fresh = keys[~is_made[keys]]
        if len(fresh):
            matches[fresh] = np.fromiter(self._made(fresh), object, len(fresh))
            is_made[fresh] = True
        found: list[Match] = matches[keys].tolist()
        return found

    def _made(self, keys: Ints) -> Iterable[Match]:
        """New matches, without a Python call for each."""
        distances, positions = (part.tolist() for part in np.divmod(keys, len(self._ids)))
        fields = zip(map(self._ids.__getitem__, positions), distances, positions, strict=True)
        return map(tuple.__new__, repeat(self._match), fields)


def edits_between(source: Sequence[str], target: Sequence[str]) -> list[Edit]:
    """A shortest list of edits that turns `source` into `target`."""
    codes = factorize([*source, *target])[0].tolist()
    steps = Levenshtein.editops(codes[: len(source)], codes[len(source) :])
    return [
        Edit(
            step.tag,  # type: ignore[arg-type]
            step.src_pos,
            None if step.tag == "insert" else source[step.src_pos],
            None if step.tag == "delete" else target[step.dest_pos],
        )
        for step in steps
    ]
