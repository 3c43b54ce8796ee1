"""The opening of the report: the named clusters, the verdict, and the maps side by side."""

from collections.abc import Iterator

from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, markup, tag
from cotrace._utils.progress import Progress
from cotrace._utils.wording import join, number, percent, span
from cotrace.clustering.partition import Clustering
from cotrace.document import palette
from cotrace.explain.explanation import Explanation
from cotrace.report.diagram import MODES
from cotrace.report.maps import MOST_MAPS, Atlas
from cotrace.report.parts import Section, bar, figure, named, scripted, stacking_table


def header(clustering: Clustering, explanation: Explanation, contents: Markup) -> Markup:
    """The title, the clusters, the verdict, the contents and the run's notices."""
    log, total = clustering.log, sum(clustering.partition.sizes)
    size = f"{log.size}, {counted(len(explanation.cases.variants.counts), 'variant')}"
    if total != len(log):
        size = f"{counted(total, 'case')}; all but the clusters' sizes is from a sample of {size}"
    if log.left_out:
        size += f"; the filters left out {counted(log.left_out, 'more case')}"
    return tag(
        "header",
        tag("h1", f"{log.name} in {counted(len(explanation.profiles), 'cluster')}"),
        tag("p.lead", size),
        summary(explanation, linked=True),
        verdict(explanation),
        contents,
        notices(clustering),
    )


def summary(explanation: Explanation, *, linked: bool) -> Markup:
    """A row for each cluster with its sentence, share, time and measures."""
    profiles = explanation.profiles
    columns: list[tuple[str, list[Content]]] = [
        ("Cluster", [[named(p, linked=linked), tag("p", p.sentence)] for p in profiles]),
        ("Share", [bar(p.share, palette.cluster(p.number)) for p in profiles]),
        ("Cases", [f"{p.size:,}" for p in profiles]),
        ("Median time", [span(p.duration) for p in profiles]),
        ("Median events", [number(p.length) for p in profiles]),
    ]
    for measurements in zip(*(profile.measures for profile in profiles), strict=True):
        columns.append((str(measurements[0].label), [m.headline for m in measurements]))
    kept = [(name, cells) for name, cells in columns if any(cell != "–" for cell in cells)]
    rows = zip(*(cells for _, cells in kept), strict=True)
    body = stacking_table([name for name, _ in kept], rows, kinds="t".ljust(len(kept), "n"))
    return tag("div.summary.wide", body, (tag("p.key", note) for note in explanation.measure_notes))


def verdict(explanation: Explanation) -> Markup:
    """The findings on the split as a whole."""
    first, *others = explanation.findings
    return tag(f"p.verdict.{explanation.strength}", tag("b", first), " ", join(others, " "))


def notices(clustering: Clustering) -> Markup | None:
    """What the user should know of the log and the run."""
    said = dict.fromkeys(
        (*clustering.log.notices, *clustering.notices, *clustering.partition.notices)
    )
    items = [tag("li", notice[:1].upper() + notice[1:]) for notice in said]
    return tag("ul.notices", items) if items else None


def maps(atlas: Atlas, clusters: int, progress: Progress) -> Section:
    """The whole log's map and each cluster's, under the controls for all of them."""
    figures = []
    for done, place in enumerate(atlas.flows):
        progress("drawing the report", 0.7 * done / len(atlas.flows))
        name = f"cluster-{place}-map" if place else "whole-log"
        captions = [atlas.caption(place, level) for level in range(len(atlas.shares))]
        heading, caption = _heading(atlas, place), _by_level(captions, atlas.level)
        figures.append(figure(atlas.picture(place), name, heading, caption, atlas.detailed(place)))
    lead = [
        "All are drawn by one rule: the most frequent paths, up to the same share of the steps, "
        "and always the slowest paths and the activities that nearly all cases have. ",
        tag("span", "A figure is a share of the cases. ", data_mode="cases"),
        "A coloured activity is far more common in one cluster than in most others.",
    ]
    if any(flow.slowest for flow in atlas.flows.values()):
        lead.append(" Red arrows hold the most time, and show their median and their share of it.")
    if clusters > len(atlas.profiles) == MOST_MAPS:
        lead.append(f" Only the first {len(atlas.profiles)} clusters are drawn.")
    controls = scripted("div.controls", _choices(atlas))
    return Section("maps", "Process maps", lead, [controls, tag("div.maps", figures)])


def viewer(atlas: Atlas) -> Markup:
    """The dialog in which the script shows an enlarged picture."""
    commands = {"-": "Zoom out", "+": "Zoom in", "0": "Fit", "Escape": "Close"}
    buttons = (tag("button", name, type="button", data_key=key) for key, name in commands.items())
    keys = "Drag or use the arrow keys to move; the wheel, + and - zoom; 0 fits; Escape closes."
    return scripted(
        "dialog",
        tag("h3", id="viewer-title"),
        tag("div.controls", tag("div.choices", _choices(atlas)), tag("div.buttons", buttons)),
        tag("div.stage", tabindex="0", role="group", aria_label=keys),
        tag("p.key"),
        id="viewer",
        aria_labelledby="viewer-title",
    )


def _heading(atlas: Atlas, place: int) -> Content:
    simplicity = tag("small", atlas.simplicity(place))
    if not place:
        return ["The whole log", tag("small", counted(atlas.cases, "case")), simplicity]
    profile = atlas.profiles[place]
    size = f"{counted(profile.size, 'case')} ({percent(profile.share)})"
    return [named(profile, linked=True), tag("small", size), simplicity]


def _choices(atlas: Atlas) -> Iterator[Markup]:
    """The controls for the level of detail and for the kind of figure."""
    top = len(atlas.shares) - 1
    slider = tag("input.detail", type="range", min=0, max=top, value=atlas.level)
    shares = [f"{share:.0%} of the steps" if share else "the essentials" for share in atlas.shares]
    shown = tag("output", _by_level(shares, atlas.level))
    yield tag("label", "Detail", slider, shown, hidden=None if top else "")
    modes = [mode for mode in MODES if mode != "time" or atlas.flows[0].seconds]
    options = (tag("option", MODES[mode], value=mode) for mode in modes)
    yield tag("label", "Figures", tag("select.mode", options))


def _by_level(texts: list[str], shown: int) -> Markup:
    """A text for each level of detail, of which the script shows the chosen one."""
    return markup(
        tag("span", text, data_at=level, hidden=None if level == shown else "")
        for level, text in enumerate(texts)
    )
