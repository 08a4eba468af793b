"""Redraw the guide's pictures from the shipped models and synthetic examples: python -m benchmarks.screenshots"""

import os
import shutil
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from clinexplore.privacy import switch_off_telemetry

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PATIENCE = 600_000  # ms: the first run downloads the models


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def save(page: Page, name: str, first: str, last: str, tallest: int = 1800) -> None:
    """The page from the top of one element to the bottom of another."""
    ends = [page.locator(f"{selector}:visible").first for selector in (first, last)]
    for end in ends:
        end.wait_for()
    page.mouse.move(0, 0)
    page.wait_for_timeout(2000)  # for the plots to be drawn, and the scrolling to end
    upper, lower = (end.bounding_box() for end in ends)
    assert upper and lower
    height = min(lower["y"] + lower["height"] - upper["y"], tallest)
    top = upper["y"] + page.evaluate("scrollY")
    page.screenshot(
        path=IMAGES / f"{name}.png", full_page=True, clip={"x": 0, "y": top, "width": 1280, "height": height}
    )


def tour(page: Page) -> None:
    press(page, "Septic shock")
    page.locator("[data-complete=true]").wait_for()
    save(page, "note", "#results", "#explained", tallest=2400)

    press(page, "What if…")
    page.locator("#whatif .sheet").locator(".strike", has_text="BP 82/46").click()
    page.locator("#whatif del").first.wait_for()
    save(page, "whatif", "#whatif", "#whatif", tallest=1000)

    press(page, "Start again")
    press(page, "6.1, sweep Lactate")
    page.locator("#whatif .by-version").wait_for()
    save(page, "sweep", "#whatif", "#whatif-headline")

    page.get_by_role("tab", name="Similarity").click()
    page.get_by_label("Two notes").check()
    press(page, "Synthetic example")
    page.locator(".nsewdrag:visible").first.wait_for()
    save(page, "similarity", "#subject", ".panel", tallest=2400)

    page.get_by_role("tab", name="Cohort").click()
    press(page, "Try a synthetic cohort")
    save(page, "cohort", '[data-judged="mortality"]', ".card.cohort")


def lesson(page: Page) -> None:
    """How open-1 is right for the wrong reasons, and where open still fails."""
    old, new = (f'.model:has(h2:text-is("{name}"))' for name in ("open-1", "open"))
    page.get_by_role("tab", name="Models").click()
    save(page, "lesson-open-1", old, f"{old} .other")
    save(page, "lesson-open", new, f"{new} .other")
    page.locator(f"{old} [data-group=form] summary").first.click()
    page.locator(f'{old} [data-check="The service\'s name"] .link').first.click()
    page.locator("#whatif ins", has_text="SURGERY").wait_for()
    page.locator("[data-complete=true]").wait_for()
    save(page, "lesson-whatif", "#whatif", "#whatif .difference")


def main() -> None:
    switch_off_telemetry()
    from clinexplore.outcomes.ensemble_file import SHIPPED, find_ensemble
    from clinexplore.server.model_pool import ModelPool
    from clinexplore.ui.page import running

    with running(ModelPool([find_ensemble(name) for name in SHIPPED])) as app, sync_playwright() as playwright:
        path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 1280, "height": 900}, color_scheme="light")
        page.set_default_timeout(PATIENCE)
        page.goto(str(app.local_url))
        tour(page)
        lesson(page)


if __name__ == "__main__":
    main()
