"""Finds campaigns: one client or network that works through many accounts."""

from clickprint.models.findings.campaigns.tracker import CampaignTracker
from clickprint.models.findings.campaigns.visits import Visit

__all__ = ["CampaignTracker", "Visit"]
