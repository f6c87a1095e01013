"""The sentence with which an evaluation ends."""

from clickprint.models.alerting.judge import YOUNG
from clickprint.models.evaluation.report import Evaluation
from clickprint.streams.cli.reports.evaluation_summary import is_noise

_FEWEST_TAKEOVERS = 10  # For a share to be worth saying.


def expectation(result: Evaluation) -> str:
    """Say in plain words how many false alerts to expect, and how many takeovers would be caught."""
    start = f"On traffic like this, expect {_false_alerts(result.operation.alerts_per_day)}"
    claims = []
    if result.takeovers_with_devices:
        caught = _tenths(result.takeovers_with_devices.configured.caught_in_3)
        claims.append(f"{caught} takeovers from another device within three sessions")
    if result.takeovers and not is_noise(result):
        kind = "takeovers" if not claims else "from the owner's own device"
        within = "" if claims else " within three sessions"
        claims.append(f"{_tenths(result.takeovers.configured.caught_in_3)} {kind}{within}")
    young = [band for band in result.ages if band.fewest < YOUNG and band.caught is not None]
    if (planted := sum(band.takeovers for band in young)) >= _FEWEST_TAKEOVERS and not is_noise(result):
        share = sum(band.takeovers * (band.caught or 0) for band in young) / planted
        kind = "" if claims else " takeovers"
        claims.append(f"{_tenths(share)}{kind} in their first session on accounts with under {YOUNG} sessions")
    if not claims:
        return f"{start}, and do not count on catching takeovers: this log could not show that any would be."
    *others, last = claims
    return f"{start}, and to catch {', '.join(others)}{', and ' * bool(others)}{last}."


def _false_alerts(per_day: float) -> str:
    if per_day >= 1.5:
        return f"about {per_day:,.0f} false alerts a day"
    if per_day >= 1 / 1.5:
        return "about one false alert a day"
    return f"a false alert about every {1 / per_day:,.0f} days" if per_day else "hardly any false alerts"


def _tenths(share: float) -> str:
    return "over 9 in 10" if share >= 0.95 else f"about {10 * share:.0f} in 10" if share > 0.05 else "under 1 in 10"
