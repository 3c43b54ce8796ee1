"""`cotrace search`: the cases like a given case or trace, or all pairs of like cases."""

import argparse
import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from cotrace._utils.errors import InputError, counted
from cotrace._utils.files import new_file
from cotrace._utils.text import printable, table
from cotrace._utils.wording import span
from cotrace.cli import streams
from cotrace.cli.common import (
    add_dask,
    add_log,
    add_options,
    given,
    introduce,
    progress_bar,
    read_log,
)
from cotrace.io.spreadsheet import write_csv
from cotrace.search.index import OneOffIndex, TraceIndex
from cotrace.search.matches import Match, Position, Query
from cotrace.search.pairs import Pairs
from cotrace.summaries.options import IndexOptions, RangeOptions

Row = dict[str, Any]

_SHOWN_ATTRIBUTES = 3
"""So many attributes usually fit a line of the terminal."""
_SHOWN_PAIRS = 50
"""The most pairs that the terminal gets: about a screenful."""


def configure_search(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    query = parser.add_argument_group("the query").add_mutually_exclusive_group(required=True)
    query.add_argument("--case", metavar="ID", help="a case of the log")
    query.add_argument("--position", type=int, metavar="N", help="the log's case N, from 0")
    query.add_argument("--trace", nargs="+", metavar="ACTIVITY", help="any trace")
    query.add_argument(
        "--queries",
        type=Path,
        metavar="FILE",
        help="a batch: each line is an id or a JSON list of activities",
    )
    query.add_argument("--all-pairs", action="store_true", help="every case, with --within")
    add_dask(parser, "search all pairs")
    add_options(parser, "how far", RangeOptions)
    add_options(parser, "what is compared", IndexOptions)
    group = parser.add_argument_group("output")
    group.add_argument("--edits", action="store_true", help="show the edits from query to match")
    form = group.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("-o", "--out", type=Path, metavar="FILE", help="write the matches as CSV")
    add_log(parser)


def run_search(args: argparse.Namespace) -> None:
    """Search the log."""
    reach, options = _reach(args), IndexOptions(**given(args, IndexOptions))
    queries = _queries(args)
    with progress_bar() as progress:
        kind = TraceIndex if args.all_pairs else OneOffIndex
        index = kind(read_log(args, progress), progress=progress, **options.changed())
        if args.all_pairs:
            pairs = index.pairs(args.within, dask=args.dask, progress=progress)
        elif reach.within is None:
            found = index.nearest_each(queries, args.nearest, progress=progress)
        else:
            found = index.within_each(queries, reach.within, progress=progress)
    introduce(index.log, aside=args.json)
    if args.all_pairs:
        _show_pairs(args, index, pairs)
    else:
        _show_matches(args, index, list(zip(queries, found, strict=True)))


def _reach(args: argparse.Namespace) -> RangeOptions:
    reach = RangeOptions(**given(args, RangeOptions))
    if (reach.nearest is None) == (reach.within is None):
        raise InputError("give either --nearest N or --within D")
    if args.all_pairs and (reach.within is None or args.edits):
        raise InputError("--all-pairs takes --within D, and neither --nearest nor --edits")
    if args.dask and not args.all_pairs:
        raise InputError("--dask spreads only --all-pairs; leave it out")
    if args.out and args.out.suffix.lower() != ".csv":
        raise InputError(f"matches are written as CSV; end the name {args.out} in .csv")
    return reach


def _queries(args: argparse.Namespace) -> list[Query]:
    if args.position is not None:
        return [Position(args.position)]
    if args.queries is None:
        return [] if args.all_pairs else [args.trace or args.case]
    try:
        lines = args.queries.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {args.queries} as UTF-8 text: {error}") from error
    queries: list[Query] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        try:
            queries.append(json.loads(line) if line.startswith(("[", '"')) else line)
        except ValueError as error:
            raise InputError(
                f'line {number} of {args.queries} is not a quoted id, or a list such as ["A", "B"]'
            ) from error
    if all(query == "" for query in queries):
        raise InputError(f"{args.queries} is empty; give it one query a line")
    return [query for query in queries if query != ""]


def _ids_suffice(index: TraceIndex) -> bool:
    """Whether the log's ids tell its cases apart, so that no positions need be shown."""
    return len(index.log.ids.names) == len(index.log)


def _show_matches(
    args: argparse.Namespace, index: TraceIndex, answers: list[tuple[Query, list[Match]]]
) -> None:
    header = ["case", "distance"] if _ids_suffice(index) else ["case", "distance", "position"]

    def row(query: Query, match: Match) -> Row:
        cells = {name: getattr(match, name) for name in header}
        if args.edits:
            cells["edits"] = [str(edit) for edit in index.edits(query, match)]
        details = {name: getattr(match, name) for name in ("length", "duration", "attributes")}
        return cells | details

    batch = [(query, [row(query, match) for match in matches]) for query, matches in answers]
    if args.json:
        listed = [{"query": query, "matches": rows} for query, rows in batch]
        print(json.dumps(listed if args.queries else batch[0][1]))
    elif args.out:
        names = [*header, *(["edits"] if args.edits else []), "length", "duration"]
        keys = index.attribute_keys
        lines = (_line(query, each, names, keys) for query, rows in batch for each in rows)
        _write(args.out, ["query", *names, *(f"case:{key}" for key in keys)], lines)
    else:
        for query, rows in batch:
            heading = f"{counted(len(rows), 'case')} like {_label(query)} ({index.description})"
            print(f"\n{printable(heading)}")
            if rows:
                _print_rows(header, rows)


def _line(query: Query, row: Row, names: list[str], keys: list[str]) -> list[Any]:
    """A match as a row of CSV."""
    cells = ("; ".join(row[name]) if name == "edits" else row[name] for name in names)
    return [_label(query), *cells, *map(row["attributes"].get, keys)]


def _print_rows(header: list[str], rows: list[Row]) -> None:
    """Print a table, with each row's edits below it."""
    keys = list(dict.fromkeys(key for row in rows for key in row["attributes"]))
    shown, cells = keys[:_SHOWN_ATTRIBUTES], []
    for row in rows:
        duration = None if row["duration"] is None else span(row["duration"])
        attributes = map(row["attributes"].get, shown)
        cells.append([*map(row.get, header), row["length"], duration, *attributes])
    heading, *lines = table([*header, "length", "duration", *shown], cells).split("\n")
    print(heading)
    for line, row in zip(lines, rows, strict=True):
        print(line, *row.get("edits", ()), sep="\n    ")
    if more := len(keys) - len(shown):
        print(f"-o FILE.csv or --json gives {counted(more, 'further attribute')}")


def _show_pairs(args: argparse.Namespace, index: TraceIndex, pairs: Pairs) -> None:
    header = ["first", "second", "distance"]
    if not _ids_suffice(index):
        header += ["first_position", "second_position"]
    rows = ((p.first, p.second, p.distance, *p.positions)[: len(header)] for p in pairs)
    if args.json:
        _print_json_list(dict(zip(header, row, strict=True)) for row in rows)
        return
    reach = f"within {counted(args.within, 'edit')} ({index.description})"
    print(f"\n{counted(len(pairs), 'pair')} {printable(reach)}")
    if args.out:
        _write(args.out, header, rows)
    elif len(pairs):
        print(table(header, islice(rows, _SHOWN_PAIRS)))
        if len(pairs) > _SHOWN_PAIRS:
            print(f"and {len(pairs) - _SHOWN_PAIRS:,} more; -o FILE.csv or --json gives them all")


def _print_json_list(rows: Iterable[Row]) -> None:
    """Print the rows one by one, since there may be more than memory holds."""
    separator = ""
    print("[", end="")
    for row in rows:
        if streams.output_is_lost():
            return
        print(separator + json.dumps(row), end="")
        separator = ","
    print("]")


def _write(path: Path, header: list[str], rows: Iterable[Any]) -> None:
    with new_file(path) as draft:
        write_csv(draft, header, rows)
    print("\n" + printable(f"wrote {path}"))


def _label(query: Query) -> str:
    if isinstance(query, Position):
        return f"position {query.position}"
    return ", ".join(query) if isinstance(query, list) else str(query)
