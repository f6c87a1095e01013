"""The interests paper's two figures, drawn from a population's description. They hold no tag and no name."""

from pathlib import Path
from textwrap import fill
from typing import Any

from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from clickprint.models.errors import ClickprintError
from clickprint.streams.cli.reports.interests import main_classes

_BLUE, _ORANGE = "#9db6e8", "#c25a08"


def draw_figures(population: dict[str, Any], folder: Path) -> list[Path]:
    """Draw a population's figures into a folder, and return their paths. Raises ClickprintError if it has no user."""
    if not population["users"]:
        raise ClickprintError("There is nothing to draw until a user has as many days of history as --min-days.")
    figures = {folder / "interest-classes.png": _distribution(population)}
    if population["clusters"]:
        figures[folder / "interest-clusters.png"] = _clusters(population["clusters"])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, figure in figures.items():
            figure.savefig(path, dpi=120)
    except OSError as error:
        raise ClickprintError(f"Cannot write the figures to {folder}: {error.strerror}.") from None
    return list(figures)


def _clusters(clusters: list[dict[str, Any]]) -> Figure:
    """The paper's Figure 1: a row for each cluster, darker where more of its tags occur."""
    figure = Figure(figsize=(11, 1.6 + 0.5 * len(clusters)), layout="constrained")
    axes, curves = figure.subplots(), [cluster["curve"] for cluster in clusters]
    days = len(curves[0])
    axes.set_title("Clusters of revisitation curves", loc="left")
    shades = axes.pcolormesh(curves, cmap="Greys", norm=PowerNorm(0.5, 0, 1))
    axes.hlines(range(1, len(clusters)), 0, days, color="white", linewidth=4)
    axes.invert_yaxis()
    labels = [
        f"{number}: {cluster['size']:,} tags\n{main_classes(cluster)}" for number, cluster in enumerate(clusters, 1)
    ]
    axes.set_yticks([row + 0.5 for row in range(len(clusters))], labels, fontsize=9)
    axes.set_xticks(range(0, days, 7), [str(day // 7) for day in range(0, days, 7)])
    axes.set_xlabel("Weeks since the tag's first week. Each tick is a Monday.")
    figure.colorbar(shades, label="Tags seen on the day", format=PercentFormatter(1), ticks=[0, 0.1, 0.5, 1], pad=0.01)
    return figure


def _distribution(population: dict[str, Any]) -> Figure:
    """The paper's Figure 2: the share of tags in each class as bars, and the share of visits as a line."""
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes, rows = figure.subplots(), population["distribution"]
    names = [f"{row['pattern']}\n{fill(row['name'], 14)}" for row in rows]
    axes.set_title(f"Interests by class (users: {population['users']:,})", loc="left")
    axes.bar(names, [row["tag_share"] for row in rows], 0.65, color=_BLUE, label="Share of tags")
    axes.plot(names, [row["visit_share"] for row in rows], "o-", color=_ORANGE, label="Share of visits", clip_on=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.tick_params(axis="x", labelsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure
