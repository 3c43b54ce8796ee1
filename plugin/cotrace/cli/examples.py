"""`cotrace examples`: the cases that are most worth naming."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cotrace._utils.errors import InputError
from cotrace._utils.files import new_file
from cotrace._utils.options import typed
from cotrace._utils.text import command_line, printable
from cotrace._utils.wording import percent
from cotrace._utils.workers import executor_of, working
from cotrace.backends import open_on
from cotrace.cli.common import add_dask, add_list_options, add_log, given, introduce, progress_bar
from cotrace.clustering.options import ClusterOptions
from cotrace.document import Noted, Section, Table, as_text
from cotrace.io.options import ReadOptions
from cotrace.io.spreadsheet import write_csv


def configure_examples(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `cotrace examples`."""
    parser.add_argument("-n", type=int, default=30, help="how many cases (default: 30)")
    parser.add_argument(
        "--examples",
        metavar="ANSWERED",
        help="the answers so far; it then asks about the cases where it is least sure",
    )
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", help="write the table to a new .xlsx or .csv file"
    )
    add_list_options(parser, ClusterOptions, "views", "ignore")
    parser.add_argument("--seed", type=int, default=0, help="the seed of every random choice")
    add_dask(parser, "read a folder of files")
    add_log(parser)


def run_examples(args: argparse.Namespace) -> None:
    """Print the cases to name, or write them with the answers so far below them."""
    from cotrace import runs
    from cotrace.clustering.steering import questions

    if args.out and args.out.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"the table is a spreadsheet; end the name {args.out} in .xlsx or .csv")
    options = ClusterOptions(views=args.views, ignore=args.ignore, seed=args.seed)
    reading = given(args, ReadOptions)
    with progress_bar() as progress, working(executor_of(args.dask)) as executor:
        log = open_on(executor, args.log, reading, progress)
        table, problem = runs.asked(log, options, {}, args.examples, args.n, progress)
    rows = list(zip(*table.values(), strict=True))
    if not args.out:
        introduce(log)
        shown = [(case, percent(part), Noted(marks, steps)) for case, steps, marks, part, _ in rows]
        header = ["Case", "Stands for", "What marks it out, and its steps"]
        print("", as_text([Section("examples", "", [Table(header, shown, "tnt")])]), sep="\n")
        print("nothing was written; add -o FILE.xlsx for a table to fill in")
        return
    answered = questions.answered(problem)
    with new_file(args.out) as draft:
        write = write_csv if args.out.suffix.lower() == ".csv" else _write_workbook
        write(draft, list(table), [*rows, *answered])
    introduce(log)
    flags = typed(ReadOptions(**reading).changed() | options.changed(), ClusterOptions, ReadOptions)
    words = ["cotrace", "cluster", args.log, "--examples", str(args.out), *flags, "-o", "out"]
    print("", printable(f"wrote {args.out}: {len(rows)} cases to name"), sep="\n")
    print("Write the name of each case's group in the column cluster, or leave it blank. Then run:")
    print(printable(f"  {command_line(words + (['--dask', args.dask] if args.dask else []))}"))


def _write_workbook(path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Write the table with wrapped cells. Ids and names are text, so Excel leaves them alone."""
    from xlsxwriter import Workbook

    with Workbook(path) as book:
        sheet = book.add_worksheet("examples")
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        share = book.add_format({"num_format": "0.0%", "valign": "top"})
        for column, width in enumerate((14, 80, 40, 8, 22)):
            sheet.set_column(column, column, width, share if header[column] == "share" else text)
        sheet.write_row(0, 0, header, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows, start=1):
            for column, value in enumerate(row):
                if value not in ("", None):
                    write = sheet.write_string if isinstance(value, str) else sheet.write_number
                    write(number, column, value)
