"""`TraceClustering`: the default criterion as an estimator in scikit-learn's manner."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from cotrace._utils.arrays import Floats, Ints, offsets_of
from cotrace._utils.errors import InputError, unknown
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.behaviour.mixture import Mixture
from cotrace.clustering.behaviour.rows import Rows
from cotrace.clustering.behaviour.sample import Sample, separate_groups
from cotrace.clustering.behaviour.search import MOST_CLUSTERS, Search
from cotrace.clustering.behaviour.separation import Separation
from cotrace.clustering.behaviour.traits import Sources
from cotrace.io.assemble import assemble
from cotrace.io.options import RoleOptions
from cotrace.log.columns import Column
from cotrace.log.model import Contents, Keys, Log
from cotrace.log.sampling import floor_in_sample
from cotrace.views.kernel import one_blas_thread

Traces = Iterable[Iterable[object]] | Log

_PATIENCE = 3
"""Without a range, the search ends after so many further clusters that do not raise the score.
Fewer stop at a dip, and each further one costs time."""


@dataclass(eq=False)
class TraceClustering:
    """Cluster traces by their behaviour, as `cotrace.cluster` does by default.

    It works with scikit-learn's `clone`, `Pipeline` and `GridSearchCV`, and does not need them.

    Parameters
    ----------
    n_clusters
        The number of clusters, or a `range` to choose it from. By default it is chosen up to 30.
    min_share
        The least share of the traces in a cluster. A group that shares no activity with the others
        may be smaller.
    random_state
        The seed of every random choice.

    Attributes
    ----------
    labels_
        Each trace's cluster. Clusters are numbered from 0, largest first.
    n_clusters_
        The number of clusters.
    scores_
        The score of each number of clusters that was tried.

    Examples
    --------
    >>> traces = [["order", "ship"]] * 30 + [["order", "cancel"]] * 10
    >>> model = cotrace.TraceClustering(n_clusters=2).fit(traces)
    >>> model.predict([["order", "cancel"]])
    array([1])
    """

    n_clusters: int | range | None = None
    min_share: float = 0.02
    random_state: int | None = 0

    def fit(self, X: Traces, y: object = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X
            The traces, each a list of activities; or a `Log`.
        y
            Ignored.

        Returns
        -------
        TraceClustering
            This estimator.
        """
        log, first = _as_log(X), self._ks()[0]
        sample = Sample.of(log, Sources(), size=None, k=first, seed=self.random_state or 0)
        if len(sample.rows) < first:
            raise InputError(
                f"{first} clusters need as many different traces, but there are "
                f"{len(sample.rows)}; give more traces, or a lower n_clusters"
            )
        self.search(sample, len(log))
        mixture = self.mixtures_[max(self.scores_, key=self.scores_.__getitem__)]
        largest_first = np.argsort(-np.bincount(mixture.labels(log), minlength=mixture.k))
        self.mixture_ = Mixture(mixture.traits, mixture.counts[largest_first], mixture.weights)
        self.labels_: Ints = self.mixture_.labels(log)
        self.n_clusters_, self._importance = mixture.k, sample.rows.importance
        return self

    def search(self, sample: Sample, cases: int, progress: Progress = silent) -> None:
        """Find a mixture and its score for each k, on a sample of a log that has so many cases."""
        rows, ks = sample.rows, self._ks()
        first, last = ks[0], min(ks[-1], len(rows))
        groups = len(sample.group_sizes)
        if groups <= last:
            first = max(first, groups)
        floor = max(1, math.ceil(round(self.min_share * cases, 6)))
        rng = np.random.default_rng(self.random_state or 0)
        self.mixtures_: dict[int, Mixture] = {}
        self.scores_: dict[int, float] = {}
        with one_blas_thread():
            search = Search(sample, floor_in_sample(floor, len(sample.cases), cases), rng, progress)
            for k, split in enumerate(search.levels(first, last), first):
                if self.scores_ and not split.is_sound and self.n_clusters is None:
                    break
                self.mixtures_[k] = Mixture(rows.traits, split.fitted, split.weights)
                score = search.separation.score(split.counts, sample.group_sizes)
                self.scores_[k] = round(score, 4)
                best = max(self.scores_, key=self.scores_.__getitem__)
                if k - best >= _PATIENCE and self.n_clusters is None:
                    break

    def fit_predict(self, X: Traces, y: object = None) -> Ints:
        """Find the clusters, and give `labels_`."""
        return self.fit(X).labels_

    def predict(self, X: Traces) -> Ints:
        """Give each trace's cluster. Activities that `fit` did not see are passed over."""
        return self._fitted.labels(_as_log(X))

    def predict_proba(self, X: Traces) -> Floats:
        """Give each trace's probability of each cluster, under the fitted mixture.

        The mixture treats a trace's traits as independent, so these are mostly near 0 or 1.
        """
        return self._fitted.probabilities(_as_log(X))

    def score(self, X: Traces, y: object = None) -> float:
        """Give the objective for these traces in their predicted clusters. Higher is better."""
        log, mixture = _as_log(X), self._fitted
        rows = Rows.in_traits(log, mixture.traits, self._importance)
        labels = rows.log_odds(mixture.counts[np.newaxis], mixture.weights).argmax(1)
        counts = rows.counts(labels, mixture.k)[0]
        return Separation(rows).score(counts, np.bincount(separate_groups(log)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the parameters by name."""
        return asdict(self)

    def set_params(self, **params: Any) -> Self:
        """Change some parameters, and give this estimator."""
        for name, value in params.items():
            if name not in self.get_params():
                raise unknown("parameter", name, self.get_params())
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        takes_lists = InputTags(two_d_array=False, string=True)
        return Tags("clusterer", TargetTags(required=False), input_tags=takes_lists)

    @property
    def _fitted(self) -> Mixture:
        if not hasattr(self, "mixture_"):
            raise InputError("this TraceClustering has no clusters yet; call fit first")
        return self.mixture_

    def _ks(self) -> range:
        """The numbers of clusters to try. Raises for a parameter that is out of bounds."""
        ks = range(2, MOST_CLUSTERS + 1) if self.n_clusters is None else self.n_clusters
        if isinstance(ks, Integral):
            ks = range(int(ks), int(ks) + 1)
        is_range = isinstance(ks, range) and ks.step == 1 and len(ks) > 0 and ks[0] >= 2
        if not (isinstance(ks, range) and is_range and (len(ks) == 1 or ks[-1] <= MOST_CLUSTERS)):
            raise InputError(
                f"n_clusters is {self.n_clusters!r}; give a whole number from 2 up, a range within "
                f"2 to {MOST_CLUSTERS}, or None"
            )
        if not 0 <= self.min_share <= 0.5:
            raise InputError(f"min_share is {self.min_share!r}; give a share from 0 to 0.5")
        return ks


def _as_log(given: Traces) -> Log:
    """The log of some traces, whose ids are their positions."""
    if isinstance(given, Log):
        return given.folded
    items = list(given)
    are_lists = all(isinstance(each, Iterable) and not isinstance(each, str) for each in items)
    if not items or not are_lists or getattr(given, "dtype", None) == np.float64:
        raise InputError(
            "give the traces as lists of activities, such as [['order', 'ship'], ['order']]; "
            "cotrace.read makes a Log of a file or a table"
        )
    traces = [list(map(str, trace)) for trace in items]
    activities = Column.of(name for trace in traces for name in trace)
    contents = Contents(
        ids=Column.of(map(str, range(len(traces)))),
        offsets=offsets_of(np.array([len(trace) for trace in traces])),
        times=np.full(len(activities), np.datetime64("NaT", "us")),
        event_attributes={Keys().name: activities},
        case_attributes={},
    )
    return assemble(contents, RoleOptions())
