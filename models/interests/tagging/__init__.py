"""Gives each page its tags, and says which of them are too sensitive to name."""

from clickprint.models.interests.tagging.genres import GENRES
from clickprint.models.interests.tagging.tagger import Tagger

__all__ = ["GENRES", "Tagger"]
