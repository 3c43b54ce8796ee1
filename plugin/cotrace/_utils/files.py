"""Writing that is whole or absent, and that replaces only what cotrace itself wrote."""

import hashlib
import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cotrace._utils.errors import InputError
from cotrace._utils.parallel import thread_map
from cotrace._utils.version import __version__

INDEX_FORMAT = 1
"""The version of an index's layout. Adding a key keeps it; changing a key's meaning raises it."""

_REMEDY = "move it away or choose another place to write"


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which becomes `path` if the block succeeds.

    A file that is already there stays; unless it has the same content, that is an error.
    """
    with _staging(path.parent) as staging:
        draft = staging / path.name
        yield draft
        if not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
            return
        with _lock_reported(path):
            if not path.is_file() or _digest(path) != _digest(draft):
                raise InputError(f"{path} exists already; {_REMEDY}")


@contextmanager
def result_folder(
    folder: Path, index: str, summary: Mapping[str, Any], *, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yield a scratch folder, whose files replace the earlier result in `folder` on success.

    The JSON file `index` gets `summary` and a digest of each file or folder of files, by which a
    later run knows what it may remove. No file of `inputs` is ever removed.
    """
    with _staging(folder) as staging:
        draft, aside = staging / "new", staging / "old"
        draft.mkdir()
        aside.mkdir()
        yield draft
        paths = sorted(draft.iterdir())
        digests = dict(zip((path.name for path in paths), thread_map(_digest, paths), strict=True))
        stamp = {"tool": "cotrace", "version": __version__, "format": INDEX_FORMAT}
        text = json.dumps({**stamp, **summary, "files": digests}, indent=2, ensure_ascii=False)
        # A path that is not UTF-8 holds lone surrogates, whose escapes are JSON's own.
        (draft / index).write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
        earlier = replaceable(folder, index, names=digests, inputs=inputs, final=True)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(folder)
            return
        leaving = [(path, aside / path.name) for path in earlier]
        _move_all(leaving + [(draft / name, folder / name) for name in (index, *digests)])


def replaceable(
    folder: Path,
    index: str,
    *,
    names: Iterable[str] = (),
    inputs: Iterable[Path] = (),
    final: bool = False,
) -> list[Path]:
    """The files of the earlier result in `folder`, its index last.

    Raises if writing `index` and `names` there would touch any other file, or an input. Only the
    `final` check before removing them reads the files that are older than their index.
    """
    if not _nearest_existing(folder).is_dir():
        raise InputError(f"{_nearest_existing(folder)} is a file, not a folder; {_REMEDY}")
    earlier = _earlier_result(folder, index, inputs, final)
    for name in (*names, index):
        path = folder / name
        if os.path.lexists(path) and path not in earlier:
            raise InputError(f"{path} is not part of an earlier result of cotrace; {_REMEDY}")
    return earlier


def was_changed(path: Path, index: str) -> bool:
    """Whether a file of a result is there, but no longer as the `index` beside it describes it."""
    digest = (_listed(path.with_name(index)) or {}).get(path.name)
    return digest is not None and path.is_file() and _digest(path) != digest


def _earlier_result(folder: Path, index: str, inputs: Iterable[Path], final: bool) -> list[Path]:
    """The files that the index lists, and the index. Raises if one was changed or is an input."""
    digests = _listed(folder / index)
    if digests is None:
        return []
    present = {path.name: path for path in folder.iterdir()}  # so no name leads out of the folder
    earlier = [present[name] for name in digests if name in present]
    read = {place for s in inputs if s.exists() for place in (s, *s.resolve().parents)}

    def is_unchanged(path: Path) -> bool:
        if not final and path.is_file() and path.stat().st_mtime < (folder / index).stat().st_mtime:
            return True
        return (path.is_file() or path.is_dir()) and _digest(path) == digests[path.name]

    def check(path: Path) -> None:
        if path.exists() and any(path.samefile(place) for place in read):
            raise InputError(f"{path} is the input, and writing there would remove it; {_REMEDY}")
        with _lock_reported(path):
            if not is_unchanged(path):
                raise InputError(f"{path} was changed after cotrace wrote it; {_REMEDY}")
            if sys.platform == "win32":
                os.rename(path, path)  # fails if the file is open: better now than after the work

    list(thread_map(check, earlier))
    return [*earlier, folder / index]


def _listed(index: Path) -> dict[str, str] | None:
    """The digests in an index that cotrace wrote, or None if there is no such index."""
    try:
        content = json.loads(index.read_bytes())
        return dict(content["files"]) if content["tool"] == "cotrace" else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Rename each pair in turn; if that fails or is interrupted, put everything back."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            with _lock_reported(source):
                source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.rename(source)
        raise


@contextmanager
def _lock_reported(path: Path) -> Iterator[None]:
    """Name a file that may not be read or moved. On Windows, being open is enough."""
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"cannot replace {path}: {error.strerror}; if it is open in another program, such as "
            "Excel, close it there, or else choose another place to write"
        ) from error


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A scratch folder on the file system of `folder`, which need not exist yet."""
    staging = _nearest_existing(folder) / f".cotrace-{secrets.token_hex(6)}"
    try:
        staging.mkdir()
        yield staging
    except OSError as error:
        reason = error.strerror or str(error)
        raise InputError(f"cannot write in {folder}: {reason}; choose another place") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if place.exists())


def _digest(path: Path) -> str:
    """A file's digest, or one of the names and the contents in a folder."""
    if path.is_dir():
        plain = {each.name: each.is_file() and _digest(each) for each in sorted(path.iterdir())}
        return hashlib.sha256(json.dumps(plain).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
