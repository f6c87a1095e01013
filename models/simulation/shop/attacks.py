"""Attacks on the shop's accounts. Intruders use the same browsers as customers, and mostly the same providers.

Each attack is a generator. It yields the time at which it next acts, or a visit, so that the shop can interleave it
with the customers' visits and choose victims by what they have done by then.
"""

from collections.abc import Callable, Iterator
from itertools import repeat
from random import Random

from msgspec.structs import replace

from clickprint.models.simulation.shop import pages
from clickprint.models.simulation.shop.customers import Customer, walk
from clickprint.models.simulation.shop.devices import Area, Browser, NetworkKind, any_address
from clickprint.models.simulation.shop.records import Attack, Circumstance, Request, Visit
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND

Script = Iterator[int | Visit]

STUFFED_ACCOUNTS = 28
RETURNS = 4  # The accounts that a returning intruder enters.

_NETWORKS: dict[NetworkKind, float] = {"home": 40, "mobile": 10, "abroad": 25, "hosting": 25}
_TAKEOVER_SECONDS = 95


class Intruder:
    """One person with a device. `victim` gives an account that has been used and not attacked, if any is left.

    It is told whether an owner who is at the shop just now is preferred.
    """

    def __init__(self, rng: Random, name: str, victim: Callable[[bool], Customer | None]) -> None:
        self._rng, self._name, self._victim = rng, name, victim
        self._browser, self._address = self._any_browser(), any_address(rng, _NETWORKS)
        self._shopper = pages.Shopper(rng)

    def new_device(self, time: int) -> Script:
        """Log in with a stolen password, and rush through the guarded pages."""
        if victim := self._victim(False):
            yield self._visit(victim, "new_device", self._rush(victim, time, logged_in=False))

    def stolen_cookie(self, time: int) -> Script:
        """The same with the owner's cookie and no login. A quarter copy the user agent too."""
        rng = self._rng
        if victim := self._victim(rng.random() < 0.2):
            last, browser = victim.logins[-1]
            circumstances: list[Circumstance] = ["owner_active"] if time - last.end < 30 * MINUTE else []
            if rng.random() < 0.25:
                self._browser = Browser(rng, browser.form, browser)
                circumstances.append("copied_browser")
            self._browser.cookie = last.requests[0].client
            requests = self._rush(victim, max(time, last.end + 20 * SECOND), logged_in=True)
            yield self._visit(victim, "stolen_cookie", requests, *circumstances)

    def browsing(self, time: int) -> Script:
        """Use the account as any customer would, up to three times. A third do so on the owner's device."""
        rng, circumstances = self._rng, list[Circumstance]()
        if victim := self._victim(False):
            if rng.random() < 1 / 3:
                last, browser = victim.logins[-1]
                self._browser, self._address = browser, last.requests[0].ip
                circumstances.append("owners_device")
            for _ in range(rng.randint(1, 3)):
                time = max(time, self._browser.busy_until + HOUR)
                yield self._visit(victim, "browsing", self._browse(victim, time), *circumstances)
                yield (time := time + int(rng.uniform(2, 40) * HOUR))

    def returning(self, time: int) -> Script:
        """Browse as one account after another, a day or two apart. Some clear their cookies, or change everything."""
        rng = self._rng
        disguises: list[list[Circumstance]] = [[], ["cleared_cookies"], ["changed_device"]]
        disguise = rng.choice(disguises)
        for _ in range(RETURNS):
            if victim := self._victim(False):
                yield self._visit(victim, "returning", self._browse(victim, time), *disguise)
            if "changed_device" in disguise:
                self._browser, self._address = self._any_browser(), any_address(rng, _NETWORKS)
            elif disguise:
                self._browser.clear_cookies()
            yield (time := time + int(rng.uniform(0.5, 2) * DAY))

    def stuffing(self, time: int, one_client: bool) -> Script:
        """Work through leaked passwords: with one cookie from many networks, or with new cookies from one /24."""
        rng = self._rng
        area = Area.draw(rng, rng.choice(("hosting", "abroad")))
        pause = rng.uniform(10, 90)
        for _ in range(STUFFED_ACCOUNTS):
            if one_client:
                self._address = any_address(rng, _NETWORKS)
            else:
                self._browser, self._address = self._any_browser(), area.address(rng)
            if victim := self._victim(False):
                requests = self._walk(victim, pages.credential_check(rng), time, 1.5)
                yield self._visit(victim, "stuffing", requests, "one_client" if one_client else "one_network")
                yield (time := requests[-1].time + int(pause * rng.uniform(0.5, 1.5)) * SECOND)

    def _any_browser(self) -> Browser:
        return Browser(self._rng, "computer" if self._rng.random() < 0.7 else "phone")

    def _rush(self, victim: Customer, time: int, logged_in: bool) -> list[Request]:
        requests = self._walk(victim, pages.takeover(self._rng, logged_in), time, 8)
        stretch = _TAKEOVER_SECONDS * SECOND * self._rng.lognormvariate(0, 0.3) / (requests[-1].time - time)
        return [replace(one, time=time + int((one.time - time) * stretch) // 1000 * 1000) for one in requests]

    def _browse(self, victim: Customer, time: int) -> list[Request]:
        steps = self._shopper.visit(remembered=self._browser.account == victim.name, errands=0.05)
        return self._walk(victim, steps, time, self._shopper.pace)

    def _walk(self, victim: Customer, steps: list[pages.Step], time: int, pace: float) -> list[Request]:
        return walk(self._rng, steps, time // 1000 * 1000, pace, victim.name, self._browser, repeat(self._address))

    def _visit(self, victim: Customer, attack: Attack, requests: list[Request], *circumstances: Circumstance) -> Visit:
        visit = Visit(
            person=self._name,
            account=victim.name,
            requests=requests,
            attack=attack,
            circumstances=frozenset(circumstances),
        )
        victim.compare(visit)
        return visit
