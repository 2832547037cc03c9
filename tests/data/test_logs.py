"""Logs as shops and researchers keep them: types of event, baskets, guests, times and questions."""

import bz2
import io
import json
import re
import shlex
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.io import arff

import rankcf
from rankcf import RankCFError, read_ratings

CASES = Path(__file__).parents[1] / "fixtures" / "cases"


@pytest.fixture
def read(tmp_path):
    def read(text, name="log.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_ratings(tmp_path / name, **options)

    return read


def sizes(log):
    return log.n_users, log.n_items, len(log.to_log())


def keywords(flags):
    """A command line's reading options as Python's."""
    options = {}
    for name, *values in map(shlex.split, flags.split("--")[1:]):
        if name == "column":
            name, values = values[0].split("=")[0], values[0].split("=")[1:]
        if name == "missing":
            options.setdefault("missing", []).append(values[0])
        elif name.endswith("-first"):
            options["day_first"] = name == "day-first"
        else:
            value = tuple(map(float, values)) if name == "scale" else values[0]
            options["event_column" if name == "event" else name] = value
    return options


def question(read, *source, **options):
    with pytest.raises(RankCFError) as error:
        read(*source, **options)
    return str(error.value)


def answers(message):
    return [keywords(one) for one in re.findall(r", use (--.*?)\.(?: If | \(In|\n|$)", message)]


@pytest.mark.parametrize(
    ("name", "options", "expected", "is_dated"),
    [
        ("time-second.dat", {}, (6, 7, 24), True),
        ("time-second-small-ids.dat", {}, (6, 10, 24), True),
        ("na-users.csv", {"user": "session_id"}, (6, 7, 24), True),
        ("na-users.csv", {"missing": "NA"}, (2, 7, 8), True),
        ("event-types.csv", {}, (6, 7, 12), True),
        ("event-types.csv", {"event": "purchase"}, (6, 6, 6), True),
        ("t-dat.csv", {}, (6, 7, 24), True),
        ("day-month-year.dat", {}, (6, 7, 24), True),
        ("shop-export.csv", {}, (6, 7, 24), True),
        ("user-then-items.txt", {"lines": "users"}, (8, 23, 48), False),
        ("baskets.csv", {"lines": "baskets"}, (9, 7, 30), False),
        ("nested-events.jsonl", {}, (6, 7, 24), True),
        ("count-named.csv", {"count": "click"}, (6, 7, 16), False),
    ],
)
def test_logs_that_read(name, options, expected, is_dated):
    log = read_ratings(CASES / name, **options)
    assert (log.feedback, sizes(log), "last_time" in log.info()) == ("events", expected, is_dated)


def test_quantities_and_counts_are_kept():
    assert read_ratings(CASES / "shop-export.csv").counts.sum() == pytest.approx(48)
    assert read_ratings(CASES / "pageviews.csv").counts.sum() == pytest.approx(104)
    assert "Left out 8 row" in " ".join(read_ratings(CASES / "count-named.csv").notes)


def test_a_time_column_that_holds_no_times_is_left_alone():
    ratings = read_ratings(CASES / "context-time.csv")
    assert sizes(ratings) == (6, 7, 24) and "Did not use column 'Time'." in ratings.notes


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("na-users.csv", {"missing": ["NA"]}),
        ("event-value.csv", {"rating": "EVENT_VALUE"}),
        ("user-then-items.txt", {"lines": "users"}),
        ("baskets.csv", {"lines": "baskets"}),
        ("heavy-tail-hours.csv", {"count": "value"}),
        ("zero-unrated.csv", {"missing": ["0"]}),
    ],
)
def test_a_question_puts_the_right_answer_first_and_its_answers_work(name, first):
    offered = answers(question(read_ratings, CASES / name))
    assert offered[0] == first and len(offered) > 1
    assert all(len(read_ratings(CASES / name, **one)) for one in offered)


def test_ratings_under_event_value():
    assert read_ratings(CASES / "event-value.csv", rating="EVENT_VALUE").scale == (1, 10)


def test_several_doubts_are_one_question_whose_command_line_answers_them_all(read):
    rows = [f"{at % 7};{at % 5};{at % 4 + 1};0{at % 9 + 1}/01/2024" for at in range(40)]
    rows += [f"NA;{at};3;01/01/2024" for at in range(9)] + ["1;9;99;02/01/2024"]
    text = "\n".join(["Wer da;Was;Urteil;Datum", *rows])
    message = question(read, text)
    assert message.count("\n- ") == 6
    flags = message.splitlines()[-1]
    assert "(in Python: user='Wer da', item='Was', rating='Urteil', missing=" in message
    ratings = read(text, **keywords(flags))
    assert "--column 'user=Wer da'" in flags and (*sizes(ratings), *ratings.scale) == (
        7,
        5,
        35,
        1,
        4,
    )


