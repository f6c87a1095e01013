"""Reads the files in --geoip: databases in MaxMind's format that give an address's provider, country or position."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import maxminddb
import msgspec
from msgspec import Struct, field

from clickprint.models.errors import ClickprintError
from clickprint.models.identification.records import Locate, Place

_TRIED = 1000  # Records of a file, to see whether it is of use.
_COUNTRY_WIDE = 1000  # Kilometres, where a position does not say how good it is.


class _Country(Struct):
    iso_code: str | None = None


class _Location(Struct):
    latitude: float | None = None
    longitude: float | None = None
    accuracy_radius: float = _COUNTRY_WIDE


class _Traits(Struct):
    autonomous_system_number: int | None = None


class _Record(_Traits):
    """What we use of the records of the ASN, Country, City and Enterprise databases."""

    country: _Country = field(default_factory=_Country)
    location: _Location = field(default_factory=_Location)
    traits: _Traits = field(default_factory=_Traits)


def open_geoip(paths: Sequence[Path]) -> Locate | None:
    """None without a file. Where two files give the same thing, the first counts.

    Raises ClickprintError for a file that is no such database, or gives none of the three.
    """
    readers = [_open(path) for path in paths]

    @lru_cache(1 << 16)
    def locate(address: str) -> Place | None:
        provider = country = position = None
        for reader in readers:
            try:
                place = _place(reader.get(address))
            except (ValueError, maxminddb.InvalidDatabaseError):  # No address, or IPv6 in a database of IPv4.
                continue
            provider, country, position = (
                provider or place.provider,
                country or place.country,
                position or place.position,
            )
        return Place(provider, country, position) if provider or country or position else None

    return locate if readers else None


def _open(path: Path) -> maxminddb.Reader:
    try:
        reader = maxminddb.open_database(path)
        useful = any(_place(record) != Place() for _, record in islice(reader, _TRIED))
    except (OSError, maxminddb.InvalidDatabaseError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is no database in MaxMind's format (.mmdb)"
        raise ClickprintError(f"Cannot read {path} for --geoip: {cause}.") from None
    except ValueError:
        useful = False
    if not useful:
        raise ClickprintError(f"{path} has none of the fields of MaxMind's ASN, Country and City databases.")
    return reader


def _place(found: object) -> Place:
    """Raises ValueError if a field has another type."""
    record = msgspec.convert(found or {}, _Record)
    number, at = record.autonomous_system_number or record.traits.autonomous_system_number, record.location
    position = None if at.latitude is None or at.longitude is None else (at.latitude, at.longitude, at.accuracy_radius)
    return Place(f"AS{number}" if number else None, record.country.iso_code, position)
