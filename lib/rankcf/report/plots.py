"""One plot style, in which a method keeps its colour and marker, and the standard plots."""

import io
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from rankcf.data.ratings import Ratings
from rankcf.errors import RankCFError
from rankcf.experiments.comparison import Comparison

# Okabe and Ito's and Paul Tol's palettes. There are more methods than colours that everyone can
# tell apart, so markers and labels carry the same information.
BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
RED, PURPLE, SKY = "#D55E00", "#CC79A7", "#56B4E9"
GREY, DARK = "#999999", "#333333"
CORRECTED = "95% interval, corrected as p is"
LOOKS = tomllib.loads(Path(__file__).with_name("looks.toml").read_text("utf-8"))


def look(method: str) -> dict[str, Any]:
    """Keywords for `plot` or `errorbar`; anything that is not ours is dark."""
    color, marker, *_ = LOOKS.get(method, (DARK, "o"))
    return {"color": color, "marker": marker, "markersize": 10 if marker == "*" else 6}


def figure(
    columns: int = 1, rows: int = 1, height: float = 3.4, **options: Any
) -> tuple[Figure, Any]:
    """A figure as wide as a page, made without pyplot and so without a window."""
    canvas = Figure((7.4, height), layout="constrained", facecolor="white")
    axes = canvas.subplots(rows, columns, **options)
    for one in canvas.axes:
        one.spines[["top", "right"]].set_visible(False)
        one.grid(color="#EAEAEA")
        one.set_axisbelow(True)
        one.tick_params(labelsize=9)
    return canvas, axes


