"""What the operator asks of the pipeline."""

from typing import Literal

from msgspec import Struct

from clickprint.models.time import DAY, MINUTE

Mode = Literal["live", "replay", "enrol"]
"""A stream; a finished log; or a finished log whose accounts will be stored."""


class PipelineConfig(Struct, frozen=True):
    """Each field is the setting of the same name."""

    gap: int = 30 * MINUTE
    grace: int = 2 * MINUTE
    retention: int = 365 * DAY
    watchlist: frozenset[str] = frozenset()
    shadow: bool = False
    guarded_pages: tuple[str, ...] = ()
    keep_background: bool = False
