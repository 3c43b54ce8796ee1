"""How a new log differs from the one whose saved clusters it was put into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cotrace._utils.errors import counted
from cotrace._utils.wording import Phrase, join, percent
from cotrace.document.blocks import (
    Block,
    Bullets,
    Cell,
    Cluster,
    Noted,
    Paragraph,
    Section,
    Share,
    Table,
)
from cotrace.timeline.baseline import Baseline, Claim, key_of
from cotrace.timeline.history import leading, listed
from cotrace.timeline.periods import AMOUNT, DURATION, RATE, Shift, figure, matters, shifts
from cotrace.traits.evidence import evidence, needed
from cotrace.traits.measures import Measure
from cotrace.traits.trait import TRANSITION, Trait

_STILL_FITS = 3 / 4
"""A name fits while it holds for this part of the share that it held for. Nearer to 1, a name would
be called wrong that is still true of most of its cases."""
_IN_A_LIST, _IN_A_NOTICE = 6, 2
_ALIKE = "Of the activities, steps, times and measures that can be compared, none has changed."


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    """Two logs under one model.

    Attributes
    ----------
    before, after
        The logs, with the same claims.
    expected, sizes
        How many cases of the first log, and of the second, the model puts into each cluster.
    """

    before: Baseline
    after: Baseline
    expected: Sequence[int]
    sizes: Sequence[int]
    measures: Sequence[Measure]

    @cached_property
    def _labels(self) -> dict[Trait, Phrase]:
        return {key_of(measure): measure.label for measure in self.measures}

    @cached_property
    def shifted(self) -> tuple[int, ...]:
        """The clusters, from 0, whose share changed by more than chance or open cases explain."""
        if self._is_selection:
            return ()
        sizes = np.array([self.expected, self.sizes])
        totals = sizes.sum(axis=1)
        is_certain = evidence(sizes, totals) > needed(len(self.expected))
        moves = np.ptp(sizes / totals[:, None], axis=0)
        more_open = self.after.unfinished - self.before.unfinished
        return tuple(np.flatnonzero(is_certain & (moves > more_open)).tolist())

    @cached_property
    def misnamed(self) -> dict[int, Phrase]:
        """A sentence for each cluster, from 0, whose name no longer fits its cases."""
        found: dict[int, Phrase] = {}
        if self._is_selection:
            return found
        for then, now in zip(self.before.claims, self.after.claims, strict=True):
            strength = evidence((then.meeting, now.meeting), (then.cases, now.cases))
            if now.share < _STILL_FITS * then.share and strength > needed(len(self.before.claims)):
                found.setdefault(then.cluster, _no_longer(then, now))
        return found

    @cached_property
    def shifts(self) -> list[Shift]:
        """What differs in the activities, steps, times and measures of the whole log."""
        if self._is_selection:
            return []
        earlier = {trait: self.before.having(trait) for trait in self.after.whole.having}
        known = {trait: count for trait, count in earlier.items() if count is not None}
        later = {trait: self.after.whole.having[trait] for trait in known}
        before = replace(self.before.whole, having={**self.before.whole.having, **known})
        return [
            replace(shift, label=self._labels.get(shift.trait))
            for shift in shifts(before, replace(self.after.whole, having=later))
            if not self._is_due_to_open_cases(shift)
        ]

    @property
    def periods(self) -> str:
        """Which cases are compared with which."""
        now = f"The {counted(sum(self.sizes), 'case')}{_started(self.after)}"
        if self.before.activities is not None:
            return (
                f"{now} are compared with those of a model of cotrace 0.2.0, which keeps no dates, "
                "times or measures, and only the approximate shares of its commoner steps."
            )
        then = f"the {counted(self.before.whole.cases, 'case')}{_started(self.before)}"
        return f"{now} are compared with {then}, in which the clusters were found."

    def section(self) -> Section:
        """All of it."""
        if self._is_selection:
            said = [Paragraph(each) for each in (self.periods, *self._cautions())]
            return Section("change", "What has changed", said)
        told = listed(self._main(_IN_A_LIST), len(self.shifts))
        blocks: list[Block] = [
            Paragraph(self.periods),
            Bullets(told) if told else Paragraph(_ALIKE),
            self._shares(),
            *self._numbers(),
            *(Paragraph(caution, "note") for caution in self._cautions()),
        ]
        return Section("change", "What has changed", blocks)

    def notices(self) -> Iterator[str]:
        """The main findings, for a caller that shows no section."""
        if self.shifts:
            main = join([shift.words for shift in self._main(_IN_A_NOTICE)], "; ")
            yield f"since the first log, {main}"
        if self.shifted:
            moves = (
                "cluster {} from {:.1%} to {:.1%}".format(c + 1, *self._shares_of(c))
                for c in self.shifted
            )
            yield f"the mix has changed by more than chance: {', '.join(moves)}"
        for sentence in (*map(str, self.misnamed.values()), *self._cautions()):
            yield sentence[0].lower() + sentence[1:-1]

    def to_dict(self) -> dict[str, Any]:
        """The findings for `summary.json`. Times are in seconds."""
        return {
            "shares_before": [cases / sum(self.expected) for cases in self.expected],
            "shifted": [cluster + 1 for cluster in self.shifted],
            "periods": {"before": self.before.dates, "now": self.after.dates},
            "shifts": [
                {"what": str(s.subject), "kind": s.trait.view, "before": s.before, "now": s.after}
                for s in self.shifts
            ],
            "misnamed": [cluster + 1 for cluster in self.misnamed],
        }

    @property
    def _is_selection(self) -> bool:
        """Whether the new cases are mostly open ones, which are the slow part of a period."""
        return self.after.unfinished > 1 / 2

    @property
    def _shared_numbers(self) -> list[Trait]:
        both = self.before.whole.spreads.keys() & self.after.whole.spreads.keys()
        return [key for key in (DURATION, *self._labels) if key in both]

    def _main(self, most: int) -> list[Shift]:
        """The shifts of the duration and of every measure, and so many of the others."""
        overall = [shift for shift in self.shifts if shift.trait in self._shared_numbers]
        return [*leading([s for s in self.shifts if s not in overall], most), *overall]

    def _shares_of(self, cluster: int) -> tuple[float, float]:
        return self.expected[cluster] / sum(self.expected), self.sizes[cluster] / sum(self.sizes)

    def _is_due_to_open_cases(self, shift: Shift) -> bool:
        """Whether more or fewer unfinished cases can account for a shift."""
        more_open = self.after.unfinished - self.before.unfinished
        view, key, _ = shift.trait
        is_ending = view == TRANSITION and isinstance(key, tuple) and key[1] is None
        may_follow = is_ending or shift.rose == (more_open < 0)
        return may_follow and shift.size < 2 * abs(more_open)

    def _shares(self) -> Table:
        rows: list[list[Cell]] = []
        for cluster in range(len(self.expected)):
            before, now = self._shares_of(cluster)
            points = f"{round(100 * now) - round(100 * before):+} points"
            remark = "beyond chance" if cluster in self.shifted else ""
            change = Noted(
                points, "but of other kinds of cases" if cluster in self.misnamed else remark
            )
            rows.append([Cluster(cluster + 1), Share(before), Share(now, cluster + 1), change])
        return Table(("Cluster", "Before", "Now", "Change"), rows, "tnnn")

    def _numbers(self) -> Iterator[Table]:
        rows: list[list[Cell]] = []
        for key in self._shared_numbers:
            spreads = self.before.whole.spreads[key], self.after.whole.spreads[key]
            label = self._labels.get(key, Phrase("time of a case"))
            if key.view != RATE:
                rows.append([label.within("{}, median"), *(figure(key, s.median) for s in spreads)])
            if key.view in (AMOUNT, RATE):
                label = label if key.view == RATE else label.within("{}, mean")
                rows.append([label, *(figure(key, spread.mean) for spread in spreads)])
        if rows:
            yield Table(("Measure", "Before", "Now"), rows, "tnn")

    def _cautions(self) -> Iterator[str]:
        then, now = self.before.unfinished, self.after.unfinished
        if self._is_selection:
            yield (
                f"Of the new cases {percent(now)} are unfinished. Those are the slow part of a "
                "period, placed by how they began, so no difference is told as a change."
            )
        elif now > then and matters(then, now):
            yield (
                f"Of the new cases {percent(now)} are unfinished: they are placed by how they "
                "began, and what they may yet do is not told as a change."
            )


def _started(log: Baseline) -> str:
    return " that started from {} to {}".format(*log.dates) if log.dates else ""


def _no_longer(then: Claim, now: Claim) -> Phrase:
    return then.words.within(
        f"The name of cluster {then.cluster + 1} no longer fits: “{{}}” held for "
        f"{percent(then.share)} of its cases, and holds for {percent(now.share)} of the "
        f"{now.cases:,.0f} that are now in it and finished."
    )
