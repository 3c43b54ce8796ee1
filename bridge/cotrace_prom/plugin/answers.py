"""Each kind of result as ProM gets it: its logs, its names, and the viewer's pages and buttons.

`title` names the result in the workspace, and `contents` the plugin's first result. `files` are
what Export to disk writes, unless the result is a split, which has an output folder. What is said
of a split comes from `Result.describe`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from cotrace import Edit, Log, Match, Result, Summary, TraceIndex
from cotrace.document import Block, Bullets, Case, Paragraph, Section, Share, Table, as_text
from cotrace.hosting import Column, Markup, Outliers, counted, short_labels, tag
from cotrace_prom import logs
from cotrace_prom.plugin import swing
from cotrace_prom.plugin.call import KEPT, Call, ReportOptions
from cotrace_prom.wire import Message

_MOST_CELLS = 4000
"""Bounds the table of aligned traces, for the reason of `swing.MOST_ROWS`."""
_STEP_WIDTH = 18
"""The characters of an activity in an aligned trace, so that about eight steps fit a window."""
_SHADES = {"same": "#eef1f4", "insert": "#c7e9c0", "replace": "#fee0a0", "delete": "#f6c6c6"}


def split(result: Result, call: Call) -> Message:
    """A clustering, which is the last step of the call's history."""
    result.explain(progress=call.progress)
    origin = origin_of(result, call)
    wanted = ReportOptions.among(call.given)
    report = None
    if wanted.report:
        report = result.report(
            anonymous=wanted.anonymous, reveal=wanted.reveal, progress=call.progress
        )
    return {
        "kind": "split",
        "title": f"{origin}: {counted(result.k, 'cluster')}",
        "contents": f"The {result.k} logs of {origin}",
        "logs": logs.clusters(result, origin),
        "labels": result.labels,
        "report": report,
        "notices": result.log.notices,
        **(_viewed(result, call) if call.windowed else {}),
    }


def origin_of(result: Result, call: Call) -> str:
    """The source log, the split's number and the step that made it, as in `#2 sepsis, 3 split`."""
    if not call.history:
        return result.log.name
    last = call.history[-1]
    return f"{logs.numbered(result.log, last['number'])}, {last['step']}"


def _viewed(result: Result, call: Call) -> Message:
    """The findings, all maps, each cluster beside the whole log, and the details."""
    described = _described(result)
    atlas = described.maps
    heading: list[swing.Part] = [tag("h1", described.title), Paragraph(described.size, "note")]
    pages = [
        swing.page("Findings", [*heading, *map(_without_mix, described.opening)]),
        swing.page("All maps", [], maps=atlas.numbers),
    ]
    for number, (name, size) in enumerate(zip(result.names, result.sizes, strict=True), 1):
        own = [
            {"label": "Open as a log", "show": number - 1},
            button("Split in two", "split", cluster=number),
            button("Rename...", "rename", cluster=number),
            *([button("Compare with...", "compare", cluster=number)] if result.k > 1 else []),
        ]
        parts: list[swing.Part] = [described.cluster(number)]
        maps = [number, 0] if number in atlas.numbers else []
        if maps:
            parts.append(Bullets(atlas.key(number), "The map"))
        label = f"{number}: {name} ({size:,})"
        pages.append(swing.page(label, parts, cluster=number, maps=maps, buttons=own))
    pages.append(swing.page("Details", [s for s in described.details if s.key != "run"]))
    return {
        "pages": pages,
        "buttons": _buttons(result, call),
        "levels": atlas.levels,
        "level": atlas.level,
        **maps_of(result, atlas.numbers, atlas.level, call),
    }


def _without_mix(section: Section) -> Section:
    """The mix over time is left to the report, since its caption speaks of the chart there."""
    blocks = [b for b in section.blocks if section.key != "mix" or not isinstance(b, Table)]
    return replace(section, blocks=blocks)


@lru_cache(maxsize=KEPT)
def _described(result: Result) -> Any:
    """Kept, since the maps of other levels reuse the layouts of the first."""
    return result.describe()


