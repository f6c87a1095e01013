"""Words for what raised an alert. The weights come from the model; this file only names what they point at."""

from collections.abc import Callable

from msgspec import Struct

from clickprint.models.alerting.records import Evidence
from clickprint.models.alerting.routes import seconds_to_guarded
from clickprint.models.identification.base import Scores
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Session
from clickprint.models.time import Calendar

_LEAST_WEIGHT = 0.05
# When these have something to name, they are given whatever their weight.
_TELLING = "resembles", "habits", "guarded"
_NAMED = 5
_CLAUSES = 3
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_PLAIN = {
    "order": "the order and pace of the pages are unlike this user's",
    "dormant": "the account has been quieter than usual for someone who is browsing",
    "haste": "it came sooner after the account's last session than is usual",
    "client": "the client is new to this user",
    "network": "the network is new to this user",
    "provider": "the network provider is new to this user",
    "country": "the country is new to this user",
    "travel": "the account was in use too far away to have got here since",
    "device_change": "the network or browser changed in the middle of the session",
    "user_agent": "the browser is new to this user",
    "concurrent": "another of the user's clients was active at the same time",
}

_Wording = tuple[str, tuple[object, ...]] | None


class Explanation(Struct):
    """`unfamiliar` lists the session's pages that the user's history lacks, and `new_devices` the kinds of device.

    `route` is what the route to a guarded page added to the score.
    """

    session: Session
    scores: Scores
    unfamiliar: list[str]
    new_devices: set[str]
    route: float
    interests: Interests
    tagger: Tagger
    calendar: Calendar

    def evidence(self) -> list[Evidence]:
        """The causes that counted, weightiest first. The weightiest is there however little it weighs."""
        wordings: dict[str, Callable[[], _Wording]] = {
            "sites": self._sites,
            "habits": self._habits,
            "hour": self._hour,
            "resembles": self._resembles,
            "earlier": self._earlier,
            "guarded": self._guarded,
        }
        causes, found = self.scores.causes() | {"guarded": self.route, "haste": self.scores.haste}, list[Evidence]()
        for kind, weight in sorted(causes.items(), key=lambda cause: -cause[1]):
            wording = wordings[kind]() if kind in wordings else self._plain(kind)
            telling = kind in self.new_devices or (kind in _TELLING and wording and wording[1])
            if wording and (weight >= _LEAST_WEIGHT or not found or telling):
                found.append(Evidence(kind, round(max(weight, 0.0), 2), *wording))
        return found

    def _plain(self, kind: str) -> _Wording:
        """A device that the user has had before is not called new, however much it counted."""
        shown = {"order", "dormant", "haste", "travel", "device_change", *self.new_devices}
        if self.session.alongside:
            shown.add("concurrent")
        return (_PLAIN[kind], ()) if kind in shown else None

    def _sites(self) -> _Wording:
        tags = self.session.tags
        if not self.unfamiliar:
            return "the mix of sites is unlike this user's", ()
        named = tuple(page for page in self.unfamiliar if self.tagger.may_name_site(page, tags.get(page, ())))[:_NAMED]
        count, total = len(self.unfamiliar), len(set(self.session.pages))
        places = f"{count} of {total} sites or pages" if total > 1 else "its one site or page"
        examples = f" ({', '.join(named[:3])})" if named else ""
        return f"{places} {'was' if count == 1 else 'were'} never seen for this user{examples}", named

    def _habits(self) -> _Wording:
        present = {tag for page, tags in self.session.tags.items() for tag in (*tags, *self.tagger.tags(page))}
        constant = self.interests.constant(self.calendar.day(self.session.start))
        absent = tuple(tag for tag in constant if tag not in present and self.tagger.may_name_tag(tag))[:_NAMED]
        lacks = f", and constant interests are absent ({', '.join(absent[:3])})" if absent else ""
        return f"it is unlike the user's recent sessions{lacks}", absent

    def _hour(self) -> _Wording:
        day, hour = divmod(self.calendar.hour(self.session.start) % 168, 24)
        return f"{_WEEKDAYS[day]} at {hour:02}:00 is an unusual time for this user", (_WEEKDAYS[day], hour)

    def _resembles(self) -> _Wording:
        best = self.scores.candidates[:1]
        if not best or best[0].user == self.session.user or best[0].probability < 0.3:
            return None
        return f"it resembles {best[0].user} ({best[0].probability:.0%})", (best[0].user,)

    def _guarded(self) -> _Wording:
        session = self.session
        if not session.guarded:
            return None
        pages = (session.pages[at] for at in session.guarded)
        named = tuple(page for page in pages if self.tagger.may_name_site(page, session.tags.get(page, ())))[:_NAMED]
        count, examples = len(session.guarded), f" ({', '.join(named[:3])})" if named else ""
        pages_reached = f"{count} guarded pages{examples}, the first" if count > 1 else f"a guarded page{examples}"
        return f"it reached {pages_reached} after {seconds_to_guarded(session)} seconds", named

    def _earlier(self) -> _Wording:
        count = len(self.scores.follows)
        earlier = "an earlier suspicious session" if count == 1 else f"{count} earlier suspicious sessions"
        return (f"it follows {earlier}", self.scores.follows) if count else None


def summary(evidence: list[Evidence]) -> str:
    """
    >>> summary([Evidence("hour", 2.0, "the hour is odd"), Evidence("client", 1.0, "the client is new")])
    'The hour is odd; the client is new.'
    """
    sentence = "; ".join(item.detail for item in evidence[:_CLAUSES])
    return f"{sentence[:1].upper()}{sentence[1:]}."
