"""How a trait and its absence read."""

import math

import numpy as np

from cotrace._utils.wording import (
    Phrase,
    Value,
    exact_span,
    join,
    number,
    roundest,
    roundest_span,
    span,
)
from cotrace.traits.trait import (
    ACTIVITY,
    DURATION,
    FILLED,
    MEAN,
    ORDER,
    PERFORMANCE,
    RESOURCE,
    SIZE,
    START,
    VARIANT,
    Trait,
)


def phrase(trait: Trait, present: bool = True) -> Phrase:
    """Say of a case that it has a trait, or that it lacks it."""
    names: tuple[str, ...]
    if trait.view == RESOURCE:
        forms, names = ("handled by {}", "not handled by {}"), (Value.of(RESOURCE, str(trait.key)),)
    elif trait.view == PERFORMANCE:
        forms, names = _of_performance(trait), ()
    elif trait.attribute is not None:
        forms, names = _of_attribute(trait, trait.attribute)
    else:
        forms, names = _of_flow(trait), trait.activities
    return Phrase(forms[0] if present else forms[1], names)


def between(lower: Trait, upper: Trait) -> Phrase:
    """Say that a case has one trait, but not another that differs only in its greater cut."""
    least, most = f"{lower.cut + 1:,.0f}", f"{upper.cut:,.0f}"
    counts = least if least == most else f"{least} to {most}"
    if lower.view == ACTIVITY:
        return Phrase("{} once" if counts == "1" else f"{{}} {counts} times", lower.activities)
    if lower[:2] == (PERFORMANCE, SIZE):
        return Phrase("1 event" if counts == "1" else f"{counts} events")
    if lower[:2] == (PERFORMANCE, DURATION):
        return phrase(lower).within(f"{{}}, at most {exact_span(upper.cut)}")
    return join([phrase(lower), phrase(upper, present=False)], ", ")


def _of_flow(trait: Trait) -> tuple[str, str]:
    if trait.view == ACTIVITY and not trait.cut:
        return "with {}", "without {}"
    if trait.view == ACTIVITY:
        most = "once" if trait.cut == 1 else f"{trait.cut:.0f} times"
        return f"{{}} {trait.cut + 1:.0f}+ times", f"{{}} at most {most}"
    if trait.view == ORDER:
        return "{} before {}", "not {} before {}"
    if len(trait.activities) == 2:
        return "{} → {}", "never {} → {}"
    if not trait.activities:
        return "without events", "with events"
    verb = "start" if trait.key == (None, *trait.activities) else "end"
    return f"{verb}s with {{}}", f"does not {verb} with {{}}"


def _of_performance(trait: Trait) -> tuple[str, str]:
    least = trait.cut + 1
    if trait.key == SIZE:
        return f"{least:,.0f}+ events", f"under {least:,.0f} events" if trait.cut else "no events"
    if trait.key == VARIANT:
        rare = f"variants of under {least:,.0f} cases" if trait.cut > 1 else "one-off variants"
        return f"variants of {least:,.0f}+ cases", rare
    if trait.key == START:
        return f"starts {figure(trait, least)} or later", f"starts before {figure(trait, least)}"
    subject = "takes" if trait.key == DURATION else trait.key
    return f"{subject} over {exact_span(trait.cut)}", f"{subject} at most {exact_span(trait.cut)}"


def _of_attribute(trait: Trait, key: str) -> tuple[tuple[str, str], tuple[str, ...]]:
    if trait.key == FILLED:
        return ("any {}", "no {}"), (key,)
    if not trait.is_bound:
        return ("{} = {}", "{} ≠ {}"), (key, Value.of(key, str(trait.key)))
    subject = "mean {}" if trait.key == MEAN else "{}"
    beyond, within = "<≥" if trait.cut < 0 else ">≤"
    forms = f"{subject} {beyond} {{}}", f"{subject} {within} {{}}"
    return forms, (key, Value.of(key, f"{trait.cut:,.15g}"))


def figure(trait: Trait, value: float) -> str:
    """A value of the quantity that a trait bounds, with its unit."""
    if trait.key == START and not math.isnan(value):
        return str(np.datetime64(int(value), "D"))
    return span(value) if trait.key == DURATION else number(value)


def round_cut(key: object, low: float, high: float) -> float:
    """A cut that parts two values of a quantity, and that reads as a round number."""
    if key == DURATION:
        return roundest_span(low, high)
    if key == START:
        month = np.datetime64(int(high), "D").astype("datetime64[M]")
        first_of_month = float(month.astype("datetime64[D]").astype(np.int64))
        return (first_of_month if first_of_month > low else high) - 1
    if key in (SIZE, VARIANT):
        return math.ceil(roundest(low, min(high, 2 * low + 1))) - 1
    if high > 0:
        return abs(roundest(-high, -max(low, 0)))
    return roundest(low, high or low / 2)  # a negative cut is passed downwards
