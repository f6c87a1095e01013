"""The shop's pages, and the routes that shoppers and intruders take through them."""

from random import Random
from typing import NamedTuple

HOST = "shop.example"
EMAIL, PASSWORD, ADDRESS, PAYMENT = (f"/account/{name}" for name in ("email", "password", "address", "payment"))
CHECKOUT = "/checkout"
GUARDED = frozenset({EMAIL, PASSWORD, ADDRESS, PAYMENT, CHECKOUT})

_DEPARTMENTS = (
    "women", "men", "shoes", "phones", "kitchen", "beauty", "toys", "books", "computers", "sport", "garden", "games",
    "baby", "furniture", "pets", "audio", "tools", "grocery", "bags", "cameras", "cycling", "watches", "art", "gifts",
)  # fmt: skip
_SHELVES = ("new", "bestsellers", "budget", "premium", "accessories", "outlet")
_ENTRANCES = ("/", "/search", "/deals", "/new-in")
_PRODUCTS = 400  # On each shelf.


class Step(NamedTuple):
    """A page, the id for its `*`, and whether it is asked for while logged in."""

    path: str
    item: int = 0
    logged_in: bool = True


class Shopper:
    """One person's tastes and habits. They overlap with other people's, since all are drawn by popularity."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._shelves = [self._any_shelf() for _ in range(rng.randint(2, 5))]
        self._entrances = [rng.random() ** 2 * weight for weight in (4, 2, 1, 0.5)]
        self._loyalty = rng.uniform(0.45, 0.85)  # The share of stops that are at a favourite shelf.
        self._reads_reviews = rng.random() ** 2 * 0.6
        self._stops = rng.uniform(1, 3)
        self._seen: list[tuple[int, int]] = []
        self.pace = rng.lognormvariate(3.1, 0.45)  # The median seconds between two pages.

    def window_shopping(self) -> list[Step]:
        """A visit with no login."""
        return _anonymous([self._entrance(), *self._browse()])

    def visit(self, remembered: bool, errands: float) -> list[Step]:
        """A visit to an account: to look, to buy or, with chance `errands`, to change one of its settings."""
        rng = self._rng
        if rng.random() < errands:
            before = [self._entrance(), *(self._browse() if rng.random() < 0.4 else ())]
            settings = rng.choices((ADDRESS, PAYMENT, PASSWORD, EMAIL), (4, 3, 2.5, 1), k=1 + (rng.random() < 0.2))
            after = [Step("/account"), *map(Step, settings), *(self._browse() if rng.random() < 0.4 else ())]
        elif rng.random() < 0.4:
            before = [self._entrance(), *self._browse(), Step("/cart")]
            after = [*(self._browse() if rng.random() < 0.3 else ()), Step("/cart"), Step(CHECKOUT)]
            after += [Step(page) for page, chance in ((ADDRESS, 0.12), (PAYMENT, 0.1)) if rng.random() < chance]
            after += [Step("/thank-you")] if rng.random() < 0.8 else []
        else:
            before = [self._entrance(), *(self._browse() if rng.random() < 0.8 else ())]
            after = [Step(rng.choice(("/account", "/account/orders", "/wishlist")))]
            after += self._browse() if rng.random() < 0.65 else []
        return before + after if remembered else _anonymous([*before, Step("/login")]) + after

    def logout(self) -> list[Step]:
        """The end of a visit, which may go on for a while with no account."""
        return [Step("/logout"), *_anonymous([Step("/"), *(self._stop() if self._rng.random() < 0.3 else ())])]

    def _entrance(self) -> Step:
        return Step(self._rng.choices(_ENTRANCES, self._entrances)[0])

    def _browse(self) -> list[Step]:
        return [step for _ in range(1 + int(self._rng.expovariate(1.3 / self._stops))) for step in self._stop()]

    def _stop(self) -> list[Step]:
        """A list of products and a few of them, or a return to one that was seen before."""
        rng = self._rng
        if self._seen and rng.random() < 0.15:
            return [_product(*rng.choice(self._seen[-12:]))]
        shelf = rng.choice(self._shelves) if rng.random() < self._loyalty else self._any_shelf()
        department, name = divmod(shelf, len(_SHELVES))
        searches = rng.random() < self._entrances[1] / sum(self._entrances)
        steps = [Step("/search" if searches else f"/c/{_DEPARTMENTS[department]}/{_SHELVES[name]}")]
        for _ in range(rng.choice((0, 1, 1, 2, 3))):
            self._seen.append((shelf, _by_popularity(rng, _PRODUCTS)))
            steps.append(product := _product(*self._seen[-1]))
            if rng.random() < self._reads_reviews:
                steps.append(Step(product.path + "/reviews", product.item))
        return steps

    def _any_shelf(self) -> int:
        return _by_popularity(self._rng, len(_DEPARTMENTS)) * len(_SHELVES) + self._rng.randrange(len(_SHELVES))


def takeover(rng: Random, logged_in: bool) -> list[Step]:
    """Lock the owner out, redirect the parcel, and order something that is easy to sell."""
    settings = [EMAIL, PASSWORD, ADDRESS]
    if rng.random() < 0.5:
        rng.shuffle(settings)
    opening = [Step("/")] if rng.random() < 0.6 else []
    if not logged_in:
        opening = _anonymous([*opening, Step("/login")])
    looks = [Step("/account"), *([Step("/account/orders")] if rng.random() < 0.3 else [])]
    department = _DEPARTMENTS.index(rng.choice(("phones", "computers", "audio", "watches", "gifts")))
    shelf = department * len(_SHELVES) + rng.randrange(len(_SHELVES))
    goods = [Step("/search"), _product(shelf, _by_popularity(rng, _PRODUCTS)), Step("/cart")]
    changes = list(map(Step, settings))
    middle = goods + looks + changes if logged_in and rng.random() < 0.2 else looks + changes + goods
    return [*opening, *middle, Step(CHECKOUT), Step("/thank-you")]


def credential_check(rng: Random) -> list[Step]:
    """Try a leaked password, and perhaps see what the account is worth."""
    worth = [Step(rng.choice(("/account/orders", PAYMENT)))] if rng.random() < 0.5 else []
    return [Step("/login", logged_in=False), Step("/account"), *worth]


def _anonymous(steps: list[Step]) -> list[Step]:
    return [Step(step.path, step.item, False) for step in steps]


def _product(shelf: int, rank: int) -> Step:
    return Step(f"/p/{_DEPARTMENTS[shelf // len(_SHELVES)]}/*", 100_000 + shelf * _PRODUCTS + rank)


def _by_popularity(rng: Random, count: int) -> int:
    """A rank below `count` that follows Zipf's law."""
    return int(3 * (1 + count / 3) ** rng.random() - 3)
