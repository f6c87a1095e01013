"""Real Kafka and Redis for every test."""

import contextlib
import os
import uuid
from types import SimpleNamespace

import pytest
import redis

from deploy.local.certificates import Certificates
from deploy.local.kafka import Kafka
from deploy.local.redis import Redis
from tests.needs import skip_if_unavailable


@contextlib.contextmanager
def launcher(tmp_path_factory):
    with contextlib.ExitStack() as servers:

        def launch(kind, **options):
            with skip_if_unavailable():
                return servers.enter_context(kind(tmp_path_factory.mktemp(kind.__name__.lower()), **options))

        yield launch


@pytest.fixture
def launch(tmp_path_factory):
    """`launch(Kafka, **options)` or `launch(Redis, **options)` starts a server for this test alone to disturb."""
    with launcher(tmp_path_factory) as launch:
        yield launch


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """A broker that all tests share: use only its `address`. CLICKPRINT_TEST_KAFKA names one that already runs."""
    if address := os.environ.get("CLICKPRINT_TEST_KAFKA"):
        yield SimpleNamespace(address=address)
    else:
        with launcher(tmp_path_factory) as launch:
            yield launch(Kafka)


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with launcher(tmp_path_factory) as launch:
        yield launch(Redis)


@pytest.fixture
def redis_url(redis_server):
    """The URL of an empty database."""
    with redis.Redis.from_url(redis_server.url) as client:
        client.flushall()
    return redis_server.url


@pytest.fixture
def unique_name():
    """A name for topics and consumer groups that no other test has."""
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    with skip_if_unavailable():
        return Certificates(tmp_path_factory.mktemp("certificates"))
