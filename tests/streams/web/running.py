"""The embedded service on a thread of the test's own process, and a client as plain as a user's."""

import asyncio
import json
from concurrent.futures import Future
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from threading import Thread
from typing import NamedTuple
from urllib.parse import urlsplit

from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY
from clickprint.streams.config.settings import Settings
from clickprint.streams.jobs.demo import FastClock
from clickprint.streams.stores.schema import open_store
from clickprint.streams.web.server import listening
from clickprint.streams.worker.embedded import EmbeddedService

NOW = START + 22 * DAY


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    def __init__(self, url, service=None):
        self.url, self.service, self.port = url, service, urlsplit(url).port

    def ask(self, method, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict | list) else body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def get(self, path):
        answer = self.ask("GET", path)
        assert answer.status == 200, answer.body
        return answer.json

    def post(self, body, headers=None, query=""):
        return self.ask("POST", "/v1/pageviews" + query, body, headers)

    def send(self, records):
        answer = self.post(records)
        assert (answer.status, answer.json["rejected"]) == (202, 0), answer.body

    def accepted_and_open(self):
        """The numbers of accepted events and of open sessions, from one reading of all partitions."""
        status = self.get("/v1/status")
        return status["events"]["accepted"], status["sessions"]["open"]


@contextmanager
def running(folder, **settings):
    settings, started = Settings(**{"state": folder, "port": 0} | settings), Future()

    async def serve(service):
        await service.prepare()
        async with listening(service) as url:
            started.set_result((url, asyncio.get_running_loop(), work := asyncio.ensure_future(service.run())))
            await asyncio.wait([work])

    def run(service):
        try:
            asyncio.run(serve(service))
        except Exception as error:
            started.set_exception(error)

    with closing(open_store(settings)) as store:
        service = EmbeddedService(settings, store, FastClock(NOW))
        (thread := Thread(target=run, args=[service])).start()
        url, loop, work = started.result()
        try:
            yield Client(url, service)
        finally:
            loop.call_soon_threadsafe(work.cancel)
            thread.join()


def pageview(user="ada", minutes_ago=1, url="https://news.example/", **more):
    return {"timestamp": NOW // 1_000_000 - 60 * minutes_ago, "url": url, "user": user} | more