def _buttons(result: Result, call: Call) -> list[Message]:
    steered = call.history[-1]["options"] if call.history[-1]["task"] == "examples" else None
    is_searched = result.clustering.origin == "search"
    return [
        button("Evaluate...", "evaluate"),
        *([button("Name more cases...", "examples", **steered)] if steered else []),
        *([button("Another k...", "at")] if is_searched else []),
        button("Merge...", "merge"),
        *([button("Take an alternative...", "alternative")] if result.alternatives else []),
        button("One log with a cluster attribute", "tag"),
        button("Open the report", "report"),
        button("Save the folder...", "save"),
    ]


def maps_of(result: Result, clusters: Sequence[int], level: int, call: Call) -> Message:
    """The maps of these clusters at a level of detail; 0 is the whole log."""
    atlas = _described(result).maps
    maps: list[Message] = []
    for cluster in clusters:
        call.progress("drawing the maps", len(maps) / len(clusters))
        pictures = {"png": atlas.png(cluster, level), "svg": atlas.svg(cluster, level).encode()}
        file = f"cluster-{cluster}" if cluster else "whole-log"
        caption = atlas.caption(cluster, level)
        maps.append(
            {"cluster": cluster, "level": level, "caption": caption, "file": file, **pictures}
        )
    return {"maps": maps}


def comparison(result: Result, first: int, second: int, call: Call) -> Message:
    """All in which two clusters differ."""
    name = logs.numbered(result.log, call.history[-1]["number"])
    section = _described(result).comparison(first, second)
    return single(f"{name}: cluster {first} against {second}", [section])


def changes(log: Log, found: Any, call: Call) -> Message:
    """When the process changed. Its button makes the versions into clusters."""
    title = f"Changes of {logs.brief(log.name)}"
    versions = [
        button("Make the versions into clusters...", "cluster", **call.given, select="time")
    ]
    return {
        **single(title, [found.section(), *notes(log.notices)], versions if found.large else []),
        "contents": f"The sentences of the {title}",
        "changes": [str(change.sentence) for change in found.changes],
        "notices": log.notices,
    }


def summary(summary: Summary) -> Message:
    """The summarized log; each symbol with what it stands for, and how much shorter it is."""
    source, short = summary.log, summary.to_log()
    symbols = [
        (name, Share(summary.events[name] / source.events), ", ".join(members))
        for name, members in summary.topics.items()
    ]
    figures = [
        (name.replace("_", " "), *(f"{round(value, 1):,}" for value in pair))
        for name, pair in summary.figures.items()
    ]
    name = f"Summary of {logs.brief(source.name)} by {summary.title}"
    blocks = [
        Table(("", "before", "after"), figures, "tnn"),
        Table(("symbol", "events", "stands for"), symbols, "tnt", "Symbols"),
    ]
    columns = logs.columns(short.event_attributes, whole=["events"])
    spec = logs.with_new_events(short, name, columns)
    return {**_with_log(spec, f"Symbols of the {name}", blocks, source), "text": str(summary)}


