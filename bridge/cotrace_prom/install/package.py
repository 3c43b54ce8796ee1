"""Installing the stub as a ProM package, removing it, and packing it for the Package Manager."""

import io
import os
import re
import secrets
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lxml import etree

from cotrace import InputError, __version__
from cotrace_prom.install.folder import Folder
from cotrace_prom.wire import JAR, source_hash

NAME = "cotrace"
PYTHON_RECORD = "python.txt"
_NEEDS = ("Log", "PetriNets")  # Log brings OpenXES
_INSTALLED = "installed-packages/package"
_OWN_FILES = {JAR.name, PYTHON_RECORD}


class PackageList:
    """A ProM's `packages.xml`."""

    def __init__(self, folder: Folder) -> None:
        self.path = folder.packages / "packages.xml"
        self._root = _parse(self.path)

    def installed(self) -> dict[str, str]:
        """Each installed package's version, by its name."""
        entries = self._root.iterfind(_INSTALLED)
        return {entry.get("name", ""): entry.get("version", "") for entry in entries}

    def classpath(self, names: Iterable[str]) -> list[str]:
        """Class-path wildcards for these packages and all they need, as far as installed."""
        entries = {each.get("name"): each for each in self._root.iterfind(_INSTALLED)}
        waiting, places = list(names), []
        while waiting:
            name = waiting.pop(0)
            if (entry := entries.pop(name, None)) is None:
                continue
            waiting += [needed.get("name", "") for needed in entry.iterfind("dependency")]
            places.append(self.place(entry.get("version", ""), name))
        folders = [jar.parent for place in places for jar in sorted(place.rglob("*.jar"))]
        return [str(folder / "*") for folder in dict.fromkeys(folders)]

    def needs(self) -> list[str]:
        """The stub's dependencies. ProM does not start if a package names one that is absent."""
        return [name for name in _NEEDS if name in self.installed()]

    def wanted_version(self) -> str:
        """The version to install under."""
        return _version(self.needs())

    def place(self, version: str, name: str = NAME) -> Path:
        """The folder in which ProM looks for this version of a package."""
        numbers = ".".join(str(int(number)) for number in re.findall(r"\d+", version))
        return self.path.with_name(re.sub(r"[^a-z0-9.-]", "_", f"{name}-{numbers}".lower()))

    def remove(self) -> bool:
        """Drop the stub's entry, and say whether there was one."""
        entries = self._root.findall(f"installed-packages/package[@name='{NAME}']")
        for entry in entries:
            next(entry.iterancestors()).remove(entry)
        return bool(entries)

    def add(self, version: str) -> None:
        """List the stub as installed."""
        section = self._root.find("installed-packages")
        if section is None:
            section = etree.SubElement(self._root, "installed-packages")
        section.append(_entry(version, (self.place(version) / JAR.name).as_uri(), self.needs()))

    def add_repository(self, url: str) -> None:
        """Have the Package Manager offer the packages that are listed at this address."""
        if url not in [each.get("url") for each in self._root.iterfind("repository")]:
            self._root.insert(0, etree.Element("repository", url=url))

    def save(self) -> None:
        """Replace the file in one step. Latin-1 is what ProM declares, and keeps every byte."""
        tree = self._root.getroottree()
        _replace(self.path, etree.tostring(tree, encoding="iso-8859-1") + b"\n")


def install(folder: Folder) -> Path:
    """Install or upgrade the package for the running Python, and give its folder.

    The files come first and the entry second, so that an interruption leaves a ProM that starts.
    """
    packages = PackageList(folder)
    version = packages.wanted_version()
    place = packages.place(version)
    with _writing(folder.packages):
        place.mkdir(exist_ok=True)
        _replace(place / JAR.name, JAR.read_bytes())
        _replace(place / PYTHON_RECORD, f"{sys.executable}\n".encode())
        packages.remove()
        packages.add(version)
        packages.save()
        _remove_versions(folder, keep=place)
    return place


def uninstall(folder: Folder) -> bool:
    """Remove the package, and say whether it was installed."""
    packages = PackageList(folder)
    with _writing(folder.packages):
        if listed := packages.remove():
            packages.save()
        _remove_versions(folder, keep=None)
    return listed


def pack(place: Path, url: str | None = None) -> list[Path]:
    """Write the zip and the `packages.xml` that the Package Manager installs from.

    The list names the zip's whole address, since ProM takes a relative one to be on its own
    server. That address is in `place`, unless `url` says where the folder will be published.
    """
    version = _version(_NEEDS)
    archive, listing = place / f"{NAME}-{version}-all.zip", place / "packages.xml"
    address = archive.as_uri() if url is None else f"{url.rstrip('/')}/{archive.name}"
    if listing.exists() and not _lists_only_the_stub(listing):
        raise InputError(f"{listing} lists other packages; choose another folder")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as zipped:
        zipped.write(JAR, JAR.name)
    root = etree.Element("packages")
    root.append(_entry(version, address, _NEEDS))
    with _writing(place):
        place.mkdir(parents=True, exist_ok=True)
        _replace(archive, content.getvalue())
        _replace(listing, etree.tostring(root, encoding="iso-8859-1", pretty_print=True))
    return [archive, listing]


def offer(folder: Folder, listing: Path) -> None:
    """Add a `packages.xml` from `pack` to the repositories of a ProM."""
    packages = PackageList(folder)
    packages.add_repository(listing.as_uri())
    with _writing(folder.packages):
        packages.save()


def _lists_only_the_stub(listing: Path) -> bool:
    return [entry.get("name") for entry in _parse(listing)] == [NAME]


def _version(needs: Sequence[str]) -> str:
    """cotrace's version with one more number.

    ProM remembers which plugins a version has, so that number changes with everything that
    decides this: the stub, and which of its dependencies are there. It must fit a Java `int`.
    """
    fingerprint = zlib.crc32(" ".join([source_hash(), *needs]).encode()) >> 1
    return ".".join(str(int(n)) for n in [*re.findall(r"\d+", __version__), fingerprint])


def _entry(version: str, url: str, needs: Sequence[str]) -> etree._Element:
    entry = etree.Element("package", name=NAME, version=version, os="all", url=url)
    entry.attrib.update({"desc": "Trace clustering", "author": NAME, "license": "MIT"})
    entry.attrib.update({"auto": "false", "hasPlugins": "true"})
    entry.extend([etree.Element("dependency", name=name) for name in needs])
    entry.tail = "\n  "
    return entry


def _parse(path: Path) -> etree._Element:
    try:
        text = path.read_bytes().strip() or b"<packages/>"
        return etree.fromstring(text, etree.XMLParser(resolve_entities=False))
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror}; "
            "start ProM once, so that it installs its packages"
        ) from error
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{path} is not well-formed XML ({error.msg}); mend it, or reinstall ProM"
        ) from error


def _remove_versions(folder: Folder, *, keep: Path | None) -> None:
    for place in folder.packages.iterdir():
        if place != keep and place.is_dir() and re.fullmatch(rf"{NAME}-[\d.]+", place.name):
            for name in _OWN_FILES:
                (place / name).unlink(missing_ok=True)
            if not any(place.iterdir()):
                place.rmdir()


def _replace(path: Path, content: bytes) -> None:
    """Give a file this content, whole or not at all. Windows locks a running ProM's jar."""
    path = path.resolve()
    if path.is_file() and path.read_bytes() == content:
        return
    # Not `tempfile`: on Windows it retries without end where it may not write, and what it makes
    # only its owner can read.
    draft = path.with_name(f".cotrace-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _writing(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write in {place}: {error.strerror}; "
            "close ProM, and run this as the user who owns that folder"
        ) from error
