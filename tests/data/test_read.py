import gzip
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from scipy import sparse

import rankcf
from rankcf import RankCFError, Ratings, read_ratings
from rankcf.data.read import read_pairs, read_ranked
from rankcf.data.readers import locate, netflix

ROWS = [(1, 10, 4.5), (1, 20, 0.0), (2, 10, -1.5)]
CLEAN = "user,item,rating\n1,10,4.5\n1,20,0\n2,10,-1.5\n"
BODY = CLEAN.split("\n", 1)[1]


def rows(ratings):
    return ratings.to_frame().select("user", "item", "rating").rows()


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_ratings(tmp_path / name, **options)

    return read


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "no header": BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "colons": BODY.replace(",", "::"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", "   "),
    "spaces, decimal commas": BODY.replace(",", " ").replace(".", ","),
    "space after comma": CLEAN.replace(",", ", "),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Ratings export, March\n\n" + CLEAN,
    "title, no header": "Ratings export\n" + BODY,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "names": "Customer ID,PRODUCT,Stars (1-5)\n" + BODY,
    "order and extras": "note,score,movie_id,userId\nx,4.5,10,1\n,0,20,1\ny,-1.5,10,2",
    "quoted": 'user,item,rating,review\n"1","10","4,5","a, b\nc"\n1,20,0,\n2,10,"-1,5",5" disc\n',
    "padded quotes": 'user, item, rating\n"1", "10", "4,5"\n1, 20, 0\n2, 10, -1.5\n',
    "json array": '[{"user":1,"item":10,"rating":4.5},{"user":1,"item":20,"rating":0},\n'
    '{"item":"10","user":2,"rating":-1.5,"tags":[1]}]',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "float ids": "user,item,rating\n1.0,10.0,4.5\n1.0,20.0,0\n2.0,10.0,−1.5\n",
}


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_ordinary_files_read_as_the_clean_one(read, variant):
    assert rows(read(SAME_AS_CLEAN[variant])) == ROWS


def test_one_late_id_with_a_zero_keeps_its_column_text(read):
    assert rows(read(CLEAN + "007,10,1\n")) == [
        ("1", 10, 4.5),
        ("1", 20, 0),
        ("2", 10, -1.5),
        ("007", 10, 1),
    ]
    with pytest.raises(RankCFError, match="line 6"):
        read(CLEAN + "\n3,10,x\n")


def test_archives_workbooks_frames_and_matrices(read, tmp_path):
    assert rows(read(gzip.compress(CLEAN.encode()), "file.CSV.GZ")) == ROWS
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("export/data.csv", CLEAN)
        archive.writestr("export/README.txt", "about")
    frame = pl.DataFrame(ROWS, ["UserID", "product", "Stars"], orient="row")
    frame.write_parquet(tmp_path / "a.parquet")
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        workbook.add_worksheet("About").write(0, 0, "A survey")
        frame.write_excel(workbook, "Data", position="B3")
    in_pandas = pd.DataFrame(ROWS, columns=frame.columns, index=[7, 8, 9])
    for source in (
        *(tmp_path / f"a.{kind}" for kind in ("zip", "parquet", "xlsx")),
        frame,
        frame.lazy(),
        in_pandas,
    ):
        assert rows(read_ratings(source)) == ROWS
    assert (
        rows(Ratings.from_frame(in_pandas.astype({"UserID": "category", "product": "Int64"})))
        == ROWS
    )
    matrix = sparse.coo_array(([9, 4.5, 0, -1.5], ([1, 1, 1, 2], [10, 10, 20, 10])))
    assert rows(Ratings.from_sparse(matrix)) == ROWS


