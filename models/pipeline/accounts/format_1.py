"""Accounts from format 1, which knew the spans of time that they were fed, and not the events."""

from clickprint.models.pipeline.accounts.account import BY_END, FEWEST_SUMMARIES, Account, Span
from clickprint.models.sessions.counted import Counted, CountedSession
from clickprint.models.sessions.open_session import LONGEST


def counted_from_spans(account: Account, gap: int) -> Counted:
    """Turn the sessions that an account lists into counted sessions with no fingerprints.

    `enrolled` and `served` shrink to the times that those do not tell about, so that a day which the account never had,
    or another client's events, can still be taken. A new account has none of this, and gets an empty record.
    """
    spans = {(client, first + gap): _end(first + gap, last, gap) for client, first, last in account.closed}
    spans |= {(summary.client, summary.start): summary.end for summary in account.summaries}
    counted = Counted(until=max(spans.values(), default=0))
    for (client, start), end in spans.items():
        counted.recent.append((client, CountedSession(start, end - start, unknown_from=0)))
    account.closed = []
    if account.summaries:
        account.enrolled = [rest for span in account.enrolled if (rest := _unlisted(span, account))]
        account.served = account.served and _unlisted(account.served, account)
        account.summaries.sort(key=BY_END)
    return counted


def _end(start: int, last_late: int, gap: int) -> int:
    """Events were late until a gap after a session's end, or until it would have been cut."""
    return last_late if last_late - start >= LONGEST else max(start, last_late - gap)


def _unlisted(span: Span, account: Account) -> Span | None:
    """The part of a span whose sessions may have left the account's list, which drops those that closed first."""
    summaries, (first, last) = account.summaries, span
    if len(summaries) < FEWEST_SUMMARIES:
        return None
    ends = [summary.end for summary in summaries]
    # After an older log, the dropped sessions can be later than the listed ones.
    if last > max(ends) or ends[0] > min(ends):
        return span
    return (first, min(last, ends[0])) if first <= ends[0] else None
