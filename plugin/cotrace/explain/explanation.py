"""Say what a split's clusters are, as data and as text."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.errors import counted
from cotrace._utils.progress import Progress, silent
from cotrace._utils.wording import Phrase
from cotrace.clustering.partition import Clustering
from cotrace.document import Section, as_text
from cotrace.document.html import as_html
from cotrace.explain import display, naming, verdict
from cotrace.explain.candidates import find_candidates
from cotrace.explain.cases import Cases, median, members_of, percentiles
from cotrace.explain.differences import Differences
from cotrace.explain.flow import Flow
from cotrace.explain.measured import Measured
from cotrace.explain.performance import crowded, time_shares, time_shifts
from cotrace.explain.profile import Comparison, Profile, top_variants, typical_case
from cotrace.explain.rules import Rule, RuleSearch
from cotrace.timeline.periods import Spread

if TYPE_CHECKING:
    from pandas import DataFrame


class Explanation:
    """What sets each cluster apart. Get it from `Result.explain`; print it or read its tables.

    Times are in seconds, and dates in days since 1970.

    Attributes
    ----------
    profiles : sequence of Profile
        Each cluster as a plain object, for use without pandas.
    measured : sequence of Measured
        The amounts and outcomes that were asked for, each with all clusters' figures.
    cases : Cases
        The log that was explained.
    flows : sequence of Flow
        Each cluster's directly-follows graph.

    Examples
    --------
    >>> import cotrace
    >>> explanation = cotrace.cluster("examples/orders.xes.gz", k=4).explain()
    >>> "with Refund" in explanation.names
    True
    >>> rows = explanation.differences.query("cluster == 2")
    """

    def __init__(
        self,
        clustering: Clustering,
        progress: Progress = silent,
        *,
        measured: Sequence[Measured] = (),
        original: "Explanation | None" = None,
    ) -> None:
        """Explain the split at the clustering's k.

        For a copy of a log without its ids, the `original` log's explanation gives the same
        samples and the same `stability`.
        """
        progress("explaining", 0)
        split, options = clustering.partition, clustering.options
        self._clustering, self._original, self.measured = clustering, original, measured
        ids = original.cases.ids if original else None
        self.cases: Cases = Cases(clustering.log, ids, options.ignore)
        self._candidates = find_candidates(self.cases, clustering, progress)
        self._search = RuleSearch(self._candidates, options.views)
        self._differences = Differences(self._candidates)
        self.flows: list[Flow] = []
        self._durations: list[Spread] = []
        self._compared: dict[tuple[int, int], Comparison] = {}
        names = naming.names(clustering, self.cases, self._search)
        self.profiles: list[Profile] = []
        for cluster, rows in enumerate(members_of(split.labels, split.k)):
            progress("explaining", 0.6 + 0.4 * cluster / split.k)
            self.flows.append(Flow(self.cases.log, rows))
            self._durations.append(Spread.of(self.cases.durations[rows]))
            self.profiles.append(self._profile(cluster, rows, *names[cluster]))
        progress("explaining", 1)

    def _profile(self, cluster: int, rows: Ints, title: Phrase, rule: Rule | None) -> Profile:
        cases, sizes = self.cases, self._clustering.partition.sizes
        given, flow = self._clustering.partition.names, self.flows[cluster]
        working = flow.activities.seconds.sum() if cases.log.durations.tells_working else math.nan
        differences = self._differences.of_cluster(cluster)
        leading = self._differences.named(cluster, rule.terms) if rule else differences[:2]
        fitting = rows[self._search.picks(rule.terms, either=rule.either)[rows]] if rule else rows
        sentence = naming.fit(rule, leading, is_name=not (given and given[cluster]))
        drift = self._clustering.drift
        warning = drift.comparison.misnamed.get(cluster) if drift else None
        variant_count, variants = top_variants(cases, rows)
        return Profile(
            number=cluster + 1,
            name=str(title),
            title=title.within("formerly {}") if warning else title,
            sentence=(warning or sentence) if len(rows) else Phrase("It has no cases."),
            size=sizes[cluster],
            share=sizes[cluster] / sum(sizes),
            length=median(cases.log.traces.lengths[rows]),
            durations=percentiles(cases.durations[rows]),
            unfinished=int(np.count_nonzero(~cases.finished[rows])),
            time=tuple(islice(time_shares(cases, flow), 5)),
            working_share=flow.share(working),
            repeated_share=flow.share(flow.repeated),
            differences=differences,
            rule=rule,
            data_rule=self._search.on_attributes(cluster),
            variant_count=variant_count,
            variants=variants,
            typical=typical_case(cases, fitting),
            labels=cases.labels,
        )

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        return as_html(self._sections())

    def _sections(self) -> list[Section]:
        blocks = [
            *display.verdict(self.findings),
            *display.measures(self.measured, self.profiles, self.measure_notes),
            *display.time(self.profiles, self.time_notes),
        ]
        return [Section("findings", "", blocks), *map(display.cluster, self.profiles)]

    def titles(self, k: int) -> list[Phrase]:
        """The clusters' names at another k that was tried."""
        if k == self._clustering.k:
            return [profile.title for profile in self.profiles]
        other = replace(self._clustering, k=k)
        search = RuleSearch(
            find_candidates(self.cases, other, names_only=True), other.options.views
        )
        return [title for title, _ in naming.names(other, self.cases, search)]

    def compare(self, first: int, second: int) -> Comparison:
        """What differs between two clusters, numbered from 1."""
        a, b = map(self._clustering.partition.index_of, (first, second))
        if (a, b) not in self._compared:
            flows = self.flows[a], self.flows[b]
            times = time_shifts(self.cases, flows, (self._durations[a], self._durations[b]))
            self._compared[a, b] = Comparison(self._differences.between(a, b), times)
        return self._compared[a, b]

    @cached_property
    def stability(self) -> Floats:
        """How well each cluster comes back, from 0 to 1, when two halves are clustered apart.

        It is NaN for a split that was given, steered, or chosen by time or by models.
        """
        if self._original is not None:
            return self._original.stability
        return verdict.stability(self._clustering, verdict.halves(self._clustering))

    @cached_property
    def findings(self) -> list[Phrase]:
        """The sentences on the split as a whole."""
        return [
            *verdict.on_contrasts(self._candidates),
            *verdict.on_attributes(self.profiles),
            *verdict.on_stability(self.stability, self._clustering),
        ]

    @cached_property
    def time_notes(self) -> list[Phrase]:
        """What a reader of the times should know: unfinished cases, and a shared timestamp."""
        unfinished = sum(profile.unfinished for profile in self.profiles)
        note = Phrase(f"The times leave out {counted(unfinished, 'case')} that may be unfinished.")
        totals = [flow.seconds for flow in self.flows]
        warnings = crowded(self.cases, self._clustering.partition.labels, totals)
        return [*([note] if unfinished else []), *warnings]

    @property
    def names(self) -> list[str]:
        """Each cluster's name, from cluster 1 on."""
        return [profile.name for profile in self.profiles]

    @property
    def measure_notes(self) -> list[Phrase]:
        """How the measures were counted, where a case has several values."""
        return list(dict.fromkeys(filter(None, (each.note for each in self.measured))))

    @property
    def verdict(self) -> str:
        """The findings as one paragraph."""
        return " ".join(map(str, self.findings))

    @property
    def clusters(self) -> "DataFrame":
        """A row for each cluster, indexed by its number.

        Returns
        -------
        DataFrame
            `name`, `cases`, `share`, `silhouette`, `stability`, the number of `variants`,
            `median_events`, `median_seconds`, the number of `unfinished` cases, the
            `working_share` and `repeated_share` of its time, and its `summary` in one sentence.
        """
        columns = (
            "cluster name cases share silhouette stability variants median_events median_seconds "
            "unfinished working_share repeated_share summary"
        )
        rows, silhouettes = [], self._clustering.silhouette().clusters
        for p, *scores in zip(self.profiles, silhouettes, self.stability, strict=True):
            extent = (p.variant_count, p.length, p.duration, p.unfinished)
            time = (p.working_share, p.repeated_share)
            rows.append(
                (p.number, p.name, p.size, p.share, *scores, *extent, *time, str(p.sentence))
            )
        return _frame(columns, rows).set_index("cluster")

    @property
    def differences(self) -> "DataFrame":
        """What differs most between each cluster and the other cases, the largest gap first.

        Returns
        -------
        DataFrame
            `cluster`; the `kind` and words of the `trait`; its shares `inside` and `outside` and
            their difference, the `effect`; the share of the cluster where it is `known`; for a
            quantity, `median_inside` and `median_outside`; and the traits that are `alike`,
            each with its own shares.
        """
        columns = (
            "cluster kind trait inside outside effect known median_inside median_outside alike"
        )
        rows = []
        for profile in self.profiles:
            for d in profile.differences:
                trait = (d.kind, str(d.phrase))
                shares = (d.inside, d.outside, d.effect, d.known)
                medians = d.medians or (np.nan, np.nan)
                alike = "; ".join(str(other.figures()) for other in d.alike)
                rows.append((profile.number, *trait, *shares, *medians, alike))
        return _frame(columns, rows)

    @property
    def rules(self) -> "DataFrame":
        """Each cluster's rule on behaviour, and on attributes where they tell it.

        Returns
        -------
        DataFrame
            `cluster`, `basis` (`behaviour` or `attributes`), the `rule` in words, its `precision`
            and `recall`, and whether it is a `single_filter`.
        """
        rows = (
            (p.number, basis, str(rule.phrase), rule.precision, rule.recall, rule.is_filter)
            for p in self.profiles
            for basis, rule in (("behaviour", p.rule), ("attributes", p.data_rule))
            if rule
        )
        return _frame("cluster basis rule precision recall single_filter", rows)

    @property
    def variants(self) -> "DataFrame":
        """Each cluster's five most frequent variants.

        Returns
        -------
        DataFrame
            `cluster`, `cases`, their `share` of the cluster, and the `activities` as a tuple.
        """
        rows = (
            (profile.number, variant.cases, variant.share, variant.activities)
            for profile in self.profiles
            for variant in profile.variants
        )
        return _frame("cluster cases share activities", rows)

    @property
    def examples(self) -> "DataFrame":
        """Each cluster's typical case.

        Returns
        -------
        DataFrame
            `cluster`, the `role` "typical", the `case` id, its `position` in the log, its
            `seconds` and `activities`.
        """
        rows = (
            (p.number, "typical", e.case, e.position, e.duration, e.activities)
            for p in self.profiles
            if (e := p.typical)
        )
        return _frame("cluster role case position seconds activities", rows)

    @property
    def time(self) -> "DataFrame":
        """Where the time of each cluster's finished cases goes, the largest shares first.

        Returns
        -------
        DataFrame
            `cluster`; the `kind`, which is `waiting` from `source` to `activity` or `working` on
            `activity`; its `share` of the cluster's time, `mean_seconds`, `median_seconds` and
            `count`.
        """
        rows = (
            (profile.number, t.kind, t.source, t.activity, t.share, t.mean, t.median, t.count)
            for profile in self.profiles
            for t in profile.time
        )
        return _frame("cluster kind source activity share mean_seconds median_seconds count", rows)

    @property
    def measures(self) -> "DataFrame":
        """Each cluster's figures for the amounts and outcomes named in the option `measure`.

        Returns
        -------
        DataFrame
            `cluster`, the `measure`, the `cases` that have a value, the `sum`, `mean` and `median`
            of an amount or a time, and the `rate` of an outcome.
        """
        columns = "cases sum mean median rate"
        rows = (
            (c + 1, str(m.label), *(m.clusters[c].get(name, math.nan) for name in columns.split()))
            for c in range(len(self.profiles))
            for m in self.measured
        )
        return _frame(f"cluster measure {columns}", rows)

    @property
    def views(self) -> "DataFrame":
        """A row for each view, indexed by its name.

        Returns
        -------
        DataFrame
            The view's `silhouette`, and a `verdict` on whether it agrees with the split.
        """
        silhouettes = self._clustering.silhouette().views.items()
        rows = ((view, value, verdict.agreement(value)) for view, value in silhouettes)
        return _frame("view silhouette verdict", rows).set_index("view")


def _frame(columns: str, rows: Iterable[Sequence[object]]) -> "DataFrame":
    import pandas as pd

    return pd.DataFrame(list(rows), columns=columns.split())
