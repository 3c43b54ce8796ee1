"""ProM's miners and conformance checker, in a Java process that is ended when one overruns.

A Java thread cannot be stopped safely, and Alpha++ may not end. `miners.bsh` is the other end.
"""

import queue
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from cotrace import Evaluation, InputError, Log, Net, hosting
from cotrace.hosting import EvaluateOptions, Ints, Language, Model, Progress, option
from cotrace_prom import wire
from cotrace_prom.install.folder import Folder, Java, is_verbose
from cotrace_prom.install.package import PackageList
from cotrace_prom.wire import JAR, Message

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
_PATIENT_SECONDS = 300
"""The limit for Java's start and for the net metrics, which take a second unless Java hangs."""
_TICK_SECONDS = 0.1
"""How often a wait calls `Waiting`, which bounds how long Cancel takes."""

Waiting = Callable[[], None]
"""Called again and again during a wait. Whatever it raises ends the work."""


def _nothing() -> None:
    pass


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
        self._process: _JavaProcess | None = None

    def model(self, log: Language, options: ProMOptions, waiting: Waiting = _nothing) -> ProMModel:
        """Mine a net, score it by token replay as CoTraDiC does, and have ProM check it."""
        return self.checked(self.mined(log, options, waiting), log, options, waiting)

    def mined(self, log: Language, options: ProMOptions, waiting: Waiting) -> ProMModel:
        """A net with the figures that every net has."""
        self._require(MINER_PACKAGES[options.miner], *([CHECKER_PACKAGE] if options.align else []))
        request = {"call": "mine", "miner": options.miner, "noise": options.noise, **_variants(log)}
        try:
            net = net_of(self._ask(request, options.time_limit, waiting))
        except _NoAnswer as reason:
            return ProMModel(problem=str(reason))
        return ProMModel.scored(net, log, metrics=self._metrics(net, waiting))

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
        self,
        net: Net,
        log: Language,
        options: ProMOptions,
        waiting: Waiting = _nothing,
        *,
        to_end: bool,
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
            self._process.end()
            self._process = None

    def _metrics(self, net: Net, waiting: Waiting) -> Metrics | None:
        if METRICS_PACKAGE not in PackageList(self._folder).installed():
            return None
        request = {"call": "measure", "net": described(net)}
        try:
            answer = self._ask(request, _PATIENT_SECONDS, waiting)
        except _NoAnswer:
            return None
        return Metrics(cardoso=float(answer["cardoso"]), density=float(answer["density"]))

    def _require(self, *names: str) -> None:
        installed = PackageList(self._folder).installed()
        if missing := [name for name in names if name not in installed]:
            raise InputError(
                f"this ProM lacks {' and '.join(missing)}; "
                "install that in ProM's Package Manager, and start ProM again"
            )

    def _ask(self, request: Message, limit: float, waiting: Waiting) -> Message:
        """One call. Starting Java, as after a call that overran, does not count in its time."""
        try:
            answer = self._started(waiting).ask(request, limit, waiting)
        except BaseException:
            self.stop()
            raise
        if "failure" in answer:
            raise _NoAnswer(f"ProM failed with {answer['failure']}")
        return answer

    def _started(self, waiting: Waiting) -> "_JavaProcess":
        if self._process is None:
            wanted = [*MINER_PACKAGES.values(), CHECKER_PACKAGE, METRICS_PACKAGE]
            jars = [str(JAR), *PackageList(self._folder).classpath(wanted)]
            command = self._java.command(
                self._folder, str(_SCRIPT), main="bsh.Interpreter", jars=jars
            )
            self._process = _JavaProcess(command, self._folder.path)
            try:
                self._process.answer(_PATIENT_SECONDS, waiting)
            except _NoAnswer as reason:
                raise InputError(
                    f"ProM's miners did not start ({reason}); run `cotrace prom doctor`"
                ) from None
        return self._process


class _JavaProcess:
    """A child that answers one request at a time, and ends when its input closes.

    Its first answer is empty, and says that it has started.
    """

    def __init__(self, command: list[str], folder: Path) -> None:
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if is_verbose() else subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent to act on
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin is not None
        self._requests = self._process.stdin
        self._answers: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()

    def ask(self, request: Message, limit: float, waiting: Waiting) -> Message:
        with suppress(OSError):  # the listener reports a process that has died
            wire.send(self._requests, wire.encode(request))
        return self.answer(limit, waiting)

    def answer(self, limit: float, waiting: Waiting) -> Message:
        deadline = time.monotonic() + limit
        while time.monotonic() < deadline:
            waiting()
            with suppress(queue.Empty):
                answer = self._answers.get(timeout=_TICK_SECONDS)
                if answer is None:
                    raise _NoAnswer("its process died, perhaps for lack of memory")
                return answer
        raise _NoAnswer(f"stopped at the time limit of {limit:g} s")

    def end(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._requests.close()
        self._process.wait()

    def _listen(self, stream: IO[bytes]) -> None:
        with stream:
            if wire.skip_to_greeting(stream):
                self._answers.put({})
            for frame in wire.frames(stream):
                self._answers.put(wire.decode(frame))
        self._answers.put(None)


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

    def names(numbers: Iterable[int]) -> list[str]:
        return [f"{number:09}" for number in numbers]  # these sort as the numbers do

    listed = description["transitions"]
    transitions = dict(zip(names(range(len(listed))), listed, strict=True))

    def arcs(side: str) -> list[tuple[str, str]]:
        return [(name, place) for name, each in transitions.items() for place in names(each[side])]

    return Net.named(
        places=names(range(int(description["places"]))),
        transitions={name: each["label"] for name, each in transitions.items()},
        inputs=arcs("inputs"),
        outputs=arcs("outputs"),
        initial=names(description["initial"]),
        final=names(description["final"]),
    )


def _variants(log: Language) -> Message:
    return {"variants": [{"trace": trace} for trace in log], "counts": _ints(tuple(log.values()))}


def _ints(numbers: tuple[int, ...]) -> Ints:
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
    """Have ProM mine each cluster of a split and the whole log, and then check each net."""

    def mine(names: Sequence[str], clusters: Sequence[Language]) -> list[ProMModel]:
        def waiting(work: str, place: int) -> Waiting:
            return partial(progress, f"{work} {names[place]}", place / len(clusters))

        places = range(len(clusters))
        mined = [miners.mined(clusters[i], options, waiting("mining", i)) for i in places]
        return [
            miners.checked(mined[i], clusters[i], options, waiting("checking", i)) for i in places
        ]

    return ProMEvaluation(**vars(hosting.evaluated(log, split, options, progress, mine)))
