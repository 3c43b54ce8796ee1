"""Checks of an installation, from the ini to a round trip through ProM and back."""

import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cotrace import InputError
from cotrace_prom.install.folder import Folder, Java
from cotrace_prom.install.package import NAME, PYTHON_RECORD, PackageList
from cotrace_prom.wire import JAR

_HIDING = {
    "PLUGIN_LEVEL_THRESHOLD": ("Regular", ("PeerReviewed", "BulletProof")),
    "PLUGIN_QUALITY_THRESHOLD": ("Good", ("VeryGood",)),
}
"""For each of the menu's thresholds: what the plugins declare, and the values above that."""

_ROUND_TRIP_SECONDS = 300
"""Time for ProM to scan all its packages on a slow machine."""

_INSTALL = "run `cotrace prom install` on this folder"


def examine(folder: Folder) -> list[str]:
    """Print the outcome of each check, and give the problems, each of which ends in its remedy."""
    problems = []

    def passes(subject: str, check: Callable[[Folder], str]) -> bool:
        try:
            print(f"ok      {subject:12}{check(folder)}", flush=True)
        except InputError as error:
            print(f"FAILED  {subject}", flush=True)
            problems.append(str(error))
            return False
        return True

    passes("ini", _settings)
    passes("menu", _thresholds)
    has_java = passes("Java", _java)
    if passes("package", _package) and passes("Python", _python) and has_java:
        passes("round trip", _round_trip)
    return problems


def hidden_by(folder: Folder) -> str | None:
    """Why ProM's menu would not list the plugins, with the remedy."""
    for key, (declared, higher) in _HIDING.items():
        if (value := folder.settings.get(key)) in higher:
            return f"{key} = {value} hides the plugins; set it to {declared} in ProM.ini"
    return None


def _settings(folder: Folder) -> str:
    for key in ("PROM_VERSION", "RELEASE_PACKAGE"):
        if key not in folder.settings:
            raise InputError(f"ProM.ini lacks {key}, without which ProM stops; restore the file")
    return f"ProM {folder.settings['PROM_VERSION']}, with its packages in {folder.packages}"


def _thresholds(folder: Folder) -> str:
    if reason := hidden_by(folder):
        raise InputError(reason)
    return "the thresholds let the plugins show"


def _java(folder: Folder) -> str:
    java = Java.find(folder)
    if java.version < 8:
        raise InputError(f"{java.program} is Java {java.version}; install Java 8 or later")
    limit = " (enough for ProM; starting ProM from Python takes 11 or later)"
    return f"Java {java.version} at {java.program}{limit if java.version < 11 else ''}"


def _package(folder: Folder) -> str:
    packages = PackageList(folder)
    version = packages.installed().get(NAME)
    if version is None:
        raise InputError(f"cotrace is not installed in this ProM; {_INSTALL}")
    if version != packages.wanted_version():
        raise InputError(f"the installed package ({version}) is out of date; {_INSTALL}")
    if not (jar := packages.place(version) / JAR.name).is_file():
        raise InputError(f"{jar} is missing; {_INSTALL}")
    return f"cotrace {version}"


def _python(folder: Folder) -> str:
    packages = PackageList(folder)
    record = packages.place(packages.wanted_version()) / PYTHON_RECORD
    if not record.exists():
        return "none is recorded; the window looks on the path and in uv's folder, or asks once"
    python = record.read_text(encoding="utf-8").strip()
    if not Path(python).is_file():
        raise InputError(f"ProM is set to use {python}, which is gone; {_INSTALL}")
    return python if python == sys.executable else f"{python} (not the one that runs this command)"


def _round_trip(folder: Folder) -> str:
    script = Path(__file__).with_name("round_trip.bsh")
    # After the Package Manager, the window may know of a cotrace that the user located.
    java = replace(Java.find(folder), options=(f"-Dcotrace.python={sys.executable}",))
    said = java.run(folder, "-f", str(script), seconds=_ROUND_TRIP_SECONDS).stdout
    if "round trip gave 2 clusters" in said:
        return "ProM clustered a small log"
    if failure := re.search("round trip failed: (.*)", said):
        raise InputError(failure[1].strip())
    if "Log" not in PackageList(folder).needs():
        raise InputError(
            f"ProM lacks its Log package; add it in the package manager and {_INSTALL}"
        )
    thrown = re.search("Exception in thread .*", said)
    last = thrown[0] if thrown else said.strip().rpartition("\n")[2]
    raise InputError(f"ProM's script engine stopped ({last[:300]}); check that ProM starts")
