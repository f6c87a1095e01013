"""How fast each input format is parsed, on the generated shop's visits and on ten times as many."""

from datetime import datetime
from itertools import islice
from time import process_time
from urllib.parse import quote, urlsplit

from benchmarks.bench import Row
from benchmarks.processes import BenchmarkError
from benchmarks.workloads import SEED
from clickprint.models.simulation.shop import Shop
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.build import make_parser, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.files import read_files

SIZES = 20_000, 200_000

_SNOWPLOW = {3: "{time:%F %T}", 5: "page_view", 12: "{user}", 13: "{ip}", 15: "{client}", 29: "{url}"}

# For each kind of file: its --format, its header, and a line. In JSON, < and > stand for braces.
FILES = {
    "JSON Lines": (
        "auto",
        "",
        '<"timestamp":"{time:%FT%TZ}","url":"{url}","user":"{user}","client":"{client}","ip":"{ip}",'
        '"user_agent":"{agent}">',
    ),
    "CSV": ("auto", "timestamp,url,user,client,ip,user_agent\n", '{time:%FT%TZ},{url},{user},{client},{ip},"{agent}"'),
    "Squid": ("squid", "", "{epoch:.3f} 12 {ip} TCP_MISS/200 512 GET {url} {user} HIER_DIRECT/198.51.100.4 text/html"),
    "Combined": ("combined", "", '{ip} - {user} [{time:%d/%b/%Y:%T} +0000] "GET {path} HTTP/1.1" 200 51 "-" "{agent}"'),
    "Zeek": (
        "zeek",
        "#fields\tts\tid.orig_h\tmethod\thost\turi\tuser_agent\tstatus_code\tusername\n",
        "{epoch:.6f}\t{ip}\tGET\t{host}\t{path}\t{agent}\t200\t{user}",
    ),
    "Segment": (
        "segment",
        "",
        '<"type":"page","userId":"{user}","anonymousId":"{client}","timestamp":"{time:%FT%TZ}",'
        '"properties":<"url":"{url}">,"context":<"ip":"{ip}","userAgent":"{agent}">>',
    ),
    "Snowplow": ("snowplow", "", "\t".join(_SNOWPLOW.get(column, "") for column in range(131))),
    "ECS": (
        "ecs",
        "",
        '<"@timestamp":"{time:%FT%TZ}","user":<"name":"{user}">,"source":<"ip":"{ip}">,"url":<"full":"{url}">,'
        '"user_agent":<"original":"{agent}">>',
    ),
    "W3C": (
        "w3c",
        "#Fields: date time cs-method cs-host cs-uri-stem cs-username c-ip cs(User-Agent) sc-status\n",
        "{time:%F %T} GET {host} {path} {user} {ip} {quoted_agent} 200",
    ),
    "CEF": (
        "cef",
        "",
        "CEF:0|Acme|Gateway|1.0|200|Web request|3|src={ip} rt={epoch:.0f}000 suser={user} request={url} "
        "requestClientApplication={agent} act=allowed",
    ),
    "AWS load balancer": (
        "aws-elb",
        "",
        '{time:%FT%TZ} web {ip}:2817 10.0.0.1:80 0.1 0.1 0.1 200 200 0 9 "GET {url} HTTP/1.1" "{agent}" - -',
    ),
    "Palo Alto": (
        "paloalto",
        "",
        "1,{time:%Y/%m/%d %T},01,THREAT,url,1,{time:%Y/%m/%d %T},{ip},198.51.100.4,,,web,{user}"
        + "," * 18
        + 'alert,"{host}{path}",(9999),shopping,informational',
    ),
    "Zscaler": (
        "zscaler",
        "",
        '<"sourcetype":"zscalernss-web","event":<"datetime":"{time:%F %T}","ClientIP":"{ip}","action":"Allowed",'
        '"user":"{user}","url":"{host}{path}","useragent":"{agent}">>',
    ),
    "Cloudflare": (
        "cloudflare",
        "",
        '<"EdgeStartTimestamp":"{time:%FT%TZ}","ClientIP":"{ip}","ClientRequestHost":"{host}",'
        '"ClientRequestURI":"{path}","ClientRequestUserAgent":"{agent}">',
    ),
}


def formats(bench):
    records = Shop(customers=20_000, days=30, seed=SEED, attacks=0, campaigns=0).records()
    events = list(islice((_fields(record) for record in records if record.get("user")), SIZES[-1]))
    for title, (name, header, line) in FILES.items():
        rates, path = [], bench.folder() / "log"
        line = line.replace("<", "{{").replace(">", "}}") + "\n"
        for size in SIZES:
            path.write_text(header + "".join(map(line.format_map, events[:size])))
            rates.append(f"{round(_rate(path, name, size), -3):,.0f} of {size:,}")
        yield Row(f"Parsing {title}, in events per CPU second", ", ".join(rates))


def _fields(record):
    time, url, agent = datetime.fromisoformat(record["timestamp"]), urlsplit(record["url"]), record["user_agent"]
    parts = {"host": url.hostname, "path": url.path, "agent": agent, "quoted_agent": quote(agent)}
    return record | parts | {"time": time, "epoch": time.timestamp()}


def _rate(path, name, size):
    settings = Settings(format=name)
    parser, began = make_parser(settings, make_tagger(settings)), process_time()
    if (read := sum(len(parsed.pageviews) for parsed in read_files([path], parser, wall_clock))) != size:
        raise BenchmarkError(f"--format {name} read {read:,} of {size:,} events.")
    return size / (process_time() - began)
