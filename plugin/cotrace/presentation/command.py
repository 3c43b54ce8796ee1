"""The command that repeats a run."""

import os
from pathlib import Path
from typing import Any

from cotrace._utils.options import describe, typed
from cotrace._utils.text import command_line
from cotrace.clustering.options import ClusterOptions, SaveOptions
from cotrace.clustering.partition import Clustering
from cotrace.clustering.transformers import EDIT
from cotrace.io.options import ReadOptions
from cotrace.io.output import EXAMPLES
from cotrace.log.model import Log
from cotrace.views.profiles import STANDARD

_CLASSES = (ClusterOptions, ReadOptions, SaveOptions)


def repeating_command(
    clustering: Clustering, saving: SaveOptions, folder: Path, *, anonymous: bool = False
) -> str:
    """The command that gives the same clusters and writes them to `folder`.

    A split that was corrected, or given as labels in Python, is read back from that folder.
    An `anonymous` command has placeholders for files, folders and free text.
    """
    options = {**clustering.log.options, **saving.changed()}
    if clustering.origin == "search":
        options |= clustering.options.changed()
    elif clustering.origin == "labels":
        options["ignore"] = clustering.options.ignore
    options["measure"] = clustering.options.measure
    if clustering.criterion == "examples" and not clustering.options.examples:
        options |= {"examples": str(folder / EXAMPLES), "select": None}
    values = _anonymous(options, clustering.log) if anonymous else _with_short_paths(options)
    log, source, target = "LOG", "DIR" if clustering.source else None, "OUT"
    if not anonymous:
        log = _shown(clustering.log.path) if clustering.log.path else log
        source = _shown(clustering.source) if clustering.source else None
        target = _shown(folder)
    if clustering.origin == "search":
        words = ["cluster", log]
    elif clustering.origin == "model":
        words = ["assign", source or "DIR", log]
        if clustering.log.known_endings.running:
            words.append("--running")
    elif clustering.attribute is not None:
        words = ["report", log, f"--attribute={clustering.attribute}"]
    else:
        words = ["report", log, source or target]
    flags = () if clustering.origin == "labels" else clustering.backend.flags
    line = command_line(["cotrace", *words, *typed(values, *_CLASSES), "-o", target, *flags])
    if clustering.own_views and clustering.origin == "search":
        return f"{line}  # without your own views, which only Python takes"
    return line


def _anonymous(options: dict[str, Any], log: Log) -> dict[str, Any]:
    """The options with a placeholder for any text that is not a choice, a key or a view."""
    read = log.as_read
    harmless = {*read.case_attributes, *read.event_attributes, *STANDARD, "standard", EDIT}
    values = dict(options)
    for declared in describe(*_CLASSES):
        value, placeholder = options.get(declared.name), declared.metavar or "TEXT"
        if value and declared.kind is str and not declared.choices:
            texts = value if declared.many else [value]
            shown = [text if text in harmless else placeholder for text in texts]
            values[declared.name] = tuple(dict.fromkeys(shown)) if declared.many else shown[0]
    return values


def _with_short_paths(options: dict[str, Any]) -> dict[str, Any]:
    files = [declared.name for declared in describe(*_CLASSES) if declared.metavar == "FILE"]
    given = [name for name in files if isinstance(options.get(name), str)]
    return options | {name: _shown(Path(options[name])) for name in given}


def _shown(path: Path) -> str:
    """A path as seen from the working folder, or else from the home folder."""
    path, home = Path(os.path.expanduser(path)).absolute(), Path(os.path.expanduser("~"))
    if path.is_relative_to(Path.cwd()) and Path.cwd() not in home.parents:
        path = path.relative_to(Path.cwd())
    elif path.is_relative_to(home):
        return (Path("~") / path.relative_to(home)).as_posix()
    text = path.as_posix()
    return f"./{text}" if text.startswith(("-", "~")) else text
