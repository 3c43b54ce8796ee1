"""A cluster's name: its rule, in words that claim no more than is so of the cluster's cases."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.text import printable
from cotrace._utils.wording import Phrase, gathered, join, percent, short_labels
from cotrace.clustering.partition import Clustering
from cotrace.explain.cases import Cases
from cotrace.explain.differences import Difference
from cotrace.explain.rules import MOSTLY, NEARLY_ALL, Rule, RuleSearch
from cotrace.log.model import Log
from cotrace.traits.facts import holds
from cotrace.traits.trait import Term
from cotrace.traits.words import between, phrase

LONGEST = 48
"""The characters for an activity within a name, so that a name takes about one line."""


def names(
    clustering: Clustering, cases: Cases, search: RuleSearch
) -> list[tuple[Phrase, Rule | None]]:
    """A distinct name for each cluster, with its rule. Names that the split has are kept."""
    sizes, given = clustering.partition.sizes, clustering.partition.names
    rules = [search.on_behaviour(cluster) for cluster in range(len(sizes))]
    if len(cases.log) < sum(sizes):
        rules = _recounted(clustering, rules)
    tables = clustering.views if set(clustering.views) <= set(clustering.own_views) else ()
    labels = short_labels(cases.log.activity.names, LONGEST)
    taken = set(filter(None, given))
    found = []
    for cluster, (size, rule) in enumerate(zip(sizes, rules, strict=True)):
        if given and (text := given[cluster]):
            found.append(Phrase(printable(text).replace("{", "{{").replace("}", "}}")))
            continue
        if rule is not None:
            title = _title(rule).relabelled(labels)
        elif size in (0, sum(sizes)):
            title = Phrase("all cases" if size else "no cases")
        elif tables:
            title = Phrase(f"group {cluster + 1} by {{}}", (" and ".join(tables),))
        else:
            title = Phrase(f"mixed cases {cluster + 1}")
        while str(title) in taken:
            title = title.within(f"{{}} ({cluster + 1})")
        taken.add(str(title))
        found.append(title)
    return list(zip(found, rules, strict=True))


def fit(rule: Rule | None, rows: Sequence[Difference], *, is_name: bool) -> Phrase:
    """The line under a name: how well the name fits or, if it hedges, the figures of these rows."""
    if rule and is_name:
        shares = zip(rule.terms, rule.shares, strict=True)
        is_exact = all(term.present or term.trait.is_bound or share == 1 for term, share in shares)
        if is_exact and rule.recall >= NEARLY_ALL:
            inside, outside = percent(rule.recall), percent(rule.outside)
            return Phrase(f"true of {inside} of its cases and {outside} of the others")
    if not rows:
        return Phrase("No one trait sets it clearly apart.")
    return join([rows[0].figures(" in the others"), *(row.figures() for row in rows[1:])], "; ")


def _recounted(clustering: Clustering, rules: Sequence[Rule | None]) -> list[Rule | None]:
    """The rules with their terms' shares as Dask's workers count them.

    So a name does not say "without" of what only a sample lacks.
    """
    split, found = clustering.partition, list(rules)
    terms = list({t: 0 for rule in rules if rule for t in rule.terms if t.trait.activities})
    in_parts = clustering.collect(partial(_meeting, terms, split.k, clustering.options.ignore))
    exact = dict(zip(terms, np.sum(in_parts, axis=0) / np.maximum(split.sizes, 1), strict=True))
    for cluster, rule in enumerate(rules):
        if rule is not None:
            sampled = zip(rule.terms, rule.shares, strict=True)
            shares = (float(exact[t][cluster]) if t in exact else share for t, share in sampled)
            found[cluster] = replace(rule, shares=tuple(shares))
    return found


def _meeting(terms: Sequence[Term], k: int, ignore: Sequence[str], log: Log, labels: Ints) -> Ints:
    """For each term, the number of each cluster's cases that meet it."""
    counts = [np.bincount(labels[holds(log, term, ignore)], minlength=k) for term in terms]
    return np.array(counts, int).reshape(len(terms), k)


def _title(rule: Rule) -> Phrase:
    """Such as `with A and B, seldom with C`, `ends with A or B`, or `35% with A`."""
    if rule.either:
        return _qualified(_any_of(rule.terms), rule.recall)
    if band := _band(rule):
        return _qualified(band, rule.recall)
    stated, denied = [], []
    for term, share in zip(rule.terms, rule.shares, strict=True):
        if term.present or term.trait.is_bound:
            stated.append(_qualified(phrase(*term), share))
        elif share == 1:
            denied.append(phrase(*term))
        elif share >= MOSTLY:
            denied.append(phrase(term.trait).within("seldom {}"))
        else:
            denied.append(phrase(term.trait).within(f"only {percent(1 - share)} {{}}"))
    return join([gathered(part, ", ") for part in (stated, denied) if part], ", ")


def _band(rule: Rule) -> Phrase | None:
    """The words for a rule that is no more than a lower and an upper bound on one quantity."""
    if len(rule.terms) != 2:
        return None
    upper, lower = sorted(rule.terms, key=lambda term: term.present)
    is_band = lower.trait[:2] == upper.trait[:2] and lower.present and not upper.present
    return between(lower.trait, upper.trait) if is_band else None


def _qualified(said: Phrase, share: float) -> Phrase:
    if share >= NEARLY_ALL:
        return said
    if share >= MOSTLY:
        return said.within("mostly {}")
    is_plain = said.template.startswith("with ")
    return said.within(f"{percent(share)} {{}}" if is_plain else f"{{}} ({percent(share)})")


def _any_of(terms: Sequence[Term]) -> Phrase:
    phrases = sorted((phrase(*term) for term in terms), key=lambda said: said.names)
    template = phrases[0].template
    if all(said == Phrase(template, said.names[:1]) for said in phrases):
        return join([Phrase("{}", said.names) for said in phrases], ", ", " or ").within(template)
    # "Ends with A or with B" would be read as "ends with B".
    return join(sorted(phrases, key=lambda said: said.template != "with {}"), ", ", " or ")
