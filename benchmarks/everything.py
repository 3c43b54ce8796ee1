"""Every feature through every interface, on a small and a large made log, beside its peer.

    python benchmarks/everything.py [small] [large] [--python] [WORD...]

With words, only the features whose names hold one of them run. Each cell is a process of its own,
and gives seconds and its peak memory. The ProM columns need PROM_HOME, with cotrace installed.
`--python` times only the Python calls and their peers.
"""

import contextlib
import json
import logging
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import polars as pl

import cotrace
from cotrace._utils.text import table
from features import FEATURES, QUERIES
from harness import COTRACE, process, timed
from made_logs import Shape, made, write_mxml

SHAPES = {"small": Shape(1000, length=10), "large": Shape(50_000, length=10)}
SEED = 2027
PATIENCE = 120
"""Seconds after which a peer is given up."""

SCRIPT = """
log = new org.deckfour.xes.in.XesXmlParser().parse(new File(%s)).get(0);
options = new cotrace.prom.Parameters();
start = System.nanoTime();
%s;
out = new PrintStream(%s); out.println((System.nanoTime() - start) / 1e9); out.close();
"""


def lay_out(shape: Shape) -> None:
    """Write the log in each format, a split, examples and queries into the working folder."""
    frame = made(shape, SEED)
    log = cotrace.read(frame)
    for suffix in ("xes", "csv", "parquet"):
        log.write(f"log.{suffix}")
    frame.with_columns(pl.col("timestamp").dt.replace_time_zone(None)).write_excel("log.xlsx")
    write_mxml(frame, Path("log.mxml"))
    Path("queries.txt").write_text("\n".join(log.case_ids[:QUERIES]))
    result = cotrace.cluster(log, k=4)
    result.save("split", report=False)
    result.to_frame().groupby("cluster").head(5).to_csv("answers.csv", index=False)


def one(name: str, side: str) -> None:
    """Time one side of a feature in this process, and leave the seconds in a file."""
    feature, seconds = FEATURES[name], Path("seconds").absolute()
    if side in ("by_child_process", "by_jpype"):
        import prom_bridge

        paths = [json.dumps(str(path)) for path in (seconds.with_name("log.xes"), seconds)]
        script = SCRIPT % (paths[0], feature.plugin, paths[1])
        getattr(prom_bridge, side)(prom_bridge.Folder.find(), script)
        return
    prepare = feature.peers.get(side, feature.python)
    call = prepare()
    seconds.write_text("inf")
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(PATIENCE if side in feature.peers else 0)
    times = [timed(call)[0]]
    if times[0] < 0.5:  # a short call is noisy; each repeat starts from a newly read log
        times += [timed(prepare())[0] for _ in range(2)]
    seconds.write_text(str(min(times)))


def cell(*command: object, whole: bool = False) -> tuple[float, str]:
    """A process's seconds, or those that it reports; and the text for the table."""
    shutil.rmtree("out", ignore_errors=True)
    for path in Path().glob("out.*"):
        path.unlink()
    run = process(*command)
    seconds = run.seconds if whole else float(Path("seconds").read_text())
    shown = f"over {PATIENCE}" if seconds == float("inf") else f"{seconds:.3g}"
    return seconds, f"{shown} s, {run.megabytes:,.0f} MB"


def row(name: str, size: str, only_python: bool) -> list[object]:
    """One feature in every interface that has it."""
    feature = FEATURES[name]
    inside = (sys.executable, "-W", "ignore", Path(__file__).absolute(), "--one", name)
    ours, python = cell(*inside, "cotrace")
    command = "" if only_python else cell(*COTRACE, *feature.command.split(), whole=True)[1]
    in_prom = feature.plugin and "PROM_HOME" in os.environ and not only_python
    prom = [cell(*inside, way)[1] if in_prom else "" for way in ("by_child_process", "by_jpype")]
    peers = () if feature.quadratic and size == "large" else feature.peers
    (seconds, text), peer = min(((cell(*inside, p), p) for p in peers), default=((0, ""), ""))
    ratio = f"{min(seconds, PATIENCE) / ours:.1f}" if peer else ""
    if seconds > PATIENCE:
        ratio = f"over {ratio}"
    print(name, size, "done", file=sys.stderr)
    return [name, command, python, *prom, f"{peer}: {text}" if peer else "", ratio]


def start_up() -> str:
    """What it takes to begin, against the libraries that cotrace cannot do without."""
    commands = {
        "import numpy, scipy.sparse": (sys.executable, "-c", "import numpy, scipy.sparse"),
        "import cotrace": (sys.executable, "-c", "import cotrace"),
        "cotrace --help": (*COTRACE, "--help"),
        "cotrace cluster --help": (*COTRACE, "cluster", "--help"),
    }
    times = {name: process(*command, repeats=7).seconds for name, command in commands.items()}
    base = next(iter(times.values()))
    return table(["start-up", "seconds", "ratio"], [[n, s, s / base] for n, s in times.items()])


def main(words: list[str]) -> None:
    """Print a table for each size."""
    header = ["command", "Python", "ProM, child", "ProM, JPype", "peer", "peer / Python"]
    wanted = [word for word in words if word not in (*SHAPES, "--python")]
    names = [name for name in FEATURES if not wanted or any(word in name for word in wanted)]
    if not wanted:
        print(start_up(), end="\n\n", flush=True)
    for size in [word for word in words if word in SHAPES] or SHAPES:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            lay_out(SHAPES[size])
            rows = [row(name, size, "--python" in words) for name in names]
        print(table([f"{SHAPES[size].cases:,} cases", *header], rows), end="\n\n", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    if sys.argv[1:2] == ["--one"]:
        one(*sys.argv[2:])
    else:
        main(sys.argv[1:])
