"""Say what a split's clusters are, as data and as text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.errors import counted
from cotrace._utils.progress import Progress, silent
from cotrace._utils.wording import Phrase, join
from cotrace.clustering.partition import Clustering
from cotrace.document import as_text
from cotrace.document.html import as_html
from cotrace.explain import display, naming, verdict
from cotrace.explain.candidates import Candidates, find_candidates
from cotrace.explain.cases import Cases
from cotrace.explain.differences import Difference, Differences
from cotrace.explain.measured import Measured, members_of
from cotrace.explain.performance import TimeShare, TimeUse
from cotrace.explain.profile import Members, Profile
from cotrace.explain.rules import Rule, RuleSearch
from cotrace.log.model import Log
from cotrace.traits.facts import holds
from cotrace.traits.trait import Term

if TYPE_CHECKING:
    from pandas import DataFrame


class Comparison(NamedTuple):
    """Two clusters against each other.

    In the `differences`, the first cluster is inside and the second outside. `slower` has the
    places where the first takes longer, then those where the second does, each with both's figures.
    """

    differences: Sequence[Difference]
    slower: tuple[Sequence[tuple[TimeShare, TimeShare]], Sequence[tuple[TimeShare, TimeShare]]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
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

    Examples
    --------
    >>> import cotrace
    >>> explanation = cotrace.cluster("examples/orders.xes.gz", k=4).explain()
    >>> "with Refund" in explanation.names
    True
    >>> rows = explanation.differences.query("cluster == 2")
    """

    profiles: Sequence[Profile]
    measured: Sequence[Measured]
    cases: Cases
    _clustering: Clustering
    _original: "Explanation | None"
    _candidates: Candidates
    _differences: Differences
    _time: TimeUse
    _compared: dict[tuple[int, int], Comparison] = field(default_factory=dict)

    def __repr__(self) -> str:
        return as_text(display.sections(self))

    def _repr_html_(self) -> str:
        return as_html(display.sections(self))

    def titles(self, k: int) -> list[Phrase]:
        """The clusters' names at another k that was tried."""
        clustering, split = self._clustering, self._clustering.partitions[k]
        if k == clustering.k:
            return [profile.title for profile in self.profiles]
        views = clustering.options.views
        search = RuleSearch(
            find_candidates(self.cases, split.labels, split.k, views=views, others=False), views
        )
        rules = _checked(replace(clustering, k=k), search)
        return naming.titles(self.cases, split.sizes, rules, split.names)

    def compare(self, first: int, second: int) -> Comparison:
        """What differs between two clusters, numbered from 1."""
        a, b = map(self._clustering.partition.index_of, (first, second))
        if (a, b) not in self._compared:
            slower = list(self._time.slower(a, b)), [both[::-1] for both in self._time.slower(b, a)]
            self._compared[a, b] = Comparison(self._differences.between(a, b), slower)
        return self._compared[a, b]

    @cached_property
    def stability(self) -> Floats:
        """How well each cluster comes back, from 0 to 1, when two halves are clustered apart.

        It is NaN for a split that was given, steered, or chosen by time or by models.
        """
        if self._original is not None:
            return self._original.stability
        return verdict.stability(self._clustering, self._halves)

    @cached_property
    def _halves(self) -> list[Ints]:
        return self._original._halves if self._original else verdict.halves(self._clustering)

    @cached_property
    def findings(self) -> list[Phrase]:
        """The sentences on the split as a whole."""
        cases = sum(self._clustering.partition.sizes)
        return [
            *verdict.on_contrasts(self._candidates),
            *verdict.on_attributes(self.profiles),
            *verdict.on_stability(self.stability, self._halves, cases),
        ]

    @cached_property
    def time_notes(self) -> list[Phrase]:
        """What a reader of the times should know: unfinished cases, and a shared timestamp."""
        unfinished = sum(profile.unfinished for profile in self.profiles)
        left_out = Phrase(
            f"The times leave out {counted(unfinished, 'case')} that may be unfinished."
        )
        return list(filter(None, [left_out if unfinished else None, self._time.crowded()]))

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
                alike = "; ".join(str(other.figures) for other in d.alike)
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
        rows = (
            (profile.number, str(m.label), m.known, m.total, m.mean, m.median, m.rate)
            for profile in self.profiles
            for m in profile.measures
        )
        return _frame("cluster measure cases sum mean median rate", rows)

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


