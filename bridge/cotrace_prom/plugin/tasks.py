"""What each plugin and each of the viewer's buttons does: its call into the core."""

import json
import shutil
import tempfile
import webbrowser
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import cotrace
from cotrace import InputError, Log, Position, Result
from cotrace.hosting import (
    ClusterOptions,
    IndexOptions,
    OneOffIndex,
    Option,
    Options,
    SaveOptions,
    SummaryOptions,
    describe,
    free_key,
    history,
    spell,
)
from cotrace_prom import logs
from cotrace_prom.install.folder import Folder, Java
from cotrace_prom.miners import Miners, ProMOptions, evaluate
from cotrace_prom.plugin import answers, dialogs, naming, result_dialogs, scores
from cotrace_prom.plugin.call import (
    Call,
    EditOptions,
    ExampleOptions,
    Given,
    LogOptions,
    PlaceOptions,
    QueryOptions,
    ReportOptions,
    TopOptions,
)
from cotrace_prom.plugin.forms import Dialog
from cotrace_prom.wire import Message


@dataclass(frozen=True)
class Task:
    """`run` gives a split, or else its answer to ProM. It takes the options of `classes`.

    `step` says in a few words how a split was made, for its name in the workspace.
    """

    run: Callable[[Call], Result | Message]
    classes: tuple[type[Options], ...] = ()
    dialog: Callable[[Call, Message], Dialog] | None = None
    step: Callable[[Call, Result], str] = lambda call, result: ""

    @property
    def options(self) -> tuple[Option, ...]:
        """The options that it takes."""
        return describe(*self.classes)


def _cluster(call: Call, **fixed: str) -> Result:
    options = {**ClusterOptions.picked_from(call.given), **fixed}
    return cotrace.cluster(call.log, progress=call.progress, **options)


def _cluster_by_edit_distance(call: Call) -> Result:
    return _cluster(call, method="hierarchical")


def _cluster_by_examples(call: Call) -> Result:
    if not call.given.get("examples"):
        raise InputError("name some of the cases first")
    return _cluster(call)


def _apply(call: Call) -> Result:
    path = Path(_needed(call, "folder")).expanduser()
    with tempfile.TemporaryDirectory() as scratch:
        if zipfile.is_zipfile(path):
            Path(scratch, "model.json").write_bytes(_member(path, "model.json"))
            path = Path(scratch)
        model = cotrace.load(path)
    running = PlaceOptions.among(call.given).running
    return model.apply(call.log, running=running, progress=call.progress)


def _import(call: Call) -> Result:
    """The split of an exported zip, whose logs ProM has read and joined."""
    summary = json.loads(_member(Path(_needed(call, "file")), "summary.json"))
    names = [summary["names"][int(part["name"]) - 1] for part in call.source.parts]
    numbers = [int(part["name"]) for part in call.source.parts]
    options = {name: value for name, value in summary["options"].items() if value}
    log = replace(call.source.log(options), path=Path(summary["log"]))
    return joined(log, call.source.parts, options, numbers, names)


def joined(
    log: Log,
    parts: Sequence[Message],
    options: Given,
    numbers: Sequence[int] = (),
    names: Sequence[str] = (),
) -> Result:
    """The split of a log that was joined from its clusters, under their own names or these."""
    sizes = [int(part["size"]) for part in parts]
    labels = np.repeat(numbers or range(1, len(sizes) + 1), sizes)
    shown = {name: options.get(name, ()) for name in ("ignore", "measure")}
    result = cotrace.from_labels(log, labels, **shown)
    firsts = np.cumsum(sizes) - sizes
    names = names or [part["name"] for part in parts]
    named = zip(firsts, sizes, names, strict=True)
    own = ((first, name) for first, size, name in named if size and names.count(name) == 1)
    return result.rename({int(result.labels[first]): name for first, name in own if name})


def _member(archive: Path, name: str) -> bytes:
    with zipfile.ZipFile(archive) as opened:
        if name not in opened.namelist():
            raise InputError(f"{archive} lacks {name}; choose the zip of a cotrace clustering")
        return opened.read(name)