def test_columns_can_be_named_or_numbered(read):
    text = "a,b,c\n" + BODY
    assert rows(read(text, user="A", item="b", rating="c")) == ROWS
    assert rows(read("4.5,1,10\n0,1,20\n-1.5,2,10", user=2, item=3, rating=1)) == ROWS
    assert rows(read("item,user,price,stars\n10,1,9,4\n", rating=4)) == [(1, 10, 4)]
    assert rows(read(text, user=1, item="b", rating="c")) == ROWS
    assert rows(read(text, user=1, item=2, rating=3)) == ROWS
    assert rows(read_ratings(pd.DataFrame(ROWS), user=1, item=2, rating=3)) == ROWS
    with pytest.raises(RankCFError, match="labels or count from 1"):
        read_ratings(pd.DataFrame([[7, 100, 5, 4]]), user=1, item=2, rating=3)
    with pytest.raises(RankCFError, match="--column user=a --column item=b --column rating=c"):
        read(text)
    with pytest.raises(RankCFError, match="Did you mean 'rating'"):
        read(CLEAN, rating="ratng")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n3,10,\n", "line 6: the rating is missing"),
        (CLEAN + "3,10\n", "line 5: the rating is missing"),
        (CLEAN + "3,10,good\n", "line 5: the rating 'good' is not a number"),
        (CLEAN + "3,10,NaN\n", "line 5: the rating 'NaN' is not a number"),
        (CLEAN + "3,10,inf\n", "line 5: the rating 'inf' is infinite"),
        (CLEAN + ",10,3\n", "line 5: the user is missing"),
        (CLEAN + "3,10,3,5\n", "line 5: it has more than the table's 3 columns"),
        ('user,item,rating\n"a\nb",1,2\nc,1,x\n', "line 4"),
        ('user,item,rating\n"a,1,2\nc,1,3\n', "line 2: a quotation mark"),
        ("1,10,oops\n" + BODY, "line 1: the rating 'oops'"),
        ("1,10\n" + BODY, "line 1"),
        ("ann,tea,good\nbob,tea,4\n", "no user column among 'ann'"),
        (BODY + CLEAN, "line 1 looks like a rating"),
        ("user;item;rating\n1;2;1,250\n", "line 2: '1,250' may have a decimal or a thousands"),
        ("user,customer_name,item,stars,score\n1,a,2,3,4\n", "rating=stars.*rating=score"),
        ("user,item,food,service\n1,2,3,4\n1,3,5,1\n", "rating=food.*rating=service"),
        ("user,item,rating\n", "no rows"),
        ("", "empty"),
        ("user,101,102,103\n1,4,5,3\n", "looks like a grid"),
        ("1,10,4,5\n1,20,3,0\n", "a decimal comma split"),
        ("0,1,10,4.5\n1,1,20,3.0\n", "column 1 numbers the rows"),
        ("0,1,2\n" + BODY, "a frame's column numbers"),
        (",0,1,2\n0,1,10,4.5\n", "a frame's column numbers"),
        ("id,1,2,3\n1,4,5,3\n", "looks like a grid"),
        ("user,item,rating,created_at,updated_at\n1,1,2,5,5\n1,1,3,4,6\n", "--column timestamp="),
        ("a,x,NA\nb,y,3\n", "line 1: the rating 'NA'"),
        ('user,item,rating,note\n1,1,5,"good\n1,2,3,x\n1,3,2,is 5"\n', "line 2: a quotation"),
        (
            "user,item,rating\nJosé,1,2\n".encode() + "José,2,2".encode("cp1252"),
            "line 3 is not UTF-8",
        ),
        ("user,item,rating,time\n1,1,2,10:00\n1,1,3,09:00\n", "no date in it"),
        ("user,item,rating,date\n1,1,2,20-01-28\n1,1,3,21-01-03\n", "start or end with its year"),
        ("user,item,rating,date\n1,1,2,28012020\n1,1,3,01022021\n", "ends in its year"),
    ],
)
def test_bad_files_are_named_by_cause_and_line(read, text, message):
    with pytest.raises(RankCFError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["x.xlsx", "x.parquet", "x.zip", "x.csv.gz"])
def test_damaged_containers(read, name):
    with pytest.raises(RankCFError, match=name):
        read(b"\x1f\x8b\x08 not what its name says", name)


def test_oversized_files_are_refused(read, monkeypatch):
    monkeypatch.setattr(locate, "MAX_BYTES", 1000)
    for content, name in ((CLEAN * 100, "a.csv"), (gzip.compress(CLEAN.encode() * 100), "a.gz")):
        with pytest.raises(rankcf.TooLargeError):
            read(content, name)


