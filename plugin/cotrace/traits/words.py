"""How a trait and its absence read."""

from cotrace._utils.wording import Phrase
from cotrace.traits.trait import ACTIVITY, TRANSITION, Trait


def phrase(trait: Trait, present: bool = True) -> Phrase:
    """Say of a case that it has a trait, or that it lacks it."""
    having, lacking = _templates(trait)
    return Phrase(having if present else lacking, trait.activities or (str(trait.key),))


def _templates(trait: Trait) -> tuple[str, str]:
    if trait.view == ACTIVITY and trait.cut:
        most = "once" if trait.cut == 1 else f"{trait.cut:.0f} times"
        return f"{{}} {trait.cut + 1:.0f}+ times", f"{{}} at most {most}"
    if trait.view == TRANSITION and isinstance(trait.key, tuple):
        if trait.key[0] is None:
            return "starts with {}", "does not start with {}"
        if trait.key[1] is None:
            return "ends with {}", "does not end with {}"
        return "{} → {}", "never {} → {}"
    return "with {}", "without {}"
