"""The public calls.

An option is declared and checked in its layer's `options.py`. It is spelled out again here, so that
editors and type checkers see it; `tests/test_api.py` keeps the two in step.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Never, Unpack

from cotrace._utils.errors import InputError
from cotrace._utils.progress import Progress, silent
from cotrace._utils.workers import executor_of, working
from cotrace.backends import open_on
from cotrace.clustering.options import ClusterOptions, CompareOptions
from cotrace.io.opening import open_log
from cotrace.io.options import ReadKeywords, ReadOptions
from cotrace.log.model import Log
from cotrace.models.options import EvaluateOptions
from cotrace.summaries.options import SummaryOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from cotrace.cluster_model import ClusterModel
    from cotrace.models.scores import Evaluation
    from cotrace.result import Result
    from cotrace.summaries.summary import Summary

Miner = Literal["inductive", "split", "heuristics", "alpha"]
TopicModel = Literal["svd", "nmf", "random"]
Distance = Literal["euclidean", "cosine"]
Linkage = Literal["average", "complete"]
ComparedMethod = Literal[
    "behaviour",
    "pool",
    "models",
    "paper",
    "joint",
    "ensemble",
    "hierarchical",
    "activity",
    "resource",
    "performance",
    "transition",
]
Method = ComparedMethod | Callable[..., Any] | Mapping[str, Callable[..., Any]]


def read(
    source: Any,
    *,
    activity: Sequence[str] = (),
    classifier: str | None = None,
    resource: str | None = None,
    group: Mapping[str, str] | Sequence[str] | str | os.PathLike[str] = (),
    cases: Any = None,
    case_column: Sequence[str] = (),
    activity_column: str | None = None,
    time_column: Sequence[str] = (),
    start_column: str | None = None,
    sort_by_time: bool = False,
    resource_column: str | None = None,
    lifecycle_column: str | None = None,
    date_format: str | None = None,
    decimal_mark: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool = True,
    skip_bad_rows: bool = False,
    where: Sequence[str] | Mapping[str, object] = (),
    since: str | date | None = None,
    until: str | date | None = None,
    ends_with: Sequence[str] = (),
    progress: Progress = silent,
    **unknown: Never,
) -> Log:
    """Read an event log. Every call that takes a log also takes these options.

    Parameters
    ----------
    source
        A file, a folder or a pattern of tables, a pandas or Polars DataFrame, a pm4py `EventLog`,
        or a `Log`.
    activity, classifier
        The event attributes that make up the activity, or a classifier that the log declares.
    resource
        The event attribute that is the resource.
    group
        Activities to make one, as in `{"Check*": "Review"}`, or a topic file. A run of them
        becomes one step. The sublogs of a result keep every event.
    cases
        A file or DataFrame with a row for each case, whose columns become case attributes.
    case_column
        A table's column of case ids, or several columns that make up an id.
    activity_column, start_column, resource_column, lifecycle_column
        A table's columns, where they are not recognised.
    time_column
        A table's column of times, or its date and time columns; "none" keeps the rows' order.
    sort_by_time
        Sort the events of an XES or MXML trace by time, in place of their stored order.
    date_format
        "day-first", "month-first", "excel", "unix", "unix-ms", or a pattern such as "%d/%m/%Y".
    decimal_mark
        What stands before the decimals, where numbers such as 1.234 or 1,234 leave that open.
    encoding, sheet, header
        A CSV file's encoding, a workbook's sheet, and whether the first row names the columns.
    skip_bad_rows
        Set aside the rows that cannot be events.
    where
        Use only the cases with these values, as in `{"region": ["north", "east"]}` or
        `["region=north", "amount>=100"]`. An event attribute counts if any event has the value.
    since, until
        Use only the cases that start within these dates, both included.
    ends_with
        Use only the cases whose last activity is one of these.
    progress
        Called with a stage's name and the share of it that is done. What it raises ends the call.

    Returns
    -------
    Log
        The log, which every other call takes without reading it again.

    Examples
    --------
    >>> cotrace.read("examples/orders.xes.gz")
    <Log orders.xes.gz: 600 cases, 6,053 events>
    """
    given = ReadOptions.picked_from(locals())
    return open_log(source, given | unknown, progress)


def cluster(
    source: Any,
    *,
    k: int | None = None,
    k_range: Sequence[int] = (),
    examples: Any = None,
    select: Literal["behaviour", "silhouette", "examples", "models", "time"] | None = None,
    method: Literal["pool", "paper", "joint", "ensemble", "hierarchical"] | None = None,
    views: Sequence[str | Mapping[str, Any]] | Mapping[str, Any] = (),
    ignore: Sequence[str] = (),
    measure: Sequence[str] = (),
    min_share: float = 0.02,
    split: int | Sequence[int] = (),
    seed: int = 0,
    sample: int | None = None,
    exact: bool = False,
    distance: Distance = "euclidean",
    view_k: Mapping[str, int] | Sequence[str] = (),
    restarts: int = 16,
    rounds: int = 15,
    linkage: Linkage = "average",
    max_sequences: int = 12_000,
    by: Sequence[str] = (),
    topics: int | None = None,
    topic_file: str | os.PathLike[str] | None = None,
    topic_model: TopicModel = "svd",
    topic_balance: float = 0.5,
    reduce: bool = True,
    evaluations: int | None = None,
    coherence: float = 0.5,
    miner: Miner = "inductive",
    activities: int | None = None,
    noise: float = 0.2,
    time_limit: float = 30.0,
    dask: Any = None,
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> Result:
    """Split a log into groups of similar cases.

    Parameters
    ----------
    source, progress, **reading
        As in `read`.
    k, k_range
        The number of clusters, or the lowest and the highest to choose from. By default it is
        chosen from 2 to 30.
    examples
        Cases that you have named, whose groups become the clusters: a mapping from case ids to
        names, the filled-in table of `examples` or its file, or the key of an attribute that is
        mostly blank. A larger `k` adds clusters of the cases that are like no example.
    select
        What the split is chosen by. By default "behaviour", or "silhouette" if you give `method`
        or another option that only a method takes.
    method
        How candidates are found for "silhouette" and "models"; by default "pool".
    views
        Views by name ("activity", "resource", "performance", "transition", "edit" or an
        attribute's key), or your own as a mapping from a name to a table with a row for each case.
    ignore
        Activities to leave out of the views; the sublogs keep them.
    measure
        What to compare the clusters by: attributes such as "amount", values such as "status=won",
        activities, or the time from one to another, such as "A -> B". They change no cluster.
    min_share
        The least share of the cases in a cluster.
    split
        Clusters to divide in two afterwards, one by one.
    seed
        The seed of every random choice.
    sample
        Search on at most this many cases, then place the others.
    exact
        Compute the silhouette exactly, even above 20,000 cases.
    distance, view_k, restarts, rounds
        For co-training: the distance within a view, a view's own number of clusters, the number of
        runs, and the most rounds in each.
    linkage, max_sequences
        For `method="hierarchical"`: the distance between clusters, and the most distinct sequences
        in the hierarchy.
    by, topics, topic_file, topic_model, topic_balance, reduce
        Cluster the summaries of the traces, as `summarize` makes them.
    evaluations, coherence
        For `select="models"`: how many models to mine, and the share of the best silhouette to
        keep.
    miner, activities, noise, time_limit
        As in `evaluate`.
    dask
        "local", a scheduler's address or a `Client`. The workers then read, cluster and save a
        folder or a pattern of files, and the result needs them for as long as it is used.

    Returns
    -------
    Result
        The clusters, numbered from 1, largest first.

    Examples
    --------
    >>> result = cotrace.cluster("examples/orders.xes.gz", k=4)
    >>> len(result.sublogs())
    4
    """
    given = ClusterOptions.picked_from(locals())
    given["views"], own_views = _named_and_own(views)
    if isinstance(view_k, Mapping):
        given["view_k"] = [f"{name}={number}" for name, number in view_k.items()]
    if isinstance(examples, str | os.PathLike):
        given["examples"] = os.fspath(examples)
    elif examples is not None:
        if select not in (None, "examples"):
            raise InputError(f"examples cannot steer a split by {select}; leave out select")
        given |= {"examples": None, "select": "examples"}
    options = ClusterOptions(**given)
    with working(executor_of(dask)) as executor:
        log = open_on(executor, source, reading, progress, ClusterOptions)

        from cotrace.result import Result
        from cotrace.runs import searched

        return Result(searched(log, options, own_views, examples, progress))


def examples(
    source: Any,
    n: int = 30,
    *,
    examples: Any = None,
    views: Sequence[str | Mapping[str, Any]] | Mapping[str, Any] = (),
    ignore: Sequence[str] = (),
    seed: int = 0,
    dask: Any = None,
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> DataFrame:
    """List the cases that are most worth naming, for `cluster(examples=...)`.

    Parameters
    ----------
    source, progress, **reading
        As in `read`.
    n
        How many cases. About five for each group are enough. No two of them do the same, so a log
        with few variants gives fewer.
    examples
        The answers so far, as in `cluster`. It then lists other cases, where it is least sure.
    views, ignore, seed, dask
        As in `cluster`.

    Returns
    -------
    DataFrame
        A row a case, the most telling first: its id (`case`), its `steps`, what `marks` it out,
        the `share` of the log that it stands for, and an empty `cluster` for you to fill in.

    Examples
    --------
    >>> list(cotrace.examples("examples/orders.xes.gz", n=10).columns)
    ['case', 'steps', 'marks', 'share', 'cluster']
    """
    from pandas import DataFrame

    from cotrace.runs import asked

    named, own_views = _named_and_own(views)
    options = ClusterOptions(views=named, ignore=ignore, seed=seed)  # type: ignore[arg-type]
    with working(executor_of(dask)) as executor:
        log = open_on(executor, source, reading, progress)
        table, _ = asked(log, options, own_views, examples, n, progress)
    return DataFrame(table).astype({"cluster": object})


def from_labels(
    source: Any,
    labels: Any = None,
    *,
    attribute: str | None = None,
    ignore: Sequence[str] = (),
    measure: Sequence[str] = (),
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> Result:
    """Explain, report and save a split of your own.

    Parameters
    ----------
    source, progress, **reading
        As in `read`.
    labels
        As in `evaluate`. Text labels become the clusters' names. The numbers 1 to k stay the
        clusters' numbers; other labels are numbered by size.
    attribute
        In place of labels, split by the values of this attribute.
    ignore, measure
        As in `cluster`.

    Returns
    -------
    Result
        The same as `cluster` gives.

    Examples
    --------
    >>> cotrace.from_labels("examples/orders.xes.gz", ["odd", "even"] * 300).names
    ['odd', 'even']
    """
    options = ClusterOptions(**ClusterOptions.picked_from(locals()))
    log = open_log(source, reading, progress)

    from cotrace.result import Result
    from cotrace.runs import labelled

    names = labels.clustering.partition.user_names if isinstance(labels, Result) else ()
    return Result(labelled(log, labels, names, attribute, options, progress))


def load(folder: str | os.PathLike[str]) -> ClusterModel:
    """Load the clusters of a saved result, to put new cases into them.

    Parameters
    ----------
    folder
        A folder that `Result.save` or `-o` wrote, or its `model.json`. No code in it is run.

    Returns
    -------
    ClusterModel
        The clusters with their numbers and names, ready to `apply`.

    Examples
    --------
    >>> written = cotrace.cluster("examples/orders.xes.gz", k=4).save("january")
    >>> cotrace.load("january").apply("examples/orders.xes.gz").k
    4
    """
    from cotrace.cluster_model import ClusterModel
    from cotrace.clustering import saved

    place = Path(folder).expanduser().absolute()
    return ClusterModel(saved.load(place), place)


def changes(
    source: Any,
    *,
    ignore: str | Sequence[str] = (),
    dask: Any = None,
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> DataFrame:
    """Find when the process changed, and say how.

    Parameters
    ----------
    source, progress, **reading
        As in `read`.
    ignore, dask
        As in `cluster`.

    Returns
    -------
    DataFrame
        A row a change, in time order, and none for a steady log: its `time` in UTC, its `position`
        (the cases that started before), the `change` in words, its `size` from 0 to 1, whether that
        is `large`, the `start` and `end` of a gradual one, and any version that it `returns_to`.

    Examples
    --------
    >>> list(cotrace.changes("examples/orders.xes.gz").columns[:4])
    ['time', 'position', 'change', 'size']
    """
    from pandas import DataFrame

    from cotrace.runs import history

    options = ClusterOptions(ignore=ignore)  # type: ignore[arg-type]  # a name becomes a tuple
    with working(executor_of(dask)) as executor:
        log = open_on(executor, source, reading, progress)
        table = DataFrame(history(log, options, progress).columns())
    times = {name: table[name].dt.tz_localize("UTC") for name in ("time", "start", "end")}
    return table.assign(**times)


def outliers(
    source: Any, *, progress: Progress = silent, **reading: Unpack[ReadKeywords]
) -> DataFrame:
    """Rank all cases by how unusual their activities are, and say why.

    Parameters
    ----------
    source, progress, **reading
        As in `read`.

    Returns
    -------
    DataFrame
        A row a case, the most unusual first: its id (`case`), its `score`, and the `reason`.

    Examples
    --------
    >>> list(cotrace.outliers("examples/orders.xes.gz").columns)
    ['case', 'score', 'reason']
    """
    log = open_log(source, reading, progress)

    from pandas import DataFrame

    from cotrace.explain.outliers import Outliers

    ranked = Outliers(log)
    return DataFrame(ranked.columns(ranked.ranking))


def summarize(
    source: Any,
    *,
    by: Sequence[str] = (),
    topics: int | None = None,
    topic_file: str | os.PathLike[str] | None = None,
    topic_model: TopicModel = "svd",
    topic_balance: float = 0.5,
    reduce: bool = True,
    seed: int = 0,
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> Summary:
    """Shorten each trace, by event attributes or by topics.

    Parameters
    ----------
    source, progress, **reading
        As in `read`.
    by
        Replace each event by its values of these attributes.
    topics, topic_file
        Replace each activity by one of this many topics, or by its topic in a file saved earlier.
    topic_model, seed
        How topics are found; "random" is the baseline to compare with.
    topic_balance
        1 groups activities that occur in the same cases, 0 those that follow each other.
    reduce
        Collapse each run of one symbol.

    Returns
    -------
    Summary
        The shortened traces, and what each symbol stands for.

    Examples
    --------
    >>> len(cotrace.summarize("examples/orders.xes.gz", topics=6).topics)
    6
    """
    options = SummaryOptions.among(locals())
    log = open_log(source, reading, progress, SummaryOptions)

    from cotrace.summaries import summary

    return summary.summarize(log, options, progress)


def evaluate(
    source: Any,
    labels: Any,
    *,
    miner: Miner = "inductive",
    activities: int | None = None,
    noise: float = 0.2,
    time_limit: float = 30.0,
    fold: bool = False,
    ignore: Sequence[str] = (),
    exact: bool = False,
    dask: Any = None,
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> Evaluation:
    """Judge a split by the process models of its clusters.

    Parameters
    ----------
    source, progress, **reading
        As in `read`.
    labels
        A label for each case, in the log's order or keyed by case id; or a `Result`, a table or
        file of assignments, or a list or folder of sublogs.
    miner, noise
        pm4py's discovery algorithm, and the Inductive Miner's noise threshold.
    activities
        Mine on only this many of each cluster's commonest activities.
    time_limit
        The seconds after which mining one model is given up.
    fold
        Mine a start and its completion as one activity, as the maps show them.
    ignore
        Activities to leave out of the models.
    exact, dask
        As in `cluster`. Dask's workers mine.

    Returns
    -------
    Evaluation
        A net and its scores for each cluster, and for the whole log.

    Examples
    --------
    >>> log = cotrace.read("examples/orders.xes.gz")
    >>> evaluation = cotrace.evaluate(log, cotrace.cluster(log, k=4))
    >>> net, initial, final = evaluation.clusters[0].net.to_pm4py()
    """
    options = EvaluateOptions.among(locals())
    log = open_log(source, reading, progress, EvaluateOptions)

    from cotrace.runs import evaluated

    with working(dask):
        return evaluated(log, labels, options, progress)


def compare(
    source: Any,
    *,
    k: int | Iterable[int] = (),
    methods: Method | Sequence[Method] | None = None,
    seeds: int = 1,
    summary: bool = False,
    splits: Mapping[str, Any] | Sequence[str | os.PathLike[str]] | None = None,
    truth: str | None = None,
    mining: bool = True,
    views: Sequence[str] = (),
    ignore: Sequence[str] = (),
    min_share: float = 0.02,
    seed: int = 0,
    sample: int | None = None,
    exact: bool = False,
    distance: Distance = "euclidean",
    restarts: int = 16,
    rounds: int = 15,
    linkage: Linkage = "average",
    max_sequences: int = 12_000,
    by: Sequence[str] = (),
    topics: int | None = None,
    topic_file: str | os.PathLike[str] | None = None,
    topic_model: TopicModel = "svd",
    topic_balance: float = 0.5,
    reduce: bool = True,
    evaluations: int | None = None,
    coherence: float = 0.5,
    miner: Miner = "inductive",
    activities: int | None = None,
    noise: float = 0.2,
    time_limit: float = 30.0,
    dask: Any = None,
    progress: Progress = silent,
    **reading: Unpack[ReadKeywords],
) -> DataFrame:
    """Run the methods side by side, with baselines and your own splits.

    Parameters
    ----------
    source
        A log as in `read`, or a list of logs, or a mapping from names to logs. With several, the
        table has a column `log`.
    progress, **reading
        As in `read`.
    k
        The numbers of clusters; by default the one that `cluster` chooses.
    methods
        By default all but the standard views' names, which are k-medoids on that view alone.
        Your own is a function of `(log, k, seed)` or `(log, k)` that returns what `evaluate` takes
        as labels, or a mapping from names to such functions.
    seeds
        How many seeds each method runs with, counting up from `seed`.
    summary
        Give a row for each log, method and k, with the mean of each figure over the seeds and,
        under its name and `_sd`, the standard deviation.
    splits
        Your own: paths, or a mapping from a name to anything that `evaluate` takes as labels.
    truth
        Add ARI and NMI against the groups in this case attribute.
    mining
        Mine models; without them there are only silhouettes and times.
    views, ignore, min_share, seed, sample, exact, distance, restarts, rounds, linkage, by, topics
        As in `cluster`, for every run that they apply to.
    max_sequences, topic_file, topic_model, topic_balance, reduce, evaluations, coherence
        The same.
    miner, activities, noise, time_limit, dask
        As in `evaluate`.

    Returns
    -------
    pandas.DataFrame
        A row for each run.

    Examples
    --------
    >>> runs = cotrace.compare("examples/orders.xes.gz", k=4, methods=["joint"], mining=False)
    >>> list(runs["method"])
    ['whole log', 'random', 'frequency', 'joint']
    """
    given = CompareOptions.picked_from(locals())

    from cotrace import comparison

    given["methods"], functions = comparison.named_and_own(methods)
    options = CompareOptions(**given)
    logs = comparison.opened(source, lambda log: open_log(log, reading, progress, CompareOptions))
    with working(dask):
        runs = comparison.compare(logs, options, functions, splits or {}, progress)
    return comparison.as_frame(comparison.summarized(runs) if summary else runs)


def stop_workers() -> None:
    """End the processes that mine, which otherwise stay warm until this process ends.

    A later call that mines starts new ones.
    """
    from cotrace.models.mining import POOL

    POOL.stop()


def _named_and_own(views: Any) -> tuple[Any, dict[str, Any]]:
    """The views that are given by name, and the tables that the user brings."""
    entries = [views] if isinstance(views, Mapping) else views
    if not isinstance(entries, list | tuple):
        return views, {}
    named = []
    own: dict[str, Any] = {}
    for entry in entries:
        if isinstance(entry, Mapping):
            own.update(entry)
        else:
            named.append(entry)
    return named, own
