"""Whatever the bytes, the parser accounts for them and gives only bounded, storable values."""

import json
import re
from itertools import combinations, product

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickprint.streams.inputs.formats.choice import choose_format
from clickprint.streams.inputs.formats.registry import FORMATS
from clickprint.streams.inputs.times import EARLIEST
from clickprint.streams.jobs.send.sender import encoded
from tests.streams.inputs.reading import NOW, body, event, records
from tests.streams.inputs.samples import SAMPLES

SEEDS = [(format, "\n".join(lines).encode()) for format, lines, _, _ in SAMPLES.values()] + [
    ("auto", event(tags=["a"], id=1, client="pc", ip="::1", user_agent="x")),
    ("auto", b"[" + event() + b",\n" + event() + b"]"),
    ("auto", b'timestamp,url,user,tags\n2 Mar 2026 9:15 PM,"a.example/b",u17,"a,b"\n1772442900.5,b.example,7,'),
]
PIECES = st.binary(max_size=3) | st.sampled_from(
    [
        *(bytes([byte]) for byte in b'"\\{}[],;:\t\n\r -%/@?#09\0'),
        b"\\ud800",
        b"1e999",
        b"9" * 5000,
        "İ²".encode(),
        b"%ff",
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["url", "name", "ip", "page"]), inner),
    max_leaves=4,
)
OBJECTS = [
    (format, line)
    for format, data in SEEDS
    for line in data.splitlines()
    if line.startswith(b"{") and line.endswith(b"}")
]
FIELDS = "timestamp ts @timestamp receivedAt sentAt url uri host user userId tags id type event context batch".split()  # noqa: SIM905

fuzz = settings(derandomize=True, max_examples=1000, deadline=None)


def check(parsed):
    msgspec.msgpack.encode(parsed)
    for rejected in parsed.rejected:
        assert len(rejected.input.encode()) <= 1000 and len(rejected.detail) < 500
    for pageview in parsed.pageviews:
        assert EARLIEST <= pageview.time <= NOW + 600_000_000
        assert pageview.page and (pageview.user or pageview.client)
        assert len(msgspec.msgpack.encode(pageview)) < 16_000
        pageview.offset = 0
        assert records(*encoded([pageview])).pageviews == [pageview]


def check_bytes(format, data):
    check(body(data, format=format))
    lines = data.split(b"\n")
    parsed = records(*lines, format=format)
    check(parsed)
    assert b"batch" in data or len(parsed.pageviews) + len(parsed.rejected) + parsed.skipped == len(lines)


@fuzz
@given(st.sampled_from(SEEDS), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), PIECES), max_size=5))
def test_damaged_samples(seed, edits):
    format, data = seed
    for where, removed, piece in edits:
        at = int(where * len(data))
        data = data[:at] + piece + data[at + removed :]
    check_bytes(format, data)


@fuzz
@given(st.sampled_from(OBJECTS), st.dictionaries(st.sampled_from(FIELDS), JSON, min_size=1, max_size=2))
def test_any_value_in_any_field(seed, fields):
    format, line = seed
    check_bytes(format, json.dumps(json.loads(line) | fields).encode())


@fuzz
@given(
    st.sampled_from(list(FORMATS)), st.sampled_from(SEEDS).map(lambda seed: seed[1]) | st.lists(PIECES).map(b"".join)
)
def test_any_bytes_in_any_format(format, data):
    check_bytes(format, data)


@pytest.mark.parametrize("format", ["segment", "snowplow", "ecs", "zeek", "w3c", "zscaler", "cloudflare", "paloalto"])
def test_every_pair_of_fields_with_odd_values(format):
    paths = [paths[0] for paths in choose_format(format).alternatives().values()]
    usual = {path: "2026-03-02T09:15:00Z" if re.search("tamp|^ts$|time$", path) else "a.example" for path in paths}
    usual |= {"Threat/Content Type": "url", "ClientRequestSource": "eyeball", "date": "2026-03-02", "time": "09:15"}
    odd = [None, [None], {"a": 1}, True, -1, 1e308, 10**30, "?"]
    changes = [dict(zip(pair, both, strict=True)) for pair in combinations(paths, 2) for both in product(odd, odd)]
    parsed = records(*(json.dumps(usual | change).encode() for change in changes), format=format)
    check(parsed)
    assert parsed.pageviews and len(parsed.pageviews) + len(parsed.rejected) + parsed.skipped == len(changes)
