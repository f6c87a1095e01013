"""The settings, and how the pipeline is built from them."""

from clickprint.streams.config.settings import Settings

__all__ = ["Settings"]
