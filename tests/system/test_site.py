"""The built manual, opened from disk in a real browser with no network."""

import os
import shutil
import subprocess
import sys

import pytest
from support.manual import ROOT

pytestmark = pytest.mark.slow
CUT_OFF = """() => [...document.querySelectorAll("article table")]
  .filter(table => table.getBoundingClientRect().right > table.closest("article")
    .getBoundingClientRect().right + 1)
  .map(table => table.rows[0].innerText)"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--quiet", "--site-dir", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    return folder


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed: run apt install chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet, env=os.environ)
        opened = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
        fetched = []
        opened.on("request", lambda request: fetched.append(request.url))
        yield opened
        assert [url for url in fetched if url.startswith("http")] == []


def test_no_table_is_cut_off(site, page):
    cut = {}
    for path in sorted(site.glob("*.html")):
        if path.name != "404.html":
            page.goto(path.as_uri())
            cut[path.name] = page.evaluate(CUT_OFF)
    assert len(cut) > 30
    assert {name: tables for name, tables in cut.items() if tables} == {}


def test_its_links_and_its_search_work_from_disk(site, page):
    page.goto((site / "index.html").as_uri())
    page.locator("article").get_by_role("link", name="Checking a release").click()
    assert page.locator("h1").inner_text().startswith("Checking a release")
    box = page.get_by_role("textbox", name="Search")
    assert 0 <= box.bounding_box()["y"] < 100
    box.press_sequentially("embargo")
    page.locator(".md-search-result__link").first.click()
    assert "archiving.html" in page.url
