"""A trait: a yes-or-no fact about a case."""

from collections.abc import Hashable
from typing import NamedTuple

ACTIVITY, TRANSITION = "activity", "transition"
FLOW = (ACTIVITY, TRANSITION)
"""The views of the control flow."""
ORDER, RESOURCE, PERFORMANCE = "order", "resource", "performance"
"""The other views that every log may have. An attribute's view is `case:KEY` or `event:KEY`."""

DURATION, SIZE, START, VARIANT = "duration", "size", "start", "variant"
"""The keys of `PERFORMANCE`: a case's seconds, its events, the day on which it starts (counted from
1970, in UTC), and the number of cases that have its variant."""
AMOUNT, MEAN, FILLED = ("number", "value"), ("number", "mean"), ("number", "known")
"""The keys of an attribute's view, beside its values: the case's one number, the mean of its
several numbers, and whether it has any value."""


class Trait(NamedTuple):
    """A case's feature `key` in a `view` lies beyond `cut`, as seen from zero.

    `Trait("activity", "A")` has A, and `Trait("activity", "A", 1)` has it more than once.
    `Trait("transition", ("A", "B"))` takes the step from A directly to B, where None stands for
    the case's start or end. `Trait("order", ("A", "B"))` has both, and its first A before its first
    B. `Trait("case:channel", "web")` has that value, and `Trait("performance", "size", 9)` has ten
    events or more. A trait holds names and not codes, so it applies to any log.
    """

    view: str
    key: Hashable
    cut: float = 0

    @property
    def activities(self) -> tuple[str, ...]:
        """The activities that the trait is about."""
        if self.view not in (*FLOW, ORDER):
            return ()
        names = self.key if isinstance(self.key, tuple) else (self.key,)
        return tuple(str(name) for name in names if name is not None)

    @property
    def attribute(self) -> str | None:
        """The key of the attribute that the trait is about, if any."""
        if self.view in (*FLOW, ORDER, RESOURCE, PERFORMANCE):
            return None
        scope, _, key = self.view.partition(":")
        return key if scope in ("case", "event") else self.view

    @property
    def is_bound(self) -> bool:
        """Whether it is a bound on a quantity, which has a median."""
        return self.view == PERFORMANCE or self.key in (AMOUNT, MEAN)

    @property
    def parent(self) -> "Trait":
        """The trait that a case needs to have this one: that of a step's or a repeat's activity."""
        if self.view == TRANSITION and isinstance(self.key, tuple) and self.key[0] is not None:
            return Trait(ACTIVITY, self.key[0])
        if self.view == ACTIVITY and self.cut:
            return Trait(ACTIVITY, self.key)
        return ALWAYS


ALWAYS = Trait("", "")
"""The trait that every case has."""


class Term(NamedTuple):
    """A case has a trait or, unless `present`, is known to lack it."""

    trait: Trait
    present: bool = True
