"""Each task's dialog: which fields it has, in which words, and when they apply."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import cotrace
from cotrace import InputError, Log
from cotrace.document import Share, Steps, cell_text
from cotrace.hosting import (
    ClusterOptions,
    HierarchyOptions,
    IndexOptions,
    ModelSearchOptions,
    Options,
    RangeOptions,
    SaveOptions,
    SummaryOptions,
    counted,
    describe,
    inapplicable,
    spell,
)
from cotrace_prom.miners import MINER_NAMES, ProMOptions
from cotrace_prom.plugin.call import (
    Call,
    EditOptions,
    ExampleOptions,
    Given,
    LogOptions,
    PlaceOptions,
    QueryOptions,
    TopOptions,
)
from cotrace_prom.plugin.forms import Dialog, Field, field_for, parts, plain, typed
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
    "within": ("Most edits", "An edit adds, drops or replaces one step."),
    "cluster": ("Cluster", ""),
    "alternative": ("Split", "Another strong way in which this log divides."),
    "top": ("Number of cases", "The most cases to list."),
    "align": ("Check conformance", "Align the cases with each net, by ProM's replayer."),
    "time_limit": ("Time limit", "Seconds for each step. One that takes longer is stopped."),
}
"""A label and a help in plain words. Any other option has those of the command line."""

_CRITERIA = {
    "behaviour": "Variants of the process",
    "paper": "CoTraDiC, as published",
    "time": "Versions over time",
    "silhouette": "Tight groups, far apart",
    "models": "The best process models (slow)",
}
"""The first choice in the dialog: the criteria, and the paper's method under its own name."""
_VIEWS = {
    "activity": "which activities occur",
    "transition": "which activity follows which",
    "resource": "who does the work",
    "performance": "length and times",
    "edit": "the whole sequence (edit distance)",
}
_ROLES = ("classifier", "activity", "group")
"""The fields that decide what the activities are."""
_SMALL = 210
"""The height, in pixels, of a dialog with one or two fields."""


def label(option: str) -> str:
    """An option as a message in the window names it."""
    return f'"{_WORDS[option][0] if option in _WORDS else option.replace("_", " ").capitalize()}"'


def cluster(call: Call, entered: Message) -> Dialog:
    """Cotrace: Cluster."""
    contents, log = call.source.contents, _log(call, entered)
    fields = _fields(call, ClusterOptions)
    _amend(fields, "select", control="pick", choices=_CRITERIA, default="behaviour")
    others = [name for name in fields["method"].choices if name != "paper"]
    _amend(fields, "method", choices=plain(others), default="pool")
    choice = fields["select"].value(entered)
    select, method = _implied(choice, fields["method"].value(entered))
    keys = sorted({*contents.event_attributes, *contents.case_attributes} - _VIEWS.keys())
    views = {**_VIEWS, **{key: f"attribute {key}" for key in keys}}
    usual = _usual_views(select, log)
    _amend(fields, "views", control="some", choices=views, default=usual, follows=("select",))
    _amend(fields, "measure", choices=plain(keys))

    for name in inapplicable(method, select) | ({"method"} if choice == "paper" else set()):
        _disable(fields, [name], _turned_on_by(name, others))
    _limit_summary(fields, entered)
    if fields["k"].value(entered):
        _disable(fields, ["k_range"], f"Applies if {label('k')} is empty.")
    by_hierarchy = method == "hierarchical" and not fields["method"].off
    if by_hierarchy or select == "time":
        _disable(fields, ["views", "distance"], "This method has its own way to compare cases.")
    if not by_hierarchy and (select == "time" or "edit" not in fields["views"].value(entered)):
        ticked = f'To turn this on, tick "{_VIEWS["edit"]}" under {label("views")}.'
        _disable(fields, _names(SummaryOptions), ticked)

    def adjust(entries: Message) -> Message:
        if entries.get("views") == []:
            raise InputError(f"tick at least one line under {spell('views')}")
        chosen = {"select": select, "method": "paper"} if choice == "paper" else {}
        is_usual = set(entries.get("views", ())) == set(usual)
        return {**_with_patterns(entries), **chosen, **({"views": []} if is_usual else {})}

    def note(call: Call) -> str:
        options = ClusterOptions.among(call.given)
        compared = ", ".join(views[name] for name in options.views or usual)
        how = _VIEWS["edit"] if by_hierarchy else compared
        by = "" if select == "time" else f", by {how}"
        return f"{_clusters(call, options)}. {_CRITERIA[choice]}{by}"

    del fields["split"]  # the viewer divides clusters
    tabs = {
        "Clusters": _take(fields, ["select", "k", "views"]),
        "Activities": _activity_fields(call, fields, log),
        "Log": [*_roles(call, entered), fields.pop("measure")],
        "Search": [],
        "Models": _take(fields, _names(ModelSearchOptions)),
        "Edit distance": _take(fields, [*_names(SummaryOptions), *_names(HierarchyOptions)]),
    }
    tabs["Search"] = list(fields.values())
    return Dialog("Cluster", tabs, note, adjust)


