"""The pictures of docs/study.md."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

TINY = 0.02
"""A cluster with less than this share of the cases is tiny."""

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#555555", "#cc79a7")
_MARKERS = "os^Dv"
_LEAST_SPAN = 0.05


def by_k(runs, column, path):
    """A panel for each log, a line for each method: the mean over the seeds, and their range."""
    figure, panels = _grid(runs.log.nunique(), 3, height=2.5)
    for axes, (name, own) in zip(panels, runs.groupby("log", sort=False), strict=False):
        for style, (method, each) in enumerate(own.groupby("method", sort=False)):
            seeds = each.groupby("k")[column]
            mean, look = seeds.mean(), {"color": _COLOURS[style], "marker": _MARKERS[style]}
            axes.plot(mean, label=method, **look)
            axes.fill_between(
                mean.index, seeds.min(), seeds.max(), color=look["color"], alpha=0.12, lw=0
            )
            if column == "silhouette":
                axes.plot(mean[each.groupby("k").tiny.mean() > 0.5], ls="", mfc="white", **look)
        axes.set(title=name, xticks=sorted(own.k.unique()), xlabel="k", ylabel=column)
        if column == "seconds":
            axes.set_ylim(bottom=0)
    hollow = Line2D([], [], ls="", marker="o", color="black", mfc="white")
    hollow.set_label(f"most runs have a cluster under {TINY:.0%}")
    _save(figure, path, [hollow] * (column == "silhouette"))


def models(found, path):
    """A panel for each log: each method's fitness against its arcs."""
    figure, panels = _grid(found.log.nunique(), 4, height=2.8)
    methods = list(found.method.unique())
    for axes, (name, own) in zip(panels, found.groupby("log", sort=False), strict=False):
        for row in own.itertuples():
            number = methods.index(row.method)
            look = {"marker": f"${row.method[0]}$", "color": "#555555", "ms": 8, "mew": 0.3}
            if number < 4:
                colour = ("black", *_COLOURS)[number]
                look = {"marker": ("*" + _MARKERS)[number], "color": colour, "ms": 12 - number}
            axes.plot(row.arcs, row.fitness, ls="", label=row.method, alpha=0.8, **look)
        axes.set(title=name, xlabel="arcs", ylabel="token-replay fitness")
        axes.margins(0.15)
        _widen(axes)
    _save(figure, path)


def summaries(runs, columns, path):
    """A row of panels for each log, a line for each summary."""
    figure, panels = _grid(runs.log.nunique() * len(columns), len(columns), height=2.6)
    names, panels = list(runs.summary.unique()), iter(panels)
    for name, own in runs.groupby("log", sort=False):
        for column, axes in zip(columns, panels, strict=False):
            for summary, each in own.groupby("summary", sort=False):
                style = names.index(summary)
                look = {"color": _COLOURS[style], "marker": _MARKERS[style]}
                axes.plot(each.groupby("k")[column].mean(), label=summary, **look)
            axes.set(title=name, xticks=sorted(own.k.unique()), xlabel="k", ylabel=column)
            _widen(axes)
    _save(figure, path)


def _widen(axes):
    """Keep differences in the third decimal from filling a panel."""
    low, high = axes.get_ylim()
    margin = max(_LEAST_SPAN - (high - low), 0) / 2
    axes.set_ylim(low - margin, high + margin)


def _grid(count, columns, *, height):
    rows = -(-count // columns)
    figure = Figure((10, 0.5 + height * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _save(figure, path, extra=()):
    lines = (line for axes in figure.axes for line in axes.get_legend_handles_labels()[0])
    handles = [*{line.get_label(): line for line in lines}.values(), *extra]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False)
    figure.savefig(path, dpi=90)
