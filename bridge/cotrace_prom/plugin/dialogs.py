"""The dialogs of the actions on a log: which fields they have, and when those apply."""

from collections.abc import Sequence

from cotrace import InputError, Log
from cotrace.hosting import (
    ClusterOptions,
    IndexOptions,
    SummaryOptions,
    counted,
    describe,
    inapplicable,
    spell,
)
from cotrace_prom.plugin.call import Call, PlaceOptions, QueryOptions, TopOptions
from cotrace_prom.plugin.fields import (
    ROLES,
    SMALL,
    activity_choices,
    activity_fields,
    amend,
    disable,
    entered_log,
    fields_of,
    label,
    limit_summary,
    role_fields,
    size_of,
    steps_of,
    take,
    with_patterns,
)
from cotrace_prom.plugin.forms import Dialog, plain
from cotrace_prom.wire import Message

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
_OF_MODELS = ("evaluations", "coherence", "miner", "activities", "noise", "time_limit")
_OF_SUMMARIES = [option.name for option in describe(SummaryOptions) if option.name != "seed"]


def cluster(call: Call, entered: Message) -> Dialog:
    """Cotrace: Cluster."""
    contents, log = call.source.contents, entered_log(call, entered)
    fields = fields_of(call, ClusterOptions)
    take(fields, ["examples", "split", "ignore"])  # those are asked for elsewhere
    amend(fields, "select", control="pick", choices=_CRITERIA, default="behaviour")
    others = [name for name in fields["method"].choices if name != "paper"]
    amend(fields, "method", choices=plain(others), default="pool")
    choice = fields["select"].value(entered)
    select, method = _implied(choice, fields["method"].value(entered))
    keys = sorted({*contents.event_attributes, *contents.case_attributes} - _VIEWS.keys())
    views = {**_VIEWS, **{key: f"attribute {key}" for key in keys}}
    usual = _usual_views(select, log)
    amend(fields, "views", control="some", choices=views, default=usual, follows=("select",))
    amend(fields, "measure", choices=plain(keys))

    unused = inapplicable(method, select) | ({"method"} if choice == "paper" else set())
    for name in unused & fields.keys():
        disable(fields, [name], _turned_on_by(name, others))
    limit_summary(fields, entered)
    if fields["k"].value(entered):
        disable(fields, ["k_range"], f"Applies if {label('k')} is empty.")
    by_hierarchy = method == "hierarchical" and not fields["method"].off
    if by_hierarchy or select == "time":
        disable(fields, ["views", "distance"], "This method has its own way to compare cases.")
    if not by_hierarchy and (select == "time" or "edit" not in fields["views"].value(entered)):
        ticked = f'To turn this on, tick "{_VIEWS["edit"]}" under {label("views")}.'
        disable(fields, _OF_SUMMARIES, ticked)

    def adjust(entries: Message) -> Message:
        if entries.get("views") == []:
            raise InputError(f"tick at least one line under {spell('views')}")
        chosen = {"select": select, "method": "paper"} if choice == "paper" else {}
        is_usual = set(entries.get("views", ())) == set(usual)
        return {**with_patterns(entries), **chosen, **({"views": []} if is_usual else {})}

    def note(call: Call) -> str:
        options = ClusterOptions.among(call.given)
        compared = ", ".join(views[name] for name in options.views or usual)
        how = _VIEWS["edit"] if by_hierarchy else compared
        by = "" if select == "time" else f", by {how}"
        return f"{_clusters(call, options)}. {_CRITERIA[choice]}{by}"

    tabs = {
        "Clusters": take(fields, ["select", "k", "views"]),
        "Activities": activity_fields(call, entered),
        "Log": [*role_fields(call, entered), fields.pop("measure")],
        "Search": [],
        "Models": take(fields, _OF_MODELS),
        "Edit distance": take(fields, [*_OF_SUMMARIES, "linkage", "max_sequences"]),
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


def changes(call: Call, entered: Message) -> Dialog:
    """Cotrace: Find Changes over Time."""
    activities = activity_fields(call, entered)
    tabs = {"Activities": activities, "Log": role_fields(call, entered)}

    def note(call: Call) -> str:
        return f"Finds when the process changed, in {size_of(call.log)}"

    return Dialog("Find changes over time", tabs, note, with_patterns)


def cluster_by_edit_distance(call: Call, entered: Message) -> Dialog:
    """Cotrace: Cluster by Edit Distance."""
    fields = fields_of(call, ClusterOptions)
    limit_summary(fields, entered)

    def note(call: Call) -> str:
        options = ClusterOptions.among({**call.given, "method": "hierarchical"})
        compared = "summaries of the traces" if options.summarizes else "the traces"
        return f"{_clusters(call, options)}, by the edit distance between {compared}"

    tabs = {
        "Clusters": take(fields, ["k", "k_range", "min_share", "linkage"]),
        "Activities": activity_fields(call, entered),
        "Log": role_fields(call, entered),
        "Summary": take(fields, ["topics", "by", *_OF_SUMMARIES]),
        "More": take(fields, ["max_sequences", "exact", "seed"]),
    }
    return Dialog("Cluster by edit distance", tabs, note, with_patterns)


def summarize(call: Call, entered: Message) -> Dialog:
    """Cotrace: Summarize."""
    fields, log = fields_of(call, SummaryOptions), entered_log(call, entered)
    usual = None if log is None else usual_topics(log)
    amend(fields, "topics", default=usual, follows=ROLES, remembered=False)
    limit_summary(fields, entered)

    def note(call: Call) -> str:
        options = SummaryOptions.among(call.given)
        symbols = " + ".join(options.by) or "topics"
        return f"Shortens the traces of {size_of(call.log)} to {symbols}"

    main = take(fields, ["topics", "by", "reduce"])
    tabs = {"Summary": main, "Log": role_fields(call, entered), "More": list(fields.values())}
    return Dialog("Summarize", tabs, note)


def search(call: Call, entered: Message) -> Dialog:
    """Cotrace: Search. A case is picked by its position, since ids may be shared or absent."""
    fields = fields_of(call, QueryOptions, IndexOptions)
    ids = call.source.contents.ids.values()
    cases = {str(place): case or f"(case {place + 1})" for place, case in enumerate(ids)}
    picked = {"control": "pick", "choices": cases, "default": "0", "remembered": False}
    amend(fields, "position", label="Case", help="", **picked)
    steps = activity_choices(entered_log(call, entered), "sequence")
    amend(fields, "trace", label="Or activities", help="Click each step in turn.", **steps)
    amend(fields, "nearest", default=10)
    if fields["within"].value(entered):
        disable(fields, ["nearest"], f"Applies if {label('within')} is empty.")
    if fields["trace"].value(entered):
        disable(fields, ["position"], "Applies if no activity is clicked below.")
    limit_summary(fields, entered)

    def note(call: Call) -> str:
        query = QueryOptions.among(call.given)
        if query.position is None:
            return "Finds cases like: " + " → ".join(query.trace)
        return (
            f"Finds cases like {cases[str(query.position)]}: {steps_of(call.log, query.position)}"
        )

    del fields["case"]
    tabs = {
        "Search": take(fields, ["nearest", "within", "position", "trace"]),
        "Log": role_fields(call, entered),
        "On a summary": list(fields.values()),
    }
    return Dialog("Find similar cases", tabs, note)


def outliers(call: Call, entered: Message) -> Dialog:
    """Cotrace: Find Unusual Cases."""
    tabs = {"Cases": list(fields_of(call, TopOptions).values()), "Log": role_fields(call, entered)}
    return Dialog("Find unusual cases", tabs, lambda call: f"Ranks {size_of(call.log)}")


def apply(call: Call, entered: Message) -> Dialog:
    """Cotrace: Apply Saved Clusters."""
    help = "A folder that cotrace wrote, or the zip file from Export to disk."
    fields = fields_of(call, PlaceOptions)
    amend(fields, "folder", label="Saved clusters", help=help)
    amend(fields, "running", remembered=False)

    def note(call: Call) -> str:
        return f"Puts {counted(len(call.source.contents.ids), 'case')} into the saved clusters"

    tabs = {"Clusters": take(fields, ["folder", "running"])}
    return Dialog("Apply saved clusters", tabs, note, height=SMALL)


def usual_topics(log: Log) -> int | None:
    """A topic for every three activities, from 2 to 20: a start, which the user can change."""
    activities = len(log.activity.names)
    return min(20, max(2, activities // 3), activities) or None


def _usual_views(select: str, log: Log | None) -> list[str]:
    """The views that a criterion takes when none is named, less those that the log lacks."""
    lacking = set()
    if log is not None and log.resource is None:
        lacking.add("resource")
    if log is not None and log.roles.time is None:
        lacking.add("performance")
    usual = list(_VIEWS)[: 2 if select == "behaviour" else 4]
    return [view for view in usual if view not in lacking]


def _clusters(call: Call, options: ClusterOptions) -> str:
    many = "as many clusters as suit them" if options.k is None else f"{options.k} clusters"
    return f"Splits {size_of(call.log)} into {many}"
