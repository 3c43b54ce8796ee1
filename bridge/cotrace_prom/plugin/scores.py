"""What Evaluate gives ProM: the nets, their alignments, and the page of their scores."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from cotrace import Log, Result, Score
from cotrace.document import Block, Bullets, Cell, Cluster, Paragraph, Share, Table, cell_text
from cotrace.hosting import Ints, language, markup, pnml, tag
from cotrace_prom import logs, miners
from cotrace_prom.miners import Alignment, ProMEvaluation, ProMModel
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
_PREFIX = (
    "Prefix fitness lets a run of the net stop anywhere. ProM divides its deviations by the "
    "length of the case alone, and those of an alignment by that plus the net's shortest run, so "
    "compare it only with other prefix fitness."
)


def answer(result: Result, judged: ProMEvaluation, origin: str) -> Message:
    """The evaluation of the split that `origin` names."""
    miner = miners.MINER_NAMES[judged.options.miner]
    scores = dict(sorted((int(score.label), score) for score in judged.clusters))
    scores[0] = judged.whole
    mined = {cluster: score for cluster, score in scores.items() if score.net is not None}
    nets = [
        _net(result, cluster, score, f"by {miner} ({origin})") for cluster, score in mined.items()
    ]
    links = {cluster: _links(place, nets) for place, cluster in enumerate(mined)}
    parts = [tag("h1", f"{origin}, mined with {miner}"), *_blocks(result, judged, scores, links)]
    lacks_figures = any(score.model.notices for score in scores.values())
    buttons = []
    if lacks_figures and judged.options.miner != "inductive":
        buttons.append(answers.button("Use the Inductive Miner...", "evaluate", miner="inductive"))
    if len(mined) < len(scores):
        fewer = {"miner": judged.options.miner, "activities": _FEW_ACTIVITIES}
        buttons.append(answers.button("Mine on fewer activities...", "evaluate", **fewer))
    files = {"scores.json": json.dumps(judged.to_dict(), indent=2).encode()}
    for cluster, score in mined.items():
        assert score.net is not None
        name = f"cluster {cluster}" if cluster else "whole log"
        files[f"{name}.pnml".replace(" ", "-")] = pnml(score.net, name)
    title = f"{origin}: {miner}"
    return {
        **answers.single(title, parts, buttons, files),
        "text": str(judged),
        "contents": f"The nets of {title}",
        "nets": nets,
    }


def _blocks(
    result: Result, judged: ProMEvaluation, scores: Mapping[int, Score], links: Mapping[int, Cell]
) -> Iterator[Block]:
    """The figures that every net has, then those that only some have, then why."""
    figures = {cluster: score.to_dict() for cluster, score in scores.items()}
    nets = [figures[cluster] for cluster in links]
    measures = {**judged.measures, "fitness": "token fitness", **_CHECKED, **_SIZES}
    if not judged.options.activities:
        del measures["event_share"]
    if all(net["alignment_fitness"] is not None for net in nets):
        del measures["prefix_fitness"]
    having = {key: sum(net[key] is not None for net in nets) for key in measures}
    for_all = {key: measures[key] for key in measures if having[key] == len(nets) > 0}
    for_some = {key: measures[key] for key in measures if 0 < having[key] < len(nets)}

    names: dict[int, Cell] = {n: Cluster(n, name) for n, name in enumerate(result.names, 1)}
    names[0] = "whole log"
    rows: list[list[Cell]] = []
    for cluster, own in figures.items():
        if cluster == 0 and links.keys() >= figures.keys() - {0}:
            rows.append(["weighted mean", "", *_cells(judged.to_dict(), for_all), ""])
        cells = _cells(own, for_all) if cluster in links else [""] * len(for_all)
        rows.append([names[cluster], f"{own['cases']:,}", *cells, links.get(cluster, "no net")])
    header = ["cluster", "cases", *for_all.values(), "open"]
    yield Table(header, rows, "t" + "n" * (len(header) - 2) + "t")
    if gaps := _gaps(scores):
        yield Bullets(gaps, "What is missing, and why")
        if judged.options.miner != "inductive":
            yield Paragraph(_ADVICE, "finding")
    if for_some:
        some = {n: own for n, own in figures.items() if any(own[k] is not None for k in for_some)}
        rows = [[names[cluster], *_cells(own, for_some)] for cluster, own in some.items()]
        kinds = "t" + "n" * len(for_some)
        yield Table(
            ["cluster", *for_some.values()], rows, kinds, "Figures that only some nets have"
        )
    said = "Token fitness is the CoTraDiC paper's. Alignments are by ProM's conformance checker."
    yield Paragraph(f"{said} {_PREFIX}" if having.get("prefix_fitness") else said, "note")
    if judged.options.activities:
        kept = f"each cluster's {judged.options.activities} commonest activities"
        yield Paragraph(
            f"Fitness and precision are those of the cases shortened to {kept}.", "note"
        )


def _cells(figures: Mapping[str, Any], measures: Mapping[str, str]) -> Iterator[Cell]:
    for measure in measures:
        value = figures[measure]
        if value is None:
            yield "–"
        elif measure.endswith("_share"):
            yield cell_text(Share(value))
        else:
            yield f"{value:,.0f}" if measure in _SIZES else f"{value:.3f}"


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


def _links(place: int, nets: Sequence[Message]) -> Cell:
    """`Result.java` lists the nets, and then the alignments of each."""
    links = [swing.link("net", "show", place)]
    if alignments := nets[place]["alignments"]:
        words = "alignments" if alignments["to_end"] else "prefix alignments"
        links += [markup(", "), swing.link(words, "show", len(nets) + place)]
    return markup(links)


def _net(result: Result, cluster: int, score: Score, source: str) -> Message:
    """A net with its alignments, or else with its prefix alignments, as far as it has any."""
    model = score.model
    assert isinstance(model, ProMModel)
    assert model.net is not None
    name = f"{f'cluster {cluster}' if cluster else 'the whole log'} {source}"
    to_end = model.alignment.fitness is not None
    found = model.alignment if to_end else model.prefix_alignment
    alignments = None
    if found.fitness is not None:
        cases = np.flatnonzero(result.labels == cluster) if cluster else np.arange(len(result.log))
        title = f"{'Alignments' if to_end else 'Prefix alignments'} of {name}"
        alignments = {"name": title, "to_end": to_end, **_aligned(result.log, cases, found, title)}
    return {**miners.described(model.net, f"Net of {name}"), "alignments": alignments}


def _aligned(log: Log, cases: Ints, found: Alignment, name: str) -> Message:
    """The log that was checked, and each alignment with the positions of its cases in that log.

    If activities were grouped or left out, the checker saw other events than the source has.
    """
    checked = {activity for trace in found.by_trace for activity in trace}
    seen = log.take(cases)
    is_checked = np.array([activity in checked for activity in seen.activity.names], bool)
    if log.groups or not is_checked.all():
        seen = seen.where(is_checked[seen.activity.codes])
        spec = logs.with_new_events(seen, name, logs.columns({"concept:name": seen.activity}))
        spec = {**spec, "activity": ["concept:name"]}
    else:
        spec = logs.cut(log, cases, name)
    variant_of = seen.traces.variants.index
    members = np.split(np.argsort(variant_of, kind="stable"), np.cumsum(np.bincount(variant_of)))
    traces = zip(language(seen.traces), members, strict=False)
    variants = [{**found.by_trace[trace], "cases": own} for trace, own in traces]
    return {"logs": [spec], "variants": variants}