def test_bad_frames_are_named_by_row():
    with pytest.raises(RankCFError, match="row 2: the rating"):
        Ratings.from_frame(pd.DataFrame({"user": [1, 2], "item": [1, 1], "rating": [1, np.nan]}))
    with pytest.raises(RankCFError, match="row 2: the user is missing"):
        Ratings.from_frame(pd.DataFrame({"user": ["a", None], "item": [1, 1], "rating": [1, 2]}))


def test_the_decimal_option_settles_ambiguity(read):
    text = "user;item;rating\n1;2;1,250\n"
    assert rows(read(text, decimal=",")) == [(1, 2, 1.25)]
    assert rows(read(text, decimal=".")) == [(1, 2, 1250)]


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "parquet"])
def test_ids_survive_writing_and_reading(read, tmp_path, ending):
    ids = [
        "007",
        "7",
        "NA",
        "null",
        "=1+1",
        "'=x",
        "-5",
        "@a",
        "1e3",
        "a,b",
        'say "hi"',
        "Zoë",
        "9" * 25,
    ]
    frame = pl.DataFrame({"user": ids, "item": ids, "score": 1.0})
    rankcf.write_table(frame, tmp_path / f"out.{ending}")
    assert read_ranked(tmp_path / f"out.{ending}").equals(frame)
    if ending == "csv":
        assert "\n'=1+1,'=1+1," in (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert rows(read("user,item,rating\nZoë,1,2\n".encode("cp1252"))) == [("Zoë", 1, 2)]


def test_pairs_need_no_ratings(tmp_path):
    for text in ("1,10\n2,20\n", "Item;User\n10;1\n20;2\n", "1\t10\t5\t0\n2\t20\t3\t0\n"):
        (tmp_path / "pairs").write_text(text)
        assert read_pairs(tmp_path / "pairs")[:, :2].rows() == [(1, 10), (2, 20)]


def test_the_later_of_two_ratings_wins_and_is_counted(read):
    by_row = read("user,item,rating\n1,1,2\n1,1,5\n")
    assert rows(by_row) == [(1, 1, 5)]
    assert by_row.notes[0].startswith("1 repeated")


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("1700000001", "1700000000"),
        ("2024-02-01", "2024-01-31"),
        ("2024-01-01T09:00:00Z", "2024-01-01T10:00:00+02:00"),
        ("01/02/2024", "31/01/2024"),
        ("02/01/2024", "01/31/2024"),
        ("01.02.2024", "02.01.2024"),
        ("1 Feb 2024", "31 Jan 2024"),
        ("45000.75", "45000.5"),
    ],
)
def test_later_means_by_time_however_it_is_spelt(read, later, earlier):
    assert rows(read(f"user,item,rating,date\n1,1,2,{later}\n1,1,5,{earlier}\n")) == [(1, 1, 2)]


def test_ambiguous_dates_are_never_guessed(read):
    text = "user,item,rating,date\n1,1,2,01/02/2024\n1,{},5,02/01/2024\n"
    with pytest.raises(RankCFError, match="line 2: '01/02/2024' may put the day or the month"):
        read(text.format(1))
    assert rows(read(text.format(1), day_first=True)) == [(1, 1, 2)]
    assert rows(read(text.format(1), day_first=False)) == [(1, 1, 5)]
    with pytest.raises(RankCFError, match="may put the day or the month"):
        rankcf.split_by_time(read(text.format(2)))


@pytest.mark.parametrize(
    "files",
    [
        {"u.data": "5\t1\t4\t881250949\n", "u.item": "1|Café, Le (1995)|x\n".encode("latin-1")},
        {"ratings.dat": "5::1::4::0\n", "movies.dat": "1::Café, Le (1995)::Drama\n"},
        {
            "ratings.csv": "userId,movieId,rating,timestamp\r\n5,1,4.0,1\r\n",
            "movies.csv": 'movieId,title,genres\r\n1,"Café, Le (1995)",Drama\r\n',
            "tags.csv": "",
        },
        {
            "training_set/mv_0000001.txt": "1:\n5,4,2005-09-06\n",
            "movie_titles.txt": "1,1995,Café, Le\n".encode("latin-1"),
        },
        {"Vote.txt": "5\t1\t0.60\t1.00\t1/29/96 10:00:00\n", "Movie.txt": "1\tCafé, Le (1995)\n"},
    ],
    ids=["ml-100k", "ml-1m", "ml-32m", "netflix", "eachmovie"],
)
def test_published_layouts_with_titles(tmp_path, files):
    for name, content in files.items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
    ratings = read_ratings(tmp_path / "set")
    assert rows(ratings) == [(5, 1, 4)]
    assert ratings.title(1) == "Café, Le (1995)"


