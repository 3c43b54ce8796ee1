"""A ProM without a window leaves the preferences, with the plugin cache, alone."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.prom.proms import PRELUDE, by_child_process, by_jpype

STORE = """
root = java.util.prefs.Preferences.userRoot();
root.node("a/b").put("key", "value");
root.flush();
say("store", root.getClass().getName());
say("kept", root.node("a/b").get("key", ""));
"""


@pytest.fixture
def preferences(tmp_path, monkeypatch):
    root = tmp_path / "preferences"
    root.mkdir()
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"-Djava.util.prefs.userRoot={root}")
    return root


@pytest.mark.parametrize("transport", [by_child_process, by_jpype])
def test_the_systems_store_is_replaced(pinned, preferences, tmp_path, transport):
    """Only so is Windows's registry out of reach too."""
    found = transport(pinned, STORE, tmp_path)
    assert found == {"store": "cotrace.headless.MemoryPreferences$Node", "kept": "value"}
    assert not list(preferences.iterdir())


def test_the_doctor_makes_a_round_trip_and_writes_none(pinned, preferences, run):
    status, output, _ = run("prom", "doctor", pinned.path)
    assert (status, "ProM clustered a small log" in output) == (0, True), output
    assert not list(preferences.iterdir())


def test_a_users_script_gets_its_arguments_and_writes_none(pinned, preferences, run, tmp_path):
    script = tmp_path / "my.bsh"
    script.write_text("System.exit(Integer.parseInt(arguments.get(0)));")
    assert run("prom", "script", pinned.path, script, "7")[0] == 7
    assert not list(preferences.iterdir())


def test_a_script_prints_only_its_own_and_works_in_the_users_folder(pinned, example, tmp_path):
    (tmp_path / "my.bsh").write_text(
        f"""{PRELUDE}
        found = cotrace_cluster(open(arguments.get(0)), new Parameters().set("k", 2));
        save(found[0].getLog(0), "first.xes");
        found[1].then("save", new Parameters().set("folder", "clusters"));
        System.out.println("done");"""
    )
    command = [sys.executable, "-m", "cotrace", "prom", "script", pinned.path, "my.bsh", example]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr
    assert len(done.stderr.splitlines()) <= 1  # Java says that it read JAVA_TOOL_OPTIONS
    assert {path.name for path in tmp_path.iterdir()} == {"my.bsh", "first.xes", "clusters"}


def test_the_doctor_passes_what_the_package_manager_installed(pinned, run, tmp_path, monkeypatch):
    """It records no Python, and the one that the user located is in the window's preferences."""
    shutil.copytree(pinned.path, tmp_path / "prom", copy_function=os.link)
    next((tmp_path / "prom").rglob("python.txt")).unlink()
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    status, output, _ = run("prom", "doctor", tmp_path / "prom")
    assert status == 0, output
