"""What analysts and the passing of time do to a partition: feedback, muting, erasure and expiry."""

from collections.abc import Callable

from clickprint.models.account import Account
from clickprint.models.core import Core
from clickprint.models.keys import owner_key, session_id
from clickprint.models.records import Feedback, Forget, Mute

_SWEEP = 5000


def give_feedback(core: Core, feedback: Feedback) -> None:
    """Every partition is asked, and the one that has the finding or the session acts."""
    user, sessions = feedback.user, [feedback.session_id] if feedback.session_id else []
    if feedback.finding_id:
        finding = core.findings.find(feedback.finding_id)
    elif (finding := core.findings.open.get(owner_key(user))) and feedback.session_id not in finding.sessions:
        finding = None
    if finding:
        if finding.status == "intruder":
            return  # Its sessions are gone, so there is nothing left to learn.
        core.findings.rule(finding, feedback.ruling, core.now)
        user, sessions = finding.user if finding.kind == "takeover" else None, finding.sessions
    if user is None or (account := core.accounts.get(key := owner_key(user))).user is None:
        return
    for session in core.sessions.of(user):
        if session.flagged in sessions or session_id(user, session.client, session.start) in sessions:
            session.ruling = feedback.ruling  # It is applied when the session closes.
            core.sessions.changed.add(session.serial)
    core.apply_ruling(account, user, sessions, feedback.ruling)
    core.accounts.put(key, account)
    core.out.counts["feedback:" + feedback.ruling] += 1


def mute(core: Core, order: Mute, owns: Callable[[str], bool]) -> None:
    if owns(key := owner_key(order.user)):
        account = core.accounts.get(key)
        account.muted_until = order.until
        core.touch(key, account, order.user)


def forget(core: Core, order: Forget, owns: Callable[[str], bool]) -> list[str]:
    """Return the keys that were erased here. An order that was carried out before erases no account again."""
    core.findings.erase(order.key)
    if not owns(order.key) or (account := core.accounts.get(order.key)).erased >= order.until:
        return []
    ends = [end for _, end in (*account.enrolled, account.served or (0, 0))]
    ends += [session.end for session in core.sessions.of(account.user)] if account.user else []
    account.erased, account.erased_until = order.until, max(order.until, account.erased_until, *ends)
    _erase(core, order.key, account)
    return [order.key]


def expire(core: Core) -> list[str]:
    """Drop what has been kept for long enough, and return the keys of the users among it."""
    core.findings.sweep(core.now, _SWEEP)
    users = []
    for key in core.accounts.expired(core.wall, _SWEEP):
        account = core.accounts.get(key)
        if account.user is not None and core.sessions.of(account.user):
            core.touch(key, account, account.user)
            continue
        _erase(core, key, account)
        if account.user is not None:
            users.append(key)
    return users


def _erase(core: Core, key: str, account: Account) -> None:
    core.accounts.put(key, Account(erased=account.erased, erased_until=account.erased_until))
    if (user := account.user) is None:
        return
    for session in core.sessions.of(user):
        core.sessions.remove(session)
        core.out.counts["erased"] += session.pageviews
    for tag in account.interests.tags:
        core.out.counts[f"pattern:{account.interests.pattern(tag)}"] -= 1
    core.out.interests = [interest for interest in core.out.interests if interest.user != user]
    core.identifier.mirror(user, None)
