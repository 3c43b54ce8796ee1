"""The methods side by side on several logs, with baselines and the user's own."""

import inspect
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from statistics import fmean, stdev
from typing import Any

import numpy as np

from cotrace._utils.arrays import Ints, largest_first
from cotrace._utils.errors import InputError, announce, spell
from cotrace._utils.progress import Progress
from cotrace._utils.text import encodable, unused
from cotrace.clustering import pipeline
from cotrace.clustering.backend import Backend
from cotrace.clustering.baselines import by_chance, by_frequency
from cotrace.clustering.by_models import silhouettes_in
from cotrace.clustering.options import (
    BY_MODELS,
    COMPARED,
    SINGLE_VIEWS,
    CompareOptions,
)
from cotrace.clustering.problem import ClusteringProblem
from cotrace.log.model import Log
from cotrace.log.sampling import drawn_order
from cotrace.metrics.agreement import agreement, known_groups
from cotrace.models.evaluation import judge
from cotrace.models.mining import COUNTS, prepare
from cotrace.models.scores import Evaluation, advice
from cotrace.models.splits import Assignment, assign

Row = dict[str, Any]
"""A run's figures by name, with None for what does not apply."""
Method = Callable[..., Any]
"""A user's method. Given a `Log`, `k` and, if it takes one, `seed`, it returns a split."""

WHOLE = "whole log"
BASELINES = ("random", "frequency")
_KEYS = ("log", "method", "k")


@dataclass(frozen=True, eq=False, kw_only=True)
class _Run:
    method: str
    k: int
    split: Assignment
    seed: int | None = None
    seconds: float | None = None
    rounds: int | None = None
    notices: tuple[str, ...] = ()


def named_and_own(methods: Any) -> tuple[Any, dict[str, Method]]:
    """The methods that are given by name, and the user's functions by their names."""
    if methods is None or isinstance(methods, str):
        return methods, {}
    named = []
    functions: dict[str, Method] = {}
    for entry in [methods] if callable(methods) or isinstance(methods, Mapping) else methods:
        if callable(entry):
            entry = {unused(getattr(entry, "__name__", "function"), functions): entry}
        if isinstance(entry, Mapping):
            functions.update(entry)
        else:
            named.append(entry)
    return named, {_own_name(name): _seeded(name, call) for name, call in functions.items()}


def _own_name(name: object) -> str:
    if name in (WHOLE, *BASELINES, *COMPARED, *SINGLE_VIEWS):
        raise InputError(f"{name!r} is the name of one of cotrace's methods; choose another name")
    return str(name)


def _seeded(name: str, function: Method) -> Method:
    """The function as one that takes a seed."""
    with suppress(TypeError):
        inspect.signature(function).bind("log", k=2, seed=0)
        return function
    with suppress(TypeError):
        inspect.signature(function).bind("log", k=2)
        return lambda log, k, seed: function(log, k=k)
    raise InputError(f"the method {name!r} must be a function of (log, k) or of (log, k, seed)")


def opened(source: Any, read: Callable[[Any], Log]) -> Log | dict[str, Log]:
    """One log, or those of a mapping or a list by name. Files of one name are numbered."""
    if isinstance(source, Mapping):
        return {str(name): read(each) for name, each in source.items()}
    if not isinstance(source, list | tuple):
        return read(source)
    named: dict[str, Log] = {}
    for log in map(read, source):
        named[unused(log.name, named)] = log
    return named


def compare(
    logs: Log | Mapping[str, Log],
    options: CompareOptions,
    functions: Mapping[str, Method],
    splits: Any,
    progress: Progress,
) -> list[Row]:
    """A row for each run. With logs by name, its first column is `log`."""
    if isinstance(logs, Log):
        return _Comparison(logs, options, splits, progress).rows(functions)
    if not logs:
        raise InputError("the list of logs is empty; give at least one")
    if splits and len(logs) > 1:
        raise InputError(f"{spell('splits')} are those of one log; compare that log alone")
    rows: list[Row] = []
    try:
        checked = {}
        for name, log in logs.items():  # before hours are spent on the first log
            checked[name] = _Comparison(log, options, splits, progress)
        for name, comparison in checked.items():
            rows += ({"log": name, **row} for row in comparison.rows(functions))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return rows


def summarized(rows: Sequence[Row]) -> list[Row]:
    """A row for each log, method and k, with each figure's mean over the seeds.

    Its sample standard deviation is under its name and `_sd`. `smallest` is the least of the runs'.
    """
    keys = [name for name in _KEYS if name in rows[0]]
    figures = [name for name in rows[0] if name not in (*keys, "seed", "smallest", "notes")]
    grouped = defaultdict(list)
    for row in rows:
        grouped[tuple(row[name] for name in keys)].append(row)
    table = []
    for runs in grouped.values():
        line = {name: runs[0][name] for name in keys}
        line |= {"runs": len(runs), "smallest": min(run["smallest"] for run in runs)}
        for name in figures:
            values = [run[name] for run in runs]
            known = None not in values
            line[name] = fmean(values) if known else None
            line[f"{name}_sd"] = float(stdev(values)) if known and len(values) > 1 else None
        table.append(line)
    return table


