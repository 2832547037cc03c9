"""The commands as a user runs them."""

import io
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import rankcf
from rankcf import cli

COMMAND = [sys.executable, "-m", "rankcf"]


@pytest.fixture
def run(tmp_path, tastes, monkeypatch, capsys):
    """Runs a command in a folder that holds train.csv and test.csv; gives status, out, err."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)  # Ctrl-C stays pytest's
    for part, name in zip(
        rankcf.holdout(rankcf.read_ratings(tastes)), ("train", "test"), strict=True
    ):
        part.to_frame().write_csv(f"{name}.csv")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["rankcf", *line.split()])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_rank_then_evaluate_agrees_with_compare(run):
    assert (
        run("rank train.csv test.csv --method listcf --published --set neighbors=20 -o out.csv")[0]
        == 0
    )
    scores = json.loads(run("evaluate out.csv test.csv --json")[1])
    compared = json.loads(
        run("compare train.csv --test test.csv -m listcf --published --set neighbors=20 --json")[1]
    )
    assert [row["method"] for row in compared["results"]] == ["random", "item-mean", "listcf"]
    for metric in ("ndcg@10", "precision@5", "map@10"):
        assert compared["results"][2][metric] == pytest.approx(scores[metric], abs=1e-6)


def test_a_saved_model_stands_in_for_data(run):
    run("fit train.csv -o model")
    status, out, err = run("recommend model --user 7 --user 3 -n 2")
    assert (status, out) == run("recommend train.csv --user 7 --user 3 -n 2")[:2]
    assert pl.read_csv(io.StringIO(out))["user"].to_list() == [7, 7, 3, 3]
    assert "gp-rank" in err
    assert run("recommend model --rating 101=5 --rating 102=1 -n 3")[1].count("\nnew,") == 3
    assert "popularity" in run("recommend model --user nobody --unknown popular")[1]


def test_the_shortlist_is_named_and_titles_are_shown(run):
    _, out, err = run("recommend --method pointcf --user 1")
    assert "shortlist of 30" in err
    assert out.startswith("user,item,rank,score,title\n")
    assert "whole catalogue" in run("recommend --method pointcf --published --user 1")[2]
    assert "Toy Story (1995) for user 1" in run("explain ml-small -m pointcf --user 1 --item 1")[1]


def test_files_of_one_command_may_have_different_headers(run):
    Path("de.csv").write_text(Path("train.csv").read_text().replace("user,item", "kunde,artikel"))
    named = run("rank de.csv test.csv -m item-mean --column user=kunde --column item=artikel")
    assert named[:2] == run("rank train.csv test.csv -m item-mean")[:2]


def test_info_datasets_and_tune(run):
    info = json.loads(run("info --json")[1])
    assert [info[key] for key in ("users", "items", "ratings", "min_rating", "max_rating")] == [
        671,
        9066,
        100_004,
        0.5,
        5,
    ]
    assert info["mean_rating"] == pytest.approx(354_375 / 100_004)
    assert "no redistribution" in run("datasets")[1]
    assert len(json.loads(run("tune train.csv -m item-mean --trials 3 --json")[1])["trials"]) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare train.csv --method eigenrnk", "Did you mean 'eigenrank'"),
        ("rank train.csv test.csv -m pointcf --set neighbours=3", "Did you mean 'neighbors'"),
        ("rank train.csv test.csv -m pointcf --set neighbors=many", "whole number"),
        ("rank train.csv test.csv --set neighbors", "neighbors=50"),
        ("rank train.csv test.csv -o train.csv", "overwrite the input"),
        ("recommend train.csv -m pointcf --user 007", "never seen user '007'"),
        ("tune train.csv -m item-mean --journal test.csv", "not a tuning journal"),
        ("compare train.csv --protocol time --per-user 3", "belongs to protocol holdout"),
        ("info missing.csv", "no file"),
        ("info train.csv --column usr=a", "Did you mean 'user'"),
        ("compare train.csv --protocol time", "no usable timestamps"),
        ("recommend train.csv -o lists.sqlite", "Cannot write .sqlite"),
        ("explain train.csv --user 1 --item 101 -o why.npz", "Cannot write .npz"),
        ("fit train.csv -o test.csv", "no name for a model"),
        ("compare train.csv --protocol top-n --repeats", "could never be a hit"),
        ("split train.csv --protocol top-n --repeats -o fold", "could never be a hit"),
        ("tune train.csv --protocol top-n --repeats", "could never be a hit"),
        ("compare train.csv -o a.csv --user-scores a.csv", "cannot hold both"),
        ("reproduce --study thesis --data a/x.csv --data b/x.csv", "have one name"),
        ("compare train.csv -o out.doc", "kind of output file"),
        ("compare train.csv --table-columns ndgc@5", "Did you mean 'ndcg@5'"),
        ("compare train.csv --label a}b -o out.tex", "LaTeX label"),
        ("compare train.csv -k ten", "whole numbers"),
        ("split train.csv -o .", "overwrite the input"),
        ("split ml-small -o .", "holds other ratings"),
        ("run compare -p datset ml-small", "Did you mean 'dataset'"),
        ("run compare -p seed one", "takes a value like 0"),
        ("run compar", "Did you mean 'compare'"),
        ("reproduce --study thesys", "Did you mean 'thesis'"),
    ],
)
def test_a_mistake_is_one_message(run, line, message):
    status, out, err = run(line)
    assert (status, out) == (1, "")
    assert err.splitlines()[-1].startswith("Error: ")
    assert message in err


@pytest.mark.parametrize("notebook", ["compare", "top-n"])
def test_a_notebook_runs_on_the_users_file_and_writes_a_report(run, notebook):
    environment = dict(os.environ)
    status, out, _ = run(
        f"run {notebook} -p dataset train.csv -p methods pointcf,svd -p settings neighbors=9"
    )
    assert status == 0
    assert "pointcf" in out
    assert dict(os.environ) == environment
    record = json.loads(Path(f"rankcf-output/{notebook}.json").read_text())
    assert record["result"]["entries"][2]["settings"]["neighbors"] == 9
    assert "train.csv" in Path(f"rankcf-output/{notebook}.html").read_text(encoding="utf-8")


def test_a_parameter_is_known_though_its_default_holds_an_equals_sign(run):
    nbformat = pytest.importorskip("nbformat")
    cells = [
        nbformat.v4.new_code_cell('rule: str = "a=b"', metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell('open("seen.txt", "w").write(rule)'),
    ]
    python = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": python}), "a.ipynb"
    )
    assert run("run a.ipynb -p rule 007")[0] == 0
    assert Path("seen.txt").read_text() == "007"


def test_split_lists_and_a_class_in_a_file_share_one_table(run, approval):
    assert run("split train.csv --protocol top-n --seed 3 -o fold")[0] == 0
    run("recommend fold/train.csv -m svd -n 20 -o svd.csv")
    scores = json.loads(run("evaluate svd.csv fold/test.csv --protocol top-n --json")[1])
    whole = run("compare train.csv -m svd --protocol top-n --seed 3 --splits 1 --json")[1]
    assert scores == pytest.approx(
        {name: json.loads(whole)["results"][2][name] for name in scores}, abs=1e-6
    )
    line = f"compare fold/train.csv --test fold/test.csv --protocol top-n -m {approval}"
    rows = json.loads(run(f"{line} --lists theirs=svd.csv --json -o a.html -o a.pdf")[1])["results"]
    assert [row["method"] for row in rows[2:]] == ["approval", "theirs"]
    assert rows[3]["precision@10"] == pytest.approx(scores["precision@10"], abs=1e-6)
    assert all(0 <= row["p_vs_baseline"] <= 1 for row in rows[2:])


def test_a_class_in_a_file_is_checked_saved_and_run_in_a_notebook(run, approval):
    assert "passes all" in run(f"check {approval}")[1]
    run(f"fit train.csv -m {approval} -o model")
    assert "--method FILE.py:Approval" in run("recommend model")[2]
    assert run(f"recommend model -m {approval}")[1] == run(f"recommend train.csv -m {approval}")[1]
    for seed in (0, 1):
        out = run(f"run compare -p dataset train.csv -p methods {approval} -p seed {seed}")[1]
        assert "approval" in out
    records = [Path(f"rankcf-output/{name}.json").read_text() for name in ("compare", "compare-2")]
    assert [json.loads(one)["result"]["seed"] for one in records] == [0, 1]


def test_a_sweep_its_plots_and_its_latex(run):
    line = "compare train.csv -m pointcf --set neighbors=2,40,prior=0 -k 3,5 --relevant 5"
    files = "--plot sweep,leads -o a.svg -o a.tex --table-columns ndcg@5,p --label tab:k"
    assert "pointcf neighbors=40" in run(f"{line} {files} --caption 50%")[1]
    assert "<svg" in Path("a-sweep.svg").read_text() and Path("a-leads.svg").exists()
    latex = Path("a.tex").read_text()
    assert "\\caption{50\\%}\n\\label{tab:k}" in latex
    assert "method & ndcg@5 & p \\\\" in latex
    assert latex.count("\\textbf") == latex.count("neighbors=40 & \\textbf") == 1


@pytest.mark.parametrize("output", ["set/movies.csv", "set/nope/../ratings.csv", "link.csv"])
def test_no_file_that_was_read_is_overwritten(run, output):
    Path("set").mkdir()
    Path("train.csv").rename("set/ratings.csv")
    Path("set/movies.csv").write_text("movieId,title\n101,Heat\n")
    Path("link.csv").symlink_to("set/movies.csv")
    assert "overwrite the input" in run(f"recommend set -m popularity -o {output}")[2]
    for _ in range(2):
        assert run("recommend set -m popularity -o set/lists.csv")[0] == 0


def test_the_reading_options_and_events(run):
    Path("odd.csv").write_text(Path("train.csv").read_text() + "1,999,-1\n")
    assert "--missing -1" in run("info odd.csv")[2]
    for options, lowest in (("--missing -1", 1), ("--scale -1 5", -1)):
        assert json.loads(run(f"info odd.csv {options} --json")[1])["min_rating"] == lowest
    assert json.loads(run("info odd.csv --feedback events --json")[1])["feedback"] == "events"
    assert "top-n" in run("compare odd.csv --feedback events -m svd")[1]


@pytest.mark.filterwarnings("always::rankcf.DataWarning")
def test_a_leak_is_refused_after_a_trip_through_a_file(run):
    assert "in the training data" in run("rank train.csv train.csv -m item-mean -o out.csv")[2]
    assert "would flatter it" in run("evaluate out.csv train.csv")[2]


def test_lists_never_replace_a_saved_model(run):
    run("fit train.csv -m popularity -o model")
    assert "is a saved model" in run("recommend train.csv -m popularity -o model")[2]
    assert rankcf.load("model").name == "popularity"


@pytest.mark.filterwarnings("always::rankcf.DataWarning")
@pytest.mark.parametrize(
    ("other", "hints"),
    [
        ("", []),
        ("--fold 1", ["every figure is 0", "training data"]),
        ("--seed 1", ["training data"]),
    ],
)
def test_lists_from_another_split_get_a_hint(run, other, hints):
    run("split train.csv --protocol top-n -o ours")
    run(f"split train.csv --protocol top-n {other} -o theirs")
    run("recommend theirs/train.csv -m svd -n 20 -o lists.csv")
    status, _, err = run("evaluate lists.csv ours/test.csv --protocol top-n")
    assert (status, err.count("made from another split")) == (0, len(hints))
    assert all(hint in err for hint in hints)


def test_latex_bolds_the_best_accuracy_and_no_popularity(run):
    columns = "precision@10,coverage@10,popularity@10"
    run(f"compare train.csv -m svd --protocol top-n --splits 1 --table-columns {columns} -o a.tex")
    rows = [line.split(" & ") for line in Path("a.tex").read_text().splitlines() if " & " in line]
    bold = [
        (at, place) for at, row in enumerate(rows) for place in range(4) if "textbf" in row[place]
    ]
    assert bold == [(1, 1)]  # the table has the best method first


def test_help_loads_no_numerical_library():
    script = "import sys, rankcf.cli; print({'numpy', 'polars', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_long_work_and_leaves_no_file(tmp_path):
    line = [*COMMAND, "compare", "--splits", "1000", "-o", "out.html"]
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("[3/"))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode in (130, -signal.SIGINT)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "text",
    [
        "155\n158\n",
        "item\n155\n158",
        "item,remarks\n155,new\n158,\n",
        "item;\n155;\n158;\n",
        "sep=,\nStock report\nitem\n155\n158\n",
        "In stock\n\nProduct;Price\n155;1,5\n158;2\n",
        "user,item\n1,155\n1,158\n",
    ],
)
def test_only_and_exclude_read_files_as_people_write_them(run, text):
    Path("items.csv").write_text(text)

    def listed(options):
        status, out, err = run(
            f"recommend train.csv -m popularity --user 1 --repeats -n 60 {options}"
        )
        assert not status, err
        return set(pl.read_csv(io.StringIO(out))["item"])

    assert listed("--only items.csv") == {155, 158} == listed("") - listed("--exclude items.csv")


def test_similar_takes_ratings_or_a_model(run):
    run("fit train.csv -m popularity -o model.npz")
    lists = [run(f"similar {source} --item 101 -n 3")[1] for source in ("train.csv", "model.npz")]
    assert lists[0] == lists[1] and len(lists[0].splitlines()) == 4


def test_order_and_items_reach_every_command(run, tastes):
    tastes.select("user", "item").reverse().write_csv("log.csv")
    pl.DataFrame({"item": [101, 102, 999], "title": ["Red hat", "Cup", "Red cap"]}).write_csv(
        "i.csv"
    )
    assert run("split log.csv --ordered --protocol last -o last")[0] == 0
    first_items = tastes.group_by("user").agg(pl.col("item").first())
    assert sorted(pl.read_csv("last/test.csv")[:, :2].rows()) == sorted(first_items.rows())
    figures = [
        json.loads(run(f"compare {data} --ordered --protocol last -m blend --json")[1])["results"][
            2
        ]
        for data in ("log.csv", "last/train.csv --test last/test.csv")
    ]
    assert figures[0]["ndcg@10"] == pytest.approx(figures[1]["ndcg@10"])
    assert run("fit log.csv --items i.csv -o model")[0] == 0
    assert "Red cap" in run("recommend model --user 1 -n 99")[1]
    assert "999" in run("similar model --item 101 -n 99")[1]
    assert "fit again" in run("recommend model --items i.csv")[2]
    assert "overwrite" in run("recommend log.csv --items i.csv -o i.csv")[2]


def test_a_file_of_users_is_not_taken_for_a_user(run):
    Path("who.csv").write_text("Customer ID\n7\n3\n")
    Path("bare.txt").write_text("7\n3\n")
    Path("crm.csv").write_text("name;customer_id\nAnn Lee;7\nBo;3\n")
    Path("ids.csv").write_text("id,name\n7,Ann\n3,Bo\n")
    expected = run("recommend train.csv -m svd --user 7 --user 3")[:2]
    for name in ("who.csv", "bare.txt", "crm.csv", "ids.csv"):
        assert run(f"recommend train.csv -m svd --users {name}")[:2] == expected
    assert (
        "--users who.csv" in run("recommend train.csv -m svd --user who.csv --unknown popular")[2]
    )
    assert "overwrite" in run("recommend train.csv --users who.csv -o who.csv")[2]


def test_similar_takes_several_items_or_all_and_the_filters(run):
    def listed(options):
        return pl.read_csv(io.StringIO(run(f"similar train.csv -n 3 {options}")[1]))

    both, every = listed("--item 102 --item 101"), listed("")
    assert both["of"].to_list() == [102] * 3 + [101] * 3
    assert both.filter(of=101).drop("of").equals(listed("--item 101"))
    assert every.filter(of=102).equals(both.filter(of=102))
    Path("some.txt").write_text("\n".join(map(str, some := both["item"][:2])))
    assert listed("--item 102 --only some.txt")["item"].to_list() == some.to_list()
    rest = listed("--item 102 --exclude some.txt")["item"]
    assert len(rest) == 3 and rest[0] == both["item"][2]


def test_on_events_a_basket_is_bare_items_and_no_word_is_about_ratings(run, tastes):
    kind = pl.when(pl.col("rating") > 3).then(pl.lit("purchase")).otherwise(pl.lit("view"))
    tastes.select("user", "item", was=kind).write_csv("log.csv")
    options = "log.csv --column event=was --event purchase=3 --event view"
    bare = run(f"recommend {options} -m svd --rating 101 --rating 102")[:2]
    assert bare == run(f"recommend {options} -m svd --rating 101=1 --rating 102=1")[:2]
    assert bare[0] == 0
    said = [*run(f"info {options}")[1:], *run(f"compare {options} -m svd --splits 1 -o a.html")[1:]]
    page = re.sub(r'src(set)?="[^"]*"', "", Path("a.html").read_text("utf-8"))
    assert "(weight 3)" in said[0] and re.search(r"rankcf recommend log.csv -m \w+ -o", page)
    assert not re.search(r"\brat(ing|ed)", " ".join([*said, page]).replace("_", " "), re.I)


def test_several_data_sets_give_one_latex_table_whose_command_gives_it_again(run, approval):
    options = f"-m {approval} -m pointcf --tune --trials 2 --metric ndcg@5 --core 3"
    files = "-o a.tex -o a.json --user-scores u.csv"
    assert "†" in run(f"compare train.csv test.csv {options} {files}")[1]
    latex, records = (
        Path("a.tex").read_text(),
        [rankcf.Comparison.load(f"a-{n}.json") for n in (1, 2)],
    )
    rows = {
        line.split(" & ")[0]: line[:-3].split(" & ")[1:]
        for line in latex.splitlines()
        if " & " in line
    }
    assert rows.pop("method") == ["train.csv", "test.csv"]
    for at, record in enumerate(records):
        best = max(record.labels, key=record.mean)
        for label, cells in rows.items():
            assert f"{record.mean(label, 'ndcg@5'):.4f}" in cells[at]
            marks = "textbf" in cells[at], "dagger" in cells[at]
            assert marks == (label == best, record.beats(best, label))
    assert "approval" in pl.read_csv("u-2.csv").columns
    run(latex.splitlines()[-1].removeprefix("% rankcf "))
    assert Path("a.tex").read_text() == latex


def test_core_does_not_count_the_test_files_own_ratings(run):
    line = "compare train.csv --test test.csv -m popularity --json"
    found = json.loads(run(line + " --core 11")[1])["results"][0]
    assert found["users"] == rankcf.read_ratings("train.csv", core=11).n_users


def test_a_studys_notebook_writes_a_page_of_its_own_tables_in_which_text_stays_text(run):
    Path("train.csv").rename("<i>.csv")
    out = run("run tuning -p dataset <i>.csv -p methods item-mean -p trials 2")[1]
    page = Path("rankcf-output/tuning.html").read_text("utf-8")
    assert "| item-mean |" in out and out.strip().endswith("the last word.")
    assert page.index("the last word") < page.index("<table>") and "<i>" not in page
