import pytest

from clickprint.streams.config.settings import Settings
from clickprint.streams.worker import engine
from tests.streams.worker.scripted import Rig, ScriptedIdentifier


@pytest.fixture
def make_rig(tmp_path, monkeypatch):
    make, rigs = engine.make_scorer, []
    monkeypatch.setattr(engine, "make_scorer", lambda *arguments: ScriptedIdentifier(make(*arguments)))

    def make_rig(**settings):
        rigs.append(Rig(Settings(state=tmp_path / "state", **settings)))
        return rigs[-1]

    yield make_rig
    for rig in rigs:
        rig.store.close()


@pytest.fixture
def rig(make_rig):
    return make_rig()
