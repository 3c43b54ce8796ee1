"""The start of every public call: check the options' names and read the log."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from cotrace.log import formats
from cotrace.log.model import Log
from cotrace.log.options import ReadOptions
from cotrace.options import Options, refuse_unknown
from cotrace.progress import Progress


def open_log(
    source: Any, given: Mapping[str, Any], progress: Progress, *others: type[Options]
) -> Log:
    """Read `source` with the reading options in `given`; the rest must belong to `others`."""
    refuse_unknown(given, *others, ReadOptions)
    log = formats.read(source, ReadOptions.among(given), progress)
    if not isinstance(source, Log):
        announce(log.notices)
    return log


def announce(notices: Iterable[str]) -> None:
    """Pass notices to the `cotrace` logger, which by default prints them on stderr."""
    for notice in notices:
        logging.getLogger("cotrace").warning(notice)
