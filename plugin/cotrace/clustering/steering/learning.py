"""Learning from a few examples which group each case belongs to.

A case is described by its traits, and by its memberships in many quick clusterings. Each such
column is weighted by its *relevance*: the share of its variance that the examples' groups explain.
So one telling activity decides where the user means an outcome, and the log's natural clusters
decide where the user means those. A ridge regression on the weighted columns labels the sample.
Relevance is then measured again on all those labels, and the regression is repeated.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace.clustering.behaviour.mixture import Mixture, TraitModel, softmax, weightings
from cotrace.clustering.behaviour.traits import Traits
from cotrace.clustering.steering.space import CaseSpace
from cotrace.log.model import Log

_TRAITS_SHARE = 0.6
"""The traits' part in the likeness of two cases; the rest is the clusterings'. Higher follows
chance differences between few examples, and lower overrules the user with the natural clusters."""
_ACTIVITIES_FIRST = 8
"""How much an activity, or another view's trait, is preferred to a step that fits as well. At 1,
some of the far more numerous steps always fit by chance."""
_SHARPNESS = 3
"""The power of a trait's relevance. Lower lets many weak traits outvote the one that decides."""
_RIDGE = 0.2
"""Lower fits every wrongly named example. Higher loses a group that has one example."""
_SMOOTHING = 0.02
"""The ridge of the stored model. Lower copies the sample's mistakes; higher drops small groups."""
_FOLDS = 20
"""Up to so many examples are left out one by one, and more in so many sets. Each costs a fit."""


