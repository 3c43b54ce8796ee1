"""The dialogs of the tasks that go on from a split, which are the viewer's buttons."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from cotrace import InputError
from cotrace.hosting import SaveOptions, counted, spell
from cotrace_prom.miners import MINER_NAMES, ProMOptions
from cotrace_prom.plugin.call import Call, EditOptions, PlaceOptions
from cotrace_prom.plugin.fields import SMALL, amend, disable, fields_of, label, take
from cotrace_prom.plugin.forms import Dialog, Field, plain
from cotrace_prom.wire import Message


def evaluate(call: Call, entered: Message) -> Dialog:
    """Cotrace: Evaluate."""
    fields = fields_of(call, ProMOptions)
    amend(fields, "miner", choices=MINER_NAMES, help="The CoTraDiC paper uses Alpha++.")
    miner = fields["miner"].value(entered)
    if miner != "inductive":
        disable(fields, ["noise"], "Applies to the Inductive Miner.")
    if str(fields["align"].value(entered)).lower() != "true":
        disable(fields, ["max_states"], f"Applies with {label('align')}.")
    clusters, log = counted(call.earlier.k, "cluster"), call.earlier.log
    # The nets start with the activities that the clusters were found by.
    run = call.earlier.clustering.options
    by_papers = run.select in ("silhouette", "models")
    amend(fields, "fold", default=not by_papers, remembered=False)
    if log.folded is log:
        disable(fields, ["fold"], "Applies to a log with starts and completions.")
    ignored = {"control": "lines", "default": "\n".join(run.ignore), "remembered": False}
    amend(fields, "ignore", help="A line for each. A * stands for any text.", **ignored)

    def note(call: Call) -> str:
        checked = ", and checks each net" if ProMOptions.among(call.given).align else ""
        return f"Mines {clusters} and the whole log with {MINER_NAMES[miner]}{checked}"

    tabs = {
        "Models": take(fields, ["miner", "noise", "align", "max_states", "time_limit"]),
        "Activities": take(fields, ["activities", "fold", "ignore"]),
    }
    return Dialog("Evaluate", tabs, note, height=350)


def at(call: Call, entered: Message) -> Dialog:
    """The viewer's "Another k"."""
    help = "The page Details has the score of each number that was tried."
    k = replace(_edit(call, "k"), default=call.earlier.k, help=help)
    said = f"{call.earlier.reason} Merges and new names are not carried over".strip()
    return Dialog("Another number of clusters", {"k": [k]}, lambda call: said, height=SMALL)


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
        height=SMALL,
    )


def compare(call: Call, entered: Message) -> Dialog:
    """The viewer's "Compare with"."""
    choices = _numbered(call)
    first = replace(_edit(call, "cluster"), control="one", choices=choices, default="1")
    others = {number: choices[number] for number in choices if number != first.value(entered)}
    details: dict[str, Any] = {"control": "one", "choices": others, "default": next(iter(others))}
    second = replace(_edit(call, "other"), label="With", help="", follows=("cluster",), **details)
    said = "Lists all in which the two clusters differ"
    return Dialog("Compare", {"Compare": [first, second]}, lambda call: said, height=SMALL)


def alternative(call: Call, entered: Message) -> Dialog:
    """The viewer's "Take an alternative"."""
    others = enumerate(call.earlier.alternatives, 1)
    choices = {str(number): each.reason for number, each in others}
    which = replace(_edit(call, "alternative"), control="one", choices=choices, default="1")

    def note(call: Call) -> str:
        return "; ".join(call.earlier.alternatives[call.given["alternative"] - 1].names)

    return Dialog("Take an alternative", {"Alternative": [which]}, note, height=SMALL)


def save(call: Call, entered: Message) -> Dialog:
    """The viewer's "Save the folder". It replaces an earlier result only if that is ticked."""
    fields = fields_of(call, PlaceOptions, SaveOptions)
    amend(fields, "folder", default=str(Path.home() / "clusters"), help="")
    formats = plain(["xes", "xes.gz", "csv", "xlsx", "parquet"])
    amend(fields, "format", control="one", choices=formats, default="xes", help="Of the logs.")
    contents = call.source.contents
    keys = sorted({*contents.event_attributes, *contents.case_attributes})
    amend(fields, "reveal", choices=plain(keys), remembered=False)
    if str(fields["anonymous"].value(entered)).lower() != "true":
        disable(fields, ["reveal"], f"Applies with {label('anonymous')}.")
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
        *take(fields, ["format", "one_log", "anonymous", "reveal"]),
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


def _edit(call: Call, name: str) -> Field:
    return replace(fields_of(call, EditOptions)[name], remembered=False)


def _numbered(call: Call) -> dict[str, str]:
    return {str(number): f"{number}: {name}" for number, name in enumerate(call.earlier.names, 1)}
