"""The scores and the nets of the clusters' process models, where a run mined them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from cotrace._utils.markup import Markup, tag
from cotrace.document import Block, Cell, Cluster, Paragraph, Section, Table
from cotrace.document.html import Html
from cotrace.explain.explanation import Explanation
from cotrace.models.export import picture
from cotrace.models.scores import Evaluation, shown
from cotrace.report.parts import figure

_SIZES = {"places": "places", "transitions": "transitions", "arcs": "arcs"}


def scores(evaluation: Evaluation, explanation: Explanation, *, anonymous: bool) -> Section:
    """The section. The notices cite activities, so an `anonymous` one has none."""
    clusters = zip(explanation.profiles, evaluation.clusters, strict=True)
    named: list[tuple[Cell, Mapping[str, Any]]] = [
        *((Cluster(p.number, p.title), score.to_dict()) for p, score in clusters),
        ("Mean, weighted by size", evaluation.to_dict()),
        ("The whole log, one model", evaluation.whole.to_dict()),
    ]
    headings = evaluation.measures | _SIZES
    rows = [[title, *(shown(name, row[name]) for name in headings)] for title, row in named]
    lead = (
        f"One Petri net for each cluster, by the {evaluation.options.miner} miner. Fitness is how "
        "much of the cases a net can replay, precision how little else it allows, and the F-score "
        "their harmonic mean. A case fits if the net replays all of it, from start to end."
    )
    lead += f" {evaluation.scope}"
    header = ["", *(heading[0].upper() + heading[1:] for heading in headings.values())]
    blocks: list[Block] = [
        Table(header, rows, "t".ljust(len(header), "n")),
        Paragraph(lead.strip(), "note"),
    ]
    if not anonymous:
        blocks += [Paragraph(notice, "note") for notice in evaluation.notices]
    return Section("models", "Process models", blocks)


def figures(evaluation: Evaluation, explanation: Explanation, html: Html) -> Iterator[Markup]:
    """Each cluster's net, and the whole log's."""
    nets = {
        f"cluster-{p.number}": (html.cell(Cluster(p.number, p.title)), score)
        for p, score in zip(explanation.profiles, evaluation.clusters, strict=True)
    }
    nets["whole-log"] = ("The whole log", evaluation.whole)
    for name, (title, score) in nets.items():
        if score.net is None:
            continue
        arcs = score.to_dict()["arcs"]
        if not score.model.is_readable:
            note = f"Its {arcs:,} arcs are too many to read here; cotrace evaluate saves the net."
            yield tag("div", tag("h3", title), tag("p.note", note))
        else:
            svg = _inline(picture(score.net), f"The Petri net of {name.replace('-', ' ')}")
            yield figure(
                svg, f"{name}-net", title, f"{arcs} arcs. Black bars are silent transitions."
            )


def _inline(svg: str, title: str) -> Markup:
    """Graphviz's picture without its ids and comments, and at the size that the page gives it."""
    svg = re.sub(r'<!--.*?-->\n|(?<=<g) id="\w+"|<title>[^<]*</title>\n', "", svg)
    size = rf'style="--w:\1" aria-label="{title}"'
    return Markup(re.sub(r'width="(\d+)pt" height="\d+pt"', size, svg, count=1))
