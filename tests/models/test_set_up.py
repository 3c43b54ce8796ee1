from importlib.metadata import requires

from packaging.requirements import Requirement

import run


def test_run_py_installs_all_that_pm4py_needs_but_cvxopt():
    libraries, pm4py = run.requirements(run.TEST_EXTRAS)
    installed = {Requirement(library).name for library in libraries}
    needs = (Requirement(need).name for need in requires("pm4py") if "extra ==" not in need)
    assert set(needs) - installed <= {"cvxopt", "setuptools", "wheel"}  # it imports neither
    assert Requirement(pm4py).name not in installed
