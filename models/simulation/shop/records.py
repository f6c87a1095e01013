"""What the shop's generator gives out: requests, grouped into visits that carry the ground truth."""

from typing import Any, Literal

from msgspec import Struct

from clickprint.models.records import Pageview
from clickprint.models.simulation.shop.pages import GUARDED, HOST
from clickprint.models.time import rfc3339

Attack = Literal["new_device", "stolen_cookie", "browsing", "stuffing", "returning"]
"""`attacks` describes each."""

Circumstance = Literal[
    # Customers:
    "travel", "vpn", "new_phone", "cleared_cookies", "office", "family_tablet", "handover", "logout", "network_switch",
    # Intruders, who may also have "cleared_cookies":
    "copied_browser", "owner_active", "owners_device", "one_client", "one_network", "changed_device",
]  # fmt: skip


class Request(Struct, frozen=True, gc=False):
    """One pageview. `user` is None before the login and after a logout. `item` is the id for the `*` in `path`."""

    time: int
    path: str
    item: int
    user: str | None
    client: str
    ip: str
    user_agent: str

    @property
    def guarded(self) -> bool:
        """Whether a user who is logged in asks for a page that changes credentials, an address or payment, or buys."""
        return self.user is not None and self.path in GUARDED

    def record(self) -> dict[str, Any]:
        """As the shop would send it, to `/v1/pageviews`, `/v1/assess` or a `Detector`."""
        return {
            "timestamp": rfc3339(self.time),
            "url": f"https://{HOST}{self.path.replace('*', str(self.item))}",
            "user": self.user,
            "client": self.client,
            "ip": self.ip,
            "user_agent": self.user_agent,
        }

    def pageview(self, offset: int = 0) -> Pageview:
        """As the parser would read `record`, except that the item is the id itself and not a hash."""
        page = HOST + self.path.rstrip("/")
        return Pageview(
            self.time, page, self.user, self.client, offset, (), None, self.ip, self.user_agent, 0, self.item
        )


class Visit(Struct, kw_only=True):
    """What one person did on one device at one sitting. `account` is None if they never logged in.

    `person` is a customer's account, or else a name like `intruder3` or `stranger7`. `earlier` counts the times that
    the account's owner had logged in before. `new_cookie` and `new_network` say that none of those had shown the
    cookie, or the /24 of the login.
    """

    person: str
    account: str | None
    requests: list[Request]
    attack: Attack | None = None
    circumstances: frozenset[Circumstance] = frozenset()
    earlier: int = 0
    new_cookie: bool = False
    new_network: bool = False

    @property
    def start(self) -> int:
        """The time of the first request."""
        return self.requests[0].time

    @property
    def end(self) -> int:
        """The time of the last request."""
        return self.requests[-1].time

    @property
    def login(self) -> Request | None:
        """The first request that names the account."""
        return next((request for request in self.requests if request.user), None)

    @property
    def first_guarded(self) -> Request | None:
        """The first request for a guarded page, if any."""
        return next((request for request in self.requests if request.guarded), None)
