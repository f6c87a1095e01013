"""Many accounts on one client or network: attacks, and the innocent crowds that look like them."""

from random import Random

from clickprint.models.records import Pageview
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND

T0 = 20_000 * DAY
USERS = [f"u{number}" for number in range(40)]
CHROME, FIREFOX = "Mozilla/5.0 (Windows NT 10.0) Chrome/120.0", "Mozilla/5.0 (X11; Linux) Firefox/121.0"
SCRIPT = ("/login", "/account", "/account/payment")


def visit(time, user, paths, pause, client, ip, user_agent=CHROME):
    device = {"client": client, "ip": ip, "user_agent": user_agent}
    return [Pageview(T0 + time + at * pause, "shop.example" + path, user, **device) for at, path in enumerate(paths)]


def shopping(time, user, client=None, ip=None):
    """A few minutes on the user's own shelves, by default from their own laptop at home."""
    draw, number = Random(f"{time}{user}"), int(user[1:])
    paths = ["/login", *(f"/c/shelf{number}{draw.choice('abcd')}" for _ in range(draw.randint(2, 9)))]
    return visit(time, user, paths, 25 * SECOND, client or f"laptop-{user}", ip or f"10.{number}.0.7")


def history(days=1):
    """A session a day for each user, ending a day before T0."""
    return ordered(
        shopping((-2 - day) * DAY + at * MINUTE, user) for day in range(days) for at, user in enumerate(USERS)
    )


def stuffing(users=USERS[:28], client="thief", ip="203.0.113.9", user_agent=FIREFOX, start=0, pause=20 * SECOND):
    """`{}` in the client, the address or the user agent stands for the account's place in the list."""
    return ordered(
        visit(start + at * pause, user, SCRIPT, SECOND, *(one and one.format(at) for one in (client, ip, user_agent)))
        for at, user in enumerate(users)
    )


def crowd(users=USERS, client="desk{}", ip="198.51.100.1", within=HOUR):
    """People who come from one place at moments of their own. Without a `client` they bring their laptops."""
    draw = Random(1)
    return ordered(
        shopping(draw.randrange(within), user, client and client.format(at), ip.format(at))
        for at, user in enumerate(users)
    )


def ordered(visits):
    return sorted((pageview for pageviews in visits for pageview in pageviews), key=lambda one: one.time)
