"""One request to a running service's HTTP API, for the commands that take --to."""

import asyncio
from collections.abc import Mapping
from typing import Any

import aiohttp
from yarl import URL

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings

_TIMEOUT = aiohttp.ClientTimeout(connect=10, total=600)


def ask_service(settings: Settings, method: str, path: str, query: Mapping[str, str | int]) -> dict[str, Any]:
    """The JSON answer. Any failure is a sentence that holds no credential."""
    if settings.state or settings.redis:
        raise ClickprintError("Give only one of --state, --redis and --to.")
    return asyncio.run(_ask(method, service_url(settings, path).with_query(query), authorization(settings)))


def service_url(settings: Settings, path: str) -> URL:
    """The URL of a path on the service in --to. Raises ClickprintError if that is no plain HTTP address."""
    try:
        url = URL(settings.to or "")
        if url.scheme in ("http", "https") and url.host and not url.user and not url.password:
            return url / path.lstrip("/")
    except ValueError:
        pass
    raise ClickprintError("--to needs an address such as http://127.0.0.1:8080. A token goes in --token.")


def authorization(settings: Settings) -> dict[str, str]:
    """The header that carries --token, or no header without one."""
    return {"Authorization": f"Bearer {settings.token.strip()}"} if settings.token else {}


async def _ask(method: str, url: URL, headers: dict[str, str]) -> dict[str, Any]:
    service = url.origin()
    try:
        async with aiohttp.request(method, url, headers=headers, allow_redirects=False, timeout=_TIMEOUT) as response:
            answer = await response.json()
    except (aiohttp.ContentTypeError, ValueError):
        answer = None
    except (aiohttp.ClientError, TimeoutError) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise ClickprintError(f"Cannot reach the service at {service}: {cause}.") from None
    if not isinstance(answer, dict):
        raise ClickprintError(f"{service} does not answer as a clickprint service does.")
    if response.status >= 300:
        raise ClickprintError(f"{service} answered {response.status}: {answer.get('error', response.reason)}")
    return answer
