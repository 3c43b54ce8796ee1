"""Making a model's probabilities come true.

A mixture treats a case's traits as independent, so it is far too sure of a case that has only
begun. The remedy is to cut off finished cases, whose clusters are known, and to count how often a
cluster that gets a certain probability turns out to be the right one (histogram binning).
"""

from dataclasses import replace

import numpy as np

from cotrace._utils.arrays import Floats, Ints, offsets_of
from cotrace.log.model import Log
from cotrace.log.unfinished import Endings

EDGES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999, 0.99999)
"""The raw probabilities that part the bins. They crowd near 1, as a mixture's answers do."""
_MIDDLES = np.convolve([0, *EDGES, 1], [0.5, 0.5], "valid")

_CUTS = 4000
"""The cut-off cases. A bin with 100 of them has a standard error of at most 0.05."""
_MOST_EVENTS = 500_000
"""Fewer cases are cut if they are so long that their copies would have more events than this."""
_PRIOR_CASES = 5
"""The weight of all clusters' rate within one cluster's bin, which decides a nearly empty bin."""


def hit_rates(probabilities: Floats, labels: Ints) -> Floats:
    """For each cluster and bin, the share of the cases with such a probability that are in it.

    `probabilities` has a row for each case and a column for each cluster.
    """
    k, bins = probabilities.shape[1], len(_MIDDLES)
    cells = np.digitize(probabilities, EDGES) + bins * np.arange(k)
    cases = np.bincount(cells.ravel(), minlength=k * bins).reshape(k, bins)
    hits = np.bincount(cells[np.arange(len(labels)), labels], minlength=k * bins).reshape(k, bins)
    overall = (hits.sum(axis=0) + _MIDDLES) / (cases.sum(axis=0) + 1)
    return ((hits + _PRIOR_CASES * overall) / (cases + _PRIOR_CASES)).round(4)


def calibrated(rates: Floats, raw: Floats, labels: Ints) -> Floats:
    """How often cases are in their cluster, of those to which it gave these `raw` probabilities."""
    return rates[labels, np.digitize(raw, EDGES)]


def cut_off(log: Log) -> tuple[Log, Ints]:
    """Running cases as an export at a random moment would find them, and each one's source.

    A case is cut after an event with a chance in proportion to the time until its next one. In a
    log without times, all those places are equally likely.
    """
    traces = log.traces
    places = np.arange(log.events)[:-1][traces.owners[1:] == traces.owners[:-1]]
    if not len(places):
        return log.take(places), places
    waits = np.nan_to_num(np.diff(log.durations.event_ends)[places]).clip(0)
    chances = waits if waits.any() else np.ones(len(places))
    running_sum = np.cumsum(chances)
    usual_length = np.average(traces.lengths[traces.owners[places]], weights=chances)
    count = min(_CUTS, len(places), 1 + int(_MOST_EVENTS / usual_length))
    moments = (np.arange(count) + 0.5) / count * running_sum[-1]
    last_events = places[np.searchsorted(running_sum, moments)]

    cases = traces.owners[last_events]
    lengths = traces.lengths[cases]
    ends = offsets_of(lengths)[:-1] + last_events - traces.offsets[cases]
    begun = log.take(cases).where(np.arange(lengths.sum()) <= np.repeat(ends, lengths))
    return replace(begun, parent=None, endings=Endings(running=True)), cases
