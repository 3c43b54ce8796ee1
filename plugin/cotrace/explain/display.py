"""An explanation in words, as the blocks that the page, the terminal and ProM all draw."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from cotrace._utils.arrays import Floats
from cotrace._utils.errors import counted
from cotrace._utils.wording import Phrase, join, number, percent, span
from cotrace.document import (
    Block,
    Case,
    Cell,
    Cluster,
    Noted,
    Paragraph,
    Section,
    Share,
    Steps,
    Table,
)
from cotrace.explain.differences import MOST_ROWS, Difference
from cotrace.explain.measured import Measured
from cotrace.explain.performance import TimeShare
from cotrace.explain.profile import Comparison, Example, Profile

SHOWN = 4
"""The rows of a list that are shown before the reader asks for the rest. Attributes get half."""
MOST_LISTED = 30
"""The clusters that a table lists until the reader asks for all."""
_FIGURES: dict[str, tuple[Callable[[float], str], tuple[str, ...]]] = {
    "amount": (partial(number, digits=4), ("sum", "mean", "median")),
    "time": (span, ("median", "mean")),
    "rate": (percent, ("rate",)),
}
"""For each kind of measure, how its figures are written, and which are shown."""


def clusters(profiles: Sequence[Profile], stability: Floats) -> Table:
    """A row for each cluster, with how well its name fits it."""
    columns: dict[str, list[Cell]] = {
        "Cluster": [Noted(Cluster(p.number, p.title), p.sentence) for p in profiles],
        "Cases": [f"{p.size:,}" for p in profiles],
        "Share": [Share(p.share, p.number) for p in profiles],
        "Median time": [span(p.duration) for p in profiles],
        "Median events": [number(p.length) for p in profiles],
        "Overlap": list(map(percent, stability.tolist())),
    }
    return _table(columns, "t")


def verdict(findings: Sequence[Phrase]) -> list[Block]:
    """The sentences on the split as a whole."""
    return [Paragraph(join(findings, " "), "finding")] if findings else []


def cluster(profile: Profile) -> Section:
    """What sets one cluster apart, its commonest variant and a typical case."""
    key, number = f"cluster-{profile.number}", profile.number
    if profile.typical is None:
        return Section(key, profile.title, [Paragraph("It has no cases.")], number)
    size = f"{counted(profile.size, 'case')} in {counted(profile.variant_count, 'variant')}."
    blocks: list[Block] = [Paragraph(size)]
    of_data = [row for row in profile.differences if row.term.trait.attribute is not None]
    of_behaviour = [row for row in profile.differences if row.term.trait.attribute is None]
    for title, rows in (("What sets it apart", of_behaviour), ("Its attributes", of_data)):
        if rows:
            header = (title, "Its cases", "The others")
            cells = [_row(row, number, 0, alike=1) for row in rows]
            shown = SHOWN if rows is of_behaviour else SHOWN // 2
            blocks.append(Table(header, cells, "tnn", shown=shown))
    return Section(key, profile.title, [*blocks, _traces(profile, profile.typical)], number)


def _traces(profile: Profile, typical: Example) -> Table:
    """The typical case, below the commonest variant if that is another and not rare."""
    terms = [row.term for row in profile.differences[:SHOWN]]
    terms += profile.rule.terms if profile.rule else ()
    telling = {profile.labels[name] for term in terms for name in term.trait.activities}

    def steps(activities: Sequence[str]) -> Steps:
        return Steps([profile.labels[name] for name in activities], telling)

    top, remarks = profile.variants[0], ["typical"]
    rows: list[list[Cell]] = []
    if not math.isnan(typical.duration):
        remarks.append(span(typical.duration))
    if top.activities == typical.activities:
        remarks.append(f"{percent(top.share)} take these steps")
    elif top.cases > 1 and top.share >= 0.05:
        rows.append([percent(top.share), steps(top.activities)])
    case = Case(typical.case or "a case", typical.position)
    rows.append([Noted(case, ", ".join(remarks)), steps(typical.activities)])
    return Table(("Cases", "Steps"), rows, "tt")


def _row(row: Difference, first: int, second: int, alike: int | None = None) -> list[Cell]:
    said = Noted(row.phrase, row.remark(alike))
    return [said, Share(row.inside, first), Share(row.outside, second)]


def measures(
    measured: Sequence[Measured], profiles: Sequence[Profile], notes: Sequence[Phrase]
) -> list[Block]:
    """A row for each figure that was asked for, a column for each cluster, and their counting."""
    if not measured:
        return []
    rows: list[list[Cell]] = []
    for each in measured:
        written, names = _FIGURES[each.kind]
        for name in names:
            rows.append([each.label, name, *(written(own[name]) for own in each.clusters)])
        known = [own["cases"] for own in each.clusters]
        if known != [profile.size for profile in profiles]:
            rows.append([each.label, "cases", *(f"{cases:,}" for cases in known)])
    header: list[Cell] = ["Measure", "", *(Cluster(profile.number) for profile in profiles)]
    table = Table(header, rows, "tt" + "n" * len(profiles))
    return [table, Paragraph(join(notes, " "), "note")] if notes else [table]


def time(profiles: Sequence[Profile], notes: Sequence[Phrase]) -> list[Block]:
    """A row for each cluster: how long its cases last, and where that time goes."""
    timed = [profile for profile in profiles if profile.time]
    if not timed:
        return []
    columns: dict[str, list[Cell]] = {
        "Cluster": [Cluster(p.number) for p in timed],
        "Takes the most time": [_longest(p.time[0]) for p in timed],
        "Middle half of the cases": [" to ".join(map(span, p.durations[1:4:2])) for p in timed],
        "Time within activities": [percent(p.working_share) for p in timed],
        "Time in repeated work": [percent(p.repeated_share) for p in timed],
    }
    return [_table(columns, "tt"), *(Paragraph(note, "note") for note in notes)]


def _longest(place: TimeShare) -> Noted:
    """With its count, since a few stragglers can hold most of a cluster's time."""
    each = f"{place.count:,} × {span(place.mean)} on average"
    if place.count == 1:
        each = f"once, for {span(place.mean)}"
    return Noted(place.phrase, f"{percent(place.share)} of its time: {each}")