def _implied(choice: str, method: str) -> tuple[str, str]:
    """The criterion and the method that one of `_CRITERIA` stands for."""
    return ("silhouette", "paper") if choice == "paper" else (choice, method)


def _turned_on_by(option: str, methods: Sequence[str]) -> str:
    """The sentence that names the choices under which an option applies."""
    choices = [choice for choice in _CRITERIA if (choice, option) != ("paper", "method")]
    takers = [c for c in choices if option not in inapplicable(*reversed(_implied(c, "pool")))]
    if takers:
        named = " or ".join(f'"{_CRITERIA[choice]}"' for choice in takers)
        return f"To turn this on, choose {named} on the first tab."
    takers = [method for method in methods if option not in inapplicable(method, "silhouette")]
    return f'To turn this on, choose "{_CRITERIA["silhouette"]}", proposed by {takers[0]}.'


def examples(call: Call, entered: Message) -> Dialog:
    """Cotrace: Cluster by Examples, and the viewer's "Name more cases"."""
    fields, log = _fields(call, ClusterOptions, ExampleOptions), _log(call, entered)
    activities = _activity_fields(call, fields, log)
    asking = [*activities, fields["n"]]
    earlier = call.history[-1]["options"]["examples"] if call.history else {}
    more = "Leave it empty for the named groups alone. More are found among the other cases."
    _amend(fields, "k", help=more, remembered=False)

    def table() -> Message:
        rows = []
        with suppress(InputError):  # the dialog's note says what is wrong
            entries = {each.name: each.value(entered) for each in asking}
            asked = typed(
                _with_patterns(entries), describe(ClusterOptions, ExampleOptions, LogOptions)
            )
            named = {**earlier, **_named(entered.get("examples", {}))}
            rows = _questions(call, log, asked, earlier, named) if log else []
        return {"header": ["Case", "Share", "What marks it", "Steps", "Its group"], "rows": rows}

    follows = (*_ROLES, "ignore", "patterns", "n")
    details = {"label": "", "control": "table", "default": earlier, "remembered": False}
    _amend(fields, "examples", **details, table=table, follows=follows)

    def adjust(entries: Message) -> Message:
        return {**_with_patterns(entries), "examples": _named(entries["examples"])}

    def note(call: Call) -> str:
        ExampleOptions(n=call.given.get("n", 1))
        named, size = call.given["examples"], _size(call.log)
        if not named:
            how = "Type a group's name beside each case that you know, and leave the others blank."
            return f"{how} The {size} will be put into your groups"
        groups = Counter(named.values())
        return f"Puts {size} into: " + ", ".join(
            f"{name} ({n} named)" for name, n in groups.items()
        )

    tabs = {
        "Name the cases": _take(fields, ["examples"]),
        "Activities": activities,
        "Log": _roles(call, entered),
        "More": _take(fields, ["n", "k", "seed"]),
    }
    return Dialog("Cluster by examples", tabs, note, adjust)


def _questions(
    call: Call, log: Log, given: Given, earlier: Message, named: Message
) -> list[Message]:
    """A row for each case worth naming after the `earlier` answers, then the `named` ones."""
    options = {"n": given.get("n", ExampleOptions().n), "ignore": given.get("ignore", ())}

    def ask() -> Any:
        return cotrace.examples(log, examples=earlier or None, progress=call.progress, **options)

    asked = call.source.questions.get((log, json.dumps([options, earlier])), ask)
    rows = {
        each.case: [each.case, cell_text(Share(each.share)), each.marks, each.steps]
        for each in asked.itertuples()
        if each.case not in earlier
    }
    traces = log.seen(options["ignore"]).traces
    for position in np.flatnonzero(np.isin(log.case_ids, list(named.keys() - rows.keys()))):
        codes = traces.codes[traces.offsets[position] : traces.offsets[position + 1]]
        case = log.case_ids[position]
        rows[case] = [case, "", "", cell_text(Steps([traces.names[code] for code in codes]))]
    return [
        {"key": case, "cells": cells, "detail": "\n".join(filter(None, cells[2:]))}
        for case, cells in rows.items()
    ]


