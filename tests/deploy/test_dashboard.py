"""Every panel's query, against a real Prometheus that scraped the demo."""

import json
import math
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
import yaml

from deploy.local.server import Server
from deploy.local.worker import Worker
from tests.json_server import json_server
from tests.needs import need_program
from tests.workers import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/clickprint.json").read_text())
QUERIES = [(panel["title"], target["expr"]) for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
TOKEN = "a-token-for-the-dashboard-test"
PATIENCE = 180


class Prometheus(Server):
    """With the shipped configuration, but for its pace, its target and the place of the token."""

    def __init__(self, folder, target):
        super().__init__(folder)
        self.target = target

    def prepare(self):
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "1s"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        (job,) = config["scrape_configs"]
        job |= {"static_configs": [{"targets": [self.target]}], "authorization": {"credentials": TOKEN}}
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={self.address}"]
        return [need_program("prometheus"), *flags]

    def is_ready(self, log):
        return "Server is ready to receive web requests" in log

    def ask(self, path, **parameters):
        with urllib.request.urlopen(
            f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        ) as reply:
            return json.load(reply)["data"]

    def values(self, query):
        series = self.ask("query", query=query.replace("$__rate_interval", "5m"))["result"]
        return [value for one in series if math.isfinite(value := float(one["value"][1]))]


@pytest.fixture
def webhook():
    with json_server(lambda request: (200, {})) as server:
        yield server.url


def test_every_panel_has_data_from_the_demo(tmp_path, webhook):
    flags = ["--token", TOKEN, "--webhook", webhook, "--webhook-secret", "whsec_" + "A" * 32, "--no-open"]
    demo = Worker(tmp_path / "demo", ["demo", *flags])
    # Prometheus comes first, since it takes seconds to begin scraping and must see the counters rise.
    with Prometheus(tmp_path / "prometheus", demo.address) as prometheus:
        eventually(lambda: prometheus.values("up"))
        with demo:
            deadline, empty = time.monotonic() + PATIENCE, QUERIES
            while empty and time.monotonic() < deadline:
                time.sleep(1)
                empty = [(title, query) for title, query in empty if not prometheus.values(query)]
        assert not empty, demo.log.read_text()
        assert prometheus.values("sum(max_over_time(clickprint_findings_total[5m])) > 0")
        rules = [rule for group in prometheus.ask("rules")["groups"] for rule in group["rules"]]
        assert {rule["health"] for rule in rules} == {"ok"}


def test_panels_have_distinct_ids_and_do_not_overlap():
    panels = DASHBOARD["panels"]
    assert len({panel["id"] for panel in panels}) == len(panels)
    cells = [
        (box["x"] + across, box["y"] + down)
        for box in (panel["gridPos"] for panel in panels)
        for across in range(box["w"])
        for down in range(box["h"])
    ]
    assert len(cells) == len(set(cells))
    assert max(x for x, _ in cells) < 24
