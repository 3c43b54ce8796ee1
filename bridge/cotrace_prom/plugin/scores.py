"""What Evaluate gives ProM: the nets, their alignments, and the page of their scores."""

import json
from collections.abc import Iterator, Mapping

import numpy as np

from cotrace import Log, Result, Score
from cotrace.document import Block, Bullets, Cell, Cluster, Paragraph, Table
from cotrace.hosting import Markup, language, tag
from cotrace_prom import logs, miners
from cotrace_prom.miners import Alignment, ProMEvaluation, ProMModel, ProMOptions
from cotrace_prom.plugin import answers, swing
from cotrace_prom.wire import Message

_SIZES = {name: name for name in ("places", "transitions", "arcs")}
_CHECKED = {"alignment_fitness": "alignment fitness", "prefix_fitness": "prefix fitness"}
_FEW_ACTIVITIES = 12
"""Proposed when a miner did not end. Alpha++ can take minutes on 20 activities that repeat."""
_ADVICE = (
    "This miner may give a net that cannot start or finish, or take very long where many "
    "activities repeat. The Inductive Miner's nets can always start and finish."
)
_SOURCES = "Token fitness is the CoTraDiC paper's. Alignments are by ProM's conformance checker."
_PREFIX = (
    "Prefix fitness lets a run of the net stop anywhere. ProM divides its deviations by the "
    "length of the case alone, and those of an alignment by that plus the net's shortest run, so "
    "compare it only with other prefix fitness."
)


def answer(result: Result, judged: ProMEvaluation, options: ProMOptions, origin: str) -> Message:
    """The evaluation of the split that `origin` names."""
    miner = miners.MINER_NAMES[options.miner]
    scores = dict(sorted((int(score.label), score) for score in judged.clusters))
    scores[0] = judged.whole
    log, labels = options.to_mine(result.log), result.labels
    nets, links = [], {}
    mined = [cluster for cluster, score in scores.items() if score.net is not None]
    for place, cluster in enumerate(mined):
        name = f"{f'cluster {cluster}' if cluster else 'the whole log'} by {miner} ({origin})"
        cases = log.take(np.flatnonzero(labels == cluster)) if cluster else log
        nets.append(_net(scores[cluster], cases, name, is_as_read=log is result.log.as_read))
        links[cluster] = _links(nets[-1], place, len(mined) + place)
    table = _table(result, judged, links)
    parts = [tag("h1", f"{origin}, mined with {miner}"), table, *_notes(judged, options, scores)]
    buttons = []
    if judged.notices and options.miner != "inductive":
        other = vars(options) | {"miner": "inductive"}
        buttons.append(answers.button("Use the Inductive Miner...", "evaluate", **other))
    if len(mined) < len(scores):
        fewer = vars(options) | {"activities": _FEW_ACTIVITIES}
        buttons.append(answers.button("Mine on fewer activities...", "evaluate", **fewer))
    files = {"scores.json": json.dumps(judged.to_dict(), indent=2).encode(), **judged.pnml()}
    title = f"{origin}: {miner}"
    return {
        **answers.single(title, parts, buttons, files),
        "text": str(judged),
        "contents": f"The nets of {title}",
        "nets": nets,
    }


def _table(result: Result, judged: ProMEvaluation, links: Mapping[int, Cell]) -> Table:
    """The figures that every net has come first, and those that none has are left out."""
    nets = [score.to_dict() for score in (*judged.clusters, judged.whole) if score.net]
    headings = {**judged.measures, "fitness": "token fitness", **_CHECKED, **_SIZES}
    if not judged.options.activities:
        del headings["event_share"]
    lacking = {key: sum(net[key] is None for net in nets) for key in headings}
    if not lacking["alignment_fitness"]:
        del headings["prefix_fitness"]
    had = sorted((key for key in headings if lacking[key] < len(nets)), key=lacking.__getitem__)
    *of_clusters, mean, whole = judged.cells(["cases", *had]).values()
    numbers, names = [int(score.label) for score in judged.clusters], result.names
    rows: list[list[Cell]] = [
        [Cluster(number, names[number - 1]), *cells, links.get(number, "no net")]
        for number, cells in sorted(zip(numbers, of_clusters, strict=True))
    ]
    rows += [["weighted mean", *mean, ""], ["whole log", *whole, links.get(0, "no net")]]
    header = ["cluster", "cases", *(headings[key] for key in had), "open"]
    return Table(header, rows, "t" + "n" * (len(header) - 2) + "t")


