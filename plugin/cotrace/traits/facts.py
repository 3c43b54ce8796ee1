"""Which cases have a trait of any view: order, resources, attributes, lengths and times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.wording import DAY
from cotrace.log.columns import Column
from cotrace.log.model import Log
from cotrace.log.sequences import Sequences
from cotrace.traits.attributes import column_of
from cotrace.traits.table import beyond, flow, members
from cotrace.traits.trait import (
    ACTIVITY,
    DURATION,
    FILLED,
    ORDER,
    PERFORMANCE,
    RESOURCE,
    SIZE,
    START,
    TRANSITION,
    VARIANT,
    Term,
    Trait,
)
from cotrace.views.features import Features

_REDUCTIONS: dict[str, np.ufunc] = {"sum": np.add, "min": np.minimum, "max": np.maximum}
_QUANTITIES: WeakKeyDictionary[Log, dict[Trait, Floats]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Table:
    """A sparse `matrix` of ones with a column for each of some traits.

    Cases that are alike in these traits may share a row, and `index` gives each case's. A row that
    is not `known` stands for cases that have no value, and so neither have a trait nor lack it.
    """

    matrix: Any
    index: Ints
    known: Flags

    def counts(self, labels: Ints, k: int) -> tuple[Floats, Floats]:
        """How many cases of each of k groups have each trait, and for how many that is known."""
        groups = members(labels, k, self.index)
        rows = groups.shape[1]
        having = (groups @ self.matrix[:rows]).toarray()
        return having, np.broadcast_to((groups @ self.known[:rows])[:, None], having.shape)


def table(log: Log, traits: Sequence[Trait]) -> Table:
    """Which cases have these traits. All are of one view, and bounds are on one quantity."""
    first = traits[0]
    if first.is_bound:
        return _bounds(quantity(log, first), np.array([trait.cut for trait in traits]))
    if first.view not in (ACTIVITY, TRANSITION, ORDER):
        return _values(log, traits)
    flows = flow(log.traces)
    if first.view == ORDER:
        matrix = _orders(log.traces.variants.sequences, traits)
    elif first.view == ACTIVITY:
        matrix = beyond(Features(flows.names, flows.occurrences), ACTIVITY, traits)
    else:
        matrix = flows.select(traits)
    return Table(matrix, flows.index, np.ones(matrix.shape[0], bool))


def source(log: Log, trait: Trait, ignore: Sequence[str] = ()) -> Log:
    """The form of a log in which a trait is looked for, as the functions here take it.

    Attributes and a case's start and duration come from all of its events. All else comes from the
    log as it is seen: folded, and without the activities to `ignore`.
    """
    is_timing = trait.view == PERFORMANCE and trait.key in (DURATION, START)
    return log.as_read if is_timing or trait.attribute is not None else log.seen(ignore)


def holds(log: Log, trait: Trait | Term, ignore: Sequence[str] = ()) -> Flags:
    """Whether each case of any log has a trait, or meets a term."""
    term = trait if isinstance(trait, Term) else Term(trait)
    found = table(source(log, term.trait, ignore), [term.trait])
    has = found.matrix.toarray()[:, 0] > 0
    meets: Flags = (has if term.present else found.known & ~has)[found.index]
    return meets


def quantity(log: Log, trait: Trait) -> Floats:
    """Each case's value of the quantity that a trait bounds; NaN where it has none.

    A case that is probably unfinished has no duration. The values are kept with the log.
    """
    known, trait = _QUANTITIES.setdefault(log, {}), trait._replace(cut=0)
    if trait not in known:
        known[trait] = _quantity(log, trait)
    return known[trait]


def _quantity(log: Log, trait: Trait) -> Floats:
    if trait.key == SIZE:
        return log.traces.lengths.astype(float)
    if trait.key == VARIANT:
        return log.traces.variants.counts[log.traces.variants.index].astype(float)
    if trait.key == DURATION:
        return np.where(log.unfinished, np.nan, log.durations.cases)
    if trait.key == START:
        return np.floor(log.durations.case_starts / DAY)
    values = column_of(log, trait.view).numbers
    if values is None:
        return np.full(len(log), np.nan)
    return per_case(log, values, "mean") if trait.view.startswith("event:") else values


def per_case(log: Log, values: Floats, how: str) -> Floats:
    """Each case's "sum", "mean", "min", "max" or "last" of its events' known values, or NaN."""
    known = ~np.isnan(values)
    offsets = log.offsets if known.all() else np.searchsorted(np.flatnonzero(known), log.offsets)
    filled = np.flatnonzero(np.diff(offsets))
    values = values[known].astype(float, copy=False)
    starts, sizes = offsets[filled], np.diff(offsets)[filled]
    if how == "last":
        reduced = values[starts + sizes - 1]
    elif how == "mean":  # about the first value, so that equal values give exactly that one
        firsts = values[starts]
        values -= np.repeat(firsts, sizes)
        reduced = firsts + np.add.reduceat(values, starts) / sizes
    else:
        reduced = _REDUCTIONS[how].reduceat(values, starts)
    found = np.full(len(log), np.nan)
    found[filled] = reduced
    return found


def cells(log: Log, view: str) -> Sequences:
    """Each case's resources, or its values of an attribute."""
    if view == RESOURCE:
        return log.sequences(log.resource or Column(np.full(log.events, -1), []))
    column = column_of(log, view)
    if view.startswith("event:"):
        return log.sequences(column)
    return Sequences(column.codes, np.arange(len(log) + 1), column.names).where(column.codes >= 0)


