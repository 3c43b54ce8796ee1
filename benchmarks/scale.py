"""Whole commands on large generated logs, in which no two cases have the same times.

    python benchmarks/scale.py [commands] [formats] [shapes] [values] [clusters]

`commands` runs each command on 100,000 and 1,000,000 cases from CSV, `formats` clusters those logs
from Parquet and XES, `shapes` wide and long logs, `values` splits by an attribute with many values,
and `clusters` a small log with a large k.
"""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterator

import polars as pl

import cotrace
from cotrace._utils.text import table
from harness import COTRACE, process
from made_logs import Shape, made

Rows = Iterator[list[object]]

SIZES = (100_000, 1_000_000)
COMMANDS = {
    "cluster": "cluster log.csv -k 4 -o saved",
    "cluster, filtered": "cluster log.csv -k 4 --since 2024-01-01 -o out",
    "examples": "examples log.csv -o out/questions.csv",
    "changes": "changes log.csv",
    "assign": "assign saved log.csv -o out",
    "report": "report log.csv saved/assignments.csv -o out",
    "outliers": "outliers log.csv -o out/cases.csv",
}
SHAPES = {
    "100 events a case, 500 activities": Shape(2000, 100, activities=500),
    "1,000 events a case, 5,000 activities": Shape(2000, 1000, activities=5000),
    "2,000 activities, 20,000 resources": Shape(100_000, 30, activities=2000, resources=20_000),
    "60 cases of 50,000 events": Shape(20_000, length=30, long=60),
}


def run(command: str) -> list[object]:
    """A command's seconds and peak megabytes."""
    shutil.rmtree("out", ignore_errors=True)
    done = process(*COTRACE, *command.split())
    return [done.seconds, round(done.megabytes)]


def write(shape: Shape, name: str) -> None:
    cotrace.read(made(shape)).write(name)


def commands() -> Rows:
    for cases in SIZES:
        with scratch():
            write(Shape(cases), "log.csv")
            yield from ([name, cases, *run(command)] for name, command in COMMANDS.items())


def formats() -> Rows:
    for cases in SIZES:
        for name in ("log.parquet", "log.xes"):
            with scratch():
                write(Shape(cases), name)
                yield [f"cluster {name}", cases, *run(f"cluster {name} -k 4 -o out")]


def shapes() -> Rows:
    for name, shape in SHAPES.items():
        with scratch():
            write(shape, "log.parquet")
            yield [name, shape.cases, *run("cluster log.parquet -k 4 -o out")]


def values() -> Rows:
    events = made(Shape(20_000, length=10))
    for count in (50, 500):
        with scratch():
            shops = pl.format("shop {}", pl.col("case").rank("dense") % count)
            events.with_columns(shop=shops).write_parquet("log.parquet")
            yield [count, 20_000, *run("report log.parquet --attribute shop -o out")]


def clusters() -> Rows:
    """200 clusters of the default 2% each are impossible, which should be said at once."""
    with scratch():
        write(Shape(3000, length=10), "log.parquet")
        for options in ("-k 200", *(f"-k {k} --min-share 0" for k in (25, 50, 100, 200))):
            yield [options, 3000, *run(f"cluster log.parquet {options}")]


@contextlib.contextmanager
def scratch() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, formats, shapes, values, clusters)}
    for word in sys.argv[1:] or parts:
        print(table([word, "cases", "seconds", "MB"], list(parts[word]())), end="\n\n", flush=True)
