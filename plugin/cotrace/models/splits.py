"""A split as a user gives it, turned into a label for each case of the log.

Whatever names its cases is matched by id, never by position.
"""

import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cotrace._utils.arrays import Ints, factorize
from cotrace._utils.errors import InputError, NotUtf8, counted, listing
from cotrace._utils.progress import Progress
from cotrace._utils.text import encodable
from cotrace.io import opening, writing
from cotrace.io.options import FilterOptions, ReadOptions
from cotrace.io.output import SET_ASIDE
from cotrace.io.packing import endings
from cotrace.log.columns import Column
from cotrace.log.model import Log

MOST_CLUSTERS = 2000
"""The silhouette holds a number for each case and cluster. A split with more clusters would run out
of memory on a large log, and is most likely a column of ids given by mistake."""

_CLUSTER_COLUMNS = ("cluster", "casecluster", "clusterid", "clusterlabel", "label", "group")
_CASE_COLUMNS = ("case", "caseconceptname", "caseid", "trace", "traceid", "conceptname", "id")
_HEADER = ReadOptions(activity_column="cluster", resource_column="cluster")
"""A header is the row that names two roles, so this makes it the row that names `cluster`."""


@dataclass(frozen=True, eq=False)
class Assignment:
    """Each case's cluster, from 0 and largest first, and what the user called each cluster."""

    labels: Ints
    names: tuple[str, ...]

    @classmethod
    def numbered(cls, labels: Ints) -> "Assignment":
        """For labels that are in this order already."""
        return cls(labels, tuple(str(number) for number in range(1, int(labels.max()) + 2)))

    def by_own_numbers(self) -> "Assignment":
        """The clusters in the order of their names, if those are the numbers 1 to k."""
        if set(self.names) != set(self.numbered(self.labels).names):
            return self
        return self.numbered(np.array(self.names, np.int64)[self.labels] - 1)


def assign(log: Log, split: Any, progress: Progress) -> Assignment:
    """Match a split with the log.

    It is labels in the log's order, a mapping or Series keyed by case id, a table or CSV file
    with a cluster column, a list or folder of sublogs, or a result of clustering.
    """
    values = _values(log, split, progress)
    plain = {label: _with_plain_digits(label) for label in set(values)}
    values = [plain[label] for label in values]
    absent = _absent(set(values))
    if blank := [i for i, value in enumerate(values) if value in absent]:
        cases = listing((log.case_ids[i] or i + 1 for i in blank), limit=5)
        raise InputError(f"the split gives no cluster for {cases}; give each case one")
    codes, names = factorize(values)
    if len(names) > MOST_CLUSTERS:
        raise InputError(
            f"the split has {len(names):,} clusters, such as {listing(names, limit=3)}; "
            f"give one with at most {MOST_CLUSTERS:,}"
        )
    sizes = np.bincount(codes)
    order = sorted(range(len(names)), key=lambda c: (-sizes[c], len(names[c]), names[c]))
    return Assignment(np.argsort(order)[codes], tuple(names[code] for code in order))


def _with_plain_digits(label: str) -> str:
    """A number in full-width or other digits as one in 0 to 9. Other labels stay as they are."""
    return "".join(str(int(digit)) for digit in label) if label.isdecimal() else label


def _absent(labels: set[str]) -> set[str]:
    """The labels that stand for none: the empty one, and among numbers `NA`, `#REF!` and so on."""
    words = {label for label in labels if not label.lstrip("-").isdecimal()}
    if not words or words == labels:
        return {""}
    from cotrace.io.tabular.fields import ABSENT

    return {word for word in words if word in ABSENT or word.startswith("#")}


def _values(log: Log, split: Any, progress: Progress) -> list[str]:
    if isinstance(split, str | os.PathLike):
        return _from_path(log, Path(split).expanduser(), progress)
    if hasattr(split, "sublogs"):
        return _by_id(log, texts(split.case_ids), texts(split.labels))
    if hasattr(split, "columns"):
        columns = {str(name): texts(split[name]) for name in split.columns}
        return _from_table(log, _index_of(split) | columns)
    if isinstance(split, Mapping):
        return _by_id(log, texts(split), texts(split.values()))
    if hasattr(split, "to_frame"):
        return _from_table(log, _index_of(split) | {"cluster": texts(split)})
    if not isinstance(split, Iterable) or isinstance(split, set):
        raise InputError(f"a split is labels, a mapping, a file or a folder, not {split!r}")
    items = split.tolist() if isinstance(split, np.ndarray) else list(split)
    if items and _is_log(items[0]):
        return _from_sublogs(log, {str(n): item for n, item in enumerate(items, 1)}, progress)
    return _in_order(log, texts(items))


def _is_log(item: Any) -> bool:
    """Whether this is a path, a log of ours, a table, or pm4py's EventLog."""
    kinds = ("columns", "classifiers")
    return isinstance(item, os.PathLike) or any(hasattr(item, kind) for kind in kinds)


def _index_of(table: Any) -> dict[str, list[str]]:
    return {str(table.index.name or ""): texts(table.index)} if hasattr(table, "index") else {}


def texts(values: Iterable[Any]) -> list[str]:
    """Labels or ids as text."""
    return list(map(_text, values))


def _text(value: Any) -> str:
    """A label or an id as text. A gap is empty, and 2.0 is 2, which pandas mixes up."""
    if isinstance(value, str | int):
        return str(value)
    if isinstance(value, Iterable):
        raise InputError(f"a label is a number or text, not a {type(value).__name__}")
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None or type(value).__name__ == "NAType" else str(value)


