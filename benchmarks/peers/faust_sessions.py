"""30-minute sessions with plain Faust: a Record and a Table. Arguments: BROKER SOURCE SINK FOLDER.

Faust has no session windows, so a user's next pageview closes their last session.
"""

import sys
from datetime import datetime

import faust

GAP_MS = 30 * 60 * 1000

broker, source, sink, folder = sys.argv[1:]


class Pageview(faust.Record):
    timestamp: str
    url: str
    user: str | None = None
    client: str | None = None


app = faust.App(source, broker=f"kafka://{broker}", datadir=folder, topic_partitions=1, web_enabled=False)
closed = app.topic(sink)
sessions = app.Table("sessions")


@app.agent(app.topic(source, value_type=Pageview))
async def sessionize(pageviews):
    async for pageview in pageviews:
        time = round(datetime.fromisoformat(pageview.timestamp).timestamp() * 1000)
        session = sessions.get(user := pageview.user or pageview.client)
        if session and time - session["end"] > GAP_MS:
            await closed.send(key=user, value=session)
            session = None
        session = session or {"user": user, "start": time, "pageviews": 0}
        sessions[user] = session | {"end": time, "pageviews": session["pageviews"] + 1}


app.finalize()
app.loop.run_until_complete(app.start())
app.loop.run_forever()
