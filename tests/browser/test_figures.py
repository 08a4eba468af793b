import re

import pytest
from playwright.sync_api import expect

from clinexplore import load_ensemble
from clinexplore.cli import main
from tests import tiny
from tests.browser.acts import press, upload
from tests.browser.conftest import PATIENCE
from tests.cohorts import labelled_rows, write_table

ROWS = labelled_rows()
NAME = '<a href="x">own</a> %{x} ${6*7} &lt;'


def hover(chart):
    area = chart.locator(".nsewdrag")
    area.hover()
    expect(chart.locator(".hovertext")).to_be_visible()
    return " ".join(chart.locator(".hovertext .line").all_text_contents())


@pytest.fixture(scope="module")
def report(run, classifier, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    table, own = write_table(folder / "ward.csv", ROWS), tiny.ensemble_file(folder, classifier, name=NAME)
    command = ["evaluate", table, "--ensemble", own, "--ensemble", run, "--report", folder / "report.html"]
    assert main(list(map(str, command))) == 0
    return folder / "report.html"


@pytest.fixture
def reader(browser, report):
    with browser.new_context(offline=True, color_scheme="dark") as context:
        reader, events = context.new_page(), []
        reader.set_default_timeout(PATIENCE)
        reader.on("request", lambda request: events.append(request.url))
        reader.on("console", lambda message: events.append(message.text))  # what the policy blocks is reported there
        reader.on("pageerror", events.append)
        reader.goto(report.as_uri())
        expect(reader.locator(".chart .legend")).to_have_count(4)
        yield reader
        assert events == [report.as_uri()]


def test_plotly_comes_with_the_first_figure_and_hover_gives_the_threshold_and_counts(page, run, tmp_path):
    ensemble = load_ensemble(run)
    notes = [(ensemble.predict(row["text"]).tasks["mortality"].probabilities[1], row["died"] == "yes") for row in ROWS]
    page.get_by_role("tab", name="Similarity").click()
    page.get_by_role("tab", name="Cohort").click()
    upload(page, "Open a table", write_table(tmp_path / "ward.csv", ROWS))
    expect(page.locator("#cohort-table h2")).to_contain_text("150 rows")
    scripts = page.locator('script[src*="plotly"]')
    expect(scripts).to_have_count(0)
    press(page, "Score")
    expect(page.locator(".chart .legend")).to_have_count(4)
    expect(scripts).to_have_count(1)

    roc, recall, calibration, decision = page.locator(".chart").all()
    expect(roc.get_by_role("img", name=re.compile(r"ROC curve\. The area under it is 0\.\d+ \("))).to_be_visible()
    for chart in (roc, recall, decision):
        found = re.search(r"risk of ([\d.]+)% or more flags (\d+) of \d+ who died \S+ (\d+) of", hover(chart))
        threshold, counts = float(found[1]) / 100, {True: int(found[2]), False: int(found[3])}
        for outcome, count in counts.items():  # the threshold is shown rounded
            risks = [risk for risk, died in notes if died == outcome]
            fewest, most = (sum(risk >= threshold + error for risk in risks) for error in (0.0006, -0.0006))
            assert fewest <= count <= most
    assert re.search(r"\d+ notes, mean prediction 0\.\d+", hover(calibration))

    page.set_viewport_size({"width": 390, "height": 800})
    expect(roc.locator(".main-svg").first).to_have_attribute("width", re.compile(r"^3\d\d$"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_report_draws_its_charts_offline_and_a_name_stays_text(reader):
    calibration = reader.locator(".chart").nth(2)
    assert "".join(calibration.locator(".legendtext").first.text_content().split()) == f"{NAME}(scores)".replace(
        " ", ""
    )
    for chart in reader.locator(".chart").all():
        assert hover(chart)
    expect(reader.locator("a, button")).to_have_count(0)
    policy = reader.locator("meta[http-equiv]").get_attribute("content")
    assert policy.startswith("default-src 'none';") and re.search(r"script-src( 'sha256-\S+'){2}$", policy)


def test_a_report_follows_the_theme_and_prints_within_the_paper(reader):
    label = reader.locator(".chart .xtitle").first
    expect(label).to_have_css("fill", "rgb(241, 245, 249)")
    reader.emulate_media(media="print")
    expect(label).to_have_css("fill", "rgb(30, 41, 59)")
    # As on paper, the layout narrows with no redraw in between.
    assert reader.evaluate("""() => {
        document.body.style.width = "700px";
        const right = (element) => element.getBoundingClientRect().right;
        const areas = [...document.querySelectorAll(".nsewdrag")];
        return areas.length === 4 && areas.every((area) => right(area) <= right(area.closest(".chart")));
    }""")


def test_with_scripts_off_a_report_says_what_each_chart_shows(browser, report):
    with browser.new_context(java_script_enabled=False) as context:
        reader = context.new_page()
        reader.goto(report.as_uri())
        expect(reader.get_by_text("The area under it is")).to_be_visible()
