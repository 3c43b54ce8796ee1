"""On to the miners and the conformance checker, in the full ProM that PROM_HOME names."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import cotrace
from cotrace_prom.install.folder import Folder, Java
from tests.builders import xes_file
from tests.prom.proms import bare_prom, by_child_process, in_python

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def ran(full, tmp_path_factory, example):
    folder = tmp_path_factory.mktemp("miners")
    rng = random.Random(0)
    steps = {a: rng.sample(range(40), 4) for a in range(40)}
    walks = [[0] for _ in range(200)]
    for walk in walks * 30:
        walk.append(rng.choice(steps[walk[-1]]))
    xes_file(folder, [[f"step {a}" for a in walk] for walk in walks], name="loops.xes")
    xes_file(folder, ["acdf", "adcf", "bdeg", "bedg"], name="choices.xes")
    xes_file(folder, ["acdf", "acf"], name="deviant.xes")
    xes_file(folder, ["axcdf"], name="extra.xes")
    code = f"""
        import json, os
        os.chdir({str(folder)!r})
        say("loops", prom.mine("loops.xes", time_limit=1).problem)
        for miner in ("alpha++", "heuristics", "inductive"):
            model = prom.mine("choices.xes", miner=miner)
            labels = sorted(t.label for t in model.net.transitions if t.label)
            say(miner, json.dumps([labels, model.alignment.fitness, model.conformance.fitness]))
        say("commonest", len(prom.mine("choices.xes", activities=2).net.transitions))
        stages = dict()
        prom.evaluate("choices.xes", [1, 1, 1, 2], progress=stages.__setitem__)
        say("stages", json.dumps([each for each in stages if each.startswith("mining")]))
        net = prom.mine("choices.xes").net
        say("deviant", prom.check(net, "deviant.xes").fitness)
        for to_end in (True, False):
            found = prom.check(net, "extra.xes", to_end=to_end)
            [moves] = found.by_trace.values()
            cost = float(moves["figures"]["Raw Fitness Cost"])
            say(f"extra-{{to_end}}", [found.fitness, cost])
        metrics = prom.call("show_petri_net_metrics", prom.petrinet(net).net)[0]
        say("arcs", [metrics.getMetricValue("Number of arcs"), net.complexity().arcs])

        from cotrace_prom import miners
        from cotrace_prom.session import jvm
        def net_of(*marked):
            return miners.net_of(jvm.from_message(jvm.stub_class("Nets").describe(marked)))
        result = cotrace.cluster({str(example)!r}, k=2)
        evaluation = cotrace.evaluate(result.log, result)
        evaluation.save("nets")
        path = os.path.abspath("nets/cluster-1.pnml")
        plain, marking = prom.call("import_petri_net_from_pnml_file", path)
        [accepting] = prom.call("import_accepting_petri_net_from_pnml_file", path)
        [final] = accepting.getFinalMarkings()
        opened = [net_of(plain, marking), net_of(
            accepting.getNet(), accepting.getInitialMarking(), final)]
        def shape(net):
            labels = sorted(str(t.label) for t in net.transitions)
            return net.complexity(), labels, len(net.initial), len(net.final)
        say("pnml", [shape(net) == shape(evaluation.clusters[0].net) for net in opened])
    """
    return in_python(full, code)


def test_a_miner_that_blows_up_is_stopped(ran):
    assert ran["loops"] == "stopped at the time limit of 1 s"


@pytest.mark.parametrize("miner", ["alpha++", "heuristics", "inductive"])
def test_each_miner_gives_a_net_of_the_logs_activities(ran, miner):
    labels, *fitness = json.loads(ran[miner])
    assert labels == list("abcdefg")
    assert miner == "heuristics" or fitness == [1, 1]


def test_one_log_too_can_be_mined_on_its_commonest_activities(ran):
    assert ran["commonest"] == "2"


def test_the_smallest_cluster_is_mined_first_and_its_figure_shows_at_once(ran):
    first, second, last = json.loads(ran["stages"])
    assert first == "mining cluster 2"
    assert second == "mining cluster 1 (token fitness so far: cluster 2 1.000)"
    assert last.startswith("mining the whole log")


def test_the_checker_finds_the_skipped_step(ran):
    # One move on the model alone, against three events and a shortest run of four.
    assert float(ran["deviant"]) == pytest.approx((1 + (1 - 1 / 7)) / 2)


def test_prefix_fitness_divides_the_same_deviation_by_less(ran):
    # One move on the log alone, against five events, and for an alignment a shortest run of four.
    assert json.loads(ran["extra-True"]) == pytest.approx([1 - 1 / 9, 1])
    assert json.loads(ran["extra-False"]) == pytest.approx([1 - 1 / 5, 1])


def test_a_net_goes_on_to_proms_other_plugins(ran):
    theirs, ours = json.loads(ran["arcs"])
    assert theirs == ours


def test_prom_opens_cotraces_pnml(ran):
    assert ran["pnml"] == "[True, True]"


def test_evaluate_gives_marked_nets_and_survives_a_miner_that_overruns(full, example, tmp_path):
    body = f"""
        split = cotrace_cluster(open({json.dumps(str(example))}), new Parameters().set("k", 2))[1];
        hurried = cotrace_evaluate(split, new Parameters().set("time_limit", 0.01));
        say("stopped", hurried[1].toString().contains("stopped at the time limit"));
        found = cotrace_evaluate(split, new Parameters().set("miner", "inductive"));
        marked = found[0].get(0);
        say("nets", found[0].size());
        say("tokens", marked[1].size() + " " + marked[2].size());
        replayed = found[1].getAlignments().get(0);
        cases = 0;
        for (alignment : replayed.toArray()) cases += alignment.getTraceIndex().size();
        say("aligned", cases + " " + replayed.getInfo().get("Trace Fitness"));
        given = cotrace_evaluate(split.getClusters(), new Parameters().set("miner", "inductive"));
        say("array", given[1].toString().replace("\\n", "|"));
        few = cotrace_evaluate(split, new Parameters().set("activities", 3));
        say("shortened", few[1].getAlignments().get(2).getInfo().get("Trace Length"));
        left = cotrace_evaluate(split, new Parameters().set("ignore", "*e*").set("fold", true));
        say("ignored", left[0].get(2)[0].getTransitions().toString().contains("e"));
        say("table", found[1].toString().replace("\\n", "|"));
    """
    found = by_child_process(full, body, tmp_path)
    assert (found["stopped"], found["nets"], found["tokens"]) == ("true", "3", "1 1")
    means = [
        next(row for row in found[name].split("|") if "weighted mean" in row).split()
        for name in ("table", "array")
    ]
    assert 0.8 < float(means[0][2]) <= 1
    assert means[0] == means[1]
    cases, fitness = found["aligned"].split()
    assert int(cases) == cotrace.cluster(example, k=2).sizes[0]
    assert f"{float(fitness):.3f}" == found["table"].split("|")[1].split()[1]
    assert 0 < float(found["shortened"]) < 5
    assert found["ignored"] == "false"


def test_the_chain_on_the_papers_logs(full, logs):
    code = f"""
        import json
        for name in ("etm", "repair", "teleclaims"):
            result = prom.cluster(prom.read(f"{logs}/{{name}}.xes.gz"), k=2)
            say(name, json.dumps(prom.evaluate(result).to_dict()))
    """
    found = {name: json.loads(text) for name, text in in_python(full, code).items()}
    assert [table["cases"] for table in found.values()] == [475, 1104, 3512]
    for table in found.values():
        for measure in ("fitness", "prefix_fitness", "arcs", "cardoso"):
            weighted = sum(c["cases"] * c[measure] for c in table["clusters"]) / table["cases"]
            assert table[measure] == pytest.approx(weighted)
        assert 0.5 < table["prefix_fitness"] <= 1
    assert found["etm"]["arcs"] < found["etm"]["whole_log"]["arcs"]


def test_the_two_examples_agree(full, example):
    command = [sys.executable, EXAMPLES / "prom_alpha.py", full.path, example]
    python = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    command = Java.find(full).script(full, EXAMPLES / "prom_alpha.bsh", str(example))
    script = subprocess.run(command, capture_output=True, text=True)
    assert script.returncode == 0, script.stdout
    for name in ("weighted mean", "whole log"):
        ours = next(line for line in python.splitlines() if line.startswith(name)).split()[3]
        theirs = next(line for line in script.stdout.splitlines() if line.endswith(name)).split()[1]
        assert ours == theirs


def test_the_example_gives_a_net_that_cannot_start_no_precision(full, logs):
    command = [sys.executable, EXAMPLES / "prom_alpha.py", full.path, logs / "sepsis.xes.gz"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    quality = [line for line in output.splitlines() if line.startswith("whole log")][1]
    assert quality.split()[6:8] == ["-", "-"]
    assert "the whole log has no precision or F-score: its net cannot start" in output


def test_the_package_manager_installs_and_removes_the_package(full, run, tmp_path):
    prom = bare_prom(tmp_path / "ProM", packages=["Log", "PetriNets"])
    listing = prom / "packages" / "packages.xml"
    listing.write_bytes(listing.read_bytes().replace(b'<dependency name="BasicUtils" />', b""))
    for name in ("dist", "lib"):
        (prom / name).symlink_to(full.path / name)
    assert run("prom", "package", prom, "-o", tmp_path / "out")[0] == 0
    body = """
        manager = org.processmining.framework.packages.PackageManager.getInstance();
        manager.update(false, org.processmining.framework.boot.Boot.Level.NONE);
        ours = manager.findOrInstallPackages(new String[] {"cotrace"})[0];
        jar = new File(ours.getLocalPackageDirectory(), "cotrace.jar");
        say("installed", jar.exists() && manager.getInstalledPackages().contains(ours));
        manager.uninstall(java.util.Collections.singleton(ours));
        say("left", jar.exists() || manager.getInstalledPackages().contains(ours));
    """
    found = by_child_process(Folder.find(prom), body, tmp_path)
    assert found == {"installed": "true", "left": "false"}
