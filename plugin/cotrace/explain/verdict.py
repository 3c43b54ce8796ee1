"""What was measured of a split: whether it comes back, and what its clusters differ in."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.errors import InputError
from cotrace._utils.wording import Phrase, join, percent
from cotrace.clustering.partition import Clustering
from cotrace.clustering.pipeline import rerun
from cotrace.explain.candidates import LEAST_GAP, Candidates, Sides
from cotrace.explain.cases import SEED
from cotrace.explain.profile import Profile
from cotrace.log.sampling import drawn_order
from cotrace.traits.table import flow

HALF_CASES, HALF_EVENTS = 1000, 50_000
"""The most cases and events in a half. Larger halves take longer, and smaller ones miss small
clusters; either way the overlap is lower than the whole log would bear."""
MOST_COMPARED = 30
"""Beyond so many clusters their pairs, which grow with the square, are not compared."""


class Contrast(NamedTuple):
    """The `kind` of trait in which two clusters differ most, and whether in that `alone`.

    The kind is "activities", "loops", "order", "steps" or "nothing". `example` is its best trait,
    and `gap` the greatest difference in the shares of one of its traits.
    """

    kind: str
    gap: float = 0
    alone: bool = False
    example: tuple[str, ...] = ()


def halves(clustering: Clustering) -> list[Ints]:
    """Two random sets of cases that share none; no sets unless the split can be sought again."""
    if clustering.criterion not in ("behaviour", "silhouette") or clustering.options.split:
        return []
    log = clustering.log
    affordable = max(HALF_EVENTS * len(log) // max(log.events, 1), HALF_CASES // 10)
    drawn = drawn_order(log.ids, SEED + 1, 2 * min(HALF_CASES, affordable))
    return [np.sort(drawn[0::2]), np.sort(drawn[1::2])]


def stability(clustering: Clustering, parts: Sequence[Ints]) -> Floats:
    """How well each cluster comes back when each of the `parts` is clustered alone; NaN if unknown.

    A cluster C's overlap in one part is max |C ∩ D| / |C ∪ D| over that part's clusters D, counted
    among its cases (Hennig 2007). The mean is taken over the parts that have a case of C.
    """
    k, overlaps, seen = clustering.partition.k, [], []
    for rows in parts:
        try:
            again = rerun(clustering, rows)
        except InputError:  # too few cases, or too much alike, for k clusters
            return np.full(k, np.nan)
        labels, width = clustering.partition.labels[rows].astype(np.int64), int(again.max()) + 1
        both = np.bincount(labels * width + again, minlength=k * width).reshape(k, width)
        either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
        overlaps.append((both / np.maximum(either, 1)).max(axis=1))
        seen.append(both.any(axis=1))
    counts = np.sum(seen, axis=0) + np.zeros(k)
    return np.where(counts > 0, np.sum(overlaps, axis=0) / np.maximum(counts, 1), np.nan)


def on_stability(overlaps: Floats, clustering: Clustering) -> Iterator[Phrase]:
    """The sentence on the `stability`, if it was to be measured."""
    parts = halves(clustering)
    if not parts:
        return
    if np.isnan(overlaps).all():
        yield Phrase("The log is too small to check the split on two halves of its cases.")
        return
    is_whole = sum(map(len, parts)) == sum(clustering.partition.sizes)
    halved = "Two halves of the cases" if is_whole else f"Two samples of {len(parts[0]):,} cases"
    least, most = map(percent, np.nanquantile(overlaps, [0, 1]).tolist())
    reach = least if least == most else f"{least} to {most}"
    yield Phrase(
        f"{halved}, each clustered afresh, gave these clusters again with an overlap of {reach}, "
        "where 100% means the same cases."
    )


def contrast(candidates: Candidates, first: int, second: int) -> Contrast:
    """What two clusters differ in.

    Activities count before loops and loops before order, since each changes the later ones too. A
    kind must have a trait with at least half the gap that any trait of the flow has.
    """
    sides = Sides(candidates, first, second)
    gaps = np.abs(sides.gaps)
    real = gaps * sides.differs
    by_kind = {
        "activities": candidates.activities,
        "loops": (candidates.kinds == "activity") & ~candidates.activities,
        "order": candidates.kinds == "order",
        "steps": candidates.kinds == "transition",
    }
    greatest = {kind: real[own].max(initial=0) for kind, own in by_kind.items()}
    for kind, own in by_kind.items():
        if 0 < greatest[kind] >= max(greatest.values()) / 2:
            others = [flags for other, flags in by_kind.items() if other not in (kind, "steps")]
            alone = bool(gaps[np.any(others, axis=0)].max(initial=0) < LEAST_GAP / 2)
            best = candidates.traits[int(np.argmax(real * own))]
            return Contrast(kind, float(gaps[own].max()), alone, best.activities)
    return Contrast("nothing")


def on_contrasts(candidates: Candidates) -> Iterator[Phrase]:
    """Sentences on what the clusters differ in. Those with much the same activities go together."""
    filled = np.flatnonzero(candidates.sizes).tolist()
    if len(filled) < 2:
        yield Phrase("All cases are in one cluster.")
    if not 2 <= len(filled) <= MOST_COMPARED:
        return
    pairs = {pair: contrast(candidates, *pair) for pair in combinations(filled, 2)}
    alike = {pair for pair, found in pairs.items() if found.kind != "activities"}
    groups: list[list[int]] = []
    for cluster in filled:
        home = next((g for g in groups if all((other, cluster) in alike for other in g)), None)
        if home is None:
            groups.append(home := [])
        home.append(cluster)
    for group in (group for group in groups if len(group) > 1):
        found = [pairs[pair] for pair in combinations(group, 2)]
        numbers = join([Phrase(str(cluster + 1)) for cluster in group], ", ", " and ")
        subject = "the clusters" if len(groups) == 1 else f"clusters {numbers}"
        likeness = _likeness(found).relabelled(candidates.cases.labels)
        yield likeness.within(f"The traces of {subject} {{}}.")
    if not alike:
        points = math.floor(round(100 * min(each.gap for each in pairs.values()), 6))
        yield Phrase(
            "The clusters differ in their activities: between any two, some activity's share of "
            f"the cases differs by {'' if points == 100 else 'at least '}{points} points."
        )
    elif len(groups) > 1 and alike == {p for group in groups for p in combinations(group, 2)}:
        yield Phrase("Otherwise the clusters differ in their activities.")
    else:
        return
    yield _on_common_activities(candidates).relabelled(candidates.cases.labels)


def _on_common_activities(candidates: Candidates) -> Phrase:
    """The activities that most cases of every cluster have, as the branches of one process do."""
    traits, sizes = flow(candidates.cases.log.traces), candidates.sizes
    having = traits.counts(candidates.labels, len(sizes))[sizes > 0, : len(traits.names)]
    least = (having / sizes[sizes > 0, None]).min(axis=0)
    common = int(np.count_nonzero(least > 1 / 2))
    if not common:
        return Phrase("No activity is in most cases of every cluster.")
    subject = "{} is" if common == 1 else f"{common} activities, such as {{}}, are each"
    said = f"Yet {subject} in most cases of every cluster, as in the branches of one process."
    return Phrase(said, (traits.names[least.argmax()],))


def _likeness(contrasts: Sequence[Contrast]) -> Phrase:
    """What is said of clusters of which no two differ mainly in their activities."""
    examples = {each.kind: each.example for each in reversed(contrasts)}
    ways = []
    if "steps" in examples:
        ways.append(Phrase("the order of their steps"))
    elif "order" in examples:
        way = "the order of steps that may be parallel (such as {} and {})"
        ways.append(Phrase(way, tuple(sorted(examples["order"]))))
    if "loops" in examples:
        ways.append(Phrase("how often a loop is taken (as with {})", examples["loops"]))
    if not ways:
        return Phrase("do not differ clearly in any activity, loop or order of steps")
    is_all = all(each.alone for each in contrasts if each.kind != "nothing")
    return join(ways, " and in ").within(f"differ {'only' if is_all else 'mainly'} in {{}}")


def on_attributes(profiles: Sequence[Profile]) -> Iterator[Phrase]:
    """A sentence if each cluster is, but for a few cases, one value of the same attribute."""
    rules = [p.data_rule for p in profiles if p.data_rule and p.data_rule.is_filter]
    keys = {rule.terms[0].trait.attribute or "" for rule in rules}
    if len(rules) == len(profiles) and len(keys) == 1:
        least = min(min(rule.precision, rule.recall) for rule in rules)
        nearly = "exactly" if least == 1 else "nearly"
        yield Phrase(f"The attribute {{}} gives {nearly} the same groups.", (*keys,))


def agreement(silhouette: float) -> str:
    """What a view's silhouette says of the split. Below 0.25 it shows no structure, by custom."""
    shown = round(silhouette, 2)
    if shown >= 0.25:
        return "agrees"
    return "partly agrees" if shown >= 0.1 else "does not agree"
