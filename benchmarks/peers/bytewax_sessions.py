"""30-minute sessions with Bytewax's session windows, with recovery on. Arguments: BROKER SOURCE SINK FOLDER."""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import bytewax.operators as op
import orjson
from bytewax.connectors.kafka import KafkaSink, KafkaSinkMessage, KafkaSource
from bytewax.dataflow import Dataflow
from bytewax.operators.windowing import EventClock, SessionWindower, fold_window
from bytewax.recovery import RecoveryConfig, init_db_dir
from bytewax.run import cli_main

broker, source, sink, folder = sys.argv[1:]


def parse(messages):
    events = [orjson.loads(message.value) for message in messages]
    return [(event.get("user") or event["client"], datetime.fromisoformat(event["timestamp"])) for event in events]


def add(session, time):
    return merge(session, (time, time, 1))


def merge(one, other):
    if one is None or other is None:
        return one or other
    return min(one[0], other[0]), max(one[1], other[1]), one[2] + other[2]


def publish(closed):
    user, (_, (start, end, pageviews)) = closed
    return KafkaSinkMessage(user, orjson.dumps({"user": user, "start": start, "end": end, "pageviews": pageviews}))


flow = Dataflow("sessions")
times = op.flat_map_batch("parse", op.input("read", flow, KafkaSource([broker], [source])), parse)
clock = EventClock(lambda time: time, wait_for_system_duration=timedelta(minutes=1))
windower = SessionWindower(gap=timedelta(minutes=30))
sessions = fold_window("sessions", times, clock, windower, lambda: None, add, merge, ordered=False)
op.output("write", op.map("publish", sessions.down, publish), KafkaSink([broker], sink))

init_db_dir(Path(folder), 1)
cli_main(flow, epoch_interval=timedelta(seconds=5), recovery_config=RecoveryConfig(Path(folder), timedelta(0)))
