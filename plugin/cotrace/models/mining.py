"""Mining and scoring clusters, in worker processes that hold pm4py.

pm4py's miners are fed with counted variants in place of a log of events.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any, Self

from cotrace._utils.errors import InputError
from cotrace._utils.parallel import cores, is_spread, spread_map
from cotrace._utils.processes import Unfinished, Workers
from cotrace._utils.progress import Progress, silent
from cotrace.models.conformance import RECENT_NETS, Conformance, Language, replay
from cotrace.models.net import Complexity, Net
from cotrace.models.options import ModelOptions

Tree = tuple[Any, str | None, tuple["Tree", ...]]
"""A process tree's operator, label and children, in a form that can be a cache's key."""

SCORES = tuple(field.name for field in fields(Conformance))
COUNTS = tuple(field.name for field in fields(Complexity))
MEASURES = (*SCORES, *COUNTS)

MOST_WORKERS = 4
"""Bounds the pool's memory: each worker was measured at about 200 MB."""

_READABLE_ARCS = 200
"""Around this size, a net that is shrunk to a sheet of A4 has letters of under five points."""

POOL = Workers("pm4py", __name__, most=min(cores(), MOST_WORKERS))


@dataclass(frozen=True, kw_only=True)
class Model:
    """A cluster's net with its scores, or else the `problem` that left it without one.

    A `remark` tells how the net differs from what was asked for. A subclass with further measures
    adds them to `figures` and `notices`.
    """

    net: Net | None = None
    conformance: Conformance | None = None
    complexity: Complexity | None = None
    problem: str | None = None
    remark: str | None = None

    @classmethod
    def scored(cls, net: Net, variants: Language, **more: Any) -> Self:
        """Any net with its scores on these variants, and with `more` fields."""
        return cls(net=net, conformance=replay(net, variants), complexity=net.complexity(), **more)

    def figures(self) -> dict[str, Any]:
        """Every measure by name, None where it is missing, with the problem and the remark."""
        figures = dict.fromkeys(MEASURES)
        for part in (self.conformance, self.complexity):
            if part is not None:
                figures.update(vars(part))
        return {**figures, "problem": self.problem, "remark": self.remark}

    @property
    def notices(self) -> list[str]:
        """What is missing and why, each worded to follow "cluster 2 has"."""
        if self.problem:
            return [f"no model: {self.problem}"]
        if self.conformance and self.conformance.precision is None:
            return ["no precision or F-score: its net cannot start, as no activity is enabled"]
        return [self.remark] if self.remark else []

    @property
    def is_readable(self) -> bool:
        """Whether there is a net, and it is small enough to read on a page."""
        return self.complexity is not None and self.complexity.arcs <= _READABLE_ARCS


Mine = Callable[[Sequence[Language]], Sequence[Model]]
"""Gives a scored model for each cluster."""


def prepare(workers: int = 1) -> None:
    """Have pm4py load in the background, unless mining is to happen on other machines."""
    if is_spread():
        return
    if find_spec("pm4py") is None:
        raise InputError('mining needs pm4py, which is not installed; run: pip install "pm4py<2.8"')
    POOL.warm(workers)


def on_commonest(mine: Mine, clusters: Sequence[Language], activities: int | None) -> list[Model]:
    """Mine each cluster with all but its commonest `activities` taken out of its cases."""
    if activities is None:
        return list(mine(clusters))
    shortened = [_shortened(variants, activities) for variants in clusters]
    return list(map(_with_shares_of_whole_cases, mine(shortened), clusters, shortened))


def _shortened(variants: Language, activities: int) -> Language:
    """The variants with only the activities that have the most events. Ties go by name."""
    events = _windows(variants, 0)
    commonest = sorted(events, key=lambda name: (-events[name], name))[:activities]
    kept = {activity for (activity,) in commonest}
    shortened: Counter[tuple[str, ...]] = Counter()
    for trace, cases in variants.items():
        shortened[tuple(filter(kept.__contains__, trace))] += cases
    return shortened


def _with_shares_of_whole_cases(model: Model, variants: Language, shortened: Language) -> Model:
    """The model of the `shortened` variants, with the shares that it has of the whole ones."""
    if model.net is None or model.conformance is None:
        return model
    intact = {trace: cases for trace, cases in variants.items() if trace in shortened}
    fitting_cases = replay(model.net, intact).fitting_share * sum(intact.values())
    kept_share = events_of(shortened) / events_of(variants) if any(variants) else 1.0
    conformance = replace(
        model.conformance,
        event_share=model.conformance.event_share * kept_share,
        fitting_share=round(fitting_cases) / sum(variants.values()),
        shortened_fitting_share=model.conformance.fitting_share,
    )
    return replace(model, conformance=conformance)


def events_of(variants: Language) -> int:
    """The number of events in the cases of these variants."""
    return sum(len(trace) * cases for trace, cases in variants.items())