def search(log: Log, like: str, index: TraceIndex, query: Any, matches: Sequence[Match]) -> Message:
    """The log of the matches, and their traces aligned under the query."""
    steps = index.trace(query)
    shown = matches[: min(swing.MOST_ROWS, max(1, _MOST_CELLS // (2 * len(steps) + 1)))]
    traces = aligned(steps, [[], *(index.edits(query, match) for match in shown)])
    names = {name for trace in traces for cell in trace if cell for name in cell[1]}
    labels = short_labels({*log.activity.names, *names}, _STEP_WIDTH)

    def step(cell: tuple[str, list[str]] | None) -> Markup:
        if cell is None:
            return tag("td")
        kind, own = cell
        said = " → ".join(labels[name] for name in own) or "–"
        return tag("td.step", said, bgcolor=_SHADES[kind])

    cases = ["query", *(swing.link(match.case, "case", match.position) for match in shown)]
    distances = [str(match.distance) for match in matches]
    rows = [
        tag("tr", tag("th.step", case), tag("td.n", distance), map(step, trace))
        for case, distance, trace in zip(cases, ["", *distances], traces, strict=False)
    ]
    key = "The number is the edit distance. Green is added, yellow replaced, and red missing."
    if len(shown) < len(matches):
        key += f" The nearest {len(shown):,} are shown."
    parts: list[swing.Part] = [
        Paragraph(f"In {log.name}, by {index.description}. {key}"),
        tag("table", rows),
    ]
    tags = logs.columns({"cotrace:distance": Column.of(distances)}, whole=["cotrace:distance"])
    name = f"{counted(len(matches), 'case')} like {logs.brief(like)}"
    spec = logs.cut(log, np.array([match.position for match in matches], int), name, tags=tags)
    listed = Table(("case", "distance"), [(m.case, str(m.distance)) for m in matches], "tn")
    answer = _with_log(spec, f"Search for {logs.brief(like)}", parts, log)
    return {**answer, "text": _text([listed])}


def aligned(
    query: Sequence[str], edits: Sequence[Sequence[Edit]]
) -> list[list[tuple[str, list[str]] | None]]:
    """For each list of edits, the edited query as cells that line up with all the others.

    A cell has its kind and its activities. There is a column for each step of the query, and one
    for each place at which some trace inserts; it is None for the traces that do not.
    """
    gaps = {(edit.at, 0) for own in edits for edit in own if edit.kind == "insert"}
    places = sorted(gaps | {(at, 1) for at in range(len(query))})
    rows = []
    for own in edits:
        cells = {(at, 1): ("same", [name]) for at, name in enumerate(query)}
        for edit in own:
            new = [] if edit.new is None else [edit.new]
            if edit.kind == "insert":
                cells.setdefault((edit.at, 0), ("insert", []))[1].extend(new)
            else:
                cells[edit.at, 1] = (edit.kind, new)
        rows.append([cells.get(place) for place in places])
    return rows


def outliers(log: Log, most: int) -> Message:
    """The log of the most unusual cases, and the reason for each."""
    ranked = Outliers(log)
    positions = ranked.top(most)
    found = ranked.columns(positions)
    cases = map(Case, found["case"], positions.tolist())
    scores = (f"{score:.3f}" for score in found["score"])
    rows = list(zip(cases, scores, found["reason"], strict=True))
    name = f"{counted(len(rows), 'unusual case')} of {logs.brief(log.name)}"
    tags = logs.columns({"cotrace:reason": Column.of(found["reason"])})
    table = Table(("case", "score", "reason"), rows, "tnt")
    return _with_log(
        logs.cut(log, positions, name, tags=tags), f"Reasons for the {name}", [table], log
    )


def _with_log(spec: Message, title: str, parts: Sequence[swing.Part], source: Log) -> Message:
    """A result that is one log and one page."""
    headed = [tag("h1", spec["name"]), *parts, *notes(source.notices)]
    return {
        **single(title, headed, [{"label": "Open as a log", "show": 0}]),
        "contents": spec["name"],
        "logs": [spec],
        "notices": source.notices,
    }


def single(
    title: str,
    parts: Sequence[swing.Part],
    buttons: Sequence[Message] = (),
    files: Mapping[str, bytes] | None = None,
) -> Message:
    """A result with one page. Export to disk writes that page, its text, and these `files`."""
    page, said = swing.page(title, parts, buttons=buttons), _text(parts)
    exported = {"result.html": (page["whole"] or page["html"]).encode(), **(files or {})}
    return {"title": title, "text": said, "pages": [page], "files": exported}


def _text(parts: Iterable[swing.Part]) -> str:
    plain = (part for part in parts if not isinstance(part, Markup))
    return as_text(part if isinstance(part, Section) else Section("", "", [part]) for part in plain)


def button(label: str, task: str, **options: Any) -> Message:
    """A button of the viewer that runs a task. Its dialog opens with these options."""
    return {"label": label, "task": task, "options": options}


def notes(notices: Iterable[str]) -> list[Block]:
    """Notices in small print."""
    return [Paragraph(f"Note: {notice}", "note") for notice in notices]