def _values(log: Log, traits: Sequence[Trait]) -> Table:
    """Traits that say that a case has a resource, a value of an attribute, or any value at all."""
    view, cases = traits[0].view, np.arange(len(log))
    values, everyone = cells(log, view), np.ones(len(log), bool)
    is_filled = values.lengths > 0
    if traits[0].key == FILLED:
        return Table(sparse.csr_array(is_filled[:, None].astype(np.float32)), cases, everyone)
    keys = {trait.key for trait in traits}
    asked = values.where(np.array([name in keys for name in values.names], bool)[values.codes])
    matrix = beyond(Features.counts(asked.names, asked.codes, asked.offsets), view, traits)
    return Table(matrix, cases, everyone if view == RESOURCE else is_filled)


def _bounds(values: Floats, cuts: Floats) -> Table:
    """A row for each cut and for each stretch between two, and a last one for unknown values."""
    edges = np.unique(cuts)
    stretch = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    rows = np.arange(2 * len(edges) + 2)[:, None]
    at_cut = 2 * np.searchsorted(edges, cuts) + 1
    known = rows[:, 0] < len(rows) - 1
    matrix = np.where(cuts < 0, rows < at_cut, rows > at_cut) & known[:, None]
    index = np.where(np.isnan(values), len(rows) - 1, stretch)
    return Table(sparse.csr_array(matrix.astype(np.float32)), index, known)


def _orders(traces: Sequences, traits: Sequence[Trait]) -> Any:
    """For each trace, whether it has both activities of each trait, and the first one first."""
    pairs = [trait.activities for trait in traits]
    place_of = {name: place for place, name in enumerate(sorted(set().union(*pairs)))}
    places = np.array([place_of.get(name, -1) for name in traces.names], int)[traces.codes]
    events = np.flatnonzero(places >= 0)
    never = len(traces.codes)
    firsts = np.full(len(place_of) * len(traces), never, np.int32)
    np.minimum.at(firsts, places[events] * len(traces) + traces.owners[events], events.astype("i4"))
    first = dict(zip(place_of, firsts.reshape(len(place_of), len(traces)), strict=True))
    rows = [np.flatnonzero((first[a] < first[b]) & (first[b] < never)) for a, b in pairs]
    offsets = np.cumsum([0, *map(len, rows)])
    parts = (np.ones(offsets[-1], np.float32), np.concatenate(rows), offsets)
    return sparse.csc_array(parts, shape=(len(traces), len(traits))).tocsr()
