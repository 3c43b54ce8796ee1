"""What editors and type checkers see of the API is what the code takes.

To add an option: declare it in its layer's `options.py`, which gives the command line and ProM's
dialog. Add the keyword and a docstring entry to each call that `CALLS` lists with that class; a
reading option also goes into `ReadKeywords`. Then run `python docs/reference.py`.
"""

import ast
import doctest
import inspect
import pkgutil
import re
import shutil
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import cotrace
from cotrace._utils.options import describe
from cotrace.clustering.options import ClusterOptions, CompareOptions, SaveOptions
from cotrace.io.options import ReadKeywords, ReadOptions
from cotrace.models.options import EvaluateOptions
from cotrace.summaries.options import IndexOptions, SummaryOptions
from docs import reference

ROOT = Path(__file__).parents[1]
CALLS = {
    cotrace.read: ReadOptions,
    cotrace.cluster: ClusterOptions,
    cotrace.summarize: SummaryOptions,
    cotrace.evaluate: EvaluateOptions,
    cotrace.compare: CompareOptions,
    cotrace.TraceIndex: IndexOptions,
    cotrace.Result.save: SaveOptions,
}
UNDECLARED = {"progress", "dask", "splits", "summary"}
"""Keywords whose values the command line cannot express, so that no class declares them."""

FUNCTIONS = [item for name in cotrace.__all__ if inspect.isfunction(item := getattr(cotrace, name))]
TYPES = [item for name in cotrace.__all__ if inspect.isclass(item := getattr(cotrace, name))]


def name_of(call):
    return call.__qualname__


def literals(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return set(typing.get_args(annotation))
    return {value for part in typing.get_args(annotation) for value in literals(part)}


@pytest.mark.parametrize("call", CALLS, ids=name_of)
def test_a_signature_has_the_declared_options_with_their_defaults_and_choices(call):
    parameters = inspect.signature(call).parameters
    keywords = {name for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY}
    declared = describe(CALLS[call])
    assert keywords - UNDECLARED == {option.name for option in declared}, __doc__
    for option in declared:
        default, annotation = parameters[option.name].default, parameters[option.name].annotation
        if isinstance(annotation, str):
            annotation = eval(annotation, vars(sys.modules[call.__module__]))
        assert default in (option.default, None), f"the default of {option.name}"
        assert literals(annotation) == set(option.choices), f"the choices of {option.name}"


def test_the_reading_keywords_are_those_of_read():
    declared = {option.name for option in describe(ReadOptions)}
    assert ReadKeywords.__optional_keys__ == declared, __doc__


@pytest.mark.parametrize("call", dict.fromkeys([*CALLS, *FUNCTIONS]), ids=name_of)
def test_a_docstring_describes_each_parameter(call):
    entries = reference.entries(reference.sections(call).get("Parameters", ""))
    described = [name.lstrip("*") for names, _ in entries for name in names]
    taken = inspect.signature(call).parameters.keys() - {"self", "unknown"}
    assert sorted(described) == sorted(taken)


def test_a_misspelt_keyword_gets_a_guess(example):
    with pytest.raises(cotrace.InputError, match="did you mean 'k'"):
        cotrace.cluster(example, kk=4)
    with pytest.raises(cotrace.InputError, match="did you mean 'sheet'"):
        cotrace.read(example, sheets="a")


def test_editors_see_the_names_that_are_exported():
    tree = ast.parse(Path(cotrace.__file__).read_text(encoding="utf-8"))
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    seen = {name.name for node in imports if "cotrace" in node.module for name in node.names}
    assert seen == set(cotrace.__all__)


def test_no_module_hides_a_public_name():
    assert not {module.name for module in pkgutil.iter_modules(cotrace.__path__)} & set(
        dir(cotrace)
    )


def test_the_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), reference.__doc__


@pytest.mark.slow
@pytest.mark.parametrize("call", FUNCTIONS + TYPES, ids=name_of)
def test_the_examples_run(call, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner()
    for examples in doctest.DocTestFinder().find(call, globs={"cotrace": cotrace}):
        assert not runner.run(examples).failed


MISTAKES = """\
import cotrace
cotrace.cluster("x", kk=4)
cotrace.cluster("x", method="nonsense")
cotrace.clsuter("x")
cotrace.read("x", sheets="a")
cotrace.TraceIndex("x", topics="many")
cotrace.cluster("x").save("out", formt="csv")
cotrace.evaluate("x", cotrace.cluster("x", k=4, views=["edit"], case_column="id")).f_score
"""


@pytest.mark.slow
def test_mypy_refuses_each_mistake_and_nothing_else(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "mistakes.py").write_text(MISTAKES)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "mistakes.py"]
    report = subprocess.run(command, capture_output=True, text=True, cwd=ROOT).stdout
    assert set(re.findall(r"mistakes.py:(\d+): error", report)) == set("234567"), report
