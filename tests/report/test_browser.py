"""The report in headless Chromium."""

import copy
import shutil

import pytest
from msgspec.structs import replace

from foldwise.api.fit import Study
from foldwise.report.page import render
from tests.report.samples import COLUMN, LABEL, LEVEL, TARGET

pytestmark = pytest.mark.engines

OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium")
    assert path, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *OFFLINE])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from disk. Afterwards, there must have been no console message and no other request."""
    page, file, events = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("request", lambda request: events.append(request.url))
    for event in ("console", "pageerror"):
        page.on(event, lambda message: events.append(str(message)))

    def open_page(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [file.as_uri()]


def open_everything(page):
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")


def test_every_report_draws_its_charts_and_fits_a_phone(show, any_report):
    page = show(any_report.html)
    open_everything(page)
    assert page.locator("img, u").count() == 0
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        for chart in page.locator("figure svg").all():
            assert chart.bounding_box()["width"] > 280
            assert chart.locator("[class^=series-] path").count()


def test_the_charts_span_their_axes(show, report):
    charts = show(report("binary").html).locator("figure")
    titles = ["Precision and recall", "ROC", "Separation", "Lift", "Calibration", "Score along the penalty path"]
    for chart, title in zip(charts.all(), titles, strict=True):
        assert chart.locator("h3").inner_text().startswith(title)
        line = chart.locator(".series-0 path").bounding_box()
        assert line["width"] > 200 and line["height"] > 30


def test_markup_is_shown_as_text(show, report):
    page = show(report("text").html)
    open_everything(page)
    assert TARGET in page.inner_text("h1")
    assert LABEL in page.inner_text(".matrix")
    assert all(words in page.inner_text("#columns") for words in (COLUMN, LEVEL, "北京", "< b"))


def test_the_slider_moves_the_counts_and_the_marker(show, report):
    page, curve = show(report("binary").html), report("binary").result.curves[0]

    def counts():
        return [int(page.inner_text(f"[data-live={name}]")) for name in ("caught", "missed", "alarms", "passed")]

    at_first = counts()
    for key, at in (("Home", -1), ("ArrowRight", -2), ("End", 0)):
        page.press("#threshold", key)
        caught, alarms = curve.true_positives[at], curve.false_positives[at]
        assert counts() == [caught, curve.positives - caught, alarms, curve.negatives - alarms]
    line, marker = (page.locator(f"#trade-off g.{name}").bounding_box() for name in ("series-0", "marker"))
    assert marker["x"] + marker["width"] / 2 == pytest.approx(line["x"] + line["width"], abs=5)
    page.click("text=Reset")
    assert counts() == at_first


def test_a_column_is_found_among_500(show, report):
    result, model, _ = copy.deepcopy(report("binary"))
    result.columns = [replace(result.columns[0], name=f"Column {at}") for at in range(500)]
    page = show(render(result, model))
    visible = page.locator("[data-name] > summary:visible")
    assert visible.count() == 25
    page.fill("#find", "column 499")
    visible.click()
    assert page.locator('[data-name="Column 499"] table').is_visible()


def test_printing_opens_the_columns_for_a_moment(show, report):
    page = show(report("text").html)
    page.evaluate("addEventListener('beforeprint', () => window.opened = document.querySelectorAll('[open]').length)")
    assert page.pdf().startswith(b"%PDF")
    assert (page.evaluate("opened"), page.locator("[open]").count()) == (3, 2)


def test_links_and_slider_work_in_a_notebook_frame(show, report):
    result, model, _ = report("binary")
    frame = show(Study(model, result)._repr_html_()).frame_locator("iframe")
    frame.locator("nav >> text=Performance").click()
    frame.locator("#threshold").press("Home")
    assert frame.locator("[data-live=missed]").inner_text() == "0"
