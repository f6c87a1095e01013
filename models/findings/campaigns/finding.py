"""A campaign as a finding: its sessions are on many accounts, and its evidence is about all of them."""

from msgspec.structs import replace

from clickprint.models.alerting.records import Evidence, Severity
from clickprint.models.findings.campaigns.register import Campaign
from clickprint.models.findings.campaigns.visits import Visit
from clickprint.models.findings.flagged import new_finding
from clickprint.models.findings.records import COORDINATOR, Finding, FlaggedSession
from clickprint.models.records import Device

RISK = 0.999
"""Campaigns and known intruders' clients are found by rule, so their risk is not measured."""
SEVERITY: Severity = "high"


def flag_visit(visit: Visit) -> FlaggedSession:
    """What a finding keeps of a visit."""
    start, end = visit.start, visit.pageviews[0][0]
    devices = [Device(visit.ip, visit.user_agent, start, end)] if visit.ip or visit.user_agent else []
    new = len(devices) if visit.novelty in ("stranger", "doubtful") else 0
    shown = visit.session_id, visit.client, start, end
    return FlaggedSession(*shown, False, SEVERITY, RISK, devices=devices, new_devices=new, user=visit.user)


def campaign_finding(campaign: Campaign, first: FlaggedSession, now: int) -> Finding:
    """An open finding with a campaign's first session."""
    finding = new_finding(campaign.finding_id, "campaign", "", COORDINATOR + campaign.finding_id, first, now)
    summary = f"{campaign.origin} is working through many accounts: {'; '.join(one.detail for one in campaign.signs)}."
    return replace(finding, summary=summary, evidence=campaign.signs)


def campaign_evidence(finding_id: str) -> Evidence:
    """The evidence against a session that the campaign with this id lists."""
    return Evidence("campaign", 6.0, "its client or network is working through many accounts", (finding_id,))
