"""Dialogs as data, which `Form.java` draws, and the reading of what was entered."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from cotrace.hosting import Option, unknown
from cotrace_prom.plugin.call import Call, Given
from cotrace_prom.wire import Message

_EDITED = "edited fields"
"""In an update's entries, the names of the fields that were edited since the last one."""
_LISTS = ("some", "sequence")
_SEPARATORS = {"text": ",", "lines": "\n"}
"""What stands between several values in a control for typing."""


@dataclass(frozen=True, kw_only=True)
class Field:
    """One row of a dialog.

    Attributes
    ----------
    control
        `text`, `lines`, `path`, `flag`, a `table` whose last column is filled in, or a choice:
        `one` from a menu, `pick` one from a list, `some` from a list, or a `sequence` with repeats.
    choices
        Each value with its label.
    table
        Gives the `header` and the `rows` of such a control, when it is drawn.
    off
        If the field does not apply, a sentence that says what turns it on. It then has no effect.
    follows
        The fields whose editing gives this one new choices, and its default again.
    remembered
        Whether the next such dialog starts with this entry.
    """

    name: str
    label: str
    help: str = ""
    control: str = "text"
    default: Any = None
    choices: Mapping[str, str] = field(default_factory=dict)
    table: Callable[[], Message] = dict
    off: str = ""
    follows: tuple[str, ...] = ()
    remembered: bool = True

    def value(self, entered: Message) -> Any:
        """Its entry, as far as that is still among the choices; otherwise its default."""
        if self.name not in entered or (self.is_renewed(entered) and self.control != "table"):
            return self.default
        entry = entered[self.name]
        if self.control in _SEPARATORS and isinstance(entry, list):
            return _SEPARATORS[self.control].join(entry)
        if self.control in _LISTS:
            return [each for each in entry if each in self.choices]
        if self.control in ("one", "pick") and entry not in self.choices:
            return self.default
        return entry

    def is_renewed(self, entered: Message) -> bool:
        """Whether a field that it follows was just edited."""
        return not set(self.follows).isdisjoint(entered.get(_EDITED, ()))

    def described(self, entered: Message, *, is_tab_off: bool) -> Message:
        """Its description. An update leaves out the control, unless that is to be made anew."""
        row = {"name": self.name, "label": self.label, "enabled": not self.off}
        row["help"] = self.off if self.off and not is_tab_off else self.help
        if _EDITED in entered and not self.is_renewed(entered):
            return row
        choices = {"choices": list(self.choices), "labels": list(self.choices.values())}
        return {
            **row,
            "control": self.control,
            "value": self.value(entered),
            **choices,
            **self.table(),
        }


def field_for(option: Option, **details: Any) -> Field:
    """The field for a declared option. `details` replace what its declaration gives."""
    name, help = option.name, option.help
    own = Field(name=name, label=name.replace("_", " ").capitalize(), help=_sentence(help))
    choices = details.get("choices", plain(option.choices))
    if "choices" in details or option.choices:
        control = "some" if option.many else "one"
        default = list(option.default) if option.many else option.default or ""
        own = replace(own, control=control, choices=choices, default=default)
    elif option.kind is bool:
        own = replace(own, control="flag", default=option.default)
    elif option.many:
        own = replace(own, help=f"{own.help} Put commas between several.")
    else:
        control = "path" if option.metavar in ("FILE", "DIR") else "text"
        own = replace(own, control=control, default=option.default)
    return replace(own, **details)


def plain(names: Iterable[str]) -> dict[str, str]:
    """Choices that are their own labels."""
    return {name: name for name in names}


@dataclass(frozen=True)
class Dialog:
    """A task's fields, by the titles of their tabs.

    `note` says what will run with a call's options, or raises `InputError` if nothing can.
    `adjust` turns the entries into options, where the two differ. `height` is in pixels.
    """

    title: str
    tabs: Mapping[str, Sequence[Field]]
    note: Callable[[Call], str]
    adjust: Callable[[Message], Message] = dict
    height: int = 500

    @property
    def fields(self) -> Iterator[Field]:
        """The fields of all tabs."""
        return (each for fields in self.tabs.values() for each in fields)

    def given(self, entered: Message, declared: Sequence[Option]) -> Given:
        """The options that the enabled fields set."""
        several = {option.name for option in declared if option.many}
        entries = {}
        for each in self.fields:
            entry = each.value(entered)
            if each.control in _SEPARATORS and each.name in several:
                entry = parts(entry, _SEPARATORS[each.control])
            if not each.off:
                entries[each.name] = entry
        return typed(self.adjust(entries), declared)

    def to_remember(self, entered: Message) -> Message:
        """The entries that the next such dialog starts with."""
        return {each.name: each.value(entered) for each in self.fields if each.remembered}

    def described(
        self, entered: Message, note: str, *, objection: bool = False, culprit: str | None = None
    ) -> Message:
        """What `Form.java` draws. It opens on the tab of the field `culprit`."""
        shown = {title: fields for title, fields in self.tabs.items() if fields}
        tab_of = {each.name: tab for tab, fields in enumerate(shown.values()) for each in fields}
        return {
            "title": self.title,
            "note": _sentence(note),
            "objection": objection,
            "height": self.height,
            "tab": tab_of.get(culprit or "", 0),
            "tabs": [_tab(title, fields, entered) for title, fields in shown.items()],
        }


def _tab(title: str, fields: Sequence[Field], entered: Message) -> Message:
    """A tab's description. If none of its fields applies, it says once what turns them on."""
    is_off = all(each.off for each in fields)
    rows = [each.described(entered, is_tab_off=is_off) for each in fields]
    return {"title": title, "off": fields[0].off if is_off else "", "fields": rows}


def parts(text: str | None, separator: str = ",") -> list[str]:
    """The values in a text that lists several."""
    return [part.strip() for part in (text or "").split(separator) if part.strip()]


class Labels:
    """Spells options in messages as a dialog labels them; those that it lacks, as `others` does.

    A message is made just before it is raised, so the `last` option spelled is the one at fault.
    """

    def __init__(self, dialog: Dialog, others: Callable[[str], str]) -> None:
        self._labels = {each.name: each.label for each in dialog.fields if each.label}
        self._others = others
        self.last: str | None = None

    def __call__(self, name: str) -> str:
        self.last = name
        return f'"{self._labels[name]}"' if name in self._labels else self._others(name)


def typed(entered: Message, declared: Sequence[Option]) -> Given:
    """Java's texts in the options' types. What does not convert is left for the core to refuse."""
    options = {option.name: option for option in declared}
    given = {}
    for name, entry in entered.items():
        if name not in options:
            raise unknown("option", name, options)
        value = _converted(entry, options[name].kind)
        if value not in (None, "", []):
            given[name] = value
    return given


def _converted(entry: Any, kind: type) -> Any:
    if isinstance(entry, list):
        return [_converted(each, kind) for each in entry]
    if not isinstance(entry, str):
        return entry
    if kind is bool:
        return {"true": True, "false": False}.get(entry.lower(), entry)
    with suppress(ValueError):
        return kind(entry)
    return entry.strip()


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "…")) else ".")
