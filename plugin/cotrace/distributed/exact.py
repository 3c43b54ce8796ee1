"""The exact silhouette of a scattered log.

Every case is measured against every other, so this side gathers each case's point in each view,
though none of its events. The distances are then spread over the workers as for any log.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from cotrace.arrays import Ints, offsets_of
from cotrace.distributed.parts import ScatteredLog
from cotrace.distributed.sampling import Sample, needs_whole
from cotrace.log.model import Log
from cotrace.progress import Progress
from cotrace.selection.assigning import ignoring
from cotrace.selection.lenses import ProfileLens
from cotrace.space.features import Features, distinct_rows
from cotrace.space.silhouette import Silhouette
from cotrace.space.view import View


def whole_view(
    log: ScatteredLog, lens: ProfileLens, ignore: Sequence[str], progress: Progress
) -> View:
    """The view of all cases, part after part."""
    asked = log.each(partial(_points, lens, ignore), whole=needs_whole([lens.name]))
    rows, indexes = zip(*log.crew.gather(asked, "gathering points", progress), strict=True)
    starts = offsets_of(np.array([each.shape[0] for each in rows]))
    index = np.concatenate([own + start for own, start in zip(indexes, starts, strict=False)])
    keys = [lens.scale.keys[code] for code in lens.scale.varying]
    view = lens.of(Features(keys, sparse.vstack(rows, format="csr")))
    return replace(view, index=view.index[index])


def for_sample(silhouette: Silhouette, log: ScatteredLog, sample: Sample) -> Silhouette:
    """The same figures, with the widths of the sample's cases in place of all."""
    starts = offsets_of(np.array([part.cases for part in log.parts]))
    there = np.concatenate([own + start for own, start in zip(sample.there, starts, strict=False)])
    return replace(silhouette, cases=np.concatenate(sample.here), widths=silhouette.widths[there])


def _points(lens: ProfileLens, ignore: Sequence[str], log: Log) -> tuple[Any, Ints]:
    return distinct_rows(lens.scale.select(lens.features(ignoring(log, ignore))))
