"""Commands about files: info, datasets and evaluate."""

from typing import Annotated

from typer import Argument, Option

from rankcf.cli.options import Columns, Data, DayFirst, Decimal, Json, Reader, Sheet, print_object


def info(
    data: Data = "ml-small",
    json: Json = False,
    column: Columns = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
) -> None:
    """Count the users, items and ratings."""
    ratings = Reader(column, decimal, day_first, sheet)(data)
    print_object({**ratings.info(), "fingerprint": ratings.fingerprint}, json)


def datasets(
    download: Annotated[
        list[str] | None, Option(metavar="NAME", help="Fetch a MovieLens set.")
    ] = None,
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


def evaluate(
    ranked: Annotated[str, Argument(metavar="RANKED", help="Lists with user, item and score.")],
    test: Annotated[str, Argument(metavar="TEST", help="The held-out ratings.")],
    cutoff: Annotated[
        list[int] | None, Option("--cutoff", "-k", help="Default: 1, 3, 5, 10.")
    ] = None,
    relevant: Annotated[float | None, Option(help="The lowest rating that is a hit.")] = None,
    scale: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="Default: TEST's own range.")
    ] = None,
    json: Json = False,
    column: Columns = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
) -> None:
    """Score ranked lists against held-out ratings."""
    from rankcf.data.read import read_ranked
    from rankcf.evaluation import metrics

    read = Reader(column, decimal, day_first, sheet)
    truth, lists = read(test), read.table(read_ranked, ranked)
    print_object(metrics.evaluate(lists, truth, cutoff or metrics.CUTOFFS, relevant, scale), json)