@dataclass(frozen=True, eq=False)
class Classifier(TraitModel):
    """The stored form of what examples taught: `coefficients` of shape (traits, groups).

    Unless the user named unfinished cases, those are placed by how they began, by the mixture
    `so_far`. The coefficients would take every outcome that they lack as not coming.
    """

    coefficients: Floats
    so_far: Mixture | None

    @property
    def k(self) -> int:
        """The number of groups."""
        return int(self.coefficients.shape[1])

    def scores(self, log: Log) -> tuple[Floats, Ints]:
        """Rows of each group's log-probability up to a constant, and each case's row."""
        rows, index = self.traits.rows(log)
        scores = rows @ self.coefficients
        if self.so_far is None or not log.unfinished.any():
            return scores, index
        running, places = replace(self.so_far, traits=self.traits).scores(log)
        return np.vstack([scores, running]), np.where(log.unfinished, len(scores) + places, index)

    def to_json(self) -> dict[str, Any]:
        """The classifier as plain lists and numbers, if it `is_storable`."""
        return (self.so_far or self.traits).to_json() | {"coefficients": self.coefficients.tolist()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Classifier":
        """The classifier that `to_json` gave. Raises a `ValueError` if its parts do not fit."""
        traits, coefficients = Traits.from_json(data), np.array(data["coefficients"], float)
        so_far = Mixture.from_json(data) if "counts" in data else None
        groups = so_far.k if so_far else coefficients.shape[-1]
        if coefficients.shape != (len(traits), groups) or not np.isfinite(coefficients).all():
            raise ValueError("the classifier's traits and coefficients do not fit together")
        return cls(traits, coefficients, so_far)


class Learner:
    """Learns within one sample, from `examples` that are rows of it and their `labels`."""

    def __init__(self, space: CaseSpace, examples: Ints, labels: Ints) -> None:
        self._space = space
        self._rows = rows = space.rows
        self._examples, self._labels, self._k = examples, labels, int(labels.max()) + 1
        self._shares = rows.weights / rows.totals[0]
        columns = np.hstack([rows.matrix, space.memberships])
        self._columns = columns - self._shares @ columns
        self._variances = self._shares @ np.square(self._columns)
        is_step = rows.traits.is_step_or_repeat
        of_traits = rows.uniqueness * np.where(is_step, 1, _ACTIVITIES_FIRST)
        self._priors = np.concatenate([of_traits, space.cluster_weights], dtype=np.float32)
        self._is_trait = np.arange(columns.shape[1]) < len(rows.traits)

    def scores(self, used: Ints | slice = slice(None)) -> Floats:
        """Each row's score for each group, learned from these of the examples."""
        examples = self._columns[self._examples[used]]
        targets = np.eye(self._k, dtype=np.float32)[self._labels[used]]
        centred = examples - examples.mean(axis=0)
        relevance = _relevance(targets, centred, np.square(centred).sum(axis=0))
        first = self._regression(examples, targets, relevance)

        members = np.eye(self._k, dtype=np.float32)[first.argmax(axis=1)]
        members *= self._rows.weights[:, np.newaxis]
        in_sample = _relevance(members, self._columns, self._variances * self._rows.totals[0])
        return self._regression(examples, targets, np.sqrt(relevance * in_sample))

    def left_out(self) -> Floats:
        """Each example's scores, learned without it."""
        folds = np.argsort(np.argsort(self._labels, kind="stable")) % _FOLDS
        scores = np.zeros((len(folds), self._k))
        for fold in np.unique(folds) if len(folds) > 1 else ():
            others = np.flatnonzero(folds != fold)
            scores[folds == fold] = self.scores(others)[self._examples[folds == fold]]
        return scores

    def classifier(self, left_out: Floats) -> Classifier:
        """A model of the traits alone that gives the sample's labels, and the examples' first.

        Its scores are scaled so that its probabilities fit those of the `left_out` examples.
        """
        matrix, labels = self._rows.matrix, self.scores().argmax(axis=1)
        labels[self._examples] = self._labels
        shares = self._shares.copy()
        shares[self._examples] += 1 / len(self._examples)
        weighted = matrix.T * shares
        gram = weighted @ matrix + _SMOOTHING * np.eye(matrix.shape[1])
        coefficients = np.linalg.solve(gram, weighted @ np.eye(self._k, dtype=np.float32)[labels])
        scale = _calibrated_scale(left_out, self._labels)
        return Classifier(self._rows.traits, (scale * coefficients).round(4), self._so_far(labels))

    def _so_far(self, labels: Ints) -> Mixture | None:
        """The mixture of the finished cases in these rows' groups, if it is to place the others."""
        rows, unfinished = self._rows, self._space.unfinished
        finished = np.bincount(rows.index, ~unfinished) / rows.weights
        are_named = unfinished[: len(self._space.labels)].any()
        if are_named or not finished[self._examples].all():
            return None
        counts = rows.counts_of((labels == np.arange(self._k)[:, np.newaxis]) * finished)
        return Mixture(rows.traits, counts, weightings(rows.traits)[0])

    def _regression(self, examples: Floats, targets: Floats, relevance: Floats) -> Floats:
        """Each row's scores by ridge regression, solved in the space of the examples."""
        weights = self._priors * np.where(self._is_trait, relevance**_SHARPNESS, relevance) + 1e-12
        for block, share in ((self._is_trait, _TRAITS_SHARE), (~self._is_trait, 1 - _TRAITS_SHARE)):
            weights[block] *= share / (weights[block] @ self._variances[block] + 1e-20)
        weighted = examples * weights
        kernel = weighted @ examples.T + 1 + _RIDGE * np.eye(len(examples), dtype=np.float32)
        duals = np.linalg.solve(kernel, targets - 1 / self._k)
        return self._columns @ (weighted.T @ duals) + duals.sum(axis=0)


def _relevance(members: Floats, centred: Floats, squares: Floats) -> Floats:
    """The share of each centred column's sum of `squares` that lies between the groups.

    `members` has each row's cases in each group. Half a case is added to the squares, so that a
    column in which hardly any case differs cannot reach 1.
    """
    sizes = np.maximum(members.sum(axis=0), 1)
    return (1 / sizes) @ np.square(members.T @ centred) / (squares + 0.5)


def _calibrated_scale(scores: Floats, labels: Ints) -> float:
    """The factor on the scores under which the labels are likeliest (temperature scaling).

    As in Platt's method, a label counts as slightly unsure, so that a few examples that are all
    placed right do not make the model certain.
    """
    examples, k = scores.shape
    targets = (np.eye(k)[labels] * examples + 1 / k) / (examples + 1)
    scales = np.geomspace(1, 30, 30)
    probabilities = softmax(scales[:, np.newaxis, np.newaxis] * scores)
    return float(scales[(targets * np.log(probabilities + 1e-30)).sum(axis=(1, 2)).argmax()])
