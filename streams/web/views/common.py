"""Types that several answers and queries share."""

from typing import Annotated

from msgspec import Meta, Struct

from clickprint.models.records import Device
from clickprint.models.time import rfc3339

Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Offset = Annotated[int, Meta(ge=0, le=10**9, description="How many to leave out before the first.")]


def time_or_none(time: int | None) -> str | None:
    """A time as RFC 3339, and None for one that is not set."""
    return rfc3339(time) if time else None


class Error(Struct):
    """Why a request failed, in a sentence."""

    error: str


class DeviceView(Struct):
    """An address and browser that a session showed, from when to when. `new` is null where it was not judged."""

    ip: str | None
    user_agent: str | None
    start: Time
    end: Time
    new: bool | None

    @classmethod
    def of(cls, device: Device, new: bool | None = None) -> "DeviceView":
        """The view of a device. `new` says whether it is new to the user."""
        return cls(device.ip, device.user_agent, rfc3339(device.start), rfc3339(device.end), new)
