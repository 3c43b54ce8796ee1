import os
import shutil

import pytest
from lxml import etree

import cotrace
from tests.builders import xes_file
from tests.report.browser import chromium

NAMES = ["</script>", 'a"b\\N', "<img src=x onerror=alert(1)>", "&amp; {0} \\l", "--> 検査"]


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        if os.environ.get("CI") == "true" and os.environ.get("COTRACE_BROWSER"):
            pytest.fail("COTRACE_BROWSER is set, but chromium is not on the PATH")
        pytest.skip("chromium is not on the PATH")
    with chromium(program, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    plans = [NAMES[:3]] * 20 + [NAMES[2:]] * 15
    traces = [
        [{"concept:name": name, "org:resource": plan[0], "<i>key": plan[1]} for name in plan]
        for plan in plans
    ]
    ids = [f"<u>{number}</style>" for number in range(len(traces))]
    log = xes_file(folder, traces, ids=ids, name="a&b's log.xes")
    cotrace.cluster(log, k=2).save(folder / "out")
    return folder / "out" / "report.html"


def test_the_page_asks_for_nothing_and_logs_nothing(tab, report):
    tab.open(report)
    requests = [event["request"]["url"] for event in tab.reported("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    for complaint in ("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"):
        assert tab.reported(complaint) == []


def test_names_are_shown_as_typed_in_the_page_and_the_maps(tab, report):
    tab.open(report)

    def texts(selector):
        return tab.value(f"[...document.querySelectorAll('{selector}')].map(e => e.textContent)")

    assert set(texts(".chip")) == set(NAMES)
    assert set(NAMES) <= set(texts("#whole-log .node text"))
    assert "<u>0</style>" in texts(".trace b")
    assert texts("h1") == ["a&b's log.xes in 2 clusters"]
    assert texts("script, img, u") == []


def test_a_map_is_saved_by_its_link(tab, report, tmp_path):
    tab.open(report)
    tab.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    tab.value("document.querySelector('#whole-log a[download]').click()")
    tab.wait("Page.downloadProgress", state="completed")
    assert set(NAMES) <= set(etree.parse(tmp_path / "whole-log.svg").getroot().itertext())


def test_a_map_is_enlarged_and_closed(tab, report):
    tab.open(report)
    width = "document.querySelector('#cluster-1-sketch').offsetWidth"
    before = tab.value(width)
    tab.value("document.querySelector('#cluster-1-sketch .open').click()")
    assert tab.value(width) > 1200 > before
    tab.value("document.querySelector('#cluster-1-sketch .close').click()")
    assert tab.value(width) == before


@pytest.mark.parametrize("width", [760, 1280])
def test_nothing_sticks_out_of_the_window(tab, example, tmp_path, width):
    path = tmp_path / "report.html"
    path.write_text(cotrace.cluster(example, method="hierarchical").report(), encoding="utf-8")
    tab.open(path, width)
    assert tab.value("document.documentElement.scrollWidth") <= width
