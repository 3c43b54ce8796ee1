"""Reading the examples that a user named."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cotrace._utils.errors import InputError, announce, counted, listing
from cotrace.log.model import Log
from cotrace.metrics.agreement import first_values
from cotrace.models.splits import read_columns, texts
from cotrace.views.tables import id_texts


def is_attribute(given: object) -> bool:
    """Whether examples are given as an attribute's key, and not as a table."""
    return isinstance(given, str) and not Path(os.path.expanduser(given)).is_file()


def of_table(given: Any) -> dict[str, str]:
    """The names by case id in a mapping, a Series, or a DataFrame or file of case and cluster."""
    if isinstance(given, str | os.PathLike):
        given = read_columns(Path(given).expanduser())
    elif not hasattr(given, "columns"):
        if not hasattr(given, "items"):
            raise InputError(
                "give the examples as a mapping from case ids to names, as a table with the "
                f"columns case and cluster, or as an attribute's key, not a {type(given).__name__}"
            )
        pairs = list(given.items())
        return gathered(zip(id_texts(c for c, _ in pairs), texts(n for _, n in pairs), strict=True))
    elif getattr(getattr(given, "index", None), "name", None) == "case":
        given = given.reset_index()
    columns = {str(name).strip().lower(): name for name in getattr(given, "columns", given)}
    if not {"case", "cluster"} <= columns.keys():
        raise InputError(
            f"the examples need the columns case and cluster, but have {listing(columns)}; "
            "`cotrace examples` writes such a table"
        )
    cases, names = id_texts(given[columns["case"]]), texts(given[columns["cluster"]])
    return gathered(zip(cases, names, strict=True))


def of_attribute(key: str, log: Log) -> list[tuple[str, str]]:
    """The id and the value of each case of a log that has this attribute."""
    try:
        values, _ = first_values(log.as_read, key)
    except InputError as error:
        raise InputError(f"the examples {key!r} are no file, and {error}") from error
    filled = np.flatnonzero(values.codes >= 0)
    return list(zip(log.ids.take(filled).values(), values.take(filled).values(), strict=True))


def gathered(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The names by case id, without blanks. Names that differ only in case or spaces are one."""
    spellings: dict[str, str] = {}
    examples: dict[str, str] = {}
    for case, typed in pairs:
        name = " ".join(typed.split())
        if name:
            name = spellings.setdefault(name.casefold(), name)
            if examples.setdefault(case, name) != name:
                raise InputError(
                    f"the example {case!r} is named both {examples[case]!r} and {name!r}; keep one"
                )
    return examples


def in_log(examples: Mapping[str, str], ids: Collection[str], filtered: bool) -> dict[str, str]:
    """The examples that are among a log's `ids`. Others are a fault, unless it is `filtered`."""
    known = set(examples).intersection(ids)
    missing = [case for case in examples if case not in known]
    lacking = f"{counted(len(missing), 'example')} ({listing(missing, limit=3)})"
    if missing and not (filtered and known):
        raise InputError(
            f"the log lacks {lacking}; its ids look like {listing(ids, limit=2)}. A spreadsheet "
            "may change ids in a CSV file, such as 007 to 7; in an .xlsx file they stay as they are"
        )
    if missing:
        announce([f"passed over {lacking}, which are not among the cases that the filters keep"])
    return {case: name for case, name in examples.items() if case in known}
