"""Requests to a worker's HTTP API."""

import time
from http import HTTPStatus
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def seconds_to_get(url: str) -> float:
    began = time.perf_counter()
    with urlopen(url) as response:
        response.read()
    return time.perf_counter() - began


def post_pageviews(worker_url: str, lines: bytes) -> None:
    """Post JSON Lines, and again for as long as the worker is too busy to take them."""
    request = Request(f"{worker_url}/v1/pageviews", lines, {"Content-Type": "application/x-ndjson"})
    while True:
        try:
            urlopen(request).close()
            return
        except HTTPError as error:
            if error.code != HTTPStatus.TOO_MANY_REQUESTS:
                raise
        time.sleep(0.01)
