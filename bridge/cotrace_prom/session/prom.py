"""`ProM`: ProM's logs, plugins, miners and conformance checker, from Python."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import jpype

import cotrace
from cotrace import InputError, Log, Net, Result
from cotrace.hosting import ClusterOptions, Options, language
from cotrace_prom import logs
from cotrace_prom.install.folder import Folder, Java
from cotrace_prom.miners import (
    Alignment,
    Miners,
    ProMEvaluation,
    ProMModel,
    ProMOptions,
    described,
    evaluate,
)
from cotrace_prom.session import jvm, xlogs
from cotrace_prom.wire import Progress


def _silent(*_: object) -> None:
    pass


@dataclass(frozen=True)
class MarkedNet:
    """ProM's `Petrinet` with its two `Marking`s."""

    net: Any
    initial: Any
    final: Any


class ProM:
    """A ProM within this Python, on Java 11 or later. Its folder defaults to PROM_HOME.

    A `source` is an `XLog` or anything that `cotrace.read` takes, with that call's options.
    `java_options` are such as `-Xmx8g`. Java can start only once in a process.
    """

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, *, java_options: Sequence[str] = ()
    ) -> None:
        self.folder = Folder.find(folder)
        jvm.boot(self.folder, java_options)
        java = replace(Java.find(self.folder, jvm.java_home()), options=tuple(java_options))
        self._miners = Miners(self.folder, java)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the miners' process, which otherwise ends with this one."""
        self._miners.stop()

    def read(self, source: Any, **options: Any) -> Any:
        """An `XLog` of a file in any format that cotrace reads, a DataFrame or a `Log`."""
        return xlogs.to_xlog(self.log(source, **options))

    def log(self, source: Any, **options: Any) -> Log:
        """cotrace's `Log`, for use in any of its calls. Its sublogs will be `XLog`s if it was."""
        if xlogs.is_xlog(source):
            return xlogs.to_log(source, **options)
        return cotrace.read(source, **options)

    def cluster(self, source: Any, *, progress: Progress = _silent, **options: Any) -> Result:
        """`cotrace.cluster`, which here takes an `XLog` too."""
        log, own = self._opened(source, options, ClusterOptions)
        return cotrace.cluster(log, progress=progress, **own)

    def sublogs(self, result: Result) -> list[Any]:
        """An `XLog` for each cluster of any result, named as the plugins name them."""
        log = xlogs.with_xlog(result.log)
        return xlogs.build(log, logs.clusters(result, logs.brief(log.name), log))

    def mine(self, source: Any, **options: Any) -> ProMModel:
        """Mine a Petri net with ProM, and check it against the log. Takes `ProMOptions`."""
        log, own = self._opened(source, options, ProMOptions)
        whole = evaluate(self._miners, log, [1] * len(log), ProMOptions(**own), _silent).whole
        return cast(ProMModel, whole.model)

    def check(self, net: Net, source: Any, *, to_end: bool = True, **options: Any) -> Alignment:
        """Run ProM's conformance checker on any net of cotrace's and any log.

        Without `to_end`, the net's runs need not reach its final marking.
        """
        log, own = self._opened(source, options, ProMOptions)
        checking = ProMOptions(**own)
        variants = language(checking.to_mine(log).traces)
        return self._miners.align(_needed(net), variants, checking, _silent, to_end=to_end)

    def evaluate(
        self, source: Any, labels: Any = None, *, progress: Progress = _silent, **options: Any
    ) -> ProMEvaluation:
        """`mine` each cluster and the whole log: the table of CoTraDiC's study.

        Give a result alone, or a source with any labels that `cotrace.evaluate` takes.
        """
        if isinstance(source, Result):
            source, labels = source.log, source if labels is None else labels
        if labels is None:
            raise InputError("there is no split to evaluate; give a result, or a log and labels")
        log, own = self._opened(source, options, ProMOptions)
        return evaluate(self._miners, log, labels, ProMOptions(**own), progress)

    def petrinet(self, net: Net) -> MarkedNet:
        """A net as ProM's own objects, for its other plugins."""
        spec = jvm.to_message(described(_needed(net)))
        return MarkedNet(*jvm.stub_class("Nets").build(spec))

    def call(self, name: str, *arguments: Any) -> list[Any]:
        """Run any plugin by its name in scripts, without a time limit; gives all its results."""
        try:
            with jvm.silenced():
                return jvm.call(name, *arguments)
        except jpype.JClass("java.util.concurrent.ExecutionException") as error:
            if isinstance(error.getCause(), jvm.stub_class("CotraceException")):
                raise InputError(str(error.getCause().getMessage())) from None
            raise

    def parameters(self, **options: Any) -> Any:
        """The parameters object that cotrace's plugins take in `call`."""
        parameters, array = jvm.stub_class("Parameters")(), jpype.JArray(jpype.JString)
        for name, value in options.items():
            several = isinstance(value, list | tuple)
            text = None if value is None else str(value)
            parameters.set(name, array([str(item) for item in value]) if several else text)
        return parameters

    def script(self, text: str) -> None:
        """Run a ProM script. The paths in it should be absolute."""
        with jvm.silenced():
            engine = jvm.prom_class("contexts.scripting.ScriptExecutor")(jvm.context())
        engine.execute(text)

    def _opened(
        self, source: Any, options: dict[str, Any], wanted: type[Options]
    ) -> tuple[Log, dict[str, Any]]:
        """The log, and the options that are not about reading it."""
        own = wanted.picked_from(options)
        return self.log(source, **{name: options[name] for name in options.keys() - own}), own


def _needed(net: Net | None) -> Net:
    if not isinstance(net, Net):
        raise InputError(
            f"a net is needed, not {net!r:.60}; give the `net` of a model that has one"
        )
    return net
