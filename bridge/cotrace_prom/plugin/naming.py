"""The dialog in which the user names cases."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cotrace
from cotrace import InputError, Log
from cotrace.document import Share, cell_text
from cotrace.hosting import ClusterOptions, describe
from cotrace_prom.plugin.call import Call, ExampleOptions, LogOptions
from cotrace_prom.plugin.fields import (
    ROLES,
    activity_fields,
    amend,
    entered_log,
    fields_of,
    role_fields,
    size_of,
    steps_of,
    take,
    with_patterns,
)
from cotrace_prom.plugin.forms import Dialog
from cotrace_prom.wire import Message


def examples(call: Call, entered: Message) -> Dialog:
    """Cotrace: Cluster by Examples, and the viewer's "Name more cases"."""
    fields, log = fields_of(call, ClusterOptions, ExampleOptions), entered_log(call, entered)
    activities, roles = activity_fields(call, entered), role_fields(call, entered)
    asking = Dialog("", {"": [*activities, *roles, fields["n"]]}, str, with_patterns)
    more = "Leave it empty for the named groups alone. More are found among the other cases."
    amend(fields, "k", help=more, remembered=False)

    def table() -> Message:
        rows = {}
        with suppress(InputError):  # the dialog's note says what is wrong
            given = asking.given(entered, describe(ClusterOptions, ExampleOptions, LogOptions))
            rows = _asked(replace(call, given=given))
        for case in _named(entered.get("examples", _earlier(call))):
            rows.setdefault(case, _row(case, "", "named before", _steps(log, case)))
        return {"header": ["Case", "Share", "What marks it", "Its group"], "rows": [*rows.values()]}

    follows = (*ROLES, "ignore", "patterns", "n")
    details = {"label": "", "control": "table", "default": _earlier(call), "remembered": False}
    amend(fields, "examples", **details, help="", table=table, follows=follows)

    def adjust(entries: Message) -> Message:
        return {**with_patterns(entries), "examples": _named(entries["examples"])}

    tabs = {
        "Name the cases": take(fields, ["examples"]),
        "Activities": activities,
        "Log": roles,
        "More": take(fields, ["n", "k", "seed"]),
    }
    return Dialog("Cluster by examples", tabs, _note, adjust)


def _note(call: Call) -> str:
    _asked(call)  # raises what leaves the table without cases
    groups = Counter(call.given["examples"].values())
    if not groups:
        return (
            "Click a case to see its steps, and type the name of the group that it belongs in. "
            "Leave the cases that you are not sure of. Each name becomes a cluster"
        )
    listed = ", ".join(f"{name} ({cases} named)" for name, cases in groups.items())
    return f"Puts {size_of(call.log)} into: {listed}"


def _earlier(call: Call) -> Message:
    """The names that were given for the split that this dialog goes on from."""
    named: Message = call.history[-1]["options"]["examples"] if call.history else {}
    return named


def _asked(call: Call) -> dict[str, Message]:
    """By case, a row for each one that is worth naming after the earlier answers."""
    options: dict[str, Any] = {
        "n": ExampleOptions.among(call.given).n,
        "ignore": call.given.get("ignore", ()),
        "examples": _earlier(call) or None,
    }
    asked = call.source.questions.get(
        (call.log, json.dumps(options)),
        lambda: cotrace.examples(call.log, progress=call.progress, **options),
    )
    return {
        each.case: _row(each.case, cell_text(Share(each.share)), each.marks, each.steps)
        for each in asked.itertuples()
    }


def _row(case: str, share: str, marks: str, steps: str) -> Message:
    return {"key": case, "cells": [case, share, marks], "detail": f"{case}: {marks}\n{steps}"}


def _steps(log: Log | None, case: str) -> str:
    if log is None or case not in log.case_ids:
        return ""
    return steps_of(log.folded, log.case_ids.index(case))


def _named(answers: Message) -> dict[str, str]:
    return {case: name.strip() for case, name in answers.items() if name.strip()}
