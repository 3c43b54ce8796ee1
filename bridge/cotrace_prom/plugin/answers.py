"""Each kind of result as ProM gets it: its logs, its names, and the viewer's pages and buttons.

`title` names the result in the workspace, and `contents` the plugin's first result. `files` are
what Export to disk writes, unless the result is a split, which has an output folder. What is said
of a split comes from `Result.describe`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cotrace import Log, Match, Result, Summary, TraceIndex
from cotrace.document import Block, Bullets, Case, Paragraph, Section, Share, Steps, Table, as_text
from cotrace.hosting import Markup, Outliers, counted, tag
from cotrace_prom import logs
from cotrace_prom.plugin import swing
from cotrace_prom.plugin.call import KEPT, Call, ReportOptions
from cotrace_prom.wire import Message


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
        "logs": logs.clusters(result, origin, result.log),
        "labels": result.labels,
        "report": report,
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
        swing.page("Findings", [*heading, *described.opening]),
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
    columns = [
        logs.column(key, values.names, values.codes, whole=key == "events")
        for key, values in short.event_attributes.items()
    ]
    spec = logs.with_new_events(short, name, columns)
    return {**_with_log(spec, f"Symbols of the {name}", blocks, source), "text": str(summary)}


def search(log: Log, like: str, index: TraceIndex, query: Any, matches: Sequence[Match]) -> Message:
    """The log of the matches, and the edits that make the query into each."""
    rows = [
        (
            Case(match.case, match.position),
            str(match.distance),
            "; ".join(map(str, index.edits(query, match))) if rank < swing.MOST_ROWS else "",
        )
        for rank, match in enumerate(matches)
    ]
    blocks: list[Block] = [
        Bullets([Steps(index.trace(query))], f"In {log.name}, by {index.description}"),
        Table(("case", "distance", "edits"), rows, "tnt"),
    ]
    distances = logs.column("cotrace:distance", [match.distance for match in matches], whole=True)
    name = f"{counted(len(matches), 'case')} like {logs.brief(like)}"
    cases = np.array([match.position for match in matches], int)
    spec = logs.cut(log, name, cases, tags=[distances])
    return _with_log(spec, f"Search for {logs.brief(like)}", blocks, log)


def outliers(log: Log, most: int) -> Message:
    """The log of the most unusual cases, and the reason for each."""
    ranked = Outliers(log)
    positions = ranked.top(most)
    found = ranked.columns(positions)
    cases = map(Case, found["case"], positions.tolist())
    scores = (f"{score:.3f}" for score in found["score"])
    rows = list(zip(cases, scores, found["reason"], strict=True))
    name = f"{counted(len(rows), 'unusual case')} of {logs.brief(log.name)}"
    spec = logs.cut(log, name, positions, tags=[logs.column("cotrace:reason", found["reason"])])
    table = Table(("case", "score", "reason"), rows, "tnt")
    return _with_log(spec, f"Reasons for the {name}", [table], log)


def _with_log(spec: Message, title: str, parts: Sequence[swing.Part], source: Log) -> Message:
    """A result that is one log and one page."""
    headed = [tag("h1", spec["name"]), *parts, *notes(source.notices)]
    return {
        **single(title, headed, [{"label": "Open as a log", "show": 0}]),
        "contents": spec["name"],
        "logs": [spec],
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
