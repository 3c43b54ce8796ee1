"""Two clusters against each other on one map, with what only one has, has more, or has slower."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from cotrace._utils.arrays import Floats
from cotrace._utils.markup import Content, Markup, table, tag
from cotrace._utils.wording import Phrase, percent, span
from cotrace.document import palette
from cotrace.report.diagram import Arrow, Box, Diagram, Layout
from cotrace.report.maps import WIDEST, Atlas, short_span
from cotrace.report.parts import Section, badge, figure, named, packed, scripted

MOST_COMPARED = 12
"""Only so many clusters can be compared, since the pairs grow with their square."""
MOST_ROWS = 5
"""The rows that a table of differences shows. A judgement."""

# What counts as a difference. Judgements, tried on the public logs.
LEAST_SHARE = 0.05
"""What only one cluster has is listed if this share of its cases has it."""
MORE_FREQUENT = 0.15
"""The shares of the two clusters' cases differ by at least this."""
SLOWER, LEAST_STEPS, LEAST_DELAY = 1.5, 5, 0.02
"""A median is this multiple of the other, each of so many steps, and the difference adds up to
this share of the slower cluster's time."""


def comparison(atlas: Atlas) -> Section | None:
    """The section. It shows the first two clusters, and holds the other pairs for the script.

    The first pair is printed, so it has a layout of its own that fits a page. The others share one.
    """
    profiles = list(atlas.profiles.values())[:MOST_COMPARED]
    numbers = list(combinations((profile.number for profile in profiles), 2))
    if not numbers:
        return None
    for level in range(atlas.level, -1, -1):
        first = Pair(atlas, numbers[0], level)
        layout = Layout(first.diagram)
        if layout.width <= WIDEST or first.paths == Pair(atlas, numbers[0], 0).paths:
            break
    others = [Pair(atlas, two, atlas.level) for two in numbers[1:]]
    content = [tag("div", first.markup(layout, with_file=True), id="pair", data_pair=first.name)]
    if others:
        layout = Layout(*(pair.diagram for pair in others))
        hidden = {pair.name: pair.markup(layout, with_file=False) for pair in others}
        content.append(tag("script", packed(hidden), type="text/plain", id="pairs"))
        choices = [
            tag("option", f"{profile.number}: {profile.name}", value=profile.number)
            for profile in profiles
        ]
        pickers = (tag("label", word, tag("select.side", choices)) for word in ("Compare", "with"))
        content.insert(0, scripted("div.controls", pickers))
    lead = (
        "Both clusters on one map. A part has the colour of the cluster in which it is more "
        "frequent, and is dashed if the other never has it. Red: median times that differ."
    )
    return Section("compare", "Two clusters compared", lead, content)


