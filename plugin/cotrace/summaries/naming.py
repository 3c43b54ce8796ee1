"""Readable names for topics, from their most frequent activities."""

import re
from collections.abc import Sequence

import numpy as np

from cotrace.arrays import Ints

_LONGEST = 60
_LIFECYCLE = re.compile(r"\+(start|complete|schedule|assign|suspend|resume)$", re.IGNORECASE)


def topic_names(names: Sequence[str], groups: Ints, counts: Ints) -> list[str]:
    """A distinct name for each group of symbols, such as `Pick, Pack and 3 more`."""
    members: list[list[str]] = [[] for _ in range(int(groups.max()) + 1)]
    for symbol in np.argsort(-counts, kind="stable").tolist():
        members[groups[symbol]].append(names[symbol])
    taken = set(names)
    found = []
    for group in members:
        name = group[0] if len(group) == 1 else _unused(_joined(group), taken)
        taken.add(name)
        found.append(name)
    return found


def _joined(members: list[str]) -> str:
    """The first one or two members, with an activity's lifecycle steps counted as one."""
    words = list(dict.fromkeys(_LIFECYCLE.sub("", member) for member in members))
    shown = words[:2] if len(", ".join(words[:2])) <= _LONGEST else words[:1]
    rest = len(words) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")


def _unused(name: str, taken: set[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate
