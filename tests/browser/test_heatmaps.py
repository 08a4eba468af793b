"""The Similarity tab's heatmaps: their scales and labels, and working them by keyboard and by touch."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from clinexplore import load_encoder
from clinexplore.views.similarity.sentences import cosine
from tests import tiny
from tests.browser.acts import press, saved
from tests.browser.conftest import PATIENCE
from tests.browser.test_similarity import NOTE, cell, compare

SCALES = "plots => plots.flatMap(({data: [trace]}) => [trace.zmin, trace.zmax])"


@pytest.fixture
def tab(page):
    page.get_by_role("tab", name="Similarity").click()
    return page


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def tab_to(page, target):
    for _ in range(20):
        keys(page, "Tab")
        if target.evaluate("target => target === document.activeElement"):
            return
    raise AssertionError("Tab does not reach it.")


def test_the_heatmaps_are_worked_by_keyboard_alone(page, base, other):
    first, second = (load_encoder(folder).compare(NOTE).matrix for folder in (base, other))
    similarity = page.get_by_role("tab", name="Similarity")
    expect(similarity).to_be_visible()
    tab_to(page, similarity)
    keys(page, "Enter")
    expect(page.get_by_label("Note to compare")).to_be_visible()
    tab_to(page, page.get_by_label("Note to compare"))
    page.keyboard.insert_text(NOTE)
    tab_to(page, page.get_by_role("button", name="Compare", exact=True))
    expect(page.locator("#encoders [aria-expanded=false]")).to_have_count(2)  # Tab has passed through both menus
    expect(page.get_by_role("listbox")).to_have_count(0)
    keys(page, "Enter")
    expect(page.locator(".hm image")).to_have_count(2)

    tab_to(page, page.get_by_role("application", name="Heatmap of other"))
    spoken = page.get_by_role("status").filter(has_text="Cosine:")
    keys(page, "ArrowUp", "ArrowDown", "End", "ArrowRight", "ArrowLeft")
    values = f"base {cosine(first[1, 4])}, other {cosine(second[1, 4])}"
    expect(spoken).to_have_text(f"Cosine: {values}. Row 2: No fever. Column 5: Home with family.")
    expect(page.locator(".pair-tip")).to_contain_text("2 No fever.5 Home with family.")
    expect(page.locator(".pair-tip")).to_be_in_viewport(ratio=1)
    keys(page, "+", "Control+End")  # the view follows
    expect(spoken).to_contain_text("Row 6: Walks 50 m daily. Column 6:")
    expect(page.locator(".ytick")).to_have_text(["Exam 4", "Plan 5", "6"])
    keys(page, "-", "PageUp", "Home", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowRight", "Enter")
    expect(page.locator(".ytick")).to_have_text(["HPI", "Exam", "Plan"])
    expect(page.locator(".lit")).to_have_text(["No fever.", "Walks 20 m daily."])
    expect(page.locator(".pair-tip")).to_be_hidden()

    tab_to(page, page.locator(".passage").get_by_role("button", name="No fever."))
    keys(page, "ArrowRight", "Enter")
    expect(page.locator(".asked")).to_contain_text("Knee pain.")
    keys(page, "Tab")
    expect(page.get_by_label("Nearest sentences")).to_be_focused()


def test_one_colour_scale_is_shared_until_each_is_given_its_own(tab, base, other):
    def check(scales):
        expect(tab.locator(".scale:visible")).to_have_text([f"cosine {cosine(a)} {cosine(b)}" for a, b in scales])
        assert tab.locator(".plot").evaluate_all(SCALES) == pytest.approx([*scales[0], *scales[1]], abs=1e-4)

    def own(text):
        pairs = (load_encoder(folder).compare(text).closest_pairs(100) for folder in (base, other))
        return [(found[-1][2], found[0][2]) for found in pairs]

    compare(tab, NOTE)
    lows, highs = zip(*own(NOTE), strict=True)
    assert cosine(lows[0]) != cosine(lows[1])
    check([(min(lows), max(highs))] * 2)
    expect(tab.get_by_text("Compare patterns, not shades")).to_be_hidden()
    tab.get_by_label("A colour scale for each encoder").check()
    check(own(NOTE))
    expect(tab.get_by_text("Compare patterns, not shades")).to_be_visible()
    compare(tab, longer := f"{NOTE} Eats well.")
    expect(tab.locator(".sentence")).to_have_count(7)
    check(own(longer))


def test_labels_outlast_a_zoom_a_change_of_theme_and_saving(tab, tmp_path):
    lines = [f"Day {n} {tiny.filler(3, n)}." for n in range(40)]
    tab.get_by_text("Two notes", exact=True).click()
    for box, heading in (("Earlier note", "Past Medical History"), ("Later note", "Exam")):
        text = "\n\n".join([f"{heading}:", *lines[:30], "Plan:", *lines[30:]])
        tab.get_by_label(box, exact=True).fill(text)
    press(tab, "Compare")
    start, end = cell(tab, 2, 29, 40), cell(tab, 5, 32, 40)  # no section has its middle here
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=3)
    tab.mouse.up()
    down, across = ["Past Medical History A2", "A3", "A4", "A5"], ["Exam B29", "B30", "Plan B31", "B32"]
    expect(tab.locator(".ytick")).to_have_text(down)
    expect(tab.locator(".xtick")).to_have_text(across * 2)
    expect(tab.locator(".ytitle:visible")).to_have_text(["A, the earlier note"])
    expect(tab.locator(".xtitle:visible")).to_have_text(["B, the later note"] * 2)

    for colour in ("rgb(30, 41, 59)", "rgb(241, 245, 249)"):
        for label in (".ytick text", ".xtick text", ".ytitle"):
            expect(tab.locator(label).first).to_have_css("fill", colour)
        tab.evaluate("document.body.classList.add('dark')")

    tab.set_viewport_size({"width": 320, "height": 800})
    expect(tab.locator(".ytick").first).to_have_text(re.compile("Past.*… A2"))
    drawing = ElementTree.parse(saved(tab, "Save Sentence similarity by other as SVG", tmp_path))
    words = {"".join(text.itertext()) for text in drawing.iterfind(".//{*}text")}
    assert {*down, *across, "A, the earlier note", "B, the later note"} <= words


def test_a_hover_that_shortens_a_sentence_says_so(tab):
    long = f"The {tiny.filler(80)}."
    compare(tab, f"Mild cough.\n\n{long}")
    tab.mouse.move(*cell(tab, 1, 2, 2))
    whole, cut = (tab.locator(".pair-tip .quotation").nth(n) for n in range(2))
    expect(whole).to_have_text("1 Mild cough.")
    expect(cut).to_contain_text(f"{long[:280]}… (Shortened here.")
    tab.get_by_role("application", name="Heatmap of base").press("End")
    expect(tab.locator(".spoken")).to_contain_text(long)


def test_on_a_phone_a_swipe_scrolls_the_page_and_a_tap_picks_a_cell(browser, app):
    with browser.new_context(viewport={"width": 390, "height": 600}, has_touch=True, is_mobile=True) as context:
        phone = context.new_page()
        phone.set_default_timeout(PATIENCE)
        phone.goto(app.local_url)
        phone.get_by_role("tab", name="Similarity").tap()
        compare(phone, NOTE)
        phone.touchscreen.tap(*cell(phone, 2, 5, 6))
        expect(phone.locator(".lit")).to_have_text(["No fever.", "Home with family."])
        expect(phone.locator(".passage")).to_be_in_viewport(ratio=1)

        (x, y), before = cell(phone, 6, 2, 6), phone.evaluate("scrollY")
        screen = context.new_cdp_session(phone)
        for step in range(8):
            finger = [{"x": x + 4 * step, "y": y - 25 * step}]
            screen.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": finger}
            )
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        phone.wait_for_function(f"scrollY > {before} + 100")
        expect(phone.get_by_role("button", name="Reset zoom")).to_be_hidden()
        press(phone, "Zoom in")
        expect(phone.locator(".panel").first.locator(".xtick")).to_have_text(["Exam 4", "Plan 5", "6"])