def _named(answers: Message) -> dict[str, str]:
    return {case: name.strip() for case, name in answers.items() if name.strip()}


def changes(call: Call, entered: Message) -> Dialog:
    """Cotrace: Find Changes over Time."""
    activities = _activity_fields(call, _fields(call, ClusterOptions), _log(call, entered))
    tabs = {"Activities": activities, "Log": _roles(call, entered)}

    def note(call: Call) -> str:
        return f"Finds when the process changed, in {_size(call.log)}"

    return Dialog("Find changes over time", tabs, note, _with_patterns)


def cluster_by_edit_distance(call: Call, entered: Message) -> Dialog:
    """Cotrace: Cluster by Edit Distance."""
    fields = _fields(call, ClusterOptions)
    _limit_summary(fields, entered)

    def note(call: Call) -> str:
        options = ClusterOptions.among({**call.given, "method": "hierarchical"})
        compared = "summaries of the traces" if options.summarizes else "the traces"
        return f"{_clusters(call, options)}, by the edit distance between {compared}"

    tabs = {
        "Clusters": _take(fields, ["k", "k_range", "min_share", "linkage"]),
        "Activities": _activity_fields(call, fields, _log(call, entered)),
        "Log": _roles(call, entered),
        "Summary": _take(fields, ["topics", "by", *_names(SummaryOptions)]),
        "More": _take(fields, ["max_sequences", "exact", "seed"]),
    }
    return Dialog("Cluster by edit distance", tabs, note, _with_patterns)


def summarize(call: Call, entered: Message) -> Dialog:
    """Cotrace: Summarize."""
    fields, log = _fields(call, SummaryOptions), _log(call, entered)
    usual = None if log is None else usual_topics(log)
    _amend(fields, "topics", default=usual, follows=_ROLES, remembered=False)
    _limit_summary(fields, entered)

    def note(call: Call) -> str:
        options = SummaryOptions.among(call.given)
        symbols = " + ".join(options.by) or "topics"
        return f"Shortens the traces of {_size(call.log)} to {symbols}"

    main = _take(fields, ["topics", "by", "reduce"])
    tabs = {"Summary": main, "Log": _roles(call, entered), "More": list(fields.values())}
    return Dialog("Summarize", tabs, note)


def search(call: Call, entered: Message) -> Dialog:
    """Cotrace: Search. A case is picked by its position, since ids may be shared or absent."""
    fields = _fields(call, QueryOptions, RangeOptions, IndexOptions)
    ids = call.source.contents.ids.values()
    cases = {str(place): case or f"(case {place + 1})" for place, case in enumerate(ids)}
    start = _switch("start", "Start from", position="a case", trace="a sequence of activities")
    reach = _switch("reach", "Find", nearest="the nearest cases", within="all within a distance")
    picked = {"control": "pick", "choices": cases, "default": "0", "remembered": False}
    _amend(fields, "position", label="Case", help="", **picked)
    steps = _activities(_log(call, entered), "sequence")
    _amend(fields, "trace", label="Activities", help="Click each step in turn.", **steps)
    _amend(fields, "nearest", default=10)
    _amend(fields, "within", default=2)
    for switch in (start, reach):
        for name in switch.choices.keys() - {switch.value(entered)}:
            _disable(fields, [name], f'Applies if "{switch.label}" is "{switch.choices[name]}".')
    _limit_summary(fields, entered)

    def adjust(entries: Message) -> Message:
        for name in ("position", "trace", "nearest", "within"):
            if entries.get(name) in ([], ""):
                raise InputError(f"fill in {spell(name)}")
        return {name: entries[name] for name in entries.keys() - {"start", "reach"}}

    def note(call: Call) -> str:
        query, log = QueryOptions.among(call.given), call.log
        if query.position is None:
            return "Finds cases like: " + " → ".join(query.trace)
        codes = log.traces.codes[slice(*log.traces.offsets[query.position : query.position + 2])]
        trace = " → ".join(log.traces.names[code] for code in codes[:_NOTED_STEPS])
        more = " …" if len(codes) > _NOTED_STEPS else ""
        return f"Finds cases like {cases[str(query.position)]}: {trace}{more}"

    del fields["case"]
    tabs = {
        "Search": [
            *(reach, *_take(fields, ["nearest", "within"])),
            *(start, *_take(fields, ["position", "trace"])),
        ],
        "Log": _roles(call, entered),
        "On a summary": list(fields.values()),
    }
    return Dialog("Find similar cases", tabs, note, adjust)


