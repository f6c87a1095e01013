"""30-minute sessions with Quix Streams' session windows on RocksDB. Arguments: BROKER SOURCE SINK FOLDER."""

import sys
from datetime import datetime, timedelta

from quixstreams import Application
from quixstreams.dataframe.windows import Count

broker, source, sink, folder = sys.argv[1:]


def event_time(event, *_):
    return round(datetime.fromisoformat(event["timestamp"]).timestamp() * 1000)


def publish(window, user, *_):
    return {"user": user, "start": window["start"], "end": window["end"] - 1, "pageviews": window["pageviews"]}


app = Application(broker, consumer_group=source, auto_offset_reset="earliest", state_dir=folder, loglevel="WARNING")
events = app.dataframe(app.topic(source, key_deserializer="str", timestamp_extractor=event_time))
sessions = events.session_window(timedelta(minutes=30), grace_ms=timedelta(minutes=1)).agg(pageviews=Count()).final()
sessions.apply(publish, metadata=True).to_topic(app.topic(sink, key_serializer="str"))
app.run()
