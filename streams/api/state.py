"""A detector's state: the tables of a state folder, kept in memory between `load` and `save`."""

from contextlib import closing
from pathlib import Path

from msgspec import msgpack

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.errors import ClickprintError
from clickprint.models.pipeline.driver import Pipeline
from clickprint.models.pipeline.step import Outputs
from clickprint.models.state import Entry
from clickprint.streams.config.build import make_config
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import PartitionReader, Store
from clickprint.streams.stores.change_log import read_positions
from clickprint.streams.stores.checkpoint import read_calibration, read_checkpoint
from clickprint.streams.stores.memory import MemoryStore
from clickprint.streams.stores.replica import ModelReplica
from clickprint.streams.stores.schema import open_store, read_layout, settle_layout
from clickprint.streams.stores.sqlite import SqliteStore

_PARTITION = 0  # A state folder has only one.
_Version = tuple[bytes | None, int]
_EMPTY: _Version = None, 0


def stored_settings(folder: Path) -> dict[str, str]:
    """The settings that a folder's contents depend on. Raises ClickprintError if it holds no state."""
    with closing(open_store(Settings(state=folder), existing=True)) as store:
        layout = read_layout(store)
    return {"timezone": layout.timezone, "method": layout.method}


class State:
    """A live pipeline over an empty state, or over a copy of the folder `settings.state`."""

    def __init__(self, settings: Settings, scorer: RiskScorer) -> None:
        self._store = MemoryStore()
        self._versions: dict[Path, _Version] = {}  # What each folder held when it was last opened or saved here.
        if settings.state:
            with closing(SqliteStore(settings.state)) as source:
                self._store.copy_from(source)
                self._store.name = source.name  # For the message if the settings contradict the folder's.
            self._versions[settings.state.resolve()] = _version(self._store)
        settle_layout(self._store, settings)
        self._token, self._checkpoint = self._store.claim(_PARTITION), read_checkpoint(self._store, _PARTITION)
        self._replica = ModelReplica(self._store, 1, scorer)  # It holds every user.
        self._replica.follow()
        self._replica.own(_PARTITION, 0)
        if calibration := read_calibration(self._store, 1):
            scorer.restore(calibration)
        self.reader = PartitionReader(self._store, _PARTITION)
        self.pipeline = Pipeline(make_config(settings), scorer, self.reader, self._checkpoint.clock.now)

    def end_step(self) -> Outputs:
        """Keep the pipeline's changes, and return its outputs."""
        out, writes = self.pipeline.drain()
        self._checkpoint.count(out.counts)
        self._token = self._store.commit(_PARTITION, self._token, writes)
        return out

    def save(self, folder: Path, wall: int, overwrite: bool) -> None:
        """Write everything or nothing. Raises ClickprintError if the folder is in use, or holds another's work."""
        with closing(SqliteStore(folder)) as target, target.held(1):
            if not overwrite and _version(target) not in (_EMPTY, self._versions.get(folder.resolve())):
                raise ClickprintError(
                    f"{folder} holds state that this detector has not seen, and saving would replace it. "
                    "Open it with Detector.open, save to another folder, or pass overwrite=True."
                )
            self._commit_model(wall)
            self._store.copy_to(target)
        self._versions[folder.resolve()] = _version(self._store)

    def _commit_model(self, wall: int) -> None:
        """The users' histories and the calibration are large, so they are written only for a save."""
        checkpoint, pipeline = self._checkpoint, self.pipeline
        checkpoint.clock.now, checkpoint.updated, checkpoint.calibrated = pipeline.step.now, wall, wall
        checkpoint.open_sessions, checkpoint.open_findings = len(pipeline.sessions.open), len(pipeline.findings.open)
        head: dict[str, Entry | None] = {
            "head": Entry(msgpack.encode(checkpoint)),
            "calibration": Entry(pipeline.scorer.calibration()),
        }
        writes = self._replica.drain(pipeline.step.now) | self._replica.log(_PARTITION, wall)
        writes.setdefault("head", {}).update(head)
        self._token = self._store.commit(_PARTITION, self._token, writes)
        self._replica.settle()


def _version(store: Store) -> _Version:
    """Every writer changes the checkpoint, or the id of the last change to users' histories."""
    return store.fetch(_PARTITION, "head", ["head"])[0], read_positions(store, [_PARTITION])[_PARTITION].id
