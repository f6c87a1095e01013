"""A store with millions of accounts, made quickly: users whom `replay` enrolled are copied under other names."""

from collections import defaultdict
from contextlib import closing
from typing import NamedTuple

from msgspec import json

from benchmarks.processes import cost_of
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.accounts.account_cache import decode_account, encode_account
from clickprint.models.pipeline.accounts.standing import standing_entry
from clickprint.models.simulation.shop import Shop
from clickprint.models.state import Entry
from clickprint.streams.config.servers import DEFAULT_PARTITIONS
from clickprint.streams.stores.histories import StoredHistory, read_history
from clickprint.streams.stores.redis import RedisStore
from deploy.local.redis import Redis
from deploy.local.worker import CLICKPRINT

LIGHT = 5  # A light account has fewer sessions.
_A_COMMIT = 4000


class Template(NamedTuple):
    """All that a store has of one user. `rows` are those of the table `counted`, by what follows the user's key."""

    account: Account
    history: bytes
    rows: dict[str, bytes]


def shop_log(folder, seed):
    """A generated shop's visits, with cookies, addresses and browsers."""
    records = Shop(customers=2000, days=60, seed=seed, attacks=0, campaigns=0).records()
    (path := folder / "shop.jsonl").write_bytes(json.Encoder().encode_lines(list(records)))
    return path


def templates(log, folder):
    """Enrol a log into a store of its own, and return its users."""
    with Redis(folder) as server, closing(RedisStore(server.url)) as store:
        cost_of([CLICKPRINT, "replay", log, "--out", "out", "--redis", server.url], folder)
        return [
            Template(account, history, {name[len(key) :]: row for name, row in store.scan(partition, "counted", key)})
            for partition in range(DEFAULT_PARTITIONS)
            for key, value in store.scan(partition, "users")
            if (history := read_history(store, DEFAULT_PARTITIONS, (account := decode_account(value)).user))
        ]


def name_of(number):
    return f"customer-{number:08d}@mail.example"


def copy(store, users, numbers):
    """Write an account for each number, taking the users in turn. A higher number was active later."""
    with store.held(DEFAULT_PARTITIONS) as tokens:
        for first in range(0, len(numbers), _A_COMMIT):
            writes = [defaultdict(dict) for _ in tokens]
            for number in numbers[first : first + _A_COMMIT]:
                (account, history, rows), name = users[number % len(users)], name_of(number)
                account.user, key = name, owner_key(name)
                tables = writes[partition_of(key, len(tokens))]
                tables["users"][key], tables["standings"][key] = encode_account(account), standing_entry(account)
                tables["histories"][key] = StoredHistory(name, history, number).entry()
                tables["counted"] |= {key + rest: Entry(row) for rest, row in rows.items()}
            for partition, tables in enumerate(writes):
                tokens[partition] = store.commit(partition, tokens[partition], tables)
