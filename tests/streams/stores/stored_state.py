"""Writes the current format's fixtures: `python -m tests.streams.stores.stored_state redis://EMPTY-DATABASE`."""

import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import redis
from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.findings.records import Feedback
from clickprint.models.identification.ensemble.weights import shipped_weights
from clickprint.models.identification.records import ModelStatus
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.commands import Forget, Mute
from clickprint.models.records import Pageview
from clickprint.models.time import DAY, HOUR, MINUTE
from clickprint.streams.config.build import make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.monitoring.metrics import Metrics
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import FORMAT, open_store
from clickprint.streams.stores.sqlite import FILE
from clickprint.streams.worker.engine import Engine
from clickprint.streams.worker.packs import Batch, Pack, SourceRange, Sources
from tests.models.findings import crowds

FOLDER = Path(__file__).parent
T0, DAYS = 20_458 * DAY + 9 * HOUR, 14
WALL = T0 + 100 * DAY
USERS = "ann", "bob", "cy", "dee", "eve", "gone"
FITTED = ModelStatus(T0, 80, 36, 0.5, 0.25)


def session(user, day, habits=None):
    pages = [f"{habits or user}{(day + step) % 6}.example/news" for step in range(12)]
    client, start = f"{habits or user}-laptop", T0 + day * DAY
    return [
        Pageview(start + step, page, user, client, step, ("sport",) * (step == 0), f"{day}-{step}", "192.0.2.1", "UA")
        for step, page in enumerate(pages)
    ]


def step(engine, time, pageviews=(), commands=(), offset=0):
    batch = Batch(list(pageviews), commands=[(offset, command) for command in commands])
    source_range = SourceRange("source", batch, WALL, time, start=offset, end=offset)
    return engine.step(0, [Pack(Sources(1, ["source"]), [source_range])])


def start_engine(settings, store):
    return Engine(settings, store, make_tagger(settings), Metrics(), lambda: WALL)


def fill(**where):
    """Ann has an open finding, Bob a resolved one, Cy an open session, Dee is muted, and one user is erased."""
    settings = Settings(**where, partitions=1, webhook="http://127.0.0.1:9")
    with closing(open_store(settings)) as store:
        engine = start_engine(settings, store)
        for day in range(DAYS):
            step(engine, T0 + day * DAY + HOUR, [pageview for user in USERS for pageview in session(user, day)])
            engine.partitions[0].published()
        step(engine, T0 + DAYS * DAY + HOUR, session("ann", DAYS, "eve") + session("bob", DAYS, "dee"))
        ruling = Feedback("intruder", StateQueries(store).account("bob").finding)
        orders = ruling, Mute("dee", WALL + DAY), Forget(owner_key("gone"), WALL)
        step(engine, T0 + (DAYS + 1) * DAY, session("cy", DAYS + 1), orders)
        engine.release()


def from_shop(pageviews):
    """The pageviews of `crowds`, moved to T0."""
    return [replace(one, time=one.time - crowds.T0 + T0) for one in pageviews]


def fill_shop(**where):
    """Fitted weights, a campaign that was ruled an intruder's, an open one, and a visitor who has yet to log in."""
    settings = Settings(**where, partitions=1)
    with closing(open_store(settings)) as store:
        engine, users = start_engine(settings, store), crowds.USERS
        step(engine, T0 - HOUR, from_shop(crowds.history(days=2)))
        engine.load().scorer.model.adopt(replace(shipped_weights(), status=FITTED))
        step(engine, T0 + 2 * HOUR, from_shop(crowds.stuffing(users[:12])))
        [first] = StateQueries(store).findings("findings", 9)
        engine.execute(0, Feedback("intruder", first.id))
        second = crowds.stuffing(users[12:24], "bot", "198.51.100.9", start=3 * HOUR)
        visitor = crowds.visit(3 * HOUR, None, ["/", "/sale"], MINUTE, "laptop-u39", "10.39.0.7")
        step(engine, T0 + 3 * HOUR + 5 * MINUTE, from_shop([*second, *visitor]))
        engine.partitions[0].published()
        engine.release()


def dump_redis(url):
    client, keys = redis.Redis.from_url(url), {}
    for key in sorted(client.scan_iter()):
        kind = client.type(key).decode()
        if kind == "zset":
            keys[key] = kind, dict(client.zrange(key, 0, -1, withscores=True))
        else:
            keys[key] = kind, client.hgetall(key) if kind == "hash" else client.get(key)
    return msgpack.encode(keys)


def load_redis(url, dump):
    client = redis.Redis.from_url(url)
    for key, (kind, value) in msgpack.decode(dump).items():
        if kind == "hash":
            client.hset(key, mapping=value)
        else:
            (client.zadd if kind == "zset" else client.set)(key, value)


def known_users(engine):
    """Those whose histories the engine holds now, without following the store first."""
    return list(engine._replica.users.values()) if engine._replica else []


if __name__ == "__main__":
    for name, fill_store in (f"format-{FORMAT}", fill), (f"format-{FORMAT}-shop", fill_shop):
        with tempfile.TemporaryDirectory() as state:
            fill_store(state=Path(state))
            shutil.copyfile(Path(state, FILE), FOLDER / f"{name}.sqlite")
        fill_store(redis=sys.argv[1])
        (FOLDER / f"{name}.redis").write_bytes(dump := dump_redis(sys.argv[1]))
        redis.Redis.from_url(sys.argv[1]).delete(*msgpack.decode(dump))
