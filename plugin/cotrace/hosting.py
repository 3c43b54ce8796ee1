"""What a program needs that puts cotrace behind a window of its own, as the bridge to ProM does.

Such a program imports `cotrace` for the calls, `cotrace.document` for their findings, and this
module for the rest.
"""

from cotrace._utils.errors import counted, spell, spelling, unknown
from cotrace._utils.markup import Markup, tag
from cotrace._utils.options import Option, Options, describe, option
from cotrace.clustering.options import ClusterOptions, SaveOptions
from cotrace.clustering.registry import inapplicable
from cotrace.explain.outliers import Outliers
from cotrace.io.held import DeferredXes, HeldLog
from cotrace.io.output import free_key
from cotrace.models.conformance import language
from cotrace.models.mining import Model
from cotrace.models.options import EvaluateOptions
from cotrace.runs import evaluated, history
from cotrace.search.index import OneOffIndex
from cotrace.summaries.options import IndexOptions, SummaryOptions

__all__ = [  # noqa: RUF022 (by purpose)
    # Dialogs from the declared options
    "Option", "Options", "option", "describe", "inapplicable",
    "ClusterOptions", "EvaluateOptions", "IndexOptions", "SaveOptions", "SummaryOptions",
    # Messages in the program's own words, and pages in which a log's text stays text
    "counted", "spell", "spelling", "unknown", "Markup", "tag",
    # A log that the program holds
    "HeldLog", "DeferredXes", "free_key",
    # Findings before they become a DataFrame
    "Outliers", "OneOffIndex", "history",
    # The program's own miners
    "Model", "language", "evaluated",
]  # fmt: skip
