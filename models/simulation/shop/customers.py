"""The shop's customers: when they come, on which device and network, and what makes some look like intruders."""

from collections.abc import Iterable
from random import Random

from clickprint.models.identification.devices import network_of
from clickprint.models.simulation.shop.devices import Area, Browser, HomeLine, any_address
from clickprint.models.simulation.shop.pages import Shopper, Step
from clickprint.models.simulation.shop.records import Circumstance, Request, Visit
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND

# Chances for each visit.
_TRAVEL = 0.04
_NEW_PHONE = 0.02  # Of the visits by phone.
_CLEARED_COOKIES = 0.02
_OUT_AND_ABOUT = 0.35  # A phone is on its mobile network.
_NETWORK_SWITCH = 0.06  # A phone leaves the home's network during the visit.
_LOGOUT = 0.08
_ERRAND, _ERRAND_ON_NEW_COOKIE = 0.05, 0.08


class Household:
    """People who share a connection and, if there are several, a tablet."""

    def __init__(self, rng: Random) -> None:
        self.line, self.tablet = HomeLine(rng), Browser(rng, "tablet")
        self.members: list[Customer] = []


class Office:
    """Colleagues behind one address, whose computers all show the same user agent."""

    def __init__(self, rng: Random) -> None:
        self.address, self.standard = Area.draw(rng, "office").address(rng), Browser(rng, "computer")
        self.staff: list[Customer] = []


class Customer:
    """A person with an account, and the truth of what that account has shown so far."""

    def __init__(self, rng: Random, name: str, household: Household, office: Office | None) -> None:
        self._rng, self.name, self.household, self.office = rng, name, household, office
        self.shopper = Shopper(rng)
        self._computer, self._phone = Browser(rng, "computer"), Browser(rng, "phone")
        self._at_work = Browser(rng, "computer", office.standard) if office else None
        self._by_phone = rng.choices((0, 1, rng.uniform(0.15, 0.85)), (25, 35, 40))[0]
        self._carrier = Area.draw(rng, "mobile")
        self._vpn = Area.draw(rng, "hosting") if rng.random() < 0.03 else None
        self._clears = 0.5 if rng.random() < 0.04 else _CLEARED_COOKIES  # A few like private windows.
        self._stays_logged_in = rng.random() < 0.3
        self._hour = rng.choice((9, 13, 17, 20, 20, 21)) + rng.uniform(-1.5, 1.5)
        self._trip_address, self._trip_until = "", 0
        self.busy_until = 0
        self.logins: list[tuple[Visit, Browser]] = []
        self._cookies: set[str] = set()
        self._networks: set[str] = set()

    def time_on(self, midnight: int) -> int:
        """A time of that day at which they might come."""
        spread = 5 if self._rng.random() < 0.3 else 1.5
        return midnight + int(self._rng.gauss(self._hour, spread) % 24 * 3600) * SECOND

    def visit(self, time: int, logs_in: bool = True, place: Circumstance | None = None) -> Visit:
        """Come at `time`, or once the device is free. `place` is "office" or "handover", or None for anywhere."""
        rng = self._rng
        browser, address, circumstances = self._choose_device(time, place)
        if browser.busy_until and browser.form != "tablet" and rng.random() < self._clears:
            browser.clear_cookies()
            circumstances.add("cleared_cookies")
        if logs_in := logs_in or browser.account == self.name:
            errands = _ERRAND if browser.cookie in self._cookies else _ERRAND_ON_NEW_COOKIE
            steps = self.shopper.visit(browser.account == self.name, errands)
            browser.account = self.name if self._stays_logged_in and browser.form != "tablet" else None
            if rng.random() < (0.6 if browser.form == "tablet" else _LOGOUT):
                steps += self.shopper.logout()
                browser.account = None
                circumstances.add("logout")
        else:
            steps = self.shopper.window_shopping()
        addresses = [address] * len(steps)
        if browser.form == "phone" and address == self.household.line.address(time) and rng.random() < _NETWORK_SWITCH:
            leaves = rng.randrange(1, len(steps))
            addresses[leaves:] = [self._carrier.address(rng)] * (len(steps) - leaves)
            circumstances.add("network_switch")
        start = max(time, browser.busy_until + MINUTE, self.busy_until + MINUTE)
        requests = walk(rng, steps, start, self.shopper.pace, self.name, browser, addresses)
        account = self.name if logs_in else None
        visit = Visit(person=self.name, account=account, requests=requests, circumstances=frozenset(circumstances))
        self.busy_until = visit.end
        if logs_in:
            self.compare(visit)
            self.logins.append((visit, browser))
            self._cookies.add(browser.cookie)
            self._networks.update(map(network_of, addresses))
        return visit

    def compare(self, visit: Visit) -> None:
        """Note on a visit to this account how it differs from the owner's earlier ones."""
        login = visit.login
        assert login is not None
        visit.earlier = len(self.logins)
        visit.new_cookie = login.client not in self._cookies
        visit.new_network = network_of(login.ip) not in self._networks

    def _choose_device(self, time: int, place: Circumstance | None) -> tuple[Browser, str, set[Circumstance]]:
        rng, home = self._rng, self.household
        if place == "handover":
            return home.tablet, home.line.address(time), {"family_tablet", "handover"}
        if time >= self._trip_until and not place and rng.random() < _TRAVEL:
            self._trip_address = any_address(rng, {"home": 5, "office": 2, "abroad": 3})
            self._trip_until = time + int(rng.uniform(0.2, 7) * DAY)
        away = time < self._trip_until
        if self.office and self._at_work and (place or (not away and is_working_time(time) and rng.random() < 0.8)):
            return self._at_work, self.office.address, {"office"}
        if len(home.members) > 1 and not away and rng.random() < 0.4:
            return home.tablet, home.line.address(time), {"family_tablet"}

        circumstances: set[Circumstance] = set()
        by_phone = rng.random() < self._by_phone
        if by_phone and self._phone.busy_until and rng.random() < _NEW_PHONE:
            self._phone = Browser(rng, "phone", self._phone if rng.random() < 0.7 else None)
            circumstances.add("new_phone")
        if away:
            address = self._trip_address
            circumstances.add("travel")
        elif self._vpn and rng.random() < 0.6:
            address = (self._vpn if rng.random() < 0.6 else Area.draw(rng, "hosting")).address(rng)
            circumstances.add("vpn")
        else:
            mobile = by_phone and rng.random() < _OUT_AND_ABOUT
            address = self._carrier.address(rng) if mobile else home.line.address(time)
        return self._phone if by_phone else self._computer, address, circumstances


