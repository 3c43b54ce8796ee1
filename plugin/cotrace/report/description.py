"""The one description of a split, from which the page, the terminal, notebooks and ProM draw."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from cotrace._utils.errors import counted
from cotrace.clustering.partition import Clustering
from cotrace.document import (
    Block,
    Bullets,
    Command,
    Paragraph,
    Section,
)
from cotrace.explain import display
from cotrace.explain.explanation import Explanation
from cotrace.explain.mix import Mix
from cotrace.report import cases, charts, evidence

if TYPE_CHECKING:
    from cotrace.report.maps import Atlas
    from cotrace.timeline.history import History


@dataclass(frozen=True, eq=False, kw_only=True)
class Description:
    """All that is said of a split, as sections of plain data. Get it from `Result.describe`.

    Each part is made when it is first asked for. `cotrace.document` has the types.

    Attributes
    ----------
    title, size : str
        The log with its number of clusters, and its numbers of cases and events.
    opening : list of Section
        The findings: the clusters, what changed and when, and where the time goes.
    maps : Atlas
        The process maps of the whole log and of the clusters, at each level of detail.
    details : list of Section
        The oddest cases, other splits, the models, the method's scores and the command.

    Examples
    --------
    >>> import cotrace
    >>> description = cotrace.cluster("examples/orders.xes.gz", k=4).describe()
    >>> description.title
    'orders.xes.gz in 4 clusters'
    """

    clustering: Clustering
    explanation: Explanation
    history: "History"
    mix: Mix | None
    change: Section | None
    alternatives: Sequence[evidence.OtherSplit]
    command: Callable[..., str]
    anonymous: bool = False

    @property
    def title(self) -> str:
        """The log, and how it was split."""
        clustering = self.clustering
        if clustering.attribute is not None:
            groups = counted(clustering.k, "group")
            return f"{clustering.log.name} split by {clustering.attribute} into {groups}"
        return f"{clustering.log.name} in {counted(clustering.k, 'cluster')}"

    @property
    def size(self) -> str:
        """The log's size, and what was left out of it."""
        log = self.clustering.log
        said = log.size
        if self.sample_note:
            said = f"{counted(sum(self.clustering.partition.sizes), 'case')}. {self.sample_note}"
        if log.left_out:
            said = f"{said.rstrip('.')}. The filters left out {counted(log.left_out, 'more case')}."
        return said

    @property
    def sample_note(self) -> str:
        """A sentence if only a sample of the log is at hand, as on Dask; otherwise empty."""
        log = self.clustering.log
        if len(log) == sum(self.clustering.partition.sizes):
            return ""
        parts = "Traits, changes" if self.anonymous else "Traits"
        return f"{parts}, times and maps are from a sample of {counted(len(log), 'case')}."

    @cached_property
    def opening(self) -> list[Section]:
        """The findings, which make about one page."""
        over_time = "Changes within this log" if self.change else "What changed, and when"
        sections = [
            Section("clusters", "", list(self._clusters())),
            self.change,
            Section("mix", over_time, list(self._changes())),
            Section(
                "time",
                "Where the time goes",
                display.time(self.explanation.profiles, self.explanation.time_notes),
            ),
            Section("notices", "", self._notices()),
        ]
        return [section for section in sections if section and section.blocks]

    @cached_property
    def maps(self) -> "Atlas":
        """The process maps."""
        from cotrace.report.maps import Atlas

        return Atlas(self.explanation)

    def cluster(self, number: int) -> Section:
        """What sets one cluster apart, its variants and a typical case."""
        index = self.clustering.partition.index_of(number)
        return display.cluster(self.explanation.profiles[index])

    def comparison(self, first: int, second: int) -> Section:
        """All that only one of two clusters has, has more of, or takes longer over."""
        found = self.explanation.compare(first, second)
        return display.comparison(found, self.explanation.cases.labels, first, second)

    @cached_property
    def details(self) -> list[Section]:
        """What follows the clusters' own sections."""
        clustering, explanation = self.clustering, self.explanation
        sections = [
            cases.oddest(explanation, clustering.partition.labels),
            evidence.alternatives(self.alternatives),
            evidence.other_splits(clustering, explanation, self.command),
            charts.hierarchy(clustering, explanation.profiles),
            self._models(),
            evidence.scores(clustering),
            evidence.run(clustering, self.command(), anonymous=self.anonymous),
        ]
        return [section for section in sections if section]

    def _clusters(self) -> Iterator[Block]:
        explanation, profiles = self.explanation, self.explanation.profiles
        yield display.clusters(profiles, explanation.stability)
        yield from display.verdict(explanation.findings)
        yield from map(Paragraph, self.clustering.partition.notes)
        if self.mix and self.mix.eras and self.clustering.criterion != "time":
            yield Paragraph(self.mix.eras.sentence, "finding")
            yield Command(self.command(since=self.mix.eras.since))
        yield from display.measures(explanation.measured, profiles, explanation.measure_notes)

    def _changes(self) -> Iterator[Block]:
        yield from self.history.blocks()
        if self.mix:
            yield charts.mix(self.mix)

    def _notices(self) -> list[Block]:
        clustering = self.clustering
        notices = (*clustering.log.notices, *clustering.notices, *clustering.partition.notices)
        told = set(clustering.drift.comparison.notices()) if clustering.drift else set()
        said = [each[:1].upper() + each[1:] for each in dict.fromkeys(notices) if each not in told]
        return [Bullets(said, "Notices")] if said else []

    def _models(self) -> Section | None:
        evaluation = self.clustering.partition.models
        if evaluation is None:
            return None
        from cotrace.report.nets import scores

        return scores(evaluation, self.explanation, anonymous=self.anonymous)
