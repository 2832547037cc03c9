"""Times that are wrong, rows that are in order, and the table that describes the items."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rankcf
from rankcf import DataWarning, Protocol, RankCFError
from rankcf.data.splits import own_split

CASES = Path(__file__).parents[1] / "fixtures" / "cases"


def test_a_stray_date_is_named_and_changes_no_list():
    with pytest.warns(DataWarning, match="far from all others.*line 24"):
        stray = rankcf.read_ratings(CASES / "stray-date.csv")
    for ratings in (stray, rankcf.read_ratings(CASES / "stray-date-clean.csv")):
        top = rankcf.RecentPopularity().fit(ratings).recommend(["u9"], 3)
        assert top["item"].to_list() == ["i6", "i5", "i4"]


def read_times(cells, folder):
    rows = [f"{at % 5},{at},{cell}" for at, cell in enumerate(cells)]
    (folder / "log.csv").write_text("\n".join(["user,item,timestamp", *rows]))
    ratings = rankcf.read_ratings(folder / "log.csv", feedback="events")
    return ratings.to_frame().sort("item")["timestamp"].to_numpy(), ratings.notes


@pytest.mark.parametrize("wrong", ["", "n/a", "0000-00-00", "2099-01-01", "1970-01-01"])
@pytest.mark.parametrize("as_dates", [True, False])
def test_a_bad_time_costs_only_its_own_row(wrong, as_dates, tmp_path):
    cells = [f"2021-03-{day:02}" if as_dates else 1_600_000_000 + day for day in range(1, 29)]
    clean, _ = read_times(cells, tmp_path)
    times, (note,) = read_times([*cells[:9], wrong, *cells[10:]], tmp_path)
    assert times.tolist() == [*clean[:9], clean[0], *clean[10:]] and "line 11" in note


@pytest.mark.parametrize(
    "times",
    [
        np.r_[1_500_000_000 + np.arange(950), 1_600_000_000 + 86_400 * np.arange(50)],  # an import
        np.random.default_rng(0).integers(4 * 10**12, size=5000),  # a counter, and no date
        np.r_[np.repeat([1, 2, 3], 1500), np.repeat(np.arange(33, 43), 30)],  # a pause
        np.array([1, 2, 3, 1000]),
    ],
)
def test_times_that_are_only_uneven_are_kept(times, tmp_path):
    found, notes = read_times(times, tmp_path)
    assert found.tolist() == times.tolist() and not notes


def last_items(frame, **options):
    repeats = options.pop("repeats", False)
    train, test = Protocol("last", repeats=repeats).split(rankcf.read_ratings(frame, **options), 0)
    return dict(test.to_frame().select("user", "item").rows()), len(train.to_log())


def test_last_holds_out_each_users_last_event():
    log = pl.DataFrame({"user": [1, 2, 1, 1, 2, 3, 2], "item": [9, 4, 8, 7, 5, 6, 4]})
    assert last_items(log, ordered=True) == ({1: 7}, 5)
    assert last_items(log, ordered=True, repeats=True) == ({1: 7, 2: 4}, 5)
    dated = log.with_columns(timestamp=pl.Series([5, 1, 5, 2, 3, 9, 2]))
    assert last_items(dated, ordered=True)[0] == {1: 8, 2: 5}
    assert last_items(dated.reverse(), ordered=True)[0] == {1: 9, 2: 5}
    with pytest.raises(RankCFError, match="give --ordered"):
        last_items(log)
    with pytest.raises(RankCFError, match=r"no user of .* has two events"):
        last_items(log.unique("user"), ordered=True)


def test_a_test_file_of_last_events_keeps_the_order_but_has_no_present(small):
    def fitted(protocol):
        parts = (rankcf.read_ratings(one.to_frame()) for one in protocol.split(small, 0))
        return rankcf.Popularity().fit(own_split(*parts)[0]).train_

    last, folds, moment = map(fitted, map(Protocol, ("last", "top-n", "next")))
    assert last.times is None and last.order is not None
    assert folds.times is None and folds.order is None
    assert moment.times is not None


LOG = pl.DataFrame({"user": [1, 1, 2], "item": [10, 11, 10]})


@pytest.mark.parametrize(
    "text",
    [
        "item,title,shelf\n10,Red hat,3\n12,Blue hat,3\n",
        "Our range\nProduct ID;Title;Shelf\r\n10;Red hat;3\r\n\r\n12;Blue hat;3\r\n",
        "id\ttitle\tshelf\n10\tRed hat\t3\n12\tBlue hat\t3\n",
        "title,sku,shelf\nRed hat,10,3\nBlue hat,12,3\n",
        "Artikelnr;Title;Fach\n10;Red hat;3\n12;Blue hat;3\nTotal;;6\n",
        "10::Red hat::3\n12::Blue hat::3\n",
    ],
)
def test_a_table_of_items_brings_text_and_new_items(text, tmp_path):
    (tmp_path / "items.csv").write_text(text, newline="")
    ratings = rankcf.read_ratings(LOG, items=tmp_path / "items.csv")
    assert ratings.descriptions == {"10": "Red hat column2_3", "12": "Blue hat column2_3"}
    assert ratings.catalogue.values.to_list() == [10, 11, 12] and ratings.n_items == 2
    assert ratings.title(12) == ("12" if "::" in text else "Blue hat")


@pytest.mark.parametrize(
    "text",
    [",id,title\n0,11,hat\n1,10,cap\n2,12,fez\n", "name,code\nhat,11\ncap,10\nfez,12\n"],
)
def test_the_ids_are_found_beside_an_index_or_after_the_text(text, tmp_path):
    (tmp_path / "items.csv").write_text(text)
    with pytest.warns(DataWarning, match="1 of the 3 described items are new, such as 12"):
        ratings = rankcf.read_ratings(LOG, items=tmp_path / "items.csv", feedback="events")
    assert ratings.descriptions == {"10": "cap", "11": "hat", "12": "fez"}


def test_a_placeholder_may_fill_many_rows(tmp_path):
    times, (note,) = read_times([*range(10**9, 10**9 + 400), *[4 * 10**9] * 30], tmp_path)
    assert times.max() == 10**9 + 399 and note.startswith("30 row")


def test_items_may_take_several_rows_and_lists_of_categories():
    items = pl.DataFrame({"item": [10, 10, None], "tags": [["b", "c"], ["a"], None]})
    (text,) = rankcf.read_ratings(LOG, items=items).descriptions.values()
    assert [letter for letter in text if letter.isalpha()] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("ids", "message"), [(["010", "011"], "written otherwise"), ([7, 8], "No item in")]
)
def test_a_table_of_other_items_is_refused(ids, message):
    with pytest.raises(RankCFError, match=message):
        rankcf.read_ratings(LOG, items=pl.DataFrame({"item": ids, "text": ["a", "b"]}))
