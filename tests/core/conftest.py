import pytest

from clickprint.streams import engine
from clickprint.streams.settings import Settings
from tests.core.scripted import Rig, ScriptedIdentifier


@pytest.fixture
def make_rig(tmp_path, monkeypatch):
    make, rigs = engine.make_identifier, []
    monkeypatch.setattr(engine, "make_identifier", lambda *arguments: ScriptedIdentifier(make(*arguments)))

    def make_rig(**settings):
        rigs.append(Rig(Settings(state=tmp_path / "state", **settings)))
        return rigs[-1]

    yield make_rig
    for rig in rigs:
        rig.store.close()


@pytest.fixture
def rig(make_rig):
    return make_rig()
