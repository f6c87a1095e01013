"""Names the user behind each browsing session, and alerts when an account is in other hands.

`Detector` is the Python API. In a clone, `models` and `streams` here are links to the two top-level folders.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Alert", "ClickprintError", "Decision", "Detector", "Identification", "Interest", "Rejected", "Results"]

if TYPE_CHECKING:
    from clickprint.streams.api import (
        Alert,
        ClickprintError,
        Decision,
        Detector,
        Identification,
        Interest,
        Rejected,
        Results,
    )
else:

    def __getattr__(name: str) -> object:
        """Import the API at its first use, so that the command line starts without numpy."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("clickprint.streams.api"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
