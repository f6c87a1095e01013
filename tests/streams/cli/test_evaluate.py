"""`clickprint evaluate`, from files to the tables, the JSON and the report."""

import json
import re
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from clickprint.models.errors import ClickprintError
from clickprint.models.simulation.shop import Shop
from clickprint.models.simulation.traffic import Traffic, as_record
from clickprint.models.time import rfc3339
from clickprint.streams.cli.main import clickprint

VIEWS = list(Traffic(users=6, days=16, session_pageviews=5).pageviews())
LINES = [json.dumps(as_record(view)) for view in VIEWS]


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(lines, *flags, name="log.jsonl"):
        (tmp_path / name).write_text("\n".join(lines))
        return CliRunner().invoke(clickprint, ["evaluate", name, *flags], catch_exceptions=False)

    return run


def test_it_prints_the_tables_and_writes_a_report_that_stands_alone(evaluate, tmp_path):
    printed = evaluate(LINES, name="<img src=x onerror=alert(1)>$sections.jsonl").stdout
    page = (tmp_path / "clickprint-evaluation.html").read_text()
    for words in (
        "Tournament",
        "All-pairs",
        "Hamming",
        "Bagging",
        "Ensemble",
        "10 sessions",
        "Alerts per day",
        "2 to 4",
    ):
        assert words in printed and words in page
    last = printed.splitlines()[-1]
    assert re.fullmatch(r"On traffic like this, expect .* false alert.*, and to catch .* in 10 .*\.", last)
    assert last in unescape(page)
    assert re.search(r"Ensemble +([\d.]+%)", printed)[1] in page
    assert "&lt;img src=x onerror=alert(1)&gt;$sections.jsonl" in page and "<script" not in page
    plots = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    assert len(plots) == page.count('src="') == 5 and "href" not in page
    assert all(ElementTree.fromstring(b64decode(plot)).tag.endswith("svg") for plot in plots)


def test_json_is_alone_on_standard_output_and_names_nobody(evaluate, tmp_path):
    result = evaluate([*LINES, "{not json"], "--json", "--report", "new/folder/r.html", "--budget", "0.02")
    figures = json.loads(result.stdout)
    assert (figures["pageviews"], figures["users"], figures["budget"]) == (len(LINES), 6, 0.02)
    assert "Rejected: 1 " in result.stderr and (tmp_path / "new/folder/r.html").exists()
    assert not re.search(r"\bu\d\b|\.example|laptop", result.stdout)


def test_the_input_flags_apply(evaluate):
    rows = ["when,who,where", *(f"{view.time // 1000},{view.user},{view.page}" for view in reversed(VIEWS))]
    flags = "--field-map", "timestamp=when,user=who,url=where", "--ignore-users", "u0", "--json"
    figures = json.loads(evaluate(rows, *flags, name="log.csv").stdout)
    assert (figures["pageviews"], figures["users"]) == (sum(view.user != "u0" for view in VIEWS), 5)
    assert figures["takeovers_with_devices"] is None


def test_a_shop_of_young_accounts_is_reported_on_with_its_known_incidents(evaluate, tmp_path):
    shop = Shop(customers=150, days=2, attacks=3, campaigns=0, seed=3)
    attacks = [visit for visit in shop.visits() if visit.attack == "new_device"]
    rows = [f"{visit.account},{rfc3339(visit.end)}" for visit in attacks]
    (tmp_path / "known.csv").write_text("\n".join(["user,start", *rows, "nobody,2026-01-06"]))
    printed = evaluate(map(json.dumps, shop.records()), "--incidents", "known.csv").stdout
    page = (tmp_path / "clickprint-evaluation.html").read_text()
    assert re.search(r"All +3 +\d +3\b", printed) and "Table 1" not in printed
    assert all("no session for 1 of the 4 known incidents" in text for text in (printed, page))
    assert not any(re.search(rf"\b{visit.account}\b", printed) for visit in attacks)


@pytest.mark.parametrize(
    ("lines", "flags", "message"),
    [
        (LINES[:50], (), "needs at least 3 users with 20 sessions each"),
        ([], (), "needs at least 3 users"),
        (['{"url": "a.example", "user": "ann"}'] * 30, (), "30 of 30 records were rejected"),
        (LINES, ("--report", "log.jsonl"), "both an input and the report"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(evaluate, tmp_path, lines, flags, message):
    with pytest.raises(ClickprintError, match=message):
        evaluate(lines, *flags)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"log.jsonl": "\n".join(lines)}