_NOTED_STEPS = 10
"""The steps of a trace that fit a dialog's note of three lines."""


def outliers(call: Call, entered: Message) -> Dialog:
    """Cotrace: Find Unusual Cases."""
    tabs = {"Cases": list(_fields(call, TopOptions).values()), "Log": _roles(call, entered)}
    return Dialog("Find unusual cases", tabs, lambda call: f"Ranks {_size(call.log)}")


def apply(call: Call, entered: Message) -> Dialog:
    """Cotrace: Apply Saved Clusters."""
    help = "A folder that cotrace wrote, or the zip file from Export to disk."
    fields = _fields(call, PlaceOptions)
    _amend(fields, "folder", label="Saved clusters", help=help)
    _amend(fields, "running", remembered=False)

    def note(call: Call) -> str:
        return f"Puts {counted(len(call.source.contents.ids), 'case')} into the saved clusters"

    tabs = {"Clusters": _take(fields, ["folder", "running"])}
    return Dialog("Apply saved clusters", tabs, note, height=_SMALL)


def evaluate(call: Call, entered: Message) -> Dialog:
    """Cotrace: Evaluate."""
    fields = _fields(call, ProMOptions)
    _amend(fields, "miner", choices=MINER_NAMES, help="The CoTraDiC paper uses Alpha++.")
    miner = fields["miner"].value(entered)
    if miner != "inductive":
        _disable(fields, ["noise"], "Applies to the Inductive Miner.")
    if str(fields["align"].value(entered)).lower() != "true":
        _disable(fields, ["max_states"], f"Applies with {label('align')}.")
    clusters = counted(call.earlier.k, "cluster")

    def note(call: Call) -> str:
        checked = ", and checks each net" if ProMOptions.among(call.given).align else ""
        return f"Mines {clusters} and the whole log with {MINER_NAMES[miner]}{checked}"

    shown = _take(fields, ["miner", "noise", "activities", "align", "max_states", "time_limit"])
    return Dialog("Evaluate", {"Models": shown}, note, height=350)


def at(call: Call, entered: Message) -> Dialog:
    """The viewer's "Another k"."""
    header, rows = call.earlier.k_table()
    tried = {str(row[0]): _scored(header, row) for row in rows}
    menu = Field(
        name="tried",
        label="Number of clusters",
        control="one",
        choices={**tried, "": "another number"},
        default=str(call.earlier.k),
        remembered=False,
    )
    off = 'Choose "another number" above.' if menu.value(entered) else ""
    k = replace(_edit(call, "k"), label="Another number", help="", off=off)

    def adjust(entries: Message) -> Message:
        return {"k": entries["tried"] or entries["k"]}

    def note(call: Call) -> str:
        return f"{call.earlier.reason} Merges and new names are not carried over".strip()

    return Dialog("Another number of clusters", {"k": [menu, k]}, note, adjust, _SMALL)


def _scored(header: Sequence[str], row: Sequence[object]) -> str:
    """A row of the table of k as one line: its scores, and whether it is the present one."""
    cells = list(zip(header, row, strict=True))
    scores = [f"{name} {value:.2f}" for name, value in cells if isinstance(value, float)]
    marks = [str(value) for name, value in cells if not name and value]
    return f"{row[0]}: {', '.join([*scores, *marks])}"


def merge(call: Call, entered: Message) -> Dialog:
    """The viewer's "Merge"."""
    clusters = replace(_edit(call, "clusters"), control="some", choices=_numbered(call), default=[])
    clusters = replace(clusters, help="These become one.")
    return Dialog("Merge", {"Merge": [clusters]}, lambda call: "Tick two or more", height=340)


