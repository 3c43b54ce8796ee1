"""Which logs are read by Dask's workers, and which here."""

import os
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cotrace._utils.errors import announce
from cotrace._utils.options import Options, refuse_unknown
from cotrace._utils.progress import Progress
from cotrace.io.opening import open_log, options_and_case_rows, with_all_questions
from cotrace.io.options import ReadOptions
from cotrace.io.parts import are_several
from cotrace.log.model import Log

if TYPE_CHECKING:
    from cotrace.clustering.backend import Backend
    from cotrace.clustering.options import ClusterOptions
    from cotrace.dask.executor import DaskExecutor
    from cotrace.dask.parts import DistributedLog


def open_on(
    executor: "DaskExecutor | None",
    source: Any,
    given: Mapping[str, Any],
    progress: Progress,
    *others: type[Options],
) -> "Log | DistributedLog":
    """Like `open_log`; but workers read a folder or a pattern themselves, and keep the cases."""
    if executor is not None:
        from cotrace.dask.loading import scatter
        from cotrace.dask.parts import DistributedLog

        if isinstance(source, DistributedLog):
            return source
        if isinstance(source, str | os.PathLike) and are_several(path := Path(source).expanduser()):
            refuse_unknown(given, *others, ReadOptions)
            options, case_rows = options_and_case_rows(given)
            read = partial(
                scatter, executor, path.absolute(), progress=progress, case_rows=case_rows
            )
            log = with_all_questions(read, options)
            announce(log.notices)
            return log
    return open_log(source, given, progress, *others)


def backend_of(
    log: "Log | DistributedLog",
    options: "ClusterOptions",
    progress: Progress,
    ids: Collection[str] = (),
) -> "Backend":
    """The backend of a log that `open_on` gave, ready for a run with these options.

    The cases with these `ids` will be at hand.
    """
    if isinstance(log, Log):
        from cotrace.clustering.backend import Backend

        return Backend(log)
    from cotrace.dask.backend import DaskBackend

    return DaskBackend.of(log, options, progress, ids)
