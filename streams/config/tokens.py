"""The tokens of the HTTP API, and what each may do."""

import re
from dataclasses import dataclass, field
from typing import Literal, get_args

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings

Scope = Literal["ingest", "assess", "analyst", "admin"]
SCOPES: tuple[Scope, ...] = get_args(Scope)

_NAMED = re.compile(r"([\w.@-]{1,64}):([^:]+):\s*(\S.*)")


@dataclass(frozen=True)
class Token:
    """`name` is what the audit stream calls whoever shows `secret`."""

    name: str
    scopes: frozenset[str]
    secret: str = field(repr=False)

    def allows(self, scope: Scope | None) -> bool:
        """An admin may do everything, and an analyst may also assess. Any token may do what needs no scope."""
        if scope is None or scope in self.scopes or "admin" in self.scopes:
            return True
        return scope == "assess" and "analyst" in self.scopes


def read_tokens(settings: Settings) -> list[Token]:
    """Those in --tokens, and --token as `admin`. Raises a ClickprintError that quotes no secret.

    >>> [(one.name, sorted(one.scopes)) for one in read_tokens(Settings(tokens=("shop:ingest+assess:s3:cret",)))]
    [('shop', ['assess', 'ingest'])]
    """
    if settings.token and settings.token.isspace():
        raise ClickprintError("The token is blank: give --token a secret, or leave it out.")
    tokens = [Token("admin", frozenset({"admin"}), settings.token.strip())] if settings.token else []
    for number, text in enumerate(settings.tokens, 1):
        parts = _NAMED.fullmatch(text.strip())
        if parts is None or not (scopes := frozenset(parts[2].lower().split("+"))) <= set(SCOPES):
            raise ClickprintError(
                f"Token {number} in --tokens is not NAME:SCOPES:SECRET, as in shipper:ingest:4f9d1c. "
                f"Scopes are joined by +, and are {', '.join(SCOPES)}. A secret can hold no comma."
            )
        if twin := next((token for token in tokens if token.secret == parts[3]), None):
            raise ClickprintError(f"The tokens {twin.name!r} and {parts[1]!r} have the same secret: give each its own.")
        tokens.append(Token(parts[1], scopes, parts[3]))
    return tokens
