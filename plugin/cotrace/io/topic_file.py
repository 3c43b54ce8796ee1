"""The topic file: a small TOML file of named groups of activities, which users edit."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cotrace._utils.errors import InputError, listing, spell
from cotrace._utils.files import new_file

FORMAT = 1
"""The version of the topic file."""
_ADVICE = "# Rename a topic, move lines between topics, or add and remove topics."


@dataclass(frozen=True)
class TopicFile:
    """Each topic's members: activities, or the values of the attributes in `by`."""

    topics: Mapping[str, Sequence[str]]
    by: tuple[str, ...] = ()

    def write(self, path: Path) -> None:
        """Write a new file."""
        lines = [_ADVICE, f"format = {FORMAT}"]
        if self.by:
            lines.append(f"by = [{', '.join(map(_quoted, self.by))}]")
        lines += ["", "[topics]"]
        for name, members in self.topics.items():
            lines += [f"{_quoted(name)} = [", *(f"    {_quoted(m)}," for m in members), "]"]
        with new_file(path) as draft:
            draft.write_text("\n".join(lines) + "\n", encoding="utf-8")

    def topic_of(self) -> dict[str, str]:
        """Each member's topic."""
        return {member: name for name, members in self.topics.items() for member in members}


def read_topics(path: Path) -> TopicFile:
    """Read and check a topic file."""
    try:
        return _checked(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        problem = error.strerror or str(error)
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text; save it again as UTF-8"
    except tomllib.TOMLDecodeError as error:
        problem = (
            f"{error}. A topic is written once, with straight quotes and commas: "
            '"Name" = ["activity", "activity"]'
        )
    except InputError as error:
        problem = str(error)
    raise InputError(f"cannot read the topics in {path}: {problem}")


def _checked(content: dict[str, Any]) -> TopicFile:
    """The topics in a parsed file, or an error that says what is wrong with it."""
    topics, by = content.get("topics"), content.get("by", [])
    if type(content.get("format")) is not int or not isinstance(topics, dict):
        raise InputError(
            f"it needs the lines `format = {FORMAT}` and `[topics]`; start from a file that "
            f"cotrace saved, or find topics with {spell('topics')}"
        )
    if content["format"] != FORMAT:
        raise InputError(f"its format is {content['format']!r}, not {FORMAT}; upgrade cotrace")
    if strays := content.keys() - {"format", "by", "topics"}:
        raise InputError(f"move {listing(sorted(strays))} below the line `[topics]`")
    for name, members in (("by", by), *topics.items()):
        if not isinstance(members, list) or not all(isinstance(m, str) for m in members):
            raise InputError(f'{name!r} must be a list of quoted names, such as ["A", "B"]')
    found = TopicFile(topics, tuple(by))
    last = found.topic_of()
    for name, members in topics.items():
        for member in members:
            if last[member] != name:
                raise InputError(f"{member!r} is in both {name!r} and {last[member]!r}; keep one")
    return found


def _quoted(text: str) -> str:
    """TOML's strings are JSON's, but for one more escape."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
