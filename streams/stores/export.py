"""All that a store holds about one user, as plain data. It names no other user."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct, msgpack, structs, to_builtins

from clickprint.models.findings.campaigns.openings import Opening
from clickprint.models.findings.erasure import without_candidate, without_user
from clickprint.models.findings.flagged import part_about
from clickprint.models.findings.records import Finding
from clickprint.models.findings.tracker import decode_finding
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.interests.summary import describe_user
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.accounts.revision import decode_closed
from clickprint.models.sessions.counted import ByClient, Counted
from clickprint.models.sessions.open_session import OpenSession, decode_session
from clickprint.models.state import Table
from clickprint.models.time import rfc3339
from clickprint.streams.outputs.records import Identification
from clickprint.streams.stores.histories import read_history
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.session_log import LoggedSession

_TIMES = {"start", "end", "times", "created", "updated", "ruled_at", "seen", "muted_until", "erased", "erased_until"}


def export_user(queries: StateQueries, user: str, now: int) -> dict[str, Any] | None:
    """None if nothing is stored. It reads every finding, and blocks on the store."""
    key = owner_key(user)
    stored_open = queries.store.scan(partition_of(key, len(queries.partitions)), "sessions")
    findings = [*_findings(queries, "findings"), *_findings(queries, "resolved")]
    logged = sorted(queries.sessions_showing(user), key=lambda one: one.start)
    account = queries.account(user)
    parts = {
        "account": account,
        "interests": account and describe_user(user, account.interests, Tagger(name_sensitive=True)),
        "history": read_history(queries.store, len(queries.partitions), user),
        "open_sessions": [one for _, value in stored_open if (one := decode_session(value)).user == user],
        "revisable_sessions": _rows(queries, "closed", key, _decode_closed),
        "counted_events": _rows(queries, "counted", key, msgpack.Decoder(ByClient).decode),
        "identifications": [_identification(one, user) for one in logged if one.user == user],
        "findings": _about(user, findings),
        "undelivered_alerts": _about(user, _findings(queries, "deliveries")),
        "sessions_on_new_devices": [one for one in _openings(queries) if one.user == user],
        "candidate_in": _mentions(user, findings, logged),
    }
    return {"user": user, "exported": rfc3339(now), **_plain(parts)} if any(parts.values()) else None


def _rows(queries: StateQueries, table: Table, key: str, decode: Callable[[bytes], object]) -> list[object]:
    """The values of a table whose keys start with their account's."""
    stored = queries.store.scan(partition_of(key, len(queries.partitions)), table, holding=key)
    return [decode(value) for name, value in stored if name.startswith(key)]


def _decode_closed(value: bytes) -> OpenSession:
    return decode_closed(value)[1]


def _findings(queries: StateQueries, table: Table) -> Iterator[Finding]:
    for partition in queries.partitions:
        for _, value in queries.store.scan(partition, table):
            yield decode_finding(value)


def _identification(logged: LoggedSession, user: str) -> dict[str, Any]:
    record: Identification = logged.identification()
    candidates, evidence = record.candidates, record.evidence
    for other in set(logged.candidates) - {user}:
        candidates, evidence = without_candidate(candidates, evidence, other)
    return structs.asdict(record) | {"candidates": candidates, "evidence": evidence, "devices": logged.devices}


def _openings(queries: StateQueries) -> Iterator[Opening]:
    return (msgpack.decode(value, type=Opening) for _, value in queries.store.scan(0, "openings"))


def _about(user: str, findings: Iterable[Finding]) -> list[Finding]:
    return [_alone(part) for one in findings if user in one.accounts and (part := part_about(one, user))]


def _alone(finding: Finding) -> Finding:
    for other in {one.user for session in finding.flagged for one in session.candidates} - {finding.user}:
        finding = without_user(finding, owner_key(other)) or finding
    return finding


def _mentions(user: str, findings: list[Finding], logged: list[LoggedSession]) -> list[dict[str, Any]]:
    """The sessions, of other users or of nobody, that were thought to resemble the user."""
    guesses = {one.id: one.candidates for finding in findings if finding.user != user for one in finding.flagged}
    records = (one.identification() for one in logged if one.user != user and user in one.candidates)
    guesses |= {record.session_id: record.candidates for record in records}
    return [
        {"session_id": session_id, "probability": candidate.probability}
        for session_id, candidates in guesses.items()
        for candidate in candidates
        if candidate.user == user
    ]


def _plain(value: Any, is_time: bool = False) -> Any:
    """As JSON can hold it: a struct by its fields' names, a time as RFC 3339, and bytes as Base64."""
    if isinstance(value, Struct):
        fields = structs.asdict(value)
        if isinstance(value, Account):  # Without the lists that it keeps encoded.
            del fields["latest"], fields["earlier"]
            fields["visits"] = value.summaries
        elif isinstance(value, Counted):
            fields["recent"] = value.unpack()
        return {name: _plain(field, name in _TIMES) for name, field in fields.items()}
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, is_time) for item in value]
    if is_time and isinstance(value, int):
        return rfc3339(value) if value else None
    return to_builtins(value)
