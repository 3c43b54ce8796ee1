"""The one request handler behind both transports; `Task.java` is the other end.

A request names a `task` and a `log`, and has the user's `options` and a `mode`:

========  ===============================================================================
script    run the task
open      describe its dialog, or run it if it has none
update    describe the dialog again, after an edit
submit    run it with the dialog's entries; if they are refused, describe the dialog again
========  ===============================================================================

An answer has an `error`, says what it `needs`, is a dialog with `tabs`, or is a result. A split
carries its `history`, which comes back with each task on it. So ProM holds all the state, and
Cancel may kill this process.
"""

import traceback
import zlib
from dataclasses import replace

from cotrace import InputError, Result
from cotrace.hosting import spelling, unknown
from cotrace_prom import wire
from cotrace_prom.plugin import answers, fields, forms
from cotrace_prom.plugin.call import Call, Given, Needs, Recent, Source
from cotrace_prom.plugin.tasks import TASKS, joined
from cotrace_prom.wire import Message, Progress

_SOURCES = Recent()


def handle(request: bytes, progress: Progress) -> bytes:
    """Answer an encoded request. To cancel, `progress` raises a BaseException."""
    try:
        return wire.encode(_answer(wire.decode(request), progress))
    except Needs as missing:
        return wire.encode({"needs": str(missing)})
    except InputError as error:
        return wire.encode({"error": str(error)})
    except MemoryError:
        return wire.encode({"error": "Python ran out of memory; filter the log, and try again."})
    except Exception as error:
        traceback.print_exc()
        remedy = "reinstall cotrace, and if this stays, report it with what ProM's console shows."
        return wire.encode({"error": f"cotrace failed ({error!r}); {remedy}"})


def _answer(request: Message, progress: Progress) -> Message:
    name, mode, entered = request["task"], request["mode"], request["options"]
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    source = _SOURCES.get(request["log"], lambda: Source(request.get("columns")))
    source.xes = request.get("xes")
    call = Call(
        source=source,
        progress=progress,
        number=None if mode == "script" else request["number"],
        history=request["history"] or [],
        restore=_restored,
        prom=request["prom"],
        java=request["java"],
    )
    task = TASKS[name]
    if mode == "script" or task.dialog is None:
        with spelling(fields.label if call.windowed else '"{}"'.format):
            return _run(name, replace(call, given=forms.typed(entered, task.options)))

    with spelling(fields.label):
        dialog = task.dialog(call, entered)
    labels = forms.Labels(dialog, fields.label)
    try:
        with spelling(labels):
            call = replace(call, given=dialog.given(entered, task.options))
            note = dialog.note(call)
            if mode == "submit":
                return {**_run(name, call), "remember": dialog.to_remember(entered)}
    except InputError as error:
        return dialog.described(entered, str(error), objection=True, culprit=labels.last)
    return dialog.described(entered, note)


def _run(name: str, call: Call) -> Message:
    answer = TASKS[name].run(call)
    if isinstance(answer, Result):
        call = replace(call, history=_kept(name, call, answer))
        answer = answers.split(answer, call)
    return {"kind": name, "history": call.history, "remember": {}, **answer}


def _kept(name: str, call: Call, result: Result) -> list[Message]:
    """Keep a new split, and give its history."""
    made = {"task": name, "options": call.given, "check": _checksum(result)}
    named = {"number": call.number, "step": TASKS[name].step(call, result)}
    history = [*call.history, {**made, **named}]
    call.source.results.get(wire.encode({"history": history}), lambda: result)
    return history


def _restored(call: Call) -> Result:
    """The split that a history describes. One that is no longer kept is computed again."""
    if not call.history and call.source.parts:
        return joined(call.source.log({}), call.source.parts, {})
    if not call.history:
        raise InputError("this result has no clusters; choose one of Cotrace: Cluster")
    *before, last = call.history

    def repeat() -> Result:
        task = TASKS[last["task"]]
        given: Given = forms.typed(last["options"], task.options)
        result = task.run(replace(call, history=before, given=given))
        if not isinstance(result, Result) or _checksum(result) != last["check"]:
            raise InputError("a file that these clusters were made from has changed; cluster again")
        return result

    restored: Result = call.source.results.get(wire.encode({"history": call.history}), repeat)
    return restored


def _checksum(result: Result) -> str:
    return str(zlib.crc32(result.labels.tobytes()))