def test_netflix_films_run_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(netflix, "BLOCK_BYTES", 5)
    (tmp_path / "combined_data_1.txt").write_text(
        "1:\n7,3,2005-09-06\n8,5,2005-09-07\n2:\n7,1,2004-01-01\n"
    )
    (tmp_path / "combined_data_2.txt").write_text("3:\n9,2,2003-01-01\n")
    ratings = read_ratings(tmp_path)
    assert rows(ratings) == [(7, 1, 3), (7, 2, 1), (8, 1, 5), (9, 3, 2)]
    assert ratings.timestamps[0] == (date(2005, 9, 6) - date(1970, 1, 1)).days
    (tmp_path / "combined_data_2.txt").write_text("3:\n9,2,2003-01-01\n9,x,2003-01-01\n")
    with pytest.raises(RankCFError, match=r"line 3.*combined_data_2"):
        read_ratings(tmp_path)


def test_the_bundled_set(small):
    assert (len(small), small.n_users, small.n_items) == (100_004, 671, 9066)
    assert small.by_user.values.sum() == 354_375
    assert small.title(1) == "Toy Story (1995)"


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("ml-100k", (100_000, 943, 1682, 1, 5)),
        ("ml-1m", (1_000_209, 6040, 3706, 1, 5)),
        ("eachmovie-sample", (1_009_402, 5055, 1619, 1, 6)),
        ("netflix-sample", (856_986, 24_029, 2958, 1, 5)),
        ("ml-latest-small", (100_836, 610, 9724, 0.5, 5)),
        ("movietweetings-100k", (100_000, 16_554, 10_506, 0, 10)),
    ],
)
def test_real_data_sets(dataset, name, shape):
    ratings = dataset(name)
    assert (len(ratings), ratings.n_users, ratings.n_items, *ratings.scale) == shape


@pytest.mark.parametrize("names", ["date,time", "order_date,order_time"])
def test_a_date_and_a_time_of_day_are_read_together(read, names):
    lines = ["1,2,3,2020-01-13,1:00 PM", "1,2,4,2020-01-13,9:00 AM", "1,2,5,2020-01-12,11:00 PM"]
    assert rows(read("\n".join([f"user,item,rating,{names}", *lines]))) == [(1, 2, 3.0)]


def test_a_release_date_is_not_the_time_of_a_rating(read):
    assert read("user,item,rating,release_date\n1,2,3,1995-01-13\n").timestamps is None


def test_a_choice_among_columns_is_reported(read):
    assert read("user,item,vote,joy\n1,2,600,4\n").notes == ("Took column 'vote' as the rating.",)


@pytest.mark.parametrize("columns", [{}, {"score": "position"}])
def test_ranks_stand_in_for_scores_with_1_best(tmp_path, columns):
    (tmp_path / "lists.csv").write_text("user,item,position\n1,b,2\n1,a,1\n1,c,3\n")
    lists = read_ranked(tmp_path / "lists.csv", **columns)
    assert lists.sort("score", descending=True)["item"].to_list() == ["a", "b", "c"]


def test_unrelated_text_gives_no_titles(read, tmp_path):
    (tmp_path / "movies.csv").write_text("movieId,title\n10,GoldenEye\n")
    assert read(CLEAN, "ratings.csv").titles == {"10": "GoldenEye"}
    assert not read(CLEAN, "shop.csv").titles
    assert not read("user,item,rating,title\n1,7,5,Great buy\n2,7,1,Broke\n").titles


def test_pandas_labels_and_index():
    frame = pd.DataFrame(ROWS)
    assert rows(read_ratings(frame, user=0, item=1, rating=2)) == ROWS
    indexed = frame.set_axis(["user", "item", "rating"], axis=1).set_index(["user", "item"])
    assert rows(read_ratings(indexed)) == ROWS


def test_ids_that_may_be_one_are_reported(read):
    assert (
        "'Ann' and 'ann' are read as two users"
        in read("user,item,rating\nann,1,2\nAnn,2,2").notes[0]
    )
