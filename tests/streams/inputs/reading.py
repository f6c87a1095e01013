"""Short ways to run the parser."""

import json

from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.time import rfc3339
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.inputs.parser import Parser

AT = 1_772_442_900_000_000  # 2026-03-02T09:15:00Z
NOW = 1_800_000_000_000_000
TAGGER = Tagger({"lakeside.example": ["health"]})


def parser(**options):
    return Parser(InputOptions(**options), TAGGER)


def event(**fields):
    whole = {"timestamp": "2026-03-02T09:15:00Z", "url": "https://example.com/a", "user": "u17"} | fields
    return json.dumps({name: value for name, value in whole.items() if value is not ...}).encode()


def records(*values, **options):
    values = [value.encode() if isinstance(value, str) else value for value in values]
    return parser(**options).records(values, range(len(values)), "topic", NOW)


def body(text, **options):
    return parser(**options).body(text.encode() if isinstance(text, str) else text, NOW)


def one(value, **options):
    parsed = records(value, **options)
    assert (parsed.rejected, parsed.skipped) == ([], 0)
    [pageview] = parsed.pageviews
    return pageview


def refusal(value, **options):
    parsed = records(value, **options)
    assert (parsed.pageviews, parsed.skipped) == ([], 0)
    [rejected] = parsed.rejected
    return rejected


def seen(parsed):
    assert parsed.rejected == []
    return [(rfc3339(p.time), p.page, p.user, p.client) for p in parsed.pageviews]
