"""Run cotrace or its tests from a checkout, with nothing installed but Python 3.11 or later.

    python3 run.py cluster examples/orders.xes.gz -k 4 -o out  any cotrace command
    python3 run.py test                                        quick tests; pytest's options follow

The first call makes an environment in `.venv` and installs what it needs there, from wheels.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

USED_BY_PM4PY = ["graphviz", "matplotlib", "networkx", "pytz"]
"""What pm4py needs beyond cotrace's own libraries. It also asks for cvxopt, which has no wheels for
some Macs. It works without that, so it is installed apart from its list of requirements."""
TEST_EXTRAS = ("test", "dask")


def requirements(extras: Sequence[str] = ()) -> tuple[list[str], str]:
    """The libraries that cotrace needs with these extras, and apart from them pm4py."""
    import tomllib  # new in Python 3.11, which `main` checks for first

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    libraries = project["dependencies"] + USED_BY_PM4PY
    for extra in extras:
        libraries += project["optional-dependencies"][extra]
    [pm4py] = (library for library in libraries if library.startswith("pm4py"))
    libraries.remove(pm4py)
    return libraries, pm4py


def install(extras: Sequence[str] = ()) -> None:
    """Install the checkout with these extras, unless that was done for this `pyproject.toml`."""
    libraries, pm4py = requirements(extras)
    wanted = f"{ROOT} {libraries}".encode() + (ROOT / "pyproject.toml").read_bytes()
    done = ENVIRONMENT / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if done.exists():
        return
    print("installing cotrace's libraries into .venv; this is done once", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    installed = pip("--only-binary", ":all:", *libraries)
    if not installed:
        print("trying again, and compiling what has no wheel for this system", file=sys.stderr)
        installed = pip("--prefer-binary", *libraries)
    if not (installed and pip("--no-deps", pm4py, "-e", str(ROOT))):
        sys.exit("the installation failed; see pip's message above")
    done.touch()


def pip(*words: str) -> bool:
    """Whether `pip install` succeeds with these arguments."""
    command = [str(PYTHON), "-m", "pip", "install", "-q", "--no-warn-conflicts", *words]
    return subprocess.call(command, stdout=sys.stderr) == 0


def main(words: list[str]) -> int:
    """Set up, and run the tests or a command."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("cotrace needs Python 3.11 or later")
    if words[:1] == ["test"]:
        install(TEST_EXTRAS)
        return subprocess.call([PYTHON, "-m", "pytest", "-m", "not slow", *words[1:]], cwd=ROOT)
    install()
    return subprocess.call([PYTHON, "-m", "cotrace", *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
