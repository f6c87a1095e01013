"""Erasing users: on request, and when they have been unseen for longer than they are kept."""

from msgspec import Struct

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.findings.tracker import FindingTracker
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.accounts.account_cache import AccountCache
from clickprint.models.pipeline.accounts.ledger import Ledger
from clickprint.models.pipeline.accounts.revision import RecentlyClosed
from clickprint.models.pipeline.commands import Forget
from clickprint.models.pipeline.interest_tracker import InterestTracker
from clickprint.models.pipeline.step import Step
from clickprint.models.sessions.sessionizer import Sessionizer

_SWEEP = 5000  # The most that one call of `expire` drops from a table.


class Erasure(Struct):
    """Takes a user out of every stage of one partition."""

    findings: FindingTracker
    scorer: RiskScorer
    sessions: Sessionizer
    interests: InterestTracker
    accounts: AccountCache
    ledger: Ledger
    closed: RecentlyClosed
    step: Step

    def forget(self, command: Forget, owned: bool) -> list[str]:
        """Take a user's name out of the findings, and erase the account if it is `owned` by this partition.

        Return the keys that were erased. A command that was carried out before erases no account again.
        """
        self.findings.erase(command.key)
        if not owned or (account := self.accounts.get(command.key)).erased >= command.until:
            return []
        ends = [end for _, end in (*account.enrolled, account.served or (0, 0))]
        ends += [account.counted.until] if account.counted else [summary.end for summary in account.summaries]
        ends += [session.end for session in self.sessions.of(account.user)] if account.user else []
        account.erased, account.erased_until = command.until, max(command.until, account.erased_until, *ends)
        self._erase(command.key, account)
        return [command.key]

    def expire(self, users: bool = True) -> list[str]:
        """Drop what has been kept for long enough, with or without `users`. Return the keys of the users among it."""
        self.findings.sweep(self.step.now, _SWEEP)
        erased = []
        for key in self.accounts.expired(self.step.wall, _SWEEP, users):
            account = self.accounts.get(key)
            if account.user is not None and self.sessions.of(account.user):
                self.accounts.touch(key, account, account.user)
                continue
            self._erase(key, account)
            if account.user is not None:
                erased.append(key)
        return erased

    def _erase(self, key: str, account: Account) -> None:
        self.accounts.put(key, Account(erased=account.erased, erased_until=account.erased_until))
        self.ledger.erase(key, account)
        self.closed.erase(key, account.counted)
        if account.user is None:
            return
        for session in self.sessions.of(account.user):
            self.sessions.remove(session)
            self.step.out.counts["erased"] += session.pageviews
        self.interests.erase(account)
        self.scorer.erase(account.user)
