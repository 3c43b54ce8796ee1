"""The scores of a split: for each cluster, weighted by size, and for the whole log."""

import html
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from cotrace._utils.errors import announce, spell
from cotrace._utils.files import result_folder
from cotrace._utils.processes import Unfinished
from cotrace._utils.progress import Progress, silent
from cotrace._utils.text import percentage, printable, table
from cotrace.io.spreadsheet import write_csv
from cotrace.models import export
from cotrace.models.bpmn import bpmn
from cotrace.models.mining import COUNTS, MEASURES, POOL, Model
from cotrace.models.net import Net
from cotrace.models.options import ModelOptions

INDEX = "evaluation.json"

QUALITY = {
    "fitness": "fitness",
    "precision": "precision",
    "f_score": "F-score",
    "event_share": "events covered",
    "fitting_share": "cases fit",
    "shortened_fitting_share": "fit if shortened",
}
"""The heading of each measure of a model's quality."""
_SIZE = {
    name: name.replace("and_", "AND ").replace("xor_", "XOR ").replace("_", " ") for name in COUNTS
}


@dataclass(frozen=True, kw_only=True)
class Score:
    """The `net` and the figures (`to_dict()`) of one cluster, or of the whole log.

    `label` is what the split called the cluster, and `name` any name that you gave it in cotrace.
    """

    label: str
    name: str = ""
    cases: int
    events: int
    variants: int
    silhouette: float | None
    model: Model

    @property
    def net(self) -> Net | None:
        """The mined net, if the miner gave one."""
        return self.model.net

    def to_dict(self) -> dict[str, Any]:
        """The figures by name; those of a missing model are None."""
        own = {name: value for name, value in vars(self).items() if name != "model"}
        return own | self.model.figures()


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation:
    """A split, judged by one model for each of its `clusters`.

    They have the numbers of the result that was judged; those of any other split are by size.
    `fitness`, `fitting_share`, `precision`, `f_score` and `arcs` are means weighted by the
    clusters' sizes. One is None if a cluster lacks that figure, as a mean without the hardest
    cluster would flatter.
    """

    clusters: tuple[Score, ...]
    whole: Score
    silhouette: float | None
    options: ModelOptions = field(compare=False)

    def mean(self, measure: str) -> float | None:
        """The mean of a measure such as "arcs", weighted by cases; "event_share" by events."""
        values = [cluster.to_dict()[measure] for cluster in self.clusters]
        weights = [c.events if measure == "event_share" else c.cases for c in self.clusters]
        if None in values:
            return None
        return fmean(values, weights if any(weights) else None)

    @property
    def fitness(self) -> float | None:
        """The mean token-replay fitness."""
        return self.mean("fitness")

    @property
    def fitting_share(self) -> float | None:
        """The share of the cases that their cluster's net replays whole."""
        return self.mean("fitting_share")

    @property
    def precision(self) -> float | None:
        """The mean escaping-edges precision."""
        return self.mean("precision")

    @property
    def f_score(self) -> float | None:
        """The mean of the clusters' F-scores."""
        return self.mean("f_score")

    @property
    def arcs(self) -> float | None:
        """The mean number of arcs."""
        return self.mean("arcs")

    @property
    def worst_f_score(self) -> float | None:
        """The lowest F-score of a cluster."""
        scores = [cluster.to_dict()["f_score"] for cluster in self.clusters]
        return None if None in scores else min(scores)

    @property
    def notices(self) -> list[str]:
        """What left a cluster or the whole log without a model, or without a precision."""
        scores = self._named().items()
        return [f"{name} has {notice}" for name, s in scores for notice in s.model.notices]

    @property
    def remedy(self) -> dict[str, Any]:
        """The options to try if a model is missing or a cluster's is too large; else empty."""
        if self.whole.net is not None and all(score.model.is_readable for score in self.clusters):
            return {}
        return self.options.for_smaller_models()

    @property
    def measures(self) -> dict[str, str]:
        """The headings of the measures of quality that apply to this run."""
        unused = None if self.options.activities else "shortened_fitting_share"
        return {name: heading for name, heading in QUALITY.items() if name != unused}

    @property
    def scope(self) -> str:
        """A sentence on what the scores leave out, if they leave out any activities."""
        if not self.options.activities:
            return ""
        return (
            "Fitness, precision and F-score are those of the cases shortened to their cluster's "
            f"{self.options.activities} commonest activities."
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything but the nets, ready for JSON."""
        numbered = enumerate(self.clusters, 1)
        return {
            **self._means(),
            "worst_f_score": self.worst_f_score,
            "k": len(self.clusters),
            "clusters": [{"cluster": number, **score.to_dict()} for number, score in numbered],
            "whole_log": self.whole.to_dict(),
            "options": json.loads(json.dumps(asdict(self.options))),
        }

    def to_frame(self) -> Any:
        """A DataFrame with a row for each cluster, for their weighted mean and for the log."""
        import pandas as pd

        rows = self._rows()
        return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="cluster"))

    def pnml(self) -> dict[str, bytes]:
        """Each net as PNML, by the name of its file."""
        nets = self._nets().items()
        return {f"{stem}.pnml": export.pnml(net, name) for stem, (name, net) in nets}

    def cells(self, measures: Iterable[str]) -> dict[int | str, list[str]]:
        """These figures as text, by the rows of `to_frame`."""
        return {
            name: [shown(key, row[key]) if key in row else "" for key in measures]
            for name, row in self._rows().items()
        }

    def save(self, folder: str | os.PathLike[str], *, progress: Progress = silent) -> None:
        """Write each model as PNML, BPMN and SVG, and the figures as CSV and as evaluation.json."""
        files, drawings = self.pnml(), {}
        for stem, (name, net) in self._nets().items():
            drawings[f"{stem}.bpmn"] = partial(bpmn, net, name)
            drawings[f"{stem}.svg"] = partial(_svg_file, net)
        limit = max(self.options.time_limit, ModelOptions().time_limit)
        drawn = POOL.map(list(drawings.values()), limit=limit, progress=progress, stage="drawing")
        for name, content in zip(drawings, drawn, strict=True):
            if isinstance(content, Unfinished):
                announce([f"{name} is not written, as it could not be laid out: {content}"])
            else:
                files[name] = content
        columns = list(self.whole.to_dict())
        rows = ([name, *map(row.get, columns)] for name, row in self._rows().items())
        with result_folder(Path(folder).expanduser(), INDEX, self.to_dict()) as draft:
            write_csv(draft / "scores.csv", ["cluster", *columns], rows)
            for name, content in files.items():
                (draft / name).write_bytes(content)

    def tables(self) -> str:
        """The figures as text, with the notices below them."""
        quality = {name: name for name in ("cases", "variants", "silhouette")} | self.measures
        if any(score.name for score in self.clusters):
            quality = {"name": "name", **quality}
        if any(score.label != str(number) for number, score in enumerate(self.clusters, 1)):
            quality = {"label": "given as", **quality}
        notes = "\n".join(map(printable, [*self.notices, self.scope]))
        return "\n\n".join([self._table(quality), self._table(_SIZE), notes]).rstrip()

    def __repr__(self) -> str:
        return f"{self.tables()}\n\n{advice(self.remedy)}".rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    def _named(self) -> dict[str, Score]:
        clusters = {f"cluster {number}": score for number, score in enumerate(self.clusters, 1)}
        return {**clusters, "the whole log": self.whole}

    def _nets(self) -> dict[str, tuple[str, Net]]:
        """Each net with its title, by the stem of its files."""
        return {
            name.removeprefix("the ").replace(" ", "-"): (name, score.net)
            for name, score in self._named().items()
            if score.net is not None
        }

    def _means(self) -> dict[str, Any]:
        means = {measure: self.mean(measure) for measure in MEASURES}
        return {"cases": self.whole.cases, "silhouette": self.silhouette, **means}

    def _rows(self) -> dict[int | str, dict[str, Any]]:
        clusters: dict[int | str, Any] = {
            number: score.to_dict() for number, score in enumerate(self.clusters, 1)
        }
        return {**clusters, "weighted mean": self._means(), "whole log": self.whole.to_dict()}

    def _table(self, columns: dict[str, str]) -> str:
        rows = [[str(name), *cells] for name, cells in self.cells(columns).items()]
        texts = 1 + len(columns.keys() & {"label", "name"})
        return text_table(["cluster", *columns.values()], rows, texts)


def text_table(header: list[str], rows: list[list[str]], texts: int) -> str:
    """A table whose first `texts` columns are text, and whose others are figures."""
    for column in range(texts, len(header)):
        width = max(len(row[column]) for row in (header, *rows))
        for row in (header, *rows):
            row[column] = row[column].rjust(width)
    return table(header, rows)


def advice(remedy: dict[str, Any]) -> str:
    """The sentence that proposes these options, if there are any."""
    words = []
    for name, value in remedy.items():
        is_keyword = spell(name).endswith("=")
        words.append(f"{name}={value!r}" if is_keyword else f"{spell(name)} {value}")
    return f"For models that can be read on a page, use {' and '.join(words)}." if words else ""


def shown(measure: str, value: Any) -> str:
    """A figure as a table shows it: a share in percent, and a mean of counts rounded."""
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    if measure.endswith("_share"):
        return percentage(value)
    return f"{value:,.0f}" if measure in COUNTS or isinstance(value, int) else f"{value:.3f}"


def _svg_file(net: Net) -> bytes:
    return export.picture(net).encode()
