import pytest

from tests.streams.webhook.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