def mine(clusters: Sequence[Language], options: ModelOptions, progress: Progress) -> list[Model]:
    """Mine and score each cluster within the time limit. The arguments can be pickled."""
    plain = ModelOptions.among(vars(options))
    if is_spread():
        models: list[Model] = []
        for model in spread_map(partial(_mine_one, plain), clusters):
            progress("mining", len(models) / len(clusters))
            models.append(model)
        return models
    tasks = [partial(_in_worker, variants, plain) for variants in clusters]
    answers = POOL.map(tasks, limit=options.time_limit, progress=progress, stage="mining")
    return [Model(problem=str(a)) if isinstance(a, Unfinished) else a for a in answers]


def _mine_one(options: ModelOptions, variants: Language) -> Model:
    """On another machine, whose own workers keep the time limit and the hash seed."""
    return mine([variants], options, silent)[0]


def _in_worker(variants: Language, options: ModelOptions) -> Model:
    from cotrace.models import _pm4py_patches, _split_miner

    _pm4py_patches.install()
    try:
        if options.miner == "split" and any(variants):
            net, remark = _split_miner.discover(variants)
        else:
            net, remark = discover(variants, options), None
    except ImportError:
        raise
    except Exception as error:
        return Model(problem=f"pm4py's {options.miner} miner failed with {error!r}")
    return Model.scored(net, variants, remark=remark)


def discover(variants: Language, options: ModelOptions) -> Net:
    """The net that pm4py's `discover_petri_net_*` gives for a log with these variants."""
    if options.miner == "inductive" or not any(variants):
        return _inductive(variants, options.noise)
    if options.miner == "heuristics":
        return _from_pm4py(*_heuristics(variants))
    return _from_pm4py(*_alpha(variants))


def _inductive(variants: Language, noise: float) -> Net:
    from pm4py.algo.discovery.inductive.dtypes.im_ds import IMDataStructureUVCL
    from pm4py.algo.discovery.inductive.variants import im, imf

    settings = {"noise_threshold": noise, "multiprocessing": False}
    miner = imf.IMFUVCL(settings) if noise else im.IMUVCL(settings)
    tree = miner.apply(IMDataStructureUVCL(Counter(variants)), settings)
    return _net_of_tree(_as_tuples(tree))


def _as_tuples(tree: Any) -> Tree:
    return tree.operator, tree.label, tuple(map(_as_tuples, tree.children))


@lru_cache(maxsize=RECENT_NETS)
def _net_of_tree(root: Tree) -> Net:
    from pm4py.objects.conversion.process_tree.variants import to_petri_net
    from pm4py.objects.process_tree.obj import ProcessTree
    from pm4py.objects.process_tree.utils import generic

    def built(node: Tree, parent: Any) -> Any:
        operator, label, children = node
        tree = ProcessTree(operator, parent, label=label)
        tree.children = [built(child, tree) for child in children]
        return tree

    tree = generic.fold(built(root, None))
    generic.tree_sort(tree)
    return _from_pm4py(*to_petri_net.apply(tree))


def _heuristics(variants: Language) -> Any:
    from pm4py.algo.discovery.heuristics.variants import classic
    from pm4py.objects.conversion.heuristics_net.variants import to_petri_net

    occurrences = {activity: count for (activity,), count in _windows(variants, 0).items()}
    found = classic.apply_heu_dfg(
        _windows(variants, 0, 1),
        activities=list(occurrences),
        activities_occurrences=occurrences,
        start_activities=_ends(variants, 0),
        end_activities=_ends(variants, -1),
        dfg_window_2=_windows(variants, 0, 2),
        freq_triples=_windows(variants, 0, 1, 2),
    )
    return to_petri_net.apply(found)


def _alpha(variants: Language) -> Any:
    from pm4py.algo.discovery.alpha.variants import classic

    return classic.apply_dfg_sa_ea(
        _windows(variants, 0, 1), _ends(variants, 0), _ends(variants, -1)
    )


def _windows(variants: Language, *offsets: int) -> Counter[tuple[str, ...]]:
    """How often each tuple of activities stands at these offsets from an event."""
    counts: Counter[tuple[str, ...]] = Counter()
    for trace, cases in variants.items():
        for window in zip(*(trace[offset:] for offset in offsets), strict=False):
            counts[window] += cases
    return counts


def _ends(variants: Language, position: int) -> Counter[str]:
    """How many cases have each activity first (position 0) or last (-1)."""
    counts: Counter[str] = Counter()
    for trace, cases in variants.items():
        if trace:
            counts[trace[position]] += cases
    return counts


def _from_pm4py(net: Any, initial: Any, final: Any) -> Net:
    # pm4py builds names from activities, so two parts can share one.
    name = {part: f"{part.name}\0{id(part)}" for part in (*net.places, *net.transitions)}
    return Net.named(
        places=[name[place] for place in net.places],
        transitions={name[t]: t.label for t in net.transitions},
        inputs=[(name[t], name[arc.source]) for t in net.transitions for arc in t.in_arcs],
        outputs=[(name[t], name[arc.target]) for t in net.transitions for arc in t.out_arcs],
        initial=[name[place] for place in initial.elements()],
        final=[name[place] for place in final.elements()],
    )
