"""An explanation in words, as the blocks that the page, the terminal and ProM all draw."""

import math
from collections.abc import Sequence
from typing import Protocol

from cotrace._utils.errors import counted
from cotrace._utils.wording import Phrase, join, percent, span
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
from cotrace.explain.profile import Comparison, Example, Profile

SHOWN = 4
"""The rows of a list that are shown before the reader asks for the rest. Attributes get half."""


class Explained(Protocol):
    """What is drawn of an `Explanation`, which prints itself with this module."""

    profiles: list[Profile]
    measured: Sequence[Measured]

    @property
    def findings(self) -> list[Phrase]:
        """The sentences on the split as a whole."""

    @property
    def time_notes(self) -> list[Phrase]:
        """What a reader of the times should know."""

    def compare(self, first: int, second: int) -> Comparison:
        """What differs between two clusters."""


def sections(explanation: Explained) -> list[Section]:
    """All but the comparisons, as `print` shows it."""
    blocks = [*verdict(explanation), *measures(explanation), *time(explanation)]
    return [Section("findings", "", blocks), *map(cluster, explanation.profiles)]


def verdict(explanation: Explained) -> list[Block]:
    """The sentences on the split as a whole."""
    findings = explanation.findings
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


def measures(explanation: Explained) -> list[Block]:
    """A row for each figure that was asked for, a column for each cluster, and their counting."""
    measured, sizes = explanation.measured, [profile.size for profile in explanation.profiles]
    if not measured:
        return []
    rows: list[list[Cell]] = []
    for each in measured:
        for name in each.clusters[0].figures:
            rows.append([each.label, name, *(own.figures[name] for own in each.clusters)])
        if [own.known for own in each.clusters] != sizes:
            rows.append([each.label, "cases", *(f"{own.known:,}" for own in each.clusters)])
    header: list[Cell] = ["Measure", "", *(Cluster(number + 1) for number in range(len(sizes)))]
    notes = list(dict.fromkeys(filter(None, (each.note for each in measured))))
    table = Table(header, rows, "tt" + "n" * len(sizes))
    return [table, Paragraph(join(notes, " "), "note")] if notes else [table]


def time(explanation: Explained) -> list[Block]:
    """A row for each cluster: where most of its time goes, and how much to work and to repeats."""
    timed = [profile for profile in explanation.profiles if profile.time]
    if not timed:
        return []
    largest = [profile.time[0] for profile in timed]
    remarks = [f"{percent(t.share)} of its time; {span(t.mean)} on average" for t in largest]
    columns: dict[str, list[Cell]] = {
        "Cluster": [Cluster(p.number) for p in timed],
        "Takes the most time": list(map(Noted, [t.phrase for t in largest], remarks)),
        "Time within activities": [percent(p.working_share) for p in timed],
        "Time in repeated work": [percent(p.repeated_share) for p in timed],
    }
    columns = {name: cells for name, cells in columns.items() if any(c != "–" for c in cells)}
    rows = list(zip(*columns.values(), strict=True))
    table = Table(list(columns), rows, "tt".ljust(len(columns), "n"))
    return [table, *(Paragraph(note, "note") for note in explanation.time_notes)]


def comparison(explanation: Explained, first: int, second: int) -> Section:
    """All that one of two clusters alone has, has more often, or takes longer for."""
    found = explanation.compare(first, second)
    sides = [Cluster(first), Cluster(second)]
    tables: list[tuple[str, list[list[Cell]]]] = []
    for number, slower in zip((first, second), found.slower, strict=True):
        own = [row for row in found.differences if (row.effect > 0) == (number == first)]
        whole = [row.medians for row in own if row.kind == "duration" and row.medians]
        own = [row for row in own if row.kind != "duration"]
        only = [_row(row, first, second) for row in own if not min(row.inside, row.outside)]
        more = [_row(row, first, second) for row in own if min(row.inside, row.outside)]
        times: list[list[Cell]] = [["the whole case", *map(span, both)] for both in whole]
        times += [[a.phrase, span(a.median), span(b.median)] for a, b in slower]
        tables += [
            (f"Only in cluster {number}", only),
            (f"More frequent in cluster {number}", more),
            (f"Slower in cluster {number} (medians)", times),
        ]
    blocks: list[Block] = [
        Table([name, *sides], rows, "tnn", shown=SHOWN) for name, rows in tables if rows
    ]
    if len(found.differences) == MOST_ROWS:
        blocks.append(Paragraph(f"These are the {MOST_ROWS} largest differences.", "note"))
    nothing = Paragraph("Nothing differs much in frequency or in time.")
    title = f"Clusters {first} and {second} compared"
    return Section(f"compare-{first}-{second}", title, blocks or [nothing])
