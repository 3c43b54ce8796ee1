"""Similarity search over the cases of a log, by edit distance."""

import numbers
import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from rapidfuzz.fuzz import ratio

from cotrace._utils.arrays import Ints, first_of_each
from cotrace._utils.errors import InputError, announce, counted, listing, spell
from cotrace._utils.progress import Progress, silent
from cotrace._utils.workers import working
from cotrace.io.opening import open_log
from cotrace.io.options import ReadKeywords
from cotrace.search.matches import Edit, Match, MatchMaker, Position, Query, edits_between
from cotrace.search.pairs import Pairs, also_close, close_rows
from cotrace.search.scan import Catalog, Hits, Resolved, ranked
from cotrace.summaries.options import IndexOptions, RangeOptions
from cotrace.summaries.summary import summarize

if TYPE_CHECKING:
    import pandas as pd

_FARTHEST = 2**30
"""More edits and more cases than any search can have; it fits RapidFuzz's cut-off."""
_FEW = 30
"""Below so many matches, a Python loop lists them up to twice as fast as numpy's calls do."""


class TraceIndex:
    """Finds the cases that are like a given case or trace, by edit distance.

    A query is a case's id, a `Position`, a `Match`, or a list of activities (with `by`, of those
    attributes' values). Matches come nearest first, ties in log order, without the query's case.

    Parameters
    ----------
    source, progress, **reading
        As in `cotrace.read`.
    by, topics, topic_file, topic_model, topic_balance, reduce, seed
        As in `cotrace.summarize`. With any of the first three, distances are between the
        summaries, and otherwise between the activity sequences. Either way no match is missed.
    approximate
        The search of Nguyen et al.: pick candidates on the summary, then measure them on the
        traces. It can miss matches.

    Examples
    --------
    >>> index = cotrace.TraceIndex("examples/orders.xes.gz")
    >>> [match.distance for match in index.nearest("order-0001", 3)]
    [0, 0, 0]
    """

    _measures_ahead = True

    def __init__(
        self,
        source: Any,
        *,
        by: Sequence[str] = (),
        topics: int | None = None,
        topic_file: str | os.PathLike[str] | None = None,
        topic_model: Literal["svd", "nmf", "random"] = "svd",
        topic_balance: float = 0.5,
        reduce: bool = True,
        seed: int = 0,
        approximate: bool = False,
        progress: Progress = silent,
        **reading: Unpack[ReadKeywords],
    ) -> None:
        self.options = IndexOptions.among(locals())
        self.log = open_log(source, reading, progress, IndexOptions)
        self._maker = MatchMaker(self.log)
        self.summary = summarize(self.log, self.options, progress)
        ahead = self._measures_ahead
        self._searched = self._measured = Catalog.of(self.summary.sequences, progress, ahead=ahead)
        if self.options.approximate:
            self._measured = Catalog.of(self.summary.originals, progress, ahead=ahead)
            announce([self.description])

    def __repr__(self) -> str:
        return f"<TraceIndex of {self.log.name}: {self.description}>"

    @property
    def description(self) -> str:
        """What is compared, and whether a match can be missed."""
        summaries = f"summaries by {self.summary.title}"
        if self.options.approximate:
            return (
                f"approximate search, which can miss matches: candidates come from {summaries}, "
                "distances from the traces"
            )
        return f"exact search on {summaries if self.options.summarizes else 'activities'}"

    def nearest(self, query: Query, n: int = 10, *, progress: Progress = silent) -> list[Match]:
        """Find the cases nearest to a query.

        Parameters
        ----------
        query
            A case's id, a `Position`, a `Match`, or a list of activities.
        n
            How many cases to find.

        Returns
        -------
        list of Match
            Nearest first, ties in log order.
        """
        if type(n) is not int or n < 1:
            n = _checked("nearest", n)
        own = self._resolved(query)
        count = min(n + isinstance(own, int), len(self._searched.rows))
        catalog = self._searched
        summarized = own if isinstance(own, int) else self._summary_of(own)
        found = catalog.first_cases(catalog.nearest(summarized, count, progress), count)
        if self.options.approximate:
            radius, _ = found[-1]
            candidates = catalog.within(summarized, radius, progress)
            hits = self._remeasured(own, candidates, _FARTHEST, progress)
            found = self._measured.first_cases(ranked(hits), count)
        return self._maker.few(found, own)[:n]

    def within(self, query: Query, d: int, *, progress: Progress = silent) -> list[Match]:
        """Find all cases within some edits of a query.

        Parameters
        ----------
        query
            A case's id, a `Position`, a `Match`, or a list of activities.
        d
            The greatest edit distance.

        Returns
        -------
        list of Match
            Nearest first, ties in log order.
        """
        if type(d) is not int or not 0 <= d <= _FARTHEST:
            d = _checked("within", d)
        own, catalog = self._resolved(query), self._measured
        summarized = own if isinstance(own, int) else self._summary_of(own)
        hits = self._searched.within(summarized, d, progress)
        if self.options.approximate:
            hits = self._remeasured(own, hits, d, progress)
        if len(hits[1]) <= _FEW:
            found = catalog.first_cases(ranked(hits), _FEW)
            if len(found) < _FEW:
                return self._maker.few(found, own)
        distances, positions = catalog.all_cases(hits)
        if isinstance(own, int):
            others = positions != own
            distances, positions = distances[others], positions[others]
        return self._maker.many(distances, positions)

    def nearest_each(
        self, queries: Iterable[Query], n: int = 10, *, progress: Progress = silent
    ) -> list[list[Match]]:
        """Find the `n` nearest cases for each of a batch of queries, as `nearest` does."""
        return _each(self.nearest, queries, n, progress)

    def within_each(
        self, queries: Iterable[Query], d: int, *, progress: Progress = silent
    ) -> list[list[Match]]:
        """Find the cases within `d` edits for each of a batch of queries, as `within` does."""
        return _each(self.within, queries, d, progress)

    def pairs(self, d: int, *, dask: Any = None, progress: Progress = silent) -> Pairs:
        """Find all pairs of cases within some edits of each other.

        Parameters
        ----------
        d
            The greatest edit distance.
        dask
            As in `cotrace.cluster`: workers that share the search.

        Returns
        -------
        Pairs
            Each pair once; to count, to loop over, or to take as arrays or a DataFrame.
        """
        d = _checked("within", d)
        with working(dask):
            links = close_rows(self._measured, d, progress)
        if self.options.approximate:
            links = also_close(links, self._measured, self._searched, d, progress)
        return Pairs(self.log.case_ids, self._measured, links)

    @property
    def attribute_keys(self) -> list[str]:
        """The keys that a match's `attributes` can have."""
        return list(self._maker.attributes)

    def to_frame(self, matches: Iterable[Match]) -> "pd.DataFrame":
        """Put matches into a table.

        Parameters
        ----------
        matches
            Matches that this index found.

        Returns
        -------
        pandas.DataFrame
            A row a match: case, distance, position, length, duration in seconds, and a column
            `case:KEY` of text for each attribute.

        Examples
        --------
        >>> index = cotrace.TraceIndex("examples/orders.xes.gz")
        >>> list(index.to_frame(index.nearest("order-0001")))[:5]
        ['case', 'distance', 'position', 'length', 'duration']
        """
        import pandas as pd

        frame = pd.DataFrame(list(matches), columns=["case", "distance", "position"])
        positions = frame["position"].to_numpy(int)
        columns: dict[str, Any] = {
            "length": self.log.traces.lengths[positions],
            "duration": self.log.durations.cases[positions],
        }
        for key, column in self._maker.attributes.items():
            texts = np.array([*column.names, None], object)
            columns[f"case:{key}"] = texts[column.codes[positions]]
        return frame.assign(**columns)

    def trace(self, query: Query) -> list[str]:
        """The sequence that distances from this query are measured on."""
        own = self._resolved(query, warn=False)
        if isinstance(own, int):
            return self._measured.sequences.named(own)
        return own if self.options.approximate else self._summary_of(own)

    def edits(self, query: Query, match: Query) -> list[Edit]:
        """The edits that turn the query into the match: as many as their distance."""
        return edits_between(self.trace(query), self.trace(match))

    def position(self, case: str) -> int:
        """The place in the log, from 0, of the one case with this id."""
        names = self.log.ids.names
        if not names:
            raise InputError("this log's cases have no ids; ask for one by its position, from 0")
        code = bisect_left(names, case)
        if code == len(names) or names[code] != case:
            raise _no_such_case(case, names)
        position: int = self._positions.item(code)
        if position < 0:
            places = np.flatnonzero(self.log.ids.codes == code).tolist()
            raise InputError(
                f"{len(places):,} traces have the id {case!r}; ask for one by its position in "
                f"the log: {listing(places)}"
            )
        return position

    @cached_property
    def _positions(self) -> Ints:
        """For each id, its case's position, or -1 if several share it."""
        codes = self.log.ids.codes + 1
        return np.where(np.bincount(codes) == 1, first_of_each(codes), -1)[1:]

    def _resolved(self, query: Query, *, warn: bool = True) -> Resolved:
        """The query as a position or a list of names; `warn` announces names that are unknown."""
        if isinstance(query, str):
            return self.position(query)
        if isinstance(query, Position | Match):
            if query.position not in range(len(self.log)):
                raise InputError(
                    f"there is no position {query.position!r}; this log has "
                    f"{counted(len(self.log), 'case')}, at 0 to {len(self.log) - 1}"
                )
            return int(query.position)
        if isinstance(query, numbers.Integral):
            return self.position(str(query))
        names: list[Any] = list(query) if isinstance(query, Iterable) else [query]
        if not all(isinstance(name, str) for name in names):
            raise InputError(f"a query is a case's id or a list of activities, not {query!r}")
        if warn:
            announce(self._unseen(names))
        return names

    @property
    def _mapping(self) -> Mapping[str, str]:
        summary = self.summary
        return summary.original_mapping if self.options.approximate else summary.mapping

    def _unseen(self, names: list[str]) -> Iterable[str]:
        """A notice for each name that the log lacks."""
        known = self._mapping
        for name in dict.fromkeys(names):
            if name not in known and name not in self._measured.letters:
                longer = [other for other in known if other.startswith(f"{name}+")]
                similar = process.extract(name, list(known), scorer=ratio, score_cutoff=60, limit=1)
                close = longer or [other for other, _, _ in similar]
                guess = f" (did you mean {listing(close, limit=3)}?)" if close else ""
                yield f"{name!r} is not in the log{guess}, so it matches no event"

    def _summary_of(self, names: list[str]) -> list[str]:
        symbols = list(map(self._mapping.get, names, names))
        return [symbol for symbol, _ in groupby(symbols)] if self.summary.reduced else symbols

    def _remeasured(self, own: Resolved, hits: Hits, limit: int, progress: Progress) -> Hits:
        """The traces within `limit`, among those of the summaries that were hit."""
        summaries, traces = self._searched, self._measured
        candidates = np.unique(traces.rows[np.isin(summaries.rows, hits[1])])
        text, _ = traces.probe(own)
        return traces.scanner.measured(text, candidates, limit, progress)


