"""What is found out about a split after the run, each part once and on first use."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from cotrace._utils.errors import announce
from cotrace._utils.progress import Progress, silent
from cotrace.clustering import pipeline
from cotrace.clustering.options import ClusterOptions, SaveOptions
from cotrace.clustering.partition import Alternative, Clustering
from cotrace.clustering.saved import SavedModel
from cotrace.presentation.command import repeating_command

if TYPE_CHECKING:
    from cotrace.document import Section
    from cotrace.explain.explanation import Explanation
    from cotrace.explain.measured import Measured
    from cotrace.explain.mix import Mix
    from cotrace.report.description import Description
    from cotrace.timeline.history import History

DEFAULT_FOLDER = Path("clusters")
"""Where the command of a result that is not being saved writes."""


class Findings:
    """A clustering, with all that follows from it."""

    def __init__(self, clustering: Clustering) -> None:
        self.clustering = clustering
        self._explanation: Explanation | None = None

    @property
    def notices(self) -> tuple[str, ...]:
        """The notices of the run and of the chosen split."""
        clustering = self.clustering
        return (*clustering.notices, *clustering.partition.notices)

    @property
    def silhouette_by_k(self) -> dict[int, float]:
        """The silhouette of each k that was tried, which may have to be measured first."""
        return {k: self.clustering.silhouette(k).mean for k in self.clustering.partitions}

    @property
    def score_by_k(self) -> dict[int, float]:
        """The behaviour criterion's score of each k that was tried; empty under another one."""
        partitions = self.clustering.partitions.items()
        return {k: each.score for k, each in partitions if each.score is not None}

    @property
    def gains(self) -> dict[int, float]:
        """What each k adds to the score of k - 1."""
        from cotrace.report.evidence import gains

        return gains(self.clustering)

    def explanation(self, progress: Progress = silent) -> "Explanation":
        """What sets each cluster apart."""
        from cotrace.explain.explanation import Explanation

        if self._explanation is None:
            self._explanation = Explanation(self.clustering, progress, measured=self.measured)
        return self._explanation

    @cached_property
    def measured(self) -> "list[Measured]":
        """The clusters' figures for the option `measure`."""
        from cotrace.explain.measured import measure_clusters

        return measure_clusters(self.clustering)

    @cached_property
    def mix(self) -> "Mix | None":
        """The clusters' shares over time, if the log has times and several periods."""
        from cotrace.explain.mix import mix_of

        return mix_of(self.clustering, self.history)

    @cached_property
    def alternatives(self) -> list[Alternative]:
        """Other ways in which the log divides."""
        return pipeline.alternatives(self.clustering)

    def describe(
        self,
        saving: SaveOptions | None = None,
        place: Path = DEFAULT_FOLDER,
        progress: Progress = silent,
    ) -> "Description":
        """All that is said of the split, as if it were being saved in this way to this place."""
        from cotrace.report.description import Description
        from cotrace.report.evidence import OtherSplit

        saving, findings, change = saving or SaveOptions(), self, self._change()
        self.explanation(progress)
        if saving.anonymous:
            findings, change = self._shared(saving.reveal, change, progress)
        command = partial(_command, saving, place)
        return Description(
            clustering=findings.clustering,
            explanation=findings.explanation(),
            history=findings.history,
            mix=findings.mix,
            change=change,
            alternatives=[
                OtherSplit(
                    each.description,
                    each.clustering.partition.sizes,
                    command(each.clustering, other=True),
                )
                for each in self.alternatives
            ],
            command=partial(command, self.clustering),
            anonymous=saving.anonymous,
        )

    def _change(self) -> "Section | None":
        """How the log differs from the one whose saved clusters were applied to it."""
        from cotrace.report.cases import misfits

        clustering, drift = self.clustering, self.clustering.drift
        if drift is None:
            return None
        section = drift.comparison.section()
        unplaced = misfits(clustering.seen, clustering.partition.labels, drift)
        return replace(section, blocks=[*section.blocks, *unplaced])

    def _shared(
        self, reveal: Sequence[str], change: "Section | None", progress: Progress
    ) -> "tuple[Findings, Section | None]":
        """The findings on the shared copy of the log, and what may be shown of the `change`."""
        from cotrace.explain.explanation import Explanation
        from cotrace.report.anonymous import ADVICE, Mask

        if self.clustering.goes_by_silhouette:
            self.clustering.silhouette(progress=progress)
        mask = Mask(self.clustering, reveal)
        shared = Findings(mask.clustering())
        measured = mask.within(self.measured)
        shared._explanation = Explanation(
            shared.clustering, progress, measured=measured, original=self.explanation()
        )
        announce([ADVICE])
        return shared, mask.within(change)

    @cached_property
    def history(self) -> "History":
        """When the process changed."""
        from cotrace.clustering.by_time import history_of

        return history_of(self.clustering)

    @cached_property
    def unnamed_model(self) -> SavedModel:
        """The model that places further cases. It needs no explanation, which the names do."""
        return SavedModel.of(self.clustering)

    def named_model(self, progress: Progress) -> SavedModel:
        """The same with the clusters' names and the log's figures, as `model.json` has it."""
        from cotrace.clustering.by_time import saved_baseline

        explanation = self.explanation(progress)
        names, rules = explanation.names, [profile.rule for profile in explanation.profiles]
        baseline = saved_baseline(self.clustering, rules)
        by_user = [name is not None for name in self.clustering.partition.user_names]
        return replace(self.unnamed_model, names=names, named_by_user=by_user, baseline=baseline)


def _command(
    saving: SaveOptions,
    place: Path,
    clustering: Clustering,
    *,
    k: int | None = None,
    since: str | None = None,
    other: bool = False,
) -> str:
    """The command of a run; or of one with another `k`, or on the cases `since` a date.

    Any `other` run than the one that is being saved writes to a folder of its own.
    """
    if k is not None:
        clustering = replace(clustering, options=replace(clustering.options, k=k, split=()))
    if since is not None:
        log = replace(clustering.log, options={**clustering.log.options, "since": since})
        own = clustering.options
        options = ClusterOptions(ignore=own.ignore, measure=own.measure)
        clustering = replace(clustering, log=log, options=options, origin="search")
    if other or k or since:
        place = Path("other")
    return repeating_command(clustering, saving, place, anonymous=saving.anonymous)
