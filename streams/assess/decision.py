"""The answer to `assess`, over HTTP and in Python alike."""

from collections.abc import Callable
from threading import Lock
from typing import Literal

from msgspec import Struct

from clickprint.models.alerting.judge import Case
from clickprint.models.alerting.records import Evidence
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.findings.records import COORDINATOR
from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.preview import preview
from clickprint.models.pipeline.recognition import across_accounts
from clickprint.models.records import Pageview
from clickprint.models.state import StateReader

_scoring = Lock()  # Beside the pipeline, a scorer serves one thread at a time.


class Decision(Struct, frozen=True):
    """What to do with a request. `risk` is null where nothing could be judged, and `evidence` then says why.

    `session_id` is that of the session which the pageview joins or starts, and null if the pageview would be skipped.
    """

    decision: Literal["allow", "challenge", "deny"]
    risk: float | None
    evidence: list[Evidence]
    session_id: str | None


SKIPPED = Decision("allow", None, [Evidence("skipped", 0, "the user or host is ignored, or the URL is an asset")], None)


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
    with _scoring:
        found = scorer.decide(case)
    found = across_accounts(found, due, state_of(COORDINATOR))
    return Decision(found.decision, found.risk, found.evidence, due.session.id)
