"""Files as people really have them. Each invented file in fixtures/cases stands for a kind."""

import gzip
import io
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rankcf
from rankcf import RankCFError, read_ratings
from rankcf.data.read import read_pairs, read_ranked

CASES = Path(__file__).parents[1] / "fixtures" / "cases"


def figures(ratings):
    return (ratings.n_users, ratings.n_items, len(ratings), *ratings.scale)


@pytest.mark.parametrize(
    ("name", "options", "expected", "note"),
    [
        ("zero-unrated.csv", {"missing": 0}, (6, 5, 15, 6, 10), "8 row(s)"),
        ("zero-unrated.csv", {"scale": (0, 10)}, (6, 5, 23, 0, 10), ""),
        ("bx-semicolons.csv", {"missing": "0"}, (7, 6, 16, 6, 10), "8 row(s)"),
        ("minus-one-unrated.csv", {"missing": -1}, (6, 5, 15, 6, 10), "8 row(s)"),
        ("heavy-tail-hours.csv", {"count": 3}, (6, 6, 36, 1, 1), "as events"),
        ("third-column-weight.dat", {"count": "weight"}, (6, 5, 23, 1, 1), "as events"),
        ("third-column-weight.dat", {"scale": (1, 625)}, (6, 5, 23, 1, 625), ""),
        ("events.csv", {}, (2, 2, 3, 1, 1), "as events"),
        ("guest-rows.csv", {}, (5, 5, 19, 1, 1), "4 row(s) that have no user"),
        ("item-first.csv", {"user": 2, "item": 1}, (18, 3, 18, 1, 5), "4 as timestamp"),
        ("wide-items-by-users.csv", {"grid": "items"}, (6, 5, 23, 1, 5), ""),
        ("wide-99.tsv", {"grid": "users", "missing": 99}, (6, 5, 23, -8.1, 8.8), "counts"),
        ("reviews.jsonl", {}, (6, 5, 23, 1, 5), ""),
        ("ratings.mtx", {}, (6, 5, 23, 1, 5), ""),
        ("ratings-no-comment.mtx", {}, (6, 5, 22, 1, 5), ""),
        ("ratings.arff", {}, (6, 5, 23, 1, 5), ""),
        ("count-lines.dat", {"feedback": "ratings"}, (6, 5, 23, 10, 50), "Skipped 2"),
        ("stray-rows.csv", {}, (6, 5, 23, 1, 5), "stray cell"),
        ("total-row.csv", {}, (4, 3, 12, 1, 5), "totals, such as line 14"),
        ("place-id.csv", {}, (6, 5, 23, 0, 2), "'placeID' as the item"),
        ("third-column-feedback.dat", {}, (6, 5, 23, 2, 10), "'Feedback' as the rating"),
        ("several-tables.zip", {}, (6, 5, 23, 1, 5), ""),
        ("several-tables.zip/set/set_ratings.dat", {}, (6, 5, 23, 1, 5), ""),
    ],
)
def test_files_that_read(name, options, expected, note):
    ratings = read_ratings(CASES / name, **options)
    assert figures(ratings) == expected
    assert note in " ".join(ratings.notes)
    assert (ratings.feedback == "events") == (expected[3:] == (1, 1))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("zero-unrated.csv", {}, r"line 2: the rating 0 .* 35%.*--missing 0.*--scale 0 10"),
        ("bx-semicolons.csv", {}, r"33%.*--missing 0.*--scale"),
        ("minus-one-unrated.csv", {}, r"--missing -1.*--scale -1 10"),
        ("minus-one-unrated.csv", {"scale": (1, 10)}, r"line 2: the rating -1.0 is not within"),
        ("heavy-tail-hours.csv", {}, "--column count=value.*--column rating=value"),
        ("third-column-weight.dat", {}, "--column count=weight"),
        ("count-lines.dat", {}, "--feedback ratings"),
        ("item-first.csv", {}, "swapped.*--column user=2 --column item=1"),
        ("wide-items-by-users.csv", {}, "grid"),
        ("wide-99.tsv", {}, "grid"),
        ("wide-99.tsv", {"grid": "users"}, "--missing 99"),
    ],
)
def test_files_that_raise_a_question(name, options, message):
    with pytest.raises(RankCFError, match=message):
        read_ratings(CASES / name, **options)


def test_json_lines_under_other_names(tmp_path):
    content = (CASES / "reviews.jsonl").read_bytes()
    for name, packed in (("a.json", content), ("a.json.gz", gzip.compress(content))):
        (tmp_path / name).write_bytes(packed)
        assert figures(read_ratings(tmp_path / name)) == (6, 5, 23, 1, 5)


def test_all_ones_rank_by_what_goes_together():
    model = rankcf.GPRank().fit(read_ratings(CASES / "ones.csv"))
    assert model.rank(read_pairs(CASES / "ones-pairs.csv"))["item"][0] == 2


def test_data_with_no_shared_item_is_too_thin():
    with pytest.raises(RankCFError, match="too thin"):
        rankcf.compare(CASES / "no-shared-items.csv")


