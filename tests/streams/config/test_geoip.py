import pytest
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from clickprint import Detector
from clickprint.models.errors import ClickprintError
from clickprint.models.identification.records import Place
from clickprint.streams.config.geoip import open_geoip

PARIS = {"country": {"iso_code": "FR"}, "location": {"latitude": 48.9, "longitude": 2.4, "accuracy_radius": 20}}
SYDNEY = {"country": {"iso_code": "AU"}, "location": {"latitude": -33.9, "longitude": 151.2, "accuracy_radius": 20}}


def database(path, records):
    writer = MMDBWriter()
    for network, record in records.items():
        writer.insert_network(IPSet([network]), record)
    writer.to_db_file(str(path))
    return path


@pytest.fixture
def files(tmp_path):
    return [
        database(tmp_path / "asn.mmdb", {"192.0.2.0/24": {"autonomous_system_number": 64496}}),
        database(tmp_path / "city.mmdb", {"192.0.2.0/24": PARIS, "203.0.113.0/24": SYDNEY}),
    ]


def test_the_files_complete_each_other(files):
    locate = open_geoip(files)
    assert locate("192.0.2.7") == Place("AS64496", "FR", (48.9, 2.4, 20))
    assert locate("203.0.113.7") == Place(None, "AU", (-33.9, 151.2, 20))
    assert [locate(address) for address in ("198.51.100.1", "2001:db8::1", "no address")] == [None] * 3
    assert open_geoip([]) is None


@pytest.mark.parametrize("content", [b"", b"network,country\n", b"\x1f\x8b" + bytes(600)])
def test_another_kind_of_file_is_refused_by_name(tmp_path, content):
    (path := tmp_path / "cities.mmdb").write_bytes(content)
    with pytest.raises(ClickprintError, match=r"cities.mmdb.*MaxMind's format"):
        open_geoip([path])


@pytest.mark.parametrize("record", [{"is_anonymous": True}, {"country": "FR"}])
def test_a_database_of_something_else_is_refused(tmp_path, record):
    with pytest.raises(ClickprintError, match="none of the fields"):
        open_geoip([database(tmp_path / "other.mmdb", {"192.0.2.0/24": record})])


def test_impossible_travel_is_challenged(files):
    def view(hours, address):
        url = "https://shop.example/shoes"
        return {"user": "ann", "client": "c1", "url": url, "ip": address, "timestamp": 1_750_000_000 + 3600 * hours}

    decisions = []
    for geoip in [], files:
        detector = Detector(geoip=geoip)
        detector.process([view(12 * number, "192.0.2.7") for number in range(20)])
        detector.flush()
        decisions.append(detector.assess(view(12 * 19 + 1, "203.0.113.7")))
    assert [one.decision for one in decisions] == ["allow", "challenge"]
    assert decisions[1].evidence[0].kind == "travel"
