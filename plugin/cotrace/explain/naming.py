"""A cluster's name: its rule, in words that claim no more than is so of the cluster's cases."""

from collections.abc import Sequence

from cotrace._utils.text import printable
from cotrace._utils.wording import Phrase, gathered, join, percent, short_labels
from cotrace.explain.cases import Cases
from cotrace.explain.rules import MOSTLY, NEARLY_ALL, Rule
from cotrace.traits.trait import Term
from cotrace.traits.words import between, phrase

LONGEST_ALONE, LONGEST_AMONG_OTHERS = 56, 40
"""The characters for an activity within a name, so that a name takes about one line."""


def titles(
    cases: Cases, sizes: Sequence[int], rules: Sequence[Rule | None], given: Sequence[str | None]
) -> list[Phrase]:
    """A distinct name for each cluster. Those that are `given` are kept."""
    alone = short_labels(cases.log.activity.names, LONGEST_ALONE)
    among_others = short_labels(cases.log.activity.names, LONGEST_AMONG_OTHERS)
    taken = set(filter(None, given))
    found = []
    for cluster, (size, rule) in enumerate(zip(sizes, rules, strict=True)):
        if given and (text := given[cluster]):
            found.append(Phrase(printable(text).replace("{", "{{").replace("}", "}}")))
            continue
        if rule is not None:
            title = _title(rule)
            title = title.relabelled(among_others if len(title.names) > 1 else alone)
        elif size in (0, sum(sizes)):
            title = Phrase("all cases" if size else "no cases")
        else:
            title = Phrase(f"mixed cases {cluster + 1}")
        while str(title) in taken:
            title = title.within(f"{{}} ({cluster + 1})")
        taken.add(str(title))
        found.append(title)
    return found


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
    return said.within(f"{percent(share)} {{}}" if is_plain else f"{{}} in {percent(share)}")


def _any_of(terms: Sequence[Term]) -> Phrase:
    phrases = sorted((phrase(*term) for term in terms), key=lambda said: said.names)
    template = phrases[0].template
    if all(said == Phrase(template, said.names[:1]) for said in phrases):
        return join([Phrase("{}", said.names) for said in phrases], ", ", " or ").within(template)
    # "Ends with A or with B" would be read as "ends with B".
    return join(sorted(phrases, key=lambda said: said.template != "with {}"), ", ", " or ")
