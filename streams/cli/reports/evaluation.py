"""An evaluation as tables of text, which the terminal and the HTML report both show."""

from msgspec import Struct
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from clickprint.models.evaluation.ages import AgeBand
from clickprint.models.evaluation.identification import IdentificationAccuracy
from clickprint.models.evaluation.report import FEWEST_SESSIONS, Evaluation
from clickprint.streams.cli.reports.evaluation_summary import detections, headlines, listed, percent, warnings

FALSE_ALERT_RATES = (0.001, 0.005, 0.01, 0.02, 0.05)
_PUBLISHED = {"tournament": (72, 75), "all-pairs": (73, 81), "hamming": (72, 79), "bagging": (57, 71)}


class ReportTable(Struct):
    """A table of text, for the terminal or the HTML page."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


def overview(result: Evaluation) -> str:
    """Say what the log holds."""
    days = result.operation.days
    return (
        f"{result.pageviews:,} pageviews from {days[0].date} to {days[-1].date}: {result.claimed_sessions:,} "
        f"sessions of {result.users:,} users, and {result.anonymous_sessions:,} anonymous ones."
    )


def by_method(result: Evaluation) -> dict[str, list[IdentificationAccuracy]]:
    """Each method's figures from 1, 3 and 10 sessions, and last from the pooled half."""
    return {row.method: [one for one in result.naming if one.method == row.method] for row in result.naming}


def pooled_table(result: Evaluation) -> ReportTable:
    """Each method's accuracy on pooled halves, beside the paper's."""
    rows = []
    for method, (*_, pooled) in by_method(result).items():
        figures = (pooled.top1, pooled.top1_deviation), (pooled.top2, pooled.top2_deviation)
        ours = [percent(share) + (f" ± {100 * spread:.1f}" if spread else "") for share, spread in figures]
        rows.append([method.capitalize(), *ours, *([f"{n}%" for n in _PUBLISHED.get(method, ())] or ["–", "–"])])
    note = (
        "Each user's earlier half is learned, and the later half is pooled into one probe. "
        f"The {result.users_compared:,} users with {FEWEST_SESSIONS} sessions or more take part, so a guess is right "
        f"{percent(1 / result.users_compared)} of the time. The paper's figures are for its 47 comScore users."
    )
    return ReportTable("The paper's Table 1", note, ["Method", "1st", "Top 2", "Paper: 1st", "Paper: top 2"], rows)


def sessions_table(result: Evaluation) -> ReportTable:
    """Each method's top-1 accuracy by the number of sessions."""
    methods = {method: figures[:-1] for method, figures in by_method(result).items()}
    rows = [[method.capitalize(), *(percent(one.top1) for one in figures)] for method, figures in methods.items()]
    sizes = methods["ensemble"]
    probes = "{:,}, {:,} and {:,}".format(*(one.probes for one in sizes))
    note = (
        f"How often the right user comes first, from consecutive sessions of the later half ({probes} probes). "
        "Nothing is learned after the split, whereas the service goes on learning."
    )
    header = ["Method", *(f"{one.sessions} session{'s' * (one.sessions != 1)}" for one in sizes)]
    return ReportTable("Accuracy from 1, 3 and 10 sessions", note, header, rows)


def takeover_tables(result: Evaluation) -> list[ReportTable]:
    """A table for each takeover measurement, or one that says why there is none."""
    tables = []
    budget = f" The budget is {100 * result.budget:g}%." if result.budget else ""
    for name, detection in detections(result).items():
        # A rate that allows less than one false alert cannot be measured.
        rates = [rate for rate in FALSE_ALERT_RATES if rate * detection.genuine_sessions >= 1]
        points = {"As configured": detection.configured}
        points |= {f"Up to {100 * rate:g}%": detection.at(rate) for rate in rates}
        rows = [
            [label, percent(point.false_alerts, 2), percent(point.caught_in_1), percent(point.caught_in_3)]
            for label, point in points.items()
        ]
        note = (
            f"{detection.takeovers:,} takeovers of three sessions were planted among {detection.genuine_sessions:,} "
            f"genuine sessions, so the shares are good to about {100 * detection.margin():.0f} points. "
            f"Only closing verdicts count here, not early alerts.{budget}"
        )
        header = ["Threshold", "False alerts", "Caught in 1", "Caught in 3"]
        tables.append(ReportTable(f"Takeovers caught, {name}", note, header, rows))
    reason = (
        "None could be planted: the log's later half needs users with ten sessions, in weeks when others are active."
    )
    return tables or [ReportTable("Takeovers caught", reason, [], [])]


