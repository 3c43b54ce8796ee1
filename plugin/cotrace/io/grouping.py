"""Making several activities one on reading, and a run of them one step."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cotrace._utils.errors import InputError, listing, spell
from cotrace.io.topic_file import read_topics
from cotrace.log.columns import Column
from cotrace.log.lifecycle import meaning
from cotrace.log.model import Log, check_patterns, matching

Rules = tuple[tuple[str, str], ...]
"""Patterns of activities, each with the name of its group."""


def rules_of(group: Sequence[str]) -> Rules:
    """The rules that the option `group` gives, as `PATTERN=NAME` or in topic files."""
    return tuple(rule for text in group for rule in _rules(text))


def groupable(log: Log) -> set[str]:
    """The names by which a log's activities can be grouped. A start goes with its completion."""
    steps = log.as_read.folded
    return {*steps.activity.names, *steps.plain_names().values()}


def check_groups(group: Sequence[str], activities: Collection[str]) -> None:
    """Refuse a pattern that matches none of the `activities`, or a topic file that has none."""
    for text in group:
        patterns = [pattern for pattern, _ in _rules(text)]
        if not matching(patterns, activities):
            patterns = list(map(_without_completion, patterns))
        if not _is_file(text):
            check_patterns(patterns, activities)
        elif not matching(patterns, activities):
            raise InputError(
                f"the topics in {text} hold none of this log's activities: "
                f"{listing(sorted(activities))}; use a file that was saved for them"
            )


def grouped_by_option(log: Log, group: Sequence[str], rules: Rules) -> Log:
    """`grouped` by the `rules` of the option `group`, which is checked and recorded in the log."""
    check_groups(group, groupable(log))
    return replace(grouped(log, rules), options={**log.options, "group": group})


def grouped(log: Log, rules: Rules) -> Log:
    """The same cases, folded, with the activities that match a rule under its name.

    An activity that a rule names in full goes by that rule, and any other by the first pattern
    that matches it. Earlier groups are undone. Rules that match nothing are passed over.
    """
    whole = log.as_read
    if not rules or not whole.events:
        return whole
    steps = whole.folded
    completing = [(_without_completion(pattern), name) for pattern, name in rules]
    named = dict(reversed([*rules, *completing]))
    group_of = [_group_of(spellings, named, rules) for spellings in steps.plain_names().items()]
    renamed = replace(steps, activity=Column.coded(steps.activity.codes, group_of), groups=rules)
    return replace(
        renamed.with_runs_merged(),
        ungrouped=whole,
        parent=(whole, slice(None)),
        notices=log.notices,
        unfiltered=log.unfiltered,
        left_out=log.left_out,
    )


def _group_of(spellings: tuple[str, str], named: dict[str, str], rules: Rules) -> str:
    """The group of an activity that is spelled with its status and without; else its own name."""
    for spelling in spellings:
        if spelling in named:
            return named[spelling]
    matched = (name for pattern, name in rules if matching([pattern], spellings))
    return next(matched, spellings[0])


def _without_completion(pattern: str) -> str:
    """`A` for `A+complete`, which is how a topic file lists what is folded into `A`."""
    activity, plus, transition = pattern.rpartition("+")
    return activity if plus and meaning(transition) == "complete" else pattern


def _is_file(text: str) -> bool:
    return text.lower().endswith(".toml") or ("=" not in text and Path(text).is_file())


def _rules(text: str) -> Iterator[tuple[str, str]]:
    if _is_file(text):
        saved = read_topics(Path(text).expanduser())
        if saved.by:
            raise InputError(
                f"the topics in {text} are of {listing(saved.by)}, and {spell('group')} takes "
                f"topics of activities; save them without {spell('by')}"
            )
        yield from saved.topic_of().items()
        return
    pattern, _, name = (part.strip() for part in text.rpartition("="))
    if not pattern or not name:
        raise InputError(
            f"{spell('group')} takes PATTERN=NAME, as in 'Check*=Review', or a topic file, and "
            f"{text!r} is neither"
        )
    yield pattern, name
