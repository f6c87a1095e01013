from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from clickprint import Detector
from tests.streams.api.sample import run, view

KINDS = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "indexed": lambda frame: frame.set_index("timestamp"),
    "capitals": lambda frame: frame.rename(columns=str.upper),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "batch": pa.RecordBatch.from_pandas,
    "dicts": lambda frame: frame.to_dict("records"),
    "generator": lambda frame: (row for row in frame.to_dict("records")),
}


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize("kind", KINDS)
def test_tables_with_missing_values_and_numeric_ids(kind, zone, unit):
    times = pd.to_datetime(["2026-03-02 10:00", None, "2026-03-02 10:05", "2026-03-02 10:06"]).as_unit(unit)
    columns = {
        "timestamp": times.tz_localize("Europe/Paris").tz_convert(zone) if zone else times,
        "url": "https://shop.example/",
        "user": [17, 17, 17, np.nan],
        "client": [None, None, None, "c4"],
        "tags": [["sport"], None, [], None],
    }
    results = run(Detector(timezone="Europe/Paris"), KINDS[kind](pd.DataFrame(columns)))
    assert [(one.user, one.client, one.start, one.pageviews) for one in results.identifications] == [
        ("17", None, "2026-03-02T09:00:00Z", 2),
        (None, "c4", "2026-03-02T09:06:00Z", 1),
    ]
    assert [(one.reason, one.offset) for one in results.rejected] == [("no_time", 1)]
    assert results.interests[0].tag == "sport"


@pytest.mark.parametrize("time", [datetime(2026, 3, 2, 9), np.datetime64("2026-03-02T09", "ns"), np.int64(1772442000)])
@pytest.mark.parametrize("user", [np.int32(17), np.str_("17"), b"17"])
def test_scalars(time, user):
    [session] = run(Detector(), [view("", user, timestamp=time)]).identifications
    assert (session.user, session.start) == ("17", "2026-03-02T09:00:00Z")


def test_bad_rows_are_rejected_one_by_one():
    results = run(Detector(), [None, view("09:00", b"\xff"), view("09:00", url=None), view("09:00")])
    assert [one.reason for one in results.rejected] == ["wrong_type", "bad_encoding", "no_url"]
    assert len(results.identifications) == 1


def test_wrong_columns_give_a_warning():
    with pytest.warns(UserWarning, match="no_time"):
        Detector().process(pd.DataFrame({"when": range(30), "url": "https://shop.example/", "user": "ann"}))


def test_a_path_is_refused():
    with pytest.raises(TypeError, match="read the file first"):
        Detector().process("pageviews.csv")
