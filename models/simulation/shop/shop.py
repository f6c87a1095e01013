"""Plays the shop's days: customers, strangers and intruders, in time order.

>>> visits = Shop(customers=200, attacks=2).visits()
>>> sum(visit.attack == "stolen_cookie" for visit in visits)
2
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, repeat
from operator import attrgetter
from random import Random
from typing import Any

from msgspec import Struct

from clickprint.models.records import Pageview
from clickprint.models.simulation.shop.attacks import Intruder, Script
from clickprint.models.simulation.shop.customers import Customer, Office, is_working_time, population, walk
from clickprint.models.simulation.shop.devices import Browser, any_address
from clickprint.models.simulation.shop.pages import Shopper
from clickprint.models.simulation.shop.records import Request, Visit
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND

_WINDOW_SHOPPING = 0.1  # Customers' visits with no login, for each one with.
_STRANGERS = 0.25  # Visits by people with no account, for each customer.
_HANDOVER = 0.3  # The chance that the family's tablet goes straight to another member.


class Shop(Struct, frozen=True, kw_only=True):
    """A shop whose customers log in five times on average, though two thirds do so under five times.

    There are `attacks` each of the kinds `new_device`, `stolen_cookie` and `browsing`, and `campaigns` each of
    `stuffing` and `returning`. All begin in the later half of the days, on accounts that have been used before, and
    no account suffers two. A shop with too few such accounts has fewer. `start` is a midnight in UTC.
    The same fields always give the same visits.
    """

    customers: int = 2000
    days: int = 60
    seed: int = 0
    start: int = START
    attacks: int = 45
    campaigns: int = 4

    def visits(self) -> list[Visit]:
        """Every visit with its ground truth, in order of start."""
        return sorted(_Simulation(self).visits(), key=attrgetter("start"))

    def requests(self) -> list[Request]:
        """Every request, in time order."""
        return sorted((request for visit in self.visits() for request in visit.requests), key=attrgetter("time"))

    def records(self) -> Iterator[dict[str, Any]]:
        """The requests as the shop would send them."""
        return map(Request.record, self.requests())

    def pageviews(self) -> Iterator[Pageview]:
        """The requests as the pipeline takes them. `offset` counts from 0."""
        return map(Request.pageview, self.requests(), count())


class _Simulation:
    """A queue of scripts, each waiting for the time at which it next acts."""

    def __init__(self, shop: Shop) -> None:
        self.shop, self.rng = shop, Random(shop.seed)
        self.customers, offices = population(self.rng, shop.customers)
        self.unattacked: list[Customer] = []  # Those who have logged in, and have not been attacked.
        self._queue: list[tuple[int, int, Script]] = []
        self._turns = count()
        for customer in self.customers:
            self._plan_customer(customer)
        for office in offices:
            self._plan_lunch_break(office)
        for number in range(round(shop.customers * _STRANGERS)):
            self._at(time := self._any_time(0, 1), self._stranger(f"stranger{number}", time))
        self._plan_attacks()

    def visits(self) -> Iterator[Visit]:
        while self._queue:
            script = heappop(self._queue)[2]
            for action in script:
                if isinstance(action, int):
                    self._at(action, script)
                    break
                yield action

    def _at(self, time: int, script: Script) -> None:
        heappush(self._queue, (time, next(self._turns), script))

    def _any_time(self, earliest: float, latest: float) -> int:
        """Between two shares of the days."""
        return self.shop.start + int(self.rng.uniform(earliest, latest) * self.shop.days * DAY) // SECOND * SECOND

    def _plan_customer(self, customer: Customer) -> None:
        rng = self.rng
        for _ in range(min(1 + int(rng.lognormvariate(0.85, 1.1)), 2 * self.shop.days)):
            for logs_in in (True, False) if rng.random() < _WINDOW_SHOPPING else (True,):
                time = customer.time_on(self.shop.start + rng.randrange(self.shop.days) * DAY)
                self._at(time, self._customer(customer, time, logs_in))

    def _plan_lunch_break(self, office: Office) -> None:
        """Word of a sale gets round, and half of the staff log in within the hour."""
        noon = self._any_time(0.5, 0.9) // DAY * DAY + 12 * HOUR
        while not is_working_time(noon):
            noon -= DAY
        for customer in office.staff[::2] if noon > self.shop.start else ():
            time = noon + self.rng.randrange(3600) * SECOND
            self._at(time, self._customer(customer, time, at_work=True))

    def _plan_attacks(self) -> None:
        intruders = (Intruder(self.rng, f"intruder{number}", self._victim) for number in count())
        for _ in range(self.shop.attacks):
            for attack in (Intruder.new_device, Intruder.stolen_cookie, Intruder.browsing):
                self._at(time := self._any_time(0.5, 0.98), attack(next(intruders), time))
        for number in range(self.shop.campaigns):
            self._at(time := self._any_time(0.5, 0.98), next(intruders).stuffing(time, one_client=number % 2 == 0))
            self._at(time := self._any_time(0.5, 0.85), next(intruders).returning(time))

    def _customer(self, customer: Customer, time: int, logs_in: bool = True, at_work: bool = False) -> Script:
        visit = customer.visit(time, logs_in, "office" if at_work else None)
        yield self._noted(customer, visit)
        if "family_tablet" in visit.circumstances and self.rng.random() < _HANDOVER:
            other = self.rng.choice([member for member in customer.household.members if member is not customer])
            yield (time := visit.end + self.rng.randint(1, 10) * MINUTE)
            yield self._noted(other, other.visit(time, place="handover"))

    def _noted(self, customer: Customer, visit: Visit) -> Visit:
        if visit.account and not visit.earlier:
            self.unattacked.append(customer)
        return visit

    def _stranger(self, name: str, time: int) -> Script:
        rng = self.rng
        shopper, browser = Shopper(rng), Browser(rng, rng.choice(("computer", "phone")))
        address = any_address(rng, {"home": 60, "mobile": 30, "abroad": 7, "hosting": 3})
        requests = walk(rng, shopper.window_shopping(), time, shopper.pace, name, browser, repeat(address))
        yield Visit(person=name, account=None, requests=requests)

    def _victim(self, active: bool) -> Customer | None:
        if not (unattacked := self.unattacked):
            return None
        if active:
            return unattacked.pop(max(range(len(unattacked)), key=lambda at: unattacked[at].logins[-1][0].end))
        return unattacked.pop(self.rng.randrange(len(unattacked)))
