"""A webhook's receiver on loopback, whose answers a test chooses."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple

HANG, HANG_UP = "hang", "hang up"


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """`answer(post)` gives a status, HANG or HANG_UP. `posts` has every attempt, and `taken` those that got 2xx."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/s3cret"
        self.answer, self.answer_headers = lambda post: 204, {}
        self.posts, self.taken, self.closing = [], [], Event()
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        post = Post(self.path, headers, self.rfile.read(int(headers["content-length"])))
        status = self.server.answer(post)
        self.server.posts.append(post)
        if status == HANG:
            self.server.closing.wait()
        elif status != HANG_UP:
            if status < 300:
                self.server.taken.append(post)
            self.send_response(status)
            for name, value in self.server.answer_headers.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *arguments):
        pass
