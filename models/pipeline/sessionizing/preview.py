"""What a session would look like with one more pageview, from committed state alone."""

from collections.abc import Callable

from clickprint.models.ids import owner_key
from clickprint.models.interests.tagging.site_tagger import SiteTagger
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.accounts.account_cache import decode_account
from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.due import Due
from clickprint.models.pipeline.interest_tracker import SITES, decode_main_sites
from clickprint.models.pipeline.sessionizing.logins import decode_pre_login, row_key
from clickprint.models.pipeline.sessionizing.open_table import fetch_open
from clickprint.models.pipeline.sessionizing.snapshots import Snapshots
from clickprint.models.records import Pageview
from clickprint.models.sessions.cookies import is_cookie
from clickprint.models.sessions.guarded import guard
from clickprint.models.sessions.open_session import PreLogin
from clickprint.models.sessions.pre_login import latest_before, leading_to
from clickprint.models.sessions.sessionizer import Sessionizer
from clickprint.models.state import StateReader, table_of


def preview(pageview: Pageview, state_of: Callable[[str], StateReader], config: PipelineConfig, tagger: Tagger) -> Due:
    """The session that a pageview would join or start, up to that pageview. This changes nothing.

    `state_of` gives the partition that owns a key. Raises whatever its readers raise.
    """
    user, client, time = pageview.user, pageview.client, pageview.time
    state = state_of(key := owner_key(user, client))
    stored = fetch_open(state, user, client)
    [value] = state.fetch(table_of(key), [key])
    account = decode_account(value) if value else Account()
    for serial, session in enumerate(stored, 1):
        session.serial = serial
    sessions = Sessionizer(config.gap, config.grace, stored=stored, guard=guard(config.guarded_pages))
    sessions.add([pageview], time)
    source = next(one for one in reversed(sessions.lane(user, client)) if one.start <= time)
    if user is not None and client and is_cookie(client) and not source.pre_login:
        source.pre_login = _pre_login(state_of(owner_key(None, client)), client, user, source.start, config.gap)
    pages = SiteTagger(tagger, decode_main_sites(state.fetch("head", [SITES])[0]))
    pages.adopt(account.interests.main_sites)
    snapshot = Snapshots(sessions, pages).take(source, account, time)
    return Due(key, account, source, snapshot, time, False, guarded=guard(config.guarded_pages)(pageview.page))


def _pre_login(state: StateReader, cookie: str, user: str, start: int, gap: int) -> PreLogin | None:
    """From the cookie's partition, which may or may not have been told of the login yet."""
    lane = sorted(fetch_open(state, None, cookie), key=lambda session: session.start)
    if (anonymous := latest_before(lane, start)) and (
        pages := leading_to((start, user), anonymous, anonymous.last_claim, gap)
    ):
        return pages
    [row] = state.fetch("logins", [row_key(cookie, user, start)])
    return decode_pre_login(row) if row else None
