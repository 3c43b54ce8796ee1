"""From cuts to changes: which are the log's end, which belong together, and how long each took.

While a process changes gradually, each case follows the new version with a chance that rises from
0 to 1, or both versions run side by side. A search for steady stretches cuts such a passage into
steps, each of which is a mixture of its neighbours. A change can also reach the traits one after
another, as when the cases in progress keep their old beginning and get the new ending.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace.timeline.cuts import Table, likeness, telling
from cotrace.timeline.edges import Spans
from cotrace.timeline.periods import LARGE, matters
from cotrace.traits.evidence import evidence, needed

_TAIL = 1 / 8
"""Among this last share of the cases, to stop early is to be unfinished, however long ago that was.
A larger share would hide more of the changes that drop a process's last step."""
_CLOSE = 1 / 4
"""Changes may be stages of one if they lie within this part of each version around them. With a
larger part, more true versions between two changes would be told as a passage."""
_GONE = 1 / 10
"""A trait came or went if one of its shares is below this part of the other, which noise can be."""
_STEPS = 16
"""The places tried for each end of a passage. They lie closer together near the cut."""
_ROUNDS = 4
"""The rounds of EM that fit the two versions under each candidate passage."""


class Passage(NamedTuple):
    """The positions at which a change began, mainly came, and ended; equal if it was sudden."""

    first: int
    middle: int
    stop: int


def without_the_end(table: Table, bounds: list[int], spans: Spans, ends: Flags) -> list[int]:
    """Drop the cuts that the log's end accounts for. After the last such, the cases go too.

    `ends` marks the traits that a case gains by being cut short.
    """
    kept, (first, stop) = bounds[:1], bounds[:2]
    for cut, following in pairwise(bounds[1:]):
        if _is_beyond_the_end(table, slice(first, stop), slice(cut, following), spans, ends):
            kept.append(cut)
            first, stop = cut, following
    return [*kept, stop]


def _is_beyond_the_end(table: Table, old: slice, new: slice, spans: Spans, ends: Flags) -> bool:
    """Whether the `new` cases differ from anything that the log's end could make of the `old`.

    Cut short, the old cases keep at least the traits of those that finish in time. They gain none
    but an early ending, unless only the quick ones are exported. Later cases may be slower than
    the old ones were, so the quick ones are those that need a part of the time left.
    """
    is_tail = new.start >= (1 - _TAIL) * len(spans.starts)
    earlier, time_left = spans.take(old), spans.end - spans.starts[new]
    finishing = np.zeros(len(earlier.starts)) if is_tail else earlier.finishing(time_left)
    if finishing.min() == 1:
        return True
    quick = [earlier.finishing(time_left * part) for part in (1 / 2, _TAIL if is_tail else 1)]
    sizes = old.stop - old.start, new.stop - new.start
    least, whole, *selected = (
        table.counts([old.start, old.stop], weights)[0] / sizes[0]
        for weights in (finishing, None, *(each / max(each.mean(), 1e-9) for each in quick))
    )
    most = np.max([np.where(ends, least + 1 - finishing.mean(), whole), *selected], axis=0)
    [having] = table.counts([new.start, new.stop])
    expected = np.clip(having / sizes[1], np.min([least, *selected], axis=0), most)
    strength = evidence((expected * sizes[0], having), sizes) / table.dispersion
    shares = having / sizes[1]
    is_certain = strength > needed(int(np.count_nonzero(matters(whole, shares))))
    # In the tail, a change is the log's end if that accounts for most of it, and for all that came.
    slight = LARGE * np.abs(shares - whole).max() if is_tail else 0
    stands_out = (np.abs(shares - expected) > slight) | _came_or_went(table, expected, shares)
    return bool(np.any(is_certain & matters(expected, shares) & stands_out))


def passages(table: Table, bounds: list[int]) -> list[Passage]:
    """The changes that these bounds stand for, with the steps of a gradual one joined."""
    bounds, place = list(bounds), 1
    while place < len(bounds) - 2:
        joined = _joined(table, *bounds[place - 1 : place + 3])
        if joined is None:
            place += 1
        else:
            bounds[place : place + 2] = [joined]
            place = max(place - 1, 1)
    found, first = [], bounds[0]
    for cut, stop in pairwise(bounds[1:]):
        classes = likeness(table, first, cut, stop, telling(table, first, cut, stop))
        found.append(_likeliest_passage(table, first, cut, classes)[0])
        first = found[-1].stop
    return _with_stages_joined(table, bounds[0], found, bounds[-1])


def _with_stages_joined(table: Table, first: int, found: list[Passage], stop: int) -> list[Passage]:
    """Join each run of changes that are stages of one. That mainly came with its largest stage."""
    if len(found) < 2:
        return found
    stops = [*(passage.first for passage in found[1:]), stop]
    joined, place = [], 0
    while place < len(found):
        stages = found[place : place + 1]
        for last in range(place + 1, len(found)):
            reach = (found[last].middle - found[place].middle) / _CLOSE
            if reach > found[place].middle - first:
                break
            run = found[place : last + 1]
            if reach <= stops[last] - found[last].middle and _are_stages(
                table, first, run, stops[last]
            ):
                stages = run
        place += len(stages)
        counts = table.counts([first, *(stage.middle for stage in stages), stops[place - 1]])
        moves = np.abs(np.diff(counts / counts[:, -1:], axis=0)).sum(axis=1)
        joined.append(Passage(stages[0].first, stages[moves.argmax()].middle, stages[-1].stop))
        first = stages[-1].stop
    return joined


