"""The command that repeats a run."""

import os
from dataclasses import replace
from pathlib import Path

from cotrace._utils.options import describe, typed
from cotrace._utils.text import command_line
from cotrace.clustering.options import ClusterOptions, SaveOptions
from cotrace.clustering.partition import Clustering
from cotrace.io.options import ReadOptions

_CLASSES = (ClusterOptions, ReadOptions, SaveOptions)
_FREE_TEXT = ("ignore", "sheet", "where", "ends_with")
"""Options whose values can name people. An anonymous page shows a placeholder for them."""


def repeating_command(
    clustering: Clustering, saving: SaveOptions, folder: Path, *, anonymous: bool
) -> str:
    """The command that gives the same clusters and writes them to `folder`.

    A split that was corrected, or given as labels in Python, is read back from that folder.
    An `anonymous` command has placeholders for folders and free text.
    """
    options = {**clustering.log.options, **saving.changed()}
    if clustering.origin == "search":
        options |= clustering.options.changed()
    elif clustering.origin == "labels":
        options["ignore"] = clustering.options.ignore
    options["measure"] = clustering.options.measure
    values = dict(options)
    keys = {*clustering.log.case_attributes, *clustering.log.event_attributes}
    if anonymous:  # a measure that is not a key quotes a value or an activity
        values["measure"] = tuple(m if m in keys else "KEY" for m in clustering.options.measure)
    for declared in describe(*_CLASSES):
        if declared.metavar == "FILE" and isinstance(values.get(declared.name), str):
            values[declared.name] = _shown(Path(values[declared.name]), anonymous)
        elif anonymous and declared.name in _FREE_TEXT and values.get(declared.name):
            values[declared.name] = (declared.metavar,) if declared.many else declared.metavar
    log = _shown(clustering.log.path, anonymous) if clustering.log.path else "LOG"
    source = _shown(clustering.source, anonymous) if clustering.source else None
    target = "OUT" if anonymous else _shown(folder, anonymous)
    if clustering.origin == "search":
        words = ["cluster", log]
    elif clustering.origin == "model":
        words = ["assign", source or "DIR", log]
    elif clustering.attribute is not None:
        words = ["report", log, f"--attribute={clustering.attribute}"]
    else:
        words = ["report", log, source or target]
    flags = () if clustering.origin == "labels" else clustering.backend.flags
    line = command_line(["cotrace", *words, *typed(values, *_CLASSES), "-o", target, *flags])
    if clustering.own_views and clustering.origin == "search":
        return f"{line}  # without your own views, which only Python takes"
    return line


def command_at(clustering: Clustering, k: int | None = None, *, anonymous: bool = False) -> str:
    """The whole command for an alternative's run, or for another `k` that a run tried."""
    if k is not None:
        clustering = replace(clustering, options=replace(clustering.options, k=k, split=()))
    return repeating_command(clustering, SaveOptions(), Path("other"), anonymous=anonymous)


def _shown(path: Path, anonymous: bool) -> str:
    """A path as seen from the working folder, or else from the home folder.

    A folder can name its owner, so an anonymous page gets only a file's name, or a placeholder.
    """
    path, home = Path(os.path.expanduser(path)).absolute(), Path(os.path.expanduser("~"))
    if anonymous:
        path = Path("DIR" if path.is_dir() else path.name)
    elif path.is_relative_to(Path.cwd()) and Path.cwd() not in home.parents:
        path = path.relative_to(Path.cwd())
    elif path.is_relative_to(home):
        return (Path("~") / path.relative_to(home)).as_posix()
    text = path.as_posix()
    return f"./{text}" if text.startswith(("-", "~")) else text