@pytest.mark.parametrize("header", ["", "user,item,value\n", "user,item,share\n"])
@pytest.mark.parametrize("size", [12, 60, 3000])
@pytest.mark.parametrize("kind", ["percent", "ratio", "plays"])
def test_unnamed_numbers_that_are_not_stars_raise_a_question_in_any_sample(
    read, header, size, kind
):
    rng = np.random.default_rng(size)
    values = {
        "percent": rng.integers(0, 101, size),
        "ratio": rng.lognormal(-0.3, 0.8, size).round(4),
        "plays": rng.lognormal(3, 1.5, size).astype(int) + 1,
    }[kind]
    text = header + "\n".join(f"{at // 6},{at % 41},{one}" for at, one in enumerate(values))
    assert ", use --" in question(read, text)
    assert read(text, count=3).counts.sum() == pytest.approx(values.sum())


def test_as_events_a_column_of_ratings_is_never_a_count(read):
    text = "user,item,rating\n1,1,{}\n1,2,{}\n2,1,{}\n2,2,{}\n"
    for values in ((1, 2, 3, 900), (1, 2, 3, 4), (-5, 0, 3, 4)):
        assert read(text.format(*values), feedback="events").counts == pytest.approx([1] * 4)
    assert len(read(text.format(1, 0, 0, 1), feedback="events")) == 2


def test_types_are_shown_with_their_counts():
    log = read_ratings(CASES / "event-types.csv")
    shown = "dislike 6 (left out), purchase 6, remove_from_cart 6 (left out), view 6"
    assert log.info()["event_types"] == shown and shown in " ".join(log.notes)
    assert len(read_ratings(CASES / "event-types.csv", event=["Dislike", "view"])) == 12
    assert "Did you mean 'purchase'" in question(
        read_ratings, CASES / "event-types.csv", event="purchse"
    )
    assert "above 0" in question(read_ratings, CASES / "event-types.csv", event="view=-1")
    assert "--column event=NAME" in question(read_ratings, CASES / "t-dat.csv", event="view")


@pytest.mark.parametrize("header", ["user,item,what,quantity\n", "user,item,Action,qty\n", ""])
def test_types_are_found_by_name_or_by_what_they_hold(read, header):
    kinds = ["View", "Add to cart", "Removed From Cart", "refund", "unlike", "purchase"]
    rows = [f"7,{at},{kind}" + ",2" * (bool(header) and at > 4) for at, kind in enumerate(kinds)]
    assert read(header + "\n".join(rows)).items.values.to_list() == [0, 1, 5]


@pytest.fixture(scope="module")
def shop():
    """Each user buys within their own shelf of eight, and views all over another."""
    rng, rows = np.random.default_rng(0), []
    for user in range(400):
        for kind, shelf, count in (("purchase", user % 8, 5), ("view", rng.integers(8), 8)):
            rows += [(user, 20 * shelf + one, kind) for one in rng.choice(20, count, replace=False)]
    frame = pl.DataFrame(rows, ["user", "item", "event"], orient="row")
    return frame.with_columns(timestamp=rng.permutation(len(frame)))


