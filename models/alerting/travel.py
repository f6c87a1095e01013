"""Impossible travel: the same account in two places, sooner after each other than a plane would allow."""

import math
from collections.abc import Iterable

from msgspec import Struct

from clickprint.models.identification.records import Locate
from clickprint.models.records import Device, Session
from clickprint.models.time import HOUR

_SPEED = 1000  # Kilometres an hour.
_SLACK = 300  # Kilometres that a database may be wrong by, beyond what it admits.
_EARTH_RADIUS = 6371


class Sighting(Struct, array_like=True, frozen=True, gc=False):
    """Where an account was between two times. The position is in whole degrees, and `error` in kilometres."""

    latitude: int
    longitude: int
    error: int
    start: int
    end: int

    def too_far_from(self, other: "Sighting") -> bool:
        """
        >>> paris = Sighting(49, 2, 20, 0, 0)
        >>> [paris.too_far_from(Sighting(41, -74, 20, hours * HOUR, hours * HOUR)) for hours in (2, 8)]
        [True, False]
        """
        one, another, apart = map(math.radians, (self.latitude, other.latitude, self.longitude - other.longitude))
        cosine = math.sin(one) * math.sin(another) + math.cos(one) * math.cos(another) * math.cos(apart)
        distance = _EARTH_RADIUS * math.acos(max(min(cosine, 1), -1)) - self.error - other.error - _SLACK
        return distance > _SPEED * max(self.start - other.end, other.start - self.end, 0) / HOUR


def sightings(devices: Iterable[Device], locate: Locate) -> list[Sighting]:
    """One for each device whose address has a position."""
    places = ((locate(one.ip), one) for one in devices if one.ip)
    return [
        Sighting(round(place.position[0]), round(place.position[1]), round(place.position[2]), one.start, one.end)
        for place, one in places
        if place and place.position
    ]


def travelled(session: Session, last: Sighting | None, locate: Locate) -> bool:
    """Whether a session is too far from itself, from the user's sessions alongside it, or from their `last` one."""
    own = sightings(session.devices, locate)
    others = [*own, *sightings(session.alongside_devices, locate), *([last] if last else [])]
    return any(one.too_far_from(other) for one in own for other in others)
