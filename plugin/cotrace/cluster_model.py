"""`ClusterModel`, which `cotrace.load` gives."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from cotrace import runs
from cotrace._utils.progress import Progress, silent
from cotrace.clustering.saved import SavedModel
from cotrace.io.options import ReadKeywords
from cotrace.result import Result


class ClusterModel:
    """The clusters of a saved result, without its cases. `cotrace.load` gives one.

    Attributes
    ----------
    folder
        Where it was loaded from.
    """

    def __init__(self, saved: SavedModel, folder: Path | None = None) -> None:
        self._saved, self.folder = saved, folder

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self._saved.sizes)

    @property
    def names(self) -> list[str]:
        """Each cluster's name."""
        return list(self._saved.names)

    @property
    def sizes(self) -> list[int]:
        """The number of cases that each cluster had."""
        return list(self._saved.sizes)

    @property
    def agreement(self) -> float:
        """The share of the first log's cases that the model puts back into their own cluster."""
        return self._saved.agreement

    def apply(
        self,
        source: Any,
        *,
        running: bool = False,
        dask: Any = None,
        progress: Progress = silent,
        **reading: Unpack[ReadKeywords],
    ) -> Result:
        """Put the cases of a log into the saved clusters.

        Parameters
        ----------
        source, progress, **reading
            As in `cotrace.read`. The first log's columns and date format are tried first.
        running
            Declare that all cases are still running. By default the model tells that from each
            case's last steps. A running case is placed by what it has done so far.
        dask
            As in `cotrace.cluster`.

        Returns
        -------
        Result
            The cases under the saved numbers and names, so a cluster can be empty. Its `notices`
            say how the mix has changed, which activities are new, and which cases fit no cluster.
        """
        clustering = runs.assigned(self._saved, source, dask, reading, progress, running=running)
        return Result(replace(clustering, source=self.folder))

    def _read(
        self, executor: Any, source: Any, reading: Mapping[str, Any], progress: Progress
    ) -> Any:
        """Only read the log, so that a command can check its output folder before the work."""
        return runs.open_as_before(self._saved, executor, source, reading, progress)

    def __repr__(self) -> str:
        return f"<ClusterModel: {self.k} clusters of {self.sizes} cases>"
