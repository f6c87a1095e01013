"""The addresses and browsers that a session has shown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

from msgspec.structs import replace

from clickprint.models.records import Device

MOST_DEVICES = 16


def distinct_devices(sightings: Iterable[Device]) -> list[Device] | None:
    """The joined sightings, or None if there are fewer than two devices."""
    return list(devices) if len(devices := joined_devices(sightings)) > 1 else None


def joined_devices(sightings: Iterable[Device]) -> tuple[Device, ...]:
    """Join the sightings of each address and browser.

    Past `MOST_DEVICES` the browsers take turns, so that one browser's many addresses cannot hide another browser.
    """
    joined: dict[tuple[str | None, str | None], Device] = {}
    for one in sorted(sightings, key=lambda one: (one.start, one.ip or "", one.user_agent or "")):
        first = joined.setdefault((one.ip, one.user_agent), one)
        if one.end > first.end:
            joined[one.ip, one.user_agent] = replace(first, end=one.end)
    devices = list(joined.values())
    if len(devices) > MOST_DEVICES:
        turns: defaultdict[str | None, Iterator[int]] = defaultdict(count)
        kept = set(sorted(devices, key=lambda one: next(turns[one.user_agent]))[:MOST_DEVICES])
        devices = [one for one in devices if one in kept]
    return tuple(devices)


def devices_until(devices: Iterable[Device], end: int) -> tuple[Device, ...]:
    """The devices as they had been seen by some time."""
    return tuple([one if one.end <= end else replace(one, end=end) for one in devices if one.start <= end])
