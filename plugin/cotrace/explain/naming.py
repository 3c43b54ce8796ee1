"""A cluster's name, from the condition that picks it out."""

from collections.abc import Iterator

from cotrace.explain.rules import Condition
from cotrace.explain.traits import Trait
from cotrace.explain.wording import Phrase, join

LONGEST_ALONE, LONGEST_AMONG_OTHERS = 48, 32
MOSTLY = 0.75
_LISTS = {"with {}": " and ", "without {}": " or "}


def title(condition: Condition) -> Phrase:
    """Such as `with A and B, without C, takes under 2 days`."""
    phrases = list(_banded(condition.traits))
    parts = [
        join(listed, ", ", word).within(template)
        for template, word in _LISTS.items()
        if (listed := [Phrase("{}", p.names) for p in phrases if p.template == template])
    ]
    name = join([*parts, *(phrase for phrase in phrases if phrase.template not in _LISTS)], ", ")
    name = name.shortened(LONGEST_AMONG_OTHERS if name.names[1:] else LONGEST_ALONE)
    return name if condition.recall >= MOSTLY else name.within("mostly {}")


def _banded(traits: tuple[Trait, ...]) -> Iterator[Phrase]:
    """The traits' phrases, with two bounds on one measure as a range."""
    for measure in dict.fromkeys(trait.measure for trait in traits):
        own = [trait for trait in traits if trait.measure == measure]
        lows = [trait.cut for trait in own if trait.above]
        highs = [trait.cut for trait in own if not trait.above]
        if lows and highs:
            yield measure.band(max(lows), min(highs))
        else:
            yield measure.phrase(max(lows) if lows else min(highs), bool(lows))
