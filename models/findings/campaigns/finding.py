"""A campaign as a finding: its sessions are on many accounts, and its evidence is about all of them."""

from msgspec.structs import replace

from clickprint.models.alerting.records import Evidence, Severity
from clickprint.models.findings.campaigns.openings import Opening
from clickprint.models.findings.campaigns.register import Campaign
from clickprint.models.findings.flagged import new_finding
from clickprint.models.findings.records import COORDINATOR, Finding, FlaggedSession
from clickprint.models.records import Device

RISK = 0.999
"""Campaigns and known intruders' clients are found by rule, so their risk is not measured."""
SEVERITY: Severity = "high"


def flag_opening(opening: Opening) -> FlaggedSession:
    """What a finding keeps of an opening."""
    start, end = opening.start, opening.pageviews[0][0]
    devices = [Device(opening.ip, opening.user_agent, start, end)] if opening.ip or opening.user_agent else []
    new = len(devices) if opening.novelty in ("stranger", "doubtful") else 0
    shown = opening.session_id, opening.client, start, end
    return FlaggedSession(*shown, False, SEVERITY, RISK, devices=devices, new_devices=new, user=opening.user)


def campaign_finding(campaign: Campaign, first: FlaggedSession, now: int) -> Finding:
    """An open finding with a campaign's first session."""
    finding = new_finding(campaign.finding_id, "campaign", "", COORDINATOR + campaign.finding_id, first, now)
    summary = f"{campaign.origin} is working through many accounts: {'; '.join(one.detail for one in campaign.signs)}."
    return replace(finding, summary=summary, evidence=campaign.signs)


def campaign_evidence(finding_id: str) -> Evidence:
    """The evidence against a session that the campaign with this id lists."""
    return Evidence("campaign", 6.0, "its client or network is working through many accounts", (finding_id,))