def explain(
    clustering: Clustering,
    progress: Progress = silent,
    *,
    measured: Sequence[Measured] = (),
    original: Explanation | None = None,
) -> Explanation:
    """Explain the split at the clustering's k.

    `measured` are the figures from `measure_clusters`, to be shown with the rest. For a copy of a
    log without its ids, the `original` log's explanation gives the same samples and `stability`.
    """
    progress("explaining", 0)
    split, views = clustering.partition, clustering.options.views
    cases = Cases(
        clustering.log, original.cases.ids if original else None, clustering.options.ignore
    )
    candidates = find_candidates(
        cases, split.labels, split.k, views=views, unwanted=clustering.attribute, progress=progress
    )
    search = RuleSearch(candidates, views)
    rules = _checked(clustering, search)
    titles = naming.titles(cases, split.sizes, rules, split.names)
    differences, time = Differences(candidates), TimeUse(cases, split.labels, split.k)

    profiles = []
    for cluster, rows in enumerate(members_of(split.labels, split.k)):
        progress("explaining", 0.6 + 0.4 * cluster / split.k)
        members, rule, own = Members(cases, rows), rules[cluster], differences.of_cluster(cluster)
        leading = differences.named(cluster, rule.terms) if rule else own[:2]
        profile = Profile(
            number=cluster + 1,
            title=titles[cluster],
            sentence=_sentence(leading) if len(rows) else Phrase("It has no cases."),
            size=split.sizes[cluster],
            share=split.sizes[cluster] / sum(split.sizes),
            length=members.length,
            durations=members.durations,
            unfinished=members.unfinished,
            time=time.largest(cluster),
            working_share=time.working_share(cluster),
            repeated_share=time.repeated_share(cluster),
            measures=tuple(each.clusters[cluster] for each in measured),
            differences=own,
            rule=rule,
            data_rule=search.on_attributes(cluster),
            variant_count=members.variant_count,
            variants=members.variants(),
            typical=members.typical(search.picks(rule.terms, either=rule.either) if rule else None),
            labels=cases.labels,
        )
        profiles.append(profile)
    progress("explaining", 1)
    return Explanation(
        profiles=profiles,
        measured=measured,
        cases=cases,
        _clustering=clustering,
        _original=original,
        _candidates=candidates,
        _differences=differences,
        _time=time,
    )


def _sentence(rows: Sequence[Difference]) -> Phrase:
    if not rows:
        return Phrase("No one trait sets it clearly apart.")
    first, *others = rows
    return join([first.figures.within("{} in the others"), *(row.figures for row in others)], "; ")


def _checked(clustering: Clustering, search: RuleSearch) -> list[Rule | None]:
    """Each cluster's rule. If Dask's workers hold the log, they count the shares of its terms.

    So a name does not say "without" of what a sample lacks by chance.
    """
    split = clustering.partition
    rules = [search.on_behaviour(cluster) for cluster in range(split.k)]
    if len(clustering.log) == sum(split.sizes):
        return rules
    terms = list({t: 0 for rule in rules if rule for t in rule.terms if t.trait.activities})
    in_parts = clustering.collect(partial(_meeting, terms, split.k, clustering.options.ignore))
    counts = np.sum(in_parts, axis=0)
    for cluster, rule in enumerate(rules):
        if rule is not None:
            exact = dict(zip(terms, counts[:, cluster] / split.sizes[cluster], strict=True))
            shares = (float(exact.get(*pair)) for pair in zip(rule.terms, rule.shares, strict=True))
            rules[cluster] = replace(rule, shares=tuple(shares))
    return rules


def _meeting(terms: Sequence[Term], k: int, ignore: Sequence[str], log: Log, labels: Ints) -> Ints:
    """For each term, the number of each cluster's cases that meet it."""
    counts = [np.bincount(labels[holds(log, term, ignore)], minlength=k) for term in terms]
    return np.array(counts, int).reshape(len(terms), k)
