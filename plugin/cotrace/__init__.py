"""Split an event log into groups of cases that each give a readable process model."""

from cotrace.api import read
from cotrace.errors import InputError
from cotrace.log.model import Log
from cotrace.version import __version__

__all__ = ["InputError", "Log", "__version__", "read"]
