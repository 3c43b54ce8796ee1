"""Single cases: the oddest ones, and the data with which the page finds any by its id."""

import hashlib

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, tag
from cotrace.clustering.partition import Drift
from cotrace.document import Block, Case, Cell, Cluster, Paragraph, Section, Steps, Table
from cotrace.document.html import Html
from cotrace.explain.explanation import Explanation
from cotrace.log.model import Log
from cotrace.report.parts import Room, scripted

MOST_ODD = 3
"""So many cases are shown as examples; `cotrace outliers` ranks all."""
MOST_CASES = 200_000
"""The most ids that a page holds: as digests, they then take about 2.5 MB."""
MOST_STEPS = 600_000
"""The page holds the most frequent variants up to so many events, which bounds packing time."""
DIGEST_DIGITS = 14
"""Ids too long to fit are kept as so many hexadecimal digits of their SHA-256. Among 200,000 ids,
two share these with a chance of one in three million."""


def oddest(explanation: Explanation, labels: Ints) -> Section | None:
    """The most unusual cases with their reasons, if any is really odd."""
    from cotrace.explain.outliers import Outliers

    log = explanation.cases.log
    outliers = Outliers(log)
    rows: list[list[Cell]] = []
    for position in outliers.top(MOST_ODD).tolist():
        rows.append([*_case(log, labels, position), outliers.reason(position)])
    table = Table(("Case", "Cluster", ""), rows, "nnt")
    return Section("odd", "The oddest cases", [table]) if rows else None


def misfits(log: Log, labels: Ints, drift: Drift) -> list[Block]:
    """How many cases fit none of a saved model's clusters, and the first few unlike ones."""
    if not drift.misfit_count:
        return []
    _, firsts = np.unique(log.traces.variants.index[drift.misfits], return_index=True)
    rows: list[list[Cell]] = [
        [*_case(log, labels, position), Steps(log.traces.named(position), drift.new_activities)]
        for position in drift.misfits[np.sort(firsts)[:MOST_ODD]].tolist()
    ]
    said = f"Fitting no cluster, and put in the nearest: {counted(drift.misfit_count, 'case')}."
    return [Paragraph(said), Table(("", "", ""), rows, "nnt")]


def _case(log: Log, labels: Ints, position: int) -> tuple[Case, Cluster]:
    code = log.ids.codes[position]
    case = Case(log.ids.names[code] if code >= 0 else "A case", position)
    return case, Cluster(int(labels[position]) + 1)


def finder(log: Log, explanation: Explanation, labels: Ints, html: Html, room: Room) -> Content:
    """The form that finds a case, if the page has room for the ids.

    The ids that the filters left out follow the others, in the cluster 0.
    """
    if len(log) > MOST_CASES:
        return None
    ids = log.case_ids
    if log.unfiltered is not None and len(log.unfiltered) <= MOST_CASES:
        ids = [*ids, *sorted(set(log.unfiltered.ids.names).difference(ids))]
    cases = {
        "clusters": (labels + 1).tolist(),
        "unfinished": np.flatnonzero(log.unfinished).tolist(),
        "filtered": bool(log.left_out and len(ids) == len(log)),
    }
    data = room.data("case-ids", cases | {"ids": ids})
    if data is None:
        digests = {"ids": list(map(_digest, ids)), "digits": DIGEST_DIGITS}
        data = room.data("case-ids", cases | digests)
    if data is None:
        return None
    box = tag("input", type="search", name="case", autocomplete="off")
    names = [
        tag("template", html.cell(Cluster(p.number, p.title)), data_cluster=p.number)
        for p in explanation.profiles
    ]
    return [
        scripted("form.controls", tag("label", "Case id", box), tag("button", "Find")),
        tag("div", id="found", aria_live="polite"),
        room.spend(names),
        data,
    ]


def steps(log: Log, html: Html, room: Room) -> Markup | None:
    """The most frequent variants that fit, and each case's place among them, or -1."""
    variants = log.traces.variants
    frequent = np.argsort(-variants.counts, kind="stable")
    events = np.cumsum(variants.sequences.lengths[frequent])
    count = int(np.searchsorted(events, MOST_STEPS, side="right"))
    while count:
        places = np.full(len(frequent), -1)
        places[frequent[:count]] = np.arange(count)
        kept = variants.sequences.take(frequent[:count])
        found = {
            "variants": places[variants.index].tolist(),
            "offsets": kept.offsets.tolist(),
            "codes": kept.codes.tolist(),
            "chips": [(name or "(empty)", html.look(name)) for name in kept.names],
        }
        if data := room.data("case-steps", found):
            return data
        count //= 4
    return None


def _digest(case: str) -> str:
    return hashlib.sha256(case.encode(errors="replace")).hexdigest()[:DIGEST_DIGITS]
