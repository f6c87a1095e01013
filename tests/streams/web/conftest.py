import shutil
from contextlib import ExitStack

import pytest

from tests.streams.web import story
from tests.streams.web.planted import plant_findings
from tests.streams.web.running import running


@pytest.fixture
def start(tmp_path):
    """Starts the service on the test's folder, with any settings."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(running(tmp_path / "state", **settings))


@pytest.fixture
def empty(start):
    return start()


@pytest.fixture(scope="session")
def story_state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("story")
    with running(folder) as client:
        for records in story.days():
            client.send(records)
    return folder


@pytest.fixture
def resume(start, story_state, tmp_path):
    """Like `start`, on a copy of the state at the end of the story."""
    shutil.copytree(story_state, tmp_path / "state")
    return start


@pytest.fixture
def busy(resume):
    return resume()


@pytest.fixture
def crowded(start, tmp_path):
    plant_findings(tmp_path / "state", 1000)
    return start()
