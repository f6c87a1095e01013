"""Files as people save them, and files past the limits."""

import gzip
import json
import tracemalloc
from itertools import repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.files import read_files
from clickprint.streams.inputs.limits import MIB
from tests.streams.inputs.reading import NOW, body, event, parser, seen

CSV = "user,timestamp,host\nZoë,2026-03-02 09:15:00,a.example\n18,2026-03-14 10:00:00,b.example\n"
HEADER, FIRST, SECOND = CSV.splitlines()
OBJECTS = [dict(zip(("user", "timestamp", "url"), row.split(","), strict=True)) for row in (FIRST, SECOND)]
EXPECTED = [("2026-03-02T09:15:00Z", "a.example", "Zoë", None), ("2026-03-14T10:00:00Z", "b.example", "18", None)]

SAVED = {
    "plain": CSV,
    "byte-order mark": "\ufeff" + CSV,
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no last line end": CSV.strip(),
    "semicolons": "sep=;\n" + CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", "|"),
    "spaces": CSV.replace(",", " , "),
    "quotes": '"' + CSV.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "capitals": CSV.replace(HEADER, "User,TimeStamp,HOST"),
    "title": "Proxy export\nUser,all of them\n\n" + CSV,
    "empty rows": f"\n{HEADER}\n{FIRST}\n,,\n  \n{SECOND}\n\n",
    "trailing separator": CSV.replace("\n", ",\n"),
    "short rows": CSV.replace(HEADER, HEADER + ",client"),
    "decomposed accent": CSV.replace("ë", "e\u0308"),
    "number with a point": CSV.replace("18,", "18.0,"),
    "two files joined": f"{HEADER}\n{FIRST}\n\ufeffhost,user,timestamp\nb.example,18,2026-03-14 10:00:00\n",
    "line breaks in a cell": f'{HEADER},note\n{FIRST},"a\n""b"",\nc"\n{SECOND},5" screen\n',
    "a header in a cell": f'{HEADER},note\n{FIRST},"a\ntimestamp,url\nb"\n{SECOND},\n',
    "line break in the header": CSV.replace(HEADER, HEADER + ',"long\nname"'),
    "json lines": "\ufeff" + "\r\n\r\n".join(map(json.dumps, OBJECTS)),
    "json array": json.dumps(OBJECTS),
    "indented array": json.dumps(OBJECTS, indent=2),
    "indented objects": "\n".join(json.dumps(one, indent=2) for one in OBJECTS),
}


def read(path):
    return [row for parsed in read_files([path], parser(), NOW) for row in seen(parsed)]


def streamed(chunks):
    blocks = list(parser().stream(chunks, "test", repeat(NOW)))
    return [p for block in blocks for p in block.pageviews], [r for block in blocks for r in block.rejected]


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_as_people_save_it(name, pack, tmp_path):
    (tmp_path / "log").write_bytes(pack(SAVED[name].encode()))
    assert read(tmp_path / "log") == EXPECTED


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(sorted(set(SAVED) - {"title"})), st.integers(1, 40))
def test_it_does_not_matter_where_chunks_end(name, size):
    data = SAVED[name].encode()
    chunks = [data[:8], *(data[start : start + size] for start in range(8, len(data), size))]
    assert streamed(chunks) == streamed([data])


@pytest.mark.parametrize("row", ['"u,2026-03-02 09:15:00,a.example', "u,2026-03-02 09:15:00,a.example/x,y"])
def test_a_broken_row_spoils_only_itself(row):
    parsed = body(f'{HEADER}\n{row}\n{FIRST}\n"18",2026-03-14 10:00:00,b.example\n')
    assert [(rejected.reason, rejected.offset) for rejected in parsed.rejected] == [("bad_line", 2)]
    assert [pageview.offset for pageview in parsed.pageviews] == [3, 4]


def test_a_first_line_cut_short_spoils_only_itself():
    parsed = body(b'{"user": "u17",\n' + event() + b"\n" + event())
    assert ([r.offset for r in parsed.rejected], [p.offset for p in parsed.pageviews]) == ([1], [2, 3])


@pytest.mark.parametrize("start", [b"{", b'[{"a":'])
def test_bad_lines_are_not_taken_for_a_document(start):
    parsed = body(b"\n".join([start, b"oops", event(), b"oops", event()]))
    assert ([r.offset for r in parsed.rejected], [p.offset for p in parsed.pageviews]) == ([1, 2, 4], [3, 5])


@pytest.mark.parametrize("bad", [event(user=float("nan")), event().replace(b"u17", b"Zo\xeb")])
def test_an_element_that_is_nearly_json_spoils_only_itself(bad):
    parsed = body(b"[" + b", ".join([event(), bad, event(count=10**30)]) + b"]")
    assert ([r.offset for r in parsed.rejected], [p.offset for p in parsed.pageviews]) == ([2], [1, 3])


def test_a_bad_element_spoils_only_itself():
    parsed = body(b"[" + b", ".join([event(), b"null", b'{"user" 1}', event(), event()[:-5]]))
    assert [(r.reason, r.offset) for r in parsed.rejected] == [("wrong_type", 2), ("bad_json", 3), ("bad_json", 5)]
    assert [pageview.offset for pageview in parsed.pageviews] == [1, 4]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(CSV.encode())[:-12], "damaged or unfinished gzip"),
        (gzip.compress(b"x" * 40 * MIB), "expands to over 500 times"),
        (CSV.encode("utf-16"), "save it as UTF-8"),
        (b"PK\x03\x04rest", "save it as CSV"),
        (b'[{"a": "' + b"x" * 9 * MIB, "no end within 8 MiB"),
    ],
    ids=["cut gzip", "bomb", "utf-16", "spreadsheet", "endless value"],
)
def test_a_file_that_cannot_be_read(data, message, tmp_path):
    (tmp_path / "log").write_bytes(data)
    with pytest.raises(ClickprintError, match=message):
        read(tmp_path / "log")


def test_a_missing_file_shows_before_any_is_read(tmp_path):
    (tmp_path / "log").write_text(CSV)
    with pytest.raises(ClickprintError, match="gone: No such file"):
        read_files([tmp_path / "log", tmp_path / "gone"], parser(), NOW)
    with pytest.raises(ClickprintError, match="is a folder"):
        read_files([tmp_path], parser(), NOW)


def test_a_long_line_is_passed_over_in_little_memory():
    chunks = [event() + b"\n", *[b"x" * MIB] * 100, b"\n" + event()]
    tracemalloc.start()
    pageviews, rejected = streamed(chunks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ([p.offset for p in pageviews], [(r.reason, r.offset) for r in rejected]) == ([1, 3], [("too_large", 2)])
    assert peak < 10 * MIB


def test_an_endless_line_ends_the_reading():
    with pytest.raises(ClickprintError, match="Line 1 of test has no end"):
        streamed(repeat(b"x" * MIB))
