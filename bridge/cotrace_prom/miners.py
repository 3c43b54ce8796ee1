"""ProM's miners and conformance checker, in a Java process that is ended when one overruns.

A Java thread cannot be stopped safely, and Alpha++ may not end. `miners.bsh` is the other end.
"""

import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cotrace import Evaluation, InputError, Log, Net
from cotrace.hosting import EvaluateOptions, Model, evaluated, option
from cotrace_prom import wire
from cotrace_prom.install.folder import Folder, Java, is_verbose
from cotrace_prom.install.package import PackageList
from cotrace_prom.wire import JAR, Message, Progress

MINER_PACKAGES = {
    "alpha++": "AlphaMiner",
    "heuristics": "HeuristicsMiner",
    "inductive": "InductiveMinerDeprecated",
}
MINER_NAMES = {
    "alpha++": "Alpha++",
    "heuristics": "Heuristics Miner",
    "inductive": "Inductive Miner",
}
CHECKER_PACKAGE, METRICS_PACKAGE = "PNetReplayer", "PNAnalysis"

_SCRIPT = Path(__file__).with_suffix(".bsh")
_START_SECONDS = 300
"""The limit for Java's start, which takes a second unless Java hangs."""
_TICK_SECONDS = 0.1
"""How often a wait calls `Waiting`, which bounds how long Cancel takes."""

Language = Mapping[tuple[str, ...], int]
"""Each variant with its number of cases."""
Waiting = Callable[[], None]
"""Called again and again during a wait. Whatever it raises ends the work."""


@dataclass(frozen=True, kw_only=True)
class ProMOptions(EvaluateOptions):
    """How ProM mines and checks a model. The time limit holds for each step."""

    miner: str = option("alpha++", "ProM's discovery algorithm", choices=tuple(MINER_PACKAGES))
    align: bool = option(True, "run ProM's conformance checker on each model")
    max_states: int = option(
        200_000, "the most states that the checker visits for a trace", minimum=1, metavar="N"
    )


@dataclass(frozen=True, kw_only=True)
class Alignment:
    """What ProM's checker found: the mean trace fitness, or the `problem` that left none.

    `by_trace` has each variant's moves, as `Alignments.java` describes them.
    """

    fitness: float | None = None
    problem: str | None = None
    by_trace: Mapping[tuple[str, ...], Message] = field(
        default_factory=dict, repr=False, compare=False
    )


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """Those of ProM's Petri-net metrics that need no state space."""

    cardoso: float
    density: float


_NOT_ALIGNED = Alignment()


@dataclass(frozen=True, kw_only=True)
class ProMModel(Model):
    """A model with what ProM's checker and metrics say of it.

    An `alignment` runs to the final marking, which Alpha++'s nets often cannot reach; a
    `prefix_alignment` may stop anywhere, and so never has more deviations. Its fitness can still
    be the lower one: ProM divides by the trace's length alone, not by that plus the shortest run.
    """

    alignment: Alignment = _NOT_ALIGNED
    prefix_alignment: Alignment = _NOT_ALIGNED
    metrics: Metrics | None = None

    def figures(self) -> dict[str, Any]:
        """Every measure by name, ProM's among them."""
        return {
            **super().figures(),
            "alignment_fitness": self.alignment.fitness,
            "prefix_fitness": self.prefix_alignment.fitness,
            "cardoso": self.metrics.cardoso if self.metrics else None,
            "density": self.metrics.density if self.metrics else None,
            "alignment_problem": self.alignment.problem,
            "prefix_problem": self.prefix_alignment.problem,
        }

    @property
    def notices(self) -> list[str]:
        """Which figures are missing and why, each worded to follow "cluster 2 has"."""
        problems = {"alignment": self.alignment.problem, "prefix": self.prefix_alignment.problem}
        unaligned = [f"no {kind} fitness: {why}" for kind, why in problems.items() if why]
        return super().notices + unaligned


class _NoAnswer(Exception):
    """A call failed in ProM, passed its time limit, or lost its process."""