def _are_stages(table: Table, first: int, run: list[Passage], stop: int) -> bool:
    """Whether the cases between some changes that are close together make no version.

    They make one if they have something of their own that is not slight beside the whole change.
    So they do if each change suddenly brings or ends a trait, unless they only move the same
    traits further.
    """
    counts = table.counts([first, *(passage.middle for passage in run), stop])
    sizes = counts[:, -1:]
    shares, threshold = counts / sizes, needed(int(np.count_nonzero(counts.sum(axis=0))))
    between = np.clip(shares, shares[[0, -1]].min(axis=0), shares[[0, -1]].max(axis=0))
    around = sizes[[0, -1]].min()
    is_own = evidence((counts, between * around), (sizes, around)) > threshold
    is_marked = np.abs(shares - between) > LARGE * np.abs(shares[-1] - shares[0]).max()
    if np.any(is_own & (is_marked | _came_or_went(table, between, shares))):
        return False
    moved = evidence((counts[:-1], counts[1:]), (sizes[:-1], sizes[1:])) > threshold
    are_sudden = all(passage.first == passage.stop for passage in run)
    are_outright = (moved & _came_or_went(table, shares[:-1], shares[1:])).any(axis=1).all()
    go_one_way = moved.sum(axis=0).max() > 1 and not is_own.any()
    return go_one_way or not (are_sudden and are_outright)


def _came_or_went(table: Table, one: Floats, other: Floats) -> Flags:
    """Whether one of a trait's two shares is large and the other nearly none.

    An activity, or a way to start, counts twice, as it does in words.
    """
    low, high = np.minimum(one, other), np.maximum(one, other)
    return (low < _GONE * high) & ((high - low) * np.where(table.parents < 0, 2, 1) >= LARGE)


def _joined(table: Table, first: int, left: int, right: int, stop: int) -> int | None:
    """One cut in place of two, if the cases between them are a passage and no version.

    They must be a mixture of their neighbours, and be few or change as steadily as a ramp.
    """
    counts = table.counts([first, left, right, stop])
    sizes = counts[:, -1]
    old, middle, new = counts / sizes[:, None]
    threshold = needed(int(np.count_nonzero(old + new)))
    columns = np.flatnonzero(evidence(counts[::2], sizes[::2]) > threshold)
    if not len(columns):
        return None
    step = (new - old)[columns]
    part_new = np.clip(step @ (middle - old)[columns] / (step @ step), 0, 1)
    mixed = old + part_new * (new - old)
    known_from = 1 / ((1 - part_new) ** 2 / sizes[0] + part_new**2 / sizes[2])
    misfit = evidence((counts[1], mixed * known_from), (sizes[1], known_from))
    if np.any((misfit > threshold) & matters(mixed, middle)):
        return None
    cut = int(table.nearest(right - part_new * (right - left)))
    if 2 * sizes[1] < min(sizes[0], sizes[2]):
        return cut
    classes = likeness(table, first, cut, stop, columns)
    steps = _class_counts(classes, np.array([first, left, right, stop]))
    as_steps = _log_likelihood(steps, steps / sizes[:, None])
    _, as_passage = _likeliest_passage(table, first, cut, classes, on_trial=True)
    return cut if as_steps - as_passage < needed(len(classes)) else None


def _likeliest_passage(
    table: Table, first: int, cut: int, classes: Ints, *, on_trial: bool = False
) -> tuple[Passage, float]:
    """The passage around a cut that best explains the cases' classes, and its log-likelihood.

    It is sudden unless a gradual one is better beyond chance. Where steps are `on_trial` as parts
    of a ramp, it is a ramp, which may take the whole stretch.
    """
    stop, reach = first + len(classes), np.linspace(0, 1, _STEPS + 1) ** 2
    lefts = np.unique(table.nearest(cut - reach * (cut - first)))
    rights = np.unique(table.nearest(cut + reach * (stop - cut)))
    bounds = np.union1d(lefts, rights)
    if not on_trial:  # a version must remain on each side
        lefts = lefts[(lefts >= first + table.least) | (lefts == cut)]
        rights = rights[(rights <= stop - table.least) | (rights == cut)]
    counts, middles = _class_counts(classes, bounds), (bounds[:-1] + bounds[1:]) / 2
    firsts, stops = (grid.ravel() for grid in np.meshgrid(lefts[::-1], rights))
    part_new = np.clip(
        (middles - firsts[:, None]) / np.maximum(stops - firsts, 1e-9)[:, None], 0, 1
    )
    if not on_trial:
        part_new = np.vstack([part_new, np.where(part_new % 1, 1 / 2, part_new)])
    parts = np.stack([1 - part_new, part_new], axis=2)  # candidates × blocks × the two versions
    versions = _class_counts(classes, np.array([first, cut, stop])) + 1e-9
    for _ in range(_ROUNDS):
        versions = versions / versions.sum(axis=-1, keepdims=True)
        shares = parts @ versions
        versions = versions * (parts.swapaxes(1, 2) @ (counts / shares)) + 1e-9
    fits = _log_likelihood(counts, shares)
    best = int(fits.argmax())
    chosen = best % len(firsts) if fits[best] - fits[0] > needed(_STEPS) else 0
    left, right = int(firsts[chosen]), int(stops[chosen])
    return Passage(left, int(table.nearest((left + right) // 2)), right), float(fits[best])


def _class_counts(classes: Ints, bounds: Ints) -> Floats:
    """For each block between two bounds, its cases of each class."""
    blocks, width = len(bounds) - 1, int(classes.max()) + 1
    cells = np.repeat(np.arange(blocks), np.diff(bounds)) * width + classes
    return np.bincount(cells, minlength=blocks * width).reshape(blocks, width).astype(float)


def _log_likelihood(counts: Floats, shares: Floats) -> Floats:
    fits: Floats = (counts * np.log(np.maximum(shares, 1e-300))).sum(axis=(-2, -1))
    return fits