def test_weights_steer_the_lists_and_survive_saving(shop, tmp_path):
    def own_shelf(lists):
        return (lists["item"] // 20 == lists["user"] % 8).mean()

    weighed = read_ratings(shop, event={"view": 1, "purchase": 10})
    model = rankcf.GPRank().fit(weighed)
    assert (
        own_shelf(model.recommend())
        > own_shelf(rankcf.GPRank().fit(read_ratings(shop)).recommend()) + 0.3
    )
    model.save(tmp_path / "model")
    again = rankcf.load(tmp_path / "model").recommend_for(shop.filter(user=3))
    assert again["item"].to_list() == model.recommend([3])["item"].to_list()
    assert read_ratings(weighed.to_log()).fingerprint == weighed.fingerprint


def test_a_later_purchase_does_not_weigh_in_the_past_and_weights_choose_the_hits():
    rows = [
        (1, 1, "view", 1),
        (2, 1, "view", 2),
        (1, 1, "buy", 3),
        (1, 2, "view", 4),
        (2, 2, "buy", 5),
    ]
    frame = pl.DataFrame(rows, ["user", "item", "event", "time"], orient="row")
    train, test = rankcf.split_by_time(read_ratings(frame, event=["view", "buy=5"]), 0.6)
    assert train.by_user.values == pytest.approx([1, 1])
    whole = rankcf.Popularity().fit(read_ratings(frame, event=["view", "buy=5"])).train_
    assert whole.keep(whole.events.times < 3).by_user.values == pytest.approx([1, 1])
    lists = pl.DataFrame({"user": [1, 2], "item": [2, 9], "score": 1.0})
    recall = lambda **hit: rankcf.evaluate(lists, test, [1], **hit)["recall@1"]  # noqa: E731
    assert (recall(), recall(relevant=5)) == pytest.approx((0.5, 0))


@pytest.mark.parametrize(
    "text",
    ["a 1 2 3\nb 2\n\nc 3 1\n", "a\t1 2 3\nb\t2\nc\t3 1\n", "a: 1 2 3\nb: 2\nc: 3 1",
     "user;item;;\r\na;1;2;3\r\nb;2;;\r\nc;3;1;\r\n", 'a, "1", 2, 3\nb, 2\nc, 3, 1\n'],
)  # fmt: skip
def test_lines_however_they_are_separated(read, text):
    log = read(text, lines="users", ordered=True).to_log()
    assert log[:, :2].rows() == [("a", 1), ("a", 2), ("a", 3), ("b", 2), ("c", 3), ("c", 1)]


def test_long_ids_that_became_floats_are_refused(read):
    assert "as text" in question(read_ratings, pd.read_csv(CASES / "long-ids-guest.csv"))
    assert read_ratings(pd.read_csv(CASES / "long-ids-guest.csv", dtype=str)).n_users == 6
    assert "lost digits" in question(read, "user,item\n4.4E+18,1\n4.4E+18,2\n")


def test_a_number_given_as_missing_is_still_an_id(read):
    assert sizes(read("user,item,rating\n0,0,5\n0,1,0\n1,0,4\n", missing=0)) == (2, 1, 2)


def test_one_event_each_cannot_be_tested():
    assert "Nothing can be tested" in question(rankcf.compare, CASES / "one-each.csv")


def test_sessions_are_told_the_protocol_that_fits(shop):
    assert "--protocol last" in question(rankcf.compare, CASES / "sessions.csv", protocol="next")
    for data, protocol in (
        (CASES / "sessions.csv", "top-n"),
        (CASES / "sessions.csv", "last"),
        (shop, "top-n"),
    ):
        notes = rankcf.compare(data, "popularity", protocol=protocol, splits=1).result["notes"]
        assert ("like sessions" in " ".join(notes)) == (protocol == "top-n" and data is not shop)


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%dT%H:%M:%S.000Z", "%d.%m.%Y %H:%M", "%m/%d/%y %I:%M %p",
     "%a %b %d %H:%M:%S +0000 %Y", "%d %B %Y %H:%M", "%Y/%m/%d %H:%M"],
)  # fmt: skip
def test_dates_are_found_by_what_they_hold_and_info_shows_their_range(read, form):
    moments = [
        datetime(2021, 1, 2, 0, 30, tzinfo=UTC) + timedelta(hours=31 * at) for at in range(50)
    ]
    rows = (f"{one.strftime(form)};1;{at}" for at, one in enumerate(moments))
    log = read("\n".join(["wann;user;item", *rows]))
    assert log.timestamps.tolist() == [int(one.timestamp()) * 10**6 for one in moments]
    assert (log.info()["first_time"], log.info()["last_time"]) == (
        "2021-01-02 00:30:00",
        "2021-03-06 07:30:00",
    )


def test_seconds_in_the_second_column_are_not_taken_for_items(read):
    text = "\n".join(f"{at // 4},{1_600_000_000 + at},{at % 7}" for at in range(24))
    assert sizes(read(text, **answers(question(read, text))[0])) == (6, 7, 24)


@pytest.mark.parametrize(("written", "marks"), [("1.200", (1.2, 1200)), ("1,200", (1200, 1.2))])
def test_a_quantity_that_may_have_a_thousands_mark_raises_a_question(read, written, marks):
    text = f"user;item;quantity;price\n1;1;{written};3,50\n1;2;4;2,10\n"
    found = [read(text, **one).counts[0] for one in answers(question(read, text))]
    assert found == pytest.approx(marks)


@pytest.mark.parametrize(
    "rows", ["% why\n'a b',1,4\n\nc,2,?\nc,1,2\n", "'a b'\t1\t4\nc\t2\t?\nc\t1\t2\n"]
)
def test_arff_is_what_scipy_reads(read, rows):
    head = "@relation r\n@attribute user {'a b',c}\n@attribute item numeric\n"
    head += "@attribute rating real\n@data\n"
    data = arff.loadarff(io.StringIO(head + rows))[0]
    expected = {(user.decode(), item, one) for user, item, one in data.tolist() if one == one}
    assert set(read(head + rows, "a.arff", missing="").to_frame().rows()) == expected
    assert "--missing ''" in question(read, head + rows, "a.arff")


