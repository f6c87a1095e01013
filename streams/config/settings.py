"""Every setting. Each is a flag and a CLICKPRINT_* variable of the same name."""

from dataclasses import dataclass

from clickprint.streams.config.alerts import AlertSettings
from clickprint.streams.config.http import HttpSettings
from clickprint.streams.config.inputs import InputSettings
from clickprint.streams.config.logs import LogSettings
from clickprint.streams.config.scoring import ScoringSettings
from clickprint.streams.config.servers import ServerSettings
from clickprint.streams.config.sessions import SessionSettings
from clickprint.streams.config.tags import TagSettings


@dataclass(frozen=True)
class Settings(
    LogSettings,
    HttpSettings,
    ServerSettings,
    AlertSettings,
    ScoringSettings,
    SessionSettings,
    TagSettings,
    InputSettings,
):
    """Durations are in microseconds. The manual lists the settings from the last base class to the first."""
