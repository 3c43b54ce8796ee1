"""A cluster's name, from the condition that picks it out."""

from collections.abc import Iterator

from cotrace.explain.rules import Condition
from cotrace.explain.traits import Trait
from cotrace.explain.wording import Phrase, gathered

LONGEST_ALONE, LONGEST_AMONG_OTHERS = 48, 32
MOSTLY = 0.75


def title(condition: Condition) -> Phrase:
    """Such as `with A and B, without C, takes under 2 days`."""
    name = gathered(list(_banded(condition.traits)), ", ")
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