def test_nested_records(read):
    orders = [
        {
            "ts": 1,
            "tags": [],
            "customer": {"id": 7},
            "lines": [{"sku": "a", "ts": 5}, {"sku": "b", "ts": 6}],
        },
        {"ts": 2, "tags": ["x"], "customer": {"id": 8}, "lines": None},
    ]
    log = read("\n".join(map(json.dumps, orders)), "a.jsonl").to_log()
    assert log.drop("count").rows() == [(7, "a", 5), (7, "b", 6)]


@pytest.mark.parametrize(
    ("text", "options", "pairs"),
    [
        ("user,item,rating,qty\na,x,5,1\na,y,1,1\n", {"count": "none"}, "ax5 ay1"),
        ("user,item,rating,is_read\na,x,0,1\na,y,2,0\n", {"missing": 0}, "ay2"),
        ("user,event,rating\na,x,5\na,y,2\n", {}, "ax5 ay2"),
        ("user,item,feedback\na,x,like\na,y,dislike\n", {}, "ax1"),
        ("customer_id,item\n0,x\n1,y\n", {"missing": 0}, "1y1"),
        ("a,view,x,1600000000\na,remove,y,1600000001\n", {}, "ax1"),
        ("a,2010-10-19T23:55:27Z,30.23,-97.79,22\n", {"rating": "none"}, "a221"),
        ("book,milk\ntea\n", {"lines": "baskets"}, "1book1 1milk1 2tea1"),
        ("item1,item2\nitem2\n", {"lines": "baskets"}, "1item11 1item21 2item21"),
        ("whole milk\ttea\n", {"lines": "baskets"}, "1tea1 1whole milk1"),
        ("Item(s),Item 1,Item 2\n2,x,y\n1,y,\n", {"lines": "baskets"}, "2x1 2y1 3y1"),
        ('user_id,items\na,"x,y"\nb,x z\n', {"lines": "users"}, "ax1 ay1 bx1 bz1"),
    ],
)
def test_small_files_give_these_pairs(read, text, options, pairs):
    rows = read(text, **options).to_frame()[:, :3].rows()
    assert " ".join(f"{user}{item}{value:g}" for user, item, value in rows) == pairs


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("customer_id,item_id,product_id\n1,1,5\n", "item=product_id"),
        ("Email,SKU,Item #\na,x,1\n", "item=SKU"),
        ("order_id,customer_id,dish,date\n1,2,soup,2024-01-01\n", "item=dish"),
        ("user,item,percentage\n1,2,35\n", "rating=percentage"),
        ("user,item,my_score,duration\n1,2,4,120\n", "rating=my_score"),
        ("user,item,event,rating\n1,2,view,\n1,3,rate,4\n", "--feedback events"),
        ("user,item\n" + "0,1\n" * 11 + "1,2\n2,1\n", "--missing 0"),
        ("1600000000,a,x\n1600000001,b,y\n", "timestamp=1"),
        ("a,20240131,x\nb,20240201,y\n", "timestamp=2"),
        ("milk,bread\ntea\nmilk,tea,jam\n", "--lines baskets"),
        ("".join(f"{at},{at % 5},{1 + at % 3 // 2 * at % 4}\n" for at in range(30)), "count=3"),
    ],
)
def test_small_files_raise_these_questions(read, text, advice):
    assert advice in question(read, text)


def test_frames_that_are_no_table_of_pairs():
    lists = {"user": [1, 2], "items": [[1, 2], [3]]}
    assert all(
        "explode" in question(read_ratings, kind(lists)) for kind in (pl.DataFrame, pd.DataFrame)
    )
    assert "own name" in question(
        read_ratings, pd.DataFrame([[1, 2, 3]], columns=["user", "item", "item"])
    )


def test_tables_in_folders_are_listed_with_a_path_that_works():
    paths = question(read_ratings, CASES / "nested-folder.zip").split("these: ")[1][:-1].split(", ")
    assert len(paths) == 2 and read_ratings(paths[0]).n_users == 6


def test_a_locked_or_damaged_archive_is_one_line(read):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("ratings.txt", "user,item\n1,2\n")
    locked = bytearray(packed.getvalue())
    locked[6] = locked[locked.index(b"PK\1\2") + 8] = 1  # the flag for encryption, in both headers
    assert "encrypted" in question(read, bytes(locked), "a.zip")
    assert "damaged" in question(
        read, bz2.compress(b"user,item\n1,2\n")[:10] + b"x" * 40, "a.csv.bz2"
    )
