"""Options are declared once, as dataclass fields, from which the command line and ProM's dialogs
are made. The public calls spell them out for editors, and `tests/test_api.py` compares the two.
"""

import dataclasses
import functools
import inspect
import math
import numbers
import os
import typing
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from cotrace._utils.errors import InputError, spell, unknown

_KINDS: dict[type, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str, "text"),
}


@dataclass(frozen=True, kw_only=True)
class Option:
    """One option. `kind` is bool, int, float or str; with `many` it takes a list of them."""

    name: str
    kind: type
    many: bool
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    metavar: str | None = None

    @property
    def flag(self) -> str:
        """The word that sets it on the command line, or that turns it off if it is on."""
        return flag("no_" + self.name if self.default is True else self.name)

    def checked(self, value: object) -> Any:
        """The value in its plain form, or an error that says what is allowed."""
        if value is None:
            return self.default
        if not self.many:
            return self._checked_one(value)
        if isinstance(value, str) or not isinstance(value, Iterable):
            return (self._checked_one(value),)
        return tuple(map(self._checked_one, value))

    def _checked_one(self, value: object) -> Any:
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        accepted, wanted = _KINDS[self.kind]
        if not isinstance(value, accepted) or isinstance(value, bool) != (self.kind is bool):
            raise InputError(f"{spell(self.name)} must be {wanted}, not {value!r}")
        plain = self.kind(value)
        if self.choices and plain not in self.choices:
            raise unknown(f"{spell(self.name)} value", plain, self.choices)
        if self.kind in (int, float):
            self._check_range(plain)
        return plain

    def _check_range(self, value: float) -> None:
        low = -math.inf if self.minimum is None else self.minimum
        high = math.inf if self.maximum is None else self.maximum
        if not low <= value <= high:
            allowed = f"{low:g} or more" if self.maximum is None else f"from {low:g} to {high:g}"
            raise InputError(f"{spell(self.name)} is {value}; choose a value {allowed}")


def option(default: Any, help: str, **details: Any) -> Any:
    """Declare a field of an `Options` class; `details` are further fields of `Option`."""
    return dataclasses.field(default=default, metadata={"help": help, **details})


@dataclass(frozen=True, kw_only=True)
class Options:
    """Base of the option classes: checks each value against its declaration."""

    def __post_init__(self) -> None:
        for declared in describe(type(self)):
            object.__setattr__(self, declared.name, declared.checked(getattr(self, declared.name)))

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> Self:
        """These options, from a mapping that may hold others too."""
        return cls(**cls.picked_from(given))

    @classmethod
    def picked_from(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The entries of a mapping that are options of this class, not yet checked."""
        return {o.name: given[o.name] for o in describe(cls) if o.name in given}

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((o, getattr(self, o.name)) for o in describe(type(self)))
        return {o.name: value for o, value in values if value != o.default}


def describe(*classes: type[Options]) -> tuple[Option, ...]:
    """The options of these classes, a class's own before those it inherits."""
    found: dict[str, Option] = {}
    for cls in classes:
        for declared in _declared(typing.cast(Hashable, cls)):
            found.setdefault(declared.name, declared)
    return tuple(found.values())


@functools.cache
def _declared(cls: type[Options]) -> list[Option]:
    hints = typing.get_type_hints(cls)
    own = inspect.get_annotations(cls)
    options = []
    for field in sorted(dataclasses.fields(cls), key=lambda field: field.name not in own):
        hint = hints[field.name]  # such as int, int | None or tuple[int, ...]
        arguments = typing.get_args(hint)
        options.append(
            Option(
                name=field.name,
                kind=arguments[0] if arguments else hint,
                many=typing.get_origin(hint) is tuple,
                default=field.default,
                **field.metadata,
            )
        )
    return options


def refuse_unknown(given: Iterable[str], *classes: type[Options]) -> None:
    """Raise for a name that none of the classes declares, so that no typo is swallowed."""
    known = [declared.name for declared in describe(*classes)]
    for name in given:
        if name not in known:
            raise unknown("option", name, known)


def flag(name: str) -> str:
    """An option's name on the command line."""
    return f"-{name}" if len(name) == 1 else "--" + name.replace("_", "-")


def typed(values: Mapping[str, Any], *classes: type[Options]) -> list[str]:
    """The words of a command line that give these values."""
    words = []
    for declared in describe(*classes):
        value = values.get(declared.name)
        if value in (None, ()) or value == declared.default:
            continue
        name = declared.flag
        texts = [str(one) for one in (value if isinstance(value, tuple | list) else [value])]
        if declared.kind is bool:
            words.append(name)
        elif any(text.startswith("-") for text in texts):
            words += [f"{name}={text}" for text in texts]
        else:
            words += [name, *texts]
    return words