def rename(call: Call, entered: Message) -> Dialog:
    """The viewer's "Rename"."""
    which = replace(_edit(call, "cluster"), control="one", choices=_numbered(call), default="1")
    name = call.earlier.names[int(which.value(entered)) - 1]
    fields = [which, replace(_edit(call, "name"), default=name, follows=("cluster",))]
    return Dialog(
        "Rename",
        {"Name": fields},
        lambda call: "The name is kept in the logs, the report and the saved folder",
        height=_SMALL,
    )


def compare(call: Call, entered: Message) -> Dialog:
    """The viewer's "Compare with"."""
    choices = _numbered(call)
    first = replace(_edit(call, "cluster"), control="one", choices=choices, default="1")
    others = {number: choices[number] for number in choices if number != first.value(entered)}
    details: dict[str, Any] = {"control": "one", "choices": others, "default": next(iter(others))}
    second = replace(_edit(call, "other"), label="With", help="", follows=("cluster",), **details)
    said = "Lists all in which the two clusters differ"
    return Dialog("Compare", {"Compare": [first, second]}, lambda call: said, height=_SMALL)


def alternative(call: Call, entered: Message) -> Dialog:
    """The viewer's "Take an alternative"."""
    others = enumerate(call.earlier.alternatives, 1)
    choices = {str(number): each.reason for number, each in others}
    which = replace(_edit(call, "alternative"), control="one", choices=choices, default="1")

    def note(call: Call) -> str:
        return "; ".join(call.earlier.alternatives[call.given["alternative"] - 1].names)

    return Dialog("Take an alternative", {"Alternative": [which]}, note, height=_SMALL)


def save(call: Call, entered: Message) -> Dialog:
    """The viewer's "Save the folder". It replaces an earlier result only if that is ticked."""
    fields = _fields(call, PlaceOptions, SaveOptions)
    _amend(fields, "folder", default=str(Path.home() / "clusters"), help="")
    formats = plain(["xes", "xes.gz", "csv", "xlsx", "parquet"])
    _amend(fields, "format", control="one", choices=formats, default="xes", help="Of the logs.")
    contents = call.source.contents
    keys = sorted({*contents.event_attributes, *contents.case_attributes})
    _amend(fields, "reveal", choices=plain(keys), remembered=False)
    if str(fields["anonymous"].value(entered)).lower() != "true":
        _disable(fields, ["reveal"], f"Applies with {label('anonymous')}.")
    folder = Path(fields["folder"].value(entered).strip()).expanduser()
    earlier = _earlier_result(folder)
    consent = Field(
        name="replace",
        label="Replace what is there",
        control="flag",
        default=False,
        off="" if earlier else "This folder holds no earlier result.",
        follows=("folder",),
        remembered=False,
    )

    def adjust(entries: Message) -> Message:
        if earlier and str(entries["replace"]).lower() != "true":
            raise InputError(
                f"{folder} holds {earlier}; choose another folder, or tick {spell('replace')}"
            )
        return {name: entry for name, entry in entries.items() if name != "replace"}

    said = "Writes the assignments, the logs, the report, and the model for Apply Saved Clusters"
    if earlier:
        said += f", in place of {earlier}"
    shown = [
        fields["folder"],
        consent,
        *_take(fields, ["format", "one_log", "anonymous", "reveal"]),
    ]
    return Dialog("Save the folder", {"Folder": shown}, lambda call: said, adjust, height=420)


def _earlier_result(folder: Path) -> str | None:
    """In words, the result that saving in a folder would replace."""
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
    except (OSError, ValueError):
        return None  # the core replaces nothing but a result that it can read
    if isinstance(summary, dict) and {"k", "log"} <= summary.keys():
        return f"the {summary['k']} clusters of {summary['log']}"
    return "an earlier result"