def log_axis(axis: Any) -> None:
    """A log scale with plain numbers on it."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
    low, high = axis.get_view_interval()
    if 0 < high < 100 * low:  # or it might have one labelled tick, or none
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 5 * low else range(1, 10)))
    if 0 < high < 2 * low:
        axis.set_major_locator(MaxNLocator(4))


def image(canvas: Figure, kind: str = "png") -> bytes:
    """PNG, PDF or SVG, with no date in it, and in PDF the fonts that publishers ask for."""
    undated: Any = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
    buffer = io.BytesIO()
    with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "rankcf"}):
        canvas.savefig(buffer, format=kind, dpi=130, metadata=undated[kind])
    return buffer.getvalue()


def legend(canvas: Figure) -> None:
    for text in canvas.legend(loc="outside right upper", frameon=False, fontsize=8).texts:
        text.set_parse_math(False)


def leads(comparison: Comparison) -> Figure:
    baseline = comparison.result["baseline"]
    labels = sorted(sorted(set(comparison.labels) - {"random"}), key=comparison.mean, reverse=True)
    canvas, axes = figure(height=1 + 0.27 * len(labels))
    for place, label in enumerate(labels):
        lead, style = comparison.lead(label), look(comparison.entry(label)["method"])
        axes.errorbar(lead.value, -place, xerr=lead.high - lead.value, **style)
    axes.set_yticks(-np.arange(len(labels)), labels, parse_math=False)
    axes.axvline(0, color=GREY, linewidth=1)
    level = comparison.mean(baseline)
    axes.set_xlabel(f"{comparison.headline} above {baseline}'s {level:.3f} ({CORRECTED})")
    return canvas


def accuracy_against_time(comparison: Comparison) -> Figure:
    canvas, axes = figure(height=4)
    dashes, markers = cycle(["--", ":", "-."]), cycle("os^Dv")
    for label in [one for one in comparison.labels if one != "random"]:
        if "fit_seconds" not in comparison.entry(label)["metrics"]:
            style = {"color": DARK, "linestyle": next(dashes), "linewidth": 1}
            axes.axhline(comparison.mean(label), label=f"{label} (not timed)", **style)
            continue
        seconds = comparison.mean(label, "fit_seconds") + comparison.mean(label, "predict_seconds")
        lead, style = comparison.lead(label), look(comparison.entry(label)["method"])
        style |= {"marker": next(markers)} if style["color"] == DARK else {}
        style |= {"markerfacecolor": "white"} if label.endswith("shortlist") else {}
        point = max(seconds, 1e-3), comparison.mean(label), lead.high - lead.value
        axes.errorbar(*point, label=label, linestyle="", linewidth=0.8, **style)
    log_axis(axes.xaxis)
    baseline = comparison.result["baseline"]
    axes.axhline(comparison.mean(baseline), color=GREY, linewidth=1)
    ylabel = f"{comparison.headline}\na bar clear of {baseline}'s line has p < 0.05"
    axes.set(xlabel="seconds to fit and predict", ylabel=ylabel)
    legend(canvas)
    return canvas


def sweep(comparison: Comparison) -> Figure:
    """The headline against the swept setting: a panel a setting, and a curve a method."""
    panels: dict[str, dict[str, list[tuple[Any, dict[str, Any]]]]] = {}
    for entry in comparison.sweeps:
        (setting, value), *others = entry["swept"].items()
        series = " ".join([entry["series"], *(f"{name}={one}" for name, one in others)])
        panels.setdefault(setting, {}).setdefault(series, []).append((value, entry))
    if not panels:
        raise RankCFError("There is no sweep to plot: give a setting several values.")
    canvas, grid = figure(len(panels), sharey=True, squeeze=False)
    baseline = comparison.result["baseline"]
    for axes, (setting, curves) in zip(grid.flat, panels.items(), strict=True):
        values = [value for points in curves.values() for value, _ in points]
        is_numeric = all(type(value) in (int, float) for value in values)
        dashes: dict[str, Iterator[str]] = defaultdict(lambda: cycle(["-", "--", ":", "-."]))
        for series, points in curves.items():
            points = sorted(points, key=lambda point: point[0]) if is_numeric else points
            leads = [comparison.lead(entry["label"]) for _, entry in points]
            method = points[0][1]["method"]
            axes.errorbar(
                [value if is_numeric else str(value) for value, _ in points],
                [lead.value for lead in leads],
                [lead.high - lead.value for lead in leads],
                label=series, linewidth=1, linestyle=next(dashes[method]), **look(method),
            )  # fmt: skip
        if is_numeric and 0 < 8 * min(values) <= max(values):
            log_axis(axes.xaxis)
        if is_numeric and len(set(values)) <= 8:
            axes.set_xticks(sorted(set(values)))
        axes.axhline(0, color=GREY, linewidth=1)
        axes.set_xlabel(setting, parse_math=False)
    grid[0, 0].set_ylabel(f"{comparison.headline} above {baseline}\n({CORRECTED})")
    legend(canvas)
    return canvas


def data_profile(ratings: Ratings) -> Figure:
    canvas, (values, users, items) = figure(3, height=2.6)
    numbers = np.diff(ratings.events.starts) if ratings.events else ratings.by_user.values
    levels, counts = np.unique(numbers, return_counts=True)
    if len(levels) <= 21:
        width = 0.8 * np.diff(levels).min(initial=np.ptp(levels) or 1)
        values.bar(levels, counts, width, color=BLUE)
    else:
        values.hist(numbers, 20, color=BLUE, log=bool(ratings.events))
    unit = "pairs" if ratings.events else "ratings"
    values.set(xlabel="events of a pair" if ratings.events else "rating", ylabel=unit)
    sides = {"users": ratings.by_user.lengths, "items": np.bincount(ratings.by_user.columns)}
    for axes, (name, sizes) in zip((users, items), sides.items(), strict=True):
        axes.plot(np.linspace(0, 100, len(sizes)), np.sort(sizes)[::-1], color=BLUE)
        axes.set(xlabel=f"{name}, busiest first (%)", ylabel=f"{unit} each")
        axes.set_ylim(0.8, 2 * sizes.max() + 10)
        log_axis(axes.yaxis)
    return canvas
