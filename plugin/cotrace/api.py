"""The public calls. Their options are declared in each layer's `options.py`."""

from typing import Any

from cotrace.log.model import Log
from cotrace.log.opening import open_log
from cotrace.progress import Progress, silent


def read(source: Any, *, progress: Progress = silent, **options: Any) -> Log:
    """Read a log from a path, a DataFrame or a pm4py EventLog."""
    return open_log(source, options, progress)
