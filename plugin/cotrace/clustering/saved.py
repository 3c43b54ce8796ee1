"""`model.json`: all that it takes to put new cases into the clusters of a split.

Every split is saved in one form, a mixture whose components each belong to a cluster. For a split
that no mixture made, one is fitted to its labels, and gives back only a share of them.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.errors import InputError, counted, listing
from cotrace._utils.options import typed
from cotrace._utils.progress import Progress, silent
from cotrace._utils.text import command_line
from cotrace._utils.version import __version__
from cotrace.clustering.assigning import Vocabulary
from cotrace.clustering.backend import collect
from cotrace.clustering.behaviour.mixture import Mixture
from cotrace.clustering.behaviour.traits import FLOW
from cotrace.clustering.extension import spread
from cotrace.clustering.partition import Clustering, Drift
from cotrace.clustering.pipeline import given
from cotrace.clustering.problem import ClusteringProblem
from cotrace.clustering.transformers import EDIT, ignoring, unfilled
from cotrace.io.options import ReadOptions
from cotrace.io.output import ASSIGNMENTS, MODEL, SUMMARY
from cotrace.log.model import Log
from cotrace.log.sampling import sample
from cotrace.log.sequences import Sequences
from cotrace.views.features import Features
from cotrace.views.profiles import STANDARD

FORMAT = 1
"""The version of the file's layout. Every later release must read this one."""

_CHECKED = 50_000
"""The cases that a mixture is fitted to and checked on: enough for a tenth of a per cent."""
_FAITHFUL = 0.99
"""A split's own mixture is kept if it gives back this share; otherwise a new one is tried too."""
_USUAL = 0.99
"""A misfit has more unknown steps than this share of the first log's cases. A judgement."""
_BEYOND_CHANCE = 3
"""The standard errors by which a share must change: chance does so for 1 cluster in 370."""
_MANY_UNFINISHED = 0.05
"""Above this share, unfinished cases can shift the mix by themselves. A judgement."""

_CARRIED = (
    *("activity", "classifier", "resource", "sort_by_time", "header", "date_format"),
    *("case_column", "activity_column", "time_column", "start_column"),
    *("resource_column", "lifecycle_column"),
)
"""The reading options that describe a kind of export, and not one file or one choice of cases."""


@dataclass(frozen=True, eq=False, kw_only=True)
class KnownSteps:
    """The directly-follows steps that each cluster has, and how many unknown ones are usual.

    `steps` has for each cluster the numbers source · (n + 1) + target, where an activity is its
    place among the n `activities`, and n stands for the start and the end.
    """

    activities: Sequence[str]
    steps: Sequence[Sequence[int]]
    usual_share: float

    @classmethod
    def of(cls, traces: Sequences, labels: Ints, k: int) -> "KnownSteps":
        """The steps of a split. For what is usual, each case is left out of its cluster in turn."""
        variants = traces.variants
        counts, codes = _step_counts(variants.sequences, traces.names)
        ones = np.ones(len(labels))
        members = sparse.csr_array((ones, (labels, variants.index)), (k, counts.shape[0]))
        having = (members @ counts.sign()).tocsr()
        having.sort_indices()
        shared = (having > 1).astype(float) @ counts.T
        cases = members.tocoo()
        known = shared.tocsr()[cases.row, cases.col]
        shares = 1 - known / (variants.sequences.lengths[cases.col] + 1)
        usual = np.quantile(shares, _USUAL, weights=cases.data, method="inverted_cdf")
        steps = [codes[own].tolist() for own in np.split(having.indices, having.indptr[1:-1])]
        return cls(activities=list(traces.names), steps=steps, usual_share=float(usual))

    def misfits(self, traces: Sequences, open_ended: Flags) -> Flags:
        """The cases that have an unusual share of unknown steps, whichever cluster is asked.

        One unknown step, its end, is forgiven in a case that is `open_ended`.
        """
        variants = traces.variants
        counts, codes = _step_counts(variants.sequences, self.activities)
        most_known = np.zeros(counts.shape[0])
        for steps in self.steps:
            most_known = np.maximum(most_known, counts @ np.isin(codes, steps))
        steps_taken = traces.lengths + 1
        unknown = steps_taken - most_known[variants.index] - open_ended
        return unknown / steps_taken > self.usual_share + 1e-9


