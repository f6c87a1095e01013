"""Reads what any worker has committed, for the commands, the API and the console."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import islice
from math import ceil
from typing import Literal

from clickprint.models.findings.flagged import part_about
from clickprint.models.findings.records import COORDINATOR, Finding
from clickprint.models.findings.tracker import decode_finding
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.accounts.account_cache import decode_account
from clickprint.models.pipeline.sessionizing.open_table import fetch_open
from clickprint.models.sessions.open_session import OpenSession
from clickprint.streams.stores.base import PartitionReader, Store
from clickprint.streams.stores.checkpoint import Checkpoint, read_checkpoints
from clickprint.streams.stores.rationed import Rationed
from clickprint.streams.stores.schema import read_layout
from clickprint.streams.stores.session_log import LoggedSession, decode_logged


class StateQueries:
    """Every call blocks on the store."""

    def __init__(self, store: Store) -> None:
        self.store, self.layout = store, read_layout(store)
        self.partitions = range(self.layout.partitions)
        self._counting, self._counted = Rationed(), 0

    def account(self, user: str) -> Account | None:
        """The user's account, or None if the user is unknown or erased."""
        return next(iter(self.accounts_at([owner_key(user)])), None)

    def accounts_at(self, keys: list[str]) -> list[Account]:
        """The accounts with these keys, in their order, but for those that are unknown or erased."""
        values = self.store.fetch_by_owner("users", len(self.partitions), keys)
        return [account for value in values if value and (account := decode_account(value)).user is not None]

    def count_users(self) -> int:
        """The number of users who have an account. SQLite reads every row to count them."""
        return sum(self.store.count(partition, "standings") for partition in self.partitions)

    def recent_user_count(self) -> int:
        """As `count_users`, but where that is slow, a count of a little while ago."""
        if not self._counted or self._counting.is_due():
            with self._counting:
                self._counted = self.count_users()
        return self._counted

    def accounts(self, share: float = 1) -> Iterator[Account]:
        """Every user's, in no order, or about a `share` of them. Keys are hashes, so any part is a fair sample."""
        for partition in self.partitions:
            most = None if share >= 1 else ceil(share * self.store.count(partition, "users"))
            for _, value in islice(self.store.scan(partition, "users"), most):
                if (account := decode_account(value)).user is not None:
                    yield account

    def findings(self, table: Literal["findings", "resolved"], limit: int) -> list[Finding]:
        """The open or the resolved findings that changed last, latest first."""
        found: list[Finding] = []
        for partition in self.partitions:
            values = self.store.fetch(partition, table, self.store.newest(partition, table, limit))
            found += [decode_finding(value) for value in values if value]
        return nlargest(limit, found, key=lambda finding: finding.updated)

    def finding(self, finding_id: str, partitions: Iterable[int] | None = None) -> Finding | None:
        """The open or resolved finding with this id, looked for in some partitions or else in all."""
        for partition in partitions or self.partitions:
            for table in ("findings", "resolved"):
                if value := self.store.fetch(partition, table, [finding_id])[0]:
                    return decode_finding(value)
        return None

    def latest_finding(self, account: Account) -> Finding | None:
        """The account's latest finding, if it is still kept. Of a campaign, it gives this account's part alone."""
        if account.finding is None or account.user is None:
            return None
        listed = account.finding in account.listed.values()
        key = COORDINATOR if listed else owner_key(account.user)
        finding = self.finding(account.finding, [partition_of(key, len(self.partitions))])
        return part_about(finding, account.user) if finding else None

    def open_sessions(self, user: str) -> list[OpenSession]:
        """The user's sessions that are under way. Of very many, it gives a few."""
        return fetch_open(PartitionReader(self.store, partition_of(owner_key(user), len(self.partitions))), user, None)

    def session(self, session_id: str) -> LoggedSession | None:
        """The closed session with this id, if it is still kept."""
        for partition in self.partitions:
            if value := self.store.fetch(partition, "identifications", [session_id])[0]:
                return decode_logged(value)
        return None

    def sessions_showing(self, text: str) -> Iterator[LoggedSession]:
        """The kept sessions that hold this text anywhere, in no order. Only those are decoded."""
        wanted = text.encode(errors="replace")
        for partition in self.partitions:
            for _, value in self.store.scan(partition, "identifications"):
                if wanted in value:
                    yield decode_logged(value)

    def checkpoints(self) -> list[Checkpoint]:
        """Every partition's checkpoint."""
        return read_checkpoints(self.store, len(self.partitions))
