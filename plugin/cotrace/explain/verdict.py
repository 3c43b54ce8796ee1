"""What was measured of a split: whether it comes back, and what its clusters differ in."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.errors import InputError
from cotrace._utils.wording import Phrase, join, percent
from cotrace.clustering.partition import Clustering
from cotrace.clustering.pipeline import rerun
from cotrace.explain.candidates import LEAST_GAP, Candidates
from cotrace.explain.cases import SEED
from cotrace.explain.profile import Profile
from cotrace.log.sampling import drawn_order
from cotrace.traits.trait import ORDER, Trait

HALF_CASES, HALF_EVENTS = 1000, 50_000
"""The most cases and events in a half. Larger halves take longer, and smaller ones miss small
clusters; either way the overlap is lower than the whole log would bear."""
MOST_LISTED = 8
"""More clusters than this are counted in a sentence, and not listed."""
MOST_COMPARED = 30
"""Beyond so many clusters their pairs, which grow with the square, are not compared."""

Kind = Literal["activities", "loops", "order", "nothing"]


class Contrast(NamedTuple):
    """What two clusters differ in most, whether in that `alone`, and the best trait for it.

    `gap` is the greatest difference between their shares of a trait of that kind.
    """

    kind: Kind
    gap: float = 0
    alone: bool = False
    example: Trait | None = None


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


def on_stability(overlaps: Floats, parts: Sequence[Ints], cases: int) -> Iterator[Phrase]:
    """The sentence that gives the `stability`, measured on parts of so many cases in all."""
    known = np.flatnonzero(~np.isnan(overlaps))
    if not len(known):
        if parts:
            yield Phrase("The log is too small to check the split on two halves of its cases.")
        return
    is_whole = sum(map(len, parts)) == cases
    halved = "two halves of the cases" if is_whole else f"two samples of {len(parts[0]):,} cases"
    shown = [percent(overlaps[cluster]) for cluster in known]
    if len(set(shown)) == 1 and len(known) == len(overlaps):
        said = f"each cluster comes back with an overlap of {shown[0]}"
    elif len(known) > MOST_LISTED:
        worst, best = known[overlaps[known].argmin()], overlaps[known].max()
        least = f"{percent(overlaps[worst])} (cluster {worst + 1})"
        said = f"the clusters come back with overlaps from {least} to {percent(best)}"
    else:
        numbers = [f"cluster {known[0] + 1}", *(known[1:] + 1)]
        each = [Phrase(f"{share} ({n})") for share, n in zip(shown, numbers, strict=True)]
        said = f"the clusters come back with overlaps of {join(each, ', ', ' and ')}"
    yield Phrase(f"When {halved} are clustered apart, {said}.")


def contrast(candidates: Candidates, first: int, second: int) -> Contrast:
    """What two clusters differ in.

    Activities count before loops and loops before order, since each changes the later ones too. A
    kind must have a trait with at least half the gap that any trait of the flow has.
    """
    having, known = candidates.sides(first, second)
    gaps = np.abs(np.subtract(*(having / np.maximum(known, 1))))
    real = gaps * ((gaps >= LEAST_GAP) & candidates.are_real(having, known))
    kinds = candidates.kinds
    by_kind: list[tuple[Kind, Flags]] = [
        ("activities", candidates.activities),
        ("loops", (kinds == "activity") & ~candidates.activities),
        ("order", kinds == "order"),
        ("order", kinds == "transition"),
    ]
    flow = (kinds == "activity") | (kinds == "order") | (kinds == "transition")
    for kind, own in by_kind:
        if 0 < real[own].max(initial=0) >= real[flow].max() / 2:
            best = int(np.argmax(np.where(own & (real > 0), real - candidates.costs, -1)))
            others = [flags for other, flags in by_kind[:3] if other != kind]  # all change steps
            alone = bool(gaps[np.any(others, axis=0)].max(initial=0) < LEAST_GAP / 2)
            return Contrast(kind, float(gaps[own].max()), alone, candidates.traits[best])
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
        subject = _subject(group, len(filled))
        yield _likeness(found).relabelled(candidates.cases.labels).within(f"{subject} {{}}.")
    said = {pair for group in groups for pair in combinations(group, 2)}
    if not alike:
        points = math.floor(round(100 * min(each.gap for each in pairs.values()), 6))
        least = (
            f"{points} points" if points == 100 or len(pairs) == 1 else f"{points} points or more"
        )
        yield Phrase(
            "The clusters differ in their activities: each pair has an activity whose share of the "
            f"cases differs by {least}."
        )
    elif len(groups) > 1 and said == alike:
        yield Phrase("Otherwise the clusters differ in their activities.")


def _likeness(contrasts: Sequence[Contrast]) -> Phrase:
    """What is said of clusters of which no two differ mainly in their activities."""
    told = [each for each in contrasts if each.example is not None]
    if not told:
        return Phrase("do not differ clearly in any activity, loop or order of steps")
    ways = []
    for kind in ("order", "loops"):
        examples = [each.example for each in told if each.kind == kind and each.example]
        if not examples:
            continue
        names = examples[0].activities
        if kind == "loops":
            ways.append(Phrase("how often a loop is taken (as with {})", names))
        elif all(example.view == ORDER for example in examples):
            way = "the order of steps that may be parallel (such as {} and {})"
            ways.append(Phrase(way, tuple(sorted(names))))
        else:
            ways.append(Phrase("the order of their steps"))
    degree = "only" if all(each.alone for each in told) else "mainly"
    return join(ways, " and in ").within(f"differ {degree} in {{}}")


def _subject(group: Sequence[int], k: int) -> str:
    if len(group) == k:
        return "The traces of the clusters"
    numbers = join([Phrase(str(cluster + 1)) for cluster in group], ", ", " and ")
    return f"The traces of clusters {numbers}"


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
