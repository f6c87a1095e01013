"""The HTTP endpoints and the console."""

from clickprint.streams.web.server import check_address, listening

__all__ = ["check_address", "listening"]
