"""The methods and the criteria, each with the options that only it takes.

A *method* proposes splits. A *criterion* says what makes a split good: it gets candidates, from a
method or by its own means, scores them and chooses k. Entries name their code, which is imported
on use, so that listing the options loads no algorithm.
"""

import importlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from cotrace._utils.errors import InputError, spell


@dataclass(frozen=True)
class Entry:
    """A method or a criterion. `code` is `module` or `module:function` within this package."""

    code: str
    help: str
    options: tuple[str, ...]

    def load(self) -> Any:
        """The function or the module."""
        name, _, function = self.code.partition(":")
        module = importlib.import_module(f"{__package__}.{name}")
        return getattr(module, function) if function else module


METHODS: Mapping[str, Entry] = {
    "pool": Entry(
        "pool:propose",
        "the best of many co-training runs",
        ("min_share", "sample", "view_k", "rounds", "restarts"),
    ),
    "paper": Entry(
        "paper:cotradic", "one run of CoTraDiC as printed", ("sample", "view_k", "rounds")
    ),
    "joint": Entry("paper:joint", "its baseline jCLUS", ("sample",)),
    "ensemble": Entry("paper:ensemble", "its baseline eCLUS", ("sample", "view_k")),
    "hierarchical": Entry(
        "hierarchical:propose", "by edit distance", ("min_share", "linkage", "max_sequences")
    ),
}
"""Each is a function from a `Sample` and the numbers of clusters to a `Proposal`."""

CRITERIA: Mapping[str, Entry] = {
    "behaviour": Entry(
        "behaviour.criterion", "groups of cases that do the same things", ("min_share", "sample")
    ),
    "silhouette": Entry(
        "by_silhouette", "a method's split with the best silhouette", ("method", "distance")
    ),
    "examples": Entry(
        "steering.criterion", "the groups of the cases that you named", ("examples", "sample")
    ),
    "time": Entry("by_time", "the versions between the changes over time", ("min_share",)),
    "models": Entry(
        "by_models",
        "the split with the best process models",
        (
            *("method", "distance", "min_share", "sample"),
            *("evaluations", "coherence", "miner", "activities", "noise", "time_limit"),
        ),
    ),
}
"""Each is a module with the functions of `pipeline.Criterion`."""

EXTENDERS: Mapping[str, Entry] = {
    "mixture": Entry("behaviour.mixture:Mixture", "by the traits of each cluster's cases", ()),
    "classifier": Entry("steering.learning:Classifier", "as the examples taught", ()),
    "versions": Entry("by_time:ByStart", "by the start of each case", ()),
}
"""The classes that `model.json` can hold, by their key in it. Each is a `saved.Storable`."""


def summary_of(entries: Mapping[str, Entry]) -> str:
    """The help for an option that chooses among these entries."""
    return "; ".join(f"{name}: {entry.help}" for name, entry in entries.items())


def method_entry(method: str | None) -> Entry:
    """The method of this name, or the default one."""
    return METHODS[method or "pool"]


def criterion_entry(select: str | None) -> Entry:
    """The criterion of this name, or the default one."""
    return CRITERIA[select or "behaviour"]


def implied_criterion(given: Collection[str]) -> str:
    """The criterion where none is named: the silhouette if a `given` option is one of a method."""
    if "examples" in given:
        return "examples"
    of_a_method = inapplicable(None, "behaviour") - inapplicable(None, "silhouette")
    return "silhouette" if of_a_method.intersection(given) else "behaviour"


def inapplicable(method: str | None, select: str | None) -> set[str]:
    """The options that some method or criterion takes, but these two do not."""
    taken = set(criterion_entry(select).options)
    if "method" in taken:
        taken.update(method_entry(method).options)
    entries = (*METHODS.values(), *CRITERIA.values())
    return {name for entry in entries for name in entry.options} - taken


def refuse_inapplicable(given: Iterable[str], method: str | None, select: str | None) -> None:
    """Raise for the first of the `given` options that would have no effect."""
    unused = inapplicable(method, select)
    for name in given:
        if name in unused:
            raise InputError(f"{spell(name)} has no effect unless {_conditions(name)}")


def _conditions(option: str) -> str:
    """In words, the choices under which an option applies."""
    conditions = []
    for chooser, entries in (("method", METHODS), ("select", CRITERIA)):
        takers = [name for name, entry in entries.items() if option in entry.options]
        if takers:
            conditions.append(f"{spell(chooser)} is {' or '.join(takers)}")
    return ", or ".join(conditions)
