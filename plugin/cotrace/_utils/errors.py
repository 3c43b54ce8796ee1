"""The error that a user can mend, and the pieces that its messages are made of."""

import difflib
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

Spelling = Callable[[str], str]
"""How an interface writes an option's name."""

_MOST_COMPARED = 5000
"""A misspelt name is compared with at most this many; a million case ids would delay the error."""

_spelling: ContextVar[Spelling] = ContextVar("spelling", default="{}=".format)


class InputError(ValueError):
    """The input or an option cannot be used. The message gives the cause and a remedy."""


class NotUtf8(InputError):
    """A text file is in an encoding that the user has not named."""


class OptionsNeeded(InputError):
    """The input can be read with further `options`, which the user should check and then give.

    The message ends in them as Python keywords. The command line prints `reason` and a command.
    """

    def __init__(self, reason: str, options: Mapping[str, object]) -> None:
        super().__init__(reason, options)
        self.reason = reason
        self.options = dict(options)

    def __str__(self) -> str:
        keywords = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        return f"{self.reason}\nIf that is right, add:\n  {keywords}"


def spell(option: str) -> str:
    """Name an option as the interface in use does: `min_share=` or `--min-share`."""
    return _spelling.get()(option)


def spelling_in_use() -> Spelling:
    """The style that `spell` follows here, to pass to `spelling` in another process."""
    return _spelling.get()


@contextmanager
def spelling(style: Spelling) -> Iterator[None]:
    """Let `style` name the options in the messages made within this block."""
    token = _spelling.set(style)
    try:
        yield
    finally:
        _spelling.reset(token)


def listing(names: Iterable[object], *, limit: int = 30) -> str:
    """Quote the first `limit` names and count the rest."""
    found = list(names)
    shown = ", ".join(repr(name) for name in found[:limit]) or "none"
    return shown + (f" and {len(found) - limit:,} more" if len(found) > limit else "")


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the closest one as a guess."""
    choices = list(known)
    close = difflib.get_close_matches(name, choices[:_MOST_COMPARED], n=1)
    guess = f" (did you mean {close[0]!r}?)" if close else ""
    if not choices:
        return InputError(f"there is no {kind} {name!r}, nor any other; leave it out")
    return InputError(f"there is no {kind} {name!r}{guess}; choose from {listing(choices)}")


def counted(number: int, noun: str) -> str:
    """A number with its regular noun: `1 case`, `1,050 cases`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Tally(str):
    """A notice that counts something, and can be added up over the parts of a log.

    `template` has `{}` where the count and its `noun` go.
    """

    template: str
    number: int
    noun: str

    def __new__(cls, template: str, number: int, noun: str) -> "Tally":
        notice = super().__new__(cls, template.format(counted(number, noun)))
        notice.template, notice.number, notice.noun = template, number, noun
        return notice

    def __getnewargs__(self) -> tuple[str, int, str]:  # type: ignore[override]
        return self.template, self.number, self.noun


def announce(notices: Iterable[str]) -> None:
    """Pass notices to the `cotrace` logger, which by default prints them on stderr."""
    for notice in notices:
        logging.getLogger("cotrace").warning(notice)
