"""The report's plots, each as SVG."""

from datetime import date
from io import BytesIO

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from clickprint.models.evaluation.report import Evaluation
from clickprint.models.evaluation.takeovers import Detection
from clickprint.streams.cli.reports.evaluation import FALSE_ALERT_RATES, by_method

_BLUE, _ORANGE, _GREY = "#2456c8", "#d9701a", "#aab2bf"


def pooled_plot(result: Evaluation) -> bytes:
    """An image of each method's accuracy on pooled halves."""
    pooled = [figures[-1] for figures in by_method(result).values()]
    axes, places = _axes("Pooled halves"), np.arange(len(pooled))
    axes.bar(places - 0.2, [one.top1 for one in pooled], 0.4, color=_BLUE, label="1st")
    axes.bar(places + 0.2, [one.top2 for one in pooled], 0.4, color=_GREY, label="Top 2")
    axes.set_xticks(places, [one.method.capitalize() for one in pooled])
    return _shares_svg(axes)


def sessions_plot(result: Evaluation) -> bytes:
    """An image of top-1 accuracy against the number of sessions."""
    axes = _axes("The right user comes first")
    for method, figures in by_method(result).items():
        style = {"color": _BLUE, "linewidth": 2.5} if method == "ensemble" else {"linewidth": 1}
        sizes = [str(one.sessions or "Pooled half") for one in figures]
        axes.plot(sizes, [one.top1 for one in figures], "o-", markersize=4, label=method.capitalize(), **style)
    axes.set_xlabel("Sessions in a probe")
    return _shares_svg(axes)


def takeover_plot(detection: Detection) -> bytes:
    """An image of takeovers caught against false alerts."""
    axes, chosen = _axes("Takeovers caught"), detection.configured
    curve = sorted(detection.curve, key=lambda point: point.false_alerts)
    rates = [*(point.false_alerts for point in curve), 1]
    curve.append(curve[-1])
    axes.step(rates, [point.caught_in_3 for point in curve], where="post", color=_BLUE, label="In 3 sessions")
    axes.step(rates, [point.caught_in_1 for point in curve], where="post", color=_GREY, label="In 1 session")
    axes.plot(chosen.false_alerts, chosen.caught_in_3, "o", color=_ORANGE, label="As configured", clip_on=False)
    axes.set_xlim(0, max(FALSE_ALERT_RATES[-1], 1.1 * chosen.false_alerts))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("False alerts, as a share of genuine sessions")
    return _shares_svg(axes)


def days_plot(result: Evaluation) -> bytes:
    """An image of each day's figures."""
    days, axes = result.operation.days, _axes("Each day")
    dates = date2num([date.fromisoformat(day.date) for day in days])  # type: ignore[no-untyped-call]
    for label, colour, heights in (
        ("Sessions", _GREY, [day.sessions for day in days]),
        ("Judged", _BLUE, [day.judged for day in days]),
        ("Alerts", _ORANGE, [day.alerts for day in days]),
    ):
        axes.bar(dates, heights, 0.9, color=colour, label=label)
    axes.xaxis_date()
    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _svg(axes)


def _axes(title: str) -> Axes:
    axes = Figure(figsize=(5.6, 3.5), layout="constrained").subplots()
    axes.set_title(title, loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="#e6e9ee")
    return axes


def _shares_svg(axes: Axes) -> bytes:
    axes.set_ylim(0, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def _svg(axes: Axes) -> bytes:
    figure, svg = axes.figure, BytesIO()
    assert isinstance(figure, Figure)
    figure.legend(loc="outside lower center", ncols=5, frameon=False, fontsize=8.5, columnspacing=1, handlelength=1.4)
    with rc_context({"svg.hashsalt": "clickprint"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()
