"""Commands about files: info, datasets, split and evaluate."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import rankcf
from rankcf import progress
from rankcf.cli import options
from rankcf.cli.options import Several, parse_cutoffs, print_object, refuse_overwriting
from rankcf.cli.reading import Reader, reads_files
from rankcf.errors import RankCFError, warn


@reads_files
def info(read: Reader, data: options.Data = "ml-small", json: options.Json = False) -> None:
    """Count the users, items and ratings or events, and show the range of their times."""
    ratings = read(data)
    figures = ratings.info() | {"fingerprint": ratings.fingerprint}
    if ratings.events and not json:  # JSON keeps the same keys for ratings and events
        shown = (name for name in figures if not name.endswith("_rating"))
        figures = {name.replace("ratings", "pairs"): figures[name] for name in shown}
    print_object(figures, json)


def datasets(
    download: Several = Option(None, metavar="NAME", help="Fetch a MovieLens set."),
) -> None:
    """List the named data sets, which are at hand, and their terms."""
    from rankcf.data.datasets import KNOWN, cache_folder, fetch, find

    for name in download or ():
        print(fetch(name.lower()))
    if download:
        return
    for name, dataset in KNOWN.items():
        status = "at hand" if find(name) else "can be downloaded" if dataset.md5 else "not at hand"
        print(f"{name:<21}{status:<19}{dataset.about}\n{'':<21}{dataset.terms}")
    print(f"\nNames are looked up under RANKCF_DATA, then in {cache_folder()}.")


@reads_files
def evaluate(
    read: Reader,
    ranked: Annotated[str, Argument(metavar="RANKED", help="Lists with user, item and score.")],
    test: Annotated[str, Argument(metavar="TEST", help="The held-out ratings.")],
    protocol: options.ProtocolName = None,
    repeats: options.Repeats = False,
    train: str | None = Option(
        None, metavar="FILE", help="The training part, for coverage and recurring pairs."
    ),
    cutoff: options.Cutoffs = None,
    relevant: options.Relevant = None,
    json: options.Json = False,
) -> None:
    """Score ranked lists against held-out ratings."""
    from rankcf.data.read import read_ranked

    beside = Path(test).expanduser().parent / "train.csv"
    truth, lists = read(test, is_part=True), read.table(read_ranked, ranked)
    was_split = Path(test).name == "test.csv" and beside.is_file()
    if not train and was_split and rankcf.Protocol.of(protocol, truth).is_top_n:
        train = str(beside)
        progress.log(f"Coverage is of the items in {train}")
    figures = rankcf.evaluate(
        lists, truth, parse_cutoffs(cutoff), relevant, protocol=protocol, repeats=repeats,
        train=read(train, is_part=True) if train else None,
    )  # fmt: skip
    print_object(figures, json)


@reads_files
def split(
    read: Reader,
    data: options.Data,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write.")],
    protocol: options.ProtocolName = None,
    repeats: options.Repeats = False,
    seed: options.Seed = 0,
    fold: int = Option(0, min=0, help="Which of compare's splits, from 0."),
    per_user: options.PerUser = None,
    given: options.Given = 10,
    max_users: options.MaxUsers = None,
    force: bool = Option(False, "--force", help="Replace another split in FOLDER."),
) -> None:
    """Write the split that compare would use, as train.csv and test.csv."""
    from rankcf.data.write import to_csv, write_table

    paths = [output.expanduser() / name for name in ("train.csv", "test.csv")]
    refuse_overwriting(paths, data)
    ratings = read(data)
    chosen = {"per_user": per_user, "given": given, "max_users": max_users, "repeats": repeats}
    plan = rankcf.Protocol.of(protocol, ratings, **chosen)
    train, test = plan.split(ratings, seed, fold)
    frames = dict(zip(paths, (train.to_log(), test.to_log()), strict=True))
    # A random fold has no future, so times would mislead a method.
    if train.is_shuffled and plan.is_top_n:
        frames = {path: frame.drop("timestamp", strict=False) for path, frame in frames.items()}
    for path, frame in frames.items():
        if path.is_file() and not force and path.read_bytes() != to_csv(frame).encode():
            raise RankCFError(f"{path} holds other ratings. Choose another folder, or --force.")
    for note in test.notes:
        warn(note)
    for path, frame in frames.items():
        write_table(frame, path)
        progress.log(f"Wrote {len(frame):,} {ratings.feedback} to {path}")
