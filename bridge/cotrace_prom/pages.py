"""The pages of the result's viewer, in the HTML 3.2 that Swing can show."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from cotrace.errors import counted
from cotrace.summaries.matches import Match, Query

if TYPE_CHECKING:
    from cotrace.result import Result
    from cotrace.summaries.index import TraceIndex
    from cotrace.summaries.summary import Summary

_MOST_ROWS = 200
"""Swing is slow to lay out long tables."""

_STYLE = """
body { font-family: sans-serif; font-size: 13pt; margin: 16px; color: #202020 }
h1 { font-size: 20pt } h2 { font-size: 15pt; margin-top: 18px; margin-bottom: 2px }
p { margin-top: 4px } ul { margin-top: 4px; margin-bottom: 0; margin-left: 20px }
th { text-align: left; background-color: #e4e8ec } td, th { padding: 3px 10px }
"""


def clustering(result: "Result") -> str:
    """The clusters' sizes, names and explanations."""
    log, widths = result.log, result.outcome.split.silhouette.clusters
    rows = [
        (number, f"{size:,}", f"{size / len(log):.1%}", f"{width:.3f}", name)
        for number, (size, width, name) in enumerate(
            zip(result.sizes, widths, result.names, strict=True), 1
        )
    ]
    return _page(
        f"{result.k} clusters of {log.name}",
        _tag("p", f"{log.size}; {log.roles}; silhouette: {result.silhouette:.3f}"),
        *(_tag("p", f"Note: {notice}") for notice in (*log.notices, *result.notices)),
        _table(("cluster", "cases", "share", "silhouette", "name"), rows),
        _tag("pre", str(result.explain())),
    )


def summary(summary: "Summary") -> str:
    """Each symbol with what it stands for, and how much shorter the traces are."""
    symbols = [
        (name, f"{summary.events[name] / summary.log.events:.1%}", ", ".join(members))
        for name, members in summary.topics.items()
    ]
    figures = [
        (name.replace("_", " "), *(f"{round(value, 1):,}" for value in pair))
        for name, pair in summary.figures.items()
    ]
    return _page(
        f"Summary of {summary.log.name} by {summary.title}",
        _table(("", "before", "after"), figures),
        _tag("h2", "Symbols"),
        _table(("symbol", "events", "stands for"), symbols),
    )


def search(title: str, index: "TraceIndex", query: Query, matches: Sequence[Match]) -> str:
    """The matches, each with the edits that lead to it."""
    rows = [
        (match.case, match.distance, "; ".join(map(str, index.edits(query, match))) or "none")
        for match in matches[:_MOST_ROWS]
    ]
    return _page(
        title,
        _tag("p", f"{counted(len(matches), 'case')}, by {index.description}"),
        _tag("p", "Query: " + " → ".join(index.trace(query))),
        _table(("case", "distance", "edits"), rows, total=len(matches)),
    )


def _page(title: str, *parts: str) -> str:
    body = "\n".join([_tag("h1", title), *parts])
    return f"<html><head><style>{_STYLE}</style></head><body>{body}</body></html>"


def _tag(name: str, text: object) -> str:
    return f"<{name}>{escape(str(text), quote=False)}</{name}>"


def _table(header: Iterable[str], rows: Sequence[Iterable[object]], *, total: int = 0) -> str:
    lines = [
        "".join(_tag("th", name) for name in header),
        *("".join(_tag("td", cell) for cell in row) for row in rows[:_MOST_ROWS]),
    ]
    left = max(total, len(rows)) - _MOST_ROWS
    more = _tag("p", f"and {left:,} more") if left > 0 else ""
    body = "".join(f'<tr valign="top">{line}</tr>' for line in lines)
    return f'<p></p><table cellspacing="0">{body}</table>{more}'
