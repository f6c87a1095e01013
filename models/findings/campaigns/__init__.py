"""Finds campaigns: one client or network that works through many accounts."""

from clickprint.models.findings.campaigns.openings import Opening
from clickprint.models.findings.campaigns.tracker import CampaignTracker

__all__ = ["CampaignTracker", "Opening"]