def population(rng: Random, count: int) -> tuple[list[Customer], list[Office]]:
    """Customers `c0`, `c1` and so on. About one in twelve lives with others, and as many work in offices of 40."""
    offices = [Office(rng) for _ in range(max(1, count // 500))]
    customers: list[Customer] = []
    while len(customers) < count:
        household = Household(rng)
        for _ in range(min(rng.randint(2, 4) if rng.random() < 0.03 else 1, count - len(customers))):
            office = rng.choice(offices) if rng.random() < 0.08 else None
            customers.append(customer := Customer(rng, f"c{len(customers)}", household, office))
            household.members.append(customer)
            if office:
                office.staff.append(customer)
    return customers, offices


def is_working_time(time: int) -> bool:
    """Whether it is Monday to Friday, from 8:00 to 18:00 in UTC."""
    return (time // DAY + 3) % 7 < 5 and 8 * HOUR <= time % DAY < 18 * HOUR


def walk(
    rng: Random, steps: list[Step], start: int, pace: float, account: str, browser: Browser, addresses: Iterable[str]
) -> list[Request]:
    """The requests of a route, about `pace` seconds apart, each from the next of `addresses`."""
    requests, time, agent = [], start, browser.user_agent(start)
    for (path, item, logged_in), address in zip(steps, addresses, strict=False):
        requests.append(Request(time, path, item, account if logged_in else None, browser.cookie, address, agent))
        time += int(1000 * min(1 + pace * rng.lognormvariate(0, 0.8), 1200)) * 1000
    browser.busy_until = requests[-1].time
    return requests
