"""Tokens for SASL OAUTHBEARER: from an OAuth 2.0 server, or signed for Amazon MSK's IAM.

Each rests on an optional library, which is imported only when its mechanism is chosen.
"""

import asyncio
import os
import re
from abc import abstractmethod
from functools import cache
from importlib.util import find_spec
from threading import Lock
from time import time
from urllib.parse import urlsplit

from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings

_TIMEOUT_SECONDS = 10
_USUAL_SECONDS = 300  # The life of a token whose server states none.
_MSK_HOST = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """Gives all of a process's connections one token, and fetches a new one half-way through its life."""

    def __init__(self, settings: Settings) -> None:
        if not all(re.fullmatch(r"[A-Za-z]+=[ -~]+", one) for one in settings.kafka_extensions):
            raise ClickprintError("--kafka-extensions takes NAME=VALUE, or several separated by commas.")
        self._settings, self._turn = settings, Lock()  # Faust's consumer has its own thread and event loop.
        self._token, self._renew_at = "", 0.0

    def current(self) -> str:
        """A valid token. It may block, and raises ClickprintError if none can be had."""
        with self._turn:
            if (now := time()) >= self._renew_at:
                self._token, expires = self._fetch()
                self._renew_at = (now + expires) / 2
            return self._token

    async def token(self) -> str:
        """For aiokafka, which tries again after a failure to connect."""
        try:
            return await asyncio.to_thread(self.current)
        except ClickprintError as error:
            raise KafkaConnectionError(str(error)) from None

    def extensions(self) -> dict[str, str]:
        """What --kafka-extensions sends with the token."""
        return dict(one.split("=", 1) for one in self._settings.kafka_extensions)

    @abstractmethod
    def _fetch(self) -> tuple[str, float]:
        """A new token, and when it expires, in seconds since the epoch."""


class _ClientCredentials(Tokens):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if not (settings.kafka_token_url and settings.kafka_user):
            raise ClickprintError(
                "OAUTHBEARER needs --kafka-token-url, and the client's id and secret "
                "in --kafka-user and --kafka-password."
            )
        url = urlsplit(settings.kafka_token_url)
        if url.scheme != "https" and url.hostname not in _LOOPBACK:
            raise ClickprintError("--kafka-token-url must start with https://, since the secret is sent there.")
        _need("oauth", "authlib", "requests")

    def _fetch(self) -> tuple[str, float]:
        from authlib.integrations.requests_client import OAuth2Session, OAuthError

        settings = self._settings
        try:
            with OAuth2Session(settings.kafka_user, settings.kafka_password, scope=settings.kafka_scope) as session:
                answer = session.fetch_token(
                    settings.kafka_token_url, grant_type="client_credentials", timeout=_TIMEOUT_SECONDS
                )
            return answer["access_token"], float(answer.get("expires_at") or time() + _USUAL_SECONDS)
        except OAuthError as error:
            cause = f"it answered {str(error.error)[:40]!r}"  # A code such as invalid_client.
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = type(error).__name__
        raise ClickprintError(f"Cannot get a token for Kafka from {settings.kafka_token_url}: {cause}.")


class _MskIam(Tokens):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        named = _MSK_HOST.search(settings.kafka or "")
        self._region = named[1] if named else os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
        if not self._region:
            raise ClickprintError("The address in --kafka names no AWS region. Set AWS_REGION.")
        _need("msk", "aws_msk_iam_sasl_signer")

    def _fetch(self) -> tuple[str, float]:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider

        try:
            token, expires_ms = MSKAuthTokenProvider.generate_auth_token(self._region)
        except Exception as error:  # With no credentials at all, the signer raises AttributeError.
            raise ClickprintError(
                f"Cannot get AWS credentials to log in to Kafka ({type(error).__name__}). "
                "Give the process a role, AWS_PROFILE or keys."
            ) from None
        return token, expires_ms / 1000


_SOURCES: dict[str, type[Tokens]] = {"OAUTHBEARER": _ClientCredentials, "AWS_MSK_IAM": _MskIam}


@cache
def tokens_for(settings: Settings) -> Tokens | None:
    """The source of tokens for --kafka-mechanism, if it uses any. Raises ClickprintError if a setting is missing."""
    source = _SOURCES.get(settings.kafka_mechanism)
    return source(settings) if source else None


def _need(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ClickprintError(f"This --kafka-mechanism needs an optional library: pip install 'clickprint[{extra}]'")
