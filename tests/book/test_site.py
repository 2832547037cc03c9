"""The built site, read as files and in a browser with no network."""

import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
COUNTS = {"koskela-table": 9, "koskela-figure": 14, "ifada-table": 3, "ifada-figure": 2}
VERDICTS = {"reproduced", "same conclusion", "partly", "differs", "cannot be reproduced"}

FAULTS = r"""() => {
  const article = document.querySelector('article').cloneNode(true);
  const unset = article.querySelectorAll('.math:not(:has(mjx-container))');
  const errors = article.querySelectorAll('mjx-merror, .traceback, .stderr, .problematic');
  const faults = [...unset, ...errors].map(e => e.textContent);
  article.querySelectorAll('pre, code, mjx-container').forEach(e => e.remove());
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
        [*command, "--warningiserror", "--keep-going", "--quiet"], capture_output=True, text=True
    )
    assert built.returncode == 0, built.stderr
    pages = sorted(folder.glob("_build/html/book/**/*.html"))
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
