import pytest

from tests.alerts.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
