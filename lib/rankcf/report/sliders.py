"""Figures with a slider. Every position is computed beforehand, so they work without Python."""

import sys
from collections.abc import Mapping
from typing import Any

from IPython.display import display

from rankcf.errors import require_extra
from rankcf.report import plots


def show_slider(
    frames: Mapping[Any, Mapping[str, tuple[Any, Any]]],
    setting: str,
    caption: str,
    name: str,
    xaxis: dict[str, Any],
    yaxis: dict[str, Any],
) -> None:
    """`frames` maps each value of the setting to its curves, as {label: (x, y)}.

    The first curve is the fixed reference, and is grey. The axes take Plotly's options.
    """
    figure, start = require_extra("plotly.graph_objects", "book").Figure(), len(frames) // 2
    colors, dashes = (plots.GREY, plots.BLUE, plots.ORANGE), ("solid", "solid", "dash")
    owners = [value for value, curves in frames.items() for _ in curves]
    for place, curves in enumerate(frames.values()):
        for (label, points), color, dash in zip(curves.items(), colors, dashes, strict=False):
            x, y = ([round(float(one), 4) for one in values] for values in points)
            line = {"color": color, "dash": dash}
            figure.add_scatter(
                x=x, y=y, name=label, mode="lines", line=line, visible=place == start
            )
    steps = [
        {
            "label": str(value),
            "method": "restyle",
            "args": ["visible", [one == value for one in owners]],
        }
        for value in frames
    ]
    slider = {"active": start, "steps": steps, "currentvalue": {"prefix": f"{setting} = "}}
    figure.update_layout(
        template="none",
        paper_bgcolor="white",
        height=440,
        margin={"l": 60, "r": 20, "t": 50, "b": 20},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        sliders=[slider | {"pad": {"t": 50}}],
        xaxis=xaxis | {"fixedrange": True},  # or a finger could not scroll past the figure
        yaxis=yaxis | {"fixedrange": True},
    )
    config = {"displayModeBar": False, "responsive": True}
    if "google.colab" in sys.modules:  # whose pages lack Plotly's script
        figure.show(config=config)
        return
    html = figure.to_html(
        config, include_plotlyjs=False, full_html=False, div_id=f"plot-{name}", default_height=440
    )
    bundle = {"text/html": html, "application/vnd.plotly.v1+json": figure.to_dict()}
    display(bundle, raw=True, metadata={"figure": {"caption": caption, "name": name}})
