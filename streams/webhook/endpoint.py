"""The webhook's receiver, and one attempt to post to it. Its URL may be a secret, so no message quotes any of it."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote, urlsplit
from uuid import uuid4

import aiohttp
from yarl import URL

from clickprint.models.errors import ClickprintError
from clickprint.models.findings.records import Finding
from clickprint.models.time import HOUR, SECOND
from clickprint.streams.config.settings import Settings
from clickprint.streams.outputs.alert_formats.common import PRODUCT, revision_id
from clickprint.streams.outputs.alert_formats.formats import encode_alert, splunk_event
from clickprint.streams.webhook.signing import HOW_TO_MAKE_A_KEY, read_keys, signed_headers

TIMEOUT_SECONDS = 15
LONGEST_PAUSE = HOUR

# The first that fits is the cause. The exceptions' own words may hold the URL.
_CAUSES = {
    TimeoutError: f"did not answer within {TIMEOUT_SECONDS} seconds",
    aiohttp.ClientConnectorCertificateError: "has a certificate that is not trusted (SSL_CERT_FILE can name its CA)",
    aiohttp.ClientSSLError: "failed the TLS handshake",
    aiohttp.ClientConnectorDNSError: "has a host name that does not resolve",
    aiohttp.ClientConnectorError: "cannot be connected to",
    ValueError: "has a URL that cannot be used: check --webhook",
    aiohttp.ClientError: "gave no valid HTTP answer",
}
_HINTS = {
    **dict.fromkeys((301, 302, 303, 307, 308), ": redirects are not followed, so give --webhook the final URL"),
    **dict.fromkeys((401, 403), ": check that it has the key in --webhook-secret, and the right time"),
    **dict.fromkeys((404, 405), ": check the URL in --webhook"),
    410: ", so it wants no more alerts. They are kept until the worker starts again: check the URL in --webhook",
    400: ": check that it has the key in --webhook-secret, and reads the format in --webhook-format",
}
_SPLUNK_HINTS = _HINTS | {
    **dict.fromkeys((401, 403), ": check that --webhook-secret is an enabled token of the HTTP Event Collector"),
    400: ": check that the token has a default index",
    404: ": check that --webhook ends in /services/collector/event",
}


class Failure(NamedTuple):
    """Why an attempt failed. `pause` is the receiver's Retry-After, and `gone` says that it answered 410."""

    cause: str
    pause: int = 0
    gone: bool = False


class Endpoint:
    """The receiver in --webhook. Making one raises ClickprintError for a bad URL or key."""

    def __init__(self, settings: Settings) -> None:
        self._url, self._console_url = _checked(settings.webhook or ""), settings.console_url
        self.format = settings.webhook_format or settings.alert_format
        self._alert_format, secret = settings.alert_format, settings.webhook_secret or ""
        self._login = _splunk_headers(secret) if self.format == "splunk" else {}
        self._keys = [] if self._login else read_keys(secret)
        if not (self._keys or self._login or self.format == "slack"):
            raise ClickprintError(
                "--webhook needs a key to sign with in --webhook-secret, or --webhook-format slack for a chat channel. "
                + HOW_TO_MAKE_A_KEY
            )

    def connect(self) -> aiohttp.ClientSession:
        """A client session for `post`. HTTPS_PROXY applies. HTTP_PROXY does not: the proxy could read the alerts."""
        return aiohttp.ClientSession(
            headers={"content-type": "application/json", "user-agent": PRODUCT, **self._login},
            timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=self._url.scheme == "https",
        )

    async def post(self, session: aiohttp.ClientSession, finding: Finding) -> Failure | None:
        """Post one signed alert. Return None if it was taken, and otherwise why not."""
        if self.format == "splunk":
            body = splunk_event(finding, self._alert_format, self._console_url)
        else:
            body = encode_alert(finding, self.format, self._console_url)
        headers = signed_headers(self._keys, revision_id(finding), int(time.time()), body)
        try:
            async with session.post(self._url, data=body, headers=headers, allow_redirects=False) as answer:
                status, retry_after = answer.status, answer.headers.get("retry-after", "")
        except (TimeoutError, ValueError, aiohttp.ClientError) as error:
            cause = next(cause for kind, cause in _CAUSES.items() if isinstance(error, kind))
            return Failure(f"The webhook's receiver {cause}.")
        if 200 <= status < 300:
            return None
        pause = _pause(retry_after) if status in (429, 503) else 0
        hint = (_SPLUNK_HINTS if self.format == "splunk" else _HINTS).get(status, "")
        return Failure(f"The webhook's receiver answered {status}{hint}.", pause, status == 410)


def _checked(text: str) -> URL:
    """The path and query stay as they were given, since a signed URL breaks if `%2F` becomes `/`."""
    try:
        parts = urlsplit(text := text.strip())
        if parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna") and parts.port != 0:
            path, query = (quote(part, safe=punctuation) for part in (parts.path, parts.query))
            server = URL(text).raw_authority
            return URL.build(scheme=parts.scheme, authority=server, path=path, query_string=query, encoded=True)
    except ValueError:
        pass
    raise ClickprintError("--webhook is not a URL such as https://siem.example.com/alerts.")


def _splunk_headers(token: str) -> dict[str, str]:
    """A token with indexer acknowledgement turned on refuses requests that name no channel."""
    if not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise ClickprintError("--webhook-format splunk needs the HTTP Event Collector's token in --webhook-secret.")
    return {"authorization": f"Splunk {token}", "x-splunk-request-channel": str(uuid4())}


def _pause(retry_after: str) -> int:
    """Retry-After is seconds or a date.

    >>> [_pause(value) // SECOND for value in ("120", "86400", "Fri, 31 Dec 1999 23:59:59 GMT", "soon")]
    [120, 3600, 0, 0]
    """
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(retry_after)) else int(retry_after)
    except (ValueError, OverflowError):
        return 0
    return int(min(max(seconds * SECOND, 0), LONGEST_PAUSE))
