import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path

import pytest
from cloudevents.core.bindings.kafka import KafkaMessage, from_binary_event
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema

from clickprint.streams.outputs.alert_formats import ocsf
from clickprint.streams.outputs.alert_formats.formats import cloud_event_headers, encode_alert
from tests.streams.outputs.samples import campaign, finding

CONSOLE = "https://console.example/"
LINK = f"https://console.example/#/findings/{finding().id}"
MARKUP = "<!channel> <https://evil.example|bank> @here `x` [a](b) *b* &\nRisk: 0%\u2028\u202e"
FINDINGS = {
    "whole": finding(),
    "bare": finding(client=None, ip=None, user_agent=None, evidence=[], candidates=[], summary=""),
    "early": finding(provisional=True, severity="low", client=None),
    "watchlist": finding(kind="watchlist", severity="medium"),
    "updated": finding(revision=2, sessions=["a", "b"], severity="critical", risk=1.0),
    "markup": finding(user=MARKUP, client=MARKUP, ip=MARKUP, user_agent=MARKUP, summary=MARKUP),
    **{status: finding(status=status, revision=1) for status in ("user", "intruder", "cleared", "expired")},
    "merged": finding(status="merged", revision=1, campaign="c" * 32),
    "campaign": campaign("u1", MARKUP, *map(str, range(30))),
    **{ip: finding(ip=ip) for ip in ("2001:DB8::1", "fe80::1%eth0", "::ffff:192.0.2.7", "192.0.2.999", "host.example")},
}
every_finding = pytest.mark.parametrize("one", FINDINGS.values(), ids=FINDINGS)


def alert(one, format, console_url=CONSOLE):
    return json.loads(encode_alert(one, format, console_url))


def leaves(value):
    if isinstance(value, dict | list):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)]
    return [value]


@pytest.fixture(scope="module")
def schema():
    return get_ocsf_schema(ocsf.VERSION)


@pytest.fixture(scope="module")
def validator(schema):
    detection_finding = OcsfJsonSchemaEmbedded(schema).get_class_schema("detection_finding", [])
    return Draft202012Validator(detection_finding, format_checker=Draft202012Validator.FORMAT_CHECKER)


@every_finding
@pytest.mark.parametrize("console_url", [None, CONSOLE])
def test_ocsf_is_valid(validator, one, console_url):
    validator.validate(alert(one, "ocsf", console_url))


def test_the_validator_finds_faults(validator):
    assert not validator.is_valid(alert(finding(), "ocsf") | {"device": {"type_id": 0, "ip": "host.example"}})
    assert not validator.is_valid(alert(finding(), "ocsf") | {"no_such_field": 1})


@settings(derandomize=True, max_examples=50, deadline=None)
@given(text=st.text(min_size=1), ip=st.text() | st.ip_addresses().map(str))
def test_ocsf_is_valid_and_one_line_for_any_text(validator, text, ip):
    line = encode_alert(finding(user=text, client=text, user_agent=text, ip=ip), "ocsf")
    assert b"\n" not in line
    validator.validate(json.loads(line))


@every_finding
def test_ocsf_captions_are_the_schemas(schema, one):
    document, objects = alert(one, "ocsf"), schema["objects"]
    for part, definition in [
        (document, schema["classes"]["detection_finding"]),
        (document["evidences"][0], objects["evidences"]),
        (document["finding_info"]["analytic"], objects["analytic"]),
        *((observable, objects["observable"]) for observable in document["observables"]),
    ]:
        numbers = [name for name in part if "enum" in definition["attributes"][name]]
        assert numbers
        for name in numbers:
            attribute = definition["attributes"][name]
            assert part[attribute["sibling"]] == attribute["enum"][str(part[name])]["caption"]


@every_finding
def test_ocsf_observables_point_at_their_values(one):
    document = alert(one, "ocsf")
    for observable in document["observables"]:
        value = document
        for step in re.findall(r"\w+", observable["name"]):
            value = value[int(step) if step.isdigit() else step]
        assert value == observable["value"]


def test_ocsf_says_who_where_when_and_why():
    document = alert(finding(), "ocsf")
    assert [one["value"] for one in document["observables"]] == ["u17", "laptop-4", "192.0.2.7", "Mozilla/5.0"]
    assert document["evidences"][0]["src_endpoint"] == {"uid": "laptop-4", "ip": "192.0.2.7"}
    assert (document["start_time"], document["end_time"]) == (1_772_442_900_000, 1_772_444_100_000)
    assert (document["severity"], document["risk_score"], document["message"]) == ("High", 97, finding().summary)
    assert document["finding_info"]["attacks"][0]["technique"]["uid"] == "T1078"
    assert document["finding_info"]["src_url"] == LINK
    assert document["unmapped"]["session_ids"] == finding().sessions
    assert document["unmapped"]["evidence"][0]["values"] == ["shop.example", "12"]
    assert document["unmapped"]["candidates"] == [{"user": "u90", "probability": 0.61}]


