"""The column names that process-mining tools give each role, and finding the header by them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from cotrace._utils.errors import InputError, listing, spell
from cotrace.io.options import ReadOptions
from cotrace.values.times import resembles_date

ROWS_SEARCHED = 50
"""How far down the header may be. Titles and filters take a few rows; more only cost time."""
_NEARLY_FULL = 0.7
"""The share of the fullest row's cells that a header of unknown names has.

With less, a title of several cells passes; with more, a header with a few blank cells does not."""

# Each string is one rank. A column of a higher rank wins; two of the same rank are a question.
_NAMES = {
    "case": (
        "caseconceptname",
        "caseid casekey caseidentifier",
        "case traceid trace casenumber caseno casenr casename processinstanceid processinstance",
    ),
    "activity": (
        "conceptname",
        "activity activityname activityen",
        "activitylabel eventname task taskname workflowmodelelement",
        "event action activityid",
    ),
    "time": (
        "timetimestamp",
        "completetimestamp completiontimestamp endtimestamp timecomplete eventend",
        "timestamp eventtime eventtimestamp",
        "completetime completiontime endtime finishtime completedatetime enddatetime",
        "datetime activitytime completedate completiondate enddate complete completed end",
        "time",
        "eventdate date",
    ),
    "start": (
        "starttimestamp timestart eventstart",
        "starttime startdatetime",
        "startdate start started",
    ),
    "resource": (
        "orgresource",
        "resource resourcename",
        "resourceid originator",
        "user username userid performer employee",
    ),
    "group": ("orggroup",),
    "lifecycle": ("lifecycletransition", "lifecycle lifecycleid registrationtype"),
}
_REPEAT = re.compile(r" \(\d+\)$")
_CASE_PREFIX = re.compile(r"case:|\(case\) ", re.IGNORECASE)


@lru_cache(maxsize=1 << 16)
def plain(name: str) -> str:
    """A name without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def recognised(role: str, columns: Iterable[str]) -> list[str]:
    """The columns with the best-ranked name for a role."""
    names = {c: plain(_REPEAT.sub("", c)) for c in columns}  # a repeat is a rival
    for rank in map(str.split, _NAMES[role]):
        if found := [column for column, name in names.items() if name in rank]:
            return found
    return []


def only(role: str, columns: Iterable[str]) -> str | None:
    """The column that is named like an optional role, if any. Several are a question."""
    found = recognised(role, columns)
    if len(found) > 1:
        raise InputError(
            f"any of {listing(found)} could be the {role}; name one with "
            f"{spell(f'{role}_column')}, or give it 'none'"
        )
    return found[0] if found else None


def unnamed(width: int) -> list[str]:
    """The names of the columns of a table that has no header."""
    return [f"column {number}" for number in range(1, width + 1)]


def case_key(column: str) -> str | None:
    """The case attribute that pm4py's `case:` or Disco's `(case) ` marks a column as."""
    found = _CASE_PREFIX.match(column)
    return column[found.end() :] if found else None


def likeness(row: Sequence[str], options: ReadOptions) -> int:
    """How many roles a row has names for, were it the header; none if it holds a time."""
    cells = {plain(cell[:200]) for cell in row}
    named = {
        "case": options.case_column,
        "activity": [options.activity_column, *options.activity],
        "time": options.time_column,
        "start": [options.start_column],
        "resource": [options.resource_column, options.resource],
    }
    roles = sum(
        not cells.isdisjoint(" ".join(_NAMES[role]).split())
        or any(plain(name) in cells for name in given if name)
        for role, given in named.items()
    )
    is_event = roles and any(":" in cell and resembles_date(cell[:200]) for cell in row)
    return 0 if is_event else roles


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> tuple[int, int]:
    """The header's place among a table's first rows, and its likeness.

    It is the first row with the most names for roles, or failing two such names, the first that
    is nearly as full as any.
    """
    scores = [likeness(row, options) for row in rows]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if max(scores) >= 2 and options.header:
        return scores.index(max(scores)), max(scores)
    nearly_full = _NEARLY_FULL * max(filled)
    place = next(place for place, count in enumerate(filled) if count >= nearly_full)
    return place, scores[place]
