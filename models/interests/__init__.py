"""Tags pages, and keeps each user's tags classified as C1–C7."""

from clickprint.models.interests.profile import InterestChange, Interests
from clickprint.models.interests.tagging.tagger import Tagger

__all__ = ["InterestChange", "Interests", "Tagger"]
