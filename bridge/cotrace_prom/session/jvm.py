"""ProM within this Python, and the JPype transport by which its plugins call back."""

import atexit
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jpype
import jpype.config

from cotrace import InputError
from cotrace.hosting import unknown
from cotrace_prom import wire
from cotrace_prom.install.folder import (
    HEADLESS,
    NO_WARNINGS,
    OPEN_LOADERS,
    PROM_LOADER,
    Folder,
    is_verbose,
)
from cotrace_prom.install.package import PackageList
from cotrace_prom.wire import HEADLESS_JAR, JAR

_NO_FORCED_GC = "-XX:+DisableExplicitGC"
"""JPype orders a full collection whenever Python's memory grows: seconds, with a large log."""
_OPTIONS = (OPEN_LOADERS, NO_WARNINGS, _NO_FORCED_GC)

_running: list[Path] = []


def prom_class(name: str) -> Any:
    """One of ProM's classes, by its name after `org.processmining.`."""
    return jpype.JClass(f"org.processmining.{name}")


def stub_class(name: str) -> Any:
    """One of the stub's classes."""
    return jpype.JClass(f"cotrace.prom.{name}")


def context() -> Any:
    """A fresh plugin context."""
    return prom_class("contexts.cli.CLIPluginContext")(_global_context(), "cotrace")


def call(name: str, *arguments: Any) -> list[Any]:
    """Run a plugin by its name in scripts, and give all its results."""
    own, identifier = context(), prom_class("framework.util.StringUtils").getJavaIdentifier
    plugins = [(str(identifier(p.getName())), p) for p in own.getPluginManager().getAllPlugins()]
    for plugin in (plugin for known, plugin in plugins if known == name):
        for variant, types in enumerate(plugin.getParameterTypes()):
            if len(types) == len(arguments) and all(map(_is_a, types, arguments)):
                result = plugin.invoke(variant, own.createChildContext(name), *arguments)
                result.synchronize()
                return list(result.getResults())
    if name not in dict(plugins):
        raise unknown("plugin", name, sorted(dict(plugins)))
    raise InputError(f"no variant of {name} takes these arguments; see ProM's list of plugins")


def _is_a(java_type: Any, value: Any) -> bool:
    return bool(java_type.isInstance(value))


@cache
def _global_context() -> Any:
    return prom_class("contexts.cli.CLIContext")()


def boot(folder: Folder, java_options: Sequence[str] = ()) -> None:
    """Start ProM without a window, unless it runs already. A process can hold one, once."""
    if _running == [folder.path]:
        return
    with contextlib.chdir(folder.path):
        _start(folder, [*HEADLESS, *java_options])
        with silenced():
            _boot(
                jpype.JClass("cotrace.headless.Script"), prom_class("contexts.cli.CLIPluginContext")
            )


def show_window(folder: Folder) -> None:
    """Open ProM's window, whose closing ends the process."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("there is no screen (DISPLAY is not set); run this on a desktop")
    os.chdir(folder.path)
    _start(folder, [])

    def open_window() -> None:
        _boot(prom_class("contexts.uitopia.UI"), prom_class("contexts.uitopia.UIPluginContext"))

    if sys.platform == "darwin":
        jpype.setupGuiEnvironment(open_window)
    else:
        open_window()
        threading.Event().wait()


def _start(folder: Folder, options: Sequence[str]) -> None:
    if jpype.isJVMStarted():
        where = f" for the ProM in {_running[0]}" if _running else ""
        raise InputError(f"this Python has started Java already{where}; use a new Python process")
    PackageList(folder)
    classpath = [*folder.classpath(), str(HEADLESS_JAR)]
    # Where a path is not ASCII, JPype insists on its own class loader, which serves ProM too.
    loader = [PROM_LOADER] if "".join([jpype.__file__, *classpath]).isascii() else []
    # ProM leaves threads behind, for which Java would wait when Python ends.
    jpype.config.destroy_jvm = False
    try:
        with _own_signals():
            jpype.startJVM(*loader, *_OPTIONS, *options, classpath=classpath)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"starting ProM from Python takes Java 11 or later ({str(error).strip()}); "
            "install one and set JAVA_HOME to it"
        ) from error
    _running.append(folder.path)
    # With Java left running, this thread would call into a Python that is shutting down.
    atexit.register(jpype.JClass("org.jpype.ref.JPypeReferenceQueue").getInstance().stop)
    # Before any package, so that this Python's own stub is the one that ProM loads.
    prom_class("framework.util.PathHacker").addJar(_jar_url())


@contextlib.contextmanager
def _own_signals() -> Iterator[None]:
    """Take back the handlers that Java replaces: JPype's own crashes on SIGTERM."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    if threading.current_thread() is threading.main_thread():
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


def _boot(main: Any, context_kind: Any) -> None:
    try:
        stub_class("Bridge").hostedBy(_transport())
        prom_class("framework.boot.Boot").boot(main.class_, context_kind.class_, [])
    except jpype.JException as error:
        raise InputError(f"ProM did not start ({error}); run `cotrace prom doctor`") from error


def _jar_url() -> Any:
    return jpype.JClass("java.io.File")(str(JAR)).toURI().toURL()


class _Cancelled(BaseException):
    """The user pressed Cancel."""


class _Host:
    """The stub's `Transport`, within this process."""

    def exchange(self, request: Any, monitor: Any) -> bytes:
        from cotrace_prom.plugin.handler import handle

        def progress(stage: str, share: float) -> None:
            if not monitor.report(stage, float(share)):
                raise _Cancelled

        try:
            return handle(_from_java(request), progress)
        except _Cancelled:
            return b""


@cache
def _transport() -> Any:
    """Cached, since Java's reference alone does not keep a proxy alive."""
    return jpype.JProxy(stub_class("Transport"), inst=_Host())


def java_home() -> str:
    """Where the running Java is installed."""
    return str(jpype.JClass("java.lang.System").getProperty("java.home"))


def to_message(message: wire.Message) -> Any:
    """A message as the stub's `Message`."""
    return stub_class("Wire").decode(wire.encode(message))


def from_message(message: Any) -> wire.Message:
    """The stub's `Message` as a message."""
    return wire.decode(_from_java(stub_class("Wire").encode(message)))


def _from_java(array: Any) -> bytes:
    """A Java byte array, copied in one step."""
    return memoryview(array).tobytes()


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Drop what ProM prints about itself, unless COTRACE_PROM_VERBOSE is set."""
    system = jpype.JClass("java.lang.System")
    out, err = system.out, system.err
    if not is_verbose():
        sink = jpype.JClass("java.io.OutputStream").nullOutputStream()
        nowhere = jpype.JClass("java.io.PrintStream")(sink)
        system.setOut(nowhere)
        system.setErr(nowhere)
    try:
        yield
    finally:
        system.setOut(out)
        system.setErr(err)
