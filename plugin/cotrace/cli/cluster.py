"""`cotrace cluster`, `report` and `assign`: the commands that give a result and its folder."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import cotrace
from cotrace._utils.errors import InputError
from cotrace._utils.progress import Progress
from cotrace._utils.text import printable
from cotrace._utils.workers import working
from cotrace.backends import open_on
from cotrace.cli.common import (
    SPECIAL_OPTIONS,
    add_dask,
    add_list_options,
    add_log,
    add_options,
    given,
    introduce,
    progress_bar,
    read_log,
)
from cotrace.clustering.options import ClusterOptions, SaveOptions
from cotrace.document import as_text
from cotrace.io.options import ReadOptions
from cotrace.log.model import Log

if TYPE_CHECKING:
    from cotrace.dask.parts import DistributedLog
    from cotrace.result import Result


def configure_cluster(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `cotrace cluster`."""
    add_dask(parser, "cluster a folder of files, measure and mine")
    _add_output(parser)
    add_options(parser, "clustering", ClusterOptions, apart=SPECIAL_OPTIONS)
    add_log(parser)


def run_cluster(args: argparse.Namespace) -> None:
    """Cluster the log, save the result and print its table."""
    options = given(args, ClusterOptions)
    ClusterOptions(**options)  # a bad value is reported before a long read
    with working(args.dask) as executor:
        with progress_bar() as progress:
            log = open_on(executor, args.log, given(args, ReadOptions), progress)
            _check_output(args, log)
            result = cotrace.cluster(log, dask=executor, progress=progress, **options)
            written = _write_result(args, result, progress)
        _print_result(args, log, result, written)


def _add_output(parser: argparse.ArgumentParser) -> None:
    """Declare what is printed and written."""
    parser.add_argument(
        "-o",
        "--out",
        type=Path,
        metavar="DIR",
        help="the folder for the sublogs, assignments, model and report (default: write nothing)",
    )
    parser.add_argument("--explain", action="store_true", help="print what sets each cluster apart")
    add_options(parser, "writing", SaveOptions)


def _check_output(args: argparse.Namespace, log: "Log | DistributedLog") -> None:
    """Raise, before any work is done, if the result could not be written."""
    from cotrace.io.output import check_saving

    if args.out:
        check_saving(log.path, log.suffix, args.out, SaveOptions(**given(args, SaveOptions)).format)


def _write_result(args: argparse.Namespace, result: "Result", progress: Progress) -> list[Path]:
    """Save the result if that was asked for, and explain it while the bar is still shown."""
    written = (
        result.save(args.out, progress=progress, **given(args, SaveOptions)) if args.out else []
    )
    result.explain(progress=progress)
    return written


def _print_result(
    args: argparse.Namespace, log: "Log | DistributedLog", result: "Result", written: list[Path]
) -> None:
    """Print what was read, the clusters, and what was written."""
    introduce(log)
    print(f"\n{result}")
    if args.explain:
        print(f"\n{as_text(map(result.describe().cluster, range(1, result.k + 1)))}")
    if not written:
        print("nothing was written; add -o DIR for the sublogs and the report")
        return
    if result.agreement < 1:
        share = min(result.agreement, 0.999)
        print(f"`cotrace assign` would put {share:.1%} of these cases back into their cluster")
    print(printable(f"wrote {args.out}: {', '.join(path.name for path in written)}"))


def configure_report(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `cotrace report`."""
    parser.add_argument(
        "--attribute", metavar="KEY", help="split by this attribute's values, in place of SPLIT"
    )
    add_list_options(parser, ClusterOptions, "ignore", "measure")
    _add_output(parser)
    add_log(parser)
    split = parser.add_argument(
        "split",
        metavar="[SPLIT]",
        help="a table with the columns case and cluster, a result's folder, or a folder of sublogs",
    )
    split.required = False  # with nargs="?", argparse would not find it after an option


def run_report(args: argparse.Namespace) -> None:
    """Explain the split, save the result and print its table."""
    if (args.split is None) == (args.attribute is None):
        raise InputError("give either SPLIT or --attribute KEY")
    with progress_bar() as progress:
        log = read_log(args, progress)
        _check_output(args, log)
        result = cotrace.from_labels(
            log,
            args.split,
            attribute=args.attribute,
            ignore=args.ignore,
            measure=args.measure,
            progress=progress,
        )
        written = _write_result(args, result, progress)
    _print_result(args, log, result, written)


def configure_assign(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `cotrace assign`."""
    parser.add_argument("folder", metavar="DIR", type=Path, help="a folder that has a model.json")
    parser.add_argument(
        "--running", action="store_true", help="all cases are still running; place them as such"
    )
    add_dask(parser, "read, assign and write a folder of files")
    add_list_options(parser, ClusterOptions, "measure")
    _add_output(parser)
    add_log(parser)


def run_assign(args: argparse.Namespace) -> None:
    """Assign the cases, save the result and print its table."""
    model = cotrace.load(args.folder)
    if args.out and args.out.exists() and args.out.samefile(args.folder):
        raise InputError(f"{args.out} has the saved result; choose another place to write")
    with working(args.dask) as executor:
        with progress_bar() as progress:
            log = model._read(executor, args.log, given(args, ReadOptions), progress)
            _check_output(args, log)
            result = model.apply(log, running=args.running, dask=executor, progress=progress)
            result = result.measure(*args.measure)
            written = _write_result(args, result, progress)
        _print_result(args, log, result, written)
