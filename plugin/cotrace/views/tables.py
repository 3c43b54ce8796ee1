"""Tables of features that name their cases: the user's own views, and ours for the user."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.errors import InputError, counted, listing, unknown
from cotrace.log.model import Log
from cotrace.views.features import Features, Scale

if TYPE_CHECKING:
    from pandas import DataFrame


_CASE_COLUMNS = ("case", "caseid", "caseconceptname")


def own_features(name: str, table: Any, log: Log) -> Features:
    """The features in a table of numbers. One that names its cases is matched by id."""
    ids, values = _ids_and_values(name, table, log)
    try:
        numbers = values if hasattr(values, "tocsr") else np.asarray(values, np.float64)
        matrix = Features.of((), numbers[:, None] if numbers.ndim == 1 else numbers).matrix
    except (TypeError, ValueError) as error:
        raise InputError(f"the view {name!r} must be a table of numbers ({error})") from error
    rows, columns = matrix.shape
    if ids is not None:
        matrix = matrix[_rows_by_id(name, ids, log)]
    elif rows != len(log):
        raise InputError(
            f"the view {name!r} has {rows:,} rows; give one for each of {len(log):,} cases"
        )
    if not np.isfinite(matrix.data).all():
        raise InputError(f"the view {name!r} has missing or infinite values; fill them in")
    return Features(range(columns), matrix)


def _ids_and_values(name: str, table: Any, log: Log) -> tuple[list[str] | None, Any]:
    """The case ids in a mapping's keys, a frame's column or pandas' index, and the rest."""
    if isinstance(table, Mapping):
        return id_texts(table), list(table.values())
    columns = list(getattr(table, "columns", ()))
    for column in columns:
        if column == log.roles.case or re.sub(r"[\W_]", "", str(column)).lower() in _CASE_COLUMNS:
            return id_texts(table[column]), table[[other for other in columns if other != column]]
    if not hasattr(table, "iloc"):
        return None, table
    ids = id_texts(table.index)
    if table.index.name is not None or ids != list(map(str, range(len(ids)))):
        return ids, table
    if ids != log.case_ids and set(ids) == set(log.case_ids):
        raise InputError(
            f"the index of the view {name!r} could be row numbers or case ids; name it 'case', "
            "or pass .to_numpy() for rows in the log's order"
        )
    return None, table


def _rows_by_id(name: str, ids: Sequence[str], log: Log) -> Ints:
    """Each case's row. Rows for cases that the log lacks are passed over."""
    own = id_texts(log.case_ids)
    if ids == own:
        return np.arange(len(own))
    row_of = {case: row for row, case in enumerate(ids)}
    if missing := [case for case in own if case not in row_of]:
        raise InputError(
            f"the view {name!r} has no row for {counted(len(missing), 'case')} "
            f"({listing(missing, limit=3)}); index it by case id, or pass .to_numpy() for rows "
            "in the log's order"
        )
    if repeated := {case: None for row, case in enumerate(ids) if row_of[case] != row}:
        raise InputError(
            f"the view {name!r} has several rows for {listing(repeated, limit=3)}; give one a case"
        )
    return np.array([row_of[case] for case in own])


def id_texts(ids: Iterable[Any]) -> list[str]:
    """Ids as a log has them. pandas turns 2 into 2.0 where a column has a gap."""
    texts = (str(i).removesuffix(".0") if isinstance(i, float) else str(i) for i in ids)
    return [unicodedata.normalize("NFC", text.strip()) for text in texts]


def positions_of(ids: Sequence[str], log: Log) -> Ints:
    """Where the cases with these ids are in the log."""
    position = {case: place for place, case in enumerate(log.case_ids)}
    for case in ids:
        if case not in position:
            raise unknown("case", case, position)
    return np.array([position[case] for case in ids], np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class FeatureMatrix:
    """One view's features, with a row for each case.

    Attributes
    ----------
    matrix
        The values, as a `scipy.sparse.csr_array`.
    case_ids
        Each row's case.
    columns
        Each column's name. A transition is `A → B`.
    """

    matrix: "sparse.csr_array"
    case_ids: list[str]
    columns: list[str]

    def __repr__(self) -> str:
        return f"<FeatureMatrix: {len(self.case_ids):,} cases, {len(self.columns):,} features>"

    def to_frame(self) -> "DataFrame":
        """The same as a pandas DataFrame with sparse columns, indexed by case id."""
        import pandas as pd

        by_column = self.matrix.tocsc()
        columns = {
            place: pd.arrays.SparseArray(by_column[:, [place]].toarray().ravel(), fill_value=0.0)
            for place in range(len(self.columns))
        }
        frame = pd.DataFrame(columns, index=pd.Index(self.case_ids, name="case"))
        return frame.set_axis(self.columns, axis="columns")


def labelled(features: Features, case_ids: Sequence[str]) -> FeatureMatrix:
    """A copy of these features, with names for the rows and the columns."""
    matrix = features.matrix.copy()
    # scikit-learn takes only 32-bit indices.
    matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix)
    return FeatureMatrix(matrix, list(case_ids), list(map(_name, features.keys)))


def scaled(features: Features, scale: Scale) -> Features:
    """The varying features, each as (x - least) / (greatest - least)."""
    low, high = scale.low[scale.varying], scale.high[scale.varying]
    matrix = scale.select(features)
    everywhere = sparse.csr_array(np.ones((matrix.shape[0], 1))) @ sparse.csr_array(low[None])
    keys = [scale.keys[code] for code in scale.varying]
    if not keys:
        return Features(keys, matrix)
    return Features.of(keys, (matrix - everywhere) @ sparse.diags_array(1 / (high - low)))


def euclidean(features: Features) -> Floats:
    """All distances between the rows, in double precision."""
    from scipy.spatial.distance import pdist, squareform

    used = np.unique(features.matrix.indices)
    return squareform(pdist(features.matrix[:, used].toarray()))


def _name(key: Hashable) -> str:
    if not isinstance(key, tuple):
        return str(key)
    return key[1] if key in (("number", "known"), ("number", "mean")) else " → ".join(key)
