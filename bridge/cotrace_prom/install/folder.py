"""A ProM on disk, by the rules of its `Boot` class, and the Java that runs it without a window."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from cotrace import InputError
from cotrace_prom.wire import HEADLESS_JAR

_COMMENT = r"[#!].*"
_LINE = r"(?:\\\n|\\.|.)+"  # one that ends in a single backslash goes on in the next
_ENTRY = re.compile(rf"^[ \t]*(?:{_COMMENT}|(\w+)[ \t]*[=: \t][ \t]*({_LINE})?)", re.MULTILINE)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|\n[ \t]*|.)")


@dataclass(frozen=True)
class Folder:
    """The folder that holds `ProM.ini`, with that file's settings."""

    path: Path
    settings: Mapping[str, str]

    @classmethod
    def find(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """The given folder, or else PROM_HOME, or else the working directory."""
        path = Path(folder or os.environ.get("PROM_HOME") or ".").expanduser().resolve()
        try:
            return cls(path, _properties((path / "ProM.ini").read_text(encoding="latin-1")))
        except OSError as error:
            raise InputError(
                f"cannot read {path / 'ProM.ini'}: {error.strerror}; "
                "name the folder that ProM was installed or unpacked in"
            ) from error

    @property
    def packages(self) -> Path:
        """The folder with `packages.xml` and a folder for each package."""
        version = self.settings.get("PROM_VERSION", "")
        default = Path.home() / f".ProM{version.replace('.', '') if '.' in version else ''}"
        user = self.path / (self.settings.get("PROM_USER_FOLDER") or default)
        return user / self.settings.get("PACKAGE_FOLDER", "packages").lstrip("/")

    def classpath(self) -> list[str]:
        """ProM's own jars, relative to its folder, which is where it must be started."""
        places = ("dist", self.settings.get("LIB_FOLDER", "lib"))
        jars = [jar for place in places for jar in sorted((self.path / place).glob("*.jar"))]
        if not jars:
            raise InputError(
                f"{self.path} has no jars in dist or lib; name the folder of a whole ProM 6"
            )
        return [os.path.relpath(jar, self.path) for jar in jars]


def _properties(text: str) -> dict[str, str]:
    """Read Java's properties format. Outside comments, a backslash escapes the next character."""
    return {key: _ESCAPE.sub(_unescaped, value) for key, value in _ENTRY.findall(text) if key}


def _unescaped(found: re.Match[str]) -> str:
    escape = found[1]
    if escape.startswith("\n"):
        return ""
    return chr(int(escape[1:], 16)) if len(escape) > 1 else escape


PROM_LOADER = "-Djava.system.class.loader=org.processmining.framework.util.ProMClassLoader"
OPEN_LOADERS = "--add-opens=java.base/java.net=ALL-UNNAMED"
"""From Java 9 on, ProM needs these two to add its packages to the class path."""

HEADLESS = (
    "-Djava.awt.headless=true",
    "-Djava.util.prefs.PreferencesFactory=cotrace.headless.MemoryPreferences",
)
"""No window, and no access to the user's preferences, where ProM would cache only those plugins
that work without a window. The factory is in `HEADLESS_JAR`."""

NO_WARNINGS = "-XX:-PrintWarnings"
"""From Java 9 on, `PROM_LOADER` draws a warning at each start."""

SCRIPT_ENGINE = "org.processmining.contexts.cli.CLI"


def is_verbose() -> bool:
    """Whether the user wants to see what ProM prints about itself."""
    return bool(os.environ.get("COTRACE_PROM_VERBOSE"))


@dataclass(frozen=True)
class Java:
    """A `java` program and its major version, with options such as `-Xmx8g`."""

    program: str
    version: int
    options: tuple[str, ...] = ()

    @classmethod
    def find(cls, folder: Folder, home: str | None = None) -> Self:
        """The Java in `home`, or else this ProM's own, JAVA_HOME's, or the one on the PATH."""
        homes = [home, *sorted(folder.path.glob("jre*")), os.environ.get("JAVA_HOME")]
        found = (shutil.which("java", path=Path(each, "bin")) for each in homes if each)
        program = next(filter(None, found), None) or shutil.which("java")
        if program is None:
            raise InputError("there is no Java here; install Java 8, or set JAVA_HOME")
        said = _run([program, "-version"], folder, seconds=60).stdout
        if not (version := re.search(r'version "(?:1\.)?(\d+)', said)):
            raise InputError(f"{program} does not run; install Java 8, or set JAVA_HOME")
        return cls(program, int(version[1]))

    def command(
        self, folder: Folder, *arguments: str, main: str = SCRIPT_ENGINE, jars: Sequence[str] = ()
    ) -> list[str]:
        """The command that starts a main class without a window, from within the folder."""
        modern = [PROM_LOADER, OPEN_LOADERS] if self.version > 8 else []
        own = (str(folder.path / jar) for jar in folder.classpath())
        classpath = os.pathsep.join([*own, str(HEADLESS_JAR), *jars])
        return [self.program, *HEADLESS, *modern, *self.options, "-cp", classpath, main, *arguments]

    def script(self, folder: Folder, script: Path, *arguments: str) -> list[str]:
        """The command that runs a script from the present folder, and prints only its output."""
        lib = folder.path / folder.settings.get("LIB_FOLDER", "lib")
        # ProM takes this to be relative, which on another drive it cannot be.
        with suppress(ValueError):
            lib = Path(os.path.relpath(lib))
        told = {
            "prom": folder.path,
            "packages": folder.packages,
            "lib": lib,
            "python": sys.executable,
            "verbose": is_verbose(),
        }
        properties = (f"-Dcotrace.{name}={value}" for name, value in told.items())
        java = replace(self, options=(*self.options, NO_WARNINGS, *properties))
        return java.command(folder, str(script), *arguments, main="cotrace.headless.Script")

    def run(
        self, folder: Folder, *arguments: str, seconds: float
    ) -> subprocess.CompletedProcess[str]:
        """Run ProM's script engine to its end. Its errors are part of the output."""
        return _run(self.command(folder, *arguments), folder, seconds=seconds)


def _run(command: list[str], folder: Folder, *, seconds: float) -> subprocess.CompletedProcess[str]:
    """The output goes to a file. A pipe stays open as long as any process that Java started holds
    it, and on Windows even the time limit waits for that.
    """
    try:
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            done = subprocess.run(
                command,
                cwd=folder.path,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                timeout=seconds,
            )
            output.seek(0)
            return subprocess.CompletedProcess(command, done.returncode, output.read())
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else f"no end in {seconds:g} seconds"
        raise InputError(f"{command[0]} failed ({cause}); check that ProM starts") from error
