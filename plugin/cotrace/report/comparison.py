"""Two clusters against each other on one map."""

from cotrace._utils.wording import percent
from cotrace.document import palette
from cotrace.explain.explanation import Explanation
from cotrace.report.layout import Arrow, Box, Diagram
from cotrace.report.maps import MARKED_EFFECT, Atlas, short_span
from cotrace.report.ranking import Link
from cotrace.timeline.periods import DURATION

KEY = (
    "Coloured: 20 points more common in that cluster or, if dashed, only in it. "
    "Red: median times that differ."
)
_DASHED = "6 3"


class Pair:
    """Two clusters, on the essential paths of both their maps."""

    def __init__(self, atlas: Atlas, explanation: Explanation, numbers: tuple[int, int]) -> None:
        self._atlas, self._numbers = atlas, numbers
        self._flows = [atlas.flows[number] for number in numbers]
        self._names = explanation.cases.log.activity.names
        self._delays = {
            shift.trait.key: f"{short_span(shift.before)} | {short_span(shift.after)}"
            for shift in explanation.compare(*numbers).times
            if shift.trait != DURATION
        }
        links = {link[:2]: link for number in numbers for link in atlas.links(number, 0)}
        self.diagram = Diagram(
            [self._box(code) for code in atlas.activities(links.values())],
            [self._arrow(link) for link in links.values()],
            " against ".join(map(atlas.title, numbers)),
        )

    def _box(self, code: int) -> Box:
        shares = [float(flow.activities.cases[code]) / flow.size for flow in self._flows]
        return Box(
            key=code,
            name=self._atlas.label(code),
            figures={"cases": " | ".join(map(percent, shares))},
            note=self._delays.get(self._names[code], ""),
            cluster=self._leader(shares),
            badge=True,
            dashes="" if all(shares) else _DASHED,
        )

    def _arrow(self, link: Link) -> Arrow:
        source, target = self._atlas.keys(link)
        paths = [flow.path(link.source, link.target) for flow in self._flows]
        shares = [
            0 if path is None else float(flow.paths.cases[path]) / flow.size
            for flow, path in zip(self._flows, paths, strict=True)
        ]
        if not any(shares):
            return Arrow(source=source, target=target, dashes="2 4")
        leader, delay, both = self._leader(shares), "", " | ".join(map(percent, shares))
        if min(source, target) >= 0:
            delay = self._delays.get((self._names[source], self._names[target]), "")
        return Arrow(
            source=source,
            target=target,
            figures={"cases": both} if leader or delay else {},
            tip=both,
            weight=max(shares),
            note=delay,
            colour=palette.cluster(leader) if leader else None,
            dashes="" if all(shares) else _DASHED,
        )

    def _leader(self, shares: list[float]) -> int:
        """The cluster that alone has something or has it clearly more often, or else 0."""
        first, second = shares
        differs = abs(first - second) >= MARKED_EFFECT or not all(shares)
        return self._numbers[second > first] if differs else 0