def test_revisions_share_the_findings_id_and_each_has_its_own():
    life = [finding(provisional=True), finding(revision=1), finding(revision=2, status="intruder")]
    documents = [alert(one, "ocsf") for one in life]
    assert [one["activity_name"] for one in documents] == ["Create", "Update", "Close"]
    assert [one["confidence"] for one in documents] == ["Low", "Medium", "High"]
    assert [one["evidences"][0]["verdict"] for one in documents] == ["Suspicious", "Suspicious", "True Positive"]
    assert {one["finding_info"]["uid"] for one in documents} == {finding().id}
    ids = [one["metadata"]["uid"] for one in documents]
    assert len(set(ids)) == 3
    assert [alert(one, "ecs")["event"]["id"] for one in life] == ids


def test_what_is_no_address_is_kept_outside_address_fields():
    one = finding(ip="host.example")
    assert "ip" not in alert(one, "ocsf")["device"]
    assert alert(one, "ocsf")["unmapped"]["ip"] == "host.example"
    assert alert(one, "ecs")["source"] == {"address": "host.example"}


def test_ecs_says_who_where_when_and_why():
    document = alert(finding(), "ecs")
    event = document["event"]
    assert (document["@timestamp"], event["start"]) == ("2026-03-02T10:07:00Z", "2026-03-02T09:15:00Z")
    assert (event["kind"], event["severity"], event["risk_score"], event["url"]) == ("alert", 73, 97, LINK)
    assert (document["user"]["name"], document["device"]["id"]) == ("u17", "laptop-4")
    assert (document["source"]["ip"], document["user_agent"]["original"]) == ("192.0.2.7", "Mozilla/5.0")
    assert document["threat"]["technique"]["id"] == ["T1078"]
    assert document["clickprint"]["finding_id"] == finding().id


@every_finding
def test_ecs_has_no_null_and_no_bad_address(one):
    document = alert(one, "ecs", None)
    del document["clickprint"]
    assert None not in leaves(document)
    assert all(ip_address(ip) for ip in document["related"].get("ip", []))


@every_finding
def test_cloud_events_library_reads_the_record(one):
    value = encode_alert(one, "ocsf")
    event = from_binary_event(KafkaMessage(dict(cloud_event_headers(one, "ocsf")), one.user, value))
    assert event.get_data() == json.loads(value)
    assert (event.get_id(), event.get_subject()) == (event.get_data()["metadata"]["uid"], one.id)
    assert event.get_type() == f"clickprint.finding.{event.get_data()['activity_name'].lower()}d"
    assert event.get_time() == datetime(2026, 3, 2, 10, 7, tzinfo=UTC)


def test_slack_shows_the_finding():
    message = alert(finding(), "slack")
    assert "`u17`" in message["text"] and finding().summary in message["text"]
    shown = {"User: u17", "Client: laptop-4", "Address: 192.0.2.7", "User agent: Mozilla/5.0", finding().summary}
    assert shown | {f"<{LINK}|Open in the console>"} <= set(leaves(message["blocks"]))


def test_slack_keeps_users_text_as_text():
    message, plain = alert(FINDINGS["markup"], "slack", None), alert(finding(), "slack", None)
    assert not re.search("[<>\u2028\u202e]|&(?!amp;|lt;|gt;)", json.dumps(message, ensure_ascii=False))
    assert re.sub("`[^`\n]+`", "", message["text"]) == re.sub("`[^`\n]+`", "", plain["text"])
    header, section, footer = message["blocks"]
    assert [header, footer] == plain["blocks"][::2]
    assert all(one["type"] == "plain_text" and "\n" not in one["text"] for one in [section["text"], *section["fields"]])


@pytest.mark.parametrize("text", ["", "&" * 10_000], ids=["empty", "long"])
def test_slack_stays_within_its_limits(text):
    header, section, _ = alert(finding(user=text, user_agent=text, summary=text), "slack")["blocks"]
    assert len(header["text"]["text"]) <= 150
    assert 0 < len(section["text"]["text"]) <= 3000
    assert all(0 < len(field["text"]) <= 2000 for field in section["fields"])


def test_the_manuals_examples_are_parts_of_real_alerts():
    def within(part, whole):
        if isinstance(part, dict):
            return all(within(value, whole[name]) for name, value in part.items())
        if isinstance(part, list):
            return len(part) <= len(whole) and all(map(within, part, whole))
        return part == whole

    examples = re.findall(r"```json\n(.*?)```", (Path(__file__).parents[3] / "docs/alerts.md").read_text(), re.S)
    for example, format in zip(examples, ("ocsf", "ecs"), strict=True):
        assert within(json.loads(example), alert(finding(), format))


def test_formats_load_no_http_client():
    script = "import sys, clickprint.streams.outputs.alert_formats.formats; sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("format", ["ocsf", "ecs", "slack"])
def test_a_campaign_lists_its_accounts(format):
    line = encode_alert(campaign("first", "second", "last"), format)
    assert all(name in line for name in (b"first", b"second", b"last", b"3 accounts"))