def _changes(call: Call) -> Message:
    options = ClusterOptions(ignore=call.given.get("ignore", ()))
    return answers.changes(call.log, history(call.log, options, call.progress), call)


def _maps(call: Call) -> Message:
    drawn = answers.maps_of(call.earlier, _needed(call, "maps"), _needed(call, "level"), call)
    return {**drawn, "text": ""}


def _compare(call: Call) -> Message:
    return answers.comparison(call.earlier, _needed(call, "cluster"), _needed(call, "other"), call)


def _at(call: Call) -> Result:
    return call.earlier.at(_needed(call, "k"), progress=call.progress)


def _split(call: Call) -> Result:
    return call.earlier.split(_needed(call, "cluster"), progress=call.progress)


def _merge(call: Call) -> Result:
    return call.earlier.merge(*EditOptions.among(call.given).clusters)


def _rename(call: Call) -> Result:
    return call.earlier.rename({_needed(call, "cluster"): _needed(call, "name")})


def _alternative(call: Call) -> Result:
    number, alternatives = _needed(call, "alternative"), call.earlier.alternatives
    if number > len(alternatives):
        raise InputError(f"there is no alternative {number}; this result has {len(alternatives)}")
    return alternatives[number - 1]


def _evaluate(call: Call) -> Message:
    result, folder = call.earlier, Folder.find(call.prom)
    miners = Miners(folder, Java.find(folder, call.java))
    options = ProMOptions.among(call.given)
    try:
        judged = evaluate(miners, result.log, result, options, call.progress)
    finally:
        miners.stop()
    return scores.answer(result, judged, options, answers.origin_of(result, call))


def _tag(call: Call) -> Message:
    result = call.earlier
    log, key = result.log, free_key(result.log.as_read)
    codes = result.labels - 1
    numbers = logs.column(key, range(1, result.k + 1), codes, whole=True)
    names = logs.column(f"{key}:name", result.names, codes)
    name = f"{answers.origin_of(result, call)}, with the attribute {key}"
    tagged = logs.cut(log, name, tags=[numbers, names])
    return {"logs": [tagged], "text": f'The workspace now has "{name}".'}


def _report(call: Call) -> Message:
    page = call.earlier.report(progress=call.progress)
    descriptor, path = tempfile.mkstemp(prefix="cotrace-report-", suffix=".html")
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(page)
    webbrowser.open(Path(path).as_uri())
    said = f"If no browser opens: until ProM closes, the report is {path}"
    return {"temporary": path, "text": said}


def _save(call: Call) -> Message:
    folder = Path(_needed(call, "folder")).expanduser().absolute()
    _write_folder(call, folder)
    return {"text": f"Saved in {folder}"}


def _export(call: Call) -> Message:
    """ProM has made the file, and has asked before it replaces one."""
    file = Path(_needed(call, "file"))
    with tempfile.TemporaryDirectory() as scratch:
        _write_folder(call, Path(scratch, "clusters"))
        archive = shutil.make_archive(str(Path(scratch, "all")), "zip", Path(scratch, "clusters"))
        try:
            shutil.copyfile(archive, file)
        except OSError as error:
            raise InputError(f"cannot write {file}: {error.strerror}; choose another") from error
    return {"text": f"Saved in {file}"}


def _write_folder(call: Call, folder: Path) -> None:
    call.source.origin.load()  # if ProM must send the file, it does so before any work
    call.earlier.save(folder, progress=call.progress, **SaveOptions.picked_from(call.given))


def _summarize(call: Call) -> Message:
    options = SummaryOptions.picked_from(call.given)
    if not options.keys() & {"by", "topics", "topic_file"}:
        options["topics"] = dialogs.usual_topics(call.log)
    return answers.summary(cotrace.summarize(call.log, progress=call.progress, **options))


