import pytest


@pytest.fixture
def on_kafka(kafka, redis_url, unique_name):
    """A worker's settings, with topics and a store of the test's own."""
    names = {"topic": unique_name, "topic_prefix": unique_name, "group": unique_name}
    return {"kafka": kafka.address, "redis": redis_url, **names}
