"""Browsers that update themselves, their cookies, and the networks that they are on.

Every address is private. A provider has one /16, and its customers in one area share a few /24s of it.
"""

from random import Random
from typing import Literal, NamedTuple

from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY

Form = Literal["computer", "phone", "tablet"]
NetworkKind = Literal["home", "mobile", "office", "abroad", "hosting"]

PROVIDERS: dict[NetworkKind, tuple[str, ...]] = {
    "home": tuple(f"10.{number}" for number in range(1, 9)),
    "mobile": tuple(f"10.{number}" for number in range(64, 67)),
    "office": tuple(f"10.{number}" for number in range(96, 100)),
    "abroad": tuple(f"10.{number}" for number in range(128, 168)),
    "hosting": tuple(f"10.{number}" for number in range(200, 212)),
}
"""The first two bytes of each provider's addresses, the largest provider first."""

_WINDOWS, _MAC = "Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10_15_7"
_CHROME = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{chrome}.0.0.0"
_SAFARI = "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.{safari}"
_FIREFOX = "rv:{firefox}.0) Gecko/20100101 Firefox/{firefox}.0"
_BROWSERS: dict[Form, dict[str, float]] = {  # With their shares.
    "computer": {
        f"({_WINDOWS}) {_CHROME} Safari/537.36": 50,
        f"({_WINDOWS}) {_CHROME} Safari/537.36 Edg/{{chrome}}.0.0.0": 15,
        f"({_MAC}) {_SAFARI} Safari/605.1.15": 13,
        f"({_MAC}) {_CHROME} Safari/537.36": 12,
        f"({_WINDOWS}; {_FIREFOX}": 8,
        f"(X11; Linux x86_64; {_FIREFOX}": 2,
    },
    "phone": {
        f"(iPhone; CPU iPhone OS 18_{{safari}} like Mac OS X) {_SAFARI} Mobile/15E148 Safari/604.1": 48,
        f"(Linux; Android 10; K) {_CHROME} Mobile Safari/537.36": 48,
        f"(Android 15; Mobile; {_FIREFOX.replace('20100101', '{firefox}.0')}": 4,
    },
    "tablet": {
        f"(iPad; CPU OS 18_{{safari}} like Mac OS X) {_SAFARI} Mobile/15E148 Safari/604.1": 60,
        f"(Linux; Android 10; K) {_CHROME} Safari/537.36": 40,
    },
}


class Browser:
    """One browser on one device. `busy_until` is the end of its latest visit."""

    def __init__(self, rng: Random, form: Form, like: "Browser | None" = None) -> None:
        """With `like`, it shows the same user agent as that one."""
        self._rng, self.form, self.busy_until = rng, form, 0
        self._agent: str = like._agent if like else rng.choices(*zip(*_BROWSERS[form].items(), strict=True))[0]
        self._behind: int = like._behind if like else int(min(rng.expovariate(1 / 12), 100) * DAY)
        self.clear_cookies()

    def clear_cookies(self) -> None:
        """Get a new cookie, and so log out."""
        self.cookie = f"{self._rng.getrandbits(96):024x}"
        self.account: str | None = None  # Who is still logged in.

    def user_agent(self, time: int) -> str:
        """Chrome and Firefox have a release every four weeks, and Safari every eight."""
        releases = (time - self._behind - START) // (28 * DAY)
        versions = {"chrome": 143 + releases, "firefox": 146 + releases, "safari": max(0, 3 + releases // 2)}
        return "Mozilla/5.0 " + self._agent.format_map(versions)


class Area(NamedTuple):
    """The /24s from which a provider gives out addresses in one place."""

    provider: str
    first: int
    size: int

    @classmethod
    def draw(cls, rng: Random, kind: NetworkKind) -> "Area":
        """A random area of a provider of this kind. Large providers are likelier."""
        providers, size = PROVIDERS[kind], {"home": 4, "mobile": 8}.get(kind, 1)
        provider = providers[int(len(providers) * rng.random() ** 1.6)]
        return cls(provider, size * rng.randrange((32 if kind in ("mobile", "hosting") else 256) // size), size)

    def address(self, rng: Random) -> str:
        """A random address in the area."""
        return f"{self.provider}.{self.first + rng.randrange(self.size)}.{rng.randint(1, 254)}"


def any_address(rng: Random, shares: dict[NetworkKind, float]) -> str:
    """An address on a network of one of these kinds."""
    return Area.draw(rng, rng.choices(list(shares), list(shares.values()))[0]).address(rng)


class HomeLine:
    """A household's connection. Four in ten get a new address every few days or weeks."""

    def __init__(self, rng: Random) -> None:
        self._rng, self._area = rng, Area.draw(rng, "home")
        self._lease = int(rng.uniform(1, 30) * DAY) if rng.random() < 0.4 else 10_000 * DAY
        self._address, self._until = "", 0

    def address(self, time: int) -> str:
        """Its address at this time. Ask in time order."""
        if time >= self._until:
            self._address, self._until = self._area.address(self._rng), time + self._lease
        return self._address
