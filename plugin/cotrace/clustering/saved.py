"""`model.json`: all that it takes to put new cases into the clusters of a split.

It holds the split's own extender, whose labels each belong to a cluster. For a split that has none,
a mixture is fitted to the labels, and gives back only a share of them.
"""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from cotrace._utils import files
from cotrace._utils.arrays import Flags, Floats, Ints
from cotrace._utils.errors import InputError
from cotrace._utils.options import typed
from cotrace._utils.text import command_line
from cotrace._utils.version import __version__
from cotrace.clustering import calibration
from cotrace.clustering.behaviour.mixture import Mixture
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.partition import Clustering, Extender
from cotrace.clustering.registry import EXTENDERS
from cotrace.clustering.transformers import EDIT
from cotrace.clustering.vocabulary import Steps, Vocabulary
from cotrace.io.grouping import Rules, grouped
from cotrace.io.options import ReadOptions
from cotrace.io.output import ASSIGNMENTS, MODEL, SUMMARY
from cotrace.log.model import Log
from cotrace.log.sampling import drawn_order
from cotrace.log.unfinished import Endings
from cotrace.metrics.silhouette import MEASURED, MEASURING_SEED
from cotrace.timeline.baseline import Baseline
from cotrace.traits.measures import Measure
from cotrace.traits.trait import FLOW

FORMAT = 2
"""The version of the file's layout. Every later release must read this one and format 1."""

FAITHFUL = 0.99
"""A model that gives back a smaller share of its split is called approximate."""
_CALIBRATING = 5000
"""The finished cases on which probabilities are calibrated. More would only cost time."""

_CARRIED = (
    *("activity", "classifier", "resource", "sort_by_time", "header", "date_format"),
    *("case_column", "activity_column", "time_column", "start_column"),
    *("resource_column", "lifecycle_column", "decimal_mark"),
)
"""The reading options that describe a kind of export, and not one file or one choice of cases."""