def test_positions_are_not_scores():
    def ndcg(name, **options):
        return rankcf.evaluate(read_ranked(CASES / name, **options), CASES / "ranks-test.csv")

    for found in (ndcg("ranks-pos.csv"), ndcg("ranks-no-header.csv", rank=3)):
        assert found["ndcg@3"] == pytest.approx(1)
    with pytest.raises(RankCFError, match="--column rank=3"):
        ndcg("ranks-no-header.csv")
    assert ndcg("ranks-no-header.csv", score=3)["ndcg@3"] < 0.6


def test_on_a_scale_up_to_4_the_top_30_percent_are_hits():
    found = rankcf.evaluate(read_ranked(CASES / "scale4-ranked.csv"), CASES / "scale4.csv")
    assert (found["precision@1"], found["relevant_from"]) == pytest.approx((1, 2.95))


@pytest.fixture(scope="module")
def stars(small):
    return small.to_frame().with_columns(pl.col("rating").ceil())


@pytest.mark.parametrize(
    ("code", "rows"), [(99, 1), (10, 1), (7, 1), (99, 2000), (-1, 9), (-9, 70_000)]
)
@pytest.mark.parametrize("header", [True, False])
def test_a_value_apart_from_the_scale_stops_the_reading(stars, tmp_path, code, rows, header):
    odd = stars.with_columns(stars["rating"].clone().scatter(range(50, 50 + rows), code))
    odd.write_csv(tmp_path / "odd.csv", include_header=header)
    with pytest.raises(RankCFError, match=f"line {51 + header}: .*--missing {code}"):
        read_ratings(tmp_path / "odd.csv")
    clean = read_ratings(pl.concat([stars[:50], stars[50 + rows :]]))
    assert read_ratings(tmp_path / "odd.csv", missing=code).fingerprint == clean.fingerprint


@pytest.mark.parametrize("share", [0.2, 0.77])
def test_a_heap_of_zeros_beside_the_scale_stops_the_reading(small, share):
    rated = np.random.default_rng(0).random(len(small)) > share
    with pytest.raises(RankCFError, match=r"far more common.*--missing 0"):
        read_ratings(small.to_frame().with_columns(pl.col("rating") * 2 * rated))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.choice([0, 1], n, p=[0.9, 0.1]),
        lambda rng, n: rng.choice([-2, -1, 1, 2], n),
        lambda rng, n: rng.choice([1, 2, 3, 4, 5], n, p=[0.1, 0.02, 0.03, 0.1, 0.75]),
        lambda rng, n: rng.integers(0, 101, n),
        lambda rng, n: rng.normal(size=n),
        lambda rng, n: np.minimum(rng.poisson(7, n), 10),
    ],
)
@pytest.mark.parametrize("n", [40, 300, 20_000])
def test_real_scales_raise_no_question(stars, draw, n):
    for seed in range(5):
        frame = stars[:n, :2].with_columns(rating=draw(np.random.default_rng(seed), n))
        assert read_ratings(frame).feedback == "ratings"


def test_counts_under_the_name_of_ratings_raise_a_question(stars):
    plays = stars[:, :2].with_columns(
        rating=np.random.default_rng(0).zipf(1.7, len(stars)) % 10**6 + 1
    )
    with pytest.raises(RankCFError, match="--column count=rating"):
        read_ratings(plays)
    for events in (
        read_ratings(plays, count="rating"),
        read_ratings(plays.rename({"rating": "plays"})),
    ):
        np.testing.assert_allclose(events.counts, plays["rating"])


def test_a_third_column_of_times_makes_events(stars, tmp_path):
    stars.drop("rating").write_csv(tmp_path / "log", include_header=False, separator="\t")
    events = read_ratings(tmp_path / "log")
    assert (events.feedback, events.timestamps.tolist()) == ("events", stars["timestamp"].to_list())


def test_a_rating_before_the_item_looks_swapped(stars, tmp_path):
    stars.select("user", "rating", "item").write_csv(tmp_path / "a.csv", include_header=False)
    with pytest.raises(RankCFError, match="--column rating=2 --column item=3"):
        read_ratings(tmp_path / "a.csv")
    assert (
        read_ratings(tmp_path / "a.csv", rating=2, item=3).fingerprint
        == read_ratings(stars).fingerprint
    )


def test_one_very_long_line_is_refused_and_not_padded_out(stars, tmp_path):
    (tmp_path / "a.csv").write_text(stars.write_csv() + '"1",9,3,7' + "," * 300 + "\n")
    assert len(read_ratings(tmp_path / "a.csv")) == len(stars) + 1


def test_grids_from_a_frame_and_a_workbook(tastes, tmp_path):
    wide = pd.DataFrame(tastes.to_dict(as_series=False)).pivot(
        index="user", columns="item", values="rating"
    )
    wide.to_excel(tmp_path / "a.xlsx", engine="xlsxwriter")
    wide.T.to_csv(tmp_path / "a.csv")
    for source, rows in (
        (wide, "users"),
        (tmp_path / "a.xlsx", "users"),
        (tmp_path / "a.csv", "items"),
    ):
        with pytest.raises(RankCFError, match="grid"):
            read_ratings(source)
        assert read_ratings(source, grid=rows).fingerprint == read_ratings(tastes).fingerprint