class OneOffIndex(TraceIndex):
    """An index for a few queries, which would not repay measuring all distances ahead."""

    _measures_ahead = False


def _no_such_case(case: str, ids: Sequence[str]) -> InputError:
    """The error for an id that the log lacks, with the three that are fewest typing errors away."""
    nearest = process.extract(case, ids, scorer=OSA.distance, processor=str.casefold, limit=3)
    # Someone who types 17 for order-0017 is far from every id, but meant one that ends so.
    ending = re.compile(rf"(?<![0-9])0*{re.escape(case.strip().lstrip('0'))}$", re.IGNORECASE)
    completed = islice(filter(ending.search, ids), 3) if case.strip("0 ") else ()
    closest = list(dict.fromkeys([*completed, *(name for name, _, _ in nearest)]))[:3]
    return InputError(f"there is no case {case!r}; the closest ids are {listing(closest)}")


def _checked(name: str, value: Any) -> int:
    """The value of the option `nearest` or `within` as an int, or an error that gives the rule."""
    plain = getattr(RangeOptions(**{name: value}), name)
    if plain is None:
        raise InputError(f"{spell(name)} must be a whole number, not None")
    return min(int(plain), _FARTHEST)


def _each(
    search: Callable[..., list[Match]], queries: Iterable[Query], reach: int, progress: Progress
) -> list[list[Match]]:
    """Run one search for each query, with the progress of the whole batch."""
    if isinstance(queries, str):
        raise InputError(f"a batch is a list of queries; write [{queries!r}]")
    batch = list(queries)
    found: list[list[Match]] = []

    def overall(stage: str, share: float) -> None:
        progress(stage, (len(found) + share) / len(batch))

    for query in batch:
        overall("searching", 0)
        found.append(search(query, reach, progress=overall))
    return found
