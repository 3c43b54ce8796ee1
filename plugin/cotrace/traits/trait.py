"""A trait: a yes-or-no fact about a case."""

from collections.abc import Hashable
from typing import NamedTuple

ACTIVITY, TRANSITION = "activity", "transition"
FLOW = (ACTIVITY, TRANSITION)
"""The views of the control flow."""


class Trait(NamedTuple):
    """A case's feature `key` in a `view` lies beyond `cut`, as seen from zero.

    `Trait("activity", "A")` has A, and `Trait("activity", "A", 1)` has it more than once.
    `Trait("transition", ("A", "B"))` takes the step from A directly to B, where None stands for
    the case's start or end. A trait holds names and not codes, so it applies to any log.
    """

    view: str
    key: Hashable
    cut: float = 0

    @property
    def activities(self) -> tuple[str, ...]:
        """The activities that a trait of the flow is about."""
        names = self.key if isinstance(self.key, tuple) else (self.key,)
        return tuple(str(name) for name in names if name is not None and self.view in FLOW)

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
