"""How a result shows itself in a notebook: the opening of the report, and each explanation."""

from cotrace.explain import display
from cotrace.explain.explanation import Explanation
from cotrace.explain.markup import tag
from cotrace.progress import silent
from cotrace.report import overview
from cotrace.report.maps import Atlas
from cotrace.report.page import style
from cotrace.selection.outcome import Outcome


def html(outcome: Outcome, explanation: Explanation) -> str:
    """A fragment whose styles touch nothing outside it."""
    details = map(display.section, explanation.profiles)
    fragment = tag(
        f"div.cotrace.notebook.{display.NO_MATHS}",
        style("content"),
        overview.verdict(outcome, explanation),
        overview.summary(explanation, linked=False),
        overview.maps(explanation, Atlas(explanation, outcome.split.labels), silent),
        tag("details", tag("summary", "What sets each cluster apart"), details),
    )
    return str(fragment)
