"""The opening of the report: the verdict, the maps side by side, and a table of the clusters."""

import math
from collections.abc import Iterator

from cotrace.errors import counted
from cotrace.explain.explanation import Explanation
from cotrace.explain.markup import Content, Markup, table, tag
from cotrace.explain.profile import Profile
from cotrace.explain.wording import join, number, percent, span
from cotrace.progress import Progress
from cotrace.report import palette
from cotrace.report.maps import SKETCH, Atlas
from cotrace.report.parts import badge, bar, figure
from cotrace.selection.outcome import Outcome

MOST_MAPS = 24


def verdict(outcome: Outcome, explanation: Explanation) -> Iterator[Markup]:
    """The findings on the split, and the notices of the run."""
    first, *others = explanation.findings
    yield tag(f"p.verdict.{explanation.strength}", tag("b", first), " ", join(others, " "))
    notices = (*outcome.log.notices, *outcome.notices, *outcome.split.notices)
    if notices:
        yield tag("ul.notices", (tag("li", n[:1].upper() + n[1:]) for n in dict.fromkeys(notices)))


def maps(explanation: Explanation, atlas: Atlas, progress: Progress) -> Iterator[Markup]:
    """The whole log's map beside a sketch of each cluster's."""
    profiles, sketches = explanation.profiles, []
    for profile in profiles[:MOST_MAPS]:
        progress("drawing the report", 0.4 * profile.number / len(profiles))
        size = f"{counted(profile.size, 'case')} · {percent(profile.share)}"
        heading = [badge(profile.number), tag("span", profile.title, tag("small", size))]
        picture = atlas.cluster(profile.number, SKETCH)
        sketches.append(figure(picture, f"cluster-{profile.number}-sketch", heading))
    total = counted(sum(profile.size for profile in profiles), "case")
    whole = figure(atlas.whole(), "whole-log", tag("span", "The whole log", tag("small", total)))
    yield tag("div.maps", tag("div.whole", whole), tag("div.parts", sketches))
    timed = " and their median waiting time" if explanation.cases.log.roles.time else ""
    yield tag(
        "p.key",
        f"An arrow gives the number of steps that take it{timed}; a dashed one passes activities "
        "that are not drawn. A coloured activity is far more frequent in that cluster than in "
        "the others. The clusters' maps are thinned more than the whole log's.",
        f" Only the {MOST_MAPS} largest clusters are drawn." * (len(profiles) > MOST_MAPS),
    )


def summary(explanation: Explanation, *, linked: bool) -> Markup:
    """A row for each cluster, without the columns that the log or the method leaves empty."""
    profiles = explanation.profiles
    columns: dict[str, list[Content]] = {
        "Cluster": [_name(profile, linked) for profile in profiles],
        "Cases": [f"{p.size:,}" for p in profiles],
        "Share": [[bar(p.share, palette.cluster(p.number)), percent(p.share)] for p in profiles],
        "Variants": [f"{p.variant_count:,}" for p in profiles],
        "Median events": [number(p.length) for p in profiles],
        "Median time": [span(p.duration) for p in profiles],
        "Silhouette": [f"{p.silhouette:.2f}" for p in profiles],
        "Stability": ["–" if math.isnan(p.stability) else f"{p.stability:.2f}" for p in profiles],
    }
    kept = {name: cells for name, cells in columns.items() if any(cell != "–" for cell in cells)}
    rows = zip(*kept.values(), strict=True)
    return tag("div.summary", table(kept, rows, kinds="t".ljust(len(kept), "n")))


def _name(profile: Profile, linked: bool) -> Content:
    link = tag("a", profile.title, href=f"#cluster-{profile.number}")
    return tag("span.named", badge(profile.number), link if linked else tag("span", profile.title))
