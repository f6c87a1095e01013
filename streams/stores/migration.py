"""Brings a store from format 1 to format 2, where it lies.

Histories move into the partitions, and they and risk states change. Each user is converted whole, in one commit, and
what is converted already is left alone, so a migration that was killed goes on where it stopped. Everything else
decodes as it is.
"""

from collections import defaultdict
from itertools import islice
from typing import Any

from cramjam import lz4
from msgspec import msgpack

from clickprint.models.alerting.calibration import Calibration
from clickprint.models.alerting.risk_state import AccountRiskState, SuspiciousSession
from clickprint.models.identification.base import PRIOR_LOGIT
from clickprint.models.identification.ensemble.features.format_1 import Known, convert_features, convert_history
from clickprint.models.pipeline.accounts.account_cache import decode_account
from clickprint.models.pipeline.accounts.standing import standing_entry
from clickprint.models.state import Entry, Writes
from clickprint.streams.stores.base import Store
from clickprint.streams.stores.histories import StoredHistory, decode_history

_USERS_A_COMMIT = 200

_Account = dict[str, Any]


def migrate(store: Store, tokens: list[str], method: str) -> None:
    """Convert every partition. The caller holds them all, with these tokens."""
    for partition, token in enumerate(tokens):
        accounts = iter(store.scan(partition, "users"))
        while some := dict(islice(accounts, _USERS_A_COMMIT)):
            writes: Writes = defaultdict(dict)
            for (key, value), old in zip(some.items(), store.old_histories(list(some)), strict=True):
                account = msgpack.decode(memoryview(lz4.decompress_block(value)))
                if "devices" not in account.get("dossier", {}):
                    writes["standings"][key] = standing_entry(decode_account(value))
                    continue
                known = {one[0]: Known(one[1], one[3] - one[2], one[4]) for one in account.get("visits", ())}
                state = _risk_state(account["dossier"], known if method == "ensemble" else None)
                state.latest = max((one[3] for one in account.get("visits", ())), default=0)
                state.intruder_seen = _intruder_seen(store, partition, account)
                encoded = bytes(lz4.compress_block(msgpack.encode(account | {"dossier": state})))
                writes["users"][key] = Entry(encoded, account.get("seen"))
                writes["standings"][key] = standing_entry(decode_account(encoded))
                if old:
                    user, blob = (history := decode_history(old)).user, history.blob
                    blob = convert_history(blob, known) if method == "ensemble" else blob
                    writes["histories"][key] = StoredHistory(user, blob, state.latest).entry()
            token = store.commit(partition, token, writes)
            store.drop_old_histories(list(some))
        if stored := store.fetch(partition, "head", ["calibration"])[0]:
            calibration = msgpack.decode(stored, type=Calibration)
            if method == "ensemble":
                calibration.reset_thresholds()
            store.commit(partition, token, {"head": {"calibration": Entry(msgpack.encode(calibration))}})
    store.drop_old_histories()


def _risk_state(old: dict[str, Any], known: dict[str, Known] | None) -> AccountRiskState:
    """Without `known`, the sessions' features are the paper's, which have not changed."""

    def convert(session: list[Any]) -> SuspiciousSession:
        session_id, _, features, logit, follows, _, end, marks, _, alerted, later = session
        if known is not None:
            features = convert_features(features, session_id, known.get(session_id, Known()))
        shown = session_id, features, logit - PRIOR_LOGIT, tuple(follows), later
        return SuspiciousSession(*shown, end=end, risk=(old["risk"] or 0) * alerted, client=marks[0], alerted=alerted)

    held, suspects = list(map(convert, old["held"])), list(map(convert, old["suspects"]))
    converted = 0 if known is None else old["learned"]
    return AccountRiskState(old["learned"], old["refused"], old["risk"], held, suspects, converted=converted)


def _intruder_seen(store: Store, partition: int, account: _Account) -> int | None:
    """When the latest finding was ruled an intruder's, unless a session since has matched or was ruled the user's."""
    [value] = store.fetch(partition, "resolved", [account["finding"]]) if account.get("finding") else [None]
    if not value or (finding := msgpack.decode(value))["status"] != "intruder":
        return None
    since = [(one[5], one[8]) for one in account.get("visits", ()) if one[2] > finding["updated"]]
    owner_seen = any(ruling == "user" or (verdict == "match" and not ruling) for verdict, ruling in since)
    return None if owner_seen else int(finding["updated"])
