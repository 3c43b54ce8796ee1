"""What the commands share: flags made from declared options, the log, and the progress bar."""

import argparse
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import cotrace
from cotrace._utils.options import Option, Options, describe
from cotrace._utils.progress import Progress
from cotrace._utils.text import printable
from cotrace.io.options import ReadOptions
from cotrace.log.model import Log

if TYPE_CHECKING:
    from cotrace.dask.parts import DistributedLog

_PATIENCE = 0.7
"""Seconds before a progress bar appears. Sooner, it would flicker; later, a run seems to hang."""

SPECIAL_OPTIONS = {
    "by silhouette or by models": ("method", "distance", "view_k", "restarts", "rounds"),
    "by models": ("evaluations", "coherence", "miner", "activities", "noise", "time_limit"),
    "by edit distance, and on summaries": (
        *("linkage", "max_sequences"),
        *("by", "topics", "topic_file", "topic_model", "topic_balance", "reduce"),
    ),
}
"""The options of clustering that the help sets apart, so that the everyday ones come first."""


def add_options(
    parser: argparse.ArgumentParser,
    title: str,
    *classes: type[Options],
    apart: Mapping[str, Iterable[str]] | None = None,
) -> None:
    """Add a group of flags. Values are checked by the option classes, not here.

    `apart` gives further headings for the help, each with the options that go under it.
    """
    group = parser.add_argument_group(title)
    group_of = {}
    for heading, names in (apart or {}).items():
        group_of.update(dict.fromkeys(names, parser.add_argument_group(heading)))
    for declared in describe(*classes):
        group_of.get(declared.name, group).add_argument(
            declared.flag, dest=declared.name, default=None, **_argument(declared)
        )


def given(args: argparse.Namespace, *classes: type[Options]) -> dict[str, Any]:
    """The options of these classes that the user typed."""
    values = {declared.name: getattr(args, declared.name) for declared in describe(*classes)}
    return {name: value for name, value in values.items() if value is not None}


def add_list_options(parser: argparse.ArgumentParser, options: type[Options], *names: str) -> None:
    """Add only these of a class's options. Each takes a list, which is empty by default."""
    for declared in describe(options):
        if declared.name in names:
            parser.add_argument(declared.flag, default=[], **_argument(declared))


def add_log(parser: argparse.ArgumentParser) -> None:
    """Add the LOG argument and the options for reading it. Call this last but for positionals."""
    log = parser.add_argument("log", metavar="LOG", help="the event log")
    log.required = False  # the parser asks for it itself, with a hint
    filters = {"choosing cases": ("where", "since", "until", "ends_with")}
    add_options(parser, "reading the log", ReadOptions, apart=filters)


def add_dask(parser: argparse.ArgumentParser, purpose: str) -> None:
    """Add `--dask`, whose value `workers.working` takes."""
    parser.add_argument(
        "--dask",
        metavar="local|ADDRESS",
        help=f"{purpose} on Dask: in a cluster started on this machine, or at your scheduler",
    )


def read_log(args: argparse.Namespace, progress: Progress) -> Log:
    """Read the log that `add_log` asked for."""
    return cotrace.read(args.log, progress=progress, **given(args, ReadOptions))


def introduce(log: "Log | DistributedLog", *, aside: bool = False) -> None:
    """Print what was read and the roles used; `aside` keeps it out of machine-readable output."""
    lines = [f"{log.name}: {log.size}", str(log.roles)]
    print(*map(printable, lines), sep="\n", file=sys.stderr if aside else sys.stdout)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback that draws a bar on a terminal, once the work has proved long."""
    start = time.monotonic()
    bar = None

    def show(stage: str, share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - start > _PATIENCE and sys.stderr.isatty():
            from tqdm import tqdm

            bar = tqdm(total=1, leave=False, miniters=0, bar_format="{l_bar}{bar}| {elapsed}")
        if bar is not None:
            bar.set_description(stage, refresh=False)
            bar.n = min(share, 1)
            bar.update(0)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()


def _argument(declared: Option) -> dict[str, Any]:
    """argparse's settings for an option."""
    text = declared.help.replace("%", "%%")
    if declared.kind is bool:
        negated = declared.default is True
        action = "store_false" if negated else "store_true"
        return {"action": action, "help": f"do not {text}" if negated else text}
    if declared.default not in (None, ()):
        shown = " ".join(map(str, declared.default)) if declared.many else declared.default
        text += f" (default: {shown})"
    metavar = declared.metavar or "|".join(declared.choices) or None
    several = {"nargs": "+", "action": "extend"} if declared.many else {}
    return {"type": declared.kind, "metavar": metavar, "help": text, **several}
