"""The table of known incidents, as people save it."""

import pytest

from clickprint.models.errors import ClickprintError
from clickprint.models.time import MINUTE, rfc3339
from clickprint.streams.inputs.incidents import read_incidents
from clickprint.streams.inputs.options import InputOptions

SPAN = ("17", "2026-03-02T09:15:00Z", "2026-03-02T11:00:00Z")


@pytest.fixture
def read(tmp_path):
    def run(text, **options):
        (path := tmp_path / "known.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        found = read_incidents(path, InputOptions(**options), 30 * MINUTE)
        return [(one.user, rfc3339(one.start), rfc3339(one.end)) for one in found]

    return run


@pytest.mark.parametrize(
    "text",
    [
        "user,start,end\n17,2026-03-02T09:15:00Z,1772449200",
        "\ufeffConfirmed takeovers;;\r\n;;\r\nAccount ID;From;To\r\n17.0;02.03.2026 09:15;02.03.2026 11:00\r\n;;\r\n",
        'note\tUSER\tDate\tStart time\tEnd time\n"a\tb\nc"\t 17 \t2 Mar 2026\t9:15 AM\t11:00\n\n',
        'sep=,\n"user","start","end",\n"17","March 2, 2026 09:15","2026-03-02 12:00+01:00",\n',
    ],
)
def test_each_spelling_gives_the_same_incident(read, text):
    assert read(text) == [SPAN]


def test_a_date_is_its_whole_day_and_a_time_is_the_session_around_it(read):
    rows = "user,start,end\nCORP\\Ann,29/03/2026\nbob,02/03/2026 10:15,\ncy,1 Mar 2026,2026-03-02\nrobot,2026-03-02"
    assert read(rows, timezone="Europe/Paris", date_order="dmy", fold_users=True, ignore_users=("robot",)) == [
        ("ann", "2026-03-28T23:00:00Z", "2026-03-29T21:59:59.999999Z"),
        ("bob", "2026-03-02T08:45:00Z", "2026-03-02T09:45:00Z"),
        ("cy", "2026-02-28T23:00:00Z", "2026-03-02T22:59:59.999999Z"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header with the columns user and start"),
        ("17,2026-03-02", "no header"),
        ("user,start\n", "lists no incident"),
        ("user,start\n\n,2026-03-02", "Line 3 .* names no user"),
        ("user,start\n17,", "Line 2 .* has no start"),
        ("user,start\n17,02/03/2026", "Line 2 .*--date-order.*'02/03/2026'"),
        ("user,start\n17,last week", "Line 2 .*'last week'"),
        ("user,start,end\n17,2026-03-02,2026-03-01", "ends before it starts"),
        ("user,start\nLee, Ann,2026-03-02", "Line 2 .* more cells"),
        ('user,start,note\n17,2026-03-02,"open\n18,2026-03-03,', "not valid CSV"),
        ("user,start\nZoë,2026-03-02".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(read, text, cause):
    with pytest.raises(ClickprintError, match=cause):
        read(text)
