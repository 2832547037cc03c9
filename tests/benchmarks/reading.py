"""Reading 10 million rows, beside polars alone. Run with nothing else running."""

import tempfile
from pathlib import Path
from statistics import median

import polars as pl
from harness import clock, isolated, write

import rankcf


def race(name, path):
    """In turns, so that both meet the same state of the machine."""
    times = [(clock(pl.read_csv, path)[1], clock(rankcf.read_ratings, path)[1]) for _ in range(5)]
    polars, ours = map(median, zip(*times, strict=True))
    first = {"first_polars_seconds": times[0][0], "first_seconds": times[0][1]}
    return {"file": name, "polars_seconds": polars, "seconds": ours} | first


if __name__ == "__main__":
    frame = (
        rankcf.synthetic(70_000, 11_000, 10_000_000)
        .to_frame()
        .sample(fraction=1, shuffle=True, seed=0)
    )
    frame = frame.with_columns(timestamp=pl.int_range(pl.len()) + 10**9)
    as_text = frame.with_columns(
        pl.format("u{}", "user").alias("user"), pl.format("i{}", "item").alias("item")
    )
    kinds = {1: "remove_from_cart", 4: "cart", 5: "purchase"}
    log = frame.select(
        "user",
        "item",
        event_type=pl.col("rating").replace_strict(kinds, default="view"),
        event_time=pl.from_epoch("timestamp").dt.strftime("%Y-%m-%d %H:%M:%S UTC"),
    )
    files = {
        "plain": (frame, "necessary"),
        "quoted": (frame, "always"),
        "text ids, quoted": (as_text, "non_numeric"),
        "types of event, and dates as text": (log, "necessary"),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (content, quoting) in files.items():
            content.write_csv(path := Path(folder, "rows.csv"), quote_style=quoting)
            rows.append(isolated(race, name, path))
    write("reading", "synthetic", {"name": "synthetic", "ratings": len(frame)}, {"rows": rows})
