"""What a program needs that puts cotrace behind a window of its own, as the bridge to ProM does.

Such a program imports `cotrace` for the calls, `cotrace.document` for their findings, and this
module for the rest: the declared options to make its dialogs from, a way in for a log that it
holds in memory, and a way to judge the nets of its own miners.
"""

from dataclasses import replace
from pathlib import Path

from cotrace._utils.arrays import Ints, Times
from cotrace._utils.errors import announce, counted, spell, spelling, unknown
from cotrace._utils.markup import Content, Markup, markup, tag
from cotrace._utils.options import Option, Options, describe, option, refuse_unknown
from cotrace._utils.progress import Progress, silent
from cotrace._utils.wording import short_labels
from cotrace.clustering.options import ClusterOptions, SaveOptions
from cotrace.clustering.registry import inapplicable
from cotrace.explain.outliers import Outliers
from cotrace.io import grouping
from cotrace.io.assemble import assemble
from cotrace.io.options import ReadOptions, RoleOptions
from cotrace.io.output import free_key
from cotrace.io.tabular.names import recognised
from cotrace.io.writing import write_xes
from cotrace.io.xes.document import XesOrigin
from cotrace.io.xes.reading import read_xes
from cotrace.io.xes.values import parse_dates
from cotrace.log.columns import MISSING, Attributes, Column
from cotrace.log.model import Contents, Keys, Log, activity_names
from cotrace.models.conformance import Language, language
from cotrace.models.export import pnml
from cotrace.models.mining import Model
from cotrace.models.options import EvaluateOptions, ModelSearchOptions
from cotrace.runs import evaluated, history
from cotrace.search.index import OneOffIndex
from cotrace.summaries.options import HierarchyOptions, IndexOptions, RangeOptions, SummaryOptions
from cotrace.values.times import Dates, Format, of_events

__all__ = [  # noqa: RUF022 (by purpose)
    # Options, messages and progress
    "Option", "Options", "option", "describe", "refuse_unknown", "inapplicable",
    "ClusterOptions", "SaveOptions", "ReadOptions", "RoleOptions", "EvaluateOptions",
    "ModelSearchOptions", "HierarchyOptions", "IndexOptions", "RangeOptions", "SummaryOptions",
    "announce", "counted", "spell", "spelling", "unknown", "Progress", "silent",
    # Pages in which a log's text stays text
    "Content", "Markup", "markup", "tag", "short_labels",
    # A log from columns, and as XES
    "Ints", "Times", "MISSING", "Attributes", "Column", "Contents", "Keys", "log_of",
    "event_times", "free_key", "recognised", "parse_dates", "XesOrigin", "read_xes", "write_xes",
    # Findings before they become a DataFrame
    "Outliers", "OneOffIndex", "history",
    # Other miners
    "Language", "language", "Model", "evaluated", "pnml",
]  # fmt: skip


def log_of(contents: Contents, name: str, options: ReadOptions) -> Log:
    """The log of these columns, with the roles and groups of the options. `name` is as a file's."""
    log = replace(assemble(contents, RoleOptions.among(vars(options))), path=Path(name))
    if not options.group:
        return log
    grouping.check_groups(options.group, activity_names(log))
    log = grouping.grouped(log, grouping.rules_of(options.group))
    return replace(log, options={**log.options, "group": options.group})


def event_times(times: Times, noun: str) -> tuple[Times, list[str]]:
    """Events' times without those that stand for none, such as 1970, and notices of the `noun`."""
    return of_events(Dates.at(times, Format()), noun)
