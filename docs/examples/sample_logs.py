"""Write history.log and today.log: 20 generated users, and today an intruder as u7. Usage: sample_logs.py FORMAT"""

import json
import sys
import time

from clickprint.models.records import Pageview
from clickprint.models.simulation.traffic import Takeover, Traffic, as_record
from clickprint.models.time import DAY, HOUR, SECOND


def squid(view: Pageview) -> str:
    request = f"GET {as_record(view)['url']} {view.user}"
    return f"{view.time / SECOND:.3f} 88 {view.ip} TCP_MISS/200 5210 {request} HIER_DIRECT/198.51.100.9 text/html"


def segment(view: Pageview) -> str:
    record, context = as_record(view), {"ip": view.ip, "userAgent": view.user_agent}
    who = {"userId": view.user, "anonymousId": view.client, "context": context}
    return json.dumps({"type": "page", "timestamp": record["timestamp"], "properties": {"url": record["url"]}, **who})


line = {"squid": squid, "segment": segment}.get("".join(sys.argv[1:])) or sys.exit("FORMAT is squid or segment.")
now = int(time.time()) * SECOND
traffic = Traffic(users=20, days=21, start=now - 21 * DAY, takeovers=(Takeover("u7", now - 12 * HOUR),))
with open("history.log", "w") as history, open("today.log", "w") as today:
    for view in traffic.pageviews():
        if view.time < now:
            print(line(view), file=history if view.time < now - DAY else today)
