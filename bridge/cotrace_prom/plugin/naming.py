"""The dialog in which the user names cases."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

import cotrace
from cotrace import InputError, Log
from cotrace.document import Share, Steps, cell_text
from cotrace.hosting import (
    ClusterOptions,
    describe,
)
from cotrace_prom.plugin.call import (
    Call,
    ExampleOptions,
    Given,
    LogOptions,
)
from cotrace_prom.plugin.fields import (
    ROLES,
    activity_fields,
    amend,
    entered_log,
    fields_of,
    role_fields,
    size_of,
    take,
    with_patterns,
)
from cotrace_prom.plugin.forms import Dialog, typed
from cotrace_prom.wire import Message


def examples(call: Call, entered: Message) -> Dialog:
    """Cotrace: Cluster by Examples, and the viewer's "Name more cases"."""
    fields, log = fields_of(call, ClusterOptions, ExampleOptions), entered_log(call, entered)
    activities = activity_fields(call, fields, log)
    asking = [*activities, fields["n"]]
    earlier = call.history[-1]["options"]["examples"] if call.history else {}
    more = "Leave it empty for the named groups alone. More are found among the other cases."
    amend(fields, "k", help=more, remembered=False)

    def table() -> Message:
        rows = []
        with suppress(InputError):  # the dialog's note says what is wrong
            entries = {each.name: each.value(entered) for each in asking}
            asked = typed(
                with_patterns(entries), describe(ClusterOptions, ExampleOptions, LogOptions)
            )
            named = {**earlier, **_named(entered.get("examples", {}))}
            rows = _questions(call, log, asked, earlier, named) if log else []
        return {"header": ["Case", "Share", "What marks it", "Steps", "Its group"], "rows": rows}

    follows = (*ROLES, "ignore", "patterns", "n")
    details = {"label": "", "control": "table", "default": earlier, "remembered": False}
    amend(fields, "examples", **details, table=table, follows=follows)

    def adjust(entries: Message) -> Message:
        return {**with_patterns(entries), "examples": _named(entries["examples"])}

    def note(call: Call) -> str:
        ExampleOptions(n=call.given.get("n", 1))
        named, size = call.given["examples"], size_of(call.log)
        if not named:
            how = "Type a group's name beside each case that you know, and leave the others blank."
            return f"{how} The {size} will be put into your groups"
        groups = Counter(named.values())
        return f"Puts {size} into: " + ", ".join(
            f"{name} ({n} named)" for name, n in groups.items()
        )

    tabs = {
        "Name the cases": take(fields, ["examples"]),
        "Activities": activities,
        "Log": role_fields(call, entered),
        "More": take(fields, ["n", "k", "seed"]),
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
