"""The report's section on one cluster."""

from collections.abc import Iterator

from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, table, tag
from cotrace._utils.wording import percent
from cotrace.document import palette
from cotrace.explain.differences import Difference
from cotrace.explain.display import NOTHING_DIFFERS, extent
from cotrace.explain.measures import AttributeMeasure
from cotrace.explain.profile import DOMINANT, Example, Profile
from cotrace.report.maps import MOST_MAPS
from cotrace.report.parts import Chips, bar, named, trace_row

LEAST_VARIANT = 0.02
"""A rarer variant says little of its cluster, and is shown only as its first. A judgement."""


def section(profile: Profile, chips: Chips, note: str, *, ids: bool, estimated: bool) -> Markup:
    """What sets the cluster apart, its rules, its variants and its cases, with `ids` or without.

    Where the silhouette is `estimated`, the worst fits are of the cases that were measured.
    """
    size = (
        f"{counted(profile.size, 'case')} ({percent(profile.share)}) in "
        f"{counted(profile.variant_count, 'variant')}. "
    )
    heading, style = tag("h2", named(profile)), f"--colour:{palette.cluster(profile.number)}"
    anchor = f"cluster-{profile.number}"
    if profile.typical is None:
        return tag("section.cluster", heading, tag("p.lead", "No cases."), id=anchor, style=style)
    link = tag("a", "See its map.", href=f"#cluster-{profile.number}-map")
    return tag(
        "section.cluster",
        heading,
        tag("p.key", note) if note else None,
        tag("p.lead", size, profile.sentence, " ", link if profile.number <= MOST_MAPS else None),
        (tag("p", measurement.label, ": ", measurement.text) for measurement in profile.measures),
        tag("div.columns", _differences(profile)),
        tag("div.rules", _rules(profile)),
        _variants(profile, chips),
        _examples(profile, chips, ids, estimated),
        id=anchor,
        style=style,
    )


def _differences(profile: Profile) -> Iterator[Markup]:
    def row(difference: Difference) -> list[Content]:
        return [
            [difference.trait.phrase, tag("small", difference.remark)],
            bar(difference.inside, palette.cluster(profile.number)),
            bar(difference.outside, palette.tint(palette.NEUTRAL, 0.7)),
        ]

    if not profile.differences:
        yield tag("p", NOTHING_DIFFERS)
    data = [d for d in profile.differences if isinstance(d.trait.measure, AttributeMeasure)]
    behaviour = [d for d in profile.differences if d not in data]
    for title, own in (("What sets it apart", behaviour), ("What its attributes say", data)):
        if own:
            yield table((tag("h3", title), "Its cases", "The others"), map(row, own), kinds="tnn")


def _rules(profile: Profile) -> Iterator[Markup]:
    for title, rule in (("Rule", profile.rule), ("Rule on attributes", profile.data_rule)):
        if rule is None:
            continue
        kind = f"{title}: a single filter" if rule.is_filter else title
        reach = (
            f"Finds {percent(rule.recall)} of the cluster (recall); "
            f"{percent(rule.precision)} of what it finds belongs there (precision)."
        )
        yield tag("p.rule", tag("small", kind), rule.phrase, tag("small", reach))


def _telling(profile: Profile) -> set[str]:
    """The activities that set the cluster apart."""
    traits = [difference.trait for difference in profile.differences]
    traits += profile.rule.traits if profile.rule else ()
    return {name for trait in traits for name in trait.measure.activities}


def _variants(profile: Profile, chips: Chips) -> Markup:
    are_all = len(profile.variants) == profile.variant_count
    variants = [
        variant
        for rank, variant in enumerate(profile.variants)
        if are_all or (variant.cases > 1 and (rank == 0 or variant.share >= LEAST_VARIANT))
    ]
    if not variants:
        return tag("p.key", "No two of its cases follow the same sequence of activities.")
    covered = percent(sum(variant.share for variant in variants))
    note = f"{len(variants)} of {profile.variant_count:,}, with {covered} of its cases"
    telling = _telling(profile)
    rows = (
        trace_row(percent(v.share), counted(v.cases, "case"), chips.trace(v.activities, telling))
        for v in variants
    )
    return tag("div.traces", tag("h3", "Top variants ", tag("small", note)), rows)


def _examples(profile: Profile, chips: Chips, ids: bool, estimated: bool) -> Iterator[Markup]:
    top, telling = profile.variants[0], _telling(profile)

    def row(example: Example) -> Markup:
        is_top = example.activities == top.activities and top.cases > 1 and top.share >= DOMINANT
        steps = "The top variant." if is_top else chips.trace(example.activities, telling)
        return trace_row(example.label if ids else "A case", extent(example), steps)

    if profile.typical:
        yield tag("div.traces", tag("h3", "A typical case"), row(profile.typical))
    if profile.size > len(profile.worst) > 0:
        among = tag("small", " of a sample") if estimated else None
        yield tag(
            "div.traces", tag("h3", "The cases that fit worst", among), map(row, profile.worst)
        )
