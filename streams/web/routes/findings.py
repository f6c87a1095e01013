"""Findings: listing them, and reading one."""

from asyncio import to_thread
from collections.abc import Callable
from heapq import nsmallest
from typing import Annotated, Any, Literal

from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType

from clickprint.models.alerting.records import Severity
from clickprint.models.findings.flagged import MOST_DETAILED
from clickprint.models.findings.records import Finding, Kind
from clickprint.streams.stores.indexes import FindingIndex, FindingRow, searchable
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.web.context import FINDINGS, SERVICE, HttpError
from clickprint.streams.web.endpoints import Routes
from clickprint.streams.web.views.common import Offset
from clickprint.streams.web.views.findings import FindingView
from clickprint.streams.worker.service import Service

_ORDERS: dict[str, Callable[[FindingRow], Any]] = {
    "updated": lambda row: (-row.updated, row.id),
    "created": lambda row: (-row.created, row.id),
    "risk": lambda row: (-row.risk, row.created, row.id),
    "user": lambda row: (searchable(row.user), -row.updated, row.id),
}

routes = Routes()


class FindingQuery(Struct):
    """The filters, order and page of a list of findings."""

    status: Literal["open", "resolved", "user", "intruder", "cleared", "expired", "merged"] = "open"
    q: Annotated[str, Meta(description="Part of the user, a client or an address, whatever its case or accents.")] = ""
    user: str | UnsetType = UNSET
    client: str | UnsetType = UNSET
    ip: str | UnsetType = UNSET
    kind: Kind | UnsetType = UNSET
    severity: Severity | UnsetType = UNSET
    min_risk: Annotated[float, Meta(ge=0, le=1)] = 0
    sort: Literal["updated", "created", "risk", "user"] = "updated"
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100
    offset: Offset = 0


class FindingPage(Struct):
    """Some of the `total` findings that match."""

    total: int
    findings: list[FindingView]


@routes.route("GET", "/v1/findings", "analyst")
async def list_findings(request: web.Request, query: FindingQuery) -> FindingPage:
    """The findings that match every filter: the latest or the riskiest first, or by user."""
    return await to_thread(_search, request.app[SERVICE], request.app[FINDINGS], query)


@routes.route("GET", "/v1/findings/{id}", "analyst", errors=[404])
async def get_finding(request: web.Request) -> FindingView:
    """One finding, open or resolved."""
    return FindingView.of(await to_thread(known_finding, request.app[SERVICE].queries, request.match_info["id"]))


def known_finding(queries: StateQueries, finding_id: str) -> Finding:
    """The finding with this id. Raises HttpError, 404, if there is none."""
    if (finding := queries.finding(finding_id)) is None:
        raise HttpError(404, "There is no such finding. A resolved one is kept for 30 days.")
    return finding


def _search(service: Service, index: FindingIndex, query: FindingQuery) -> FindingPage:
    text = searchable(query.q.strip())
    user = UNSET if query.user is UNSET else service.user_named(query.user)
    rows = [
        row
        for row in index.rows("findings" if query.status == "open" else "resolved")
        if query.status in ("resolved", row.status)
        and text in row.text
        and row.risk >= query.min_risk
        and (user is UNSET or user in row.accounts)
        and query.kind in (UNSET, row.kind)
        and query.severity in (UNSET, row.severity)
        and (query.client is UNSET or query.client in row.clients)
        and (query.ip is UNSET or query.ip in row.ips)
    ]
    page = nsmallest(query.offset + query.limit, rows, key=_ORDERS[query.sort])[query.offset :]
    findings = (service.queries.finding(row.id, [row.partition]) for row in page)
    return FindingPage(len(rows), [FindingView.of(one, _most_shown(one)) for one in findings if one])


def _most_shown(finding: Finding) -> int | None:
    return MOST_DETAILED if finding.kind == "campaign" else None