def _from_path(log: Log, path: Path, progress: Progress) -> list[str]:
    if (path / "assignments.csv").is_file():
        path /= "assignments.csv"
    if path.is_dir():
        return _from_sublogs(log, _sublog_files(log, path), progress)
    columns = read_columns(path)
    try:
        return _from_table(log, columns)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_columns(path: Path) -> dict[str, list[str]]:
    """The columns of a table of cases and clusters, by name."""
    if not path.exists():
        raise InputError(f"cannot read {path}: no such file; give a table of case and cluster")
    try:
        table = opening.read_lookup(path, _HEADER)
    except InputError as error:
        if isinstance(error.__cause__, NotUtf8):  # the option for the encoding is the log's
            raise InputError(f"{path} is not in UTF-8; save it as CSV UTF-8 or .xlsx") from error
        raise
    columns = {}
    for name, title in zip(table.frame.columns, table.header, strict=True):
        codes, names = table.coded(name)
        if title.strip() or len(names):
            columns[title.strip() and name] = Column(codes, names.to_list()).values()
    return columns


def _from_table(log: Log, columns: Mapping[str, list[str]]) -> list[str]:
    plain = {re.sub(r"[\W_]", "", name).lower(): name for name in columns}
    cluster = next((plain[name] for name in _CLUSTER_COLUMNS if name in plain), None)
    if cluster is None:
        raise InputError(
            f"no column is named 'cluster' among {listing(name for name in columns if name)}; "
            "the first line should be case,cluster"
        )
    values = [value.strip() for value in columns[cluster]]
    others = [name for name in columns if name != cluster]
    if "" in others and columns[""] == list(map(str, range(len(values)))):
        others.remove("")  # pandas' row numbers
        if not others and columns[""] != log.case_ids and set(columns[""]) == set(log.case_ids):
            raise InputError(
                "the labels' index could be row numbers or case ids; name it 'case', or pass a list"
            )
    if not others:
        return _in_order(log, values)
    known = set(log.case_ids)
    named = [plain[name] for name in _CASE_COLUMNS if name in plain]
    case = max(named or others, key=lambda name: len(known.intersection(columns[name])))
    return _by_id(log, columns[case], values)


def _sublog_files(log: Log, folder: Path) -> dict[str, Path]:
    """The folder's logs, but for `log` itself. Beside XES or MXML, tables are taken for notes."""
    kinds = {
        path: endings(path.name)[0]
        for path in sorted(folder.iterdir())
        if path.is_file() and not path.name.startswith((".", "~$", *SET_ASIDE))
        if not (log.path and log.path.exists() and path.samefile(log.path))
    }
    for wanted in ((".xes", ".mxml"), writing.SUFFIXES):
        if files := {encodable(path.name): path for path, kind in kinds.items() if kind in wanted}:
            return files
    raise InputError(f"{folder} has no assignments.csv, nor a log for each cluster")


def _from_sublogs(log: Log, sublogs: Mapping[str, Any], progress: Progress) -> list[str]:
    ids: list[str] = []
    values: list[str] = []
    for name, source in sublogs.items():
        cases = opening.read(source, _for_ids(log, source), progress).case_ids
        ids += cases
        values += [name] * len(cases)
    return _by_id(log, ids, values)


def _for_ids(log: Log, source: Any) -> ReadOptions:
    """How to read a sublog: a table as the log was if it was one, but without its times."""
    kind = endings(source.name)[0] if isinstance(source, Path) else None
    if kind == ".xes" or kind not in writing.SUFFIXES:
        return ReadOptions()
    own = ReadOptions.among(log.options if log.suffix.startswith(kind) else {})
    own = replace(own, cases=None, **vars(FilterOptions()))
    return replace(own, time_column=("none",), start_column=None, date_format=None, sheet=None)


def _in_order(log: Log, values: list[str]) -> list[str]:
    if len(values) != len(log):
        raise InputError(
            f"the split has {counted(len(values), 'label')}, but the log has "
            f"{counted(len(log), 'case')}; give one for each case, in order or by case id"
        )
    return values


def _by_id(log: Log, given: Sequence[str], values: list[str]) -> list[str]:
    ids, own = list(map(_tidy, given)), list(map(_tidy, log.case_ids))
    if ids == own:
        return values
    if log.unfiltered is not None:
        left_out = set(map(_tidy, log.unfiltered.case_ids)).difference(own)
        values = [value for case, value in zip(ids, values, strict=True) if case not in left_out]
        ids = [case for case in ids if case not in left_out]
    cluster_of = dict(zip(ids, values, strict=True))
    _check_same_cases(log.name, dict.fromkeys(own), cluster_of)
    torn = {i: None for i, value in zip(ids, values, strict=True) if cluster_of[i] != value}
    if torn:
        counts = Counter(own)
        remedy = (
            "the log repeats these ids, so list the cases in its order"
            if any(counts[case] > 1 for case in torn)
            else "give each case one"
        )
        raise InputError(f"the split puts {listing(torn, limit=5)} in several clusters; {remedy}")
    return [cluster_of[case] for case in own]


def _tidy(case: str) -> str:
    """An id as it comes back from a table."""
    return unicodedata.normalize("NFC", case.strip())


def _check_same_cases(name: str, own: Mapping[str, object], given: Mapping[str, object]) -> None:
    faults = [
        f"{counted(len(cases), 'case')} {fault} ({listing(cases, limit=3)})"
        for cases, fault in (
            ([case for case in own if case not in given], "of the log in no cluster"),
            ([case for case in given if case not in own], "that the log lacks"),
        )
        if cases
    ]
    if faults:
        raise InputError(
            f"the split does not match {name}: it has {' and '.join(faults)}; "
            "give the log that was split, with the same case ids and filters"
        )
