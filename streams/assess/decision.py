"""The answer to `assess`, over HTTP and in Python alike."""

from collections.abc import Callable

from msgspec.structs import replace

from clickprint.models.alerting.judge import Case
from clickprint.models.alerting.records import Decision, Evidence
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.findings.records import COORDINATOR
from clickprint.models.pipeline.across.recognition import across_accounts
from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.sessionizing.preview import preview
from clickprint.models.records import Pageview
from clickprint.models.state import StateReader

SKIPPED = Decision("allow", None, [Evidence("skipped", 0, "the user or host is ignored, or the URL is an asset")])


def decide(
    pageview: Pageview,
    state_of: Callable[[str], StateReader],
    config: PipelineConfig,
    scorer: RiskScorer,
    history: bytes | None = None,
) -> Decision:
    """Decide on the session that a pageview would join or start. Safe to call from any thread.

    `state_of` gives the partition that owns a key. `history` is the user's, if the scorer's model may not hold it.
    Raises whatever the readers of state raise.
    """
    due = preview(pageview, state_of, config, scorer.tagger)
    account = due.account
    case = Case(due.session, account.risk_state, account.interests, False, due.guarded, history, due.source.ruling)
    return replace(across_accounts(scorer.decide(case), due, state_of(COORDINATOR)), session_id=due.session.id)