def as_frame(rows: Sequence[Row]) -> Any:
    """The rows as a DataFrame, in which a column of figures is numeric even if it has none."""
    import pandas as pd

    frame = pd.DataFrame(rows)
    empty = [name for name in frame if frame[name].isna().all()]
    whole = {"seed": "Int64", "rounds": "Int64"} if "seed" in frame else {}
    return frame.astype(dict.fromkeys(empty, "float64") | whole)


class _Comparison:
    """The runs on one log. Making it checks the known groups and the user's splits."""

    def __init__(self, log: Log, options: CompareOptions, splits: Any, progress: Progress) -> None:
        self.log, self.options, self.progress = log, options, progress
        self.groups = None if options.truth is None else known_groups(log, options.truth).codes
        self.own = list(_own(log, splits, progress))

    def rows(self, functions: Mapping[str, Method]) -> list[Row]:
        """Run every method, and score its splits and the user's."""
        log, options = self.log, self.options
        if options.mining:
            prepare()  # pm4py loads while the methods run
        whole = _Run(method=WHOLE, k=1, split=Assignment.numbered(np.zeros(len(log), np.int64)))
        runs = [whole, *self._sweep(functions), *self.own]
        splits = [each.split for each in runs]
        problem = self._problem(BY_MODELS, None, options.seed, self.progress)
        silhouettes = silhouettes_in(problem, splits)
        if options.mining:
            evaluations = judge(log, splits, silhouettes, options, self.progress)
            scores = list(map(_scores, evaluations))
            # The whole log and the baselines are expected to give a tangle.
            judged = zip(runs[1:], evaluations[1:], strict=True)
            announce({advice(e.remedy) for run, e in judged if run.method not in BASELINES} - {""})
        else:
            scores = [{"silhouette": None if each is None else each.mean} for each in silhouettes]
        return [_row(each, score, self.groups) for each, score in zip(runs, scores, strict=True)]

    def _sweep(self, functions: Mapping[str, Method]) -> list[_Run]:
        """Every method at every k and seed. One that cannot run is left out, unless none can."""
        options, first = self.options, self.options.seed
        ks = options.k or [pipeline.run(self._problem(COMPARED[0], None, first, self.progress)).k]
        methods = (*BASELINES, *options.to_run, *functions)
        plan = list(product(dict.fromkeys(ks), methods, range(first, first + options.seeds)))
        runs: list[_Run] = []
        refused: dict[str, dict[str, None]] = {}
        for done, (k, method, seed) in enumerate(plan):
            try:
                runs.append(self._timed(method, functions.get(method), k, seed, done / len(plan)))
            except InputError as error:
                refused.setdefault(str(error), {})[method] = None
        met = {each.k for each in runs if each.method not in BASELINES or not refused}
        if not met:
            raise InputError(next(iter(refused)))
        for cause, names in refused.items():
            announce([f"left out {', '.join(names)} on {self.log.name}: {cause}"])
        return [each for each in runs if each.k in met]

    def _timed(self, method: str, function: Method | None, k: int, seed: int, done: float) -> _Run:
        def progress(*_: object) -> None:
            self.progress("comparing methods", done)

        log, start = self.log, time.perf_counter()
        details: dict[str, Any] = {}
        if function:
            labels = assign(log, function(log, k=k, seed=seed), progress).labels
        elif method in BASELINES:
            order = drawn_order(log.ids, seed)
            labels = by_chance(order, k) if method == "random" else by_frequency(log, order, k)
        else:
            found = pipeline.run(self._problem(method, k, seed, progress)).partition
            labels, details = found.labels, {"rounds": found.rounds, "notices": found.notices}
        seconds = time.perf_counter() - start
        split = Assignment.numbered(largest_first(labels))
        return _Run(method=method, k=k, seed=seed, seconds=seconds, split=split, **details)

    def _problem(
        self, method: str, k: int | None, seed: int, report: Progress
    ) -> ClusteringProblem:
        options = self.options.for_run(method, k, seed)
        return pipeline.prepare(Backend(self.log), options, {}, report)


def _own(log: Log, splits: Any, progress: Progress) -> Iterator[_Run]:
    if isinstance(splits, str | os.PathLike):
        splits = [splits]
    if isinstance(splits, list | tuple) and all(isinstance(s, str | os.PathLike) for s in splits):
        splits = {encodable(os.fspath(path)): path for path in splits}
    if not isinstance(splits, Mapping):
        raise InputError(f"{spell('splits')} takes paths, or a mapping from names to splits")
    for name, given in splits.items():
        split = assign(log, given, progress)
        yield _Run(method=_own_name(name), k=len(split.names), split=split)


def _scores(evaluation: Evaluation) -> Row:
    figures = evaluation.to_dict()
    names = ("silhouette", *evaluation.measures, "worst_f_score", *COUNTS)
    problems = dict.fromkeys(notice for c in evaluation.clusters for notice in c.model.notices)
    return {name: figures[name] for name in names} | {"notes": tuple(problems)}


def _row(each: _Run, scores: Row, groups: Ints | None) -> Row:
    sizes = np.bincount(each.split.labels)
    notes = (*each.notices, *scores.pop("notes", ()))
    return {
        "method": each.method,
        "k": each.k,
        "seed": each.seed,
        "clusters": len(sizes),
        "smallest": int(sizes.min()),
        "smallest_share": float(sizes.min() / sizes.sum()),
        **scores,
        **({} if groups is None else agreement(each.split.labels, groups)),
        "rounds": each.rounds,
        "seconds": each.seconds,
        "notes": "; ".join(notes),
    }