class Miners:
    """The miners of the ProM in `folder`. Their process starts when it is needed."""

    def __init__(self, folder: Folder, java: Java) -> None:
        self._folder = folder
        self._java = java
        self._process: Any = None

    def mined(self, log: Language, options: ProMOptions, waiting: Waiting) -> ProMModel:
        """A net, scored by token replay as in CoTraDiC, and measured if ProM has the package."""
        self._require(MINER_PACKAGES[options.miner], *([CHECKER_PACKAGE] if options.align else []))
        request = {"call": "mine", "miner": options.miner, "noise": options.noise, **_variants(log)}
        request["measure"] = METRICS_PACKAGE in PackageList(self._folder).installed()
        try:
            answer = self._ask(request, options.time_limit, waiting)
        except _NoAnswer as reason:
            return ProMModel(problem=str(reason))
        metrics = None
        if "density" in answer:
            metrics = Metrics(cardoso=float(answer["cardoso"]), density=float(answer["density"]))
        return ProMModel.scored(net_of(answer), log, metrics=metrics)

    def checked(
        self, model: ProMModel, log: Language, options: ProMOptions, waiting: Waiting
    ) -> ProMModel:
        """The model with its alignments, if the options ask for them."""
        net = model.net
        if net is None or not options.align:
            return model
        return replace(
            model,
            alignment=self.align(net, log, options, waiting, to_end=True),
            prefix_alignment=self.align(net, log, options, waiting, to_end=False),
        )

    def align(
        self, net: Net, log: Language, options: ProMOptions, waiting: Waiting, *, to_end: bool
    ) -> Alignment:
        """Align each trace with a run of the net, which with `to_end` must reach the final marking.

        Each visible move that is out of step costs 1.
        """
        self._require(CHECKER_PACKAGE)
        states = f"{options.max_states:,} states"
        request = {"call": "align", "net": described(net), "to_end": to_end}
        request["max_states"] = options.max_states

        def check(traces: Language) -> Message:
            return self._ask({**request, **_variants(traces)}, options.time_limit, waiting)

        try:
            if to_end and int(check({(): 1})["aligned"]) == 0:
                problem = f"no run of the net gets to its end, or none within {states}"
                return Alignment(problem=problem)
            answer = check(log)
        except _NoAnswer as reason:
            return Alignment(problem=str(reason))
        if unaligned := sum(log.values()) - int(answer["aligned"]):
            return Alignment(problem=f"{unaligned:,} of the cases need more than {states}")
        traces, ends = list(log), np.cumsum(list(log.values()))
        by_trace = {
            traces[variant]: alignment
            for alignment in answer["alignments"]
            for variant in np.unique(np.searchsorted(ends, alignment["cases"], "right"))
        }
        return Alignment(fitness=float(answer["fitness"]), by_trace=by_trace)

    def stop(self) -> None:
        """End the process. A later call starts another."""
        if self._process is not None:
            process, self._process = self._process, None
            with suppress(OSError), process:  # leaving closes its pipes
                process.kill()

    def _require(self, *names: str) -> None:
        installed = PackageList(self._folder).installed()
        if missing := [name for name in names if name not in installed]:
            raise InputError(
                f"this ProM lacks {' and '.join(missing)}; "
                "install that in ProM's Package Manager, and start ProM again"
            )

    def _ask(self, request: Message, limit: float, waiting: Waiting) -> Message:
        """One call. Starting Java, as after a call that overran, does not count in its time."""
        if self._process is None:
            self._start(waiting)
        process = self._process

        def exchange() -> bytes | None:
            wire.send(process.stdin, wire.encode(request))
            return next(wire.frames(process.stdout), None)

        answer = wire.decode(self._awaited(exchange, limit, waiting))
        if "failure" in answer:
            raise _NoAnswer(f"ProM failed with {answer['failure']}")
        return answer

    def _start(self, waiting: Waiting) -> None:
        wanted = [*MINER_PACKAGES.values(), CHECKER_PACKAGE, METRICS_PACKAGE]
        jars = [str(JAR), *PackageList(self._folder).classpath(wanted)]
        self._process = subprocess.Popen(
            self._java.command(self._folder, str(_SCRIPT), main="bsh.Interpreter", jars=jars),
            cwd=self._folder.path,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if is_verbose() else subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent to act on
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        greeting = partial(wire.skip_to_greeting, self._process.stdout)
        try:
            self._awaited(greeting, _START_SECONDS, waiting)
        except _NoAnswer as reason:
            remedy = "run `cotrace prom doctor`"
            raise InputError(f"ProM's miners did not start ({reason}); {remedy}") from None

    def _awaited(self, read: Callable[[], Any], limit: float, waiting: Waiting) -> Any:
        """What `read` gets from the process, which is ended if that is nothing, or too late."""
        deadline = time.monotonic() + limit
        with ThreadPoolExecutor(1) as thread:
            reading = thread.submit(read)
            try:
                waiting()
                while not wait([reading], _TICK_SECONDS).done:
                    if time.monotonic() > deadline:
                        raise _NoAnswer(f"stopped at the time limit of {limit:g} s")
                    waiting()
                if reading.exception() or not reading.result():
                    raise _NoAnswer("its process died, perhaps for lack of memory")
            except BaseException:
                self.stop()
                raise
        return reading.result()


def described(net: Net, name: str = "cotrace") -> Message:
    """A net as `Nets.java` builds it."""
    transitions = [
        {"label": each.label, "inputs": _ints(each.inputs), "outputs": _ints(each.outputs)}
        for each in net.transitions
    ]
    markings = {"initial": _ints(net.initial), "final": _ints(net.final)}
    return {"name": name, "places": net.places, "transitions": transitions, **markings}


def net_of(description: Message) -> Net:
    """The net that `Nets.java` describes, with its parts in cotrace's order."""
    listed = dict(enumerate(description["transitions"]))

    def arcs(side: str) -> list[tuple[int, int]]:
        return [(number, place) for number, each in listed.items() for place in each[side]]

    return Net.named(
        places=range(int(description["places"])),
        transitions={number: each["label"] for number, each in listed.items()},
        inputs=arcs("inputs"),
        outputs=arcs("outputs"),
        initial=description["initial"],
        final=description["final"],
    )


def _variants(log: Language) -> Message:
    return {"variants": [{"trace": trace} for trace in log], "counts": _ints(tuple(log.values()))}


def _ints(numbers: tuple[int, ...]) -> Any:
    return np.array(numbers, np.int32)


_HEADINGS = {
    "alignment_fitness": "alignment fitness",
    "prefix_fitness": "prefix fitness",
    "cardoso": "Cardoso",
    "density": "density",
}
"""The measures that ProM adds."""


@dataclass(frozen=True, kw_only=True, repr=False)
class ProMEvaluation(Evaluation):
    """An evaluation with ProM's figures added. `fitness` is by token replay, as in the paper."""

    @property
    def alignment_fitness(self) -> float | None:
        """The mean trace fitness by ProM's conformance checker."""
        return self.mean("alignment_fitness")

    @property
    def prefix_fitness(self) -> float | None:
        """The same, for runs of the net that need not reach its final marking."""
        return self.mean("prefix_fitness")

    def __repr__(self) -> str:
        return f"{self._table(_HEADINGS)}\n\n{self.tables()}"

    def _means(self) -> dict[str, Any]:
        return {**super()._means(), **{name: self.mean(name) for name in _HEADINGS}}


def evaluate(
    miners: Miners, log: Log, split: Any, options: ProMOptions, progress: Progress
) -> ProMEvaluation:
    """Have ProM mine each cluster of a split and the whole log, and then check each net.

    Those with the fewest variants come first, and the progress has the figures so far. So a miner
    that does not end on a large cluster keeps no figure of a small one waiting.
    """

    def mine(titles: Sequence[str], clusters: Sequence[Language]) -> list[ProMModel]:
        order = sorted(range(len(clusters)), key=lambda place: len(clusters[place]))
        models: dict[int, ProMModel] = {}

        def waiting(work: str, place: int) -> Waiting:
            stage = f"{work} {titles[place]}{_so_far(titles, models)}"
            return partial(progress, stage, order.index(place) / len(order))

        for place in order:
            models[place] = miners.mined(clusters[place], options, waiting("mining", place))
        for place in order:
            model, variants = models[place], clusters[place]
            models[place] = miners.checked(model, variants, options, waiting("checking", place))
        return [models[place] for place in sorted(models)]

    return ProMEvaluation(**vars(evaluated(log, split, options, progress, mine)))


def _so_far(titles: Sequence[str], models: Mapping[int, ProMModel]) -> str:
    known = [
        f"{titles[place]} {model.conformance.fitness:.3f}"
        for place, model in sorted(models.items())
        if model.conformance
    ]
    return f" (token fitness so far: {', '.join(known)})" if known else ""
