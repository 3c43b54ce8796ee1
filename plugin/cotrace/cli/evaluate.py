"""`cotrace evaluate` and `compare`: the commands that judge splits by their process models."""

import argparse
import json
import runpy
import sys
from functools import partial
from pathlib import Path
from typing import Any

import cotrace
from cotrace._utils.errors import InputError, announce, unknown
from cotrace._utils.files import new_file, replaceable
from cotrace._utils.options import typed
from cotrace._utils.text import command_line, printable
from cotrace._utils.workers import working
from cotrace.cli.common import (
    SPECIAL_OPTIONS,
    add_dask,
    add_log,
    add_options,
    given,
    introduce,
    progress_bar,
    read_log,
)
from cotrace.clustering.options import CompareOptions
from cotrace.io.options import ReadOptions
from cotrace.io.spreadsheet import write_csv
from cotrace.models.mining import prepare
from cotrace.models.options import EvaluateOptions
from cotrace.models.scores import INDEX, QUALITY, shown, text_table

_HEADINGS = {
    **{name: name for name in ("method", "k", "smallest", "silhouette")},
    **QUALITY,
    "worst_f_score": "worst F",
    "arcs": "arcs",
    "ari": "ARI",
    "nmi": "NMI",
    "seconds": "seconds",
}


def configure_evaluate(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `cotrace evaluate`."""
    parser.add_argument(
        "-o", "--out", metavar="DIR", type=Path, help="save the models there, with the scores"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_dask(parser, "mine and measure")
    add_options(parser, "mining", EvaluateOptions)
    add_log(parser)
    parser.add_argument(
        "split",
        metavar="ASSIGNMENTS",
        help="a CSV file with the columns case and cluster, or a folder of sublogs",
    )


def run_evaluate(args: argparse.Namespace) -> None:
    """Print the figures, and save the nets if asked to."""
    options = given(args, EvaluateOptions)
    EvaluateOptions(**options)
    if args.out:
        replaceable(args.out, INDEX)
    with working(args.dask), progress_bar() as progress:
        prepare()  # pm4py loads while the log is read
        log = read_log(args, progress)
        evaluation = cotrace.evaluate(log, args.split, progress=progress, **options)
        if args.out:
            evaluation.save(args.out, progress=progress)
    introduce(log, aside=args.json)
    if args.json:
        announce(evaluation.notices)
        print(json.dumps(evaluation.to_dict(), indent=2))
    else:
        print(f"\n{evaluation.tables()}")
    aside = sys.stderr if args.json else sys.stdout
    if args.out:
        written = f"the models as BPMN, PNML and SVG, scores.csv and {INDEX}"
        print(printable(f"wrote {args.out}: {written}"), file=aside)
    if evaluation.remedy:
        words = typed(vars(args) | evaluation.remedy, EvaluateOptions, ReadOptions)
        words += ["-o", str(args.out)] if args.out else []
        command = command_line(["cotrace", "evaluate", args.log, args.split, *words])
        print(f"\nFor models that can be read on a page, run:\n  {printable(command)}", file=aside)


def configure_compare(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `cotrace compare`."""
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE.csv", help="write a row for each run to a new file"
    )
    parser.add_argument(
        "--splits",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="add your own splits: CSV files of case and cluster, or folders of sublogs",
    )
    add_dask(parser, "mine and measure")
    add_options(parser, "comparing", CompareOptions, apart=SPECIAL_OPTIONS)
    add_log(parser)
    parser.add_argument("logs", metavar="LOG", nargs="*", default=[], help="further logs")


def run_compare(args: argparse.Namespace) -> None:
    """Print a table for each log, and write every run if asked to."""
    from cotrace import comparison

    typed_options = given(args, CompareOptions)
    methods = [_function(word) if ".py:" in word else word for word in args.methods or ()]
    named, functions = comparison.named_and_own(methods or None)
    options = CompareOptions(**typed_options | {"methods": named})
    if args.out and args.out.exists():
        raise InputError(f"{args.out} exists already; move it away or choose another name")
    with working(args.dask), progress_bar() as progress:
        read = partial(cotrace.read, progress=progress, **given(args, ReadOptions))
        logs = comparison.opened([args.log, *args.logs] if args.logs else args.log, read)
        runs = comparison.compare(logs, options, functions, args.splits, progress)
    announce(dict.fromkeys(_note(run) for run in runs if run["notes"]))
    summary = comparison.summarized(runs)
    for name, log in (logs if isinstance(logs, dict) else {"": logs}).items():
        introduce(log)
        print(f"\n{_table([row for row in summary if row.get('log', name) == name])}\n")
    if options.seeds > 1:
        print(
            f"mean ± standard deviation over {options.seeds} seeds; "
            "the smallest cluster is the least of them"
        )
    if args.out:
        with new_file(args.out) as draft:
            write_csv(draft, list(runs[0]), (list(row.values()) for row in runs))
        print(printable(f"wrote {args.out}"))


def _function(word: str) -> dict[str, Any]:
    """The function that FILE.py:NAME names, by that name. The file is run as a script would be."""
    file, _, name = word.rpartition(":")
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"cannot read {path}: no such file; give a method as FILE.py:FUNCTION")
    sys.path.append(str(path.absolute().parent))
    functions = {key: value for key, value in runpy.run_path(str(path)).items() if callable(value)}
    if name not in functions:
        raise unknown(f"function in {path.name} named", name, functions)
    return {name: functions[name]}


def _note(run: dict[str, Any]) -> str:
    log = f"{run['log']}, " if "log" in run else ""
    return f"{log}{run['method']}, k = {run['k']}: {run['notes']}"


def _table(summary: list[dict[str, Any]]) -> str:
    columns = [name for name in _HEADINGS if name in summary[0]]
    rows = [[_with_spread(row, name) for name in columns] for row in summary]
    return text_table([_HEADINGS[name] for name in columns], rows, texts=1)


def _with_spread(row: dict[str, Any], name: str) -> str:
    mean, spread = shown(name, row[name]), row.get(f"{name}_sd")
    return mean if spread is None else f"{mean} ± {shown(name, spread)}"
