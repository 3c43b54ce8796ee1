"""The packages have no import circle. `lint-imports` checks their layers."""

import graphlib

import grimp
import pytest


def test_no_module_imports_itself_by_way_of_others():
    """Imports inside functions count, and so do those that only type checkers follow."""
    graph = grimp.build_graph("cotrace", "cotrace_prom", cache_dir=None)
    imported = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        graphlib.TopologicalSorter(imported).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_the_bridge_imports_only_the_cores_public_modules():
    graph = grimp.build_graph("cotrace", "cotrace_prom", cache_dir=None)
    bridge = {"cotrace_prom", *graph.find_descendants("cotrace_prom")}
    imported = set().union(*map(graph.find_modules_directly_imported_by, bridge))
    assert imported - bridge == {"cotrace", "cotrace.document", "cotrace.hosting"}
