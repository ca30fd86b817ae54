"""The book in a real browser, from disk and with no network, on a phone and on a desktop."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from helpers import ROOT

playwright = pytest.importorskip("playwright.sync_api")
BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
pytestmark = [pytest.mark.long, pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    if built := os.environ.get("RECFOLIO_BOOK"):
        return Path(built)
    site = tmp_path_factory.mktemp("book")
    subprocess.run([sys.executable, ROOT / "book/build.py", site], check=True)
    return site


@pytest.fixture(params=[390, 1280])
def visit(book, request):
    errors = []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=BROWSER)
        viewport = {"width": request.param, "height": 800}
        page = browser.new_context(viewport=viewport, offline=True).new_page()
        page.on("pageerror", lambda error: errors.append(error))

        def visit(name):
            page.goto((book / name).as_uri())
            return page

        yield visit
    assert not errors


def table(name):
    return pd.read_csv(ROOT / "docs/tables" / f"{name}.csv")


def slide(figure, name, value):
    slider = figure.locator(f"input[name={name}]")
    slider.fill(str(json.loads(slider.get_attribute("data-values")).index(value)))


def assert_shows(figure, panel, text):
    playwright.expect(figure.locator(".panel").nth(panel)).to_contain_text(text)


def test_each_figure_follows_its_controls(visit):
    figure = visit("notebooks/10_across_domains.html").locator("#explore-k.ready")
    by_k = table("domains_k").set_index(["dataset", "algorithm", "k"])["catalog_coverage_pct"]
    for dataset, k in (("bookcrossing", 50), ("lastfm", 10)):
        figure.locator("select").select_option(dataset)
        slide(figure, "k", k)
        assert_shows(figure, 2, f"UKNN: {by_k[dataset, 'uknn', k]:.1f}")
        assert_shows(figure, 2, f"IKNN: {by_k[dataset, 'iknn', k]:.1f}")

    figure = visit("notebooks/03_bias_analysis.html").locator("#explore-tastes.ready")
    for taste, firsts in table("tastes").query("rank == 1").groupby("taste"):
        figure.locator("select").select_option(taste)
        for panel, name in enumerate(firsts["name"]):
            assert_shows(figure, panel, name)

    figure = visit("notebooks/08_trade_offs.html").locator("#explore-strength.ready")
    ndcg = table("trade_off_curves").set_index(["algorithm", "reranker", "strength"])["ndcg"]
    for base, reranker, strength in (("rp3beta", "mmr", 0.4), ("wmf", "popularity", 0.2)):
        figure.locator("select[name=base]").select_option(base)
        figure.locator("select[name=reranker]").select_option(reranker)
        slide(figure, "strength", strength)
        after, before = ndcg[base, reranker, strength], ndcg[base, reranker, 0]
        assert_shows(figure, 0, f"{after:.3f} (−{1 - after / before:.1%}")


def test_a_student_can_search_and_download_without_meeting_a_solution(visit):
    page = visit("notebooks/03_bias_analysis.html")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "03_bias_analysis.ipynb"
    copy = download.value.path().read_text("utf-8")
    assert "# your answer" in copy and "Solution" not in copy and "Correct." not in copy

    page.locator(".search-button__button:visible").first.click()
    page.keyboard.type("jaccard")
    page.keyboard.press("Enter")
    playwright.expect(page.locator("ul.search")).to_contain_text("02. The algorithms")
    assert "luckiest" in visit("solutions/07_your_study.html").inner_text("article")
    page.goto(f"{visit('search.html').url}?q=luckiest")
    playwright.expect(page.locator(".search-summary")).to_contain_text("did not match")


def test_no_page_scrolls_sideways(book, visit):
    pages = [*book.glob("*.html"), *book.glob("[dns]*/*.html"), book / "code/core-equations.html"]
    too_wide = "document.documentElement.scrollWidth > innerWidth"
    assert not [path.name for path in pages if visit(path).evaluate(too_wide)]
