"""The page in Chromium and in Firefox, used as a reader would."""

import json
import os
import shutil
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pytest
from lxml import etree

import cotrace
from cotrace.log.columns import Column
from cotrace.result import Result
from tests.builders import xes_file
from tests.explain.made import clustering_of, log_of
from tests.report import browser as browsers

pytestmark = pytest.mark.slow

NAMES = ["</script>", 'a"b\\N', "<img src=x onerror=alert(1)>", "&amp; {0} \\l", "--> 検査"]
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
SMALLEST_LABEL = """Math.min(...[...document.querySelectorAll('.canvas text')]
    .filter(text => text.getBoundingClientRect().width && !text.closest('[display=none]'))
    .map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""
ARROWS = "document.querySelectorAll('#whole-log .arrow:not([display])').length"


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, tmp_path_factory):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if program is None:
        if os.environ.get("CI") == "true" and os.environ.get("COTRACE_BROWSER"):
            pytest.fail(f"COTRACE_BROWSER is set, but {request.param} is not on the PATH")
        pytest.skip(f"{request.param} is not on the PATH")
    with getattr(browsers, request.param)(program, tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture(scope="module")
def odd_names(tmp_path_factory):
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


@pytest.fixture(scope="module")
def result(example):
    return cotrace.cluster(example, method="hierarchical").at(4)


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(result.report(), encoding="utf-8")
    return path


def find(browser, case):
    browser.on("#found", "replaceChildren()")
    browser.on("#find input", f"value = {json.dumps(case)}")
    browser.on("#find input", "focus()")
    browser.press("Enter")
    browser.until("document.querySelector('#found').childElementCount")


def slide(browser, key, times=1):
    """Move the slider, and wait for the maps to follow."""
    browser.on("#maps input.detail", "focus({preventScroll: true})")
    browser.press(*[key] * times)
    slider, label = (f"document.querySelector('#maps {name}')" for name in ("input", "output"))
    browser.until(f"{label}.value === {label}.dataset.levels.split('|')[{slider}.value]")


def choose(browser, selector, value):
    browser.on(selector, f"value = {json.dumps(value)}")
    for event in ("input", "change"):
        browser.on(selector, f"dispatchEvent(new Event('{event}', {{bubbles: true}}))")


@pytest.mark.parametrize("scripts", [True, False])
@pytest.mark.parametrize("width", [390, 1366])
def test_the_page_is_whole_legible_and_quiet(browser, report, width, scripts):
    browser.open(report, width, scripts=scripts)
    assert browser.value("document.documentElement.scrollWidth") <= width
    assert browser.value(SMALLEST_LABEL) >= 10
    cells = "[...document.querySelectorAll('td.t')].filter(cell => cell.innerText.length > 20)"
    assert min(filter(None, browser.value(f"{cells}.map(cell => cell.offsetWidth)"))) > 100
    assert len(browser.texts("#maps svg, #pair svg")) == 6
    controls = "[...document.querySelectorAll('button, input, select')].some(c => c.offsetWidth)"
    assert browser.value(controls) == scripts
    assert browser.complaints() == []


def test_labels_are_six_points_on_a4(browser, report):
    if not isinstance(browser, browsers.Chromium):
        pytest.skip("only Chromium can show a page as it is printed")
    browser.open(report, round(190 / 25.4 * 96), media="print")
    assert browser.value(SMALLEST_LABEL) * 72 / 96 >= 6


def test_names_are_shown_as_typed(browser, odd_names):
    browser.open(odd_names)
    find(browser, "<u>30</style>")
    assert browser.texts("#found .chip") == NAMES[2:]
    assert set(browser.texts(".chip")) == set(NAMES)
    shown = " ".join(browser.texts("#whole-log .name"))
    assert all(name in shown for name in NAMES)
    assert browser.texts("h1") == ["a&b's log.xes in 2 clusters"]
    assert browser.texts("img, u") == []
    assert browser.complaints() == []


def test_the_keyboard_changes_the_detail_and_a_map_is_saved_as_shown(browser, report):
    browser.open(report)
    before = browser.value(ARROWS)
    above = browser.texts("#whole-log .simplicity")
    slide(browser, "ArrowLeft", 12)
    least = browser.value(ARROWS)
    assert browser.texts("#whole-log .simplicity") != above
    slide(browser, "ArrowRight", 12)
    most = browser.value(ARROWS)
    assert least <= before <= most
    assert least < most
    assert f" {most} of " in browser.on("#whole-log figcaption", "innerText")
    choose(browser, "#maps select.mode", "time")
    assert any(text.endswith((" h", " d")) for text in browser.texts("#whole-log .label text"))
    browser.on("#whole-log a.save", "addEventListener('click', event => event.preventDefault())")
    browser.on("#whole-log a.save", "click()")
    saved = etree.fromstring(unquote(browser.on("#whole-log a.save", "href").partition(",")[2]))
    said = " ".join(saved.itertext())
    assert all(part in said for part in ("The whole log (", "Figures: median time"))
    assert len(saved.xpath("//*[@class='arrow']")) == most
    assert [saved.get("width"), saved.get("height")] == saved.get("viewBox").split()[2:]
    assert browser.complaints() == []


def test_an_enlarged_map_is_larger_and_fits_zooms_and_pans(browser, report):
    def width():
        return browser.on(".stage svg", "getBoundingClientRect().width")

    browser.open(report)
    browser.on("#whole-log .enlarge", "focus()")
    scrolled = browser.value("scrollY")
    on_the_page = browser.on("#whole-log svg", "getScreenCTM().a")
    browser.press("Enter")
    assert browser.on(".stage svg", "getScreenCTM().a") > 1.4 * on_the_page
    assert 0 < browser.on(".stage .start", "getBoundingClientRect().top") < browsers.HEIGHT
    browser.press("0")
    edges = "[...document.querySelectorAll('.stage .node')].map(n => n.getBoundingClientRect())"
    assert browser.value(f"{edges}.every(r => r.top > 0 && r.bottom < innerHeight && r.left > 0)")
    fitted = width()
    browser.press(*"++++")
    assert width() > 2 * fitted
    top = browser.on(".stage", "scrollTop")
    browser.drag((600, 400), (600, 300))
    assert browser.on(".stage", "scrollTop") == pytest.approx(top + 100, abs=1)
    browser.press("ArrowDown")
    browser.until(f"document.querySelector('.stage').scrollTop > {top + 110}")
    zoomed = width()
    browser.wheel(600, 400, 300)
    browser.until(f"document.querySelector('.stage svg').clientWidth < {zoomed - 10}")
    browser.press("PageDown", "Escape")
    assert not browser.on("dialog", "open")
    assert browser.value("scrollY") == scrolled
    assert browser.value("document.activeElement.matches('#whole-log .enlarge')")
    assert browser.complaints() == []


def test_moving_the_slider_keeps_the_readers_place(browser, report):
    browser.open(report, 800)
    browser.on("#cluster-3-map", "scrollIntoView()")
    top = browser.on("#cluster-3-map", "getBoundingClientRect().top")
    for key in ("ArrowLeft", "ArrowRight"):
        slide(browser, key, 12)
        moved = browser.on("#cluster-3-map", "getBoundingClientRect().top")
        assert moved == pytest.approx(top, abs=2)


def test_the_controls_agree_with_the_maps_after_back(browser, report, odd_names):
    browser.open(report)
    slide(browser, "ArrowLeft", 12)
    choose(browser, "#maps select.mode", "steps")
    choose(browser, "select.side", "4")
    browser.until("document.querySelector('#clusters-2-4') !== null")
    browser.open(odd_names)
    browser.back()
    browser.until("document.querySelector('#pairs') && document.readyState === 'complete'")
    levels = browser.on("#maps output", "dataset.levels").split("|")
    assert browser.on("#maps output", "value") == levels[int(browser.on("input.detail", "value"))]
    are_shares = all(text.endswith("%") for text in browser.texts("#whole-log text[data-cases]"))
    assert are_shares == (browser.on("select.mode", "value") == "cases")
    sides = browser.value("[...document.querySelectorAll('select.side')].map(s => s.value)")
    assert browser.texts("#pair figure .badge") == sorted(sides)


def test_a_list_opens_without_a_script_and_is_printed_whole(browser, report):
    shown = "[...document.querySelectorAll('#pair .more')].map(row => row.offsetHeight > 0)"
    browser.open(report, scripts=False)
    assert set(browser.value(shown)) == {False}
    browser.on("#pair summary", "click()")
    assert True in browser.value(shown)
    if isinstance(browser, browsers.Chromium):
        browser.open(report, media="print")
        assert set(browser.value(shown)) == {True}


def test_a_case_that_the_filters_left_out_is_said_to_be(browser, example, tmp_path):
    result = cotrace.cluster(example, k=2, where=["channel=web"])
    result.save(tmp_path)
    browser.open(tmp_path / "report.html")
    find(browser, min(set(cotrace.read(example).case_ids) - set(result.case_ids)))
    assert "the filters left it out" in browser.on("#found", "textContent")


def test_any_two_clusters_are_compared(browser, report):
    browser.open(report)
    for first, shown in (("4", "2-4"), ("2", "1-2")):
        choose(browser, "select.side", first)
        browser.until(f"document.querySelector('#clusters-{shown}') !== null")
        assert browser.texts("#pair figure .badge") == shown.split("-")
    assert browser.complaints() == []


def test_a_case_is_found_by_its_id(browser, report, result):
    browser.open(report)
    case = result.case_ids[77]
    find(browser, f" {case} ")
    assert browser.texts("#found .badge") == [str(result.labels[77])]
    assert browser.texts("#found .chip")[0] == result.log.traces.named(77)[0]
    find(browser, "no such case")
    assert "No case here has the id" in browser.on("#found", "textContent")
    assert browser.complaints() == []


@pytest.fixture(scope="module")
def long_ids(tmp_path_factory):
    rng = np.random.default_rng(5)
    ids = [rng.bytes(32).hex() for _ in range(200_000)]
    labels = np.arange(len(ids)) % 2
    log = replace(log_of(["ab", "ac"]).take(labels), ids=Column.of(ids))
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(Result(clustering_of(log, labels)).report(), encoding="utf-8")
    return path, ids


def test_200_000_long_ids_are_found_within_5_mb(browser, long_ids):
    path, ids = long_ids
    assert path.stat().st_size < 5e6
    browser.open(path)
    find(browser, ids[-1])
    assert browser.texts("#found .badge") == ["2"]
    assert browser.texts("#found .chip") == ["a", "c"]
