"""Models of each user's habits, which rank the users for a session and score a claim."""

from clickprint.models.identification.base import UserModel
from clickprint.models.identification.records import Candidate, ModelStatus

__all__ = ["Candidate", "ModelStatus", "UserModel"]