def _search(call: Call) -> Message:
    for rivals in (("case", "position", "trace"), ("nearest", "within")):
        named = [spell(name) for name in rivals if name in call.given]
        if len(named) > 1:
            raise InputError(f"give {named[0]} or {named[1]}, not both")
    asked = QueryOptions.among(call.given)
    index = OneOffIndex(call.log, progress=call.progress, **IndexOptions.picked_from(call.given))
    position = asked.position or 0
    query = asked.trace or asked.case or Position(position)
    if asked.within is None:
        matches = index.nearest(query, asked.nearest or 10, progress=call.progress)
    else:
        matches = index.within(query, asked.within, progress=call.progress)
    like = "the given trace" if asked.trace else asked.case or call.log.case_ids[position]
    return answers.search(call.log, like, index, query, matches)


def _outliers(call: Call) -> Message:
    call.progress("ranking", 0)
    return answers.outliers(call.log, TopOptions.among(call.given).top)


def _needed(call: Call, name: str) -> Any:
    """The checked value of an option that the task cannot do without."""
    [declared] = [option for option in describe(EditOptions, PlaceOptions) if option.name == name]
    if name not in call.given:
        raise InputError(f"fill in {spell(name)}")
    return declared.checked(call.given[name])


def _method(call: Call, result: Result) -> str:
    options = result.clustering.options
    method = options.select if options.method in (None, "pool") else options.method
    return f"by {_METHODS.get(str(method), method)}"


def _refined(words: str) -> Callable[[Call, Result], str]:
    """The step whose `words` name its options, and the `earlier` split."""

    def step(call: Call, result: Result) -> str:
        number = call.history[-1]["number"] if call.history else None
        clusters = "+".join(map(str, call.given.get("clusters", ())))
        said = words.format_map({**call.given, "clusters": clusters})
        return f"{said} in #{number}" if number else said

    return step


_METHODS = {"paper": "CoTraDiC", "hierarchical": "edit distance"}
_CLUSTERING = (ClusterOptions, ReportOptions, LogOptions)
_EDITING = (EditOptions, ReportOptions)

TASKS = {
    "cluster": Task(_cluster, _CLUSTERING, dialogs.cluster, _method),
    "cluster_by_edit_distance": Task(
        _cluster_by_edit_distance, _CLUSTERING, dialogs.cluster_by_edit_distance, _method
    ),
    "examples": Task(
        _cluster_by_examples,
        (ExampleOptions, *_CLUSTERING),
        naming.examples,
        lambda call, result: "by examples",
    ),
    "apply": Task(
        _apply,
        (PlaceOptions, ReportOptions, LogOptions),
        dialogs.apply,
        lambda call, result: "by saved clusters",
    ),
    "import": Task(_import, (PlaceOptions,), None, lambda call, result: "imported"),
    "changes": Task(_changes, (ClusterOptions, LogOptions), dialogs.changes),
    "summarize": Task(_summarize, (SummaryOptions, LogOptions), dialogs.summarize),
    "search": Task(_search, (QueryOptions, IndexOptions, LogOptions), dialogs.search),
    "outliers": Task(_outliers, (TopOptions, LogOptions), dialogs.outliers),
    "evaluate": Task(_evaluate, (ProMOptions,), result_dialogs.evaluate),
    "at": Task(_at, _EDITING, result_dialogs.at, _refined("k={k}")),
    "split": Task(_split, _EDITING, None, _refined("{cluster} split")),
    "merge": Task(_merge, _EDITING, result_dialogs.merge, _refined("{clusters} merged")),
    "rename": Task(_rename, _EDITING, result_dialogs.rename, _refined("{cluster} renamed")),
    "alternative": Task(
        _alternative, _EDITING, result_dialogs.alternative, _refined("alternative {alternative}")
    ),
    "compare": Task(_compare, _EDITING, result_dialogs.compare),
    "maps": Task(_maps, _EDITING),
    "text": Task(lambda call: {"text": str(call.earlier)}),
    "tag": Task(_tag),
    "report": Task(_report),
    "save": Task(_save, (PlaceOptions, SaveOptions), result_dialogs.save),
    "export": Task(_export, (PlaceOptions,)),
}