def _notes(
    judged: ProMEvaluation, options: ProMOptions, scores: Mapping[int, Score]
) -> Iterator[Block]:
    """Why figures are missing, and how to read the others."""
    if gaps := _gaps(scores):
        yield Bullets(gaps, "What is missing, and why")
        if options.miner != "inductive":
            yield Paragraph(_ADVICE, "finding")
    yield Paragraph(f"{_SOURCES} {judged.scope}", "note")
    if any(score.to_dict()["alignment_problem"] for score in scores.values()):
        yield Paragraph(_PREFIX, "note")
    if options.fold:
        yield Paragraph("A start and its completion were mined as one activity.", "note")
    if options.ignore:
        yield Paragraph(f"Left out: {', '.join(options.ignore)}.", "note")


def _gaps(scores: Mapping[int, Score]) -> list[str]:
    """Each reason for a missing figure once, with the nets that it concerns."""
    concerned: dict[str, list[int]] = {}
    for cluster, score in scores.items():
        for notice in score.model.notices:
            concerned.setdefault(notice, []).append(cluster)
    gaps = []
    for notice, clusters in concerned.items():
        numbers = [str(cluster) for cluster in clusters if cluster]
        some = [f"cluster{'s' if len(numbers) > 1 else ''} {', '.join(numbers)}"] if numbers else []
        whose = " and ".join([*some, "the whole log"] if 0 in clusters else some)
        gaps.append(f"For {whose} there is {notice}.")
    return gaps


def _links(net: Message, place: int, place_of_alignments: int) -> Cell:
    """`Result.java` lists the nets, and then the alignments of each."""
    links = [swing.link("net", "show", place)]
    if alignments := net["alignments"]:
        words = "alignments" if alignments["to_end"] else "prefix alignments"
        links.append(swing.link(words, "show", place_of_alignments))
    return Markup(", ".join(links))


def _net(score: Score, log: Log, name: str, *, is_as_read: bool) -> Message:
    """The net of `log` with its alignments, or else with any prefix alignments."""
    model = score.model
    assert isinstance(model, ProMModel)
    assert model.net is not None
    to_end = model.alignment.fitness is not None
    found = model.alignment if to_end else model.prefix_alignment
    alignments = None
    if found.fitness is not None:
        title = f"{'Alignments' if to_end else 'Prefix alignments'} of {name}"
        alignments = {"name": title, "to_end": to_end, **_aligned(log, found, title, is_as_read)}
    return {**miners.described(model.net, f"Net of {name}"), "alignments": alignments}


def _aligned(log: Log, found: Alignment, name: str, is_as_read: bool) -> Message:
    """The log that was checked, and each alignment with the positions of its cases in that log.

    If events were folded, grouped or left out, the checker saw other ones than the source has.
    """
    checked = {activity for trace in found.by_trace for activity in trace}
    is_checked = np.array([activity in checked for activity in log.activity.names], bool)
    spec = logs.cut(log, name)
    if not (is_as_read and is_checked.all()):
        log = log.where(is_checked[log.activity.codes])
        activities = logs.column("concept:name", log.activity.names, log.activity.codes)
        spec = logs.with_new_events(log, name, [activities])
    variant_of = log.traces.variants.index
    members = np.split(np.argsort(variant_of, kind="stable"), np.cumsum(np.bincount(variant_of)))
    traces = zip(language(log.traces), members, strict=False)
    variants = [{**found.by_trace[trace], "cases": own} for trace, own in traces]
    return {"logs": [spec], "variants": variants}
