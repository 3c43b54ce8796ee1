"""The options for reading a log."""

from dataclasses import dataclass

from cotrace.errors import InputError, spell
from cotrace.options import Options, option


@dataclass(frozen=True, kw_only=True)
class RoleOptions(Options):
    """Which attributes are the activity and the resource, in a log of any format."""

    activity: tuple[str, ...] = option(
        (),
        "the event attributes that make up the activity (default: concept:name, with "
        "lifecycle:transition if that varies)",
        metavar="KEY",
    )
    classifier: str | None = option(
        None, "take the activity from a classifier that the log declares", metavar="NAME"
    )
    resource: str | None = option(
        None,
        "the event attribute that is the resource (default: the first of org:resource and "
        "org:group that varies)",
        metavar="KEY",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.activity and self.classifier is not None:
            raise InputError(f"give {spell('activity')} or {spell('classifier')}, not both")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(RoleOptions):
    """How a file or table becomes a log."""
