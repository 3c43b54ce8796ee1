"""The scores and the nets of the clusters' process models, where a run mined them."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from cotrace._utils.drawing import FONT
from cotrace._utils.markup import Content, Markup, tag
from cotrace._utils.progress import Progress
from cotrace._utils.text import percentage
from cotrace.explain.explanation import Explanation
from cotrace.models.export import picture
from cotrace.models.scores import Evaluation, Score
from cotrace.report.diagram import LEAST_FILE_WIDTH, Picture
from cotrace.report.parts import Section, figure, named, wide_table

TITLE_ROOM = 30
"""The height above a net for its title, which is one line of 14 pixels."""
_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "fitness": ("Fitness", "{:.3f}".format),
    "fitting_share": ("Cases fit", percentage),
    "precision": ("Precision", "{:.3f}".format),
    "f_score": ("F-score", "{:.3f}".format),
    "places": ("Places", "{:,.0f}".format),
    "transitions": ("Transitions", "{:,.0f}".format),
    "arcs": ("Arcs", "{:,.0f}".format),
}
"""Each measure's heading, and how its figures are written."""


def models(
    evaluation: Evaluation, explanation: Explanation, progress: Progress, *, drawn: bool
) -> Section:
    """The section; the nets and the notices, which cite activities, only if `drawn`."""
    nets: dict[str, tuple[Content, Score]] = {
        f"cluster-{p.number}": (named(p), score)
        for p, score in zip(explanation.profiles, evaluation.clusters, strict=True)
    }
    rows = [_row(title, score.to_dict()) for title, score in nets.values()]
    rows.append(_row(tag("b", "Mean, weighted by size"), evaluation.to_dict()))
    rows.append(_row("The whole log, one model", evaluation.whole.to_dict()))
    nets["whole-log"] = ("The whole log", evaluation.whole)
    lead = (
        f"One Petri net for each cluster, by the {evaluation.options.miner} miner. Fitness is how "
        "much of the cases a net can replay, precision how little else it allows, and the F-score "
        "their harmonic mean. A case fits if the net replays all of it, from start to end."
    )
    header = ["", *(heading for heading, _ in _COLUMNS.values())]
    content: list[Content] = [wide_table(header, rows)]
    if drawn:
        content += [tag("p.key", notice) for notice in evaluation.notices]
        content += _nets(nets, progress)
    return Section("models", "Process models", lead, content)


def _row(title: Content, figures: Mapping[str, Any]) -> list[Content]:
    cells = [title]
    for measure, (_, written) in _COLUMNS.items():
        cells.append("–" if figures[measure] is None else written(figures[measure]))
    return cells


def _nets(nets: Mapping[str, tuple[Content, Score]], progress: Progress) -> Iterator[Markup]:
    for name, (title, score) in nets.items():
        progress("drawing the report", 0.9)
        if score.net is None:
            continue
        arcs = score.to_dict()["arcs"]
        if not score.model.is_readable:
            note = f"Its {arcs:,} arcs are too many to read here; cotrace evaluate saves the net."
            yield tag("div", tag("h3", title), tag("p.key", note))
        else:
            caption = f"{arcs} arcs. Black bars are silent transitions."
            said = f"The Petri net of {name.replace('-', ' ')}: {caption}"
            yield figure(_fitted(picture(score.net), said), f"{name}-net", title, caption)


def _fitted(svg: str, title: str) -> Picture:
    """Graphviz's picture without its ids and comments; its file has the title above it."""
    svg = re.sub(r'<!--.*?-->\n|(?<=<g) id="\w+"|<title>[^<]*</title>\n', "", svg)
    size = re.search(r'width="(\d+)pt" height="(\d+)pt"', svg)
    assert size
    width, height = int(size[1]), int(size[2])
    inner = svg.replace(size[0], f'y="{TITLE_ROOM}" width="{width}" height="{height}"', 1)
    file = tag(
        "svg",
        tag("text", title, x=8, y=TITLE_ROOM - 10, font_family=FONT, font_size=14),
        Markup(inner),
        xmlns="http://www.w3.org/2000/svg",
        width=max(width, LEAST_FILE_WIDTH),
        height=height + TITLE_ROOM,
    )
    return Picture(Markup(svg.replace(size[0], f'style="--w:{width}"', 1)), width, file)