class Pair:
    """Two clusters, on all the paths that either one's own map shows at a level of detail."""

    def __init__(self, atlas: Atlas, numbers: tuple[int, int], level: int) -> None:
        self._atlas, self._numbers = atlas, numbers
        first, second = numbers
        self._flows = flows = [atlas.flows[first], atlas.flows[second]]
        self.name = f"{first}-{second}"
        self.paths = list(dict.fromkeys([*atlas.paths(first, level), *atlas.paths(second, level)]))
        self._path_shares = np.column_stack([flow.paths.cases / flow.size for flow in flows])
        self._activity_shares = np.column_stack([f.activities.cases / f.size for f in flows])
        self._delays = {path: delay for path in self.paths if (delay := self._delay(path))}
        self.diagram = Diagram(
            [self._box(code) for code in atlas.activities(self.paths)],
            [self._arrow(path) for path in self.paths],
            f"{atlas.title(first)} against {atlas.title(second)}",
            [
                f"Figures: the share of the cases, in cluster {first} | in cluster {second}.",
                "Coloured: more frequent in one of them. Dashed: only in one of them.",
                "Red: median times that differ.",
            ],
        )

    def markup(self, layout: Layout, *, with_file: bool) -> Markup:
        """The map beside the lists of differences."""
        first, second = (self._atlas.profiles[number] for number in self._numbers)
        heading = [named(first), tag("span.versus", "against"), named(second)]
        caption = self.diagram.key[0]
        if any(flow.is_sampled for flow in self._flows):
            caption += " Median times are from a sample."
        picture = layout.draw(self.diagram)
        if not with_file:
            picture = replace(picture, file="")
        drawn = figure(picture, f"clusters-{self.name}", heading, caption)
        lists = list(self._lists()) or tag("p", "No step differs much in frequency or in time.")
        return tag("div.pair", drawn, tag("div.said", lists))

    def _lists(self) -> Iterator[Markup]:
        atlas = self._atlas
        gaps = np.abs(self._activity_shares[:, 0] - self._activity_shares[:, 1])
        differing = np.flatnonzero(gaps >= LEAST_SHARE).tolist()
        parts = [(Phrase("{}", (atlas.label(a),)), self._activity_shares[a]) for a in differing]
        parts += [(self._phrase(p), self._path_shares[p]) for p in self.paths if self._is_news(p)]
        parts.sort(key=lambda part: -abs(part[1][0] - part[1][1]))
        for side, number in enumerate(self._numbers):
            only = [p for p in parts if p[1][side] >= LEAST_SHARE and not p[1][1 - side]]
            more = [p for p in parts if p[1][1 - side] and self._leader(p[1]) == number]
            slower = [path for path, (slow, _) in self._delays.items() if slow == side]
            slower.sort(key=lambda path: -self._delays[path][1])
            for title, found in (("Only in", only), ("More frequent in", more)):
                rows: list[list[Content]] = [
                    [phrase, *map(percent, shares)] for phrase, shares in found
                ]
                yield from self._list(f"{title} cluster {number}", rows)
            times: list[list[Content]] = [
                [self._phrase(path), *map(span, self._medians(path))] for path in slower
            ]
            yield from self._list(f"Slower in cluster {number}", times)

    def _list(self, title: str, rows: Sequence[Sequence[Content]]) -> Iterator[Markup]:
        if rows:
            left = len(rows) - MOST_ROWS
            note = tag("small", f" {MOST_ROWS} of {len(rows):,}") if left > 0 else None
            header = [tag("h3", title, note), *map(badge, self._numbers)]
            yield table(header, rows[:MOST_ROWS], kinds="tnn")

    def _is_news(self, path: int) -> bool:
        """Not so for a path at an activity that one cluster lacks, which is listed itself."""
        return bool(self._activity_shares[self._atlas.activities([path])].all())

    def _phrase(self, path: int) -> Phrase:
        return Phrase("{} → {}", self._atlas.path_names(path))

    def _leader(self, shares: Floats) -> int:
        """The cluster that alone has something or has it clearly more often, or else 0."""
        differs = abs(shares[0] - shares[1]) >= MORE_FREQUENT or not shares.all()
        return self._numbers[int(shares.argmax())] if differs else 0

    def _medians(self, path: int) -> list[float]:
        return [flow.step_times.median(path) for flow in self._flows]

    def _delay(self, path: int) -> tuple[int, float] | None:
        """The side on which a path is slower, and the share of its time that this costs."""
        medians = self._medians(path)
        side = int(medians[1] > medians[0])
        steps = [flow.paths.occurrences[path] for flow in self._flows]
        if min(steps) < LEAST_STEPS or not medians[side] > SLOWER * medians[1 - side]:
            return None
        cost = (medians[side] - medians[1 - side]) * steps[side] / self._flows[side].seconds
        return (side, cost) if cost >= LEAST_DELAY else None

    def _box(self, code: int) -> Box:
        shares = self._activity_shares[code]
        return Box(
            key=code,
            name=self._atlas.label(code),
            figures={"cases": " | ".join(map(percent, shares))},
            cluster=self._leader(shares),
            badge=True,
            dashed=not shares.all(),
        )

    def _arrow(self, path: int) -> Arrow:
        shares = self._path_shares[path]
        source, target = self._atlas.keys(path)
        leader = self._leader(shares)
        return Arrow(
            source=source,
            target=target,
            figures={"cases": " | ".join(map(percent, shares))},
            weight=float(shares.max()),
            note=" | ".join(map(short_span, self._medians(path))) if path in self._delays else "",
            colour=palette.cluster(leader) if leader else None,
            dashed=not shares.all(),
        )
