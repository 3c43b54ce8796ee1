"""A result as text, which `print` and the commands show."""

from collections.abc import Iterator
from dataclasses import replace

from cotrace.clustering.partition import Clustering
from cotrace.document import Block, Paragraph, Section, Table, as_text
from cotrace.presentation.findings import Findings


def text(findings: Findings) -> str:
    """The report's opening, the scores that chose the split and its k, and other splits.

    The notices were announced as they arose.
    """
    from cotrace.report import evidence

    clustering, description = findings.clustering, findings.describe()
    sections = [
        *map(_printed, description.opening),
        Section("other-k", "How k was chosen", list(evidence.choice(clustering))),
        Section("scores", "", list(_scores(clustering))),
        evidence.alternatives(description.alternatives),
    ]
    return as_text(section for section in sections if section and section.blocks)


def k_table(findings: Findings) -> tuple[list[str], list[tuple[object, ...]]]:
    """The header of the table from which k was chosen, and a row for each k that was tried."""
    from cotrace.report import evidence

    return evidence.k_table(findings.clustering)


def _printed(section: Section) -> Section:
    """A section of the opening without the mix, which is for the eye, and without the notices."""
    if section.key == "mix":
        return replace(section, blocks=[b for b in section.blocks if not isinstance(b, Table)])
    return replace(section, blocks=[]) if section.key == "notices" else section


def _scores(clustering: Clustering) -> Iterator[Block]:
    if clustering.criterion == "silhouette" and clustering.k > 1:
        silhouette = clustering.silhouette()
        error = f" ± {silhouette.error:.3f}, estimated" if silhouette.error else ""
        views = ", ".join(f"{name} {value:.3f}" for name, value in silhouette.views.items())
        scope = " without the ignored activities" if clustering.options.ignore else ""
        yield Paragraph(f"silhouette {silhouette.mean:.3f}{error}{scope} ({views})")
    if (models := clustering.partition.models) is not None:
        scores = (models.f_score, models.worst_f_score, models.whole.to_dict()["f_score"])
        figures = ("unknown" if score is None else f"{score:.3f}" for score in scores)
        line = "F-score {} (worst cluster {}, whole log {})".format(*figures)
        yield Paragraph("; ".join([line, *models.notices]))
        if models.scope:
            yield Paragraph(models.scope)