def test_netflixs_own_archive(tmp_path):
    def packed(files, mode):
        with tarfile.open(fileobj=(out := io.BytesIO()), mode=mode) as archive:
            for name, content in files.items():
                (member := tarfile.TarInfo(name)).size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return out.getvalue()

    films = {f"training_set/mv_000000{n}.txt": b"%d:\n7,3,2005-09-06\n" % n for n in (1, 2)}
    beside = {"download/movie_titles.txt": b"2,1999,Two\n", "download/probe.txt": b"1:\n7\n"}
    whole = packed(beside | {"download/training_set.tar": packed(films, "w")}, "w:gz")
    (tmp_path / "nf_prize_dataset.tar.gz").write_bytes(whole)
    ratings = read_ratings(tmp_path / "nf_prize_dataset.tar.gz")
    assert (len(ratings), ratings.title(2)) == (2, "Two (1999)")


def test_the_advice_about_several_tables_works(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("one", "two"):
            archive.write(CASES / "scale4.csv", f"set/{name}.csv")
    with pytest.raises(RankCFError, match="as in") as error:
        read_ratings(tmp_path / "a.zip")
    assert len(read_ratings(str(error.value).rpartition("as in ")[2][:-1])) == 4


@pytest.mark.parametrize(
    ("name", "size"),
    [("jester5k", 363_209), ("amazon-office", 53_282), ("coat", 6960), ("gowalla", 810_128)],
)
def test_other_real_sets_raise_no_question(dataset, name, size):
    assert len(dataset(name)) == size


def test_a_shops_raw_log(dataset):
    shop = dataset("online-retail")
    assert (shop.feedback, shop.info()["events"]) == ("events", 397_924)
    assert "135,080 row(s) that have no user" in " ".join(shop.notes)


def with_values(stars, values, name="rating"):
    return stars[: len(values), :2].with_columns(pl.Series(name, values))


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        (range(1, 21), [999]),
        (range(20, 101, 20), [999]),
        (range(1, 6), [98, 99] * 20),
        (range(1, 6), [8, 9] * 50),
        (range(1, 6), [-8, -9] * 50),
        (range(101), [255] * 30),
        ([0, 1], [9]),
        ([1], [99]),
    ],
)
def test_codes_beside_any_usual_scale_are_named(stars, scale, codes):
    values = [*np.resize(list(scale), 1000).tolist(), *codes]
    with pytest.raises(RankCFError, match=f"--missing {codes[0]}"):
        read_ratings(with_values(stars, values))


@pytest.mark.parametrize("values", [[20, 60, 100], ["agree", "disagree"], [1, 12, 17]])
def test_grades_under_an_unknown_name_are_not_dropped(stars, values):
    with pytest.raises(RankCFError, match="no name says what column 'points' holds"):
        read_ratings(with_values(stars, values * 20, "points"))


def test_what_is_no_rating_is_not_taken_for_one(stars):
    events = read_ratings(with_values(stars, [1, 2, 3, 4] * 9, "device_type"))
    assert (events.feedback, events.notes[-1]) == ("events", "Did not use column 'device_type'.")
    assert len(read_ratings(with_values(stars, ["true", "false"] * 9, "liked"))) == 9


def test_files_with_no_header_in_other_orders(stars, tmp_path):
    def read(*order, **options):
        stars.select(order).write_csv(tmp_path / "a.csv", include_header=False)
        return read_ratings(tmp_path / "a.csv", **options)

    assert (
        read("user", "item", "timestamp", "rating").fingerprint == read_ratings(stars).fingerprint
    )
    log = ("user", "item", (pl.col("item") * 7 + 10**6).alias("kind"), pl.lit("pv"), "timestamp")
    with pytest.raises(RankCFError, match="--column rating=none"):
        read(*log)
    assert read(*log, feedback="events").timestamps is not None


@pytest.mark.parametrize(
    "text",
    [
        "Name,101,102,103\nAnn,5,3,\nBob,4,,2\n",
        "Wer,Alien,1917,Up\nAnn,5,3,\nBob,4,,2\n",
        "0,1,2\n5,3,\n4,,2\n",
        "Nr,a,b,c,Average\n9,5,3,,4\n2,4,,2,3\nAverage,4.5,3,2,\n",
        "Timestamp,Name,a,b,c\n2024-01-01,Ann,5,3,\n2024-01-02,Bob,4,,2\n",
    ],
)
def test_grids_as_people_head_them(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert figures(read_ratings(tmp_path / "a.csv", grid="users")) == (2, 3, 4, 2, 5)


def test_an_option_for_one_file_does_not_misread_another():
    options = {"user": 2, "item": 1, "grid": "users", "shared": True}
    assert figures(read_ratings(CASES / "scale4.csv", **options))[:2] == (1, 4)
    for rank in (3, "score"):
        assert read_ranked(CASES / "scale4-ranked.csv", rank=rank, shared=True)["score"][0] == 4
