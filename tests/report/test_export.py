import re

import polars as pl
import pytest

import rankcf
from rankcf import Entry
from rankcf.report import export

HOSTILE = "=<script>alert(1)</script> $x$ & _|\\"


@pytest.fixture(scope="module")
def exported(tastes, tmp_path_factory):
    ratings = rankcf.read_ratings(tastes.with_columns(title=pl.lit(HOSTILE)))
    comparison, folder = (
        rankcf.compare(ratings, [Entry("pointcf", label=HOSTILE)]),
        tmp_path_factory.mktemp("out"),
    )
    for ending in export.ENDINGS:
        export.export(comparison, ratings, folder / f"out{ending}")
    return lambda ending: (folder / f"out{ending}").read_text(encoding="utf-8", errors="replace")


def test_plots_come_in_the_form_that_the_name_asks_for(exported):
    assert [exported(ending)[1:4] for ending in (".png", ".pdf", ".svg")] == ["PNG", "PDF", "?xm"]
    assert "<script" not in exported(".svg")


def test_the_report_is_self_contained_and_text_stays_text(exported):
    page = exported(".html")
    assert "<script" not in page
    assert page.count("=&lt;script&gt;") >= 6 + 30  # in the tables and the example lists
    assert [source[:14] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == [
        "data:image/png"
    ] * 3


def test_tables_escape_for_their_format_and_name_the_protocol(exported):
    assert r"| =\<script\>alert(1)\</script\> \$x\$ \& \_\|\\ |" in exported(".md")
    assert r"\$x\$ \& \_\textbar{}\textbackslash{} & " in exported(".tex")
    assert "\n'=<script>" in exported(".csv")
    for ending in (".md", ".tex", ".csv", ".html"):
        assert "holdout: 10 random ratings" in exported(ending)


def test_the_report_opens_with_a_verdict_and_shows_titled_lists(small, tmp_path):
    found = rankcf.compare(small, "svd", protocol="top-n", splits=1)
    rankcf.export(found, small, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.index("The best is svd") < page.index("<h2>")
    assert all(f"<dt>{name}@10</dt>" in page for name in ("precision", "coverage", "popularity"))
    listed = [one.split("</ol>")[0] for one in page.split("Recommended<ol>")[1:]]
    assert [one.count(")</li>") for one in listed] == [5, 5, 5]  # titles end with the year
