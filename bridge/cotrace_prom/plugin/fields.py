"""The fields that several dialogs share, and the words for every option."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cotrace import InputError, Log
from cotrace.document import Steps, cell_text
from cotrace.hosting import ClusterOptions, Options, counted, describe
from cotrace_prom.plugin.call import Call, LogOptions
from cotrace_prom.plugin.forms import Field, field_for, parts, plain
from cotrace_prom.wire import Message

_WORDS = {
    "k": ("Number of clusters", "Leave it empty, and cotrace chooses. You can change it later."),
    "k_range": ("Range of k", "The lowest and the highest number to choose from, such as 2, 8."),
    "method": ("Proposed by", "Joint and ensemble are the baselines of the CoTraDiC paper."),
    "select": ("Method", "What makes a split good."),
    "views": ("Compare cases by", "Tick what should set the clusters apart."),
    "ignore": ("Ignore activities", "These play no part in the split. The new logs keep them."),
    "group": (
        "Group activities",
        "A line for each group, such as Check*=Review. A * stands for any text. The new logs "
        "keep every event.",
    ),
    "n": ("Cases to name", "About five for each group that you have in mind."),
    "running": ("All cases still run", "Each is placed by what it has done so far."),
    "activities": ("Commonest activities", "Mine on only so many in each cluster. Empty: on all."),
    "min_share": ("Smallest cluster", "As a share of the cases: 0.02 is 2%."),
    "classifier": ("Activity", "Which events count as the same activity."),
    "activity": ("Or its attributes", "For an activity that no classifier of the log describes."),
    "resource": ("Resource", "The attribute that says who did the work."),
    "measure": ("Measure", "Amounts or outcomes to show for each cluster."),
    "view_k": ("Clusters in a view", "Another number within one view, such as resource=6."),
    "topics": ("Number of topics", "Activities that belong together become one topic."),
    "by": ("Or attributes", "Each event becomes its values of these attributes."),
    "reduce": ("Collapse repeats", "A run of one symbol counts once."),
    "nearest": ("Number of cases", "How many of the most similar cases."),
    "within": ("Or most edits", "An edit adds, drops or replaces one step."),
    "cluster": ("Cluster", ""),
    "alternative": ("Split", "Another strong way in which this log divides."),
    "top": ("Number of cases", "The most cases to list."),
    "align": ("Check conformance", "Align the cases with each net, by ProM's replayer."),
    "fold": ("Fold starts", "A start and its completion are one activity, as in the maps."),
    "time_limit": ("Time limit", "Seconds for each step. One that takes longer is stopped."),
}
"""A label and a help in plain words. Any other option has those of the command line."""
ROLES = ("classifier", "activity", "group")
"""The fields that decide what the activities are."""
SMALL = 210
"""The height, in pixels, of a dialog with one or two fields."""


def label(option: str) -> str:
    """An option as a message in the window names it."""
    return f'"{_WORDS[option][0] if option in _WORDS else option.replace("_", " ").capitalize()}"'


def fields_of(call: Call, *classes: type[Options]) -> dict[str, Field]:
    """A field for each option of these classes, by name."""
    fields = {}
    for option in describe(*classes):
        details: dict[str, Any] = dict(
            zip(("label", "help"), _WORDS.get(option.name, ()), strict=False)
        )
        if option.metavar == "KEY":
            details["choices"] = plain(sorted(call.source.contents.event_attributes))
        fields[option.name] = field_for(option, **details)
    return fields


def role_fields(call: Call, entered: Message) -> list[Field]:
    """The fields for the activity and the resource."""
    fields = fields_of(call, LogOptions)
    activity = resource = "none"
    with suppress(InputError):
        roles = call.source.log({}).folded.roles
        activity, resource = " + ".join(roles.activity), roles.resource or "none"
    declared = call.source.contents.classifiers.items()
    classifiers = {name: f"{name} ({' + '.join(keys)})" for name, keys in declared}
    resources = {"": f"automatic: {resource}", **fields["resource"].choices}
    amend(fields, "resource", choices=resources)
    automatic = {"": f"automatic: {activity}"}
    amend(fields, "classifier", control="one", choices=automatic | classifiers, default="")
    if fields["activity"].value(entered):
        disable(fields, ["classifier"], f"Applies if nothing is ticked under {label('activity')}.")
    return take(fields, ["classifier", "activity", "resource"])


def entered_log(call: Call, entered: Message) -> Log | None:
    """The log with the roles as they are entered, unless they are refused."""
    chosen = {each.name: each.value(entered) for each in role_fields(call, entered) if not each.off}
    group = entered.get("group", [])
    chosen["group"] = group if isinstance(group, list) else parts(group, "\n")
    try:
        return call.source.log({name: value for name, value in chosen.items() if value})
    except InputError:
        return None


def limit_summary(fields: dict[str, Field], entered: Message) -> None:
    """Disable what the kind of summary that is entered has no use for."""
    if fields["by"].value(entered) or fields["topic_file"].value(entered):
        disable(fields, ["topics"], "Applies without attributes or a topic file.")
    if fields["topics"].off or not fields["topics"].value(entered):
        disable(fields, ["topic_model", "topic_balance"], f"Applies with a {label('topics')}.")


def activity_fields(call: Call, entered: Message) -> list[Field]:
    """The fields that leave activities out and group them. `with_patterns` reads them."""
    fields, log = fields_of(call, ClusterOptions, LogOptions), entered_log(call, entered)
    amend(fields, "ignore", **activity_choices(log and log.folded, "some"))
    amend(fields, "group", control="lines", remembered=False)
    patterns = Field(
        name="patterns",
        label="Ignore by pattern",
        help="Such as W_* for all that start with W_. Put commas between several.",
        default=", ".join(each for each in entered.get("ignore", ()) if {"*", "?"} & set(each)),
        remembered=False,
    )
    return [fields["ignore"], patterns, fields["group"]]


def with_patterns(entries: Message) -> Message:
    """The entries, with the patterns to ignore among the ticked activities."""
    others = {name: entry for name, entry in entries.items() if name != "patterns"}
    return {**others, "ignore": [*entries["ignore"], *parts(entries["patterns"])]}


def activity_choices(log: Log | None, control: str) -> dict[str, Any]:
    choices = plain(log.activity.names if log else ())
    return {"control": control, "choices": choices, "default": [], "follows": ROLES}


def size_of(log: Log) -> str:
    return f"{counted(len(log), 'case')} with {len(log.folded.activity.names):,} activities"


def steps_of(log: Log, position: int) -> str:
    return cell_text(Steps(log.traces.named(position)))


def amend(fields: dict[str, Field], name: str, **details: Any) -> None:
    fields[name] = replace(fields[name], **details)


def disable(fields: dict[str, Field], names: Iterable[str], reason: str) -> None:
    for name in fields.keys() & names:
        amend(fields, name, off=reason)


def take(fields: dict[str, Field], names: Sequence[str]) -> list[Field]:
    """Remove these fields, as far as they are still there, and give them."""
    return [fields.pop(name) for name in names if name in fields]