class Storable(Extender, Protocol):
    """An extender that `model.json` can hold. Its class has a `from_json`, and is registered."""

    @property
    def k(self) -> int:
        """The number of its labels."""

    @property
    def views(self) -> Sequence[str]:
        """The views that it reads."""

    @property
    def is_storable(self) -> bool:
        """Whether `to_json` can hold this one."""

    def probabilities(self, log: Log) -> Floats:
        """Each case's probability of each label, of shape (cases, k)."""

    def to_json(self) -> dict[str, Any]:
        """The extender as plain lists and numbers."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedModel:
    """A split without its cases. The methods that take a log need one that is `adapted`.

    Attributes
    ----------
    extender, clusters
        What labels a case, and the cluster that each of its labels belongs to.
    sizes, names, named_by_user
        Each cluster's cases in the first log, its name, and whether that name was given.
    agreement, assigned
        The share of the first log's cases that the model puts back into their cluster, and how
        many of the cases that were checked it puts into each.
    endings
        What tells a running case from a finished one. Format 1 lacks it.
    hit_rates
        The tables that calibrate the probabilities of "running" and of "finished" cases.
    measure, measures
        The amounts and outcomes that the clusters were compared by, as the user typed them and as
        they were counted. Format 1 has only the first.
    baseline
        What the first log was like, to compare the next with.
    reading, vocabulary, groups, ignore
        How the first log was read, and which activities were grouped and left out.
    """

    extender: Storable
    clusters: Ints
    sizes: Sequence[int]
    names: Sequence[str] = ()
    named_by_user: Sequence[bool] = ()
    agreement: float = 1.0
    assigned: Sequence[int]
    endings: Endings | None
    hit_rates: Mapping[str, Floats] = field(default_factory=dict)
    measure: tuple[str, ...]
    measures: Sequence[Measure]
    reading: Mapping[str, Any]
    vocabulary: Vocabulary
    groups: Rules
    ignore: tuple[str, ...]
    steps: Steps
    baseline: Baseline = field(default_factory=Baseline)

    @classmethod
    def of(cls, clustering: Clustering) -> "SavedModel":
        """The model of a run's split, as yet without names."""
        log, seen, partition = clustering.log, clustering.seen, clustering.partition
        order = drawn_order(log.ids, MEASURING_SEED, MEASURED)  # at hand on Dask too
        extender, clusters, agreement, assigned = _best_extender(clustering, order)
        model = cls(
            extender=extender,
            clusters=clusters,
            sizes=partition.sizes,
            agreement=agreement,
            assigned=assigned,
            endings=log.known_endings,
            measure=clustering.options.measure,
            measures=clustering.measures,
            reading=_reading(log),
            vocabulary=Vocabulary.of(log),
            groups=log.groups,
            ignore=clustering.options.ignore,
            steps=Steps.of(seen),
        )
        if clustering.drift is not None:
            earlier = clustering.drift.model
            return replace(model, hit_rates=earlier.hit_rates, endings=earlier.endings)
        finished = order[~log.unfinished[order]][:_CALIBRATING]
        return model._calibrated(seen.take(finished), partition.labels[finished])

    def adapted(self, log: Log, *, running: bool = False) -> Log:
        """Another log with the first one's roles and groups, and its way to tell running cases."""
        endings = replace(self.endings or Endings(), log_end=log.end, running=running)
        read = replace(
            self.vocabulary.applied(log.as_read),
            parent=None,
            endings=endings,
            notices=log.notices,
            unfiltered=log.unfiltered,
            left_out=log.left_out,
        )
        return grouped(read, self.groups or log.groups)

    def labels(self, log: Log) -> Ints:
        """The cluster, from 0, of each case."""
        return self.clusters[self.extender.labels(log.seen(self.ignore))]

    def probabilities(self, log: Log, labels: Ints) -> Floats:
        """The probability of each case's cluster; NaN for a running case, if not calibrated."""
        raw = self._by_cluster(log.seen(self.ignore))[np.arange(len(log)), labels]
        found = np.where(log.unfinished, np.nan, raw)
        for kind, rates in self.hit_rates.items():
            cases = log.unfinished == (kind == "running")
            found[cases] = calibration.calibrated(rates, raw[cases], labels[cases])
        return found

    def misfits(self, log: Log) -> Flags:
        """The cases that fit no cluster."""
        return self.steps.misfits(log.seen(self.ignore))

    def _by_cluster(self, seen: Log) -> Floats:
        """The extender's probabilities, summed over the labels of each cluster."""
        return self.extender.probabilities(seen) @ np.eye(len(self.sizes))[self.clusters]

    def _calibrated(self, finished: Log, labels: Ints) -> "SavedModel":
        rates = {}
        begun, cases = calibration.cut_off(finished)
        if len(cases):
            rates["running"] = calibration.hit_rates(self._by_cluster(begun), labels[cases])
        if len(finished) and self.agreement < FAITHFUL:
            rates["finished"] = calibration.hit_rates(self._by_cluster(finished), labels)
        return replace(self, hit_rates=rates)

    def write(self, path: Path) -> None:
        """Write the model as JSON, with a line for each key."""
        clusters = zip(self.names, self.named_by_user, self.sizes, strict=True)
        content = {
            "tool": "cotrace",
            "version": __version__,
            "format": FORMAT,
            "clusters": [{"name": n, "named_by_user": u, "cases": size} for n, u, size in clusters],
            "agreement": self.agreement,
            "assigned": self.assigned,
            "measure": self.measure,
            "measures": [measure.to_dict() for measure in self.measures],
            "reading": self.reading,
            "groups": self.groups,
            "ignore": self.ignore,
            "vocabulary": vars(self.vocabulary),
            "known_steps": vars(self.steps),
            "endings": self.endings and self.endings.to_json(),
            "hit_rates": {kind: rates.tolist() for kind, rates in self.hit_rates.items()},
            "baseline": self.baseline.to_json(),
            "component_clusters": (self.clusters + 1).tolist(),
            _key_of(self.extender): self.extender.to_json(),
        }
        lines = (f'"{key}": {json.dumps(v, ensure_ascii=False)}' for key, v in content.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> "SavedModel":
        """The model in a file."""
        try:
            content = json.loads(path.read_bytes())
            if content["tool"] == "cotrace" and content["format"] > FORMAT:
                newer = content.get("version")
            else:
                return cls._from_json(content)
        except FileNotFoundError:
            raise InputError(_without_model(path.parent)) from None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(
                f"{path} is damaged ({cause}); restore it, or make a new one with: "
                + _command_for_model(path.parent)
            ) from error
        raise InputError(
            f"{path} was written by a newer cotrace ({newer}) than this one, {__version__}; "
            "upgrade cotrace"
        )

    @classmethod
    def _from_json(cls, content: dict[str, Any]) -> "SavedModel":
        _require(content["tool"] == "cotrace" and content["format"] in (1, FORMAT), "its stamp")
        if content["format"] == 1:
            baseline, content = Baseline.of_format_1(content), _upgraded(content)
        else:
            baseline = Baseline.from_json(content["baseline"])
        clusters, known, words = content["clusters"], content["known_steps"], content["vocabulary"]
        folds = words.pop("folds") is True
        key = next((key for key in EXTENDERS if key in content), "mixture")
        model = cls(
            extender=EXTENDERS[key].load().from_json(content[key]),
            clusters=np.array(_listed(int, content["component_clusters"]), np.int64) - 1,
            sizes=_listed(int, [each["cases"] for each in clusters]),
            names=_listed(str, [each["name"] for each in clusters]),
            named_by_user=_listed(bool, [each["named_by_user"] for each in clusters]),
            agreement=float(content["agreement"]),
            assigned=_listed(int, content["assigned"]),
            endings=None if content["endings"] is None else Endings.from_json(content["endings"]),
            baseline=baseline,
            hit_rates={kind: np.array(v, float) for kind, v in content["hit_rates"].items()},
            measure=_listed(str, content["measure"]),
            measures=list(map(Measure.from_dict, content["measures"])),
            reading=ReadOptions(**content["reading"]).changed(),
            vocabulary=Vocabulary(folds=folds, **{k: _listed(str, v) for k, v in words.items()}),
            groups=tuple((str(pattern), str(name)) for pattern, name in content["groups"]),
            ignore=_listed(str, content["ignore"]),
            steps=Steps(
                _listed(str, known["activities"]),
                _listed(int, known["steps"]),
                float(known["usual_share"]),
            ),
        )
        model._check()
        return model

    def _check(self) -> None:
        """Raise `ValueError` if the parts do not fit together."""
        k, steps = len(self.sizes), range((len(self.steps.activities) + 1) ** 2)
        for sizes in (self.sizes, self.assigned):
            _require(len(sizes) == k and sum(sizes) > 0 and min(sizes) >= 0, "a cluster's size")
        for rates in self.hit_rates.values():
            _require(rates.shape == (k, len(calibration.EDGES) + 1), "a table of hit rates")
        _require(self.reading.keys() <= set(_CARRIED), "a reading option")
        _require(all(step in steps for step in self.steps.steps), "a step")
        _require(0 <= self.agreement <= 1 and 0 <= self.steps.usual_share <= 1, "a share")
        _require(len(self.clusters) == self.extender.k, "the number of components")
        _require(self.clusters.min() >= 0 and self.clusters.max() < k, "a component's cluster")


def load(place: Path) -> SavedModel:
    """The model in a file, or in a result's folder whose split has not been edited since."""
    if place.is_file() and place.suffix == ".json":
        return SavedModel.read(place)
    model = SavedModel.read(place / MODEL)
    if files.was_changed(place / ASSIGNMENTS, SUMMARY):
        raise InputError(
            f"{place / ASSIGNMENTS} was edited, but {MODEL} still has the clusters from before. "
            f"To use those, give {place / MODEL}. To make a model of the edited ones, run: "
            + _command_for_model(place)
        )
    return model


def _upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """Format 1 as format 2. It listed the steps by cluster, and folded no activities."""
    known = content["known_steps"]
    return content | {
        "known_steps": known | {"steps": sorted(set().union(*known["steps"]))},
        "vocabulary": content["vocabulary"] | {"folds": False},
        "groups": [],
        "measures": [],
        "endings": None,
        "hit_rates": {},
    }


def _reading(log: Log) -> dict[str, Any]:
    """The options to read the next export with, among them an order of day and month."""
    inferred = {"date_format": log.keys.date_order}
    return {
        name: v
        for name, v in (inferred | dict(log.options)).items()
        if name in _CARRIED and v is not None
    }


def _key_of(extender: object) -> str | None:
    """The key under which `model.json` holds this kind of extender, if it does."""
    code = f"{type(extender).__module__}:{type(extender).__name__}"
    return next((key for key, e in EXTENDERS.items() if code.endswith(f".{e.code}")), None)


def _best_extender(
    clustering: Clustering, checked: Ints
) -> tuple[Storable, Ints, float, Sequence[int]]:
    """The extender that gives back most of the `checked` cases' labels.

    It comes with its labels' clusters, that share, and the cases that it puts into each cluster.
    """
    partition = clustering.partition
    own = _own_extender(clustering)
    if own and clustering.origin != "labels" and not clustering.examples:
        return (*own, 1.0, partition.sizes)  # it made the labels
    log, labels = clustering.seen.take(checked), partition.labels[checked]
    tried = []
    for extender, clusters in chain([own] if own else [], _fitted(clustering, log, labels)):
        found = clusters[extender.labels(log)]
        agreement = float(np.mean(found == labels))
        assigned = np.bincount(found, minlength=partition.k).tolist()
        tried.append(
            (extender, clusters, agreement, assigned if agreement < 1 else partition.sizes)
        )
        if agreement >= FAITHFUL or (own and clustering.origin == "search"):
            break
    return max(tried, key=lambda each: each[2])


def _own_extender(clustering: Clustering) -> tuple[Storable, Ints] | None:
    """The split's extender and its labels' clusters, if it can be stored and they all exist."""
    partition = clustering.partition
    own: Any = partition.extender
    if _key_of(own) is None or not own.is_storable:
        return None
    labels = np.arange(own.k)
    clusters = labels if partition.numbers is None else partition.numbers.take(labels, mode="clip")
    return (own, clusters) if clusters.max() < partition.k else None


def _fitted(clustering: Clustering, log: Log, labels: Ints) -> Iterator[tuple[Storable, Ints]]:
    """Mixtures fitted to labels: over the control flow, then over the run's other profiles."""
    k = clustering.partition.k
    yield Mixture.fit(log, labels, k), np.arange(k)
    views = [view for view in clustering.views if view not in (EDIT, *clustering.own_views)]
    if set(views) - set(FLOW):
        yield Mixture.fit(log, labels, k, views), np.arange(k)


def _without_model(folder: Path) -> str:
    if not (folder / ASSIGNMENTS).is_file():
        return f"{folder} has no {MODEL}; give the folder of a saved result"
    return (
        f"{folder} has no {MODEL}, which cotrace 0.1.0 did not write. This makes one for the same "
        f"clusters, given the log that was split: {_command_for_model(folder)}"
    )


def _command_for_model(folder: Path) -> str:
    """The command that writes a folder with a model from the assignments in `folder`."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        log, options = str(summary["log"]), summary["options"]
        repeating = shlex.split(summary.get("command", ""))  # only that has the log's folder
        log = next((word for word in repeating if Path(word).name == log), log)
        kept = {name: options[name] for name in ("ignore", "measure") if options.get(name)}
        flags = typed(ReadOptions.among(options).changed() | kept, ReadOptions, ClusterOptions)
    except (OSError, ValueError, KeyError, TypeError):
        log, flags = "LOG", []
    target = folder.with_name(f"{folder.name}-model") if folder.name else folder / "with-model"
    words = ["report", log, str(folder / ASSIGNMENTS), *flags, "-o", str(target)]
    return command_line(["cotrace", *words])


def _listed(kind: type, values: Any) -> tuple[Any, ...]:
    _require(isinstance(values, list) and all(type(v) is kind for v in values), "a list")
    return tuple(values)


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is wrong")
