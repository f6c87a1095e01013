"""The metrics catalogue, the alert rules and the docs agree, and Prometheus accepts them."""

import re
import subprocess
from pathlib import Path

import yaml
from prometheus_client import generate_latest

from clickprint.streams.monitoring.metrics import Metrics
from tests.needs import need_program

ROOT = Path(__file__).parents[2]
RULES_FILE, RULES_TEST = ROOT / "deploy/prometheus/rules.yml", Path(__file__).with_name("rules_test.yml")
RULES = [rule for group in yaml.safe_load(RULES_FILE.read_text())["groups"] for rule in group["rules"]]
DOCS = (ROOT / "docs/monitoring.md").read_text()


def promtool(*arguments, stdin=b""):
    done = subprocess.run([need_program("promtool"), *arguments], input=stdin, capture_output=True)
    return done.returncode and (done.stdout + done.stderr).decode()


def catalogue():
    """Each metric's row in the docs, by its name."""
    metrics, rows = Metrics(), {}
    for metric in vars(metrics).values():
        if metric is not metrics.registry:
            (family,) = metric.describe()
            name = family.name + ("_total" if family.type == "counter" else "")
            labels = ", ".join(f"`{label}`" for label in metric._labelnames)
            rows[name] = f"| `{name}` | {family.type} | {labels} | {family.documentation} |"
    return rows


def test_the_docs_hold_the_catalogue():
    rows = list(catalogue().values())
    documented = re.findall(r"^\| `clickprint_.*", DOCS, re.MULTILINE)
    assert documented == rows, "The table in docs/monitoring.md should be:\n" + "\n".join(rows)


def test_metrics_follow_prometheus_s_naming():
    assert not promtool("check", "metrics", stdin=generate_latest(Metrics().registry))


def test_the_scrape_configuration_is_valid():
    assert not promtool("check", "config", "--syntax-only", RULES_FILE.with_name("prometheus.yml"))


def test_rules_fire_when_they_should():
    assert not promtool("test", "rules", RULES_TEST)


def test_rules_name_only_metrics_that_exist():
    assert {name for rule in RULES for name in re.findall(r"clickprint_\w+", rule["expr"])} <= set(catalogue())


def test_every_rule_is_documented_and_tested_both_quiet_and_firing():
    names = [rule["alert"] for rule in RULES]
    cases = [case for test in yaml.safe_load(RULES_TEST.read_text())["tests"] for case in test["alert_rule_test"]]
    tested = {(case["alertname"], "exp_alerts" in case) for case in cases}
    assert tested == {(name, fires) for name in names for fires in (False, True)}
    assert re.findall(r"^\| `(Clickprint\w+)`", DOCS, re.MULTILINE) == names
