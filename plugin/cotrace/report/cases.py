"""The sections on single cases: those that are new or odd, and the box that finds any."""

import hashlib

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, tag
from cotrace._utils.wording import Phrase, join
from cotrace.clustering.partition import Clustering
from cotrace.document import palette
from cotrace.explain.explanation import Explanation
from cotrace.explain.outliers import Outliers
from cotrace.log.model import Log
from cotrace.report.parts import (
    Chips,
    Section,
    badge,
    bar,
    named,
    packed,
    scripted,
    stacking_table,
    trace_row,
)

MOST_ODD, MOST_MISFITS = 5, 3
"""So many cases are shown as examples; cases.csv marks them all."""
MOST_CASES = 200_000
"""The most ids that a page holds: as digests, they then take about 2.5 MB."""
MOST_STEPS = 600_000
"""The page holds the most frequent variants up to so many events, which bounds packing time."""
DIGEST_DIGITS = 14
"""Ids too long to fit are kept as so many hexadecimal digits of their SHA-256. Among 200,000 ids,
two share these with a chance of one in three million."""
_ANCHOR, _TITLE = "find", "Find a case"
_FILES = "assignments.csv has every case's cluster, and the sublogs have its steps."


def change(clustering: Clustering, explanation: Explanation, chips: Chips) -> Section | None:
    """How this log differs from the one whose saved clusters were applied to it."""
    drift = clustering.drift
    if drift is None:
        return None
    rows: list[list[Content]] = []
    for profile, before in zip(explanation.profiles, drift.shares_before, strict=True):
        points = f"{100 * (profile.share - before):+z.0f} points"
        shift = tag("b", points) if profile.number - 1 in drift.shifted else points
        now = bar(profile.share, palette.cluster(profile.number))
        rows.append([named(profile), bar(before, palette.NEUTRAL), now, shift])
    content = [stacking_table(("Cluster", "Before", "Now", "Change"), rows, kinds="tnnn")]
    if drift.new_activities:
        names = [Phrase("{}", (name,)) for name in drift.new_activities]
        content.append(tag("p", join(names, ", ").within("New activities: {}.")))
    if drift.misfit_count:
        misfits = counted(drift.misfit_count, "case")
        content.append(tag("p", f"Fitting no cluster, and put in the nearest: {misfits}."))
        log, labels = clustering.log, clustering.partition.labels
        for position in drift.misfits[:MOST_MISFITS].tolist():
            steps = chips.trace(log.traces.named(position), drift.new_activities)
            content.append(_case(log, labels, position, steps))
    lead = "These clusters were found in an earlier log. A change in bold is more than chance."
    return Section("change", "What has changed", lead, content)


def oddest(explanation: Explanation, labels: Ints, chips: Chips) -> Section | None:
    """The most unusual cases with their reasons, if any is really odd."""
    log = explanation.cases.log
    outliers = Outliers(log)
    rows = []
    for position in outliers.top(MOST_ODD).tolist():
        reason = outliers.reason(position)
        steps = chips.trace(log.traces.named(position), reason.names)
        rows.append(_case(log, labels, position, tag("p", reason), steps))
    lead = "The cases that depart most from those like them; cotrace outliers ranks all."
    return Section("odd", "The oddest cases", lead, rows) if rows else None


def _case(log: Log, labels: Ints, position: int, *said: Content) -> Markup:
    """A case's id, if the log has ids, and its cluster, before what is said of it."""
    code = log.ids.codes[position]
    cluster = ["in cluster ", badge(int(labels[position]) + 1)]
    return trace_row(log.ids.names[code] if code >= 0 else "A case", cluster, *said)


def elsewhere(reason: str) -> Section:
    """The section of a page that holds no ids."""
    return Section(_ANCHOR, _TITLE, f"{reason} Among the run's files, {_FILES}", None)


def finder(explanation: Explanation, labels: Ints, chips: Chips, room: int) -> Section:
    """The section, with data of at most `room` bytes if the ids alone fit into that."""
    log = explanation.cases.log
    cases = {
        "ids": log.case_ids,
        "clusters": (labels + 1).tolist(),
        "unfinished": np.flatnonzero(~explanation.cases.finished).tolist(),
    }
    ids = packed(cases)
    if len(ids) > room:
        ids = packed(cases | {"ids": list(map(_digest, log.case_ids)), "digits": DIGEST_DIGITS})
    form = scripted(
        "form.controls",
        tag("label", "Case id", tag("input", type="search", name="case", autocomplete="off")),
        tag("button", "Find"),
    )
    content: Content = [
        form,
        tag("div", id="found", aria_live="polite"),
        (
            tag("template", named(p, linked=True), data_cluster=p.number)
            for p in explanation.profiles
        ),
        tag("script", ids, type="text/plain", id="case-ids"),
        tag(
            "script",
            _steps(explanation, chips, room - len(ids)),
            type="text/plain",
            id="case-steps",
        ),
    ]
    lead = [scripted("span", "Type an id to see the case's cluster and its steps. "), _FILES]
    return Section(_ANCHOR, _TITLE, lead, content)


def _steps(explanation: Explanation, chips: Chips, room: int) -> Markup:
    """The most frequent variants that fit, and each case's place among them, or -1."""
    variants = explanation.cases.variants
    frequent = np.argsort(-variants.counts, kind="stable")
    events = np.cumsum(variants.sequences.lengths[frequent])
    count = int(np.searchsorted(events, MOST_STEPS, side="right"))
    while count:
        places = np.full(len(frequent), -1)
        places[frequent[:count]] = np.arange(count)
        kept = variants.sequences.take(frequent[:count])
        data = packed(
            {
                "variants": places[variants.index].tolist(),
                "offsets": kept.offsets.tolist(),
                "codes": kept.codes.tolist(),
                "chips": [chips.look(name) for name in kept.names],
            }
        )
        if len(data) <= room:
            return data
        count //= 4
    return packed({"variants": []})


def _digest(case: str) -> str:
    return hashlib.sha256(case.encode(errors="replace")).hexdigest()[:DIGEST_DIGITS]
