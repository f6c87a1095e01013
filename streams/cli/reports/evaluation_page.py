"""An evaluation as one HTML page, which runs no script and loads nothing."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from itertools import zip_longest
from string import Template

from clickprint.models.evaluation.report import Evaluation
from clickprint.streams.cli.reports import evaluation as tables
from clickprint.streams.cli.reports import evaluation_plots as plots
from clickprint.streams.cli.reports.evaluation_expectation import expectation
from clickprint.streams.cli.reports.evaluation_summary import detections, headlines, warnings


def render_page(result: Evaluation, sources: Sequence[str]) -> str:
    """The report as one HTML page that needs no other file. `sources` names the logs."""
    curves = map(plots.takeover_plot, detections(result).values())
    sections = [
        *zip_longest(tables.takeover_tables(result), curves),
        *((table, None) for table in (tables.age_table(result), *tables.incident_tables(result))),
        (tables.operation_table(result), plots.days_plot(result)),
    ]
    if result.naming:
        sections.append((tables.sessions_table(result), plots.sessions_plot(result)))
        sections.append((tables.pooled_table(result), plots.pooled_plot(result)))
    return Template(files("clickprint.streams.cli.reports").joinpath("evaluation.html").read_text("utf-8")).substitute(
        sources=escape(", ".join(sources)),
        overview=escape(tables.overview(result)),
        warnings="".join(f"<aside><b>{escape(short)}</b> {escape(why)}</aside>" for short, why in warnings(result)),
        headlines="".join(f"<li><b>{figure}</b> {escape(words)}</li>" for figure, words in headlines(result)),
        expectation=escape(expectation(result)),
        sections="\n".join(_section(table, plot) for table, plot in sections),
    )


def _section(table: tables.ReportTable, plot: bytes | None) -> str:
    title = escape(table.title)
    rows = _row("th", table.header) + "".join(_row("td", row) for row in table.rows)
    image = f'<img alt="Plot: {title}" src="data:image/svg+xml;base64,{b64encode(plot).decode()}">' if plot else ""
    return f"<section><div><h2>{title}</h2><table>{rows}</table><p>{escape(table.note)}</p></div>{image}</section>"


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