def usual_topics(log: Log) -> int | None:
    """A topic for every three activities, from 2 to 20: a start, which the user can change."""
    activities = len(log.activity.names)
    return min(20, max(2, activities // 3), activities) or None


def _fields(call: Call, *classes: type[Options]) -> dict[str, Field]:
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


def _roles(call: Call, entered: Message) -> list[Field]:
    """The fields for the activity and the resource."""
    fields = _fields(call, LogOptions)
    activity = resource = "none"
    with suppress(InputError):
        roles = call.source.log({}).folded.roles
        activity, resource = " + ".join(roles.activity), roles.resource or "none"
    declared = call.source.contents.classifiers.items()
    classifiers = {name: f"{name} ({' + '.join(keys)})" for name, keys in declared}
    resources = {"": f"automatic: {resource}", **fields["resource"].choices}
    _amend(fields, "resource", choices=resources)
    automatic = {"": f"automatic: {activity}"}
    _amend(fields, "classifier", control="one", choices=automatic | classifiers, default="")
    if fields["activity"].value(entered):
        _disable(fields, ["classifier"], f"Applies if nothing is ticked under {label('activity')}.")
    return _take(fields, ["classifier", "activity", "resource"])


def _log(call: Call, entered: Message) -> Log | None:
    """The log with the roles as they are entered, unless they are refused."""
    chosen = {each.name: each.value(entered) for each in _roles(call, entered) if not each.off}
    group = entered.get("group", [])
    chosen["group"] = group if isinstance(group, list) else parts(group, "\n")
    try:
        return call.source.log({name: value for name, value in chosen.items() if value})
    except InputError:
        return None


def _usual_views(select: str, log: Log | None) -> list[str]:
    """The views that a criterion takes when none is named, less those that the log lacks."""
    lacking = set()
    if log is not None and log.resource is None:
        lacking.add("resource")
    if log is not None and log.roles.time is None:
        lacking.add("performance")
    usual = list(_VIEWS)[: 2 if select == "behaviour" else 4]
    return [view for view in usual if view not in lacking]


def _limit_summary(fields: dict[str, Field], entered: Message) -> None:
    """Disable what the kind of summary that is entered has no use for."""
    if fields["by"].value(entered) or fields["topic_file"].value(entered):
        _disable(fields, ["topics"], "Applies without attributes or a topic file.")
    if fields["topics"].off or not fields["topics"].value(entered):
        _disable(fields, ["topic_model", "topic_balance"], f"Applies with a {label('topics')}.")


def _activity_fields(call: Call, fields: dict[str, Field], log: Log | None) -> list[Field]:
    """The fields that group activities and leave some out. `_with_patterns` reads them."""
    group = replace(_fields(call, LogOptions)["group"], control="lines", remembered=False)
    ticked = replace(fields.pop("ignore"), **_activities(log and log.folded, "some"))
    help = "Such as W_* for all that start with W_. Put commas between several."
    return [
        ticked,
        Field(name="patterns", label="Ignore by pattern", help=help, remembered=False),
        group,
    ]


def _with_patterns(entries: Message) -> Message:
    """The entries, with the patterns to ignore among the ticked activities."""
    others = {name: entry for name, entry in entries.items() if name != "patterns"}
    return {**others, "ignore": [*entries["ignore"], *parts(entries["patterns"])]}


def _activities(log: Log | None, control: str) -> dict[str, Any]:
    choices = plain(log.activity.names if log else ())
    return {"control": control, "choices": choices, "default": [], "follows": _ROLES}


def _switch(name: str, label: str, **choices: str) -> Field:
    """A menu that says which one of some other fields applies."""
    return Field(
        name=name, label=label, control="one", choices=choices, default=next(iter(choices))
    )


def _edit(call: Call, name: str) -> Field:
    return replace(_fields(call, EditOptions)[name], remembered=False)


def _numbered(call: Call) -> dict[str, str]:
    return {str(number): f"{number}: {name}" for number, name in enumerate(call.earlier.names, 1)}


def _size(log: Log) -> str:
    return f"{counted(len(log), 'case')} with {len(log.folded.activity.names):,} activities"


def _clusters(call: Call, options: ClusterOptions) -> str:
    many = "as many clusters as suit them" if options.k is None else f"{options.k} clusters"
    return f"Splits {_size(call.log)} into {many}"


def _names(kind: type[Options]) -> list[str]:
    """A class's options but for the seed, which every method has."""
    return [option.name for option in describe(kind) if option.name != "seed"]


def _amend(fields: dict[str, Field], name: str, **details: Any) -> None:
    fields[name] = replace(fields[name], **details)


def _disable(fields: dict[str, Field], names: Iterable[str], reason: str) -> None:
    for name in fields.keys() & names:
        _amend(fields, name, off=reason)


def _take(fields: dict[str, Field], names: Sequence[str]) -> list[Field]:
    """Remove these fields, as far as they are still there, and give them."""
    return [fields.pop(name) for name in names if name in fields]
