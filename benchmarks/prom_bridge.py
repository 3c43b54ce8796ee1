"""What the bridge adds to the core's own time, on a made-up log of a million events.

    python benchmarks/prom_bridge.py

It needs PROM_HOME, with cotrace installed in it. COTRACE_JAVA_8 may name the home of the Java
that ProM's own command line is to run on. A later run finds the log in Python already; after an
edit, the log is sent and read again, as another log would be.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import cotrace
from cotrace._utils.text import table
from cotrace_prom import ProM
from cotrace_prom.install.folder import Folder, Java
from harness import process, timed

CASES = 100_000
RUNS = 4
HEAP = "-Xmx6g"
MAKE_ORDERS = Path(__file__).parents[1] / "examples" / "make_orders.py"

SCRIPT = """
log = new org.deckfour.xes.in.XesXmlGZIPParser().parse(new File(%s)).get(0);
out = new PrintStream(%s);
RUNS = %d;
beans = java.lang.management.ManagementFactory.getPlatformMBeanServer();
commands = new javax.management.ObjectName("com.sun.management:type=DiagnosticCommand");
for (int run = 0; run <= RUNS; run++) {
    if (run == RUNS) log.get(0).getAttributes().get("concept:name").setValue("edited");
    // Collect what parsing left behind. Under JPype, System.gc() is switched off.
    beans.invoke(commands, "gcRun", null, null);
    start = System.nanoTime();
    cotrace_cluster(log, new cotrace.prom.Parameters().set("k", 4));
    out.println((System.nanoTime() - start) / 1e9);
    __main_context.clear();
}
out.close();
"""


def core_seconds(path: Path) -> tuple[float, int]:
    """The best time of what the plugin asks of the core, on a log in memory; and its events."""
    log = cotrace.read(path)
    return timed(lambda: cotrace.cluster(log, k=4).explain(), repeats=RUNS)[0], log.events


def by_child_process(folder: Folder, script: str) -> str:
    """Run the script on ProM's own command line, and say on which Java."""
    home = os.environ.get("COTRACE_JAVA_8")
    java = Java(str(Path(home, "bin", "java")), 8) if home else Java.find(folder)
    program, *rest = java.command(folder, "-s", script + "System.exit(0);")
    os.chdir(folder.path)
    process(program, HEAP, *rest)
    return f"child process, Java {java.version}"


def by_jpype(folder: Folder, script: str) -> str:
    """Run the script in a ProM that this Python starts."""
    prom = ProM(folder.path, java_options=[HEAP])
    from cotrace_prom.session.jvm import silenced

    with silenced():
        prom.script(script)
    return f"JPype, Java {Java.find(folder).version}"


def main() -> None:
    folder = Folder.find()
    with tempfile.TemporaryDirectory() as scratch:
        path, times = Path(scratch, "orders.xes.gz"), Path(scratch, "seconds.txt")
        process(sys.executable, MAKE_ORDERS, path, CASES)
        core, events = core_seconds(path)
        script = SCRIPT % (json.dumps(str(path)), json.dumps(str(times)), RUNS)
        rows = []
        for transport in (by_child_process, by_jpype):
            name = transport(folder, script)
            first, *later, edited = map(float, times.read_text().split())
            rows.append((name, first - core, min(later) - core, edited - core))
    print(f"{events:,} events; the core clusters and explains them in {core:.2f} s\n")
    print(table(("seconds added by", "first run", "later run", "after an edit"), rows))


if __name__ == "__main__":
    main()
