"""`Result`, which every way of splitting a log gives. `presentation` prints and saves it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from cotrace import runs
from cotrace._utils.arrays import Ints
from cotrace._utils.errors import InputError, announce, listing
from cotrace._utils.progress import Progress, silent
from cotrace.clustering import editing, pipeline
from cotrace.clustering.options import SaveOptions
from cotrace.clustering.partition import Clustering
from cotrace.clustering.transformers import EDIT, edit_transformer
from cotrace.io.options import ReadKeywords
from cotrace.log.model import Log
from cotrace.presentation import terminal
from cotrace.presentation.command import repeating_command
from cotrace.presentation.findings import DEFAULT_FOLDER, Findings
from cotrace.presentation.folder import case_columns, page, save, summary
from cotrace.traits.measures import decide
from cotrace.views import tables
from cotrace.views.features import Features, Scale
from cotrace.views.profiles import STANDARD, case_numbers, profile, usual
from cotrace.views.tables import FeatureMatrix

if TYPE_CHECKING:
    from pandas import DataFrame

    from cotrace.explain.explanation import Explanation
    from cotrace.models.scores import Evaluation
    from cotrace.report.description import Description


class Result:
    """A split of a log into clusters, numbered from 1. A search gives the largest first.

    A result never changes: the methods that give another split give a new result. Where Dask's
    workers hold the log, `labels`, `case_ids`, `at`, `split` and `save` ask them.

    Examples
    --------
    >>> result = cotrace.cluster("examples/orders.xes.gz", k=4)
    >>> result.k
    4
    """

    def __init__(self, clustering: Clustering) -> None:
        self.clustering = clustering
        self._findings = Findings(clustering)

    @property
    def log(self) -> Log:
        """The log that was split; a sample of it where Dask's workers hold it."""
        return self.clustering.log

    @property
    def case_ids(self) -> list[str]:
        """Each case's id, in the log's order."""
        return [case for stretch in self.clustering.columns() for case in stretch["case"]]

    @property
    def labels(self) -> Ints:
        """Each case's cluster, in the log's order."""
        stretches = self.clustering.columns()
        return np.concatenate([each["cluster"] for each in stretches], dtype=np.int64) + 1

    @property
    def k(self) -> int:
        """The number of clusters."""
        return self.clustering.partition.k

    @property
    def sizes(self) -> list[int]:
        """The number of cases in each cluster."""
        return list(self.clustering.partition.sizes)

    @property
    def silhouette(self) -> float:
        """The mean silhouette over the standard views."""
        return self.clustering.silhouette().mean

    @property
    def silhouette_error(self) -> float:
        """The standard error of `silhouette`; 0 when that is exact."""
        return self.clustering.silhouette().error

    @property
    def scores(self) -> dict[int, float]:
        """The silhouette of each k that was tried."""
        return self._findings.silhouette_by_k

    @property
    def models(self) -> "Evaluation | None":
        """The clusters' process models with their scores, if the split was chosen by them."""
        return self.clustering.partition.models

    @property
    def names(self) -> list[str]:
        """A short name for each cluster, from what sets it apart."""
        return list(self.explain().names)

    @property
    def notices(self) -> tuple[str, ...]:
        """What the user should know of the run: dropped views, sampling, a missed floor."""
        return self._findings.notices

    @property
    def reason(self) -> str:
        """Why this k was chosen, or what sets an alternative apart; empty if k was given."""
        return self.clustering.reason

    @property
    def gains(self) -> dict[int, float]:
        """Under `select="behaviour"`, what each k that was tried adds to the score of k - 1."""
        return self._findings.gains

    @property
    def view_weights(self) -> dict[str, float]:
        """Under `select="behaviour"`, the weight of each view in placing a case."""
        return self.clustering.view_weights

    @property
    def alternatives(self) -> list["Result"]:
        """Other strong splits of the same log. Each one's `reason` says what it goes by."""
        return [
            Result(replace(each.clustering, reason=each.description))
            for each in self._findings.alternatives
        ]

    @property
    def agreement(self) -> float:
        """The share of the cases that `apply` would put back into their own cluster."""
        return self._findings.unnamed_model.agreement

    @property
    def command(self) -> str:
        """The command that repeats the run."""
        return repeating_command(self.clustering, SaveOptions(), DEFAULT_FOLDER)

    def sublogs(self) -> list[Any]:
        """Each cluster's cases.

        Returns
        -------
        list
            DataFrames for a DataFrame, EventLogs for an EventLog, and otherwise `Log`s.
        """
        if self.clustering.backend.flags:
            raise InputError(
                "the cases are with Dask's workers; write the sublogs with save(), and read the "
                "folder of the cluster that you need"
            )
        labels, log = self.clustering.partition.labels, self.log.as_read
        parts = [log.take(np.flatnonzero(labels == cluster)) for cluster in range(self.k)]
        return parts if log.origin is None else [log.origin.native(part) for part in parts]

    def explain(self, *, progress: Progress = silent) -> "Explanation":
        """Find what sets each cluster apart.

        Parameters
        ----------
        progress
            Called with a stage's name and the share of it that is done.

        Returns
        -------
        Explanation
            Names, differences, rules and examples, as tables and as text.
        """
        return self._findings.explanation(progress)

    def measure(self, *keys: str) -> Self:
        """Add amounts and outcomes to compare the clusters by, as the option `measure` does.

        Parameters
        ----------
        *keys
            Attributes such as "amount", values such as "status=won", or activities.

        Returns
        -------
        Result
            The same split, whose `measures`, report and summary have these figures too.
        """
        new = [key for key in keys if key not in self.clustering.options.measure]
        return type(self)(runs.with_measures(self.clustering, decide(self.log, new)))

    @property
    def measures(self) -> "DataFrame":
        """Each cluster's sum, mean and median of the amounts, and rate of the outcomes."""
        return self.explain().measures

    def at(self, k: int, *, progress: Progress = silent) -> Self:
        """Split the same log into another number of clusters.

        Parameters
        ----------
        k
            The number of clusters. A k that the run tried needs no new search.
        progress
            Called with a stage's name and the share of it that is done.

        Returns
        -------
        Result
            What `cotrace.cluster` gives with this `k` and the same other options.
        """
        clustering = self.clustering
        options = replace(clustering.options, k=k, split=())
        if (
            k in clustering.partitions
            and clustering.origin == "search"
            and not clustering.options.split
        ):
            return self._then(replace(clustering, k=k, reason="", options=options))
        own, examples = clustering.own_views, clustering.examples
        backend = clustering.backend.for_run(options, progress, ids=examples)
        found = pipeline.run(pipeline.prepare(backend, options, own, progress, examples))
        return self._then(replace(found, measures=clustering.measures))

    def split(self, cluster: int, *, progress: Progress = silent) -> Self:
        """Divide one cluster in two, by the same method on its cases alone.

        Parameters
        ----------
        cluster
            Its number.
        progress
            Called with a stage's name and the share of it that is done.

        Returns
        -------
        Result
            The split with one more cluster, numbered by size again.
        """
        return self._then(pipeline.divide(self.clustering, cluster, progress))

    def merge(self, *clusters: int) -> Self:
        """Join two or more clusters.

        Parameters
        ----------
        *clusters
            Their numbers.

        Returns
        -------
        Result
            The split with fewer clusters, numbered by size again. Given names stay with theirs.

        Examples
        --------
        >>> cotrace.cluster("examples/orders.xes.gz", k=4).merge(3, 4).k
        3
        """
        return self._then(editing.merge(self.clustering, clusters))

    def move(self, case_ids: str | int | Iterable[str | int], to: int) -> Self:
        """Put cases into another cluster.

        Parameters
        ----------
        case_ids
            One id or several.
        to
            The cluster's number; `k + 1` makes a new one.

        Returns
        -------
        Result
            The corrected split, numbered by size again. A cluster that is left empty is gone.
        """
        return self._then(editing.move(self.clustering, _ids(case_ids), to))

    def rename(self, names: Mapping[int, str]) -> Self:
        """Give clusters names of your own, which the report and a saved model keep.

        Parameters
        ----------
        names
            The new names by number, such as `{1: "Fast lane"}`.

        Returns
        -------
        Result
            The same split under these names.
        """
        return type(self)(editing.rename(self.clustering, names))

    def apply(
        self,
        source: Any,
        *,
        running: bool = False,
        dask: Any = None,
        progress: Progress = silent,
        **reading: Unpack[ReadKeywords],
    ) -> "Result":
        """Put the cases of another log into these clusters, as the saved result would.

        Parameters
        ----------
        source, running, dask, progress, **reading
            As in `ClusterModel.apply`.

        Returns
        -------
        Result
            The other log's cases, under the same numbers and names.
        """
        model = self._findings.named_model(progress)
        return Result(runs.assigned(model, source, dask, reading, progress, running=running))

    def assign(
        self,
        source: Any,
        *,
        running: bool = False,
        progress: Progress = silent,
        **reading: Unpack[ReadKeywords],
    ) -> Ints:
        """Give each case of another log a cluster: the `labels` of what `apply` gives.

        Parameters
        ----------
        source, running, progress, **reading
            As in `ClusterModel.apply`.

        Returns
        -------
        numpy.ndarray
            Each case's cluster, in that log's order.
        """
        return self.apply(source, running=running, progress=progress, **reading).labels

    def to_frame(self, *, progress: Progress = silent) -> "DataFrame":
        """List the cases, as `cases.csv` does.

        Parameters
        ----------
        progress
            Called with a stage's name and the share of it that is done.

        Returns
        -------
        pandas.DataFrame
            A row a case: `case`, `cluster`, `name`, `probability`, `silhouette`, `unusualness`,
            `unfinished`, `events` and `duration` in seconds. After `apply`, also `misfit`.
        """
        import pandas as pd

        stretches = case_columns(self._findings, progress)
        frames = (pd.DataFrame(each | {"name": each["name"].values()}) for each in stretches)
        return pd.concat(frames, ignore_index=True)

    def mix(self) -> "DataFrame":
        """Follow each cluster's share of the cases over time, as `mix.csv` does.

        Returns
        -------
        pandas.DataFrame
            A row for each period in which cases start; none without times, or with one period.
        """
        import pandas as pd

        mix = self._findings.mix
        return pd.DataFrame(list(mix.rows()), columns=list(mix.header)) if mix else pd.DataFrame()

    def k_table(self) -> tuple[list[str], list[tuple[object, ...]]]:
        """The table from which k was chosen, as `print` shows it.

        Returns
        -------
        tuple
            The header, and a row for each k that was tried.
        """
        return terminal.k_table(self._findings)

    def features(self, view: str, *, scaled: bool = False, of: Any = None) -> "FeatureMatrix":
        """Get one view's features for the cases of `log`.

        Parameters
        ----------
        view
            "activity", "resource", "performance", "transition", an attribute's key, or the name
            of a view of your own.
        scaled
            Scale each feature to [0, 1] and drop the constant ones, as for the distances.
        of
            Another log, as in `apply`. Its cases get the same columns and the same scale.

        Returns
        -------
        FeatureMatrix
            A sparse matrix with the case ids and the features' names.

        Examples
        --------
        >>> cotrace.cluster("examples/orders.xes.gz", k=4).features("performance")
        <FeatureMatrix: 600 cases, 6 features>
        """
        log = self.log if of is None else self.apply(of).log
        return tables.labelled(self._features(view, scaled, log), log.case_ids)

    def distances(self, view: str, case_ids: Iterable[str | int]) -> "DataFrame":
        """Measure the distances among some cases in one view.

        Parameters
        ----------
        view
            As in `features`, for Euclidean distances on the scaled features; or "edit".
        case_ids
            The cases. Memory grows with the square of their number.

        Returns
        -------
        pandas.DataFrame
            A row and a column for each case.
        """
        import pandas as pd

        ids = _ids(case_ids)
        cases = tables.positions_of(ids, self.log)
        if view == EDIT:
            viewed = self.log.without(self.clustering.options.ignore)
            edit = (
                edit_transformer(viewed, self.clustering.options, silent).view(viewed).take(cases)
            )
            distances = edit.points.distances(edit.points)[np.ix_(edit.index, edit.index)]
        else:
            distances = tables.euclidean(self._features(view, True, self.log).take(cases))
        return pd.DataFrame(distances, index=pd.Index(ids, name="case"), columns=ids)

    def describe(
        self, *, anonymous: bool = False, reveal: Iterable[str] = (), progress: Progress = silent
    ) -> "Description":
        """Get all that the report says as plain data, to draw it in a viewer of your own.

        Parameters
        ----------
        anonymous, reveal, progress
            As in `report`.

        Returns
        -------
        Description
            Sections of sentences and tables, and the maps at each level of detail.
        """
        saving = SaveOptions(anonymous=anonymous, reveal=tuple(reveal))
        return self._findings.describe(saving, progress=progress)

    def report(
        self, *, anonymous: bool = False, reveal: Sequence[str] = (), progress: Progress = silent
    ) -> str:
        """Make the page that `save` writes as `report.html`.

        Parameters
        ----------
        anonymous, reveal
            As in `save`.
        progress
            Called with a stage's name and the share of it that is done.

        Returns
        -------
        str
            The page's HTML, which needs no other file.
        """
        saving = SaveOptions.among(locals())
        return page(self._findings, saving, DEFAULT_FOLDER, progress)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str | None = None,
        one_log: bool = False,
        report: bool = True,
        anonymous: bool = False,
        reveal: Sequence[str] = (),
        progress: Progress = silent,
    ) -> list[Path]:
        """Write the assignments, the cases, the sublogs, the model, the summary and the report.

        Parameters
        ----------
        folder
            Where to write. An earlier result there is replaced; no other file is.
        format
            The sublogs' format, such as "xes" or "csv.gz". By default, the input's.
        one_log
            Write one log with a `cluster` attribute, in place of sublogs.
        report
            Write `report.html`.
        anonymous
            Hide ids and attribute values in the report. Read its activities before sharing it.
        reveal
            The attributes whose values an anonymous report may show. "cluster" stands for the
            names that you gave the clusters.
        progress
            Called with a stage's name and the share of it that is done.

        Returns
        -------
        list of pathlib.Path
            What was written.
        """
        saving = SaveOptions.among(locals())
        return save(self._findings, Path(folder).expanduser(), saving, progress)

    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`.

        Returns
        -------
        dict
            The sizes and scores, and all that repeats the run.
        """
        return summary(self._findings, SaveOptions(), DEFAULT_FOLDER)

    def __reduce__(self) -> tuple[type[Self], tuple[Clustering]]:
        return type(self), (self.clustering,)  # the findings follow from it

    def __repr__(self) -> str:
        return f"<Result: {self.k} clusters of {self.sizes} cases>"

    def __str__(self) -> str:
        return terminal.text(self._findings)

    def _repr_html_(self) -> str:
        from cotrace.report.page import notebook

        return notebook(self.describe())

    def _then(self, clustering: Clustering) -> Self:
        """Another split of the same log. The notices of the run as a whole are not repeated."""
        announce(clustering.partition.notices)
        return type(self)(clustering)

    def _features(self, view: str, scaled: bool, log: Log) -> Features:
        """A view of `log`, in the columns and on the scale that it has in this result's log."""
        ignore, own = self.clustering.options.ignore, self.clustering.own_views.get(view)
        if own is None and view in (EDIT, "standard"):
            raise InputError(
                f"{view!r} has no features of its own; choose from {listing(STANDARD)}"
            )
        if own is not None and log is not self.log:
            raise InputError(f"another log has no rows in your own view {view!r}")
        fitted = self.clustering.backend.transformers.get(view)
        viewed = self.log.without(ignore)
        first = own or (fitted.features(viewed) if fitted else profile(viewed, view))
        features = first
        if log is not self.log:
            fill = usual(case_numbers(viewed, view))
            features = profile(log.without(ignore), view, fill).under(first.keys)
        if not scaled:
            return features
        return tables.scaled(features, fitted.scale if fitted else Scale.of(first))


def _ids(given: str | int | Iterable[str | int]) -> list[str]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return list(map(str, several))
