"""Checks with uv's resolver that `run.py` needs no compiler on any supported system."""

import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

SYSTEMS = {
    "macOS 13, Arm": "aarch64-apple-darwin",
    "macOS 13, Intel": "x86_64-apple-darwin",
    "Windows, x64": "x86_64-pc-windows-msvc",
    "Linux, x64": "x86_64-manylinux_2_28",
    "Linux, Arm": "aarch64-manylinux_2_28",
}
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


def obstacle(libraries: list[str], platform: str, python: str, *options: str) -> str:
    """Why these libraries cannot be installed from wheels there; empty if they can."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--system-certs"]
    command += ["--only-binary", ":all:", "--python-platform", platform, "--python-version", python]
    resolved = subprocess.run(
        [*command, *options],
        input="\n".join(libraries),
        capture_output=True,
        text=True,
        env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": "13.0"},
    )
    return resolved.stderr if resolved.returncode else ""


def main() -> int:
    run = runpy.run_path(str(Path(__file__).parents[1] / "run.py"))
    libraries, pm4py = run["requirements"](run["TEST_EXTRAS"])  # with those of any other command

    def check(target: tuple[str, str]) -> str:
        where = SYSTEMS[target[0]], target[1]
        fault = obstacle(libraries, *where) or obstacle([pm4py], *where, "--no-deps")
        print("{}, Python {}:".format(*target), fault or "wheels alone", flush=True)
        return fault

    with ThreadPoolExecutor(len(SYSTEMS)) as threads:
        return int(any(list(threads.map(check, product(SYSTEMS, PYTHONS)))))


if __name__ == "__main__":
    sys.exit(main())
