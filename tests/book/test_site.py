"""The built site, read as files and in a browser with no network."""

import json
import os
import re
import shutil
import subprocess
import sys
from operator import attrgetter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

import rankcf

ROOT = Path(__file__).parents[2]
REPOSITORY = "https://github.com/example/rankcf"
COUNTS = {"koskela-table": 9, "koskela-figure": 14, "ifada-table": 3, "ifada-figure": 2}
VERDICTS = {"reproduced", "same conclusion", "partly", "differs", "cannot be reproduced"}

FAULTS = r"""() => {
  const article = document.querySelector('article').cloneNode(true);
  const unset = article.querySelectorAll('.math:not(:has(mjx-container))');
  const errors = article.querySelectorAll('mjx-merror, .traceback, .stderr, .problematic');
  const faults = [...unset, ...errors].map(e => e.textContent);
  article.querySelectorAll('pre, code, script, mjx-container').forEach(e => e.remove());
  const rawMarkup = /(\$|\\[a-zA-Z(\[]|\|:?--|\*\*).{0,30}/g;
  faults.push(...(article.textContent.match(rawMarkup) || []));
  for (const image of document.querySelectorAll('article img'))
    if (!image.naturalWidth || !image.alt.includes(' ')) faults.push('image ' + image.src);
  if (document.documentElement.scrollWidth > innerWidth) faults.push('wider than the screen');
  return faults;
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Every page, parsed, from a build in which a warning is an error."""
    folder = tmp_path_factory.mktemp("site")
    command = [
        Path(sys.executable).with_name("jupyter-book"),
        "build",
        ROOT,
        "--path-output",
        folder,
    ]
    built = subprocess.run(
        [*command, "--warningiserror", "--keep-going", "--quiet"],
        capture_output=True,
        text=True,
        env=os.environ | {"BOOK_REPOSITORY": REPOSITORY},
    )
    assert built.returncode == 0, built.stderr
    pages = [
        *sorted(folder.glob("_build/html/book/**/*.html")),
        folder / "_build/html/genindex.html",
    ]
    return {page.resolve(): BeautifulSoup(page.read_bytes(), "html.parser") for page in pages}


@pytest.fixture(scope="module")
def phone():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("needs chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield browser.new_context(viewport={"width": 375, "height": 740}, offline=True).new_page()
        browser.close()


def target(page, link):
    parts = urlsplit(link)
    return (page.parent / unquote(parts.path)).resolve() if parts.path else page, parts.fragment


def test_no_link_is_broken_and_nothing_is_fetched_from_elsewhere(site):
    for page, soup in site.items():
        for tag in soup.select("a[href], link[href], [src]"):
            link = tag.get("href") or tag.get("src")
            if urlsplit(link).scheme:
                assert tag.name == "a", (page.name, link)
                continue
            file, anchor = target(page, link)
            assert file.exists(), (page.name, link)
            assert not anchor or site[file].find(id=anchor), (page.name, link)


def test_all_28_tables_and_figures_have_a_place_and_a_verdict(site):
    (index,) = (page for page in site if page.stem == "exhibits")
    listed = {}
    for row in site[index].select("article tbody tr:has(a)"):
        file, anchor = target(index, row.a["href"])
        assert site[file].find(id=anchor)
        listed[anchor] = row.select("td")[2].get_text(strip=True)
    assert set(listed) == {
        f"{kind}-{n + 1}" for kind, count in COUNTS.items() for n in range(count)
    }
    assert set(listed.values()) <= VERDICTS


def test_every_notebook_is_a_page_that_offers_it(site):
    offered = {
        Path(link["href"]).name
        for soup in site.values()
        for link in soup.select("a.btn-download-source-button")
    }
    assert {
        path.name for path in ROOT.glob("book/**/*.ipynb") if "checkpoint" not in path.name
    } - offered == {"dataset.ipynb"}  # the template, which the data sets' pages show


def test_every_page_renders_on_a_phone(site, phone):
    faults = {}
    for page, soup in site.items():
        phone.goto(page.as_uri())
        if soup.select(".math"):
            phone.evaluate("MathJax.startup.promise")
        if found := phone.evaluate(FAULTS):
            faults[page.stem] = found
    assert faults == {}


def test_search_works_offline(site, phone):
    (home,) = (page for page in site if page.stem == "index")
    phone.goto((home.parents[1] / "search.html").as_uri() + "?q=specialty")
    assert phone.wait_for_selector("#search-results a[href*=vsrank]")


def page_of(site, name):
    return next(page for page in site if page.as_posix().endswith(f"/{name}.html"))


def test_every_method_has_an_anchor_that_its_chapter_and_the_guide_link_to(site):
    def linked(*pages):
        links = (link["href"] for page in pages for link in site[page].select("article a[href]"))
        return {link.partition("api.html#api-")[2] for link in links} - {""}

    names = {name.replace("++", "pp") for name in rankcf.METHODS}
    assert linked(page_of(site, "choosing")) == names
    assert linked(*(page for page in site if page.parent.name == "methods")) == names


def test_the_reference_shows_only_names_that_exist(site):
    shown = site[page_of(site, "api")].select("article strong > code")
    assert len(shown) > len(rankcf.METHODS)
    for code in shown:
        attrgetter(re.match(r"[\w.]+", code.get_text())[0])(rankcf)


def test_the_index_leads_to_methods_and_terms(site):
    entries = site[page_of(site, "genindex")].select_one("article").get_text()
    assert all(word in entries for word in ("ListCF", "KL divergence", "greedy order"))


def test_a_notebook_downloads_from_a_file_and_installs_what_it_needs(site, phone):
    page = page_of(site, "listcf")
    assert site[page].select_one("a[href*='github/example/rankcf/blob/notebooks/book/methods']")
    phone.goto(page.as_uri())
    with phone.expect_download() as started:
        phone.dispatch_event("a.btn-download-source-button", "click")
    assert started.value.suggested_filename == "listcf.ipynb"
    cells = json.loads(started.value.path().read_bytes())["cells"]
    assert f"git+{REPOSITORY}.git" in cells[0]["source"]
    assert len(cells) == 1 + len(
        json.loads((ROOT / "book/methods/listcf.ipynb").read_bytes())["cells"]
    )


@pytest.mark.parametrize("name", ["overlap", "donmf"])
def test_a_slider_moves_its_curves_offline(site, phone, name):
    def curves():
        return [line.get_attribute("d") for line in phone.locator(".scatterlayer .js-line").all()]

    phone.goto(page_of(site, name).as_uri())
    rail = phone.wait_for_selector(".slider-rail-touch-rect")
    before = curves()
    rail.click(position={"x": 3, "y": 10}, force=True)
    phone.wait_for_function("document.querySelector('.js-plotly-plot').data[0].visible")
    assert len(curves()) == len(before)
    assert curves() != before


def test_a_plot_enlarges_and_a_cut_table_keeps_its_labels(site, phone):
    phone.goto(page_of(site, "findings/thesis").as_uri())
    phone.locator("figure img").first.click()
    assert phone.locator("dialog[open] img").bounding_box()["width"] > 800
    phone.keyboard.press("Escape")
    cut = phone.locator(".cell_output table:has(+ .scroll-hint)").first
    label = cut.locator("td").first
    before = label.bounding_box()["x"]
    cut.evaluate("table => table.scrollLeft = 999")
    assert label.bounding_box()["x"] == pytest.approx(before, abs=2)