def age_table(result: Evaluation) -> ReportTable:
    """False alerts and takeovers caught by the age of the account, beside the new-device rule's."""
    rows = [
        [
            _age(band),
            f"{band.sessions:,}",
            *(percent(share) for share in (band.false_alerts, band.rule_false_alerts)),
            f"{band.takeovers:,}",
            *(percent(share, 0) for share in (band.caught, band.rule_caught)),
        ]
        for band in result.ages
        if band.sessions or band.takeovers
    ]
    note = (
        "An account's age is its number of earlier sessions. Each planted takeover is one session of another user, on "
        "their own device if the log shows devices. The rule alerts on any device that is new to the account: it "
        "needs a client, an address or a user agent, and misses a stolen cookie."
    )
    header = ["Age", "Sessions", "False alerts", "Rule's", "Takeovers", "Caught", "Rule's"]
    return ReportTable("By account age, beside the new-device rule", note, header, rows)


def _age(band: AgeBand) -> str:
    if band.most is None:
        return f"{band.fewest} or more"
    return str(band.fewest) if band.most == band.fewest else f"{band.fewest} to {band.most}"


def incident_tables(result: Evaluation) -> list[ReportTable]:
    """The known incidents that are in the log, by the age of their accounts. There is no table without any."""
    known = [one for one in result.incidents if one.sessions]
    groups = {
        _age(band): [
            one for one in known if band.fewest <= one.earlier and (band.most is None or one.earlier <= band.most)
        ]
        for band in result.ages
    }
    has_devices = any(one.rule_caught is not None for one in known)
    rows = [
        [
            name,
            f"{len(some):,}",
            f"{sum(one.caught for one in some):,}",
            f"{sum(bool(one.rule_caught) for one in some):,}" if has_devices else "–",
        ]
        for name, some in (groups | {"All": known}).items()
        if some
    ]
    note = "An incident is caught if any of its sessions raised an alert, early ones included."
    if missed := [str(one.line) for one in known if not one.caught]:
        note += f" The lines of those missed: {listed(missed)}."
    return (
        [ReportTable("Known incidents", note, ["Age", "Incidents", "Caught", "New-device rule"], rows)] if known else []
    )


def operation_table(result: Evaluation) -> ReportTable:
    """What an operator should expect, such as alerts a day."""
    operation = result.operation
    severities = operation.alerts_per_day_by_severity
    rows = [
        ["Sessions with enough history to judge, whole log", percent(operation.judged)],
        ["Sessions with enough history to judge", percent(operation.judged_later)],
        ["Judged sessions whose user came first", percent(operation.agreement)],
        ["Alerts per day", f"{operation.alerts_per_day:,.2f}"],
        ["High or critical alerts per day", f"{severities['high'] + severities['critical']:,.2f}"],
        ["Most alerts in one day", f"{operation.most_alerts_in_a_day:,}"],
    ]
    note = (
        "The log replayed as it is, with your settings. All but the first figure are for its later half, "
        "and days without a session are left out."
    )
    return ReportTable("What to expect", note, ["Measure", "Figure"], rows)


def print_tables(result: Evaluation, console: Console) -> None:
    """Print the overview, any warnings, the headline figures and every table."""
    width = min(console.width, 100)
    console.print(overview(result) + "\n", highlight=False)
    for warning, explanation in warnings(result):
        console.print(Text.assemble((warning, "bold yellow"), f" {explanation}\n"), width=width)
    for figure, words in headlines(result):
        console.print(Text.assemble((f"{figure:>6}", "bold"), f" {words}"), soft_wrap=True)
    naming = [pooled_table(result), sessions_table(result)] if result.naming else []
    catching = [*takeover_tables(result), age_table(result), *incident_tables(result)]
    for table in (*naming, *catching, operation_table(result)):
        console.print("\n" + table.title, style="bold", highlight=False)
        grid = Table(*table.header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in grid.columns[1:]:
            column.justify = "right"
        for row in table.rows:
            grid.add_row(*row)
        console.print(grid)
        console.print(table.note, style="dim", highlight=False, width=width)
