"""The contract's record, and each way for one to be rejected."""

import re
from pathlib import Path
from typing import get_args

import pytest

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Pageview
from clickprint.streams.inputs import limits
from tests.streams.inputs.reading import AT, body, event, one, parser, records, refusal


def nested(depth):
    return event()[:-1] + b', "x": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


FAULTS = [
    (None, "empty"),
    (b"", "empty"),
    (b" \n", "empty"),
    (b"not json", "bad_json"),
    (event()[:-9], "bad_json"),
    (event() + event(), "bad_json"),
    (event(user="\ud800"), "bad_json"),
    (b"null", "wrong_type"),
    (b"[1, 2, 3]", "wrong_type"),
    (event(url=7), "wrong_type"),
    (event(user={"id": 1}), "wrong_type"),
    (event(user=True), "wrong_type"),
    (event(timestamp=[1]), "wrong_type"),
    (event().replace(b"u17", b"Zo\xeb"), "bad_encoding"),
    (b"a,b,c", "no_header"),
    (event(timestamp=...), "no_time"),
    (event(timestamp=None), "no_time"),
    (event(url=...), "no_url"),
    (event(url="http://"), "bad_url"),
    (event(user=...), "no_identity"),
    (event(user=" ", client=None), "no_identity"),
    (event(user="a\nb"), "bad_identity"),
    (event(user=1.5), "bad_identity"),
    (event(user="1.23457E+11"), "bad_identity"),
    (event(user="u" * (limits.NAME_CHARS + 1)), "too_large"),
    (event(tags=["t" * (limits.TAG_CHARS + 1)]), "too_large"),
    (event(url="example.com/?" + "x" * limits.URL_CHARS), "too_large"),
    (event(padding="x" * limits.RECORD_BYTES), "too_large"),
    (nested(limits.NESTING + 1), "too_deep"),
    (b"[" * 100_000, "too_deep"),
]


def test_every_field():
    record = event(client="pc", tags=["news", "sport"], id=5, ip="192.0.2.7", user_agent="Lynx", other={"a": 1})
    assert one(record) == Pageview(AT, "example.com/a", "u17", "pc", 0, ("news", "sport"), "5", "192.0.2.7", "Lynx")


@pytest.mark.parametrize(("record", "reason"), FAULTS, ids=[reason for _, reason in FAULTS])
def test_a_fault_costs_only_its_own_record(record, reason):
    parsed = records(event(), record, event())
    assert [pageview.offset for pageview in parsed.pageviews] == [0, 2]
    [rejected] = parsed.rejected
    assert (rejected.reason, rejected.source, rejected.offset) == (reason, "topic", 1)
    assert rejected.detail.endswith(".") and len(rejected.input.encode()) <= 1000


def test_the_manual_lists_every_reason():
    manual = (Path(__file__).parents[3] / "docs/inputs.md").read_text()
    table = manual.partition("## Rejected records")[2].partition("\n## ")[0]
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == set(get_args(limits.Reason))


def test_nesting_up_to_the_limit_and_brackets_in_text():
    assert one(nested(limits.NESTING)).user == one(event(note="[" * 1000)).user == "u17"


@pytest.mark.parametrize("user", [17, 17.0, "17", "17.0", " 17\0"])
def test_numeric_users(user):
    assert one(event(user=user)).user == "17"


def test_user_zero_is_a_user():
    assert one(event(user=0)).user == "0"


def test_long_or_many_values_are_cut():
    pageview = one(event(tags=["a", "a", *range(20)], user_agent="x" * 9000, ip="1" * 900))
    assert pageview.tags == ("a", *"012345678")
    assert (len(pageview.user_agent), len(pageview.ip)) == (limits.USER_AGENT_CHARS, limits.IP_CHARS)


@pytest.mark.parametrize("tags", ["news,sport", "news|sport", "news; sport", '["news", "sport"]', "{news,sport}"])
def test_tags_as_text(tags):
    assert one(event(tags=tags)).tags == ("news", "sport")


def test_a_path_alone_is_on_the_site():
    assert one(event(url="/cart")).page == "site.invalid/cart"
    assert one(event(url="/cart"), site="https://Shop.example").page == "shop.example/cart"
    assert one(event(url="/cart", host="a.example")).page == "a.example/cart"


def test_only_plain_assets_are_skipped():
    kept = ["a.example/wiki/Node.js", "a.example/b.example.zip", "a.example/logo.png/", "a.example/?file=a.png"]
    skipped = ["a.example/site.CSS?v=2", "a.example/a/b/c/d/e.png#x", "a.example/app.min.js"]
    parsed = records(*(event(url=url) for url in kept + skipped))
    assert ([pageview.offset for pageview in parsed.pageviews], parsed.skipped) == ([0, 1, 2, 3], 3)


def test_ignored_hosts():
    hosts = ["poll.example", "a.POLL.example:80/x", "ocsp.ca.example", "nopoll.example", "a.example/poll.example"]
    parsed = records(*(event(url=host) for host in hosts), ignore_hosts=("Poll.example", "ocsp.*"))
    assert ([pageview.offset for pageview in parsed.pageviews], parsed.skipped) == ([3, 4], 3)


def test_ignored_users():
    users = ["kiosk", "CORP\\Kiosk", "svc-backup@corp", "kiosk2"]
    parsed = records(
        *(event(user=user, client="pc") for user in users), ignore_users=("kiosk", "svc-*"), fold_users=True
    )
    assert ([pageview.user for pageview in parsed.pageviews], parsed.skipped) == (["kiosk2"], 3)


@pytest.mark.parametrize(
    ("options", "users"),
    [
        ({}, ["CORP\\u18", "u18@corp", "U18", "u18@home.example"]),
        ({"fold_users": True}, ["u18"] * 4),
        ({"fold_domains": ("Corp",)}, ["u18", "u18", "u18", "u18@home.example"]),
    ],
)
def test_folding(options, users):
    given = [event(user=user) for user in ("CORP\\u18", "u18@corp", "U18", "u18@home.example")]
    assert [pageview.user for pageview in records(*given, **options).pageviews] == users


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"format": "xml"}, "no format"),
        ({"timezone": "Mars/Olympus"}, "no time zone"),
        ({"date_order": "ymd"}, "--date-order"),
        ({"field_map": ("person=a",)}, "--field-map"),
        ({"site": "a b"}, "--site"),
        ({"ignore_hosts": ("example.com/poll",)}, "--ignore-hosts"),
    ],
)
def test_bad_options(options, named):
    with pytest.raises(ClickprintError, match=named):
        parser(**options)


@pytest.mark.parametrize(
    "data",
    [b" " * (limits.BODY_BYTES + 1), b"\n" * 600_000, b"[" + event() + b",{}" * 10_001],
    ids=["bytes", "lines", "rejects"],
)
def test_a_body_past_a_limit_is_refused_whole(data):
    parsed = body(data)
    assert (parsed.pageviews, [rejected.reason for rejected in parsed.rejected]) == ([], ["too_large"])


def test_a_rejection_names_the_flag():
    assert "--field-map timestamp=" in refusal(event(timestamp=..., when=1772442900)).detail