def _table(columns: dict[str, list[Cell]], kinds: str) -> Table:
    """The columns that have any figure. Those after the given `kinds` are of figures."""
    columns = {name: cells for name, cells in columns.items() if set(cells) != {"–"}}
    rows = list(zip(*columns.values(), strict=True))
    return Table(list(columns), rows, kinds.ljust(len(columns), "n"), shown=MOST_LISTED)


def comparison(found: Comparison, labels: Mapping[str, str], first: int, second: int) -> Section:
    """All that one of two clusters alone has, has more often, or takes longer for."""
    sides = [Cluster(first), Cluster(second)]
    tables: list[tuple[str, list[list[Cell]]]] = []
    for side in (first, second):
        own = [row for row in found.differences if (row.effect > 0) == (side == first)]
        only = [_row(row, first, second) for row in own if not min(row.inside, row.outside)]
        more = [_row(row, first, second) for row in own if min(row.inside, row.outside)]
        slower = [shift for shift in found.times if shift.rose == (side == second)]
        times: list[list[Cell]] = [[s.subject.relabelled(labels), *s.figures] for s in slower]
        tables += [
            (f"Only in cluster {side}", only),
            (f"More frequent in cluster {side}", more),
            (f"Slower in cluster {side} (medians)", times),
        ]
    blocks: list[Block] = [
        Table([name, *sides], rows, "tnn", shown=SHOWN) for name, rows in tables if rows
    ]
    if len(found.differences) == MOST_ROWS:
        blocks.append(Paragraph(f"These are the {MOST_ROWS} largest differences.", "note"))
    nothing = Paragraph("Nothing differs much in frequency or in time.")
    title = f"Clusters {first} and {second} compared"
    return Section(f"compare-{first}-{second}", title, blocks or [nothing])
