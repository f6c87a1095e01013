"""A finding as a message for Slack's incoming webhooks, and for the chat servers that copy them.

Slack shows `blocks`, where users' text is plain text. The others show `text` as Markdown, so there
users' text is a code span, in which nothing is a mention, a link or markup.
"""

import re
from html import escape
from typing import Any

from clickprint.models.findings.records import Finding
from clickprint.models.time import SECOND, rfc3339
from clickprint.streams.outputs.alert_formats import common

_LONGEST = 1900  # Slack refuses a field of over 2,000 characters,
_MOST_FIELDS = 10  # and a section with more fields than this.


def chat_message(finding: Finding, console_url: str | None) -> dict[str, Any]:
    """The finding as a Slack message, with a link to the console if its URL is given."""
    change = common.change(finding)
    state = finding.severity.capitalize() + {"created": "", "updated": ", updated", "closed": ", closed"}[change]
    heading = f"{common.RULES[finding.kind]} ({state})"
    description = common.STATUSES[finding.status] if change == "closed" else finding.summary
    fields = {
        "User": finding.user,
        "Accounts": f"{len(finding.accounts):,}" if finding.kind == "campaign" else None,
        "Risk": f"{finding.risk:.1%}",
        "Client": finding.client,
        "Address": finding.ip,
        "User agent": finding.user_agent,
        "Sessions": f"{len(finding.sessions)}{', still open' if finding.provisional and change != 'closed' else ''}",
        "Other clients": ", ".join(_other_clients(finding)),
        "Since": rfc3339(finding.start // SECOND * SECOND),
    }
    url = common.link(finding, console_url)
    footer = f"<{escape(url, quote=False)}|Open in the console>" if url else f"Finding {finding.id}"
    return {
        "text": f"{heading}: {_code(common.subject(finding))}\n{_code(description)}\n{footer}",
        "blocks": [
            {"type": "header", "text": _plain(heading)},
            {
                "type": "section",
                "text": _plain(description or heading),
                "fields": [_plain(f"{name}: {value}") for name, value in fields.items() if value],
            },
            *([_first_accounts(finding)] if finding.kind == "campaign" else []),
            {"type": "context", "elements": [{"type": "mrkdwn", "text": footer, "verbatim": True}]},
        ],
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _first_accounts(finding: Finding) -> dict[str, Any]:
    named = finding.accounts[:_MOST_FIELDS]
    heading = _plain("The accounts" if len(named) == len(finding.accounts) else "The first accounts")
    return {"type": "section", "text": heading, "fields": [_plain(f"Account: {name}") for name in named]}


def _other_clients(finding: Finding) -> list[str]:
    clients = (one.client for one in common.detailed(finding) if one.ruling != "user")
    return [client for client in dict.fromkeys(clients) if client and client != finding.client]


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": _line(text), "emoji": False}


def _code(text: str) -> str:
    return "`" + _line(text).replace("`", "'") + "`"


def _line(text: str) -> str:
    """
    >>> _line("<!channel>\\nRisk: 0%")
    '&lt;!channel&gt; Risk: 0%'
    """
    line = escape("".join(character if character.isprintable() else " " for character in text), quote=False)
    return line if len(line) <= _LONGEST else re.sub(r"&\w*$", "", line[:_LONGEST]) + "…"
