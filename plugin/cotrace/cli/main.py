"""The `cotrace` command: finds the subcommand, and turns errors into one message."""

import argparse
import gc
import importlib
import importlib.util
import logging
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

from cotrace._utils.errors import InputError, OptionsNeeded, spelling
from cotrace._utils.options import flag, typed
from cotrace._utils.text import command_line, printable
from cotrace._utils.version import __version__
from cotrace.cli import streams

COMMANDS = {
    "cluster": ("cotrace.cli.cluster", "split a log into groups of similar cases"),
    "examples": ("cotrace.cli.examples", "list the cases that are most worth naming"),
    "changes": ("cotrace.cli.changes", "find when the process changed, and say how"),
    "outliers": ("cotrace.cli.logs", "rank the cases by how unusual they are, and say why"),
    "report": ("cotrace.cli.cluster", "explain, report and write a split of your own"),
    "assign": ("cotrace.cli.cluster", "put new cases into the clusters of a saved result"),
    "summarize": ("cotrace.cli.logs", "shorten traces by attributes or topics"),
    "search": ("cotrace.cli.search", "find the cases that are like a given one"),
    "evaluate": ("cotrace.cli.evaluate", "judge a split by its clusters' process models"),
    "compare": ("cotrace.cli.evaluate", "run the methods side by side"),
    "convert": ("cotrace.cli.logs", "write a log in another format"),
    "prom": ("cotrace_prom.cli", "install, check or launch the ProM plugins"),
}
"""A command's module, imported on use, has `configure_NAME(parser)` and `run_NAME(args)`."""


class _Parser(argparse.ArgumentParser):
    """Raises `InputError`, where argparse would print the usage and exit."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # Windows' shells leave `~` as it is, so every argument with `type=Path` expands it here.
        self.register("type", Path, lambda text: Path(os.path.expanduser(text)))

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        parsed, rest = super().parse_known_args(_ending_at_paths(args), namespace)
        if getattr(parsed, "log", "") is None:
            self.error("give the LOG, before any option that takes several values")
        return parsed, rest


def _ending_at_paths(words: Sequence[str]) -> list[str]:
    """End the values of `--case-column`, usually one, at a path, so that the LOG may follow it."""
    words, option = list(words), flag("case_column")
    if option in words:
        start = words.index(option)
        given = list(takewhile(lambda word: not word.startswith("-"), words[start + 1 :]))
        columns = given[:1] + list(takewhile(lambda word: not _is_path(word), given[1:]))
        if columns:
            words[start : start + 1 + len(columns)] = [f"{option}={name}" for name in columns]
    return words


def _is_path(word: str) -> bool:
    return "*" in word or os.path.exists(os.path.expanduser(word))


class _Notes(logging.Handler):
    """Prints the library's notices, erasing a progress bar that stands in the way."""

    def emit(self, record: logging.LogRecord) -> None:
        erase = "\r\x1b[K" if sys.stderr.isatty() else ""
        print(f"{erase}note: {printable(record.getMessage())}", file=sys.stderr)


def parser_for(arguments: Sequence[str]) -> argparse.ArgumentParser:
    """The parser, with the options of the command that `arguments` begin with."""
    parser = _Parser(prog="cotrace", description="Trace clustering for process mining.")
    parser.add_argument("--version", action="version", version=f"cotrace {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module_name, purpose) in COMMANDS.items():
        sentence = f"{purpose[0].upper()}{purpose[1:]}."
        command = commands.add_parser(name, help=purpose, description=sentence)
        if name in arguments[:1]:
            module = importlib.import_module(module_name)
            getattr(module, f"configure_{name}")(command)
            command.set_defaults(_run=getattr(module, f"run_{name}"))
            positionals = _positionals(command)
            if "LOG" in positionals:
                command.usage = " ".join(["%(prog)s", *positionals, "[options]"])
    return parser


def _positionals(command: argparse.ArgumentParser) -> list[str]:
    """argparse shows these last, where an option with several values would swallow them."""
    shown = {"?": "[{}]", "*": "[{}...]", "+": "{}..."}
    actions = (action for action in command._actions if not action.option_strings)
    return [shown.get(str(action.nargs), "{}").format(action.metavar) for action in actions]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    words = sys.argv[1:] if arguments is None else arguments
    notes = _Notes()
    logging.getLogger("cotrace").addHandler(notes)
    try:
        with spelling(flag):
            args = parser_for(words).parse_args(words)
            return args._run(args) or 0
    except OptionsNeeded as error:
        _complain(f"{error.reason}\nIf that is right, run:")
        print(f"  {_command_with(words, error.options)}", file=sys.stderr)
        return 2
    except InputError as error:
        _complain(str(error))
        return 2
    except KeyboardInterrupt:
        print("cotrace: interrupted", file=sys.stderr)
        return 130
    finally:
        logging.getLogger("cotrace").removeHandler(notes)


def _complain(message: str) -> None:
    lines = map(printable, f"cotrace: {message}".split("\n"))
    print(*lines, sep="\n", file=sys.stderr)


def _command_with(words: Sequence[str], options: Mapping[str, object]) -> str:
    """The user's command with further options for reading the log."""
    from cotrace.io.options import ReadOptions

    end = words.index("--") if "--" in words else len(words)
    return command_line(["cotrace", *words[:end], *typed(options, ReadOptions), *words[end:]])


def console() -> NoReturn:
    """The installed command. Being terminated cleans up as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    streams.guard()
    _start_quickly()
    try:
        status = main()
    finally:  # --help and --version leave by SystemExit
        if reason := streams.output_failure():
            print(f"cotrace: cannot write to standard output: {reason}", file=sys.stderr)
            sys.exit(2)
    gc.freeze()  # the process ends, so a last search for cycles would only delay that
    sys.exit(status)


def _start_quickly() -> None:
    """Leave out work that no command needs: a sixth of a run on a log of 1,000 cases."""
    # Imports make many objects and no garbage. Python 3.11 would look for some at every 700th.
    gc.set_threshold(100_000)
    if sys.argv[1:2] not in (["cluster"], ["report"], ["assign"]):
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # these commands spread work themselves
    import ctypes

    import numpy

    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        tune(-8, 1)  # M_ARENA_MAX: with one heap, a thread reuses what another has freed

    # scipy.sparse touches each of numpy's attributes, which would import these two and their own
    # dependencies. They still load if anything uses them.
    for name in ("f2py", "testing"):
        spec = importlib.util.find_spec(f"numpy.{name}")
        if spec is not None and spec.loader is not None and spec.name not in sys.modules:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
