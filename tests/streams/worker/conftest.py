import pytest

from clickprint.streams.config.settings import Settings
from tests.streams.worker.rig import Rig


@pytest.fixture
def make_rig(tmp_path):
    rigs = []

    def make_rig(**settings):
        rigs.append(Rig(Settings(state=tmp_path / "state", **settings)))
        return rigs[-1]

    yield make_rig
    for rig in rigs:
        rig.store.close()


@pytest.fixture
def rig(make_rig):
    return make_rig()


@pytest.fixture
def enrolled(rig):
    return rig.enrol()