def _step_counts(traces: Sequences, activities: Sequence[str]) -> tuple[Any, Ints]:
    """How often each trace has each step, and each step's number; -1 if an activity is unknown."""
    place = {name: code for code, name in enumerate(activities)}
    places = np.array([*(place.get(name, -1) for name in traces.names), len(activities)])
    pairs = traces.steps.pairs
    sources, targets = places[pairs.sources], places[pairs.targets]
    codes = np.where((sources < 0) | (targets < 0), -1, sources * (len(activities) + 1) + targets)
    return Features.counts(codes.tolist(), pairs.index, traces.steps.offsets).matrix, codes


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedModel:
    """A split without its cases. It is an `Extender`.

    Attributes
    ----------
    mixture, clusters
        The model of behaviour, and the cluster that each of its components belongs to.
    sizes, names, named_by_user
        Each cluster's cases in the first log, its name, and whether that name was given.
    agreement, assigned
        The share of the first log's cases that the model puts back into their cluster, and how
        many of the cases that were checked it puts into each.
    measure
        The amounts and outcomes that the clusters were compared by.
    vocabulary, ignore, reading
        How the first log was read, and which activities were left out of the views.
    """

    mixture: Mixture
    clusters: Ints
    sizes: Sequence[int]
    names: Sequence[str] = ()
    named_by_user: Sequence[bool] = ()
    agreement: float = 1.0
    assigned: Sequence[int]
    measure: tuple[str, ...]
    vocabulary: Vocabulary
    ignore: tuple[str, ...]
    reading: Mapping[str, Any]
    known: KnownSteps

    @classmethod
    def of(cls, clustering: Clustering) -> "SavedModel":
        """The model of a run's split, as yet without names."""
        log, partition, ignore = clustering.log, clustering.partition, clustering.options.ignore
        viewed = log.without(ignore)
        checked = sample(log.ids, _CHECKED, seed=0)
        some = viewed if len(checked) == len(log) else viewed.take(checked)
        labels, tried = partition.labels[checked], []
        for mixture, clusters in _mixtures(clustering, some, labels):
            found = clusters[mixture.labels(some)]
            agreement = float(np.mean(found == labels))
            tried.append((agreement, mixture, clusters, found))
            if agreement >= _FAITHFUL:
                break
        agreement, mixture, clusters, found = max(tried, key=lambda each: each[0])
        assigned = np.bincount(found, minlength=partition.k).tolist()
        return cls(
            mixture=mixture,
            clusters=clusters,
            sizes=partition.sizes,
            agreement=agreement,
            assigned=partition.sizes if agreement == 1 else assigned,
            measure=clustering.options.measure,
            vocabulary=Vocabulary.of(log),
            ignore=ignore,
            reading={name: value for name, value in log.options.items() if name in _CARRIED},
            known=KnownSteps.of(viewed.traces, partition.labels, partition.k),
        )

    @property
    def needs_attributes(self) -> bool:
        """Whether the mixture reads more than the activities, resources and times."""
        return self.mixture.needs_attributes

    def labels(self, log: Log, progress: Progress = silent) -> Ints:
        """The cluster, from 0, of each case of `log`."""
        progress("assigning cases", 0)
        return self.clusters[self.mixture.labels(self._viewed(log))]

    def probabilities(self, log: Log, labels: Ints) -> Floats:
        """The probability of each case's cluster, given its behaviour."""
        of_components = self.mixture.probabilities(self._viewed(log))
        return (of_components * (self.clusters == labels[:, None])).sum(axis=1)

    def misfits(self, log: Log) -> Flags:
        """The cases that fit no cluster."""
        return self.known.misfits(self._viewed(log).traces, log.unfinished)

    def _viewed(self, log: Log) -> Log:
        return ignoring(self.vocabulary.applied(log), self.ignore)

    def write(self, path: Path) -> None:
        """Write the model as JSON."""
        clusters = zip(self.names, self.named_by_user, self.sizes, strict=True)
        content = {
            "tool": "cotrace",
            "version": __version__,
            "format": FORMAT,
            "clusters": [{"name": n, "named_by_user": u, "cases": size} for n, u, size in clusters],
            "agreement": self.agreement,
            "assigned": self.assigned,
            "measure": self.measure,
            "reading": self.reading,
            "ignore": self.ignore,
            "vocabulary": vars(self.vocabulary),
            "known_steps": vars(self.known),
            "component_clusters": (self.clusters + 1).tolist(),
            "mixture": self.mixture.to_json(),
        }
        lines = (f'"{key}": {json.dumps(v, ensure_ascii=False)}' for key, v in content.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

    @classmethod
    def read(cls, place: Path) -> "SavedModel":
        """The model in a file, or in a result's folder."""
        path = place if place.is_file() and place.suffix == ".json" else place / MODEL
        folder = path.parent
        if not path.exists():
            raise InputError(_without_model(folder))
        try:
            content = json.loads(path.read_bytes())
            if content["tool"] == "cotrace" and content["format"] > FORMAT:
                newer = content.get("version")
            else:
                return cls._from_json(content)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except (
            ValueError,
            KeyError,
            TypeError,
            IndexError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(
                f"{path} is damaged ({cause}); restore it, or make a new one with: "
                + _command_for_model(folder)
            ) from error
        raise InputError(
            f"{path} was written by a newer cotrace ({newer}) than this one, {__version__}; "
            "upgrade cotrace"
        )

    @classmethod
    def _from_json(cls, content: Mapping[str, Any]) -> "SavedModel":
        _require(content["tool"] == "cotrace" and content["format"] == FORMAT, "its stamp")
        clusters, known, words = content["clusters"], content["known_steps"], content["vocabulary"]
        model = cls(
            mixture=Mixture.from_json(content["mixture"]),
            clusters=np.array(_listed(int, content["component_clusters"]), np.int64) - 1,
            sizes=_listed(int, [each["cases"] for each in clusters]),
            names=_listed(str, [each["name"] for each in clusters]),
            named_by_user=_listed(bool, [each["named_by_user"] for each in clusters]),
            agreement=float(content["agreement"]),
            assigned=_listed(int, content["assigned"]),
            measure=_listed(str, content["measure"]),
            vocabulary=Vocabulary(**{key: _listed(str, value) for key, value in words.items()}),
            ignore=_listed(str, content["ignore"]),
            reading=ReadOptions(**content["reading"]).changed(),
            known=KnownSteps(
                activities=_listed(str, known["activities"]),
                steps=[_listed(int, steps) for steps in known["steps"]],
                usual_share=float(known["usual_share"]),
            ),
        )
        k = len(model.sizes)
        for sizes in (model.sizes, model.assigned):
            _require(len(sizes) == k and sum(sizes) > 0 and min(sizes) >= 0, "the clusters' sizes")
        _require(model.reading.keys() <= set(_CARRIED), "a reading option")
        _require(len(model.known.steps) == k, "the number of clusters")
        _require(0 <= model.agreement <= 1 and 0 <= model.known.usual_share <= 1, "a share")
        _require(len(model.clusters) == model.mixture.k, "the number of components")
        _require(model.clusters.min() >= 0 and model.clusters.max() < k, "a component's cluster")
        return model


def _mixtures(clustering: Clustering, log: Log, labels: Ints) -> Iterator[tuple[Mixture, Ints]]:
    """Mixtures with their components' clusters: the split's own, then some fitted to `labels`.

    One is over the control flow, and one over the other profiles that a search by behaviour used.
    """
    partition = clustering.partition
    own = partition.extender
    if isinstance(own, SavedModel):
        clusters = own.clusters
        own = own.mixture
    elif isinstance(own, Mixture):
        clusters = np.arange(own.k)
    if isinstance(own, Mixture) and own.is_storable:
        if partition.numbers is not None:
            clusters = partition.numbers.take(clusters, mode="clip")
        if clusters.max() < partition.k:
            yield own, clusters
    yield Mixture.fit(log, labels, partition.k), np.arange(partition.k)
    views = [view for view in clustering.views if view not in (EDIT, *clustering.own_views)]
    if clustering.options.select == "behaviour" and set(views) - set(FLOW):
        yield Mixture.fit(log, labels, partition.k, views), np.arange(partition.k)


def applied(problem: ClusteringProblem, model: SavedModel) -> Clustering:
    """The cases of a new log in the model's clusters, with what has changed since the first log."""
    backend, log, progress = problem.backend, problem.log, problem.progress
    activities = collect(backend, model.vocabulary.activities_in, progress)
    new = model.vocabulary.new_activities(sorted(set().union(*activities)))
    for view in model.mixture.traits.other_views:
        if view not in STANDARD and not _has_attribute(log, view):
            raise InputError(f"the clusters go by {view!r}, which this log lacks; export it too")
    partition = spread(problem, model.labels(log), model.labels, model.needs_attributes)
    sizes = [*partition.sizes, *[0] * (len(model.sizes) - partition.k)]
    named = zip(model.names, model.named_by_user, strict=True)
    partition = replace(
        partition,
        sizes=sizes,
        names=tuple(model.names),
        automatic_names=frozenset(name for name, by_user in named if not by_user),
        extender=model,
    )
    misfits = np.flatnonzero(model.misfits(log))
    misfit_count = len(misfits)
    if len(log) < problem.cases:
        misfit_count = sum(int(each.sum()) for each in collect(backend, model.misfits, progress))
    drift = Drift(
        shares_before=tuple(size / sum(model.assigned) for size in model.assigned),
        shifted=_shifted(model.assigned, sizes),
        new_activities=tuple(new),
        misfits=misfits,
        misfit_count=misfit_count,
    )
    clustering = given(problem, partition)
    notices = (*clustering.notices, *_remarks(model, drift, sizes, log))
    return replace(clustering, origin="model", drift=drift, notices=notices, names_quote_log=True)


def _has_attribute(log: Log, view: str) -> bool:
    keys = {view, view.removeprefix("case:"), view.removeprefix("event:")}
    return not keys.isdisjoint([*log.case_attributes, *log.event_attributes])


def _shifted(before: Sequence[int], after: Sequence[int]) -> tuple[int, ...]:
    """The clusters whose share changed beyond chance, by the z-test of two proportions.

    z = (a / m - b / n) / √(p · (1 - p) · (1 / m + 1 / n)), where p = (a + b) / (m + n).
    """
    m, n = sum(before), sum(after)
    shifted = []
    for cluster, (a, b) in enumerate(zip(before, after, strict=True)):
        pooled = (a + b) / (m + n)
        error = math.sqrt(pooled * (1 - pooled) * (1 / m + 1 / n))
        if abs(a / m - b / n) > _BEYOND_CHANCE * error:
            shifted.append(cluster)
    return tuple(shifted)


def _remarks(model: SavedModel, drift: Drift, sizes: Sequence[int], log: Log) -> Iterator[str]:
    if model.agreement < _FAITHFUL:
        yield (
            f"the model gives back only {model.agreement:.1%} of the split that it was made from, "
            "so the clusters and their shares are approximate"
        )
    for view, reason in unfilled(log).items():
        if view in model.mixture.view_weights:
            yield f"assigned without the {view} view: {reason}"
    changes = [
        f"cluster {c + 1} from {drift.shares_before[c]:.1%} to {sizes[c] / sum(sizes):.1%}"
        for c in drift.shifted
    ]
    if changes:
        unfinished = float(log.unfinished.mean())
        caution = (
            f"; but {unfinished:.0%} of the cases are unfinished, and placed by how they began"
        )
        yield f"the mix has changed by more than chance: {', '.join(changes)}" + (
            caution if unfinished > _MANY_UNFINISHED else ""
        )
    if drift.new_activities:
        yield f"activities that the clusters never saw: {listing(drift.new_activities)}"
    if drift.misfit_count:
        examples = listing(log.ids.take(drift.misfits[:3]).values())
        yield (
            f"no cluster fits {counted(drift.misfit_count, 'case')}, such as {examples}; each is "
            "in the likeliest one, and marked in the column `misfit` of cases.csv"
        )


def _without_model(folder: Path) -> str:
    if not (folder / ASSIGNMENTS).is_file():
        return f"{folder} has no {MODEL}; give a folder that cotrace wrote with -o or save()"
    return (
        f"{folder} has no {MODEL}, which cotrace 0.1.0 did not write. This makes one for the same "
        f"clusters, given the log that was split: {_command_for_model(folder)}"
    )


def _command_for_model(folder: Path) -> str:
    """The command that writes a folder with a model from the assignments in `folder`."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        log, ignore = str(summary["log"]), list(map(str, summary["options"]["ignore"]))
        reading = typed(ReadOptions.among(summary["options"]).changed(), ReadOptions)
    except (OSError, ValueError, KeyError, TypeError):
        log, ignore, reading = "LOG", [], []
    if ignore:
        reading += ["--ignore", *ignore]
    target = folder.with_name(f"{folder.name}-model") if folder.name else folder / "with-model"
    words = ["report", log, str(folder / ASSIGNMENTS), *reading, "-o", str(target)]
    return command_line(["cotrace", *words])


def _listed(kind: type, values: Any) -> tuple[Any, ...]:
    _require(isinstance(values, list) and all(type(v) is kind for v in values), "a list")
    return tuple(values)


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is wrong")
