"""`cotrace changes`: when a log's process changed, and how."""

import argparse
from pathlib import Path

import numpy as np

from cotrace._utils.errors import InputError
from cotrace._utils.files import new_file
from cotrace._utils.text import printable
from cotrace._utils.workers import executor_of, working
from cotrace.backends import open_on
from cotrace.cli.common import add_dask, add_list_options, add_log, given, introduce, progress_bar
from cotrace.clustering.options import ClusterOptions
from cotrace.document import as_text
from cotrace.io.options import ReadOptions
from cotrace.io.spreadsheet import write_csv


def configure_changes(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `cotrace changes`."""
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", help="write the changes to a new CSV file"
    )
    add_list_options(parser, ClusterOptions, "ignore")
    add_dask(parser, "read a folder of files")
    add_log(parser)


def run_changes(args: argparse.Namespace) -> None:
    """Print the changes, and write their table."""
    from cotrace import runs

    if args.out and args.out.suffix.lower() != ".csv":
        raise InputError(f"the changes are written as CSV; end the name {args.out} in .csv")
    with progress_bar() as progress, working(executor_of(args.dask)) as executor:
        log = open_on(executor, args.log, given(args, ReadOptions), progress)
        history = runs.history(log, ClusterOptions(ignore=args.ignore), progress)
    if args.out:
        columns = history.columns()
        for name in ("time", "start", "end"):
            columns[name] = np.datetime_as_string(columns[name], "us", timezone="UTC")
        rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
        with new_file(args.out) as draft:
            write_csv(draft, list(columns), rows)
    introduce(log)
    print("", as_text([history.section()]), sep="\n")
    if args.out:
        print("\n" + printable(f"wrote {args.out}"))
